// What defines a lattice. The members have the names of a case file's keys, and errors name them so.
#pragma once

#include <optional>

#include <kiln/descriptor.hpp>
#include <kiln/registry.hpp>

namespace kiln {

/// A number, or a formula of x, y, z, t, the lattice's constants and its fields. A number is an argument of
/// the kernels, so another value compiles nothing.
struct Expression {
    std::variant<double, std::string> value;

    template <class T>
        requires std::is_arithmetic_v<T>
    Expression(T number) : value(static_cast<double>(number)) {}
    Expression(const char* formula) : value(formula) {}
    Expression(std::string formula) : value(std::move(formula)) {}
};

enum class Collision : std::uint8_t { bgk, trt, regularized, cumulant };

constexpr std::array<std::string_view, 4> collision_names{"bgk", "trt", "regularized", "cumulant"};

/// The collision by this name, or else the text as a formula.
KILN_API std::variant<Collision, std::string> collision_from(std::string_view text);

struct Fluid {
    /// Built in, or a formula for one direction such as "f + omega*(feq - f)".
    std::variant<Collision, std::string> collision = Collision::bgk;
    std::optional<Expression> omega = {}; ///< The relaxation rate. Give it or the viscosity.
    std::optional<Expression> viscosity = {};
    std::optional<Expression> omega_odd = {};   ///< For trt. If unset, the magic parameter is 3/16.
    std::optional<Expression> smagorinsky = {}; ///< The subgrid model's constant.
    std::vector<Expression> force = {};         ///< Per volume, with a component for each axis.
};

/// The physical state at step 0.
struct InitialState {
    std::optional<Expression> density = {}; ///< That at rest, unless this or the pressure is given.
    std::vector<Expression> velocity = {};
    std::optional<Expression> pressure = {}; ///< Above that at rest.
};

enum class Face : std::uint8_t { x_low, x_high, y_low, y_high, z_low, z_high };

constexpr std::array<std::string_view, 6> face_names{"x-", "x+", "y-", "y+", "z-", "z+"};

/// Throws an Error for any other name.
KILN_API Face face_from(std::string_view name);

/// A surface of triangles, which should be closed.
struct Mesh {
    using Point = std::array<double, 3>;

    std::vector<std::array<Point, 3>> triangles;
    bool holds_fluid = false; ///< The solid is outside it.
};

/// It lies on a face of the box, half a cell beyond the last ones, or around solid cells. Give one of `face`,
/// `where`, `distance` and `mesh`. Its values are sampled where a link meets it, and may also use the fluid
/// cell's rho, pressure, ux, uy, uz and scalar.
struct Boundary {
    enum class Type : std::uint8_t { wall, inlet, outlet, slip };

    Type type = Type::wall;
    std::optional<Face> face = {};
    std::optional<Expression> where =
        {}; ///< The cells where this is not zero are solid, with walls in steps.
    std::vector<Expression> velocity = {};  ///< Of a moving wall or an inlet.
    std::optional<Expression> density = {}; ///< That at rest, unless this or the pressure is given.
    std::optional<Expression> pressure = {};
    std::optional<Expression> distance = {}; ///< To a curved wall, and negative in the solid.
    std::shared_ptr<const Mesh> mesh = {};   ///< A curved wall too.
    std::string name = {};                   ///< For Lattice::load.
    bool absorbing =
        false; ///< An outlet on a face lets sound leave, and keeps its pressure only in the mean.
    std::optional<Expression> scalar = {}; ///< Its fixed value. An inlet's is the reference if unset.
    std::optional<Expression> flux = {}; ///< Of the scalar into the fluid, per area of a wall. Zero if unset.
};

/// A zone that draws the flow towards a given state, and so swallows sound and vortices.
struct Sponge {
    Expression strength; ///< A rate: zero outside the zone, and below one a step.
    std::vector<Expression> velocity;
    std::optional<Expression> density = {};
    std::optional<Expression> pressure = {};
};

/// Heat or a concentration, which the flow carries on a D2Q5 or D3Q7 lattice of its own.
struct Scalar {
    Expression diffusivity;
    std::string name = "T"; ///< In formulas.
    /// The lattice holds the departure from this, so it should lie among the scalar's values.
    double reference = 0;
    std::optional<Expression> initial = {}; ///< The reference if unset.
    std::vector<Expression> buoyancy = {};  ///< The acceleration for each unit above the reference.
    std::optional<Expression> source = {};  ///< What is added in a unit of time.
};

/// What the lattice's units are in those of its formulas, meshes, functors and loads.
struct Units {
    double length = 1;                 ///< Of a cell.
    double time = 1;                   ///< Of a step.
    double density = 1;                ///< At rest.
    std::array<double, 3> origin = {}; ///< The centre of the first cell.

    bool operator==(const Units&) const = default;
};

enum class Precision : std::uint8_t {
    f64,
    f32,
    f16, ///< Computes as f32, and stores a ScaledHalf that is rounded up or down by chance.
};

constexpr std::string_view name_of(Precision precision) {
    return std::array{"f64", "f32", "f16"}[static_cast<std::size_t>(precision)];
}

enum class Streaming : std::uint8_t {
    automatic, ///< The fastest that fits in memory. AB if the geometry moves.
    aa,        ///< In place, one step a pass.
    ab,        ///< From one buffer to another.
    multistep, ///< Several steps a pass: on a GPU with spare memory, and on the host in place.
};

/// How cells are numbered, in the populations and in every field.
enum class IndexOrder : std::uint8_t { x_fastest, x_slowest };

struct LatticeOptions {
    Descriptor descriptor;
    std::vector<std::int64_t> size;    ///< Cells along x, y and, in three dimensions, z.
    std::array<bool, 3> periodic = {}; ///< Any other face is a resting wall, unless it has a boundary.
    Precision precision = Precision::f64;
    Streaming streaming = Streaming::automatic;
    Fluid fluid = {};
    InitialState initial = {};
    std::vector<Boundary> boundaries = {}; ///< Where regions overlap, the later one counts.
    std::vector<Constant> constants = {};

    std::vector<Sponge> sponges = {};
    std::optional<Scalar> scalar = {};
    Units units = {};

    IndexOrder order = IndexOrder::x_fastest;
    std::optional<Layout> layout = {}; ///< Of the populations. If unset, padded SoA.
    /// The caller's memory for the populations, in place of `layout`: one field for AA and two for AB.
    std::vector<Field> storage = {};
    /// On a GPU, the most memory that several steps a pass may take beyond AA's. If unset, 3/5 of what is
    /// free.
    std::optional<std::int64_t> spare_bytes = {};
    /// The fields that formulas may name. If unset, the lattice starts with an empty registry.
    std::optional<Registry> fields = {};
};

} // namespace kiln
