#include "formula/derivative.hpp"

#include "formula/translate.hpp"
#include "ir/value.hpp"
#include "runtime/refuse.hpp"

namespace kiln::formula {
namespace {

using ir::NodeId;
using ir::Value;

constexpr std::size_t first_alias_input = std::size_t{1} << 40;

bool is_number(Value value, int number) { return value.constant() == like(value, number).constant(); }

} // namespace

Value Derivatives::Slope::masked() const { return where ? select(*where, value, like(value, 0)) : value; }

Value Derivatives::alias(Value value) {
    const Value input = builder_.input(first_alias_input + aliases_.size(), value.type());
    aliases_[input.id] = value.id;
    return input;
}

Value Derivatives::plain(Value value) {
    if (aliases_.empty()) return value;
    while (plain_.size() <= value.id) {
        const Value next{&builder_, static_cast<NodeId>(plain_.size())};
        const ir::Node node = next.node();
        std::vector<Value> operands;
        for (const NodeId operand : node.used()) operands.push_back(plain_[operand]);
        const auto alias = aliases_.find(next.id);
        plain_.push_back(alias != aliases_.end() ? plain_[alias->second]
                         : operands.empty()      ? next
                                                 : builder_.apply(node.op, operands, node.rare));
    }
    return plain_[value.id];
}

Value Derivatives::opaque(Value result, std::string_view name, std::span<const Value> arguments) {
    const Value own = alias(result); // Calls with other aliases may give the same node.
    Opaque& call = opaque_[own.id];
    call.name = name;
    for (const Value argument : arguments) call.sources.push_back(argument.id);
    if (result.node().op == ir::Op::input) call.sources.push_back(result.id);
    return own;
}

std::vector<NodeId> Derivatives::sources(NodeId id) const {
    if (const auto call = opaque_.find(id); call != opaque_.end()) return call->second.sources;
    if (const auto alias = aliases_.find(id); alias != aliases_.end()) return {alias->second};
    const ir::Node& node = builder_.node(id);
    if (!is_real(node.type)) return {};
    return {node.used().begin(), node.used().end()};
}

Value Derivatives::differentiate(Value value, Value by, const SlopeOfInput& slope_of_input) {
    Slopes& known = slopes_[by.id];
    known[by.id] = Slope{like(by, 1)};
    std::vector<std::pair<NodeId, bool>> stack{{value.id, false}};
    while (!stack.empty()) {
        const auto [id, has_sources] = stack.back();
        stack.pop_back();
        if (known.contains(id)) continue;
        if (++work_ > max_expanded_terms || builder_.size() > max_expanded_terms)
            refuse("the formula's derivatives expand to more than {} terms", max_expanded_terms);
        if (has_sources) {
            const Value node{&builder_, id};
            const bool is_input = node.node().op == ir::Op::input && !aliases_.contains(id);
            const std::optional<Value> given = is_input ? slope_of_input(node) : std::nullopt;
            known[id] = given ? Slope{*given} : slope_of(node, known);
            continue;
        }
        stack.emplace_back(id, true);
        for (const NodeId source : sources(id)) stack.emplace_back(source, false);
    }
    const std::optional<Slope>& slope = known.at(value.id);
    return slope ? slope->masked() : like(value, 0);
}

std::optional<Derivatives::Slope> Derivatives::slope_of(Value value, const Slopes& known) {
    const std::vector<NodeId> from = sources(value.id);
    if (std::ranges::none_of(from, [&](NodeId id) { return known.at(id).has_value(); })) return std::nullopt;
    if (const auto call = opaque_.find(value.id); call != opaque_.end())
        refuse("the derivative of '{}' is not known", call->second.name);
    if (aliases_.contains(value.id)) return known.at(from.front());
    if (value.node().op == ir::Op::select)
        return of_select({&builder_, from[0]}, known.at(from[1]), known.at(from[2]));
    return chain_rule(value, known);
}

std::optional<Derivatives::Slope> Derivatives::of_select(Value condition, const std::optional<Slope>& a,
                                                         const std::optional<Slope>& b) {
    const Value always = like(condition, 1);
    if (a && b) {
        Slope slope{select(condition, a->value, b->value)};
        if (a->where || b->where)
            slope.where =
                (condition & a->where.value_or(always)) | ((!condition) & b->where.value_or(always));
        return slope;
    }
    if (a) return Slope{a->value, condition & a->where.value_or(always)};
    if (b) return Slope{b->value, (!condition) & b->where.value_or(always)};
    return std::nullopt;
}

std::optional<Derivatives::Slope> Derivatives::chain_rule(Value value, const Slopes& known) {
    const ir::Node node = value.node();
    const auto [rule, is_new] = rules_.try_emplace(node.op);
    if (is_new) {
        const std::array<std::string, 4> names{"a", "b", "c", "r"};
        rule->second = translate(info(node.op).slopes, names, node.type).program;
    }
    const std::vector<Value> factors =
        builder_.splice(rule->second, [&](NodeId id, auto) -> std::optional<Value> {
            const ir::Node& term = rule->second.nodes[id];
            if (term.op != ir::Op::input) return std::nullopt;
            return term.immediate < node.operands.size() ? Value{&builder_, node.operands[term.immediate]}
                                                         : value;
        });

    std::optional<Slope> sum;
    for (std::size_t n = 0; n < factors.size(); ++n) {
        const std::optional<Slope>& inner = known.at(node.operands[n]);
        if (!inner || is_number(factors[n], 0)) continue;
        const Slope term{is_number(factors[n], -1) ? -inner->value : factors[n] * inner->value, inner->where};
        sum = !sum
                  ? term
                  : Slope{sum->masked() + term.masked(),
                          sum->where && term.where ? std::optional(*sum->where | *term.where) : std::nullopt};
    }
    // At the tip of abs(x), or of a cone such as sqrt(x^2 + y^2), the slope is zero. That zero is a cube
    // root, whose own derivative is NaN: no second derivative could be right there.
    if (sum && (node.op == ir::Op::abs || node.op == ir::Op::sqrt || node.op == ir::Op::hypot)) {
        Value is_tip = value == 0;
        if (const std::optional<Slope>& inner = known.at(node.operands[0]); inner && node.op != ir::Op::hypot)
            is_tip = is_tip & (node.op == ir::Op::sqrt ? inner->value == 0 : inner->value != 0);
        sum->value = select(is_tip, call(ir::Op::cbrt, value), sum->value);
    }
    return sum;
}

} // namespace kiln::formula
