// What a case's results and geometry cost.
#include <fstream>

#include <kiln/flow.hpp>

#include "bench/lattice_suite.hpp"
#include "bench/sphere_mesh.hpp"
#include "bench/temporary_directory.hpp"
#include "cli/console.hpp"
#include "runtime/stopwatch.hpp"

namespace kiln::bench {
namespace {

constexpr std::string_view channel = R"toml(
constants.n = 1
lattice = { descriptor = "D3Q19", size = ["2*n", "n", "n"], precision = "f32" }
fluid.viscosity = 0.02
initial.velocity = [0.05, 0, 0]
boundary = [{ type = "wall", name = "ball", distance = "sqrt((x - n/2)^2 + (y - n/2)^2 + (z - n/2)^2) - n/8" },
            { type = "inlet", face = "x-", velocity = [0.05, 0, 0] }, { type = "outlet", face = "x+" }]
run.steps = 1200
)toml";

/// From the first step to the last file, with warm kernels.
double rate_of(const Engine& engine, const std::filesystem::path& file,
               const std::vector<std::string>& settings) {
    const flow::Case flow = flow::read_case(file, settings);
    Lattice lattice = flow::make_lattice(engine, flow);
    std::optional<std::pair<Stopwatch, std::int64_t>> first;
    const auto note_start = [&](const flow::Progress& progress) {
        if (!first) first.emplace(Stopwatch(), progress.step);
    };
    flow::run(engine, lattice, flow, note_start, {.overwrite = true});
    return first ? static_cast<double>((flow.steps - first->second) * lattice.cell_count()) /
                       first->first.seconds() / 1e6
                 : 0;
}

void time_results(Report& report, const std::filesystem::path& file) {
    std::ofstream(file) << channel;
    const std::string size =
        fmt::format("constants.n={}", report.options().quick ? 24 : (report.on_gpu() ? 256 : 64));
    const std::array<std::pair<const char*, const char*>, 2> kinds{
        {{"forces and 4 probes every 100 steps",
          "series=[{file='s.csv', every=100, bodies='ball', probes=[{name='a', at=['n', 'n/2', 'n/2'], "
          "fields=['pressure', 'velocity']},"
          "{name='b', at=['n', 'n/3', 'n/2'], fields='velocity'}, {name='c', at=[3, 3, 3], "
          "fields='pressure'}, {name='d', at=[9, 5, 4], fields='pressure'}]}]"},
         {"velocity to VTKHDF every 400 steps", "output=[{file='o.vtkhdf', every=400, fields='velocity'}]"}}};
    for (const auto& [name, setting] : kinds) {
        if (!report.wants(fmt::format("results/{}", name))) continue;
        std::array<std::vector<double>, 2> rates;
        for (int turn = 0; turn < (report.options().quick ? 1 : 3); ++turn) {
            rates[0].push_back(rate_of(report.engine(), file, {size, setting}));
            rates[1].push_back(rate_of(report.engine(), file, {size}));
        }
        report.add("results", name, "MLUPs", median(rates[0]), "no results", median(rates[1]));
    }
}

/// From the STL file to a lattice at step 0.
void time_mesh(Report& report, const std::filesystem::path& file) {
    const int size = report.options().quick ? 64 : (report.on_gpu() ? 512 : 256);
    const Mesh mesh =
        sphere_mesh({size / 2.0, size / 2.0, size / 2.0}, 0.45 * size, report.options().quick ? 50 : 501);
    const std::string name = fmt::format("{} triangles into {}^3", mesh.triangles.size(), size);
    if (!report.wants("geometry/" + name)) return;
    std::ofstream(file.parent_path() / "ball.stl", std::ios::binary) << binary_stl(mesh);
    std::ofstream(file) << fmt::format(
        "lattice = {{ descriptor = 'D3Q19', size = [{0}, {0}, {0}], precision = 'f32', streaming = 'aa' }}\n"
        "fluid.omega = 1\nrun.steps = 0\nboundary = {{ type = 'wall', stl = 'ball.stl' }}\n",
        size);
    std::vector<double> seconds;
    for (int turn = 0; turn < 3; ++turn) {
        const Stopwatch watch;
        const Lattice lattice = flow::make_lattice(report.engine(), flow::read_case(file));
        seconds.push_back(watch.seconds());
    }
    report.add("geometry", name, "set-ups/s", 1 / median(seconds), "5 s", 0.2);
}

} // namespace

void time_flows(Report& report) {
    const TemporaryDirectory directory;
    time_results(report, directory.path() / "results.toml");
    time_mesh(report, directory.path() / "mesh.toml");
}

} // namespace kiln::bench
