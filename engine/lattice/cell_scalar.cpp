// The scalar that a Cell carries.
#include "lattice/cell.hpp"

namespace kiln::lattice {
namespace {

constexpr double turbulent_prandtl = 0.9;

} // namespace

const Populations& Cell::carried() {
    if (carried_) return *carried_;
    Populations g;
    for (int link = model.descriptor.size(); link < model.scalar_end(); ++link)
        g.push_back(Quantity::change(sketch.population(link)));
    return carried_.emplace(std::move(g));
}

const Quantity& Cell::scalar() { return scalar_ ? *scalar_ : scalar_.emplace(sum(carried())); }

// The squares of the velocity take away the diffusion that the lattice would add along each axis.
Quantity Cell::scalar_equilibrium(int q, const Quantity& departure, const Vector& velocity) {
    const auto [x, y, z] = model.velocity(model.descriptor.size() + q);
    const double weight = model.carrier.weight(q);
    if (model.carrier.opposite(q) == q) return departure * (weight - dot(velocity, velocity));
    const Quantity along = dot({x, y, z}, velocity);
    const Quantity even = departure * (weight + 0.5 * (along * along));
    return even + (0.5 * departure) * along;
}

// Two rates that add up to 2, which is the magic parameter 1/4: stable at any Peclet number.
const Populations& Cell::carried_after() {
    if (carried_after_ || !model.scalar) return carried_after_ ? *carried_after_ : carried_after_.emplace();
    const Descriptor& descriptor = model.carrier;
    Quantity diffusivity = sample(*model.scalar->diffusivity);
    if (model.smagorinsky != nullptr)
        diffusivity = diffusivity + (model.descriptor.sound_speed_squared() / turbulent_prandtl) *
                                        (1 / omega() - 1 / fluid_omega());
    const Quantity excess = Quantity::whole(
        sketch.rounded(value(1 / (diffusivity / descriptor.sound_speed_squared() + 0.5) - 1)));
    const Quantity source = model.scalar->source != nullptr ? sample_rounded(*model.scalar->source) : 0;
    const Vector velocity = moments().velocity;
    Populations after;
    for (int q = 0; q < descriptor.size(); ++q) {
        const int back = descriptor.opposite(q);
        const Quantity target = scalar_equilibrium(q, scalar(), velocity);
        const Quantity off = carried()[back] - scalar_equilibrium(back, scalar(), velocity);
        after.push_back(target + excess * off + descriptor.weight(q) * source);
    }
    // The resting population takes what rounding would add or lose, so that nothing drifts in float.
    after[0] = 0;
    after[0] = scalar() + source - sum(after);
    return carried_after_.emplace(std::move(after));
}

} // namespace kiln::lattice
