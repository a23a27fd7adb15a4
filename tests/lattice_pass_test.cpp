// Several steps at once: in tiles, in a wavefront, and in one launch.
#include <omp.h>

#include "api/engine_state.hpp"
#include "cuda/tiles.hpp"
#include "lattice_twins.hpp"

namespace kiln::test {
namespace {

Values populations(const Lattice& lattice) { return lattice.make_functor("f").values(); }

/// Takes each count of steps in turn, beside single steps.
void check_against_single_steps(Lattice& lattice, LatticeOptions options, std::initializer_list<Int> counts) {
    options.streaming = Streaming::aa;
    Lattice one(engine(), options);
    for (const Int steps : counts) {
        CAPTURE(steps);
        lattice.step(steps);
        one.step(steps);
        CHECK_SAME(populations(lattice), populations(one));
    }
}

TEST_SUITE_BEGIN("lattice");

TEST_CASE("several steps a pass have the bits of one, on any number of threads") {
    std::mt19937_64 random = seeded_random();
    const int usual_threads = omp_get_max_threads();
    for (int trial = 0; trial < (on_gpu() ? 4 : (is_interpreted() ? 1 : 14)); ++trial) {
        CAPTURE(trial);
        Twins twins = random_twins(random);
        std::vector<Int>& size = twins.options.size;
        // The longest rows cut a plane into tiles.
        size = size.size() == 2 ? std::vector{between(random, 3, 200), between(random, 20, 300)}
                                : std::vector{trial % 4 == 3 ? 700 : between(random, 1, 70),
                                              between(random, 1, 60), between(random, 4, 50)};
        twins.options.precision = one_of(random, {Precision::f32, Precision::f64});
        const Int steps = between(random, 2, 19);
        omp_set_num_threads(static_cast<int>(between(random, 1, 4)));
        twins.options.streaming = Streaming::multistep;
        Lattice several(engine(), twins.options);
        several.step(trial % 2);
        several.step(steps);
        omp_set_num_threads(usual_threads);
        twins.options.streaming = Streaming::ab;
        Lattice one(engine(), twins.options);
        one.step(steps + trial % 2);
        CHECK_SAME(several.make_functor("f").values(), one.make_functor("f").values());
    }
}

TEST_CASE("several steps a pass through a channel with every kind of boundary") {
    for (const auto& [descriptor, precision] : std::vector<std::pair<Descriptor, Precision>>{
             {"D3Q19", Precision::f32}, {"D3Q15", Precision::f64}, {"D2Q9", Precision::f32}}) {
        SUBCASE(descriptor.name().c_str()) {
            Twins twins(
                descriptor,
                descriptor.dimensions() == 3 ? std::vector<Int>{41, 17, 16} : std::vector<Int>{270, 31}, {});
            for (int face = 0; face < 4; ++face)
                twins.add_boundary(std::array{3, 4, 0, 2}[face], static_cast<Face>(face));
            twins.add_boundary(1, {}, "(x-31)^2 + (y-9)^2 + z^2 < 17");
            twins.options.precision = precision;
            twins.options.streaming = Streaming::multistep;
            Lattice several(engine(), twins.options);
            REQUIRE(several.steps_a_pass() > 1);
            check_against_single_steps(several, twins.options, {7, 8, 6});
        }
    }
}

TEST_CASE("passes in place take little more memory than AA, and have its bits") {
    for (const auto& [descriptor, is_periodic] :
         std::vector<std::pair<Descriptor, bool>>{{"D3Q19", true}, {"D3Q15", false}, {"D2Q9", true}}) {
        SUBCASE(descriptor.name().c_str()) {
            const bool is_flat = descriptor.dimensions() == 2;
            const Int planes = is_interpreted() ? 20 : 211;
            Twins twins(descriptor,
                        is_flat ? std::vector<Int>{61, 2 * planes} : std::vector<Int>{35, 11, planes},
                        {false, is_periodic, is_periodic && !is_flat});
            twins.add_force();
            twins.add_boundary(1, {}, "sin(7*x + 3*y + z) > 0.95");
            twins.options.precision = Precision::f32;
            twins.options.streaming = Streaming::aa;
            const Int least = Lattice(engine(), twins.options).bytes();
            twins.options.streaming = Streaming::multistep;
            twins.options.spare_bytes = least / 2;
            Lattice several(engine(), twins.options);
            CHECK(several.steps_a_pass() > 1);
            CHECK(several.bytes() < least + least / 5);
            check_against_single_steps(several, twins.options, {6, 7, 13, 3});

            twins.options.spare_bytes = 0;
            if (on_gpu())
                CHECK_FAILS(Lattice(engine(), twins.options), "beside the populations, but may take 0");
            twins.options.spare_bytes = -1;
            CHECK_FAILS(Lattice(engine(), twins.options), "spare_bytes: it is -1");
        }
    }
}

TEST_CASE("small boxes have the bits of single steps") {
    std::mt19937_64 random = seeded_random();
    for (int trial = 0; trial < (is_interpreted() ? 1 : 4); ++trial) {
        CAPTURE(trial);
        Twins twins = random_twins(random);
        twins.options.size[1] *= is_interpreted() ? 1 : 1 + 9 * trial;
        twins.options.precision = one_of(random, {Precision::f32, Precision::f64});
        if (trial == 3) twins.options.layout = Layout::tiled();
        Lattice lattice(engine(), twins.options);
        check_against_single_steps(lattice, twins.options, {1, 4, is_interpreted() ? 3 : 131, 2});
    }
}

TEST_CASE("a divergence within a pass is found at its own step and cell") {
    LatticeOptions options{.descriptor = "D2Q9",
                           .size = {40, 30},
                           .periodic = {true, true},
                           .fluid = {.omega = 1, .force = {"(t == 8)*(x == 31)*(y == 7)*10", 0}}};
    for (const Streaming streaming : {Streaming::automatic, Streaming::aa, Streaming::multistep}) {
        options.streaming = streaming;
        Lattice lattice(engine(), options);
        lattice.step(24);
        CHECK_FAILS(lattice.check(), "diverged at step 8, first in cell (31, 7)");
    }
}

TEST_CASE("f32 has the same bits on every back end") {
    Twins twins("D3Q19", {40, 9, 8}, {true, false, true});
    twins.options.precision = Precision::f32;
    twins.options.fluid.smagorinsky = 0.17;
    twins.options.initial = {"1 + (x > 9)*(x*y - 11*z)/2048", {"(x > 9)*(y - z)/128", 0, 0}};
    Lattice own(engine(), twins.options);
    Lattice on_host(Engine({.backend = Backend::host, .cache = {}}), twins.options);
    own.step(20);
    on_host.step(20);
    CHECK_SAME(populations(own), populations(on_host));
}

TEST_SUITE_END();

TEST_CASE("a large box starts right after its streaming is chosen" * doctest::test_suite("large")) {
    Twins twins("D3Q19", {128, 130, 126}, {true, false, true});
    twins.options.precision = Precision::f32;
    twins.add_boundary(1, Face::y_high);
    Lattice chosen(engine(), twins.options);
    CHECK(chosen.time() == 0);
    twins.options.streaming = Streaming::aa;
    Lattice one(engine(), twins.options);
    chosen.step(11);
    one.step(11);
    CHECK_SAME(chosen.velocity(), one.velocity());
}

TEST_CASE("the fastest way to step is timed once, and remembered" * doctest::test_suite("cache")) {
    const TemporaryDirectory directory;
    const detail::EngineState state({.backend = Backend::host, .cache = {}});
    Values timed;
    const auto fastest = [&](const CacheOptions& cache, std::string_view question) {
        return runtime::ModuleStore(*state.backend, cache, {}).fastest(question, 3, [&](std::size_t n) {
            return timed.emplace_back(std::array{2, 3, 1}[n]);
        });
    };
    const CacheOptions cache{.directory = directory.path() / "cache"};
    CHECK(fastest(cache, "one box") == 2);
    CHECK(fastest(cache, "one box") == 2);
    CHECK(timed.size() == 3);
    CHECK(fastest(cache, "another box") == 2);
    CHECK(fastest({}, "one box") == 0);
    CHECK(timed.size() == 6);
}

TEST_CASE("waves of tiles cover each plane of each tile once" * doctest::test_suite("lowering")) {
    std::mt19937_64 random = seeded_random();
    for (int trial = 0; trial < 200; ++trial) {
        const ir::Links links{.faces = {trial % 2 == 0 ? 0 : plain_barrier},
                              .pass = {ir::Pass::Kind::tiles, 3, 36, 14}};
        const ir::Extents box{between(random, 1, 700), between(random, 1, 400), between(random, 1, 300), 1};
        const Int first = between(random, 0, box[2] - 1);
        const Int resident = between(random, 1, 300);
        std::vector<Int> next(divide_up(box[0], 32) * divide_up(box[1], 10), first);
        bool is_in_order = true;
        for (const auto& [wave, blocks] : cuda::waves_for(links, box, first, box[2], resident)) {
            REQUIRE(blocks <= resident);
            for (unsigned item = wave.first_item; item < wave.first_item + blocks; ++item) {
                Int& plane = next.at(wave.first_tile + item % wave.tiles);
                is_in_order =
                    is_in_order && plane < box[2] && plane == first + Int{item / wave.tiles} * wave.length;
                plane = std::min<Int>(plane + wave.length, box[2]);
            }
        }
        CHECK(is_in_order);
        CHECK(std::ranges::count(next, box[2]) == std::ssize(next));
    }
}

} // namespace
} // namespace kiln::test
