#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "ir/op.hpp"

namespace kiln::ir {

using NodeId = std::uint32_t;

struct Node {
    Op op = Op::constant;
    Type type = Type::f64;
    /// On a select: its last operand is seldom needed, but is right wherever it is computed.
    /// On a call: it is such an operand, and stays a call.
    bool rare = false;
    std::array<NodeId, 3> operands{};
    Bits immediate = 0; ///< A constant's value, or an input's number.

    [[nodiscard]] std::span<const NodeId> used() const {
        return {operands.data(), static_cast<std::size_t>(info(op).arity)};
    }
    bool operator==(const Node&) const = default;
};

/// A pure, typed graph from numbered inputs to outputs. Operands precede their users.
///
/// No node can trap, so any node may be hoisted, merged or skipped. A program that can fail computes the
/// cause of the failure as one more output.
struct Program {
    std::vector<Node> nodes;
    std::vector<NodeId> outputs;

    /// The type that selects a node's meaning.
    [[nodiscard]] Type operand_type(const Node& node) const { return nodes[node.used().back()].type; }

    [[nodiscard]] bool calls_app() const { return std::ranges::count(nodes, Op::call_app, &Node::op) > 0; }

    [[nodiscard]] int cost() const {
        int sum = 0;
        for (const Node& node : nodes) sum += node.rare && node.op != Op::select ? 0 : info(node.op).cost;
        return sum;
    }
};

} // namespace kiln::ir
