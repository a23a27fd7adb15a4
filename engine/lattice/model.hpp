#pragma once

#include <deque>

#include <kiln/lattice_options.hpp>

#include "ir/links.hpp"
#include "ir/type.hpp"
#include "lattice/units.hpp"

namespace kiln::lattice {

/// A lattice's options, checked and parsed. Scripts that are not given are null.
class Model {
public:
    /// Throws an Error that starts with the option's name.
    Model(const LatticeOptions& options, const field::Catalogue& fields);
    Model(const Model&) = delete;
    Model& operator=(const Model&) = delete;

    using Scripts = std::array<const Script*, 3>;

    struct Wall {
        std::string key;
        Boundary::Type type;
        std::optional<Face> face;
        unsigned barrier = plain_barrier;
        const Script* where = nullptr;
        Scripts velocity = {};
        const Script* density = nullptr;
        const Script* distance = nullptr;
        unsigned mesh = 0; ///< Its number among the meshes, from 1.
        std::string name = {};
        bool is_absorbing = false;
        const Script* scalar = nullptr; ///< Less the reference.
        const Script* flux = nullptr;

        [[nodiscard]] bool is_curved() const { return distance != nullptr || mesh != 0; }
    };

    struct Zone {
        const Script* strength;
        const Script* density;
        Scripts velocity;
    };

    /// The scalar. Its links follow the flow's.
    struct Carried {
        std::string name;

        const Script* diffusivity;
        const Script* initial; ///< Less the reference.
        const Script* source;
        Scripts buoyancy;
    };

    /// A value must lie strictly between `low` and `high`.
    struct Limit {
        const Script* script;
        double low;
        double high;
        std::string_view need;
        bool is_initial = false;
    };

    /// With the axes in the order of memory.
    [[nodiscard]] ir::Links links() const;
    [[nodiscard]] std::vector<std::int64_t> extents() const;
    /// "(x, y, z)", and where that is if there are units.
    [[nodiscard]] std::string place_of(Int site) const;
    [[nodiscard]] std::array<Int, 3> indices_of(Int site) const;
    /// The flow's links come first, and then the scalar's. One more, which rests, holds the absorbing
    /// outlets' mean speed.
    [[nodiscard]] int scalar_end() const { return descriptor.size() + (scalar ? carrier.size() : 0); }
    [[nodiscard]] int link_count() const { return scalar_end() + (relaxation ? 1 : 0); }
    [[nodiscard]] const std::array<int, 3>& velocity(int link) const;
    [[nodiscard]] int opposite(int link) const;
    /// The first link with the same velocity.
    [[nodiscard]] int twin_of(int link) const;
    [[nodiscard]] unsigned face_barrier(int face) const;
    [[nodiscard]] bool can_block(const Wall& wall, int link) const;
    [[nodiscard]] bool geometry_uses(Int parameter) const;
    [[nodiscard]] bool has_omega() const { return omega != nullptr || viscosity != nullptr; }
    /// Whether a script treats the populations as a flow, with a positive density and a velocity below 1.
    [[nodiscard]] bool is_flow(const Script* script = nullptr) const;
    /// Refuses a script that names a rate which the options do not give.
    void check_rates(const Script& script) const;

    Descriptor descriptor;
    Descriptor carrier; ///< The scalar's, if there is one.
    Precision precision;
    std::array<Int, 3> size{1, 1, 1};        ///< Along x, y and z.
    std::array<int, 3> memory_axis{0, 1, 2}; ///< Of x, y and z.
    Int cells = 1;
    bool in_place = true;
    bool has_solids = false;
    bool has_curves = false;
    bool moves = false; ///< The geometry depends on the time.

    std::vector<double> parameters{0}; ///< The time, and then the constants and the plain numbers.
    std::map<std::string, Int, std::less<>> constants;

    Units units;
    Converter converter;
    Int cell_length = add_parameter(units.length);

    Collision collision = Collision::bgk;
    const Script* typed_collision = nullptr;
    double rest_density = 1; ///< Populations are stored less their share of it. A scalar's is 0.
    const Script* omega = nullptr;
    const Script* viscosity = nullptr;
    const Script* omega_odd = nullptr;
    const Script* smagorinsky = nullptr;
    Scripts force = {};
    const Script* initial_density = nullptr;
    Scripts initial_velocity = {};
    std::vector<Wall> walls;
    std::vector<Zone> sponges;
    std::optional<Carried> scalar;
    Int reference = 0;             ///< The parameter that holds the scalar's.
    std::optional<Int> relaxation; ///< The parameter by which that mean follows the speed.
    std::vector<Limit> limits;

private:
    void read_box(const LatticeOptions& options);
    void read_fluid(const Fluid& fluid, const Names& names);
    void read_boundaries(const LatticeOptions& options, const Names& names);
    void read_boundary(const Boundary& boundary, const std::string& key, const Names& names);
    void check_boundary(const Boundary& boundary, const std::string& key) const;
    void read_scalar(const Scalar& given, const Names& names);
    void number_barriers();
    void list_limits();
    [[nodiscard]] int mirrored(int link, unsigned axes) const;
    /// What makes a lattice's value of one with these powers of length, time and density.
    [[nodiscard]] Conversion from(int length, int time, int density = 0) const;
    Int add_parameter(double value);
    const Script* read(std::string key, const std::optional<Expression>& expression, Scope scope,
                       const Names& names, Conversion conversion = {});
    Scripts read(const std::string& key, const std::vector<Expression>& vector, Scope scope,
                 const Names& names, Conversion conversion);
    /// The density that either of them gives. `key` is their table's.
    const Script* read_density(const std::string& key, const std::optional<Expression>& density,
                               const std::optional<Expression>& pressure, Scope scope, const Names& names);

    std::deque<Script> scripts_;
    std::array<bool, 3> periodic_{};
    std::array<std::optional<std::size_t>, 6> wall_at_face_;
};

} // namespace kiln::lattice
