// What a kernel costs.
#include <algorithm>

#include "cli/compute.hpp"
#include "cli/console.hpp"
#include "repl/commands.hpp"
#include "runtime/stopwatch.hpp"

namespace kiln::repl {
namespace {

constexpr double batch_seconds = 0.02;
constexpr double patience_seconds = 0.2;
constexpr double cached_bytes = 64 << 20;

std::string duration(double seconds) {
    if (seconds < 0.9995e-3) return fmt::format("{:.3g} us", seconds * 1e6);
    return seconds < 0.9995 ? fmt::format("{:.3g} ms", seconds * 1e3) : fmt::format("{:.3g} s", seconds);
}

/// The quickest of several batches, after a call that touches the memory.
double seconds_a_call(const Engine& engine, const std::function<void()>& call) {
    const auto batch = [&](int calls) {
        const Stopwatch watch;
        for (int n = 0; n < calls; ++n) call();
        engine.synchronize();
        return watch.seconds() / calls;
    };
    batch(1);
    const Stopwatch all;
    double best = batch(1);
    while (all.seconds() < patience_seconds)
        best = std::min(best, batch(1 + static_cast<int>(batch_seconds / best)));
    return best;
}

/// The faster of copying and of filling arrays that no cache holds.
double measure_bandwidth(const Engine& engine) {
    const std::int64_t count = std::int64_t{1} << (engine.backend() == Backend::cuda ? 27 : 25);
    Buffer<double> from = engine.allocate<double>(count);
    Buffer<double> to = engine.allocate<double>(count);
    const Formula same = engine.formula("x", {"x"});
    same.prepare({1.0}, {from});
    same.prepare({from}, {to});
    const double filling = seconds_a_call(engine, [&] { same.evaluate({1.0}, {from}); });
    const double copying = seconds_a_call(engine, [&] { same.evaluate({from}, {to}); });
    return static_cast<double>(count * sizeof(double)) / std::min(filling, copying / 2);
}

std::string loading_text(const Statistics& before, const Statistics& after) {
    const std::string time = duration(after.loading_seconds - before.loading_seconds);
    if (after.compiled > before.compiled) return fmt::format("cache miss: compiled in {}", time);
    return after.cache_hits > before.cache_hits ? fmt::format("cache hit: loaded in {}", time)
                                                : "interpreted";
}

} // namespace

void time_kernel(Session& session, const std::string& expression) {
    if (session.composer.axes_of(expression).empty())
        refuse("this is a single point; time it over an axis, such as x = 0:1:1e7");
    const auto [engine, problem] = session.composer.task(expression, session.engines.best());
    const std::int64_t points = problem.point_count();
    std::vector<Buffer<std::int64_t>> buffers;
    std::vector<Input> inputs = problem.inputs;
    double bytes = 0;
    for (const auto& column : problem.columns) {
        Array array = buffers.emplace_back(engine.upload(column->words));
        array.element = Element::f64;
        inputs[problem.shape.size() + buffers.size() - 1] = array;
        bytes += static_cast<double>(points * size_of(array.element));
    }
    std::vector<Array> outputs;
    for (std::size_t n = 0; n < problem.formula.output_count(); ++n) {
        Array& array = outputs.emplace_back(buffers.emplace_back(engine.allocate<std::int64_t>(points)));
        array.element = session.engines.options.float_arithmetic ? Element::f32 : Element::f64;
        bytes += static_cast<double>(points * size_of(array.element));
    }

    const Statistics before = engine.statistics();
    const AnyFormula& formula = problem.formula;
    formula.prepare(inputs, outputs);
    fmt::print("{}, {}\n", cli::name_of(engine.backend()), loading_text(before, engine.statistics()));
    const double seconds = seconds_a_call(engine, [&] { formula.evaluate(inputs, outputs); });
    fmt::print("{} for {}: {:.3g} Gpoints/s\n", duration(seconds), cli::counted(points, "point"),
               static_cast<double>(points) / seconds / 1e9);
    buffers.clear();
    double& bandwidth = session.bandwidths[engine.backend()];
    if (bandwidth == 0) bandwidth = measure_bandwidth(engine);
    fmt::print("{:.4g} GB/s, {:.0f}% of the memory's {:.4g} GB/s{}\n", bytes / seconds / 1e9,
               100 * bytes / seconds / bandwidth, bandwidth / 1e9,
               bytes < cached_bytes ? "; so little data may stay in caches" : "");
}

} // namespace kiln::repl
