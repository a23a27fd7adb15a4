// An app's kernels around a formula of sixteen variables. NVRTC compiles them, or nvcc does for nvJitLink.
#define KILN_SIXTEEN(F)                                                                                      \
    F(0), F(1), F(2), F(3), F(4), F(5), F(6), F(7), F(8), F(9), F(10), F(11), F(12), F(13), F(14), F(15)
#define KILN_DOUBLE(n) double
#define KILN_LONG(n) long
#define KILN_VALUE(n) points[16 * blockIdx.x + n]

#ifdef KILN_INTEGERS
__device__ bool formula(KILN_SIXTEEN(KILN_LONG), long* outputs);

extern "C" __global__ void at_points(const long* points, long* values, long* is_sound) {
    is_sound[blockIdx.x] = formula(KILN_SIXTEEN(KILN_VALUE), values + blockIdx.x);
}
#else
__device__ double formula(KILN_SIXTEEN(KILN_DOUBLE));

extern "C" __global__ void at_points(const double* points, double* values, long* is_sound) {
    values[blockIdx.x] = formula(KILN_SIXTEEN(KILN_VALUE));
    is_sound[blockIdx.x] = 1;
}
#endif
