#include <algorithm>
#include <mutex>
#include <ranges>
#include <set>

#include <kiln/deck.hpp>

#include "formula/deck_file.hpp"
#include "formula/translate.hpp"
#include "ir/evaluator.hpp"
#include "runtime/refuse.hpp"
#include "runtime/suggest.hpp"

namespace kiln {
namespace {

using formula::DeckValue;

constexpr std::string_view constants_prefix = "my_constants.";

constexpr std::array<std::pair<const char*, const char*>, 10> predefined{{{"clight", "299792458"},
                                                                          {"epsilon0", "8.8541878188e-12"},
                                                                          {"mu0", "1.2566370612685e-06"},
                                                                          {"q_e", "1.602176634e-19"},
                                                                          {"m_e", "9.1093837139e-31"},
                                                                          {"m_p", "1.67262192595e-27"},
                                                                          {"m_u", "1.66053906892e-27"},
                                                                          {"kb", "1.380649e-23"},
                                                                          {"hbar", "1.0545718176461565e-34"},
                                                                          {"pi", "3.141592653589793"}}};

/// None unless the key is a function's. WarpX fixes those of a few keys that have no list.
std::vector<std::string> variables_of(std::string_view key) {
    if (key == "warpx.eb_implicit_function") return {"x", "y", "z"};
    if (key.starts_with("boundary.potential_")) return {"t"};
    std::vector<std::string> variables;
    if (const std::size_t open = key.find('('); open != std::string_view::npos) {
        for (const auto name : std::views::split(key.substr(open + 1, key.size() - open - 2), ','))
            variables.emplace_back(name.begin(), name.end());
    }
    return variables;
}

bool is_in_token(unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '.'; }

/// Gives the entry's place and key to what `action` throws.
template <class Action> auto within(const DeckEntry& entry, const Action& action) try {
    return action();
} catch (const Error& error) {
    throw Error(error.kind(), fmt::format("{}: {}: {}", entry.place, entry.key, error.what()));
}

double compute(const DeckEntry& entry, const std::vector<Constant>& constants) {
    std::vector<std::string> names;
    std::vector<ir::Bits> inputs;
    for (const auto& [name, value] : constants) {
        names.push_back(name);
        inputs.push_back(ir::to_bits(value.real()));
    }
    return within(entry, [&] {
        const ir::Program program = formula::translate(entry.text, names, ir::Type::f64).program;
        if (program.outputs.size() != 1)
            refuse("it has {} results, but one is needed", program.outputs.size());
        ir::Bits result = 0;
        const ir::Evaluator evaluate(program);
        evaluate(inputs.data(), &result);
        return ir::from_bits<double>(result);
    });
}

} // namespace

/// The keys, and the values of those that formulas have needed so far.
class Deck::State {
public:
    explicit State(formula::DeckFile read) : file(std::move(read)) {}

    const formula::DeckFile file;

    /// The whole key that a name in a formula stands for, which is not the key that holds that formula.
    [[nodiscard]] std::optional<std::string> key_for(std::string_view name,
                                                     std::string_view user = "") const {
        for (const std::string& key : {std::string(name), fmt::format("{}{}", constants_prefix, name)}) {
            if (key != user && file.values.contains(key)) return key;
        }
        return std::nullopt;
    }

    [[nodiscard]] std::optional<std::string> find(std::string_view name) const {
        if (auto key = key_for(name)) return key;
        const std::string start = fmt::format("{}(", name);
        std::vector<std::string> keys;
        for (auto at = file.values.lower_bound(start);
             at != file.values.end() && at->first.starts_with(start); ++at)
            keys.push_back(at->first);
        if (keys.size() > 1)
            refuse("{} has {}; give the argument list too", file.files.front().string(),
                   fmt::join(keys, " and "));
        return keys.empty() ? std::nullopt : std::optional(keys.front());
    }

    [[nodiscard]] std::string whole_key(std::string_view name) const {
        if (auto key = find(name)) return *key;
        std::vector<std::string_view> known;
        for (const std::string_view key : file.values | std::views::keys) {
            known.push_back(name.ends_with(')') ? key : key.substr(0, key.find('(')));
            if (key.starts_with(constants_prefix)) known.push_back(key.substr(constants_prefix.size()));
        }
        refuse("{} has no key '{:.100}'{}", file.files.front().string(), name, suggest(name, known));
    }

    [[nodiscard]] std::vector<std::string> keys_in_order() const {
        std::vector<std::string> keys;
        keys.reserve(file.values.size());
        for (const auto& value : file.values) keys.push_back(value.first);
        std::ranges::sort(keys, {}, [&](const std::string& key) { return file.values.at(key).order; });
        return keys;
    }

    [[nodiscard]] DeckEntry entry(const std::string& key) const {
        const DeckValue& value = file.values.at(key);
        DeckEntry entry{key, variables_of(key), "", value.place};
        std::string_view previous;
        for (const std::string& word : value.words) {
            if (!previous.empty() && !word.empty() && is_in_token(previous.back()) &&
                is_in_token(word.front()))
                refuse("{}: {}: WarpX joins the words of a formula without blanks, which makes "
                       "'{:.30}{:.30}' of two; put the formula in quotes",
                       value.place, key, previous, word);
            entry.text += word;
            if (!word.empty()) previous = word;
        }
        return entry;
    }

