#include "cuda/tiles.hpp"

#include <algorithm>

#include "cuda/program_printer.hpp"
#include "cuda/source.hpp"

namespace kiln::cuda {
namespace {

Int real_bytes(const ir::Plan& plan) { return size_of(plan.main().outputs.front().type); }

Int core_width(const ir::Pass& pass) { return pass.width - 2 * (pass.depth - 1); }
Int core_height(const ir::Pass& pass) { return pass.height == 1 ? 1 : pass.height - 2 * (pass.depth - 1); }

/// A stretch starts with a few turns that store nothing, and a launch takes about one more.
Int turns_for(const ir::Pass& pass, Int length) { return length + 2 * pass.depth - 1; }

/// Cuts the planes of fewer tiles than fit at once into as many stretches as end soonest.
Int best_length(const ir::Pass& pass, Int tiles, Int planes, Int resident_blocks) {
    Int best = planes;
    Int least = turns_for(pass, planes);
    for (Int waves = 1; waves <= 8; ++waves) {
        const Int length = divide_up(planes, waves * resident_blocks / tiles);
        if (waves * turns_for(pass, length) >= least) continue;
        least = waves * turns_for(pass, length);
        best = length;
    }
    return best;
}

} // namespace

const ir::Access& passing_of(const ir::Plan& plan) {
    return *std::ranges::find(plan.main().outputs, ir::Access::Kind::passing, &ir::Access::kind);
}

bool is_light(const ir::Plan& plan) {
    const ir::Program& cell = plan.main().cell;
    const auto is_physics = [](const ir::Node& node) {
        return is_real(node.type) && node.op != ir::Op::round_by_chance;
    };
    int cost = 0;
    for (const ir::Node& node : cell.nodes) cost += is_physics(node) ? info(node.op).cost : 0;
    return plan.stages.size() == 1 && cost < 160;
}

Int ring_bytes(const ir::Plan& plan, const ir::Pass& pass) {
    const ir::Links& links = plan.main().traversal.links;
    const bool has_barriers = links.has_flags || std::ranges::max(links.faces) != 0;
    Int planes = has_barriers ? mark_planes : 0;
    for (const Offset& by : links.offsets)
        planes += ring_planes(pass.height == 1 ? by.y : by.z, has_barriers);
    Int cells = 0;
    for (int step = 0; step + 1 < pass.depth; ++step) cells += ring_cells(pass.width, pass.height, step);
    return planes * cells * real_bytes(plan);
}

ir::Pass tile_for(const ir::Plan& step, Int shared_bytes) {
    const bool is_flat =
        std::ranges::all_of(step.main().traversal.links.offsets, [](Offset by) { return by.z == 0; });
    const Int budget =
        shared_bytes * 72 / 100; // Loads that are under way need the rest, as the first-level cache.
    // 576 threads may use 96 registers each, 512 may use 128, and 384 may use 168.
    const int threads =
        (real_bytes(step) == 4 ? std::array{512, 576} : std::array{384, 512})[is_light(step) ? 1 : 0];
    const auto fits = [&](const ir::Pass& pass) {
        return pass.threads() <= threads && ring_bytes(step, pass) <= budget &&
               pass_slot_count(step, pass.depth) <= max_parameter_slots;
    };
    for (int depth = 6; depth >= 2 && is_flat; depth -= 2) {
        if (const ir::Pass pass{ir::Pass::Kind::tiles, depth, 128, 1}; fits(pass)) return pass;
    }
    // A core's row is a cache line or more, if that leaves enough rows.
    const int line = 128 / static_cast<int>(real_bytes(step));
    for (const auto& [depth, core, least_rows] :
         {std::array{3, line, 6}, {2, 32, 6}, {2, 16, 4}, {2, 8, 2}}) {
        // In double, the rules of boundaries make small tiles slower than a step less.
        if (depth == 3 && real_bytes(step) == 8 && step.stages.size() > 1) continue;
        const int rims = 2 * (depth - 1);
        ir::Pass pass{ir::Pass::Kind::tiles, depth, core + rims, threads / (core + rims)};
        for (; pass.height >= least_rows + rims && !is_flat; --pass.height) {
            if (fits(pass)) return pass;
        }
    }
    return {};
}

std::vector<LaunchedWave> waves_for(const ir::Links& links, const ir::Extents& box, Int first, Int end,
                                    Int resident_blocks) {
    const ir::Pass& pass = links.pass;
    const Int columns = divide_up(box[0], core_width(pass));
    const Int rows = pass.height == 1 ? 1 : divide_up(box[1], core_height(pass));
    // Every warp of a tile at an inlet or an outlet has a cell with a rule, and would hold up the whole wave.
    const bool parts_ends = (has_rule(links.faces[0]) || has_rule(links.faces[1])) && columns > 2;
    std::vector<LaunchedWave> waves;
    const auto add = [&](Int first_tile, Int tiles, Int length) {
        const Int items = tiles * divide_up(end - first, length);

        for (Int item = 0; item < items; item += resident_blocks) {
            const auto narrow = [](Int count) { return static_cast<unsigned>(count); };
            waves.push_back({{narrow(columns), narrow(rows), narrow(first_tile), narrow(tiles), narrow(item),
                              narrow(length), first, end, parts_ends, false},
                             narrow(std::min(resident_blocks, items - item))});
        }
    };
    const auto add_all = [&](Int first_tile, Int tiles) {
        const Int rest = tiles % resident_blocks;
        if (tiles > rest) add(first_tile, tiles - rest, end - first);
        if (rest > 0)
            add(first_tile + tiles - rest, rest, best_length(pass, rest, end - first, resident_blocks));
    };
    if (first == end) return waves;
    const Int inner = (parts_ends ? columns - 2 : columns) * rows;
    add_all(0, inner);
    add_all(inner, columns * rows - inner);
    return waves;
}

double tile_efficiency(const ir::Links& links, const ir::Extents& box, Int resident_blocks) {
    const ir::Pass& pass = links.pass;
    Int turns = 0;
    for (const auto& [wave, blocks] : waves_for(links, box, 0, box[pass.plane_axis()], resident_blocks))
        turns += turns_for(pass, wave.length);
    return static_cast<double>(ir::points_in(box)) /
           static_cast<double>(turns * resident_blocks * core_width(pass) * core_height(pass));
}

} // namespace kiln::cuda
