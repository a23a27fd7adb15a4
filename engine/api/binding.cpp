#include "api/binding.hpp"

#include <algorithm>

#include "api/axis.hpp"
#include "api/definition.hpp"
#include "field/access.hpp"
#include "ir/value.hpp"

namespace kiln::detail {
namespace {

using ir::Access;
using ir::Bits;
using ir::Type;
using ir::Value;

char letter_for(const ConstArray& array) {
    return (array.stride == 1 ? "fdi" : "FDI")[static_cast<int>(array.element)];
}

Access reduced_output(const Definition& formula) {
    return {.kind = Access::Kind::reduced, .type = formula.type() == Type::i64 ? Type::i64 : Type::f64};
}

/// Adds failures for the outputs that narrow integers cannot hold. Their causes follow `last_cause`.
void check_widths(std::vector<Value>& results, std::span<const Access> outputs, std::size_t last_cause) {
    for (std::size_t n = 0; n < outputs.size(); ++n) {
        if (outputs[n].width == Access::Width::full || is_real(outputs[n].type)) continue;
        const Value value = results[n];
        const Value fits = outputs[n].width == Access::Width::u8
                               ? (value >= 0) & (value <= UINT8_MAX)
                               : (value >= INT32_MIN) & (value <= INT32_MAX);
        if (results.size() == outputs.size()) results.push_back(like(value, 0));
        results.back() =
            select(fits | (results.back() != 0), results.back(), like(value, last_cause + 1 + n));
    }
}

void fill_array(const Access& access, const ConstArray& array, const Shape& shape, std::span<Bits> slots) {
    slots[access.slot] = ir::to_bits(array.data);
    Int stride = array.stride;
    for (int axis = 0; axis < shape.rank; stride *= shape.extents[axis++])
        slots[access.stride_slot(axis)] = stride;
}

} // namespace

std::string Binding::signature(const Definition& formula, const Call& call) {
    std::string letters(1, static_cast<char>(call.fold));
    for (std::size_t n = 0; n < call.inputs.size(); ++n) {
        const auto& input = call.inputs[n].value;
        const auto* const array = std::get_if<ConstArray>(&input);
        letters += std::holds_alternative<Axis>(input)
                       ? 'a'
                       : (array != nullptr && formula.uses(n) ? letter_for(*array) : 's');
    }
    for (const Array& output : call.outputs) letters += letter_for(output);
    return letters;
}

Binding::Binding(const Definition& formula, const Call& call, int rank)
    : formula_(formula), traversal_{ir::first_axes(rank), call.fold} {
    int axes = 0;
    for (std::size_t n = 0; n < formula.input_count(); ++n) {
        Access& access =
            inputs_.emplace_back(Access{.type = formula.type(), .slot = static_cast<ir::Slot>(n)});
        if (n >= call.inputs.size()) continue;
        if (std::holds_alternative<Axis>(call.inputs[n].value)) {
            access = {
                .kind = Access::Kind::index, .type = Type::i64, .axes = 1U << axes++, .slot = slot_count_++};
        } else if (const auto* array = std::get_if<ConstArray>(&call.inputs[n].value);
                   array != nullptr && formula.uses(n)) {
            access = add_array(*array);
        }
    }
    for (std::size_t n = 0; n < formula.output_count(); ++n) {
        outputs_.push_back(call.fold == Fold::none ? add_array(call.outputs[n]) : reduced_output(formula));
    }
}

Binding::Binding(const Definition& formula, ir::Traversal traversal,
                 const std::map<std::size_t, Access>& inputs, std::vector<Access> outputs,
                 ir::Slot slot_count)
    : formula_(formula), traversal_(std::move(traversal)), slot_count_(slot_count),
      outputs_(std::move(outputs)) {
    for (ir::Slot n = 0; n < formula.input_count(); ++n)
        inputs_.push_back({.type = formula.type(), .slot = n});
    for (const auto& [number, access] : inputs) {
        inputs_.resize(std::max(inputs_.size(), number + 1));
        inputs_[number] = access;
    }
    if (traversal_.fold != Fold::none) outputs_.assign(formula.output_count(), reduced_output(formula));
}

Access Binding::add_array(const ConstArray& array) {
    const Access access{Access::Kind::array, field::type_of(array.element), traversal_.axes,
                        array.stride == 1, slot_count_};
    slot_count_ = access.end_slot();
    return access;
}

ir::Slot Binding::axis_parameters(int axis) const {
    return static_cast<ir::Slot>(formula_.input_count()) + axis * axis_parameter_count;
}

std::size_t Binding::parameter_count() const { return axis_parameters(std::popcount(traversal_.axes)); }

ir::Plan Binding::plan(ir::Target target) const {
    ir::Kernel kernel{.cell = {}, .inputs = inputs_, .outputs = outputs_, .traversal = traversal_};
    ir::Builder builder;
    const auto along = [&](Value index, int axis) {
        return build_coordinate(index, formula_.type() == Type::i64, [&](int which, Type type) {
            kernel.inputs.push_back({.type = type, .slot = axis_parameters(axis) + which});
            return builder.input(kernel.inputs.size() - 1, type);
        });
    };
    const ir::Program& program = formula_.program_for(traversal_.fold);
    std::vector<Value> results = builder.splice(program, [&](ir::NodeId id, auto) -> std::optional<Value> {
        const ir::Node& node = program.nodes[id];
        if (node.op != ir::Op::input) return std::nullopt;
        const Access& access = inputs_[node.immediate];
        const Value value = builder.input(node.immediate, access.type);
        const bool is_axis = access.kind == Access::Kind::index && node.immediate < formula_.input_count();
        return cast(is_axis ? along(value, ir::fastest_axis(access.axes)) : value, node.type);
    });
    for (std::size_t n = 0; n < outputs_.size(); ++n) results[n] = cast(results[n], outputs_[n].type);
    check_widths(results, outputs_, formula_.translation().sites.size());
    if (results.size() > outputs_.size())
        kernel.outputs.push_back({.kind = Access::Kind::failure, .type = Type::i64});
    kernel.cell = builder.finish(results);
    return ir::lower(std::move(kernel), slot_count_, target, formula_.fast_math());
}

void Binding::fill_parameters(const Call& call, std::span<const Bits> constants,
                              std::span<Bits> parameters) const {
    std::ranges::fill(parameters, 0);
    for (std::size_t n = 0; n < call.inputs.size(); ++n) {
        const std::string& name = formula_.variables()[n];
        if (const auto* number = std::get_if<Number>(&call.inputs[n].value)) {
            parameters[n] = bits_of(*number, formula_.type(), name);
        } else if (const auto* axis = std::get_if<Axis>(&call.inputs[n].value)) {
            std::ranges::copy(parameters_of(*axis, formula_.type() == Type::i64, name),
                              &parameters[axis_parameters(ir::fastest_axis(inputs_[n].axes))]);
        }
    }
    std::ranges::copy(constants, parameters.subspan(call.inputs.size()).begin());
}

void Binding::fill_slots(const Call& call, const Shape& shape, std::span<Bits> slots) const {
    std::ranges::fill(slots, 0);
    std::ranges::copy(shape.extents, slots.begin());
    for (std::size_t n = 0; n < call.inputs.size(); ++n) {
        if (inputs_[n].in_memory())
            fill_array(inputs_[n], std::get<ConstArray>(call.inputs[n].value), shape, slots);
    }
    for (std::size_t n = 0; n < call.outputs.size(); ++n)
        fill_array(outputs_[n], call.outputs[n], shape, slots);
}

} // namespace kiln::detail
