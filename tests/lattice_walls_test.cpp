// Mirrors, curved walls, the scalar, loads, absorbing boundaries and gradients.
#include <numbers>

#include "bench/sphere_mesh.hpp"
#include "plain_lattice.hpp"

namespace kiln::test {
namespace {

using Type = Boundary::Type;
using doctest::Approx;
using std::numbers::pi;

Approx near(double value, double tolerance) { return Approx(value).scale(0).epsilon(tolerance); }
double total(const Lattice& lattice, const std::string& formula, Reduction reduction = Reduction::max) {
    return lattice.make_functor(formula).reduce(reduction)[0].value.real();
}

std::vector<Expression> vector_for(const LatticeOptions& options, const Expression& x, const Expression& y,
                                   const Expression& z) {
    return options.size.size() == 3 ? std::vector{x, y, z} : std::vector{x, y};
}

Mesh box_mesh(Mesh::Point low, Mesh::Point high) {
    Mesh mesh;
    for (int face = 0; face < 6; ++face) {
        const auto corner = [&](int n) {
            Mesh::Point point = face % 2 == 0 ? low : high;
            point[(face / 2 + 1) % 3] = ((n & 1) != 0 ? high : low)[(face / 2 + 1) % 3];
            point[(face / 2 + 2) % 3] = ((n & 2) != 0 ? high : low)[(face / 2 + 2) % 3];
            return point;
        };
        const int turn = face % 2 == 0 ? 2 : 1;
        mesh.triangles.insert(mesh.triangles.end(), {{corner(0), corner(turn), corner(3)},
                                                     {corner(0), corner(3), corner(3 - turn)}});
    }
    return mesh;
}

LatticeOptions around(const Mesh& mesh) {
    return {.descriptor = "D3Q19",
            .size = {20, 18, 16},
            .periodic = {true, true, true},
            .fluid = {.collision = Collision::trt, .omega = 1, .force = {1e-6, 0, 0}},
            .boundaries = {{.mesh = std::make_shared<Mesh>(mesh), .name = "body"}}};
}

/// Every feature that fits, at random.
LatticeOptions random_flow(std::mt19937_64& random) {
    LatticeOptions options{
        .descriptor = one_of<Descriptor>(random, {"D2Q9", "D3Q15", "D3Q19", "D3Q19", "D3Q27"}),
        .size = {one_of<Int>(random, {5, 33, 70, 150}), between(random, 1, 24), between(random, 1, 14)}};
    options.size.resize(options.descriptor.dimensions());
    options.precision = random() % 2 == 0 ? Precision::f32 : Precision::f64;
    options.fluid.omega = 1.4;
    options.initial = {"1 + 0.01*sin(x + 2*y + 3*z)",
                       vector_for(options, "0.03*cos(y + z)", "0.02*sin(x - z)", "0.02*sin(x*y)")};
    const bool is_heated = options.descriptor.size() < 27 && random() % 3 != 0;
    if (is_heated)
        options.scalar = {.diffusivity = 0.05,
                          .reference = 1,
                          .initial = "1 + sin(x - y + z)",
                          .buoyancy = vector_for(options, 0, 1e-4, 0)};
    const auto heated = [&](Boundary boundary) {
        if (is_heated && boundary.type == Type::wall)
            (random() % 2 == 0 ? boundary.scalar : boundary.flux) = "0.01*cos(x + t)";
        return boundary;
    };
    for (std::size_t axis = 0; axis < options.size.size(); ++axis) {
        options.periodic[axis] = random() % 4 == 0;
        for (std::size_t side = 0; side < 2 && !options.periodic[axis]; ++side) {
            Boundary face{one_of<Type>(random, {Type::slip, Type::slip, Type::slip, Type::wall, Type::inlet,
                                                Type::outlet}),
                          static_cast<Face>(2 * axis + side)};
            if (face.type == Type::inlet) face.velocity = vector_for(options, 0.01, 0, 0);
            face.absorbing = face.type == Type::outlet;
            options.boundaries.push_back(heated(face));
        }
    }
    options.boundaries.push_back(
        heated({.distance = "sqrt((x - 3.3)^2 + y^2 + (z - 1)^2) - 2.4", .name = "body"}));
    if (random() % 2 == 0)
        options.boundaries.back().velocity = vector_for(options, "0.005*y", "-0.005*(x - 3.3)", 0);
    if (random() % 2 == 0)
        options.boundaries.push_back(
            heated({.mesh = std::make_shared<Mesh>(sphere_mesh({31, 9, 0.5}, 4.2, 6))}));
    if (random() % 3 == 0) options.sponges.push_back({"0.1*(x > 20)", vector_for(options, 0.01, 0, 0)});
    return options;
}

} // namespace

TEST_SUITE_BEGIN("walls");

TEST_CASE("curved walls, slip and heat give the same bits in every streaming, and from a saved state") {
    auto random = seeded_random();
    for (int round = 0; round < (on_gpu() ? 3 : 10); ++round) {
        LatticeOptions options = random_flow(random);
        std::string kinds;
        for (const Boundary& boundary : options.boundaries)
            kinds += fmt::format(" {}{}", boundary.face ? face_names[static_cast<int>(*boundary.face)] : "",
                                 static_cast<int>(boundary.type));
        INFO(fmt::format("{} {}, boundaries{}", options.descriptor.name(), fmt::join(options.size, "x"),
                         kinds));
        options.streaming = Streaming::ab;
        Lattice plain(engine(), options);
        plain.step(7);
        const Values middle = plain.state();
        const Load load = plain.load("body");
        plain.step(12);
        for (const Streaming streaming : {Streaming::aa, Streaming::multistep, Streaming::automatic}) {
            options.streaming = streaming;
            Lattice other(engine(), options);
            other.step(7);
            CHECK_SAME(other.state(), middle);
            CHECK_SAME(other.load("body").force, load.force);
            other.step(12);
            CHECK_SAME(other.state(), plain.state());
            other.set_time(7);
            other.set_state({}, middle);
            other.step(12);
            CHECK_SAME(other.state(), plain.state());
        }
    }
}

TEST_CASE("a box with symmetry faces equals the mirrored whole") {
    for (const Descriptor descriptor : {"D2Q9", "D3Q15", "D3Q19"}) {
        for (const IndexOrder order : {IndexOrder::x_fastest, IndexOrder::x_slowest}) {
            const bool is_flat = descriptor.dimensions() == 2;
            LatticeOptions whole{.descriptor = descriptor,
                                 .size = {80, 18, 14},
                                 .periodic = {true, true, !is_flat},
                                 .fluid = {.omega = 1.5},
                                 .order = order};
            whole.size.resize(descriptor.dimensions());
            const std::string angles = "a = pi*(x + 0.5)/40; b = pi*(y + 0.5)/9; c = pi*(z + 0.5)/7; ";
            whole.initial.velocity =
                vector_for(whole, angles + "0.04*sin(3*a)*cos(b)*cos(c)", angles + "0.03*cos(a)*sin(b)",
                           angles + "0.02*cos(2*a)*sin(c)");
            whole.scalar = {.diffusivity = 0.04, .initial = angles + "cos(5*a)*cos(b)*cos(c)"};
            // It touches the planes, but not those across which the whole box wraps.
            whole.boundaries = {
                {.distance = fmt::format("sqrt((abs(x - 39.5) - 1)^2 + (y - 8.5)^2 + {}) - 3.3",
                                         is_flat ? "0" : "(z - 6.5)^2"),
                 .scalar = 1}};
            LatticeOptions part = whole;
            part.periodic = {};
            for (int face = 0; face < 2 * descriptor.dimensions(); ++face)
                part.boundaries.push_back({Type::slip, static_cast<Face>(face)});
            for (Int& extent : part.size) extent /= 2;

            std::array lattices{Lattice(engine(), whole), Lattice(engine(), part)};
            std::array<Values, 2> values;
            for (const int n : {0, 1}) {
                std::vector<std::int64_t> sites;
                sites.reserve(lattices[1].cell_count());
                for (Int cell = 0; cell < lattices[1].cell_count(); ++cell)
                    sites.push_back(lattices[n].site(cell % 40, cell / 40 % 9, cell / 360));
                lattices[n].step(31);
                values[n] = lattices[n]
                                .make_functor("[if(solid, 0, rho + 3*ux + 5*uy + 7*uz), if(solid, 0, T)]")
                                .values(lattices[n].list(sites));
            }
            double gap = 0;
            for (std::size_t n = 0; n < values[0].size(); ++n)
                gap = std::max(gap, std::fabs(values[0][n] - values[1][n]));
            CHECK_MESSAGE(gap < 1e-13, descriptor.name());
        }
    }
}

TEST_CASE("a curved wall lies where its distance is zero, and bears the force") {
    for (const double low : {1.1, 1.5, 1.93}) {
        Lattice lattice(engine(),
                        {.descriptor = "D2Q9",
                         .size = {4, 20},
                         .periodic = {true},
                         .fluid = {.collision = Collision::trt, .viscosity = 0.1, .force = {1e-6, 0}},
                         .boundaries = {{.distance = "min(y - low, 17.3 - y)", .name = "walls"}},
                         .constants = {{"low", low}}});
        lattice.step(6000);
        const double peak = 1e-6 / 0.8 * (17.3 - low) * (17.3 - low);
        CHECK(total(lattice, "abs(ux - 1e-6/0.2*(y - low)*(17.3 - y))") < 0.01 * peak);
        CHECK(lattice.load("walls").force[0] ==
              near(1e-6 * static_cast<double>(lattice.fluid_cell_count()), 1e-6));
    }
}

TEST_CASE("between two cylinders, the torque and the heat flow are the exact ones") {
    const std::string radius = "hypot(x - 31.2, y - 31.7)";
    const LatticeOptions options{
        .descriptor = "D2Q9",
        .size = {64, 64},
        .fluid = {.collision = Collision::trt, .viscosity = 0.1},
        .boundaries = {{.velocity = {"-1e-3*(y - 31.7)", "1e-3*(x - 31.2)"},
                        .distance = radius + " - 12",
                        .name = "inner",
                        .scalar = 301},
                       {.distance = "30 - " + radius, .name = "outer", .scalar = 300}},
        .scalar = Scalar{.diffusivity = 0.1, .reference = 300}};
    Lattice lattice(engine(), options);
    lattice.step(6000);
    const double torque = 4 * pi * 0.1 * 1e-3 * 144 * 900 / (900 - 144);
    CHECK(lattice.load("inner", {31.2, 31.7}).torque[2] == near(-torque, 0.01));
    CHECK(lattice.load("outer", {31.2, 31.7}).torque[2] == near(torque, 0.01));
    CHECK(lattice.load("inner").scalar_flow == near(2 * pi * 0.1 / std::log(2.5), 0.01));
    CHECK(total(lattice, "abs(T - 300 - log(30/" + radius + ")/log(2.5))") < 0.005);
    CHECK_FAILS(lattice.load("iner"), "did you mean 'inner'?");
}

TEST_CASE("a flux counts the true area, and the scalar is conserved") {
    for (const bool is_mesh : {false, true}) {
        LatticeOptions options = around(sphere_mesh({9.3, 8.6, 7.2}, 5, 40));
        if (!is_mesh)
            options.boundaries = {
                {.distance = "sqrt((x - 9.3)^2 + (y - 8.6)^2 + (z - 7.2)^2) - 5", .name = "body"}};
        options.boundaries[0].flux = 1e-3;
        options.scalar = {.diffusivity = 0.02, .source = 1e-5};
        Lattice lattice(engine(), options);
        const double flow = lattice.load("body").scalar_flow;
        CHECK(flow == near(1e-3 * 4 * pi * 25, 0.02));
        lattice.step(50);
        CHECK(total(lattice, "T", Reduction::sum) ==
              near(50 * (flow + 1e-5 * static_cast<double>(lattice.fluid_cell_count())), 1e-10));
    }
}

TEST_CASE("a scalar drifts and spreads as it should, enters at an inlet and leaves at an outlet") {
    LatticeOptions options{
        .descriptor = "D2Q9",
        .size = {200, 2},
        .periodic = {false, true},
        .fluid = {.omega = 1},
        .initial = {.velocity = {0.1, 0}},
        .boundaries = {{.type = Type::inlet, .face = Face::x_low, .velocity = {0.1, 0}, .name = "in"},
                       {Type::outlet, Face::x_high}},
        .scalar = Scalar{.diffusivity = 0.02, .name = "c", .initial = "exp(-(x - 50)^2/128)"}};
    Lattice lattice(engine(), options);
    lattice.step(800);
    const auto moment = [&](const std::string& weight) {
        return total(lattice, "c*" + weight, Reduction::sum) / total(lattice, "c", Reduction::sum);
    };
    CHECK(moment("x") == near(130, 1e-4));
    CHECK(moment("(x - 130)^2") == near(64 + 2 * 0.02 * 800, 0.005));
    CHECK(lattice.load("in").mass_flow == near(0.2, 1e-12));
    options.boundaries[0].scalar = 2;
    Lattice filled(engine(), options);
    filled.step(4000);
    CHECK(total(filled, "abs(c - 2)") < 1e-6);
}

TEST_CASE("an absorbing outlet and a sponge send little sound back") {
    const auto echo = [](bool absorbing, bool has_sponge) {
        LatticeOptions options{
            .descriptor = "D2Q9",
            .size = {400, 2},
            .periodic = {false, true},
            .fluid = {.viscosity = 0.01},
            .initial = {"1 + 1e-3*exp(-(x - 250)^2/200)", {"1e-3*sqrt(1/3)*exp(-(x - 250)^2/200)", 0}},
            .boundaries = {{.type = Type::outlet, .face = Face::x_high, .absorbing = absorbing}}};
        if (has_sponge) options.sponges.push_back({"0.1*max((x - 340)/60, 0)^2", {0, 0}});
        Lattice lattice(engine(), options);
        lattice.step(500);
        return total(lattice, "abs(rho - 1)") / 1e-3;
    };
    CHECK(echo(false, false) > 0.8);
    CHECK(echo(true, false) < 0.03);
    CHECK(echo(false, true) < 0.03);
}

TEST_CASE("a mesh gives the cells and the force that its formula gives") {
    const auto drag = [](const LatticeOptions& options) {
        Lattice lattice(engine(), options);
        lattice.step(60);
        CHECK(lattice.geometry_report().empty());
        return std::pair(lattice.load("body").force[0], lattice.fluid_cell_count());
    };
    LatticeOptions ball = around({});
    ball.boundaries = {{.distance = "sqrt((x - 9.3)^2 + (y - 8.6)^2 + (z - 7.2)^2) - 5.04", .name = "body"}};
    Mesh mesh = sphere_mesh({9.3, 8.6, 7.2}, 5.04, 200);
    const auto [force, fluid] = drag(around(mesh));
    CHECK(fluid == drag(ball).second);
    CHECK(force == near(drag(ball).first, 1e-3));
    for (std::size_t n = 0; n < mesh.triangles.size(); n += 3)
        std::swap(mesh.triangles[n][0], mesh.triangles[n][1]);
    CHECK(drag(around(mesh)).first == force);

    // Faces and edges through the cells' centres, bodies that overlap, and one that reaches beyond the box.
    Mesh boxes = box_mesh({2, 2, 2}, {8, 8, 8});
    CHECK(drag(around(boxes)).second == 20 * 18 * 16 - 216);
    std::ranges::copy(box_mesh({5, 5, -30}, {11, 11, 40}).triangles, std::back_inserter(boxes.triangles));
    CHECK(drag(around(boxes)).second == 20 * 18 * 16 - 216 - 36 * 16 + 9 * 6);
    boxes = box_mesh({2, 2, 2}, {8, 8, 8});
    boxes.holds_fluid = true;
    CHECK(drag(around(boxes)).second == 216);
}

TEST_CASE("leaks and thin parts are reported, and a mesh's thin parts stay tight") {
    const auto report = [](const LatticeOptions& options) {
        return fmt::format("{}", fmt::join(Lattice(engine(), options).geometry_report(), "\n"));
    };
    Mesh holed = box_mesh({2.5, 2.5, 2.5}, {8.5, 8.5, 8.5});
    holed.triangles.pop_back();
    CHECK_HAS(report(around(holed)), "boundary[0]: the surface leaks");
    CHECK_HAS(report(around(holed)), "3 open edges");
    CHECK(total(Lattice(engine(), around(holed)), "max(max(abs(x - 5.5), abs(y - 5.5)), abs(z - 5.5))",
                Reduction::min) == 3.5);
    CHECK(Lattice(engine(), around(holed)).fluid_cell_count() > 20 * 18 * 16 - 240);
    CHECK_HAS(report(around(box_mesh({100, 0, 0}, {200, 9, 9}))), "it makes no cell solid");

    Mesh plate = box_mesh({7.2, -5, -5}, {7.4, 30, 30});
    for (auto& triangle : plate.triangles) {
        for (Mesh::Point& point : triangle) point[0] += 0.23 * point[1] + 0.11 * point[2];
    }
    LatticeOptions options = around(plate);
    options.periodic = {};
    options.scalar = {.diffusivity = 0.2, .initial = "x < 3"};
    options.initial.density = "1 + 0.01*(x < 3)";
    options.fluid.force.clear();
    CHECK_HAS(report(options), "parts are thinner than a cell");
    Lattice lattice(engine(), options);
    lattice.step(100);
    CHECK(total(lattice, "(x > 7.4 + 0.23*y + 0.11*z)*(abs(T) + abs(rho - 1))") == 0);
    options.boundaries = {{.distance = "abs(x - 7.3) - 0.1"}};
    CHECK_HAS(report(options), "beside 288 cells, first at cell (7, 0, 0)");
    options.boundaries = {{.distance = "abs((x + y + z)/sqrt(3) - 14.2) - 0.1"}};
    CHECK_HAS(report(options), "thinner than a cell");
    options.boundaries = {{.distance = "max(abs(0.8*x + 0.6*y - 12) - 3, abs(0.6*x - 0.8*y) - 3)"}};
    CHECK(report(options) == "");
}

TEST_CASE("a curved wall may move") {
    Lattice lattice(engine(), {.descriptor = "D2Q9",
                               .size = {60, 30},
                               .periodic = {true, true},
                               .fluid = {.omega = 1.2},
                               .initial = {.velocity = {0.05, 0}},
                               .boundaries = {{.velocity = {0.05, 0},
                                               .distance = "hypot(x - 15 - 0.05*t, y - 14.6) - 5",
                                               .name = "body"}}});
    lattice.step(200);
    CHECK(total(lattice, "abs(ux - 0.05) + abs(uy)") < 1e-12);
    CHECK(std::fabs(lattice.load("body").force[0]) < 1e-12);
    CHECK(lattice.make_functor("solid").values(Cells::one(lattice.site(29, 15)))[0] == 1);
}

TEST_CASE("functors take gradients, in the user's units") {
    LatticeOptions options{
        .descriptor = "D3Q19",
        .size = {32, 6, 5},
        .periodic = {true},
        .fluid = {.viscosity = 1},
        .initial = {.velocity = {"0.3*y - 0.2*z", "0.1*sin(2*pi*x/16)", 0}, .pressure = "40*y"},
        .boundaries = {{.where = "y > 2 and x < 3"}},
        .scalar = Scalar{.diffusivity = 1, .reference = 300, .initial = "300 + 7*z"},
        .units = {0.5, 0.02, 1000, {0.25, 0.25, 0.25}}};
    for (const IndexOrder order : {IndexOrder::x_fastest, IndexOrder::x_slowest}) {
        options.order = order;
        const Lattice lattice(engine(), options);
        CHECK(total(lattice, "abs(diff(ux, y) - 0.3) + abs(diff(ux, z) + 0.2) + abs(diff(T^2, z)/T - 14) + "
                             "abs(diff(pressure, y) - 40)") < 1e-8);
        CHECK(total(lattice, "(y < 2)*abs(diff(uy, x) - 0.1*2*pi/16*cos(2*pi*x/16))") < 3e-4);
        CHECK(total(lattice, "rho", Reduction::min) == near(1000 + 3 * 10 / 625.0, 1e-12));
        CHECK_FAILS(lattice.make_functor("diff(diff(ux, x), x)"), "is not known");
        CHECK_FAILS(lattice.make_operator("f + diff(ux, x)"), "is not known");
    }
}

TEST_CASE("boundaries that do not fit are refused") {
    const auto refusal = [](const Boundary& boundary, const Descriptor& descriptor = "D2Q9",
                            bool has_scalar = false) {
        LatticeOptions options{.descriptor = descriptor,
                               .size = std::vector<Int>(descriptor.dimensions(), 4),
                               .fluid = {.omega = 1},
                               .boundaries = {boundary}};
        if (has_scalar) options.scalar = {.diffusivity = 0.1};
        return error_of([&] { return Lattice(engine(), options); });
    };
    CHECK_HAS(refusal({.type = Type::slip, .where = "x < 1"}), "takes a face");
    CHECK_HAS(refusal({.face = Face::x_low, .distance = "x"}), "give either face or where");
    CHECK_HAS(refusal({.face = Face::x_low, .absorbing = true}), "only a flow's outlet");
    CHECK_HAS(refusal({.face = Face::x_low, .scalar = 1}), "has no scalar");
    CHECK_HAS(refusal({.face = Face::x_low, .scalar = 1, .flux = 1}, "D2Q9", true), "without a fixed value");
    CHECK_HAS(refusal({.face = Face::x_low}, "D3Q27", true), "use D3Q19");
    CHECK_HAS(refusal({.mesh = std::make_shared<Mesh>(box_mesh({0, 0, nan}, {1, 1, 1}))}),
              "boundary[0]: triangle 0 has a corner that is not finite");
}

TEST_SUITE_END();

} // namespace kiln::test
