#pragma once

#include "cuda/driver.hpp"
#include "runtime/backend.hpp"

namespace kiln::cuda {

/// What make_backend returns, for the rest of the CUDA back end.
class Gpu : public runtime::Backend {
public:
    [[nodiscard]] virtual const Driver& driver() const = 0;
    [[nodiscard]] virtual int architecture() const = 0;
};

} // namespace kiln::cuda
