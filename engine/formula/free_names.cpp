#include <set>

#include <kiln/formula.hpp>

#include "formula/syntax.hpp"

namespace kiln {

FreeNames free_names(std::string_view text, bool integer) {
    using formula::Term;
    const formula::Syntax syntax = formula::parse(text, integer);
    FreeNames names;
    std::set<std::string_view> values;
    std::set<std::string_view> functions;
    const auto collect = [&](const formula::Expression& expression,
                             const std::vector<formula::Token>& parameters) {
        std::set<std::string_view> hidden;
        for (const formula::Token& parameter : parameters) hidden.insert(parameter.text);
        for (const Term& term : expression) {
            const std::string_view name = term.token.text;
            if (term.kind == Term::Kind::call && functions.insert(name).second)
                names.functions.emplace_back(name);
            if (term.kind == Term::Kind::name && !hidden.contains(name) && values.insert(name).second)
                names.values.emplace_back(name);
        }
    };
    for (const formula::Definition& definition : syntax.definitions) {
        collect(definition.body, definition.parameters);
        (definition.is_function ? functions : values).insert(definition.name.text);
    }
    for (const formula::Expression& result : syntax.results) collect(result, {});
    return names;
}

} // namespace kiln
