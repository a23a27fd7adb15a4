#include "cli/results.hpp"

#include <algorithm>
#include <functional>

#include "cli/text.hpp"
#include "flow/npy.hpp"
#include "runtime/refuse.hpp"

namespace kiln::cli {
namespace {

constexpr std::size_t flush_bytes = 1 << 16;
constexpr std::size_t max_curves = 12;

using Write = std::function<void(std::string_view)>;

Write interruptible(Write write, const std::atomic<bool>* interrupt) {
    return [write = std::move(write), interrupt](std::string_view text) {
        if (interrupt != nullptr && *interrupt) throw Error(Error::Kind::interrupted, "interrupted");
        write(text);
    };
}

void write_rows(const Evaluation& results, char separator, bool with_points, const Write& write) {
    const Problem& problem = results.problem();
    fmt::memory_buffer text;
    for (std::int64_t index = 0; index < results.outputs().front().size; ++index) {
        const auto append = [&](Number number) {
            fmt::format_to(fmt::appender(text), "{}", number);
            text.push_back(separator);
        };
        if (with_points) std::for_each_n(problem.point(index).begin(), problem.variables.size(), append);
        for (const ConstArray& output : results.outputs()) append(number_at(output, index));
        text[text.size() - 1] = '\n';
        if (text.size() < flush_bytes) continue;
        write({text.data(), text.size()});
        text.clear();
    }
    write({text.data(), text.size()});
}

void write_csv(const Evaluation& results, const Write& write) {
    std::vector<std::string> names;
    if (!results.is_reduced()) names = results.problem().variables;
    const std::size_t count = results.outputs().size();
    for (std::size_t n = 0; n < count; ++n) {
        std::string name = count == 1 ? "value" : fmt::format("value{}", n);
        while (std::ranges::count(names, name) > 0) name += '_';
        names.push_back(name);
    }
    write(fmt::format("{}\n", fmt::join(names, ",")));
    write_rows(results, ',', !results.is_reduced(), write);
}

void write_npy(flow::OutputFile& file, const Evaluation& results, const Write& write) {
    std::vector<std::int64_t> shape;
    if (!results.is_reduced()) shape.assign(results.problem().shape.rbegin(), results.problem().shape.rend());
    if (results.outputs().size() > 1) shape.insert(shape.begin(), std::ssize(results.outputs()));
    flow::write_npy_header(file, results.outputs().front().element, shape);
    for (const ConstArray& output : results.outputs()) {
        const std::string_view bytes(static_cast<const char*>(output.data), output.size * sizeof(double));
        for (std::size_t done = 0; done < bytes.size(); done += 256 * flush_bytes)
            write(bytes.substr(done, 256 * flush_bytes));
    }
}

/// The axes with more than one point. Points from a file lie along their row numbers.
std::vector<plot::HeatMap::Side> sides_of(const Problem& problem) {
    std::vector<plot::HeatMap::Side> sides;
    for (std::size_t n = 0; n < problem.variables.size(); ++n) {
        const auto* const axis = std::get_if<Axis>(&problem.inputs[n].value);
        if (axis != nullptr && axis->count > 1)
            sides.push_back({problem.variables[n], {axis->low.real(), axis->high.real()}, axis->count});
    }
    const std::int64_t count = problem.point_count();
    if (sides.empty() && count > 1) sides.push_back({"row", {0, static_cast<double>(count - 1)}, count});
    return sides;
}

/// The parts of a title that is a list of outputs, or else the title with each output's number.
std::vector<std::string> labels_of(const Problem& problem) {
    const std::size_t count = problem.formula.output_count();
    const std::size_t open = problem.title.find('[');
    if (count == 1) return {problem.title};
    std::vector<std::string> labels;
    if (open != std::string::npos)
        labels =
            split_outside_brackets(problem.title.substr(open + 1, problem.title.rfind(']') - open - 1), ',');
    if (labels.size() == count) return labels;
    labels.resize(count);
    for (std::size_t n = 0; n < count; ++n) labels[n] = fmt::format("output {}", n);
    return labels;
}

} // namespace

void print_values(const Evaluation& results, bool with_points, const std::atomic<bool>* interrupt) {
    write_rows(results, ' ', with_points,
               interruptible([](std::string_view text) { fmt::print("{}", text); }, interrupt));
}

void check_figure(const Problem& problem, Chart chart) {
    const std::size_t axes = sides_of(problem).size();
    const std::size_t outputs = problem.formula.output_count();
    if (axes == 0) refuse("a plot shows points along one or two axes, and this is a single point");
    if (axes > 2)
        refuse("a plot shows points along one or two axes, not {}; hold the others at one value", axes);
    if (axes == 2 && chart.has_abscissa)
        refuse("one value is plotted against another along one axis, not two");
    if (axes == 2 && outputs != 1) refuse("a heat map shows one output, and the formula has {}", outputs);
    if (outputs > max_curves) refuse("a plot shows up to {} curves, not {}", max_curves, outputs);
}

plot::Figure figure_of(const Evaluation& results, Chart chart) {
    const std::vector<plot::HeatMap::Side> sides = sides_of(results.problem());
    const std::vector<std::string> labels = labels_of(results.problem());
    std::vector<plot::Curve> curves;
    for (const ConstArray& output : results.outputs()) {
        plot::Curve& curve =
            curves.emplace_back(plot::Curve{labels[curves.size()], std::vector<double>(output.size)});
        for (std::int64_t index = 0; index < output.size; ++index)
            curve.values[index] = number_at(output, index).real();
    }
    if (sides.size() == 2) return plot::HeatMap{labels[0], sides[0], sides[1], std::move(curves[0].values)};
    if (chart.has_abscissa) {
        plot::Curve x = std::move(curves.back());
        curves.pop_back();
        return plot::LinePlot{x.label, std::move(x.values), std::move(curves)};
    }
    const auto& [label, range, count] = sides[0];
    std::vector<double> x(count);
    for (std::int64_t index = 0; index < count; ++index)
        x[index] =
            std::lerp(range.low, range.high, static_cast<double>(index) / static_cast<double>(count - 1));
    return plot::LinePlot{label, std::move(x), std::move(curves)};
}

std::string extension_of(const std::string& path) {
    std::string extension = std::filesystem::path(path).extension();
    std::ranges::transform(extension, extension.begin(), [](unsigned char c) { return std::tolower(c); });
    return extension;
}

ResultFile::Format ResultFile::format_for(const std::string& path) {
    const std::string extension = extension_of(path);
    if (extension == ".npy") return Format::npy;
    if (extension == ".csv") return Format::csv;
    if (extension == ".png") return Format::png;
    refuse("cannot write {}: the name must end in .npy, .csv or .png", path);
}

ResultFile::ResultFile(const std::string& path, const Problem& problem, bool is_reduced, Chart chart)
    : format_(format_for(path)), chart_(chart), file_(path) {
    if (format_ == Format::png && is_reduced) refuse("a PNG cannot show a reduction");
    if (format_ == Format::png) check_figure(problem, chart);
}

void ResultFile::write(const Evaluation& results, const std::atomic<bool>* interrupt) {
    const Write write = interruptible([&](std::string_view bytes) { file_.write(bytes); }, interrupt);
    switch (format_) {
    case Format::npy: write_npy(file_, results, write); break;
    case Format::csv: write_csv(results, write); break;
    case Format::png: flow::write_png(file_, plot::draw_image(figure_of(results, chart_))); break;
    }
    file_.commit();
}

void check_inputs_survive(const std::vector<std::filesystem::path>& inputs, const std::string& written) {
    for (const std::filesystem::path& input : inputs) {
        std::error_code missing;
        if (std::filesystem::is_regular_file(written, missing) &&
            std::filesystem::equivalent(input, written, missing))
            refuse("{} is an input; write to another file", written);
    }
}

} // namespace kiln::cli
