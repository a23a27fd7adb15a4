#include <cstring>

#include <png.h>

#include "plain_lattice.hpp"
#include "shell.hpp"

namespace kiln::test {
namespace {

constexpr std::string_view channel = R"toml([lattice]
descriptor = "D2Q9"
size = [6, 4]
periodic = ["x"]

[fluid]
collision = "trt"
omega = 1.8
force = ["1e-6*sin(t/5)", 0]

[initial]
velocity = ["0.02*sin(2*pi*y/4)", 0]

[[boundary]]
type = "wall"
face = "y+"
velocity = [0.01, 0]
density = "rho"

[[boundary]]
type = "wall"
where = "x == 2 and y == 1"

[run]
steps = 7

[[output]]
fields = ["density", "velocity"]
file = "out/{field}.npy"
)toml";

class Cases : public Shell {
public:
    [[nodiscard]] Outcome run_case(std::string_view text, const Words& settings = {}) const {
        Words arguments{"run",     file("case.toml", text), "--backend",  on_gpu() ? "cuda" : "host",
                        "--stats", path("stats.json"),      "--overwrite"};
        for (const std::string& setting : settings) arguments.insert(arguments.end(), {"--set", setting});
        return run(arguments);
    }

    void succeed(const Words& settings = {}, std::string_view text = channel) const {
        const Outcome outcome = run_case(text, settings);
        REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
    }

    [[nodiscard]] std::string refusal(const Words& settings, std::string_view text = channel) const {
        const Outcome outcome = run_case(text, settings);
        CHECK(outcome.status == 2);
        return outcome.err;
    }

    [[nodiscard]] Values array(const std::string& name, std::string_view shape) const {
        const std::string bytes = read_text(path(name));
        REQUIRE(bytes.size() > 128);
        CHECK_HAS(bytes.substr(0, 128),
                  fmt::format("'descr': '<f8', 'fortran_order': False, 'shape': {}", shape));
        Values values((bytes.size() - 128) / 8);
        std::memcpy(values.data(), bytes.data() + 128, bytes.size() - 128);
        return values;
    }

    template <class T>
    void save(const std::string& name, std::string_view type, std::string_view order, std::string_view shape,
              const std::vector<T>& values) const {
        const std::string header =
            fmt::format("{:<117}\n", fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }}",
                                                 type, order, shape));
        std::string data(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
        for (std::size_t at = 0; at < data.size() && type[0] == '>'; at += sizeof(T))
            std::reverse(&data[at], &data[at + sizeof(T)]);
        write_text(path(name), std::string("\x93NUMPY\x01\x00\x76\x00", 10) + header + data);
    }

    [[nodiscard]] json statistics() const { return json::parse(read_text(path("stats.json"))); }
};

std::string replaced(std::string_view text, std::string_view old, std::string_view fresh) {
    return std::string(text).replace(text.find(old), old.size(), fresh);
}

TEST_SUITE_BEGIN("cases");

TEST_CASE_FIXTURE(Cases, "a case file gives what the C++ API does") {
    succeed();
    Lattice lattice(engine(),
                    {.descriptor = "D2Q9",
                     .size = {6, 4},
                     .periodic = {true, false},
                     .fluid = {.collision = Collision::trt, .omega = 1.8, .force = {"1e-6*sin(t/5)", 0}},
                     .initial = {1, {"0.02*sin(2*pi*y/4)", 0}},
                     .boundaries = {{.face = Face::y_high, .velocity = {0.01, 0}, .density = "rho"},
                                    {.where = "x == 2 and y == 1"}}});
    lattice.step(7);
    CHECK_SAME(array("out/density.npy", "(4, 6)"), lattice.density());
    CHECK_SAME(array("out/velocity.npy", "(2, 4, 6)"), lattice.velocity());
    CHECK(statistics()["compiled"] > 0);
    CHECK(statistics()["mlups"] > 0);
    CHECK(statistics()["ranks"] == 1);

    SUBCASE("also as editors save it") {
        std::string windows = "\xef\xbb\xbf";
        for (const char c :
             replaced(replaced(channel, "steps = 7", "steps = 7.0  # whole"), "\"trt\"", "'TRT'"))
            windows += c == '\n' ? "\r\n" : std::string(1, c);
        succeed({"output.file=again/{field}.npy"}, windows);
        CHECK_SAME(array("again/velocity.npy", "(2, 4, 6)"), lattice.velocity());
    }
    SUBCASE("also with constants that are named as a cell's values") {
        succeed({"output[0].file=again/{field}.npy"},
                "[constants]\nux = 2\nsolid = 1\n" + std::string(channel));
        CHECK_SAME(array("again/velocity.npy", "(2, 4, 6)"), lattice.velocity());
    }
    SUBCASE("and other numbers compile nothing") {
        succeed({"fluid.omega=1.2", "boundary[0].velocity[0]=0", "boundary.0.velocity.1=0.003",
                 "run.steps=12", "lattice.size=[9, 5]", "initial.density=1.1"});
        CHECK(statistics()["compiled"] == 0);
        CHECK(array("out/density.npy", "(5, 9)")[0] > 1.05);
    }
}

