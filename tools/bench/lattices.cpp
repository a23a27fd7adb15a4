#include <optional>

#include "bench/lattice_suite.hpp"
#include "bench/move_suite.hpp"
#include "cli/console.hpp"

namespace kiln::bench {
namespace {

using Size = std::vector<std::int64_t>;
using Type = Boundary::Type;

LatticeOptions empty_box(const Descriptor& descriptor, Precision precision, const Size& size,
                         Fluid fluid = {}) {
    fluid.omega = 1.6;
    return {.descriptor = descriptor,
            .size = size,
            .periodic = {true, true, size.size() == 3},
            .precision = precision,
            .fluid = fluid,
            .initial = {"1 + 0.001*sin(0.1*x + 0.2*y + 0.3*z)", std::vector<Expression>(size.size(), 0.02)}};
}

class Suite {
public:
    Suite(Report& report, const Peer& plain) : report_(report), plain_(plain) {}

    void run() {
        const Size cube = scaled({256, 256, 256}, {256, 96, 96});
        const Size square = scaled({8192, 4096}, {2048, 2048});
        for (const Size& size :
             {scaled({256, 256, 256}, {256, 200, 200}), scaled({300, 300, 300}, {203, 110, 130}),
              scaled({251, 333, 217}, {61, 220, 220}), scaled({512, 512, 512}, {64, 64, 64})})
            race("bgk", "", empty_box("D3Q19", Precision::f32, size), true);
        for (const Size& size : {cube, scaled({512, 512, 512}, {203, 110, 130})})
            race("bgk", "", empty_box("D3Q19", Precision::f16, size));
        for (const Precision precision : {Precision::f32, Precision::f64}) {
            for (const Descriptor descriptor : {"D2Q5", "D2Q9", "D3Q7", "D3Q15", "D3Q19", "D3Q27"})
                race("descriptors", "",
                     empty_box(descriptor, precision, descriptor.dimensions() == 2 ? square : cube),
                     descriptor.isotropy() == 4);
            collisions(precision, cube);
        }
        boundaries(cube);
        engineering(cube);
        arrangements(cube);
        for (const Size& size :
             {Size{32, 32}, Size{128, 128}, Size{512, 512}, Size{32, 32, 32}, Size{80, 80, 80}})
            race("small", "", empty_box(size.size() == 2 ? "D2Q9" : "D3Q19", Precision::f32, size), true);
        report_.summarise();
    }

private:
    [[nodiscard]] Size scaled(const Size& on_gpu, const Size& on_host) const {
        Size size = report_.on_gpu() ? on_gpu : on_host;
        for (std::int64_t& extent : size) extent /= report_.options().quick ? (size.size() == 2 ? 32 : 8) : 1;
        return size;
    }

    void collisions(Precision precision, const Size& size) {
        const auto time = [&](const std::string& name, const Descriptor& descriptor, const Fluid& fluid) {
            race("collisions", name, empty_box(descriptor, precision, size, fluid));
        };
        time("typed bgk", "D3Q19", {.collision = "f + omega*(feq - f)"});
        time("trt", "D3Q19", {.collision = Collision::trt});
        time("regularized", "D3Q19", {.collision = Collision::regularized});
        time("cumulant", "D3Q27", {.collision = Collision::cumulant});
        time("bgk, LES, force", "D3Q19", {.smagorinsky = 0.1, .force = {1e-9, 0, 0}});
        time("cumulant, LES, force", "D3Q27",
             {.collision = Collision::cumulant, .smagorinsky = 0.1, .force = {1e-9, 0, 0}});
    }

    void boundaries(const Size& size) {
        LatticeOptions cavity = empty_box("D3Q19", Precision::f32, size);
        cavity.periodic = {};
        cavity.boundaries = {{.face = Face::z_high, .velocity = {0.05, 0, 0}}};
        race("boundaries", "cavity", cavity);

        for (const Precision precision : {Precision::f32, Precision::f64, Precision::f16}) {
            LatticeOptions channel =
                empty_box("D3Q19", precision, scaled({600, 300, 300}, {240, 100, 100}), {.smagorinsky = 0.1});
            channel.periodic = {};
            channel.constants = {{"h", channel.size[1]}};
            channel.boundaries = {{Type::inlet,
                                   Face::x_low,
                                   {},
                                   {"0.8*(y + 0.5)*(h - 0.5 - y)*(z + 0.5)*(h - 0.5 - z)/h^4", 0, 0}},
                                  {Type::outlet, Face::x_high},
                                  {.where = "(x - h/2)^2 + (y - h/2)^2 + (z - h/2)^2 < (h/8)^2"}};
            race("boundaries", "sphere", channel);
        }
        LatticeOptions porous = empty_box("D3Q19", Precision::f32, size, {.force = {1e-6, 0, 0}});
        porous.boundaries = {
            {.where = "sin(0.3*x)*cos(0.3*y) + sin(0.3*y)*cos(0.3*z) + sin(0.3*z)*cos(0.3*x) > 0.6"}};
        race("boundaries", "porous", porous);
        race("boundaries", "force formula",
             empty_box("D3Q19", Precision::f32, size,
                       {.force = {"1e-7*sin(0.1*y + 0.01*t)", "1e-7*cos(0.1*x)", 0}}));
    }

