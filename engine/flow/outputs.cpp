#include "flow/outputs.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "flow/npy.hpp"
#include "flow/picture.hpp"
#include "flow/schedule.hpp"
#include "runtime/refuse.hpp"

namespace kiln::flow {
namespace {

// About so many cells are read at a time.
constexpr std::int64_t part_cells = 1 << 20;

std::int64_t cells_in(const std::vector<std::int64_t>& extents) {
    return std::accumulate(extents.begin(), extents.end(), std::int64_t{1}, std::multiplies());
}

/// The two axes within a slice, and then its own.
std::array<int, 3> axes_of(const std::optional<Output::Slice>& slice) {
    return slice ? std::array{slice->axis == 0 ? 1 : 0, slice->axis == 2 ? 1 : 2, slice->axis}
                 : std::array{0, 1, 2};
}

Cells cells_of(const Lattice& lattice, const std::vector<std::int64_t>& size, const Output::Slice& slice) {
    const auto [fast, slow, own] = axes_of(slice);
    std::vector<std::int64_t> sites;
    std::array<std::int64_t, 3> at{slice.index, slice.index, slice.index};
    for (at[slow] = 0; at[slow] < size[slow]; ++at[slow]) {
        for (at[fast] = 0; at[fast] < size[fast]; ++at[fast])
            sites.push_back(lattice.site(at[0], at[1], at[2]));
    }
    return lattice.list(sites);
}

/// Gives the file's name to what `action` throws.
template <class Action> void on_file(const VtkFile& file, const Action& action) try {
    action();
} catch (const Error& error) {
    refuse("cannot write {}: {}", file.path(), error.what());
}

} // namespace

OutputWriter::OutputWriter(const Lattice& lattice, const Case& flow, const Averages& averages)
    : lattice_(lattice), case_(flow), averages_(averages) {
    for (const Output& output : flow.outputs) add(output);
}

void OutputWriter::add(const Output& output) {
    const LatticeOptions& options = case_.lattice;
    const std::optional<Output::Slice> slice = slice_of(output, options.size);
    std::vector<std::int64_t> extents = extents_of(output, options.size);
    std::array<int, 3> axes = axes_of(slice);
    // VTK reads an axis of one point only as the last.
    for (std::size_t n = extents.size(); n-- > 0 && format_of(output) == Format::vtkhdf;) {
        if (extents[n] > 1 || extents.size() == 1) continue;
        extents.erase(extents.begin() + static_cast<std::ptrdiff_t>(n));
        std::rotate(axes.begin() + n, axes.begin() + n + 1, axes.end());
    }
    const bool is_picture = format_of(output) == Format::png;
    const std::int64_t parts = slice || is_picture ? 1 : (cells_in(extents) + part_cells - 1) / part_cells;
    Target& target = targets_.emplace_back(Target{
        &output, extents, slice ? std::optional(cells_of(lattice_, options.size, *slice)) : std::nullopt,
        (extents.back() + parts - 1) / parts});
    std::vector<VtkFile::Array> arrays;
    for (const std::string& field : output.fields) {
        const FieldText text(case_, lattice_, field);
        const std::string_view in_solids =
            is_picture ? "0/0" : ""; // A picture leaves out what is not a number.
        target.sources.push_back({field, output.average ? averages_.mean(text, *output.average, in_solids)
                                                        : text.functor(lattice_, in_solids)});
        arrays.push_back({shown_name(output, field), std::ssize(text.results)});
        const OutputFile trial(with_directories(path_of(case_, output, field, case_.steps)));
    }
    if (format_of(output) != Format::vtkhdf) return;
    VtkFile::Grid grid{extents, options.units.origin, options.units.length, axes};
    if (slice) grid.origin[slice->axis] += grid.spacing * static_cast<double>(slice->index);
    target.vtk = std::make_unique<VtkFile>(case_.directory / output.file, grid, arrays,
                                           options.precision == Precision::f64, target.part_layers);
}

void OutputWriter::begin(bool is_resumed) {
    for (const Target& target : targets_) {
        if (!target.vtk) continue;
        on_file(*target.vtk, [&] {
            is_resumed&& std::filesystem::exists(target.vtk->path()) ? target.vtk->drop_from(now())
                                                                     : target.vtk->create();
        });
    }
}

bool OutputWriter::is_any_due() const {
    return std::ranges::any_of(case_.outputs,
                               [&](const Output& output) { return is_due(case_, output, lattice_.time()); });
}

void OutputWriter::for_parts(const Target& target, const Source& source,
                             const std::function<void(std::int64_t, std::span<const double>)>& job) {
    const std::int64_t layers = target.extents.back();
    const std::int64_t layer = cells_in(target.extents) / layers;
    for (std::int64_t first = 0; first < layers; first += target.part_layers) {
        const Cells cells = target.slice.value_or(
            Cells::range(first * layer, std::min(target.part_layers, layers - first) * layer));
        std::vector<double> values = source.functor.values(cells);
        const std::size_t bytes = std::span(values).size_bytes();
        queue_.push(bytes, [job, first, part = std::move(values)] { job(first, part); });
    }
}

void OutputWriter::write_array(const Target& target, const Source& source, const std::string& path) {
    const auto components = static_cast<std::int64_t>(source.functor.output_count());
    const auto file = std::make_shared<std::optional<OutputFile>>();
    for_parts(target, source,
              [=, &extents = target.extents](std::int64_t first, std::span<const double> values) {
                  OutputFile& out = *file ? **file : file->emplace(path);
                  std::vector<std::int64_t> shape(extents.rbegin(), extents.rend());
                  if (components > 1) shape.insert(shape.begin(), components);
                  if (first == 0) write_npy_header(out, Element::f64, shape);
                  const std::int64_t count = std::ssize(values) / components;
                  const std::int64_t all = cells_in(extents);
                  constexpr std::int64_t size = sizeof(double);
                  for (std::int64_t component = 0; component < components; ++component) {
                      if (component > 0 && count < all) out.seek((all - count) * size);
                      out.write({reinterpret_cast<const char*>(&values[component * count]),
                                 static_cast<std::size_t>(count * size)});
                  }
                  first*(all / extents.back()) + count == all ? out.commit()
                                                              : out.seek((1 - components) * all * size);
              });
}

void OutputWriter::write_picture(const Target& target, const Source& source, const std::string& path) {
    for_parts(target, source, [path, &target](std::int64_t, std::span<const double> values) {
        std::vector<double> shown(values.begin(), values.begin() + cells_in(target.extents));
        for (std::size_t n = shown.size(); n < values.size(); ++n)
            shown[n % shown.size()] = std::hypot(shown[n % shown.size()], values[n]);
        const Range own = Range::of(shown);
        const auto [low, high] = target.output->range.value_or(std::array{own.low, own.high});
        OutputFile file(path);
        write_png(file, heat_map(shown, target.extents, {low, high}));
        file.commit();
    });
}

void OutputWriter::write_step(const Target& target) {
    VtkFile& file = *target.vtk;
    queue_.push(0, [&file] { on_file(file, [&] { file.begin_step(); }); });
    for (std::size_t n = 0; n < target.sources.size(); ++n) {
        for_parts(target, target.sources[n], [&file, n](std::int64_t first, std::span<const double> values) {
            on_file(file, [&] { file.write(n, first, values); });
        });
    }
    queue_.push(0, [&file, time = now()] { on_file(file, [&] { file.end_step(time); }); });
    unsynchronised_.insert(file.path());
}

std::int64_t OutputWriter::write() {
    std::int64_t files = 0;
    for (Target& target : targets_) {
        const Output& output = *target.output;
        if (!is_due(case_, output, lattice_.time())) continue;
        const std::optional<Output::Average> average = output.average;
        const double samples = average ? averages_.samples(*average) : 0;
        for (Source& source : target.sources) {
            if (average) source.functor.set(Averages::samples_name, samples);
            if (target.vtk) continue;
            const std::string path = with_directories(path_of(case_, output, source.field, lattice_.time()));
            format_of(output) == Format::png ? write_picture(target, source, path)
                                             : write_array(target, source, path);
            if (case_.checkpoints) unsynchronised_.insert(path);
        }
        if (target.vtk) write_step(target);
        files += target.vtk ? 1 : std::ssize(target.sources);
    }
    return files;
}

void OutputWriter::finish(bool is_durable) {
    queue_.drain();
    // The user may have taken one away.
    for (const std::string& path : std::exchange(unsynchronised_, {})) {
        if (is_durable && std::filesystem::exists(path)) make_durable(path);
    }
}

} // namespace kiln::flow
