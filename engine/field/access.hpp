#pragma once

#include <kiln/field.hpp>

#include "ir/kernel.hpp"

namespace kiln::field {

constexpr ir::Type type_of(Element element) {
    return element == Element::f64 ? ir::Type::f64 : (is_real(element) ? ir::Type::f32 : ir::Type::i64);
}

/// How a kernel reaches a contiguous array.
inline ir::Access access_to(Element element, ir::Axes axes, ir::Slot slot) {
    using Width = ir::Access::Width;
    constexpr std::array widths{Width::full, Width::full, Width::full,
                                Width::i32,  Width::u8,   Width::scaled_half};
    return {ir::Access::Kind::array,
            type_of(element),
            axes,
            true,
            slot,
            0,
            widths[static_cast<std::size_t>(element)]};
}

/// How it reaches any one of a field's components.
inline ir::Access access_to(const Field& field, ir::Axes axes, ir::Slot slot) {
    const SiteMap map = field.site_map();
    ir::Access access = access_to(field.element(), axes, slot);
    access.contiguous = map.step == 1 || map.jump != 0;
    if (map.jump != 0) access.tiles = map;
    return access;
}

} // namespace kiln::field
