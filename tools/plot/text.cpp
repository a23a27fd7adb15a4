// Plots for a terminal: curves in braille dots, and heat maps in half blocks or, without colour, in shades.
#include <algorithm>
#include <cmath>
#include <optional>

#include <fmt/format.h>

#include "plot/figure.hpp"

namespace kiln::plot {
namespace {

constexpr std::array<std::string_view, 10> shades{" ", ".", ":", "-", "=", "+", "*", "#", "%", "@"};
constexpr std::string_view not_finite_mark = "!";
constexpr int bar_columns = 16;

std::string painted(std::string_view text, const Screen& screen, Colour ink,
                    std::optional<Colour> paper = {}) {
    if (screen.colours == Screen::Colours::none) return std::string(text);
    const auto code = [&](Colour colour) {
        if (screen.colours == Screen::Colours::full) return fmt::format("2;{}", fmt::join(colour, ";"));
        const auto step = [](int level) { return level < 48 ? 0 : std::max((level - 35) / 40, 1); };
        return fmt::format("5;{}", 16 + 36 * step(colour[0]) + 6 * step(colour[1]) + step(colour[2]));
    };
    return fmt::format("\033[38;{}{}m{}\033[0m", code(ink), paper ? ";48;" + code(*paper) : "", text);
}

/// A label for each row, from the top; most are empty.
std::vector<std::string> row_labels(Range range, int rows) {
    std::vector<std::string> labels(rows);
    for (Tick& tick : ticks(range, std::max(rows / 3 + 1, 3)))
        labels[std::lround((1 - tick.fraction) * (rows - 1))] = std::move(tick.label);
    return labels;
}

int widest(const std::vector<std::string>& labels) {
    return static_cast<int>(std::ranges::max(labels, {}, &std::string::size).size());
}

/// The rows with their labels on the left, and then the lower axis. `gaps` marks columns on it.
std::string framed(const std::vector<std::string>& rows, const std::vector<std::string>& labels, int columns,
                   Range range, std::string_view label, const std::vector<std::string>& gaps = {}) {
    const int margin = widest(labels) + 1;
    std::string text;
    for (std::size_t n = 0; n < rows.size(); ++n) {
        const std::string_view row(rows[n].data(), rows[n].find_last_not_of(' ') + 1);
        text += fmt::format("{:>{}}{}{}\n", labels[n] + " ", margin, labels[n].empty() ? "│" : "┤", row);
    }
    std::vector<std::string> rule(columns, "─");
    std::string numbers;
    std::vector<Tick> marks = ticks(range, std::max(columns / 10 + 1, 3));
    std::ranges::sort(marks, {}, &Tick::fraction);
    for (const Tick& tick : marks) {
        const auto column = std::lround(tick.fraction * (columns - 1));
        rule[column] = "┬";
        const auto start = std::max<std::int64_t>(margin + 1 + column - std::ssize(tick.label) / 2, 0);
        if (start > std::ssize(numbers) || numbers.empty())
            numbers = fmt::format("{:{}}{}", numbers, start, tick.label);
    }
    for (std::size_t n = 0; n < gaps.size(); ++n) {
        if (!gaps[n].empty()) rule[n] = gaps[n];
    }
    const std::string name = shortened(label, columns);
    return text + fmt::format("{:{}}└{}\n{}\n{:>{}}\n", "", margin, fmt::join(rule, ""), numbers, name,
                              margin + 1 + (columns + name.size() + 1) / 2);
}

class Dots {
public:
    Dots(int columns, int rows) : columns_(columns), cells_(columns * rows) {}

    void draw(const Path::Segment& segment, Colour colour) {
        const auto [x0, y0, x1, y1] = segment;
        const int steps = 1 + static_cast<int>(std::max(std::fabs(x1 - x0), std::fabs(y1 - y0)));
        for (int step = 0; step <= steps; ++step) {
            const auto x = std::lround(x0 + (x1 - x0) * step / steps);
            const auto y = std::lround(y0 + (y1 - y0) * step / steps);
            Cell& cell = cells_[y / 4 * columns_ + x / 2];
            cell = {cell.dots | 1 << (y % 4 == 3 ? 6 + x % 2 : y % 4 + 3 * (x % 2)), colour};
        }
    }

