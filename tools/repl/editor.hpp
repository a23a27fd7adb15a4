#pragma once

#include <histedit.h>

#include "repl/commands.hpp"

namespace kiln::repl {

/// Reads lines from the terminal, with editing, completion and a history that outlasts the process.
class Editor {
public:
    explicit Editor(const Session& session);
    ~Editor();
    Editor(const Editor&) = delete;
    Editor& operator=(const Editor&) = delete;

    /// Nothing at the end of input, or after a signal.
    std::optional<std::string> read(std::string prompt);
    void remember(const std::string& entry);

private:
    static Editor& of(EditLine* line);
    static char* prompt(EditLine* line);
    static unsigned char on_tab(EditLine* line, int key);

    const Session& session_;
    EditLine* line_;
    History* history_;
    std::filesystem::path history_file_;
    std::string prompt_;
};

} // namespace kiln::repl
