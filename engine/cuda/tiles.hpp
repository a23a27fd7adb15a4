// The shape of a pass with tiles, and the order of its work. None of this needs a GPU.
#pragma once

#include "ir/kernel.hpp"
#include "march.cuh"

namespace kiln::cuda {

/// What a block may have on a Hopper GPU.
constexpr Int hopper_shared_bytes = 227 << 10;

/// One of the populations of a plan with tiles.
const ir::Access& passing_of(const ir::Plan& plan);

/// Whether a step leaves registers to spare.
bool is_light(const ir::Plan& plan);

/// The shared memory that march.cuh needs.
Int ring_bytes(const ir::Plan& plan, const ir::Pass& pass);

/// The best tile for steps of this plan in so much shared memory. It is single steps if none fits.
ir::Pass tile_for(const ir::Plan& step, Int shared_bytes);

struct LaunchedWave {
    Wave wave;
    unsigned blocks;
};

/// The launches that store the planes from `first` up to `end`. Each has only blocks that run at once: then
/// neighbours keep in step, and find each other's rims in L2.
std::vector<LaunchedWave> waves_for(const ir::Links& links, const ir::Extents& box, Int first, Int end,
                                    Int resident_blocks);

/// The share of the resident tiles' turns that store a cell of the box.
double tile_efficiency(const ir::Links& links, const ir::Extents& box, Int resident_blocks);

} // namespace kiln::cuda
