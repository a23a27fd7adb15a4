#pragma once

#include "ir/builder.hpp"
#include "ir/passes.hpp"
#include "lattice/model.hpp"

namespace kiln::lattice {

/// Where a kernel finds the state, and where it streams to.
///
/// A population is either at home, in its own cell and column, or across: in the cell that it came from, in
/// the opposite column. One whose link is blocked is at home either way.
enum class Phase : std::uint8_t {
    tick,        ///< From home to across, which moves nothing between cells.
    tock,        ///< From across to home, in the very places that it reads.
    two_buffers, ///< From home to home in the other buffer.
    several, ///< From where the launch says, by way of several steps. Tiles end across in the other buffer.
    at_home, ///< Nothing streams.
    either,  ///< Nothing streams, and the launch says where the state is.
};

struct Component {
    std::string field;
    Int number;

    bool operator==(const Component&) const = default;
};

struct FieldUse {
    Component component;
    ir::Access access;
    bool is_written = false;
    bool is_kept = false; ///< The lattice's own, and not the registry's.
};

// The fields that a lattice keeps for itself.
inline const std::string curves_field = "curves"; ///< A byte for each link; see curves.hpp.
inline const std::string meshes_field = "meshes"; ///< The number of the mesh that a cell is solid by, or 0.
inline const std::string moment_field = "moment"; ///< The one that a gradient is being taken of.
inline std::string gradient_field(Int number) { return "gradient" + std::to_string(number); }

/// How a kernel reaches a component of `field` at a cell's own site.
ir::Access own_access(const Field& field, ir::Slot slot);

/// The populations' columns have the first slots after cell_slot's, and then those of the other buffer.
constexpr ir::Slot first_column = cell_slot::end;

/// A lowered kernel, and what its further slots take. Its prologue's inputs are the model's parameters, and
/// then a routine's constants.
struct Blueprint {
    ir::Plan plan;
    std::vector<FieldUse> fields;
    std::vector<ir::Slot> packed; ///< An array of doubles each, by position.
};

/// A kernel over a lattice's cells while it is built. All reals are doubles, and populations are differences
/// from their weights. Axes are x, y and z, in whichever order memory has them.
class Sketch {
public:
    /// Results that are `put` go to `targets`, and are packed if there are none.
    Sketch(const Model& lattice, const Field& populations, const field::Catalogue& fields, Phase phase,
           std::span<const Component> targets);

    ir::Value population(int q);
    ir::Value coordinate(int axis);
    ir::Value parameter(Int number);
    ir::Value field(const Component& component);
    /// Of a field that the lattice keeps: a byte as an integer, or a real.
    ir::Value kept_byte(const Component& component);
    ir::Value kept_real(const std::string& name);
    /// A double by the cell's position in the launch.
    ir::Value take();
    ir::Value barrier(int q);
    ir::Value flag();

    /// Sends a population along link q. If that is blocked, it arrives in this cell as the opposite one.
    void stream(int q, ir::Value value);
    void replace(int q, ir::Value value);
    void put(ir::Value value);
    void set_flag(ir::Value value);
    void set_curve(int link, ir::Value code);
    void keep_real(const std::string& name, ir::Value value);
    void fail_unless(ir::Value condition);

    /// Rounds to the precision that the kernel computes in.
    [[nodiscard]] ir::Value rounded(ir::Value value) const;
    /// The same for an integer.
    [[nodiscard]] ir::Value real(ir::Value integer) const;
    /// From here on, what depends on the populations is computed in their precision.
    void use_lattice_precision() { narrows_ = model.precision != Precision::f64; }

    [[nodiscard]] Blueprint finish(ir::Target target) &&;

    const Model& model;
    ir::Builder builder;
    ir::Links links;

private:
    ir::Value read(const ir::Access& access);
    void write(const ir::Access& access, ir::Value value);
    [[nodiscard]] ir::Access place(int q, bool is_across, ir::Slot columns) const;
    [[nodiscard]] ir::Access passing(int q) const;
    ir::Value index(int axis);
    ir::Value chance();
    FieldUse& use(const Component& component);
    ir::Access kept(const Component& component, ir::Access form);
    ir::Access kept(const std::string& name);

    const Field& populations_;
    const field::Catalogue& catalogue_;
    Phase phase_;
    std::span<const Component> targets_;
    bool narrows_ = false;
    ir::Slot next_slot_;
    ir::Kernel kernel_;
    std::map<std::tuple<ir::Access::Kind, ir::Slot, unsigned, ir::Axes>, std::size_t> inputs_;
    std::vector<ir::Value> results_;
    std::optional<ir::Value> is_sound_;
    Blueprint blueprint_;
};

} // namespace kiln::lattice
