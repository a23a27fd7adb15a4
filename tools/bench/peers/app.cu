// An app's kernel around a formula, as in handwritten.cu. NVRTC compiles it, or nvcc does for nvJitLink.
#ifndef __CUDACC_RTC__
__device__ double formula(double x, double y, double z);
#endif

extern "C" __global__ void over_arrays(const double* __restrict__ x, const double* __restrict__ y,
                                       const double* __restrict__ z, double* __restrict__ out, long count) {
    const long i = long{blockIdx.x} * 256 + threadIdx.x;
    if (i < count) out[i] = formula(x[i], y[i], z[i]);
}
