#include "ir/schedule.hpp"

#include <algorithm>

namespace kiln::ir {
namespace {

using RegionId = Schedule::RegionId;

constexpr RegionId unplaced = ~RegionId{0};

struct Region {
    RegionId parent = Schedule::root;
    int depth = 0;
    NodeId select = 0;
    int side = 0;
    int cost = 0;
};

// A region is numbered after its parent.
RegionId common_ancestor(const std::vector<Region>& regions, RegionId a, RegionId b) {
    while (a != b) {
        RegionId& later = a > b ? a : b;
        later = regions[later].parent;
    }
    return a;
}

/// Gives each side of each select a region, and each node the innermost region that holds all its uses.
std::vector<RegionId> place(const Program& program, std::vector<Region>& regions, int max_depth) {
    std::vector<RegionId> home(program.nodes.size(), unplaced);
    for (const NodeId output : program.outputs) home[output] = Schedule::root;
    for (auto id = static_cast<NodeId>(program.nodes.size()); id-- > 0;) {
        const Node& node = program.nodes[id];
        if (node.used().empty()) home[id] = Schedule::root;
        regions[home[id]].cost += info(node.op).cost;
        for (int i = 0; i < info(node.op).arity; ++i) {
            RegionId use = home[id];
            const int depth = regions[use].depth;
            if (node.op == Op::select && (node.rare ? i == 2 : i > 0 && depth < max_depth)) {
                regions.push_back({.parent = use, .depth = depth + 1, .select = id, .side = i - 1});
                use = static_cast<RegionId>(regions.size() - 1);
            }
            RegionId& operand = home[node.operands[i]];
            operand = operand == unplaced ? use : common_ancestor(regions, operand, use);
        }
    }
    return home;
}

} // namespace

Schedule schedule(const Program& program, int branch_cost, int max_depth) {
    std::vector<Region> regions(1);
    const std::vector<RegionId> home = place(program, regions, max_depth);
    const auto is_rare = [&](const Region& region) { return program.nodes[region.select].rare; };
    for (std::size_t id = regions.size(); id-- > 1;) {
        if (!is_rare(regions[id])) regions[regions[id].parent].cost += regions[id].cost;
    }

    Schedule result;
    result.is_cut = std::ranges::max(regions, {}, &Region::depth).depth >= max_depth;
    result.regions.emplace_back();
    std::vector<RegionId> kept_as(regions.size(), Schedule::root);
    for (std::size_t id = 1; id < regions.size(); ++id) {
        const Region& region = regions[id];
        kept_as[id] = kept_as[region.parent];
        if (region.cost < (is_rare(region) ? 1 : branch_cost)) continue;
        kept_as[id] = static_cast<RegionId>(result.regions.size());
        result.regions.emplace_back();
        result.guarded[region.select][region.side] = kept_as[id];
    }
    for (NodeId id = 0; id < program.nodes.size(); ++id) result.regions[kept_as[home[id]]].push_back(id);
    return result;
}

// A node runs as soon as its operands have, since that is what lets them die. Otherwise the earliest runs
// next.
std::vector<NodeId> frugal_order(const Program& program, NodeId output,
                                 const std::function<bool(NodeId)>& is_known) {
    struct Wait {
        std::vector<NodeId> users;
        int operands = 0;
    };
    std::map<NodeId, Wait> waits;
    if (!is_known(output)) waits[output] = {};
    for (auto entry = waits.end(); entry != waits.begin();) {
        const NodeId id = (--entry)->first;
        for (const NodeId operand : program.nodes[id].used()) {
            if (is_known(operand)) continue;
            waits[operand].users.push_back(id);
            ++entry->second.operands;
        }
    }
    std::vector<NodeId> order;
    for (const auto& [first, wait] : waits) {
        if (wait.operands != 0) continue;
        std::size_t next = order.size();
        for (order.push_back(first); next < order.size(); ++next) {
            Wait& done = waits[order[next]];
            done.operands = -1;
            std::ranges::copy_if(done.users, std::back_inserter(order),
                                 [&](NodeId user) { return --waits[user].operands == 0; });
        }
    }
    return order;
}

} // namespace kiln::ir
