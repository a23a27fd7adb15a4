#include "repl/session.hpp"

#include <algorithm>
#include <istream>

#include <sys/ioctl.h>
#include <unistd.h>

#include "cli/console.hpp"
#include "cli/results.hpp"
#include "repl/commands.hpp"
#include "repl/entry_builder.hpp"

namespace kiln::repl {
namespace {

constexpr std::int64_t most_listed_points = 12;
constexpr int max_scripts = 16;

std::string over(const cli::Problem& problem) {
    return fmt::format("{} points over {}", fmt::join(problem.shape, " x "),
                       fmt::join(std::span(problem.variables).first(problem.shape.size()), ", "));
}

bool mentions(const std::string& text, const std::string& name) {
    for (std::size_t at = text.find(name); at != std::string::npos; at = text.find(name, at + 1)) {
        const char next = text[std::min(text.find_first_not_of(' ', at + name.size()), text.size())];
        if ((at == 0 || !cli::is_in_name(text[at - 1])) && !cli::is_in_name(text[at + name.size()]) &&
            next != '(')
            return true;
    }
    return false;
}

std::vector<std::pair<double, double>> ends_of(const cli::Problem& problem) {
    std::vector<std::pair<double, double>> ends;
    for (const Input& input : problem.inputs) {
        if (const auto* const axis = std::get_if<Axis>(&input.value))
            ends.emplace_back(axis->low.real(), axis->high.real());
    }
    return ends;
}

bool is_plain(const std::string& body) {
    if (body.find(" at ") != std::string::npos) return false;
    const FreeNames names = free_names(body);
    return names.values.empty() && names.functions.empty();
}

} // namespace

std::string without_places(std::string_view message) {
    std::string text;
    while (!message.empty()) {
        std::string_view line = message.substr(0, std::min(message.find('\n'), message.size() - 1) + 1);
        message.remove_prefix(line.size());
        if (line.starts_with("line ") && line.find(", column ") < line.find(": "))
            line.remove_prefix(line.find(": ") + 2);
        text += line;
    }
    return text;
}

void print_complaints(const cli::Evaluation& results) {
    for (const std::string& complaint : results.complaints()) fmt::print("{}\n", without_places(complaint));
}

void Session::enter(const std::string& entry) {
    Workspace::Transaction transaction(workspace);
    composer.notes.clear();
    const bool is_bare_command =
        (entry == "help" || entry == "quit" || entry == "exit") && workspace.find(entry) == nullptr;
    if (entry.starts_with(':') || is_bare_command) {
        run_command(*this, entry.substr(is_bare_command ? 0 : 1));
    } else {
        for (const std::string& statement : cli::split_outside_brackets(entry, ';')) {
            if (interrupt) throw Error(Error::Kind::interrupted, "interrupted");
            if (const auto assignment = cli::definition_in(statement)) {
                define(*assignment);
            } else if (!statement.empty()) {
                composer.with_held(statement, [&](const std::string& expression) { answer(expression); });
            }
        }
    }
    for (const std::string& note : composer.notes) fmt::print("{}\n", without_places(note));
    composer.notes.clear();
    transaction.keep();
}

void Session::run_script(std::istream& lines, const std::string& name) {
    if (scripts_ == max_scripts) refuse("scripts run each other more than {} deep", max_scripts);
    ++scripts_;
    EntryBuilder builder;
    std::size_t number = 0;
    std::size_t first = 1;
    try {
        for (std::string line; !has_ended && std::getline(lines, line);) {
            if (interrupt) throw Error(Error::Kind::interrupted, "interrupted");
            ++number;
            if (!builder.is_open()) first = number;
            if (line.find('\0') != std::string::npos)
                refuse("this is not UTF-8 text; if it is UTF-16, save it as UTF-8");
            if (const auto entry = builder.add(line)) enter(*entry);
            static_cast<void>(std::fflush(stdout));
        }
        if (lines.bad()) refuse("it cannot be read");
        if (builder.is_open()) enter(builder.take());
    } catch (const Error& error) {
        --scripts_;
        throw Error(error.kind(), fmt::format("{}:{}: {}", name, first, without_places(error.what())));
    }
    --scripts_;
}

void Session::define(const cli::Assignment& assignment) {
    const auto& [name, is_function, parameters, body] = assignment;
    if (body.empty()) refuse("'{}' needs a formula after its '='", name);
    const std::vector<std::string> range = cli::split_outside_brackets(body, ':');
    if (is_function) {
        if (std::ranges::count(reduction_names, name) > 0)
            refuse("'{}' is built in, and cannot be redefined", name);
        workspace.define(name, Function{parameters, body});
        composer.check_function(name);
        return;
    }
    if (range.size() > 1 && body.find('?') == std::string::npos) {
        if (range.size() != 3) refuse("an axis is written {} = LOW:HIGH:COUNT", name);
        workspace.define(name, Grid{{range[0], range[1], range[2]}});
        const auto [low, high, count] = composer.axis(name);
        if (count == 1 && low.real() != high.real())
            refuse("one point cannot have two ends; an axis is written {} = LOW:HIGH:COUNT", name);
        return fmt::print("{}: {} from {:.6g} to {:.6g}\n", name, cli::counted(count, "point"), low.real(),
                          high.real());
    }
    if (!held_in(body).second.empty() || (workspace.find(name) != nullptr && mentions(body, name)))
        return store(name, body);
    if (is_plain(body)) return workspace.define(name, Plain{composer.number(body)});
    if (body.starts_with('[') || mentions(body, name)) composer.number(body); // It says what is wrong.
    workspace.define(name, Derived{body});
    const std::vector<std::string> axes = composer.axes_of(name);
    if (!axes.empty()) return fmt::print("{}: a field over {}\n", name, fmt::join(axes, ", "));
    answer(name, name + " = ");
}

void Session::store(const std::string& name, const std::string& text) {
    Definition::Meaning meaning;
    composer.with_held(text, [&](const std::string& expression) {
        const Task task = composer.task(expression);
        const cli::Problem& problem = task.problem;
        const std::vector axes(problem.variables.begin(),
                               problem.variables.begin() + std::ssize(problem.shape));
        if (problem.formula.output_count() != 1) refuse("'{}' holds one value, not a list", name);
        if (std::ranges::count(axes, name) > 0)
            refuse("'{0}' is an axis; give it a range, as in {0} = 0:1:101", name);
        const cli::Evaluation results = composer.evaluate(task);
        const ConstArray& values = results.outputs().front();
        const auto* const words = static_cast<const std::int64_t*>(values.data);
        meaning = Plain{cli::number_at(values, 0).real()};
        if (!axes.empty())
            meaning = Data{std::make_shared<cli::Column>(cli::Column{{words, words + values.size}}),
                           axes,
                           problem.shape,
                           "",
                           ends_of(problem),
                           composer.constants_of(expression)};
        print_complaints(results);
    });
    workspace.define(name, std::move(meaning));
    fmt::print("{}\n", show(name));
}

void Session::answer(const std::string& expression, std::string_view lead) {
    const Task task = composer.task(expression);
    const cli::Problem& problem = task.problem;
    if (problem.point_count() <= most_listed_points) {
        const cli::Evaluation results = composer.evaluate(task);
        for (std::int64_t index = 0; index < problem.point_count(); ++index) {
            std::vector<Number> values;
            for (const ConstArray& output : results.outputs())
                values.push_back(cli::number_at(output, index));
            fmt::print("{}{}\n",
                       problem.shape.empty() ? std::string(lead) : problem.describe_point(index) + ": ",
                       fmt::join(values, " "));
        }
        return print_complaints(results);
    }
    const std::array results{composer.evaluate(task, Reduction::min), composer.evaluate(task, Reduction::max),
                             composer.evaluate(task, Reduction::mean)};
    for (std::size_t n = 0; n < problem.formula.output_count(); ++n) {
        const auto value = [&](std::size_t which) {
            const double found = cli::number_at(results[which].outputs()[n], 0).real();
            return std::isnan(found) ? std::fabs(found) : found;
        };
        fmt::print("{}: min {:.6g}, max {:.6g}, mean {:.6g}\n", over(problem), value(0), value(1), value(2));
    }
    print_complaints(results[0]);
}

std::string Session::show(const std::string& name) const {
    if (const auto* const plain = workspace.find_as<Plain>(name))
        return fmt::format("{} = {}", name, Number(plain->value));
    if (const auto* const grid = workspace.find_as<Grid>(name))
        return fmt::format("{} = {}", name, fmt::join(grid->range, ":"));
    if (const auto* const derived = workspace.find_as<Derived>(name))
        return fmt::format("{} = {}", name, derived->body);
    if (const auto* const function = workspace.find_as<Function>(name))
        return fmt::format("{}({}) = {}", name, fmt::join(function->parameters, ", "), function->body);
    const Data& data = *workspace.find_as<Data>(name);
    return fmt::format("{}: {} values over {}, {}", name, fmt::join(data.counts, " x "),
                       fmt::join(data.axes, ", "), data.file.empty() ? "stored" : "from " + data.file);
}

plot::Screen Session::screen() const {
    plot::Screen screen;
    winsize window{};
    if (!is_interactive_) return screen;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0)
        screen = {window.ws_col, window.ws_row};
    const auto variable = [](const char* name) {
        const char* const value = std::getenv(name);
        return std::string_view(value == nullptr ? "" : value);
    };
    if (isatty(STDOUT_FILENO) != 0 && variable("NO_COLOR").empty() && variable("TERM") != "dumb")
        screen.colours =
            variable("COLORTERM").empty() ? plot::Screen::Colours::cube : plot::Screen::Colours::full;
    return screen;
}

} // namespace kiln::repl