    [[nodiscard]] std::vector<std::string> rows(const Screen& screen) const {
        std::vector<std::string> all(cells_.size() / columns_);
        for (std::size_t n = 0; n < cells_.size(); ++n) {
            const auto [dots, colour] = cells_[n];
            const std::string braille{'\xe2', static_cast<char>(0xa0 | dots >> 6),
                                      static_cast<char>(0x80 | (dots & 63))};
            all[n / columns_] += dots == 0 ? " " : painted(braille, screen, colour);
        }
        return all;
    }

private:
    struct Cell {
        int dots;
        Colour colour;
    };

    int columns_;
    std::vector<Cell> cells_;
};

std::string draw(const LinePlot& plot, const Screen& screen) {
    const int rows = std::clamp(screen.rows / 2 + 1, 5, 25);
    const std::vector<std::string> labels = row_labels(plot.y_range(), rows);
    const int columns = std::clamp(screen.columns - widest(labels) - 8, 10, 140);
    Dots dots(columns, rows);
    std::vector<std::string> gaps(columns);
    std::string legend;
    for (std::size_t n = 0; n < plot.curves.size(); ++n) {
        const Colour colour = curve_colours[n % curve_colours.size()];
        const Path path = path_of(plot, plot.curves[n], 2 * columns, 4 * rows);
        for (const Path::Segment& segment : path.segments) dots.draw(segment, colour);
        for (std::size_t x = 0; x < path.gaps.size(); ++x) {
            if (path.gaps[x]) gaps[x / 2] = painted(not_finite_mark, screen, not_finite_colour);
        }
        legend += fmt::format("{:{}}{}\n", "", widest(labels) + 2,
                              painted(shortened(plot.curves[n].label, columns), screen, colour));
    }
    return legend + framed(dots.rows(screen), labels, columns, plot.x_range(), plot.x_label, gaps);
}

/// A character for two levels, one above the other.
std::string cell(double upper, double lower, const Screen& screen) {
    const auto colour = [](double level) {
        return std::isnan(level) ? not_finite_colour : flow::colour_of(level);
    };
    if (screen.colours != Screen::Colours::none) return painted("▀", screen, colour(upper), colour(lower));
    const double level = (upper + lower) / 2;
    return std::string(std::isnan(level) ? not_finite_mark
                                         : shades[std::clamp(static_cast<int>(level * shades.size()), 0,
                                                             static_cast<int>(shades.size()) - 1)]);
}

std::string draw(const HeatMap& map, const Screen& screen) {
    const auto [columns, height] = map.fit(std::clamp(screen.columns - 12 - bar_columns, 24, 140),
                                           2 * std::clamp(screen.rows - 7, 6, 32));
    const int count = std::max((height + 1) / 2, 3);
    const Range range = map.range();
    const std::vector<double> pixels = map.resample(columns, 2 * count);
    const std::vector<std::string> bar_labels = row_labels(range, count);
    std::vector<std::string> rows(count);
    for (int row = 0; row < count; ++row) {
        const auto level = [&, width = columns](int half, int x) {
            return range.fraction(pixels[(2 * row + half) * width + x]);
        };
        for (int x = 0; x < columns; ++x) rows[row] += cell(level(0, x), level(1, x), screen);
        const std::string bar = cell(1 - (row - 0.25) / (count - 1), 1 - (row + 0.25) / (count - 1), screen);
        rows[row] +=
            fmt::format("  {0}{0}{1} {2}", bar, bar_labels[row].empty() ? "│" : "├", bar_labels[row]);
    }
    const std::vector<std::string> labels = row_labels(map.y.range, count);
    return fmt::format("{:>{}}  {}\n{}", map.y.label, widest(labels),
                       shortened(map.label, columns + bar_columns),
                       framed(rows, labels, columns, map.x.range, map.x.label)) +
           (map.is_blurred(columns, 2 * count) ? fmt::format("{}; narrow the axes to see it\n", blur_note)
                                               : "");
}

} // namespace

std::string draw_text(const Figure& figure, const Screen& screen) {
    return std::visit([&](const auto& plot) { return draw(plot, screen); }, figure);
}

} // namespace kiln::plot
