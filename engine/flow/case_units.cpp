// From a case's [units] to the lattice's.
#include <algorithm>
#include <cmath>

#include "flow/case_reader.hpp"

namespace kiln::flow {
namespace {

constexpr double usual_lattice_speed = 0.05;
constexpr double greatest_lattice_speed = 0.25;
// Beyond a relaxation time of 1, walls move and the error grows.
constexpr double usual_greatest_viscosity = 1.0 / 6;
constexpr double greatest_viscosity = 1.5;

// By Collision: the Reynolds number of a cell beyond which a flow is seldom stable. Inlets and outlets lower
// it.
using Limits = std::array<double, 4>;
constexpr Limits closed_limits{60, 25, 500, 2000};
constexpr Limits open_limits{10, 10, 100, 40};

} // namespace

void CaseReader::read_units(const Entry& table) {
    table.allow({"size", "origin", "length", "resolution", "speed", "viscosity", "density", "lattice_speed"});
    const auto dimensions = static_cast<std::size_t>(options().descriptor.dimensions());
    const std::vector<double> size =
        each(table.at("size").items(), [&](const Entry& item) { return positive(item); });
    if (size.size() != dimensions)
        table.at("size").fail("{} needs {} lengths, not {}", options().descriptor.name(), dimensions,
                              size.size());
    const double length = positive_or(table, "length", std::ranges::min(size));
    const double cell = length / positive(table.at("resolution"));
    const double speed = positive(table.at("speed"));
    const double viscosity = positive(table.at("viscosity"));
    double diffusion = viscosity;
    if (const auto scalar = root_.find("scalar")) {
        try {
            diffusion = std::max(diffusion, value(scalar->at("diffusivity")));
        } catch (const Error&) { // NOLINT(bugprone-empty-catch): one that varies is checked cell by cell.
        }
    }
    const double lattice_speed =
        positive_or(table, "lattice_speed",
                    std::min(usual_lattice_speed, usual_greatest_viscosity * speed * cell / diffusion));
    const double step = lattice_speed * cell / speed;
    Units& units =
        options().units = {cell, step, positive_or(table, "density", 1), point(table, "origin", dimensions)};

    std::vector<double> covered;
    for (std::size_t axis = 0; axis < dimensions; ++axis) {
        const double cells = std::round(size[axis] / cell);
        if (cells < 1 || cells > 0x1p53)
            table.at("resolution").fail("it gives {} cells along {}", cells, "xyz"[axis]);
        options().size.push_back(static_cast<std::int64_t>(cells));
        covered.push_back(cells * cell);
        units.origin[axis] += cell / 2;
    }
    Fluid& fluid = options().fluid;
    if (!fluid.viscosity && !fluid.omega) fluid.viscosity = viscosity;
    if (fluid.omega) root_.at("fluid").at("omega").fail("with [units], units.viscosity sets it");
    for (const Constant& constant : {Constant{"dx", cell}, Constant{"dt", step}}) {
        if (std::ranges::count(options().constants, constant.name, &Constant::name) == 0)
            options().constants.push_back(constant);
    }
    usual_body_ = {"", {}, speed, std::pow(length, dimensions - 1), length};

    const double on_lattice = viscosity * step / (cell * cell);

    const double sound = options().descriptor.sound_speed_squared();
    case_.derived = {fmt::format("a cell is {:.6g} m and a step {:.6g} s; the box is {:.6g} m", cell, step,
                                 fmt::join(covered, " x ")),
                     fmt::format("Reynolds number {:.6g}, and {:.3g} for a cell; on the lattice the speed is "
                                 "{:.3g} (Mach {:.2g}), the viscosity {:.4g} and omega {:.5g}",
                                 speed * length / viscosity, speed * cell / viscosity, lattice_speed,
                                 lattice_speed / std::sqrt(sound), on_lattice,
                                 1 / (on_lattice / sound + 0.5))};
}

void CaseReader::check_stability(const Entry& table) {
    const Units& units = options().units;
    const double lattice_speed = value(table.at("speed")) * units.time / units.length;
    const double viscosity = value(table.at("viscosity")) * units.time / (units.length * units.length);
    if (lattice_speed > greatest_lattice_speed * (1 + 1e-9))
        table.at("lattice_speed")
            .fail("{:.3g} is near the lattice's speed of sound, and unstable; use 0.1 or less",
                  lattice_speed);
    if (viscosity > greatest_viscosity)
        table.at("lattice_speed")
            .fail("it makes the lattice's viscosity {:.3g}, at which the flow is wrong; use {:.2g}, or leave "
                  "the key out",
                  viscosity, lattice_speed * usual_greatest_viscosity / viscosity);
    const Fluid& fluid = options().fluid;
    const auto* const collision = std::get_if<Collision>(&fluid.collision);
    if (collision == nullptr || fluid.smagorinsky) return;
    const auto kind = static_cast<std::size_t>(*collision);
    const double reynolds = lattice_speed / viscosity;
    const bool is_open = std::ranges::any_of(options().boundaries, [](const Boundary& boundary) {
        return boundary.type == Boundary::Type::inlet || boundary.type == Boundary::Type::outlet;
    });
    const Limits& greatest_cell_reynolds = is_open ? open_limits : closed_limits;
    if (reynolds <= greatest_cell_reynolds[kind] * (1 + 1e-9)) return;
    const auto* const sturdier =
        std::ranges::find_if(greatest_cell_reynolds, [&](double limit) { return limit >= reynolds; });
    const Entry resolution = table.at("resolution");
    resolution.fail("the Reynolds number of a cell is {:.3g}, and {} is seldom stable above {}. Raise the "
                    "resolution to {}{}, or model the small eddies with fluid.smagorinsky = 0.15",
                    reynolds, collision_names[kind], greatest_cell_reynolds[kind],
                    std::ceil(value(resolution) * reynolds / greatest_cell_reynolds[kind]),
                    sturdier == greatest_cell_reynolds.end()
                        ? ""
                        : fmt::format(", set fluid.collision = \"{}\"",
                                      collision_names[sturdier - greatest_cell_reynolds.begin()]));
}

} // namespace kiln::flow
