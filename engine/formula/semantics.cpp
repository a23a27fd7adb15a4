#include "formula/semantics.hpp"

#include <algorithm>
#include <cmath>

namespace kiln::formula {
namespace {

using ir::Op;
using ir::Type;
using ir::Value;
using Arguments = std::span<const Value>;

constexpr Int least_int = std::numeric_limits<Int>::min();
constexpr double largest_multiplied_power = 16;

Value truth(Value a) { return cast(a, Type::boolean); }

Value multiplied_out(Value base, unsigned exponent) {
    Value result = like(base, 1);
    for (; exponent > 0; exponent >>= 1) {
        if ((exponent & 1) != 0) result = result * base;
        base = base * base;
    }
    return result;
}

// Only an exponent that is spelled in the text counts as known. A named constant, frozen or not, goes to
// pow, so that freezing it changes no bit.
Value real_power(Value base, Value exponent) {
    if (const auto bits = exponent.constant()) {
        const auto n = ir::from_bits<double>(convert(*bits, exponent.type(), Type::f64));
        if (std::fabs(n) <= largest_multiplied_power && n == std::trunc(n)) {
            const Value power = multiplied_out(base, static_cast<unsigned>(std::fabs(n)));
            return n < 0 ? like(base, 1) / power : power;
        }
        // pow, correctly rounded, differs from sqrt only at -0 and -inf.
        if (n == 0.5) return select(base == -infinity(), like(base, infinity()), abs(call(Op::sqrt, base)));
    }
    return call(Op::pow, base, exponent);
}

// A product that wraps is off by 2^64 or more, which even doubles can tell; and they have vector
// instructions.
Checked integer_product(Value a, Value b) {
    const Value product = a * b;
    const Value rough_a = cast(a, Type::f64);
    const Value rough = rough_a * cast(b, Type::f64);
    return {.value = product, .overflows = abs(rough - cast(product, Type::f64)) > 0x1p63};
}

Checked integer_quotient(Value a, Value b, bool floored) {
    Value quotient = a / b;
    if (floored) quotient = quotient - cast((quotient * b != a) & ((a ^ b) < 0), Type::i64);
    return {quotient, b == 0, (a == least_int) & (b == -1)};
}

Checked integer_binary(std::string_view symbol, Value a, Value b) {
    if (symbol == "+") return {.value = a + b, .overflows = (b < 0) ^ (a + b < a)};
    if (symbol == "-") return {.value = a - b, .overflows = (b > 0) ^ (a - b < a)};
    if (symbol == "*") return integer_product(a, b);
    if (symbol == "/" || symbol == "//") return integer_quotient(a, b, symbol == "//");
    if (b.constant() == 2) return integer_product(a, a);
    return {call(Op::ipow, a, b), (a == 0) & (b < 0), call(Op::ipow_overflows, a, b)};
}

template <class F> Builtin simple(std::string_view name, std::size_t arity, F build) {
    return {name, arity, [build](Arguments a) { return Checked{build(a)}; }};
}

std::vector<Builtin> common_builtins() {
    return {
        simple("if", 3, [](Arguments a) { return select(truth(a[0]), a[1], a[2]); }),
        simple("min", 2, [](Arguments a) { return select(a[0] < a[1], a[0], a[1]); }),
        simple("max", 2, [](Arguments a) { return select(a[0] > a[1], a[0], a[1]); }),
    };
}

std::vector<Builtin> integer_builtins() {
    std::vector<Builtin> list = common_builtins();
    const auto magnitude = [](Arguments a) {
        Checked result = negate(a[0]);
        result.value = select(a[0] < 0, result.value, a[0]);
        return result;
    };
    list.push_back({"abs", 1, magnitude});
    list.push_back({"iabs", 1, magnitude});
    return list;
}

Value heaviside(Value x, Value at_zero) {
    return select(x < 0, like(x, 0), select(x > 0, like(x, 1), at_zero));
}

std::vector<Builtin> real_builtins() {
    std::vector<Builtin> list = common_builtins();
    const auto of_order = [](Op op, int order) {
        return [=](Arguments a) { return call(op, like(a[0], order), a[0]); };
    };
    // clang-format off
    list.insert(list.end(), {
        simple("pow", 2, [](Arguments a) { return real_power(a[0], a[1]); }),
        simple("fabs", 1, [](Arguments a) { return abs(a[0]); }),
        simple("heaviside", 2, [](Arguments a) { return heaviside(a[0], a[1]); }),
        simple("sign", 1, [](Arguments a) { return select(abs(a[0]) > 0, call(Op::copysign, like(a[0], 1), a[0]), a[0]); }),
        simple("fmin", 2, [](Arguments a) { return select((a[0] < a[1]) | (a[1] != a[1]), a[0], a[1]); }),
        simple("fmax", 2, [](Arguments a) { return select((a[0] > a[1]) | (a[1] != a[1]), a[0], a[1]); }),
        simple("fdim", 2, [](Arguments a) { return select(a[0] <= a[1], like(a[0], 0), a[0] - a[1]); }),
        // The sign of a NaN differs between processors, so it counts as positive.
        simple("copysign", 2, [](Arguments a) { return select(a[1] != a[1], abs(a[0]), call(Op::copysign, a[0], a[1])); }),
        simple("isnan", 1, [](Arguments a) { return cast(a[0] != a[0], a[0].type()); }),
        simple("isinf", 1, [](Arguments a) { return cast(abs(a[0]) == infinity(), a[0].type()); }),
        simple("isfinite", 1, [](Arguments a) { return cast(abs(a[0]) < infinity(), a[0].type()); }),
        simple("j0", 1, of_order(Op::jn, 0)),
        simple("j1", 1, of_order(Op::jn, 1)),
        simple("y0", 1, of_order(Op::yn, 0)),
        simple("y1", 1, of_order(Op::yn, 1)),
        simple("digamma", 1, of_order(Op::polygamma, 0)),
        {"diff", 2, nullptr},
    });
    // clang-format on
    for (auto row = static_cast<std::size_t>(ir::first_function); row < ir::all_ops().size(); ++row) {
        const auto op = static_cast<Op>(row);
        if (op == Op::pow) continue;
        list.push_back(
            simple(info(op).name, info(op).arity, [op](Arguments a) { return a[0].builder->apply(op, a); }));
    }
    return list;
}

} // namespace

Checked negate(Value a) { return a.type() == Type::i64 ? integer_binary("-", like(a, 0), a) : Checked{-a}; }

Checked binary(std::string_view symbol, Value a, Value b) {
    if (symbol == "and") return {cast(truth(a) & truth(b), a.type())};
    if (symbol == "or") return {cast(truth(a) | truth(b), a.type())};
    if (a.type() == Type::i64) return integer_binary(symbol, a, b);
    if (symbol == "+") return {a + b};
    if (symbol == "-") return {a - b};
    if (symbol == "*") return {a * b};
    if (symbol == "/") return {a / b};
    return {real_power(a, b)};
}

Value compare(std::string_view symbol, Value a, Value b) {
    if (symbol == "<") return a < b;
    if (symbol == ">") return a > b;
    if (symbol == "<=") return a <= b;
    if (symbol == ">=") return a >= b;
    return symbol == "==" ? a == b : a != b;
}

std::span<const Builtin> builtins(bool integer) {
    // Never freed: an app may parse a formula while its statics are being destroyed.
    static const auto* const lists = new std::array{real_builtins(), integer_builtins()};
    return (*lists)[integer ? 1 : 0];
}

bool is_reserved(std::string_view name, bool integer) {
    constexpr auto common = std::to_array<std::string_view>({"and", "or", "if", "min", "max", "abs"});
    constexpr auto real = std::to_array<std::string_view>(
        {"sqrt",  "exp",   "log",       "log10", "sin",  "cos",           "tan",
         "asin",  "acos",  "atan",      "sinh",  "cosh", "tanh",          "asinh",
         "acosh", "atanh", "fabs",      "floor", "ceil", "erf",           "pow",
         "atan2", "fmod",  "heaviside", "jn",    "yn",   "comp_ellint_1", "comp_ellint_2"});
    return std::ranges::count(common, name) > 0 ||
           (integer ? name == "iabs" : std::ranges::count(real, name) > 0);
}

} // namespace kiln::formula
