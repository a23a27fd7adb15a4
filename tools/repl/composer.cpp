#include "repl/composer.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "cli/text.hpp"
#include "runtime/refuse.hpp"

namespace kiln::repl {
namespace {

constexpr std::size_t max_depth = 500;

/// Holds a name on the list of open definitions, where it must not be yet.
class Following {
public:
    Following(std::vector<std::string>& open, const std::string& name) : open_(open) {
        if (const auto first = std::ranges::find(open, name); first != open.end())
            refuse("the definitions form a cycle: {} -> {}", fmt::join(first, open.end(), " -> "), name);
        if (open.size() == max_depth) refuse("definitions depend on each other more than {} deep", max_depth);
        open.push_back(name);
    }
    ~Following() { open_.pop_back(); }
    Following(const Following&) = delete;
    Following& operator=(const Following&) = delete;

private:
    std::vector<std::string>& open_;
};

/// Takes out again the names that are added in its lifetime.
class Restoring {
public:
    explicit Restoring(std::map<std::string, bool>& names) : names_(names), before_(names) {}
    ~Restoring() {
        std::erase_if(names_, [&](const auto& entry) { return !before_.contains(entry.first); });
    }
    Restoring(const Restoring&) = delete;
    Restoring& operator=(const Restoring&) = delete;

private:
    std::map<std::string, bool>& names_;
    std::map<std::string, bool> before_;
};

std::string head_of(const std::string& name, const std::vector<std::string>& parameters) {
    return fmt::format("{}({})", name, fmt::join(parameters, ", "));
}

/// A function has no locals, so each becomes a further parameter of a function for the rest.
std::string with_locals_unrolled(const std::string& name, std::vector<std::string> parameters,
                                 const std::string& body) {
    std::vector<std::string> statements = cli::split_outside_brackets(body, ';');
    std::erase(statements, "");
    std::string text;
    std::string head = head_of(name, parameters);
    for (std::size_t n = 0; n + 1 < statements.size(); ++n) {
        const std::optional<cli::Assignment> local = cli::definition_in(statements[n]);
        if (!local || local->is_function)
            refuse("'{}' defines a function of its own, which only kiln eval takes", name);
        std::erase(parameters, local->name);
        std::vector<std::string> arguments = parameters;
        arguments.push_back(local->body);
        parameters.push_back(local->name);
        const std::string rest = fmt::format("{}.rest{}", name, n);
        text.insert(0, fmt::format("{} = {};\n", head, head_of(rest, arguments)));
        head = head_of(rest, parameters);
    }
    return fmt::format("{} = {};\n{}", head, statements.back(), text);
}

std::size_t closing_bracket(std::string_view text, std::size_t open) {
    for (int depth = 0; open < text.size(); ++open) {
        depth += text[open] == '(' ? 1 : (text[open] == ')' ? -1 : 0);
        if (depth == 0) break;
    }
    return open;
}

} // namespace

std::pair<std::string, std::vector<cli::Assignment>> held_in(const std::string& text) {
    const std::size_t at = text.rfind(" at ");
    const std::string rest = text.substr(0, at);
    if (at == std::string::npos || std::ranges::count(rest, '(') != std::ranges::count(rest, ')'))
        return {text, {}};
    std::vector<cli::Assignment> held;
    for (const std::string& part : cli::split_outside_brackets(text.substr(at + 4), ',')) {
        const std::optional<cli::Assignment> assignment = cli::definition_in(part);
        if (!assignment || assignment->is_function) return {text, {}};
        held.push_back(*assignment);
    }
    return {rest, held};
}

void Composer::with_held(const std::string& text, const std::function<void(const std::string&)>& action) {
    const auto [expression, held] = held_in(text);
    std::vector<double> values(held.size());
    std::ranges::transform(held, values.begin(),
                           [&](const cli::Assignment& assignment) { return number(assignment.body); });
    const Workspace::Transaction temporary(workspace_);
    const Restoring restoring(held_);
    for (std::size_t n = 0; n < held.size(); ++n) {
        const auto* const grid = workspace_.find_as<Grid>(held[n].name);
        workspace_.define(held[n].name, grid != nullptr ? Definition::Meaning(Grid{grid->range, values[n]})
                                                        : Plain{values[n]});
        held_.emplace(held[n].name, false);
    }
    action(expression);
}

Composer::Parts Composer::gather(const std::string& expression, bool is_probe) {
    Parts parts;
    parts.is_probe = is_probe;
    parts.options = engines_.options;
    if (expression.find(" at ") == std::string::npos)
        static_cast<void>(free_names(expression)); // So that an error shows the text as typed.
    const std::string text = without_reductions(parts, expression);
    add_mentions(parts, text);
    parts.text += text;
    workspace_.sort(parts.axes);
    return parts;
}

bool Composer::add_mentions(Parts& parts, const std::string& statement) {
    const FreeNames names = free_names(statement);
    bool varies = false;
    for (const std::string& name : names.values) varies = add_value(parts, name) || varies;
    for (const std::string& name : names.functions) {
        parts.differentiates = parts.differentiates || name == "diff";
        // For a value, the translation then says that it is no function.
        varies = (workspace_.find_as<Function>(name) != nullptr ? add_function(parts, name)
                                                                : add_value(parts, name)) ||
                 varies;
    }
    return varies;
}

bool Composer::add_function(Parts& parts, const std::string& name) {
    const std::string key = name + "()";
    if (const auto known = parts.added.find(key); known != parts.added.end()) return known->second;
    const Following following(open_, key);
    const auto [parameters, body] = *workspace_.find_as<Function>(name);
    const std::string text = with_locals_unrolled(name, parameters, without_reductions(parts, body));
    const bool varies = add_mentions(parts, text + "0");
    parts.text += text;
    return parts.added[key] = varies;
}

bool Composer::add_value(Parts& parts, const std::string& name) {
    if (const auto known = parts.added.find(name); known != parts.added.end()) return known->second;
    const Definition* const definition = workspace_.find(name);
    if (definition == nullptr) return false;
    const Following following(open_, name);
    const auto* const grid = std::get_if<Grid>(&definition->meaning);
    if (held_.contains(name) && (grid == nullptr || grid->held)) held_[name] = true;
    const bool varies = add_meaning(
        parts, name, Definition::Meaning(definition->meaning)); // A reduction may redefine it for a while.
    return parts.added[name] = varies;
}

bool Composer::add_meaning(Parts& parts, const std::string& name, const Definition::Meaning& meaning) {
    if (const auto* const plain = std::get_if<Plain>(&meaning)) {
        parts.constants.push_back({name, plain->value});
        return false;
    }
    if (const auto* const grid = std::get_if<Grid>(&meaning)) {
        if (grid->held) parts.constants.push_back({name, *grid->held});
        if (!grid->held) parts.axes.push_back(name);
        return true;
    }
    if (const auto* const data = std::get_if<Data>(&meaning)) {
        for (const std::string& along : data->axes) {
            if (workspace_.find_as<Grid>(along) == nullptr)
                refuse("'{}' lies along '{}', which is no longer an axis", name, along);
            add_value(parts, along);
        }
        parts.has_stored = true;
        std::vector<std::string> sources = data->axes;
        for (const std::string& constant : data->constants) {
            if (parts.is_probe && workspace_.find_as<Plain>(constant) != nullptr)
                add_value(parts, sources.emplace_back(constant));
        }
        parts.is_probe ? add_stand_in(parts, name, sources) : parts.arrays.push_back(name);
        return true;
    }
    std::string body;
    if (const auto* const function = std::get_if<Function>(&meaning)) {
        // Alone, its name stands for its value over its own parameters.
        const std::vector<std::string> needed = free_names(function->body).values;
        std::vector<std::string> arguments = function->parameters;
        for (std::string& argument : arguments) {
            if (std::ranges::count(needed, argument) == 0) argument = "0";
        }
        body = head_of(name, arguments);
    } else {
        body = without_reductions(parts, std::get<Derived>(meaning).body);
    }
    const std::string text =
        body.find(';') == std::string::npos
            ? fmt::format("{} = {};\n", name, body)
            : fmt::format("{1}{0} = {0}.body();\n", name, with_locals_unrolled(name + ".body", {}, body));
    const bool varies = add_mentions(parts, text + "0");
    parts.text += text;
    return varies;
}

void Composer::add_stand_in(Parts& parts, const std::string& name, const std::vector<std::string>& sources) {
    const std::string function = name + ".values";
    parts.stand_ins.push_back(AppFunction::of(function, +[](double value) { return value; }));
    parts.text += fmt::format("{} = {}({}{});\n", name, function, fmt::join(sources, " + "),
                              sources.empty() ? "0" : "");
}

std::string Composer::without_reductions(Parts& parts, const std::string& text) {
    std::string result;
    for (std::size_t at = 0; at < text.size();) {
        std::size_t end = at + 1;
        while (cli::is_in_name(text[at]) && cli::is_in_name(text[end])) ++end;
        std::string word = text.substr(at, end - at);
        const auto* const kind = std::ranges::find(reduction_names, word);
        const std::size_t open = kind == reduction_names.end() ? end : text.find_first_not_of(' ', end);
        const bool is_call = kind != reduction_names.end() && open < text.size() && text[open] == '(';
        const std::size_t close = is_call ? closing_bracket(text, open) : end;
        const std::string inner(
            is_call ? cli::trimmed(std::string_view(text).substr(open + 1, close - open - 1)) : "");
        if (is_call && cli::split_outside_brackets(held_in(inner).first, ',').size() == 1) {
            const Following following(open_, fmt::format("{}({})", word, inner));
            const Total found = total(static_cast<Reduction>(kind - reduction_names.begin()), inner);
            for (const std::string& name : found.constants) add_value(parts, name);
            word += fmt::format(".{}", parts.added.size());
            parts.added[word] = false;
            parts.has_stored = true;
            parts.is_probe ? add_stand_in(parts, word, found.constants)
                           : parts.constants.push_back({word, found.value});
            end = close + 1;
        }
        result += word;
        at = end;
    }
    return result;
}

// An `at` around a reduction leaves its axes whole.
Composer::Total Composer::total(Reduction reduction, const std::string& expression) {
    const Workspace::Transaction temporary(workspace_);
    for (const auto& held : held_) {
        if (const auto* const grid = workspace_.find_as<Grid>(held.first))
            workspace_.define(held.first, Grid{grid->range});
    }
    if (std::exchange(revision_, workspace_.revision()) != workspace_.revision()) totals_.clear();
    const std::tuple key(reduction, expression, engines_.options.float_arithmetic, engines_.options.fast_math,
                         engines_.wanted());
    if (const auto known = totals_.find(key); known != totals_.end()) return known->second;
    Total found{};
    with_held(expression, [&](const std::string& rest) {
        const Parts parts = gather(rest);
        const Task work = task(rest, parts, {});
        for (const cli::Assignment& held : held_in(expression).second) require_used(held.name);
        if (work.problem.formula.output_count() != 1) refuse("a reduction takes one value, not a list");
        const cli::Evaluation results = evaluate(work, reduction);
        for (const std::string& complaint : results.complaints())
            notes.push_back(fmt::format("in {}: {}", open_.back(), complaint));
        found.value = cli::number_at(results.outputs().front(), 0).real();
        for (const auto& [name, varies] : parts.added) {
            if (!varies && workspace_.find(name) != nullptr) found.constants.push_back(name);
        }
    });
    return totals_[key] = found;
}

void Composer::require_used(const std::string& name) const {
    if (held_.at(name)) return;
    refuse("nothing here depends on '{0}', so 'at' cannot hold it{1}", name,
           workspace_.find_as<Grid>(name) != nullptr
               ? fmt::format("; a reduction takes its own, as in max(n at {} = 0)", name)
               : "");
}

std::vector<std::string> Composer::constants_of(const std::string& expression) {
    const std::vector<Constant> constants = gather(expression).constants;
    std::vector<std::string> names(constants.size());
    std::ranges::transform(constants, names.begin(), &Constant::name);
    return names;
}

Formula Composer::parse(const Engine& engine, const Parts& parts) {
    std::vector<std::string> variables = parts.axes;
    variables.insert(variables.end(), parts.arrays.begin(), parts.arrays.end());
    FormulaOptions options = parts.options;
    options.functions = parts.stand_ins;
    return engine.formula(parts.text, variables, parts.constants, options);
}

Formula Composer::checked(const Engine& engine, const std::string& expression, const Parts& parts) {
    Formula formula = [&] {
        try {
            return parse(engine, parts);
        } catch (const Error&) {
            // Again with every name, so that the message can suggest the nearest.
            Parts all = parts;
            for (const std::string& name : workspace_.names()) {
                const bool is_function = workspace_.find_as<Function>(name) != nullptr;
                if (is_function && !all.added.contains(name + "()")) all.text.insert(0, name + "() = 0;\n");
                if (!is_function && !all.added.contains(name)) all.constants.push_back({name, 0});
            }
            static_cast<void>(parse(engine, all));
            throw;
        }
    }();
    try {
        if (parts.differentiates && parts.has_stored)
            static_cast<void>(parse(engine, gather(expression, true)));
    } catch (const Error&) {
        refuse("diff cannot look into stored or loaded values, or into a reduction");
    }
    return formula;
}

std::vector<std::string> Composer::axes_of(const std::string& expression) {
    const Parts parts = gather(expression);
    checked(engines_.host(), expression, parts);
    for (const std::string& name : parts.axes) axis(name);
    return parts.axes;
}

void Composer::check_function(const std::string& name) {
    const std::vector<std::string> parameters = workspace_.find_as<Function>(name)->parameters;
    const std::string call = head_of(name, std::vector<std::string>(parameters.size(), "0"));
    const Parts parts = gather(call);
    checked(engines_.host(), call, parts);
    for (const std::string& parameter : parameters) {
        if (parts.added.contains(parameter))
            refuse("the parameter '{0}' would not reach a definition or a reduction in the body, which uses "
                   "the '{0}' outside; call a function with it, or rename it",
                   parameter);
    }
}

double Composer::number(const std::string& expression) {
    Parts parts = gather(expression);
    parts.options = {}; // A float could not count an axis's points.
    const Task work = task(expression, parts, engines_.host());
    if (!work.problem.shape.empty())
        refuse("{} must be one number, but varies along {}", expression, work.problem.variables.front());
    if (work.problem.formula.output_count() != 1) refuse("{} must be one number, not a list", expression);
    Number value;
    work.problem.formula.at(work.problem.point(0), {&value, 1});
    return value.real();
}

Axis Composer::axis(const std::string& name) {
    const Following following(open_, "the range of " + name);
    const auto [low, high, count] = workspace_.find_as<Grid>(name)->range;
    const Axis found{number(low), number(high), cli::point_count_from(number(count))};
    if (!std::isfinite(found.high.real() - found.low.real())) refuse("the ends of '{}' must be finite", name);
    return found;
}

Task Composer::task(const std::string& expression, std::optional<Engine> engine) {
    Task found = task(expression, gather(expression), std::move(engine));
    for (const auto& held : held_) require_used(held.first);
    return found;
}

Task Composer::task(const std::string& expression, const Parts& parts, std::optional<Engine> engine) {
    std::vector<Input> inputs;
    std::vector<std::int64_t> shape;
    double points = 1;
    for (const std::string& name : parts.axes) {
        const Axis along = axis(name);
        inputs.emplace_back(along);
        shape.push_back(along.count);
        points *= static_cast<double>(along.count);
    }
    const Engine chosen = engine ? *engine : engines_.for_points(points);
    const Formula formula = checked(chosen, expression, parts);
    cli::Problem problem{formula, std::move(inputs), formula.variables(), shape, expression};
    if (!parts.arrays.empty() && points > 0x1p40) refuse("{} has too many points to store", expression);
    for (const std::string& name : parts.arrays)
        problem.inputs.emplace_back(problem.columns.emplace_back(spread(name, parts.axes, shape))->array());
    return {chosen, std::move(problem)};
}

/// Stored values at each point of a grid that may have more axes than they, or hold some at one value.
std::shared_ptr<const cli::Column> Composer::spread(const std::string& name,
                                                    const std::vector<std::string>& axes,
                                                    const std::vector<std::int64_t>& shape) {
    const Data data = *workspace_.find_as<Data>(name);
    std::vector<std::int64_t> strides(axes.size());
    std::int64_t first = 0;
    std::int64_t stride = 1;
    for (std::size_t n = 0; n < data.axes.size(); stride *= data.counts[n++]) {
        const std::string& along = data.axes[n];
        const auto [low, high, count] = axis(along);
        if (count != data.counts[n])
            refuse("'{}' has {} along {}, which now has {}", name, cli::counted(data.counts[n], "point"),
                   along, count);
        if (data.ends[n] != std::pair(low.real(), high.real()))
            refuse("'{}' lies along {} from {} to {}, which now runs from {} to {}", name, along,
                   data.ends[n].first, data.ends[n].second, low, high);
        if (const std::optional<double> held = workspace_.find_as<Grid>(along)->held) {
            const double place = *held == low.real()
                                     ? 0
                                     : std::round((*held - low.real()) / (high.real() - low.real()) *
                                                  static_cast<double>(count - 1));
            if (std::isnan(place) || place < 0 || place >= static_cast<double>(count))
                refuse("'{}' has values for {} from {} to {}, and not at {}", name, along, low, high, *held);
            first += static_cast<std::int64_t>(place) * stride;
        } else {
            strides[std::ranges::find(axes, along) - axes.begin()] = stride;
        }
    }
    if (data.axes == axes) return data.values;
    auto all = std::make_shared<cli::Column>();
    all->words.resize(std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies()));
    for (std::int64_t index = 0; index < std::ssize(all->words); ++index) {
        std::int64_t from = first;
        std::int64_t rest = index;
        for (std::size_t n = 0; n < shape.size(); rest /= shape[n++]) from += rest % shape[n] * strides[n];
        all->words[index] = data.values->words[from];
    }
    return all;
}

cli::Evaluation Composer::evaluate(const Task& task, std::optional<Reduction> reduction) {
    cli::Evaluation results(task.engine, task.problem, reduction);
    engines_.kernel_seconds += results.seconds();
    return results;
}

} // namespace kiln::repl
