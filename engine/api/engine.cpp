#include <fmt/format.h>

#include "api/definition.hpp"
#include "cuda/cuda.hpp"
#include "host/host.hpp"

namespace kiln {
namespace {

std::unique_ptr<runtime::Backend> usable_gpu(const EngineOptions& options) {
    std::string obstacle = "NVRTC was not found; set KILN_NVRTC to its path";
    try {
        auto gpu = cuda::make_backend(options.device);
        if (gpu->compiler().identity()) return gpu;
    } catch (const cuda::NoGpu&) {
        return nullptr;
    } catch (const Error& error) {
        if (error.kind() == Error::Kind::argument) throw;
        obstacle = error.what();
    }
    if (options.on_warning) options.on_warning(fmt::format("the host computes, not the GPU: {}", obstacle));
    return nullptr;
}

std::unique_ptr<runtime::Backend> choose_backend(const EngineOptions& options) {
    const bool interprets = options.mode == Mode::interpret;
    if (options.backend == Backend::cuda) {
        if (interprets) throw Error(Error::Kind::argument, "only the host back end interprets formulas");
        return cuda::make_backend(options.device);
    }
    auto gpu = options.backend == Backend::automatic && !interprets ? usable_gpu(options) : nullptr;
    return gpu ? std::move(gpu) : host::make_backend(host::Cpu::native());
}

std::size_t bytes_for(std::int64_t count, std::size_t element_size) {
    std::size_t bytes = 0;
    if (__builtin_mul_overflow(count, element_size, &bytes)) {
        throw Error(Error::Kind::argument, fmt::format("cannot allocate {} elements", count));
    }
    return bytes;
}

} // namespace

namespace detail {

EngineState::EngineState(const EngineOptions& options)
    : mode(options.mode), interrupt(options.interrupt), backend(choose_backend(options)),
      modules(*backend, options.cache, options.on_warning) {
    if (mode == Mode::automatic) backend->warm_up();
}

std::shared_ptr<const runtime::Module> EngineState::module_for(const ir::Plan& plan) {
    return mode == Mode::interpret ? host::interpret(plan) : modules.module_for(plan);
}

Allocation::Allocation(std::shared_ptr<EngineState> engine, std::int64_t count, std::size_t element_size)
    : engine_(std::move(engine)), count_(count), bytes_(bytes_for(count, element_size)),
      data_(bytes_ == 0 ? nullptr : engine_->backend->allocate(bytes_)) {}

Allocation::~Allocation() {
    if (data_ != nullptr) engine_->backend->release(data_);
}

Memory Allocation::memory() const { return engine_->backend->memory(); }

void Allocation::check_size(std::size_t bytes) const {
    if (bytes == bytes_) return;
    throw Error(Error::Kind::argument,
                fmt::format("the buffer holds {} bytes, but the other side of the copy {}", bytes_, bytes));
}

void Allocation::write(const void* from, std::size_t bytes, Stream stream) {
    check_size(bytes);
    if (bytes > 0) engine_->backend->copy(data_, from, bytes, stream);
}

void Allocation::read(void* to, std::size_t bytes, Stream stream) const {
    check_size(bytes);
    if (bytes > 0) engine_->backend->copy(to, data_, bytes, stream);
}

} // namespace detail

Engine::Engine(const EngineOptions& options) : state_(std::make_shared<detail::EngineState>(options)) {}

Formula Engine::formula(std::string_view text, const std::vector<std::string>& variables,
                        const std::vector<Constant>& constants, const FormulaOptions& options) const {

    return {std::make_shared<detail::Definition>(state_, text, variables, constants, options, false),
            constants};
}

IntegerFormula Engine::integer_formula(std::string_view text, const std::vector<std::string>& variables,
                                       const std::vector<Constant>& constants,
                                       const FormulaOptions& options) const {
    return {std::make_shared<detail::Definition>(state_, text, variables, constants, options, true),
            constants};
}

void Engine::synchronize(Stream stream) const { state_->backend->synchronize(stream); }
Backend Engine::backend() const {
    return state_->backend->memory() == Memory::device ? Backend::cuda : Backend::host;
}
std::optional<int> Engine::device() const { return state_->backend->device(); }
std::string Engine::description() const { return state_->backend->description(); }
Statistics Engine::statistics() const { return state_->modules.statistics(); }

std::string_view version() { return KILN_VERSION; }

} // namespace kiln
