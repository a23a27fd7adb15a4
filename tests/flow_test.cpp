// Cases with units, series, averages and checkpoints, and the examples against published values.
#include <cstring>
#include <sstream>

#include "bench/sphere_mesh.hpp"
#include "bench/terminal.hpp"
#include "shell.hpp"

namespace kiln::test {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view heated = R"toml(
units = { size = [0.4, 0.2], resolution = 20, speed = 0.5, viscosity = 2e-3, density = 1.2 }
lattice = { descriptor = "D2Q9", precision = "f32" }
scalar = { diffusivity = 3e-3, initial = "300 + 5*y", buoyancy = [0, 0.03] }
boundary = [{ type = "wall", name = "rod", distance = "hypot(x - 0.1 , y - 0.09) - 0.03", scalar = 310 },
            { type = "inlet", face = "x-", velocity = ["0.4*min(20*t, 1)", 0] },
            { type = "outlet", face = "x+", absorbing = true }, { type = "slip", face = "y+" }]
run.steps = 300
checkpoint = { file = "out/state.h5", every = 75 }
fields.excess = "d = T - 300; [d, d^2] // and its square"
series = { file = "out/series.csv", every = 20, bodies = "rod", integral = "excess", probes = { name = "wake", at = [0.2, 0.1], fields = "velocity" } }
output = [{ file = "out/{field}.npy", fields = ["velocity", "T", "vorticity"] },
          { file = "out/{field}.npy", fields = "velocity", average = { from = 0.03, every = 7 } },
          { file = "out/flow.vtkhdf", fields = ["velocity", "T"], every = 50 }]
)toml";

struct Flows : Shell {
    [[nodiscard]] Words arguments(const Words& settings, const char* flag) const {
        Words all{"run", path("case.toml"), "--backend", on_gpu() ? "cuda" : "host"};
        for (const std::string& setting : settings) all.insert(all.end(), {"--set", setting});
        if (*flag != '\0') all.emplace_back(flag);
        return all;
    }

    std::string succeed(const Words& settings = {}, const char* flag = "--overwrite") const {
        const Outcome outcome = run(arguments(settings, flag));
        REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
        return outcome.out;
    }

    [[nodiscard]] std::string refusal(const Words& settings, const char* flag = "--overwrite") const {
        const Outcome outcome = run(arguments(settings, flag));
        CHECK(outcome.status == 2);
        return outcome.err;
    }

    /// With a shell's commands before it.
    [[nodiscard]] Words behind(const std::string& commands, const Words& settings, const char* flag) const {
        Words all{"env", "KILN_CACHE_DIR=" + path("cache"), "sh",
                  "-c",  commands + R"(; exec "$0" "$@")",  program()};
        std::ranges::copy(arguments(settings, flag), std::back_inserter(all));
        return all;
    }

    /// Its bytes are the same if the run's results are.
    [[nodiscard]] std::string results() const {
        std::string all;
        for (const char* const name :
             {"series.csv", "velocity.npy", "T.npy", "vorticity.npy", "mean_velocity.npy"})
            all += read_text(path("out/") + name);
        return all;
    }

    /// A row of the summary that an example prints: the last, the mean, the least, the greatest and the
    /// frequency.
    [[nodiscard]] static std::vector<double> row(const std::string& summary, const std::string& column) {
        const std::size_t start = summary.find("\n" + column + " ");
        REQUIRE_MESSAGE(start != std::string::npos, summary);
        std::istringstream numbers(
            summary.substr(start + column.size() + 1, summary.find('\n', start + 1) - start - column.size()));
        return {std::istream_iterator<double>(numbers), {}};
    }

    [[nodiscard]] std::string example(const std::string& name, const Words& settings) const {
        write_text(path("case.toml"), read_text(source_directory() / "examples" / (name + ".toml")));
        write_text(path("sphere.stl"), read_text(source_directory() / "examples/sphere.stl"));
        return succeed(settings);
    }

    std::string written = file("case.toml", heated);
};

doctest::Approx near(double value, double tolerance) {
    return doctest::Approx(value).scale(0).epsilon(tolerance);
}

} // namespace

TEST_SUITE_BEGIN("validation");

