#include "lattice/tasks.hpp"

#include "ir/value.hpp"
#include "lattice/reading.hpp"
#include "lattice/rules.hpp"

namespace kiln::lattice {
namespace {

using ir::Type;
using ir::Value;

/// A flow needs a positive density and a speed below 1.
void fail_if_diverged(Cell& cell, bool is_flow) {
    const Moments& state = cell.moments();
    const Value density = cell.value(state.density);
    const Vector momentum = state.momentum.value_or(Vector{});
    const Value size = abs(density);
    cell.sketch.fail_unless(is_flow ? cell.value(dot(momentum, momentum)) < density * size : size < HUGE_VAL);
    if (cell.model.scalar) cell.sketch.fail_unless(abs(cell.value(cell.scalar())) < HUGE_VAL);
}

void fail_outside_limits(Cell& cell, bool with_initial) {
    for (const Model::Limit& limit : cell.model.limits) {
        if (limit.is_initial && !with_initial) continue;
        const Value value = cell.value(cell.sample(*limit.script));
        cell.sketch.fail_unless(value > limit.low);
        cell.sketch.fail_unless(value < limit.high);
    }
}

void stream_all(Cell& cell, const Populations& after, bool is_flow) {
    const Populations leaving = outgoing(cell, after);
    for (int link = 0; link < std::ssize(leaving); ++link)
        cell.sketch.stream(link, cell.stored(link, leaving[link]));
    fail_if_diverged(cell, is_flow);
}

void replace_all(Cell& cell, const Populations& f) {
    for (int q = 0; q < std::ssize(f); ++q) cell.sketch.replace(q, cell.stored(q, f[q]));
}

/// The flow's and the scalar's.
Populations equilibrium_of(Cell& cell, const Moments& moments, const Quantity& scalar) {
    Populations f = cell.physics.each([&](int q) { return cell.physics.equilibrium(q, moments); });
    while (std::ssize(f) < cell.model.scalar_end())
        f.push_back(cell.scalar_equilibrium(static_cast<int>(f.size()) - cell.model.descriptor.size(), scalar,
                                            moments.velocity));
    if (cell.model.relaxation) f.push_back(outward_speed(cell, moments.velocity));
    return f;
}

/// The results from the `first` on, with one for each direction where they depend on it.
std::vector<Quantity> spread(const Script& script, const std::vector<std::vector<Quantity>>& by_direction,
                             std::size_t first) {
    const std::vector<bool> directed = script.directed(script.program);
    std::vector<Quantity> results;
    for (std::size_t n = first; n < directed.size(); ++n) {
        for (std::size_t q = 0; q < (directed[n] ? by_direction.size() : 1); ++q)
            results.push_back(by_direction[q][n]);
    }
    return results;
}

std::vector<std::vector<Quantity>> read_all(Cell& cell, const Script& script) {
    Reading reading(cell, script);
    std::vector<std::vector<Quantity>> by_direction(cell.model.descriptor.size());
    for (int q = 0; q < std::ssize(by_direction); ++q) by_direction[q] = reading.results(q);
    return by_direction;
}

/// Puts an operator's further results, and returns its populations.
Populations operate(Cell& cell, const Script& script) {
    cell.sketch.use_lattice_precision();
    const auto by_direction = read_all(cell, script);
    for (const Quantity& result : spread(script, by_direction, 1)) cell.sketch.put(cell.value(result));
    return cell.physics.each([&](int q) { return by_direction[q].front(); });
}

} // namespace

void initialise(Cell& cell) {
    Moments start{cell.sample(*cell.model.initial_density), cell.sample(cell.model.initial_velocity)};
    start.density = cell.as_density(start.density);
    cell.assume_scalar(cell.model.scalar ? cell.sample_rounded(*cell.model.scalar->initial) : 0);
    for (int axis = 0; axis < 3; ++axis)
        start.velocity[axis] = start.velocity[axis] - 0.5 * cell.force()[axis] / start.density;
    replace_all(cell, equilibrium_of(cell, start, cell.scalar()));
    fail_outside_limits(cell, true);
}

void rest_solids(Cell& cell) {
    cell.sketch.links.visits = Visit::solid;
    cell.assume_rest();
    Populations f = cell.populations();
    f.resize(cell.model.link_count());
    replace_all(cell, f);
}

void refill_solids(Cell& cell) {
    cell.sketch.links.visits = Visit::solid;
    cell.assume_rest();
    Populations f = cell.populations();
    f.resize(cell.model.link_count());
    for (const Model::Wall& wall : cell.model.walls) {
        if (wall.face || !has_rule(wall.barrier)) continue;
        const Moments given = cell.sample(wall);
        const Populations own =
            equilibrium_of(cell, given, wall.scalar != nullptr ? cell.sample_rounded(*wall.scalar) : 0);
        const Value is_inside = cell.sketch.flag() == wall.barrier;
        for (std::size_t link = 0; link < f.size(); ++link) f[link] = choose(is_inside, own[link], f[link]);
    }
    replace_all(cell, f);
}

void step(Cell& cell) {
    cell.sketch.use_lattice_precision();
    stream_all(cell, cell.collided(), cell.model.is_flow());
}

void inspect(Cell& cell) {
    cell.sketch.use_lattice_precision();
    fail_if_diverged(cell, cell.model.is_flow());
    cell.sketch.fail_unless(cell.value(cell.moments().density) < HUGE_VAL);
    fail_outside_limits(cell, false);
}

void read_state(Cell& cell) {
    cell.sketch.links.visits = Visit::all;
    const Value is_solid = cell.is_solid();
    for (int link = 0; link < cell.model.link_count(); ++link) {
        const Value stored = cell.sketch.population(link);
        cell.sketch.put(select(is_solid, like(stored, 0), stored));
    }
}

void write_state(Cell& cell) {
    for (int link = 0; link < cell.model.link_count(); ++link) cell.sketch.replace(link, cell.sketch.take());
}

Task keep_moment(Moment moment) {
    return [moment](Cell& cell) {
        cell.sketch.links.visits = Visit::all;
        const Moments& state = cell.moments();
        const Quantity excess = state.density - cell.model.rest_density;
        const std::array<Quantity, 6> all{excess,
                                          state.velocity[0],
                                          state.velocity[1],
                                          state.velocity[2],
                                          cell.model.descriptor.sound_speed_squared() * excess,
                                          cell.scalar()};
        const Value value = cell.value(all[static_cast<std::size_t>(moment)]);
        cell.sketch.keep_real(moment_field, select(cell.is_solid(), like(value, not_a_number()), value));
    };
}

Task stream_operator(const Script& script) {
    return [&script](Cell& cell) { stream_all(cell, operate(cell, script), cell.model.is_flow(&script)); };
}

Task modify_operator(const Script& script) {
    return [&script](Cell& cell) { replace_all(cell, operate(cell, script)); };
}

Measure results_of(const Script& script) {
    return [&script](Cell& cell) { return spread(script, read_all(cell, script), 0); };
}

Task functor(const Script& script) {
    return [measure = results_of(script)](Cell& cell) {
        cell.sketch.links.visits = Visit::all;
        for (const Quantity& result : measure(cell)) cell.sketch.put(cell.value(result));
    };
}

std::size_t output_count(const Script& script, const Descriptor& descriptor) {
    std::size_t count = 0;
    for (const bool is_directed : script.directed(script.program))
        count += is_directed ? descriptor.size() : 1;
    return count;
}

Task over_fluid(Measure measure, double neutral) {
    return [measure = std::move(measure), neutral](Cell& cell) {
        cell.sketch.links.visits = Visit::all;
        const Value is_solid = cell.is_solid();
        for (const Quantity& result : measure(cell)) {
            const Value value = cell.value(result);
            cell.sketch.put(select(is_solid, like(value, neutral), value));
        }
        cell.sketch.put(cast(!is_solid, Type::f64));
    };
}

} // namespace kiln::lattice
