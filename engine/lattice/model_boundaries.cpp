// A Model's boundaries and links.
#include <algorithm>
#include <utility>

#include "lattice/model.hpp"
#include "runtime/refuse.hpp"

namespace kiln::lattice {
namespace {

using Type = Boundary::Type;

constexpr std::size_t max_boundaries = 4096;
constexpr std::size_t max_rules = 120;

// Over the box's length. It reflects 3% of a wave that is as long as the box.
constexpr double outlet_relaxation = 0.25;

} // namespace

void Model::read_boundaries(const LatticeOptions& options, const Names& names) {
    if (options.boundaries.size() > max_boundaries)
        refuse("boundary: there may be {} boundaries, not {}", max_boundaries, options.boundaries.size());
    for (const Boundary& boundary : options.boundaries) {
        const std::string key = fmt::format("boundary[{}]", walls.size());
        check_boundary(boundary, key);
        read_boundary(boundary, key, names);
    }
    number_barriers();
}

void Model::check_boundary(const Boundary& boundary, const std::string& key) const {
    const std::array<bool, 4> places{boundary.face.has_value(), boundary.where.has_value(),
                                     boundary.distance.has_value(), boundary.mesh != nullptr};
    if (std::ranges::count(places, true) != 1)
        refuse("{}: give either face or where, or for a curved wall distance or a mesh", key);
    if (boundary.type == Type::inlet && boundary.velocity.empty())
        refuse("{}: an inlet needs a velocity", key);
    if (boundary.type == Type::outlet && !boundary.velocity.empty())
        refuse("{}.velocity: an outlet takes a density, and no velocity", key);
    if (boundary.type == Type::outlet && (boundary.distance || boundary.mesh))
        refuse("{}: an outlet cannot be curved; give face or where", key);
    if (boundary.absorbing && (boundary.type != Type::outlet || !boundary.face || !is_flow()))
        refuse("{}.absorbing: only a flow's outlet on a face can absorb", key);
    if (boundary.absorbing && precision == Precision::f16)
        refuse("{}.absorbing: f16 cannot hold its mean speed; use f32, or a sponge", key);
    if (boundary.type == Type::slip &&
        (!boundary.face || !boundary.velocity.empty() || boundary.density || boundary.pressure ||
         boundary.scalar || boundary.flux || !boundary.name.empty()))
        refuse("{}: a slip or symmetry boundary takes a face, and nothing else", key);
    if ((boundary.scalar || boundary.flux) && !scalar)
        refuse("{}.{}: the lattice has no scalar", key, boundary.flux ? "flux" : "scalar");
    if (boundary.flux && (boundary.scalar || boundary.type != Type::wall))
        refuse("{}.flux: only a wall without a fixed value takes a flux", key);
    if (!boundary.name.empty() && std::ranges::count(walls, boundary.name, &Wall::name) > 0)
        refuse("{}.name: another boundary is named '{:.64}'", key, boundary.name);
    if (!boundary.face) return;
    const auto face = static_cast<std::size_t>(*boundary.face);
    if (std::cmp_greater_equal(face / 2, descriptor.dimensions()))
        refuse("{}.face: {} has no z axis", key, descriptor.name());
    if (periodic_[face / 2])
        refuse("{}.face: the box is periodic along {}, so it has no face there", key, "xyz"[face / 2]);
    if (const auto earlier = wall_at_face_[face])
        refuse("{}.face: boundary[{}] is on that face already", key, *earlier);
    for (int q = 0; q < descriptor.size() && boundary.type == Type::slip; ++q) {
        const int image = mirrored(q, 1U << face / 2);
        if (image < 0 || descriptor.weight(image) != descriptor.weight(q))
            refuse("{}: the descriptor is not symmetric about that face", key);
    }
}

void Model::read_boundary(const Boundary& boundary, const std::string& key, const Names& names) {
    Wall wall{key,
              boundary.type,
              boundary.face,
              plain_barrier,
              read(key + ".where", boundary.where, Scope::place, names),
              read(key + ".velocity", boundary.velocity, Scope::boundary, names, from(1, -1)),
              read_density(key, boundary.density, boundary.pressure, Scope::boundary, names),
              read(key + ".distance", boundary.distance, Scope::place, names)};
    wall.name = boundary.name;
    if (boundary.mesh)
        wall.mesh = 1 + std::ranges::count_if(walls, [](const Wall& other) { return other.mesh != 0; });
    if (boundary.face) wall_at_face_[static_cast<std::size_t>(*boundary.face)] = walls.size();
    wall.is_absorbing = boundary.absorbing;
    if (boundary.face && boundary.absorbing) {
        const Int number = relaxation ? *relaxation : relaxation.emplace(add_parameter(1));
        parameters[number] = std::min(
            parameters[number],
            outlet_relaxation / static_cast<double>(size[static_cast<std::size_t>(*boundary.face) / 2]));
    }
    if (scalar) {
        const double usual = parameters[reference];
        wall.scalar = read(key + ".scalar",
                           boundary.type == Type::inlet ? boundary.scalar.value_or(usual) : boundary.scalar,
                           Scope::boundary, names, {1, -usual});
        wall.flux = read(key + ".flux", boundary.flux, Scope::boundary, names, from(1, -1));
    }
    has_solids = has_solids || !boundary.face;
    has_curves = has_curves || wall.is_curved();
    walls.push_back(std::move(wall));
}

// A link through an edge of the box meets the greater barrier. So an inlet keeps its whole flux, a lid
// conserves mass in each cell, and an outlet does not leak through the walls beside it.
void Model::number_barriers() {
    const auto rank_of = [](const Wall& wall) {
        if (wall.type != Type::wall)
            return wall.type == Type::outlet ? 0 : (wall.type == Type::inlet ? 3 : -1);
        if (wall.velocity[0] != nullptr) return 2;
        return wall.is_curved() || !wall.name.empty() || wall.scalar != nullptr || wall.flux != nullptr ? 1
                                                                                                        : -1;
    };
    std::size_t rules = 0;
    for (int rank = 0; rank <= 3; ++rank) {
        for (Wall& wall : walls) {
            if (rank_of(wall) != rank) continue;
            if (++rules > max_rules)
                refuse("{}: there may be {} inlets, outlets and moving walls in all, with the curved, named "
                       "and heated ones",
                       wall.key, max_rules);
            wall.barrier = static_cast<unsigned>(rules) + (rank == 0 ? 0 : plain_barrier);
        }
    }
}

const std::array<int, 3>& Model::velocity(int link) const {
    if (link == scalar_end()) return carrier.velocity(0);
    return link >= descriptor.size() ? carrier.velocity(link - descriptor.size()) : descriptor.velocity(link);
}

int Model::opposite(int link) const {
    if (link == scalar_end()) return link;
    const int first = descriptor.size();
    return link >= first ? first + carrier.opposite(link - first) : descriptor.opposite(link);
}

int Model::twin_of(int link) const {
    int twin = 0;
    while (velocity(twin) != velocity(link)) ++twin;
    return twin;
}

// Negative if there is none.
int Model::mirrored(int link, unsigned axes) const {
    std::array<int, 3> image = velocity(link);
    for (int axis = 0; axis < 3; ++axis) image[axis] *= (axes >> axis & 1) != 0 ? -1 : 1;
    if (image == velocity(link)) return link;
    for (int other = link < descriptor.size() ? 0 : descriptor.size(); other < link_count(); ++other) {
        if (velocity(other) == image && (other < descriptor.size()) == (link < descriptor.size()))
            return other;
    }
    return -1;
}

unsigned Model::face_barrier(int face) const {
    const std::optional<std::size_t> wall = wall_at_face_[face];
    if (!wall) return periodic_[face / 2] ? 0 : plain_barrier;
    return walls[*wall].type == Type::slip ? mirror_face : walls[*wall].barrier;
}

bool Model::can_block(const Wall& wall, int link) const {
    if (!wall.face) return opposite(link) != link;
    const auto face = static_cast<int>(*wall.face);
    return velocity(link)[face / 2] == (face % 2 == 0 ? -1 : 1);
}

bool Model::geometry_uses(Int parameter) const {
    return std::ranges::any_of(walls, [&](const Wall& wall) {
        const Script* const shape = wall.where != nullptr ? wall.where : wall.distance;
        return shape != nullptr && shape->uses(Word::Kind::parameter, parameter);
    });
}

ir::Links Model::links() const {
    // A launch's last block of threads may count past the last cell.
    ir::Links links{.has_flags = has_solids, .is_wide = cells > (Int{1} << 32) - 1024};
    links.solids_have_rules =
        std::ranges::any_of(walls, [](const Wall& wall) { return !wall.face && has_rule(wall.barrier); });
    for (int link = 0; link < link_count(); ++link) {
        const std::array<int, 3>& c = velocity(link);
        links.offsets.push_back(
            {c[memory_axis[0]], c[memory_axis[1]], c[memory_axis[2]]}); // The order is its own inverse.
        links.opposite.push_back(opposite(link));
        std::array<int, 8>& images = links.mirrored.emplace_back();
        for (unsigned axes = 0; axes < images.size(); ++axes)
            images[(axes & 1) << memory_axis[0] | (axes >> 1 & 1) << memory_axis[1] |
                   (axes >> 2) << memory_axis[2]] = mirrored(link, axes);
    }
    for (int face = 0; face < 6; ++face)
        links.faces[2 * memory_axis[face / 2] + face % 2] = face_barrier(face);
    return links;
}

} // namespace kiln::lattice
