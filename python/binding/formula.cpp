#include "formula.hpp"

namespace kiln::python {
namespace {

/// A call's arrays, broadcast against each other as in NumPy.
class Operands {
public:
    Operands(std::span<const std::string> names, Values values) : inputs(values.size()) {
        views_.reserve(values.size() + 1);
        for (std::size_t n = 0; n < values.size(); ++n) {
            if (const auto plain = plain_number(values[n])) {
                inputs[n] = *plain;
                continue;
            }
            const View& view = views_.emplace_back(values[n], names[n]);
            if (view.shape().empty() && view.device == host) {
                inputs[n] = view.number();
                views_.pop_back();
                continue;
            }
            inputs[n] = Strided{view.data(), view.element, view.memory(), {}};
            place.include(view, names[n]);
            widen(view, names[n]);
        }
    }

    [[nodiscard]] bool has_arrays() const { return !views_.empty(); }

    /// Float if the arrays hold floats and nothing wider.
    [[nodiscard]] Element real_result() const {
        const auto is_wide = [](const View& view) {
            return view.element != Element::f32 && view.element != Element::u8;
        };
        return std::ranges::count(views_, Element::f32, &View::element) > 0 &&
                       std::ranges::none_of(views_, is_wide)
                   ? Element::f32
                   : Element::f64;
    }

    void widen(const View& view, std::string_view name) {
        const auto own = view.shape();
        if (own.size() > shape.size()) shape.insert(shape.begin(), own.size() - shape.size(), 1);
        const std::size_t skipped = shape.size() - own.size();
        for (std::size_t axis = 0; axis < own.size(); ++axis) {
            if (own[axis] != 1 && shape[skipped + axis] != 1 && shape[skipped + axis] != own[axis])
                refuse("'{}' has the shape {}, which does not broadcast with {}", name, shape_text(own),
                       shape_text(shape));
        }
        for (std::size_t axis = 0; axis < own.size(); ++axis) {
            if (own[axis] != 1) shape[skipped + axis] = own[axis];
        }
    }

    /// Gives the inputs their strides, once the shape is final.
    void finish() {
        strides_.resize(views_.size() * shape.size());
        std::size_t n = 0;
        for (StridedInput& input : inputs) {
            auto* const array = std::get_if<Strided>(&input);
            if (array == nullptr) continue;
            const View& view = views_[n];
            const std::span all = std::span(strides_).subspan(n++ * shape.size(), shape.size());
            const std::span own = all.last(view.shape().size());
            for (std::size_t axis = 0; axis < own.size(); ++axis)
                own[axis] = view.shape()[axis] == 1 ? 0 : view.strides()[axis];
            array->strides = all;
        }
    }

