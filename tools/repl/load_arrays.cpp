#include <algorithm>
#include <numeric>
#include <utility>

#include "cli/console.hpp"
#include "cli/points_file.hpp"
#include "cli/results.hpp"
#include "flow/npy.hpp"
#include "repl/commands.hpp"

namespace kiln::repl {
namespace {

using Names = std::vector<std::string>;

constexpr std::string_view index_names = "ijkl";

/// "time (s)" gives time_s.
std::string name_from(std::string_view text) {
    if (is_variable_name(text)) return std::string(text);
    std::string name;
    for (const char c : text) {
        if (cli::is_in_name(c) || !name.ends_with('_')) name += cli::is_in_name(c) ? c : '_';
    }
    name = cli::trimmed(name, "_");
    return is_variable_name(name) ? name : fmt::format("_{}", name);
}

/// Only other stored values give way to a file's.
bool is_free(const Workspace& workspace, const std::string& name) {
    return workspace.find(name) == nullptr || workspace.find_as<Data>(name) != nullptr;
}

/// An axis that counts from 0, which is shared with earlier files of this length.
std::string index_axis(Session& session, std::string_view stem, std::int64_t count, const Names& taken) {
    const Grid grid{{"0", fmt::to_string(count - 1), fmt::to_string(count)}};
    for (int n = 1;; ++n) {
        std::string name = n == 1 ? std::string(stem) : fmt::format("{}{}", stem, n);
        if (std::ranges::count(taken, name) > 0) continue;
        if (session.workspace.find(name) == nullptr) session.workspace.define(name, grid);
        const auto* const found = session.workspace.find_as<Grid>(name);
        if (found != nullptr && found->range == grid.range) return name;
    }
}

/// The first axes that have these counts, in order; or none.
Names fitting_axes(Session& session, const std::vector<std::int64_t>& counts) {
    Names axes;
    for (const std::string& name : session.workspace.names()) {
        if (axes.size() < counts.size() && session.workspace.find_as<Grid>(name) != nullptr &&
            session.composer.axis(name).count == counts[axes.size()])
            axes.push_back(name);
    }
    return axes.size() == counts.size() ? axes : Names();
}

void define_data(Session& session, const std::string& name, Data data) {
    if (data.axes.size() != data.counts.size())
        refuse("{} has {} values, so it lies over {} axes, not {}", data.file, fmt::join(data.counts, " x "),
               data.counts.size(), data.axes.size());
    for (const std::string& axis : data.axes) {
        if (session.workspace.find_as<Grid>(axis) == nullptr) refuse("'{:.64}' is not an axis", axis);
        if (std::ranges::count(data.axes, axis) > 1) refuse("the axis '{}' is named twice", axis);
        const Axis now = session.composer.axis(axis);
        data.ends.emplace_back(now.low.real(), now.high.real());
    }
    session.workspace.define(name, std::move(data));
    session.composer.task(name, session.engines.host());
    fmt::print("{}\n", session.show(name));
}

void load_npy(Session& session, const std::string& path, const std::string& given, Names axes) {
    const std::string name = given.empty() ? name_from(std::filesystem::path(path).stem().string()) : given;
    if (given.empty() && !is_free(session.workspace, name))
        refuse("'{}' is defined; write :load FILE as NAME", name);
    const auto [shape, values] = flow::read_npy(path);
    if (values.empty()) refuse("{} has no values", path);
    if (shape.size() > index_names.size())
        refuse("{} has {} axes, and a grid at most {}", path, shape.size(), index_names.size());
    if (shape.empty()) {
        session.workspace.define(name, Plain{values.front()});
        return fmt::print("{}\n", session.show(name));
    }
    const std::vector counts(shape.rbegin(), shape.rend());
    if (axes.empty()) axes = fitting_axes(session, counts);
    for (std::size_t n = 0, missing = axes.empty() ? counts.size() : 0; n < missing; ++n)
        axes.push_back(index_axis(session, index_names.substr(n, 1), counts[n], {name}));
    auto column = std::make_shared<cli::Column>();
    column->words.reserve(values.size());
    for (const double value : values) column->push_back(value);
    define_data(session, name, {std::move(column), axes, counts, path});
}

/// A column with an axis's name must hold that axis's points, to a tenth of their spacing.
void check_follows(const std::string& path, const std::string& name, const cli::Column& column,
                   const Axis& axis, std::int64_t stride) {
    const double tolerance =
        std::fabs(axis.high.real() - axis.low.real()) / static_cast<double>(10 * axis.count);
    for (std::int64_t row = 0; row < std::ssize(column.words); ++row) {
        const Number given = cli::number_at(column.array(), row);
        const Number own = coordinate(axis, row / stride % axis.count);
        if (std::fabs(given.real() - own.real()) > tolerance)
            refuse("{} has {} = {} in point {}, where the axis has {}", path, name, given, row, own);
    }
}

void load_csv(Session& session, const std::string& path, const std::string& prefix, Names axes) {
    const cli::PointsFile file(path, "");
    const Names headings = file.names_of_numbers();
    cli::PointsFile::Points points = file.read(headings, false);
    if (headings.empty())
        refuse("{} has no column of numbers under the names on line {}", path, file.header_line());
    Names names;
    for (const std::string& heading : headings) {
        std::string name = name_from(heading);
        if (!prefix.empty() || !is_free(session.workspace, name))
            name = fmt::format(
                "{}.{}", prefix.empty() ? name_from(std::filesystem::path(path).stem().string()) : prefix,
                name);
        while (std::ranges::count(names, name) > 0 || !is_free(session.workspace, name)) name += '_';
        names.push_back(name);
    }
    const bool is_over = !axes.empty();
    if (!is_over) axes = {index_axis(session, "row", points.count, names)};
    std::vector<std::int64_t> counts;
    double size = 1;
    for (const std::string& axis : axes) {
        if (session.workspace.find_as<Grid>(axis) == nullptr) refuse("'{:.64}' is not an axis", axis);
        size *= static_cast<double>(counts.emplace_back(session.composer.axis(axis).count));
    }
    if (size != static_cast<double>(points.count))
        refuse("{} has {} rows, and the grid {} points", path, points.count, fmt::join(counts, " x "));
    for (std::size_t n = 0; n < names.size(); ++n) {
        if (const auto own = std::ranges::find(axes, headings[n]); own != axes.end() && is_over) {
            const std::int64_t stride = std::accumulate(counts.begin(), counts.begin() + (own - axes.begin()),
                                                        std::int64_t{1}, std::multiplies());
            check_follows(path, *own, points.columns[n], session.composer.axis(*own), stride);
        }
    }
    for (std::size_t n = 0; n < names.size(); ++n)
        define_data(session, names[n],
                    {std::make_shared<cli::Column>(std::move(points.columns[n])), axes, counts, path});
}

} // namespace

void load(Session& session, const std::string& arguments) {
    auto [path, rest] = split_file(arguments);
    std::string name;
    Names axes;
    rest = fmt::format(" {}", rest);
    if (const std::size_t over = rest.find(" over "); over != std::string::npos) {
        axes = cli::split_outside_brackets(rest.substr(over + 6), ',');
        rest.resize(over);
    }
    if (rest.starts_with(" as ")) name = cli::trimmed(std::exchange(rest, "").substr(4));
    if (!cli::trimmed(rest).empty())
        refuse("write it as :load FILE [as NAME] [over X, Y], with quotes around a name that has blanks");
    const std::string extension = cli::extension_of(path);
    (extension == ".npy" || extension == ".npz" ? load_npy : load_csv)(session, path, name, axes);
    session.inputs.push_back(std::filesystem::absolute(path));
}

} // namespace kiln::repl
