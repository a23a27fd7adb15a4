#include "ir/print.hpp"

#include <cmath>

#include <fmt/format.h>

namespace kiln::ir {
namespace {

std::string constant_text(const Node& node) {
    if (!is_real(node.type)) return fmt::to_string(from_bits<Int>(node.immediate));
    const auto value = from_bits<double>(convert(node.immediate, node.type, Type::f64));
    return std::isnan(value) ? fmt::format("nan({:#x})", node.immediate) : fmt::to_string(value);
}

std::string axes_text(Axes axes) {
    std::string text;
    for (int axis = 0; axis < max_axes; ++axis) {
        if (has_axis(axes, axis)) text += "ijkl"[axis];
    }
    return text;
}

} // namespace

std::string access_text(const Access& access) {
    const std::string axes = axes_text(access.axes);
    const SiteMap& map = access.tiles;
    const std::string form = fmt::format(
        "{}{}{}", access.contiguous ? "" : " strided",
        std::array{"", " of i32", " of u8", " of scaled halves"}[static_cast<std::size_t>(access.width)],
        map == SiteMap{} ? ""
                         : fmt::format(" spaced (step {}, tile {}, jump {})", map.step, map.tile, map.jump));
    switch (access.kind) {
    case Access::Kind::parameter: return fmt::format("parameter ${}", access.slot);
    case Access::Kind::index: return fmt::format("index {} + ${}", axes, access.slot);
    case Access::Kind::array: return fmt::format("array ${}[{}]{}", access.slot, axes, form);
    case Access::Kind::table: return fmt::format("table ${}[{}] column {}", access.slot, axes, access.column);
    case Access::Kind::reduced: return "reduced";
    case Access::Kind::own:
        return fmt::format("own ${}{}{}", access.slot, form, access.is_at_rules ? " at rules" : "");
    case Access::Kind::link: return fmt::format("link {} of ${}{}", access.column, access.slot, form);
    case Access::Kind::packed: return fmt::format("packed ${}", access.slot);
    case Access::Kind::passing: return fmt::format("passing {} of ${}{}", access.column, access.slot, form);
    case Access::Kind::barrier: return fmt::format("barrier of link {}", access.column);
    case Access::Kind::failure: break;
    }
    return "failure";
}

namespace {

std::string links_text(const Links& links) {
    std::string text = fmt::format(
        "over {} cells{}{}{}{}, faces {}, links", name_of(links.visits),
        links.has_flags ? (links.solids_have_rules ? " with flags and their rules" : " with flags") : "",
        links.sees_plain_barriers ? ", seeing plain barriers" : "",
        links.may_block_all ? ", perhaps all blocked" : "", links.is_wide ? ", wide" : "",
        fmt::join(links.faces, " "));
    for (const Offset& by : links.offsets) text += fmt::format(" ({} {} {})", by.x, by.y, by.z);
    const Pass& pass = links.pass;
    if (pass.has_tiles())
        text += fmt::format(", {} steps in tiles of {} x {}", pass.depth, pass.width, pass.height);
    if (pass.kind == Pass::Kind::resident) text += fmt::format(", up to {} steps a launch", pass.depth);
    return text + '\n';
}

using Describe = std::function<std::string(std::size_t)>;

void append_program(std::string& text, const Program& program, const Describe& input,
                    const Describe& output) {
    const auto out = std::back_inserter(text);
    for (NodeId id = 0; id < program.nodes.size(); ++id) {
        const Node& node = program.nodes[id];
        fmt::format_to(out, "  %{} {} = ", id, name_of(node.type));
        if (node.used().empty()) {
            text += node.op == Op::input ? input(node.immediate) : constant_text(node);
        } else {
            fmt::format_to(out, "{} %{}{}", info(node.op).name, fmt::join(node.used(), " %"),
                           node.rare ? " rare" : "");
        }
        text += '\n';
    }
    for (std::size_t i = 0; i < program.outputs.size(); ++i) {
        fmt::format_to(out, "  {} <- %{}\n", output(i), program.outputs[i]);
    }
}

} // namespace

std::string print_stages(const Plan& plan) {
    constexpr std::array<std::string_view, 4> verbs{"for each", "sum over", "min over", "max over"};
    std::string text = plan.is_over_cells() ? links_text(plan.main().traversal.links) : "";
    for (const Kernel& stage : plan.stages) {
        text += fmt::format("{} {}:\n", verbs[static_cast<std::size_t>(stage.traversal.fold)],
                            axes_text(stage.traversal.axes));
        append_program(
            text, stage.cell, [&](std::size_t i) { return access_text(stage.inputs[i]); },
            [&](std::size_t i) { return access_text(stage.outputs[i]); });
    }
    return text;
}

std::string print(const Plan& plan) {
    std::string text = "once a launch:\n";
    append_program(
        text, plan.prologue, [](std::size_t i) { return fmt::format("argument {}", i); },
        [&](std::size_t i) { return fmt::format("parameter ${}", plan.first_parameter + i); });
    return text + print_stages(plan);
}

} // namespace kiln::ir
