#pragma once

#include "cuda/precompiled.hpp"
#include "runtime/backend.hpp"

namespace kiln::cuda {

/// Runs plans as bytecode, in a precompiled kernel.
class Interpreter {
public:
    Interpreter(const Driver& driver, const runtime::Backend& backend, const Precompiled& kernels)
        : driver_(driver), backend_(backend), kernels_(kernels) {}

    /// Null where it would have to wait, or might not give the bits of the compiled plan. `has_same_library`
    /// is whether the compiler has the functions that the precompiled kernel has.
    [[nodiscard]] std::unique_ptr<runtime::Module> module_for(const ir::Plan& plan,
                                                              bool has_same_library) const;

    /// Pays now for what a first launch needs.
    void warm_up() const;

private:
    class Module;

    const Driver& driver_;
    const runtime::Backend& backend_;
    const Precompiled& kernels_;
};

} // namespace kiln::cuda
