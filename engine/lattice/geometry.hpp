// The tasks that find solids and their walls.
#pragma once

#include "lattice/tasks.hpp"

namespace kiln::lattice {

/// Marks each cell as solid or as near a solid. mark_neighbours then clears the marks that are too many.
void mark_solids(Cell& cell);
void mark_neighbours(Cell& cell);

/// Finds where distances cut links. Of the meshes' cuts it keeps those that count.
void mark_curves(Cell& cell);

/// NaN where a link to another fluid cell passes through a thin part of a wall's distance, and otherwise 0.
Measure thin_parts(const Model::Wall& wall);

} // namespace kiln::lattice
