#include "lattice/rules.hpp"

#include <cmath>

#include "lattice/curves.hpp"

namespace kiln::lattice {
namespace {

using ir::Value;
using Wall = Model::Wall;

/// Bouzidi's linear interpolation, within one cell: the population before the collision stands in for that
/// which the cell behind is about to send.
class Curve {
public:
    Curve(Cell& cell, int link)
        : code_(cell.sketch.kept_byte({curves_field, cell.model.twin_of(link)})),
          weight_(cell.sketch.real(code_ - half_way_code) * (1 / codes_a_weight)) {}

    /// `away` where no curve cuts the link.
    [[nodiscard]] Quantity blend(const Quantity& away, const Quantity& before,
                                 const Quantity& opposite) const {
        const Quantity second = choose(code_ > half_way_code, before, opposite);
        return choose(code_ != 0, away + Quantity::whole(abs(weight_)) * (second - away), away);
    }

    /// Of the wall's own term.
    [[nodiscard]] Quantity share() const {
        const Value is_beyond = (code_ != 0) & (code_ < half_way_code);
        return Quantity::whole(select(is_beyond, weight_ + 1, like(weight_, 1)));
    }

private:
    Value code_;
    Value weight_;
};

bool has_effect(const Cell& cell, const Wall& wall, int link) {
    return has_rule(wall.barrier) && cell.model.can_block(wall, link);
}
Value meets(Cell& cell, const Wall& wall, int link) { return cell.sketch.barrier(link) == wall.barrier; }

/// A sound wave that leaves has the density speed/c. An outlet that adds this to its own looks like more
/// fluid.
Quantity outflow(Cell& cell, const Wall& wall, int q, const Populations& after,
                 const Quantity& excess_speed) {
    const Model& model = cell.model;
    const Moments state = model.is_flow() ? cell.moments() : Moments{cell.moments().density, {}};
    Quantity density = cell.sample(wall, q).density;
    if (wall.is_absorbing)
        density = density + excess_speed / std::sqrt(model.descriptor.sound_speed_squared());
    Quantity back = cell.physics.anti_bounce_back(q, cell.populations(), after, state, density);
    if (!wall.face || !model.has_omega()) return back;
    Vector sideways = state.velocity;
    sideways[static_cast<int>(*wall.face) / 2] = 0;
    return back + cell.physics.outlet_friction(q, sideways, cell.fluid_omega());
}

Quantity scalar_outgoing(Cell& cell, int q) {
    const Model& model = cell.model;
    const int link = model.descriptor.size() + q;
    const int back = model.carrier.opposite(q);
    const Populations& after = cell.carried_after();
    Quantity result = after[q];
    for (const Wall& wall : model.walls) {
        if (!has_effect(cell, wall, link)) continue;
        Quantity returned = after[q];
        if (wall.scalar != nullptr) {
            const Quantity fixed = cell.sample_rounded(*wall.scalar, cell.meeting(wall, link));
            const Vector velocity = cell.sample(wall, link).velocity;
            const Quantity one_way = cell.scalar_equilibrium(q, fixed, velocity);
            const Quantity even = one_way + cell.scalar_equilibrium(back, fixed, velocity);
            returned = even - after[q];
            if (wall.is_curved()) {
                const Curve curve(cell, link);
                const Quantity blended = curve.blend(-after[q], -cell.carried()[q], after[back]);
                returned = blended + curve.share() * even;
            }
        } else if (wall.type == Boundary::Type::outlet) {
            returned = after[back];
        } else if (wall.flux == nullptr && wall.velocity[0] == nullptr) {
            continue;
        } else {
            if (wall.flux != nullptr) {
                Quantity flux = cell.sample_rounded(*wall.flux, cell.meeting(wall, link));
                if (wall.is_curved()) {
                    const Value code = cell.sketch.kept_byte({curves_field, link});
                    flux = choose(code != 0,
                                  flux * Quantity::whole(cell.sketch.real(code - 1) * (1 / codes_a_cosine)),
                                  flux);
                }
                returned = returned + flux;
            }
            // The fluid beside a moving wall crosses its steps, and takes its scalar along.
            const auto [x, y, z] = model.velocity(link);
            returned = returned - cell.scalar() * dot({x, y, z}, cell.sample(wall, link).velocity);
        }
        result = choose(meets(cell, wall, link), returned, result);
    }
    return result;
}

} // namespace

Quantity outward_speed(Cell& cell, const Vector& velocity) {
    Quantity speed;
    for (const Wall& wall : cell.model.walls) {
        if (!wall.is_absorbing || !wall.face) continue;
        Value is_beside = cell.sketch.builder.constant(ir::Type::boolean, 0);
        for (int q = 0; q < cell.model.descriptor.size(); ++q) {
            if (cell.model.can_block(wall, q)) is_beside = is_beside | meets(cell, wall, q);
        }
        const auto face = static_cast<int>(*wall.face);
        speed = speed + choose(is_beside, (face % 2 == 0 ? -1 : 1) * velocity[face / 2], 0);
    }
    return speed;
}

Populations outgoing(Cell& cell, const Populations& after) {
    const Model& model = cell.model;
    const Quantity mean_speed =
        model.relaxation ? Quantity::change(cell.sketch.population(model.scalar_end())) : 0;
    const Quantity excess_speed =
        model.relaxation ? outward_speed(cell, cell.moments().velocity) - mean_speed : 0;
    Populations all = cell.physics.each([&](int q) {
        const int back = model.opposite(q);
        const Quantity resting = model.has_curves && back != q
                                     ? Curve(cell, q).blend(after[q], cell.populations()[q], after[back])
                                     : after[q];
        Quantity result = resting;
        for (const Wall& wall : model.walls) {
            const bool is_outlet = wall.type == Boundary::Type::outlet;
            if (!has_effect(cell, wall, q) || (!is_outlet && wall.velocity[0] == nullptr)) continue;
            Quantity returned;
            if (is_outlet) {
                returned = outflow(cell, wall, q, after, excess_speed);
            } else {
                const Quantity push = cell.physics.wall_momentum(q, cell.sample(wall, q));
                returned = wall.is_curved() ? resting - Curve(cell, q).share() * push : after[q] - push;
            }
            result = choose(meets(cell, wall, q), returned, result);
        }
        return result;
    });
    for (int q = 0; q < model.scalar_end() - model.descriptor.size(); ++q)
        all.push_back(scalar_outgoing(cell, q));
    if (model.relaxation)
        all.push_back(mean_speed +
                      Quantity::whole(cell.sketch.rounded(cell.sketch.parameter(*model.relaxation))) *
                          excess_speed);
    return all;
}

// Momentum is counted relative to the wall, so that the force does not depend on the frame.
std::vector<Quantity> exchange_with(Cell& cell, const Wall& wall) {
    const Model& model = cell.model;
    Populations away = cell.collided();
    const Populations back = outgoing(cell, away);
    away.insert(away.end(), cell.carried_after().begin(), cell.carried_after().end());
    std::vector<Quantity> totals(8);
    for (int link = 0; link < model.scalar_end(); ++link) {
        if (!model.can_block(wall, link)) continue;
        const Value is_own = meets(cell, wall, link);
        const auto add = [&](std::size_t n, const Quantity& part) {
            totals[n] = totals[n] + choose(is_own, Quantity::change(cell.value(part)), 0);
        };
        const Quantity gained = back[link] - away[link];
        add(link < model.descriptor.size() ? 6 : 7, gained);
        if (link >= model.descriptor.size()) continue;
        const Quantity both =
            back[link] + away[link] - 2 * model.rest_density * model.descriptor.weight(link);
        const Vector velocity =
            wall.type == Boundary::Type::wall ? cell.sample(wall, link).velocity : Vector();
        const Quantity fraction = Quantity::whole(cell.meeting(wall, link).fraction);
        Vector force;
        Vector arm;
        for (int axis = 0; axis < 3; ++axis) {
            force[axis] = model.velocity(link)[axis] * both + velocity[axis] * gained;
            arm[axis] = Quantity::whole(cell.sketch.coordinate(axis)) + model.velocity(link)[axis] * fraction;
        }
        for (int axis = 0; axis < 3; ++axis) {
            const Quantity forward = arm[(axis + 1) % 3] * force[(axis + 2) % 3];
            add(axis, force[axis]);
            add(3 + axis, forward - arm[(axis + 2) % 3] * force[(axis + 1) % 3]);
        }
    }
    return totals;
}

} // namespace kiln::lattice
