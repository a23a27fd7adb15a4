#include "cuda/program_printer.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "ir/builder.hpp"

namespace kiln::cuda {
namespace {

// Half of the constant memory.
constexpr std::size_t max_literals = 4096;

// A division or a library function is many instructions and a branch, and ptxas takes quadratic time over
// them.
constexpr Int max_inlined_ops = 128;
constexpr Int max_optimised_ops = 1000;

bool is_slow(const ir::Node& node) { return info(node.op).cost >= info(ir::Op::div).cost; }

Int slow_op_count(const ir::Plan& plan) {
    Int count = 0;
    for (const ir::Kernel& stage : plan.stages) count += std::ranges::count_if(stage.cell.nodes, is_slow);
    return count;
}

} // namespace

bool has_slots_in_memory(const ir::Plan& plan) { return plan.slot_count > max_parameter_slots; }

bool is_too_large_to_optimise(const ir::Plan& plan) { return slow_op_count(plan) > max_optimised_ops; }

std::string_view stored_type(const ir::Access& access) {
    return std::array<std::string_view, 4>{c_type(access.type), "int", "unsigned char",
                                           "Half"}[static_cast<std::size_t>(access.width)];
}

std::string parameter(const ir::Access& access) {
    return fmt::format("slot_as<{}>(slots[{}])", c_type(access.type), access.slot);
}

ProgramPrinter::ProgramPrinter(const ir::Plan& plan, Setting setting)
    : plan_(plan), setting_(setting), outlines_(slow_op_count(plan) > max_inlined_ops) {}

/// An instruction holds only the upper half of a double. Any other takes two more as a literal, but one
/// from constant memory.
std::string ProgramPrinter::constant(const ir::Node& node, const std::string& text) {
    const bool is_long = node.type == ir::Type::f64 && static_cast<std::uint32_t>(node.immediate) != 0;
    if (!is_long || !std::isfinite(ir::from_bits<double>(node.immediate)) || literals_.size() == max_literals)
        return text;
    const auto [entry, is_new] = literals_.try_emplace(node.immediate, literals_.size());
    if (is_new) literal_list_ += fmt::format("    {},\n", text);
    return fmt::format("literals[{}]", entry->second);
}

/// The name of a function, never inlined, that applies this node's operation.
std::string ProgramPrinter::outlined(const ir::Node& node, ir::Type type) {
    std::string name = fmt::format("{}_{}", info(node.op).name, name_of(type));
    if (functions_.contains(name)) return name;
    ir::Builder builder;
    std::vector<ir::Value> operands;
    std::vector<std::string> parameters;
    for (std::size_t n = 0; n < node.used().size(); ++n) {
        operands.push_back(builder.input(n, type));
        parameters.push_back(fmt::format("{} a{}", c_type(type), n));
    }
    const ir::Spelling spelling{[](std::size_t n, unsigned) { return fmt::format("a{}", n); },
                                [](std::size_t, unsigned) { return "const auto result"; }};
    functions_[name] = fmt::format(
        "    static __device__ __noinline__ {} {}({}) {{\n{}        return result;\n    }}\n",
        c_type(node.type), name, fmt::join(parameters, ", "),
        ir::print_c(builder.finish(std::array{builder.apply(node.op, operands)}), spelling, 1, 2));
    return name;
}

std::string ProgramPrinter::statements(const ir::Program& program, unsigned lanes, Name input, Name output) {
    const ir::Spelling spelling{
        std::move(input), std::move(output),
        [&](const ir::Node& node, const std::string& text) { return constant(node, text); },
        [&](const ir::Node& node) {
            const bool may_fuse = is_real(node.type) && (node.op == ir::Op::add || node.op == ir::Op::sub ||
                                                         node.op == ir::Op::mul);
            if (may_fuse && setting_ == Setting::app)
                return fmt::format("__{}{}_rn", node.type == ir::Type::f64 ? 'd' : 'f', info(node.op).name);
            return outlines_ && is_slow(node) ? outlined(node, program.operand_type(node)) : "";
        }};
    return ir::print_c(program, spelling, lanes, 2);
}

std::string ProgramPrinter::preamble(std::string_view header) const {
    const std::string slots = has_slots_in_memory(plan_)
                                  ? "const Unsigned* __restrict__ values"
                                  : fmt::format("Unsigned values[{}]", plan_.slot_count);
    return fmt::format("#include \"{}\"\n\nusing namespace kiln;\n\nstruct Slots {{ {}; }};\n{}", header,
                       slots, definitions());
}

std::string ProgramPrinter::definitions() const {
    return fmt::format(
        "struct Functions : Elementary {{{}}};\n{}", fmt::join(functions_ | std::views::values, ""),
        literals_.empty() ? "" : fmt::format("__constant__ double literals[] = {{\n{}}};\n", literal_list_));
}

} // namespace kiln::cuda
