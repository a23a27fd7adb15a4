#pragma once

#include "lattice/cell.hpp"

namespace kiln::lattice {

/// Through the absorbing outlets beside the cell, and elsewhere zero.
Quantity outward_speed(Cell& cell, const Vector& velocity);

/// What each of the model's links carries away or, if a boundary blocks it, brings back. `after` has the
/// flow's populations after the collision.
Populations outgoing(Cell& cell, const Populations& after);

/// What a cell's links exchange with a boundary in a step: the force, the torque about the first cell, and
/// the flows of mass and of the scalar.
std::vector<Quantity> exchange_with(Cell& cell, const Model::Wall& wall);

} // namespace kiln::lattice
