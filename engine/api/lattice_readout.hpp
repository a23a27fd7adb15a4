#pragma once

#include "api/lattice_state.hpp"

namespace kiln::detail {

/// A readout works through the cells in parts, whose results take at most this much of the engine's memory.
constexpr Int readout_bytes = Int{32} << 20;

/// The packed results of a kernel in host memory: all of the first, then all of the next.
std::vector<double> read_packed(const LatticeState& lattice, LatticeState::Bound& bound,
                                const LatticeState::Span& cells, Int time, Stream stream);

/// Launches a kernel whose packed inputs are these, in the same order. It waits.
void write_packed(const LatticeState& lattice, LatticeState::Bound& bound, const LatticeState::Span& cells,
                  std::span<const double> values);

/// Reduces each result of a lattice::over_fluid kernel. The last, which counts the fluid, is summed.
std::vector<Reduced> reduce_packed(const LatticeState& lattice, LatticeState::Bound& bound,
                                   const LatticeState::Span& cells, Reduction reduction, Int time,
                                   Stream stream);

/// What changes no reduction of this kind, and is finite.
double neutral_for(Reduction reduction);

} // namespace kiln::detail
