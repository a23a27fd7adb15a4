#include "cuda/driver.hpp"

#include <fmt/format.h>

#include "cuda/cuda.hpp"
#include "runtime/refuse.hpp"

namespace kiln::cuda {

DriverApi::DriverApi()
    : SharedLibrary("libcuda.so.1", [](const char* cause) {
          return NoGpu(fmt::format("there is no NVIDIA driver ({})", cause));
      }) {
    require(cuInit(0));
    if (version() / 1000 < CUDA_VERSION / 1000) {
        throw Error(Error::Kind::unavailable,
                    fmt::format("the NVIDIA driver supports CUDA {}, but Kiln was built for CUDA {}",
                                version() / 1000, CUDA_VERSION / 1000));
    }
}

void DriverApi::require(CUresult result) const {
    if (result == CUDA_ERROR_NO_DEVICE || result == CUDA_ERROR_STUB_LIBRARY) throw NoGpu(describe(result));
    if (result != CUDA_SUCCESS)
        throw Error(Error::Kind::unavailable, "cannot start the GPU: " + describe(result));
}

Driver::Driver(std::optional<int> ordinal) {
    if (!ordinal) require(cuCtxGetCurrent(&context_));
    if (context_ != nullptr) {
        // A primary context is retained, so that it stays. Asking for one that is not active would start it.
        require(cuCtxGetDevice(&device_));
        unsigned flags = 0;
        int is_active = 0;
        CUcontext primary = nullptr;
        require(cuDevicePrimaryCtxGetState(device_, &flags, &is_active));
        if (is_active != 0) require(cuDevicePrimaryCtxRetain(&primary, device_));
        is_primary_ = primary == context_;
        if (is_active != 0 && !is_primary_) cuDevicePrimaryCtxRelease(device_);
        return;
    }
    int count = 0;
    require(cuDeviceGetCount(&count));
    const int number = ordinal.value_or(0);
    if (number < 0 || number >= count) refuse("there is no GPU {}: this process sees {}", number, count);
    require(cuDeviceGet(&device_, number));
    require(cuDevicePrimaryCtxRetain(&context_, device_));
}

Driver::~Driver() {
    if (is_primary_) cuDevicePrimaryCtxRelease(device_);
}

bool Driver::is_capturing(Stream stream) const {
    if (stream.handle == nullptr) return false;
    const Scope scope(*this);
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    return cuStreamIsCapturing(native(stream), &status) == CUDA_SUCCESS &&
           status != CU_STREAM_CAPTURE_STATUS_NONE;
}

void Driver::refuse_capture(Stream stream, const char* what) const {
    if (is_capturing(stream)) refuse("the stream is being captured, but a graph cannot hold {}", what);
}

void Driver::send(void* to, std::span<const std::byte> bytes, Stream stream) const {
    refuse_capture(stream, "a change of a kernel's constants, or a launch with hundreds of arguments");
    const Scope scope(*this);
    check(cuMemcpyAsync(address_of(to), address_of(bytes.data()), bytes.size(), native(stream)),
          "copy a kernel's arguments");
}

int DriverApi::attribute(CUdevice_attribute attribute, CUdevice device) const {
    int value = 0;
    check(cuDeviceGetAttribute(&value, attribute, device), "query the GPU");
    return value;
}

int DriverApi::version() const {
    int value = 0;
    cuDriverGetVersion(&value);
    return value;
}

std::string DriverApi::describe(CUresult result) const {
    const char* text = nullptr;
    cuGetErrorString(result, &text);
    return fmt::format("{} (CUDA error {})", text != nullptr ? text : "unknown error",
                       static_cast<int>(result));
}

void DriverApi::fail(CUresult result, const char* doing) const {
    const auto kind = result == CUDA_ERROR_OUT_OF_MEMORY ? Error::Kind::memory : Error::Kind::internal;
    throw Error(kind, fmt::format("cannot {}: {}", doing, describe(result)));
}

} // namespace kiln::cuda
