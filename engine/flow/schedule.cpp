#include "flow/schedule.hpp"

#include <algorithm>
#include <set>

#include "flow/picture.hpp"
#include "runtime/refuse.hpp"

namespace kiln::flow {
namespace {

constexpr std::int64_t most_planned = 100'000;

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

class Plan {
public:
    explicit Plan(const Case& flow) : case_(flow) {}

    void claim(const std::string& name) {
        if (name.empty() || name.find('\0') != std::string::npos)
            refuse("the name is empty, or has a null character");
        if (!files.insert((case_.directory / name).lexically_normal()).second)
            refuse("{} would be written twice; put {{field}} in the name, or change it", name);
    }

    void add(const Output& output) {
        if (format_of(output) == Format::vtkhdf) {
            if (output.file.find('{') != std::string::npos)
                refuse("a .vtkhdf file holds all its fields and steps, so its name takes no {{...}}");
            return claim(output.file);
        }
        if (output.every > 0 && file_name(output.file, "", 0) == file_name(output.file, "", 1))
            refuse("with 'every', the name needs {{step}}, or each file would replace the last");
        const std::int64_t count =
            output.every > 0 ? std::min((case_.steps - 1) / output.every, most_planned) : 0;
        for (const std::string& field : output.fields) {
            for (std::int64_t n = 0; n <= count; ++n)
                claim(file_name(output.file, shown_name(output, field),
                                n == 0 ? case_.steps : n * output.every));
        }
        if (format_of(output) == Format::png) check_picture(extents_of(output, case_.lattice.size));
    }

    std::set<std::filesystem::path> files;

private:
    const Case& case_;
};

void check_output(const Case& flow, const Output& output, const std::string& key) {
    const std::vector<std::int64_t>& size = flow.lattice.size;
    if (output.fields.empty()) refuse("{}.fields: name at least one", key);
    if (std::set(output.fields.begin(), output.fields.end()).size() < output.fields.size())
        refuse("{}.fields: one is named twice", key);
    if (output.slice && size.size() != 3) refuse("{}.slice: only a box with three axes has slices", key);
    if (output.slice && output.slice->index >= size.at(output.slice->axis))
        refuse("{}.slice: the cells along {} run from 0 to {}", key, "xyz"[output.slice->axis],
               size[output.slice->axis] - 1);
    if (output.range && !output.file.ends_with(".png")) refuse("{}.range: only a picture has one", key);
    if (output.average && output.average->from > flow.steps && !flow.checkpoints)
        refuse("{}.average: it starts after the run's end", key);
}

} // namespace

Format format_of(const Output& output) {
    if (output.file.ends_with(".npy")) return Format::npy;
    if (output.file.ends_with(".png")) return Format::png;
    if (output.file.ends_with(".vtkhdf")) return Format::vtkhdf;
    refuse("the name must end in .npy or .png, or in .vtkhdf for ParaView");
}

std::optional<Output::Slice> slice_of(const Output& output, const std::vector<std::int64_t>& size) {
    return output.slice || format_of(output) != Format::png || size.size() != 3
               ? output.slice
               : Output::Slice{2, size[2] / 2};
}

std::vector<std::int64_t> extents_of(const Output& output, std::vector<std::int64_t> size) {
    if (const auto slice = slice_of(output, size)) size.erase(size.begin() + slice->axis);
    return size;
}

std::filesystem::path path_of(const Case& flow, const Output& output, const std::string& field,
                              std::int64_t step) {
    return flow.directory / file_name(output.file, shown_name(output, field), step);
}

bool is_due(const Case& flow, const Output& output, std::int64_t step) {
    return is_due(flow, step > 0 ? output.every : 0, step) &&
           (!output.average || step >= output.average->from);
}

std::int64_t next_stop(const Case& flow, std::int64_t step) {
    std::int64_t next = flow.steps;
    const auto add = [&](std::int64_t every, std::int64_t from = 0) {
        if (every > 0) next = std::min(next, step < from ? from : from + ((step - from) / every + 1) * every);
    };
    for (const Output& output : flow.outputs) {
        add(output.every);
        if (output.average) add(output.average->every, output.average->from);
    }
    for (const Series& series : flow.series) add(series.every);
    if (flow.checkpoints) add(flow.checkpoints->every);
    return next;
}

std::vector<std::filesystem::path> planned_files(const Case& flow) {
    if ((!flow.outputs.empty() || flow.checkpoints) && flow.lattice.order != IndexOrder::x_fastest)
        refuse("output: it needs x to be the fastest axis");
    Plan plan(flow);
    const auto under = [](const std::string& key, const auto& action) {
        try {
            action();
        } catch (const Error& error) {
            refuse("{}.file: {}", key, error.what());
        }
    };
    for (std::size_t n = 0; n < flow.outputs.size(); ++n) {
        const std::string key = fmt::format("output[{}]", n);
        check_output(flow, flow.outputs[n], key);
        under(key, [&] { plan.add(flow.outputs[n]); });
    }
    for (std::size_t n = 0; n < flow.series.size(); ++n)
        under(fmt::format("series[{}]", n), [&] { plan.claim(flow.series[n].file); });
    if (const auto& checkpoints = flow.checkpoints)
        under("checkpoint", [&] { plan.claim(checkpoints->file); });
    return {plan.files.begin(), plan.files.end()};
}

} // namespace kiln::flow
