// The syntax of amrex::ParmParse.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace kiln::formula {

constexpr std::size_t max_deck_bytes = std::size_t{16} << 20;
constexpr std::size_t max_deck_files = 1000;
constexpr std::size_t max_include_depth = 64;

struct DeckValue {
    std::vector<std::string> words;
    std::string place;
    std::size_t order = 0;
};

struct DeckFile {
    std::map<std::string, DeckValue, std::less<>> values; ///< The last that each key was given.
    std::vector<std::filesystem::path> files;
};

DeckFile read_deck(const std::filesystem::path& path);

} // namespace kiln::formula
