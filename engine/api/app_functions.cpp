#include "api/app_functions.hpp"

#include <algorithm>

#include "formula/lexer.hpp"
#include "formula/semantics.hpp"
#include "runtime/refuse.hpp"

namespace kiln::detail {

AppFunctions::AppFunctions(std::span<const AppFunction> functions, std::size_t first_input, bool integer)
    : functions_(functions), first_input_(first_input) {
    for (const auto& [name, arity, on_host, on_device] : functions) {
        if (integer) refuse("an integer formula cannot call the app's function '{}'", name);
        if (!formula::is_name(name) || formula::is_reserved(name, false) ||
            std::ranges::count(formula::builtins(false), name, &formula::Builtin::name) > 0)
            refuse("'{}' cannot name a function of the app: it is built in, or is not a name", name);
        if (std::ranges::count(functions, name, &AppFunction::name) > 1)
            refuse("the function '{}' is given twice", name);
        if (arity < 1 || arity > 4)
            refuse("the function '{}' takes {} arguments, but may take one to four", name, arity);
        if (on_host == nullptr) refuse("the function '{}' has no address on the host", name);
    }
}

bool AppFunctions::has(std::string_view name) const {
    return std::ranges::count(functions_, name, &AppFunction::name) > 0;
}

std::vector<std::string_view> AppFunctions::names() const {
    std::vector<std::string_view> all(functions_.size());
    std::ranges::transform(functions_, all.begin(), &AppFunction::name);
    return all;
}

ir::Value AppFunctions::meaning(std::string_view name, std::span<const ir::Value> arguments,
                                ir::Builder& builder) {
    const AppFunction& function = *std::ranges::find(functions_, name, &AppFunction::name);
    if (std::ssize(arguments) != function.arity)
        refuse("'{}' takes {} argument{}, not {}", name, function.arity, function.arity == 1 ? "" : "s",
               arguments.size());
    ir::Value passed = builder.input(first_input_ + calls_.size(), ir::Type::i64);
    calls_.push_back(&function);
    for (const ir::Value argument : arguments) passed = builder.apply(ir::Op::pass, {passed, argument});
    return builder.apply(ir::Op::call_app, {passed});
}

} // namespace kiln::detail
