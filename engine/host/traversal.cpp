#include "host/traversal.hpp"

#include <algorithm>

#include <omp.h>

#include "host/fold_segment.hpp"
#include "ir/float_environment.hpp"

namespace kiln::host {
namespace {

// Tasks follow from the box alone, so a reduction's order does not depend on the number of threads.
constexpr Int max_tasks = 4096;
constexpr Int least_task_points = 2048;

/// Pairwise, in place.
Partial merge_all(std::span<Partial> partials) {
    const ir::FloatEnvironment ieee;
    for (std::size_t step = 1; step < partials.size(); step *= 2) {
        for (std::size_t i = 0; i + step < partials.size(); i += 2 * step)
            partials[i].merge(partials[i + step]);
    }
    return partials.front();
}

/// Walks the segments of a box's rows in order.
class Cursor {
public:
    Cursor(const runtime::Launch& launch, ir::Axes axes, Int segment) : along_(ir::fastest_axis(axes)) {
        for (int axis = 0; axis < ir::max_axes; ++axis)
            extents_[axis] = ir::has_axis(axes, axis) ? launch.extent(axis) : 1;
        Int row = segment / segments_a_row();
        index_[along_] = segment % segments_a_row() * segment_points;
        point_ = row * extents_[along_] + index_[along_];
        for (int axis = along_ + 1; axis < ir::max_axes; ++axis) {
            index_[axis] = row % extents_[axis];
            row /= extents_[axis];
        }
    }

    [[nodiscard]] Int segments_a_row() const { return divide_up(extents_[along_], segment_points); }
    [[nodiscard]] const Int* index() const { return index_.data(); }
    [[nodiscard]] Int point() const { return point_; }
    [[nodiscard]] Int count() const { return std::min(segment_points, extents_[along_] - index_[along_]); }

    void advance() {
        point_ += count();
        index_[along_] += count();
        for (int axis = along_; axis + 1 < ir::max_axes && index_[axis] == extents_[axis]; ++axis) {
            index_[axis] = 0;
            ++index_[axis + 1];
        }
    }

private:
    int along_;
    ir::Extents extents_{};
    ir::Extents index_{};
    Int point_ = 0;
};

} // namespace

RowModule::RowModule(const ir::Plan& plan, std::vector<Row> rows, int slowdown) {
    for (std::size_t i = 0; i < rows.size(); ++i) {
        const ir::Kernel& kernel = plan.stages[i];
        const Int accesses = std::ssize(kernel.inputs) + std::ssize(kernel.outputs);
        stages_.push_back({std::move(rows[i]), kernel.traversal, kernel.value_count(),
                           kernel.outputs.front().type == ir::Type::i64, kernel.can_fail(),
                           slowdown * (kernel.cell.cost() + 2 * accesses)});
    }
}

Unsigned RowModule::launch(const runtime::Launch& launch) const {
    Unsigned failure = no_failure;
    for (const Stage& stage : stages_) failure = run(stage, launch);
    return failure;
}

Unsigned RowModule::run(const Stage& stage, const runtime::Launch& launch) {
    const ir::Axes axes = stage.traversal.axes;
    const Int points = launch.points(axes);
    const Int segments =
        points / launch.extent(ir::fastest_axis(axes)) * Cursor(launch, axes, 0).segments_a_row();
    const Int tasks = std::min({max_tasks, segments, divide_up(points, least_task_points)});
    const bool is_large = tasks > 1 && points >= least_parallel_work / stage.cost;
    const int threads = is_large ? static_cast<int>(std::min<Int>(omp_get_max_threads(), tasks)) : 1;

    const std::size_t reduced = stage.traversal.fold == Fold::none ? 0 : stage.values;
    const std::size_t scratch_size = reduced > 0 || stage.can_fail ? (stage.values + 1) * segment_points : 0;
    std::vector<ir::Bits> all_scratch(scratch_size * threads);
    std::vector<Partial> partials(reduced * tasks);

    const auto run_task = [&](Int task, ir::Bits* scratch) {
        const ir::FloatEnvironment ieee;
        const Int first = task * segments / tasks;
        Cursor at(launch, axes, first);
        for (Int left = (task + 1) * segments / tasks - first; left > 0 && !launch.is_interrupted();) {
            // Short rows are gathered in the scratch space, and folded together.
            const Int start = at.point();
            Int filled = 0;
            for (; left > 0 && filled + at.count() <= segment_points; --left, at.advance()) {
                stage.row(launch.slots.data(), at.index(), at.count(),
                          scratch_size == 0 ? nullptr : scratch + filled);
                filled += at.count();
            }
            const auto output = [&](std::size_t n) {
                return std::span(scratch + n * segment_points, filled);
            };
            const Unsigned failure = stage.can_fail ? first_failure(output(stage.values), start) : no_failure;
            if (failure != no_failure) return failure;
            for (std::size_t n = 0; n < reduced; ++n) {
                partials[n * tasks + task].merge(
                    fold_segment(stage.traversal.fold, stage.is_integer, output(n), start));
            }
        }
        return no_failure;
    };

    Unsigned failure = no_failure;
    if (threads == 1) {
        for (Int task = 0; task < tasks && failure == no_failure; ++task)
            failure = run_task(task, all_scratch.data());
    } else {
#pragma omp parallel for num_threads(threads) schedule(static) reduction(min : failure)
        for (Int task = 0; task < tasks; ++task) {
            failure =
                std::min(failure, run_task(task, all_scratch.data() + scratch_size * omp_get_thread_num()));
        }
    }
    for (std::size_t n = 0; n < reduced; ++n)
        launch.partials[n] = merge_all(std::span(partials).subspan(n * tasks, tasks));
    return failure;
}

} // namespace kiln::host