    void engineering(const Size& size) {
        const Boundary ball{.distance = "sqrt((x - h/2)^2 + (y - h/2)^2 + (z - h/2)^2) - h/8"};
        const auto box = [&](const std::vector<Boundary>& boundaries, std::array<bool, 3> periodic) {
            LatticeOptions options = empty_box("D3Q19", Precision::f32, size);
            options.periodic = periodic;
            options.constants = {{"h", size[1]}};
            options.boundaries = boundaries;
            return options;
        };
        const std::vector<Boundary> slips{{Type::slip, Face::y_low},
                                          {Type::slip, Face::y_high},
                                          {Type::slip, Face::z_low},
                                          {Type::slip, Face::z_high}};
        race("engineering", "curved sphere", box({ball}, {true, true, true}));
        race("engineering", "curved pipe",
             box({{.distance = "0.49*h - hypot(y - h/2, z - h/2)"}}, {true, false, false}));
        race("engineering", "slip", box(slips, {true, false, false}));
        LatticeOptions tunnel = box(slips, {});
        tunnel.size[0] *= 2;
        tunnel.boundaries.insert(tunnel.boundaries.end(),
                                 {ball,
                                  {Type::inlet, Face::x_low, {}, {0.02, 0, 0}},
                                  {.type = Type::outlet, .face = Face::x_high, .absorbing = true}});
        race("engineering", "wind tunnel", tunnel);
        const Scalar heat{.diffusivity = 0.03, .buoyancy = {0, 1e-6, 0}};
        LatticeOptions cavity =
            box({{.face = Face::x_low, .scalar = 0.5}, {.face = Face::x_high, .scalar = -0.5}}, {});
        cavity.scalar = heat;
        race("engineering", "heated cavity", cavity);
        tunnel.scalar = heat;
        tunnel.boundaries[slips.size()].scalar = 1;
        race("engineering", "heated wind tunnel", tunnel);
    }

    void arrangements(const Size& size) {
        const auto time = [&](const std::string& name, Streaming streaming, std::optional<Layout> layout,
                              bool suits_lbmpy = false) {
            LatticeOptions options = empty_box("D3Q19", Precision::f32, size);
            options.streaming = streaming;
            options.layout = layout;
            race("layouts", name, options, suits_lbmpy);
        };
        LatticeOptions in_place = empty_box("D3Q19", Precision::f32, scaled({512, 512, 512}, size));
        in_place.spare_bytes = std::int64_t{2} << 30;
        if (report_.on_gpu()) race("layouts", "in place", in_place);
        time("AA", Streaming::aa, {}, true);
        time("AB", Streaming::ab, {});
        time("tiles", Streaming::aa, Layout::tiled());
        time("AoS", Streaming::aa, Layout::aos());
    }

    /// Beside a copy of the bytes that one step a pass must move.
    void race(const std::string& group, const std::string& detail, LatticeOptions options,
              bool suits_lbmpy = false) {

        const std::string name =
            fmt::format("{} {} {}{}{}", options.descriptor.name(), name_of(options.precision),
                        fmt::join(options.size, "x"), detail.empty() ? "" : " ", detail);
        if (!report_.wants(group + "/" + name)) return;
        Lattice lattice(report_.engine(), options);
        lattice.step(1);
        const std::int64_t single_steps = lattice.cell_count() < 1'000'000 ? 192 : 2;
        const std::int64_t steps = std::max(single_steps, lattice.steps_a_pass());
        const double millions = static_cast<double>(lattice.fluid_cell_count()) / 1e6;
        const std::int64_t cell_bytes =
            2 * lattice.populations().components() * size_of(lattice.populations().element());
        const CopyCeiling ceiling(report_.engine(), plain_, lattice.fluid_cell_count() * cell_bytes);
        std::vector<Contender> contenders = ceiling.against([&] { lattice.step(steps); });
        contenders[0].amount = millions * static_cast<double>(steps);
        contenders[1].amount = millions;

        std::optional<Field> peers_memory;

        std::optional<Lattice> single;
        if (options.streaming == Streaming::automatic) {
            options.streaming = Streaming::aa;
            single.emplace(report_.engine(), options);
            contenders.push_back({"one step a pass", [&] { single->step(single_steps); },
                                  millions * static_cast<double>(single_steps)});
        }
        if (suits_lbmpy && !report_.on_gpu() && !report_.options().lbmpy.empty()) {
            const Peer peer = Peer::lbmpy(report_.options().lbmpy, options);
            std::int64_t padded = options.size[0] + 32;
            for (const std::int64_t extent : std::span(options.size).subspan(1)) padded *= extent + 2;
            peers_memory = report_.engine().field<std::uint8_t>("lbmpy", {{(padded + 32) * cell_bytes / 2}});
            for (const char* const pattern : {"aa", "esotwist", "esopull"})
                contenders.push_back({fmt::format("lbmpy {}", pattern),
                                      peer.bind(pattern, peers_memory->column(0)), 2 * millions});
        }
        report_.race(group, name, "MLUPs", contenders);
        lattice.check();
    }

    Report& report_;
    const Peer& plain_;
};

} // namespace

void time_lattices(Report& report) {
    const Peer plain = Peer::plain_moves(report.engine());
    Suite(report, plain).run();
    time_flows(report);
}

} // namespace kiln::bench
