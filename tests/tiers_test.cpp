// Mode::automatic, compiling ahead, and one engine in many threads.
#include <thread>

#include "random_formula.hpp"

namespace kiln::test {
namespace {

using Values = std::vector<double>;

Engine automatic_engine(const std::filesystem::path& cache = {}) {
    return Engine({.backend = options_under_test().backend, .cache = {cache}});
}

TEST_SUITE_BEGIN("embed");

TEST_CASE("one-off work compiles nothing, and has the bits of compiled code") {
    auto random = seeded_random();
    const Engine automatic = automatic_engine();
    for (int trial = 0; trial < (on_gpu() ? 24 : 80); ++trial) {
        const std::string text = trial % 2 == 0
                                     ? random_real_formula(random, 2 + trial % 5).text
                                     : random_library_formula(random, 1 + trial % 3, library_names());
        INFO(text);
        const Values x = mixed_values(random, 120);
        const std::vector<float> y(120, 0.3F);
        const Formula first = automatic.formula(text, random_variables);
        const Formula second = engine().formula(text, random_variables);
        const std::vector<Input> inputs =
            trial % 3 == 0 ? std::vector<Input>{Axis{-2, 1, 6}, Axis{0, 3, 5}, x, Axis{1, 2, 4}}
                           : std::vector<Input>{x, y, ConstArray(&x[119], 120, -1), x[7]};
        CHECK_SAME(first.evaluate(inputs), second.evaluate(inputs));
        if (!on_gpu())
            CHECK(same_bits(first.reduce(Reduction::sum, inputs).value.real(),
                            second.reduce(Reduction::sum, inputs).value.real()));
    }
    CHECK(automatic.statistics().compiled == 0);
}

TEST_CASE("a formula is compiled once it is large or frequent, and soon fetched if it is cached") {
    const TemporaryDirectory directory;
    const auto calls_until_loaded = [&](const Engine& own, const std::string& text) {
        const Formula formula = own.formula(text, {"x"});
        int calls = 0;
        for (; own.statistics().compiled + own.statistics().cache_hits == 0 && calls < 100; ++calls)
            CHECK(formula.evaluate({Axis{1, 2, 2}}) == Values{2, 6});
        return calls;
    };
    CHECK(calls_until_loaded(automatic_engine(directory.path()), "x*x + x") == 32);
    const Engine later = automatic_engine(directory.path());
    CHECK(calls_until_loaded(later, "x*x + x") == 2);
    CHECK(later.statistics().compiled == 0);

    const Engine fresh = automatic_engine();
    const std::int64_t many = on_gpu() ? std::int64_t{1} << 33 : 1 << 20;
    CHECK(fresh.formula("1", {"x"}).reduce(Reduction::sum, {Axis{0, 1, many}}).value.real() == many);
    CHECK(fresh.statistics().compiled == 1);
}

TEST_CASE("many formulas are prepared at once") {
    const Engine own = automatic_engine();
    std::vector<Preparation> calls;
    for (int n = 2; n < 8; ++n)
        calls.push_back({own.formula(fmt::format("x*{}", n), {"x"}), {Axis{0, 1, 2}}, Reduction::max});
    calls.insert(calls.begin(), {calls[0].formula, {}, std::vector<Array>(1)});
    CHECK_FAILS(prepare(calls), "but was given 0 inputs");
    CHECK(own.statistics().compiled == 6);
    CHECK(calls.back().formula.reduce(Reduction::max, {Axis{0, 3, 5}}).value.real() == 21);
    CHECK(own.statistics().compiled == 6);
}

TEST_CASE("many threads share an engine and a formula through both tiers") {
    const Engine own = automatic_engine();
    const Formula shared = own.formula("x*x - t", {"x", "t"});
    std::atomic<int> wrong = 0;
    {
        std::vector<std::jthread> threads;
        threads.reserve(8);
        for (int t = 0; t < 8; ++t) {
            threads.emplace_back([&, t] {
                const Formula mine = own.formula(fmt::format("x + {}", t % 3), {"x"});
                for (int call = 0; call < 40; ++call) {
                    wrong += shared.evaluate({Axis{1, 3, 2}, t}) == Values{1.0 - t, 9.0 - t} ? 0 : 1;
                    wrong += mine.evaluate({Values{1.0 * call}})[0] == call + t % 3 ? 0 : 1;
                }
            });
        }
    }
    CHECK(wrong == 0);
    CHECK(own.statistics().compiled == 4);
}

TEST_SUITE_END();

} // namespace
} // namespace kiln::test
