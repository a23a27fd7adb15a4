#include "lattice/cell.hpp"

#include <algorithm>

#include "ir/value.hpp"
#include "lattice/reading.hpp"

namespace kiln::lattice {

const Populations& Cell::populations() {
    if (!populations_)
        populations_ =
            physics.each([&](int q) { return at_rest(q) + Quantity::change(sketch.population(q)); });
    return *populations_;
}

void Cell::assume_rest() {
    populations_ = physics.each([&](int q) { return at_rest(q); });
}

const Moments& Cell::moments() {
    if (!moments_) {
        const Populations& f = populations();
        moments_ = physics.moments(f, force());
    }
    return *moments_;
}

const Vector& Cell::force() {
    if (!force_) force_ = sample(model.force);
    return *force_;
}

Quantity Cell::fluid_omega() {
    return Quantity::whole(sketch.rounded(
        value(model.omega != nullptr ? sample(*model.omega) : physics.omega_for(sample(*model.viscosity)))));
}

const Quantity& Cell::omega() {
    if (omega_) return *omega_;
    const Quantity own = fluid_omega();
    if (model.smagorinsky == nullptr) return omega_.emplace(own);
    const Quantity constant = Quantity::whole(sketch.rounded(value(sample(*model.smagorinsky))));
    const Moments& state = moments();
    return omega_.emplace(physics.smagorinsky(populations(), state, own, constant));
}

Quantity Cell::omega_odd() {
    return Quantity::whole(sketch.rounded(
        value(model.omega_odd != nullptr ? sample(*model.omega_odd) : Physics::magic_omega(omega()))));
}

Populations Cell::collide(const Populations& f) {
    if (model.typed_collision != nullptr) {
        Reading reading(*this, *model.typed_collision, &f);
        return physics.each([&](int q) { return reading.results(q).front(); });
    }
    const Moments& state = moments();
    const Quantity& rate = omega();
    switch (model.collision) {
    case Collision::trt: return physics.trt(f, state, rate, omega_odd());
    case Collision::regularized: return physics.regularized(f, state, rate);
    case Collision::cumulant: return physics.cumulant(f, state, rate);
    case Collision::bgk: break;
    }
    return physics.bgk(f, state, rate);
}

const Populations& Cell::collided() {
    if (collided_) return *collided_;
    const Vector velocity = moments().velocity;
    const Populations half = physics.each([&](int q) { return physics.half_source(q, velocity, force()); });
    const Populations after = collide(physics.each([&](int q) { return populations()[q] + half[q]; }));
    return collided_.emplace(physics.each([&](int q) { return after[q] + half[q]; }));
}

ir::Value Cell::is_solid() {
    const ir::Value flag = sketch.flag();
    const ir::Value is_marked = flag != 0;
    return is_marked & (flag != near_solid);
}

Quantity Cell::sample(const Script& script, std::optional<int> link) {
    return Reading(*this, script, nullptr, link).results(0).front();
}

Vector Cell::sample(const Model::Scripts& components, std::optional<int> link) {
    Vector vector;
    for (int axis = 0; axis < 3; ++axis) {
        if (components[axis] != nullptr)
            vector[axis] = Quantity::change(sketch.rounded(value(sample(*components[axis], link))));
    }
    return vector;
}

Moments Cell::sample(const Model::Wall& wall, std::optional<int> link) {
    return {as_density(wall.density != nullptr ? sample(*wall.density, link) : 1),
            sample(wall.velocity, link)};
}

Quantity Cell::outflow(int q, const Populations& after, const Model::Wall& wall) {
    const Moments state = model.is_flow() ? moments() : Moments{moments().density, {}};
    Quantity back = physics.anti_bounce_back(q, populations(), after, state, sample(wall, q).density);
    if (!wall.face || !model.has_omega()) return back;
    Vector sideways = state.velocity;
    sideways[static_cast<int>(*wall.face) / 2] = 0;
    return back + physics.outlet_friction(q, sideways, fluid_omega());
}

Quantity Cell::outgoing(int q, const Populations& after) {
    Quantity result = after[q];
    for (const Model::Wall& wall : model.walls) {
        if (!has_rule(wall.barrier) || !model.can_block(wall, q)) continue;
        const Quantity back = wall.type == Boundary::Type::outlet
                                  ? outflow(q, after, wall)
                                  : physics.bounce_back(q, after, sample(wall, q));
        result = choose(sketch.barrier(q) == wall.barrier, back, result);
    }
    return result;
}

} // namespace kiln::lattice
