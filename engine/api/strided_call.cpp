#include "api/strided_call.hpp"

#include <algorithm>

#include "field/access.hpp"
#include "runtime/footprint.hpp"
#include "runtime/refuse.hpp"

namespace kiln::detail {
namespace {

using ir::Access;
using runtime::max_elements;

// The host's vectors lie along the first axis, and this few points would leave most of each empty.
constexpr Int thin = 8;

} // namespace

StridedCall::StridedCall(const Definition& formula, std::span<const std::int64_t> extents,
                         std::span<const StridedInput> inputs, std::span<const Strided> outputs, Fold fold)
    : formula_(formula), inputs_(inputs), fold_(fold), operands_(inputs.size() + outputs.size()) {
    formula.check_counts(inputs.size(), fold == Fold::none ? outputs.size() : formula.output_count());
    if (extents.size() > max_rank) refuse("arrays may have {} axes, not {}", max_rank, extents.size());
    for (std::size_t axis = 0; axis < extents.size(); ++axis) {
        if (extents[axis] < 0 || __builtin_mul_overflow(points_, extents[axis], &points_) ||
            points_ > max_elements)
            refuse("arrays cannot have the extents [{}]", fmt::join(extents, ", "));
        if (extents[axis] > 1) dimensions_[rank_++] = {extents[axis], axis};
    }
    for (std::size_t n = 0; n < inputs.size() + outputs.size(); ++n) {
        const Strided* const array =
            n < inputs.size() ? std::get_if<Strided>(&inputs[n]) : &outputs[n - inputs.size()];
        if (array == nullptr || (n < inputs.size() && !formula.uses(n))) continue;
        check(operands_[count_++] = {array, n}, extents.size());
    }
    if (points_ == 0) return;
    arrange();
    check_overlaps();
}

void StridedCall::check(const Operand& operand, std::size_t rank) const {
    const Strided& array = *operand.array;
    const auto name = [&] { return formula_.label(operand.number); };
    if (array.strides.size() != rank)
        refuse("{} has {} strides, but there are {} axes", name(), array.strides.size(), rank);
    formula_.check_element(operand.number, array.element);
    if (points_ == 0) return;
    if (array.memory != formula_.backend().memory())
        refuse("{} is in {} memory, but the engine computes on the {}", name(),
               array.memory == Memory::host ? "host" : "device",
               array.memory == Memory::host ? "GPU" : "host");
    if (array.data == nullptr) refuse("{} is a null pointer", name());
    if (!runtime::is_aligned(array.data, array.element)) refuse("{} is not aligned to its elements", name());
    for (std::size_t n = 0; n < rank_; ++n) {
        Int reach = 0;
        if (__builtin_mul_overflow(stride(operand, n), dimensions_[n].extent, &reach) ||
            reach > max_elements || reach < -max_elements || (reach == 0 && is_output(operand)))
            refuse("{} cannot have the strides [{}]", name(), fmt::join(array.strides, ", "));
    }
}

void StridedCall::arrange() {
    if (rank_ < 2) return;
    const auto step_of = [&](const Dimension& dimension) {
        Int step = 0;
        for (const Operand& operand : operands()) {
            if (is_output(operand) || fold_ != Fold::none)
                step += std::abs(operand.array->strides[dimension.axis]);
        }
        return std::pair(step, -static_cast<Int>(dimension.axis));
    };
    std::ranges::sort(dimensions(), {}, step_of);
    std::size_t kept = 0;
    for (std::size_t n = 1; n < rank_; ++n) {
        const auto follows = [&](const Operand& operand) {
            return stride(operand, n) == stride(operand, kept) * dimensions_[kept].extent;
        };
        if (std::ranges::all_of(operands(), follows)) {
            dimensions_[kept].extent *= dimensions_[n].extent;
        } else {
            dimensions_[++kept] = dimensions_[n];
        }
    }
    rank_ = kept + 1;
    // Axes past the box's are loops of launches, so the box takes the longest.
    if (rank_ > ir::max_axes) std::ranges::sort(dimensions().subspan(1), std::greater(), &Dimension::extent);
    if (formula_.backend().memory() == Memory::host && dimensions_[0].extent < thin)
        std::swap(dimensions_[0], *std::ranges::max_element(dimensions(), {}, &Dimension::extent));
}

void StridedCall::check_overlaps() {
    // The last dimension gives the runs, and the others fill each.
    const auto footprint = [&](const Operand& operand) {
        const Int size = size_of(operand.array->element);
        std::size_t outer = 0;
        for (std::size_t n = 1; n < rank_; ++n)
            outer = std::abs(stride(operand, n)) > std::abs(stride(operand, outer)) ? n : outer;
        const auto* start = static_cast<const std::byte*>(operand.array->data);
        Int width = size;
        for (std::size_t n = 0; n < rank_; ++n) {
            const Int reach = n == outer ? 0 : stride(operand, n) * (dimensions_[n].extent - 1) * size;
            start += std::min<Int>(reach, 0);
            width += std::abs(reach);
        }
        return runtime::Footprint(start, width, stride(operand, outer) * size,
                                  rank_ > 0 ? dimensions_[outer].extent : 1);
    };
    const auto is_same = [&](const Operand& a, const Operand& b) {
        bool same = a.array->data == b.array->data && size_of(a.array->element) == size_of(b.array->element);
        for (std::size_t n = 0; n < rank_; ++n) same = same && stride(a, n) == stride(b, n);
        return same;
    };
    for (const Operand& output : operands()) {
        if (!is_output(output)) continue;
        const runtime::Footprint written = footprint(output);
        if (rank_ > 0 && written.step < written.width)
            refuse("{} may overlap itself", formula_.label(output.number));
        for (const Operand& other : std::span(operands().data(), &output)) {
            if ((is_output(other) || !is_same(output, other)) && written.meets(footprint(other)))
                refuse("{} may overlap {}", formula_.label(output.number), formula_.label(other.number));
        }
    }
}

Access StridedCall::access_to(const Operand& operand, ir::Slot slot) const {
    ir::Axes axes = 0;
    for (int axis = 0; axis < box_rank(); ++axis) axes |= stride(operand, axis) != 0 ? 1U << axis : 0;
    if (axes == 0) axes = 1U << (box_rank() - 1); // What has no axes is computed on the host.
    Access access = field::access_to(operand.array->element, axes, slot);
    access.contiguous = stride(operand, ir::fastest_axis(axes)) == 1;
    return access;
}

const Variant& StridedCall::variant(std::span<const Access> accesses, ir::Slot slot_count) {
    std::string signature(2 + inputs_.size() + formula_.output_count(), '\xff');
    signature[0] = static_cast<char>('0' + box_rank());
    signature[1] = static_cast<char>(fold_);
    for (std::size_t n = 0; n < count_; ++n)
        signature[2 + operands_[n].number] =
            static_cast<char>(static_cast<unsigned>(operands_[n].array->element) << 5 |
                              accesses[n].axes << 1 | (accesses[n].contiguous ? 1 : 0));
    return formula_.variant_for(std::move(signature), [&] {
        std::map<std::size_t, Access> inputs;
        std::vector<Access> outputs;
        for (std::size_t n = 0; n < count_; ++n)
            (is_output(operands_[n]) ? outputs.emplace_back() : inputs[operands_[n].number]) = accesses[n];
        return Binding(formula_, {ir::first_axes(box_rank()), fold_}, inputs, std::move(outputs), slot_count);
    });
}

void StridedCall::run(std::span<const ir::Bits> constants, std::span<runtime::Total> totals, Stream stream) {
    if (points_ == 0) return;
    SmallBuffer<Access, 8> accesses(count_);
    ir::Slot slot_count = ir::max_axes;
    for (std::size_t n = 0; n < count_; ++n)
        slot_count = (accesses[n] = access_to(operands_[n], slot_count)).end_slot();
    const Variant& chosen = variant(accesses.span(), slot_count);
    const runtime::Launcher& launcher = chosen.launcher_for(points_, stream);

    SmallBuffer<ir::Bits, 128> parameters(chosen.binding.parameter_count());
    std::ranges::fill(parameters.span(), 0);
    for (std::size_t n = 0; n < inputs_.size(); ++n) {
        if (const auto* const number = std::get_if<Number>(&inputs_[n]))
            parameters[n] = bits_of(*number, formula_.type(), formula_.variables()[n]);
    }
    std::ranges::copy(constants, parameters.data() + inputs_.size());

    ir::Extents box{1, 1, 1, 1};
    for (std::size_t n = 0; n < std::min<std::size_t>(rank_, ir::max_axes); ++n)
        box[n] = dimensions_[n].extent;
    SmallBuffer<ir::Bits, 128> slots(launcher.slot_count());
    for (Int launch = 0; launch < points_ / ir::points_in(box); ++launch) {
        std::ranges::copy(box, slots.data());
        for (std::size_t n = 0; n < count_; ++n) {
            const Access& access = accesses[n];
            slots[access.slot] = ir::to_bits(operands_[n].array->data);
            Int rest = launch;
            for (std::size_t outer = ir::max_axes; outer < rank_; rest /= dimensions_[outer++].extent)
                slots[access.slot] +=
                    rest % dimensions_[outer].extent * stride(operands_[n], outer) * access.element_size();
            for (int axis = 0; axis < box_rank(); ++axis) {
                if (ir::has_axis(access.axes, axis))
                    slots[access.stride_slot(axis)] = stride(operands_[n], axis);
            }
        }
        if (const auto failure = launcher.run(slots.span(), parameters.span(), totals, stream))
            formula_.fail(failure->cause, "");
    }
}

} // namespace kiln::detail
