#pragma once

#include "cli/options.hpp"

namespace kiln::cli {

void eval(const ComputeOptions& compute, const ProblemOptions& options, const std::string& out);
void emit(const ProblemOptions& options, Listing listing);
void check_deck(const ComputeOptions& compute, const ProblemOptions& options);
/// Returns the exit status.
int run_case(const ComputeOptions& compute, const CaseOptions& options);
void emit_case(const CaseOptions& options, const LatticeKernel& kernel, Listing listing);
void show_info();
void show_cache();
void empty_cache();

} // namespace kiln::cli
