// What the language's operators and functions mean, in terms of the IR.
#pragma once

#include "ir/value.hpp"

namespace kiln::formula {

/// A value, and the conditions under which it is meaningless. Only integers have any.
struct Checked {
    ir::Value value;
    std::optional<ir::Value> divides_by_zero = std::nullopt;
    std::optional<ir::Value> overflows = std::nullopt;
};

Checked negate(ir::Value a);
Checked binary(std::string_view symbol, ir::Value a, ir::Value b);
ir::Value compare(std::string_view symbol, ir::Value a, ir::Value b); ///< Gives a boolean.

struct Builtin {
    std::string_view name;
    std::size_t arity;
    std::function<Checked(std::span<const ir::Value>)> build; ///< Null for `diff`, which takes a name.
};

std::span<const Builtin> builtins(bool integer);

/// amrex::Parser's own words. The functions that Kiln adds are not reserved, so old formulas keep working.
bool is_reserved(std::string_view name, bool integer);

} // namespace kiln::formula
