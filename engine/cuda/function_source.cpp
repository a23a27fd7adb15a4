#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cuda/program_printer.hpp"
#include "cuda/source.hpp"

namespace kiln::cuda {
namespace {

// A long is a std::int64_t, which a linked kernel's declaration has in its symbol.
constexpr std::string_view pattern = R"(
namespace kiln::formula_{number} {{
{definitions}struct Formula : Functions {{
    static __device__ __forceinline__ {result} at({parameters}) {{
        const Unsigned* const slots = {slots} + {first_slot};
        {declaration};
{body}        return {returned};
    }}
}};
}}
__device__ {inlining}{result} {name}({parameters}) {{ return kiln::formula_{number}::Formula::at({arguments}); }}
)";

} // namespace

std::string print_functions(std::span<const NamedFunction> functions, bool is_inline) {
    std::string text;
    ir::Slot slots = 0;
    for (std::size_t number = 0; number < functions.size(); ++number) {
        const auto& [name, function] = functions[number];
        const ir::Kernel& kernel = function.plan.main();
        const std::string_view type = function.type == ir::Type::f64 ? "double" : "long";
        std::vector<std::string> parameters;
        std::vector<std::string> arguments;
        for (std::size_t n = 0; n < function.variables + (function.returns_value() ? 0 : 1); ++n) {
            const bool is_variable = n < function.variables;
            arguments.push_back(is_variable ? fmt::format("a{}", n) : "outputs");
            parameters.push_back(fmt::format("{}{} {}", type, is_variable ? "" : "*", arguments.back()));
        }
        ProgramPrinter printer(function.plan, ProgramPrinter::Setting::app);
        const std::string body = printer.statements(
            kernel.cell, 1,
            [&](std::size_t n, unsigned) {
                return kernel.inputs[n].in_memory() ? fmt::format("a{}", kernel.inputs[n].slot)
                                                    : parameter(kernel.inputs[n]);
            },
            [&](std::size_t n, unsigned) {
                return function.returns_value() || n == kernel.value_count() ? "result"
                                                                             : fmt::format("outputs[{}]", n);
            });
        using namespace fmt::literals;
        text +=
            fmt::format(pattern, "number"_a = number, "definitions"_a = printer.definitions(),
                        "result"_a = function.returns_value() ? "double" : "bool",
                        "parameters"_a = fmt::join(parameters, ", "), "slots"_a = parameters_symbol,
                        "first_slot"_a = slots,
                        "declaration"_a = function.returns_value() ? "double result" : "Int result = 0",
                        "body"_a = body, "returned"_a = function.returns_value() ? "result" : "result == 0",
                        "inlining"_a = is_inline ? "__forceinline__ " : "", "name"_a = name,
                        "arguments"_a = fmt::join(arguments, ", "));
        slots += function.plan.slot_count;
    }
    return fmt::format(
        "#include \"traversals.cuh\"\nextern \"C\" {{ __constant__ kiln::Unsigned {}[{}]; }}\n{}",
        parameters_symbol, slots + 1, text);
}

} // namespace kiln::cuda
