#include "flow/series.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <fstream>
#include <numeric>

#include "flow/files.hpp"
#include "flow/schedule.hpp"
#include "flow/text.hpp"
#include "runtime/refuse.hpp"

namespace kiln::flow {
namespace {

double number_in(std::string_view cell) {
    double value = NAN;
    std::from_chars(cell.data(), cell.data() + cell.size(), value);
    return value;
}

/// From the times at which it rises through its mean, if there are several and they are evenly spaced.
std::optional<double> frequency_of(std::span<const double> times, std::span<const double> values,
                                   const Summary& summary) {
    const double swing = summary.max - summary.min;
    if (swing <= 1e-4 * std::fabs(summary.mean)) return std::nullopt;
    std::vector<double> rises;
    bool is_low = false;
    for (std::size_t n = 0; n < values.size(); ++n) {
        if (is_low && values[n] >= summary.mean) {
            rises.push_back(std::lerp(times[n - 1], times[n],
                                      (summary.mean - values[n - 1]) / (values[n] - values[n - 1])));
            is_low = false;
        }
        is_low = is_low || values[n] < summary.mean - swing / 10;
    }
    if (rises.size() < 3) return std::nullopt;
    const double period = (rises.back() - rises.front()) / static_cast<double>(rises.size() - 1);
    const bool is_even = std::ranges::adjacent_find(rises, [&](double a, double b) {
                             return std::fabs(b - a - period) > period / 5;
                         }) == rises.end();
    return is_even ? std::optional(1 / period) : std::nullopt;
}

} // namespace

SeriesWriter::SeriesWriter(const Lattice& lattice, const Case& flow, std::size_t number)
    : lattice_(lattice), case_(flow), series_(flow.series[number]),
      gauges_(gauges_of(lattice, flow, series_, fmt::format("series[{}]", number))), columns_{"step", "t"},
      path_(with_directories(flow.directory / series_.file)) {
    for (const Gauge& gauge : gauges_) {
        for (const std::string& column : gauge.columns) {
            if (std::ranges::count(columns_, column) > 0)
                refuse("series[{}]: two columns would be named {}", number, column);
            columns_.push_back(column);
        }
    }
}

void SeriesWriter::append(std::string_view text, const char* mode) const {
    std::FILE* const file = std::fopen(path_.c_str(), mode);
    const bool is_written = file != nullptr && std::fwrite(text.data(), 1, text.size(), file) == text.size();
    if (file == nullptr || std::fclose(file) != 0 || !is_written)
        refuse("cannot write {}: {}", path_, std::strerror(errno));
}

void SeriesWriter::begin(bool is_resumed) {
    const std::string header = fmt::format("{}", fmt::join(columns_, ","));
    std::ifstream file(is_resumed ? path_ : "");
    std::string line;
    if (!std::getline(file, line) || (file.eof() && header.starts_with(line)))
        return append(header + "\n", "wb");
    if (line != header)
        refuse("{} has other columns than the series now has; give the series a new file", path_);
    std::uintmax_t kept = line.size() + 1;
    while (std::getline(file, line) && !file.eof()) {
        const double step = number_in(line);
        if (std::isnan(step))
            refuse("{} has a row that starts with no step; restore it, or give the series a new file", path_);
        if (step >= static_cast<double>(lattice_.time())) break;
        kept += line.size() + 1;
    }
    std::error_code error;
    std::filesystem::resize_file(path_, kept, error);
    if (error) refuse("cannot write {}: {}", path_, error.message());
}

void SeriesWriter::write() {
    const std::int64_t step = lattice_.time();
    if (!is_due(case_, series_.every, step)) return;
    std::vector<double> row;
    for (const Gauge& gauge : gauges_) std::ranges::copy(gauge.read(), std::back_inserter(row));
    for (double& value : row) {
        if (!std::isfinite(value)) lattice_.check();
        if (std::isnan(value)) value = std::fabs(value);
    }
    append(fmt::format("{},{:.15g},{}\n", step, static_cast<double>(step) * case_.lattice.units.time,
                       fmt::join(row, ",")));
}

std::vector<Summary> SeriesWriter::summarise() const {
    std::vector<std::vector<double>> columns(columns_.size());
    std::ifstream file(std::filesystem::is_regular_file(path_) ? path_ : "");
    const auto first = static_cast<double>(series_.settled.value_or(case_.steps / 2));
    for (std::string line; std::getline(file, line);) {
        if (const double step = number_in(line); std::isnan(step) || step < first) continue;
        const std::vector<std::string> cells = split_outside_brackets(line, ',');
        for (std::size_t n = 0; n < columns.size() && cells.size() == columns.size(); ++n)
            columns[n].push_back(number_in(cells[n]));
    }
    std::vector<Summary> summaries;
    for (std::size_t n = 2; n < columns.size() && !columns[n].empty(); ++n) {
        const std::vector<double>& values = columns[n];
        const auto [least, greatest] = std::ranges::minmax(values);
        Summary& summary = summaries.emplace_back(
            Summary{columns_[n], values.back(),
                    std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size()),
                    least, greatest});
        summary.frequency = frequency_of(columns[1], values, summary);
    }
    return summaries;
}

} // namespace kiln::flow
