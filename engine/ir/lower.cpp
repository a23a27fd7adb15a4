#include <algorithm>

#include "ir/builder.hpp"
#include "ir/passes.hpp"

namespace kiln::ir {
namespace {

bool tells_of_rules(const Access& access) {
    return access.kind == Access::Kind::barrier || access.is_at_rules;
}

Kernel without_barriers(Kernel kernel) {
    kernel.cell = rewritten(kernel.cell, [&](Builder& builder, NodeId id, auto) -> std::optional<Value> {
        const Node& node = kernel.cell.nodes[id];
        if (node.op != Op::input || !tells_of_rules(kernel.inputs[node.immediate])) return std::nullopt;
        return builder.constant(node.type, 0);
    });
    std::ranges::replace_if(kernel.inputs, tells_of_rules, Access{});
    return kernel;
}

} // namespace

Plan lower(Kernel kernel, Slot first_free, Target target, bool fast_math) {
    if (fast_math) kernel.cell = relax_rounding(kernel);
    kernel.cell = expand_slow_ops(kernel, target);
    Plan plan = split_by_axes(kernel, first_free, target.has_tables && !kernel.traversal.is_over_cells());
    if (std::ranges::any_of(plan.main().inputs, tells_of_rules) &&
        !kernel.traversal.links.sees_plain_barriers)
        plan.stages.insert(plan.stages.begin(), without_barriers(plan.main()));
    return plan;
}

} // namespace kiln::ir