TEST_CASE_FIXTURE(Cases, "outputs on the way, slices and pictures") {
    const Words box{"lattice.descriptor=D3Q19", "lattice.size=[6,4,3]",
                    "fluid.force=", "initial.velocity=['0.01*z', '0.001*x', 0]",
                    "boundary[0].velocity=[0.01,0,0]"};
    Words settings = box;
    succeed(settings);
    const Values last = array("out/velocity.npy", "(3, 3, 4, 6)");
    settings.insert(settings.end(), {"output[0].every=3", "output[0].file=out/{field}_{step}.npy",
                                     "output[1]={fields='velocity', file='{step:03}/cut.npy', slice={y=2}}",
                                     "output[2]={fields=['speed'], file='speed.png'}"});
    succeed(settings);
    CHECK_SAME(array("out/velocity_7.npy", "(3, 3, 4, 6)"), last);
    CHECK(array("007/cut.npy", "(3, 3, 6)")[18 + 6 + 5] == last[72 + 24 + 2 * 6 + 5]);

    png_image image{};
    image.version = PNG_IMAGE_VERSION;
    REQUIRE(png_image_begin_read_from_file(&image, path("speed.png").c_str()) != 0);
    std::vector<std::array<std::uint8_t, 3>> pixels(24);
    REQUIRE(image.width * image.height == pixels.size());
    REQUIRE(png_image_finish_read(&image, nullptr, pixels.data(), 0, nullptr) != 0);
    CHECK(pixels[2 * 6 + 2] == std::array<std::uint8_t, 3>{128, 128, 128});

    settings = box;
    settings.emplace_back("run.steps=6");
    succeed(settings);
    CHECK_SAME(array("out/density_6.npy", "(3, 4, 6)"), array("out/density.npy", "(3, 4, 6)"));
    CHECK(exists(std::filesystem::path(path("out/density_3.npy"))));
}

TEST_CASE_FIXTURE(Cases, "an output of more cells than are read at a time") {
    succeed({"lattice.size=[1100,1000]", "run.steps=0", "initial.velocity=['x/1e5', 'y/1e5']"});
    const Values velocity = array("out/velocity.npy", "(2, 1000, 1100)");
    REQUIRE(velocity.size() == 2'200'000);
    CHECK(velocity[1'099'998] == doctest::Approx(0.01098).epsilon(1e-14));
    CHECK(velocity.back() == doctest::Approx(0.00999).epsilon(1e-14));
}

