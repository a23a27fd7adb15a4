#include <numbers>
#include <numeric>
#include <sstream>

#include "plain_lattice.hpp"

namespace kiln::test {
namespace {

using Type = Boundary::Type;

double total(const Lattice& lattice, const std::string& formula, Reduction reduction = Reduction::sum) {
    return lattice.make_functor(formula).reduce(reduction).front().value.real();
}

/// The relative error of ux in the L2 norm.
double error_of_ux(const Lattice& lattice, const std::string& exact) {
    return std::sqrt(total(lattice, fmt::format("(ux - ({}))^2", exact)) /
                     total(lattice, fmt::format("({})^2", exact)));
}

TEST_SUITE_BEGIN("physics");

TEST_CASE("mass and momentum are conserved, and a force adds its own") {
    for (const Collision collision :
         {Collision::bgk, Collision::trt, Collision::regularized, Collision::cumulant}) {
        Lattice lattice(
            engine(),
            {.descriptor = "D3Q27",
             .size = {12, 10, 9},
             .periodic = {true, true, true},
             .fluid = {.collision = collision, .omega = 1.7, .smagorinsky = 0.1, .force = {0, 0, 1e-5}},
             .initial = {"1 + 0.01*sin(x*y)", {"0.05*sin(y + z)", "0.02 + 0.03*cos(x)", "0.01*sin(x*z)"}}});
        const Functor sums = lattice.make_functor("[rho, rho*ux, rho*uy, rho*uz - t*fz]");
        const std::vector<Reduced> before = sums.reduce(Reduction::mean);
        lattice.step(501);
        const std::vector<Reduced> after = sums.reduce(Reduction::mean);
        for (std::size_t n = 0; n < 4; ++n)
            CHECK(std::fabs(after[n].value.real() - before[n].value.real()) < 2e-14);
    }
}

TEST_CASE("a closed box keeps its mass, with a lid and an obstacle") {
    Lattice lattice(engine(), {.descriptor = "D3Q19",
                               .size = {14, 13, 12},
                               .fluid = {.omega = 1.5},
                               .boundaries = {{.face = Face::z_high, .velocity = {0.08, 0.03, 0}},
                                              {.where = "hypot(x - 6, y - 6) < 3 and z < 7"}}});
    lattice.step(301);
    CHECK(total(lattice, "ux", Reduction::max) > 0.04);
    CHECK(std::fabs(total(lattice, "rho", Reduction::mean) - 1) < 1e-14);
}

TEST_CASE("the Taylor-Green vortex decays with an error of second order") {
    for (const Collision collision :
         {Collision::bgk, Collision::trt, Collision::regularized, Collision::cumulant}) {
        Values errors;
        for (const Int n : {16, 32, 64}) {
            const auto size = static_cast<double>(n);
            Lattice lattice(engine(),
                            {.descriptor = "D2Q9",
                             .size = {n, n},
                             .periodic = {true, true},
                             .fluid = {.collision = collision, .viscosity = 0.05},
                             .initial = {"1 - 0.75*u0^2*(cos(2*k*x) + cos(2*k*y))",
                                         {"-u0*cos(k*x)*sin(k*y)", "u0*sin(k*x)*cos(k*y)"}},
                             .constants = {{"k", 2 * std::numbers::pi / size}, {"u0", 0.64 / size}}});
            lattice.step(n * n / 4);
            errors.push_back(error_of_ux(lattice, "-u0*cos(k*x)*sin(k*y)*exp(-0.1*k^2*t)"));
        }
        CHECK(errors.back() < 2e-3);
        for (const std::size_t n : {0, 1}) CHECK(std::fabs(std::log2(errors[n] / errors[n + 1]) - 2) < 0.15);
    }
}

TEST_CASE("Poiseuille flow from an inlet to an outlet, in every cell") {
    for (const Collision collision : {Collision::bgk, Collision::trt, Collision::regularized}) {
        const std::string profile = "0.01*4*(y + 0.5)*(31.5 - y)/32^2";
        Lattice lattice(engine(),
                        {.descriptor = "D2Q9",
                         .size = {64, 32},
                         .fluid = {.collision = collision, .viscosity = 0.1},
                         .boundaries = {{.type = Type::inlet, .face = Face::x_low, .velocity = {profile, 0}},
                                        {.type = Type::outlet, .face = Face::x_high}}});
        lattice.step(15'000);
        CHECK(total(lattice, fmt::format("hypot(ux - {}, uy)/0.01", profile), Reduction::max) < 0.01);
        const Values density = lattice.density();
        const double gradient = (density[lattice.site(16, 16)] - density[lattice.site(48, 16)]) / 3 / 32;
        CHECK(gradient / (8 * 0.1 * 0.01 / (32 * 32)) == doctest::Approx(1).epsilon(0.005));
    }
}

TEST_CASE("an outlet is stable from thick fluids to thin ones") {
    for (const double omega : {0.3, 0.6, 1.0, 1.5, 1.9}) {
        for (const Collision collision :
             {Collision::bgk, Collision::trt, Collision::regularized, Collision::cumulant}) {
            CAPTURE(omega);
            CAPTURE(collision);
            Lattice lattice(engine(), {.descriptor = "D2Q9",
                                       .size = {24, 12},
                                       .fluid = {.collision = collision, .omega = omega},
                                       .boundaries = {{.type = Type::inlet,
                                                       .face = Face::x_low,
                                                       .velocity = {"0.01*(1 + sin(y))", 0}},
                                                      {.type = Type::outlet, .face = Face::x_high}}});
            lattice.step(10'000);
            CHECK(total(lattice, "rho*ux*(x == 20)") / total(lattice, "rho*ux*(x == 3)") ==
                  doctest::Approx(1).epsilon(0.002));
        }
    }
}

TEST_CASE("in f32, a slow channel is right with the built-in BGK and with typed ones") {
    const auto error = [](const std::variant<Collision, std::string>& collision, const Expression& omega) {
        Lattice lattice(engine(), {.descriptor = "D2Q9",
                                   .size = {1, 64},
                                   .periodic = {true, false},
                                   .precision = Precision::f32,
                                   .fluid = {.collision = collision, .omega = omega, .force = {"g", 0}},
                                   .constants = {{"g", 1e-4 * 8 / 6 / (64 * 64)}}});
        lattice.step(40'000);
        return error_of_ux(lattice, "3*g*((y + 0.5)*(63.5 - y) + 1/12)");
    };
    const double built_in = error(Collision::bgk, 1);
    CHECK(built_in < 3e-4);
    CHECK(error("f + omega*(feq - f)", 1) <= built_in);
    CHECK(error("r = sum(f); vx = sum(cx*f)/r; vy = sum(cy*f)/r; cu = cx*vx + cy*vy;"
                "(1 - omega)*f + omega*w*r*(1 + 3*cu + 4.5*cu^2 - 1.5*(vx^2 + vy^2))",
                "1 + 1e-6*y") < 3e-4);
}

TEST_CASE("in f16, a slow channel is within 1% of f64") {
    for (const double speed : {0.05, 1e-4}) {
        LatticeOptions options{.descriptor = "D2Q9",
                               .size = {4, 128},
                               .periodic = {true, false},
                               .fluid = {.omega = 1, .force = {speed * 8 / 6 / (128 * 128), 0}}};
        const auto velocity = [&] {
            Lattice lattice(engine(), options);
            lattice.step(100'000);
            return lattice.velocity();
        };
        const Values exact = velocity();
        CHECK(std::ranges::max(exact) == doctest::Approx(speed).scale(0).epsilon(0.001));
        options.precision = Precision::f16;
        for (const Streaming streaming : {Streaming::aa, Streaming::multistep}) {
            options.streaming = streaming;
            Values error = velocity();
            std::ranges::transform(error, exact, error.begin(), std::minus());
            const auto square = [](const Values& v) {
                return std::inner_product(v.begin(), v.end(), v.begin(), 0.0);
            };
            CHECK(std::sqrt(square(error) / square(exact)) < 0.01);
        }
    }
}

TEST_CASE("in f32, the momentum does not drift") {
    const std::vector<std::pair<Descriptor, Collision>> methods{
        {"D2Q9", Collision::bgk},          {"D3Q15", Collision::trt}, {"D3Q19", Collision::bgk},
        {"D3Q19", Collision::regularized}, {"D3Q27", Collision::trt}, {"D3Q27", Collision::cumulant}};
    for (const auto& [descriptor, collision] : methods) {
        for (const double omega : {1.6, 1.83, 1.97}) {
            CAPTURE(descriptor.name());
            CAPTURE(collision);
            LatticeOptions options{.descriptor = descriptor,
                                   .size = {128, 2, 1},
                                   .periodic = {true, true, descriptor.dimensions() == 3},
                                   .precision = Precision::f32,
                                   .fluid = {.collision = collision, .omega = omega},
                                   .initial = {1, {"0.05 + 0.005*cos(pi*x/64)", "0.01*sin(pi*x/64)", 0}}};
            options.size.resize(descriptor.dimensions());
            options.initial.velocity.resize(descriptor.dimensions(), 0);
            Lattice lattice(engine(), options);
            lattice.step(10'000);
            CHECK(std::fabs(total(lattice, "rho*ux", Reduction::mean) / 0.05 - 1) < 3e-5);
        }
    }
}

TEST_CASE("a scalar that may be zero is carried along and diffuses") {
    Lattice lattice(engine(),
                    {.descriptor = "D2Q5",
                     .size = {128, 1},
                     .periodic = {true, true},
                     .fluid = {.collision = "f + omega*(w*rho*(1 + cx*0.02/cs2) - f)", .viscosity = 0.05},
                     .initial = {"x == 40"}});
    lattice.step(400);
    lattice.check();
    CHECK(total(lattice, "rho") == doctest::Approx(1).epsilon(1e-10));
    CHECK(total(lattice, "rho*x") == doctest::Approx(48).epsilon(1e-3));
    CHECK(total(lattice, "rho*(x - 48)^2") == doctest::Approx(2 * 0.05 * 400).epsilon(0.01));
}

TEST_CASE("in f32, a faint scalar keeps its mass") {
    Lattice lattice(engine(), {.descriptor = "D2Q5",
                               .size = {32, 4},
                               .precision = Precision::f32,
                               .fluid = {.collision = "f + omega*(w*rho - f)", .omega = 1.7},
                               .initial = {"1e-6*(x == 9)"}});
    lattice.step(2000);
    CHECK(total(lattice, "rho") / 4e-6 == doctest::Approx(1).epsilon(1e-4));
}

/// On a centre line of n by n cells, which lies between two rows, at `position` from 0 to 1.
double on_centre_line(const Values& velocity, Int n, bool is_vertical, double position) {
    const auto at = [&](Int k) {
        return is_vertical ? (velocity[k * n + n / 2 - 1] + velocity[k * n + n / 2]) / 2
                           : (velocity[n * n + (n / 2 - 1) * n + k] + velocity[n * n + n / 2 * n + k]) / 2;
    };
    const double place = position * static_cast<double>(n) - 0.5;
    const auto below = static_cast<Int>(place);
    return std::lerp(at(below), at(below + 1), place - static_cast<double>(below));
}

TEST_CASE("the lid-driven cavity meets Ghia's table") {
    constexpr Int n = 128;
    Precision precision = Precision::f32;
    SUBCASE("f32") {}
    SUBCASE("f16") { precision = Precision::f16; }
    for (const auto& [column, reynolds, steps] :
         {std::tuple{2, 100, 20'000}, {3, 400, 50'000}, {4, 1000, 90'000}}) {
        Lattice lattice(engine(), {.descriptor = "D2Q9",
                                   .size = {n, n},
                                   .precision = precision,
                                   .fluid = {.viscosity = 0.1 * n / reynolds},
                                   .boundaries = {{.face = Face::y_high, .velocity = {0.1, 0}}}});
        lattice.step(steps);
        const Values velocity = lattice.velocity();
        std::istringstream table(read_text(data_directory() / "ghia1982_cavity.csv"));
        Values errors;
        for (std::string line; std::getline(table, line);) {
            if (line.find("_at_") != 1) continue;
            std::istringstream cells(line);
            std::array<std::string, 6> row;
            for (std::string& cell : row) std::getline(cells, cell, ',');
            const double position = std::stod(row[1]);
            if (position == 0 || position == 1 || (reynolds == 400 && row[5] == "0")) continue;
            errors.push_back(std::fabs(on_centre_line(velocity, n, line[0] == 'u', position) / 0.1 -
                                       std::stod(row[column])));
        }
        CHECK(errors.size() >= 29);
        CHECK(std::ranges::max(errors) < 0.02);
    }
}

TEST_SUITE_END();

} // namespace
} // namespace kiln::test
