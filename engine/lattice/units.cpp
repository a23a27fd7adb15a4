#include "lattice/units.hpp"

#include <cmath>

#include "ir/value.hpp"
#include "runtime/refuse.hpp"

namespace kiln::lattice {
namespace {

using ir::Value;
using Kind = Word::Kind;

Value parameter_in(Script& script, ir::Builder& builder, Int number) {
    auto word = std::ranges::find_if(script.words, [&](const Word& each) {
        return each.kind == Kind::parameter && each.number == number;
    });
    if (word == script.words.end()) word = script.words.insert(word, {Kind::parameter, number});
    return builder.input(word - script.words.begin(), ir::Type::f64);
}

} // namespace

Converter::Converter(const Units& units, std::vector<double>& parameters)
    : parameters_(parameters), is_identity_(units == Units()) {
    for (const double unit : {units.length, units.time, units.density}) {
        if (!std::isnormal(unit) || unit < 0)
            refuse("units: the length, the time and the density must be positive and finite");
    }
    if (is_identity_) return;
    length_ = add(units.length);
    per_length_ = add(1 / units.length);
    time_ = add(units.time);
    for (int axis = 0; axis < 3; ++axis) origin_[axis] = add(units.origin[axis]);
    const double speed = units.length / units.time;
    moments_ = {
        add(units.density), add(speed), add(speed), add(speed), add(units.density * speed * speed), add(1)};
}

Int Converter::add(double value) const {
    parameters_.push_back(value);
    return std::ssize(parameters_) - 1;
}

void Converter::convert_words(Script& script) const {
    if (is_identity_) return;
    const ir::Program program = script.program;
    script.program =
        ir::rewritten(program, [&](ir::Builder& builder, ir::NodeId id, auto) -> std::optional<Value> {
            if (program.nodes[id].op != ir::Op::input) return std::nullopt;
            const Value own = builder.input(program.nodes[id].immediate, ir::Type::f64);
            const Word word = script.words[program.nodes[id].immediate];
            const auto times = [&](Value value, Int number) {
                return value * parameter_in(script, builder, number);
            };
            switch (word.kind) {
            case Kind::parameter: return word.number == time_parameter ? times(own, time_) : own;
            case Kind::coordinate: {
                const Value scaled = times(own, length_);
                return scaled + parameter_in(script, builder, origin_[word.number]);
            }
            case Kind::density: return times(own, moments_[static_cast<int>(Moment::density)]);
            case Kind::velocity: return times(own, moments_[static_cast<int>(Moment::ux)]);
            case Kind::pressure: return times(own, moments_[static_cast<int>(Moment::pressure)]);
            case Kind::gradient: return times(times(own, moments_[word.number / 3]), per_length_);
            default: return own;
            }
        });
}

void Converter::convert_results(Script& script, Conversion conversion) const {
    ir::Builder builder;
    std::vector<Value> results =
        builder.splice(script.program, [](ir::NodeId, auto) { return std::nullopt; });
    for (Value& result : results) {
        if (conversion.scale != 1) result = result * parameter_in(script, builder, add(conversion.scale));
        if (conversion.offset != 0) result = result + parameter_in(script, builder, add(conversion.offset));
    }
    if (conversion.scale != 1 || conversion.offset != 0) script.program = builder.finish(results);
}

} // namespace kiln::lattice