TEST_CASE_FIXTURE(Flows, "a cylinder at Re 20") {
    const std::string summary =
        example("cylinder_steady", {"units.resolution=10", "units.lattice_speed=0.05"});
    CHECK(row(summary, "cylinder.cf.x")[0] == near(5.5795, 0.01));
    CHECK(row(summary, "cylinder.cf.y")[0] == near(0.0106, 0.05));
    CHECK(row(summary, "front.pressure")[0] - row(summary, "back.pressure")[0] == near(0.1175, 0.07));
    CHECK(row(summary, "back.pressure")[0] < 0.02);
}

TEST_CASE_FIXTURE(Flows, "a cylinder at Re 100") {
    const std::string summary =
        example("cylinder_shedding", {"units.resolution=20", "units.lattice_speed=0.075"});
    CHECK(row(summary, "cylinder.cf.x")[3] == near(3.23, 0.04));
    CHECK(row(summary, "cylinder.cf.y")[3] == near(1.0, 0.04));
    CHECK(row(summary, "cylinder.cf.y").at(4) / 10 == near(0.3, 0.017));
}

TEST_CASE_FIXTURE(Flows, "a sphere at Re 100, from a formula and from a file") {
    const Words coarse{"units.resolution=12", "units.size=[10,3,3]", "units.origin=[-4,0,0]",
                       "run.time=15",         "series.settled=13",   "units.lattice_speed=0.08"};
    const double drag = row(example("sphere", coarse), "sphere.cf.x")[1];
    CHECK(drag == near(1.087, 0.12));
    CHECK(row(example("sphere_stl", coarse), "sphere.cf.x")[1] == near(drag, 0.005));
}

TEST_CASE_FIXTURE(Flows, "the Taylor-Green vortex") {
    const std::string summary = example("taylor_green", {"units.resolution=96", "run.time=9.6",
                                                         "series.interval=0.2", "units.lattice_speed=0.1"});
    CHECK(row(summary, "mean.dissipation")[3] == near(0.012858, 0.04));
    CHECK(row(summary, "mean.energy")[3] == near(0.125, 0.003));
}

TEST_CASE_FIXTURE(Flows, "a heated cavity") {
    for (const auto& [rayleigh, nusselt, cells] :
         {std::tuple{1e3, 1.118, 24}, {1e4, 2.243, 32}, {1e5, 4.519, 48}, {1e6, 8.8, 96}}) {
        const std::string summary = example("heated_cavity", {fmt::format("constants.rayleigh={}", rayleigh),
                                                              fmt::format("units.resolution={}", cells)});
        CHECK(row(summary, "hot.T_flow")[0] == near(nusselt, 0.015));
        CHECK(row(summary, "cold.T_flow")[0] == near(-row(summary, "hot.T_flow")[0], 1e-4));
    }
}

TEST_SUITE_END();

TEST_SUITE_BEGIN("cases");

TEST_CASE_FIXTURE(Flows, "units are derived and shown, and an unstable choice gets advice") {
    const std::string summary = succeed();
    CHECK_HAS(summary, "a cell is 0.01 m and a step 0.001 s; the box is 0.4 x 0.2 m\nReynolds number 50, and "
                       "2.5 for a cell");
    CHECK(read_text(path("out/series.csv"))
              .starts_with("step,t,rod.force.x,rod.force.y,rod.torque.z,rod.cf.x,rod.cf.y,rod.cm.z,rod.T_"
                           "flow,wake.velocity.x,wake.velocity.y,integral.excess.x,integral.excess.y\n0,0,"));
    CHECK(row(summary, "rod.cf.x")[0] == near(row(summary, "rod.force.x")[0] / (0.6 * 0.25 * 0.2), 1e-5));
    // The same flow, a thousand times as dense.
    CHECK(row(succeed({"units.density=1200"}), "rod.force.x")[0] ==
          near(1000 * row(summary, "rod.force.x")[0], 1e-4));

    CHECK_HAS(refusal({"units.viscosity=1e-4"}),
              "Raise the resolution to 100, set fluid.collision = \"regularized\", or model");
    CHECK_HAS(refusal({"units.lattice_speed=0.4"}), "use 0.1 or less");
    CHECK_HAS(refusal({"units.lattice_speed=0.1", "units.viscosity=1"}), "leave the key out");
    CHECK_HAS(refusal({"lattice.size=[4,4]"}), "units.resolution set it");
    CHECK_HAS(refusal({"series.probes.at=[0.1,0.09]"}), "probes[0].at: all the cells around it are solid");
    CHECK_HAS(refusal({"series.probes.at=[3,0.09]"}), "the box reaches from 0 to 0.4 along x");
    CHECK_HAS(refusal({"series.bodies=rood"}), "did you mean 'rod'?");
    CHECK_HAS(refusal({"fields.excess=T - T0"}),
              "fields.excess: functor: line 1, column 5: unknown name 'T0'");
    CHECK_HAS(refusal({"boundary[0].name=a,b"}), "a name starts with a letter");
}

