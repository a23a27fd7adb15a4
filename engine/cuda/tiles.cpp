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

int knob(const char* name, int otherwise) { return getenv(name) ? atoi(getenv(name)) : otherwise; }

} // namespace

const ir::Access& passing_of(const ir::Plan& plan) {
    return *std::ranges::find(plan.main().outputs, ir::Access::Kind::passing, &ir::Access::kind);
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
    if (const char* t = getenv("KILN_TILE")) {
        ir::Pass p{ir::Pass::Kind::tiles};
        sscanf(t, "%d,%d,%d", &p.depth, &p.width, &p.height);
        return p;
    }
    const bool is_flat =
        std::ranges::all_of(step.main().traversal.links.offsets, [](Offset by) { return by.z == 0; });
    using Shapes = std::vector<std::array<int, 3>>;
    const Shapes shapes = is_flat ? Shapes{{6, 256, 1}, {4, 256, 1}, {3, 256, 1}, {2, 256, 1}}
                                  : Shapes{{3, 36, 14}, {2, 34, 15}, {2, 34, 11}, {2, 18, 10}, {2, 10, 6}};
    const Int budget =
        shared_bytes * 72 / 100; // Loads that are under way need the rest, as the first-level cache.
    // 512 threads may use 128 registers each, and 384 may use 168.
    const bool needs_registers =
        real_bytes(step) == 8 && (step.stages.size() > 1 || step.main().cell.cost() > 160);
    for (const auto& [depth, width, height] : shapes) {
        const ir::Pass pass{ir::Pass::Kind::tiles, depth, width, height};
        if (pass.threads() <= (needs_registers ? 384 : 512) && ring_bytes(step, pass) <= budget &&
            pass_slot_count(step, depth) <= max_parameter_slots)
            return pass;
    }
    return {};
}

std::vector<LaunchedWave> waves_for(const ir::Links& links, const ir::Extents& box, Int first, Int end,
                                    Int resident_blocks) {
    const ir::Pass& pass = links.pass;
    const Int columns = divide_up(box[0], core_width(pass));
    const Int rows = pass.height == 1 ? 1 : divide_up(box[1], core_height(pass));
    const bool parts_ends = links.faces[0] != 0 && columns > 2 && knob("KILN_PART", 0);
    std::vector<LaunchedWave> waves;
    const auto add = [&](Int first_tile, Int tiles, Int length) {
        const Int items = tiles * divide_up(end - first, length);
        const Int most = knob("KILN_ONE", 0) ? items : resident_blocks;
        for (Int item = 0; item < items; item += most) {
            const auto narrow = [](Int count) { return static_cast<unsigned>(count); };
            waves.push_back({{narrow(columns), narrow(rows), narrow(first_tile), narrow(tiles), narrow(item),
                              narrow(length), first, end, parts_ends, false},
                             narrow(std::min(most, items - item))});
        }
    };
    const auto add_all = [&](Int first_tile, Int tiles) {
        if (knob("KILN_ONE", 0)) return add(first_tile, tiles, knob("KILN_ONE", 0));
        const Int rest = tiles % resident_blocks;
        if (tiles > rest)
            add(first_tile, tiles - rest,
                divide_up(end - first, divide_up(end - first, knob("KILN_LEN", 1 << 20))));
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
