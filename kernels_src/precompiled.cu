// The kernels that are compiled with Kiln. cuda/precompiled.cpp finds them by name.

#include <type_traits>

#include "convert.cuh"
#include "interpret.cuh"
#include "permute.cuh"
#include "write_words.cuh"

using namespace kiln;

extern "C" __global__ void write_words(const __grid_constant__ WordWrites all) {
    *all.writes[threadIdx.x].address = all.writes[threadIdx.x].value;
}

extern "C" __global__ void __launch_bounds__(InterpretWork::threads)
    interpret(const __grid_constant__ InterpretWork work) {
    const unsigned point = blockIdx.x * InterpretWork::threads + threadIdx.x;
    if (point < work.points) interpret_point(work, point);
}

#define KILN_CONVERT(name, From, To)                                                                         \
    extern "C" __global__ void __launch_bounds__(convert_threads, 6)                                         \
        name(const __grid_constant__ ConvertWork work) {                                                     \
        convert<From, To>(work);                                                                             \
    }

// By the sizes of the elements.
KILN_CONVERT(convert_1_1, unsigned char, unsigned char)
KILN_CONVERT(convert_2_2, unsigned short, unsigned short)
KILN_CONVERT(convert_4_4, unsigned, unsigned)
KILN_CONVERT(convert_8_8, Unsigned, Unsigned)
KILN_CONVERT(convert_4_8, float, double)
KILN_CONVERT(convert_8_4, double, float)

#define KILN_PERMUTE(name, threads, Records, ...)                                                            \
    extern "C" __global__ void __launch_bounds__(threads, 1)                                                 \
        name(const __grid_constant__ PermuteWork work, const Records records) {                              \
        __VA_ARGS__(work, records);                                                                          \
    }
#define KILN_PLANNED(name, ...)                                                                              \
    KILN_PERMUTE(planned_##name, permute_max_threads, PlannedRecords, permute_planned<__VA_ARGS__>)
#define KILN_RAW(name, ...)                                                                                  \
    KILN_PERMUTE(raw_##name, permute_max_threads, RawRecords, permute_raw<__VA_ARGS__>)

#define KILN_PERMUTATIONS(size, Real)                                                                        \
    KILN_PLANNED(gather_wide_##size, Real, false, true, true, max_group_vectors, 16 / size)                  \
    KILN_PLANNED(gather_staged_##size, Real, false, true, true)                                              \
    KILN_PLANNED(gather_direct_##size, Real, false, false, false)                                            \
    KILN_PERMUTE(planned_accumulate_roomy_##size, permute_roomy_threads, PlannedRecords,                     \
                 permute_planned<Real, true, true, true>)                                                    \
    KILN_PLANNED(accumulate_single_##size, Real, true, true, true, 1)                                        \
    KILN_PLANNED(accumulate_staged_##size, Real, true, true, false)                                          \
    KILN_PLANNED(accumulate_direct_##size, Real, true, false, false)                                         \
    KILN_RAW(gather_staged_##size, Real, false, true)                                                        \
    KILN_RAW(gather_direct_##size, Real, false, false)                                                       \
    KILN_RAW(accumulate_staged_##size, Real, true, true)                                                     \
    KILN_RAW(accumulate_direct_##size, Real, true, false)

KILN_PERMUTATIONS(4, float)
KILN_PERMUTATIONS(8, double)
