#include "lattice/script.hpp"

#include <algorithm>
#include <cmath>

#include <kiln/formula.hpp>

#include "formula/translate.hpp"
#include "runtime/refuse.hpp"

namespace kiln::lattice {
namespace {

using Kind = Word::Kind;

// Each call keeps a copy of its arguments, and may read it once for each direction.
constexpr std::size_t max_calls = 256;
constexpr std::size_t max_terms = 200'000;

constexpr int a_vector = -1;
constexpr int a_density_and_a_vector = -2;

struct Entry {
    std::string_view name;
    Scope scope;
    Kind kind;
    int number = 0;
    bool has_direction = false;
    int arity = 0;
};

// clang-format off
constexpr std::array entries{
    Entry{"x", Scope::place, Kind::coordinate, 0},
    Entry{"y", Scope::place, Kind::coordinate, 1},
    Entry{"z", Scope::place, Kind::coordinate, 2},
    Entry{"t", Scope::place, Kind::parameter, time_parameter},
    Entry{"rho", Scope::boundary, Kind::density},
    Entry{"ux", Scope::boundary, Kind::velocity, 0},
    Entry{"uy", Scope::boundary, Kind::velocity, 1},
    Entry{"uz", Scope::boundary, Kind::velocity, 2},
    Entry{"pressure", Scope::boundary, Kind::pressure},
    Entry{"f", Scope::collision, Kind::population, 0, true},
    Entry{"feq", Scope::collision, Kind::own_equilibrium, 0, true},
    Entry{"w", Scope::collision, Kind::weight, 0, true},
    Entry{"cx", Scope::collision, Kind::lattice_velocity, 0, true},
    Entry{"cy", Scope::collision, Kind::lattice_velocity, 1, true},
    Entry{"cz", Scope::collision, Kind::lattice_velocity, 2, true},
    Entry{"q", Scope::collision, Kind::direction, 0, true},
    Entry{"omega", Scope::collision, Kind::omega},
    Entry{"omega_odd", Scope::collision, Kind::omega_odd},
    Entry{"cs2", Scope::collision, Kind::sound_speed_squared},
    Entry{"sum", Scope::collision, Kind::sum, 0, false, 1},
    Entry{"opposite", Scope::collision, Kind::opposite, 0, false, 1},
    Entry{"equilibrium", Scope::collision, Kind::equilibrium, 0, true, a_density_and_a_vector},
    Entry{"fx", Scope::routine, Kind::force, 0},
    Entry{"fy", Scope::routine, Kind::force, 1},
    Entry{"fz", Scope::routine, Kind::force, 2},
    Entry{"source", Scope::routine, Kind::source, 0, true},
    Entry{"solid", Scope::routine, Kind::solid},
    Entry{"collide", Scope::routine, Kind::collide, 0, true},
    Entry{"equilibrilize", Scope::routine, Kind::weight, 0, true},
    Entry{"bounce_back", Scope::routine, Kind::bounce_back, 0, true},
    Entry{"velocity_boundary", Scope::routine, Kind::velocity_boundary, 0, true, a_vector},
    Entry{"density_boundary", Scope::routine, Kind::density_boundary, 0, true, 1},
};
// clang-format on

constexpr Entry scalar_entry{"", Scope::boundary, Kind::scalar};

class Words final : public formula::Vocabulary {
public:
    Words(Script& script, Scope scope, const Names& names)
        : script_(script), scope_(scope), names_(names), fields_(names.fields.names()) {}

    [[nodiscard]] bool has(std::string_view name) const override {
        return entry(name) != nullptr || names_.constants.contains(name) ||
               names_.fields.find(name) != nullptr ||
               names_.fields.find(name.substr(0, name.rfind('.'))) != nullptr;
    }

    [[nodiscard]] std::vector<std::string_view> names() const override {
        std::vector<std::string_view> all(fields_.begin(), fields_.end());
        for (const auto& constant : names_.constants) all.push_back(constant.first);
        for (const Entry& row : entries) {
            if (row.scope <= scope_) all.push_back(row.name);
        }
        return all;
    }

