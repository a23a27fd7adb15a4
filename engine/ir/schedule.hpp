#pragma once

#include <functional>
#include <map>

#include "ir/program.hpp"

namespace kiln::ir {

/// A program's nodes in nested regions, which is what makes `if` lazy: the work that only one side of a
/// select needs lies in a region that runs only where that side is chosen.
struct Schedule {
    using RegionId = std::uint32_t;
    static constexpr RegionId root = 0;

    /// The regions of a select's two sides; `root` for a side that is too cheap to guard.
    using Sides = std::array<RegionId, 2>;

    /// Each region's nodes in order. A select's own regions run just before it.
    std::vector<std::vector<NodeId>> regions;
    std::map<NodeId, Sides> guarded;
    bool is_cut = false; ///< Some selects may lie too deep to be guarded.
};

/// Guards each side that costs at least `branch_cost`, and each rare one. The depth is bounded, so a
/// back end may recurse. Inputs and constants stay in the root.
Schedule schedule(const Program& program, int branch_cost, int max_depth = 32);

/// The nodes that `output` needs and that are not yet known, operands first, in an order that keeps few
/// values alive.
std::vector<NodeId> frugal_order(const Program& program, NodeId output,
                                 const std::function<bool(NodeId)>& is_known);

} // namespace kiln::ir
