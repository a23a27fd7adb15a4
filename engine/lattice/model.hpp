#pragma once

#include <deque>

#include <kiln/lattice_options.hpp>

#include "ir/links.hpp"
#include "ir/type.hpp"
#include "lattice/script.hpp"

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
    /// "(x, y, z)"
    [[nodiscard]] std::string place_of(Int site) const;
    [[nodiscard]] bool can_block(const Wall& wall, int link) const;
    [[nodiscard]] bool geometry_uses(Int parameter) const;
    [[nodiscard]] bool has_omega() const { return omega != nullptr || viscosity != nullptr; }
    /// Whether a script treats the populations as a flow, with a positive density and a velocity below 1.
    [[nodiscard]] bool is_flow(const Script* script = nullptr) const;
    /// Refuses a script that names a rate which the options do not give.
    void check_rates(const Script& script) const;

    Descriptor descriptor;
    Precision precision;
    std::array<Int, 3> size{1, 1, 1};        ///< Along x, y and z.
    std::array<int, 3> memory_axis{0, 1, 2}; ///< Of x, y and z.
    Int cells = 1;
    bool in_place = true;
    bool has_solids = false;
    bool moves = false; ///< The geometry depends on the time.

    std::vector<double> parameters{0}; ///< The time, and then the constants and the plain numbers.
    std::map<std::string, Int, std::less<>> constants;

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
    std::vector<Limit> limits;

private:
    void read_box(const LatticeOptions& options);
    void read_fluid(const Fluid& fluid, const Names& names);
    void read_boundaries(const LatticeOptions& options, const Names& names);
    void number_barriers();
    void list_limits();
    const Script* read(std::string key, const std::optional<Expression>& expression, Scope scope,
                       const Names& names);
    Scripts read(const std::string& key, const std::vector<Expression>& vector, Scope scope,
                 const Names& names);

    std::deque<Script> scripts_;
    std::array<bool, 3> periodic_{};
    std::array<std::optional<std::size_t>, 6> wall_at_face_;
};

} // namespace kiln::lattice
