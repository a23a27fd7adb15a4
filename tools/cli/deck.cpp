// kiln deck.
#include <algorithm>
#include <numeric>
#include <set>

#include "cli/commands.hpp"
#include "cli/compute.hpp"
#include "cli/console.hpp"
#include "cli/deck_domain.hpp"
#include "cli/evaluation.hpp"
#include "cli/results.hpp"
#include "cli/text.hpp"

namespace kiln::cli {
namespace {

constexpr double most_points = 1 << 22;

/// The nodes and the centres, or as many of them as are soon computed.
std::vector<Axis> sample(std::vector<Axis> axes) {
    for (Axis& axis : axes) axis.count = 2 * axis.count - 1;
    const auto times = [](double points, const Axis& axis) {
        return points * static_cast<double>(axis.count);
    };
    while (std::accumulate(axes.begin(), axes.end(), 1.0, times) > most_points) {
        std::int64_t& count = std::ranges::max_element(axes, {}, &Axis::count)->count;
        count = count / 2 + 1;
    }
    return axes;
}

/// The grid, and its planes and lines through zero, which rounding may miss and where formulas often divide.
std::vector<std::vector<Input>> grids_from(const std::vector<Axis>& axes) {
    std::vector<std::vector<Input>> grids{{axes.begin(), axes.end()}};
    for (std::size_t n = 0; n < axes.size(); ++n) {
        if (axes[n].low.real() >= 0 || axes[n].high.real() <= 0) continue;
        for (std::size_t count = grids.size(), g = 0; g < count; ++g) {
            grids.push_back(grids[g]);
            grids.back()[n] = Axis{0.0, 0.0, 1};
        }
    }
    return grids;
}

class Check {
public:
    Check(const Engine& engine, const Deck& deck) : engine_(engine), deck_(deck) {}

    void run() {
        for (const std::string& name : deck_.constants()) attempt([&] { check_constant(name); });
        try {
            for (const auto& [name, axis, words] : domain_.emplace(deck_).coordinates)
                fmt::print("{} from {:.6g} to {:.6g}\n", name, axis.low.real(), axis.high.real());
        } catch (const Error& error) {
            warning(fmt::format("no values are checked, for want of a domain: {}", error.what()));
        }
        if (deck_.has("warpx.gamma_boost"))
            warning("the frame is boosted, so the run reaches further along z and t than is checked here");
        const std::vector<std::string> functions = deck_.functions();
        const std::set<std::string> known(functions.begin(), functions.end());
        for (const std::string& key : deck_.keys()) {
            if (key.find("_function") != std::string::npos && !key.starts_with("my_constants.") &&
                !known.contains(key))
                warning(fmt::format("{} has no argument list, so it is not taken for a function", key));
        }
        for (const std::string& key : functions) {
            fmt::print("{}\n", key);
            attempt([&] { check_function(key); });
        }
        fmt::print("{}, {}, {}\n", counted(std::ssize(deck_.functions()), "function"),
                   counted(std::ssize(errors_), "error"), counted(warnings_, "warning"));
    }

    [[nodiscard]] bool has_failed() const { return !errors_.empty(); }
    [[nodiscard]] double seconds() const { return seconds_; }

private:
    void warning(std::string_view message) {
        ++warnings_;
        warn(fmt::format("warning: {}", message));
    }

    /// One bad constant spoils many entries, but is told once.
    template <class Action> void attempt(const Action& action) try { action(); } catch (const Error& error) {
        if (error.kind() == Error::Kind::internal) throw;
        if (errors_.insert(error.what()).second) warn(error.what());
    }

