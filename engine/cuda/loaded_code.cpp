#include "cuda/loaded_code.hpp"

#include "cuda/program_printer.hpp"

namespace kiln::cuda {

LoadedCode::LoadedCode(const Driver& driver, const runtime::Backend& backend, const ir::Plan& plan,
                       const std::string& code)
    : LoadedCode(driver, backend, code) {
    slots_in_memory_ = has_slots_in_memory(plan);
}

LoadedCode::LoadedCode(const Driver& driver, const runtime::Backend& backend, const std::string& code)
    : driver_(driver), backend_(backend), module_(nullptr, {&driver}) {
    const Driver::Aside scope(driver);
    CUmodule loaded = nullptr;
    driver.check(driver.cuModuleLoadData(&loaded, code.c_str()), "load a kernel");
    module_.reset(loaded);
}

void LoadedCode::Unload::operator()(CUmodule module) const {
    const Driver::Aside scope(*driver);
    driver->cuCtxSynchronize(); // Its kernels may still be queued.
    driver->cuModuleUnload(module);
}

CUfunction LoadedCode::find(const char* name) const {
    CUfunction function = try_find(name);
    driver_.check(function == nullptr ? CUDA_ERROR_NOT_FOUND : CUDA_SUCCESS, "load a kernel");
    return function;
}

CUfunction LoadedCode::try_find(const char* name) const {
    const Driver::Aside scope(driver_);
    CUfunction function = nullptr;
    const CUresult result = driver_.cuModuleGetFunction(&function, module_.get(), name);
    if (result != CUDA_ERROR_NOT_FOUND) driver_.check(result, "load a kernel");
    return function;
}

void* LoadedCode::variable(const char* name) const {
    const Driver::Aside scope(driver_);
    CUdeviceptr address = 0;
    const CUresult result = driver_.cuModuleGetGlobal(&address, nullptr, module_.get(), name);
    if (result != CUDA_ERROR_NOT_FOUND) driver_.check(result, "load a kernel");
    return std::bit_cast<void*>(address);
}

int LoadedCode::attribute(CUfunction function, CUfunction_attribute which) const {
    const Driver::Scope scope(driver_);
    int value = 0;
    driver_.check(driver_.cuFuncGetAttribute(&value, which, function), "query a kernel");
    return value;
}

int LoadedCode::resident_threads(CUfunction function, unsigned threads, unsigned shared_bytes) const {
    const Driver::Scope scope(driver_);
    int blocks = 0;
    driver_.check(driver_.cuOccupancyMaxActiveBlocksPerMultiprocessor(
                      &blocks, function, static_cast<int>(threads), shared_bytes),
                  "query a kernel");
    return blocks * static_cast<int>(threads);
}

void LoadedCode::start(CUfunction function, unsigned columns, unsigned rows, unsigned threads,
                       void** parameters, Stream stream, unsigned shared_bytes) const {
    driver_.check(driver_.cuLaunchKernel(function, columns, rows, 1, threads, 1, 1, shared_bytes,
                                         native(stream), parameters, nullptr),
                  "launch a kernel");
}

LoadedCode::Slots::Slots(const LoadedCode& code, const runtime::Launch& launch)
    : copy_(code.backend_, code.slots_in_memory_ ? launch.slots.size_bytes() : 0, launch.stream),
      address_(copy_.data()), values_(const_cast<ir::Bits*>(launch.slots.data())) {
    if (address_ != nullptr) code.driver_.send(address_, std::as_bytes(launch.slots), launch.stream);
}

} // namespace kiln::cuda
