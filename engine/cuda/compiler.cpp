#include <fmt/format.h>

#include "cuda/nvrtc.hpp"
#include "cuda/program_printer.hpp"
#include "cuda/source.hpp"
#include "ir/print.hpp"
#include "runtime/embedded.hpp"

namespace kiln::cuda {
namespace {

std::vector<std::string> options_for(const ir::Plan& plan) {
    // No contraction keeps formulas as written.
    std::vector<std::string> options{"--std=c++17", "--fmad=false", "--disable-warnings", "--minimal"};
    if (is_too_large_to_optimise(plan)) options.emplace_back("--ptxas-options=-O0");
    return options;
}

class Compiler final : public runtime::Compiler {
public:
    Compiler(int architecture, Code code) : architecture_(architecture), code_(code) {}

    [[nodiscard]] ir::Target target() const override { return cuda::target; }
    [[nodiscard]] std::optional<std::string> identity() const override { return nvrtc_.identity(); }

    [[nodiscard]] std::string recipe(const ir::Plan& plan) const override {
        return fmt::format("cuda {} {} {} {} {} {}\n{}", embedded::generator_digest, architecture_,
                           static_cast<int>(code_), fmt::join(options_for(plan), " "), plan.first_parameter,
                           plan.slot_count, ir::print_stages(plan));
    }

    [[nodiscard]] Output compile(const ir::Plan& plan) const override {
        return nvrtc_.compile({print_source(plan), options_for(plan)}, architecture_, code_);
    }

private:
    int architecture_;
    Code code_;
    Nvrtc nvrtc_;
};

} // namespace

std::unique_ptr<runtime::Compiler> make_compiler(int architecture, Code code) {
    return std::make_unique<Compiler>(architecture, code);
}

} // namespace kiln::cuda
