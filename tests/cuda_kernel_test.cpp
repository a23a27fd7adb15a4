// The app's CUDA kernels around formulas, and Kiln's manners among the app's streams, graphs and contexts.
#include <thread>

#include <cuda_runtime_api.h>

#include "api/definition.hpp"
#include "app_kernels.hpp"
#include "cuda/cuda.hpp"
#include "cuda/driver.hpp"
#include "cuda/source.hpp"
#include "embed_support.hpp"

namespace kiln::test {
namespace {

using Values = std::vector<double>;

const KernelSource scaling{R"(
#include "size.h"
namespace app {
template <class T> __global__ void scale(const T* x, T* y, int count) {
    const int i = blockIdx.x * SIZE + threadIdx.x;
    if (i < count) y[i] = f(x[i]) + g();
}
})",
                           "scale.cu",
                           {{"size.h", "#include <cuda/std/cstdint>\n#define SIZE THREADS"}},
                           {"-DTHREADS=32"}};

Kernel scaling_kernel(const Engine& owner, double a = 2) {
    return Kernel::compile(owner, scaling, "app::scale<double>",
                           {{"f", owner.formula("a*x", {"x"}, {{"a", a}})},
                            {"g", owner.formula("100*b + a", {}, {{"b", 1}, {"a", 0}})}});
}

/// The runtime's own stream and memory.
struct App {
    App() {
        cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
        cudaMalloc(reinterpret_cast<void**>(&x), 2 * count * sizeof(double));
        y = x + count;
    }
    ~App() {
        cudaFree(x);
        cudaStreamDestroy(stream);
    }
    App(const App&) = delete;
    App& operator=(const App&) = delete;

    static Array view(double* data) { return {data, count, 1, Memory::device}; }
    [[nodiscard]] double last_of(const double* data) const {
        double value = nan;
        cudaMemcpyAsync(&value, data + count - 1, sizeof value, cudaMemcpyDeviceToHost, stream);
        REQUIRE(cudaStreamSynchronize(stream) == cudaSuccess);
        return value;
    }

