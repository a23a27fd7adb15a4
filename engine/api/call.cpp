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

bool is_same_array(const ConstArray& a, const ConstArray& b) {
    return a.data == b.data && a.stride == b.stride && size_of(a.element) == size_of(b.element);
}

} // namespace

Shape Call::shape(const Definition& formula) const {
    const std::vector<std::string>& names = formula.variables();
    formula.check_counts(inputs.size(), formula.output_count());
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
            refuse("{} cannot have {} elements", formula.label(n), array.size);
        if (axes == 0 && !first_array) {
            first_array = n;
            shape.points = shape.extents[0] = array.size;
        }
        if (array.size != shape.points) {
            refuse("{} has {} elements, but {} has {}", formula.label(n), array.size,
                   first_array ? formula.label(*first_array) : "the grid", shape.points);
        }
    });
    return shape;
}

void Call::check_kinds(const Definition& formula) const {
    if (fold == Fold::none) formula.check_counts(inputs.size(), outputs.size());
    for_each_array(*this, [&](const ConstArray& array, std::size_t n) {
        if (!is_floating(array.element) && array.element != Element::i64)
            refuse("{} must hold floats, doubles or 64-bit integers", formula.label(n));
        formula.check_element(n, array.element);
    });
}

void Call::check_memory(const Definition& formula, Memory engine) const {
    for_each_array(*this, [&](const ConstArray& array, std::size_t n) {
        if (array.data == nullptr) refuse("{} is a null pointer", formula.label(n));
        if (!runtime::is_aligned(array.data, array.element)) {
            refuse("{} is not aligned to its elements", formula.label(n));
        }
        if (array.memory == Memory::device && engine == Memory::host) {
            refuse("{} is in device memory, but the engine computes on the host", formula.label(n));
        }
        Int reach = 0;
        if (__builtin_mul_overflow(array.stride, array.size, &reach) || reach > max_elements ||
            reach < -max_elements) {
            refuse("{} cannot have a stride of {}", formula.label(n), array.stride);
        }
        if (n < inputs.size()) return;
        if (array.stride == 0 && array.size > 1) refuse("{} cannot have a stride of 0", formula.label(n));
        const Footprint written(array);
        for_each_array(*this, [&](const ConstArray& other, std::size_t m) {
            if (m >= n || (m < inputs.size() && is_same_array(array, other))) return;
            if (written.meets(Footprint(other))) refuse("{} overlaps {}", formula.label(n), formula.label(m));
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
