// Populations in 16 bits. lattice_physics_test.cpp has their accuracy.
#include "lattice_twins.hpp"

namespace kiln::test {
namespace {

double mean(const Lattice& lattice, const std::string& formula) {
    return lattice.make_functor(formula).reduce(Reduction::mean).front().value.real();
}

LatticeOptions square(Int side) {
    return {.descriptor = "D2Q9",
            .size = {side, side},
            .periodic = {true, true},
            .precision = Precision::f16,
            .fluid = {.omega = 1}};
}

TEST_SUITE_BEGIN("lattice");

TEST_CASE("random flows in f16 are near a plain loop, with the same bits in each pattern, layout and order") {
    std::mt19937_64 random = seeded_random();
    for (int trial = 0; trial < (on_gpu() || is_interpreted() ? 3 : 12); ++trial) {
        CAPTURE(trial);
        Twins twins = random_twins(random);
        twins.options.precision = Precision::f16;
        twins.options.streaming = Streaming::aa;
        Lattice lattice = twins.start();
        CHECK(twins.step(lattice, 7) < 1e-4);

        twins.options.streaming = Streaming::multistep;
        Lattice several = twins.start();
        CHECK(twins.step(several, 7) < 1e-4);

        twins.options.streaming = one_of(random, {Streaming::aa, Streaming::ab});
        twins.options.order = one_of(random, {IndexOrder::x_fastest, IndexOrder::x_slowest});
        twins.options.layout = random_layout(random, lattice.cell_count(), twins.options.descriptor.size());
        Lattice other(engine(), twins.options);
        other.step(7);
        CHECK_SAME(flattened(populations_of(other, twins.options.size)),
                   flattened(populations_of(lattice, twins.options.size)));
    }
}

TEST_CASE("f16 takes two bytes a population, and rounds without bias") {
    LatticeOptions options = square(64);
    options.streaming = Streaming::aa;
    options.initial.density = 1.0123;
    Lattice lattice(engine(), options);
    CHECK(lattice.bytes() < 19 * lattice.cell_count());
    CHECK(std::fabs(mean(lattice, "rho") - 1.0123) < 1e-7);

    // Each of these is a hundredth of the last digit or so, and rounding to the nearest would lose them all.
    const Operator push = lattice.make_operator("collide + w*1e-7");
    for (int step = 0; step < 40; ++step) {
        push.stream();
        lattice.advance();
    }
    CHECK(std::fabs(mean(lattice, "rho") - 1.0123 - 4e-6) < 4e-7);
}

TEST_CASE("in f16 a fluid at rest stays so, and what does not fit is an error") {
    LatticeOptions options = square(8);
    options.fluid.smagorinsky = 0.1;
    Lattice lattice(engine(), options);
    lattice.step(5);
    CHECK_SAME(lattice.density(), Values(64, 1));

    for (const char* const added : {"2.5*(q == 0)", "sqrt(-rho)*(q == 3)"}) {
        const Lattice spoilt(engine(), options);
        spoilt.make_operator(fmt::format("f + if(x == 2 and y == 5, {}, 0)", added)).modify();
        CHECK_FAILS(spoilt.check(), "first in cell (2, 5)");
    }
    options.initial.density = 1000;
    CHECK_FAILS(Lattice(engine(), options), "initial.density: it is 1000, but must be below 3 in f16");
    options.fluid = {.collision = "f + omega*(w*rho - f)", .omega = 1};
    CHECK_FAILS(Lattice(engine(), options), "lattice.precision: f16 holds small departures");
}

TEST_CASE("fields of scaled halves are read, written and converted") {
    Registry fields(engine());
    const Field halves = engine().field<ScaledHalf>("h", {{37}, 3});
    const Field turned = engine().field<ScaledHalf>("g", {{37}, 3, Layout::aos()});
    for (const Field& field : {halves, turned}) fields.add(field);
    fields.formula("[i/32, 1 + 3/4096, -2^-39]").evaluate({"h"});
    engine().convert(halves, turned);
    const std::vector<Reduced> sums = fields.formula("[g.0, g.1, g.2]").reduce(Reduction::sum);
    CHECK(sums[0].value.real() == 36.0 * 37 / 2 / 32);
    CHECK(sums[1].value.real() == 37 * (1 + 1.0 / 1024));
    CHECK(sums[2].value.real() == 37 * -0x1p-39);
    CHECK_FAILS(engine().convert(halves, engine().field<float>("f", {{37}, 3})), "hold different types");
}

TEST_SUITE_END();

} // namespace
} // namespace kiln::test
