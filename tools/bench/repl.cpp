// The REPL, through a pseudo-terminal.
#include "bench/formula_suite.hpp"
#include "bench/temporary_directory.hpp"
#include "bench/terminal.hpp"
#include "runtime/stopwatch.hpp"

namespace kiln::bench {

void time_repl(Report& report) {
    if (!report.wants("repl") || report.on_gpu()) return;
    constexpr std::array lines{"w = 5e-6",      "g(r) = exp(-r^2/w^2)",
                               "g(1e-6)",       "x = -2e-5:2e-5:201",
                               "n = 1e24*g(x)", "diff(n, x)",
                               "sum(n)",        ":plot n",
                               "log(x)",        "g(q)",
                               ":list"};
    std::vector<double> starts;
    std::vector<std::vector<double>> answers(lines.size());
    for (int turn = 0; turn < (report.options().quick ? 3 : 21); ++turn) {
        const TemporaryDirectory directory;
        const std::string path = directory.path();
        const Stopwatch start;
        Terminal terminal({"env", "KILN_CACHE_DIR=" + path, "XDG_STATE_HOME=" + path, "TERM=xterm",
                           std::filesystem::read_symlink("/proc/self/exe")});
        terminal.read_prompt("kiln> ");
        starts.push_back(start.seconds());
        for (std::size_t n = 0; n < lines.size(); ++n) {
            const Stopwatch watch;
            terminal.type(fmt::format("{}\n", lines[n]));
            terminal.read_prompt("kiln> ");
            answers[n].push_back(watch.seconds());
        }
    }
    report.add("repl", "prompt", "starts/s", 1 / median(starts), "50 ms", 20);
    for (std::size_t n = 0; n < lines.size(); ++n)
        report.add("repl line", lines[n], "lines/s", 1 / median(answers[n]), "10 ms", 100);
    report.summarise();
}

} // namespace kiln::bench
