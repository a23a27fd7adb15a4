#include "flow/outputs.hpp"

#include <algorithm>
#include <set>

#include "flow/npy.hpp"
#include "flow/picture.hpp"
#include "runtime/refuse.hpp"

namespace kiln::flow {
namespace {

// So many cells are read at a time, so that an output takes little memory.
constexpr std::int64_t part_cells = 1 << 20;

// The names of so many of an output's first files are compared with the others'.
constexpr std::int64_t most_compared = 10'000;

bool is_picture(const Output& output) { return output.file.ends_with(".png"); }

/// Replaces {field}, {step} and a padded {step:06}.
std::string file_name(std::string_view pattern, std::string_view field, std::int64_t step) {
    std::string name;
    while (true) {
        const std::size_t open = pattern.find('{');
        name += pattern.substr(0, open);
        if (open == std::string_view::npos) return name;
        const std::string_view word =
            pattern.substr(open, std::min(pattern.find('}', open), pattern.size()) + 1 - open);
        const bool is_padded = word.size() == 9 && word.starts_with("{step:0") && word[7] >= '1' &&
                               word[7] <= '9' && word[8] == '}';
        if (word != "{field}" && word != "{step}" && !is_padded)
            refuse("a name may hold {{field}}, {{step}} or {{step:06}}, but not {:.64}", word);
        name += word == "{field}" ? std::string(field)
                                  : fmt::format("{:0{}}", step, is_padded ? word[7] - '0' : 1);
        pattern.remove_prefix(open + word.size());
    }
}

std::optional<Output::Slice> slice_of(const Output& output, const std::vector<std::int64_t>& size) {
    return output.slice || !is_picture(output) || size.size() != 3 ? output.slice
                                                                   : Output::Slice{2, size[2] / 2};
}

std::vector<std::int64_t> extents_of(const Output& output, std::vector<std::int64_t> size) {
    if (const auto slice = slice_of(output, size)) size.erase(size.begin() + slice->axis);
    return size;
}

void check_output(const Output& output, const Case& flow, std::set<std::filesystem::path>& names) {
    if (!is_picture(output) && !output.file.ends_with(".npy")) refuse("the name must end in .npy or .png");
    if (output.file.find('\0') != std::string::npos) refuse("the name has a null character");
    if (output.every > 0 && file_name(output.file, "", 0) == file_name(output.file, "", 1))
        refuse("with 'every', the name needs {{step}}, or each file would replace the last");
    for (const std::string& field : output.fields) {
        const auto claim = [&](std::int64_t step) {
            const std::string name = file_name(output.file, field, step);
            if (!names.insert((flow.directory / name).lexically_normal()).second)
                refuse("{} would be written twice; put {{field}} in the name, or change it", name);
        };
        claim(flow.steps);
        for (std::int64_t n = 1;
             output.every > 0 && n <= std::min((flow.steps - 1) / output.every, most_compared); ++n)
            claim(n * output.every);
    }
    if (is_picture(output)) check_picture(extents_of(output, flow.lattice.size));
}

std::string formula_for(const std::string& field, bool is_picture) {
    const bool is_speed = field == "speed" || (field == "velocity" && is_picture);
    if (!is_speed && !is_picture) return field;
    const std::string value = is_speed ? "sqrt(ux^2 + uy^2 + uz^2)" : (field == "density" ? "rho" : field);
    // A picture leaves out what is not a number.
    return field == "solid" ? field : fmt::format("if(solid, {}, {})", is_picture ? "0/0" : "0", value);
}

Cells cells_of(const Lattice& lattice, const std::vector<std::int64_t>& size,
               const std::optional<Output::Slice>& slice) {
    if (!slice) return {};
    const int fast = slice->axis == 0 ? 1 : 0;
    const int slow = slice->axis == 2 ? 1 : 2;
    std::vector<std::int64_t> sites;
    std::array<std::int64_t, 3> at{slice->index, slice->index, slice->index};
    for (at[slow] = 0; at[slow] < size[slow]; ++at[slow]) {
        for (at[fast] = 0; at[fast] < size[fast]; ++at[fast])
            sites.push_back(lattice.site(at[0], at[1], at[2]));
    }
    return lattice.list(sites);
}

} // namespace

void check_outputs(const Case& flow) {
    const std::vector<std::int64_t>& size = flow.lattice.size;
    if (!flow.outputs.empty() && flow.lattice.order != IndexOrder::x_fastest)
        refuse("output: it needs x to be the fastest axis");
    std::set<std::filesystem::path> names;
    for (std::size_t n = 0; n < flow.outputs.size(); ++n) {
        const Output& output = flow.outputs[n];
        if (output.fields.empty()) refuse("output[{}].fields: name at least one", n);
        if (output.slice && size.size() != 3)
            refuse("output[{}].slice: only a box with three axes has slices", n);
        if (output.slice && output.slice->index >= size.at(output.slice->axis))
            refuse("output[{}].slice: the cells along {} run from 0 to {}", n, "xyz"[output.slice->axis],
                   size[output.slice->axis] - 1);
        try {
            check_output(output, flow, names);
        } catch (const Error& error) {
            refuse("output[{}].file: {}", n, error.what());
        }
    }
}

OutputWriter::OutputWriter(const Lattice& lattice, const Case& flow) : lattice_(lattice), case_(flow) {
    const std::vector<std::int64_t>& size = flow.lattice.size;
    for (const Output& output : flow.outputs) {
        const Cells cells = cells_of(lattice, size, slice_of(output, size));
        for (const std::string& field : output.fields) {
            series_.push_back({&output, field, lattice.make_functor(formula_for(field, is_picture(output))),
                               cells, extents_of(output, size)});
            const OutputFile trial(path_of(series_.back(), flow.steps));
        }
    }
}

std::filesystem::path OutputWriter::path_of(const Series& series, std::int64_t step) const {
    std::filesystem::path path = case_.directory / file_name(series.output->file, series.field, step);
    std::error_code error;
    if (path.has_parent_path()) std::filesystem::create_directories(path.parent_path(), error);
    if (error) refuse("cannot make the directory {}: {}", path.parent_path().string(), error.message());
    return path;
}

std::int64_t OutputWriter::next_step(std::int64_t step) const {
    std::int64_t next = case_.steps;
    for (const Output& output : case_.outputs) {
        if (output.every > 0) next = std::min(next, (step / output.every + 1) * output.every);
    }
    return next;
}

void OutputWriter::write_array(const Series& series, const std::string& path) const {
    const auto components = static_cast<std::int64_t>(series.functor.output_count());
    std::vector<std::int64_t> shape(series.extents.rbegin(), series.extents.rend());
    if (components > 1) shape.insert(shape.begin(), components);
    OutputFile file(path);
    write_npy_header(file, Element::f64, shape);
    const auto append = [&](std::span<const double> values) {
        file.write({reinterpret_cast<const char*>(values.data()), values.size_bytes()});
    };
    if (series.output->slice || lattice_.cell_count() <= part_cells) {
        append(series.functor.values(series.cells));
        return file.commit();
    }
    for (std::int64_t component = 0; component < components; ++component) {
        for (std::int64_t first = 0; first < lattice_.cell_count(); first += part_cells) {
            const std::int64_t count = std::min(part_cells, lattice_.cell_count() - first);
            const std::vector<double> part = series.functor.values(Cells::range(first, count));
            append(std::span(part).subspan(component * count, count));
        }
    }
    file.commit();
}

std::int64_t OutputWriter::write() const {
    const std::int64_t step = lattice_.time();
    std::int64_t files = 0;
    for (const Series& series : series_) {
        if (step != case_.steps && (series.output->every == 0 || step % series.output->every != 0)) continue;
        const std::string path = path_of(series, step);
        if (is_picture(*series.output)) {
            OutputFile file(path);
            const std::vector<double> values = series.functor.values(series.cells);
            write_png(file, heat_map(values, series.extents, Range::of(values)));
            file.commit();
        } else {
            write_array(series, path);
        }
        ++files;
    }
    return files;
}

} // namespace kiln::flow
