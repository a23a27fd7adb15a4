#pragma once

#include <optional>

#include <cuda.h>
#include <kiln/values.hpp>

#include "cuda/shared_library.hpp"

namespace kiln::cuda {

/// The Driver API, started.
class DriverApi : SharedLibrary {
public:
    DriverApi();

    void check(CUresult result, const char* doing) const {
        if (result != CUDA_SUCCESS) fail(result, doing);
    }

    [[nodiscard]] int attribute(CUdevice_attribute attribute, CUdevice device) const;
    [[nodiscard]] int version() const;

    KILN_IMPORT(cuInit);
    KILN_IMPORT(cuDriverGetVersion);
    KILN_IMPORT(cuGetErrorString);
    KILN_IMPORT(cuDeviceGetCount);
    KILN_IMPORT(cuDeviceGet);
    KILN_IMPORT(cuDeviceGetName);
    KILN_IMPORT(cuDeviceGetAttribute);
    KILN_IMPORT(cuDevicePrimaryCtxRetain);
    KILN_IMPORT(cuDevicePrimaryCtxRelease);
    KILN_IMPORT(cuDevicePrimaryCtxGetState);
    KILN_IMPORT(cuCtxGetCurrent);
    KILN_IMPORT(cuCtxGetDevice);
    KILN_IMPORT(cuCtxPushCurrent);
    KILN_IMPORT(cuCtxPopCurrent);
    KILN_IMPORT(cuCtxSynchronize);
    KILN_IMPORT(cuModuleLoadData);
    KILN_IMPORT(cuModuleUnload);
    KILN_IMPORT(cuModuleGetFunction);
    KILN_IMPORT(cuModuleGetGlobal);
    KILN_IMPORT(cuFuncGetParamInfo);
    KILN_IMPORT(cuLibraryLoadData);
    KILN_IMPORT(cuLibraryUnload);
    KILN_IMPORT(cuLibraryGetKernel);
    KILN_IMPORT(cuKernelSetAttribute);
    KILN_IMPORT(cuOccupancyMaxActiveBlocksPerMultiprocessor);
    KILN_IMPORT(cuFuncSetAttribute);
    KILN_IMPORT(cuFuncGetAttribute);
    KILN_IMPORT(cuLaunchKernel);
    KILN_IMPORT(cuLaunchCooperativeKernel);
    KILN_IMPORT(cuEventCreate);
    KILN_IMPORT(cuEventDestroy);
    KILN_IMPORT(cuEventRecord);
    KILN_IMPORT(cuStreamWaitEvent);
    KILN_IMPORT(cuStreamGetCtx);
    KILN_IMPORT(cuStreamCreate);
    KILN_IMPORT(cuStreamDestroy);
    KILN_IMPORT(cuStreamIsCapturing);
    KILN_IMPORT(cuThreadExchangeStreamCaptureMode);
    KILN_IMPORT(cuPointerGetAttribute);
    KILN_IMPORT(cuStreamSynchronize);
    KILN_IMPORT(cuMemGetInfo);
    KILN_IMPORT(cuMemAlloc);
    KILN_IMPORT(cuMemFree);
    KILN_IMPORT(cuMemPoolCreate);
    KILN_IMPORT(cuMemPoolDestroy);
    KILN_IMPORT(cuMemPoolSetAttribute);
    KILN_IMPORT(cuMemAllocFromPoolAsync);
    KILN_IMPORT(cuMemFreeAsync);
    KILN_IMPORT(cuMemcpyAsync);
    KILN_IMPORT(cuMemsetD8Async);

protected:
    /// For a step of starting the GPU.
    void require(CUresult result) const;

private:
    [[noreturn]] void fail(CUresult result, const char* doing) const;
    [[nodiscard]] std::string describe(CUresult result) const;
};

/// The Driver API and a context, as EngineOptions::device says.
class Driver : public DriverApi {
public:
    explicit Driver(std::optional<int> ordinal);
    ~Driver();
    Driver(const Driver&) = delete;
    Driver& operator=(const Driver&) = delete;

    [[nodiscard]] CUdevice device() const { return device_; }
    [[nodiscard]] int attribute(CUdevice_attribute attribute) const {
        return DriverApi::attribute(attribute, device_);
    }

    [[nodiscard]] bool is_capturing(Stream stream) const;
    /// Throws an Error if it is, which leaves the capture intact. `what` cannot be captured.
    void refuse_capture(Stream stream, const char* what) const;

    /// Queues a copy to the GPU. The bytes have been read when it returns.
    void send(void* to, std::span<const std::byte> bytes, Stream stream) const;

    /// Makes a context current while it lives, and leaves the thread's own as it found it.
    class Scope {
    public:
        explicit Scope(const Driver& driver) noexcept : Scope(driver, driver.context_) {}
        Scope(const DriverApi& api, CUcontext context) noexcept : api_(api) {
            CUcontext current = nullptr;
            api.cuCtxGetCurrent(&current);
            // If this fails, so does the call that follows, with the cause.
            pushed_ = current != context && api.cuCtxPushCurrent(context) == CUDA_SUCCESS;
        }
        ~Scope() {
            if (pushed_) api_.cuCtxPopCurrent(nullptr);
        }
        Scope(const Scope&) = delete;
        Scope& operator=(const Scope&) = delete;

    private:
        const DriverApi& api_;
        bool pushed_;
    };

    /// A Scope for allocating, loading and waiting, which would otherwise spoil the app's captures in any
    /// thread.
    class Aside {
    public:
        explicit Aside(const Driver& driver) noexcept : driver_(driver), scope_(driver) {
            driver.cuThreadExchangeStreamCaptureMode(&mode_);
        }
        ~Aside() { driver_.cuThreadExchangeStreamCaptureMode(&mode_); }
        Aside(const Aside&) = delete;
        Aside& operator=(const Aside&) = delete;

    private:
        const Driver& driver_;
        Scope scope_;
        CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
    };

private:
    CUdevice device_ = 0;
    bool is_primary_ = true;
    CUcontext context_ = nullptr;
};

inline CUstream native(Stream stream) { return static_cast<CUstream>(stream.handle); }
inline CUdeviceptr address_of(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }

} // namespace kiln::cuda
