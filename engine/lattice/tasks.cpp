#include "lattice/tasks.hpp"

#include "ir/value.hpp"
#include "lattice/reading.hpp"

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
    for (int q = 0; q < std::ssize(after); ++q)
        cell.sketch.stream(q, cell.stored(q, cell.outgoing(q, after)));
    fail_if_diverged(cell, is_flow);
}

void replace_all(Cell& cell, const Populations& f) {
    for (int q = 0; q < std::ssize(f); ++q) cell.sketch.replace(q, cell.stored(q, f[q]));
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

void mark_solids(Cell& cell) {
    cell.sketch.links.has_flags = false;
    Value flag = cell.sketch.builder.constant(Type::i64, near_solid);
    for (const Model::Wall& wall : cell.model.walls) {
        if (wall.where == nullptr) continue;
        const Value is_inside = cast(cell.value(cell.sample(*wall.where)), Type::boolean);
        flag = select(is_inside, like(flag, wall.barrier), flag);
    }
    cell.sketch.set_flag(flag);
}

void mark_neighbours(Cell& cell) {
    Sketch& sketch = cell.sketch;
    sketch.links.faces = {}; // Faces need no mark. One that a solid beyond a face causes does no harm.
    sketch.links.sees_plain_barriers = true;
    Value barriers = sketch.barrier(0);
    for (int q = 1; q < cell.model.descriptor.size(); ++q) barriers = barriers | sketch.barrier(q);
    const Value is_near = barriers != 0;
    const Value mark = like(barriers, near_solid);
    sketch.set_flag(select(is_near, mark, like(barriers, 0)));
}

void initialise(Cell& cell) {
    Moments start{cell.sample(*cell.model.initial_density), cell.sample(cell.model.initial_velocity)};
    start.density = cell.as_density(start.density);
    for (int axis = 0; axis < 3; ++axis)
        start.velocity[axis] = start.velocity[axis] - 0.5 * cell.force()[axis] / start.density;
    replace_all(cell, cell.physics.each([&](int q) { return cell.physics.equilibrium(q, start); }));
    fail_outside_limits(cell, true);
}

void rest_solids(Cell& cell) {
    cell.sketch.links.visits = Visit::solid;
    cell.assume_rest();
    replace_all(cell, cell.populations());
}

void refill_solids(Cell& cell) {
    cell.sketch.links.visits = Visit::solid;
    cell.assume_rest();
    Populations f = cell.populations();
    for (const Model::Wall& wall : cell.model.walls) {
        if (wall.where == nullptr || !has_rule(wall.barrier)) continue;
        const Moments given = cell.sample(wall);
        const Value is_inside = cell.sketch.flag() == wall.barrier;
        f = cell.physics.each(
            [&](int q) { return choose(is_inside, cell.physics.equilibrium(q, given), f[q]); });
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
