#include "plain_lattice.hpp"

namespace kiln::test {
namespace {

using Type = Boundary::Type;
using Change = std::function<void(LatticeOptions&)>;

Lattice changed(const Change& change) {
    LatticeOptions options{.descriptor = "D2Q9", .size = {24, 20}, .fluid = {.omega = 1.5}};
    change(options);
    return {engine(), options};
}

std::string refusal(const Change& change) {
    return error_of([&] { return changed(change); });
}

std::string divergence(const Change& change) {
    Lattice lattice = changed(change);
    lattice.step(2000);
    return error_of([&] { return lattice.velocity(); });
}

TEST_SUITE_BEGIN("errors");

TEST_CASE("the standard descriptors") {
    for (const std::string name : {"D2Q5", "D2Q9", "D3Q7", "D3Q15", "D3Q19", "D3Q27"}) {
        const Descriptor descriptor(name);
        CHECK(descriptor.name() == name);
        CHECK(descriptor.sound_speed_squared() ==
              doctest::Approx(name == "D3Q7" ? 0.25 : 1.0 / 3).epsilon(1e-15));
        CHECK(descriptor.opposite(1) == 2);
    }
    CHECK(Descriptor("D2Q9").velocity(1) == std::array{1, 0, 0});
    CHECK_FAILS(Descriptor("D3Q18"), "did you mean 'D3Q1");
}

TEST_CASE("a descriptor that is unsound") {
    const std::vector<std::vector<int>> cross{{1, 0}, {-1, 0}, {0, 1}, {0, -1}};
    CHECK(Descriptor(cross, {0.25, 0.25, 0.25, 0.25}, 2).sound_speed_squared() == 0.5);
    CHECK_FAILS(Descriptor(cross, {0.25, 0.25, 0.25, 0.25}),
                "not isotropic to order 4: sum(w*cx*cx*cx*cx) is 0.5, not 0.75");
    CHECK_FAILS(Descriptor(cross, {0.3, 0.3, 0.2, 0.2}, 2),
                "not isotropic to order 2: sum(w*cy*cy) is 0.4, not 0.6");
    CHECK_FAILS(Descriptor(cross, {0.3, 0.2, 0.25, 0.25}, 2),
                "(1, 0) has the weight 0.3, but its opposite has 0.2");
    CHECK_FAILS(Descriptor(cross, {0.2, 0.2, 0.2, 0.2}, 2), "add up to 0.8");
    CHECK_FAILS(Descriptor(cross, {0.5, 0.5, nan, 0}, 2), "must be positive");
    CHECK_FAILS(Descriptor(cross, {1}), "4 velocities and 1 weights");
    CHECK_FAILS(Descriptor({{0, 0}, {1, 0}}, {0.5, 0.5}), "(1, 0) has no opposite");
    CHECK_FAILS(Descriptor({{1, 0}, {1, 0}}, {0.5, 0.5}), "given twice");
    CHECK_FAILS(Descriptor({{2, 0}, {-2, 0}}, {0.5, 0.5}), "other than -1, 0 and 1");
    CHECK_FAILS(Descriptor({{1, 0}, {-1, 0, 0}}, {0.5, 0.5}), "velocity 1 has 3 components");
}

TEST_CASE("options that do not fit name their key") {
    using O = LatticeOptions&;
    CHECK_HAS(refusal([](O o) { o.size = {4, 4, 4}; }), "lattice.size: D2Q9 needs 2 extents, not 3");
    CHECK_HAS(refusal([](O o) { o.size = {4, 0}; }), "lattice.size: there must be at least one cell along y");
    CHECK_HAS(refusal([](O o) { o.size = {Int{1} << 40, Int{1} << 40}; }), "the limit is 2^42");
    CHECK_HAS(refusal([](O o) { o.size = {1'000'000, 1'000'000}; }),
              "lattice.size: 1000000000000 cells need 67055.");
    CHECK_HAS(refusal([](O o) { o.fluid = {}; }), "fluid: give omega or viscosity");
    CHECK_HAS(refusal([](O o) { o.fluid.viscosity = 0.1; }), "keep one of them");
    CHECK_HAS(refusal([](O o) { o.fluid.omega = 2; }), "fluid.omega: it is 2, but must lie between 0 and 2");
    CHECK_HAS(refusal([](O o) { o.fluid.omega = "1 + x/10"; }), "fluid.omega: it is 2 at cell (10, 0)");
    CHECK_HAS(refusal([](O o) { o.fluid = {.viscosity = 0, .smagorinsky = 0.1}; }), "no error");
    CHECK_HAS(refusal([](O o) { o.fluid.omega = "1 + rho"; }),
              "fluid.omega: line 1, column 5: unknown name 'rho'");
    CHECK_HAS(refusal([](O o) { o.fluid.force = {1e-6}; }), "fluid.force: D2Q9 needs 2 components, not 1");
    CHECK_HAS(refusal([](O o) { o.fluid.omega_odd = 1; }), "only the trt collision");
    CHECK_HAS(refusal([](O o) { o.descriptor = "D2Q5", o.fluid.collision = Collision::cumulant; }),
              "needs D3Q27 or D2Q9, not D2Q5");
    CHECK_HAS(refusal([](O o) { o.fluid.collision = "f + omega*(fep - f)"; }), "did you mean 'feq'");
    CHECK_HAS(refusal([](O o) { o.fluid.collision = "sum(f)"; }), "the new population of a direction");
    CHECK_HAS(refusal([](O o) { o.fluid = {.collision = "w*rho", .force = {1e-6, 0}}; }), "carries a scalar");
    CHECK_HAS(refusal([](O o) { o.fluid.collision = "f(9)"; }), "from 0 to 8");
    CHECK_HAS(refusal([](O o) { o.fluid = {.collision = "f + omega*(feq - f)"}; }), "it uses omega");
    CHECK_HAS(refusal([](O o) { o.fluid.collision = "w*rho", o.constants = {{"w", 1}}; }),
              "rename the constant");
    CHECK_HAS(refusal([](O o) { o.constants = {{"t", 1}}; }), "constants.t: 't' is built in");
    CHECK_HAS(refusal([](O o) { o.initial.density = "sqrt(3 - y)"; }),
              "initial.density: it is 0 at cell (0, 3), but must be positive");
    CHECK_HAS(refusal([](O o) { o.initial.velocity = {0, 10}; }), "initial.velocity[1]: it is 10");
    CHECK_HAS(refusal([](O o) { o.boundaries = {{}}; }), "boundary[0]: give either face or where");
    CHECK_HAS(refusal([](O o) { o.boundaries = {{.face = Face::z_low}}; }),
              "boundary[0].face: D2Q9 has no z axis");
    CHECK_HAS(refusal([](O o) { o.boundaries = {{.face = Face::x_low}}, o.periodic[0] = true; }),
              "periodic along x");
    CHECK_HAS(refusal([](O o) { o.boundaries = {{.face = Face::x_low}, {.face = Face::x_low}}; }),
              "boundary[1].face: boundary[0] is on that face");
    CHECK_HAS(refusal([](O o) { o.boundaries = {{Type::inlet, Face::x_low}}; }), "an inlet needs a velocity");
    CHECK_HAS(refusal([](O o) { o.boundaries.assign(121, {.type = Type::outlet, .where = "x < 1"}); }),
              "there may be 120");
    CHECK_HAS(refusal([](O o) { o.boundaries = {{.where = "x < t"}}, o.streaming = Streaming::aa; }),
              "geometry that moves needs");
    CHECK_HAS(refusal([](O o) { o.storage = {engine().field<float>("mine", {{24, 20}, 9})}; }),
              "the lattice's precision");
    CHECK_HAS(refusal([](O o) { o.fields.emplace(Engine(options_under_test())); }), "another engine");
}

TEST_CASE("fields and constants that do not fit") {
    Lattice lattice = changed(
        [](LatticeOptions& o) { o.boundaries = {{.where = "x < edge"}}, o.constants = {{"edge", 3}}; });
    CHECK_FAILS(lattice.set("edge", 4), "'edge' shapes the geometry");
    CHECK_FAILS(lattice.set("egde", 4), "did you mean 'edge'");
    CHECK_FAILS(lattice.site(24, 0), "along x run from 0 to 23");
    CHECK_FAILS(lattice.step(-1), "cannot take -1 steps");
    CHECK_FAILS(lattice.make_operator("rho"), "its first result must be the new population");
    CHECK_FAILS(lattice.make_functor("equilibrium(1, 0)"), "'equilibrium' takes 3 arguments, not 2");
    CHECK_FAILS(lattice.make_functor("rho").reduce(Reduction::max, Cells::one(0)), "no fluid cell");

    Registry fields = lattice.fields();
    fields.add(engine().field<double>("turned", {{20, 24}}));
    fields.add(engine().field<std::int32_t>("whole", {{24, 20}}));
    fields.add(lattice.populations());
    const Functor density = lattice.make_functor("rho");
    CHECK_FAILS(density.evaluate({"turned"}), "has the extents [20, 24], but the lattice has [24, 20]");
    CHECK_FAILS(density.evaluate({"whole"}), "holds integers");
    CHECK_FAILS(density.evaluate({"populations.0"}), "overlaps the populations");
    const Functor reading = lattice.make_functor("whole + 1");
    CHECK(reading.values(Cells::one(5)) == Values{1});
    fields.remove("whole");
    CHECK_FAILS(reading.values(), "whole");

    std::string nested = "f";
    for (int depth = 0; depth < 300; ++depth) nested = fmt::format("sum(f*{})", nested);
    CHECK_FAILS(lattice.make_functor(nested), "more than 256 times");
}

TEST_CASE("a flow that diverges tells the step, the place and the likely cause" *
          doctest::test_suite("lattice")) {
    using O = LatticeOptions&;
    const Boundary broken{.face = Face::y_high,
                          .velocity = {"if(t == 40 and abs(x - 7.5) < 0.1, 0/0, 0.01)", 0}};
    CHECK_HAS(divergence([&](O o) { o.boundaries = {broken}; }),
              "the flow diverged at step 41, first in cell (7, 19). Likely cause: boundary[0].velocity is "
              "not finite half-way along a link of cell (7, 19)");
    CHECK_HAS(divergence([](O o) { o.boundaries = {{.face = Face::y_high, .velocity = {0.9, 0}}}; }),
              "boundary[0].velocity reaches 0.9");
    CHECK_HAS(divergence([](O o) {
                  o.boundaries = {{.face = Face::y_high, .velocity = {0.2, 0}}}, o.fluid.omega = 1.999;
              }),
              "is too low for this resolution");
    CHECK_HAS(divergence([](O o) { o.fluid.omega = "1.5 + t/100", o.initial.density = "1 + sin(x*y)/100"; }),
              "but must lie between 0 and 2");
    CHECK_HAS(divergence([](O o) { o.fluid.force = {1e-3, 0}, o.periodic = {true, true}; }),
              "fluid.force, 0.001, drives the flow too fast");
    CHECK_HAS(
        divergence([](O o) { o.fluid.collision = "2*f - feq", o.initial.density = "1 + sin(x*y)/100"; }),
        "fluid.collision.formula is unstable");

    CHECK_HAS(divergence([](O o) { o.fluid = {.viscosity = "0.1 - t/19990"}; }), "but must be positive");
    Lattice last = changed([&](O o) { o.boundaries = {broken}; });
    last.step(40);
    last.check();
    last.step();
    CHECK_FAILS(last.check(), "at step 41");
}

TEST_CASE("lattice kernels compile for the GPU" * doctest::test_suite("nvrtc")) {
    LatticeOptions options{.descriptor = "D2Q9",
                           .size = {100'000, 100'000},
                           .precision = Precision::f32,
                           .fluid = {.omega = 1.5, .force = {"1e-6*sin(y)", 0}},
                           .boundaries = {{Type::inlet, Face::x_low, {}, {"0.01*exp(-y)", 0}},
                                          {Type::outlet, Face::x_high},
                                          {.where = "x < y"}}};
    CHECK_HAS(Lattice::emit(Listing::ptx, engine(), options, {.after_odd_steps = true}), ".entry kiln_main");
    options.size = {64, 64};
    options.streaming = Streaming::multistep;
    CHECK_HAS(Lattice::emit(Listing::cuda, engine(), options), "March<Cell>");
    CHECK_HAS(Lattice::emit(Listing::ptx, engine(), options), ".entry kiln_main");
    options.precision = Precision::f16;
    CHECK_HAS(Lattice::emit(Listing::ptx, engine(), options), "cvt.rn.f16.f32");
    options.streaming = Streaming::ab;
    options.layout = Layout::tiled();
    CHECK_HAS(
        Lattice::emit(Listing::ptx, engine(), options, {LatticeKernel::Kind::functor, "collect_moments"}),
        ".entry kiln_main");
}

TEST_SUITE_END();

} // namespace
} // namespace kiln::test
