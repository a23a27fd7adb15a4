#include "api/lattice_diagnosis.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "api/lattice_readout.hpp"
#include "ir/value.hpp"

namespace kiln::detail {
namespace {

using lattice::Cell;
using lattice::Model;
using lattice::Quantity;

// Beyond these a lattice Boltzmann flow is seldom stable.
constexpr double fast = 0.25;
constexpr double compressed = 0.3;
constexpr double thin = 1.8;

std::vector<double> at_site(const LatticeState& lattice, Int site, Int time,
                            const lattice::Measure& measure) {
    CellKernel kernel{lattice::over_fluid(measure, 0)};
    LatticeState::Bound bound = lattice.bind(kernel, lattice::Phase::at_home);
    return read_packed(lattice, bound, {site, 1}, time, {});
}

std::optional<std::string> broken_limit(const LatticeState& lattice, Int site, Int time, bool with_initial) {
    std::vector<Model::Limit> limits = lattice.model.limits;
    std::erase_if(limits, [&](const Model::Limit& limit) { return limit.is_initial && !with_initial; });
    const std::vector<double> values = at_site(lattice, site, time, [&](Cell& cell) {
        std::vector<Quantity> samples(limits.size());
        std::ranges::transform(limits, samples.begin(),
                               [&](const Model::Limit& limit) { return cell.sample(*limit.script); });
        return samples;
    });
    for (std::size_t n = 0; n < limits.size(); ++n) {
        const auto& [script, low, high, need, is_initial] = limits[n];
        if (values[n] > low && values[n] < high) continue;
        const bool is_uniform = std::ranges::all_of(script->words, [](const lattice::Word& word) {
            return word.kind == lattice::Word::Kind::parameter;
        });
        return fmt::format("{}: it is {:.6g}{}{}, but must {}", script->key,
                           std::isnan(values[n]) ? std::fabs(values[n]) : values[n],
                           lattice.model.units == Units() ? "" : " on the lattice",
                           is_uniform ? "" : " at cell " + lattice.model.place_of(site), need);
    }
    return std::nullopt;
}

/// The squares of the speed and of the density's excess.
std::vector<Quantity> extremes_of(const lattice::Moments& state) {
    return {dot(state.velocity, state.velocity), (state.density - 1) * (state.density - 1)};
}

std::optional<std::string> extreme(const LatticeState& lattice, const std::string& key, Int time,
                                   const lattice::Measure& measure) {
    CellKernel kernel{lattice::over_fluid(measure, 0)};
    LatticeState::Bound bound = lattice.bind(kernel, lattice::Phase::at_home);
    const std::vector<Reduced> greatest =
        reduce_packed(lattice, bound, lattice.all(), Reduction::max, time, {});
    for (const std::size_t n : {0, 1}) {
        if (greatest[n].non_finite > 0)
            return fmt::format("{}.{} is not finite {} cell {}", key, n == 0 ? "velocity" : "density",
                               key == "initial" ? "at" : "half-way along a link of",
                               lattice.model.place_of(greatest[n].first_non_finite));
    }
    if (!lattice.model.is_flow()) return std::nullopt;
    const double speed = std::sqrt(greatest[0].value.real());
    const double excess = std::sqrt(greatest[1].value.real());
    if (speed > fast)
        return fmt::format("{}.velocity reaches {:.3g} cells a step; keep speeds near 0.1 or below", key,
                           speed);
    if (excess > compressed)
        return fmt::format("{}.density differs from 1 by {:.3g}; keep it within a few percent", key, excess);
    return std::nullopt;
}

std::optional<std::string> extreme_boundary(const LatticeState& lattice, const Model::Wall& wall, Int time) {
    return extreme(lattice, wall.key, time, [&](Cell& cell) {
        cell.assume_rest();
        std::vector<Quantity> greatest(2);
        for (int q = 0; q < cell.model.descriptor.size(); ++q) {
            if (!cell.model.can_block(wall, q)) continue;
            const std::vector<Quantity> own = extremes_of(cell.sample(wall, q));
            for (const std::size_t n : {0, 1}) {
                const ir::Value so_far = cell.value(greatest[n]);
                const ir::Value is_greater =
                    (cell.sketch.barrier(q) == wall.barrier) & (so_far == so_far) &
                    !(cell.value(own[n]) <= so_far); // NOLINT(*-redundant-expression)
                greatest[n] = choose(is_greater, own[n], greatest[n]);
            }
        }
        return greatest;
    });
}

/// The initial state's fields may be gone by now.
std::optional<std::string> extreme_start(const LatticeState& lattice) try {
    return extreme(lattice, "initial", 0, [](Cell& cell) {
        return extremes_of(
            {cell.sample(*cell.model.initial_density), cell.sample(cell.model.initial_velocity)});
    });
} catch (const Error& error) {
    if (error.kind() != Error::Kind::argument) throw;
    return std::nullopt;
}

std::string likely_cause(const LatticeState& lattice, const LatticeState::Alarm& alarm) {
    const Model& model = lattice.model;
    const Int time = std::max<Int>(alarm.time - 1, 0); // The step that made the failing state.
    for (const Int when : {time, alarm.time}) {
        if (const auto cause = broken_limit(lattice, alarm.site, when, false)) return *cause;
    }
    for (const Model::Wall& wall : model.walls) {
        if (!has_rule(wall.barrier) || (wall.velocity[0] == nullptr && wall.density == nullptr)) continue;
        if (const auto cause = extreme_boundary(lattice, wall, time)) return *cause;
    }
    if (const auto cause = extreme_start(lattice)) return *cause;

    const std::vector<double> local = at_site(lattice, alarm.site, time, [&](Cell& cell) {
        cell.assume_scalar(0);
        return std::vector{dot(cell.force(), cell.force()), model.has_omega() ? cell.fluid_omega() : 1};
    });
    const double force = std::sqrt(local[0]);
    const double omega = local[1];
    std::string low_viscosity = fmt::format(
        "the viscosity, {:.3g} (omega {:.6g}), is too low for this resolution; use more cells, or {}",
        model.descriptor.sound_speed_squared() * (1 / omega - 0.5), omega,
        model.smagorinsky == nullptr ? "add fluid.smagorinsky = 0.15" : "raise fluid.smagorinsky");
    if (force * static_cast<double>(alarm.time) > fast)
        return fmt::format("fluid.force, {:.3g}, drives the flow too fast; keep speeds near 0.1 or below{}",
                           force, omega > thin ? ". Or " + low_viscosity : "");
    if (omega > thin) return low_viscosity;
    if (model.scalar) return "a value of the scalar is not finite, or its buoyancy drives the flow too fast";
    if (model.typed_collision != nullptr)
        return "fluid.collision.formula is unstable, or does not conserve mass and momentum";
    return "the flow is too fast or too fine for this resolution; check that what flows in can flow out";
}

} // namespace

std::string explain_start(const LatticeState& lattice, Int site) {
    return broken_limit(lattice, site, 0, true)
        .value_or("initial: the state is unsound at cell " + lattice.model.place_of(site));
}

std::string explain_divergence(const LatticeState& lattice, const LatticeState::Alarm& alarm) {
    return fmt::format("the flow diverged at step {}, first in cell {}. Likely cause: {}", alarm.time,
                       lattice.model.place_of(alarm.site), likely_cause(lattice, alarm));
}

} // namespace kiln::detail
