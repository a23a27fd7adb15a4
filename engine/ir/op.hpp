#pragma once

#include <optional>
#include <span>

#include "ir/type.hpp"

namespace kiln::ir {

/// A row of the operation table. Only the rows that Kiln's own code mentions have an enumerator.
enum class Op : std::uint8_t {
    input,
    constant,
    select,
    to_i64,
    to_f32,
    to_f64,
    reinterpret,
    neg,
    add,
    sub,
    mul,
    div,
    lt,
    le,
    eq,
    ne,
    bit_and,
    bit_or,
    bit_xor,
    shift_left,
    shift_right,
    round_by_chance,
    moderate_reciprocal,
    moderate_root,
    copysign,
    ipow,
    ipow_overflows,
    pass,
    call_app,
    fma,
    abs,
    sqrt,
    floor,
    ceil,
    trunc,
    rint,
    round,
    fmod,
    exp,
    sin,
    cos,
    pow,
    jn,
    yn,
    polygamma,
    hypot,
    cbrt,
};

/// What an operation computes. Unused operands are ignored.
using Meaning = Bits (*)(Bits, Bits, Bits);

/// A function in SLEEF. Its vector forms give the same bits as the row's meaning.
struct VectorFunction {
    std::string_view stem;        ///< Empty if there is none.
    std::string_view accuracy;    ///< The "u10" of Sleef_finz_logd8_u10avx512f.
    bool overflows_early = false; ///< Where it gives an infinity, the C library is asked instead.
};

struct OpInfo {
    std::string_view name;
    int arity;
    int cost;                       ///< Roughly in additions. It decides what is worth a branch or a table.
    std::array<Meaning, 4> meaning; ///< By the type of the last operand; null where it has none.
    std::optional<Type> result;     ///< The type of the last operand if unset.
    std::string_view
        c_real; ///< Its spelling in C++ and CUDA; or a function to call, which if empty has its name.
    std::string_view c_integer; ///< The same on integers; c_real if empty.
    int max_ulps = 0;           ///< Between the host and the GPU, in double.
    VectorFunction vector;
    std::string_view slopes =
        {}; ///< As in functions.inc. Empty if formulas never apply it to reals, or it is constant in pieces.
};

std::span<const OpInfo> all_ops();
inline const OpInfo& info(Op op) { return all_ops()[static_cast<std::size_t>(op)]; }

inline Meaning meaning_of(Op op, Type operand) { return info(op).meaning[static_cast<std::size_t>(operand)]; }

/// Formulas call the rows from here on by their names.
constexpr Op first_function = Op::fma;

/// Whether this CPU runs SLEEF's FMA code. Without it, library functions come from the C library.
bool cpu_has_fma();

} // namespace kiln::ir
