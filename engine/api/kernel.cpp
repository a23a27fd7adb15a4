#include <algorithm>

#include <kiln/embed.hpp>

#include "api/definition.hpp"
#include "cuda/cuda.hpp"
#include "cuda/source.hpp"
#include "formula/lexer.hpp"
#include "runtime/refuse.hpp"

namespace kiln {

class detail::KernelState {
public:
    KernelState(const Engine& engine, cuda::AppProgram program, List<NamedFormula> formulas)
        : engine_(engine.state_) {
        for (const auto& [name, formula] : formulas) {
            if (!formula::is_name(name) || name.find('.') != std::string::npos)
                refuse("'{}' cannot name a CUDA function: it takes letters, digits and '_'", name);
            if (std::ranges::count(functions_, name, &cuda::NamedFunction::name) > 0)
                refuse("two formulas are named '{}'", name);
            functions_.push_back({name, formula.definition_->function(cuda::target)});
            formulas_.push_back(formula);
        }
        if (program.kernel.empty() || program.kernel.find('\n') != std::string::npos)
            refuse("'{}' cannot name a kernel", program.kernel);
        const runtime::Backend& backend = *engine_->backend;
        if (backend.memory() != Memory::device)
            throw Error(Error::Kind::unavailable,
                        "a CUDA kernel needs an engine on a GPU, but this one computes on the host");
        program.formulas = cuda::print_functions(functions_, program.source != nullptr);
        kernel = cuda::load_app(backend, engine_->modules, program);
        send(formulas_, backend.own_stream());
        backend.synchronize(backend.own_stream());
    }

    void set(std::string_view constant, Number value, Stream stream) {
        const std::scoped_lock lock(mutex_);
        std::vector<AnyFormula> changed = formulas_;
        const auto has_it = [&](const AnyFormula& formula) {
            return formula.definition_->has_constant(constant);
        };
        if (std::ranges::none_of(changed, has_it))
            refuse("none of the kernel's formulas has a constant '{}'", constant);
        for (AnyFormula& formula : changed) {
            if (has_it(formula)) formula.set(constant, value);
        }
        send(changed, stream);
        formulas_ = std::move(changed);
    }

private:
    void send(std::span<const AnyFormula> formulas, Stream stream) const {
        std::vector<ir::Bits> slots;
        for (std::size_t n = 0; n < formulas.size(); ++n) {
            const ir::Function& function = functions_[n].function;
            const std::size_t first = slots.size();
            slots.resize(first + function.plan.slot_count);
            formulas[n].definition_->fill_parameters(function, formulas[n].constants_, slots.data() + first);
        }
        kernel->set(slots, stream);
    }

    std::shared_ptr<EngineState> engine_;
    std::vector<cuda::NamedFunction> functions_;
    std::vector<AnyFormula> formulas_;
    std::mutex mutex_;

public:
    std::unique_ptr<cuda::AppKernel> kernel; ///< It comes last, so that it goes before the engine.
};

Kernel Kernel::compile(const Engine& engine, const KernelSource& source, const std::string& kernel,
                       List<NamedFormula> formulas) {
    return Kernel(std::make_shared<detail::KernelState>(
        engine, cuda::AppProgram{.kernel = kernel, .source = &source}, formulas));
}

Kernel Kernel::link(const Engine& engine, std::span<const std::byte> code, const std::string& kernel,
                    List<NamedFormula> formulas) {
    if (code.empty()) refuse("the app's code is empty");
    const std::string_view bytes(reinterpret_cast<const char*>(code.data()), code.size());
    return Kernel(std::make_shared<detail::KernelState>(
        engine, cuda::AppProgram{.kernel = kernel, .linked = bytes}, formulas));
}

void Kernel::set(std::string_view constant, Number value, Stream stream) {
    state_->set(constant, value, stream);
}

void Kernel::start_checked(const LaunchConfig& config, List<detail::ArgumentType> types,
                           List<void*> addresses) const {
    state_->kernel->launch(config, types, addresses);
}

} // namespace kiln