TEST_CASE_FIXTURE(Cases, "initial values and regions from files, as NumPy saves them") {
    std::vector<float> density(24);
    Values velocity(48);
    Values turned(48);
    std::vector<std::uint8_t> mask(24);
    mask[9] = 1;
    for (int n = 0; n < 48; ++n) {
        density[n % 24] = n % 24 == 9 ? 1 : 1 + static_cast<float>(n % 24) / 1024;
        turned[n / 24 + 2 * (n / 6 % 4) + 8 * (n % 6)] = velocity[n] = n % 24 == 9 ? 0 : n / 1000.0;
    }
    save("rho.npy", ">f4", "False", "(4, 6)", density);
    save("u.npy", "<f8", "True", "(2, 4, 6)", turned);
    save("mask.npy", "|b1", "False", "(4, 6)", mask);
    const Words files{"initial.density={file='rho.npy'}", "initial.velocity={file='u.npy'}",
                      "boundary[1].where={file='mask.npy'}", "run.steps=0"};
    succeed(files);
    for (std::size_t n = 0; n < 48; ++n) {
        CHECK(array("out/density.npy", "(4, 6)")[n % 24] == doctest::Approx(density[n % 24]).epsilon(1e-15));
        CHECK(array("out/velocity.npy", "(2, 4, 6)")[n] == doctest::Approx(velocity[n]).epsilon(1e-15));
    }

    save("rho.npy", "<f4", "False", "(6, 4)", density);
    CHECK_HAS(refusal(files),
              "rho.npy has the shape (6, 4), but the lattice needs (4, 6); x is the last axis");
    save("rho.npy", "<f8", "False", "(4, 6)", density);
    CHECK_HAS(refusal(files), "rho.npy is cut short");
    save("rho.npy", "<c8", "False", "(4, 6)", velocity);
    CHECK_HAS(refusal(files), "values of the type '<c8'");
    write_text(path("rho.npy"), "PK\3\4 and more");
    CHECK_HAS(refusal(files), "is a .npz archive");
    CHECK_HAS(refusal({"initial.density={file='none.npy'}"}), "initial.density: cannot read");
}

TEST_CASE_FIXTURE(Cases, "constants, a typed collision and the user's descriptor") {
    const std::string descriptor =
        "lattice.descriptor={velocities=[[1,0],[0,1],[-1,0],[0,-1],[1,1],[-1,1],[-1,-1],[1,-1],[0,0]], "
        "weights=['1/9','1/9','1/9','1/9','1/36','1/36','1/36','1/36','4/9']}";
    succeed({"fluid.collision=bgk"});
    const Values expected = array("out/velocity.npy", "(2, 4, 6)");
    succeed({"constants={a='b/2', b='2*c', c=6}", "lattice.size=['a', 4]",
             "fluid.viscosity = (1/1.8 - 0.5)/3", "fluid.collision={formula='f + omega*(feq - f)'}",
             descriptor});
    const Values own = array("out/velocity.npy", "(2, 4, 6)");
    for (std::size_t n = 0; n < expected.size(); ++n)
        CHECK(own.at(n) == doctest::Approx(expected[n]).epsilon(1e-14));
}

