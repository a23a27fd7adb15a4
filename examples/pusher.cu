// Pushes particles in a field that a formula gives: first through an executor in a kernel that nvcc compiled,
// and then through a kernel that is compiled at run time, captured in a graph and replayed.
#include <cstdio>

#include <cuda_runtime.h>
#include <kiln/kiln.hpp>

namespace {

__global__ void push(kiln::Executor<1> field, double* x, double* v, int count, double dt) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count) return;
    v[i] += dt * field(x[i]);
    x[i] += dt * v[i];
}

const char* const push_source = R"(
__global__ void push(double* x, double* v, int count, double dt) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count) return;
    v[i] += dt * field(x[i]);
    x[i] += dt * v[i];
})";

} // namespace

int main() try {
    constexpr int count = 1 << 16;
    constexpr int threads = 256;
    constexpr int steps = 1000;
    constexpr double dt = 3.141592653589793 / steps; // Half a period.

    const kiln::Engine engine({.backend = kiln::Backend::cuda});
    const kiln::Formula field = engine.formula("-k*x", {"x"}, {{"k", 1}});
    cudaStream_t stream = nullptr;
    double* x = nullptr;
    cudaStreamCreate(&stream);
    cudaMalloc(&x, 2 * count * sizeof(double));
    double* const v = x + count;
    const kiln::Array positions(x, count, 1, kiln::Memory::device);
    const kiln::Array velocities(v, count, 1, kiln::Memory::device);
    engine.formula("[s, 0]", {"s"}).evaluate({kiln::Axis{0, 2, count}}, {positions, velocities}, {stream});
    const auto report = [&] {
        const kiln::Reduced mean =
            engine.formula("x", {"x"}).reduce(kiln::Reduction::mean, {positions}, {stream});
        std::printf("mean position: %.3f\n", mean.value.real());
    };

    const kiln::Bytecode code(field);
    for (int step = 0; step < steps; ++step)
        push<<<count / threads, threads, 0, stream>>>(code.executor<1>(), x, v, count, dt);
    report();

    const kiln::Kernel kernel = kiln::Kernel::compile(engine, {push_source}, "push", {{"field", field}});
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t replay = nullptr;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    kernel.launch({.blocks = count / threads, .threads = threads, .stream = {stream}}, x, v, count, dt);
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&replay, graph);
    for (int step = 0; step < steps; ++step) cudaGraphLaunch(replay, stream);
    report();
    return cudaGetLastError() == cudaSuccess ? 0 : 1;
} catch (const kiln::Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return error.kind() == kiln::Error::Kind::unavailable ? 77 : 1;
}
