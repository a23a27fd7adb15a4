#pragma once

#include "host/loader.hpp"
#include "ir/function.hpp"
#include "runtime/module_store.hpp"

namespace kiln::host {

// The symbols of a function's object. The data has the Library, and then the parameters' slots.
constexpr const char* native_entry = "function";
constexpr const char* native_data = "data";

/// A function for this CPU, loaded with parameters of its own.
class NativeCode {
public:
    NativeCode(runtime::ModuleStore& cache, const ir::Function& function);

    static ir::Target target();

    [[nodiscard]] void* address() const { return loaded_.symbols[0]; }
    [[nodiscard]] ir::Bits* parameters() const { return static_cast<ir::Bits*>(loaded_.symbols[1]) + 1; }

private:
    std::vector<const void*> library_;
    Loader loader_;
    Loader::Loaded loaded_;
};

} // namespace kiln::host
