#include "plot/canvas.hpp"

#include <algorithm>
#include <cmath>

#include <ft2build.h>
#include FT_FREETYPE_H

#include <kiln/error.hpp>

// The font is in the program, so a picture looks the same on a cluster's node that has none.
asm(".pushsection .rodata\n"
    "kiln_font_begin: .incbin \"" KILN_FONT "\"\n"
    "kiln_font_end:\n"
    ".popsection");
extern "C" __attribute__((visibility("hidden"))) const FT_Byte kiln_font_begin[], kiln_font_end[];

namespace kiln::plot {
namespace {

constexpr int font_pixels = 15;
constexpr double line_radius = 1.0;

void check(FT_Error error) {
    if (error != 0) throw Error(Error::Kind::internal, "FreeType failed with error " + std::to_string(error));
}

} // namespace

Canvas::Canvas(int width, int height)
    : image{width, height, std::vector<Colour>(width * height, {255, 255, 255})} {
    FT_Library library = nullptr;
    check(FT_Init_FreeType(&library));
    library_.reset(library, FT_Done_FreeType);
    check(FT_New_Memory_Face(library, kiln_font_begin, kiln_font_end - kiln_font_begin, 0, &face_));
    check(FT_Set_Pixel_Sizes(face_, 0, font_pixels));
}

void Canvas::paint(std::int64_t x, std::int64_t y, Colour colour, double opacity) {
    if (x >= 0 && x < image.width && y >= 0 && y < image.height)
        image.at(x, y) = flow::blend(image.at(x, y), colour, opacity);
}

void Canvas::fill(int x, int y, int width, int height, Colour colour) {
    for (int j = y; j < y + height; ++j) {
        for (int i = x; i < x + width; ++i) paint(i, j, colour);
    }
}

void Canvas::stroke(const Path::Segment& segment, Colour colour) {
    const auto [x0, y0, x1, y1] = segment;
    const double dx = x1 - x0;
    const double dy = y1 - y0;
    const double length = std::hypot(dx, dy);
    // In short pieces, so that the work follows the length and not the area around it.
    const int pieces = 1 + static_cast<int>(length);
    for (int piece = 0; piece <= pieces; ++piece) {
        const double x = x0 + dx * piece / pieces;
        const double y = y0 + dy * piece / pieces;
        for (auto j = std::lround(y) - 1; j <= std::lround(y) + 1; ++j) {
            for (auto i = std::lround(x) - 1; i <= std::lround(x) + 1; ++i) {
                const double distance = std::hypot(static_cast<double>(i) - x, static_cast<double>(j) - y);
                paint(i, j, colour, std::clamp(line_radius + 0.25 - distance, 0.0, 1.0));
            }
        }
    }
}

int Canvas::width_of(std::string_view text) const {
    FT_Pos width = 0;
    for (const unsigned char c : text) {
        check(FT_Load_Char(face_, c, FT_LOAD_DEFAULT));
        width += face_->glyph->advance.x;
    }
    return static_cast<int>(width / 64);
}

void Canvas::write(std::string_view text, int x, int y, double anchor, Colour colour) {
    std::int64_t pen = x - std::lround(anchor * width_of(text));
    const int baseline = y + font_pixels * 2 / 5;
    for (const unsigned char c : text) {
        check(FT_Load_Char(face_, c, FT_LOAD_RENDER));
        const FT_GlyphSlotRec& glyph = *face_->glyph;
        for (int row = 0; row < static_cast<int>(glyph.bitmap.rows); ++row) {
            for (int column = 0; column < static_cast<int>(glyph.bitmap.width); ++column)
                paint(pen + glyph.bitmap_left + column, baseline - glyph.bitmap_top + row, colour,
                      glyph.bitmap.buffer[row * glyph.bitmap.pitch + column] / 255.0);
        }
        pen += glyph.advance.x / 64;
    }
}

} // namespace kiln::plot
