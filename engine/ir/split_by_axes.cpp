#include <algorithm>
#include <map>

#include "ir/passes.hpp"
#include "ir/value.hpp"

namespace kiln::ir {
namespace {

constexpr Axes set_count = 1U << max_axes;

// A table costs a launch, and each of its columns a load; less work than that is simply repeated.
constexpr int table_cost = 10;
constexpr int column_cost = 2;

// Compilers take more than linear time over the loads of a wider table.
constexpr int max_columns = 512;

/// Truth values cross between stages as integers.
Type stored_type(Type type) { return type == Type::boolean ? Type::i64 : type; }

/// Nodes are grouped by the axes that they vary along. A hoisted group becomes a stage of its own, which
/// exports the values that groups over more axes need; any other group is repeated in its users.
class Splitter {
public:
    Splitter(const Kernel& kernel, Slot first_free, bool has_tables)
        : kernel_(kernel), axes_(kernel.node_axes()) {
        choose_hoisted(has_tables);
        for (Axes set = 1; set < set_count; ++set) {
            tables_[set] = {.kind = Access::Kind::table, .axes = set, .slot = first_free};
            if (hoisted_[set]) first_free = tables_[set].end_slot();
        }
        plan_.first_parameter = first_free;
    }

    Plan run() && {
        plan_.stages.push_back(extract(kernel_.traversal, kernel_.cell.outputs, kernel_.outputs));
        // A set is numerically greater than its subsets, so each stage is built after all that read it.
        for (Axes set = set_count; set-- > 1;) {
            if (!exports_[set].empty())
                plan_.stages.push_back(extract({.axes = set}, exports_[set], columns_of(set)));
        }
        std::ranges::sort(plan_.stages, {}, [](const Kernel& stage) {
            return std::pair(std::popcount(stage.traversal.axes), stage.traversal.axes);
        });

        const Kernel prologue = extract({.axes = 0}, exports_[0], columns_of(0));
        plan_.prologue = prologue.cell;
        for (Node& node : plan_.prologue.nodes) {
            if (node.op == Op::input) node.immediate = prologue.inputs[node.immediate].slot;
        }
        plan_.slot_count = plan_.first_parameter + static_cast<Slot>(exports_[0].size());
        return std::move(plan_);
    }

private:
    [[nodiscard]] const std::vector<Node>& nodes() const { return kernel_.cell.nodes; }

    void choose_hoisted(bool has_tables) {
        std::vector<bool> leaves_group(nodes().size());
        for (const NodeId output : kernel_.cell.outputs) leaves_group[output] = true;
        std::array<int, set_count> cost{};
        std::array<int, set_count> columns{};
        for (auto id = static_cast<NodeId>(nodes().size()); id-- > 0;) {
            for (const NodeId operand : nodes()[id].used()) {
                if (axes_[operand] != axes_[id]) leaves_group[operand] = true;
            }
            cost[axes_[id]] += info(nodes()[id].op).cost;
            columns[axes_[id]] += leaves_group[id] ? 1 : 0;
        }
        for (Axes set = 0; set < set_count; ++set) {
            const bool pays =
                cost[set] - columns[set] * column_cost > table_cost && columns[set] <= max_columns;
            hoisted_[set] = set == 0 || (set != kernel_.traversal.axes && pays && has_tables);
        }
    }

    [[nodiscard]] bool is_imported(NodeId id, Axes stage) const {
        const Op op = nodes()[id].op;
        const bool is_at_hand = op == Op::constant || (op == Op::input && axes_[id] != 0);
        return axes_[id] != stage && hoisted_[axes_[id]] && !is_at_hand;
    }

    /// Where a hoisted node's value is kept. The first call for a node adds it to its group's exports.
    Access home_of(NodeId id) {
        std::vector<NodeId>& exports = exports_[axes_[id]];
        const auto [entry, is_new] = columns_.try_emplace(id, static_cast<std::uint32_t>(exports.size()));
        if (is_new) exports.push_back(id);
        Access home{.slot = plan_.first_parameter + entry->second};
        if (axes_[id] != 0) {
            home = tables_[axes_[id]];
            home.column = entry->second;
        }
        home.type = stored_type(nodes()[id].type);
        return home;
    }

    std::vector<Access> columns_of(Axes set) {
        std::vector<Access> columns;
        for (const NodeId id : exports_[set]) columns.push_back(home_of(id));
        return columns;
    }

    Kernel extract(const Traversal& traversal, const std::vector<NodeId>& roots,
                   std::vector<Access> outputs) {
        // Cutting the imported nodes off from their operands leaves the builder just this stage to copy.
        Program cut{nodes(), roots};
        for (NodeId id = 0; id < cut.nodes.size(); ++id) {
            if (is_imported(id, traversal.axes)) cut.nodes[id].op = Op::input;
        }
        Kernel stage{.cell = {}, .inputs = {}, .outputs = std::move(outputs), .traversal = traversal};
        Builder builder;
        std::vector<Value> results = builder.splice(cut, [&](NodeId id, auto) -> std::optional<Value> {
            const Node& node = cut.nodes[id];
            if (node.op != Op::input) return std::nullopt;
            stage.inputs.push_back(is_imported(id, traversal.axes) ? home_of(id)
                                                                   : kernel_.inputs[node.immediate]);
            return cast(builder.input(stage.inputs.size() - 1, stage.inputs.back().type), node.type);
        });
        for (Value& result : results) result = cast(result, stored_type(result.type()));
        stage.cell = builder.finish(results);
        return stage;
    }

    const Kernel& kernel_;
    std::vector<Axes> axes_;
    std::array<bool, set_count> hoisted_{};
    std::array<Access, set_count> tables_{};
    std::array<std::vector<NodeId>, set_count> exports_;
    std::map<NodeId, std::uint32_t> columns_;
    Plan plan_;
};

} // namespace

Plan split_by_axes(const Kernel& kernel, Slot first_free, bool has_tables) {
    return Splitter(kernel, first_free, has_tables).run();
}

} // namespace kiln::ir
