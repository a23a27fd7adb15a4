#pragma once

#include <optional>
#include <string>

namespace kiln::repl {

/// Gathers lines until no bracket is open, and the last does not end in an operator or a backslash.
class EntryBuilder {
public:
    /// Returns the entry once it is whole, on one line and without its comments.
    std::optional<std::string> add(std::string line);
    [[nodiscard]] bool is_open() const { return !text_.empty(); }
    /// Whole or not.
    std::string take();

private:
    std::string text_;
    int depth_ = 0;
};

} // namespace kiln::repl
