// What a case asks to be written.
#include <algorithm>

#include "flow/case_reader.hpp"
#include "flow/fields.hpp"
#include "flow/series.hpp"
#include "runtime/suggest.hpp"

namespace kiln::flow {
namespace {

constexpr std::int64_t usual_average_every = 20;
constexpr std::int64_t usual_series_every = 100;

} // namespace

void CaseReader::read_results() {
    const Entry run = root_.at("run");
    run.allow({"steps", "time"});
    const std::optional<std::int64_t> steps = steps_at(run, "steps", "time", 0);
    if (!steps) run.fail("the key 'steps' is missing; give it or 'time'");
    case_.steps = *steps;
    if (const auto table = root_.find("fields")) {
        const std::vector<std::string> taken = field_names_of(case_);
        for (const std::string& name : table->keys()) {
            if (!is_variable_name(name) || std::ranges::count(taken, name) > 0)
                table->at(name).fail("it is built in or is no name, and cannot name a field");
            case_.fields[name] = table->at(name).text();
        }
    }
    case_.outputs = each(tables("output"), [&](const Entry& table) { return output(table); });
    case_.series = each(tables("series"), [&](const Entry& table) { return series(table); });
    if (const auto table = root_.find("checkpoint")) {
        table->allow({"file", "every", "interval"});
        case_.checkpoints = {table->at("file").text(), steps_at(*table, "every", "interval", 1).value_or(0)};
    }
}

std::vector<std::string> CaseReader::field_names(const Entry& entry) {
    const std::vector<std::string> names = field_names_of(case_);
    const std::vector<std::string_view> known(names.begin(), names.end());
    return each(entry.one_or_more(), [&](const Entry& item) {
        return item.is_text() && std::ranges::count(names, item.text()) > 0 ? item.text()
                                                                            : names[item.choice(known)];
    });
}

Output CaseReader::output(const Entry& table) {
    table.allow({"fields", "file", "every", "interval", "slice", "average", "range"});
    Output result{field_names(table.at("fields")), table.at("file").text(),
                  steps_at(table, "every", "interval", 1).value_or(0)};
    if (const auto slice = table.find("slice")) {
        slice->allow({"x", "y", "z"});
        const std::vector<std::string> axes = slice->keys();
        if (axes.size() != 1) slice->fail("give one axis and an index, as in {{ z = 10 }}");
        const int axis = axes[0][0] - 'x';
        const Entry place = slice->at(axes[0]);
        result.slice = {axis, root_.find("units") ? nearest_cell(place, axis) : whole_number(place, 0)};
    }
    if (const auto average = table.find("average")) {
        average->allow({"from", "every", "interval"});
        const std::optional<Entry> from = average->find("from");
        result.average = {from ? steps_in(*from, 0) : 0,
                          steps_at(*average, "every", "interval", 1).value_or(usual_average_every)};
        if (result.average->from > case_.steps)
            case_.derived.push_back(fmt::format("{} starts at step {}, so this run does not write it",
                                                average->key(), result.average->from));
    }
    if (table.find("range")) {
        const auto [low, high, unused] = point(table, "range", 2);
        if (low >= high) table.at("range").fail("the first value must be below the second");
        result.range = {low, high};
    }
    return result;
}

std::int64_t CaseReader::nearest_cell(const Entry& place, int axis) {
    if (axis >= std::ssize(options().size)) return 0; // Such a slice is refused later.
    const Units& units = options().units;
    const double low = units.origin[axis] - units.length / 2;
    const auto cells = static_cast<double>(options().size[axis]);
    const double index = (value(place) - low) / units.length;
    if (std::isnan(index) || index < -0.5 || index > cells + 0.5)
        place.fail("the box reaches from {:.6g} to {:.6g}", low, low + cells * units.length);
    return static_cast<std::int64_t>(std::clamp(index, 0.0, cells - 1));
}

Series CaseReader::series(const Entry& table) {
    table.allow(
        {"file", "every", "interval", "settled", "bodies", "probes", "integral", "min", "max", "mean"});
    Series result{table.at("file").text(),
                  steps_at(table, "every", "interval", 1).value_or(usual_series_every)};
    if (const auto settled = table.find("settled")) result.settled = steps_in(*settled, 0);
    const auto items = [&](std::string_view key) {
        const std::optional<Entry> entry = table.find(key);
        return entry ? entry->one_or_more() : std::vector<Entry>();
    };
    result.bodies = each(items("bodies"), [&](const Entry& item) {
        const auto body = std::ranges::find(bodies_, item.text(), &Body::name);
        if (body != bodies_.end()) return *body;
        std::vector<std::string_view> known(bodies_.size());
        std::ranges::transform(bodies_, known.begin(), &Body::name);
        item.fail("no boundary is named '{:.64}'{}", item.text(), suggest(item.text(), known));
    });
    result.probes = each(items("probes"), [&](const Entry& probe) {
        probe.allow({"name", "at", "fields"});
        return Series::Probe{column_name(probe.at("name")),
                             each(probe.at("at").items(), [&](const Entry& item) { return value(item); }),
                             field_names(probe.at("fields"))};
    });
    for (std::size_t kind = 0; kind < total_names.size(); ++kind) {
        const std::optional<Entry> entry = table.find(total_names[kind]);
        for (const std::string& field : entry ? field_names(*entry) : std::vector<std::string>())
            result.totals.push_back({static_cast<Series::Total::Kind>(kind), field});
    }
    if (result.bodies.empty() && result.probes.empty() && result.totals.empty())
        table.fail("give bodies, probes, integral, min, max or mean");
    return result;
}

// It heads columns, where nothing else could be taken for a separator or for a spreadsheet's formula.
std::string CaseReader::column_name(const Entry& entry) {
    if (!is_variable_name(entry.text()))
        entry.fail(
            "a name starts with a letter, goes on with letters, digits, '_' and '.', and is not built in");
    return entry.text();
}

} // namespace kiln::flow
