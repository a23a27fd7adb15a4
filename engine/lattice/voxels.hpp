#pragma once

#include "lattice/model.hpp"

namespace kiln::lattice {

/// A mesh on a model's cells.
struct Voxels {
    struct Cut {
        Int site;
        std::uint8_t code; ///< As in curves.hpp. Of several on one link, the greatest counts.
    };

    std::vector<std::uint8_t> solid;    ///< By site; not zero in a solid cell.
    std::vector<std::vector<Cut>> cuts; ///< By link.
    std::vector<std::string> notes;     ///< Of leaks and thin parts.
};

Voxels voxelise(const Model& model, const Mesh& mesh);

} // namespace kiln::lattice
