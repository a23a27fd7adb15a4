#include "flow/averages.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace kiln::flow {
namespace {

std::string key_of(const std::string& field, const Output::Average& schedule) {
    return fmt::format("{}.from{}.every{}", field, schedule.from, schedule.every);
}

} // namespace

Averages::Averages(const Engine& engine, const Lattice& lattice, const Case& flow) : lattice_(lattice) {
    std::vector<std::pair<FieldText, Output::Average>> wanted;
    for (const Output& output : flow.outputs) {
        for (const std::string& field : output.fields) {
            if (output.average) wanted.emplace_back(FieldText(flow, lattice, field), *output.average);
        }
    }
    for (const auto& [text, schedule] : wanted) {
        const std::string key = key_of(text.name, schedule);
        if (std::ranges::count(sums_, key, &Sum::key) > 0) continue;
        const Field values = engine.field<double>(key, {lattice.extents(), std::ssize(text.results)});
        lattice.fields().add(values);
        const auto added = [&, &field = text](const std::string& result, std::size_t n) {
            return fmt::format("{}.{} + {}", key, n, field.masked(result));
        };
        sums_.push_back({key, schedule, values, text.functor(lattice, added)});
    }
}

Averages::~Averages() {
    for (const Sum& sum : sums_) lattice_.fields().remove(sum.key);
}

void Averages::sample() const {
    for (const Sum& sum : sums_) {
        const std::int64_t since = lattice_.time() - sum.schedule.from;
        if (since >= 0 && since % sum.schedule.every == 0) sum.add.evaluate({sum.key});
    }
}

Functor Averages::mean(const FieldText& field, const Output::Average& schedule,
                       std::string_view in_solids) const {
    FieldText text = field;
    text.definitions.clear();
    text.constants.push_back({std::string(samples_name), 1});
    return text.functor(lattice_, [&](const std::string&, std::size_t n) {
        const std::string mean = fmt::format("{}.{}/{}", key_of(field.name, schedule), n, samples_name);
        return in_solids.empty() ? mean : field.masked(mean, in_solids);
    });
}

double Averages::samples(const Output::Average& schedule) const {
    const std::int64_t count = (lattice_.time() - schedule.from) / schedule.every + 1;
    return static_cast<double>(count);
}

} // namespace kiln::flow
