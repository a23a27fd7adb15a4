#pragma once

#include "cli/evaluation.hpp"
#include "cli/text.hpp"
#include "repl/engines.hpp"
#include "repl/workspace.hpp"

namespace kiln::repl {

constexpr std::array<std::string_view, 4> reduction_names{"sum", "min", "max", "mean"};

/// The two sides of "EXPRESSION at x = 1, y = 2".
std::pair<std::string, std::vector<cli::Assignment>> held_in(const std::string& text);

struct Task {
    Engine engine;
    cli::Problem problem;
};

/// Makes one formula of an expression and the definitions that it needs.
class Composer {
public:
    Composer(Workspace& workspace, Engines& engines) : workspace_(workspace), engines_(engines) {}

    /// Holds the names of a trailing "at x = 1, y = 2" while `action` gets the rest.
    void with_held(const std::string& text, const std::function<void(const std::string&)>& action);

    /// Over the axes that it mentions, in the order of their definition.
    Task task(const std::string& expression, std::optional<Engine> engine = {});
    cli::Evaluation evaluate(const Task& task, std::optional<Reduction> reduction = {});

    /// Checks an expression, and gives its axes.
    std::vector<std::string> axes_of(const std::string& expression);
    void check_function(const std::string& name);
    /// Of an expression that has no axes, in double.
    double number(const std::string& expression);
    Axis axis(const std::string& name);
    /// The plain constants that an expression depends on.
    std::vector<std::string> constants_of(const std::string& expression);

    /// What there is to say of the reductions that it has computed.
    std::vector<std::string> notes;

private:
    /// What has been gathered for a formula.
    struct Parts {
        /// A probe hides stored values behind calls, so that `diff` refuses them and does not give zero.
        bool is_probe = false;
        std::string text;
        std::vector<Constant> constants;
        std::vector<std::string> axes;
        std::vector<std::string> arrays;
        std::vector<AppFunction> stand_ins;
        std::map<std::string, bool> added; ///< And whether each varies along an axis.
        FormulaOptions options;
        bool differentiates = false;
        bool has_stored = false;
    };
    struct Total {
        double value;
        std::vector<std::string> constants; ///< That it depends on.
    };

    Parts gather(const std::string& expression, bool is_probe = false);
    static Formula parse(const Engine& engine, const Parts& parts);
    Formula checked(const Engine& engine, const std::string& expression, const Parts& parts);
    Task task(const std::string& expression, const Parts& parts, std::optional<Engine> engine);

    /// These return whether what they added varies along an axis.
    bool add_mentions(Parts& parts, const std::string& statement);
    bool add_value(Parts& parts, const std::string& name);
    bool add_function(Parts& parts, const std::string& name);
    bool add_meaning(Parts& parts, const std::string& name, const Definition::Meaning& meaning);
    static void add_stand_in(Parts& parts, const std::string& name, const std::vector<std::string>& sources);

    /// Adds each reduction as a constant, and returns the text with those in their place.
    std::string without_reductions(Parts& parts, const std::string& text);
    void require_used(const std::string& name) const;
    Total total(Reduction reduction, const std::string& expression);
    std::shared_ptr<const cli::Column> spread(const std::string& name, const std::vector<std::string>& axes,
                                              const std::vector<std::int64_t>& shape);

    Workspace& workspace_;
    Engines& engines_;
    std::map<std::string, bool> held_; ///< By `at`, and whether each has been used.
    std::vector<std::string> open_;    ///< The definitions that are being followed.
    std::map<std::tuple<Reduction, std::string, bool, bool, Backend>, Total> totals_;
    std::size_t revision_ = 0;
};

} // namespace kiln::repl
