#pragma once

#include <array>
#include <csignal>
#include <string>
#include <utility>
#include <vector>

#include <poll.h>
#include <pty.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/refuse.hpp"

namespace kiln {

/// A program on a pseudo-terminal of 80 by 24.
class Terminal {
public:
    explicit Terminal(std::vector<std::string> command) {
        std::vector<char*> arguments;
        arguments.reserve(command.size() + 1);
        for (std::string& word : command) arguments.push_back(word.data());
        arguments.push_back(nullptr);
        const winsize size{24, 80, 0, 0};
        child_ = forkpty(&keyboard_, nullptr, nullptr, &size);
        if (child_ < 0) refuse("cannot open a pseudo-terminal");
        if (child_ > 0) return;
        execvp(arguments.front(), arguments.data());
        _exit(127);
    }
    ~Terminal() {
        if (child_ > 0) kill(child_, SIGKILL);
        if (child_ > 0) wait();
        close(keyboard_);
    }
    Terminal(const Terminal&) = delete;
    Terminal& operator=(const Terminal&) = delete;

    [[nodiscard]] pid_t process() const { return child_; }

    void type(std::string_view keys) const {
        if (write(keyboard_, keys.data(), keys.size()) != std::ssize(keys))
            refuse("cannot type into the terminal");
    }

    /// What it shows up to and with the next `text`. It throws if that never comes.
    std::string read_until(std::string_view text) {
        constexpr int patience_ms = 120'000;
        while (shown_.find(text) == std::string::npos) {
            std::array<char, 4096> block{};
            pollfd waiting{keyboard_, POLLIN, 0};
            const ssize_t count =
                poll(&waiting, 1, patience_ms) > 0 ? read(keyboard_, block.data(), block.size()) : 0;
            if (count <= 0) refuse("the terminal never showed '{}', but '{}'", text, shown_);
            shown_.append(block.data(), count);
        }
        const std::size_t end = shown_.find(text) + text.size();
        return std::exchange(shown_, shown_.substr(end)).substr(0, end);
    }

    /// A line editor shows its prompt just before it takes over the keys.
    std::string read_prompt(std::string_view prompt) {
        std::string shown = read_until(prompt);
        for (termios modes{}; tcgetattr(keyboard_, &modes) == 0 && (modes.c_lflag & ICANON) != 0;) usleep(20);
        return shown;
    }

    /// For the program's end. Returns its exit status, or -1 after a signal.
    int wait() {
        int status = 0;
        waitpid(std::exchange(child_, 0), &status, 0);
        return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
    }

private:
    int keyboard_ = -1;
    pid_t child_ = 0;
    std::string shown_;
};

} // namespace kiln
