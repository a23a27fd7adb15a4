#include "lattice/cell.hpp"

#include <algorithm>

#include "lattice/curves.hpp"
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
    scalar_ = 0;
}

const Moments& Cell::moments() {
    if (!moments_) {
        const Populations& f = populations();
        moments_ = physics.moments(f, force());
    }
    return *moments_;
}

const Vector& Cell::force() {
    if (force_) return *force_;
    Vector total = sample(model.force);
    for (int axis = 0; axis < 3 && model.scalar; ++axis) {
        if (const Script* const lift = model.scalar->buoyancy[axis])
            total[axis] = total[axis] + sample_rounded(*lift) * scalar();
    }
    return force_.emplace(total);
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
    return collided_.emplace(damped(physics.each([&](int q) { return after[q] + half[q]; })));
}

Populations Cell::damped(Populations after) {
    for (const auto& [strength, density, velocity] : model.sponges) {
        const Quantity share = Quantity::whole(value(sample_rounded(*strength)));
        const Moments target{as_density(density != nullptr ? sample(*density) : 1), sample(velocity)};
        after = physics.each([&](int q) {
            return after[q] +
                   (physics.equilibrium(q, target, share) - physics.equilibrium(q, moments(), share));
        });
    }
    return after;
}

ir::Value Cell::is_solid() {
    const ir::Value flag = sketch.flag();
    const ir::Value is_marked = flag != 0;
    return is_marked & (flag != near_solid);
}

Along Cell::meeting(const Model::Wall& wall, int link) {
    const ir::Value half = value(0.5);
    if (!wall.is_curved()) return {link, half};
    const ir::Value code = sketch.kept_byte({curves_field, model.twin_of(link)});
    const ir::Value weight = cast(code - half_way_code, ir::Type::f64) * (1 / codes_a_weight);
    const ir::Value fraction = select(weight > 0, half - weight * 0.5, half / (weight + 1));
    return {link, select(code != 0, fraction, half)};
}

Quantity Cell::sample(const Script& script, std::optional<Along> along) {
    return Reading(*this, script, nullptr, along).results(0).front();
}

Vector Cell::sample(const Model::Scripts& components, std::optional<Along> along) {
    Vector vector;
    for (int axis = 0; axis < 3; ++axis) {
        if (components[axis] != nullptr) vector[axis] = sample_rounded(*components[axis], along);
    }
    return vector;
}

Moments Cell::sample(const Model::Wall& wall, std::optional<int> link) {
    const std::optional<Along> along = link ? std::optional(meeting(wall, *link)) : std::nullopt;
    return {as_density(wall.density != nullptr ? sample(*wall.density, along) : 1),
            sample(wall.velocity, along)};
}

} // namespace kiln::lattice
