#include "api/field_names.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/footprint.hpp"
#include "runtime/refuse.hpp"

namespace kiln::detail {
namespace {

constexpr std::string_view index_names = "ijkl";

Int offset_from(ir::Value value, std::string_view name) {
    const std::optional<ir::Bits> bits = value.constant();
    const double offset = bits ? ir::from_bits<double>(convert(*bits, value.type(), ir::Type::f64)) : 0.5;
    if (offset != std::trunc(offset) || std::fabs(offset) > runtime::max_elements)
        refuse("the offsets of '{0}' must be whole numbers written in the formula, as in {0}(1,0,-1)", name);
    return static_cast<Int>(offset);
}

} // namespace

bool FieldNames::has(std::string_view name) const {
    return fields_.find(name) != nullptr || fields_.find(name.substr(0, name.rfind('.'))) != nullptr ||
           (name.size() == 1 && index_names.find(name) != std::string_view::npos);
}

ir::Value FieldNames::meaning(std::string_view name, std::span<const ir::Value> arguments,
                              ir::Builder& builder) {
    FieldRead read;
    if (is_index(name)) {
        if (!arguments.empty()) refuse("'{0}' is an index; to multiply, write {0}*(...)", name);
        read.component = static_cast<Int>(index_names.find(name));
    } else {
        const auto [field, first, count] = fields_.components(name);
        if (count != 1) refuse("the field '{0}' has {1} components; write {0}.0 for the first", name, count);
        const std::size_t rank = field.shape().extents.size();
        if (!arguments.empty() && arguments.size() != rank)
            refuse("'{}' takes an offset for each of its {} axes, not {}", name, rank, arguments.size());
        read = {field.name(), first, {}};
        for (const ir::Value argument : arguments) read.offsets.push_back(offset_from(argument, name));
        if (std::ranges::count(read.offsets, 0) == std::ssize(read.offsets)) read.offsets.clear();
    }
    const auto [entry, is_new] = numbers_.try_emplace(read, reads_.size());
    if (is_new) reads_.push_back(std::move(read));
    return builder.input(first_input_ + entry->second, type_);
}

} // namespace kiln::detail
