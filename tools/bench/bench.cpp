#include "bench/formula_suite.hpp"
#include "bench/lattice_suite.hpp"
#include "bench/move_suite.hpp"
#include "cli/compute.hpp"
#include "cli/console.hpp"

namespace kiln::bench {

namespace {

void formula_suite(Report& report) {
    const Options& options = report.options();
    const std::vector<Case> cases = load_cases(options.formulas);
    std::vector<Peer> peers{report.on_gpu() ? Peer::handwritten_cuda(report.engine(), cases)
                                            : Peer::native(report.engine(), cases)};
    if (!options.amrex.empty()) peers.push_back(Peer::amrex(options.amrex, cases, report.on_gpu()));
    time_throughput(report, cases, peers);
    time_shapes(report, peers.front());
    time_latency(report, cases, peers.front());
    time_repl(report);
}

void move_suite(Report& report) {
    const Peer plain = Peer::plain_moves(report.engine());
    time_conversions(report, plain);
    time_permutations(report, plain);
    time_field_formulas(report, plain);
}

} // namespace

void run(const cli::ComputeOptions& compute, const Options& options) {
    cli::StatsFile stats(compute.stats);
    // What is timed is repeated, so it would end up compiled.
    const Mode mode = compute.mode == Mode::automatic ? Mode::jit : compute.mode;
    std::vector<Engine> engines{cli::make_engine(compute.backend, mode)};
    if (compute.backend == Backend::automatic && engines.front().backend() == Backend::cuda) {
        engines.push_back(cli::make_engine(Backend::host, mode));
    }
    Statistics totals;
    double seconds = 0;
    for (const Engine& engine : engines) {
        if (!options.json) fmt::print("{}: {}\n", cli::name_of(engine.backend()), engine.description());
        for (const auto& [name, time] :
             {std::pair{"formula", &formula_suite}, {"move", &move_suite}, {"lattice", &time_lattices}}) {
            if (!options.suite.empty() && options.suite != name) continue;
            Report report(name, options, engine);
            time(report);
            seconds += report.seconds();
        }
        const Statistics statistics = engine.statistics();
        totals = {totals.compiled + statistics.compiled, totals.cache_hits + statistics.cache_hits,
                  totals.compiler_seconds + statistics.compiler_seconds};
    }
    stats.write(engines.front().backend(), totals, seconds);
}

} // namespace kiln::bench
