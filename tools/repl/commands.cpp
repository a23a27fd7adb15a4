#include "repl/commands.hpp"

#include <algorithm>
#include <iomanip>
#include <sstream>

#include "cli/compute.hpp"
#include "cli/console.hpp"
#include "cli/results.hpp"
#include "runtime/read_file.hpp"
#include "runtime/suggest.hpp"

namespace kiln::repl {
namespace {

using Arguments = const std::string&;

constexpr std::size_t max_script_bytes = std::size_t{16} << 20;

constexpr std::string_view overview = R"(  w = 5e-6                 a constant
  g(r) = exp(-r^2/w^2)     a function
  x = -2e-5:2e-5:201       an axis of 201 points
  n = 1e24*g(x)            a field; it follows later changes of w, g and x
  n at x = 0               evaluate, with any names held at a value
  sum(n), min, max, mean   reduce over the axes
  diff(n, x)               differentiate
A line goes on while a bracket is open, or after an operator or '\'. '#' starts a comment.
Tab completes, Ctrl-C cancels and Ctrl-D ends. ':help functions' lists the built-in ones.
)";

/// The two sides of "Y vs X" as one list.
std::pair<std::string, cli::Chart> chart_in(const std::string& text) {
    const std::size_t at = text.rfind(" vs ");
    if (at == std::string::npos) return {text, {}};
    std::string_view curves = cli::trimmed(std::string_view(text).substr(0, at));
    if (curves.starts_with('[') && curves.ends_with(']')) curves = curves.substr(1, curves.size() - 2);
    return {fmt::format("[{}, {}]", curves, text.substr(at + 4)), {.has_abscissa = true}};
}

/// A title also says what is held.
Task titled(Session& session, const std::string& expression, const std::string& held) {
    Task task = session.composer.task(expression);
    if (task.problem.formula.output_count() == 1) task.problem.title += held;
    return task;
}

void plot_values(Session& session, Arguments text) {
    session.composer.with_held(text, [&](const std::string& rest) {
        const auto [expression, chart] = chart_in(rest);
        const Task task = titled(session, expression, text.substr(rest.size()));
        cli::check_figure(task.problem, chart);
        const cli::Evaluation results = session.composer.evaluate(task);
        fmt::print("{}", plot::draw_text(cli::figure_of(results, chart), session.screen()));
        print_complaints(results);
    });
}

void save(Session& session, Arguments arguments) {
    const std::pair<std::string, std::string> parts = split_file(arguments);
    const std::string& path = parts.first;
    if (parts.second.empty()) refuse("say what to save after the file's name, as in :save {} x^2", path);
    cli::check_inputs_survive(session.inputs, path);
    session.composer.with_held(parts.second, [&](const std::string& rest) {
        const auto [expression, chart] = chart_in(rest);
        const Task task = titled(session, expression, parts.second.substr(rest.size()));
        cli::ResultFile file(path, task.problem, false, chart);
        const cli::Evaluation results = session.composer.evaluate(task);
        file.write(results, &session.interrupt);
        fmt::print("wrote {}\n", path);
        print_complaints(results);
    });
}

void print(Session& session, Arguments text) {
    session.composer.with_held(text, [&](const std::string& expression) {
        const Task task = session.composer.task(expression);
        const cli::Evaluation results = session.composer.evaluate(task);
        const std::size_t outputs = task.problem.formula.output_count();
        fmt::print("# {}{}value{}\n", fmt::join(task.problem.variables, " "),
                   task.problem.variables.empty() ? "" : " ", outputs > 1 ? "s" : "");
        cli::print_values(results, true, &session.interrupt);
        print_complaints(results);
    });
}

void explain(Session& session, Arguments text) {
    session.composer.with_held(text, [&](const std::string& expression) {
        const Task task = session.composer.task(expression);
        const cli::Evaluation results = session.composer.evaluate(task, Reduction::max);
        if (results.complaints().empty())
            fmt::print("finite at {}\n", cli::counted(task.problem.point_count(), "point"));
        print_complaints(results);
    });
}

template <Listing listing> void list_code(Session& session, Arguments text) {
    session.composer.with_held(text, [&](const std::string& expression) {
        Engines& engines = session.engines;
        const bool on_gpu = listing == Listing::ir && engines.wanted() == Backend::cuda;
        fmt::print("{}", session.composer.task(expression, on_gpu ? engines.best() : engines.host())
                             .problem.emit(listing));
    });
}

void list_definitions(Session& session, Arguments part) {
    std::vector<std::string> names = session.workspace.names();
    std::erase_if(names, [&](const std::string& name) { return name.find(part) == std::string::npos; });
    for (const std::string& name : names) fmt::print("{}\n", session.show(name));
    if (names.empty()) fmt::print("nothing{} is defined\n", part.empty() ? "" : " of that name");
}

void unset(Session& session, Arguments arguments) {
    std::string names = arguments;
    std::ranges::replace(names, ',', ' ');
    std::istringstream words(names);
    for (std::string name; words >> name;) {
        if (session.workspace.find(name) == nullptr) refuse("'{:.64}' is not defined", name);
        session.workspace.remove(name);
    }
}

void undo(Session& session, Arguments /*none*/) {
    const std::vector<std::string> names = session.workspace.undo();
    if (names.size() > 5) return fmt::print("took back {} definitions\n", names.size());
    for (const std::string& name : names)
        fmt::print("{}\n",
                   session.workspace.find(name) != nullptr ? session.show(name) : name + " is not defined");
}

/// Which of the words, which '|' parts, this is.
std::size_t choice(const std::string& word, std::string_view words) {
    const std::vector<std::string> all = cli::split_outside_brackets(words, '|');
    const auto found = std::ranges::find(all, word);
    if (found == all.end()) refuse("'{:.40}' is not one of {}", word, fmt::join(all, ", "));
    return found - all.begin();
}

constexpr std::string_view backends = "auto|cuda|host";
constexpr std::string_view precisions = "f64|f32|f64 fast|f32 fast";

void choose_backend(Session& session, Arguments word) {
    Engines& engines = session.engines;
    if (!word.empty()) engines.want(static_cast<Backend>(choice(word, backends)));
    if (engines.wanted() == Backend::automatic)
        return fmt::print("auto: the host, and a GPU for large work if there is one\n");
    fmt::print("{}: {}\n", cli::name_of(engines.wanted()), engines.best().description());
}

void choose_precision(Session& session, Arguments word) {
    FormulaOptions& options = session.engines.options;
    if (!word.empty())
        options = {.float_arithmetic = choice(word, precisions) % 2 == 1,
                   .fast_math = word.ends_with("fast")};
    fmt::print("{}{}\n", options.float_arithmetic ? "f32" : "f64", options.fast_math ? " fast" : "");
}

std::string only_file(Arguments arguments) {
    return arguments.starts_with('"') ? split_file(arguments).first
                                      : split_file(fmt::format("\"{}\"", arguments)).first;
}

void help(Session& session, Arguments topic);

struct Command {
    std::string_view name;
    std::string_view arguments; ///< In square brackets if they are optional.
    std::string_view summary;
    void (*run)(Session&, Arguments);
    std::string_view choices = {};
};

// clang-format off
constexpr std::array commands{
    Command{"plot", "EXPR [vs EXPR]", "Curves over one axis, such as [f, g], or a heat map over two", plot_values},
    Command{"print", "EXPR", "Every point and its value", print},
    Command{"explain", "EXPR", "Find the first NaN or infinity, and its cause", explain},
    Command{"save", "FILE EXPR", "Write a .npy, .csv or .png file", save},
    Command{"load", "FILE [as NAME] [over X, Y]", "Read a .npy or CSV file", load},
    Command{"deck", "FILE", "Take a WarpX deck's constants, functions and domain", [](Session& session, Arguments file) { load_deck(session, only_file(file)); }},
    Command{"run", "FILE", "Run a script", [](Session& session, Arguments file) { run_file(session, only_file(file)); }},
    Command{"list", "[TEXT]", "Show what is defined", list_definitions},
    Command{"unset", "NAME...", "Forget definitions", unset},
    Command{"undo", "", "Take back the last change of definitions", undo},
    Command{"backend", "[auto|cuda|host]", "Where to compute", choose_backend, backends},
    Command{"precision", "[f64|f32] [fast]", "The arithmetic", choose_precision, "f64|f32|fast"},
    Command{"time", "EXPR", "Compile time, cache hit, speed and share of the bandwidth",
            [](Session& session, Arguments text) { session.composer.with_held(text, [&](Arguments expression) { time_kernel(session, expression); }); }},
    Command{"ir", "EXPR", "The kernel's stages", list_code<Listing::ir>},
    Command{"cuda", "EXPR", "Its CUDA source", list_code<Listing::cuda>},
    Command{"ptx", "EXPR", "Its PTX", list_code<Listing::ptx>},
    Command{"llvm", "EXPR", "Its LLVM IR", list_code<Listing::llvm>},
    Command{"asm", "EXPR", "Its assembly for this CPU", list_code<Listing::assembly>},
    Command{"help", "[COMMAND]", "This", help, "functions"},
    Command{"quit", "", "End", [](Session& session, Arguments) { session.has_ended = true; }},
};
// clang-format on

/// The start of a name will do, if only one has it.
const Command& command_named(std::string_view name) {
    std::vector<std::string_view> all;
    std::vector<std::string_view> fitting;
    for (const Command& command : commands) {
        all.push_back(command.name);
        if (command.name.starts_with(name == "exit" ? "quit" : name)) fitting.push_back(command.name);
    }
    if (fitting.empty()) refuse("there is no command :{:.40}{}; see :help", name, suggest(name, all));
    if (fitting.size() > 1) refuse(":{} could be :{}", name, fmt::join(fitting, " or :"));
    return *std::ranges::find(commands, fitting.front(), &Command::name);
}

void help(Session& session, Arguments topic) {
    const auto print_line = [](const Command& command) {
        const std::string form = fmt::format(":{} {}", command.name, command.arguments);
        fmt::print("  {}{}{}\n", form, form.size() < 25 ? std::string(25 - form.size(), ' ') : "  ",
                   command.summary);
    };
    if (topic == "functions")
        return fmt::print("{}", cli::in_columns(builtin_functions(), session.screen().columns));
    if (!topic.empty()) return print_line(command_named(topic.substr(topic.starts_with(':') ? 1 : 0)));
    fmt::print("{}\n", overview);
    std::ranges::for_each(commands, print_line);
}

std::string expanded(const std::string& path) {
    const char* const home = std::getenv("HOME");
    return path.starts_with("~/") && home != nullptr ? home + path.substr(1) : path;
}

std::vector<std::string> files_like(const std::string& word) {
    const std::string directory = word.substr(0, word.rfind('/') + 1);
    std::vector<std::string> names;
    std::error_code unreadable;
    for (const auto& entry :
         std::filesystem::directory_iterator(directory.empty() ? "." : expanded(directory), unreadable))
        names.push_back(directory + entry.path().filename().string() +
                        (entry.is_directory(unreadable) ? "/" : ""));
    return names;
}

} // namespace

