#include "api/field_call.hpp"

#include <numeric>
#include <utility>

#include "field/access.hpp"
#include "field/overlap.hpp"
#include "runtime/refuse.hpp"

namespace kiln::detail {

using ir::Access;

FieldCall::FieldCall(const Definition& formula, std::span<const FieldRead> reads, RegistryState& registry,
                     std::span<const std::string_view> outputs, Fold fold, const Region* region)
    : formula_(formula), fold_(fold), read_count_(reads.size()) {
    std::unique_lock lock(registry.mutex);
    for (const FieldRead& read : reads) {
        if (!formula.uses(formula.input_count() + columns_.size())) {
            columns_.push_back({nullptr, 0, {}});
        } else {
            columns_.push_back({read.field.empty() ? nullptr : hold(registry.fields.at(read.field)),
                                read.component, read.offsets});
        }
    }
    Int written = 0;
    for (const std::string_view name : outputs) {
        const auto [field, first, count] = registry.fields.components(name);
        for (Int k = first; k < first + count; ++k) columns_.push_back({hold(field), k, {}});
        written += count;
    }
    lock.unlock();
    if (fold == Fold::none && std::cmp_not_equal(written, formula.output_count()))
        refuse("the formula has {} outputs, but [{}] are {} components", formula.output_count(),
               fmt::join(outputs, ", "), written);
    check_fields();
    choose_box(region);
    if (points() > 0) check_overlaps();
}

const Field* FieldCall::hold(const Field& field) {
    return &fields_.try_emplace(field.name(), field).first->second;
}

bool FieldCall::is_index(std::size_t read) const {
    return columns_[read].field == nullptr && formula_.uses(formula_.input_count() + read);
}

void FieldCall::check_fields() const {
    if (fields_.empty()) refuse("the formula reads no field, so it has no sites to reduce over");
    const Field& model = fields_.begin()->second;
    const std::size_t rank = model.shape().extents.size();
    for (const auto& [name, field] : fields_) {
        if (field.shape().extents != model.shape().extents) {
            refuse("the field '{}' has the extents [{}], but '{}' has [{}]", name,
                   fmt::join(field.shape().extents, ", "), model.name(),
                   fmt::join(model.shape().extents, ", "));
        }
        if (field.memory() != formula_.backend().memory())
            refuse("the field '{}' is in host memory, but the engine computes on the GPU; copy it there",
                   name);
    }
    const bool is_integer = formula_.type() == ir::Type::i64;
    for (std::size_t n = 0; n < columns_.size(); ++n) {
        const auto& [field, component, offsets] = columns_[n];
        if (is_index(n) && std::cmp_greater_equal(component, rank))
            refuse("the formula uses the index {}, but the fields have {} axes", "ijkl"[component], rank);
        if (field == nullptr) continue;
        static_cast<void>(field->column(component));
        if (!offsets.empty() && offsets.size() != rank)
            refuse("the formula gives '{}' {} offsets, but it has {} axes", field->name(), offsets.size(),
                   rank);
        if (is_integer && n < read_count_ && is_real(field->element()))
            refuse("the field '{}' holds reals, but the formula is an integer one", field->name());
        if (n < read_count_) continue;
        if (!is_integer && !is_real(field->element()))
            refuse("the field '{}' holds integers, but the formula is a real one", field->name());
        if (!field->is_writable())
            refuse("the field '{}' wraps const memory, and cannot be written", field->name());
    }
}

void FieldCall::choose_box(const Region* region) {
    const std::vector<std::int64_t>& extents = fields_.begin()->second.shape().extents;
    rank_ = static_cast<int>(extents.size());
    if (region != nullptr && (region->low.size() != extents.size() || region->high.size() != extents.size()))
        refuse("the region must have bounds for each of the fields' {} axes", rank_);
    Int stride = 1;
    for (int axis = 0; axis < rank_; stride *= extents[axis++]) {
        Int low = 0;
        Int high = extents[axis];
        for (const Column& column : columns_) {
            if (column.offsets.empty()) continue;
            low = std::max(low, -column.offsets[axis]);
            high = std::min(high, extents[axis] - column.offsets[axis]);
        }
        if (region != nullptr) {
            const Int first = region->low[axis];
            const Int end = region->high[axis];
            if (first > end || (first < end && (first < low || end > high))) {
                refuse("the region runs from {} to {} along axis {}, but the formula's stencil stays within "
                       "the fields only from {} to {}",
                       first, end, axis, low, high);
            }
            std::tie(low, high) = std::pair(first, end);
        }
        strides_[axis] = stride;
        low_[axis] = low;
        box_[axis] = std::max<Int>(high - low, 0);
    }
}

void FieldCall::check_overlaps() const {
    for (std::size_t n = read_count_; n < columns_.size(); ++n) {
        const Column& output = columns_[n];
        for (std::size_t m = 0; m < n; ++m) {
            const Column& other = columns_[m];
            if (other.field == nullptr) continue;
            if (other.field == output.field
                    ? other.component != output.component
                    : !field::columns_overlap(*output.field, output.component, *other.field, other.component))
                continue;
            const std::string& name = output.field->name();
            if (other.field != output.field)
                refuse("the fields '{}' and '{}' overlap", name, other.field->name());
            if (m >= read_count_)
                refuse("component {} of the field '{}' is written twice", output.component, name);
            if (!other.offsets.empty())
                refuse("the formula reads neighbours in the field '{}', so it cannot write it; write "
                       "another, and swap them",
                       name);
        }
    }
}

ir::Extents FieldCall::place_of(Int point) const {
    ir::Extents place{};
    for (int axis = 0; axis < rank_; point /= box_[axis++]) place[axis] = low_[axis] + point % box_[axis];
    return place;
}

Int FieldCall::site_of(Int point) const {
    return std::inner_product(strides_.begin(), strides_.end(), place_of(point).begin(), Int{0});
}

void FieldCall::run(std::span<const ir::Bits> constants, std::span<runtime::Total> totals,
                    Stream stream) const {
    if (points() == 0) return;
    // All the sites, if their indices do not matter, are one long row.
    bool is_flat = points() == fields_.begin()->second.sites();
    for (std::size_t n = 0; n < read_count_; ++n) is_flat = is_flat && !is_index(n);
    const int rank = is_flat ? 1 : rank_;
    const ir::Extents box = is_flat ? ir::Extents{points(), 1, 1, 1} : box_;

    std::vector<ir::Bits> slots(box.begin(), box.end());
    std::vector<Access> accesses(columns_.size());
    std::vector<Int> signature{rank, static_cast<Int>(fold_)};
    const Int origin = site_of(0);
    for (std::size_t n = 0; n < columns_.size(); ++n) {
        const auto& [field, component, offsets] = columns_[n];
        const auto slot = static_cast<ir::Slot>(slots.size());
        if (is_index(n)) {
            accesses[n] = {
                .kind = Access::Kind::index, .type = ir::Type::i64, .axes = 1U << component, .slot = slot};
            slots.push_back(low_[component]);
        }
        if (field == nullptr) continue;
        const Access& access = accesses[n] = field::access_to(*field, ir::first_axes(rank), slot);
        const Int site = std::inner_product(offsets.begin(), offsets.end(), strides_.begin(), origin);
        const auto start = ir::to_bits(field->column(component));
        const Int step = access.is_tiled() ? 1 : field->site_map().step;
        slots.push_back(access.is_tiled() ? site : start + site * step * access.element_size());
        for (int axis = 0; axis < rank; ++axis) slots.push_back(strides_[axis] * step);
        if (access.is_tiled()) slots.push_back(start);
        signature.insert(signature.end(), {static_cast<Int>(field->element()), step == 1 ? 1 : 0,
                                           access.tiles.step, access.tiles.tile, access.tiles.jump});
    }
    const Variant& variant = formula_.variant_for(
        {reinterpret_cast<const char*>(signature.data()), signature.size() * sizeof(Int)}, [&] {
            std::map<std::size_t, Access> reads;
            for (std::size_t n = 0; n < read_count_; ++n) reads[formula_.input_count() + n] = accesses[n];
            return Binding(formula_, {ir::first_axes(rank), fold_}, reads,
                           {accesses.begin() + static_cast<Int>(read_count_), accesses.end()}, slots.size());
        });
    const runtime::Launcher& launcher = variant.launcher_for(points(), stream);
    slots.resize(launcher.slot_count());
    std::vector<ir::Bits> parameters(variant.binding.parameter_count());
    std::ranges::copy(constants, parameters.begin());
    if (const auto failure = launcher.run(slots, parameters, totals, stream)) {
        const ir::Extents place = place_of(failure->point);
        formula_.fail(failure->cause,
                      fmt::format(" at site ({})", fmt::join(std::span(place).first(rank_), ", ")));
    }
}

} // namespace kiln::detail
