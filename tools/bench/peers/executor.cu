// kiln::Executor in a kernel that nvcc compiles ahead of time, one thread a point.
#include <kiln/executor.hpp>

namespace {

constexpr int threads = 256;

__global__ void over_arrays(kiln::Executor<3> formula, const double* __restrict__ x,
                            const double* __restrict__ y, const double* __restrict__ z,
                            double* __restrict__ out, std::int64_t count) {
    const std::int64_t i = std::int64_t{blockIdx.x} * threads + threadIdx.x;
    if (i < count) out[i] = formula(x[i], y[i], z[i]);
}

} // namespace

extern "C" void peer_arrays(const kiln::Executor<3>* formula, const double* x, const double* y,
                            const double* z, double* out, std::int64_t count) {
    over_arrays<<<(count + threads - 1) / threads, threads>>>(*formula, x, y, z, out, count);
}
