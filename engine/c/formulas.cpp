#include <algorithm>

#include "c/bridge.hpp"

using namespace kiln;
using namespace kiln::c;

struct kiln_formula {
    AnyFormula object;
};

struct kiln_function {
    NativeFunction object;
};

namespace {

std::vector<Input> inputs_of(const kiln_input* inputs, int count) {
    std::vector<Input> all;
    for (const kiln_input& input : items(inputs, count, "inputs")) {
        switch (choice<int>(input.kind, 4, "inputs[].kind")) {
        case KILN_ARRAY: all.emplace_back(array_of(input.array)); break;
        case KILN_NUMBER: all.emplace_back(input.number); break;
        case KILN_INTEGER: all.emplace_back(input.integer); break;
        default: all.emplace_back(Axis{input.low, input.high, input.count});
        }
    }
    return all;
}

std::vector<Array> outputs_of(const kiln_array* outputs, int count) {
    std::vector<Array> all;
    std::ranges::transform(items(outputs, count, "outputs"), std::back_inserter(all), array_of);
    return all;
}

std::vector<Number> at(const kiln_formula* formula, const auto* point, int variable_count, int output_count) {
    const auto values = items(point, variable_count, "point");
    std::vector<Number> results(output_count);
    given(formula, "formula").object.at(std::vector<Number>(values.begin(), values.end()), results);
    return results;
}

} // namespace

kiln_status kiln_formula_create(const kiln_engine* engine, const char* text, const char* const* variables,
                                int variable_count, const kiln_constant* constants, int constant_count,
                                int flags, kiln_formula** formula) {
    return create(formula, "formula", [&]() -> AnyFormula {
        const Engine& owner = given(engine, "engine").object;
        const std::vector<std::string_view> views = names_of(variables, variable_count, "variables");
        const std::vector<std::string> names(views.begin(), views.end());
        const std::vector<Constant> values = constants_of(constants, constant_count);
        if ((flags & KILN_INTEGER_FORMULA) != 0)
            return owner.integer_formula(c::text(text, "text"), names, values, options_of(flags));
        return owner.formula(c::text(text, "text"), names, values, options_of(flags));
    });
}

void kiln_formula_destroy(kiln_formula* formula) { delete formula; }

kiln_status kiln_formula_output_count(const kiln_formula* formula, int* count) {
    return guarded(
        [&] { given(count, "count") = static_cast<int>(given(formula, "formula").object.output_count()); });
}

kiln_status kiln_formula_set(kiln_formula* formula, const char* constant, double value) {
    return guarded([&] { given(formula, "formula").object.set(text(constant, "constant"), value); });
}

kiln_status kiln_formula_set_integer(kiln_formula* formula, const char* constant, int64_t value) {
    return guarded([&] { given(formula, "formula").object.set(text(constant, "constant"), value); });
}

kiln_status kiln_formula_at(const kiln_formula* formula, const double* point, int variable_count,
                            double* outputs, int output_count) {
    return guarded([&] {
        double* const first = items(outputs, output_count, "outputs").data();
        std::ranges::transform(at(formula, point, variable_count, output_count), first, &Number::real);
    });
}

kiln_status kiln_formula_at_integer(const kiln_formula* formula, const int64_t* point, int variable_count,
                                    int64_t* outputs, int output_count) {
    return guarded([&] {
        int64_t* const first = items(outputs, output_count, "outputs").data();
        const std::vector<Number> results = at(formula, point, variable_count, output_count);
        if (!results.front().is_integer())
            refuse("the formula is a real one, so its outputs are no integers");
        std::ranges::transform(results, first, &Number::integer);
    });
}

kiln_status kiln_formula_evaluate(const kiln_formula* formula, const kiln_input* inputs, int input_count,
                                  const kiln_array* outputs, int output_count, void* stream) {
    return guarded([&] {
        given(formula, "formula")
            .object.evaluate(inputs_of(inputs, input_count), outputs_of(outputs, output_count), {stream});
    });
}

kiln_status kiln_formula_prepare(const kiln_formula* formula, const kiln_input* inputs, int input_count,
                                 const kiln_array* outputs, int output_count) {
    return guarded([&] {
        given(formula, "formula")
            .object.prepare(inputs_of(inputs, input_count), outputs_of(outputs, output_count));
    });
}

kiln_status kiln_formula_reduce(const kiln_formula* formula, int reduction, const kiln_input* inputs,
                                int input_count, kiln_reduced* results, int result_count, void* stream) {
    return guarded([&] {
        give(given(formula, "formula")
                 .object.reduce_each(reduction_of(reduction), inputs_of(inputs, input_count), {stream}),
             results, result_count);
    });
}

kiln_status kiln_function_create(const kiln_formula* formula, kiln_function** function,
                                 kiln_address* address) {
    return create(function, "function", [&] {
        NativeFunction made(given(formula, "formula").object);
        given(address, "address") = reinterpret_cast<kiln_address>(made.address());
        return made;
    });
}

void kiln_function_destroy(kiln_function* function) { delete function; }

kiln_status kiln_function_set(kiln_function* function, const char* constant, double value) {
    return guarded([&] { given(function, "function").object.set(text(constant, "constant"), value); });
}
