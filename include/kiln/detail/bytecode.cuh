// The bytecode that an Executor runs, on the host and on a GPU. engine/ir/encode.cpp writes it, and
// machine.cuh runs it.
//
// Each instruction leaves its result in an accumulator, and perhaps in a slot of a frame. All values are held
// as doubles: a float exactly, a truth as 0 or 1, and an integer by its bits.
#ifndef KILN_BYTECODE_CUH
#define KILN_BYTECODE_CUH

#include <cstdint>

#include "elementary.cuh"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and whole expressions.
#define KILN_CALL_1(callee) callee(a)
#define KILN_CALL_2(callee) callee(a, b)
#define KILN_CALL_3(callee) callee(a, b, c)

// What an instruction can do with its operands a and b. Each has four codes; see Mode.
#define KILN_ACTIONS(X)                                                                                      \
    X(move, b)                                                                                               \
    X(add, a + b)                                                                                            \
    X(sub, a - b)                                                                                            \
    X(sub_from, b - a)                                                                                       \
    X(mul, a* b)                                                                                             \
    X(div, a / b)                                                                                            \
    X(div_into, b / a)                                                                                       \
    X(square, a* a)                                                                                          \
    X(neg, -a)                                                                                               \
    X(abs, fabs(a))                                                                                          \
    X(lt, truth(a < b))                                                                                      \
    X(le, truth(a <= b))                                                                                     \
    X(gt, truth(a > b))                                                                                      \
    X(ge, truth(a >= b))                                                                                     \
    X(eq, truth(a == b))                                                                                     \
    X(ne, truth(a != b))                                                                                     \
    X(either, a > b ? a : b)                                                                                 \
    X(take_if, either_of(a != 0, b, value))                                                                  \
    X(take_unless, either_of(a != 0, value, b))                                                              \
    X(exp, exponential(a))                                                                                   \
    X(sin, sine(a))                                                                                          \
    X(cos, cosine(a))                                                                                        \
    X(seldom, apply(now.operation, a, b, 0))

// The operations on integers i and j, and the other ones that no formula calls by name.
#define KILN_HELPERS(X)                                                                                      \
    X(integer_add, word(wrapping_add(i, j)))                                                                 \
    X(integer_sub, word(wrapping_sub(i, j)))                                                                 \
    X(integer_mul, word(wrapping_mul(i, j)))                                                                 \
    X(integer_div, word(wrapping_div(i, j)))                                                                 \
    X(integer_lt, truth(i < j))                                                                              \
    X(integer_le, truth(i <= j))                                                                             \
    X(integer_eq, truth(i == j))                                                                             \
    X(integer_ne, truth(i != j))                                                                             \
    X(integer_and, word(i& j))                                                                               \
    X(integer_or, word(i | j))                                                                               \
    X(integer_xor, word(i ^ j))                                                                              \
    X(integer_power, word(ipow(i, j)))                                                                       \
    X(power_overflows, truth(ipow_overflows(i, j)))                                                          \
    X(integer_to_double, double(i))                                                                          \
    X(integer_to_float, double(float(i)))                                                                    \
    X(truth_to_integer, word(a != 0 ? 1 : 0))                                                                \
    X(to_float, double(float(a)))                                                                            \
    X(with_sign, copysign(a, b))

#define KILN_ENUMERATOR(name, ...) name,

namespace kiln::bytecode {

enum class Action : std::uint8_t {
    KILN_ACTIONS(KILN_ENUMERATOR)
    /// These have one code each.
    control,
};

/// Added to four times an action. Without them, a is the accumulator and b the immediate.
enum Mode : std::uint8_t { first_in_slot = 1, second_in_slot = 2 };

enum Control : std::uint8_t {
    stop = 4 * static_cast<int>(Action::control),
    skip_if,     ///< Skips as many instructions as the immediate says, by the truth in slot `first`.
    skip_unless, ///< With `second` at 1, a thread skips even where its warp does not.
    put,         ///< The accumulator is output number `first`.
    of_three,    ///< An operation on the slots `first`, `second` and the immediate.
    call,        ///< The app's function of `first` slots, whose numbers fill the immediate. The next has its
                 ///< address.
    pause, ///< Does nothing. A CPU returns from its handlers here, in case that the compiler nests them.
    first_pair,
};

constexpr int code_of(Action action, int mode) { return 4 * static_cast<int>(action) + mode; }

// A CPU takes longer to reach an instruction than to do it. So in its copy, one of the leaders that one of
// the followers follows has the code of that pair, and does both. NOLINTBEGIN(modernize-avoid-c-arrays):
// std::array is no device type.
inline constexpr int leaders[] = {
    code_of(Action::add, 0), code_of(Action::add, 1),    code_of(Action::add, 2),    code_of(Action::sub, 0),
    code_of(Action::sub, 1), code_of(Action::mul, 0),    code_of(Action::mul, 1),    code_of(Action::mul, 2),
    code_of(Action::div, 0), code_of(Action::square, 0), code_of(Action::square, 1), code_of(Action::neg, 0),
    code_of(Action::exp, 0)};
inline constexpr int followers[] = {
    code_of(Action::add, 0), code_of(Action::add, 2), code_of(Action::sub, 0), code_of(Action::sub_from, 2),
    code_of(Action::mul, 0), code_of(Action::mul, 2), code_of(Action::div, 0), code_of(Action::square, 0),
    code_of(Action::exp, 0), code_of(Action::sin, 0), code_of(Action::cos, 0), stop};
// NOLINTEND(modernize-avoid-c-arrays)
constexpr int follower_count = sizeof followers / sizeof(int);
constexpr int code_count = first_pair + sizeof leaders / sizeof(int) * follower_count;
static_assert(code_count <= 256, "a code is a byte");

enum class Operation : std::uint8_t {
    KILN_HELPERS(KILN_ENUMERATOR)
#define KILN_EXACT KILN_ENUMERATOR
#define KILN_OWN KILN_ENUMERATOR
#define KILN_LIBRARY KILN_ENUMERATOR
#define KILN_SLEEF KILN_ENUMERATOR
#include "functions.inc"
};

struct alignas(16) Instruction {
    std::uint8_t code;
    Operation operation;
    std::uint16_t first;
    std::uint16_t second;
    std::uint16_t result; ///< Slot 0 is for results that nobody reads from there.
    double immediate;
};

/// Inputs lie in the frame from here on.
constexpr int first_input = 1;
constexpr int max_frame_slots = 1 << 16;

} // namespace kiln::bytecode
// NOLINTEND(bugprone-macro-parentheses)

#undef KILN_ENUMERATOR

#endif
