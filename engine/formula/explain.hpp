#pragma once

#include <span>
#include <string>

#include "ir/type.hpp"

namespace kiln::formula {

/// Points at the subexpression where an output's NaN or infinity arises, given the values of the names.
/// Empty if the output is finite.
std::string explain(std::string_view text, std::span<const std::string> names, ir::Type type,
                    std::span<const ir::Bits> inputs, std::size_t output);

} // namespace kiln::formula
