// How a GPU visits the points of a box. NVRTC compiles this file together with a generated Cell, which has
//
//   axes, fold, values, can_fail   what the kernel's traversal and outputs are
//   reads_arrays                   whether any input is the caller's memory
//   Inputs, Outputs                structs of one point's values
//   load_fixed, load_marching      read the inputs that do not, and that do, vary along the slowest axis
//   prefetch                       asks for a point's inputs to be brought into L2, or does nothing
//   compute, store, add_to         the cell program on a batch of points, and where its outputs go
#ifndef KILN_TRAVERSALS_CUH
#define KILN_TRAVERSALS_CUH

#include "elementary.cuh"
#include "reduction.cuh"

namespace kiln {

constexpr unsigned block_threads = 256;

/// The second parameter of every kernel; the first is the argument slots.
struct Work {
    Partial* partials; ///< For each output, one from each block.
    Unsigned* failure;
    unsigned blocks; ///< The blocks that the work is cut into. A reduction launches fewer, which take turns.
    unsigned ahead;  ///< In stream: how many points ahead to prefetch.
    unsigned layers; ///< In march: the threads that share a line along the slowest axis.
};

#ifdef __CUDACC__

/// A Cell's base, in which these names mean Kiln's functions. In float they are CUDA's.
struct Elementary {
    static __device__ __noinline__ double exp(double x) { return exp_of(x); }
    static __device__ __noinline__ double sin(double x) { return sin_of(x); }
    static __device__ __noinline__ double cos(double x) { return cos_of(x); }
    static __device__ float exp(float x) { return expf(x); }
    static __device__ float sin(float x) { return sinf(x); }
    static __device__ float cos(float x) { return cosf(x); }
};

/// A ScaledHalf.
struct Half {
    unsigned short bits;

    __device__ __forceinline__ operator float() const {
        float scaled;
        asm("cvt.f32.f16 %0, %1;" : "=f"(scaled) : "h"(bits));
        return scaled * (1 / half_scale);
    }
    __device__ __forceinline__ void operator=(float value) {
        asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value * half_scale));
    }
};

struct Index {
    unsigned along[4];
    unsigned point; ///< Among the points of the box.
};

template <class T> __device__ inline T slot_as(Unsigned slot) { return reinterpret<T>(slot); }
template <> __device__ inline float slot_as<float>(Unsigned slot) { return __uint_as_float(unsigned(slot)); }

template <class T> __device__ inline T* global_array(Unsigned address) {
    T* const pointer = reinterpret_cast<T*>(address);
    __builtin_assume(__isGlobal(pointer));
    return pointer;
}

template <Unsigned step, Unsigned tile, Unsigned jump> __device__ inline Unsigned in_tiles(Unsigned site) {
    return site * step + site / tile * jump;
}

__device__ inline void prefetch_line(const void* address) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

/// Merges the threads' partials in a fixed tree.
__device__ inline void merge_block(const Partial& own, Partial& result) {
    __shared__ Unsigned storage[block_threads * sizeof(Partial) / sizeof(Unsigned)];
    Partial* const shared = reinterpret_cast<Partial*>(storage);
    shared[threadIdx.x] = own;
#pragma unroll 1
    for (unsigned half = block_threads / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half) shared[threadIdx.x].merge(shared[threadIdx.x + half]);
    }
    if (threadIdx.x == 0) result = shared[0];
    __syncthreads();
}

/// The last launch of a reduction. Block n merges output n's `count` partials into `totals[n]`.
__device__ inline void merge_partials(const Partial* partials, unsigned count, Partial* totals) {
    Partial own;
#pragma unroll 4
    for (unsigned n = threadIdx.x; n < count; n += block_threads) own.merge(partials[blockIdx.x * count + n]);
    merge_block(own, totals[blockIdx.x]);
}

/// Takes a thread's results: it stores or folds them, and reports failures.
template <class Cell> struct Sink {
    static constexpr bool reduces = Cell::fold != Fold::none;
    Partial partials[reduces ? Cell::values : 1];

    __device__ void take(const Unsigned* slots, const Work& work, const Index& at,
                         const typename Cell::Outputs& out) {
        if constexpr (Cell::can_fail) {
            if (out.failure != 0) atomicMin(work.failure, failure_word(at.point, out.failure));
        }
        if constexpr (reduces) {
            Cell::add_to(partials, at, out);
        } else {
            Cell::store(slots, at, out);
        }
    }

    __device__ void finish(const Work& work) {
        if constexpr (reduces) {
#pragma unroll
            for (int output = 0; output < Cell::values; ++output) {
                merge_block(partials[output], work.partials[output * gridDim.x + blockIdx.x]);
            }
        }
    }
};

template <class Cell, class Body> __device__ inline void for_each_block(const Work& work, const Body& body) {
    Sink<Cell> sink;
    if constexpr (Sink<Cell>::reduces) {
        for (unsigned block = blockIdx.x; block < work.blocks; block += gridDim.x) body(block, sink);
    } else {
        body(blockIdx.x, sink);
    }
    sink.finish(work);
}

