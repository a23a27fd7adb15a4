#include <algorithm>
#include <utility>

#include <omp.h>

#include "bench/embedded.hpp"
#include "bench/formula_suite.hpp"
#include "cli/console.hpp"

namespace kiln::bench {
namespace {

constexpr const char* unit = "Gpoints/s";

class Throughput {
public:
    Throughput(Report& report, const std::vector<Peer>& peers)
        : report_(report), engine_(report.engine()), peers_(peers),
          on_gpu_(engine_.backend() == Backend::cuda), extents_(choose_extents()),
          count_(std::int64_t{extents_[0]} * extents_[1] * extents_[2]),
          amount_(static_cast<double>(count_) / 1e9), threads_(omp_get_max_threads()), x_(array()),
          y_(array()), z_(array()), out_(array()), expected_(array()) {}

    void arrays(int number, const Case& each) {
        scatter_points(each);
        const Formula formula = each.in(engine_);
        const auto run = with_threads(1, [&] { formula.evaluate({x_, y_, z_}, {out_}); });
        std::vector<Contender> contenders = with_peers(run, number, each, peers_);
        if (on_gpu_) {
            // A copy moves two arrays; the formula moves those that it uses, and its output.
            const auto moved = 1 + std::ranges::count_if(each.variables, [&](const std::string& name) {
                                   return formula.uses(name);
                               });
            contenders.push_back({"copy bandwidth",
                                  peers_.front().bind("peer_copy", out_.data(), read(x_), count_),
                                  amount_ * 2 / static_cast<double>(moved)});
        }
        report_.race("arrays", each.name, unit, contenders);
    }

    /// Inside the app's own loop or kernel.
    void embedded(int number, const Case& each) {
        scatter_points(each);
        const Formula formula = each.in(engine_);
        const Bytecode code(formula);
        const Executor<3> executor = code.executor<3>();
        const auto race = [&](const std::string& way, const std::function<void()>& run,
                              std::span<const Peer> peers) {
            report_.race(way, each.name, unit, with_peers(run, number, each, peers));
        };
        if (!on_gpu_) {
            const auto loop = [&](auto function) {
                return
                    [function, x = read(x_), y = read(y_), z = read(z_), out = out_.data(), count = count_] {
                        for (std::int64_t i = 0; i < count; ++i) out[i] = function(x[i], y[i], z[i]);
                    };
            };
            const NativeFunction native(formula);
            race("executor", loop(executor), peers_);
            return race("native pointer", loop(native.pointer<double(double, double, double)>()), peers_);
        }
        if (!executor_) executor_ = Peer::executor();
        if (app_.empty()) app_ = Peer::app_for_linking();
        race("executor",
             executor_->bind("peer_arrays", &executor, read(x_), read(y_), read(z_), out_.data(), count_),
             peers_);
        const auto race_kernel = [&](const std::string& way, const Kernel& kernel) {
            race(
                way, [&] { kernel.launch({(count_ + 255) / 256, 256}, x_, y_, z_, out_, count_); },
                std::span(peers_).first(1));
        };
        race_kernel("compiled in", Kernel::compile(engine_, {kiln::embedded::app_cu}, "over_arrays",
                                                   {{"formula", formula}}));
        race_kernel("linked in", Kernel::link(engine_, std::as_bytes(std::span(app_)), "over_arrays",
                                              {{"formula", formula}}));
    }

    void threads(int /*number*/, const Case& each) {
        if (on_gpu_ || threads_ == 1) return;
        scatter_points(each);
        const Formula formula = each.in(engine_);
        const auto run = [&] { formula.evaluate({x_, y_, z_}, {out_}); };
        report_.race(
            fmt::format("{} threads", threads_), each.name, unit,
            {{"", with_threads(threads_, run), amount_}, {"one thread", with_threads(1, run), amount_}});
    }

    void grid(int number, const Case& each) {
        std::array<double, variable_count> low{};
        std::array<double, variable_count> step{};
        for (std::size_t n = 0; n < variable_count; ++n) {
            low[n] = each.ranges[n][0];
            step[n] = (each.ranges[n][1] - low[n]) / (extents_[n] - 1);
        }
        const Formula formula = each.in(engine_);
        const std::vector<Input> axes = axes_of(each);
        const Peer& peer = peers_.front();
        const auto into = [&](double* out) {
            return peer.bind("peer_grid", number, std::as_const(low).data(), std::as_const(step).data(),
                             extents_.data(), out);
        };
        std::vector<Contender> contenders{
            {"", with_threads(1, [&] { formula.evaluate(axes, {out_}); }), amount_},
            {peer.name(), into(out_.data()), amount_}};
        contenders.front().run();
        check_agreement(each, peer, into(expected_.data()));
        if (on_gpu_)
            contenders.push_back({"write ceiling", peer.bind("peer_fill", out_.data(), count_), amount_});
        report_.race("grid", each.name, unit, contenders);
    }

