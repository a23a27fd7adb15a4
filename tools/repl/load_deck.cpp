#include <algorithm>
#include <numbers>
#include <set>

#include "cli/console.hpp"
#include "cli/deck_domain.hpp"
#include "repl/commands.hpp"

namespace kiln::repl {
namespace {

using Names = std::vector<std::string>;

class DeckLoader {
public:
    DeckLoader(Session& session, const Deck& deck) : session_(session), deck_(deck) {}

    /// What is wrong in the deck is told and left out, so that the rest can be explored.
    void run() {
        const Names constants = deck_.constants();
        for (const std::string& name : constants) attempt([&] { add_value(name); });
        Names functions;
        for (const std::string& key : deck_.functions())
            attempt([&] {
                add_function(key);
                functions.push_back(key);
            });
        for (const std::string& key : functions) fmt::print("{}\n", key);
        fmt::print("{} and {}\n", cli::counted(std::ssize(functions), "function"),
                   cli::counted(std::ssize(constants), "constant") + ", with WarpX's own");
        if (deck_.has("geometry.prob_lo")) attempt([&] { add_axes(cli::DeckDomain(deck_)); });
        if (!replaced_.empty())
            fmt::print("replaced {}; :undo takes that back\n", fmt::join(replaced_, ", "));
    }

private:
    template <class Action> void attempt(const Action& action) try { action(); } catch (const Error& error) {
        if (told_.insert(error.what()).second) cli::warn(fmt::format("left out: {}", error.what()));
    }

    void define(const std::string& name, Definition::Meaning meaning) {
        const std::string before = session_.workspace.find(name) != nullptr ? session_.show(name) : "";
        session_.workspace.define(name, std::move(meaning));
        if (defined_.insert(name).second && !before.empty() && before != session_.show(name))
            replaced_.push_back(name);
    }

    /// With the keys that it mentions, such as max_step.
    void add_value(const std::string& first) {
        for (Names open{first}; !open.empty();) {
            const std::string name = open.back();
            open.pop_back();
            if (defined_.contains(name)) continue;
            DeckEntry entry = deck_.entry(name);
            const double value = deck_.value(name);
            // As in max_step = max_step.
            if (entry.text == name) entry = deck_.entry("my_constants." + name);
            const std::vector<Constant> used = deck_.constants_of(entry);
            const bool is_derived = !used.empty() && std::ranges::count(used, name, &Constant::name) == 0;
            if (name != "pi" || value != std::numbers::pi)
                define(name, is_derived ? Definition::Meaning(Derived{flow::on_one_line(entry.text)})
                                        : Plain{value});
            for (const Constant& constant : used) open.push_back(constant.name);
        }
    }

    void add_keys_of(const DeckEntry& entry) {
        for (const Constant& constant : deck_.constants_of(entry)) add_value(constant.name);
    }

    void add_function(const std::string& key) {
        const DeckEntry entry = deck_.entry(key);
        static_cast<void>(deck_.formula(session_.engines.host(), key));
        add_keys_of(entry);
        define(entry.name(), Function{entry.variables, flow::on_one_line(entry.text)});
    }

    /// The user's own stay. A coordinate that the geometry lacks is zero.
    void add_axes(const cli::DeckDomain& domain) {
        for (const auto& [name, formula] : domain.variables) {
            if (session_.workspace.find(name) != nullptr &&
                !session_.deck_axes.contains(session_.show(name))) {
                fmt::print("{}, as you have it\n", session_.show(name));
                continue;
            }
            const auto own = std::ranges::find(domain.coordinates, formula.substr(0, formula.find('*')),
                                               &cli::DeckDomain::Coordinate::name);
            session_.workspace.define(name, own == domain.coordinates.end() ? Definition::Meaning(Plain{0})
                                                                            : grid_of(*own));
            fmt::print("{}\n", *session_.deck_axes.insert(session_.show(name)).first);
        }
    }

    Grid grid_of(const cli::DeckDomain::Coordinate& coordinate) {
        const auto& [name, axis, words] = coordinate;
        Grid grid{{fmt::format("{:.15g}", axis.low.real()), fmt::format("{:.15g}", axis.high.real()),
                   fmt::to_string(axis.count)}};
        for (std::size_t n = 0; n < words.size(); ++n)
            add_keys_of({"geometry", {}, grid.range[n] = words[n], ""});
        if (name == "r")
            grid.range = {fmt::format("-({})", grid.range[1]), grid.range[1],
                          fmt::to_string(2 * axis.count - 1)};
        return grid;
    }

    Session& session_;
    const Deck& deck_;
    std::set<std::string> told_;
    std::set<std::string> defined_;
    Names replaced_;
};

} // namespace

void load_deck(Session& session, const std::string& file) { DeckLoader(session, Deck(file)).run(); }

} // namespace kiln::repl
