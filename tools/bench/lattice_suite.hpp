#pragma once

#include "bench/report.hpp"

namespace kiln::bench {

/// In million updates of fluid cells a second.
void time_lattices(Report& report);

void time_flows(Report& report);

} // namespace kiln::bench
