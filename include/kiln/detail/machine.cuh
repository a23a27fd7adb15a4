// Runs bytecode, on the host and on a GPU.
#ifndef KILN_MACHINE_CUH
#define KILN_MACHINE_CUH

#include <utility>

#include "bytecode.cuh"

#ifdef __CUDACC__
#define KILN_OUTLINED __host__ __device__ __noinline__ inline
#else
#define KILN_OUTLINED [[gnu::noinline]] inline
#endif

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and whole expressions.
namespace kiln::bytecode {

KILN_FUNCTION double truth(bool condition) { return static_cast<int>(condition); }
/// It takes no branch.
KILN_FUNCTION double either_of(bool condition, double a, double b) {
    const Unsigned mask = -Unsigned(condition);
    return reinterpret<double>((reinterpret<Unsigned>(a) & mask) | (reinterpret<Unsigned>(b) & ~mask));
}
KILN_FUNCTION double word(Int integer) { return reinterpret<double>(integer); }

// Kiln's own need a fused multiply-add, which the app's host compiler may not be allowed.
#ifdef __CUDA_ARCH__
KILN_OUTLINED double exponential(double x) { return exp_of(x); }
KILN_OUTLINED double sine(double x) { return sin_of(x); }
KILN_OUTLINED double cosine(double x) { return cos_of(x); }
#else
KILN_FUNCTION double exponential(double x) { return ::exp(x); }
KILN_FUNCTION double sine(double x) { return ::sin(x); }
KILN_FUNCTION double cosine(double x) { return ::cos(x); }
#endif

KILN_OUTLINED double apply(Operation operation, double a, double b, double c) {
    const auto i = reinterpret<Int>(a);
    const auto j = reinterpret<Int>(b);
    switch (operation) {
#define KILN_CASE(name, expression)                                                                          \
    case Operation::name: return expression;
        KILN_HELPERS(KILN_CASE)
#define KILN_EXACT(name, arity, cost, callee, slopes) KILN_CASE(name, KILN_CALL_##arity(callee))
#define KILN_OWN(name, ...)
#define KILN_LIBRARY(name, arity, cost, ulps, callee, slopes) KILN_CASE(name, KILN_CALL_##arity(callee))
#define KILN_SLEEF(name, arity, ...) KILN_CASE(name, KILN_CALL_##arity(name))
#include "functions.inc"
#undef KILN_CASE
    default: return 0;
    }
}

KILN_OUTLINED double call_app(const Instruction* at, const double* frame) {
    const auto slots = reinterpret<Unsigned>(at->immediate);
    const auto address = reinterpret<Unsigned>(at[1].immediate);
    const double a = frame[slots & 0xffff];
    if (at->first == 1) return reinterpret<double (*)(double)>(address)(a);
    const double b = frame[slots >> 16 & 0xffff];
    if (at->first == 2) return reinterpret<double (*)(double, double)>(address)(a, b);
    const double c = frame[slots >> 32 & 0xffff];
    if (at->first == 3) return reinterpret<double (*)(double, double, double)>(address)(a, b, c);
    return reinterpret<double (*)(double, double, double, double)>(address)(a, b, c, frame[slots >> 48]);
}

/// Threads that part would run different instructions from there on. So a warp skips as one where it may.
KILN_FUNCTION bool skips(bool wish, [[maybe_unused]] const Instruction& now) {
#ifdef __CUDA_ARCH__
    if (now.second == 0) return __all_sync(__activemask(), wish) != 0;
#endif
    return wish;
}

[[gnu::always_inline]] KILN_FUNCTION double act(Action action, const Instruction& now, double a, double b,
                                                double value) {
    // A GPU reaches a case by comparisons, so the commonest come first.
    if (action == Action::mul) return a * b;
    if (action == Action::add) return a + b;
    switch (action) {
#define KILN_CASE(name, expression)                                                                          \
    case Action::name: return expression;
        KILN_ACTIONS(KILN_CASE)
#undef KILN_CASE
    default: __builtin_unreachable();
    }
}

/// Does the instruction `now`, which stands `at` that place, as one with this code. Returns the next, or null
/// after the last.
[[gnu::always_inline]] KILN_FUNCTION const Instruction*
step(int code, const Instruction& now, const Instruction* at, double& value, double* frame, void* outputs) {
    if (code < stop) {
        const double a = (code & first_in_slot) != 0 ? frame[now.first] : value;
        const double b = (code & second_in_slot) != 0 ? frame[now.second] : now.immediate;
        value = act(static_cast<Action>(code / 4), now, a, b, value);
#ifdef __CUDA_ARCH__
        if (now.result == 0) return at + 1;
#endif
        frame[now.result] = value;
        return at + 1;
    }
    switch (code) {
    case stop: return nullptr;
    case pause: return at + 1;
    case skip_if:
    case skip_unless:
        if (!skips((frame[now.first] != 0) == (code == skip_if), now)) return at + 1;
        return at + 1 + reinterpret<Int>(now.immediate);
    case put:
        memcpy(static_cast<char*>(outputs) + now.first * sizeof value, &value, sizeof value);
        return at + 1;
    case of_three:
        frame[now.result] = value =
            apply(now.operation, frame[now.first], frame[now.second], frame[reinterpret<Int>(now.immediate)]);
        return at + 1;
    case call: frame[now.result] = value = call_app(at, frame); return at + 2;
    default: __builtin_unreachable();
    }
}

#ifndef __CUDA_ARCH__
/// A function for each code, which ends in a jump to the next one. A CPU predicts that better than a switch.
template <class Codes> struct Handlers;
template <int... codes> struct Handlers<std::integer_sequence<int, codes...>> {
    struct Rest {
        const Instruction* at;
        double value;
    };

    template <int code>
    static Rest handle(const Instruction* at, double value, double* frame, void* outputs) {
        constexpr int last = code < first_pair ? code : followers[(code - first_pair) % follower_count];
        if constexpr (code >= first_pair) {
            at = step(leaders[(code - first_pair) / follower_count], *at, at, value, frame, outputs);
            asm("" : "+x"(value)); // The app's compiler must not fuse the two.
        }
        at = step(last, *at, at, value, frame, outputs);
        if constexpr (last == stop || last == pause) return {at, value};
        return all[at->code](at, value, frame, outputs);
    }

    // NOLINTNEXTLINE(*-c-arrays)
    static constexpr Rest (*all[])(const Instruction*, double, double*, void*) = {handle<codes>...};
};
#endif

/// Returns the last output, and puts the others in `outputs`. It is a template so that only its callers
/// compile the handlers.
template <int count = code_count>
KILN_FUNCTION double run(const Instruction* at, double* frame, void* outputs) {
#ifdef __CUDA_ARCH__
    double value = 0;
    for (;;) {
        const auto now = reinterpret<Instruction>(__ldg(reinterpret_cast<const uint4*>(at)));
        if (now.code == stop) return value;
        at = step(now.code, now, at, value, frame, outputs);
    }
#else
    using Table = Handlers<std::make_integer_sequence<int, count>>;
    typename Table::Rest rest{at, 0};
    do rest = Table::all[rest.at->code](rest.at, rest.value, frame, outputs);
    while (rest.at != nullptr);
    return rest.value;
#endif
}

} // namespace kiln::bytecode
// NOLINTEND(bugprone-macro-parentheses)

#endif