    ir::Value meaning(std::string_view name, std::span<const ir::Value> arguments,
                      ir::Builder& builder) override {
        if (const auto gradient = gradients_.find(name); gradient != gradients_.end())
            return input_for({Kind::gradient, gradient->second}, {}, builder);
        const Entry* const row = entry(name);
        const auto constant = names_.constants.find(name);
        if (row != nullptr && constant != names_.constants.end())
            refuse("'{}' has a meaning of its own here, and is also a constant; rename the constant", name);
        if ((row == nullptr || (row->arity == 0 && row->kind != Kind::population)) && !arguments.empty())
            refuse("'{0}' is not a function; to multiply, write {0}*(...)", name);
        Word word = row != nullptr
                        ? built_in(*row, arguments, builder)
                        : (constant != names_.constants.end() ? Word{Kind::parameter, constant->second}
                                                              : field(name));
        return input_for(std::move(word), arguments, builder);
    }

    /// Places, times and constants are given. The moments and fields depend on the first two, and all else
    /// may depend on anything.
    [[nodiscard]] std::optional<std::string> derivative(std::string_view name,
                                                        std::string_view by) const override {
        const auto is_place = [&](std::string_view word) {
            return entry(word) != nullptr && entry(word)->scope == Scope::place;
        };
        const auto zero_if = [](bool holds) { return holds ? std::optional<std::string>("") : std::nullopt; };
        const Entry* const row = entry(name);
        const Entry* const varied = entry(by);
        if (is_place(name) || names_.constants.contains(name)) return "";
        if (row == nullptr) return zero_if(!is_place(by));
        if (row->scope != Scope::boundary)
            return zero_if(row->kind == Kind::weight || row->kind == Kind::lattice_velocity ||
                           row->kind == Kind::direction || row->kind == Kind::sound_speed_squared);
        const auto is_mass = [](const Entry* each) {
            return each->kind == Kind::density || each->kind == Kind::pressure;
        };
        if (varied == nullptr || varied->scope == Scope::boundary)
            return zero_if(varied == nullptr || !is_mass(row) || !is_mass(varied));
        if (varied->kind != Kind::coordinate || !names_.has_gradients) return std::nullopt;
        if (std::max(row->number, varied->number) >= names_.descriptor.dimensions()) return "";
        const Moment moment = row->kind == Kind::velocity ? static_cast<Moment>(1 + row->number)
                              : row->kind == Kind::density
                                  ? Moment::density
                                  : (row->kind == Kind::pressure ? Moment::pressure : Moment::scalar);
        return gradients_
            .try_emplace(fmt::format("diff({}, {})", name, by), 3 * static_cast<int>(moment) + varied->number)
            .first->first;
    }

private:
    ir::Value input_for(Word word, std::span<const ir::Value> arguments, ir::Builder& builder) {
        std::vector<ir::NodeId> operands;
        std::ranges::transform(arguments, std::back_inserter(operands), &ir::Value::id);
        const auto [known, is_new] =
            numbers_.try_emplace({word.kind, word.number, word.field, operands}, script_.words.size());
        if (is_new) script_.words.push_back(std::move(word));
        return builder.input(known->second, ir::Type::f64);
    }

    [[nodiscard]] const Entry* entry(std::string_view name) const {
        const auto* const found =
            name == names_.scalar ? &scalar_entry : std::ranges::find(entries, name, &Entry::name);
        return found != entries.end() && found->scope <= scope_ ? found : nullptr;
    }

    [[nodiscard]] Word field(std::string_view name) const {
        const auto [found, first, count] = names_.fields.components(name);
        if (count == 1) return {Kind::field, first, found.name()};
        if (count != names_.descriptor.size() || scope_ < Scope::collision)
            refuse("the field '{0}' has {1} components; write {0}.0 for the first", name, count);
        return {Kind::field_by_direction, 0, found.name(), {}, true};
    }

