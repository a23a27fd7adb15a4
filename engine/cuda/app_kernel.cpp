// Loads an app's kernel, checks its arguments and launches it.
#include <algorithm>
#include <climits>
#include <utility>

#include "cuda/cuda.hpp"
#include "cuda/gpu.hpp"
#include "cuda/loaded_code.hpp"
#include "cuda/source.hpp"
#include "runtime/refuse.hpp"

namespace kiln::cuda {
namespace {

using detail::ArgumentType;
using detail::ValueType;

std::string describe(const ArgumentType& type) {
    const auto [kind, size] = type.value;
    const std::string value =
        kind == ValueType::nothing ? "void"
        : kind == ValueType::real
            ? (size == 4 ? "float" : "double")
            : fmt::format("{} of {} bytes", kind == ValueType::integer ? "an integer" : "a value", size);
    return fmt::format("{}{}",
                       type.is_pointer ? (type.is_const ? "a const pointer to " : "a pointer to ")
                                       : (kind == ValueType::real ? "a " : ""),
                       value);
}

bool fits(const ArgumentType& given, const ArgumentType& wanted) {
    if (given.is_pointer != wanted.is_pointer || (given.is_const && !wanted.is_const)) return false;
    return given.value == wanted.value || given.value.kind == ValueType::nothing ||
           wanted.value.kind == ValueType::nothing;
}

class LoadedKernel final : public AppKernel {
public:
    LoadedKernel(const Gpu& gpu, const AppProgram& program, const std::string& built)
        : driver_(gpu.driver()), name_(program.kernel),
          code_(driver_, gpu, built.substr(built.find('\n') + 1)),
          function_(code_.try_find(built.substr(0, built.find('\n')).c_str())),
          parameters_(code_.variable(parameters_symbol)),
          reaches_host_(driver_.attribute(CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS) != 0) {
        if (function_ == nullptr)
            refuse("the app's code has no kernel with the symbol '{}'; declare it extern \"C\" __global__",
                   name_);
        const Driver::Scope scope(driver_);
        for (std::size_t offset = 0, size = 0;
             driver_.cuFuncGetParamInfo(function_, sizes_.size(), &offset, &size) == CUDA_SUCCESS;)
            sizes_.push_back(size);
        if (program.source != nullptr && !sizes_.empty()) {
            types_.resize(sizes_.size());
            gpu.copy(types_.data(), code_.variable(signature_symbol), std::span(types_).size_bytes(),
                     gpu.own_stream());
        }
        most_threads_ = code_.attribute(function_, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
        most_shared_ = driver_.attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN) -
                       code_.attribute(function_, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
        driver_.check(driver_.cuFuncSetAttribute(function_, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                                 most_shared_),
                      "load a kernel");
    }

    void launch(const LaunchConfig& config, std::span<const ArgumentType> types,
                std::span<void* const> addresses) const override {
        const Driver::Scope scope(driver_);
        check_arguments(types, addresses);
        const auto& [blocks, threads, shared_bytes, stream] = config;
        if (std::min({blocks.x, blocks.y, blocks.z}) < 0 || blocks.x > INT_MAX ||
            std::max(blocks.y, blocks.z) > 65535)
            refuse("the kernel '{}' cannot have {} x {} x {} blocks", name_, blocks.x, blocks.y, blocks.z);
        if (std::min({threads.x, threads.y, threads.z}) < 1 ||
            std::max({threads.x, threads.y, 16 * threads.z}) > 1024 ||
            threads.x * threads.y * threads.z > most_threads_)
            refuse("the kernel '{}' cannot have {} x {} x {} threads; it takes 1 to {} in a block", name_,
                   threads.x, threads.y, threads.z, most_threads_);
        if (std::cmp_greater(shared_bytes, most_shared_))
            refuse("the kernel '{}' cannot have {} bytes of shared memory; it takes up to {}", name_,
                   shared_bytes, most_shared_);
        if (blocks.x * blocks.y * blocks.z == 0) return;
        driver_.check(driver_.cuLaunchKernel(function_, blocks.x, blocks.y, blocks.z, threads.x, threads.y,
                                             threads.z, shared_bytes, native(stream),
                                             const_cast<void**>(addresses.data()), nullptr),
                      "launch the app's kernel");
    }

    void set(std::span<const ir::Bits> slots, Stream stream) const override {
        // The linker drops parameters that no code reads.
        if (parameters_ != nullptr && !slots.empty()) driver_.send(parameters_, std::as_bytes(slots), stream);
    }

private:
    void check_arguments(std::span<const ArgumentType> types, std::span<void* const> addresses) const {
        if (types.size() != sizes_.size())
            refuse("the kernel '{}' takes {} arguments, not {}", name_, sizes_.size(), types.size());
        for (std::size_t n = 0; n < types.size(); ++n) {
            const ArgumentType& given = types[n];
            if ((given.is_pointer ? sizeof(void*) : given.value.size) != sizes_[n] ||
                (!types_.empty() && !fits(given, types_[n])))
                refuse(
                    "argument {} of the kernel '{}' is {}, but must be {}", n + 1, name_, describe(given),
                    describe(
                        types_.empty()
                            ? ArgumentType{{ValueType::other, static_cast<unsigned>(sizes_[n])}, false, false}
                            : types_[n]));
            const void* const pointer =
                given.is_pointer ? *static_cast<const void* const*>(addresses[n]) : nullptr;
            if (pointer != nullptr && !reaches_host_ && !is_mapped(pointer) &&
                !is_mapped(static_cast<const char*>(pointer) - 1))
                refuse("argument {} of the kernel '{}' points to memory that the GPU cannot reach", n + 1,
                       name_);
        }
    }

    [[nodiscard]] bool is_mapped(const void* pointer) const {
        unsigned kind = 0;
        return driver_.cuPointerGetAttribute(&kind, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address_of(pointer)) ==
               CUDA_SUCCESS;
    }

    const Driver& driver_;
    std::string name_;
    LoadedCode code_;
    CUfunction function_;
    void* parameters_;
    bool reaches_host_;
    std::vector<std::size_t> sizes_;
    std::vector<ArgumentType> types_; ///< Empty for a linked kernel.
    int most_threads_ = 0;
    int most_shared_ = 0;
};

} // namespace

std::unique_ptr<AppKernel> load_app(const runtime::Backend& backend, runtime::ModuleStore& cache,
                                    const AppProgram& program) {
    const auto& gpu = static_cast<const Gpu&>(backend);
    const AppBuild build = build_for(program, gpu.architecture());
    return std::make_unique<LoadedKernel>(gpu, program,
                                          *cache.code_for(build.recipe, build.identity, build.compile));
}

} // namespace kiln::cuda
