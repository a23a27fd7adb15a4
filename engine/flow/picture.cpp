#include "flow/picture.hpp"

#include <algorithm>
#include <cmath>

#include <png.h>

#include "runtime/refuse.hpp"

namespace kiln::flow {
namespace {

constexpr std::int64_t max_side = 1'000'000; // libpng's.
constexpr std::int64_t max_pixels = std::int64_t{1} << 28;

std::vector<std::int64_t> long_axes(std::vector<std::int64_t> shape) {
    std::erase(shape, 1);
    if (shape.size() < 2) shape.resize(2, 1);
    return shape;
}

} // namespace

Colour blend(Colour from, Colour to, double share) {
    for (std::size_t c = 0; c < from.size(); ++c)
        from[c] = static_cast<std::uint8_t>(std::lrint(from[c] + (to[c] - from[c]) * share));
    return from;
}

Colour colour_of(double level) {
    constexpr std::array<Colour, 5> stops{
        {{20, 16, 70}, {38, 78, 150}, {28, 148, 146}, {124, 204, 92}, {252, 240, 110}}};
    const double place = (level > 0 ? std::min(level, 1.0) : 0) * (stops.size() - 1);
    const std::size_t below = std::min(static_cast<std::size_t>(place), stops.size() - 2);
    return blend(stops[below], stops[below + 1], place - static_cast<double>(below));
}

Range Range::of(std::span<const double> values) {
    Range range{HUGE_VAL, -HUGE_VAL};
    for (const double value : values) {
        if (std::isfinite(value)) range = {std::min(range.low, value), std::max(range.high, value)};
    }
    return range;
}

void check_picture(const std::vector<std::int64_t>& extents) {
    const std::vector<std::int64_t> axes = long_axes(extents);
    if (axes.size() > 2) refuse("a PNG shows points along one or two axes, not {}", axes.size());
    if (std::ranges::max(axes) > max_side || axes[0] * axes[1] > max_pixels)
        refuse("a PNG has at most {} pixels a side, and {} in all", max_side, max_pixels);
}

Image heat_map(std::span<const double> values, const std::vector<std::int64_t>& extents, Range range) {
    const std::vector<std::int64_t> axes = long_axes(extents);
    Image image{axes[0], axes[1], std::vector<Colour>(values.size())};
    for (std::int64_t y = 0; y < image.height; ++y) {
        for (std::int64_t x = 0; x < image.width; ++x) {
            const double value = values[y * image.width + x];
            image.at(x, image.height - 1 - y) =
                std::isfinite(value) ? colour_of(range.fraction(value)) : grey;
        }
    }
    return image;
}

void write_png(OutputFile& file, const Image& image) {
    png_image header{};
    header.version = PNG_IMAGE_VERSION;
    header.width = static_cast<png_uint_32>(image.width);
    header.height = static_cast<png_uint_32>(image.height);
    header.format = PNG_FORMAT_RGB;
    if (png_image_write_to_stdio(&header, file.stream(), 0, image.pixels.data(), 0, nullptr) == 0) {
        refuse("cannot write the PNG: {}", header.message);
    }
}

} // namespace kiln::flow
