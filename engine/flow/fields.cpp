#include "flow/fields.hpp"

#include <algorithm>

#include "flow/text.hpp"
#include "runtime/refuse.hpp"

namespace kiln::flow {
namespace {

constexpr std::array<std::string_view, 9> built_in{
    "density", "velocity", "speed", "solid", "pressure", "vorticity", "Q", "energy", "dissipation"};

// What a field's formula may use beside a functor's words. The arguments of `sum` are in the lattice's units.
constexpr std::array<std::pair<std::string_view, std::string_view>, 7> derived{{
    {"speed", "sqrt(ux^2 + uy^2 + uz^2)"},
    {"energy", "rho*(ux^2 + uy^2 + uz^2)/2"},
    {"vorticity_x", "diff(uz, y) - diff(uy, z)"},
    {"vorticity_y", "diff(ux, z) - diff(uz, x)"},
    {"vorticity_z", "diff(uy, x) - diff(ux, y)"},
    {"Q", "-(diff(ux, x)^2 + diff(uy, y)^2 + diff(uz, z)^2)/2 - diff(ux, y)*diff(uy, x) - diff(ux, "
          "z)*diff(uz, x) - diff(uy, z)*diff(uz, y)"},
    {"dissipation", "units.dissipation*(2 - omega)*omega/(4*cs2*sum(f)^2)*(sum(cx*cx*(f - feq + source/2))^2 "
                    "+ sum(cy*cy*(f - feq + source/2))^2 + sum(cz*cz*(f - feq + source/2))^2"
                    " + 2*(sum(cx*cy*(f - feq + source/2))^2 + sum(cx*cz*(f - feq + source/2))^2 + "
                    "sum(cy*cz*(f - feq + source/2))^2))"},
}};

std::string formula_of(const Case& flow, const std::string& name) {
    const bool is_flat = flow.lattice.size.size() == 2;
    if (const auto own = flow.fields.find(name); own != flow.fields.end()) return own->second;
    if (name == "density") return "rho";
    if (name == "velocity") return is_flat ? "[ux, uy]" : "[ux, uy, uz]";
    if (name == "vorticity") return is_flat ? "vorticity_z" : "[vorticity_x, vorticity_y, vorticity_z]";
    return name;
}

} // namespace

std::vector<std::string> field_names_of(const Case& flow) {
    std::vector<std::string> names(built_in.begin(), built_in.end());
    if (flow.lattice.scalar) names.push_back(flow.lattice.scalar->name);
    for (const auto& field : flow.fields) names.push_back(field.first);
    return names;
}

FieldText::FieldText(const Case& flow, const Lattice& lattice, const std::string& field) try : name(field) {
    const LatticeOptions& options = flow.lattice;
    const std::string formula = formula_of(flow, name);
    for (const std::string& used : free_names(formula).values) {
        const auto* const known =
            std::ranges::find(derived, used, [](const auto& entry) { return entry.first; });
        const bool is_hidden = (flow.fields.contains(name) &&
                                std::ranges::count(options.constants, used, &Constant::name) > 0) ||
                               (options.scalar && options.scalar->name == used);
        if (known != derived.end() && !is_hidden)
            definitions += fmt::format("{} = {}; ", used, known->second);
    }
    const Units& units = options.units;
    constants = {{"units.dissipation", units.length * units.length / (units.time * units.time * units.time)}};
    const std::size_t outputs =
        lattice.make_functor(definitions + (definitions.empty() ? "" : "\n") + formula, constants)
            .output_count();

    std::vector<std::string> statements = split_outside_brackets(on_one_line(formula), ';');
    const std::string last = statements.back();
    statements.pop_back();
    for (const std::string& statement : statements) definitions += statement + "; ";
    results = last.starts_with('[') ? split_outside_brackets(last.substr(1, last.size() - 2), ',')
                                    : std::vector{last};
    if (results.size() != outputs)
        refuse("a result depends on the direction; add them up with sum, or pick one as in f(1)");
    is_vector = results.size() == options.size.size();
    const bool is_scalar = options.scalar && name == options.scalar->name;
    constants.push_back(
        {"field.at_rest", is_scalar ? options.scalar->reference : (name == "density" ? units.density : 0)});
} catch (const Error& error) {
    throw Error(error.kind(), fmt::format("fields.{}: {}", field, error.what()));
}

std::string FieldText::masked(const std::string& result, std::string_view in_solids) const {
    return name == "solid"
               ? result
               : fmt::format("if(solid, {}, {})", in_solids.empty() ? "field.at_rest" : in_solids, result);
}

Functor FieldText::functor(const Lattice& lattice,
                           const std::function<std::string(const std::string&, std::size_t)>& wrap) const {
    std::vector<std::string> wrapped;
    wrapped.reserve(results.size());
    for (const std::string& result : results) wrapped.push_back(wrap(result, wrapped.size()));
    return lattice.make_functor(fmt::format("{}[{}]", definitions, fmt::join(wrapped, ", ")), constants);
}

Functor FieldText::functor(const Lattice& lattice, std::string_view in_solids) const {
    return functor(lattice,
                   [&](const std::string& result, std::size_t) { return masked(result, in_solids); });
}

std::string FieldText::component_name(std::size_t component) const {
    if (results.size() == 1) return name;
    return is_vector ? fmt::format("{}.{}", name, "xyz"[component]) : fmt::format("{}.{}", name, component);
}

} // namespace kiln::flow
