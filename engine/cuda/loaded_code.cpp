#include "cuda/loaded_code.hpp"

#include "cuda/program_printer.hpp"

namespace kiln::cuda {

LoadedCode::LoadedCode(const Driver& driver, const runtime::Backend& backend, const ir::Plan& plan,
                       const std::string& code)
    : driver_(driver), backend_(backend), slots_in_memory_(has_slots_in_memory(plan)),
      module_(nullptr, {&driver}) {
    const Driver::Scope scope(driver);
    CUmodule loaded = nullptr;
    driver.check(driver.cuModuleLoadData(&loaded, code.c_str()), "load a kernel");
    module_.reset(loaded);
}

void LoadedCode::Unload::operator()(CUmodule module) const {
    const Driver::Scope scope(*driver);
    driver->cuCtxSynchronize(); // Its kernels may still be queued.
    driver->cuModuleUnload(module);
}

CUfunction LoadedCode::find(const char* name) const {
    const Driver::Scope scope(driver_);
    CUfunction function = nullptr;
    driver_.check(driver_.cuModuleGetFunction(&function, module_.get(), name), "load a kernel");
    return function;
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
    if (address_ == nullptr) return;
    // The driver has read pageable memory by the time this returns.
    code.driver_.check(code.driver_.cuMemcpyAsync(address_of(address_), address_of(values_),
                                                  launch.slots.size_bytes(), native(launch.stream)),
                       "copy a kernel's arguments");
}

} // namespace kiln::cuda
