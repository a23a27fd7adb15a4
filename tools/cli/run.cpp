#include <algorithm>

#include "cli/commands.hpp"
#include "cli/compute.hpp"
#include "cli/console.hpp"

#include "cli/progress_bar.hpp"

namespace kiln::cli {

void run_case(const ComputeOptions& compute, const CaseOptions& options) {
    const flow::Case flow = flow::read_case(options.file, options.settings);
    StatsFile stats(compute.stats);
    const Engine engine = make_engine(compute.backend, compute.mode);
    Lattice lattice = flow::make_lattice(engine, flow);

    const std::string_view traversal =
        std::array{"auto", "aa", "ab", "multistep"}[static_cast<std::size_t>(lattice.streaming())];
    fmt::print("{} {} on {}: {} cells, {} of them fluid, {} streaming, {:.1f} MiB\n",
               lattice.descriptor().name(), name_of(flow.lattice.precision), name_of(engine.backend()),
               fmt::join(flow.lattice.size, " x "), lattice.fluid_cell_count(), traversal,
               static_cast<double>(lattice.bytes()) / (1 << 20));
    static_cast<void>(std::fflush(stdout));
    if (lattice.descriptor().isotropy() < 4 &&
        std::holds_alternative<Collision>(flow.lattice.fluid.collision))
        warn(fmt::format(
            "{} is for transport and diffusion; its flow does not follow the Navier-Stokes equations",
            lattice.descriptor().name()));
    const bool has_regions = std::ranges::any_of(
        flow.lattice.boundaries, [](const Boundary& boundary) { return boundary.where.has_value(); });
    if (has_regions && !lattice.has_moving_geometry() && lattice.fluid_cell_count() == lattice.cell_count())
        warn("no cell is solid: each 'where' is zero in all cells, whose coordinates are whole numbers from "
             "0");

    const flow::Progress result = [&] {
        ProgressBar bar(flow.steps);
        return flow::run(engine, lattice, flow, [&](const flow::Progress& progress) { bar.show(progress); });
    }();
    fmt::print("{} steps in {}, {:.0f} MLUPs; {} file{} written\n", result.step,
               duration_text(result.stepping_seconds), result.mlups, result.files,
               result.files == 1 ? "" : "s");
    stats.write(
        engine.backend(), engine.statistics(), result.stepping_seconds,
        fmt::format(R"(, "mlups": {}, "traversal": "{}", "ranks": 1, "steps": {}, "cells": {}, "bytes": {})",
                    result.mlups, traversal, result.step, lattice.cell_count(), lattice.bytes()));
}

void emit_case(const CaseOptions& options, const LatticeKernel& kernel, Listing listing) {
    const Engine engine = make_engine(Backend::host);
    fmt::print("{}", flow::emit(listing, engine, flow::read_case(options.file, options.settings), kernel));
}

} // namespace kiln::cli
