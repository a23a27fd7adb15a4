#pragma once

#include <deque>
#include <map>

#include "cli/column.hpp"
#include "cli/options.hpp"

namespace kiln::repl {

/// It is a kernel's argument, so changing it compiles nothing.
struct Plain {
    double value;
};

/// It follows the names that it mentions. A deck's may have locals.
struct Derived {
    std::string body;
};

struct Function {
    std::vector<std::string> parameters;
    std::string body; ///< A deck's may have locals.
};

struct Grid {
    std::array<std::string, 3> range; ///< The ends and the count.
    std::optional<double> held = {};  ///< By `at`.
};

struct Data {
    std::shared_ptr<const cli::Column> values;
    std::vector<std::string> axes; ///< Fastest first.
    std::vector<std::int64_t> counts;
    std::string file;                                 ///< Empty if it was computed.
    std::vector<std::pair<double, double>> ends = {}; ///< That its axes had.
    std::vector<std::string> constants = {};          ///< That it was computed from.
};

struct Definition {
    using Meaning = std::variant<Plain, Derived, Function, Grid, Data>;

    Meaning meaning;
    std::size_t order; ///< Of the name's first definition.
};

/// What the user has defined, and the way back from each change.
class Workspace {
public:
    [[nodiscard]] const Definition* find(const std::string& name) const;
    template <class Kind> [[nodiscard]] const Kind* find_as(const std::string& name) const {
        const Definition* const found = find(name);
        return found == nullptr ? nullptr : std::get_if<Kind>(&found->meaning);
    }
    /// In the order of definition.
    [[nodiscard]] std::vector<std::string> names() const;
    void sort(std::vector<std::string>& names) const;

    void define(const std::string& name, Definition::Meaning meaning);
    void remove(const std::string& name);
    /// It changes whenever a name that was defined changes.
    [[nodiscard]] std::size_t revision() const { return revision_; }

    /// Undoes the changes made in its lifetime, unless they are kept. These nest.
    class Transaction {
    public:
        explicit Transaction(Workspace& workspace)
            : workspace_(workspace), start_(workspace.pending_.size()),
              is_outermost_(workspace.transactions_++ == 0) {}
        ~Transaction();
        Transaction(const Transaction&) = delete;
        Transaction& operator=(const Transaction&) = delete;

        /// The outermost one makes a step that undo() takes back.
        void keep();

    private:
        Workspace& workspace_;
        std::size_t start_;
        bool is_outermost_;
    };

    /// Returns the names that it changed back.
    std::vector<std::string> undo();

private:
    struct Change {
        std::string name;
        std::optional<Definition> before;
    };

    void revert(const Change& change);

    std::map<std::string, Definition> definitions_;
    std::vector<Change> pending_;
    std::deque<std::vector<Change>> steps_;
    int transactions_ = 0;
    std::size_t defined_ = 0;
    std::size_t revision_ = 0;
};

} // namespace kiln::repl
