#pragma once

#include <array>
#include <span>
#include <vector>

#include "flow/files.hpp"

namespace kiln::flow {

using Colour = std::array<std::uint8_t, 3>;
constexpr Colour grey{128, 128, 128};

Colour blend(Colour from, Colour to, double share);
/// From dark blue at 0 through green to yellow at 1, ever lighter.
Colour colour_of(double level);

/// An interval, which may be as wide as doubles allow.
struct Range {
    double low;
    double high;

    /// Of the finite values; empty, with low above high, if there are none.
    static Range of(std::span<const double> values);
    /// 0 at low and 1 at high.
    [[nodiscard]] double fraction(double value) const {
        return high != low ? (value / 2 - low / 2) / (high / 2 - low / 2) : 0.5;
    }
};

struct Image {
    std::int64_t width;
    std::int64_t height;
    std::vector<Colour> pixels; ///< The top row first.

    Colour& at(std::int64_t x, std::int64_t y) { return pixels[y * width + x]; }
};

/// Refuses extents that heat_map cannot show. Those of 1 do not count as axes.
void check_picture(const std::vector<std::int64_t>& extents);
/// A pixel for each value, with the first axis fastest and the second upwards. What is not finite is grey.
Image heat_map(std::span<const double> values, const std::vector<std::int64_t>& extents, Range range);

void write_png(OutputFile& file, const Image& image);

} // namespace kiln::flow
