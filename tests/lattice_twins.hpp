#pragma once

#include "plain_lattice.hpp"

namespace kiln::test {

/// One flow, as Kiln's options and as a plain loop.
struct Twins {
    Twins(const Descriptor& descriptor, const std::vector<Int>& size, std::array<bool, 3> periodic)
        : options{.descriptor = descriptor, .size = size, .periodic = periodic},
          plain(descriptor, size, periodic) {
        options.fluid.omega = 1.3;
        plain.omega = [](Triple, double) { return 1.3; };
        options.initial = {"1 + 0.02*sin(x + 2*y + 3*z)",
                           vector("0.04*cos(y + z)", "0.03*sin(x - z)", "0.02*sin(x*y)")};
    }

    [[nodiscard]] std::vector<Expression> vector(const Expression& x, const Expression& y,
                                                 const Expression& z) const {
        return options.size.size() == 3 ? std::vector{x, y, z} : std::vector{x, y};
    }

    void add_force() {
        options.fluid.force = vector("1e-4*cos(y + t)", -2e-4, "1e-5*x");
        plain.force = [depth = depth()](Triple at, double t) {
            return Triple{1e-4 * std::cos(at[1] + t), -2e-4, depth * 1e-5 * at[0]};
        };
    }

    void add_varying_viscosity() {
        options.fluid.omega.reset();
        options.fluid.viscosity = "0.08 + 0.02*sin(x + t)";
        plain.omega = [cs2 = plain.descriptor.sound_speed_squared()](Triple at, double t) {
            return 1 / ((0.08 + 0.02 * std::sin(at[0] + t)) / cs2 + 0.5);
        };
    }

    /// `kind` picks a resting wall, a moving one with either density, an inlet or an outlet.
    void add_boundary(int kind, std::optional<Face> face, const std::optional<Expression>& where = {},
                      const std::function<bool(Triple, double)>& inside = {}) {
        const auto type =
            kind < 3 ? Boundary::Type::wall : (kind == 3 ? Boundary::Type::inlet : Boundary::Type::outlet);
        Boundary& own = options.boundaries.emplace_back(Boundary{type, face, where});
        PlainBoundary& other = plain.boundaries.emplace_back(PlainBoundary{type, face, inside});
        const auto number = static_cast<double>(plain.boundaries.size());
        if (kind >= 1 && kind <= 3) {
            own.velocity = vector("0.02*cos(x + y + t)", 0.002 * number, "0.01*sin(z)");
            other.velocity = [number, depth = depth()](Triple at, double t) {
                return Triple{0.02 * std::cos(at[0] + at[1] + t), 0.002 * number,
                              depth * 0.01 * std::sin(at[2])};
            };
        }
        if (kind == 2) {
            own.density = "rho";
            other.density = [](Triple, double, double rho) { return rho; };
        }
        if (kind == 4) {
            own.density = "1 + 0.01*sin(x + y + z + t)";
            other.density = [](Triple at, double t, double) {
                return 1 + 0.01 * std::sin(at[0] + at[1] + at[2] + t);
            };
        }
    }

    /// Starts the plain loop too.
    Lattice start() {
        plain.time = 0;
        plain.start([depth = depth()](Triple at) {
            const auto [x, y, z] = at;
            return PlainLattice::State{
                1 + 0.02 * std::sin(x + 2 * y + 3 * z),
                {0.04 * std::cos(y + z), 0.03 * std::sin(x - z), depth * 0.02 * std::sin(x * y)}};
        });
        return {engine(), options};
    }

    /// The distance after these steps of both.
    double step(Lattice& lattice, Int steps) {
        lattice.step(steps);
        for (Int n = 0; n < steps; ++n) plain.step();
        return distance(lattice, plain);
    }

    [[nodiscard]] double depth() const { return options.size.size() == 3 ? 1 : 0; }

    LatticeOptions options;
    PlainLattice plain;
};

/// D3Q19 and D3Q15 mixed, which is isotropic as they are, with the velocities in another order.
inline Descriptor users_descriptor() {
    std::vector<std::vector<int>> velocities;
    Values weights;
    for (int code = 0; code < 27; ++code) {
        const std::vector<int>& c =
            velocities.emplace_back(std::vector{code / 9 - 1, code % 3 - 1, code / 3 % 3 - 1});
        weights.push_back(std::array{5. / 18, 1. / 12, 1. / 72, 1. / 144}[3 - std::ranges::count(c, 0)]);
    }
    return {velocities, weights};
}

inline Twins random_twins(std::mt19937_64& random) {
    const auto descriptor = one_of<Descriptor>(
        random, {"D2Q5", "D2Q9", "D2Q9", "D3Q7", "D3Q15", "D3Q19", "D3Q19", "D3Q27", users_descriptor()});
    const int dimensions = descriptor.dimensions();
    std::vector<Int> size{one_of<Int>(random, {1, 2, 7, 16, 33, 96, 150, 301}), between(random, 1, 6),
                          between(random, 1, 4)};
    size.resize(dimensions);
    if (random() % 4 == 0) std::ranges::reverse(size);
    Twins twins(descriptor, size,
                {random() % 2 == 0, random() % 2 == 0, dimensions == 3 && random() % 2 == 0});

    const bool is_full = descriptor.size() == 9 || descriptor.size() == 27;
    twins.options.fluid.collision = twins.plain.collision =
        static_cast<Collision>(random() % (is_full ? 4 : 3));
    if (random() % 2 == 0) twins.add_force();
    if (random() % 3 == 0) twins.add_varying_viscosity();
    if (random() % 3 == 0) twins.options.fluid.smagorinsky = twins.plain.smagorinsky = 0.2;
    if (twins.plain.collision == Collision::trt && random() % 2 == 0)
        twins.options.fluid.omega_odd = twins.plain.omega_odd.emplace(1.1);
    const auto kind = [&] { return static_cast<int>(random() % 5); };
    for (int face = 0; face < 2 * dimensions; ++face) {
        if (!twins.options.periodic[face / 2] && random() % 2 == 0)
            twins.add_boundary(kind(), static_cast<Face>(face));
    }
    if (random() % 2 == 0)
        twins.add_boundary(
            kind(), {}, "abs(x - 90) < 11 and y == 1 or x + y + z == 3", [](Triple at, double) {
                return (std::fabs(at[0] - 90) < 11 && at[1] == 1) || at[0] + at[1] + at[2] == 3;
            });
    if (random() % 3 == 0)
        twins.add_boundary(kind(), {}, "sin(7*x + 3*y + z) > 0.95",
                           [](Triple at, double) { return std::sin(7 * at[0] + 3 * at[1] + at[2]) > 0.95; });
    return twins;
}

inline Values flattened(const std::vector<Values>& cells) {
    Values all;
    for (const Values& cell : cells) all.insert(all.end(), cell.begin(), cell.end());
    return all;
}

} // namespace kiln::test
