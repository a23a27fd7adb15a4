#pragma once

#include "ir/kernel.hpp"

namespace kiln::ir {

/// What a back end would like spelled out in arithmetic. No choice here changes a bit of any result.
struct Target {
    bool fma = false;       ///< A fused multiply-add is one instruction.
    bool has_tables = true; ///< Otherwise a plan has one stage.
};

/// The whole pipeline. `first_free` is the first slot that the kernel's accesses leave unused.
Plan lower(Kernel kernel, Slot first_free, Target target, bool fast_math);

/// Fuses products into sums, and multiplies by the reciprocal of a divisor that varies less. Changes
/// rounding.
Program relax_rounding(const Kernel& kernel);

/// Replaces slow operations by arithmetic with the same bits, guarded where that has a limited range.
Program expand_slow_ops(const Kernel& kernel, Target target);

/// The expansion of one call on doubles, as a program of its operands; nothing if `op` has none.
std::optional<Program> expansion_of(Op op, Target target);

/// Computes in float all that follows from a float, where the program widens it to a double. Changes
/// rounding.
Program narrow(const Program& program);

Plan split_by_axes(const Kernel& kernel, Slot first_free, bool has_tables);

} // namespace kiln::ir