TEST_CASE_FIXTURE(Flows, "an average is the mean of its samples") {
    const auto value = [&](const std::string& name) {
        double last = 0;
        const std::string bytes = read_text(path(name));
        std::memcpy(&last, &bytes[bytes.size() - 8 * 1222], sizeof last);
        return last;
    };
    succeed({"run.steps=45", "output[0]={file='u{step}.npy', fields='velocity', every=1}"});
    CHECK(value("out/mean_velocity.npy") ==
          near((value("u30.npy") + value("u37.npy") + value("u44.npy")) / 3, 1e-14));
    CHECK(value("u30.npy") != value("u44.npy"));
}

TEST_CASE_FIXTURE(Flows, "STL files as programs and people save them") {
    const Mesh mesh = sphere_mesh({100, 90, 0}, 30, 8);
    const Words settings{"boundary[0].distance=", "boundary[0].stl={file='a.stl', scale=1e-3}",
                         "run.steps=40"};
    std::string binary = binary_stl(mesh);
    write_text(path("a.stl"), binary.replace(0, 5, "solid"));
    const double drag = row(succeed(settings), "rod.force.x")[0];
    std::string text = "\ufeff\r\nsolid my part\r\n";
    for (const auto& triangle : mesh.triangles) {
        text += " facet normal 0 0 0\r\n\touter loop\r\n";
        for (const Mesh::Point& point : triangle)
            text += fmt::format("  vertex {:+E}\r\n", fmt::join(point, "  "));
        text += " endloop\r\n endfacet\r\n\r\n";
    }
    write_text(path("a.stl"), text + "endsolid my part\r\n\r\n");
    CHECK(row(succeed(settings), "rod.force.x")[0] == near(drag, 1e-4));
    std::string capitals = text + "endsolid";
    std::ranges::transform(capitals, capitals.begin(), [](unsigned char c) { return std::toupper(c); });
    write_text(path("a.stl"), capitals);
    CHECK(row(succeed(settings), "rod.force.x")[0] == near(drag, 1e-4));
    write_text(path("a.stl"), "");
    CHECK_HAS(refusal(settings), "a.stl is empty");
    write_text(path("a.stl"), text);
    CHECK_HAS(refusal(settings), "a.stl is cut short");
    write_text(path("a.stl"), binary_stl(mesh).substr(0, 1000));
    CHECK_HAS(refusal(settings), "not a whole STL file");
    write_text(path("a.stl"), binary);
    CHECK_HAS(run(arguments({settings[0], "boundary[0].stl=a.stl", "run.steps=40"}, "--overwrite")).err,
              "check its place and its units");
}

TEST_CASE_FIXTURE(Flows, "a new run keeps earlier results unless it is asked not to") {
    CHECK_HAS(refusal({}, "--resume"), "there is no checkpoint");
    succeed({}, "");
    const std::string before = results();
    CHECK_HAS(refusal({"scalar.diffusivity=1e-3"}, ""), "exists already");
    CHECK_HAS(refusal({"checkpoint="}, "--resume"), "no [checkpoint]");
    CHECK(results() == before);
}

TEST_CASE_FIXTURE(Flows,
                  "a resumed run equals an uninterrupted one, in any streaming and with moving walls") {
    for (const bool moves : {false, true}) {
        const Words common = moves ? Words{"boundary[0].distance=hypot(x - 0.1 - 0.1*t, y - 0.09) - 0.03",
                                           "boundary[0].velocity=[0.1,0]"}
                                   : Words();
        const auto with = [&](Words more) {
            more.insert(more.end(), common.begin(), common.end());
            return more;
        };
        succeed(common);
        const std::string whole = results();
        succeed(with({"run.steps=13", "lattice.streaming=ab"}));
        succeed(with({"run.steps=131", moves ? "lattice.streaming=ab" : "lattice.streaming=multistep"}),
                "--resume");
        succeed(common, "--resume");
        CHECK((results() == whole));
        succeed(common, "--resume");
        CHECK((results() == whole));
    }
}

