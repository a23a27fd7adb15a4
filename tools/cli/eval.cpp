#include "cli/commands.hpp"
#include "cli/compute.hpp"
#include "cli/console.hpp"
#include "cli/results.hpp"

namespace kiln::cli {
namespace {

std::filesystem::path resolved(const std::string& path) {
    std::error_code unreadable; // Opening the file reports it.
    const auto result = std::filesystem::weakly_canonical(std::filesystem::absolute(path), unreadable);
    return unreadable ? std::filesystem::path(path) : result;
}

} // namespace

void eval(const ComputeOptions& compute, const ProblemOptions& options, const std::string& out) {
    for (const std::string& written : {out, compute.stats})
        check_inputs_survive({options.points, options.file, options.deck}, written);
    if (!out.empty() && !compute.stats.empty() && resolved(out) == resolved(compute.stats))
        refuse("--out and --stats both name {}", out);
    const Engine engine = make_engine(compute.backend, compute.mode);
    const Problem problem = read_problem(engine, options);
    StatsFile stats(compute.stats);
    std::optional<ResultFile> file;
    if (!out.empty()) file.emplace(out, problem, options.reduction.has_value());

    const Evaluation evaluation(engine, problem, options.reduction);
    file ? file->write(evaluation) : print_values(evaluation);
    for (const std::string& complaint : evaluation.complaints()) warn(complaint);
    stats.write(engine.backend(), engine.statistics(), evaluation.seconds());
}

} // namespace kiln::cli
