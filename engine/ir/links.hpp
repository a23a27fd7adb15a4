#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "ir/type.hpp"
#include "links.cuh"

namespace kiln::ir {

constexpr int max_links = 28;

constexpr std::string_view name_of(Visit visit) {
    return visit == Visit::all ? "all" : (visit == Visit::fluid ? "fluid" : "solid");
}

/// How a back end takes several steps of a whole box at once.
struct Pass {
    enum class Kind : std::uint8_t {
        ordered,  ///< It only orders the cells of single steps, and may be given fewer than `depth`.
        tiles,    ///< One kernel takes `depth` steps from one buffer to another.
        resident, ///< One kernel takes up to `depth` steps in place. Every other one has all links blocked.
    };

    Kind kind = Kind::ordered;
    int depth = 1;
    int width = 0; ///< With the height, the cells of a tile and its rim.
    int height = 0;

    bool operator==(const Pass&) const = default;

    [[nodiscard]] bool has_tiles() const { return kind == Kind::tiles; }
    /// The axis that tiles march along.
    [[nodiscard]] int plane_axis() const { return height == 1 ? 1 : 2; }
    [[nodiscard]] int threads() const { return (width * height + 31) / 32 * 32; }
};

/// What a traversal over cells knows of their neighbours. links.cuh has its terms.
struct Links {
    std::vector<Offset> offsets =
        {}; ///< Where each link leads. At most max_links, and no step is longer than 1.
    std::vector<int> opposite = {};
    std::vector<std::array<int, 8>> mirrored = {}; ///< By the axes that are turned, a bit each.
    std::array<unsigned, 6> faces{};               ///< The barriers at the low and the high end of each axis.
    bool has_flags = false;
    bool solids_have_rules = false;
    Visit visits = Visit::fluid;
    bool sees_plain_barriers = false; ///< Otherwise the cell program takes them for open links.
    bool may_block_all = false;       ///< cell_slot::blocks_all counts.
    Pass pass = {};
    bool is_wide = false; ///< Sites need more than 32 bits.
};

} // namespace kiln::ir
