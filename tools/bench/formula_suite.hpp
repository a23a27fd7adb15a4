#pragma once

#include "bench/peer.hpp"
#include "bench/report.hpp"

namespace kiln::bench {

/// Points a second on arrays and grids. The first peer is the compiled one.
void time_throughput(Report& report, const std::vector<Case>& cases, const std::vector<Peer>& peers);

/// Cheap formulas on other element types, strides and shapes, beside a copy or a fill of as many bytes.
void time_shapes(Report& report, const Peer& compiled);

/// The cost of a launch, of a compile and of a cache hit.
void time_latency(Report& report, const std::vector<Case>& cases, const Peer& compiled);

void time_repl(Report& report);

} // namespace kiln::bench
