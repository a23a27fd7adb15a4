// Plots as images.
#include <algorithm>
#include <cmath>

#include "plot/canvas.hpp"

namespace kiln::plot {
namespace {

constexpr Colour ink{40, 40, 40};
constexpr Colour faint{228, 228, 228};
constexpr int tick_length = 5;
constexpr int line_height = 22;
constexpr int letter_width = 10; // Of a digit, and wider than most.
constexpr int bottom_margin = 60;
constexpr int bar_width = 18;

/// The pixels that the data take.
struct Box {
    int left;
    int top;
    int width;
    int height;

    [[nodiscard]] int x(double fraction) const {
        return left + static_cast<int>(std::lround(fraction * (width - 1)));
    }
    [[nodiscard]] int y(double fraction) const {
        return top + static_cast<int>(std::lround((1 - fraction) * (height - 1)));
    }
    [[nodiscard]] Box grown(int by) const { return {left - by, top - by, width + 2 * by, height + 2 * by}; }
};

std::vector<Tick> upright_ticks(Range range, int height) {
    return ticks(range, std::max(height / 55 + 1, 3));
}

int room_for(const std::vector<Tick>& marks) {
    std::size_t longest = 0;
    for (const Tick& tick : marks) longest = std::max(longest, tick.label.size());
    return static_cast<int>(longest) * letter_width + 30;
}

void outline(Canvas& canvas, const Box& box) {
    for (const double edge : {0.0, 1.0}) {
        canvas.fill(box.left, box.y(edge), box.width, 1, ink);
        canvas.fill(box.x(edge), box.top, 1, box.height, ink);
    }
}

/// The frame lies `gap` pixels around the box.
void draw_axes(Canvas& canvas, const Box& box, int gap, Range x_range, std::string_view x_label,
               const std::vector<Tick>& y_ticks) {
    const Box frame = box.grown(gap);
    std::vector<Tick> x_ticks = ticks(x_range, std::max(box.width / 80 + 1, 3));
    if (room_for(x_ticks) > 100) x_ticks = ticks(x_range, std::max(box.width / room_for(x_ticks), 2));
    for (const Tick& tick : x_ticks) {
        canvas.fill(box.x(tick.fraction), frame.top, 1, frame.height, faint);
        canvas.fill(box.x(tick.fraction), frame.y(0), 1, tick_length, ink);
        canvas.write(tick.label, box.x(tick.fraction), frame.y(0) + 16, 0.5, ink);
    }
    for (const Tick& tick : y_ticks) {
        canvas.fill(frame.left, box.y(tick.fraction), frame.width, 1, faint);
        canvas.fill(frame.left - tick_length, box.y(tick.fraction), tick_length, 1, ink);
        canvas.write(tick.label, frame.left - tick_length - 4, box.y(tick.fraction), 1, ink);
    }
    outline(canvas, frame);
    canvas.write(shortened(x_label, box.width / letter_width), box.x(0.5), frame.y(0) + 38, 0.5, ink);
}

flow::Image draw(const LinePlot& plot) {
    constexpr int gap = 8;
    constexpr int height = 400;
    const std::vector<Tick> y_ticks = upright_ticks(plot.y_range(), height);
    const Box box{room_for(y_ticks) + gap, 24 + line_height * static_cast<int>(plot.curves.size()), 720,
                  height};
    Canvas canvas(box.x(1) + 50, box.y(0) + gap + bottom_margin);
    draw_axes(canvas, box, gap, plot.x_range(), plot.x_label, y_ticks);
    for (std::size_t n = 0; n < plot.curves.size(); ++n) {
        const Colour colour = curve_colours[n % curve_colours.size()];
        const int y = 18 + line_height * static_cast<int>(n);
        canvas.fill(box.left, y - 1, 24, 2, colour);
        canvas.write(shortened(plot.curves[n].label, box.width / letter_width), box.left + 32, y, 0, ink);
        const Path path = path_of(plot, plot.curves[n], box.width, box.height);
        for (const auto& [x0, y0, x1, y1] : path.segments)
            canvas.stroke({x0 + box.left, y0 + box.top, x1 + box.left, y1 + box.top}, colour);
        for (int x = 0; x < box.width; ++x) {
            if (path.gaps[x]) canvas.fill(box.left + x - 1, box.y(0) + 2, 3, gap - 2, not_finite_colour);
        }
    }
    return std::move(canvas.image);
}

flow::Image draw(const HeatMap& map) {
    const auto [width, height] = map.fit(800, 560);
    const Range range = map.range();
    const std::vector<Tick> y_ticks = upright_ticks(map.y.range, height);
    const std::vector<Tick> levels = upright_ticks(range, height);
    const std::string y_label = shortened(map.y.label, 20);
    const Box box{room_for(y_ticks) + letter_width * static_cast<int>(y_label.size()), 42, width, height};
    const Box bar{box.x(1) + 28, box.top, bar_width, height};
    Canvas canvas(bar.x(1) + room_for(levels), box.y(0) + bottom_margin);
    draw_axes(canvas, box, 1, map.x.range, map.x.label, y_ticks);
    canvas.write(y_label, 12, box.y(0.5), 0, ink);
    const auto middle = static_cast<int>(canvas.image.width / 2);
    canvas.write(shortened(map.label, 2 * middle / letter_width), middle, 20, 0.5, ink);

    if (map.is_blurred(width, height)) canvas.write(blur_note, 12, box.y(0) + 50, 0, not_finite_colour);
    const std::vector<double> pixels = map.resample(width, height);
    for (int y = 0; y < height; ++y) {
        for (int x = 0; x < width; ++x) {
            const double value = pixels[y * width + x];
            canvas.paint(box.left + x, box.top + y,
                         std::isnan(value) ? not_finite_colour : flow::colour_of(range.fraction(value)));
        }
        canvas.fill(bar.left, bar.top + y, bar.width, 1, flow::colour_of(1 - y / (height - 1.0)));
    }
    outline(canvas, bar.grown(1));
    for (const Tick& tick : levels) {
        canvas.fill(bar.x(1) + 1, bar.y(tick.fraction), tick_length, 1, ink);
        canvas.write(tick.label, bar.x(1) + tick_length + 5, bar.y(tick.fraction), 0, ink);
    }
    return std::move(canvas.image);
}

} // namespace

flow::Image draw_image(const Figure& figure) {
    return std::visit([](const auto& plot) { return draw(plot); }, figure);
}

} // namespace kiln::plot
