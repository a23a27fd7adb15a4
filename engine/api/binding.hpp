#pragma once

#include <map>

#include "api/call.hpp"
#include "ir/passes.hpp"

namespace kiln::detail {

/// Ties a formula to one kind of call: it builds the kernel, and later fills in each launch's arguments.
///
/// The prologue's parameters are the formula's inputs, by their numbers, and then four for each axis.
class Binding {
public:
    /// Calls with equal signatures share a Binding. Sizes, addresses and values are no part of it.
    static std::string signature(const Definition& formula, const Call& call);

    Binding(const Definition& formula, const Call& call, int rank);
    /// `inputs` has those that are no parameters, by their numbers. The caller fills the slots.
    Binding(const Definition& formula, ir::Traversal traversal,
            const std::map<std::size_t, ir::Access>& inputs, std::vector<ir::Access> outputs,
            ir::Slot slot_count);

    [[nodiscard]] ir::Plan plan(ir::Target target) const;

    [[nodiscard]] std::size_t parameter_count() const;
    void fill_parameters(const Call& call, std::span<const ir::Bits> constants,
                         std::span<ir::Bits> parameters) const;
    void fill_slots(const Call& call, const Shape& shape, std::span<ir::Bits> slots) const;

private:
    ir::Access add_array(const ConstArray& array);
    [[nodiscard]] ir::Slot axis_parameters(int axis) const;

    const Definition& formula_;
    ir::Traversal traversal_;
    ir::Slot slot_count_ = ir::max_axes;
    std::vector<ir::Access> inputs_; ///< One for each of the formula's.
    std::vector<ir::Access> outputs_;
};

} // namespace kiln::detail
