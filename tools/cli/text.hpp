// Cutting up what people type.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace kiln::cli {

std::string_view trimmed(std::string_view text, std::string_view blanks = " \t\r\n");

void replace_all(std::string& text, std::string_view from, std::string_view to);

bool is_in_name(char c);

/// The trimmed parts between those separators that no ( or [ encloses.
std::vector<std::string> split_outside_brackets(std::string_view text, char separator);

/// `name = body` or `name(parameters) = body`.
struct Assignment {
    std::string name;
    bool is_function = false;
    std::vector<std::string> parameters;
    std::string body;
};

std::optional<Assignment> definition_in(std::string_view statement);

/// Lines of at most `width` characters, unless a word has more.
std::string in_columns(const std::vector<std::string>& words, std::size_t width);

/// "1 point" or "2 points".
std::string counted(std::int64_t count, std::string_view noun);

} // namespace kiln::cli
