#pragma once

#include <set>

#include "cli/text.hpp"
#include "plot/figure.hpp"
#include "repl/composer.hpp"

namespace kiln::repl {

/// Answers entries on standard output.
class Session {
public:
    Session(const cli::ComputeOptions& options, const std::atomic<bool>& flag, bool is_interactive)
        : interrupt(flag), engines(options, flag), is_interactive_(is_interactive) {}

    /// If it throws, nothing that is defined has changed.
    void enter(const std::string& entry);
    /// Stops at the first mistake, which it throws with the name and the line.
    void run_script(std::istream& lines, const std::string& name);

    /// A line for the list of definitions, which computes nothing.
    [[nodiscard]] std::string show(const std::string& name) const;
    [[nodiscard]] plot::Screen screen() const;

    const std::atomic<bool>& interrupt;
    Workspace workspace;
    Engines engines;
    Composer composer{workspace, engines};
    std::vector<std::filesystem::path> inputs; ///< The files that it has loaded.
    std::map<Backend, double> bandwidths;      ///< In bytes a second, once measured.
    std::set<std::string> deck_axes;           ///< As show() gave those that decks defined.
    bool has_ended = false;

private:
    void define(const cli::Assignment& assignment);
    /// Computes it now, and keeps the values.
    void store(const std::string& name, const std::string& text);
    void answer(const std::string& expression, std::string_view lead = "");

    bool is_interactive_;
    int scripts_ = 0; ///< That are running.
};

/// A formula's message without its lines and columns, which count in the composed text. The carets remain.
std::string without_places(std::string_view message);
void print_complaints(const cli::Evaluation& results);

} // namespace kiln::repl
