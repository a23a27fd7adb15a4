#include "api/listing.hpp"

#include <fmt/format.h>

#include "api/definition.hpp"
#include "cuda/cuda.hpp"
#include "cuda/source.hpp"
#include "host/host.hpp"
#include "ir/print.hpp"
#include "runtime/embedded.hpp"

namespace kiln::detail {
namespace {

constexpr int default_architecture = 90;

std::string print_function(const Definition& formula, std::span<const ir::Bits> constants) {
    std::map<std::size_t, ir::Bits> values;
    for (const ir::Bits value : constants) values.emplace(values.size(), value);
    const ir::Program program = formula.with_constants(values);
    const ir::Spelling spelling{[](std::size_t n, unsigned) { return fmt::format("variables[{}]", n); },
                                [](std::size_t n, unsigned) { return fmt::format("outputs[{}]", n); }};
    std::string body = ir::print_c(program, spelling, 1, 1);
    if (formula.translation().can_fail())
        body += "    // The last output is not 0 after an overflow or a division by zero.\n";
    return fmt::format("{0}\nKILN_FUNCTION void formula(const {1}* variables, {1}* outputs) {{\n{2}}}\n",
                       embedded::scalar_functions_cuh, c_type(formula.type()), body);
}

/// The prologue and the main stage, with the accesses as the members of two structs.
std::string print_cell(const ir::Plan& plan) {
    const ir::Kernel& kernel = plan.main();
    const auto members = [](const std::vector<ir::Access>& accesses, char letter) {
        std::string text;
        for (std::size_t n = 0; n < accesses.size(); ++n)
            text += fmt::format("    {} {}{}; // {}\n", c_type(accesses[n].type), letter, n,
                                ir::access_text(accesses[n]));
        return text;
    };
    const ir::Spelling once{
        [](std::size_t n, unsigned) { return fmt::format("arguments[{}]", n); },
        [&](std::size_t n, unsigned) {
            const auto slot = static_cast<ir::Slot>(plan.first_parameter + n);
            const auto input = std::ranges::find_if(kernel.inputs, [&](const ir::Access& access) {
                return access.kind == ir::Access::Kind::parameter && access.slot == slot;
            });
            return fmt::format("in.i{}", input - kernel.inputs.begin());
        }};
    const ir::Spelling each{[](std::size_t n, unsigned) { return fmt::format("in.i{}", n); },
                            [](std::size_t n, unsigned) { return fmt::format("out.o{}", n); }};
    return fmt::format("{}\nstruct Inputs {{\n{}}};\n\nstruct Outputs {{\n{}}};\n\n"
                       "KILN_FUNCTION void set_parameters(const double* arguments, Inputs& in) {{\n{}}}\n\n"
                       "KILN_FUNCTION void cell(const Inputs& in, Outputs& out) {{\n{}}}\n",
                       embedded::scalar_functions_cuh, members(kernel.inputs, 'i'),
                       members(kernel.outputs, 'o'), ir::print_c(plan.prologue, once, 1, 1),
                       ir::print_c(kernel.cell, each, 1, 1));
}

} // namespace

std::string print_listing(Listing listing, const Definition& formula, std::span<const ir::Bits> constants,
                          const Call& call) {
    formula.require_no_calls();
    const Shape shape = call.shape(formula);
    call.check_kinds(formula);
    const Binding binding(formula, call, shape.rank);
    if (listing == Listing::cpp) return print_function(formula, constants);
    return print_plan(listing, formula.backend().compiler().target(),
                      [&](ir::Target target) { return binding.plan(target); });
}

std::string print_plan(Listing listing, ir::Target own, const std::function<ir::Plan(ir::Target)>& lower) {
    switch (listing) {
    case Listing::ir: return ir::print(lower(own));
    case Listing::cpp: return print_cell(lower({}));
    case Listing::cuda: return cuda::print_source(lower(cuda::target));
    case Listing::ptx:
        return cuda::make_compiler(default_architecture, cuda::Code::ptx)->compile(lower(cuda::target)).code;
    case Listing::llvm:
    case Listing::assembly: break;
    }
    const host::Compiler compiler(host::Cpu::native());
    const ir::Plan plan = lower(compiler.target());
    return listing == Listing::llvm ? compiler.llvm_ir(plan) : compiler.assembly(plan);
}

} // namespace kiln::detail
