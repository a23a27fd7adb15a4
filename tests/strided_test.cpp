#include <numeric>

#include "field_support.hpp"

namespace kiln::test {
namespace {

/// An array in a random order of axes, with gaps, reversals and, if it may, axes that it does not vary along.
template <class T> struct Scattered {
    Scattered(std::mt19937_64& random, const std::vector<std::int64_t>& extents, bool broadcasts)
        : strides(extents.size()) {
        std::vector<std::size_t> order(extents.size());
        std::iota(order.rbegin(), order.rend(), 0);
        if (random() % 2 == 0) std::ranges::shuffle(order, random);
        Int size = random() % 4 == 0 ? 2 : 1;
        for (const std::size_t axis : order) {
            if (broadcasts && random() % 3 == 0) continue;
            strides[axis] = random() % 5 == 0 ? -size : size;
            origin += strides[axis] < 0 ? size * (extents[axis] - 1) : 0;
            size *= extents[axis] + (random() % 4 == 0 ? 1 : 0);
        }
        for (Int n = 0; n < size; ++n) values.push_back(static_cast<T>(random() % 200));
        field = engine().field<T>("a", {{size}});
        engine().copy(on_host(), *field);
    }

    Field on_host() { return {"a", {{std::ssize(values)}}, values.data(), std::ssize(values)}; }
    [[nodiscard]] Strided view() const {
        const Field& own = field.value(); // NOLINT(*-optional-access)
        return {static_cast<T*>(own.column(0)) + origin, element_of<T>, own.memory(), strides};
    }
    T& at(const std::vector<std::int64_t>& index) {
        return values[std::inner_product(index.begin(), index.end(), strides.begin(), origin)];
    }

    std::vector<std::int64_t> strides;
    Int origin = 0;
    std::vector<T> values;
    std::optional<Field> field;
};

TEST_SUITE_BEGIN("backend");

TEST_CASE("random strided arrays of any rank broadcast") {
    auto random = seeded_random();
    for (int trial = 0; trial < (on_gpu() ? 16 : 60); ++trial) {
        CAPTURE(trial);
        std::vector<std::int64_t> extents(trial % 8);
        for (std::int64_t& extent : extents) extent = between(random, 1, extents.size() < 4 ? 23 : 4);
        Scattered<double> x(random, extents, true);
        Scattered<std::int32_t> n(random, extents, true);
        Scattered<std::uint8_t> m(random, extents, true);
        Scattered<float> out(random, extents, false);
        const Engine own =
            trial % 2 == 0 ? engine() : Engine({.backend = options_under_test().backend, .cache = {}});
        const Formula formula =
            own.formula("sqrt(x)/3*a + floor(sqrt(n)/7*sqrt(n + 1)) - m", {"x", "n", "m", "a"});
        const std::vector<StridedInput> inputs{x.view(), n.view(), m.view(), Number(2)};
        formula.evaluate_strided(extents, inputs, {out.view()});

        double greatest = -inf;
        std::vector<std::int64_t> index(extents.size());
        for (std::size_t axis = 0; axis <= extents.size();) {
            const double value = formula(x.at(index), n.at(index), m.at(index), 2);
            out.at(index) = static_cast<float>(value);
            greatest = std::max(greatest, value);
            for (axis = 0; axis < extents.size() && ++index[axis] == extents[axis]; ++axis) index[axis] = 0;
            if (axis == extents.size()) break;
        }
        const std::vector<float> expected = out.values;
        engine().copy(out.field.value(), out.on_host()); // NOLINT(*-optional-access)
        CHECK(out.values == expected);
        CHECK(formula.reduce_strided(Reduction::max, extents, inputs)[0].real() == greatest);
    }
}

TEST_CASE("strided outputs that may overlap are refused, and interleaved ones are not") {
    Buffer<double> memory = engine().upload(std::vector<double>(60, 1));
    const Formula twice = engine().formula("2*x", {"x"});
    const auto run = [&](Int from, const std::vector<std::int64_t>& reads, Int to,
                         const std::vector<std::int64_t>& writes) {
        twice.evaluate_strided({5, 4}, {Strided{memory.data() + from, Element::f64, memory.memory(), reads}},
                               {{memory.data() + to, Element::f64, memory.memory(), writes}});
    };
    run(0, {8, 1}, 4, {8, 1});
    run(0, {8, 1}, 0, {8, 1});
    run(0, {8, 2}, 1, {8, 2});
    CHECK(memory.download()[5] == 4);
    CHECK_FAILS(run(0, {4, 1}, 1, {4, 1}), "the output may overlap the array for 'x'");
    CHECK_FAILS(run(0, {0, 1}, 0, {4, 1}), "the output may overlap the array for 'x'");
    CHECK_FAILS(run(40, {4, 1}, 0, {2, 1}), "the output may overlap itself");
    CHECK_FAILS(run(40, {4, 1}, 0, {0, 1}), "the output cannot have the strides [0, 1]");
    CHECK_FAILS(run(40, {1}, 0, {4, 1}), "has 1 strides, but there are 2 axes");
}

TEST_SUITE_END();

} // namespace
} // namespace kiln::test
