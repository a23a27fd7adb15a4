#pragma once

#include <string>
#include <vector>

namespace kiln::flow {

std::string_view trimmed(std::string_view text, std::string_view blanks = " \t\r\n");

/// The trimmed parts between those separators that no ( or [ encloses.
std::vector<std::string> split_outside_brackets(std::string_view text, char separator);

/// A real formula without its line breaks, comments and last semicolons.
std::string on_one_line(std::string_view formula);

} // namespace kiln::flow
