#include "lattice/voxels.hpp"

#include <algorithm>
#include <future>

#include <fmt/format.h>

#include "lattice/crossings.hpp"
#include "lattice/curves.hpp"

namespace kiln::lattice {
namespace {

using Crossing = FixedMesh::Crossing;
using Step = std::array<int, 3>;

constexpr std::uint8_t thick = 1;
constexpr std::uint8_t thickened = 2;

Step along(int axis) { return {axis == 0 ? 1 : 0, axis == 1 ? 1 : 0, axis == 2 ? 1 : 0}; }

class Voxeliser {
public:
    Voxeliser(const Model& model, const Mesh& mesh)
        : model_(model), mesh_(mesh, model.units), holds_fluid_(mesh.holds_fluid) {
        for (Int n = 0, stride = 1; n < 3; stride *= model.size[model.memory_axis[n++]])
            strides_[model.memory_axis[n]] = stride;
    }

    Voxels run() && {
        find_crossings();
        fill();
        thicken();
        voxels_.cuts.resize(model_.link_count());
        for (int link = 0; link < model_.link_count(); ++link) cut(link);
        return std::move(voxels_);
    }

private:
    [[nodiscard]] int dimensions() const { return model_.descriptor.dimensions(); }

    void find_crossings() {
        std::map<Step, std::future<std::vector<Crossing>>> jobs;
        const auto start = [&](Step step) {
            if (step > Step{} && !jobs.contains(step))
                jobs[step] = std::async(std::launch::async,
                                        [this, step] { return mesh_.crossings(step, model_.size); });
        };
        for (int axis = 0; axis < dimensions(); ++axis) start(along(axis));
        for (int link = 0; link < model_.link_count(); ++link) start(model_.velocity(link));
        for (auto& [step, job] : jobs) crossings_[step] = job.get();
    }

    /// Sorts an axis's crossings, and calls `visit` with those of each line.
    template <class Visit> void for_each_line(int axis, const Visit& visit) {
        std::vector<Crossing>& all = crossings_.at(along(axis));
        const auto line = [&](const Crossing& each) {
            return each.cell[(axis + 1) % 3] * strides_[(axis + 1) % 3] +
                   each.cell[(axis + 2) % 3] * strides_[(axis + 2) % 3];
        };
        std::ranges::sort(all, {}, [&](const Crossing& each) {
            return std::tuple(line(each), each.cell[axis], each.fraction);
        });
        for (auto first = all.begin(); first != all.end();) {
            const auto end = std::find_if(first, all.end(),
                                          [&](const Crossing& each) { return line(each) != line(*first); });
            visit(line(*first), std::span<const Crossing>(first, end));
            first = end;
        }
    }

    /// A line votes 2 for the cells inside and, if it leaks, 1 for all. The winding number lets bodies
    /// overlap; where the triangles' sides do not add up, the parity serves.
    void vote(int axis) {
        const auto add = [&](Int line, Int from, Int to, int votes) {
            for (Int n = std::max<Int>(from, 0); n < std::min(to, model_.size[axis]); ++n)
                voxels_.solid[line + n * strides_[axis]] += votes;
        };
        for_each_line(axis, [&](Int line, std::span<const Crossing> crossings) {
            if (crossings.size() % 2 != 0) return add(line, 0, model_.size[axis], 1);
            const bool is_oriented =
                2 * std::ranges::count(crossings, 1, &Crossing::side) == std::ssize(crossings);
            int winding = 0;
            for (std::size_t n = 0; n + 1 < crossings.size(); ++n) {
                winding = is_oriented ? winding + crossings[n].side : 1 - winding;
                if (winding != 0)
                    add(line, crossings[n].cell[axis] + Int{1}, crossings[n + 1].cell[axis] + Int{1}, 2);
            }
        });
    }

    void fill() {
        Int leaks = 0;
        for (int axis = 0; axis < dimensions(); ++axis)
            for_each_line(
                axis, [&](Int, std::span<const Crossing> crossings) { leaks += std::ssize(crossings) % 2; });
        voxels_.solid.resize(model_.cells);
        const int voters = leaks == 0 ? 1 : dimensions();
        for (int n = 0; n < voters; ++n) vote(model_.memory_axis[n]);
        for (std::uint8_t& cell : voxels_.solid) cell = (cell > voters) != holds_fluid_ ? thick : 0;
        if (leaks == 0) return;
        auto [edges, place] = mesh_.open_edges();
        for (int axis = 0; axis < 3; ++axis)
            place[axis] = std::clamp<Int>(place[axis], 0, model_.size[axis] - 1);
        voxels_.notes.push_back(
            fmt::format("the surface leaks: {} lines of cells enter it and do not leave. It has {} open "
                        "edges, one near cell {}. The other lines decide what is solid",
                        leaks, edges, model_.place_of(site_of(place))));
    }

