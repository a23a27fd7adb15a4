#include "repl/repl.hpp"

#include <clocale>
#include <csignal>
#include <iostream>

#include <unistd.h>

#include "cli/compute.hpp"
#include "cli/console.hpp"
#include "cli/results.hpp"
#include "repl/editor.hpp"
#include "repl/entry_builder.hpp"

namespace kiln::repl {
namespace {

// NOLINTNEXTLINE(*-avoid-non-const-global-variables): a signal handler can reach nothing else.
std::atomic<bool> interrupt;

extern "C" void note_interrupt(int /*signal*/) { interrupt = true; }

void attempt(Session& session, const std::string& entry) {
    std::string message;
    try {
        session.enter(entry);
    } catch (const std::bad_alloc&) {
        message = "out of memory";
    } catch (const std::exception& error) {
        message = without_places(error.what());
    }
    std::clearerr(stdout); // A signal may have cut a write short.
    static_cast<void>(std::fflush(stdout));
    if (message.empty()) return;
    const bool has_colour = session.screen().colours != plot::Screen::Colours::none;
    fmt::print(stderr, "{}\n",
               interrupt ? "\ninterrupted"
                         : fmt::format("{} {}", has_colour ? "\033[31merror:\033[0m" : "error:", message));
}

void converse(Session& session) {
    static_cast<void>(std::setlocale(LC_CTYPE, ""));
    struct sigaction action{};
    action.sa_handler = note_interrupt; // Without SA_RESTART, so that it ends a read.
    sigaction(SIGINT, &action, nullptr);
    fmt::print("Kiln {}. Type :help, or a formula.\n", version());
    Editor editor(session);
    EntryBuilder builder;
    while (!session.has_ended) {
        interrupt = false;
        const std::optional<std::string> line = editor.read(builder.is_open() ? "  ... " : "kiln> ");
        if (!line) {
            fmt::print("\n");
            session.has_ended = !interrupt && !builder.is_open();
            if (builder.is_open()) editor.remember(builder.take());
            continue;
        }
        // An empty line ends an entry that would go on.
        const std::optional<std::string> entry =
            cli::trimmed(*line).empty() ? builder.take() : builder.add(*line);
        if (!entry || entry->empty()) continue;
        editor.remember(*entry);
        attempt(session, *entry);
    }
}

} // namespace

void run(const cli::ComputeOptions& compute, const std::string& script, const std::string& deck) {
    const bool is_interactive = script.empty() && isatty(STDIN_FILENO) != 0;
    cli::check_inputs_survive({script, deck}, compute.stats);
    cli::StatsFile stats(compute.stats);
    Session session(compute, interrupt, is_interactive);
    session.engines.want(compute.backend);
    if (!deck.empty()) {
        Workspace::Transaction transaction(session.workspace);
        load_deck(session, deck);
        transaction.keep();
    }
    if (is_interactive) {
        converse(session);
    } else {
        script.empty() ? session.run_script(std::cin, "stdin") : run_file(session, script);
    }
    stats.write(session.engines.used(), session.engines.statistics(), session.engines.kernel_seconds);
}

} // namespace kiln::repl
