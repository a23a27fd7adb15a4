#include "host/lines.hpp"

#include <algorithm>
#include <utility>

namespace kiln::host {

using ir::Access;

RowsOfCells::RowsOfCells(const ir::Plan& cells)
    : links(cells.main().traversal.links), index_slot(cells.slot_count), plan(cells) {
    plan.slot_count += 3;
    const auto in_row = [&](Access access, bool is_output) -> Access {
        if (access.kind == Access::Kind::parameter) return access;
        if (access.kind == Access::Kind::index) {
            reads_index = true;
            const int axis = ir::fastest_axis(access.axes);
            return {axis == 0 ? Access::Kind::index : Access::Kind::parameter, access.type,
                    axis == 0 ? 1U : 0U, true, index_slot + axis};
        }
        if (access.kind == Access::Kind::barrier || access.kind == Access::Kind::failure)
            access.width = Access::Width::u8;
        auto line = std::ranges::find(lines, access, &Line::access);
        if (line == lines.end())
            line = lines.insert(line, {access, std::exchange(plan.slot_count, plan.slot_count + 2)});
        (is_output ? line->is_written : line->is_read) = true;
        return {Access::Kind::array, access.type, 1, true, line->slot, 0, access.width};
    };
    for (ir::Kernel& stage : plan.stages) {
        for (Access& access : stage.inputs) access = in_row(access, false);
        for (Access& access : stage.outputs) access = in_row(access, true);
        stage.traversal = {.is_row_of_cells = true};
    }
}

ir::Plan rows_of(const ir::Plan& plan) { return plan.is_over_cells() ? RowsOfCells(plan).plan : plan; }

} // namespace kiln::host