    /// Depth first with a stack of its own, since a chain of constants may be as long as the deck.
    [[nodiscard]] std::vector<Constant> constants_of(const DeckEntry& first) const {
        struct Frame {
            DeckEntry entry;
            std::vector<std::string> names;
            std::vector<Constant> constants = {};
        };
        const std::scoped_lock lock(mutex_);
        std::vector<Frame> stack{{first, names_in(first)}};
        std::set<std::string> open{first.key};
        while (true) {
            Frame& top = stack.back();
            if (top.constants.size() == top.names.size()) {
                if (stack.size() == 1) return std::move(top.constants);
                known_[top.entry.key] = compute(top.entry, top.constants);
                stack.pop_back();
                continue;
            }
            const std::string& name = top.names[top.constants.size()];
            const std::string key = key_for(name, top.entry.key).value_or(top.entry.key);
            if (const auto value = known_.find(key); value != known_.end() && key != top.entry.key) {
                top.constants.push_back({name, value->second});
            } else if (open.insert(key).second) {
                DeckEntry next = entry(key);
                stack.push_back({next, names_in(next)});
            } else {
                std::vector<std::string> cycle;
                for (const Frame& frame : stack) {
                    if (frame.entry.key == key || !cycle.empty()) cycle.push_back(frame.entry.key);
                }
                refuse("{}: the constants form a cycle: {} -> {}", file.values.at(key).place,
                       fmt::join(cycle, " -> "), key);
            }
        }
    }

private:
    /// Those that the deck has. For the others the translation has a message.
    [[nodiscard]] std::vector<std::string> names_in(const DeckEntry& entry) const {
        std::vector<std::string> names = within(entry, [&] { return free_names(entry.text).values; });
        std::erase_if(names, [&](const std::string& name) {
            return std::ranges::count(entry.variables, name) > 0 || !is_variable_name(name);
        });
        if (std::ranges::all_of(names, [&](const std::string& name) { return key_for(name).has_value(); }))
            return names;

        // It suggests the nearest of all the constants.
        std::set<std::string> known(entry.variables.begin(), entry.variables.end());
        for (const std::string& key : file.values | std::views::keys) {
            if (key.starts_with(constants_prefix)) known.insert(key.substr(constants_prefix.size()));
        }
        std::ranges::copy_if(names, std::inserter(known, known.end()),
                             [&](const std::string& name) { return key_for(name).has_value(); });
        std::erase_if(known, [](const std::string& name) { return !is_variable_name(name); });
        within(entry, [&] {
            return formula::translate(entry.text, std::vector(known.begin(), known.end()), ir::Type::f64);
        });
        return names;
    }

    mutable std::mutex mutex_;
    mutable std::map<std::string, double> known_;
};

Deck::Deck(const std::filesystem::path& file) {
    formula::DeckFile read = formula::read_deck(file);
    std::size_t order = std::numeric_limits<std::size_t>::max() - predefined.size();
    for (const auto& [name, text] : predefined)
        read.values.try_emplace(fmt::format("{}{}", constants_prefix, name),
                                DeckValue{{text}, "WarpX", order++});
    state_ = std::make_shared<State>(std::move(read));
}

std::vector<std::filesystem::path> Deck::files() const { return state_->file.files; }

std::vector<std::string> Deck::keys() const { return state_->keys_in_order(); }

std::vector<std::string> Deck::functions() const {
    std::vector<std::string> keys = state_->keys_in_order();
    std::erase_if(keys, [](const std::string& key) { return variables_of(key).empty(); });
    return keys;
}

std::vector<std::string> Deck::constants() const {
    std::vector<std::string> names;
    for (const std::string& key : state_->keys_in_order()) {
        if (key.starts_with(constants_prefix) && variables_of(key).empty())
            names.push_back(key.substr(constants_prefix.size()));
    }
    return names;
}

bool Deck::has(std::string_view key) const { return state_->find(key).has_value(); }

DeckEntry Deck::entry(std::string_view key) const { return state_->entry(state_->whole_key(key)); }

std::vector<std::string> Deck::words(std::string_view key) const {
    return state_->file.values.at(state_->whole_key(key)).words;
}

double Deck::value(std::string_view key) const {
    DeckEntry found = entry(key);
    found.variables.clear();
    return compute(found, constants_of(found));
}

std::vector<double> Deck::values(std::string_view key) const {
    const std::string whole = state_->whole_key(key);
    const DeckValue& value = state_->file.values.at(whole);
    std::vector<double> numbers;
    for (const std::string& word : value.words) {
        const DeckEntry part{whole, {}, word, value.place};
        numbers.push_back(compute(part, constants_of(part)));
    }
    return numbers;
}

std::vector<Constant> Deck::constants_of(const DeckEntry& entry) const { return state_->constants_of(entry); }

Formula Deck::formula(const Engine& engine, std::string_view key, const FormulaOptions& options) const {
    const DeckEntry found = entry(key);
    const std::vector<Constant> constants = constants_of(found);
    return within(found, [&] { return engine.formula(found.text, found.variables, constants, options); });
}

void Deck::set(std::string_view key, std::string text) {
    formula::DeckFile changed = state_->file;
    DeckValue& value = changed.values.at(state_->whole_key(key));
    value = {{std::move(text)}, "as set", value.order};
    state_ = std::make_shared<State>(std::move(changed));
}

} // namespace kiln
