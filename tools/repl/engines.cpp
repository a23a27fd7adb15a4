#include "repl/engines.hpp"

#include "cli/compute.hpp"

namespace kiln::repl {
namespace {

constexpr double least_gpu_points = 1 << 28;

} // namespace

void Engines::want(Backend backend) {
    if (backend == Backend::cuda && !gpu_) gpu_ = cli::make_engine(backend, mode_, &interrupt_);
    wanted_ = backend;
}

const Engine& Engines::host() {
    return host_ ? *host_ : host_.emplace(cli::make_engine(Backend::host, mode_, &interrupt_));
}

const Engine& Engines::best() {
    want(wanted_);
    if (wanted_ == Backend::automatic && !gpu_ && !has_looked_) {
        has_looked_ = true;
        if (Engine found = cli::make_engine(wanted_, mode_, &interrupt_); found.backend() == Backend::cuda)
            gpu_ = std::move(found);
    }
    return wanted_ != Backend::host && gpu_ ? *gpu_ : host();
}

const Engine& Engines::for_points(double points) {
    return points >= (wanted_ == Backend::cuda ? 2 : least_gpu_points) ? best() : host();
}

Statistics Engines::statistics() const {
    Statistics sum;
    for (const std::optional<Engine>& engine : {host_, gpu_}) {
        const Statistics own = engine ? engine->statistics() : Statistics();
        sum = {sum.compiled + own.compiled, sum.cache_hits + own.cache_hits,
               sum.compiler_seconds + own.compiler_seconds};
    }
    return sum;
}

} // namespace kiln::repl
