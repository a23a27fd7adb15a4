#pragma once

#include <string>

namespace kiln {

/// Refuses a file of more than `limit` bytes.
std::string read_file(const std::string& path, std::size_t limit = std::string::npos);

} // namespace kiln
