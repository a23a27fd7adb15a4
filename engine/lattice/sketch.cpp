#include "lattice/sketch.hpp"

#include <algorithm>

#include "field/access.hpp"
#include "ir/value.hpp"
#include "runtime/refuse.hpp"

namespace kiln::lattice {
namespace {

using ir::Access;
using ir::Type;
using ir::Value;

constexpr ir::Axes every_axis = ir::first_axes(3);
constexpr std::size_t max_nodes = 2'000'000;

constexpr Access flags{Access::Kind::own, Type::i64, every_axis,       true,
                       cell_slot::flags,  0,         Access::Width::u8};

} // namespace

Access own_access(const Field& field, ir::Slot slot) {
    Access access = field::access_to(field, every_axis, slot);
    access.kind = Access::Kind::own;
    access.contiguous = true;
    access.tiles.step = field.site_map().step;
    return access;
}

Sketch::Sketch(const Model& lattice, const Field& populations, const field::Catalogue& fields, Phase phase,
               std::span<const Component> targets)
    : model(lattice), links(lattice.links()), populations_(populations), catalogue_(fields), phase_(phase),
      targets_(targets), next_slot_(first_column + 2 * lattice.link_count()) {
    links.may_block_all = phase == Phase::either;
}

Value Sketch::read(const Access& access) {
    if (builder.size() > max_nodes)
        refuse("the lattice's formulas come to more than {} terms in one kernel", max_nodes);
    const auto [entry, is_new] =
        inputs_.try_emplace({access.kind, access.slot, access.column, access.axes}, kernel_.inputs.size());
    if (is_new) kernel_.inputs.push_back(access);
    return builder.input(entry->second, access.type);
}

void Sketch::write(const Access& access, Value value) {
    kernel_.outputs.push_back(access);
    results_.push_back(value);
}

Access Sketch::place(int q, bool is_across, ir::Slot columns) const {
    const int back = model.opposite(q);
    if (!is_across || back == q) return own_access(populations_, columns + q);
    Access access = own_access(populations_, columns);
    access.kind = Access::Kind::link;
    access.column = back;
    return access;
}

FieldUse& Sketch::use(const Component& component) {
    const auto known = std::ranges::find_if(blueprint_.fields, [&](const FieldUse& each) {
        return !each.is_kept && each.component == component;
    });
    if (known != blueprint_.fields.end()) return *known;
    return blueprint_.fields.emplace_back(
        FieldUse{component, own_access(catalogue_.at(component.field), next_slot_++)});
}

Access Sketch::kept(const Component& component, Access form) {
    const auto known = std::ranges::find_if(
        blueprint_.fields, [&](const FieldUse& each) { return each.is_kept && each.component == component; });
    form.slot = known != blueprint_.fields.end() ? known->access.slot : next_slot_++;
    if (known == blueprint_.fields.end()) blueprint_.fields.push_back({component, form, false, true});
    return form;
}

Value Sketch::kept_byte(const Component& component) {
    Access access = kept(component, flags);
    access.is_at_rules = component.field == curves_field;
    return read(access);
}

Access Sketch::kept(const std::string& name) {
    return kept({name, 0},
                {Access::Kind::own, model.precision == Precision::f64 ? Type::f64 : Type::f32, every_axis});
}

Value Sketch::kept_real(const std::string& name) { return cast(read(kept(name)), Type::f64); }

void Sketch::keep_real(const std::string& name, Value value) { write(kept(name), value); }

Value Sketch::take() {
    return read(
        {Access::Kind::packed, Type::f64, every_axis, true, blueprint_.packed.emplace_back(next_slot_++)});
}

void Sketch::set_curve(int link, Value code) { write(kept({curves_field, link}, flags), code); }

Value Sketch::real(Value integer) const {
    return cast(narrows_ ? cast(integer, Type::f32) : integer, Type::f64);
}

Access Sketch::passing(int q) const {
    Access access = own_access(populations_, first_column);
    access.kind = Access::Kind::passing;
    access.column = q;
    return access;
}

Value Sketch::population(int q) {
    if (phase_ == Phase::several) return cast(read(passing(q)), Type::f64);
    return cast(read(place(q, phase_ == Phase::tock || phase_ == Phase::either, first_column)), Type::f64);
}

Value Sketch::coordinate(int axis) {
    if (axis >= model.descriptor.dimensions()) return builder.constant(Type::f64, 0);
    return cast(index(axis), Type::f64);
}

Value Sketch::index(int axis) {
    return read({Access::Kind::index, Type::i64, 1U << model.memory_axis[axis]});
}

Value Sketch::parameter(Int number) { return read({.slot = static_cast<ir::Slot>(number)}); }

Value Sketch::field(const Component& component) { return cast(read(use(component).access), Type::f64); }

Value Sketch::barrier(int q) {
    return read({Access::Kind::barrier, Type::i64, every_axis, true, 0, static_cast<std::uint32_t>(q)});
}

Value Sketch::flag() { return model.has_solids ? read(flags) : builder.constant(Type::i64, 0); }

void Sketch::stream(int q, Value value) {
    const bool is_in_place = phase_ == Phase::tick || phase_ == Phase::tock;
    const bool is_across = phase_ == Phase::tock || phase_ == Phase::two_buffers;
    write(place(model.opposite(q), is_across, first_column + (is_in_place ? 0 : model.link_count())), value);
    if (phase_ == Phase::several) write(passing(q), value);
}

void Sketch::replace(int q, Value value) { write(place(q, phase_ == Phase::either, first_column), value); }

void Sketch::put(Value value) {
    if (targets_.empty())
        return write(
            {Access::Kind::packed, Type::f64, every_axis, true, blueprint_.packed.emplace_back(next_slot_++)},
            value);
    FieldUse& target = use(targets_.front());
    targets_ = targets_.subspan(1);
    target.is_written = true;
    write(target.access, value);
}

void Sketch::set_flag(Value value) { write(flags, value); }

void Sketch::fail_unless(Value condition) { is_sound_ = is_sound_ ? *is_sound_ & condition : condition; }

Value Sketch::rounded(Value value) const {
    return narrows_ ? cast(cast(value, Type::f32), Type::f64) : value;
}

/// Random bits that depend only on the cell's place, the time, and whether the kernel streams.
Value Sketch::chance() {
    // The odd numbers are the leading digits of the fractions of the roots of 2, 3, 5 and 7.
    const auto mixed = [](Value bits) { return (bits ^ (bits >> 32)) * 0x6a09e667f3bcc909; };
    const bool streams = phase_ != Phase::at_home && phase_ != Phase::either;
    Value counter = mixed(mixed(mixed(as_integer(parameter(time_parameter)) + (streams ? 1 : 2))));
    constexpr std::array<Unsigned, 3> strides{0xbb67ae8584caa73b, 0x3c6ef372fe94f82b, 0xa54ff53a5f1d36f1};
    for (int axis = 0; axis < model.descriptor.dimensions(); ++axis)
        counter = counter + index(axis) * strides[axis];
    return mixed(counter) >> (64 - chance_bits);
}

Blueprint Sketch::finish(ir::Target target) && {
    const auto is_rounded = [](const Access& access) {
        return access.width == Access::Width::scaled_half && access.kind != Access::Kind::passing;
    };
    if (is_sound_) write({Access::Kind::failure, Type::i64}, !*is_sound_);
    if (std::ranges::any_of(kernel_.outputs, is_rounded)) results_.push_back(chance());
    ir::Program program = builder.finish(results_);
    if (narrows_) program = ir::narrow(program);
    ir::Builder stored;
    std::vector<Value> results = stored.splice(program, [](ir::NodeId, auto) { return std::nullopt; });
    for (std::size_t n = 0; n < kernel_.outputs.size(); ++n) {
        results[n] = cast(results[n], kernel_.outputs[n].type);
        if (!is_rounded(kernel_.outputs[n])) continue;
        // Opposite directions follow each other. With opposite chances, their errors partly cancel.
        results[n] = call(ir::Op::round_by_chance, results.back(), results[n]);
        results.back() = results.back() ^ ((1 << chance_bits) - 1);
    }
    kernel_.cell = stored.finish(std::span(results).first(kernel_.outputs.size()));
    kernel_.traversal = {.axes = every_axis, .links = links};
    blueprint_.plan = ir::lower(std::move(kernel_), next_slot_, target, false);
    return std::move(blueprint_);
}

} // namespace kiln::lattice
