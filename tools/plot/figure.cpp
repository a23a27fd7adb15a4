#include "plot/figure.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

namespace kiln::plot {
namespace {

/// A range that is empty, or only rounding noise wide, has no ticks.
Range widened(Range range) {
    if (range.low > range.high) return {0, 1};
    const double size = std::max(std::fabs(range.low), std::fabs(range.high));
    if (range.high - range.low > std::max(1e-13 * size, 1e-300)) return range;
    const double margin = size < 1e-299 ? 1 : size / 10;
    constexpr double largest = std::numeric_limits<double>::max();
    return {std::max(range.low - margin, -largest), std::min(range.high + margin, largest)};
}

/// The points that a pixel covers. The first and the last point lie on the edges.
std::pair<std::int64_t, std::int64_t> covered(int pixel, int pixels, std::int64_t count) {
    if (count >= pixels) return {pixel * count / pixels, (pixel + 1) * count / pixels};
    const auto nearest = std::llround(static_cast<double>(pixel * (count - 1)) / (pixels - 1));
    return {nearest, nearest + 1};
}

} // namespace

Range LinePlot::x_range() const { return widened(Range::of(x)); }

Range LinePlot::y_range() const {
    std::vector<double> ends;
    for (const Curve& curve : curves) {
        const Range range = Range::of(curve.values);
        ends.insert(ends.end(), {range.low, range.high});
    }
    return widened(Range::of(ends));
}

Range HeatMap::range() const { return widened(Range::of(values)); }

std::array<int, 2> HeatMap::fit(int width, int height) const {
    const double aspect = std::fabs((x.range.high - x.range.low) / (y.range.high - y.range.low));
    if (std::isnan(aspect) || aspect < 1.0 / 3 || aspect > 6) return {width, height};
    return {std::min(width, static_cast<int>(std::lround(height * aspect))),
            std::min(height, static_cast<int>(std::lround(width / aspect)))};
}

std::vector<double> HeatMap::resample(int width, int height) const {
    std::vector<double> pixels;
    for (int row = height; row-- > 0;) {
        const auto [bottom, top] = covered(row, height, y.count);
        for (int column = 0; column < width; ++column) {
            const auto [left, right] = covered(column, width, x.count);
            const double share = 1 / static_cast<double>((top - bottom) * (right - left));
            double mean = 0;
            for (std::int64_t j = bottom; j < top; ++j) {
                for (std::int64_t i = left; i < right; ++i) mean += share * values[j * x.count + i];
            }
            pixels.push_back(std::isfinite(mean) ? mean : NAN);
        }
    }
    return pixels;
}

bool HeatMap::is_blurred(int width, int height) const {
    const Range whole = range();
    int blurred = 0;
    for (int pixel = 0; pixel < width * height; ++pixel) {
        const auto [bottom, top] = covered(pixel / width, height, y.count);
        const auto [left, right] = covered(pixel % width, width, x.count);
        // An edge passes a pixel once, but a swing comes back.
        const auto swings = [&](std::int64_t first, std::int64_t count, std::int64_t stride) {
            const auto level = [&](std::int64_t n) { return whole.fraction(values[first + n * stride]); };
            double way = 0;
            for (std::int64_t n = 1; n < count; ++n) way += std::fabs(level(n) - level(n - 1));
            return way - std::fabs(level(count - 1) - level(0)) > 0.5;
        };
        const std::int64_t corner = bottom * x.count + left;
        blurred += swings(corner, right - left, 1) || swings(corner, top - bottom, x.count) ? 1 : 0;
    }
    return blurred > 2;
}

std::vector<Tick> ticks(Range range, int most) {
    const auto [low, high] = widened({std::min(range.low, range.high), std::max(range.low, range.high)});
    const double decade = std::pow(10, std::floor(std::log10(high / most - low / most)));
    double step = decade;
    for (const double factor : {1.0, 2.0, 2.5, 5.0, 10.0, 20.0}) {
        step = factor * decade;
        if (std::floor(high / step + 1e-9) - std::ceil(low / step - 1e-9) < most) break;
    }
    const int digits = static_cast<int>(std::log10(std::max(-low, high) / step)) + 3;
    std::vector<Tick> all;
    for (auto n = std::llround(std::ceil(low / step - 1e-9)); static_cast<double>(n) <= high / step + 1e-9;
         ++n) {
        const double value = static_cast<double>(n) * step;
        all.push_back({std::clamp(range.fraction(value), 0.0, 1.0),
                       fmt::format("{:.{}g}", value, std::max(digits, 5))});
    }
    return all;
}

Path path_of(const LinePlot& plot, const Curve& curve, int width, int height) {
    const Range x_range = plot.x_range();
    const Range y_range = plot.y_range();
    Path path{{}, std::vector<bool>(width)};
    // The points that follow each other within a column make one upright segment, which is the last.
    bool is_joined = false;
    double last = 0;
    for (std::size_t n = 0; n < plot.x.size(); ++n) {
        const double x = x_range.fraction(plot.x[n]) * (width - 1);
        const double y = (1 - y_range.fraction(curve.values[n])) * (height - 1);
        const bool is_finite = std::isfinite(plot.x[n]) && std::isfinite(curve.values[n]);
        if (!is_finite) {
            if (std::isfinite(plot.x[n])) path.gaps[std::lround(x)] = true;
        } else if (is_joined && std::fabs(x - path.segments.back().x0) < 0.5) {
            Path::Segment& upright = path.segments.back();
            upright = {upright.x0, std::min(upright.y0, y), upright.x1, std::max(upright.y1, y)};
        } else {
            if (is_joined) path.segments.push_back({path.segments.back().x0, last, x, y});
            path.segments.push_back({x, y, x, y});
        }
        is_joined = is_finite;
        last = y;
    }
    return path;
}

std::string shortened(std::string_view label, std::size_t most) {
    std::string text;
    for (const unsigned char c : label) {
        const bool is_blank = c <= ' ' || c > '~';
        if (!is_blank || (!text.empty() && text.back() != ' ')) text += is_blank ? ' ' : static_cast<char>(c);
    }
    return text.size() <= most ? text : text.substr(0, std::max<std::size_t>(most, 3) - 3) + "...";
}

} // namespace kiln::plot
