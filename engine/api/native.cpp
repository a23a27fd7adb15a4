#include <algorithm>

#include <kiln/embed.hpp>

#include "api/definition.hpp"
#include "host/native.hpp"
#include "runtime/refuse.hpp"

namespace kiln {

struct detail::NativeState {
    NativeState(AnyFormula made_of, const Definition& definition)
        : formula(std::move(made_of)), function(definition.function(host::NativeCode::target())),
          code(definition.modules(), function) {}

    AnyFormula formula;
    ir::Function function;
    host::NativeCode code;
};

NativeFunction::NativeFunction(const AnyFormula& formula)
    : state_(std::make_shared<detail::NativeState>(formula, *formula.definition_)) {
    formula.definition_->fill_parameters(state_->function, formula.constants_, state_->code.parameters());
}

void* NativeFunction::address() const { return state_->code.address(); }

void NativeFunction::set(std::string_view constant, Number value) {
    AnyFormula& formula = state_->formula;
    formula.set(constant, value);
    formula.definition_->fill_parameters(state_->function, formula.constants_, state_->code.parameters());
}

void NativeFunction::check(detail::ArgumentType result, List<detail::ArgumentType> parameters) const {
    const ir::Function& function = state_->function;
    const bool is_real = function.type == ir::Type::f64;
    std::vector expected(function.variables,
                         is_real ? detail::argument_type<double> : detail::argument_type<std::int64_t>);
    std::vector<std::string> spelled(function.variables, is_real ? "double" : "std::int64_t");
    if (!function.returns_value()) {
        expected.push_back(is_real ? detail::argument_type<double*> : detail::argument_type<std::int64_t*>);
        spelled.emplace_back(is_real ? "double*" : "std::int64_t*");
    }
    if (result != (function.returns_value() ? detail::argument_type<double> : detail::argument_type<bool>) ||
        !std::ranges::equal(parameters, expected))
        refuse("the formula's function has the type {}({})", function.returns_value() ? "double" : "bool",
               fmt::join(spelled, ", "));
}

} // namespace kiln
