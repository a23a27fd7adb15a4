#include "lattice/reading.hpp"

#include <algorithm>

#include "ir/value.hpp"

namespace kiln::lattice {

using ir::Op;
using Kind = Word::Kind;

std::vector<Quantity> Reading::replay(const ir::Program& program, int q) {
    std::vector<Quantity> values;
    std::vector<std::optional<Blend>> blends;
    for (const ir::Node& node : program.nodes) {
        if (const std::optional<Blend>& blend = blends.emplace_back(blend_of(node, blends, values));
            blend && node.op != Op::input) {
            const Quantity target = cell_.physics.equilibrium(q, cell_.moments(), blend->of_equilibrium);
            values.push_back(target + blend->of_population * populations()[q]);
        } else if (node.op == Op::input) {
            values.push_back(word(node.immediate, q));
        } else if (node.op == Op::constant) {
            values.push_back(Quantity::whole(cell_.sketch.builder.constant(node.type, node.immediate)));
        } else {
            std::array<Quantity, 3> operands;
            std::ranges::transform(node.used(), operands.begin(), [&](ir::NodeId id) { return values[id]; });
            values.push_back(apply(node, std::span(operands).first(node.used().size())));
        }
    }
    std::vector<Quantity> outputs(program.outputs.size());
    std::ranges::transform(program.outputs, outputs.begin(), [&](ir::NodeId id) { return values[id]; });
    return outputs;
}

// So `f + omega*(feq - f)` becomes the very code of the built-in BGK.
std::optional<Reading::Blend> Reading::blend_of(const ir::Node& node,
                                                std::span<const std::optional<Blend>> blends,
                                                std::span<const Quantity> values) const {
    if (node.op == Op::input) {
        const Kind kind = script_.words[node.immediate].kind;
        return kind == Kind::own_equilibrium
                   ? Blend{1, 0}
                   : (kind == Kind::population ? Blend{0, 1} : std::optional<Blend>());
    }
    if (node.used().size() != 2) return std::nullopt;
    const std::optional<Blend>& a = blends[node.operands[0]];
    const std::optional<Blend>& b = blends[node.operands[1]];
    if (a && b && node.op == Op::add)
        return Blend{a->of_equilibrium + b->of_equilibrium, a->of_population + b->of_population};
    if (a && b && node.op == Op::sub)
        return Blend{a->of_equilibrium - b->of_equilibrium, a->of_population - b->of_population};
    const std::optional<Blend>& blend = a ? a : b;
    const Quantity& other = values[node.operands[a ? 1 : 0]];
    if (!blend || (a && b) || other.has_change() || (node.op != Op::mul && (node.op != Op::div || !a)))
        return std::nullopt;
    const Quantity factor = node.op == Op::mul ? other : 1 / other;
    return Blend{factor * blend->of_equilibrium, factor * blend->of_population};
}

Quantity Reading::apply(const ir::Node& node, std::span<const Quantity> operands) {
    const auto as_written = [&] {
        std::vector<ir::Value> values;
        for (const Quantity& operand : operands) values.push_back(cell_.value(operand));
        return cell_.sketch.builder.apply(node.op, values, node.rare);
    };
    const auto regrouped = [&]() -> std::optional<Quantity> {
        switch (node.op) {
        case Op::neg: return -operands[0];
        case Op::add: return operands[0] + operands[1];
        case Op::sub: return operands[0] - operands[1];
        case Op::mul: return operands[0] * operands[1];
        case Op::div: return operands[0] / operands[1];
        case Op::select: return choose(cell_.value(operands[0]), operands[1], operands[2]);
        default: return std::nullopt;
        }
    };
    const std::optional<Quantity> result = node.type == ir::Type::f64 ? regrouped() : std::nullopt;
    if (result && std::ranges::any_of(operands, &Quantity::has_change)) return *result;
    const ir::Value written = as_written();
    return result && !written.constant() ? result->written_as(written) : Quantity::whole(written);
}

const Quantity& Reading::word(std::size_t number, int q) {
    const Word& word = script_.words[number];
    const std::pair key(number, word.has_direction ? q : 0);
    const auto known = known_.find(key);
    return known != known_.end() ? known->second
                                 : known_.emplace(key, meaning(word, key.second)).first->second;
}

Quantity Reading::meaning(const Word& word, int q) {
    const Descriptor& descriptor = cell_.model.descriptor;
    Sketch& sketch = cell_.sketch;
    const auto n = static_cast<int>(word.number);
    switch (word.kind) {
    case Kind::parameter: return Quantity::whole(sketch.parameter(word.number));
    case Kind::field: return Quantity::whole(sketch.field({word.field, word.number}));
    case Kind::field_by_direction: return Quantity::whole(sketch.field({word.field, q}));
    case Kind::coordinate: {
        const int by = along_ ? cell_.model.velocity(along_->link)[n] : 0;
        const ir::Value centre = sketch.coordinate(n);
        return Quantity::whole(by != 0 && along_ ? centre + along_->fraction * by : centre);
    }
    case Kind::pressure:
        return descriptor.sound_speed_squared() * (cell_.moments().density - cell_.model.rest_density);
    case Kind::scalar: return Quantity::whole(sketch.parameter(cell_.model.reference)) + cell_.scalar();
    case Kind::gradient: return Quantity::whole(sketch.kept_real(gradient_field(word.number)));
    case Kind::density: return cell_.moments().density;
    case Kind::velocity: return cell_.moments().velocity[n];
    case Kind::population: return populations()[q];
    case Kind::numbered_population: return populations()[n];
    case Kind::own_equilibrium: return cell_.physics.equilibrium(q, cell_.moments());
    case Kind::weight: return descriptor.weight(q);
    case Kind::lattice_velocity: return descriptor.velocity(q)[n];
    case Kind::direction: return q;
    case Kind::omega: return cell_.omega();
    case Kind::omega_odd: return cell_.omega_odd();
    case Kind::sound_speed_squared: return descriptor.sound_speed_squared();
    case Kind::force: return cell_.force()[n];
    case Kind::source: return 2 * cell_.physics.half_source(q, cell_.moments().velocity, cell_.force());
    case Kind::solid: return Quantity::whole(cast(cell_.is_solid(), ir::Type::f64));
    case Kind::collide: return cell_.collided()[q];
    case Kind::bounce_back: return cell_.collided()[descriptor.opposite(q)];
    case Kind::sum:
        return cell_.physics.sum_over([&](int each) { return replay(word.arguments, each).front(); });
    case Kind::opposite: return replay(word.arguments, descriptor.opposite(q)).front();
    default: return call(word, q);
    }
}

Vector Reading::velocity_from(std::span<const Quantity> components) {
    Vector velocity;
    for (int axis = 0; axis < cell_.model.descriptor.dimensions(); ++axis)
        velocity[axis] = Quantity::change(cell_.sketch.rounded(cell_.value(components[axis])));
    return velocity;
}

/// The functions that give an equilibrium, or relax towards one.
Quantity Reading::call(const Word& word, int q) {
    const std::vector<Quantity> arguments = replay(word.arguments, q);
    const auto density = [&] { return cell_.as_density(arguments[0]); };
    if (word.kind == Kind::equilibrium)
        return cell_.physics.equilibrium(q, {density(), velocity_from(std::span(arguments).subspan(1))});
    const Moments own = cell_.moments();
    const Moments target = word.kind == Kind::velocity_boundary
                               ? Moments{own.density, velocity_from(arguments)}
                               : Moments{density(), own.velocity};
    const Quantity excess = populations()[q] - cell_.physics.equilibrium(q, target);
    return populations()[q] - cell_.omega() * excess;
}

} // namespace kiln::lattice
