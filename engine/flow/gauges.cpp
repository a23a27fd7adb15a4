// The columns of a series: loads, probes and totals.
#include <algorithm>
#include <cmath>

#include "flow/fields.hpp"
#include "flow/series.hpp"
#include "runtime/refuse.hpp"

namespace kiln::flow {
namespace {

Gauge body_gauge(const Lattice& lattice, const Case& flow, const Body& body) {
    const LatticeOptions& options = flow.lattice;
    const auto boundary = std::ranges::find(options.boundaries, body.name, &Boundary::name);
    const bool is_open = boundary != options.boundaries.end() && boundary->type != Boundary::Type::wall;
    const int dimensions = static_cast<int>(options.size.size());
    Gauge gauge;
    std::vector<std::function<double(const Load&)>> values;
    const auto add = [&](std::string_view name, std::string_view axis,
                         std::function<double(const Load&)> value) {
        gauge.columns.push_back(fmt::format("{}.{}{}", body.name, name, axis));
        values.push_back(std::move(value));
    };
    const auto add_vectors = [&](std::string_view force, std::string_view torque, double force_unit,
                                 double torque_unit) {
        constexpr std::array axes{".x", ".y", ".z"};
        for (int axis = 0; axis < dimensions; ++axis)
            add(force, axes[axis], [=](const Load& load) { return load.force[axis] / force_unit; });
        for (int axis = dimensions == 2 ? 2 : 0; axis < 3; ++axis)
            add(torque, axes[axis], [=](const Load& load) { return load.torque[axis] / torque_unit; });
    };
    add_vectors("force", "torque", 1, 1);
    if (body.speed) {
        const double unit = options.units.density * *body.speed * *body.speed / 2 * body.area;
        add_vectors("cf", "cm", unit, unit * body.length);
    }
    if (is_open) add("mass_flow", "", &Load::mass_flow);
    if (options.scalar) add(options.scalar->name, "_flow", &Load::scalar_flow);
    gauge.read = [&lattice, body, values] {
        const Load load = lattice.load(body.name, body.centre);
        std::vector<double> row(values.size());
        std::ranges::transform(values, row.begin(), [&](const auto& value) { return value(load); });
        return row;
    };
    return gauge;
}

/// The cells around a point, with their weights in a linear interpolation.
struct Stencil {
    std::vector<std::int64_t> sites;
    std::vector<double> weights;
};

Stencil stencil_at(const Lattice& lattice, const LatticeOptions& options, const std::vector<double>& at) {
    const std::size_t dimensions = options.size.size();
    if (at.size() != dimensions) refuse("it needs {} components, not {}", dimensions, at.size());
    const Units& units = options.units;
    Stencil stencil;
    for (unsigned corner = 0; corner < 1U << dimensions; ++corner) {
        std::array<std::int64_t, 3> cell{};
        double weight = 1;
        for (std::size_t axis = 0; axis < dimensions; ++axis) {
            const std::int64_t size = options.size[axis];
            const double place = (at[axis] - units.origin[axis]) / units.length;
            if (std::isnan(place) || place < -1 || place > static_cast<double>(size))
                refuse("the box reaches from {:.6g} to {:.6g} along {}",
                       units.origin[axis] - units.length / 2,
                       units.origin[axis] + units.length * (static_cast<double>(size) - 0.5), "xyz"[axis]);
            const std::int64_t index = static_cast<std::int64_t>(std::floor(place)) + (corner >> axis & 1);
            weight *= 1 - std::fabs(place - static_cast<double>(index));
            cell[axis] =
                options.periodic[axis] ? (index + size) % size : std::clamp<std::int64_t>(index, 0, size - 1);
        }
        if (weight <= 0) continue;
        stencil.sites.push_back(lattice.site(cell[0], cell[1], cell[2]));
        stencil.weights.push_back(weight);
    }
    return stencil;
}

/// Solid cells are left out, and the others' weights make up for them.
Gauge probe_gauge(const Lattice& lattice, const std::string& name, FieldText text, const Stencil& stencil) {
    Gauge gauge;
    for (std::size_t n = 0; n < text.results.size(); ++n)
        gauge.columns.push_back(fmt::format("{}.{}", name, text.component_name(n)));
    text.results.emplace_back("1");
    gauge.read = [functor = text.functor(lattice, "0"), cells = lattice.list(stencil.sites),
                  weights = stencil.weights] {
        const std::vector<double> values = functor.values(cells);
        std::vector<double> row(values.size() / weights.size());
        for (std::size_t n = 0; n < values.size(); ++n)
            row[n / weights.size()] += weights[n % weights.size()] * values[n];
        const double fluid = row.back();
        row.pop_back();
        for (double& value : row) value /= fluid;
        return row;
    };
    return gauge;
}

Gauge total_gauge(const Lattice& lattice, const Case& flow, const Series::Total& total) {
    using Kind = Series::Total::Kind;
    const FieldText text(flow, lattice, total.field);
    Gauge gauge;
    for (std::size_t n = 0; n < text.results.size(); ++n)
        gauge.columns.push_back(
            fmt::format("{}.{}", total_names[static_cast<std::size_t>(total.kind)], text.component_name(n)));
    const double volume =
        total.kind == Kind::integral ? std::pow(flow.lattice.units.length, flow.lattice.size.size()) : 1;
    gauge.read = [functor = text.functor(lattice), reduction = static_cast<Reduction>(total.kind), volume] {
        std::vector<double> row;
        for (const Reduced& reduced : functor.reduce(reduction)) row.push_back(reduced.value.real() * volume);
        return row;
    };
    return gauge;
}

} // namespace

std::vector<Gauge> gauges_of(const Lattice& lattice, const Case& flow, const Series& series,
                             const std::string& key) {
    std::vector<Gauge> gauges;
    gauges.reserve(series.bodies.size());
    for (const Body& body : series.bodies) gauges.push_back(body_gauge(lattice, flow, body));
    for (std::size_t n = 0; n < series.probes.size(); ++n) {
        const Series::Probe& probe = series.probes[n];
        Stencil stencil;
        try {
            stencil = stencil_at(lattice, flow.lattice, probe.at);
            if (!lattice.has_moving_geometry() &&
                std::ranges::min(lattice.make_functor("solid").values(lattice.list(stencil.sites))) > 0)
                refuse("all the cells around it are solid");
        } catch (const Error& error) {
            refuse("{}.probes[{}].at: {}", key, n, error.what());
        }
        for (const std::string& field : probe.fields)
            gauges.push_back(probe_gauge(lattice, probe.name, FieldText(flow, lattice, field), stencil));
    }
    for (const Series::Total& total : series.totals) gauges.push_back(total_gauge(lattice, flow, total));
    return gauges;
}

} // namespace kiln::flow
