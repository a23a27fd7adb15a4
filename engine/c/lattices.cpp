#include <algorithm>

#include "c/bridge.hpp"

using namespace kiln;
using namespace kiln::c;

struct kiln_lattice {
    Lattice object;
};

namespace {

std::optional<Expression> expression_of(const char* formula) {
    return formula != nullptr ? std::optional<Expression>(formula) : std::nullopt;
}

/// Nothing if no component is given, and otherwise zeros for the missing ones.
std::vector<Expression> vector_of(std::span<const char* const, 3> formulas, int dimensions) {
    if (std::ranges::count(formulas, nullptr) == 3) return {};
    std::vector<Expression> components;
    for (const char* const formula : formulas.first(formulas[2] != nullptr ? 3 : dimensions))
        components.push_back(expression_of(formula).value_or(0));
    return components;
}

LatticeOptions lattice_options_of(const kiln_lattice_options& from) {
    LatticeOptions options{.descriptor = text(from.descriptor, "descriptor"), .size = {}};
    const int dimensions = options.descriptor.dimensions();
    options.size.assign(from.size, from.size + (from.size[2] > 1 ? 3 : dimensions));
    std::ranges::transform(from.periodic, options.periodic.begin(), [](int flag) { return flag != 0; });
    options.precision = choice<Precision>(from.precision, 3, "precision");
    options.streaming = choice<Streaming>(from.streaming, 4, "streaming");
    options.fluid = {collision_from(from.collision != nullptr ? from.collision : "bgk"),
                     expression_of(from.omega),
                     expression_of(from.viscosity),
                     expression_of(from.omega_odd),
                     expression_of(from.smagorinsky),
                     vector_of(from.force, dimensions)};
    options.initial = {expression_of(from.initial_density).value_or(1),
                       vector_of(from.initial_velocity, dimensions)};
    for (const kiln_boundary& boundary : items(from.boundaries, from.boundary_count, "boundaries")) {
        options.boundaries.push_back(
            {choice<Boundary::Type>(boundary.type, 3, "boundaries[].type"),
             boundary.face != nullptr ? std::optional(face_from(boundary.face)) : std::nullopt,
             expression_of(boundary.where), vector_of(boundary.velocity, dimensions),
             expression_of(boundary.density)});
    }
    options.constants = constants_of(from.constants, from.constant_count);
    if (from.fields != nullptr) options.fields = from.fields->object;
    return options;
}

Functor checked(const kiln_lattice* lattice, const char* functor, void* stream) {
    Functor made = given(lattice, "lattice").object.make_functor(text(functor, "functor"));
    lattice->object.check({stream});
    return made;
}

} // namespace

kiln_status kiln_lattice_create(const kiln_engine* engine, const kiln_lattice_options* options,
                                kiln_lattice** lattice) {
    return create(lattice, "lattice", [&] {
        return Lattice(given(engine, "engine").object, lattice_options_of(given(options, "options")));
    });
}

void kiln_lattice_destroy(kiln_lattice* lattice) { delete lattice; }

kiln_status kiln_lattice_step(kiln_lattice* lattice, int64_t steps, void* stream) {
    return guarded([&] { given(lattice, "lattice").object.step(steps, {stream}); });
}

kiln_status kiln_lattice_time(const kiln_lattice* lattice, int64_t* time) {
    return guarded([&] { given(time, "time") = given(lattice, "lattice").object.time(); });
}

kiln_status kiln_lattice_set(kiln_lattice* lattice, const char* constant, double value) {
    return guarded([&] { given(lattice, "lattice").object.set(text(constant, "constant"), value); });
}

kiln_status kiln_lattice_modify(kiln_lattice* lattice, const char* formula, void* stream) {
    return guarded([&] {
        given(lattice, "lattice").object.make_operator(text(formula, "formula")).modify({}, {}, {stream});
    });
}

kiln_status kiln_lattice_read(const kiln_lattice* lattice, const char* functor, double* values, int64_t size,
                              void* stream) {
    return guarded([&] {
        const Functor reader = checked(lattice, functor, stream);
        const auto needed = static_cast<int64_t>(reader.output_count()) * lattice->object.cell_count();
        if (size != needed) refuse("the functor gives {} values, but there is room for {}", needed, size);
        double* const first = &given(values, "values");
        std::ranges::copy(reader.values({}, {stream}), first);
    });
}

kiln_status kiln_lattice_evaluate(const kiln_lattice* lattice, const char* functor,
                                  const char* const* outputs, int output_count, void* stream) {
    return guarded([&] {
        checked(lattice, functor, stream).evaluate(names_of(outputs, output_count, "outputs"), {}, {stream});
    });
}

kiln_status kiln_lattice_reduce(const kiln_lattice* lattice, const char* functor, int reduction,
                                kiln_reduced* results, int result_count, void* stream) {
    return guarded([&] {
        give(checked(lattice, functor, stream).reduce(reduction_of(reduction), {}, {stream}), results,
             result_count);
    });
}
