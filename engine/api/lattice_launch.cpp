// LatticeState's kernels: how they are made, bound to fields and launched.
#include <algorithm>

#include "api/lattice_state.hpp"
#include "field/overlap.hpp"
#include "ir/float_environment.hpp"
#include "runtime/refuse.hpp"

namespace kiln::detail {

using lattice::Component;
using lattice::FieldUse;
using lattice::Phase;

LatticeState::Span LatticeState::span_of(const Cells& cells) const {
    if (cells.list_ && (cells.list_->engine != registry->engine || cells.list_->cells != model.cells))
        refuse("the list of cells is for a lattice of another size or engine");
    const Span span{cells.first_, cells.count_.value_or(model.cells), cells.list_.get()};
    if (!cells.list_ && (span.first < 0 || span.count < 0 || span.count > model.cells - span.first))
        refuse("the lattice has the sites 0 to {}, and not {} from {} on", model.cells - 1, span.count,
               span.first);
    return span;
}

Cells LatticeState::list(std::span<const std::int64_t> sites) const {
    const auto outside =
        std::ranges::find_if(sites, [&](Int site) { return site < 0 || site >= model.cells; });
    if (outside != sites.end())
        refuse("entry {} of the list is site {}, but the lattice has the sites 0 to {}",
               outside - sites.begin(), *outside, model.cells - 1);
    std::optional<Int> repeated;
    if (std::ranges::adjacent_find(sites, std::greater_equal()) != sites.end()) {
        std::vector<Int> sorted(sites.begin(), sites.end());
        std::ranges::sort(sorted);
        if (const auto twice = std::ranges::adjacent_find(sorted); twice != sorted.end()) repeated = *twice;
    }
    return {
        0, std::ssize(sites),
        std::make_shared<CellList>(CellList{registry->engine, {backend(), sites}, model.cells, repeated})};
}

Phase LatticeState::streaming_phase(Int at_time) const {
    return model.in_place ? (is_across(at_time) ? Phase::tock : Phase::tick) : Phase::two_buffers;
}

lattice::Blueprint LatticeState::draw(const lattice::Task& task, Phase phase,
                                      std::span<const Component> targets, ir::Target target) const {
    const ir::FloatEnvironment ieee;
    lattice::Sketch sketch(model, buffers.front(), registry->fields,
                           phase == Phase::several && !pass_.has_tiles() ? Phase::tock : phase, targets);
    if (phase == Phase::several) sketch.links.pass = pass_;
    lattice::Cell cell(sketch);
    task(cell);
    return std::move(sketch).finish(target);
}

LatticeState::Bound LatticeState::bind(CellKernel& kernel, Phase phase, std::span<const double> constants,
                                       std::span<const Component> targets) const {
    const std::scoped_lock lock(registry->mutex);
    const auto is_unchanged = [&](const FieldUse& use) {
        return use.is_kept ||
               lattice::own_access(registry->fields.at(use.component.field), use.access.slot) == use.access;
    };
    auto variant = std::ranges::find_if(kernel.variants, [&](const CellKernel::Variant& made) {
        return made.phase == phase &&
               (phase != Phase::several || made.blueprint.plan.main().traversal.links.pass == pass_) &&
               std::ranges::equal(made.targets, targets) &&
               std::ranges::all_of(made.blueprint.fields, is_unchanged);
    });
    if (variant == kernel.variants.end()) {
        lattice::Blueprint blueprint = draw(kernel.task, phase, targets, backend().compiler().target());
        static_cast<void>(
            checked_fields(blueprint.fields)); // The compiler must not meet a field that does not fit.
        variant = kernel.variants.emplace(variant, phase, targets, std::move(blueprint), *registry->engine);
    }

    const std::vector<FieldUse>& uses = variant->blueprint.fields;
    Bound bound{
        &*variant, checked_fields(uses), std::vector<ir::Bits>(variant->blueprint.plan.slot_count), {}};
    for (std::size_t n = 0; n < uses.size(); ++n)
        bound.slots[uses[n].access.slot] = ir::to_bits(bound.fields[n].column(uses[n].component.number));
    for (int axis = 0; axis < 3; ++axis) bound.slots[model.memory_axis[axis]] = model.size[axis];
    bound.slots[cell_slot::flags] = flags_ ? ir::to_bits(flags_->column(0)) : 0;
    bound.slots[cell_slot::alarm] = alarm_ ? ir::to_bits(alarm_->data()) : 0;
    for (const auto values : {std::span<const double>(model.parameters), constants})
        std::ranges::transform(values, std::back_inserter(bound.parameters), ir::to_bits<double>);
    return bound;
}

std::vector<Field> LatticeState::checked_fields(std::span<const FieldUse> uses) const {
    std::vector<Field> held;
    held.reserve(uses.size());
    for (const FieldUse& use : uses)
        held.push_back(use.is_kept ? kept_.at(use.component.field)
                                   : registry->fields.at(use.component.field));
    for (std::size_t n = 0; n < uses.size(); ++n) {
        if (uses[n].is_kept) continue;
        const Field& field = held[n];
        const std::string& name = field.name();
        if (field.shape().extents != buffers.front().shape().extents)
            refuse("the field '{}' has the extents [{}], but the lattice has [{}]", name,
                   fmt::join(field.shape().extents, ", "), fmt::join(model.extents(), ", "));
        if (field.memory() != backend().memory())
            refuse("the field '{}' is in host memory, but the engine computes on the GPU; copy it there",
                   name);
        for (const Field& buffer : buffers) {
            if (field::overlap(field, buffer)) refuse("the field '{}' overlaps the populations", name);
        }
        if (!uses[n].is_written) continue;
        if (!is_real(field.element()))
            refuse("the field '{}' holds integers, and cannot take a result", name);
        if (!field.is_writable()) refuse("the field '{}' wraps const memory, and cannot be written", name);
        for (std::size_t m = 0; m < uses.size(); ++m) {
            const Field& other = held[m];
            if (other.name() != name &&
                field::columns_overlap(field, uses[n].component.number, other, uses[m].component.number))
                refuse("the fields '{}' and '{}' overlap", name, other.name());
        }
    }
    return held;
}

void LatticeState::launch(Bound& bound, const Span& cells, Int at_time, Stream stream) const {
    refuse_capture(stream);
    if (cells.count == 0) return;
    aim(bound, cells, at_time);
    static_cast<void>(bound.variant->module->launch({bound.slots, {}, stream}));
}

void LatticeState::aim(Bound& bound, const Span& cells, Int at_time) const {
    std::vector<ir::Bits>& slots = bound.slots;
    slots[cell_slot::first] = cells.first;
    slots[cell_slot::count] = cells.count;
    slots[cell_slot::list] = cells.list != nullptr ? ir::to_bits(cells.list->sites.data()) : 0;
    const Phase phase = bound.variant->phase;
    slots[cell_slot::blocks_all] =
        (phase == Phase::either || phase == Phase::several) && !is_across(time) ? 1 : 0;
    slots[cell_slot::backwards] = is_across(at_time) ? 1 : 0;
    slots[cell_slot::alarm_base] = static_cast<Unsigned>(at_time) * model.cells;
    ir::Slot slot = lattice::first_column;
    for (const Field& buffer : buffers) {
        for (Int q = 0; q < buffer.components(); ++q) slots[slot++] = ir::to_bits(buffer.column(q));
    }
    bound.parameters[lattice::time_parameter] = ir::to_bits(static_cast<double>(at_time));
    bound.variant->prologue(bound.parameters, slots.data() + bound.variant->blueprint.plan.first_parameter);
}

} // namespace kiln::detail
