// Cutting up what people type.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "flow/text.hpp"

namespace kiln::cli {

using flow::split_outside_brackets;
using flow::trimmed;

void replace_all(std::string& text, std::string_view from, std::string_view to);

bool is_in_name(char c);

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
