// Executors, native pointers and the app's kernels, as far as they are alike.
#include <algorithm>
#include <thread>

#include "embed_support.hpp"
#include "random_formula.hpp"

namespace kiln::test {
namespace {

using Values = std::vector<double>;

Values plain(const std::vector<std::optional<double>>& values) {
    Values all;
    for (const auto& value : values) all.push_back(value.value_or(-12345));
    return all;
}

std::vector<Values> random_points(std::mt19937_64& random) {
    std::vector<Values> points(200);
    for (Values& point : points) point = mixed_values(random, 4);
    return points;
}

int calls = 0;
double counted(double step) { return calls += static_cast<int>(step); }
double digits(double a, double b, double c, double d) { return 1000 * a + 100 * b + 10 * c + d; }

const Engine& host_engine() {
    static const Engine instance({.backend = Backend::host, .cache = {}});
    return instance;
}

TEST_SUITE_BEGIN("embed");

TEST_CASE("random arithmetic has the bits of plain C++ in each way") {
    auto random = seeded_random();
    for (int trial = 0; trial < (on_gpu() ? 12 : 300); ++trial) {
        const auto made = random_real_formula(random, 2 + trial % 5);
        INFO(made.text);
        const std::vector<Values> points = random_points(random);
        Values expected;
        for (const Values& p : points) expected.push_back(made.value({p[0], p[1], p[2], p[3]}));
        const Formula formula = engine().formula(made.text, padded(random_variables));
        for (const Way way : ways()) CHECK_SAME(plain(values_by(way, formula, points)), expected);

        // The last variable as a constant.
        std::vector<Values> fixed = points;
        for (std::size_t i = 0; i < fixed.size(); ++i)
            expected[i] = made.value({fixed[i][0], fixed[i][1], fixed[i][2], points[0][3]});
        const Formula with_constant =
            engine().formula(made.text, padded({"x", "y", "z"}), {{"w", points[0][3]}});
        for (const Way way : ways()) CHECK_SAME(plain(values_by(way, with_constant, fixed)), expected);
    }
}

TEST_CASE("random integer formulas have their values and their failures in each way") {
    auto random = seeded_random();
    for (int trial = 0; trial < (on_gpu() ? 8 : 150); ++trial) {
        const auto made = random_integer_formula(random, 2 + trial % 3);
        INFO(made.text);
        std::vector<std::vector<std::int64_t>> points(100);
        std::vector<std::optional<std::int64_t>> expected;
        for (auto& p : points) {
            for (int n = 0; n < 4; ++n)
                p.push_back(static_cast<std::int64_t>(random()) >> (random() % 3 == 0 ? random() % 64 : 61));
            expected.push_back(made.value({p[0], p[1], p[2], p[3]}));
        }
        const IntegerFormula formula = engine().integer_formula(made.text, padded(random_variables));
        for (const Way way : ways()) CHECK((values_by(way, formula, points) == expected));
    }
}

TEST_CASE("each function is within a few ulps in each way, also in float") {
    const std::vector<std::string> names = library_names();
    for (std::size_t first = 0; first < names.size(); first += 14) {
        std::string text = "0";
        std::vector<Values> points;
        for (const std::string& name :
             std::span(names).subspan(first, std::min<std::size_t>(14, names.size() - first))) {
            const bool is_unary = error_of([&] { return engine().formula(name + "(1)"); }) == "no error";
            const char* const arguments =
                name == "fma" ? "x, z, 3" : (name == "acosh" ? "1 + x" : (is_unary ? "x" : "2 + x, z"));
            text = fmt::format("if(y == {}, {}({}), {})", points.size(), name, arguments, text);
            points.push_back({0.3, static_cast<double>(points.size()), 0.7});
        }
        INFO(text);
        for (const bool is_float : {false, true}) {
            const Formula formula =
                engine().formula(text, padded({"x", "y", "z"}), {}, {.float_arithmetic = is_float});
            const Formula reference =
                engine().formula(text, {"x", "y", "z"}, {}, {.float_arithmetic = is_float});
            for (const Way way : ways()) {
                const Values values = plain(values_by(way, formula, points));
                for (std::size_t i = 0; i < points.size(); ++i) {
                    const double expected = reference(0.3, points[i][1], 0.7);
                    CHECK(std::fabs(values[i] - expected) <= (is_float ? 4e-6 : 1e-11) * std::fabs(expected));
                    CHECK((!is_float || values[i] == static_cast<float>(values[i])));
                }
            }
        }
    }
}

TEST_CASE("an executor is plain data, with any number of outputs, and takes long formulas") {
    static_assert(std::is_trivially_copyable_v<Executor<3>> && sizeof(Executor<3>) <= 24);
    CHECK(std::isnan(Executor<1>()(1)));
    CHECK_FALSE(static_cast<bool>(Executor<1>()));

    Formula pair = engine().formula("r = hypot(x, y); [x/r, a*y/r, 7, y]", {"x", "y"}, {{"a", 2}});
    const Bytecode before(pair);
    pair.set("a", 10);
    const Bytecode after(pair);
    std::array<double, 4> out{};
    CHECK(before.executor<2>().evaluate(std::array{3.0, 4.0}.data(), out.data()));
    CHECK(out == std::array{0.6, 1.6, 7.0, 4.0});
    CHECK(after.executor<2>().evaluate(std::array{3.0, 4.0}.data(), out.data()));
    CHECK(out[1] == 8);
    CHECK_FAILS(after.executor<3>(), "has 2 variables (x, y), but the executor takes 3");
    CHECK_FAILS((after.executor<2, std::int64_t>()), "its executor's type is double");

    std::string terms = "0";
    std::string locals;
    std::string total = "0";
    for (int n = 1; n < 20'000; ++n) terms += fmt::format(" + x*{}", n);
    for (int n = 0; n < 100; ++n) {
        locals += fmt::format("a{0} = x + {0};", n);
        total += fmt::format(" + a{}", n);
    }
    const Bytecode long_sum(engine().formula("if(x > 0, " + terms + ", -1)", {"x"}));
    CHECK(long_sum.executor<1>()(1) == 19'999.0 * 10'000);
    CHECK(long_sum.executor<1>()(0) == -1);
    const Bytecode wide(engine().formula(locals + total, {"x"}));
    CHECK_FAILS(wide.executor<1>(), fmt::format("ask for executor<1, double, {}>()", wide.slots()));
    CHECK(wide.executor<1, double, 128>()(1) == 5050);
}

TEST_CASE("the app's functions are called once for each call that is reached") {
    const FormulaOptions options{
        .functions = {AppFunction::of("next", counted), AppFunction::of("digits", digits)}};
    const Formula formula = host_engine().formula(
        "f(s) = next(s); if(x > 0, digits(f(1), f(1), x, 7), next(100))", {"x"}, {}, options);
    const Bytecode code(formula);
    calls = 0;
    CHECK(code.executor<1>()(5) == 1257);
    CHECK(formula(5) == 3457);
    CHECK(code.executor<1>()(0) == 104);
    CHECK_FAILS(formula.evaluate({Axis{0, 1, 2}}), "runs only at single points and in executors");
    CHECK_FAILS(NativeFunction(formula), "runs only at single points and in executors");
    CHECK_FAILS(host_engine().formula("next(1, 2)", {}, {}, options), "'next' takes 1 argument, not 2");
    CHECK_FAILS(host_engine().formula("nxt(1)", {}, {}, options), "did you mean 'next'");
    CHECK_FAILS(host_engine().integer_formula("1", {}, {}, options), "an integer formula cannot call");
    CHECK_FAILS(host_engine().formula("1", {}, {}, {.functions = {AppFunction::of("hypot", counted)}}),
                "it is built in");
    if (on_gpu())
        CHECK_FAILS(Bytecode(engine().formula("next(1)", {}, {}, options)), "has no address on the GPU");
}

TEST_CASE("a native pointer is checked and cached, and has constants of its own") {
    const TemporaryDirectory directory;
    EngineOptions options = options_under_test();
    options.cache.directory = directory.path() / "cache";
    for (const int compiles : {1, 0}) {
        const Engine own(options);
        const Formula formula = own.formula("[a*sin(x), log(y)/a]", {"x", "y"}, {{"a", 2}});
        NativeFunction first(formula);
        const NativeFunction second(formula);
        first.set("a", 4);
        CHECK(own.statistics().compiled == compiles);
        std::array<double, 2> out{};
        std::thread([&] { first.pointer<bool(double, double, double*)>()(1, 3, out.data()); }).join();
        CHECK(out == std::array{4 * engine().formula("sin(1)")(), engine().formula("log(3)")() / 4});
        second.pointer<bool(double, double, double*)>()(1, 3, out.data());
        CHECK(out[0] == 2 * engine().formula("sin(1)")());
        CHECK_FAILS(first.pointer<double(double, double)>(), "has the type bool(double, double, double*)");
        CHECK_FAILS(first.set("b", 1), "has no constant 'b'");
    }
}

TEST_SUITE_END();

} // namespace
} // namespace kiln::test
