#include "lattice/geometry.hpp"

#include <cmath>

#include "lattice/curves.hpp"

namespace kiln::lattice {
namespace {

using ir::Type;
using ir::Value;

Value distance_at(Cell& cell, const Model::Wall& wall, int link, Value fraction) {
    return cell.value(cell.sample(*wall.distance, Along{link, fraction}));
}

/// For a value from 0 to 255: at 2^52, a double's last bits are its units.
Value truncated(Value real) { return as_integer(call(ir::Op::floor, real) + 0x1p52) & 255; }

/// Two steps of the false position. A solid that the distance does not account for, as across a periodic
/// face, is half-way.
Value cut_fraction(Cell& cell, const Model::Wall& wall, int link) {
    const Value here = cell.value(cell.sample(*wall.distance));
    const Value there = distance_at(cell, wall, link, like(here, 1));
    const Value guess = here / (here - there);
    const Value left = distance_at(cell, wall, link, guess);
    const Value beyond = guess + (like(here, 1) - guess) * (left / (left - there));
    const Value refined = select(left > 0, beyond, guess * (here / (here - left)));
    const Value is_sound = (there <= 0) & (refined >= 0) & (refined <= 1);
    return select(is_sound, refined, like(here, 0.5));
}

/// Between one of the scalar's links and the wall's normal.
Value cosine(Cell& cell, const Model::Wall& wall, int link) {
    const auto rise = [&](int along) {
        const Value ahead = distance_at(cell, wall, along, cell.value(1));
        return ahead - distance_at(cell, wall, along, cell.value(-1));
    };
    Value square = cell.value(0);
    for (int other = cell.model.descriptor.size(); other < cell.model.link_count(); ++other) {
        if (cell.model.opposite(other) > other) square = square + rise(other) * rise(other);
    }
    const Value cut = cut_fraction(cell, wall, link);
    const Value before = distance_at(cell, wall, link, cut - 0.5);
    const Value ratio =
        abs(before - distance_at(cell, wall, link, cut + 0.5)) * 2 / call(ir::Op::sqrt, square);
    return select(ratio <= 1, ratio, like(ratio, 1));
}

} // namespace

void mark_solids(Cell& cell) {
    cell.sketch.links.has_flags = false;
    Value flag = cell.sketch.builder.constant(Type::i64, near_solid);
    for (const Model::Wall& wall : cell.model.walls) {
        if (wall.face) continue;
        const Value is_inside = wall.mesh != 0 ? cell.sketch.kept_byte({meshes_field, 0}) == wall.mesh
                                : wall.where != nullptr
                                    ? cast(cell.value(cell.sample(*wall.where)), Type::boolean)
                                    : cell.value(cell.sample(*wall.distance)) <= 0;
        flag = select(is_inside, like(flag, wall.barrier), flag);
    }
    cell.sketch.set_flag(flag);
}

void mark_neighbours(Cell& cell) {
    Sketch& sketch = cell.sketch;
    // Faces need no mark. One that a solid beyond a face causes does no harm.
    for (unsigned& face : sketch.links.faces) face = face == mirror_face ? face : 0;
    sketch.links.sees_plain_barriers = true;
    Value barriers = sketch.barrier(0);
    for (int link = 1; link < cell.model.link_count(); ++link) barriers = barriers | sketch.barrier(link);
    const Value is_near = barriers != 0;
    const Value mark = like(barriers, near_solid);
    sketch.set_flag(select(is_near, mark, like(barriers, 0)));
}

void mark_curves(Cell& cell) {
    const Model& model = cell.model;
    for (int link = 0; link < model.link_count(); ++link) {
        if (model.opposite(link) == link) continue;
        Value code = cell.sketch.builder.constant(Type::i64, 0);
        for (const Model::Wall& wall : model.walls) {
            if (!wall.is_curved()) continue;
            const Value own = wall.mesh != 0 ? cell.sketch.kept_byte({curves_field, link})
                                             : truncated(model.twin_of(link) == link
                                                             ? curve_code(cut_fraction(cell, wall, link))
                                                             : cosine_code(cosine(cell, wall, link)));
            code = select(cell.sketch.barrier(link) == wall.barrier, own, code);
        }
        cell.sketch.set_curve(link, code);
    }
}

// Between two cells, a sheet lies where their distances to it are in proportion. The distance has a sharper
// dip there than on a link that cuts a right-angled edge or grazes a body.
Measure thin_parts(const Model::Wall& wall) {
    return [&wall](Cell& cell) {
        const Value here = cell.value(cell.sample(*wall.distance));
        const Value length = cell.sketch.parameter(cell.model.cell_length);
        Value is_thin = cell.sketch.builder.constant(Type::boolean, 0);
        for (int link = 0; link < cell.model.descriptor.size(); ++link) {
            if (cell.model.opposite(link) <= link) continue;
            const auto [x, y, z] = cell.model.velocity(link);
            const Value there = distance_at(cell, wall, link, like(here, 1));
            const Value between = distance_at(cell, wall, link, here / (here + there));
            const Value dip = here + there - between * 2;
            is_thin = is_thin | ((there > 0) & (between < 0) & (dip > length * (0.72 * std::hypot(x, y, z))));
        }
        const Value mark = select(is_thin, like(here, not_a_number()), like(here, 0));
        return std::vector{Quantity::whole(select(here < length * 2, mark, like(here, 0)))};
    };
}

} // namespace kiln::lattice
