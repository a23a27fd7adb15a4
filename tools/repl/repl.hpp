#pragma once

#include "cli/options.hpp"

namespace kiln::repl {

/// Talks to a terminal, or runs `script` or standard input until the first mistake, which it throws.
void run(const cli::ComputeOptions& compute, const std::string& script, const std::string& deck);

} // namespace kiln::repl
