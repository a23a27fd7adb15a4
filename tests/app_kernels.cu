#include "app_kernels.hpp"

namespace kiln::test {
namespace {

__device__ double result;

__global__ void from_table(FieldTable table, std::size_t field, std::int64_t component, std::int64_t site) {
    result = table[field] == nullptr ? -1 : static_cast<double*>(table[field][component])[site];
}

__global__ void from_view(ColumnView view, std::int64_t component, std::int64_t site) {
    result = view.columns[component] == nullptr ? -1 : *static_cast<double*>(view.at(component, site));
}

template <class T>
__global__ void at_points(Executor<16, T> formula, const T* points, T* values, std::int64_t* is_sound,
                          int count) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) is_sound[i] = formula.evaluate(points + 16 * i, values + i);
}

__device__ int calls;

__host__ __device__ double tally(double a, double b) {
#ifdef __CUDA_ARCH__
    atomicAdd(&calls, 1);
#endif
    return a * b;
}

__device__ double (*tally_on_device)(double, double) = tally;

__global__ void wait_until(const volatile int* is_open) {
    for (const long long start = clock64(); *is_open == 0 && clock64() - start < 10'000'000'000;) {}
}

double finish(void* stream) {
    double value = -2;
    cudaStreamSynchronize(static_cast<cudaStream_t>(stream));
    cudaMemcpyFromSymbol(&value, result, sizeof value);
    return value;
}

} // namespace

double read_table(FieldTable table, std::size_t field, std::int64_t component, std::int64_t site,
                  void* stream) {
    from_table<<<1, 1, 0, static_cast<cudaStream_t>(stream)>>>(table, field, component, site);
    return finish(stream);
}

double read_view(const ColumnView& view, std::int64_t component, std::int64_t site, void* stream) {
    from_view<<<1, 1, 0, static_cast<cudaStream_t>(stream)>>>(view, component, site);
    return finish(stream);
}

template <class T>
void execute(Executor<16, T> formula, const T* points, T* values, std::int64_t* is_sound, int count) {
    at_points<<<(count + 63) / 64, 64>>>(formula, points, values, is_sound, count);
    cudaStreamSynchronize(nullptr);
}
template void execute(Executor<16>, const double*, double*, std::int64_t*, int);
template void execute(Executor<16, std::int64_t>, const std::int64_t*, std::int64_t*, std::int64_t*, int);

Tally tally_addresses() {
    Tally addresses{tally, nullptr};
    cudaMemcpyFromSymbol(&addresses.on_device, tally_on_device, sizeof addresses.on_device);
    return addresses;
}

int tally_calls() {
    int count = -1;
    cudaMemcpyFromSymbol(&count, calls, sizeof count);
    return count;
}

Gate::Gate(void* stream) {
    cudaMallocHost(&is_open_, sizeof(int));
    *is_open_ = 0;
    wait_until<<<1, 1, 0, static_cast<cudaStream_t>(stream)>>>(is_open_);
}

Gate::~Gate() {
    *static_cast<volatile int*>(is_open_) = 1;
    cudaDeviceSynchronize();
    cudaFreeHost(is_open_);
}

} // namespace kiln::test
