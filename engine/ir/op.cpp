#include "ir/op.hpp"

#include <cmath>

// SLEEF declares its FMA functions only to code that is itself built for FMA. Ours asks the CPU first.
#ifndef FP_FAST_FMA
#define FP_FAST_FMA 1
#endif
#include <sleef.h>

#include "bytecode.cuh"
#include "ir/cpu_clones.hpp"

namespace kiln::ir {
namespace {

using Meanings = std::array<Meaning, 4>;

/// Adapts a captureless function of one to three Ts.
template <class T, class F> Bits on(Bits a, Bits b, Bits c) {
    if constexpr (std::is_invocable_v<F, T>) {
        return to_bits(F{}(from_bits<T>(a)));
    } else if constexpr (std::is_invocable_v<F, T, T>) {
        return to_bits(F{}(from_bits<T>(a), from_bits<T>(b)));
    } else {
        return to_bits(F{}(from_bits<T>(a), from_bits<T>(b), from_bits<T>(c)));
    }
}

/// A library function takes floats by way of double.
template <class F> Bits on_widened(Bits a, Bits b, Bits /*unused*/) {
    const auto widen = [](Bits x) { return convert(x, Type::f32, Type::f64); };
    return convert(on<double, F>(widen(a), widen(b), 0), Type::f64, Type::f32);
}

template <class F> constexpr Meanings reals(F) { return {nullptr, nullptr, on<float, F>, on<double, F>}; }
template <class F> constexpr Meanings integers(F) { return {nullptr, on<Int, F>, nullptr, nullptr}; }
template <class F> constexpr Meanings words(F) { return {on<Int, F>, on<Int, F>, nullptr, nullptr}; }
template <class F, class G> constexpr Meanings numbers(F, G) {
    return {nullptr, on<Int, G>, on<float, F>, on<double, F>};
}

constexpr Meanings selection() {
    constexpr Meaning choose = [](Bits c, Bits a, Bits b) { return c != 0 ? a : b; };
    return {choose, choose, choose, choose};
}

template <Type from, Type to> Bits converted(Bits a, Bits /*unused*/, Bits /*unused*/) {
    return convert(a, from, to);
}

template <Type to> constexpr OpInfo conversion(std::string_view name, std::string_view c) {
    constexpr Meanings meaning{converted<Type::boolean, to>, converted<Type::i64, to>,
                               converted<Type::f32, to>, converted<Type::f64, to>};
    return {name, 1, 1, meaning, to, c, "", 0, {}};
}

constexpr OpInfo exact(std::string_view name, int arity, int cost, Meanings meaning,
                       std::string_view c_real = "", std::string_view c_integer = "") {
    return {name, arity, cost, meaning, std::nullopt, c_real, c_integer, 0, {}};
}

constexpr OpInfo predicate(std::string_view name, int cost, Meanings meaning, std::string_view c) {
    return {name, 2, cost, meaning, Type::boolean, c, "", 0, {}};
}

template <class F> constexpr OpInfo comparison(std::string_view name, F f, std::string_view c) {
    return predicate(name, 1, numbers(f, f), c);
}

template <class F>
constexpr OpInfo library(std::string_view name, int cost, int max_ulps, F /*meaning*/,
                         std::string_view c = "", VectorFunction vector = {}) {
    const int arity = std::is_invocable_v<F, double> ? 1 : 2;
    return {name, arity,    cost,  {nullptr, nullptr, on_widened<F>, on<double, F>}, std::nullopt, c,
            "",   max_ulps, vector};
}

constexpr OpInfo with_slopes(OpInfo row, std::string_view slopes) {
    row.slopes = slopes;
    return row;
}

constexpr bool sound = false;
constexpr bool overflows_early = true;

// Built twice, so that each fma is one instruction where the CPU has it.
#define KILN_WITH_FMA KILN_CLONES("fma")
KILN_WITH_FMA double fused_exp(double x) { return exp_of(x); }
KILN_WITH_FMA double fused_sin(double x) { return sin_of(x); }
KILN_WITH_FMA double fused_cos(double x) { return cos_of(x); }

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define KILN_PARAMETERS_1(T) (T a)
#define KILN_PARAMETERS_2(T) (T a, T b)
#define KILN_PARAMETERS_3(T) (T a, T b, T c)
#define KILN_EXACT(name, arity, cost, callee, slopes)                                                        \
    with_slopes(exact(#name, arity, cost,                                                                    \
                      reals([] KILN_PARAMETERS_##arity(auto) { return KILN_CALL_##arity(callee); }),         \
                      #callee),                                                                              \
                slopes),
#define KILN_OWN(name, cost, ulps, slopes)                                                                   \
    with_slopes(library(#name, cost, ulps, [](double x) { return fused_##name(x); }), slopes),
#define KILN_LIBRARY(name, arity, cost, ulps, callee, slopes)                                                \
    with_slopes(library(                                                                                     \
                    #name, cost, ulps,                                                                       \
                    [] KILN_PARAMETERS_##arity(double) { return KILN_CALL_##arity(callee); }, #callee),      \
                slopes),
// The "finz" variants give the same bits at every vector width, whatever the other lanes hold.
#define KILN_SLEEF(name, arity, cost, ulps, accuracy, early, slopes)                                         \
    with_slopes(library(#name, cost, ulps, [] KILN_PARAMETERS_##arity(double) {                              \
                    if (!cpu_has_fma()) return KILN_CALL_##arity(name);                                      \
                    const double value = KILN_CALL_##arity(Sleef_finz_##name##d1_##accuracy##purecfma);      \
                    return early && std::isinf(value) ? KILN_CALL_##arity(name) : value;                     \
                },                                                                                           \
                        "", {#name, #accuracy, early}),                                                      \
                slopes),
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
constexpr std::array table{
    exact("input", 0, 0, {}),
    exact("constant", 0, 0, {}),
    exact("select", 3, 1, selection(), "{0} ? {1} : {2}"),
    conversion<Type::i64>("to_i64", "kiln::Int({0})"),
    conversion<Type::f32>("to_f32", "float({0})"),
    conversion<Type::f64>("to_f64", "double({0})"),
    exact("reinterpret", 1, 0, numbers([](auto a) { return a; }, [](Int a) { return a; }),
          "kiln::reinterpret<kiln::Int>({0})", "kiln::reinterpret<double>({0})"),

    // Integer arithmetic wraps, and a/0 is 0. Who needs a check builds one from these rows.
    with_slopes(exact("neg", 1, 1, reals([](auto a) { return -a; }), "-{0}"), "-1"),
    with_slopes(exact("add", 2, 1, numbers([](auto a, auto b) { return a + b; }, [](Int a, Int b) { return wrapping_add(a, b); }),
          "{0} + {1}", "kiln::wrapping_add({0}, {1})"), "[1, 1]"),
    with_slopes(exact("sub", 2, 1, numbers([](auto a, auto b) { return a - b; }, [](Int a, Int b) { return wrapping_sub(a, b); }),
          "{0} - {1}", "kiln::wrapping_sub({0}, {1})"), "[1, -1]"),
    with_slopes(exact("mul", 2, 1, numbers([](auto a, auto b) { return a * b; }, [](Int a, Int b) { return wrapping_mul(a, b); }),
          "{0} * {1}", "kiln::wrapping_mul({0}, {1})"), "[b, a]"),
    with_slopes(exact("div", 2, 12, numbers([](auto a, auto b) { return a / b; }, [](Int a, Int b) { return wrapping_div(a, b); }),
          "{0} / {1}", "kiln::wrapping_div({0}, {1})"), "[1/b, -r/b]"),

    comparison("lt", [](auto a, auto b) { return a < b; }, "{0} < {1}"),
    comparison("le", [](auto a, auto b) { return a <= b; }, "{0} <= {1}"),
    comparison("eq", [](auto a, auto b) { return a == b; }, "{0} == {1}"),
    comparison("ne", [](auto a, auto b) { return a != b; }, "{0} != {1}"),
    exact("and", 2, 1, words([](Int a, Int b) { return a & b; }), "{0} & {1}"),
    exact("or", 2, 1, words([](Int a, Int b) { return a | b; }), "{0} | {1}"),
    exact("xor", 2, 1, words([](Int a, Int b) { return a ^ b; }), "{0} ^ {1}"),
    exact("shift_left", 2, 1, integers([](Int a, Int b) { return a << b; }), "{0} << {1}"),
    exact("shift_right", 2, 1, integers([](Int a, Int b) { return shift_right(a, b); }), "kiln::shift_right({0}, {1})"),
    exact("round_by_chance", 2, 2,
          {nullptr, nullptr, [](Bits a, Bits b, Bits) { return to_bits(round_by_chance(from_bits<Int>(a), from_bits<float>(b))); }, nullptr},
          "kiln::round_by_chance({0}, {1})"),
    // For an operand between 2^-100 and 2^100 in size. A GPU then needs no branch; for others it may differ.
    exact("moderate_reciprocal", 1, 8, reals([](auto a) { return moderate_reciprocal(a); }), "kiln::moderate_reciprocal({0})"),
    exact("moderate_root", 1, 8, reals([](auto a) { return moderate_root(a); }), "kiln::moderate_root({0})"),
    with_slopes(exact("copysign", 2, 1, reals([](auto a, auto b) { return std::copysign(a, b); })), "[sign(a)*copysign(1, b), 0]"),
    exact("ipow", 2, 100, integers([](Int a, Int b) { return ipow(a, b); }), "kiln::ipow({0}, {1})"),
    predicate("ipow_overflows", 100, integers([](Int a, Int b) { return ipow_overflows(a, b); }), "kiln::ipow_overflows({0}, {1})"),

    // Only bytecode has these. An input with a function's address is passed each argument in turn, and then called.
    exact("pass", 2, 0, {}),
    exact("call_app", 1, 100, {}),

#include "functions.inc"
};
// clang-format on

constexpr bool is_row(Op op, std::string_view name) {
    return table[static_cast<std::size_t>(op)].name == name;
}
static_assert(is_row(Op::div, "div") && is_row(Op::copysign, "copysign") && is_row(Op::fma, "fma") &&
                  is_row(Op::fmod, "fmod") && is_row(Op::cbrt, "cbrt"),
              "the table follows the order of Op");

} // namespace

std::span<const OpInfo> all_ops() { return table; }

bool cpu_has_fma() { return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"); }

} // namespace kiln::ir
