#include <algorithm>

#include "cli/commands.hpp"
#include "cli/compute.hpp"
#include "cli/console.hpp"
#include "cli/results.hpp"
#include "runtime/stopwatch.hpp"

namespace kiln::cli {
namespace {

using Writer = void (*)(flow::OutputFile&, const Results&);

Writer writer_for(const std::string& path) {
    std::string extension = std::filesystem::path(path).extension();
    std::ranges::transform(extension, extension.begin(), [](unsigned char c) { return std::tolower(c); });
    if (extension == ".npy") return write_npy;
    if (extension == ".csv") return write_csv;
    if (extension == ".png") return write_png;
    refuse("--out {}: the name must end in .npy, .csv or .png", path);
}

std::filesystem::path resolved(const std::string& path) {
    std::error_code unreadable; // Opening the file reports it.
    const auto result = std::filesystem::weakly_canonical(std::filesystem::absolute(path), unreadable);
    return unreadable ? std::filesystem::path(path) : result;
}

void check_inputs_survive(const ProblemOptions& options, const std::string& written) {
    for (const std::string& input : {options.points, options.file}) {
        std::error_code missing;
        if (std::filesystem::is_regular_file(written, missing) &&
            std::filesystem::equivalent(input, written, missing)) {
            refuse("{} is an input; write to another file", written);
        }
    }
}

void report_non_finite(const Problem& problem, std::size_t output, std::int64_t count, std::int64_t first) {
    if (count == 0) return;
    const std::vector<Number> values = problem.point(first);
    std::vector<std::string> parts;
    parts.reserve(values.size());
    for (std::size_t n = 0; n < values.size(); ++n)
        parts.push_back(fmt::format("{} = {}", problem.variables()[n], values[n]));
    warn(fmt::format("{} of {} results{} {} not finite (NaN or infinite); the first is at point {}{}", count,
                     problem.point_count(),
                     problem.formula().output_count() > 1 ? fmt::format(" of output {}", output) : "",
                     count == 1 ? "is" : "are", first,
                     parts.empty() ? "" : fmt::format(" ({})", fmt::join(parts, ", "))));
}

/// Computes a problem, and owns the results.
class Evaluation {
public:
    Evaluation(const Engine& engine, const Problem& problem, std::optional<Reduction> reduction)
        : engine_(engine), problem_(problem) {
        reduction ? reduce(*reduction) : fill();
    }

    [[nodiscard]] const Results& results() const { return results_; }
    [[nodiscard]] double seconds() const { return seconds_; }

    void report() const {
        for (std::size_t n = 0; n < found_.size(); ++n)
            report_non_finite(problem_, n, found_[n].non_finite, found_[n].first_non_finite);
    }

private:
    template <class Work> void time(const Work& work) {
        const double loaded = engine_.statistics().loading_seconds;
        const Stopwatch watch;
        work();
        engine_.synchronize();
        seconds_ = watch.seconds() - (engine_.statistics().loading_seconds - loaded);
    }

    void reduce(Reduction reduction) {
        time([&] { found_ = problem_.formula().reduce_each(reduction, problem_.inputs()); });
        for (const Reduced& reduced : found_) {
            Column& column = columns_.emplace_back(Column{{}, reduced.value.is_integer()});
            column.push_back(reduced.value);
            results_.outputs.emplace_back(column.array());
        }
    }

    void fill() {
        std::vector<Array> outputs;
        for (std::size_t n = 0; n < problem_.formula().output_count(); ++n) {
            outputs.push_back(buffers_.emplace_back(engine_.allocate<std::int64_t>(problem_.point_count())));
            outputs.back().element = problem_.element();
        }
        time([&] { problem_.formula().evaluate(problem_.inputs(), outputs); });

        results_ = {{}, problem_.shape(), &problem_};
        for (std::size_t n = 0; n < outputs.size(); ++n) {
            if (outputs[n].memory == Memory::device) {
                outputs[n] =
                    columns_.emplace_back(Column{buffers_[n].download(), problem_.element() == Element::i64})
                        .array();
            }
            results_.outputs.emplace_back(outputs[n]);
            Reduced& found = found_.emplace_back();
            for (std::int64_t index = 0; index < outputs[n].size; ++index) {
                if (!std::isfinite(number_at(outputs[n], index).real()) && found.non_finite++ == 0)
                    found.first_non_finite = index;
            }
        }
    }

    const Engine& engine_;
    const Problem& problem_;
    std::vector<Buffer<std::int64_t>> buffers_;
    std::vector<Column> columns_;
    std::vector<Reduced> found_;
    Results results_;
    double seconds_ = 0;
};

} // namespace

void eval(const ComputeOptions& compute, const ProblemOptions& options, const std::string& out) {
    const Writer write = out.empty() ? nullptr : writer_for(out);
    check_inputs_survive(options, out);
    check_inputs_survive(options, compute.stats);
    if (!out.empty() && !compute.stats.empty() && resolved(out) == resolved(compute.stats))
        refuse("--out and --stats both name {}", out);
    const Engine engine = make_engine(compute.backend, compute.mode);
    const Problem problem(engine, options);
    if (write == write_png && options.reduction) refuse("a PNG cannot show a reduction");
    if (write == write_png) check_picture(problem.shape(), problem.formula().output_count());
    StatsFile stats(compute.stats);
    std::optional<flow::OutputFile> file;
    if (write != nullptr) file.emplace(out);

    const Evaluation evaluation(engine, problem, options.reduction);
    if (file) {
        write(*file, evaluation.results());
        file->commit();
    } else {
        print_values(evaluation.results());
        static_cast<void>(std::fflush(stdout));
    }
    evaluation.report();
    stats.write(engine.backend(), engine.statistics(), evaluation.seconds());
}

} // namespace kiln::cli
