// A formula through each way into an app's own code, on the back end under test.
#pragma once

#include "support.hpp"

namespace kiln::test {

/// Kernels that are built ahead of time take this many variables.
constexpr int padded_variables = 16;

enum class Way : std::uint8_t { executor, compiled, linked };

/// On the host the last is missing, and `compiled` is a native pointer.
inline std::vector<Way> ways() {
    return on_gpu() ? std::vector{Way::executor, Way::compiled, Way::linked}
                    : std::vector{Way::executor, Way::compiled};
}

/// With unused ones added.
std::vector<std::string> padded(std::vector<std::string> variables);

/// The values of a formula with padded variables and one output. They are empty where an integer one fails.
template <class T>
std::vector<std::optional<T>> values_by(Way way, const AnyFormula& formula,
                                        const std::vector<std::vector<T>>& points);

/// tests/app_linked.cu, and a fatbin of its LTO IR for real or for integer formulas.
std::string app_source();
std::span<const std::byte> linkable_code(bool integer);

} // namespace kiln::test
