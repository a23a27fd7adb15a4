#include "runtime/launcher.hpp"

#include <algorithm>
#include <map>

namespace kiln::runtime {
namespace {

using ir::Access;
using ir::Bits;
using ir::Extents;
using ir::max_axes;
using ir::points_in;

constexpr Int line_bytes = 128;

/// Halves the slowest of `axes` that can be, which keeps rows long.
bool halve(Extents& box, ir::Axes axes) {
    for (int axis = max_axes; axis-- > 0;) {
        if (!ir::has_axis(axes, axis) || box[axis] == 1) continue;
        box[axis] = (box[axis] + 1) / 2;
        return true;
    }
    return false;
}

/// From a point's index in a box to its index among all points.
Int index_in_whole(Int index, const Extents& box, const Extents& origin, const Extents& whole) {
    Int result = 0;
    Int stride = 1;
    for (int axis = 0; axis < max_axes; ++axis) {
        result += (origin[axis] + index % box[axis]) * stride;
        index /= box[axis];
        stride *= whole[axis];
    }
    return result;
}

} // namespace

void Prologue::operator()(std::span<const Bits> parameters, Bits* results) const {
    const std::scoped_lock lock(mutex_);
    if (parameters_.empty() || !std::ranges::equal(parameters, parameters_)) {
        evaluate_(parameters.data(), results_.data());
        parameters_.assign(parameters.begin(), parameters.end());
    }
    std::ranges::copy(results_, results);
}

Launcher::Launcher(const Backend& backend, const ir::Plan& plan, std::shared_ptr<const Module> module,
                   const std::atomic<bool>* interrupt)
    : backend_(backend), module_(std::move(module)), interrupt_(interrupt), prologue_(plan.prologue),
      first_parameter_(plan.first_parameter), slot_count_(plan.slot_count) {
    for (std::size_t n = 0; n + 1 < plan.stages.size(); ++n) {
        const std::vector<Access>& columns = plan.stages[n].outputs;
        if (module_->fills_table(n)) tables_.push_back({columns.front(), std::ssize(columns)});
    }
    std::map<ir::Slot, Access> by_slot;
    for (const ir::Kernel& stage : plan.stages) {
        for (const auto* accesses : {&stage.inputs, &stage.outputs}) {
            for (const Access& access : *accesses) {
                if (access.kind == Access::Kind::array || access.kind == Access::Kind::index)
                    by_slot[access.slot] = access;
            }
        }
    }
    for (const auto& entry : by_slot) positioned_.push_back(entry.second);
}

// The spare line keeps columns whose size is a power of two out of each other's cache sets.
Int Launcher::Table::column_bytes(const Extents& box) const {
    return (points_in(box, access.axes) * Int{sizeof(Bits)} + 2 * line_bytes - 1) / line_bytes * line_bytes;
}

Int Launcher::table_bytes(const Extents& box) const {
    Int bytes = 0;
    for (const Table& table : tables_) bytes += table.columns * table.column_bytes(box);
    return bytes;
}

Extents Launcher::largest_box(Extents box) const {
    while (points_in(box) > max_box_points) halve(box, ir::first_axes(max_axes));
    while (table_bytes(box) > max_table_bytes) {
        const auto reducible = [&](const Table& table) {
            return table.columns * (points_in(box, table.access.axes) - 1);
        };
        if (!halve(box, std::ranges::max(tables_, {}, reducible).access.axes)) break;
    }
    return box;
}

void Launcher::place_tables(std::span<Bits> slots, const Extents& box, std::byte* memory) const {
    for (const Table& table : tables_) {
        const Access& access = table.access;
        slots[access.slot] = ir::to_bits(memory);
        for (int axis = 0; axis < max_axes; ++axis) {
            if (!ir::has_axis(access.axes, axis)) continue;
            slots[access.stride_slot(axis)] = points_in(box, access.axes & ir::first_axes(axis));
        }
        slots[access.column_slot()] = table.column_bytes(box);
        memory += table.columns * table.column_bytes(box);
    }
}

void Launcher::move_origin(std::span<Bits> slots, int axis, Int distance) const {
    for (const Access& access : positioned_) {
        if (!ir::has_axis(access.axes, axis)) continue;
        const bool is_index = access.kind == Access::Kind::index;
        slots[access.slot] += distance * (is_index ? 1
                                                   : slots[access.stride_slot(axis)] *
                                                         (access.is_tiled() ? 1 : access.element_size()));
    }
}

std::optional<Failure> Launcher::run(std::span<Bits> slots, std::span<const Bits> parameters,
                                     std::span<Total> totals, Stream stream) const {
    prologue_(parameters, slots.data() + first_parameter_);
    Extents whole{};
    std::copy_n(slots.begin(), max_axes, whole.begin());
    const Extents largest = largest_box(whole);
    const Scratch tables(backend_, table_bytes(largest), stream);
    place_tables(slots, largest, tables.data());

    std::vector<Partial> partials(totals.size());
    std::optional<Failure> failure;
    Extents origin{};
    for (int axis = 0; axis < max_axes;) {
        Extents box{};
        for (int a = 0; a < max_axes; ++a) slots[a] = box[a] = std::min(largest[a], whole[a] - origin[a]);
        const Launch launch{slots, partials, stream, interrupt_};
        const Unsigned word = module_->launch(launch);
        if (launch.is_interrupted()) throw Error(Error::Kind::interrupted, "interrupted");
        if (word != no_failure) {
            const Int point = index_in_whole(static_cast<Int>(word >> 32), box, origin, whole);
            if (!failure || point < failure->point) failure = {point, static_cast<Int>(word & 0xffffffff)};
        }
        for (std::size_t i = 0; i < totals.size(); ++i) {
            Int& first = partials[i].first_non_finite;
            if (partials[i].non_finite > 0) first = index_in_whole(first, box, origin, whole);
            totals[i].add(partials[i]);
        }
        // The next box, as on an odometer.
        for (axis = 0; axis < max_axes; ++axis) {
            const bool wraps = origin[axis] + largest[axis] >= whole[axis];
            const Int distance = wraps ? -origin[axis] : largest[axis];
            if (distance != 0) move_origin(slots, axis, distance);
            origin[axis] += distance;
            if (!wraps) break;
        }
    }
    return failure;
}

} // namespace kiln::runtime
