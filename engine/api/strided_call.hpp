#pragma once

#include "api/definition.hpp"
#include "ir/small_buffer.hpp"

namespace kiln::detail {

/// A formula on arrays of any rank, each with strides of its own. The constructor checks them.
///
/// It drops axes of one point, orders the others as the memory has them, and joins those that it can. An
/// array does not vary along an axis with a stride of 0, so what depends on it alone is hoisted as on a grid.
class StridedCall {
public:
    StridedCall(const Definition& formula, std::span<const std::int64_t> extents,
                std::span<const StridedInput> inputs, std::span<const Strided> outputs, Fold fold);

    [[nodiscard]] Int points() const { return points_; }
    void run(std::span<const ir::Bits> constants, std::span<runtime::Total> totals, Stream stream);

private:
    struct Operand {
        const Strided* array;
        std::size_t number; ///< Among the inputs, and then the outputs.
    };
    struct Dimension {
        Int extent;
        std::size_t axis; ///< Whose strides it has.
    };

    [[nodiscard]] std::span<Operand> operands() { return operands_.span().first(count_); }
    [[nodiscard]] std::span<Dimension> dimensions() { return std::span(dimensions_).first(rank_); }
    [[nodiscard]] bool is_output(const Operand& operand) const { return operand.number >= inputs_.size(); }
    void check(const Operand& operand, std::size_t rank) const;
    void arrange();
    void check_overlaps();
    [[nodiscard]] ir::Access access_to(const Operand& operand, ir::Slot slot) const;
    [[nodiscard]] int box_rank() const { return std::clamp(static_cast<int>(rank_), 1, ir::max_axes); }
    [[nodiscard]] Int stride(const Operand& operand, std::size_t dimension) const {
        return dimension < rank_ ? operand.array->strides[dimensions_[dimension].axis] : 1;
    }
    [[nodiscard]] const Variant& variant(std::span<const ir::Access> accesses, ir::Slot slot_count);

    const Definition& formula_;
    std::span<const StridedInput> inputs_;
    Fold fold_;
    SmallBuffer<Operand, 16> operands_; ///< The arrays that it uses.
    std::size_t count_ = 0;
    std::array<Dimension, max_rank> dimensions_; // NOLINT(*-member-init): calls are short, and few are used.
    std::size_t rank_ = 0;
    Int points_ = 1;
};

} // namespace kiln::detail
