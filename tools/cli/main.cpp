#include <csignal>
#include <cstring>
#include <map>

#include <CLI/CLI.hpp>

#include "bench/bench.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/results.hpp"
#include "flow/files.hpp"
#include "repl/repl.hpp"

namespace kiln::cli {
namespace {

constexpr int users_mistake = 2;
constexpr const char* case_group = "With CASE.toml in place of the formula";

// A formula may start with a minus sign. This mark in front keeps it from being read as an option.
constexpr char operand_mark = '\x01';

std::string marked(const std::string& argument) {
    const bool is_long_option =
        argument.starts_with("--") && argument.find_first_not_of("abcdefghijklmnopqrstuvwxyz-") >=
                                          std::min(argument.find('='), argument.size());
    return argument.starts_with('-') && argument != "-h" && !is_long_option ? operand_mark + argument
                                                                            : argument;
}

std::string unmarked(std::string text) {
    std::erase(text, operand_mark);
    return text;
}

template <class T, class Target>
CLI::Option* add_choice(CLI::App& app, const std::string& name, Target& target,
                        const std::vector<std::pair<std::string, T>>& choices, const std::string& help) {
    std::vector<std::string> names;
    names.reserve(choices.size());
    for (const auto& choice : choices) names.push_back(choice.first);
    const auto choose = [&target, choices](const std::string& word) {
        target = std::ranges::find(choices, word, &std::pair<std::string, T>::first)->second;
    };
    return app.add_option(name)->description(help)->check(CLI::IsMember(names))->each(choose);
}

void add_compute_options(CLI::App& app, ComputeOptions& options) {
    add_choice<Backend>(app, "--backend", options.backend,
                        {{"auto", Backend::automatic}, {"cuda", Backend::cuda}, {"host", Backend::host}},
                        "Where to compute; auto takes the GPU if there is one");
    add_choice<Mode>(app, "--mode", options.mode,
                     {{"auto", Mode::automatic}, {"jit", Mode::jit}, {"interpret", Mode::interpret}},
                     "Compile kernels, or interpret on the host");
    app.add_option("--stats", options.stats, "Write counts and times as JSON")->type_name("FILE");
}

void add_problem_options(CLI::App& app, ProblemOptions& options) {
    const auto repeated = [&](const char* name, std::vector<std::string>& target, const char* form,
                              const char* help) {
        return app.add_option(name, target, help)->type_name(form)->allow_extra_args(false);
    };
    app.add_option_function<std::string>(
        "formula", [&](const std::string& text) { options.text = text; }, "The formula");
    app.add_option("--file", options.file, "Read the formula from a file")->type_name("FILE");
    CLI::Option* const deck =
        app.add_option("--deck", options.deck, "Take the formula and its constants from a WarpX deck")
            ->type_name("FILE");
    deck->needs(app.add_option("--key", options.key, "The deck's function or constant")
                    ->type_name("NAME")
                    ->needs(deck));
    repeated("--const", options.constants, "a=1.5", "A named constant");
    repeated("--at", options.at, "x=1", "A variable with one value");
    CLI::Option* const grid = repeated("--grid", options.grid, "x=LO:HI:N",
                                       "An axis of N points, both ends included; the first varies fastest");
    app.add_option("--points", options.points, "A CSV file with a column for each variable")
        ->type_name("FILE")
        ->excludes(grid);
    add_choice<Reduction>(app, "--reduce", options.reduction,
                          {{"sum", Reduction::sum},
                           {"min", Reduction::min},
                           {"max", Reduction::max},
                           {"mean", Reduction::mean}},
                          "Give one value for all the points");
    app.add_flag("--integer", options.integer, "Compute in 64-bit integers")->excludes(deck);
    app.add_flag("--float", options.formula.float_arithmetic, "Compute in float");
    app.add_flag("--fast-math", options.formula.fast_math, "Allow fused multiply-adds and reciprocals");
    repeated("--freeze", options.formula.frozen, "NAME", "Compile a constant into the code");
}

CLI::Option* add_settings(CLI::App& app, CaseOptions& options) {
    return app.add_option("--set", options.settings, "Replace a value of the case, such as fluid.omega=1.7")
        ->type_name("KEY=VALUE")
        ->allow_extra_args(false);
}

/// The options that apply only if a case stands in for the formula.
void add_kernel_options(CLI::App& app, CaseOptions& options, LatticeKernel& kernel) {
    using Kind = LatticeKernel::Kind;
    std::vector<CLI::Option*> kinds;
    for (const auto& [name, kind, help] :
         {std::tuple{"--operator", Kind::stream, "An operator that streams; the default is collide"},
          {"--modifier", Kind::modify, "An operator that does not stream"},
          {"--functor", Kind::functor, "A functor, such as collect_moments"}}) {
        const auto choose = [&kernel, chosen = kind](const std::string& text) {
            std::tie(kernel.kind, kernel.formula) = std::tie(chosen, text);
        };
        CLI::Option* const option =
            app.add_option_function<std::string>(name, choose, help)->type_name("FORMULA");
        for (CLI::Option* const other : kinds) option->excludes(other);
        kinds.push_back(option);
    }
    kinds.push_back(app.add_flag("--odd", kernel.after_odd_steps, "With AA, the kernel for odd steps"));
    kinds.push_back(add_settings(app, options));
    for (CLI::Option* const option : kinds) option->group(case_group);
}

/// A formula and a case each have their own options.
void refuse_misplaced(const CLI::App& app, bool is_case) {
    for (const CLI::Option* const option : app.get_options()) {
        const std::string name = option->get_name();
        if (option->count() == 0 || name == "formula" || name == "--as" || name == "--backend") continue;
        if ((option->get_group() == case_group) != is_case)
            refuse("{} does not apply to a {}", name, is_case ? "case" : "formula");
    }
}

int run(int argc, char** argv) {
    flow::tidy_up_on_signals();
    static_cast<void>(std::signal(SIGXFSZ, SIG_IGN)); // The write then fails, and says so.
    CLI::App app("Kiln runs formulas and lattice Boltzmann flows as native GPU and CPU kernels.", "kiln");
    app.set_version_flag("--version", fmt::format("kiln {}", version()));
    app.require_subcommand(0, 1);
    ComputeOptions compute;
    ProblemOptions problem;

    std::string out;
    CLI::App& evaluating =
        *app.add_subcommand("eval", "Evaluate a formula at a point, over a file of points or on a grid");
    add_problem_options(evaluating, problem);
    evaluating.add_option("--out", out, "Write a .npy, .csv or .png file instead of printing")
        ->type_name("FILE");
    add_compute_options(evaluating, compute);
    evaluating.callback([&] { eval(compute, problem, out); });

    CLI::App& checking = *app.add_subcommand("deck", "List and check the functions of a WarpX input deck");
    checking.add_option("deck", problem.deck, "The deck")->type_name("FILE")->required();
    checking.add_option("--const", problem.constants, "Replace one of its constants")
        ->type_name("a=1.5")
        ->allow_extra_args(false);
    add_compute_options(checking, compute);
    checking.callback([&] { check_deck(compute, problem); });

    std::string script;
    CLI::App& exploring =
        *app.add_subcommand("repl", "Explore formulas; this is what kiln does with no command");
    exploring.add_option("script", script, "Run these lines instead of standard input's")->type_name("FILE");
    exploring.add_option("--deck", problem.deck, "Start with a WarpX deck's constants and functions")
        ->type_name("FILE");
    add_compute_options(exploring, compute);
    exploring.callback([&] { repl::run(compute, script, problem.deck); });

    CaseOptions flow_case;
    CLI::App& running = *app.add_subcommand("run", "Run a flow case");
    running.add_option("case", flow_case.file, "The case file")->type_name("CASE.toml")->required();
    add_settings(running, flow_case);
    running.add_flag("--overwrite", flow_case.overwrite, "Replace an earlier run's results")
        ->excludes(running.add_flag("--resume", flow_case.resume, "Go on from the case's checkpoint"));
    add_compute_options(running, compute);
    int status = 0;
    running.callback([&] { status = run_case(compute, flow_case); });

    LatticeKernel kernel;
    std::optional<Listing> listing;
    Listing usual = Listing::cuda;
    CLI::App& emitting = *app.add_subcommand("emit", "Print the code for a formula or a case");
    add_problem_options(emitting, problem);
    add_choice<Listing>(emitting, "--as", listing,
                        {{"ir", Listing::ir},
                         {"cpp", Listing::cpp},
                         {"cuda", Listing::cuda},
                         {"ptx", Listing::ptx},
                         {"llvm", Listing::llvm},
                         {"asm", Listing::assembly}},
                        "What to print");
    add_choice<Listing>(emitting, "--backend", usual,
                        {{"auto", Listing::cuda}, {"cuda", Listing::cuda}, {"host", Listing::llvm}},
                        "Without --as, print this back end's source");
    add_kernel_options(emitting, flow_case, kernel);
    emitting.callback([&] {
        flow_case.file = problem.text.value_or("");
        const bool is_case = extension_of(flow_case.file) == ".toml";
        refuse_misplaced(emitting, is_case);
        is_case ? emit_case(flow_case, kernel, listing.value_or(usual))
                : emit(problem, listing.value_or(usual));
    });

    CLI::App& cache = *app.add_subcommand("cache", "Look after the kernel cache")->require_subcommand(1);
    cache.add_subcommand("info", "Show where it is and what it holds")->callback(show_cache);
    cache.add_subcommand("clear", "Remove its entries")->callback(empty_cache);
    app.add_subcommand("info", "Show the back ends of this machine")->callback(show_info);

    bench::Options bench;
    CLI::App& timing = *app.add_subcommand("bench", "Time Kiln beside its peers and the hardware's limits");
    timing.add_option("suite", bench.suite, "What to time; all if none is named")
        ->check(CLI::IsMember({"formula", "move", "lattice"}));
    timing.add_flag("--quick", bench.quick, "Small inputs and few repeats");
    timing.add_flag("--json", bench.json, "One JSON object a line");
    timing.add_option("--formulas", bench.formulas, "Time the formulas of a JSON Lines file")
        ->type_name("FILE");
    timing.add_option("--amrex", bench.amrex, "Also time amrex::Parser from this installation")
        ->type_name("PREFIX");
    timing.add_option("--pvfmm", bench.pvfmm, "Also time pvfmm's kernels, from its fmm_pts_gpu.cu")
        ->type_name("FILE");
    timing.add_option("--lbmpy", bench.lbmpy, "Also time lbmpy 1.4, which this Python has")
        ->type_name("PYTHON");
    timing
        .add_option("--only", bench.only, "Time only the groups, or the lattices, whose name contains this")
        ->type_name("TEXT");
    add_compute_options(timing, compute);
    timing.callback([&] { bench::run(compute, bench); });

    for (CLI::App* const command : {&evaluating, &checking, &exploring, &running, &emitting, &timing}) {
        for (CLI::Option* const option : command->get_options()) option->transform(unmarked);
    }
    std::vector<std::string> reversed;
    for (int n = argc; n-- > 1;) reversed.push_back(marked(argv[n]));
    try {
        app.parse(reversed);
    } catch (const CLI::Success& request) {
        return app.exit(request);
    } catch (const CLI::ParseError& error) {
        refuse("{}\nSee kiln --help.", unmarked(error.what()));
    }
    if (app.get_subcommands().empty()) repl::run(compute, "", "");
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
        refuse("cannot write the output: {}", std::strerror(errno));
    return status;
}

} // namespace
} // namespace kiln::cli

int main(int argc, char** argv) {
    const auto report = [](const char* message) {
        static_cast<void>(std::fprintf(stderr, "kiln: %s\n", message));
    };
    try {
        return kiln::cli::run(argc, argv);
    } catch (const kiln::Error& error) {
        report(error.what());
        return error.kind() == kiln::Error::Kind::internal ? 1 : kiln::cli::users_mistake;
    } catch (const std::bad_alloc&) {
        report("out of memory");
    } catch (const std::exception& error) {
        report(error.what());
    }
    return 1;
}