TEST_CASE_FIXTURE(Cases, "mistakes name the line and the key, and write nothing") {
    CHECK_HAS(refusal({}, replaced(channel, "omega", "omgea")),
              "case.toml:8: fluid.omgea: unknown key; did you mean 'omega'?");
    CHECK_HAS(refusal({}, replaced(channel, "1.8", "2.5")),
              "case.toml:8: fluid.omega: it is 2.5, but must lie between 0 and 2");
    CHECK_HAS(refusal({}, replaced(channel, "1.8", "1,8")), "case.toml:8:10: ");
    CHECK_HAS(refusal({}, replaced(channel, "t/5", "tt/5")),
              "case.toml:9: fluid.force[0]: line 1, column 10: unknown name 'tt'");
    CHECK_HAS(refusal({}, replaced(channel, "y+", "top")),
              "case.toml:16: boundary[0].face: it must be one of \"x-\"");
    CHECK_HAS(refusal({}, replaced(channel, "y+", "x+")),
              "case.toml:16: boundary[0].face: the box is periodic along x");
    CHECK_HAS(refusal({}, replaced(channel, "steps = 7", "")),
              "case.toml:24: run: the key 'steps' is missing");
    CHECK_HAS(refusal({}, ""), "the table [lattice] is missing");
    CHECK_HAS(refusal({}, std::string("\xff\xfe[\0l\0", 6)), "is not UTF-8 text");
    std::string deep;
    for (int n = 0; n < 500'000; ++n) deep += "a.";
    CHECK_HAS(refusal({}, deep + "a = 1"), "has a key of more than");

    CHECK_HAS(refusal({"fluid.omgea=1"}), "--set: fluid.omgea: unknown key");
    CHECK_HAS(refusal({"fluid.omega"}), "--set takes key=value");
    CHECK_HAS(refusal({"boundary.velocity=[0,0]"}), "its 2 entries are numbered from 0");
    CHECK_HAS(refusal({"lattice.size=[6,"}), "is not a TOML value");
    CHECK_HAS(refusal({"run.steps=2.5"}), "run.steps: it must be a whole number");
    CHECK_HAS(refusal({"constants={a='b', b='a'}"}), "go round in a circle");
    CHECK_HAS(refusal({"lattice.size=[2e6, 2e6]"}), "lattice.size: 4000000000000 cells need");
    CHECK_HAS(refusal({"boundary[1].where=x > -1"}), "every cell is solid");
    CHECK_HAS(refusal({"output[0].file=one.npy"}), "one.npy would be written twice");
    CHECK_HAS(refusal({"output[0].every=2", "output[0].file={field}{step}.npy",
                       "output[1]={fields='speed', file='density4.npy'}"}),
              "density4.npy would be written twice");
    CHECK_HAS(refusal({"constants.Speed=1"}, "[constants]\nspeed = 2\n" + std::string(channel)),
              "no formula uses it; did you mean 'speed'?");
    CHECK_HAS(refusal({"output[0].every=2"}), "the name needs {step}");
    CHECK_HAS(refusal({"output[0].file={feild}.npy"}), "but not {feild}");
    CHECK_HAS(refusal({"output[0].file=a.vtk"}), "must end in .npy or .png");
    CHECK_HAS(refusal({"output[0].file=case.toml/{field}.npy"}), "cannot make the directory");
    CHECK_FALSE(exists(std::filesystem::path(path("out"))));
}

TEST_CASE_FIXTURE(Cases, "a run that diverges stops, and keeps the earlier results") {
    succeed();
    const Values earlier = array("out/density.npy", "(4, 6)");
    const std::string message =
        refusal({"boundary[0].velocity=['if(t < 300, 0.01, 3)', 0]", "run.steps=1e12"});
    CHECK_HAS(message, "the flow diverged at step 30");
    CHECK_HAS(message, "boundary[0].velocity reaches 3 cells a step");
    CHECK_SAME(array("out/density.npy", "(4, 6)"), earlier);
}

TEST_CASE_FIXTURE(Cases, "emit prints each kernel of a case, however large") {
    const auto emit = [&](const Words& more) {
        Words arguments{"emit", file("case.toml", channel), "--set", "lattice.size=[1e6, 1e6]"};
        arguments.insert(arguments.end(), more.begin(), more.end());
        const Outcome outcome = run(arguments);
        return outcome.out + outcome.err;
    };
    CHECK_HAS(emit({}), "visit_cells<Cell>");
    CHECK_FALSE(contains(emit({"--as", "ir"}), "<- link"));
    CHECK_HAS(emit({"--as", "ir", "--odd"}), "link 1 of");
    CHECK_HAS(emit({"--backend", "host", "--functor", "collect_moments"}), "define void @stage_0");
    CHECK_HAS(emit({"--modifier", "equilibrilize", "--as", "asm"}), "stage_0:");
    CHECK_HAS(emit({"--at", "x=1"}), "--at does not apply to a case");
    const std::string source = file("cell.cpp", emit({"--operator", "bounce_back", "--as", "cpp"}));
    CHECK(run_process({"g++", "-fsyntax-only", source}, path("out"), path("log")) == 0);
}

TEST_CASE_FIXTURE(Cases, "the examples run") {
    const std::filesystem::path examples = data_directory() / "../../examples";
    succeed({"constants.n=32", "constants.reynolds=100"}, read_text(examples / "cavity.toml"));
    const Values velocity = array("out/cavity_velocity.npy", "(2, 32, 32)");
    CHECK(*std::min_element(velocity.begin(), velocity.begin() + 1024) / 0.1 ==
          doctest::Approx(-0.24).epsilon(0.02));

    // Behind the cylinder, the flow across the channel swings to both sides.
    succeed({"constants.d=10", "output[1]={fields='velocity', file='street.npy'}"},
            read_text(examples / "vortex_street.toml"));
    const Values street = array("street.npy", "(2, 41, 220)");
    const auto [low, high] = std::ranges::minmax(std::span(street).subspan((41 + 20) * 220 + 30, 90));
    CHECK(low < -0.02);
    CHECK(high > 0.02);
    CHECK(exists(std::filesystem::path(path("out/street_010000.png"))));
}

TEST_SUITE_END();

} // namespace
} // namespace kiln::test
