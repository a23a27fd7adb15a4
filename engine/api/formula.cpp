#include <algorithm>

#include <fmt/format.h>

#include "api/definition.hpp"
#include "api/listing.hpp"
#include "api/staging.hpp"
#include "api/strided_call.hpp"
#include "formula/explain.hpp"
#include "formula/lexer.hpp"
#include "formula/semantics.hpp"
#include "ir/small_buffer.hpp"
#include "machine.cuh"
#include "runtime/refuse.hpp"

namespace kiln {
namespace {

using detail::Call;
using detail::Definition;
using detail::Shape;
using ir::Bits;

Call reducing(Reduction reduction, List<Input> inputs) { return {inputs, {}, detail::fold_of(reduction)}; }

void check_one_output(const Definition& formula) {
    if (formula.output_count() == 1) return;
    throw Error(Error::Kind::argument,
                fmt::format("the formula has {} outputs; use reduce_each", formula.output_count()));
}

void prepare_for(const Definition& formula, const Call& call) {
    const Shape shape = call.shape(formula);
    call.check_kinds(formula);
    formula.variant_for(detail::Staging(formula, call).call(), shape.rank).prepare();
}

/// " at point 7 (x = 1, y = 2)". Only integer formulas fail, so the values are integers.
std::string locate(const Definition& formula, const Call& call, Int point, Stream stream) {
    std::vector<std::string> values;
    Int rest = point;
    for (std::size_t n = 0; n < call.inputs.size(); ++n) {
        const std::string& name = formula.variables()[n];
        Int value = 0;
        if (const auto* axis = std::get_if<Axis>(&call.inputs[n].value)) {
            value = coordinate(*axis, rest % axis->count, true).integer();
            rest /= axis->count;
        } else if (const auto* array = std::get_if<ConstArray>(&call.inputs[n].value)) {
            if (std::ranges::count(call.outputs, array->data, &Array::data) > 0)
                continue; // Overwritten by now.
            formula.backend().copy(&value, static_cast<const Int*>(array->data) + point * array->stride,
                                   sizeof value, stream);
        } else {
            value = ir::from_bits<Int>(
                detail::bits_of(std::get<Number>(call.inputs[n].value), ir::Type::i64, name));
        }
        values.push_back(fmt::format("{} = {}", name, value));
    }
    return values.empty() ? fmt::format(" at point {}", point)
                          : fmt::format(" at point {} ({})", point, fmt::join(values, ", "));
}

/// Returns the number of points.
Int run(const Definition& formula, std::span<const Bits> constants, const Call& call,
        std::span<runtime::Total> totals, Stream stream) {
    const Shape shape = call.shape(formula);
    call.check_kinds(formula);
    if (shape.points == 0) return 0;
    call.check_memory(formula, formula.backend().memory());

    detail::Staging staging(formula, call);
    const detail::Variant& variant = formula.variant_for(staging.call(), shape.rank);
    const detail::Binding& binding = variant.binding;
    const runtime::Launcher& launcher = variant.launcher_for(shape.points, stream);
    SmallBuffer<Bits, 128> parameters(binding.parameter_count());
    binding.fill_parameters(call, constants, parameters.span());
    staging.upload(stream);
    SmallBuffer<Bits, 128> slots(launcher.slot_count());
    binding.fill_slots(staging.call(), shape, slots.span());
    if (const auto failure = launcher.run(slots.span(), parameters.span(), totals, stream)) {
        formula.fail(failure->cause, locate(formula, call, failure->point, stream));
    }
    staging.download(stream);
    return shape.points;
}

void run_bytecode(const Definition& formula, std::span<const Bits> constants, List<Number> point,
                  std::span<Number> outputs) {
    const ir::Encoding encoding = formula.encode(constants);
    std::vector<double> frame(encoding.slots);
    std::ranges::transform(point, frame.begin() + bytecode::first_input, &Number::real);
    std::vector<double> values(outputs.size());
    values.back() = bytecode::run(formula.linked(encoding, Memory::host).data(), frame.data(), values.data());
    std::ranges::copy(values, outputs.begin());
}

} // namespace

bool is_variable_name(std::string_view name, bool integer) {
    return formula::is_name(name) && !formula::is_reserved(name, integer);
}

std::vector<std::string> builtin_functions(bool integer) {
    std::vector<std::string> names;
    for (const formula::Builtin& builtin : formula::builtins(integer)) names.emplace_back(builtin.name);
    std::ranges::sort(names);
    return names;
}

AnyFormula::AnyFormula(std::shared_ptr<const Definition> definition, const std::vector<Constant>& constants)
    : definition_(std::move(definition)) {
    for (const Constant& constant : constants)
        constants_.push_back(detail::bits_of(constant.value, definition_->type(), constant.name));
}

const std::vector<std::string>& AnyFormula::variables() const { return definition_->variables(); }
std::size_t AnyFormula::output_count() const { return definition_->output_count(); }
std::int64_t AnyFormula::point_count(List<Input> inputs) const {
    return Call{inputs, {}}.shape(*definition_).points;
}

bool AnyFormula::uses(std::string_view name) const {
    const std::vector<std::string>& names = definition_->names();
    const auto found = std::ranges::find(names, name);
    return found != names.end() && definition_->uses(found - names.begin());
}

void AnyFormula::set(std::string_view constant, Number value) {
    const std::size_t place = definition_->settable_constant(constant);
    constants_[place] = detail::bits_of(value, definition_->type(), constant);
}

void AnyFormula::evaluate(List<Input> inputs, List<Array> outputs, Stream stream) const {
    run(*definition_, constants_, {inputs, outputs}, {}, stream);
}

std::vector<Reduced> AnyFormula::reduce_each(Reduction reduction, List<Input> inputs, Stream stream) const {
    std::vector<runtime::Total> totals(output_count());
    const Int points = run(*definition_, constants_, reducing(reduction, inputs), totals, stream);
    return runtime::results_of(totals, reduction, definition_->type(), points);
}

Reduced AnyFormula::reduce(Reduction reduction, List<Input> inputs, Stream stream) const {
    check_one_output(*definition_);
    return reduce_each(reduction, inputs, stream).front();
}

void AnyFormula::evaluate_strided(List<std::int64_t> extents, List<StridedInput> inputs,
                                  List<Strided> outputs, Stream stream) const {
    detail::StridedCall(*definition_, extents, inputs, outputs, Fold::none).run(constants_, {}, stream);
}

std::vector<Number> AnyFormula::reduce_strided(Reduction reduction, List<std::int64_t> extents,
                                               List<StridedInput> inputs, Stream stream) const {
    std::vector<runtime::Total> totals(output_count());
    detail::StridedCall call(*definition_, extents, inputs, {}, detail::fold_of(reduction));
    call.run(constants_, totals, stream);
    std::vector<Number> values(totals.size());
    std::ranges::transform(runtime::results_of(totals, reduction, definition_->type(), call.points()),
                           values.begin(), &Reduced::value);
    return values;
}

void prepare(List<Preparation> calls) {
    std::vector<std::exception_ptr> errors(calls.size());
#pragma omp parallel for schedule(dynamic)
    for (std::size_t n = 0; n < calls.size(); ++n) {
        const auto& [formula, inputs, outputs] = calls[n];
        try {
            const auto* const reduction = std::get_if<Reduction>(&outputs);
            reduction != nullptr ? formula.prepare(*reduction, inputs)
                                 : formula.prepare(inputs, std::get<std::vector<Array>>(outputs));
        } catch (...) {
            errors[n] = std::current_exception();
        }
    }
    for (const std::exception_ptr& error : errors) {
        if (error) std::rethrow_exception(error);
    }
}

void AnyFormula::prepare(List<Input> inputs, List<Array> outputs) const {
    prepare_for(*definition_, {inputs, outputs});
}
void AnyFormula::prepare(Reduction reduction, List<Input> inputs) const {
    prepare_for(*definition_, reducing(reduction, inputs));
}

std::string AnyFormula::emit(Listing listing, List<Input> inputs, List<Array> outputs) const {
    return detail::print_listing(listing, *definition_, constants_, {inputs, outputs});
}

std::string AnyFormula::emit(Listing listing, Reduction reduction, List<Input> inputs) const {
    return detail::print_listing(listing, *definition_, constants_, reducing(reduction, inputs));
}

std::string AnyFormula::explain(List<Number> point, std::size_t output) const {
    const Definition& formula = *definition_;
    if (formula.calls_app()) refuse("a formula that calls a function of the app cannot be explained");
    formula.check_counts(point.size(), output_count());
    if (output >= output_count())
        refuse("the formula has no output {}, but {} from 0", output, output_count());
    if (formula.type() == ir::Type::i64) return "";
    std::vector<Bits> inputs;
    inputs.reserve(formula.input_count());
    for (std::size_t n = 0; n < point.size(); ++n)
        inputs.push_back(detail::bits_of(point[n], formula.type(), variables()[n]));
    inputs.insert(inputs.end(), constants_.begin(), constants_.end());
    return formula::explain(formula.text(), formula.names(), formula.type(), inputs, output);
}

void AnyFormula::at(List<Number> point, std::span<Number> outputs) const {
    const Definition& formula = *definition_;
    const std::vector<std::string>& names = formula.variables();
    if (point.size() != names.size() || outputs.size() != formula.output_count()) {
        throw Error(
            Error::Kind::argument,
            fmt::format("the formula takes {} values ({}) and gives {}, but the call has {} and room for {}",
                        names.size(), fmt::join(names, ", "), formula.output_count(), point.size(),
                        outputs.size()));
    }
    if (formula.calls_app()) return run_bytecode(formula, constants_, point, outputs);
    const ir::Type type = formula.type();
    SmallBuffer<Bits, 128> inputs(formula.input_count());
    for (std::size_t n = 0; n < point.size(); ++n) inputs[n] = detail::bits_of(point[n], type, names[n]);
    std::ranges::copy(constants_, inputs.data() + point.size());
    SmallBuffer<Bits, 128> results(outputs.size() + 1);
    formula.evaluator()(inputs.data(), results.data());
    if (formula.translation().can_fail() && results[outputs.size()] != 0)
        formula.fail(ir::from_bits<Int>(results[outputs.size()]), "");
    for (std::size_t n = 0; n < outputs.size(); ++n) {
        outputs[n] = type == ir::Type::i64
                         ? Number(ir::from_bits<Int>(results[n]))
                         : Number(ir::from_bits<double>(convert(results[n], type, ir::Type::f64)));
    }
}

} // namespace kiln
