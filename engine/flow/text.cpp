#include "flow/text.hpp"

#include <algorithm>

namespace kiln::flow {

std::string_view trimmed(std::string_view text, std::string_view blanks) {
    text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
    return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::vector<std::string> split_outside_brackets(std::string_view text, char separator) {
    std::vector<std::string> parts(1);
    int depth = 0;
    for (const char c : text) {
        depth += c == '(' || c == '[' ? 1 : (c == ')' || c == ']' ? -1 : 0);
        if (c == separator && depth <= 0) {
            parts.emplace_back();
        } else {
            parts.back() += c;
        }
    }
    for (std::string& part : parts) part = std::string(trimmed(part));
    return parts;
}

std::string on_one_line(std::string_view formula) {
    std::string line;
    while (!formula.empty()) {
        const std::string_view part =
            formula.substr(0, std::min(formula.find_first_of("\r\n"), formula.size() - 1) + 1);
        formula.remove_prefix(part.size());
        const std::string_view said = trimmed(part.substr(0, part.find("//")));
        line.append(line.empty() || said.empty() ? "" : " ").append(said);
    }
    return std::string(trimmed(line, " ;"));
}

} // namespace kiln::flow
