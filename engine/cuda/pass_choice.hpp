#pragma once

#include "cuda/driver.hpp"
#include "runtime/backend.hpp"

namespace kiln::cuda {

/// As Backend::passes_for.
std::vector<ir::Pass> passes_for(const Driver& driver, const ir::Plan& step, const runtime::Domain& domain,
                                 bool must);

} // namespace kiln::cuda
