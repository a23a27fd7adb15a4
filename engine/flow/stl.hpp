#pragma once

#include <kiln/lattice_options.hpp>

namespace kiln::flow {

/// Applied in this order.
struct Placement {
    double scale = 1;
    std::array<double, 3> rotate = {}; ///< Degrees about x, then y, then z.
    std::array<double, 3> translate = {};
};

/// Binary or text.
Mesh read_stl(const std::string& path, const Placement& placement);

} // namespace kiln::flow
