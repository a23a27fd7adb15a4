#pragma once

#include <kiln/layout.hpp>

#include "ir/extents.hpp"
#include "ir/links.hpp"
#include "ir/program.hpp"
#include "reduction.cuh"

namespace kiln::ir {

/// A launch's arguments are 64-bit slots. The first max_axes of them hold the extents of the box.
using Slot = std::uint32_t;

/// Where a cell program's input comes from, or where its output goes.
struct Access {
    enum class Kind : std::uint8_t {
        parameter, ///< The value in `slot`.
        index,     ///< The index along the one axis in `axes`, plus the origin in `slot`.
        array,     ///< An element at the address in `slot`, with a stride in elements for each of `axes`.
        table,     ///< An array that an earlier kernel of the plan writes, in one of several columns.
        reduced,   ///< Folded over the box.
        failure,   ///< Zero, or the cause of a failure at this point.

        // Over cells there are these in place of arrays. `tiles` leads from a site to its element.
        own,  ///< At the cell's site, in the column whose address is in `slot`.
        link, ///< At the neighbour along link number `column`, in that column of those from `slot` on.
              ///< If the link is blocked, at the cell's own site in the opposite column. A mirror turns both.
        packed,  ///< At the cell's position in the launch.
        barrier, ///< What blocks link number `column`.
        /// In a pass with tiles: the population that arrives, or leaves, along link number `column`. The
        /// first step reads the columns from the inputs' `slot` on as `link` does. Only the last
        /// writes the outputs of other kinds.
        passing,
    };

    /// How an array holds integers or, as a ScaledHalf, floats. A store rounds to the nearest.
    enum class Width : std::uint8_t { full, i32, u8, scaled_half };

    Kind kind = Kind::parameter;
    Type type = Type::f64;
    Axes axes = 0;
    bool contiguous = true; ///< The stride along the fastest of `axes` is known to be 1.
    Slot slot = 0;
    std::uint32_t column = 0;
    Width width = Width::full;
    /// If these jump, `slot` and the strides count sites, and the address of site 0 is in column_slot().
    SiteMap tiles = {};
    bool is_at_rules =
        false; ///< An `own` integer that is zero unless a link of the cell meets a solid with a rule.

    bool operator==(const Access&) const = default;

    [[nodiscard]] bool in_memory() const { return kind == Kind::array || kind == Kind::table; }
    [[nodiscard]] bool is_tiled() const { return tiles.jump != 0; }
    [[nodiscard]] Int element_size() const {
        return std::array<Int, 4>{size_of(type), 4, 1, 2}[static_cast<std::size_t>(width)];
    }
    [[nodiscard]] bool has_unit_stride(int axis) const { return contiguous && axis == fastest_axis(axes); }
    [[nodiscard]] Slot stride_slot(int axis) const {
        return slot + 1 + std::popcount(axes & first_axes(axis));
    }
    /// Holds the bytes from one column of a table to the next.
    [[nodiscard]] Slot column_slot() const { return stride_slot(max_axes); }
    [[nodiscard]] Slot end_slot() const {
        return kind == Kind::table || is_tiled() ? column_slot() + 1 : column_slot();
    }
};

/// Visits every point of the launch's box along `axes`. Arrays of points are a box with one axis.
struct Traversal {
    Axes axes = 1;
    Fold fold = Fold::none;
    /// If it has any, the traversal is over cells: some or all of a box with three axes, as cell_slot says.
    Links links = {};
    /// A row that a back end has made of a traversal over cells: many arrays, most of them updated in place.
    bool is_row_of_cells = false;

    [[nodiscard]] bool is_over_cells() const { return !links.offsets.empty(); }
};

struct Kernel {
    Program cell;
    std::vector<Access> inputs;  ///< By input number.
    std::vector<Access> outputs; ///< One for each of the cell's. A failure comes last.
    Traversal traversal;

    [[nodiscard]] bool can_fail() const {
        return !outputs.empty() && outputs.back().kind == Access::Kind::failure;
    }
    [[nodiscard]] std::size_t value_count() const { return outputs.size() - (can_fail() ? 1 : 0); }

    /// The axes along which each node varies.
    [[nodiscard]] std::vector<Axes> node_axes() const {
        std::vector<Axes> axes(cell.nodes.size());
        for (NodeId id = 0; id < cell.nodes.size(); ++id) {
            const Node& node = cell.nodes[id];
            if (node.op == Op::input) axes[id] = inputs[node.immediate].axes;
            for (const NodeId operand : node.used()) axes[id] |= axes[operand];
        }
        return axes;
    }
};

/// A kernel split so that each value is computed only over the axes that it depends on.
struct Plan {
    /// Runs once a launch, on the host. Its inputs are the original kernel's parameters, numbered by their
    /// `slot`; its outputs fill the argument slots from `first_parameter` on.
    Program prologue;
    Slot first_parameter = 0;
    Slot slot_count = 0;
    /// In launch order. All but the last write one table, and read only tables over fewer axes.
    /// Over cells there are no tables. A stage before the last is its equal where no barrier has a rule.
    std::vector<Kernel> stages;

    [[nodiscard]] const Kernel& main() const { return stages.back(); }
    [[nodiscard]] bool is_over_cells() const { return main().traversal.is_over_cells(); }
};

} // namespace kiln::ir