    /// What Kiln takes, but WarpX would not.
    void check_portable(const DeckEntry& entry) {
        const auto complain = [&](std::string_view what) {
            warning(fmt::format("{}: {}: {}", entry.place, entry.key, what));
        };
        const std::string& text = entry.text;
        for (const std::string& name : free_names(text).functions) {
            if (is_variable_name(name)) complain(fmt::format("amrex::Parser has no function '{}'", name));
        }
        for (const std::string& statement : split_outside_brackets(text, ';')) {
            if (const auto head = definition_in(statement); head && head->is_function)
                complain("amrex::Parser cannot define functions");
        }
        for (std::size_t at = text.find('\n'); at != std::string::npos; at = text.find('\n', at + 1)) {
            const std::size_t before = text.find_last_not_of("\r\n", at);
            if (before != std::string::npos && is_in_name(text[before]) && is_in_name(text[at + 1]) &&
                text.find("//") == std::string::npos)
                complain(
                    "amrex::Parser deletes line breaks, which joins two words here; indent the next line");
        }
    }

    void check_constant(const std::string& name) {
        const DeckEntry entry = deck_.entry("my_constants." + name);
        if (!std::isfinite(deck_.value(entry.key)))
            warning(fmt::format("{}: {} is not finite\n{}", entry.place, entry.key,
                                deck_.formula(engine_, entry.key).explain({})));
        check_portable(entry);
    }

    void check_function(const std::string& key) {
        const DeckEntry entry = deck_.entry(key);
        const Formula formula = deck_.formula(engine_, key);
        if (formula.output_count() != 1)
            refuse("{}: {}: it has {} results, but one is needed", entry.place, key, formula.output_count());
        check_portable(entry);
        if (!domain_) return;
        std::vector<std::string> values;
        for (const std::string& name : entry.variables) {
            const auto known = std::ranges::find(domain_->variables, name, &DeckDomain::Variable::name);
            if (known == domain_->variables.end() && formula.uses(name))
                return fmt::print("  values not checked: the deck gives no range for {}\n", name);
            values.push_back(formula.uses(name) ? known->formula : "0");
        }
        check_values(entry, formula, *domain_, values);
    }

    /// `values` has a formula of the domain's coordinates for each variable.
    void check_values(const DeckEntry& entry, const Formula& formula, const DeckDomain& domain,
                      const std::vector<std::string>& values) {
        const std::string position = fmt::format("[{}]", fmt::join(values, ", "));
        const std::vector<std::string> used = free_names(position).values;
        std::vector<std::string> names;
        std::vector<Axis> axes;
        for (const auto& [name, axis, words] : domain.coordinates) {
            if (std::ranges::count(used, name) == 0) continue;
            names.push_back(name);
            axes.push_back(axis);
        }
        const Formula place = engine_.formula(position, names);
        for (const std::vector<Input>& grid : grids_from(sample(axes))) {
            const std::int64_t count = place.point_count(grid);
            const std::vector<double> columns = place.evaluate(grid);
            Problem problem{formula, {}, entry.variables, {count}, entry.key};
            for (std::size_t n = 0; n < values.size(); ++n)
                problem.inputs.emplace_back(ConstArray(columns.data() + n * count, count));
            const Evaluation evaluation(engine_, problem, Reduction::max);
            seconds_ += evaluation.seconds();
            if (const auto complaints = evaluation.complaints(); !complaints.empty())
                return warning(fmt::format("{}: {}: {}", entry.place, entry.key, complaints.front()));
        }
        fmt::print("  finite over the domain\n");
    }

    const Engine& engine_;
    const Deck& deck_;
    std::optional<DeckDomain> domain_;
    std::set<std::string> errors_;
    std::int64_t warnings_ = 0;
    double seconds_ = 0;
};

} // namespace

void check_deck(const ComputeOptions& compute, const ProblemOptions& options) {
    const Deck deck = read_deck(options.deck, options.constants);
    check_inputs_survive(deck.files(), compute.stats);
    StatsFile stats(compute.stats);
    // The work is less than starting a GPU.
    const Engine engine =
        make_engine(compute.backend == Backend::automatic ? Backend::host : compute.backend, compute.mode);
    Check check(engine, deck);
    check.run();
    stats.write(engine.backend(), engine.statistics(), check.seconds());
    if (check.has_failed()) refuse("{} has errors", options.deck);
}

} // namespace kiln::cli
