#include <algorithm>
#include <numbers>
#include <set>

#include "cli/console.hpp"
#include "cli/deck_domain.hpp"
#include "repl/commands.hpp"

namespace kiln::repl {
namespace {

using Names = std::vector<std::string>;

/// On one line, without comments.
std::string flattened(std::string_view text) {
    std::string line;
    while (!text.empty()) {
        const std::string_view part =
            text.substr(0, std::min(text.find_first_of("\r\n"), text.size() - 1) + 1);
        text.remove_prefix(part.size());
        const std::string_view said = cli::trimmed(part.substr(0, part.find("//")));
        line.append(line.empty() || said.empty() ? "" : " ").append(said);
    }
    return std::string(cli::trimmed(line, " ;"));
}

class DeckLoader {
public:
    DeckLoader(Session& session, const Deck& deck) : session_(session), deck_(deck) {}

    /// What is wrong in the deck is told and left out, so that the rest can be explored.
    void run() {
        const Names constants = deck_.constants();
        for (const std::string& name : constants) attempt([&] { add_constant(name); });
        Names functions;
        for (const std::string& key : deck_.functions())
            attempt([&] {
                add_function(key);
                functions.push_back(key);
            });
        for (const std::string& key : functions) fmt::print("{}\n", key);
        fmt::print("{} and {}\n", cli::counted(std::ssize(functions), "function"),
                   cli::counted(std::ssize(constants), "constant"));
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

    /// Other keys, such as max_step, come in as their values.
    void add_keys_of(const DeckEntry& entry) {
        for (const auto& [name, value] : deck_.constants_of(entry)) {
            if (deck_.entry(name).key == name) define(name, Plain{value.real()});
        }
    }

    void add_constant(const std::string& name) {
        const DeckEntry entry = deck_.entry(name);
        const double value = deck_.value(name);
        const std::string body = flattened(entry.text);
        const bool is_derived =
            entry.key != name && !deck_.constants_of(entry).empty() && body.find(';') == std::string::npos;
        add_keys_of(entry);
        if (name != "pi" || value != std::numbers::pi)
            define(name, is_derived ? Definition::Meaning(Derived{body}) : Plain{value});
    }

    void add_function(const std::string& key) {
        const DeckEntry entry = deck_.entry(key);
        static_cast<void>(deck_.formula(session_.engines.host(), key));
        add_keys_of(entry);
        define(entry.name(), Function{entry.variables, flattened(entry.text)});
    }

    /// Those that are not defined yet. A coordinate that the geometry lacks is zero.
    void add_axes(const cli::DeckDomain& domain) {
        for (const auto& [name, formula] : domain.variables) {
            if (session_.workspace.find(name) != nullptr) continue;
            const auto own = std::ranges::find(domain.coordinates, formula.substr(0, formula.find('*')),
                                               &cli::DeckDomain::Coordinate::name);
            if (own == domain.coordinates.end()) {
                session_.workspace.define(name, Plain{0});
            } else {
                const auto [low, high, count] = own->axis;
                const bool is_radial = own->name == "r";
                session_.workspace.define(name,
                                          Grid{{fmt::format("{:.15g}", is_radial ? -high.real() : low.real()),
                                                fmt::format("{:.15g}", high.real()),
                                                fmt::to_string(is_radial ? 2 * count - 1 : count)}});
            }
            fmt::print("{}\n", session_.show(name));
        }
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