std::pair<std::string, std::string> split_file(const std::string& arguments) {
    std::istringstream words(arguments);
    std::string file;
    std::string rest;
    words >> std::quoted(file);
    std::getline(words >> std::ws, rest);
    return {expanded(file), rest};
}

void run_file(Session& session, const std::string& file) {
    std::istringstream lines(read_file(file, max_script_bytes));
    session.run_script(lines, file);
}

void run_command(Session& session, const std::string& line) {
    const std::size_t blank = std::min(line.find(' '), line.size());
    const Command& command = command_named(line.empty() ? "help" : line.substr(0, blank));
    const std::string arguments(cli::trimmed(std::string_view(line).substr(blank)));
    if (arguments.empty() != command.arguments.empty() && !command.arguments.starts_with('['))
        refuse("write it as :{} {}", command.name, command.arguments);
    command.run(session, arguments);
}

Completions complete(const Session& session, std::string_view line) {
    const std::size_t blank = line.find(' ');
    const auto* const command =
        std::ranges::find(commands, line.starts_with(':') ? line.substr(1, blank - 1) : "", &Command::name);
    Completions found{line.rfind(' ') + 1, {}};
    if (line.starts_with(':') && blank == std::string_view::npos) {
        for (const Command& each : commands) found.words.push_back(fmt::format(":{} ", each.name));
    } else if (command != commands.end() && command->arguments.starts_with("FILE") &&
               found.start == blank + 1) {
        found.words = files_like(std::string(line.substr(found.start)));
    } else if (command != commands.end() && !command->choices.empty()) {
        found.words = cli::split_outside_brackets(command->choices, '|');
    } else {
        for (found.start = line.size(); found.start > 0 && cli::is_in_name(line[found.start - 1]);)
            --found.start;
        found.words = session.workspace.names();
        for (const std::string& name : builtin_functions()) found.words.push_back(name + "(");
        found.words.insert(found.words.end(), {"sum(", "mean(", "pi"});
    }
    std::erase_if(found.words,
                  [&](const std::string& word) { return !word.starts_with(line.substr(found.start)); });
    std::ranges::sort(found.words);
    return found;
}

} // namespace kiln::repl
