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
    Expression density = 1;
    std::vector<Expression> velocity = {};
};

enum class Face : std::uint8_t { x_low, x_high, y_low, y_high, z_low, z_high };

constexpr std::array<std::string_view, 6> face_names{"x-", "x+", "y-", "y+", "z-", "z+"};

/// Throws an Error for any other name.
KILN_API Face face_from(std::string_view name);

/// It lies half-way between a fluid cell and a face of the box, or a solid cell. Its values are sampled
/// there, and may also use the fluid cell's rho, ux, uy and uz.
struct Boundary {
    enum class Type : std::uint8_t { wall, inlet, outlet };

    Type type = Type::wall;
    std::optional<Face> face = {};
    std::optional<Expression> where = {}; ///< In place of a face: the cells where this is not zero are solid.
    std::vector<Expression> velocity = {};  ///< Of a moving wall or an inlet.
    std::optional<Expression> density = {}; ///< 1 if unset.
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
