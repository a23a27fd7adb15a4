#pragma once

#include <memory>

#include "plot/figure.hpp"

struct FT_LibraryRec_;
struct FT_FaceRec_;

namespace kiln::plot {

/// A white image to draw lines and ASCII text on. What falls outside is dropped.
class Canvas {
public:
    Canvas(int width, int height);

    void paint(std::int64_t x, std::int64_t y, Colour colour, double opacity = 1);
    void fill(int x, int y, int width, int height, Colour colour);
    void stroke(const Path::Segment& segment, Colour colour);

    [[nodiscard]] int width_of(std::string_view text) const;
    /// `y` is the middle of a digit. An `anchor` of 0 starts the text at `x`, and one of 1 ends it there.
    void write(std::string_view text, int x, int y, double anchor, Colour colour);

    flow::Image image;

private:
    std::shared_ptr<FT_LibraryRec_> library_; ///< It owns the face.
    FT_FaceRec_* face_ = nullptr;
};

} // namespace kiln::plot
