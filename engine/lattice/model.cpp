#include "lattice/model.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/refuse.hpp"

namespace kiln::lattice {
namespace {

using Kind = Word::Kind;

constexpr Int max_cells = Int{1} << 42;

} // namespace

Model::Model(const LatticeOptions& options, const field::Catalogue& fields)
    : descriptor(options.descriptor), carrier(descriptor.dimensions() == 2 ? "D2Q5" : "D3Q7"),
      precision(options.precision), units(options.units), converter(units, parameters) {
    read_box(options);
    for (const auto& [name, value] : options.constants) {
        check_constant_name(name);
        if (!constants.try_emplace(name, std::ssize(parameters)).second)
            refuse("constants.{}: it is given twice", name);
        parameters.push_back(value.real());
    }
    const Names names{descriptor, constants, fields,
                      options.scalar ? std::string_view(options.scalar->name) : ""};
    read_fluid(options.fluid, names);
    if (options.scalar) read_scalar(*options.scalar, names);
    initial_density =
        read_density("initial", options.initial.density, options.initial.pressure, Scope::place, names);
    if (initial_density == nullptr) initial_density = read("initial.density", 1, Scope::place, names);
    initial_velocity = read("initial.velocity", options.initial.velocity, Scope::place, names, from(1, -1));
    read_boundaries(options, names);
    for (const Sponge& sponge : options.sponges) {
        const std::string key = fmt::format("sponge[{}]", sponges.size());
        if (sponge.velocity.empty() || !is_flow())
            refuse("{}: a sponge needs a flow, and the velocity to draw it towards", key);
        sponges.push_back({read(key + ".strength", sponge.strength, Scope::place, names, from(0, -1)),
                           read_density(key, sponge.density, sponge.pressure, Scope::place, names),
                           read(key + ".velocity", sponge.velocity, Scope::place, names, from(1, -1))});
    }
    if (precision == Precision::f16 && !is_flow())
        refuse("lattice.precision: f16 holds small departures from a fluid at rest, but the collision's "
               "formula carries a scalar; use f32");
    list_limits();

    moves = geometry_uses(time_parameter);
    if (moves && options.streaming != Streaming::automatic && options.streaming != Streaming::ab)
        refuse("lattice.streaming: a region depends on t, and geometry that moves needs 'ab' or 'auto'");
    in_place = options.streaming != Streaming::ab && !moves;
}

void Model::read_box(const LatticeOptions& options) {
    const int dimensions = descriptor.dimensions();
    if (std::ssize(options.size) != dimensions)
        refuse("lattice.size: {} needs {} extents, not {}", descriptor.name(), dimensions,
               options.size.size());
    for (int axis = 0; axis < dimensions; ++axis) {
        size[axis] = options.size[axis];
        if (size[axis] < 1)
            refuse("lattice.size: there must be at least one cell along {}, not {}", "xyz"[axis], size[axis]);
        if (size[axis] > max_cells / cells)
            refuse("lattice.size: {} cells are more than any memory holds; the limit is 2^42",
                   fmt::join(options.size, " x "));
        cells *= size[axis];
    }
    if (dimensions == 2 && options.periodic[2])
        refuse("lattice.periodic: {} has no z axis", descriptor.name());
    periodic_ = options.periodic;
    periodic_[2] = periodic_[2] || dimensions == 2;
    if (options.order == IndexOrder::x_slowest)
        std::reverse(memory_axis.begin(), memory_axis.begin() + dimensions);
}

Conversion Model::from(int length, int time, int density) const {
    return {std::pow(units.length, -length) * std::pow(units.time, -time) *
            std::pow(units.density, -density)};
}

Int Model::add_parameter(double value) {
    parameters.push_back(value);
    return std::ssize(parameters) - 1;
}

// A formula that is constant is a plain number too.
const Script* Model::read(std::string key, const std::optional<Expression>& expression, Scope scope,
                          const Names& names, Conversion conversion) {
    if (!expression) return nullptr;
    double number = 0;
    if (const auto* const text = std::get_if<std::string>(&expression->value)) {
        Script script = parse_script(key, *text, scope, names);
        if (script.program.outputs.size() != 1)
            refuse("{}: the formula has {} results, but one is needed", key, script.program.outputs.size());
        const ir::Node result = script.program.nodes[script.program.outputs.front()];
        if (result.op != ir::Op::constant) {
            converter.convert_words(script);
            converter.convert_results(script, conversion);
            return &scripts_.emplace_back(std::move(script));
        }
        number = ir::from_bits<double>(result.immediate);
    } else {
        number = std::get<double>(expression->value);
    }
    return &scripts_.emplace_back(
        Script::of_parameter(std::move(key), add_parameter(number * conversion.scale + conversion.offset)));
}

Model::Scripts Model::read(const std::string& key, const std::vector<Expression>& vector, Scope scope,
                           const Names& names, Conversion conversion) {
    if (!vector.empty() && std::ssize(vector) != descriptor.dimensions())
        refuse("{}: {} needs {} components, not {}", key, descriptor.name(), descriptor.dimensions(),
               vector.size());
    Scripts components{};
    for (std::size_t axis = 0; axis < vector.size(); ++axis)
        components[axis] = read(fmt::format("{}[{}]", key, axis), vector[axis], scope, names, conversion);
    return components;
}

const Script* Model::read_density(const std::string& key, const std::optional<Expression>& density,
                                  const std::optional<Expression>& pressure, Scope scope,
                                  const Names& names) {
    if (!pressure) return read(key + ".density", density, scope, names, from(0, 0, 1));
    if (density) refuse("{}.pressure: it sets the density, which is given too; keep one of them", key);
    return read(key + ".pressure", pressure, scope, names,
                {from(2, -2, 1).scale / descriptor.sound_speed_squared(), 1});
}

void Model::read_scalar(const Scalar& given, const Names& names) {

    if (!is_flow() || descriptor.isotropy() < 4) refuse("scalar: it needs a flow to carry it");
    if (descriptor.size() + carrier.size() >= ir::max_links)
        refuse("scalar: with {} a cell would have more than {} links; use D3Q19", descriptor.name(),
               ir::max_links - 1);
    if (precision == Precision::f16) refuse("lattice.precision: f16 cannot hold a scalar; use f32");
    if (!is_variable_name(given.name) || is_word(given.name) || given.name == "pi" ||
        constants.contains(given.name))
        refuse("scalar.name: '{:.64}' is built in, is a constant or is no name", given.name);
    if (!std::isfinite(given.reference)) refuse("scalar.reference: it must be finite");
    reference = add_parameter(given.reference);
    scalar = {given.name, read("scalar.diffusivity", given.diffusivity, Scope::place, names, from(2, -1)),
              read("scalar.initial", given.initial.value_or(given.reference), Scope::place, names,
                   {1, -given.reference}),
              read("scalar.source", given.source, Scope::boundary, names, from(0, -1)),
              read("scalar.buoyancy", given.buoyancy, Scope::place, names, from(1, -2))};
}

void Model::read_fluid(const Fluid& fluid, const Names& names) {
    if (fluid.omega && fluid.viscosity)
        refuse("fluid.viscosity: it sets omega, which is given too; keep one of them");
    omega = read("fluid.omega", fluid.omega, Scope::place, names);
    viscosity = read("fluid.viscosity", fluid.viscosity, Scope::place, names, from(2, -1));
    omega_odd = read("fluid.omega_odd", fluid.omega_odd, Scope::place, names);
    smagorinsky = read("fluid.smagorinsky", fluid.smagorinsky, Scope::place, names);
    force = read("fluid.force", fluid.force, Scope::place, names, from(1, -2, 1));

    if (const auto* const text = std::get_if<std::string>(&fluid.collision)) {
        const Script& script =
            scripts_.emplace_back(parse_script("fluid.collision.formula", *text, Scope::collision, names));
        if (script.program.outputs.size() != 1 || !script.directed(script.program).front())
            refuse(
                "{}: it must have one result, the new population of a direction, as in f + omega*(feq - f)",
                script.key);
        check_rates(script);
        if (smagorinsky != nullptr && !script.uses(Kind::omega))
            refuse("fluid.smagorinsky: it changes omega, which the collision's formula does not use");
        typed_collision = &script;
        if (omega_odd != nullptr && !script.uses(Kind::omega_odd))
            refuse("fluid.omega_odd: the collision's formula does not use it");
        if (force[0] != nullptr && !is_flow())
            refuse("fluid.force: the collision's formula carries a scalar and has no velocity, so no force "
                   "can act");
        rest_density = is_flow() ? 1 : 0;
        return;
    }
    collision = std::get<Collision>(fluid.collision);
    if (!has_omega()) refuse("fluid: give omega or viscosity");
    if (omega_odd != nullptr && collision != Collision::trt)
        refuse("fluid.omega_odd: only the trt collision has an odd rate");
    if (collision == Collision::cumulant &&
        (descriptor.size() != (descriptor.dimensions() == 2 ? 9 : 27) || descriptor.isotropy() != 4))
        refuse("fluid.collision: the cumulant collision needs D3Q27 or D2Q9, not {}", descriptor.name());
}

void Model::check_rates(const Script& script) const {
    const bool needs_omega = script.uses(Kind::omega) || script.uses(Kind::velocity_boundary) ||
                             script.uses(Kind::density_boundary) ||
                             (script.uses(Kind::omega_odd) && omega_odd == nullptr);
    if (needs_omega && !has_omega())
        refuse("{}: it uses omega, so the fluid needs omega or viscosity", script.key);
}

void Model::list_limits() {
    // A subgrid model supplies a viscosity where the fluid has none.
    const bool is_inviscid = smagorinsky != nullptr;
    const double below_zero = std::nextafter(0.0, -1.0);
    limits = {{omega, 0, is_inviscid ? std::nextafter(2.0, 3.0) : 2, "lie between 0 and 2"},
              {viscosity, is_inviscid ? below_zero : 0, HUGE_VAL, "be positive"},
              {omega_odd, 0, 2, "lie between 0 and 2"},
              {smagorinsky, below_zero, HUGE_VAL, "not be negative"},
              {initial_density, is_flow() ? 0 : -HUGE_VAL, HUGE_VAL, is_flow() ? "be positive" : "be finite",
               true}};
    if (precision == Precision::f16) limits.push_back({initial_density, 0, 3, "be below 3 in f16", true});
    for (const Script* const component : force)
        limits.push_back({component, -1, 1, "be far below 1 in lattice units"});
    for (const Script* const component : initial_velocity)
        limits.push_back({component, -1, 1, "be well below 1 in lattice units, and is best below 0.1", true});
    for (const Zone& sponge : sponges)
        limits.push_back({sponge.strength, below_zero, 1, "lie from 0 to below 1 a step"});
    if (scalar)
        limits.insert(limits.end(),
                      {{scalar->diffusivity, is_inviscid ? below_zero : 0, HUGE_VAL, "be positive"},
                       {scalar->initial, -HUGE_VAL, HUGE_VAL, "be finite", true}});
    std::erase_if(limits, [](const Limit& limit) { return limit.script == nullptr; });
}

bool Model::is_flow(const Script* script) const {
    if (script == nullptr) return typed_collision == nullptr || is_flow(typed_collision);
    const auto is_weighted = [&](const ir::Node& node) {
        return node.op == ir::Op::input && script->words[node.immediate].kind == Kind::lattice_velocity;
    };
    const bool sums_momentum = std::ranges::any_of(script->words, [&](const Word& word) {
        return word.kind == Kind::numbered_population ||
               (word.kind == Kind::sum && std::ranges::any_of(word.arguments.nodes, is_weighted));
    });
    return (sums_momentum && descriptor.isotropy() == 4 && (script == typed_collision || is_flow())) ||
           script->uses(Kind::velocity) || script->uses(Kind::own_equilibrium) ||
           ((script->uses(Kind::collide) || script->uses(Kind::bounce_back)) && is_flow());
}

std::vector<std::int64_t> Model::extents() const {
    std::vector<std::int64_t> extents(descriptor.dimensions());
    for (int axis = 0; axis < descriptor.dimensions(); ++axis) extents[memory_axis[axis]] = size[axis];
    return extents;
}

std::array<Int, 3> Model::indices_of(Int site) const {
    std::array<Int, 3> place{};
    for (int axis = 0; axis < 3; site /= size[memory_axis[axis++]])
        place[memory_axis[axis]] = site % size[memory_axis[axis]];
    return place;
}

std::string Model::place_of(Int site) const {
    const std::array<Int, 3> place = indices_of(site);
    const auto used = [&](const auto& values) {
        return fmt::join(std::span(values).first(descriptor.dimensions()), ", ");
    };
    if (units == Units()) return fmt::format("({})", used(place));
    std::array<double, 3> position{};
    for (int axis = 0; axis < 3; ++axis)
        position[axis] = units.origin[axis] + units.length * static_cast<double>(place[axis]);
    return fmt::format("({}) at ({:.4g})", used(place), used(position));
}

} // namespace kiln::lattice
