#include "plain_lattice.hpp"

namespace kiln::test {
namespace {

double dot(Triple a, Triple b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

/// A moment of a Gaussian, by Isserlis's theorem: the first factor is its mean, or pairs with another.
double gaussian_moment(std::vector<int> axes, Triple mean, const std::array<Triple, 3>& covariance) {
    if (axes.empty()) return 1;
    const int first = axes.back();
    axes.pop_back();
    double moment = mean[first] * gaussian_moment(axes, mean, covariance);
    for (std::size_t n = 0; n < axes.size(); ++n) {
        std::vector<int> rest = axes;
        rest.erase(rest.begin() + static_cast<Int>(n));
        moment += covariance[first][axes[n]] * gaussian_moment(rest, mean, covariance);
    }
    return moment;
}

} // namespace

PlainLattice::PlainLattice(Descriptor set, const std::vector<Int>& extents, std::array<bool, 3> wraps)
    : descriptor(std::move(set)), periodic(wraps) {
    std::ranges::copy(extents, size.begin());
    f.resize(size[0] * size[1] * size[2]);
}

Triple PlainLattice::place(Int cell) const {
    const std::array indices{cell % size[0], cell / size[0] % size[1], cell / size[0] / size[1]};
    return {static_cast<double>(indices[0]), static_cast<double>(indices[1]),
            static_cast<double>(indices[2])};
}

double PlainLattice::along(int q, Triple vector) const {
    const std::array<int, 3> c = descriptor.velocity(q);
    return c[0] * vector[0] + c[1] * vector[1] + c[2] * vector[2];
}

const PlainBoundary* PlainLattice::solid_at(Triple at) const {
    const PlainBoundary* found = nullptr;
    for (const PlainBoundary& boundary : boundaries)
        found = boundary.where && boundary.where(at, time) ? &boundary : found;
    return found;
}

PlainLattice::State PlainLattice::state(Int cell) const {
    State result{std::accumulate(f[cell].begin(), f[cell].end(), 0.0), force(place(cell), time)};
    for (int a = 0; a < 3; ++a) {
        result.u[a] /= 2;
        for (int q = 0; q < descriptor.size(); ++q) result.u[a] += descriptor.velocity(q)[a] * f[cell][q];
        result.u[a] /= result.rho;
    }
    return result;
}

Values PlainLattice::equilibrium(const State& state) const {
    const double cs2 = descriptor.sound_speed_squared();
    Values result(descriptor.size());
    for (int q = 0; q < descriptor.size(); ++q) {
        const double cu = along(q, state.u) / cs2;
        result[q] =
            descriptor.weight(q) * state.rho * (1 + cu + cu * cu / 2 - dot(state.u, state.u) / (2 * cs2));
    }
    return result;
}

std::array<Triple, 3> PlainLattice::stress(const Values& populations) const {
    std::array<Triple, 3> tensor{};
    for (int q = 0; q < descriptor.size(); ++q) {
        for (int ab = 0; ab < 9; ++ab)
            tensor[ab / 3][ab % 3] +=
                descriptor.velocity(q)[ab / 3] * descriptor.velocity(q)[ab % 3] * populations[q];
    }
    return tensor;
}

Values PlainLattice::gaussian(const State& state, const Values& populations, double rate) const {
    const int dimensions = descriptor.dimensions();
    std::array<Triple, 3> covariance = stress(populations);
    for (int ab = 0; ab < 9; ++ab)
        covariance[ab / 3][ab % 3] =
            covariance[ab / 3][ab % 3] / state.rho - state.u[ab / 3] * state.u[ab % 3];
    const double mean = (covariance[0][0] + covariance[1][1] + covariance[2][2]) / dimensions;
    for (int ab = 0; ab < 9; ++ab)
        covariance[ab / 3][ab % 3] = (1 - rate) * (covariance[ab / 3][ab % 3] - (ab % 4 == 0 ? mean : 0)) +
                                     (ab % 4 == 0 ? 1.0 / 3 : 0);
    // A population is the mean of the Lagrange polynomial of its velocity.
    constexpr std::array<Triple, 3> lagrange{{{0, -0.5, 0.5}, {1, 0, -1}, {0, 0.5, 0.5}}};
    Values result(descriptor.size());
    for (int powers = 0; powers < descriptor.size(); ++powers) {
        const std::array power{powers % 3, powers / 3 % 3, powers / 9};
        std::vector<int> axes;
        for (int a = 0; a < 3; ++a) axes.insert(axes.end(), power[a], a);
        const double moment = state.rho * gaussian_moment(axes, state.u, covariance);
        for (int q = 0; q < descriptor.size(); ++q) {
            const auto [x, y, z] = descriptor.velocity(q);
            result[q] +=
                moment * lagrange[x + 1][power[0]] * lagrange[y + 1][power[1]] * lagrange[z + 1][power[2]];
        }
    }
    return result;
}

Values PlainLattice::collide(Int cell) const {
    const double cs2 = descriptor.sound_speed_squared();
    const State now = state(cell);
    const Triple push = force(place(cell), time);
    const Values feq = equilibrium(now);
    Values neq;
    Values source;
    Values forced;
    Values forced_neq;
    for (int q = 0; q < descriptor.size(); ++q) {
        neq.push_back(f[cell][q] - feq[q]);
        source.push_back(descriptor.weight(q) * ((along(q, push) - dot(now.u, push)) / cs2 +
                                                 along(q, now.u) * along(q, push) / (cs2 * cs2)));
        forced.push_back(f[cell][q] + source[q] / 2);
        forced_neq.push_back(neq[q] + source[q] / 2);
    }
    const auto [px, py, pz] = stress(neq);
    const double tau = 1 / omega(place(cell), time);
    const double norm = std::sqrt(2 * (dot(px, px) + dot(py, py) + dot(pz, pz)));
    const double even =
        2 / (tau + std::sqrt(tau * tau + 2 / (cs2 * cs2) * smagorinsky * smagorinsky * norm / now.rho));
    const double odd =
        collision == Collision::bgk ? even : omega_odd.value_or(1 / (0.5 + 3.0 / 16 / (1 / even - 0.5)));

    const std::array<Triple, 3> p = stress(forced_neq);
    Values after = collision == Collision::cumulant ? gaussian(now, forced, even) : feq;
    for (int q = 0; q < descriptor.size(); ++q) {
        const int back = descriptor.opposite(q);
        if (collision == Collision::bgk || collision == Collision::trt) {
            after[q] = f[cell][q] - even * (neq[q] + neq[back]) / 2 - odd * (neq[q] - neq[back]) / 2 +
                       (1 - even / 2) * (source[q] + source[back]) / 2 +
                       (1 - odd / 2) * (source[q] - source[back]) / 2;
            continue;
        }
        const double projection =
            along(q, {along(q, p[0]), along(q, p[1]), along(q, p[2])}) - cs2 * (p[0][0] + p[1][1] + p[2][2]);
        after[q] += source[q] / 2 + (collision == Collision::regularized
                                         ? (1 - even) * descriptor.weight(q) * projection / (2 * cs2 * cs2)
                                         : 0);
    }
    return after;
}

void PlainLattice::start(const std::function<State(Triple)>& initial) {
    for (Int cell = 0; cell < std::ssize(f); ++cell) {
        State given = initial(place(cell));
        for (int a = 0; a < 3; ++a) given.u[a] -= force(place(cell), 0)[a] / (2 * given.rho);
        f[cell] = equilibrium(given);
    }
}

/// What lies between a cell and `target`, which it wraps into the box.
std::optional<PlainBoundary> PlainLattice::blocker(Triple& target) const {
    std::optional<PlainBoundary> found;
    std::pair best(-1, -1);
    for (int a = 0; a < 3; ++a) {
        const auto extent = static_cast<double>(size[a]);
        if (target[a] >= 0 && target[a] < extent) continue;
        const auto face = static_cast<Face>(2 * a + (target[a] < 0 ? 0 : 1));
        target[a] = std::fmod(target[a] + extent, extent);
        if (periodic[a]) continue;
        const auto listed = std::ranges::find(boundaries, face, &PlainBoundary::face);
        const PlainBoundary boundary = listed != boundaries.end() ? *listed : PlainBoundary{};
        const int kind = boundary.type == Boundary::Type::outlet
                             ? 0
                             : (boundary.type == Boundary::Type::inlet ? 3 : (boundary.velocity ? 2 : 1));
        const std::pair rank(kind, static_cast<int>(listed - boundaries.begin()));
        if (rank > best) std::tie(best, found) = std::tuple(rank, boundary);
    }
    const PlainBoundary* const solid = solid_at(target);
    return found || solid == nullptr ? found : *solid;
}

void PlainLattice::step(const std::function<Values(Int)>& rule) {
    std::vector<Values> next = f;
    for (Int cell = 0; cell < std::ssize(f); ++cell) {
        if (const PlainBoundary* const solid = solid_at(place(cell))) {
            next[cell] = equilibrium({solid->density(place(cell), time + 1, 1),
                                      solid->velocity ? solid->velocity(place(cell), time + 1) : Triple{}});
            continue;
        }
        const Values after = rule ? rule(cell) : collide(cell);
        const State now = state(cell);
        for (int q = 0; q < descriptor.size(); ++q) {
            Triple target = place(cell);
            Triple half_way = target;
            for (int a = 0; a < 3; ++a) {
                target[a] += descriptor.velocity(q)[a];
                half_way[a] += descriptor.velocity(q)[a] / 2.0;
            }
            const int back = descriptor.opposite(q);
            const std::optional<PlainBoundary> boundary = blocker(target);
            if (!boundary) {
                next[std::lround(target[0]) +
                     size[0] * (std::lround(target[1]) + size[1] * std::lround(target[2]))][q] = after[q];
                continue;
            }
            const double density = boundary->density(half_way, time, now.rho);
            if (boundary->type == Boundary::Type::outlet) {
                const Values outside = equilibrium({density, now.u});
                const Values inside = equilibrium(now);
                next[cell][back] = outside[q] + outside[back] - after[q] +
                                   (f[cell][q] + f[cell][back] + after[q] + after[back]) / 2 - inside[q] -
                                   inside[back];
                Triple sideways = boundary->face ? now.u : Triple{};
                sideways[static_cast<int>(boundary->face.value_or(Face::x_low)) / 2] = 0;
                next[cell][back] += (1 - omega(place(cell), time) / 2) * descriptor.weight(q) *
                                    along(q, sideways) / descriptor.sound_speed_squared();
            } else {
                const Triple velocity = boundary->velocity ? boundary->velocity(half_way, time) : Triple{};
                next[cell][back] = after[q] - 2 * descriptor.weight(q) * density * along(q, velocity) /
                                                  descriptor.sound_speed_squared();
            }
        }
    }
    f = std::move(next);
    ++time;
}

std::vector<Values> populations_of(const Lattice& lattice, const std::vector<Int>& size) {
    const Values values = lattice.make_functor("f").values();
    std::vector<Values> cells(lattice.cell_count());
    for (Int cell = 0; cell < lattice.cell_count(); ++cell) {
        const Int site = lattice.site(cell % size[0], cell / size[0] % size[1], cell / size[0] / size[1]);
        for (int q = 0; q < lattice.descriptor().size(); ++q)
            cells[cell].push_back(values[q * lattice.cell_count() + site]);
    }
    return cells;
}

double distance(const Lattice& lattice, const PlainLattice& plain) {
    const std::vector<Values> own = populations_of(lattice, {plain.size.begin(), plain.size.end()});
    double greatest = 0;
    for (Int cell = 0; cell < std::ssize(own); ++cell) {
        for (std::size_t q = 0; q < own[cell].size() && !plain.is_solid(cell); ++q) {
            const double gap = std::fabs(own[cell][q] - plain.f[cell][q]);
            if (std::isnan(gap)) return gap;
            greatest = std::max(greatest, gap);
        }
    }
    return greatest;
}

std::filesystem::path data_directory() { return source_directory() / "tests/data"; }

} // namespace kiln::test
