#pragma once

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
    KILN_IMPORT(cuCtxGetCurrent);
    KILN_IMPORT(cuCtxGetDevice);
    KILN_IMPORT(cuCtxPushCurrent);
    KILN_IMPORT(cuCtxPopCurrent);
    KILN_IMPORT(cuCtxSynchronize);
    KILN_IMPORT(cuModuleLoadData);
    KILN_IMPORT(cuModuleUnload);
    KILN_IMPORT(cuModuleGetFunction);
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

/// The Driver API, and one device's primary context.
class Driver : public DriverApi {
public:
    explicit Driver(int ordinal);
    ~Driver();
    Driver(const Driver&) = delete;
    Driver& operator=(const Driver&) = delete;

    [[nodiscard]] CUdevice device() const { return device_; }
    [[nodiscard]] int attribute(CUdevice_attribute attribute) const {
        return DriverApi::attribute(attribute, device_);
    }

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

private:
    CUdevice device_ = 0;
    CUcontext context_ = nullptr;
};

inline CUstream native(Stream stream) { return static_cast<CUstream>(stream.handle); }
inline CUdeviceptr address_of(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }

} // namespace kiln::cuda
