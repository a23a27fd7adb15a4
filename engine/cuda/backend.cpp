#include <fmt/format.h>

#include "cuda/cell_module.hpp"
#include "cuda/cuda.hpp"
#include "cuda/gpu.hpp"
#include "cuda/interpreter.hpp"
#include "cuda/march_module.hpp"
#include "cuda/module.hpp"
#include "cuda/mover.hpp"
#include "cuda/nvrtc.hpp"
#include "cuda/pass_choice.hpp"
#include "runtime/launcher.hpp"

namespace kiln::cuda {
namespace {

class Fence final : public runtime::Fence {
public:
    explicit Fence(const Driver& driver) : driver_(driver) {
        const Driver::Scope scope(driver_);
        driver_.check(driver_.cuEventCreate(&event_, CU_EVENT_DISABLE_TIMING), "create an event");
    }
    ~Fence() override { driver_.cuEventDestroy(event_); }
    Fence(const Fence&) = delete;
    Fence& operator=(const Fence&) = delete;

    void record(Stream stream) override {
        const Driver::Scope scope(driver_);
        driver_.check(driver_.cuEventRecord(event_, native(stream)), "record an event");
        recorded_in_ = native(stream);
    }

    void wait(Stream stream) const override {
        if (!recorded_in_ || (recorded_in_ == native(stream) && native(stream) != CU_STREAM_PER_THREAD))
            return;
        const Driver::Scope scope(driver_);
        driver_.check(driver_.cuStreamWaitEvent(native(stream), event_, 0), "wait for an event");
    }

private:
    const Driver& driver_;
    CUevent event_ = nullptr;
    std::optional<CUstream> recorded_in_;
};

class Backend final : public Gpu {
public:
    explicit Backend(std::optional<int> device)
        : driver_(device),
          architecture_(10 * driver_.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                        driver_.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)),
          compiler_(make_compiler(architecture_, Code::cubin)) {
        // A pool of our own, so that the app's default one keeps its settings.
        const Driver::Aside scope(driver_);
        CUmemPoolProps properties{};
        properties.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
        properties.location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = driver_.device()};
        driver_.check(driver_.cuMemPoolCreate(&pool_, &properties), "create a memory pool");
        cuuint64_t kept = 2 * runtime::max_table_bytes;
        driver_.cuMemPoolSetAttribute(pool_, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &kept);
        driver_.check(driver_.cuStreamCreate(&stream_, CU_STREAM_NON_BLOCKING), "create a stream");
    }

    ~Backend() override {
        const Driver::Aside scope(driver_);
        driver_.cuStreamDestroy(stream_);
        driver_.cuMemPoolDestroy(pool_);
    }
    Backend(const Backend&) = delete;
    Backend& operator=(const Backend&) = delete;

    [[nodiscard]] std::string description() const override {
        std::array<char, 256> name{};
        driver_.check(driver_.cuDeviceGetName(name.data(), name.size(), driver_.device()), "query the GPU");
        return fmt::format("{}, sm_{}, driver for CUDA {}.{}, {}", name.data(), architecture_,
                           driver_.version() / 1000, driver_.version() % 1000 / 10,
                           compiler_->identity() ? "NVRTC found" : "no NVRTC");
    }
    [[nodiscard]] const Driver& driver() const override { return driver_; }
    [[nodiscard]] std::optional<int> device() const override { return driver_.device(); }
    [[nodiscard]] int architecture() const override { return architecture_; }
    [[nodiscard]] Memory memory() const override { return Memory::device; }
    [[nodiscard]] const runtime::Compiler& compiler() const override { return *compiler_; }

    [[nodiscard]] std::unique_ptr<runtime::Module> load(const ir::Plan& plan,
                                                        const std::string& code) const override {
        if (plan.main().traversal.links.pass.has_tiles())
            return std::make_unique<MarchModule>(driver_, *this, plan, code);
        if (plan.main().traversal.links.pass.kind == ir::Pass::Kind::resident)
            return std::make_unique<ResidentModule>(driver_, *this, plan, code);
        if (plan.is_over_cells()) return std::make_unique<CellModule>(driver_, *this, plan, code);
        return std::make_unique<Module>(driver_, *this, plan, code);
    }

