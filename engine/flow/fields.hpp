#pragma once

#include <kiln/flow.hpp>

namespace kiln::flow {

/// The built-in ones, the scalar's, and the case's own.
std::vector<std::string> field_names_of(const Case& flow);

/// A field that outputs and series may name, as the parts of a functor's formula.
struct FieldText {
    FieldText(const Case& flow, const Lattice& lattice, const std::string& field);

    /// `wrap` gets each result and its number.
    [[nodiscard]] Functor
    functor(const Lattice& lattice,
            const std::function<std::string(const std::string&, std::size_t)>& wrap) const;
    /// With this in solid cells, or else the field's own value there.
    [[nodiscard]] Functor functor(const Lattice& lattice, std::string_view in_solids = "") const;
    [[nodiscard]] std::string masked(const std::string& result, std::string_view in_solids = "") const;

    /// "velocity.x", or the name alone.
    [[nodiscard]] std::string component_name(std::size_t component) const;

    std::string name;
    std::string definitions;
    std::vector<std::string> results;
    std::vector<Constant> constants;

    bool is_vector = false;
};

} // namespace kiln::flow
