#include "cli/problem.hpp"

#include "runtime/refuse.hpp"

namespace kiln::cli {

std::vector<Number> Problem::point(std::int64_t index) const {
    std::vector<Number> values;
    std::int64_t rest = index;
    for (const Input& input : inputs) {
        if (const auto* axis = std::get_if<Axis>(&input.value)) {
            values.push_back(coordinate(*axis, rest % axis->count, integer));
            rest /= axis->count;
        } else if (const auto* array = std::get_if<ConstArray>(&input.value)) {
            values.push_back(number_at(*array, index * array->stride));
        } else {
            values.push_back(std::get<Number>(input.value));
        }
    }
    return values;
}

std::string Problem::describe_point(std::int64_t index) const {
    const std::vector<Number> values = point(index);
    std::string text;
    for (std::size_t n = 0; n < variables.size(); ++n)
        text += fmt::format("{}{} = {}", n == 0 ? "" : ", ", variables[n], values[n]);
    return text;
}

std::string Problem::emit(Listing listing) const {
    Array output;
    output.size = point_count();
    output.element = element();
    return formula.emit(listing, inputs, std::vector(formula.output_count(), output));
}

std::int64_t point_count_from(double count) {
    if (count < 1 || count >= 0x1p53 || count != std::trunc(count))
        refuse("the last of LOW:HIGH:COUNT is the number of points, a whole number from 1, and not {}",
               count);
    return static_cast<std::int64_t>(count);
}

} // namespace kiln::cli
