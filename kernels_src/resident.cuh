// How a GPU takes many steps of a small box in one launch, whose blocks are all resident at once. NVRTC
// compiles this file together with a Cell as in cells.cuh, whose accesses follow the links in place.
#ifndef KILN_RESIDENT_CUH
#define KILN_RESIDENT_CUH

#include "cells.cuh"

namespace kiln {

/// Returns once all blocks have called it. Together they flip the word's top bit, and leave the others zero.
__device__ __forceinline__ void wait_for_all_blocks(unsigned* word) {
    constexpr unsigned top = 1U << 31;
    __syncthreads();
    if (gridDim.x == 1) return;
    if (threadIdx.x == 0) {
        const unsigned share = blockIdx.x == 0 ? top - (gridDim.x - 1) : 1;
        unsigned before, now;
        asm volatile("atom.release.gpu.global.add.u32 %0, [%1], %2;"
                     : "=r"(before)
                     : "l"(word), "r"(share)
                     : "memory");
        do {
            asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(now) : "l"(word) : "memory");
        } while (((before ^ now) & top) == 0);
    }
    __syncthreads();
}

/// `stride` slots lie between the parameters of two steps.
template <class Cell>
__device__ __forceinline__ void step_resident(const Unsigned* slots, int stride, int steps) {
    using Site = typename Cell::Site;
#pragma unroll 1
    for (int step = 0; step < steps; ++step) {
        if (step > 0) wait_for_all_blocks(global_array<unsigned>(slots[cell_slot::alarm] + barrier_offset));
#pragma unroll 1
        for (Site site = blockIdx.x * blockDim.x + threadIdx.x; site < Site(slots[cell_slot::count]);
             site += gridDim.x * blockDim.x)
            visit_cell<Cell>(slots, site, site, ((slots[cell_slot::blocks_all] + step) & 1) != 0, step,
                             stride);
    }
}

} // namespace kiln

#endif
