#pragma once

#include "cuda/driver.hpp"
#include "runtime/backend.hpp"

namespace kiln::cuda {

/// A plan's compiled kernels on the device. Its users make the driver's context current.
class LoadedCode {
public:
    LoadedCode(const Driver& driver, const runtime::Backend& backend, const ir::Plan& plan,
               const std::string& code);

    /// Of an app's kernel.
    LoadedCode(const Driver& driver, const runtime::Backend& backend, const std::string& code);

    [[nodiscard]] CUfunction find(const char* name) const;
    /// These give null for a name that it lacks.
    [[nodiscard]] CUfunction try_find(const char* name) const;
    [[nodiscard]] void* variable(const char* name) const;
    [[nodiscard]] int attribute(CUfunction function, CUfunction_attribute which) const;
    /// How many fit a multiprocessor, in blocks of `threads`.
    [[nodiscard]] int resident_threads(CUfunction function, unsigned threads,
                                       unsigned shared_bytes = 0) const;
    void start(CUfunction function, unsigned columns, unsigned rows, unsigned threads, void** parameters,
               Stream stream, unsigned shared_bytes = 0) const;

    /// The first parameter of a plan's kernels, for the launches that are queued while it lives.
    class Slots {
    public:
        Slots(const LoadedCode& code, const runtime::Launch& launch);
        [[nodiscard]] void* parameter() {
            return address_ != nullptr ? static_cast<void*>(&address_) : values_;
        }

    private:
        runtime::Scratch copy_;
        std::byte* address_;
        void* values_;
    };

private:
    struct Unload {
        const Driver* driver;
        void operator()(CUmodule module) const;
    };

    const Driver& driver_;
    const runtime::Backend& backend_;
    bool slots_in_memory_ = false;
    std::unique_ptr<CUmod_st, Unload> module_;
};

} // namespace kiln::cuda
