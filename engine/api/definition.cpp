#include "api/definition.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "formula/source.hpp"
#include "ir/value.hpp"
#include "runtime/refuse.hpp"
#include "runtime/suggest.hpp"

namespace kiln::detail {
namespace {

std::vector<std::string> all_names(std::vector<std::string> names, const std::vector<Constant>& constants) {
    for (const Constant& constant : constants) names.push_back(constant.name);
    return names;
}

std::vector<bool> used_inputs(const ir::Program& program) {
    std::vector<bool> used;
    for (const ir::Node& node : program.nodes) {
        if (node.op != ir::Op::input) continue;
        used.resize(std::max(used.size(), node.immediate + 1));
        used[node.immediate] = true;
    }
    return used;
}

} // namespace

ir::Type Definition::type_for(const FormulaOptions& options, bool integer) {
    if (!integer) return options.float_arithmetic ? ir::Type::f32 : ir::Type::f64;
    if (options.float_arithmetic || options.fast_math)
        refuse("float arithmetic and fast math do not apply to an integer formula");
    return ir::Type::i64;
}

Definition::Definition(std::shared_ptr<EngineState> engine, std::string_view text,
                       std::vector<std::string> variables, const std::vector<Constant>& constants,
                       FormulaOptions options, bool integer, formula::Vocabulary* vocabulary)
    : engine_(std::move(engine)), text_(text), options_(std::move(options)),
      type_(type_for(options_, integer)), variables_(std::move(variables)),
      names_(all_names(variables_, constants)), functions_(options_.functions, names_.size(), integer),
      translation_(
          formula::translate(text_, names_, type_, vocabulary != nullptr ? vocabulary : &functions_)),
      calls_app_(translation_.program.calls_app()), used_(used_inputs(translation_.program)),
      frozen_(freeze(constants)), evaluator_(frozen_) {
    if (vocabulary != nullptr && !options_.functions.empty())
        refuse("a formula over fields cannot call the app's functions");
}

ir::Program Definition::freeze(const std::vector<Constant>& constants) const {
    std::map<std::size_t, ir::Bits> values;
    for (const std::string& name : options_.frozen) {
        const std::size_t place = constant_place(name);
        values[place] = bits_of(constants[place].value, type_, name);
    }
    return values.empty() ? translation_.program : with_constants(values);
}

ir::Program Definition::with_constants(const std::map<std::size_t, ir::Bits>& values) const {
    const ir::Program& program = translation_.program;
    return rewritten(program, [&](ir::Builder& builder, ir::NodeId id, auto) -> std::optional<ir::Value> {
        const ir::Node& node = program.nodes[id];
        if (node.op != ir::Op::input || node.immediate < variables_.size()) return std::nullopt;
        const auto value = values.find(node.immediate - variables_.size());
        return value == values.end() ? std::nullopt : std::optional(builder.constant(type_, value->second));
    });
}

bool Definition::has_constant(std::string_view name) const {
    return std::ranges::count(std::span(names_).subspan(variables_.size()), name) > 0;
}

std::size_t Definition::constant_place(std::string_view name) const {
    const auto constants = std::span(names_).subspan(variables_.size());
    const auto found = std::ranges::find(constants, name);
    if (found != constants.end()) return static_cast<std::size_t>(found - constants.begin());
    const std::vector<std::string_view> known(constants.begin(), constants.end());
    throw Error(Error::Kind::argument,
                fmt::format("the formula has no constant '{}'{}", name, suggest(name, known)));
}

std::size_t Definition::settable_constant(std::string_view name) const {
    if (std::ranges::count(options_.frozen, name) > 0) {
        throw Error(Error::Kind::argument,
                    fmt::format("'{}' is frozen into the code, and cannot be set", name));
    }
    return constant_place(name);
}

const Variant& Definition::variant_for(const Call& call, int rank) const {
    return variant_for(Binding::signature(*this, call), [&] { return Binding(*this, call, rank); });
}

const Variant& Definition::variant_for(std::string signature, const std::function<Binding()>& bind) const {
    const std::scoped_lock lock(mutex_);
    if (const auto known = variants_.find(signature); known != variants_.end()) return known->second;
    require_no_calls();
    return variants_.try_emplace(std::move(signature), *engine_, bind(), frozen_.cost()).first->second;
}

void Definition::require_no_calls() const {
    if (calls_app_)
        refuse("the formula calls a function of the app, so it runs only at single points and in executors");
}

void Definition::check_counts(std::size_t inputs, std::size_t outputs) const {
    if (inputs != variables_.size())
        refuse("the formula has {} variables ({}), but was given {} inputs", variables_.size(),
               fmt::join(variables_, ", "), inputs);
    if (outputs != output_count())
        refuse("the formula has {} outputs, but was given {} arrays to fill", output_count(), outputs);
}

void Definition::check_element(std::size_t array, Element element) const {
    const bool is_input = array < variables_.size();
    const bool is_integer = type_ == ir::Type::i64;
    if (!is_floating(element) && element != Element::i64 &&
        (!is_input || (element != Element::i32 && element != Element::u8)))
        refuse("{} must hold floats, doubles or 64-bit integers", label(array));
    if (is_input && is_integer && is_real(element))
        refuse("{} holds reals, but the formula is an integer one", label(array));
    if (!is_input && !is_integer && !is_real(element))
        refuse("{} holds integers, but the formula is a real one", label(array));
}

std::string Definition::label(std::size_t array) const {
    if (array < variables_.size()) return fmt::format("the array for '{}'", variables_[array]);
    return output_count() == 1 ? "the output" : fmt::format("output {}", array - variables_.size());
}

ir::Encoding Definition::encode(std::span<const ir::Bits> constants) const {
    const ir::Program& program = translation_.program;
    ir::Builder builder;
    std::vector<ir::Value> outputs =
        builder.splice(program, [&](ir::NodeId id, auto) -> std::optional<ir::Value> {
            const ir::Node& node = program.nodes[id];
            if (node.op != ir::Op::input || node.immediate >= names_.size()) return std::nullopt;
            if (node.immediate >= variables_.size())
                return builder.constant(type_, constants[node.immediate - variables_.size()]);
            return cast(builder.input(node.immediate, is_real(type_) ? ir::Type::f64 : type_), type_);
        });
    if (type_ == ir::Type::i64 && !translation_.can_fail()) outputs.push_back(builder.constant(type_, 0));
    std::vector<int> places(variables_.size());
    std::iota(places.begin(), places.end(), 0);
    return ir::encode(builder.finish(outputs), places);
}

std::vector<bytecode::Instruction> Definition::linked(const ir::Encoding& encoding, Memory memory) const {
    std::vector<bytecode::Instruction> code = encoding.with([&](std::size_t input) {
        const AppFunction& function = functions_.called_by(input);
        if (memory == Memory::device && function.on_device == nullptr)
            refuse("the function '{}' has no address on the GPU; give it one, or use an engine on the host",
                   function.name);
        return ir::to_bits(memory == Memory::host ? function.on_host : function.on_device);
    });
    if (memory == Memory::host) ir::join_pairs(code);
    return code;
}

ir::Function Definition::function(ir::Target target) const {
    require_no_calls();
    const ir::Access value{
        .kind = ir::Access::Kind::array, .type = is_real(type_) ? ir::Type::f64 : type_, .axes = 1};
    std::map<std::size_t, ir::Access> inputs;
    for (ir::Slot n = 0; n < variables_.size(); ++n) (inputs[n] = value).slot = n;
    return {Binding(*this, {}, inputs, std::vector(output_count(), value), 0).plan(target), variables_.size(),
            value.type};
}

void Definition::fill_parameters(const ir::Function& function, std::span<const ir::Bits> constants,
                                 ir::Bits* slots) const {
    std::vector<ir::Bits> inputs(variables_.size());
    inputs.insert(inputs.end(), constants.begin(), constants.end());
    ir::Evaluator(function.plan.prologue)(inputs.data(), slots);
}

void Definition::fail(Int cause, std::string_view where) const {
    if (cause > std::ssize(translation_.sites)) {
        throw Error(Error::Kind::arithmetic, fmt::format("output {} does not fit its field's integers{}",
                                                         cause - 1 - std::ssize(translation_.sites), where));
    }
    const formula::FailureSite& site = translation_.sites[cause - 1];
    throw Error(Error::Kind::arithmetic,
                formula::point_at(text_, site.offset, fmt::format("{}{}", site.cause, where)));
}

} // namespace kiln::detail