    [[nodiscard]] Word numbered_population(std::span<const ir::Value> arguments) const {
        const auto q = ir::from_bits<double>(arguments.front().constant().value_or(ir::to_bits(-1.0)));
        if (arguments.size() != 1 || q != std::trunc(q) || q < 0 || q >= names_.descriptor.size())
            refuse("f(n) takes a direction's number from 0 to {}, written in the formula; to multiply, write "
                   "f*(...)",
                   names_.descriptor.size() - 1);
        return {Kind::numbered_population, static_cast<Int>(q)};
    }

    Word built_in(const Entry& row, std::span<const ir::Value> arguments, const ir::Builder& builder) {
        if (row.kind == Kind::population && !arguments.empty()) return numbered_population(arguments);
        Word word{row.kind, row.number, {}, {}, row.has_direction};
        if (row.arity == 0) return word;

        // A vector may have three components also in two dimensions, as a formula may use uz there.
        const int dimensions = names_.descriptor.dimensions();
        const int least = row.arity > 0 ? row.arity : dimensions + (row.arity == a_vector ? 0 : 1);
        if (std::ssize(arguments) < least ||
            std::ssize(arguments) > least + (row.arity > 0 ? 0 : 3 - dimensions))
            refuse("'{}' takes {} argument{}, not {}", row.name, least, least == 1 ? "" : "s",
                   arguments.size());
        if (++calls_ > max_calls)
            refuse("the formula calls the lattice's functions more than {} times", max_calls);
        word.arguments = builder.finish(arguments);
        if (row.kind == Kind::opposite) word.has_direction = script_.directed(word.arguments).front();
        return word;
    }

    Script& script_;
    Scope scope_;
    const Names& names_;
    std::vector<std::string> fields_;
    std::map<std::tuple<Kind, Int, std::string, std::vector<ir::NodeId>>, std::size_t> numbers_;
    mutable std::map<std::string, Int, std::less<>> gradients_;
    std::size_t calls_ = 0;
};

} // namespace

Script Script::of_parameter(std::string key, Int number) {
    return {std::move(key), {{{.op = ir::Op::input}}, {0}}, {{Kind::parameter, number}}};
}

bool Script::uses(Kind kind, std::optional<Int> number) const {
    return std::ranges::any_of(words, [&](const Word& word) {
        return word.kind == kind && number.value_or(word.number) == word.number;
    });
}

std::vector<bool> Script::directed(const ir::Program& part) const {
    std::vector<bool> nodes;
    nodes.reserve(part.nodes.size());
    for (const ir::Node& node : part.nodes) {
        nodes.push_back(
            node.op == ir::Op::input
                ? words[node.immediate].has_direction
                : std::ranges::any_of(node.used(), [&](ir::NodeId id) -> bool { return nodes[id]; }));
    }
    std::vector<bool> outputs(part.outputs.size());
    for (std::size_t n = 0; n < outputs.size(); ++n) outputs[n] = nodes[part.outputs[n]];
    return outputs;
}

Script parse_script(std::string key, std::string_view text, Scope scope, const Names& names) {
    Script script{std::move(key), {}, {}};
    try {
        Words words(script, scope, names);
        script.program = formula::translate(text, {}, ir::Type::f64, &words).program;
    } catch (const Error& error) {
        throw Error(error.kind(), fmt::format("{}: {}", script.key, error.what()));
    }
    std::size_t terms = script.program.nodes.size();
    for (const Word& word : script.words) terms += word.arguments.nodes.size();
    if (terms * (scope == Scope::place ? 1 : names.descriptor.size()) > max_terms)
        refuse("{}: over all directions, the formula has more than {} terms", script.key, max_terms);
    return script;
}

bool is_word(std::string_view name) { return std::ranges::count(entries, name, &Entry::name) > 0; }

void check_constant_name(const std::string& name) {
    const auto* const found = std::ranges::find(entries, name, &Entry::name);
    if (!is_variable_name(name) || name == "pi" || (found != entries.end() && found->scope == Scope::place))
        refuse("constants.{0:.64}: '{0:.64}' is built in or is no name, and cannot name a constant", name);
}

} // namespace kiln::lattice