    [[nodiscard]] std::unique_ptr<runtime::Module> interpret(const ir::Plan& plan) const override {
        return interpreter_.module_for(plan, has_same_library_);
    }
    [[nodiscard]] ir::Target interpreter_target() const override { return {.has_tables = false}; }
    [[nodiscard]] double break_even(int cost) const override {
        return (0.08 + 4e-4 * cost) / (2e-11 + 3e-13 * cost);
    }
    void warm_up() const override {
        const Driver::Aside scope(driver_);
        interpreter_.warm_up();
    }

    [[nodiscard]] std::vector<ir::Pass> passes_for(const ir::Plan& step, const runtime::Domain& domain,
                                                   bool must) const override {
        return cuda::passes_for(driver_, step, domain, must);
    }

    void sweep(std::span<const runtime::Step> steps, Stream stream) const override {
        static_cast<const PassModule*>(steps.front().module)->sweep(steps, stream);
    }

    [[nodiscard]] const runtime::Mover& mover() const override { return mover_; }
    [[nodiscard]] std::unique_ptr<runtime::Fence> make_fence() const override {
        return std::make_unique<Fence>(driver_);
    }

    [[nodiscard]] Int free_bytes() const override {
        const Driver::Scope scope(driver_);
        std::size_t free = 0;
        std::size_t total = 0;
        driver_.check(driver_.cuMemGetInfo(&free, &total), "query the GPU");
        return static_cast<Int>(free);
    }

    [[nodiscard]] void* allocate(std::size_t bytes) const override {
        const Driver::Aside scope(driver_);
        CUdeviceptr address = 0;
        return allocated(driver_.cuMemAlloc(&address, bytes), address, bytes);
    }

    void release(void* memory) const noexcept override {
        const Driver::Aside scope(driver_);
        driver_.cuMemFree(address_of(memory));
    }

    [[nodiscard]] void* borrow(std::size_t bytes, Stream stream) const override {
        const Driver::Scope scope(driver_);
        CUdeviceptr address = 0;
        return allocated(driver_.cuMemAllocFromPoolAsync(&address, bytes, pool_, native(stream)), address,
                         bytes);
    }

    void give_back(void* memory, Stream stream) const noexcept override {
        const Driver::Scope scope(driver_);
        driver_.cuMemFreeAsync(address_of(memory), native(stream));
    }

    void copy(void* to, const void* from, std::size_t bytes, Stream stream) const override {
        const Driver::Aside scope(driver_);
        driver_.refuse_capture(stream, "a copy to or from the host, which waits");
        driver_.check(driver_.cuMemcpyAsync(address_of(to), address_of(from), bytes, native(stream)),
                      "copy to or from the GPU");
        synchronize(stream);
    }

    void clear(void* memory, std::size_t bytes) const override {
        const Driver::Aside scope(driver_);
        driver_.check(driver_.cuMemsetD8Async(address_of(memory), 0, bytes, stream_), "clear memory");
        synchronize(own_stream());
    }

    void synchronize(Stream stream) const override {
        const Driver::Aside scope(driver_);
        driver_.refuse_capture(stream, "a wait");
        driver_.check(driver_.cuStreamSynchronize(native(stream)), "finish the GPU's work");
    }

    [[nodiscard]] Stream own_stream() const override { return {stream_}; }
    [[nodiscard]] bool is_capturing(Stream stream) const override { return driver_.is_capturing(stream); }

private:
    [[nodiscard]] void* allocated(CUresult result, const CUdeviceptr& address, std::size_t bytes) const {
        if (result != CUDA_SUCCESS)
            driver_.check(result, fmt::format("allocate {} bytes on the GPU", bytes).c_str());
        return std::bit_cast<void*>(address);
    }

    Driver driver_;
    int architecture_;
    std::unique_ptr<runtime::Compiler> compiler_;
    CUmemoryPool pool_ = nullptr;
    CUstream stream_ = nullptr;
    bool has_same_library_ = Nvrtc().matches_build();
    Mover mover_{driver_, *this};
    Interpreter interpreter_{driver_, *this, mover_.kernels()};
};

} // namespace

std::unique_ptr<runtime::Backend> make_backend(std::optional<int> device) {
    return std::make_unique<Backend>(device);
}

} // namespace kiln::cuda
