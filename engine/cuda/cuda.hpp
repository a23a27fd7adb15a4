// What the CUDA back end offers. In a build without a toolkit, each function throws an Error that says so.
#pragma once

#include <kiln/embed.hpp>

#include "runtime/module_store.hpp"

namespace kiln::cuda {

/// The machine, or this build, has no GPU at all; as opposed to one that cannot be used.
class NoGpu : public Error {
public:
    explicit NoGpu(const std::string& message) : Error(Kind::unavailable, message) {}
};

enum class Code : std::uint8_t { cubin, ptx, lto };

/// Compiles for a compute capability, such as 90. It needs NVRTC at its first compile, and never a GPU.
std::unique_ptr<runtime::Compiler> make_compiler(int architecture, Code code);

/// Throws an Error of kind `unavailable` if there is no such GPU.
std::unique_ptr<runtime::Backend> make_backend(std::optional<int> device);

/// An app's kernel: its source, or else its code to link.
struct AppProgram {
    std::string kernel;
    const KernelSource* source = nullptr;
    std::string_view linked = {};
    std::string formulas = {}; ///< From print_functions.
};

/// What ModuleStore::code_for takes. The code is a line with the kernel's symbol, and then its cubin.
struct AppBuild {
    std::string recipe;
    std::optional<std::string> identity;
    std::function<runtime::Compiler::Output()> compile = {};
};

/// It refers to `program`, and needs no GPU.
AppBuild build_for(const AppProgram& program, int architecture);

class AppKernel {
public:
    virtual ~AppKernel() = default;

    virtual void launch(const LaunchConfig& config, std::span<const detail::ArgumentType> types,
                        std::span<void* const> addresses) const = 0;
    /// The slots of all its formulas, for the work that follows in `stream`.
    virtual void set(std::span<const ir::Bits> slots, Stream stream) const = 0;
};

/// `backend` is make_backend's.
std::unique_ptr<AppKernel> load_app(const runtime::Backend& backend, runtime::ModuleStore& cache,
                                    const AppProgram& program);

} // namespace kiln::cuda
