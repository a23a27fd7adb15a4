#pragma once

#include "cli/options.hpp"

namespace kiln::repl {

/// The back ends, each started when it is first needed.
class Engines {
public:
    Engines(const cli::ComputeOptions& compute, const std::atomic<bool>& interrupt)
        : wanted_(compute.backend), mode_(compute.mode), interrupt_(interrupt) {}

    [[nodiscard]] Backend wanted() const { return wanted_; }
    /// Asking for the GPU starts it, so that its lack is an error now.
    void want(Backend backend);

    const Engine& host();
    /// The GPU if that is allowed and there is one.
    const Engine& best();
    /// Unless the GPU is asked for, it gets only work that is worth starting it.
    const Engine& for_points(double points);

    [[nodiscard]] Backend used() const { return gpu_ ? Backend::cuda : Backend::host; }
    [[nodiscard]] Statistics statistics() const;

    FormulaOptions options;
    double kernel_seconds = 0;

private:
    Backend wanted_;
    Mode mode_;
    const std::atomic<bool>& interrupt_;
    std::optional<Engine> host_;
    std::optional<Engine> gpu_;
    bool has_looked_ = false;
};

} // namespace kiln::repl
