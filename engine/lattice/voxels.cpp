#include "lattice/voxels.hpp"

#include <algorithm>
#include <future>
#include <utility>

#include <fmt/format.h>

#include "lattice/crossings.hpp"
#include "lattice/curves.hpp"

namespace kiln::lattice {
namespace {

using Crossing = FixedMesh::Crossing;
using Step = std::array<int, 3>;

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
        for (std::uint8_t& cell : voxels_.solid) cell = (cell > voters) != holds_fluid_ ? 1 : 0;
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

    /// A link between two fluid cells may graze a body or cut one of its edges. But if it enters and leaves
    /// by faces less than 60 degrees from parallel, or meets only one, it passes through a thin part.
    static bool is_thin(std::span<const Crossing> on_link) {
        const std::array<float, 3>& in = on_link.front().normal;
        const std::array<float, 3>& out = on_link.back().normal;
        return in[0] * out[0] + in[1] * out[1] + in[2] * out[2] > 0.5F;
    }

    /// The cell that is nearer to such a part turns solid.
    void thicken() {
        std::vector<Int> added;
        for (const auto& [step, crossings] : crossings_) {
            const auto sites_of = [&, &by = step](const Crossing& crossing) {
                const auto [from, to] = ends_of(crossing, by);
                return std::array{site_of(from), site_of(to)};
            };
            std::vector<Crossing> open;
            std::ranges::copy_if(crossings, std::back_inserter(open), [&](const Crossing& crossing) {
                return std::ranges::all_of(sites_of(crossing),
                                           [&](Int site) { return site >= 0 && voxels_.solid[site] == 0; });
            });
            std::ranges::sort(open, {},
                              [](const Crossing& each) { return std::pair(each.cell, each.fraction); });
            for (auto first = open.begin(); first != open.end();) {
                const auto end = std::find_if(first, open.end(),
                                              [&](const Crossing& each) { return each.cell != first->cell; });
                if (is_thin({first, end}))
                    added.push_back(sites_of(*first)[first->fraction + (end - 1)->fraction < 1 ? 0 : 1]);
                first = end;
            }
        }
        Int count = 0;
        for (const Int site : added) count += std::exchange(voxels_.solid[site], 1) == 0 ? 1 : 0;
        if (count == 0) return;
        voxels_.notes.push_back(fmt::format("parts are thinner than a cell, first at cell {}. {} cells were "
                                            "made solid so that nothing flows through them",
                                            model_.place_of(std::ranges::min(added)), count));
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
                    : cosine_code<double>(
                          std::fabs(crossing.normal[std::ranges::find(step, 1) - step.begin()]));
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
