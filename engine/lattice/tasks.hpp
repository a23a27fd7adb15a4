#pragma once

#include "lattice/cell.hpp"

namespace kiln::lattice {

/// What a kernel does in a cell.
using Task = std::function<void(Cell&)>;

/// Writes the initial state, and fails where a value is outside its limits.
void initialise(Cell& cell);

void rest_solids(Cell& cell);
/// Gives each solid cell the state that it will have if a moving boundary uncovers it.
void refill_solids(Cell& cell);

/// Collides and streams. It fails where the flow has diverged.
void step(Cell& cell);

/// Only fails where the flow has diverged, or a fluid's value has left its limits.
void inspect(Cell& cell);

/// The stored populations, packed.
void read_state(Cell& cell);
void write_state(Cell& cell);

/// Into moment_field, less its value at rest. A solid has NaN.
Task keep_moment(Moment moment);

// These refer to `script`.
Task stream_operator(const Script& script);
Task modify_operator(const Script& script);
Task functor(const Script& script);

/// What `functor` puts for the script.
std::size_t output_count(const Script& script, const Descriptor& descriptor);

/// Values of a cell, for a reduction over the fluid: the last one is 1, and a solid has `neutral` for all
/// others.
using Measure = std::function<std::vector<Quantity>(Cell&)>;
Task over_fluid(Measure measure, double neutral);
Measure results_of(const Script& script);

} // namespace kiln::lattice