/// One axis. A thread takes `batch` points at once, which keeps enough loads in flight.
template <class Cell, unsigned batch> __device__ inline void stream(const Unsigned* slots, const Work& work) {
    const auto count = unsigned(slots[0]);
    for_each_block<Cell>(work, [&](unsigned block, Sink<Cell>& sink) {
        const unsigned first = block * (block_threads * batch) + threadIdx.x;
        if (first >= count) return;
        typename Cell::Inputs in[batch];
        typename Cell::Outputs out[batch];
#pragma unroll
        for (unsigned turn = 0; turn < batch; ++turn) {
            const unsigned point = min(first + turn * block_threads, count - 1);
            Cell::load_marching(slots, {{point}, point}, in[turn]);
        }
        // For a later block: every fourth point, which is one in each sector.
        const unsigned later = first + work.ahead + 3 * threadIdx.x;
        if (4 * threadIdx.x < block_threads * batch && later < count) Cell::prefetch(slots, {{later}, later});
        Cell::compute(slots, in, out);
#pragma unroll
        for (unsigned turn = 0; turn < batch; ++turn) {
            const unsigned point = first + turn * block_threads;
            if (point < count) sink.take(slots, work, {{point}, point}, out[turn]);
        }
    });
}

__device__ constexpr int slowest_axis(unsigned axes) { return axes > 1 ? 1 + slowest_axis(axes / 2) : 0; }

/// Places the nth thread of the box, whatever its shape, so that neighbouring threads have neighbouring
/// points. Returns the points in a layer across the slowest axis.
template <unsigned axes>
__device__ inline unsigned locate(const Unsigned* slots, unsigned thread, Index& at) {
    unsigned layer = 1;
    at.point = thread;
#pragma unroll
    for (int axis = 0; axis < slowest_axis(axes); ++axis) {
        if ((axes >> axis & 1) == 0) continue;
        const auto extent = unsigned(slots[axis]);
        at.along[axis] = thread % extent;
        thread /= extent;
        layer *= extent;
    }
    at.along[slowest_axis(axes)] = thread;
    return layer;
}

/// Takes `batch` steps at a time, while that many are left.
template <class Cell, unsigned batch>
__device__ inline void march_on(const Unsigned* slots, const Work& work, unsigned layer, unsigned end,
                                const typename Cell::Inputs& fixed, Index& at, Sink<Cell>& sink) {
    constexpr int slowest = slowest_axis(Cell::axes);
    const unsigned stride = Cell::reads_arrays ? 1 : work.layers;
    const auto step = [&](Index& index) {
        index.along[slowest] += stride;
        index.point += stride * layer;
    };
#pragma unroll 1
    while (at.along[slowest] + (batch - 1) * stride < end) {
        typename Cell::Inputs in[batch];
        typename Cell::Outputs out[batch];
        Index ahead = at;
#pragma unroll
        for (unsigned turn = 0; turn < batch; ++turn, step(ahead)) {
            in[turn] = fixed;
            Cell::load_marching(slots, ahead, in[turn]);
        }
        Cell::compute(slots, in, out);
#pragma unroll
        for (unsigned turn = 0; turn < batch; ++turn, step(at)) sink.take(slots, work, at, out[turn]);
    }
}

/// Several axes. A thread keeps its place in the layer, and what depends on that alone in registers, and
/// steps along the slowest axis.
template <class Cell, unsigned batch> __device__ inline void march(const Unsigned* slots, const Work& work) {
    constexpr int slowest = slowest_axis(Cell::axes);
    for_each_block<Cell>(work, [&](unsigned block, Sink<Cell>& sink) {
        Index at{};
        const unsigned layer = locate<Cell::axes>(slots, block * block_threads + threadIdx.x, at);
        if (at.along[slowest] >= work.layers) return;
        auto end = unsigned(slots[slowest]);
        if constexpr (Cell::reads_arrays) { // Adjacent steps find a stencil's neighbours in the cache.
            const unsigned steps = (end + work.layers - 1) / work.layers;
            at.point += at.along[slowest] * (steps - 1) * layer;
            at.along[slowest] *= steps;
            end = min(end, at.along[slowest] + steps);
        }
        typename Cell::Inputs fixed;
        Cell::load_fixed(slots, at, fixed);
        march_on<Cell, batch>(slots, work, layer, end, fixed, at, sink);
        if constexpr (batch > 1) march_on<Cell, 1>(slots, work, layer, end, fixed, at, sink);
    });
}

template <class Cell>
__device__ inline typename Cell::Outputs compute_one(const Unsigned* slots, const Index& at) {
    typename Cell::Inputs in[1];
    typename Cell::Outputs out[1];
    Cell::load_fixed(slots, at, in[0]);
    Cell::load_marching(slots, at, in[0]);
    Cell::compute(slots, in, out);
    return out[0];
}

/// A table, one point a thread. Tables with as many axes share a launch, so some threads are spare.
template <class Cell> __device__ inline void fill_table(const Unsigned* slots) {
    constexpr int slowest = slowest_axis(Cell::axes);
    Index at{};
    locate<Cell::axes>(slots, blockIdx.x * block_threads + threadIdx.x, at);
    if (at.along[slowest] >= slots[slowest]) return;
    Cell::store(slots, at, compute_one<Cell>(slots, at));
}

#endif

} // namespace kiln

#endif
