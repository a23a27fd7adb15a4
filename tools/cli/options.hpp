// The command line, as typed.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <kiln/kiln.hpp>

namespace kiln::cli {

/// What every command that computes takes.
struct ComputeOptions {
    Backend backend = Backend::automatic;
    Mode mode = Mode::automatic;
    std::string stats;
};

/// A formula and its points.
struct ProblemOptions {
    std::optional<std::string> text;
    std::string file;
    std::string deck;
    std::string key;
    std::vector<std::string> constants;
    std::vector<std::string> at;
    std::vector<std::string> grid;
    std::string points;
    bool integer = false;
    FormulaOptions formula;
    std::optional<Reduction> reduction;
};

struct CaseOptions {
    std::string file;
    std::vector<std::string> settings;
    bool resume = false;
    bool overwrite = false;
};

/// The two sides of "name=value". `form` shows how the option is written.
std::pair<std::string, std::string> split_name(const std::string& argument, std::string_view option,
                                               std::string_view form);

/// With each of --const applied.
Deck read_deck(const std::string& file, const std::vector<std::string>& constants);

} // namespace kiln::cli
