#pragma once

#include <cstdio>

#include "runtime/refuse.hpp"

namespace kiln::cli {

inline void warn(std::string_view message) {
    static_cast<void>(std::fflush(stdout));
    fmt::print(stderr, "kiln: {}\n", message);
}

} // namespace kiln::cli
