#include <algorithm>

#include "bench/formula_suite.hpp"
#include "bench/temporary_directory.hpp"
#include "runtime/stopwatch.hpp"

namespace kiln::bench {
namespace {

void time_launch(Report& report, int number, const Case& each, const Peer& compiled) {
    constexpr std::int64_t count = 32;
    const Engine& engine = report.engine();
    const auto upload = [&](std::size_t n) {
        return engine.upload(std::vector(count, 0.3 * each.ranges[n][0] + 0.7 * each.ranges[n][1]));
    };
    const std::array in{upload(0), upload(1), upload(2)};
    Buffer<double> out = engine.allocate<double>(count);
    const Formula formula = each.in(engine);
    const auto read = [&](std::size_t n) -> const double* { return in[n].data(); };
    std::vector<Contender> contenders{
        {"", [&] { formula.evaluate({in[0], in[1], in[2]}, {out}); }, 1e-6},
        {compiled.name(), compiled.bind("peer_arrays", number, read(0), read(1), read(2), out.data(), count),
         1e-6}};
    if (compiled.has("peer_launch"))
        contenders.push_back({"cuLaunchKernel", compiled.bind("peer_launch", out.data()), 1e-6});
    report.race("launch", each.name, "calls/us", contenders);
}

/// From text to a loaded kernel, in a started engine that does not have it in memory.
void time_loading(Report& report, const Case& each, bool on_grid) {
    const std::vector<Input> inputs(variable_count, on_grid ? Input(Axis{0, 1, 0}) : Input(ConstArray()));
    std::vector<double> misses;
    std::vector<double> compiles;
    std::vector<double> hits;
    for (int turn = 0; turn < (report.options().quick ? 1 : 5); ++turn) {
        const TemporaryDirectory directory;
        for (std::vector<double>* times : {&misses, &hits}) {
            const Engine engine({.backend = report.engine().backend(), .cache = {directory.path()}});
            const Stopwatch watch;
            const Formula formula = each.in(engine);
            formula.prepare(inputs, {Array()});
            times->push_back(watch.seconds());
            if (times == &misses) compiles.push_back(engine.statistics().compiler_seconds);
        }
    }
    const std::string kind = on_grid ? "grid" : "arrays";
    report.add("miss, " + kind, each.name, "kernels/s", 1 / median(misses), "the compiler alone",
               1 / median(compiles));
    report.add("disk hit, " + kind, each.name, "kernels/s", 1 / median(hits), "a miss", 1 / median(misses));
}

/// From text to the first values, in a started engine with an empty cache, beside one that always compiles.
void time_first_values(Report& report, const Case& each) {
    std::array<std::vector<double>, 2> seconds;
    for (int turn = 0; turn < (report.options().quick ? 1 : 5); ++turn) {
        for (const bool compiles : {false, true}) {
            const Engine engine({.backend = report.engine().backend(),
                                 .mode = compiles ? Mode::jit : Mode::automatic,
                                 .cache = {}});
            const Buffer<double> in =
                engine.upload(std::vector(report.on_gpu() ? 100'000 : 100, each.ranges[0][1]));
            Buffer<double> out = engine.allocate<double>(in.size());
            const Stopwatch watch;
            const Formula formula = each.in(engine);
            formula.evaluate({in, in, in}, {out});
            engine.synchronize();
            seconds[compiles ? 1 : 0].push_back(1e3 * watch.seconds());
        }
    }
    // The slowest turn, since only the first is as cold as an app's.
    report.add("first array", each.name, "formulas/ms", 1 / std::ranges::max(seconds[0]), "compiling it",
               1 / median(seconds[1]));
}

} // namespace

void time_latency(Report& report, const std::vector<Case>& cases, const Peer& compiled) {
    if (report.wants("launch")) {
        for (std::size_t n = 0; n < cases.size(); ++n)
            time_launch(report, static_cast<int>(n), cases[n], compiled);
        report.summarise();
    }
    if (report.wants("first array")) {
        for (const Case& each : cases) time_first_values(report, each);
        report.summarise();
    }
    if (!report.wants("miss, disk hit")) return;
    for (const bool on_grid : {false, true}) {
        for (const Case& each : cases) time_loading(report, each, on_grid);
        report.summarise();
    }
}

} // namespace kiln::bench
