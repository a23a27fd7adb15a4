// A case's constants, and the numbers that may use them.
#include <algorithm>
#include <cmath>

#include "flow/case_reader.hpp"

namespace kiln::flow {
namespace {

constexpr std::size_t max_constants = 256;

} // namespace

// A table has no order, so each round reads the constants that use only those read before.
void CaseReader::read_constants(const Entry& table) {
    std::vector<std::string> open = table.keys();
    if (open.size() > max_constants)
        table.fail("there may be {} constants, not {}", max_constants, open.size());
    for (const std::string& name : open) {
        if (!is_variable_name(name) || name == "pi")
            table.at(name).fail("it is built in or is no name, and cannot name a constant");
    }
    while (!open.empty()) {
        std::vector<Constant> round;
        for (const std::string& name : open) {
            const Entry entry = table.at(name);
            if (!entry.is_text()) {
                round.push_back({name, entry.number()});
                continue;
            }
            const Formula formula =
                within(entry, [&] { return arithmetic_.formula(entry.text(), open, options().constants); });
            if (formula.output_count() != 1)
                entry.fail("the formula has {} results, but one is needed", formula.output_count());
            if (std::ranges::any_of(open, [&](const std::string& other) { return formula.uses(other); }))
                continue;
            within(entry, [&] {
                formula.at(std::vector<Number>(open.size()),
                           {&round.emplace_back(Constant{name, 0}).value, 1});
            });
        }
        if (round.empty())
            table.at(open.front()).fail("the constants {} go round in a circle", fmt::join(open, ", "));
        for (const Constant& constant : round)
            std::erase(open, options().constants.emplace_back(constant).name);
    }
}

double CaseReader::value(const Entry& entry) {
    if (!entry.is_text()) return entry.number();
    return within(entry, [&] { return arithmetic_.formula(entry.text(), {}, options().constants)(); });
}

std::int64_t CaseReader::whole_number(const Entry& entry, std::int64_t least) {
    if (!entry.is_text()) return entry.integer(least);
    const double number = value(entry);
    const bool is_whole = std::fabs(number - std::round(number)) <= 1e-12 * number;
    if (!is_whole || number < static_cast<double>(least) || number > 0x1p53)
        entry.fail("it must be a whole number from {} to 2^53, not {}", least, number);
    return std::llround(number);
}

double CaseReader::positive(const Entry& entry) {
    const double number = value(entry);
    if (!std::isfinite(number) || number <= 0) entry.fail("it must be positive and finite, not {}", number);
    return number;
}

double CaseReader::positive_or(const Entry& table, std::string_view key, double otherwise) {
    const std::optional<Entry> entry = table.find(key);
    return entry ? positive(*entry) : otherwise;
}

std::array<double, 3> CaseReader::point(const Entry& table, std::string_view key, std::size_t count) {
    std::array<double, 3> place{};
    const std::optional<Entry> entry = table.find(key);
    if (!entry) return place;
    const std::vector<Entry> items = entry->items();
    if (items.size() != count) entry->fail("it needs {} components, not {}", count, items.size());
    for (std::size_t axis = 0; axis < count; ++axis) {
        place[axis] = value(items[axis]);
        if (!std::isfinite(place[axis])) items[axis].fail("it must be finite");
    }
    return place;
}

std::int64_t CaseReader::steps_in(const Entry& time, std::int64_t least) {
    const double steps = std::round(value(time) / options().units.time);
    if (std::isnan(steps) || steps < static_cast<double>(least) || steps > 0x1p53)
        time.fail("it must come to from {} to 2^53 steps of {:.4g}, not {}", least, options().units.time,
                  steps);
    return static_cast<std::int64_t>(steps);
}

std::optional<std::int64_t> CaseReader::steps_at(const Entry& table, std::string_view steps,
                                                 std::string_view time, std::int64_t least) {
    const std::optional<Entry> in_steps = table.find(steps);
    const std::optional<Entry> in_time = table.find(time);
    if (in_steps && in_time) in_time->fail("'{}' is given too; keep one of them", steps);
    if (in_time) return steps_in(*in_time, least);
    return in_steps ? std::optional(whole_number(*in_steps, least)) : std::nullopt;
}

} // namespace kiln::flow