    void sum(int /*number*/, const Case& each) {
        const Formula formula = each.in(engine_);
        const std::vector<Input> axes = axes_of(each);
        report_.race(
            "sum", each.name, unit,
            {{"", with_threads(1, [&] { static_cast<void>(formula.reduce(Reduction::sum, axes)); }), amount_},
             {"storing the grid", with_threads(1, [&] { formula.evaluate(axes, {out_}); }), amount_}});
    }

private:
    using Extents = std::array<int, variable_count>;

    [[nodiscard]] Extents choose_extents() const {
        if (report_.options().quick) return on_gpu_ ? Extents{256, 256, 128} : Extents{64, 40, 40};
        return on_gpu_ ? Extents{512, 512, 256} : Extents{100, 100, 100};
    }

    [[nodiscard]] Buffer<double> array() const { return engine_.allocate<double>(count_); }
    static const double* read(const Buffer<double>& buffer) { return buffer.data(); }

    [[nodiscard]] std::vector<Input> axes_of(const Case& each) const {
        std::vector<Input> axes;
        axes.reserve(variable_count);
        for (std::size_t n = 0; n < variable_count; ++n)
            axes.emplace_back(Axis{each.ranges[n][0], each.ranges[n][1], extents_[n]});
        return axes;
    }

    /// `run` fills `out_` from the arrays, and so do the peers.
    std::vector<Contender> with_peers(const std::function<void()>& run, int number, const Case& each,
                                      std::span<const Peer> peers) {
        std::vector<Contender> contenders{{"", run, amount_}};
        run();
        for (const Peer& peer : peers) {
            const auto into = [&](double* out) {
                return peer.bind("peer_arrays", number, read(x_), read(y_), read(z_), out, count_);
            };
            check_agreement(each, peer, into(expected_.data()));
            contenders.push_back({peer.name(), into(out_.data()), amount_});
        }
        return contenders;
    }

    /// Uniform and uncorrelated, from the low digits of a sine.
    void scatter_points(const Case& each) {
        const Formula scatter =
            engine_.formula("low + (high-low)*fmod(1e7*(2+sin(i*pace)), 1)", {"i", "pace", "low", "high"});
        const std::array targets{&x_, &y_, &z_};
        for (std::size_t n = 0; n < variable_count; ++n) {
            scatter.evaluate({Axis{1, count_, count_}, std::sqrt(2.5 + static_cast<double>(n)),
                              each.ranges[n][0], each.ranges[n][1]},
                             {*targets[n]});
        }
    }

    /// Peers round differently, which moves a few points across a formula's steps.
    void check_agreement(const Case& each, const Peer& peer, const std::function<void()>& run_peer) {
        run_peer();
        const auto sums =
            engine_
                .formula(
                    "finite = isfinite(a) or isfinite(b); [if(finite, abs(a-b), 0), if(finite, abs(b), 0)]",
                    {"a", "b"})
                .reduce_each(Reduction::sum, {out_, expected_});
        if (!(sums[0].value.real() <= 1e-2 * sums[1].value.real())) {
            throw Error(Error::Kind::internal,
                        fmt::format("{} gives other values for {} than Kiln does", peer.name(), each.name));
        }
    }

    Report& report_;
    const Engine& engine_;
    const std::vector<Peer>& peers_;
    const bool on_gpu_;
    const Extents extents_;
    const std::int64_t count_;
    const double amount_;
    const int threads_;
    Buffer<double> x_;
    Buffer<double> y_;
    Buffer<double> z_;
    Buffer<double> out_;
    Buffer<double> expected_;
    std::optional<Peer> executor_;
    std::string app_;
};

} // namespace

void time_throughput(Report& report, const std::vector<Case>& cases, const std::vector<Peer>& peers) {
    Throughput throughput(report, peers);
    for (const auto& [group, time] : {std::pair{"arrays", &Throughput::arrays},
                                      {"embedded", &Throughput::embedded},
                                      {"threads", &Throughput::threads},
                                      {"grid", &Throughput::grid},
                                      {"sum", &Throughput::sum}}) {
        if (!report.wants(group)) continue;
        for (std::size_t n = 0; n < cases.size(); ++n) (throughput.*time)(static_cast<int>(n), cases[n]);
        report.summarise();
    }
}

} // namespace kiln::bench
