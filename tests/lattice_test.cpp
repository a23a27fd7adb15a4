#include "lattice_twins.hpp"

namespace kiln::test {
namespace {

TEST_SUITE_BEGIN("lattice");

TEST_CASE("random flows equal a plain loop, with the same bits in each pattern, layout and order") {
    std::mt19937_64 random = seeded_random();
    for (int trial = 0; trial < (on_gpu() ? 8 : (is_interpreted() ? 10 : 40)); ++trial) {
        CAPTURE(trial);
        Twins twins = random_twins(random);
        const bool is_float = random() % 3 == 0;
        twins.options.precision = is_float ? Precision::f32 : Precision::f64;
        Lattice lattice = twins.start();
        CHECK(twins.step(lattice, 3) < (is_float ? 1e-7 : 1e-14));
        const Values odd = flattened(populations_of(lattice, twins.options.size));
        CHECK(twins.step(lattice, 1) < (is_float ? 1e-7 : 1e-14));

        twins.options.streaming = one_of(random, {Streaming::aa, Streaming::ab});
        twins.options.order = one_of(random, {IndexOrder::x_fastest, IndexOrder::x_slowest});
        if (random() % 3 != 0)
            twins.options.layout =
                random_layout(random, lattice.cell_count(), twins.options.descriptor.size());
        Lattice other(engine(), twins.options);
        other.step(3);
        CHECK_SAME(flattened(populations_of(other, twins.options.size)), odd);
    }
}

TEST_CASE("each collision with a force and a subgrid model, on the user's descriptor") {
    for (const Collision collision :
         {Collision::bgk, Collision::trt, Collision::regularized, Collision::cumulant}) {
        Twins twins(users_descriptor(), {5, 4, 3}, {true, false, true});
        twins.options.fluid.collision = twins.plain.collision = collision;
        twins.options.fluid.smagorinsky = twins.plain.smagorinsky = 0.17;
        twins.add_force();
        Lattice lattice = twins.start();
        CHECK(twins.step(lattice, 5) < 1e-14);
    }
}

TEST_CASE("every boundary on faces and regions, in rows long enough for all threads") {
    for (const Streaming streaming : {Streaming::aa, Streaming::ab}) {
        Twins twins("D3Q19", {is_interpreted() ? 30 : 203, 12, 8}, {});
        twins.options.streaming = streaming;
        for (int face = 0; face < 5; ++face)
            twins.add_boundary(std::array{3, 4, 4, 2, 0}[face], static_cast<Face>(face));
        twins.add_boundary(1, {}, "(x-20)^2 + (y-5)^2 + z^2 < 17", [](Triple at, double) {
            return std::pow(at[0] - 20, 2) + std::pow(at[1] - 5, 2) + at[2] * at[2] < 17;
        });
        Lattice lattice = twins.start();
        CHECK(twins.step(lattice, 3) < 1e-14);
        CHECK(twins.step(lattice, 1) < 1e-14);
    }
}

TEST_CASE("typed collisions equal the built-in ones, also with a force and a subgrid model") {
    const std::vector<std::pair<Collision, std::string>> typed{
        {Collision::bgk, "f + omega*(feq - f)"},
        {Collision::bgk, "r = sum(f); vx = sum(cx*f)/r; vy = sum(cy*f)/r; cu = cx*vx + cy*vy;"
                         "(1 - omega)*f + omega*w*r*(1 + 3*cu + 4.5*cu^2 - 1.5*(vx^2 + vy^2))"},
        {Collision::trt, "n = f - feq; f - omega*(n + opposite(n))/2 - omega_odd*(n - opposite(n))/2"},
        {Collision::regularized, "p(a, b) = sum(a*b*(f - feq)); feq + (1 - omega)*w/(2*cs2^2)*"
                                 "((cx^2 - cs2)*p(cx, cx) + 2*cx*cy*p(cx, cy) + (cy^2 - cs2)*p(cy, cy))"}};
    for (const auto& [collision, formula] : typed) {
        CAPTURE(formula);
        Twins twins("D2Q9", {9, 7}, {true, false});
        twins.add_boundary(4, Face::y_high);
        twins.options.fluid.collision = formula;
        twins.plain.collision = collision;
        twins.options.fluid.smagorinsky = twins.plain.smagorinsky = 0.17;
        twins.add_force();
        Lattice lattice = twins.start();
        CHECK(twins.step(lattice, 5) < 1e-14);
    }
}

TEST_CASE("a region that depends on the time moves, and uncovers cells in its own state") {
    Twins twins("D2Q9", {20, 9}, {true, false});
    twins.add_boundary(1, {}, "abs(x - 4 - t/2) < 2 and abs(y - 4) < 2", [](Triple at, double t) {
        return std::fabs(at[0] - 4 - t / 2) < 2 && std::fabs(at[1] - 4) < 2;
    });
    Lattice lattice = twins.start();
    CHECK(lattice.streaming() == Streaming::ab);
    CHECK(lattice.fluid_cell_count() == 180 - 9);
    CHECK(twins.step(lattice, 9) < 1e-14);
    CHECK(lattice.fluid_cell_count() == 180 - 12);
}

TEST_CASE("the populations may lie in the caller's memory") {
    std::mt19937_64 random = seeded_random();
    Mirrored<double> memory("mine", {{9, 7}, 9, Layout::float_n(3, 70)}, random);
    Twins twins("D2Q9", {9, 7}, {true, false});
    twins.add_boundary(0, {}, "x == 2", [](Triple at, double) { return at[0] == 2; });
    twins.options.storage = {memory.field};
    Lattice lattice = twins.start();
    CHECK(twins.step(lattice, 4) < 1e-14);
    CHECK(lattice.populations().column(0) == memory.field.column(0));
    Values stored(63 * 9);
    engine().copy(lattice.populations(),
                  Field("copy", {{9, 7}, 9, Layout::float_n(3)}, stored.data(), std::ssize(stored)));
    CHECK(stored[3 * 5 + 1] == doctest::Approx(twins.plain.f[5][1] - 1.0 / 9).epsilon(1e-12));
    CHECK(stored[3 * 2 + 1] == 0);
}

TEST_CASE("other numbers and another size compile nothing") {
    const auto run = [](double scale, Int size, Int steps) {
        Lattice lattice(engine(),
                        {.descriptor = "D2Q9",
                         .size = {size, 8},
                         .precision = Precision::f32,
                         .fluid = {.collision = Collision::trt,
                                   .viscosity = 0.1 + scale,
                                   .smagorinsky = scale,
                                   .force = {scale / 1000, 0}},
                         .initial = {1 + scale, {scale, "0.01*sin(k*x)"}},
                         .boundaries = {{.face = Face::y_high, .velocity = {scale, 0}}, {.where = "x < k"}},
                         .constants = {{"k", 2 + scale}}});
        lattice.prepare();
        lattice.step(steps);
        return lattice.velocity();
    };
    const Values first = run(0, 16, 2);
    const Int compiled = engine().statistics().compiled;
    CHECK(run(0.05, 16, 2) != first);
    CHECK(run(0.01, 37, 5).size() == 2 * 37 * 8);
    CHECK(engine().statistics().compiled == compiled);
}

TEST_CASE("a constant can change between steps") {
    Twins twins("D2Q9", {6, 5}, {true, true});
    twins.options.constants = {{"rate", 1.3}};
    twins.options.fluid.omega = "rate";
    twins.plain.omega = [](Triple, double t) { return t < 3 ? 1.3 : 0.7; };
    Lattice lattice = twins.start();
    CHECK(twins.step(lattice, 3) < 1e-14);
    lattice.set("rate", 0.7);
    CHECK(twins.step(lattice, 3) < 1e-14);
}

TEST_CASE("AA with D3Q19 in f32 holds under 78 bytes a cell") {
    const Lattice lattice(engine(), {.descriptor = "D3Q19",
                                     .size = {30, 31, 32},
                                     .precision = Precision::f32,
                                     .streaming = Streaming::aa,
                                     .fluid = {.omega = 1},
                                     .boundaries = {{.where = "x < y"}}});
    CHECK(lattice.streaming() == Streaming::aa);
    CHECK(lattice.bytes() >= 77 * lattice.cell_count());
    CHECK(lattice.bytes() < 78 * lattice.cell_count());
}

/// A flow that repeats every 8 cells is the same in a box of any such size.
void check_against_small_box(const Descriptor& descriptor, const std::vector<Int>& size,
                             Streaming streaming) {
    LatticeOptions options{.descriptor = descriptor,
                           .size = std::vector<Int>(size.size(), 8),
                           .periodic = {true, true, size.size() == 3},
                           .precision = Precision::f32,
                           .streaming = streaming,
                           .fluid = {.omega = 1.5},
                           .initial = {"m(v) = v - 8*floor(v/8); 1 + (m(x) + 3*m(y) + 7*m(z))/1000"}};
    Lattice small(engine(), options);
    options.size = size;
    Lattice large(engine(), options);
    REQUIRE(large.cell_count() * descriptor.size() > Int{1} << 32);
    for (const Int steps : {7, 1}) {
        small.step(steps);
        large.step(steps);
        const Cells last = Cells::range(large.cell_count() - 8, 8);
        CHECK_SAME(large.make_functor("f").values(last),
                   small.make_functor("f").values(Cells::range(small.cell_count() - 8, 8)));
        CHECK_SAME(large.make_functor("f").values(large.list({0, large.cell_count() - 1})),
                   small.make_functor("f").values(small.list({0, small.cell_count() - 1})));
    }
    CHECK(large.make_functor("rho").reduce(Reduction::mean)[0].value.real() ==
          doctest::Approx(small.make_functor("rho").reduce(Reduction::mean)[0].value.real()).epsilon(1e-13));
}

TEST_CASE("more than 2^32 populations" * doctest::test_suite("huge")) {
    check_against_small_box("D3Q19", {616, 608, 608}, Streaming::aa);
    check_against_small_box("D3Q19", {616, 608, 608}, Streaming::multistep);
}

TEST_SUITE_END();

} // namespace
} // namespace kiln::test