    std::vector<StridedInput> inputs;
    Shape shape;
    Place place;

private:
    std::vector<View> views_;
    std::vector<std::int64_t> strides_;
};

using Outputs = std::vector<Place::Output>;

Outputs given_outputs(nb::handle out, std::size_t count, Place& place) {
    Outputs outputs;
    if (out.is_none()) return outputs;
    const bool is_several = nb::isinstance<nb::tuple>(out) || (count > 1 && nb::isinstance<nb::list>(out));
    for (const nb::handle each : is_several ? nb::borrow(out) : nb::make_tuple(out))
        outputs.push_back(place.given(each));
    if (outputs.size() != count)
        refuse("the formula has {} outputs, but 'out' has {} arrays", count, outputs.size());
    return outputs;
}

void complete(Outputs& outputs, std::size_t count, const Place& place, std::span<const std::int64_t> shape,
              Element element) {
    while (outputs.size() < count) outputs.push_back(place.empty(shape, element));
    for (const Place::Output& output : outputs) output.require_shape(shape);
}

} // namespace

PortableFormula::PortableFormula(Definition definition)
    : definition_(std::move(definition)),
      outputs_(on(definition_.engine ? definition_.engine->device().value_or(host) : host)
                   ->formula.output_count()) {}

std::shared_ptr<const PortableFormula::OnDevice> PortableFormula::on(int device) {
    if (const auto found = devices_.find(device); found != devices_.end()) return found->second;
    const auto& [text, variables, constants, options, is_integer, own] = definition_;
    if (own && own->device().value_or(host) != device)
        refuse("the arrays are on {}, but the formula's engine is not",
               device == host ? "the host" : fmt::format("GPU {}", device));
    const Engine& engine = own ? *own : default_engine(device);
    const auto made = is_integer ? AnyFormula(engine.integer_formula(text, variables, constants, options))
                                 : AnyFormula(engine.formula(text, variables, constants, options));
    return devices_[device] = std::make_shared<OnDevice>(OnDevice{engine, made});
}

void PortableFormula::set(const std::vector<Constant>& constants) {
    auto changed = devices_;
    for (auto& [device, entry] : changed) {
        OnDevice copy = *entry;
        for (const auto& [name, value] : constants) copy.formula.set(name, value);
        entry = std::make_shared<OnDevice>(std::move(copy));
    }
    devices_ = std::move(changed);
    for (const Constant& constant : constants)
        *std::ranges::find(definition_.constants, constant.name, &Constant::name) = constant;
}

nb::object PortableFormula::evaluate(Values values, nb::handle out) {
    Operands operands(definition_.variables, values);
    Outputs outputs = given_outputs(out, outputs_, operands.place);
    if (!operands.has_arrays() && outputs.empty()) {
        std::vector<Number> point;
        point.reserve(values.size());
        for (const StridedInput& input : operands.inputs) point.push_back(std::get<Number>(input));
        std::vector<Number> results(outputs_);
        devices_.begin()->second->formula.at(point, results);
        return one_or_tuple(results, to_python);
    }
    if (!outputs.empty()) operands.widen(outputs.front().view, "out");
    operands.finish();
    const auto chosen = on(operands.place.device());
    complete(outputs, outputs_, operands.place, operands.shape,
             definition_.is_integer ? Element::i64 : operands.real_result());
    std::vector<Strided> targets;
    targets.reserve(outputs.size());
    for (const auto& [object, view] : outputs)
        targets.push_back({view.data(), view.element, view.memory(), view.strides()});
    operands.place.compute(chosen->engine, [&](Stream stream) {
        chosen->formula.evaluate_strided(operands.shape, operands.inputs, targets, stream);
    });
    return one_or_tuple(outputs, &Place::Output::object);
}

nb::object PortableFormula::grid(Values values, nb::handle out, nb::handle like) {
    std::vector<Input> inputs;
    Shape shape;
    for (std::size_t n = 0; n < values.size(); ++n) {
        const std::string& name = definition_.variables[n];
        if (!nb::isinstance<nb::tuple>(values[n])) {
            inputs.emplace_back(number_of(values[n], name));
            continue;
        }
        const nb::handle axis = values[n];
        if (nb::len(axis) != 3 || !number_of(axis[2], name).is_integer() ||
            number_of(axis[2], name).integer() < 0)
            refuse("the axis '{}' must be (low, high, count), with a whole count", name);
        shape.insert(shape.begin(), number_of(axis[2], name).integer());
        inputs.emplace_back(Axis{number_of(axis[0], name), number_of(axis[1], name), shape.front()});
    }
    Place place;
    Outputs outputs = given_outputs(out, outputs_, place);
    Element element = definition_.is_integer ? Element::i64 : Element::f64;
    if (!like.is_none()) {
        const View model(like, "like");
        place.include(model, "like");
        if (model.element == Element::f32 && !definition_.is_integer) element = Element::f32;
    }
    const auto chosen = on(place.device());
    static_cast<void>(chosen->formula.point_count(inputs));
    complete(outputs, outputs_, place, shape, element);
    std::vector<Array> targets;
    targets.reserve(outputs.size());
    for (const Place::Output& output : outputs) targets.push_back(output.view.flat("out"));
    place.compute(chosen->engine, [&](Stream stream) { chosen->formula.evaluate(inputs, targets, stream); });
    return one_or_tuple(outputs, &Place::Output::object);
}

nb::object PortableFormula::reduce(Reduction reduction, Values values) {
    Operands operands(definition_.variables, values);
    operands.finish();
    const auto chosen = operands.has_arrays() ? on(operands.place.device()) : devices_.begin()->second;
    std::vector<Number> results;
    operands.place.compute(chosen->engine, [&](Stream stream) {
        results = chosen->formula.reduce_strided(reduction, operands.shape, operands.inputs, stream);
    });
    return one_or_tuple(results, to_python);
}

} // namespace kiln::python
