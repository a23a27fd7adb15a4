#include "cli/evaluation.hpp"

#include "runtime/stopwatch.hpp"

namespace kiln::cli {

Evaluation::Evaluation(const Engine& engine, const Problem& problem, std::optional<Reduction> reduction)
    : problem_(problem), is_reduced_(reduction.has_value()) {
    std::vector<Array> arrays;
    for (std::size_t n = 0; !reduction && n < problem.formula.output_count(); ++n) {
        arrays.push_back(buffers_.emplace_back(engine.allocate<std::int64_t>(problem.point_count())));
        arrays.back().element = problem.element();
    }
    const double loaded = engine.statistics().loading_seconds;
    const Stopwatch watch;
    if (reduction) {
        found_ = problem.formula.reduce_each(*reduction, problem.inputs);
    } else {
        problem.formula.evaluate(problem.inputs, arrays);
        engine.synchronize();
    }
    seconds_ = watch.seconds() - (engine.statistics().loading_seconds - loaded);

    for (const Reduced& reduced : found_) {
        Column& column = columns_.emplace_back(Column{{}, reduced.value.is_integer()});
        column.push_back(reduced.value);
        outputs_.push_back(column.array());
    }
    for (std::size_t n = 0; n < arrays.size(); ++n) {
        const bool is_away = arrays[n].memory == Memory::device;
        add_output(is_away ? columns_.emplace_back(Column{buffers_[n].download(), problem.integer}).array()
                           : ConstArray(arrays[n]));
    }
}

void Evaluation::add_output(const ConstArray& values) {
    outputs_.push_back(values);
    Reduced& found = found_.emplace_back();
    for (std::int64_t index = 0; index < values.size; ++index) {
        if (!std::isfinite(number_at(values, index).real()) && found.non_finite++ == 0)
            found.first_non_finite = index;
    }
}

std::vector<std::string> Evaluation::complaints() const {
    std::vector<std::string> all;
    for (std::size_t n = 0; n < found_.size(); ++n) {
        const std::int64_t count = found_[n].non_finite;
        if (count == 0) continue;
        const std::int64_t first = found_[n].first_non_finite;
        const std::string output = found_.size() > 1 ? fmt::format(" of output {}", n) : "";
        std::string text =
            problem_.shape.empty()
                ? fmt::format("the result{} is not finite", output)
                : fmt::format(
                      "{} of {} results{} {} not finite (NaN or infinite); the first is at point {} ({})",
                      count, problem_.point_count(), output, count == 1 ? "is" : "are", first,
                      problem_.describe_point(first));
        if (const std::string cause = problem_.formula.explain(problem_.point(first), n); !cause.empty())
            text += "\n" + cause;
        all.push_back(std::move(text));
    }
    return all;
}

} // namespace kiln::cli
