#pragma once

#include <optional>
#include <span>
#include <vector>

#include <kiln/values.hpp>

#include "flow/files.hpp"

namespace kiln::flow {

/// What precedes the values of an array of doubles or 64-bit integers in C order.
void write_npy_header(OutputFile& file, Element element, std::span<const std::int64_t> shape);

struct NpyArray {
    std::vector<std::int64_t> shape;
    std::vector<double> values; ///< In C order.
};

/// Reads booleans, integers or reals, in either order of axes and of bytes. It refuses another shape than
/// `needed`.
NpyArray read_npy(const std::string& path, std::optional<std::span<const std::int64_t>> needed = {});

} // namespace kiln::flow