TEST_CASE_FIXTURE(Flows, "a checkpoint passes between the back ends") {
    succeed();
    const std::string velocity = read_text(path("out/velocity.npy"));
    fs::remove(path("out/velocity.npy"));
    CHECK(run({"run", written, "--backend", "host", "--resume"}).status == 0);
    CHECK((read_text(path("out/velocity.npy")) == velocity));
}

TEST_CASE_FIXTURE(Flows, "a run survives signals, kills in mid-write and a full disk") {
    const Words busy{"run.steps=6000", "checkpoint.every=30"};
    succeed(busy);
    const std::string whole = results();
    fs::remove_all(path("out"));

    const auto wait_for = [&](const Terminal& terminal, const std::string& name) {
        while (!fs::exists(path(name)) &&
               contains(read_text(fmt::format("/proc/{}/status", terminal.process())), "VmRSS"))
            usleep(50);
    };
    for (const int signal : {SIGKILL, SIGTERM, SIGKILL, SIGINT, SIGKILL}) {
        const bool is_first = !fs::exists(path("out"));
        Terminal terminal(behind(":", busy, is_first ? "" : "--resume"));
        wait_for(terminal, "out/series.csv");
        wait_for(terminal, "out/state.h5.partial");
        kill(terminal.process(), signal);
        CHECK(terminal.wait() == (signal == SIGKILL ? -1 : 128 + signal));
        fs::remove(path("out/state.h5.partial"));
    }

    // A limit on a file's size fails a write as a full disk does. It is in blocks of 512 bytes.
    const std::string checkpoint = read_text(path("out/state.h5"));
    for (const int blocks : {40, 800}) {
        CHECK(run_process(behind(fmt::format("ulimit -f {}", blocks), busy, "--resume"), path("log"),
                          path("errors")) == 2);
        CHECK_HAS(read_text(path("errors")), "File too large");
        if (blocks == 40) CHECK((read_text(path("out/state.h5")) == checkpoint));
    }
    succeed(busy, "--resume");
    CHECK((results() == whole));
}

TEST_CASE_FIXTURE(Flows, "a damaged or mismatched checkpoint is refused with the reason") {
    succeed();
    const std::string before = results();
    CHECK_HAS(refusal({"units.size=[0.5,0.2]"}, "--resume"),
              "does not fit the case: it has size = 40, 20, and the case 50, 20");
    CHECK_HAS(refusal({"lattice.precision=f64"}, "--resume"), "precision = 32");
    CHECK_HAS(refusal({"units.speed=0.6"}, "--resume"), "step_time");
    CHECK_HAS(refusal({"boundary[0].distance=hypot(x - 0.1, y - 0.1) - 0.03"}, "--resume"),
              "other cells were solid");
    CHECK_HAS(refusal({"run.steps=200"}, "--resume"), "it is at step 300");
    CHECK_HAS(refusal({"output[1].average.every=8"}, "--resume"), "it lacks the average");
    CHECK_HAS(refusal({"series.max=T"}, "--resume"), "has other columns");
    CHECK_HAS(refusal({"output[2].fields=T"}, "--resume"), "other fields or another grid");
    succeed({}, "--resume");

    const std::string sound = read_text(path("out/state.h5"));
    for (const std::size_t size : {std::size_t{0}, std::size_t{100}, sound.size() - 1}) {
        write_text(path("out/state.h5"), sound.substr(0, size));
        CHECK_HAS(refusal({}, "--resume"), "is damaged");
    }
    // A changed byte is refused, unless nothing reads it.
    auto random = seeded_random();
    int refused = 0;
    for (int round = 0; round < (on_gpu() ? 4 : 40); ++round) {
        std::string bytes = sound;
        bytes[random() % (round % 2 == 0 ? 3000 : bytes.size())] ^= 0x10;
        write_text(path("out/state.h5"), bytes);
        const int status = run(arguments({}, "--resume")).status;
        CHECK((status == 0 || status == 2));
        CHECK((results() == before));
        refused += status == 2 ? 1 : 0;
    }
    CHECK(refused > (on_gpu() ? 0 : 20));
}

TEST_SUITE_END();

} // namespace kiln::test
