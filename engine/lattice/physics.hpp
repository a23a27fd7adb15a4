#pragma once

#include <functional>

#include <kiln/lattice_options.hpp>

#include "lattice/quantity.hpp"

namespace kiln::lattice {

using Vector = std::array<Quantity, 3>;
using Tensor = std::array<Vector, 3>;
using Populations = std::vector<Quantity>;

/// A cell's density and physical velocity.
struct Moments {
    Quantity density;
    Vector velocity;
    /// Their product, where that was known first. An equilibrium then waits less for the division.
    std::optional<Vector> momentum = {};
};

Quantity dot(const Vector& a, const Vector& b);

/// The mathematics of lattice Boltzmann methods on one descriptor, for whole populations.
class Physics {
public:
    /// `round` gives a value the precision that the kernel computes in.
    Physics(const Descriptor& descriptor, ir::Builder& builder, std::function<ir::Value(ir::Value)> round)
        : descriptor_(descriptor), builder_(builder), round_(std::move(round)),
          cs2_(descriptor.sound_speed_squared()) {}

    using ByDirection = std::function<Quantity(int)>;
    [[nodiscard]] Populations each(const ByDirection& term) const;
    [[nodiscard]] Quantity sum_over(const ByDirection& term) const;
    [[nodiscard]] Quantity along(int q, const Vector& vector) const;

    [[nodiscard]] Moments moments(const Populations& f, const Vector& force) const;
    /// Times `scale`, which costs nothing in each direction.
    [[nodiscard]] Quantity equilibrium(int q, const Moments& moments, const Quantity& scale = 1) const;

    /// Half of Guo's source term. Added before and after any collision, it applies the force.
    [[nodiscard]] Quantity half_source(int q, const Vector& velocity, const Vector& force) const;

    [[nodiscard]] Quantity omega_for(const Quantity& viscosity) const { return 1 / (viscosity / cs2_ + 0.5); }
    /// The odd rate that puts a half-way wall exactly half-way in a channel.
    [[nodiscard]] static Quantity magic_omega(const Quantity& omega) { return 8 * (2 - omega) / (8 - omega); }
    [[nodiscard]] Quantity smagorinsky(const Populations& f, const Moments& moments, const Quantity& omega,
                                       const Quantity& constant) const;

    [[nodiscard]] Populations bgk(const Populations& f, const Moments& moments, const Quantity& omega) const;
    [[nodiscard]] Populations trt(const Populations& f, const Moments& moments, const Quantity& even_rate,
                                  const Quantity& odd_rate) const;
    [[nodiscard]] Populations regularized(const Populations& f, const Moments& moments,
                                          const Quantity& omega) const;
    /// Relaxes the shear cumulants at `omega`, and all others at once. It needs all 9 or 27 velocities.
    [[nodiscard]] Populations cumulant(const Populations& f, const Moments& moments,
                                       const Quantity& omega) const;

    /// What a moving wall takes from the population that bounces back along link q.
    [[nodiscard]] Quantity wall_momentum(int q, const Moments& wall) const;
    /// What comes back along link q, given the populations before and after the collision.
    [[nodiscard]] Quantity anti_bounce_back(int q, const Populations& before, const Populations& after,
                                            const Moments& cell, const Quantity& density) const;

    /// Added to that, it brakes the flow along an outlet, which the rule leaves almost free. It fades with
    /// the viscosity.
    [[nodiscard]] Quantity outlet_friction(int q, const Vector& sideways, const Quantity& omega) const;

private:
    [[nodiscard]] Quantity even_equilibrium(int q, const Moments& moments, const Quantity& scale = 1) const;
    [[nodiscard]] Quantity momentum_weight(int q, const Quantity& scale) const;
    [[nodiscard]] Quantity odd_equilibrium(int q, const Moments& moments, const Quantity& scale) const;
    /// The second moments of what is not in equilibrium. `moments` are those of `f`.
    [[nodiscard]] Tensor stress(const Populations& f, const Moments& moments) const;
    [[nodiscard]] Tensor second_moments(const Populations& f) const;
    [[nodiscard]] Quantity square_root(const Quantity& square) const;

    const Descriptor& descriptor_;
    ir::Builder& builder_;
    std::function<ir::Value(ir::Value)> round_;
    double cs2_;
};

} // namespace kiln::lattice
