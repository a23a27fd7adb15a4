#include "api/call.hpp"

#include <cmath>

#include "api/definition.hpp"
#include "ir/float_environment.hpp"
#include "runtime/footprint.hpp"
#include "runtime/refuse.hpp"

namespace kiln::detail {
namespace {

using runtime::Footprint;
using runtime::max_elements;

/// Calls `visit` with each array and its number, counting the inputs and then the outputs.
template <class Visit> void for_each_array(const Call& call, const Visit& visit) {
    for (std::size_t n = 0; n < call.inputs.size(); ++n) {
        if (const auto* array = std::get_if<ConstArray>(&call.inputs[n].value)) visit(*array, n);
    }
    for (std::size_t n = 0; n < call.outputs.size(); ++n)
        visit(ConstArray(call.outputs[n]), call.inputs.size() + n);
}

std::string label(const Definition& formula, std::size_t number) {
    const std::size_t inputs = formula.variables().size();
    if (number < inputs) return fmt::format("the array for '{}'", formula.variables()[number]);
    return formula.output_count() == 1 ? "the output" : fmt::format("output {}", number - inputs);
}

bool is_same_array(const ConstArray& a, const ConstArray& b) {
    return a.data == b.data && a.stride == b.stride && size_of(a.element) == size_of(b.element);
}

} // namespace

Shape Call::shape(const Definition& formula) const {
    const std::vector<std::string>& names = formula.variables();
    if (inputs.size() != names.size()) {
        refuse("the formula has {} variables ({}), but was given {} inputs", names.size(),
               fmt::join(names, ", "), inputs.size());
    }
    Shape shape;
    int axes = 0;
    for (std::size_t n = 0; n < inputs.size(); ++n) {
        const auto* const axis = std::get_if<Axis>(&inputs[n].value);
        if (axis == nullptr) continue;
        if (axes == ir::max_axes)
            refuse("a grid has at most {} axes, and '{}' is one more", ir::max_axes, names[n]);
        if (axis->count < 0) refuse("the axis '{}' cannot have {} points", names[n], axis->count);
        if (__builtin_mul_overflow(shape.points, axis->count, &shape.points) || shape.points > max_elements) {
            refuse("with the axis '{}' the grid has more than 2^48 points", names[n]);
        }
        shape.extents[axes] = axis->count;
        shape.rank = ++axes;
    }
    std::optional<std::size_t> first_array;
    for_each_array(*this, [&](const ConstArray& array, std::size_t n) {
        if (array.size < 0 || array.size > max_elements)
            refuse("{} cannot have {} elements", label(formula, n), array.size);
        if (axes == 0 && !first_array) {
            first_array = n;
            shape.points = shape.extents[0] = array.size;
        }
        if (array.size != shape.points) {
            refuse("{} has {} elements, but {} has {}", label(formula, n), array.size,
                   first_array ? label(formula, *first_array) : "the grid", shape.points);
        }
    });
    return shape;
}

void Call::check_kinds(const Definition& formula) const {
    if (fold == Fold::none && outputs.size() != formula.output_count()) {
        refuse("the formula has {} outputs, but was given {} arrays to fill", formula.output_count(),
               outputs.size());
    }
    const bool is_integer = formula.type() == ir::Type::i64;
    for_each_array(*this, [&](const ConstArray& array, std::size_t n) {
        const bool is_input = n < inputs.size();
        const bool holds_integers = array.element == Element::i64;
        if (!holds_integers && !is_floating(array.element))
            refuse("{} must hold floats, doubles or 64-bit integers", label(formula, n));
        if (is_input && is_integer && !holds_integers)
            refuse("{} holds reals, but the formula is an integer one", label(formula, n));
        if (!is_input && !is_integer && holds_integers)
            refuse("{} holds integers, but the formula is a real one", label(formula, n));
    });
}

void Call::check_memory(const Definition& formula, Memory engine) const {
    for_each_array(*this, [&](const ConstArray& array, std::size_t n) {
        if (array.data == nullptr) refuse("{} is a null pointer", label(formula, n));
        if (!runtime::is_aligned(array.data, array.element)) {
            refuse("{} is not aligned to its elements", label(formula, n));
        }
        if (array.memory == Memory::device && engine == Memory::host) {
            refuse("{} is in device memory, but the engine computes on the host", label(formula, n));
        }
        Int reach = 0;
        if (__builtin_mul_overflow(array.stride, array.size, &reach) || reach > max_elements ||
            reach < -max_elements) {
            refuse("{} cannot have a stride of {}", label(formula, n), array.stride);
        }
        if (n < inputs.size()) return;
        if (array.stride == 0 && array.size > 1) refuse("{} cannot have a stride of 0", label(formula, n));
        const Footprint written(array);
        for_each_array(*this, [&](const ConstArray& other, std::size_t m) {
            if (m >= n || (m < inputs.size() && is_same_array(array, other))) return;
            if (written.meets(Footprint(other)))
                refuse("{} overlaps {}", label(formula, n), label(formula, m));
        });
    });
}

ir::Bits bits_of(Number number, ir::Type type, std::string_view name) {
    const double real = number.real();
    if (type == ir::Type::f64) return ir::to_bits(real);
    const ir::FloatEnvironment ieee;
    if (type == ir::Type::f32) return convert(ir::to_bits(real), ir::Type::f64, type);
    if (number.is_integer()) return ir::to_bits(number.integer());
    if (!(std::fabs(real) < 0x1p63) || real != std::trunc(real))
        refuse("'{}' is {}, which is no 64-bit integer", name, real);
    return ir::to_bits(static_cast<Int>(real));
}

} // namespace kiln::detail
