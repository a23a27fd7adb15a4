// What a plot shows, and the geometry that the terminal's and the PNG's drawing share.
#pragma once

#include <string>
#include <variant>

#include "flow/picture.hpp"

namespace kiln::plot {

using flow::Colour;
using flow::Range;

constexpr Colour not_finite_colour{255, 0, 255};
constexpr std::array<Colour, 6> curve_colours{
    {{42, 118, 210}, {230, 120, 20}, {40, 160, 90}, {210, 55, 65}, {140, 100, 200}, {150, 115, 80}}};

struct Curve {
    std::string label;
    std::vector<double> values;
};

struct LinePlot {
    std::string x_label;
    std::vector<double> x;
    std::vector<Curve> curves;

    [[nodiscard]] Range x_range() const;
    [[nodiscard]] Range y_range() const;
};

struct HeatMap {
    struct Side {
        std::string label;
        Range range; ///< From its first point to its last.
        std::int64_t count;
    };

    std::string label;
    Side x;
    Side y;
    std::vector<double> values; ///< With x fastest.

    [[nodiscard]] Range range() const;
    /// The largest size within these that keeps circles round, unless the sides are of unlike lengths.
    [[nodiscard]] std::array<int, 2> fit(int width, int height) const;
    /// The mean of the points that each pixel covers, the top row first. It is NaN if any of them is not
    /// finite.
    [[nodiscard]] std::vector<double> resample(int width, int height) const;
    /// Whether the values swing within such pixels, so that their means mislead.
    [[nodiscard]] bool is_blurred(int width, int height) const;
};

using Figure = std::variant<LinePlot, HeatMap>;

constexpr std::string_view blur_note = "finer detail is averaged away";

struct Tick {
    double fraction;
    std::string label;
};

/// At most `most` round numbers within a range, and as a rule at least two.
std::vector<Tick> ticks(Range range, int most);

/// A curve in pixels, with y downwards.
struct Path {
    struct Segment {
        double x0, y0, x1, y1;
    };

    std::vector<Segment> segments; ///< A few for each column, however many points there are.
    std::vector<bool> gaps;        ///< The columns where it is not finite.
};

Path path_of(const LinePlot& plot, const Curve& curve, int width, int height);

/// On one line, and cut to this many characters.
std::string shortened(std::string_view label, std::size_t most);

struct Screen {
    enum class Colours : std::uint8_t { none, cube, full };

    int columns = 80;
    int rows = 24;
    Colours colours = Colours::none;
};

std::string draw_text(const Figure& figure, const Screen& screen);
flow::Image draw_image(const Figure& figure);

} // namespace kiln::plot
