#include <algorithm>
#include <cstring>

#include "host/cell_module.hpp"
#include "host/host.hpp"
#include "host/traversal.hpp"
#include "ir/evaluator.hpp"
#include "ir/small_buffer.hpp"

namespace kiln::host {
namespace {

using ir::Access;
using ir::Bits;

constexpr int slowdown = 50;

void* address_of(const Access& access, const Bits* slots, const ir::Extents& index) {
    Int offset = 0;
    for (int axis = 0; axis < ir::max_axes; ++axis) {
        if (ir::has_axis(access.axes, axis))
            offset += index[axis] * ir::from_bits<Int>(slots[access.stride_slot(axis)]);
    }
    Bits start = slots[access.slot];
    if (access.kind == Access::Kind::table) start += access.column * slots[access.column_slot()];
    if (access.is_tiled()) {
        offset = access.tiles(ir::from_bits<Int>(start) + offset);
        start = slots[access.column_slot()];
    }
    return ir::from_bits<void*>(start + offset * access.element_size());
}

Bits read(const Access& access, const Bits* slots, const ir::Extents& index) {
    if (access.kind == Access::Kind::parameter) return slots[access.slot];
    if (access.kind == Access::Kind::index) return slots[access.slot] + index[ir::fastest_axis(access.axes)];
    Bits value = 0;
    std::memcpy(&value, address_of(access, slots, index), access.element_size());
    if (access.width == Access::Width::scaled_half)
        return ir::to_bits(static_cast<float>(std::bit_cast<_Float16>(static_cast<std::uint16_t>(value))) /
                           half_scale);
    return access.width == Access::Width::i32 ? ir::to_bits(Int{static_cast<std::int32_t>(value)}) : value;
}

void write(const Access& access, void* to, Bits value) {
    if (access.width == Access::Width::scaled_half)
        value = std::bit_cast<std::uint16_t>(static_cast<_Float16>(ir::from_bits<float>(value) * half_scale));
    std::memcpy(to, &value, access.element_size());
}

RowModule::Row interpreted_row(const ir::Kernel& kernel) {
    return [kernel, evaluate = ir::Evaluator(kernel.cell)](const Bits* slots, const Int* first, Int count,
                                                           Bits* scratch) {
        ir::Extents index{};
        std::copy_n(first, index.size(), index.begin());
        SmallBuffer<Bits, 128> inputs(kernel.inputs.size());
        SmallBuffer<Bits, 128> outputs(kernel.outputs.size());
        for (Int point = 0; point < count; ++point, ++index[ir::fastest_axis(kernel.traversal.axes)]) {
            for (std::size_t n = 0; n < kernel.inputs.size(); ++n)
                inputs[n] = read(kernel.inputs[n], slots, index);
            evaluate(inputs.data(), outputs.data());
            for (std::size_t n = 0; n < kernel.outputs.size(); ++n) {
                const Access& access = kernel.outputs[n];
                void* const to = access.in_memory() ? address_of(access, slots, index)
                                                    : scratch + n * segment_points + point;
                write(access, to, outputs[n]);
            }
        }
    };
}

} // namespace

std::unique_ptr<runtime::Module> interpret(const ir::Plan& plan) {
    std::vector<RowModule::Row> rows;
    std::ranges::transform(rows_of(plan).stages, std::back_inserter(rows), interpreted_row);
    if (plan.is_over_cells())
        return std::make_unique<CellModule>(CellCode{RowsOfCells(plan), std::move(rows), 1}, slowdown);
    return std::make_unique<RowModule>(plan, std::move(rows), slowdown);
}

} // namespace kiln::host
