// How a GPU visits cells with links to their neighbours, one cell a thread. NVRTC compiles this file together
// with a generated Cell, which has
//
//   Site                       an unsigned type that holds every site
//   links, offset, face        how many links there are, where each leads, and the barrier of each face
//   mirrored                   the link that mirrors along some axes make of a link
//   has_flags, visits           whether there are solid cells, and which cells are computed
//   solids_have_rules          whether the cell program tells one solid from another, or from none
//   may_block_all              whether cell_slot::blocks_all counts
//   has_bulk, can_fail         whether `bulk` differs from `general`, and whether Outputs has a failure
//   Inputs, Outputs            structs of one cell's values
//   load, general, bulk, store the accesses and the cell program; `bulk` serves where no barrier has a rule
#ifndef KILN_CELLS_CUH
#define KILN_CELLS_CUH

#include "links.cuh"
#include "traversals.cuh"

namespace kiln {

/// A block has this many threads, or half as many.
constexpr unsigned cell_threads = 256;

/// The bytes from the alarm to the counters of resident.cuh and of pace.cuh.
constexpr unsigned barrier_offset = 8;
constexpr unsigned pace_offset = 12;

#ifdef __CUDACC__

/// One cell's place in the box, and what blocks its links.
template <class Cell> struct Visitor {
    using Site = typename Cell::Site;

    const Unsigned* arrays; ///< The first step's slots. Those of later steps have only its parameters.
    const unsigned char* flags;
    Site position = 0;
    Site site;
    Site along[3];
    Surroundings<Site> around;
    unsigned flag;
    unsigned blocked = 0; ///< A bit for each link.
    bool meets_rule = false;

    __device__ __forceinline__ Visitor(const Unsigned* slots, Site own_site, Site x, Site y, Site z,
                                       unsigned own_flag)
        : arrays(slots), flags(global_array<const unsigned char>(slots[cell_slot::flags])), site(own_site),
          along{x, y, z}, flag(own_flag) {
        const Site nx = slots[0], ny = slots[1], nz = slots[2];
        around = {steps_at<Site>(along[0], nx, 1, Cell::face(0), Cell::face(1)),
                  steps_at<Site>(along[1], ny, nx, Cell::face(2), Cell::face(3)),
                  steps_at<Site>(along[2], nz, nx * ny, Cell::face(4), Cell::face(5))};
    }

    __device__ __forceinline__ Site neighbour(int link) const {
        return site + around.step(Cell::offset(link));
    }
    /// Calls `use` with the axes along which mirrors turn a link, if any do. They are known when compiling.
    template <class Use> __device__ __forceinline__ void if_turned(int link, const Use& use) const {
        const Offset by = Cell::offset(link);
        const auto may = [](int axis, int step) {
            return unsigned(step != 0 && Cell::face(2 * axis + (step > 0)) == mirror_face) << axis;
        };
        const unsigned possible = may(0, by.x) | may(1, by.y) | may(2, by.z);
#pragma unroll
        for (unsigned axes = 1; axes < 8; ++axes) {
            if ((axes & ~possible) == 0 && around.turns(by) == axes) use(axes);
        }
    }
    __device__ __forceinline__ int turned(int link) const {
        int image = link;
        if_turned(link, [&](unsigned axes) { image = Cell::mirrored(link, axes); });
        return image;
    }
    __device__ __forceinline__ bool is_blocked(int link) const { return (blocked >> link & 1) != 0; }

    __device__ __forceinline__ unsigned barrier(int link) const {
        if (Cell::visits != Visit::fluid && is_solid(flag)) return plain_barrier;
        const bool looks = Cell::solids_have_rules && flag == near_solid;
        return around.barrier(Cell::offset(link), looks ? flags[neighbour(link)] : 0);
    }

    /// The links that leave through a face.
    static __device__ __forceinline__ unsigned through(int face) {
        unsigned links = 0;
#pragma unroll
        for (int link = 0; link < Cell::links; ++link) {
            const Offset by = Cell::offset(link);
            links |= unsigned((face < 2 ? by.x : (face < 4 ? by.y : by.z)) == 2 * (face % 2) - 1) << link;
        }
        return links;
    }

    /// It may find a rule that a greater barrier hides.
    __device__ __forceinline__ void find_barriers() {
        const unsigned faces[] = {around.x.below, around.x.above, around.y.below,
                                  around.y.above, around.z.below, around.z.above};
#pragma unroll
        for (int face = 0; face < 6; ++face) {
            blocked |= faces[face] != 0 ? through(face) : 0;
            meets_rule |= faces[face] != 0 && has_rule(Cell::face(face));
        }
        if (flag == 0) return;
#pragma unroll
        for (int link = 0; link < Cell::links; ++link) {
            const unsigned beyond = flags[neighbour(link)];
            blocked |= unsigned(is_solid(beyond) || is_solid(flag)) << link;
            meets_rule |= Cell::solids_have_rules && is_solid(beyond) && has_rule(beyond);
        }
    }

    /// Hides from the compiler that the stores go where the loads were. It would keep every address in two
    /// registers in between, and so halve the threads that fit.
    __device__ __forceinline__ void forget() {
        if constexpr (sizeof(Site) == 4) {
            asm volatile("" : "+r"(site), "+r"(blocked));
        } else {
            asm volatile("" : "+l"(site), "+r"(blocked));
        }
    }
};

template <class T, Unsigned step, Unsigned tile, Unsigned jump, class Site>
__device__ __forceinline__ T& element(Unsigned column, Site site) {
    return global_array<T>(column)[site * step + (jump == 0 ? 0 : site / Site(tile) * jump)];
}

/// Has L2 fetch 256 bytes at a time. With dozens of columns under way, memory serves shorter reads 5% slower.
template <class T> __device__ __forceinline__ T fetch(const T& element) { return element; }
#if __CUDA_ARCH__ >= 800
template <> __device__ __forceinline__ float fetch(const float& element) {
    float value;
    asm volatile("ld.global.L2::256B.f32 %0, [%1];" : "=f"(value) : "l"(&element));
    return value;
}
template <> __device__ __forceinline__ double fetch(const double& element) {
    double value;
    asm volatile("ld.global.L2::256B.f64 %0, [%1];" : "=d"(value) : "l"(&element));
    return value;
}
template <> __device__ __forceinline__ Half fetch(const Half& element) {
    Half value;
    asm volatile("ld.global.L2::256B.u16 %0, [%1];" : "=h"(value.bits) : "l"(&element));
    return value;
}
#endif

template <class Cell>
__device__ __forceinline__ void compute(const Unsigned* slots, const Visitor<Cell>& at,
                                        const typename Cell::Inputs& in, typename Cell::Outputs& out) {
    // Both give the same bits, so a warp takes only one of them.
    if (Cell::has_bulk && !__any_sync(__activemask(), at.meets_rule)) {
        Cell::bulk(slots, at, in, out);
    } else {
        Cell::general(slots, at, in, out);
    }
}

/// `step` counts from the launch's first.
template <class Cell>
__device__ __forceinline__ void raise_alarm(const Unsigned* slots, int step, const Visitor<Cell>& at,
                                            const typename Cell::Outputs& out) {
    if constexpr (Cell::can_fail) {
        if (out.failure == 0) return;
        Unsigned* const alarm = global_array<Unsigned>(slots[cell_slot::alarm]);
        const Unsigned word = slots[cell_slot::alarm_base] + step * slots[cell_slot::count] + at.site;
        if (word < *alarm) atomicMin(alarm, word);
    }
}

/// The parameters of `step` lie `stride` slots after those of the one before.
template <class Cell>
__device__ __forceinline__ void visit_cell(const Unsigned* slots, typename Cell::Site site,
                                           typename Cell::Site position, bool blocks_all, int step = 0,
                                           int stride = 0) {
    using Site = typename Cell::Site;
    const unsigned flag =
        Cell::has_flags ? global_array<const unsigned char>(slots[cell_slot::flags])[site] : 0;
    const Site row = site / Site(slots[0]);
    const Site z = row / Site(slots[1]);
    Visitor<Cell> at(slots, site, site - row * Site(slots[0]), row - z * Site(slots[1]), z, flag);
    at.position = position;
    if (!is_visited(Cell::visits, at.flag)) return;
    if (!blocks_all || Cell::has_bulk) at.find_barriers();
    if (blocks_all) at.blocked = ~0U;

    typename Cell::Inputs in;
    typename Cell::Outputs out;
    Cell::load(slots, at, in);
    compute<Cell>(slots + step * stride, at, in, out);
    at.forget();
    Cell::store(slots, at, out);
    raise_alarm<Cell>(slots, step, at, out);
}

template <class Cell> __device__ __forceinline__ void visit_cells(const Unsigned* slots) {
    using Site = typename Cell::Site;
    const unsigned block = slots[cell_slot::backwards] != 0 ? gridDim.x - 1 - blockIdx.x : blockIdx.x;
    const Site position = Site(block) * blockDim.x + threadIdx.x;
    if (position >= Site(slots[cell_slot::count])) return;
    Site site = Site(slots[cell_slot::first]) + position;
    if (slots[cell_slot::list] != 0) site = global_array<const Int>(slots[cell_slot::list])[site];
    visit_cell<Cell>(slots, site, position, Cell::may_block_all && slots[cell_slot::blocks_all] != 0);
}

#endif

} // namespace kiln

#endif
