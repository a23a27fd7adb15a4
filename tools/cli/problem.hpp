#pragma once

#include "cli/column.hpp"
#include "cli/options.hpp"

namespace kiln::cli {

/// A formula and its points.
struct Problem {
    AnyFormula formula;
    std::vector<Input> inputs;
    /// The formula's first variables, which are those that were given values.
    std::vector<std::string> variables;
    /// The extents, fastest first; none for a single point.
    std::vector<std::int64_t> shape;
    std::string title; ///< What the user calls it.
    bool integer = false;
    std::vector<std::shared_ptr<const Column>> columns = {}; ///< What the inputs point into.

    [[nodiscard]] Element element() const { return integer ? Element::i64 : Element::f64; }
    [[nodiscard]] std::int64_t point_count() const { return formula.point_count(inputs); }
    /// The values of all the formula's variables.
    [[nodiscard]] std::vector<Number> point(std::int64_t index) const;
    /// "x = 1, y = 2".
    [[nodiscard]] std::string describe_point(std::int64_t index) const;
    /// As AnyFormula::emit.
    [[nodiscard]] std::string emit(Listing listing) const;
};

/// From the command line, and checked.
Problem read_problem(const Engine& engine, const ProblemOptions& options);

/// Refuses what is no number of points.
std::int64_t point_count_from(double count);

} // namespace kiln::cli
