#include "lattice/model.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/refuse.hpp"

namespace kiln::lattice {
namespace {

using Kind = Word::Kind;
using Type = Boundary::Type;

constexpr std::size_t max_boundaries = 4096;
constexpr std::size_t max_rules = 120;
constexpr Int max_cells = Int{1} << 42;

} // namespace

Model::Model(const LatticeOptions& options, const field::Catalogue& fields)
    : descriptor(options.descriptor), precision(options.precision) {
    read_box(options);
    for (const auto& [name, value] : options.constants) {
        check_constant_name(name);
        if (!constants.try_emplace(name, std::ssize(parameters)).second)
            refuse("constants.{}: it is given twice", name);
        parameters.push_back(value.real());
    }
    const Names names{descriptor, constants, fields};
    read_fluid(options.fluid, names);
    initial_density = read("initial.density", options.initial.density, Scope::place, names);
    initial_velocity = read("initial.velocity", options.initial.velocity, Scope::place, names);
    read_boundaries(options, names);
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

// A formula that is constant is a plain number too.
const Script* Model::read(std::string key, const std::optional<Expression>& expression, Scope scope,
                          const Names& names) {
    if (!expression) return nullptr;
    const auto* const text = std::get_if<std::string>(&expression->value);
    if (text != nullptr) {
        Script script = parse_script(key, *text, scope, names);
        if (script.program.outputs.size() != 1)
            refuse("{}: the formula has {} results, but one is needed", key, script.program.outputs.size());
        const ir::Node result = script.program.nodes[script.program.outputs.front()];
        if (result.op != ir::Op::constant) return &scripts_.emplace_back(std::move(script));
        parameters.push_back(ir::from_bits<double>(result.immediate));
    } else {
        parameters.push_back(std::get<double>(expression->value));
    }
    return &scripts_.emplace_back(Script::of_parameter(std::move(key), std::ssize(parameters) - 1));
}

Model::Scripts Model::read(const std::string& key, const std::vector<Expression>& vector, Scope scope,
                           const Names& names) {
    if (!vector.empty() && std::ssize(vector) != descriptor.dimensions())
        refuse("{}: {} needs {} components, not {}", key, descriptor.name(), descriptor.dimensions(),
               vector.size());
    Scripts components{};
    for (std::size_t axis = 0; axis < vector.size(); ++axis)
        components[axis] = read(fmt::format("{}[{}]", key, axis), vector[axis], scope, names);
    return components;
}

void Model::read_fluid(const Fluid& fluid, const Names& names) {
    if (fluid.omega && fluid.viscosity)
        refuse("fluid.viscosity: it sets omega, which is given too; keep one of them");
    omega = read("fluid.omega", fluid.omega, Scope::place, names);
    viscosity = read("fluid.viscosity", fluid.viscosity, Scope::place, names);
    omega_odd = read("fluid.omega_odd", fluid.omega_odd, Scope::place, names);
    smagorinsky = read("fluid.smagorinsky", fluid.smagorinsky, Scope::place, names);
    force = read("fluid.force", fluid.force, Scope::place, names);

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

void Model::read_boundaries(const LatticeOptions& options, const Names& names) {
    if (options.boundaries.size() > max_boundaries)
        refuse("boundary: there may be {} boundaries, not {}", max_boundaries, options.boundaries.size());
    for (const Boundary& boundary : options.boundaries) {
        const std::string key = fmt::format("boundary[{}]", walls.size());
        if (boundary.face.has_value() == boundary.where.has_value())
            refuse("{}: give either face or where", key);
        if (boundary.type == Type::inlet && boundary.velocity.empty())
            refuse("{}: an inlet needs a velocity", key);
        if (boundary.type == Type::outlet && !boundary.velocity.empty())
            refuse("{}.velocity: an outlet takes a density, and no velocity", key);
        if (boundary.face) {
            const auto face = static_cast<std::size_t>(*boundary.face);
            if (std::cmp_greater_equal(face / 2, descriptor.dimensions()))
                refuse("{}.face: {} has no z axis", key, descriptor.name());
            if (periodic_[face / 2])
                refuse("{}.face: the box is periodic along {}, so it has no face there", key,
                       "xyz"[face / 2]);
            if (const auto earlier = std::exchange(wall_at_face_[face], walls.size()))
                refuse("{}.face: boundary[{}] is on that face already", key, *earlier);
        }
        walls.push_back({key, boundary.type, boundary.face, plain_barrier,
                         read(key + ".where", boundary.where, Scope::place, names),
                         read(key + ".velocity", boundary.velocity, Scope::boundary, names),
                         read(key + ".density", boundary.density, Scope::boundary, names)});
        has_solids = has_solids || boundary.where;
    }
    number_barriers();
}

// A link through an edge of the box meets the greater barrier. So an inlet keeps its whole flux, a lid
// conserves mass in each cell, and an outlet does not leak through the walls beside it.
void Model::number_barriers() {
    std::size_t rules = 0;
    for (const Type type : {Type::outlet, Type::wall, Type::inlet}) {
        for (Wall& wall : walls) {
            if (wall.type != type || (type == Type::wall && wall.velocity[0] == nullptr)) continue;
            if (++rules > max_rules)
                refuse("{}: there may be {} inlets, outlets and moving walls in all", wall.key, max_rules);
            wall.barrier = static_cast<unsigned>(rules) + (type == Type::outlet ? 0 : plain_barrier);
        }
    }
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
    std::erase_if(limits, [](const Limit& limit) { return limit.script == nullptr; });
}

bool Model::can_block(const Wall& wall, int link) const {
    if (!wall.face) return descriptor.opposite(link) != link;
    const auto face = static_cast<int>(*wall.face);
    return descriptor.velocity(link)[face / 2] == (face % 2 == 0 ? -1 : 1);
}

bool Model::geometry_uses(Int parameter) const {
    return std::ranges::any_of(walls, [&](const Wall& wall) {
        return wall.where != nullptr && wall.where->uses(Kind::parameter, parameter);
    });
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

ir::Links Model::links() const {
    // A launch's last block of threads may count past the last cell.
    ir::Links links{.has_flags = has_solids, .is_wide = cells > (Int{1} << 32) - 1024};
    links.solids_have_rules =
        std::ranges::any_of(walls, [](const Wall& wall) { return !wall.face && has_rule(wall.barrier); });
    for (int q = 0; q < descriptor.size(); ++q) {
        const std::array<int, 3>& c = descriptor.velocity(q);
        links.offsets.push_back(
            {c[memory_axis[0]], c[memory_axis[1]], c[memory_axis[2]]}); // The order is its own inverse.
        links.opposite.push_back(descriptor.opposite(q));
    }
    for (int face = 0; face < 6; ++face) {
        const std::optional<std::size_t> wall = wall_at_face_[face];
        links.faces[2 * memory_axis[face / 2] + face % 2] =
            periodic_[face / 2] ? 0 : (wall ? walls[*wall].barrier : plain_barrier);
    }
    return links;
}

std::vector<std::int64_t> Model::extents() const {
    std::vector<std::int64_t> extents(descriptor.dimensions());
    for (int axis = 0; axis < descriptor.dimensions(); ++axis) extents[memory_axis[axis]] = size[axis];
    return extents;
}

std::string Model::place_of(Int site) const {
    std::vector<Int> place(descriptor.dimensions());
    for (int axis = 0; axis < descriptor.dimensions(); site /= size[memory_axis[axis++]])
        place[memory_axis[axis]] = site % size[memory_axis[axis]];
    return fmt::format("({})", fmt::join(place, ", "));
}

} // namespace kiln::lattice
