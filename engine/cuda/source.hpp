// Prints plans as CUDA. This needs neither a toolkit nor a GPU.
#pragma once

#include <string>

#include "ir/function.hpp"
#include "ir/passes.hpp"

namespace kiln::cuda {

constexpr ir::Target target{.fma = true};

constexpr const char* main_entry = "kiln_main";
/// The kernel that ends a reduction.
constexpr const char* merge_entry = "kiln_merge";

/// How a plan's stages become kernels; the source and the launch both follow it.
struct Layout {
    explicit Layout(const ir::Plan& plan);

    struct Stage {
        std::size_t number;
        ir::Axes axes;
    };
    struct Entry {
        std::string name;
        std::vector<Stage> stages; ///< Tables with as many axes are one kernel, told apart by blockIdx.y.
    };

    std::vector<Entry> entries; ///< In launch order. The last runs the main stage.
    /// The stage over all axes but the slowest, if it is cheap. It fills no table: each thread of the main
    /// stage runs it once, and keeps the results in registers while it marches.
    std::optional<std::size_t> fused_stage;
    unsigned batch;       ///< The points that a thread of the main stage handles at once.
    Int prefetched_bytes; ///< For each point. Zero if the main stage does not prefetch.
};

/// The slots of a pass's kernel are all of its first step's, and then the parameters of each further one.
inline Int parameter_count(const ir::Plan& plan) { return plan.slot_count - plan.first_parameter; }
inline Int pass_slot_count(const ir::Plan& plan, int depth) {
    return plan.slot_count + (depth - 1) * parameter_count(plan);
}

/// A translation unit that includes the header of the plan's traversal.
std::string print_source(const ir::Plan& plan);
std::string print_cell_source(const ir::Plan& plan);

struct NamedFunction {
    std::string name;
    ir::Function function;
};

/// Holds the slots of one function after another.
constexpr const char* parameters_symbol = "kiln_parameters";
/// Holds the detail::Signature of an app's kernel.
constexpr const char* signature_symbol = "kiln_signature";

/// Global __device__ functions, to precede an app's source or to be linked with its code.
std::string print_functions(std::span<const NamedFunction> functions, bool is_inline);

} // namespace kiln::cuda
