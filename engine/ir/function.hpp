#pragma once

#include "ir/kernel.hpp"

namespace kiln::ir {

/// A plan with one stage, as a function that the app calls for one point; kiln/embed.hpp has its type.
///
/// An array input is the variable with the number of its slot. The parameters' slots count from zero.
struct Function {
    Plan plan;
    std::size_t variables;
    Type type; ///< Of its arguments and outputs: f64 or i64.

    [[nodiscard]] bool returns_value() const { return type == Type::f64 && plan.main().outputs.size() == 1; }
};

} // namespace kiln::ir
