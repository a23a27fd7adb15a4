#pragma once

#include <map>
#include <string>

#include <kiln/descriptor.hpp>

#include "field/catalogue.hpp"
#include "ir/program.hpp"

namespace kiln::lattice {

/// How much of a cell a formula sees. Each scope has the words of those before it.
enum class Scope : std::uint8_t { place, boundary, collision, routine };

/// What a functor may take the gradient of.
enum class Moment : std::uint8_t { density, ux, uy, uz, pressure, scalar };

/// What a name or a call in a formula stands for.
struct Word {
    enum class Kind : std::uint8_t {
        parameter, ///< The time, a constant or a plain number.
        field,
        field_by_direction,
        coordinate,
        density,
        velocity,
        pressure,
        scalar,
        gradient, ///< Its number is three times a Moment's, plus an axis.
        population,
        numbered_population,
        own_equilibrium,
        weight,
        lattice_velocity,
        direction,
        omega,
        omega_odd,
        sound_speed_squared,
        sum,
        opposite,
        equilibrium,
        force,
        source,
        solid,
        collide,
        bounce_back,
        velocity_boundary,
        density_boundary,
    };

    Kind kind;
    Int number = 0; ///< An axis, a component, a direction or a parameter.
    std::string field = {};
    ir::Program arguments = {}; ///< Of a call. Its inputs are earlier words.
    bool has_direction = false; ///< Its value depends on the direction.
};

/// A parsed formula. Input n of its programs is the nth word.
struct Script {
    std::string key; ///< Names it in errors.
    ir::Program program;
    std::vector<Word> words;

    /// One result, which is this parameter.
    static Script of_parameter(std::string key, Int number);

    [[nodiscard]] bool uses(Word::Kind kind, std::optional<Int> number = {}) const;
    /// Whether each of the outputs of one of its programs depends on the direction.
    [[nodiscard]] std::vector<bool> directed(const ir::Program& part) const;
};

constexpr Int time_parameter = 0;

/// What formulas may name, apart from the words of their scope.
struct Names {
    const Descriptor& descriptor;
    const std::map<std::string, Int, std::less<>>& constants; ///< And their parameters.
    const field::Catalogue& fields;
    std::string_view scalar = {}; ///< Empty if there is none.
    bool has_gradients = false;
};

/// Throws an Error that starts with `key`.
Script parse_script(std::string key, std::string_view text, Scope scope, const Names& names);

/// Whether the name has a meaning in any scope.
bool is_word(std::string_view name);

/// Refuses a name that no formula could use for a constant.
void check_constant_name(const std::string& name);

} // namespace kiln::lattice
