#include "cli/text.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace kiln::cli {

void replace_all(std::string& text, std::string_view from, std::string_view to) {
    std::string result;
    std::size_t done = 0;
    for (std::size_t at = text.find(from); at != std::string::npos;
         done = at + from.size(), at = text.find(from, done)) {
        result.append(text, done, at - done).append(to);
    }
    if (done > 0) text = result.append(text, done);
}

bool is_in_name(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '.'; }

std::optional<Assignment> definition_in(std::string_view statement) {
    const std::size_t equals = statement.find('=');
    if (equals == std::string_view::npos || statement.substr(equals).starts_with("==")) return std::nullopt;
    const std::string_view head = trimmed(statement.substr(0, equals));
    const std::size_t open = head.find('(');
    Assignment found{std::string(trimmed(head.substr(0, open))),
                     open != std::string_view::npos,
                     {},
                     std::string(trimmed(statement.substr(equals + 1)))};
    if (found.is_function && !head.ends_with(')')) return std::nullopt;
    if (found.is_function)
        found.parameters = split_outside_brackets(head.substr(open + 1, head.size() - open - 2), ',');
    if (found.parameters == std::vector<std::string>{""}) found.parameters.clear();
    const auto is_name = [](const std::string& word) {
        return !word.empty() && std::ranges::all_of(word, is_in_name);
    };
    return is_name(found.name) && std::ranges::all_of(found.parameters, is_name) ? std::optional(found)
                                                                                 : std::nullopt;
}

std::string in_columns(const std::vector<std::string>& words, std::size_t width) {
    const std::size_t column = std::ranges::max(words, {}, &std::string::size).size() + 2;
    const std::size_t count = std::max<std::size_t>(width / column, 1);
    std::string text;
    for (std::size_t n = 0; n < words.size(); ++n)
        text += (n + 1) % count == 0 || n + 1 == words.size() ? words[n] + "\n"
                                                              : fmt::format("{:{}}", words[n], column);
    return text;
}

std::string counted(std::int64_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

} // namespace kiln::cli
