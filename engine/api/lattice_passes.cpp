// How a LatticeState chooses its passes, and the memory that they need.
#include <algorithm>

#include "api/lattice_readout.hpp"
#include "cuda/tiles.hpp"
#include "runtime/refuse.hpp"
#include "runtime/stopwatch.hpp"

namespace kiln::detail {
namespace {

using lattice::Phase;

// Passes in place go slab by slab. More slabs than this save little memory, and thinner ones are slow.
constexpr Int most_slabs = 8;
constexpr int least_slab_depths = 4;

// Each round of a trial makes about this many updates of a cell, or one pass.
constexpr Int trial_updates = Int{1} << 25;

} // namespace

std::optional<Int> LatticeState::spare_planes(const ir::Pass& pass, const LatticeOptions& options) const {
    if (!pass.has_tiles()) return 0;
    const bool must = options.streaming == Streaming::multistep;
    if (!options.storage.empty() || !buffers.front().has_plain_columns()) {
        if (must) refuse("lattice.streaming: on a GPU, multistep needs Kiln's own memory in an SoA layout");
        return std::nullopt;
    }
    const Int free = backend().free_bytes() - readout_bytes;
    // An app may need memory of its own.
    const Int budget = std::min<Int>(free, options.spare_bytes.value_or(must ? free : free / 5 * 3));
    const Int planes = box()[pass.plane_axis()];
    if (population_bytes_ <= budget) return planes;

    const Int plane_bytes = divide_up(population_bytes_, planes);
    const Int least = Int{least_slab_depths + 1} * pass.depth;
    const Int room = pass.depth + 1; // For the planes at a periodic seam, and for alignment.
    const Int spare =
        std::min(budget / plane_bytes - room, std::max(divide_up(planes, most_slabs) + pass.depth, least));
    if (spare >= least) return spare;
    if (!must) return std::nullopt;
    throw Error(Error::Kind::memory, fmt::format("lattice.streaming: multistep needs {} bytes beside the "
                                                 "populations, but may take {}; use 'auto' or 'aa'",
                                                 std::min(population_bytes_, (least + room) * plane_bytes),
                                                 std::max<Int>(budget, 0)));
}

void LatticeState::choose_pass(const LatticeOptions& options) {
    const bool must = options.streaming == Streaming::multistep;
    if (!must && (options.streaming != Streaming::automatic || !model.in_place)) return;
    const ir::Plan step = [&] {
        const std::scoped_lock lock(registry->mutex);
        return draw(lattice::step, Phase::tock, {}, backend().compiler().target()).plan;
    }();
    std::vector<Way> ways;
    std::string question = fmt::format("box {}, ways", fmt::join(box(), " "));
    for (const ir::Pass& pass : backend().passes_for(step, {box(), fluid_cells({})}, must)) {
        if (must && pass.depth == 1 && backend().memory() == Memory::device)
            refuse("lattice.streaming: the kernel has too many arguments for several steps a pass");
        const std::optional<Int> spare = spare_planes(pass, options);
        if (!spare) continue;
        ways.push_back({pass, *spare});
        question += fmt::format(" ({} {} {})", pass.depth, pass.width, *spare);
    }
    // In f16 the bits depend on the passes, so no clock may choose them.
    if (ways.size() == 1 || model.precision == Precision::f16) return adopt(ways.front());
    question += fmt::format(", {} fluid cells, {}", fluid_cells({}), backend().compiler().recipe(step));
    const auto seconds_of = [&](std::size_t n) { return seconds_a_step(ways[n]); };
    adopt(ways[registry->engine->modules.fastest(question, ways.size(), seconds_of)]);
}

// It depends on the registers that the compiler finds, and on how many cells are solid or at a boundary.
double LatticeState::seconds_a_step(const Way& way) {
    adopt(way);
    initialise();
    const Int depth = std::max(way.pass.depth, 2);
    const Int steps = depth * std::clamp<Int>(trial_updates / model.cells / depth, 1, 32);
    double least = HUGE_VAL;
    for (int round = 0; round < 3; ++round) { // The first loads the kernels.
        const Stopwatch watch;
        step(steps, {});
        backend().synchronize({});
        least = std::min(least, watch.seconds());
    }
    static_cast<void>(take_alarm({}));
    time = 0;
    across_at_ = 1;
    return least / static_cast<double>(steps);
}

void LatticeState::adopt(const Way& way) {
    if (way.spare_planes != spare_planes_) allocate_populations(way);
    pass_ = way.pass;
}

ir::Plan LatticeState::draw_in_tiles(const lattice::Task& task, ir::Target target) {
    pass_ = cuda::tile_for(draw(task, Phase::tock, {}, target).plan, cuda::hopper_shared_bytes);
    return draw(task, pass_.has_tiles() ? Phase::several : Phase::tock, {}, target).plan;
}

} // namespace kiln::detail
