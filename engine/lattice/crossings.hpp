#pragma once

#include <kiln/lattice_options.hpp>

#include "ir/type.hpp"

namespace kiln::lattice {

using Indices = std::array<Int, 3>;

/// A mesh in fixed point, in which the tests are exact: no line slips between two triangles, or meets both.
class FixedMesh {
public:
    /// Refuses a vertex that is not finite, or is a billion cells away.
    FixedMesh(const Mesh& mesh, const Units& units);

    /// Where a line of cells passes through a triangle.
    struct Crossing {
        std::array<std::int32_t, 3> cell; ///< The last one before it, which may lie outside the box.
        float fraction;                   ///< Of the way to the next.
        std::array<float, 3> normal;      ///< Of the triangle, on the side that the line leaves by.
        int side;                         ///< 1 or -1, by which way the triangle faces.
    };

    /// On all lines with this step that come within a cell of the box, in no order. The step's first
    /// component that is not 0 is 1.
    [[nodiscard]] std::vector<Crossing> crossings(std::array<int, 3> step, const Indices& size) const;

    /// The edges that an odd number of triangles share: how many, and the cell nearest to the first.
    [[nodiscard]] std::pair<Int, Indices> open_edges() const;

private:
    std::vector<std::array<Indices, 3>> triangles_;
};

} // namespace kiln::lattice
