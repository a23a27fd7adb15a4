// The geometry of a traversal over cells with links to their neighbours. The host and NVRTC both compile it.
#ifndef KILN_LINKS_CUH
#define KILN_LINKS_CUH

#include "scalar_functions.cuh"

namespace kiln {

/// The slots of a launch over cells, after the box's three extents.
namespace cell_slot {
constexpr unsigned first = 3; ///< The launch covers the positions from this one on.
constexpr unsigned count = 4; ///< It covers this many.
constexpr unsigned list = 5;  ///< The site at each position. If null, a position is its site.
constexpr unsigned flags = 6; ///< A byte for each site.
/// A word that keeps the least `alarm_base + site` of a failure. The next, at first zero, is for the back
/// end.
constexpr unsigned alarm = 7;
constexpr unsigned alarm_base = 8; ///< What the launch adds to a failing site.
constexpr unsigned blocks_all = 9; ///< If it is 1, `link` accesses take every link for blocked.
constexpr unsigned backwards = 10; ///< If it is 1, the last cells are likelier to be in cache than the first.
constexpr unsigned end = 11;
} // namespace cell_slot

// A barrier is what blocks a link: a face of the box or a solid cell. It is a number from 1 to 254, and zero
// stands for none. Where a link leaves through several faces, the greatest counts.

/// The barrier that a cell program need not know of.
constexpr unsigned plain_barrier = 128;
/// A solid cell's flag is its barrier. A fluid cell's is this, or zero if no neighbour is solid.
constexpr unsigned near_solid = 255;

/// A face that is no barrier, but turns links back along its axis and lets them go on along the others.
constexpr unsigned mirror_face = 255;

KILN_FUNCTION bool is_solid(unsigned flag) { return flag - 1 < near_solid - 1; }
KILN_FUNCTION bool has_rule(unsigned barrier) { return barrier != 0 && barrier != plain_barrier; }

/// The cells that a kernel computes. All the links of a solid one are blocked.
enum class Visit : unsigned char { fluid, solid, all };

KILN_FUNCTION bool is_visited(Visit visit, unsigned flag) {
    return visit == Visit::all || is_solid(flag) == (visit == Visit::solid);
}

struct Offset {
    int x;
    int y;
    int z;
};

/// Where a cell's neighbours lie along one axis, and the faces in the way. A face of zero wraps around.
template <class Site> struct AxisSteps {
    Site down; ///< Sites wrap, so that an unsigned type can step back.
    Site up;
    unsigned below;
    unsigned above;
    unsigned mirrors = 0; ///< Bit 0 for one below, and bit 1 for one above.

    [[nodiscard]] KILN_FUNCTION unsigned turns(int by) const {
        return by < 0 ? mirrors & 1 : (by > 0 ? mirrors >> 1 : 0);
    }

    [[nodiscard]] KILN_FUNCTION Site step(int by) const { return by < 0 ? down : (by > 0 ? up : 0); }
    [[nodiscard]] KILN_FUNCTION unsigned face(int by) const { return by < 0 ? below : (by > 0 ? above : 0); }
};

template <class Site>
KILN_FUNCTION AxisSteps<Site> steps_at(Site index, Site extent, Site stride, unsigned low, unsigned high) {
    const Site across = (extent - 1) * stride;
    const bool is_first = index == 0;
    const bool is_last = index == extent - 1;
    const bool low_turns = low == mirror_face;
    const bool high_turns = high == mirror_face;
    return {is_first ? (low_turns ? 0 : across) : -stride, is_last ? (high_turns ? 0 : -across) : stride,
            is_first && !low_turns ? low : 0, is_last && !high_turns ? high : 0,
            (is_first && low_turns ? 1U : 0U) | (is_last && high_turns ? 2U : 0U)};
}

template <class Site> struct Surroundings {
    AxisSteps<Site> x;
    AxisSteps<Site> y;
    AxisSteps<Site> z;

    /// From a cell's site to its neighbour's, which is within the box also if a face is in the way.
    [[nodiscard]] KILN_FUNCTION Site step(Offset by) const {
        return z.step(by.z) + y.step(by.y) + x.step(by.x);
    }

    /// A bit for each axis along which a mirror turns the link.
    [[nodiscard]] KILN_FUNCTION unsigned turns(Offset by) const {
        return x.turns(by.x) | y.turns(by.y) << 1 | z.turns(by.z) << 2;
    }

    [[nodiscard]] KILN_FUNCTION unsigned face(Offset by) const {
        const unsigned lower = x.face(by.x) > y.face(by.y) ? x.face(by.x) : y.face(by.y);
        return lower > z.face(by.z) ? lower : z.face(by.z);
    }

    [[nodiscard]] KILN_FUNCTION unsigned barrier(Offset by, unsigned neighbours_flag) const {
        return face(by) != 0 || !is_solid(neighbours_flag) ? face(by) : neighbours_flag;
    }
};

} // namespace kiln

#endif
