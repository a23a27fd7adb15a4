#include "repl/entry_builder.hpp"

#include <utility>

#include <kiln/formula.hpp>

#include "cli/text.hpp"

namespace kiln::repl {

std::optional<std::string> EntryBuilder::add(std::string line) {
    cli::replace_all(line, "\ufeff", "");
    cli::replace_all(line, "\u00a0", " ");
    cli::replace_all(line, "\t", " ");
    bool is_quoted = false;
    for (std::size_t at = 0; at < line.size(); ++at) {
        if (line[at] == '"') is_quoted = !is_quoted;
        if (is_quoted) continue;
        const bool follows_blank = at == 0 || line[at - 1] == ' ';
        if (follows_blank && (line[at] == '#' || line.compare(at, 2, "//") == 0)) line.resize(at);
        depth_ += line[at] == '(' || line[at] == '[' ? 1 : (line[at] == ')' || line[at] == ']' ? -1 : 0);
    }
    std::string_view said = cli::trimmed(line);
    const bool continues =
        !said.empty() && (std::string_view("\\+-*/^,=<>").find(said.back()) != std::string_view::npos ||
                          said.ends_with(" and") || said.ends_with(" or"));
    if (said.ends_with('\\')) said = cli::trimmed(said.substr(0, said.size() - 1));
    if (said.empty() && is_open()) return std::nullopt;
    text_.append(is_open() ? " " : "").append(said);
    return (continues || depth_ > 0) && text_.size() <= max_formula_bytes ? std::nullopt
                                                                          : std::optional(take());
}

std::string EntryBuilder::take() {
    depth_ = 0;
    return std::exchange(text_, "");
}

} // namespace kiln::repl
