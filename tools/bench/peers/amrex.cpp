// amrex::Parser in a plain loop or, compiled by nvcc, in a kernel with a thread for each point.
#include <cstdint>
#include <deque>

#include <AMReX_Config.H>
#undef AMREX_USE_SIMD // The parser does not use it, and it needs headers from another package.
#ifdef __CUDACC__
// This lets the headers of a build for the host give a GPU their evaluator.
#include <AMReX_GpuQualifiers.H>
#include <malloc.h>
#undef AMREX_GPU_HOST_DEVICE
#undef AMREX_IF_ON_DEVICE
#undef AMREX_IF_ON_HOST
#define AMREX_GPU_HOST_DEVICE __host__ __device__
#define AMREX_IF_ON_DEVICE(code)
#define AMREX_IF_ON_HOST(code)
#endif
#include <AMReX_Parser.H>

namespace {

std::deque<amrex::Parser> parsers;

#ifdef __CUDACC__
constexpr int threads = 256;
std::deque<char*> on_device;

__global__ void over_arrays(const char* code, const double* __restrict__ x, const double* __restrict__ y,
                            const double* __restrict__ z, double* __restrict__ out, std::int64_t count) {
    const std::int64_t i = std::int64_t{blockIdx.x} * threads + threadIdx.x;
    if (i >= count) return;
    const double point[] = {x[i], y[i], z[i]};
    out[i] = amrex::parser_exe_eval(code, point);
}
#endif

} // namespace

/// Formulas are numbered in the order of these calls. Three variables precede the constants in `names`.
extern "C" void peer_define(const char* text, const char* const* names, const double* values, int constants) {
    amrex::Parser& parser = parsers.emplace_back(text);
    for (int n = 0; n < constants; ++n) parser.setConstant(names[3 + n], values[n]);
    parser.registerVariables({names[0], names[1], names[2]});
#ifdef __CUDACC__
    char* const code = parser.compileHost<3>().m_host_executor;
    cudaMalloc(&on_device.emplace_back(), malloc_usable_size(code));
    cudaMemcpy(on_device.back(), code, malloc_usable_size(code), cudaMemcpyHostToDevice);
#endif
}

extern "C" void peer_arrays(int formula, const double* x, const double* y, const double* z, double* out,
                            std::int64_t count) {
#ifdef __CUDACC__
    over_arrays<<<(count + threads - 1) / threads, threads>>>(on_device[formula], x, y, z, out, count);
#else
    const auto executor = parsers[formula].compileHost<3>();
    for (std::int64_t i = 0; i < count; ++i) out[i] = executor(x[i], y[i], z[i]);
#endif
}
