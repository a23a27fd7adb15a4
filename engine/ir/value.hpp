// Operators that build nodes, so that mathematics reads as it would on doubles.
#pragma once

#include <concepts>

#include "ir/builder.hpp"

namespace kiln::ir {

template <class T>
concept Plain = std::is_arithmetic_v<T>;

/// A constant with the type of `model`.
template <Plain T> Value like(Value model, T number) {
    const Bits bits = std::integral<T>
                          ? convert(to_bits(static_cast<Int>(number)), Type::i64, model.type())
                          : convert(to_bits(static_cast<double>(number)), Type::f64, model.type());
    return model.builder->constant(model.type(), bits);
}
inline Value like(Value /*model*/, Value value) { return value; }

template <class... Rest> Value call(Op op, Value first, Rest... rest) {
    return first.builder->apply(op, {first, like(first, rest)...});
}

template <class T>
concept Operand = Plain<T> || std::same_as<T, Value>;

// clang-format off
template <Operand T> Value operator+(Value a, T b) { return call(Op::add, a, b); }
template <Operand T> Value operator-(Value a, T b) { return call(Op::sub, a, b); }
template <Operand T> Value operator*(Value a, T b) { return call(Op::mul, a, b); }
template <Operand T> Value operator/(Value a, T b) { return call(Op::div, a, b); }
template <Operand T> Value operator<(Value a, T b) { return call(Op::lt, a, b); }
template <Operand T> Value operator<=(Value a, T b) { return call(Op::le, a, b); }
template <Operand T> Value operator>(Value a, T b) { return like(a, b) < a; }
template <Operand T> Value operator>=(Value a, T b) { return like(a, b) <= a; }
template <Operand T> Value operator==(Value a, T b) { return call(Op::eq, a, b); }
template <Operand T> Value operator!=(Value a, T b) { return call(Op::ne, a, b); }
template <Operand T> Value operator&(Value a, T b) { return call(Op::bit_and, a, b); }
template <Operand T> Value operator|(Value a, T b) { return call(Op::bit_or, a, b); }
template <Operand T> Value operator^(Value a, T b) { return call(Op::bit_xor, a, b); }
template <Operand T> Value operator<<(Value a, T b) { return call(Op::shift_left, a, b); }
template <Operand T> Value operator>>(Value a, T b) { return call(Op::shift_right, a, b); }
// clang-format on

inline Value operator-(Value a) { return call(Op::neg, a); }
inline Value operator!(Value a) { return a ^ 1; }
inline Value abs(Value a) { return call(Op::abs, a); }
inline Value fma(Value a, Value b, Value c) { return call(Op::fma, a, b, c); }
inline Value select(Value condition, Value a, Value b) { return call(Op::select, condition, a, b); }
/// `b`, which is slow, by way of `a` where the condition vouches that they are equal.
inline Value usually(Value condition, Value a, Value b) {
    return a.builder->apply(Op::select, {condition, a, b}, true);
}
template <Operand T> Value plus(Value a, T b) { return a + b; }
inline Value as_integer(Value a) { return call(Op::reinterpret, a); }
inline Value as_real(Value a) { return call(Op::reinterpret, a); }

/// Converts by value; to a boolean, anything but zero is true.
inline Value cast(Value a, Type type) {
    if (type == Type::boolean) return a.type() == type ? a : a != 0;
    return call(type == Type::f64 ? Op::to_f64 : type == Type::f32 ? Op::to_f32 : Op::to_i64, a);
}

} // namespace kiln::ir
