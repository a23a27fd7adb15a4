// WarpX's input decks. docs/decks.md is the manual.
#pragma once

#include <filesystem>

#include <kiln/engine.hpp>

namespace kiln {

/// The value of a key, as the text of a formula.
struct DeckEntry {
    std::string key;                    ///< With its argument list, if it has one.
    std::vector<std::string> variables; ///< Of a function; else none.
    std::string text;
    std::string place; ///< "file:line", or where else it comes from.

    /// The key without its argument list.
    [[nodiscard]] std::string name() const { return key.substr(0, key.find('(')); }
};

/// A deck and those that it includes. Copies are independent, and any number of threads may call the const
/// functions. An Error names the file, the line and the key.
class KILN_API Deck {
public:
    /// Checks the deck's own syntax. A formula is checked when it is used.
    explicit Deck(const std::filesystem::path& file);

    /// The deck itself, and then what it includes.
    [[nodiscard]] std::vector<std::filesystem::path> files() const;
    /// All its keys, those of its functions, and the names of its constants with WarpX's predefined ones, in
    /// the order of writing.
    [[nodiscard]] std::vector<std::string> keys() const;
    [[nodiscard]] std::vector<std::string> functions() const;
    [[nodiscard]] std::vector<std::string> constants() const;

    /// Here and below, a function's key may omit its argument list, and a constant's its "my_constants.".
    [[nodiscard]] bool has(std::string_view key) const;
    [[nodiscard]] DeckEntry entry(std::string_view key) const;
    /// The words of a value as they stand, without their quotes.
    [[nodiscard]] std::vector<std::string> words(std::string_view key) const;

    [[nodiscard]] double value(std::string_view key) const;
    /// For a key such as geometry.prob_lo, where each word is a formula.
    [[nodiscard]] std::vector<double> values(std::string_view key) const;

    /// The values of the deck's names that an entry's text mentions.
    [[nodiscard]] std::vector<Constant> constants_of(const DeckEntry& entry) const;
    /// The formula over the key's variables. Its constants are those of constants_of.
    [[nodiscard]] Formula formula(const Engine& engine, std::string_view key,
                                  const FormulaOptions& options = {}) const;

    /// Replaces the value of a key that the deck has, and so of the constants that derive from it.
    void set(std::string_view key, std::string text);

private:
    class State;
    std::shared_ptr<const State> state_;
};

} // namespace kiln