    static constexpr int count = 64 * 64;
    [[nodiscard]] LaunchConfig config() const {
        return {.blocks = count / 32, .threads = 32, .stream = {stream}};
    }
    const Engine automatic{{.backend = Backend::cuda, .cache = {}}};
    cudaStream_t stream = nullptr;
    double* x = nullptr;
    double* y = nullptr;
};

TEST_CASE("an app's kernel builds from source and from LTO IR with no GPU" * doctest::test_suite("nvrtc")) {
    const auto built = [](const cuda::AppProgram& program) {
        return cuda::build_for(program, 90).compile().code;
    };
    const auto state = std::make_shared<detail::EngineState>(options_under_test());
    const auto function = [&](const char* name, const char* text, const std::vector<std::string>& variables,
                              bool integer = false) {
        return cuda::NamedFunction{
            name, detail::Definition(state, text, variables, {{"a", 2}}, {}, integer).function(cuda::target)};
    };
    const std::string sixteen =
        print_functions(std::vector{function("formula", "exp(x)/a + erf(x)", padded({"x"}))}, false);
    const std::string functions =
        print_functions(std::vector{function("f", "a*sin(x)", {"x"}), function("g", "a", {}),
                                    function("h", "[x/a, x^3]", {"x"}, true)},
                        true);
    const auto bytes = linkable_code(false);
    const std::string_view fatbin(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    CHECK(built({"app::scale<float>", &scaling, {}, functions}).starts_with("_ZN3app5scaleIfEE"));
    CHECK(built({"at_points", nullptr, fatbin, sixteen}).starts_with("at_points\n\177ELF"));
    CHECK_FAILS(built({"at_points", nullptr, fatbin, functions}), "formula");
    CHECK_FAILS(built({"at_points", nullptr, "not a fatbin", sixteen}), "cannot link the app's code");
    CHECK_FAILS(built({"app::scale<float>", &scaling, {}, ""}), "scale.cu(6)");
    const KernelSource outside{.text = "", .options = {"-I/usr/include"}};
    CHECK_FAILS(built({"k", &outside, {}, ""}), "reads files that the cache cannot see");
    const KernelSource absolute{"#  include \"/etc/hostname\""};
    CHECK_FAILS(built({"k", &absolute, {}, ""}), "includes a file by its path");
}

TEST_SUITE_BEGIN("app");

TEST_CASE_FIXTURE(App, "an app's kernel checks its arguments, and changes constants in stream order") {
    Kernel kernel = scaling_kernel(engine());
    engine().formula("i", {"i"}).evaluate({Axis{1, count, count}}, {view(x)}, {stream});
    kernel.launch(config(), x, y, count);
    CHECK(last_of(y) == 2 * count + 100);
    kernel.set("a", 3, {stream});
    kernel.launch(config(), x, y, count);
    kernel.set("b", 2, {stream});
    CHECK(last_of(y) == 3 * count + 103);

    Values on_host(count);
    CHECK_FAILS(kernel.launch(config(), x, y), "takes 3 arguments, not 2");
    CHECK_FAILS(
        kernel.launch(config(), x, y, 1.0F),
        "argument 3 of the kernel 'app::scale<double>' is a float, but must be an integer of 4 bytes");
    CHECK_FAILS(kernel.launch(config(), x, y, on_host.size()), "is an integer of 8 bytes");
    CHECK_FAILS(kernel.launch(config(), reinterpret_cast<float*>(x), y, count),
                "is a pointer to float, but must be a const pointer to double");
    CHECK_FAILS(kernel.launch(config(), x, static_cast<const double*>(y), count),
                "is a const pointer to double");
    CHECK_FAILS(kernel.launch({1, 2048}, x, y, count), "cannot have 2048 x 1 x 1 threads");
    CHECK_FAILS(kernel.set("c", 1), "none of the kernel's formulas has a constant 'c'");
    int reaches_host = 0;
    cudaDeviceGetAttribute(&reaches_host, cudaDevAttrPageableMemoryAccess, 0);
    if (reaches_host == 0)
        CHECK_FAILS(kernel.launch(config(), on_host.data(), y, count), "memory that the GPU cannot reach");
    kernel.launch({0, 32}, x, y, count);

    const Formula formula = engine().formula("a*x", padded({"x"}), {{"a", 2}});
    Kernel linked = Kernel::link(engine(), linkable_code(false), "at_points", {{"formula", formula}});
    linked.set("a", 5, {stream});
    linked.launch({.blocks = 1, .threads = 1, .stream = {stream}}, x + 2, y + count - 1, y);
    CHECK(last_of(y) == 15);
    CHECK_FAILS(linked.launch({1, 1}, x, y, 1),
                "argument 3 of the kernel 'at_points' is an integer of 4 bytes");
    CHECK_FAILS(Kernel::link(engine(), linkable_code(false), "absent", {{"formula", formula}}),
                "no kernel with the symbol 'absent'");
    CHECK_FAILS(Kernel::link(engine(), linkable_code(false), "at_points", {{"a b", formula}}),
                "cannot name a CUDA function");
}

TEST_CASE("an app's kernel comes from the cache, whatever its constants") {
    const TemporaryDirectory directory;
    for (const int compiles : {2, 0}) {
        const Engine own({.backend = Backend::cuda, .cache = {directory.path()}});
        static_cast<void>(scaling_kernel(own, compiles));
        static_cast<void>(Kernel::link(own, linkable_code(false), "at_points",
                                       {{"formula", own.formula("a", padded({}), {{"a", compiles}})}}));
        CHECK(own.statistics().compiled == compiles);
    }
}

TEST_CASE_FIXTURE(App, "an executor on the GPU calls the app's functions only where they are reached") {
    const auto [on_host, on_device] = tally_addresses();
    const Formula formula = engine().formula("if(x > 2, tally(x, 0.5), -1)", padded({"x"}), {},
                                             {.functions = {AppFunction::of("tally", on_host, on_device)}});
    CHECK((values_by<double>(Way::executor, formula, {{1}, {3}, {2}, {5}}) ==
           std::vector<std::optional<double>>{-1, 1.5, -1, 2.5}));
    CHECK(tally_calls() == 2);
}

TEST_CASE_FIXTURE(App, "launches are captured in a graph, also first ones, and replay") {
    Kernel kernel = scaling_kernel(automatic);
    const Formula grid = automatic.formula("floor(exp(u) + exp(v))", {"u", "v"});
    const Formula add = automatic.formula("x + y", {"x", "y"});
    const Buffer<double> total = automatic.upload(Values(count));
    const Field columns("c", {{count / 2}, 2}, y, count, Memory::device);
    const Field rows("r", {{count / 2}, 2, Layout::aos()}, x, count, Memory::device);
    const std::vector<std::int64_t> indices{0, 1};
    const Values scales{1, 2};
    const Permutation doubling =
        automatic.permutation(Permute::gather, {2, indices, scales}, {{0, count - 2, count - 2}});
    Lattice lattice(automatic, {.descriptor = "D2Q9", .size = {8, 8}, .fluid = {.omega = 1}});

    REQUIRE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal) == cudaSuccess);
    grid.evaluate({Axis{0, 1, 64}, Axis{0, 1, 64}}, {view(x)}, {stream});
    kernel.launch(config(), x, y, count);
    automatic.convert(columns, rows, {}, {stream});
    add.evaluate({view(total.data()), view(x)}, {view(total.data())}, {stream});
    doubling.run(view(x), view(y), {stream});
    // None of these spoils the capture.
    CHECK_FAILS(add.reduce(Reduction::sum, {view(x), view(y)}, {stream}), "a graph cannot hold a reduction");
    CHECK_FAILS(total.download({stream}), "a graph cannot hold a copy");
    CHECK_FAILS(kernel.set("a", 1, {stream}), "a graph cannot hold a change");
    CHECK_FAILS(lattice.step(1, {stream}), "a graph cannot hold a lattice's work");
    std::optional<Field> other;
    std::thread([&] { other = automatic.field<double>("other", {{count}}); }).join();
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t replay = nullptr;
    REQUIRE(cudaStreamEndCapture(stream, &graph) == cudaSuccess);
    REQUIRE(cudaGraphInstantiate(&replay, graph) == cudaSuccess);

