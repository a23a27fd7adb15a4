#include "lattice/physics.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "ir/value.hpp"

namespace kiln::lattice {
namespace {

Quantity trace(const Tensor& tensor) { return tensor[0][0] + tensor[1][1] + tensor[2][2]; }

} // namespace

Quantity dot(const Vector& a, const Vector& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

Populations Physics::each(const ByDirection& term) const {
    Populations terms;
    for (int q = 0; q < descriptor_.size(); ++q) terms.push_back(term(q));
    return terms;
}

// Opposite directions are added first, so that all moments share those sums and differences.
Quantity Physics::sum_over(const ByDirection& term) const {
    std::vector<Quantity> pairs;
    for (int q = 0; q < descriptor_.size(); ++q) {
        const int opposite = descriptor_.opposite(q);
        if (opposite < q) continue;
        const Quantity first = term(q);
        pairs.push_back(opposite == q ? first : first + term(opposite));
    }
    return sum(std::move(pairs));
}

Quantity Physics::along(int q, const Vector& vector) const {
    const auto [x, y, z] = descriptor_.velocity(q);
    return dot({x, y, z}, vector);
}

Moments Physics::moments(const Populations& f, const Vector& force) const {
    const Quantity density = sum_over([&](int q) { return f[q]; }).moderate();
    Vector momentum;
    Vector velocity;
    for (int axis = 0; axis < descriptor_.dimensions(); ++axis) {
        momentum[axis] =
            sum_over([&](int q) { return descriptor_.velocity(q)[axis] * f[q]; }) + 0.5 * force[axis];
        velocity[axis] = momentum[axis] / density;
    }
    return {density, velocity, momentum};
}

Tensor Physics::second_moments(const Populations& f) const {
    Tensor tensor;
    for (int a = 0; a < descriptor_.dimensions(); ++a) {
        for (int b = 0; b <= a; ++b)
            tensor[a][b] = tensor[b][a] = sum_over(
                [&](int q) { return descriptor_.velocity(q)[a] * descriptor_.velocity(q)[b] * f[q]; });
    }
    return tensor;
}

Quantity Physics::square_root(const Quantity& square) const {
    return Quantity::whole(call(ir::Op::moderate_root, square.value(builder_)));
}

Quantity Physics::even_equilibrium(int q, const Moments& moments, const Quantity& scale) const {
    const auto& [rho, u, momentum] = moments;
    const Vector& v = momentum ? *momentum : u;
    const Quantity factor = momentum ? 1 / rho.opaque(builder_) : rho;
    const Quantity w = scale * descriptor_.weight(q);
    const Quantity cv = along(q, v);
    const Quantity isotropic = w * (rho - factor * ((0.5 / cs2_) * dot(v, v)));
    return isotropic + ((w * (0.5 / (cs2_ * cs2_))).opaque(builder_) * factor) * (cv * cv);
}

// Rounded one by one, these would not add up to `scale`, and in float each step would change the momentum by
// the same 6e-8 of itself. So the weight with the least part in the sum takes what the others leave, which is
// exact.
Quantity Physics::momentum_weight(int q, const Quantity& scale) const {
    std::map<double, std::array<int, 3>> counts;
    for (int each = 0; each < descriptor_.size(); ++each) {
        for (int axis = 0; axis < 3; ++axis) {
            if (descriptor_.velocity(each)[axis] != 0) ++counts[descriptor_.weight(each)][axis];
        }
    }
    const ir::Value whole = round_(scale.value(builder_));
    const auto plain = [&](double weight) { return round_(whole * (weight / cs2_)); };
    const bool is_alike = std::ranges::all_of(counts, [&](const auto& entry) {
        return std::ranges::count(entry.second, entry.second[0]) == descriptor_.dimensions();
    });
    const auto least =
        std::ranges::min_element(counts, {}, [](const auto& entry) { return entry.first * entry.second[0]; });
    if (!is_alike || counts.size() == 1 || descriptor_.weight(q) != least->first)
        return Quantity::whole(plain(descriptor_.weight(q)));
    ir::Value others = like(whole, 0);
    for (const auto& [weight, count] : counts) {
        if (weight != least->first)
            others = others.constant() == 0 ? plain(weight) * count[0] : others + plain(weight) * count[0];
    }
    return Quantity::whole((whole - others) / least->second[0]);
}

Quantity Physics::odd_equilibrium(int q, const Moments& moments, const Quantity& scale) const {
    const Quantity w = momentum_weight(q, scale);
    return moments.momentum ? w * along(q, *moments.momentum)
                            : (w * moments.density) * along(q, moments.velocity);
}

Quantity Physics::equilibrium(int q, const Moments& moments, const Quantity& scale) const {
    const Quantity even = even_equilibrium(q, moments, scale);
    return even + odd_equilibrium(q, moments, scale);
}

Tensor Physics::stress(const Populations& f, const Moments& moments) const {
    if (descriptor_.isotropy() < 4)
        return second_moments(each([&](int q) { return f[q] - equilibrium(q, moments); }));
    Tensor tensor = second_moments(f);
    const Vector momentum = moments.momentum.value_or(Vector{});
    for (int a = 0; a < descriptor_.dimensions(); ++a) {
        for (int b = 0; b <= a; ++b)
            tensor[a][b] = tensor[b][a] =
                tensor[a][b] - (a == b ? cs2_ * moments.density : 0) - momentum[a] * moments.velocity[b];
    }
    return tensor;
}

Quantity Physics::half_source(int q, const Vector& velocity, const Vector& force) const {
    const double scale = 0.5 * descriptor_.weight(q) / cs2_;
    const Quantity even =
        -scale * dot(velocity, force) + (along(q, force) * (scale / cs2_)) * along(q, velocity);
    return even + scale * along(q, force);
}

Quantity Physics::smagorinsky(const Populations& f, const Moments& moments, const Quantity& omega,
                              const Quantity& constant) const {
    const Tensor stress = this->stress(f, moments);
    const Vector diagonal{stress[0][0], stress[1][1], stress[2][2]};
    const Vector shear{stress[0][1], stress[0][2], stress[1][2]};
    const Quantity least = 0x1p-100; // It keeps the root's operand moderate.
    const Quantity norm = square_root(dot(diagonal, diagonal) + 2 * dot(shear, shear) + least);
    const Quantity tau = 1 / omega;
    const Quantity scale = std::sqrt(8) / (cs2_ * cs2_) * constant * constant;
    return 2 /
           (tau + square_root(tau * tau + scale * (Quantity::change(norm.value(builder_)) / moments.density)))
               .moderate();
}

Populations Physics::bgk(const Populations& f, const Moments& moments, const Quantity& omega) const {
    return each([&](int q) {
        const Quantity target = equilibrium(q, moments, omega);
        return target + (1 - omega) * f[q];
    });
}

Populations Physics::trt(const Populations& f, const Moments& moments, const Quantity& even_rate,
                         const Quantity& odd_rate) const {
    // Without their last bits, the rates give exact shares, and so conserve the momentum.
    const auto coarse = [&](const Quantity& rate) { return Quantity::whole((rate.value(builder_) + 2) - 2); };
    const Quantity omega = coarse(even_rate);
    const Quantity omega_odd = coarse(odd_rate);
    const Quantity own = 1 - 0.5 * (omega + omega_odd);
    const Quantity other = 0.5 * (omega_odd - omega);
    return each([&](int q) {
        const Quantity even = even_equilibrium(q, moments, omega);
        const Quantity target = even + odd_equilibrium(q, moments, omega_odd);
        return target + own * f[q] + other * f[descriptor_.opposite(q)];
    });
}

Populations Physics::regularized(const Populations& f, const Moments& moments, const Quantity& omega) const {
    const Tensor stress = this->stress(f, moments);
    return each([&](int q) {
        const auto [x, y, z] = descriptor_.velocity(q);
        const Quantity normal =
            x * x * stress[0][0] + y * y * stress[1][1] + z * z * stress[2][2] - cs2_ * trace(stress);
        const Quantity projection =
            normal + 2 * (x * y * stress[0][1] + x * z * stress[0][2] + y * z * stress[1][2]);
        return equilibrium(q, moments) +
               ((1 - omega) * (0.5 * descriptor_.weight(q) / (cs2_ * cs2_))) * projection;
    });
}

Populations Physics::cumulant(const Populations& f, const Moments& moments, const Quantity& omega) const {
    const Quantity& rho = moments.density;
    const Vector& u = moments.velocity;
    const int dimensions = descriptor_.dimensions();
    Tensor spread = second_moments(f);
    for (int a = 0; a < dimensions; ++a) {
        for (int b = 0; b < dimensions; ++b) spread[a][b] = spread[a][b] / rho - u[a] * u[b];
    }
    const Quantity mean = trace(spread) / dimensions;
    for (int a = 0; a < dimensions; ++a) {
        for (int b = 0; b < dimensions; ++b)
            spread[a][b] = (1 - omega) * (spread[a][b] - (a == b ? mean : 0)) + (a == b ? cs2_ : 0);
    }

    // With no higher cumulants, the raw moments are a Gaussian's. A moment's powers are the digits of its
    // place, and the next power along a is u_a m + sum_b C_ab dm/du_b.
    constexpr std::array digit{1, 3, 9};
    Populations m{rho};
    for (int place = 1; place < descriptor_.size(); ++place) {
        const int a = place >= 9 ? 2 : (place >= 3 ? 1 : 0);
        const int lower = place - digit[a];
        Quantity next = u[a] * m[lower];
        for (int b = 0; b < dimensions; ++b) {
            if (const int power = lower / digit[b] % 3; power > 0)
                next = next + (power * spread[a][b]) * m[lower - digit[b]];
        }
        m.push_back(next);
    }

    // Along each axis, the powers 0, 1 and 2 become the velocities -1, 0 and 1.
    for (int a = 0; a < dimensions; ++a) {
        for (int place = 0; place < descriptor_.size(); ++place) {
            if (place / digit[a] % 3 != 0) continue;
            const Quantity first = m[place + digit[a]];
            const Quantity second = m[place + 2 * digit[a]];
            m[place + digit[a]] = m[place] - second;
            m[place] = 0.5 * second - 0.5 * first;
            m[place + 2 * digit[a]] = 0.5 * second + 0.5 * first;
        }
    }
    return each([&](int q) {
        const auto [x, y, z] = descriptor_.velocity(q);
        return m[x + 1 + 3 * (y + 1) + (dimensions == 3 ? 9 * (z + 1) : 0)];
    });
}

Quantity Physics::wall_momentum(int q, const Moments& wall) const {
    return (wall.density * (2 * descriptor_.weight(q) / cs2_)) * along(q, wall.velocity);
}

// The last term keeps the shear stress, which the plain rule would set to zero at the outlet.
Quantity Physics::anti_bounce_back(int q, const Populations& before, const Populations& after,
                                   const Moments& cell, const Quantity& density) const {
    const int back = descriptor_.opposite(q);
    const Quantity excess =
        0.5 * ((before[q] + before[back]) + (after[q] + after[back])) - 2 * even_equilibrium(q, cell);
    return 2 * even_equilibrium(q, {density, cell.velocity}) - after[q] + excess;
}

Quantity Physics::outlet_friction(int q, const Vector& sideways, const Quantity& omega) const {
    return ((2 - omega) * (0.5 * descriptor_.weight(q) / cs2_)) * along(q, sideways);
}

} // namespace kiln::lattice
