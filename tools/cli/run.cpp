#include <algorithm>
#include <csignal>

#include "cli/commands.hpp"
#include "cli/compute.hpp"
#include "cli/console.hpp"

#include "cli/progress_bar.hpp"

namespace kiln::cli {
namespace {

// NOLINTBEGIN(*-avoid-non-const-global-variables): a signal handler can reach nothing else.
std::atomic<bool> stop;
std::atomic<int> stopped_by;
// NOLINTEND(*-avoid-non-const-global-variables)

// Schedulers and launchers may send SIGTERM more than once, so only a second Ctrl-C ends it at once.
extern "C" void ask_to_stop(int number) {
    stopped_by = number;
    stop = true;
    if (number == SIGINT) static_cast<void>(std::signal(SIGINT, SIG_DFL));
}

void print_summary(const flow::Case& flow, const flow::Series& series,
                   const std::vector<flow::Summary>& summaries) {
    if (summaries.empty()) return;
    const std::string title =
        fmt::format("{} from t = {:.6g}", series.file,
                    static_cast<double>(series.settled.value_or(flow.steps / 2)) * flow.lattice.units.time);
    std::size_t width = title.size();
    for (const flow::Summary& summary : summaries) width = std::max(width, summary.column.size());
    fmt::print("{:{}} {:>12} {:>12} {:>12} {:>12} {:>10}\n", title, width, "last", "mean", "min", "max",
               "frequency");
    for (const auto& [column, last, mean, min, max, frequency] : summaries)
        fmt::print("{:{}} {:12.6g} {:12.6g} {:12.6g} {:12.6g}{}\n", column, width, last, mean, min, max,
                   frequency ? fmt::format(" {:10.5g}", *frequency) : "");
}

} // namespace

int run_case(const ComputeOptions& compute, const CaseOptions& options) {
    const flow::Case flow = flow::read_case(options.file, options.settings);
    const flow::RunOptions run{options.resume, options.overwrite, &stop};
    flow::check_files(flow, run);
    for (const std::string& line : flow.derived) fmt::print("{}\n", line);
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

    for (const std::string& note : lattice.geometry_report()) warn(note);

    for (const int number : {SIGINT, SIGTERM}) {
        if (flow.checkpoints) static_cast<void>(std::signal(number, ask_to_stop));
    }
    const flow::Progress result = [&] {
        ProgressBar bar(flow.steps);
        return flow::run(
            engine, lattice, flow, [&](const flow::Progress& progress) { bar.show(progress); }, run);
    }();
    fmt::print("{} steps in {}, {:.0f} MLUPs; {} file{} written\n", result.step,
               duration_text(result.stepping_seconds), result.mlups, result.files,
               result.files == 1 ? "" : "s");
    for (std::size_t n = 0; n < flow.series.size(); ++n)
        print_summary(flow, flow.series[n], result.summaries[n]);
    stats.write(
        engine.backend(), engine.statistics(), result.stepping_seconds,
        fmt::format(R"(, "mlups": {}, "traversal": "{}", "ranks": 1, "steps": {}, "cells": {}, "bytes": {})",
                    result.mlups, traversal, result.step, lattice.cell_count(), lattice.bytes()));
    if (result.step == flow.steps) return 0;
    warn(fmt::format("stopped at step {}; --resume goes on from the checkpoint", result.step));
    return 128 + stopped_by;
}

void emit_case(const CaseOptions& options, const LatticeKernel& kernel, Listing listing) {
    const Engine engine = make_engine(Backend::host);
    fmt::print("{}", flow::emit(listing, engine, flow::read_case(options.file, options.settings), kernel));
}

} // namespace kiln::cli
