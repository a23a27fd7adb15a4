#pragma once

#include "cli/problem.hpp"

namespace kiln::cli {

/// A problem's values, or their reductions, in host memory. The problem must outlive it.
class Evaluation {
public:
    Evaluation(const Engine& engine, const Problem& problem, std::optional<Reduction> reduction = {});

    [[nodiscard]] const Problem& problem() const { return problem_; }
    [[nodiscard]] bool is_reduced() const { return is_reduced_; }
    /// A contiguous array for each of the formula's outputs.
    [[nodiscard]] const std::vector<ConstArray>& outputs() const { return outputs_; }
    [[nodiscard]] double seconds() const { return seconds_; }

    /// For each output with results that are not finite: how many, the first, and its cause.
    [[nodiscard]] std::vector<std::string> complaints() const;

private:
    void add_output(const ConstArray& values);

    const Problem& problem_;
    bool is_reduced_;
    std::vector<Buffer<std::int64_t>> buffers_;
    std::vector<Column> columns_;
    std::vector<ConstArray> outputs_;
    std::vector<Reduced> found_;
    double seconds_ = 0;
};

} // namespace kiln::cli
