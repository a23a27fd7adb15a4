#pragma once

#include "lattice/physics.hpp"
#include "lattice/sketch.hpp"

namespace kiln::lattice {

/// A point on a link.
struct Along {
    int link;
    ir::Value fraction;
};

/// The physical values of one cell of a sketch. Each is built when it is first asked for.
class Cell {
public:
    explicit Cell(Sketch& kernel)
        : sketch(kernel), model(kernel.model),
          physics(kernel.model.descriptor, kernel.builder,
                  [&kernel](ir::Value value) { return kernel.rounded(value); }) {}

    [[nodiscard]] ir::Value value(const Quantity& quantity) { return quantity.value(sketch.builder); }
    /// What is stored of population q.
    [[nodiscard]] ir::Value stored(int q, const Quantity& population) {
        return value(population - at_rest(q));
    }
    /// A density as the one at rest and a change, in the kernel's precision.
    [[nodiscard]] Quantity as_density(const Quantity& density) {
        return model.rest_density + Quantity::change(sketch.rounded(value(density - model.rest_density)));
    }

    const Populations& populations();
    /// Takes the cell to be at rest, so that nothing reads its populations.
    void assume_rest();
    const Moments& moments();
    const Vector& force();
    const Quantity& omega(); ///< With the subgrid model's part.
    Quantity fluid_omega();
    Quantity omega_odd();
    const Populations& collided();
    ir::Value is_solid();

    /// The scalar's populations, and their sum, which is its departure from the reference.
    const Populations& carried();
    const Quantity& scalar();
    void assume_scalar(const Quantity& departure) { scalar_ = departure; }
    const Populations& carried_after();
    /// The scalar's equilibrium in one of its own directions.
    Quantity scalar_equilibrium(int q, const Quantity& departure, const Vector& velocity);

    /// Where a link meets a boundary.
    Along meeting(const Model::Wall& wall, int link);
    /// A script with one result, at the cell or on a link.
    Quantity sample(const Script& script, std::optional<Along> along = {});
    Vector sample(const Model::Scripts& components, std::optional<Along> along = {});
    /// The same in the kernel's precision.
    Quantity sample_rounded(const Script& script, std::optional<Along> along = {}) {
        return Quantity::change(sketch.rounded(value(sample(script, along))));
    }
    /// The density and the velocity that a boundary prescribes.
    Moments sample(const Model::Wall& wall, std::optional<int> link = {});

    Sketch& sketch;
    const Model& model;
    const Physics physics;

private:
    [[nodiscard]] double at_rest(int q) const {
        return q < model.descriptor.size() ? model.rest_density * model.descriptor.weight(q) : 0;
    }
    [[nodiscard]] Populations collide(const Populations& f);
    [[nodiscard]] Populations damped(Populations after);

    std::optional<Populations> populations_;
    std::optional<Moments> moments_;
    std::optional<Vector> force_;
    std::optional<Quantity> omega_;
    std::optional<Populations> collided_;
    std::optional<Populations> carried_;
    std::optional<Quantity> scalar_;
    std::optional<Populations> carried_after_;
};

} // namespace kiln::lattice
