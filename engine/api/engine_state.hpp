#pragma once

#include <kiln/engine.hpp>

#include "runtime/module_store.hpp"

namespace kiln::detail {

/// What an Engine, its formulas and its buffers share. Modules must be released before it is.
struct EngineState {
    explicit EngineState(const EngineOptions& options);

    std::shared_ptr<const runtime::Module> module_for(const ir::Plan& plan);

    const Mode mode;
    const std::atomic<bool>* const interrupt;
    const std::unique_ptr<runtime::Backend> backend;
    runtime::ModuleStore modules;
};

} // namespace kiln::detail
