#include "cuda/module.hpp"

#include <algorithm>

namespace kiln::cuda {
namespace {

// These follow from no property of the GPU, so a reduction's order is the same on all.
constexpr unsigned max_reducing_blocks = 4096;
constexpr Int least_threads = Int{1} << 19;
constexpr Int max_steps = 32;

// The part of L2 that prefetched inputs may fill. At a quarter, many were evicted before their use.
constexpr Int prefetch_share = 12;

} // namespace

Module::Module(const Driver& driver, const runtime::Backend& backend, const ir::Plan& plan,
               const std::string& code)
    : driver_(driver), backend_(backend), layout_(plan), can_fail_(plan.main().can_fail()),
      code_(driver, backend, plan, code) {
    if (layout_.prefetched_bytes > 0) {
        const Int points =
            driver.attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE) / prefetch_share / layout_.prefetched_bytes;
        ahead_ = static_cast<unsigned>(points / block_threads * block_threads);
    }
    for (const Layout::Entry& entry : layout_.entries) functions_.push_back(code_.find(entry.name.c_str()));
    if (plan.main().traversal.fold != Fold::none) merge_ = code_.find(merge_entry);
}

Work Module::divide_work(const runtime::Launch& launch) const {
    const ir::Axes axes = layout_.entries.back().stages.front().axes;
    const Int points = launch.points(axes);
    Int layers = 0;
    Int threads = divide_up(points, layout_.batch);
    if (axes != 1) {
        const Int depth = launch.extent(ir::slowest_axis(axes));
        layers = divide_up(depth, std::clamp<Int>(points / least_threads, 1, max_steps));
        threads = points / depth * layers;
    }
    return {nullptr, nullptr, static_cast<unsigned>(divide_up(threads, block_threads)), ahead_,
            static_cast<unsigned>(layers)};
}

void Module::enqueue(const runtime::Launch& launch, Work work, unsigned main_blocks) const {
    LoadedCode::Slots slots(code_, launch);
    std::array<void*, 2> parameters{slots.parameter(), &work};
    for (std::size_t n = 0; n < functions_.size(); ++n) {
        const std::vector<Layout::Stage>& stages = layout_.entries[n].stages;
        Int blocks = main_blocks;
        if (n + 1 < functions_.size()) {
            blocks = 0;
            for (const Layout::Stage& stage : stages)
                blocks = std::max(blocks, divide_up(launch.points(stage.axes), block_threads));
        }
        code_.start(functions_[n], blocks, stages.size(), block_threads, parameters.data(), launch.stream);
    }
}

Unsigned Module::launch(const runtime::Launch& launch) const {
    const Driver::Scope scope(driver_);
    Work work = divide_work(launch);
    const std::size_t outputs = launch.partials.size();
    if (outputs > 0 || can_fail_)
        driver_.refuse_capture(launch.stream,
                               "a reduction or a checked integer formula, which wait for their result");
    unsigned blocks = outputs == 0 ? work.blocks : std::min(work.blocks, max_reducing_blocks);
    Unsigned failure = no_failure;

    // The blocks' partials, the totals, and the failure.
    const std::size_t partial_bytes = outputs * (blocks + 1) * sizeof(Partial);
    const runtime::Scratch results(backend_, partial_bytes + (can_fail_ ? sizeof failure : 0), launch.stream);
    work.partials = reinterpret_cast<Partial*>(results.data());
    if (can_fail_) {
        work.failure = reinterpret_cast<Unsigned*>(results.data() + partial_bytes);
        driver_.check(
            driver_.cuMemsetD8Async(address_of(work.failure), 0xff, sizeof failure, native(launch.stream)),
            "launch a kernel");
    }
    enqueue(launch, work, blocks);
    if (outputs > 0) {
        Partial* totals = work.partials + outputs * blocks;
        std::array<void*, 3> parameters{static_cast<void*>(&work.partials), &blocks,
                                        static_cast<void*>(&totals)};
        code_.start(merge_, outputs, 1, block_threads, parameters.data(), launch.stream);
        backend_.copy(launch.partials.data(), totals, launch.partials.size_bytes(), launch.stream);
    }
    if (can_fail_) backend_.copy(&failure, work.failure, sizeof failure, launch.stream);
    return failure;
}

} // namespace kiln::cuda
