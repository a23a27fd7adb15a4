#pragma once

#include "repl/session.hpp"

namespace kiln::repl {

/// `line` is what follows the colon.
void run_command(Session& session, const std::string& line);

/// The words that may complete the one that `line` ends in, which starts at `start`.
struct Completions {
    std::size_t start;
    std::vector<std::string> words;
};
Completions complete(const Session& session, std::string_view line);

// Each takes its command's arguments.
void load(Session& session, const std::string& arguments);
void time_kernel(Session& session, const std::string& expression);

void load_deck(Session& session, const std::string& file);
void run_file(Session& session, const std::string& file);

/// A file's name, in quotes if it has blanks, and what follows it. A leading ~ is the home directory.
std::pair<std::string, std::string> split_file(const std::string& arguments);

} // namespace kiln::repl
