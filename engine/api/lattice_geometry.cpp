// LatticeState's solids and curved walls.
#include <algorithm>

#include "api/lattice_readout.hpp"
#include "lattice/voxels.hpp"
#include "runtime/refuse.hpp"

namespace kiln::detail {

using lattice::Model;
using lattice::Voxels;

void LatticeState::place_meshes(const LatticeOptions& options) {
    std::vector<std::uint8_t> bytes;
    std::vector<std::vector<Voxels::Cut>> cuts(model.link_count());
    for (std::size_t n = 0; n < model.walls.size(); ++n) {
        const Model::Wall& wall = model.walls[n];
        if (wall.mesh == 0) continue;
        const Voxels voxels = [&] {
            try {
                return lattice::voxelise(model, *options.boundaries[n].mesh);
            } catch (const Error& error) {
                refuse("{}: {}", wall.key, error.what());
            }
        }();
        bytes.resize(model.cells);
        std::ranges::transform(
            voxels.solid, bytes, bytes.begin(),
            [own = static_cast<std::uint8_t>(wall.mesh)](std::uint8_t solid, std::uint8_t earlier) {
                return solid != 0 ? own : earlier;
            });
        for (std::size_t link = 0; link < cuts.size(); ++link)
            std::ranges::copy(voxels.cuts[link], std::back_inserter(cuts[link]));
        for (const std::string& note : voxels.notes)
            mesh_notes_.push_back(fmt::format("{}: {}", wall.key, note));
    }
    if (bytes.empty()) return;
    const Field& meshes = kept_
                              .emplace(lattice::meshes_field,
                                       engine.field<std::uint8_t>(lattice::meshes_field, {model.extents()}))
                              .first->second;
    backend().copy(meshes.column(0), bytes.data(), bytes.size(), {});
    std::ranges::fill(bytes, 0);
    for (std::size_t link = 0; link < cuts.size(); ++link) {
        if (cuts[link].empty()) continue;
        for (const auto& [site, code] : cuts[link]) bytes[site] = std::max(bytes[site], code);
        const auto [first, last] = std::ranges::minmax(cuts[link], {}, &Voxels::Cut::site);
        auto* const column =
            static_cast<std::uint8_t*>(kept_.at(lattice::curves_field).column(static_cast<Int>(link)));
        backend().copy(column + first.site, &bytes[first.site], last.site + 1 - first.site, {});
        for (const Voxels::Cut& cut : cuts[link]) bytes[cut.site] = 0;
    }
}

void LatticeState::mark_geometry(Stream stream) {
    for (CellKernel* const kernel : {&mark_solids_, &mark_neighbours_, &mark_curves_}) {
        if (kernel == &mark_curves_ && !model.has_curves) continue;
        Bound bound = bind(*kernel, lattice::Phase::at_home);
        launch(bound, all(), stream);
    }
    fluid_cells_.reset();
}

std::vector<std::uint8_t> LatticeState::read_flags() const {
    std::vector<std::uint8_t> flags(flags_ ? model.cells : 0);
    if (flags_) backend().copy(flags.data(), flags_->column(0), flags.size(), {});
    return flags;
}

Cells LatticeState::cells_beside(const Model::Wall& wall) const {
    const ir::Extents extents = box();
    std::vector<std::int64_t> sites;
    if (wall.face) {
        const int axis = model.memory_axis[static_cast<int>(*wall.face) / 2];
        const Int inner = ir::points_in(extents, ir::first_axes(axis));
        const Int index = static_cast<int>(*wall.face) % 2 == 0 ? 0 : extents[axis] - 1;
        for (Int n = 0; n < model.cells / extents[axis]; ++n)
            sites.push_back((n / inner * extents[axis] + index) * inner + n % inner);
        return list(sites);
    }
    if (model.moves) return {};
    const std::vector<std::uint8_t> flags = read_flags();
    const ir::Links links = model.links();
    for (auto at = std::ranges::find(flags, near_solid); at != flags.end();
         at = std::find(at + 1, flags.end(), near_solid)) {
        const Int site = at - flags.begin();
        const auto steps = [&](int axis) {
            const Int stride = ir::points_in(extents, ir::first_axes(axis));
            return steps_at(site / stride % extents[axis], extents[axis], stride, links.faces[2 * axis],
                            links.faces[2 * axis + 1]);
        };
        const Surroundings<Int> around{steps(0), steps(1), steps(2)};
        if (std::ranges::any_of(links.offsets,
                                [&](Offset by) { return flags[site + around.step(by)] == wall.barrier; }))
            sites.push_back(site);
    }
    return list(sites);
}

std::vector<std::string> LatticeState::geometry_report() {
    require_whole_step();
    std::vector<std::string> notes = mesh_notes_;
    const std::vector<std::uint8_t> flags =
        model.has_curves && !model.moves ? read_flags() : std::vector<std::uint8_t>();
    for (const Model::Wall& wall : model.walls) {
        if (wall.is_curved() && !flags.empty() && std::ranges::find(flags, wall.barrier) == flags.end())
            notes.push_back(
                fmt::format("{}: it makes no cell solid; check its place and its units", wall.key));
        if (wall.distance == nullptr) continue;
        CellKernel kernel{lattice::over_fluid(lattice::thin_parts(wall), 0)};
        Bound bound = bind(kernel, lattice::Phase::at_home);
        const Reduced thin = reduce_packed(*this, bound, all(), Reduction::max, time, {}).front();
        if (thin.non_finite > 0)
            notes.push_back(
                fmt::format("{}: parts are thinner than a cell, and the fluid passes through them beside {} "
                            "cells, first at cell {}; thicken them or use more cells",
                            wall.key, thin.non_finite, model.place_of(thin.first_non_finite)));
    }
    return notes;
}

} // namespace kiln::detail