    /// Negative beyond a face that neither wraps nor mirrors, and beyond any unless it `may_cross` one.
    [[nodiscard]] Int site_of(Indices place, bool may_cross = false) const {
        Int site = 0;
        for (int axis = 0; axis < 3; ++axis) {
            const Int size = model_.size[axis];
            if (const Int index = place[axis]; index < 0 || index >= size) {
                const unsigned face = model_.face_barrier(2 * axis + (index < 0 ? 0 : 1));
                if (!may_cross || index < -1 || index > size || (face != 0 && face != mirror_face)) return -1;
                place[axis] = face == 0 ? (index + size) % size : std::clamp<Int>(index, 0, size - 1);
            }
            site += place[axis] * strides_[axis];
        }
        return site;
    }

    static std::array<Indices, 2> ends_of(const Crossing& crossing, Step step) {
        const auto [x, y, z] = crossing.cell;
        return {Indices{x, y, z}, Indices{Int{x} + step[0], Int{y} + step[1], Int{z} + step[2]}};
    }

    [[nodiscard]] bool is_near(Int site, std::uint8_t kind) const {
        const Indices place = model_.indices_of(site);
        for (int n = 0; n < 27; ++n) {
            const Int other = site_of({place[0] + n % 3 - 1, place[1] + n / 3 % 3 - 1, place[2] + n / 9 - 1});
            if (other >= 0 && voxels_.solid[other] == kind) return true;
        }
        return false;
    }

    /// A link between two fluid cells that crosses the surface grazes a body if there is one nearby.
    /// Otherwise it passes through a thin part, and its nearer cell turns solid. That then spreads to where
    /// the part joins a body.
    void thicken() {
        std::vector<std::array<Int, 2>> open; // The nearer site first.
        for (const auto& [step, crossings] : crossings_) {
            for (const Crossing& crossing : crossings) {
                const auto [from, to] = ends_of(crossing, step);
                const std::array sites{site_of(crossing.fraction < 0.5 ? from : to),
                                       site_of(crossing.fraction < 0.5 ? to : from)};
                if (std::ranges::all_of(sites,
                                        [&](Int site) { return site >= 0 && voxels_.solid[site] == 0; }))
                    open.push_back(sites);
            }
        }
        std::vector<Int> added;
        for (int round = 0; round < 3; ++round) {
            const std::size_t before = added.size();
            for (const auto& [nearer, other] : open) {
                if (voxels_.solid[nearer] != 0 || voxels_.solid[other] != 0) continue;
                if (round == 0 ? !is_near(nearer, thick) && !is_near(other, thick)
                               : is_near(nearer, thickened))
                    added.push_back(nearer);
            }
            for (const Int site : std::span(added).subspan(before)) voxels_.solid[site] = thickened;
        }
        if (added.empty()) return;
        voxels_.notes.push_back(fmt::format("parts are thinner than a cell, first at cell {}. {} cells were "
                                            "made solid so that nothing flows through them",
                                            model_.place_of(std::ranges::min(added)),
                                            std::ranges::count(voxels_.solid, thickened)));
    }

    void cut(int link) {
        if (model_.opposite(link) == link) return;
        const bool is_forward = model_.velocity(link) > Step{};
        const Step step = model_.velocity(is_forward ? link : model_.opposite(link));
        for (const Crossing& crossing : crossings_.at(step)) {
            const std::array<Indices, 2> ends = ends_of(crossing, step);
            const Int fluid = site_of(ends[is_forward ? 0 : 1]);
            const Int solid = site_of(ends[is_forward ? 1 : 0], true);
            if (fluid < 0 || solid < 0 || voxels_.solid[fluid] != 0 || voxels_.solid[solid] == 0) continue;
            const double code =
                model_.twin_of(link) == link
                    ? curve_code<double>(is_forward ? crossing.fraction : 1 - crossing.fraction)
                    : cosine_code<double>(crossing.cosine);
            voxels_.cuts[link].push_back({fluid, static_cast<std::uint8_t>(code)});
        }
    }

    const Model& model_;
    FixedMesh mesh_;
    bool holds_fluid_;
    Indices strides_{};
    std::map<Step, std::vector<Crossing>> crossings_;
    Voxels voxels_;
};

} // namespace

Voxels voxelise(const Model& model, const Mesh& mesh) { return Voxeliser(model, mesh).run(); }

} // namespace kiln::lattice
