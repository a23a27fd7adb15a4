// diff, and the explanation of values that are not finite.
#include <numbers>

#include "random_formula.hpp"

namespace kiln::test {
namespace {

/// Where differences at two steps agree with each other, diff must agree with them. Returns how often they
/// did.
int check_against_differences(const std::string& text, const std::string& name, std::mt19937_64& random,
                              int count) {
    INFO("diff(", text, ", ", name, ")");
    const std::size_t varied = std::ranges::find(random_variables, name) - random_variables.begin();
    std::array<std::vector<double>, 4> in;
    for (auto& column : in) {
        for (int n = 0; n < count; ++n)
            column.push_back(std::uniform_real_distribution(-1.0, 1.0)(random) * (n % 2 == 0 ? 1 : 4));
    }
    const Formula formula = engine().formula(text, random_variables);
    const std::vector<double> slopes = engine()
                                           .formula(fmt::format("diff({}, {})", text, name), random_variables)
                                           .evaluate({in[0], in[1], in[2], in[3]});
    int compared = 0;
    for (int n = 0; n < count; ++n) {
        const auto at = [&](double step) {
            Point<double> p{in[0][n], in[1][n], in[2][n], in[3][n]};
            p[varied] += step;
            return formula(p[0], p[1], p[2], p[3]);
        };
        const auto difference = [&](double h) {
            return (8 * (at(h) - at(-h)) - (at(2 * h) - at(-2 * h))) / (12 * h);
        };
        const double fine = difference(0x1p-13);
        const double scale = std::fabs(fine) + 1e-2 * std::fabs(at(0)) + 1e-2;
        if (!std::isfinite(scale) || !(std::fabs(difference(0x1.7p-11) - fine) < 1e-7 * scale)) continue;
        // An overflow on the way, as in 1/(1/0), may leave a finite value but no finite derivative.
        if (!std::isfinite(slopes[n])) continue;
        ++compared;
        CHECK_MESSAGE(std::fabs(slopes[n] - fine) < 1e-5 * scale,
                      fmt::format("{} and {} at {}, {}, {}, {}", slopes[n], fine, in[0][n], in[1][n],
                                  in[2][n], in[3][n]));
    }
    return compared;
}

double at(const std::string& text, double x, double y = 0) {
    return engine().formula(text, {"x", "y"}, {{"a", 3}}).evaluate({std::array{x}, std::array{y}})[0];
}

} // namespace

TEST_SUITE_BEGIN("backend");

TEST_CASE("diff of each function and operator agrees with finite differences, and so does its own") {
    std::vector<std::string> texts{"x+y",   "x-y", "x*y",  "x/y",     "x^y",         "-x",
                                   "x^0.5", "x^7", "x^-3", "y*(x<y)", "x*(x and y)", "x*(x or y)"};
    for (const std::string& name : builtin_functions()) {
        for (const char* const arguments : {"(x)", "(x,y)", "(x,y,z)"}) {
            if (error_of([&] { return engine().formula(name + arguments, random_variables); }) == "no error")
                texts.push_back(name + arguments);
        }
    }
    CHECK(texts.size() == 12 + builtin_functions().size());
    auto random = seeded_random();
    for (const std::string& text : texts) {
        for (const std::string& name : free_names(text).values) {
            CHECK_MESSAGE(check_against_differences(text, name, random, 100) > 10, text);
            if (!on_gpu())
                CHECK_MESSAGE(check_against_differences(fmt::format("diff({}, {})", text, name), name, random,
                                                        100) > 10,
                              text);
        }
    }
}

TEST_CASE("diff of random formulas agrees with finite differences") {
    auto random = seeded_random();
    const int formulas = on_gpu() ? 20 : 120;
    int compared = 0;
    for (int n = 0; n < formulas;) {
        const std::string text = n % 3 == 0 ? random_real_formula(random, 4).text
                                            : random_library_formula(random, 2, library_names());
        if (contains(text, "e+300") || contains(text, "e-310"))
            continue; // A step would be lost beside these.
        compared += check_against_differences(text, random_variables[n++ % 4], random, 40);
    }
    CHECK(compared > formulas * 40 / 3);
}

TEST_CASE("diff goes by a name, whatever value that has") {
    CHECK(at("diff(a*x^2, a)", 2) == 4);
    CHECK(at("f(p, q) = diff(p*q, p); f(x, x)", 5) == 5);
    CHECK(at("f(p) = diff(p^3, p); f(2)", 0) == 12);
    CHECK(at("f(p) = diff(p^3, p); diff(f(2*x), x)", 1) == 24);
    CHECK(at("b = 3; c = b^2; diff(c + 3*x, b)", 1) == 6);
    CHECK(at("r = 2*x; diff(r^2 + x, r) + diff(r^2, x)", 1) == 4 + 8);
    CHECK(at("x = x + 1; diff(x^2, x)", 1) == 4);
    CHECK(at("diff(diff(x^2*y^3, x), y)", 2, 3) == 108);
    CHECK(at("diff = 2; diff*x", 4) == 8);
    CHECK(engine().formula("diff(sin(x), x)", {"x"}, {}, {.float_arithmetic = true})(1) ==
          doctest::Approx(std::cos(1)));
    CHECK(engine().formula("diff(x^a, a)", {"x"}, {{"a", 2}}, {.frozen = {"a"}})(3) ==
          doctest::Approx(9 * std::log(3)));
}

TEST_CASE("diff at the edges of domains") {
    CHECK(at("diff(sqrt(max(x, 0)), x)", -1) == 0);
    CHECK(at("diff(if(x > 0, log(x), 1) + x, x)", -1) == 1);
    CHECK(at("diff(sqrt(y) + x, x)", 1, 0) == 1);
    CHECK(at("diff(x^a, x)", -2) == 12);
    CHECK(at("diff(x^y, x)", 0, 0) == 0);
    CHECK(at("diff(x^y, y)", 0, 2) == 0);
    CHECK(at("diff(sqrt(x), x)", 0) == inf);
    CHECK(at("diff(abs(x), x)", 0) == 0);
    CHECK(std::isnan(at("diff(diff(abs(x)^2, x), x)", 0)));
    CHECK(at("diff(exp(-sqrt(x^2 + y^2)^2) + hypot(x, y), x)", 0) == 0);
    CHECK(std::isnan(at("diff(diff(exp(-sqrt(x^2 + y^2)^2), x), x)", 0)));
    CHECK(at("diff(tanh(x), x)", 30) == doctest::Approx(4 * std::exp(-60)).scale(0));
    CHECK(at("diff(comp_ellint_1(x), x)", 0) == 0);
    for (const std::string name : {"comp_ellint_1", "comp_ellint_2"}) {
        const std::string text = "diff(" + name + "(x), x)";
        CHECK(at(text, 0.02 - 1e-14) == doctest::Approx(at(text, 0.02 + 1e-14)).scale(0).epsilon(1e-10));
    }
}

TEST_CASE("polygamma has its known values") {
    using std::numbers::egamma;
    using std::numbers::pi;
    const auto near = [](double value) { return doctest::Approx(value).scale(0).epsilon(1e-14); };
    CHECK(at("digamma(x)", 1) == near(-egamma));
    CHECK(at("digamma(x)", -0.25) == near(4 - egamma + pi / 2 - 3 * std::log(2)));
    CHECK(at("polygamma(1, x)", 1) == near(pi * pi / 6));
    CHECK(at("polygamma(1, x)", -0.5) == near(pi * pi / 2 + 4));
    CHECK(at("polygamma(3, x)", 0.5) == near(std::pow(pi, 4)));
    CHECK(at("polygamma(2, x)", 1e6) == near(-1e-12 - 1e-18 - 0.5e-24));
    CHECK(std::isnan(at("digamma(x)", -2)));
    CHECK(std::isnan(at("polygamma(33, x)", 2)));
}

TEST_CASE("diff in a lattice's formulas") {
    LatticeOptions options{.descriptor = "D2Q9", .size = {4, 4}};
    options.fluid.omega = 1;
    options.initial.velocity = {"diff(1e-3*x*y^2, y)", 0};
    const Lattice lattice(engine(), options);
    CHECK(lattice.make_functor("ux").values()[2 + 4 * 3] == doctest::Approx(0.012));
    CHECK(lattice.make_functor("diff(rho*ux^2, ux)").values()[2 + 4 * 3] == doctest::Approx(0.024));
    CHECK_FAILS(lattice.make_functor("diff(ux, t)"), "the derivative of 'ux' by 't' is not known");
    CHECK_FAILS(lattice.make_functor("b = 2; diff(sum(b*f), b)"), "the derivative of 'sum' is not known");
}

TEST_SUITE_END();

TEST_SUITE_BEGIN("errors");

TEST_CASE("diff refuses what it cannot know") {
    CHECK_FAILS(at("diff(x^2, 2*x)", 1), "column 1: the second argument of 'diff' is the name of");
    CHECK_FAILS(at("diff(x, pi)", 1), "the second argument of 'diff'");
    CHECK_FAILS(at("diff(x)", 1), "takes 2 arguments");
    CHECK_FAILS(engine().integer_formula("diff(n, n)", {"n"}), "not available in integer formulas");
    const FormulaOptions options{.functions = {AppFunction::of("twice", +[](double v) { return 2 * v; })}};
    CHECK_FAILS(engine().formula("diff(twice(x), x)", {"x"}, {}, options),
                "the derivative of 'twice' is not known");
    CHECK(engine().formula("diff(x*twice(y), x)", {"x", "y"}, {}, options)(1, 4) == 8);
    std::string text = "u = tan(x*sin(x))/cos(x);";
    for (int n = 0; n < 200; ++n) text += "u = diff(u, x);";
    CHECK_FAILS(at(text + "u", 1), "derivatives expand to more than");
}

TEST_CASE("explain names the subexpression where a NaN or an infinity arises") {
    const auto explain = [](const char* text, double x) {
        return engine().formula(text, {"x"}, {{"big", inf}}).explain({x});
    };
    CHECK(explain("1 + log(x)", 2) == "");
    CHECK(explain("1 + log(x - 2)", 1) ==
          "line 1, column 5: log(x - 2) is log(-1), which is NaN\n  1 + log(x - 2)\n      ^");
    CHECK_HAS(explain("f(r) = 2/(r*r);\nsqrt(f(x - 1))", 1),
              "line 1, column 9: 2/(r*r) is 2/0, which is infinite");
    CHECK_HAS(explain("if(x > 0, log(-x), sqrt(x))", -4), "sqrt(x) is sqrt(-4)");
    CHECK_HAS(explain("exp(-1/x^2) + (x - 1)^1.5", 0), "(x - 1)^1.5 is (-1)^1.5");
    CHECK_HAS(explain("x + 0/0", 1), "0/0 is NaN");
    CHECK_HAS(explain("x + 1e400", 1), "1e400 is infinite");
    CHECK_HAS(explain("diff(sqrt(x), x)", 0), "diff(sqrt(x), x) is infinite");
    CHECK(explain("-(-big)*x", 1) == "'big' is infinite as given");
    const std::string masked = explain("(x > 0)*log(x)", 0);
    CHECK_HAS(masked, "(x > 0)*log(x) is 0*(-inf), which is NaN");
    CHECK_HAS(masked, "log(x) is log(0), which is infinite");
    CHECK_HAS(engine().formula("[x, x*x]", {"x"}, {}, {.float_arithmetic = true}).explain({1e30}, 1),
              "x*x is 1.0000000150474662e+30*");

    auto random = seeded_random();
    for (int n = 0; n < 300; ++n) {
        const Formula formula =
            engine().formula(random_library_formula(random, 2, library_names()), random_variables);
        const std::vector<double> p = mixed_values(random, 4);
        CHECK(formula.explain({p[0], p[1], p[2], p[3]}).empty() ==
              std::isfinite(formula(p[0], p[1], p[2], p[3])));
    }
}

TEST_CASE("free_names lists what a formula takes from outside") {
    const FreeNames names = free_names("f(a) = a*b; c = sin(a); x = x + c; [f(x), g(pi)]");
    CHECK(names.values == std::vector<std::string>{"b", "a", "x", "pi"});
    CHECK(names.functions == std::vector<std::string>{"sin", "g"});
}

TEST_SUITE_END();

} // namespace kiln::test
