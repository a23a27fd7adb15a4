#include "ir/builder.hpp"

#include <algorithm>
#include <cmath>

#include "ir/float_environment.hpp"

namespace kiln::ir {
namespace {

Type result_type(Op op, Type operand) {
    if (op == Op::reinterpret) return operand == Type::i64 ? Type::f64 : Type::i64;
    return info(op).result.value_or(operand);
}

bool commutes(Op op) {
    constexpr std::array ops{Op::add, Op::mul, Op::eq, Op::ne, Op::bit_and, Op::bit_or, Op::bit_xor};
    return std::ranges::find(ops, op) != ops.end();
}

bool is_conversion(Op op) { return op == Op::to_i64 || op == Op::to_f32 || op == Op::to_f64; }

bool equals(Value value, Int number) {
    return value.constant() == convert(to_bits(number), Type::i64, value.type());
}

/// The reciprocal of a constant power of two, where that is a normal number in either precision.
std::optional<Bits> exact_reciprocal(Value divisor) {
    const auto bits = divisor.constant();
    if (!bits || !is_real(divisor.type())) return std::nullopt;
    const auto value = from_bits<double>(convert(*bits, divisor.type(), Type::f64));
    int exponent = 0;
    if (std::fabs(std::frexp(value, &exponent)) != 0.5 || std::abs(exponent) > 120) return std::nullopt;
    return convert(to_bits(1 / value), Type::f64, divisor.type());
}

std::vector<bool> needed_by(std::span<const Node> nodes, std::span<const NodeId> outputs) {
    std::vector<bool> needed(nodes.size());
    for (const NodeId output : outputs) needed[output] = true;
    for (std::size_t id = nodes.size(); id-- > 0;) {
        if (!needed[id]) continue;
        for (const NodeId operand : nodes[id].used()) needed[operand] = true;
    }
    return needed;
}

} // namespace

std::size_t Builder::NodeHash::operator()(const Node& node) const {
    std::size_t hash = node.immediate ^ (node.immediate >> 32) ^ static_cast<std::size_t>(node.op);
    for (const NodeId operand : node.operands) hash = hash * 0x9e3779b97f4a7c15 + operand;
    return hash;
}

// Constants are interned by bit pattern: == would merge 0.0 with -0.0 and never match a NaN.
Value Builder::intern(const Node& node) {
    const auto [entry, is_new] = known_.try_emplace(node, static_cast<NodeId>(nodes_.size()));
    if (is_new) nodes_.push_back(node);
    return {this, entry->second};
}

Value Builder::input(std::size_t number, Type type) {
    return intern({.op = Op::input, .type = type, .immediate = number});
}

Value Builder::constant(Type type, Bits bits) {
    return intern({.op = Op::constant, .type = type, .immediate = bits});
}

// Where an operation commutes, a constant operand comes last.
std::optional<Value> Builder::simplify(Op op, std::span<const Value> operands) {
    const Value first = operands.front();
    const Value last = operands.back();
    const Value inner{this, first.node().operands[0]};
    const bool is_boolean = last.type() == Type::boolean;
    if (is_conversion(op) && info(op).result == first.type()) return first;
    switch (op) {
    case Op::select:
        if (const auto condition = first.constant()) return *condition != 0 ? operands[1] : last;
        if (operands[1].id == last.id) return last;
        break;
    case Op::neg:
    case Op::reinterpret:
        if (first.node().op == op) return inner;
        break;
    case Op::add:
    case Op::sub:
        if ((last.type() == Type::i64 || op == Op::sub) && equals(last, 0)) return first; // -0 + 0 is not -0.
        break;
    case Op::mul:
        if (equals(last, 1)) return first;
        break;
    case Op::div:
        if (const auto reciprocal = exact_reciprocal(last)) {
            return apply(Op::mul, {first, constant(last.type(), *reciprocal)});
        }
        break;
    case Op::ne:
        if (equals(last, 0) && is_conversion(first.node().op) && inner.type() == Type::boolean) return inner;
        break;
    case Op::bit_and:
        if (is_boolean && last.constant()) return equals(last, 0) ? last : first;
        break;
    case Op::bit_or:
        if (is_boolean && last.constant()) return equals(last, 0) ? first : last;
        break;
    case Op::bit_xor:
        if (equals(last, 0)) return first;
        if (first.node().op == op && first.node().operands[1] == last.id) return inner;
        break;
    default: break;
    }
    return std::nullopt;
}

Value Builder::apply(Op op, std::span<const Value> operands, bool rare) {
    std::array<Value, 3> storage{};
    const std::span<Value> sorted(storage.data(), operands.size());
    std::ranges::copy(operands, sorted.begin());
    const auto is_constant = [](Value value) { return value.constant().has_value(); };
    const auto rank = [&](Value value) { return std::pair(is_constant(value), value.id); };
    if (commutes(op) && rank(storage[1]) < rank(storage[0])) std::swap(storage[0], storage[1]);

    const Type operand_type = sorted.back().type();
    Node node{.op = op, .type = result_type(op, operand_type), .rare = rare};
    if (std::ranges::all_of(sorted, is_constant)) {
        std::array<Bits, 3> bits{};
        std::ranges::transform(sorted, bits.begin(), [](Value value) { return value.node().immediate; });
        const FloatEnvironment ieee;
        return constant(node.type, meaning_of(op, operand_type)(bits[0], bits[1], bits[2]));
    }
    if (const auto simpler = simplify(op, sorted)) return *simpler;
    std::ranges::transform(sorted, node.operands.begin(), &Value::id);
    return intern(node);
}

std::vector<Value> Builder::splice(const Program& program, const Rewrite& rewrite) {
    const std::vector<bool> needed = needed_by(program.nodes, program.outputs);
    std::vector<Value> copies(program.nodes.size());
    for (NodeId id = 0; id < program.nodes.size(); ++id) {
        if (!needed[id]) continue;
        const Node& node = program.nodes[id];
        std::array<Value, 3> storage{};
        std::ranges::transform(node.used(), storage.begin(), [&](NodeId operand) { return copies[operand]; });
        const std::span<const Value> operands(storage.data(), node.used().size());
        if (const auto replacement = rewrite(id, operands)) {
            copies[id] = *replacement;
        } else {
            copies[id] = operands.empty() ? intern(node) : apply(node.op, operands, node.rare);
        }
    }
    std::vector<Value> outputs;
    outputs.reserve(program.outputs.size());
    for (const NodeId output : program.outputs) outputs.push_back(copies[output]);
    return outputs;
}

Program Builder::finish(std::span<const Value> outputs) const {
    Program program;
    for (const Value output : outputs) program.outputs.push_back(output.id);
    const std::vector<bool> needed = needed_by(nodes_, program.outputs);
    std::vector<NodeId> renumbered(nodes_.size());
    for (NodeId id = 0; id < nodes_.size(); ++id) {
        if (!needed[id]) continue;
        renumbered[id] = static_cast<NodeId>(program.nodes.size());
        Node& node = program.nodes.emplace_back(nodes_[id]);
        for (std::size_t i = 0; i < node.used().size(); ++i) node.operands[i] = renumbered[node.operands[i]];
    }
    for (NodeId& output : program.outputs) output = renumbered[output];
    return program;
}

Program
rewritten(const Program& program,
          const std::function<std::optional<Value>(Builder&, NodeId, std::span<const Value>)>& rewrite) {
    Builder builder;
    return builder.finish(builder.splice(
        program, [&](NodeId id, std::span<const Value> operands) { return rewrite(builder, id, operands); }));
}

} // namespace kiln::ir
