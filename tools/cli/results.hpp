#pragma once

#include "cli/evaluation.hpp"
#include "flow/files.hpp"
#include "plot/figure.hpp"

namespace kiln::cli {

/// A line for each point, on standard output. Here and below, a set `interrupt` ends the writing with an
/// Error.
void print_values(const Evaluation& results, bool with_points = false,
                  const std::atomic<bool>* interrupt = nullptr);

/// How a figure is made of results.
struct Chart {
    bool has_abscissa = false; ///< The last output stands in for the axis.
};

/// Refuses a problem that no figure shows.
void check_figure(const Problem& problem, Chart chart = {});
/// A heat map of two axes, or curves over one.
plot::Figure figure_of(const Evaluation& results, Chart chart = {});

/// A .npy, .csv or .png file. It is opened first, so that a bad name wastes no work.
class ResultFile {
public:
    ResultFile(const std::string& path, const Problem& problem, bool is_reduced, Chart chart = {});

    void write(const Evaluation& results, const std::atomic<bool>* interrupt = nullptr);

private:
    enum class Format : std::uint8_t { npy, csv, png };
    static Format format_for(const std::string& path);

    Format format_;
    Chart chart_;
    flow::OutputFile file_;
};

/// Refuses to write over one of these.
void check_inputs_survive(const std::vector<std::filesystem::path>& inputs, const std::string& written);

/// In lower case, with its dot.
std::string extension_of(const std::string& path);

} // namespace kiln::cli