    CHECK(last_of(total.data()) == 0);
    for (int n = 0; n < 3; ++n) cudaGraphLaunch(replay, stream);
    CHECK(last_of(total.data()) == 3 * 110);
    CHECK(last_of(y) == 2 * 110);
    kernel.set("b", 10, {stream});
    cudaGraphLaunch(replay, stream);
    CHECK(last_of(total.data()) == 3 * 110 + 1010);
    cudaGraphExecDestroy(replay);
    cudaGraphDestroy(graph);
}

TEST_CASE_FIXTURE(App, "no call waits for the app's work") {
    Kernel kernel = scaling_kernel(automatic);
    const Formula compiled = automatic.formula("exp(u)*exp(v)", {"u", "v"});
    const std::vector<Input> axes{Axis{0, 1, 64}, Axis{0, 1, 64}};
    compiled.evaluate(axes, {view(x)}, {stream});
    compiled.prepare(axes, {view(x)});
    compiled.evaluate(axes, {view(x)}, {stream});
    kernel.launch(config(), x, y, count);
    cudaDeviceSynchronize();

    std::optional<Gate> gate(std::in_place, stream);
    compiled.evaluate(axes, {view(x)}, {stream});
    automatic.formula("2*x", {"x"}).evaluate({view(y)}, {view(y)}, {stream});
    automatic.formula("u + v", {"u", "v"}).evaluate(axes, {view(x)}, {stream});
    kernel.set("a", 7, {stream});
    kernel.launch(config(), x, y, count);
    const Bytecode code(compiled);
    const Field field = automatic.field<double>("f", {{count}});
    CHECK(cudaStreamQuery(stream) == cudaErrorNotReady);
    gate.reset();
    CHECK(last_of(y) == 7 * 2 + 107);
}

TEST_CASE("an engine takes the thread's own context, and leaves each thread's as it was") {
    const cuda::Driver driver(0);
    const auto current = [&] {
        CUcontext context = nullptr;
        driver.cuCtxGetCurrent(&context);
        return context;
    };
    std::thread([&] {
        CHECK(Engine({.backend = Backend::cuda, .cache = {}}).formula("2*x", {"x"}).evaluate({Values{4}}) ==
              Values{8});
        CHECK(current() == nullptr);

        void* const library = dlopen("libcuda.so.1", RTLD_LAZY);
        CUcontext own = nullptr;
        REQUIRE(reinterpret_cast<CUresult (*)(CUcontext*, unsigned, CUdevice)>(
                    dlsym(library, "cuCtxCreate_v2"))(&own, 0, 0) == CUDA_SUCCESS);
        for (const std::optional<int> device : {std::optional<int>(), std::optional(0)}) {
            const Engine inside({.backend = Backend::cuda, .mode = Mode::jit, .device = device, .cache = {}});
            Buffer<double> buffer = inside.allocate<double>(2);
            std::thread([&] { inside.formula("x", {"x"}).evaluate({Axis{1, 2, 2}}, {buffer}); }).join();
            CHECK(buffer.download() == Values{1, 2});
            CUcontext owner = nullptr;
            driver.cuPointerGetAttribute(static_cast<void*>(&owner), CU_POINTER_ATTRIBUTE_CONTEXT,
                                         cuda::address_of(buffer.data()));
            CHECK((owner == own) == !device);
            CHECK(current() == own);
        }
        reinterpret_cast<CUresult (*)(CUcontext)>(dlsym(library, "cuCtxDestroy_v2"))(own);
    }).join();
}

TEST_SUITE_END();

} // namespace
} // namespace kiln::test
