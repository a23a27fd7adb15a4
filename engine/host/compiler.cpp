#include <algorithm>
#include <mutex>

#include <fmt/format.h>
#include <kiln/error.hpp>
#include <llvm/Config/llvm-config.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/Host.h>

#include "host/lines.hpp"
#include "host/loader.hpp"
#include "host/vector_program.hpp"
#include "ir/float_environment.hpp"
#include "ir/print.hpp"
#include "runtime/embedded.hpp"
#include "runtime/stopwatch.hpp"

namespace kiln::host {
namespace {

// The optimising register allocator and scheduler take more than linear time.
constexpr std::size_t max_optimised_nodes = 4000;

std::unique_ptr<llvm::TargetMachine> make_machine(const Cpu& cpu, const ir::Plan& plan) {
    static std::once_flag registered;
    std::call_once(registered, [] {
        llvm::InitializeNativeTarget();
        llvm::InitializeNativeTargetAsmPrinter();
        // These passes take a quarter of the time and find nothing to gain in a row's one loop. The options
        // are global, but this LLVM is Kiln's alone.
        for (const auto& [name, value] :
             {std::pair{"disable-lsr", "1"}, {"disable-cgp", "1"}, {"enable-misched", "0"}}) {
            if (llvm::cl::Option* const option = llvm::cl::getRegisteredOptions().lookup(name))
                option->addOccurrence(0, name, value);
        }
    });
    const std::string triple = llvm::sys::getProcessTriple();
    std::string problem;
    const llvm::Target* const target = llvm::TargetRegistry::lookupTarget(triple, problem);
    if (target == nullptr) throw Error(Error::Kind::internal, "LLVM: " + problem);

    llvm::TargetOptions options;
    options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
    const bool is_huge = std::ranges::any_of(
        plan.stages, [](const ir::Kernel& stage) { return stage.cell.nodes.size() > max_optimised_nodes; });
    return std::unique_ptr<llvm::TargetMachine>(target->createTargetMachine(
        triple, cpu.name, cpu.features, options, llvm::Reloc::PIC_, llvm::CodeModel::Small,
        is_huge ? llvm::CodeGenOptLevel::None : llvm::CodeGenOptLevel::Less));
}

/// The IR is written as it should run, so it goes to the code generator without LLVM's optimiser.
class Translation {
public:
    Translation(const Cpu& cpu, const ir::Plan& plan) : Translation(make_machine(cpu, plan)) {
        for (std::size_t stage = 0; stage < plan.stages.size(); ++stage)
            emit_row(module_, row_name(stage), plan.stages[stage], cpu);
    }

    Translation(const Cpu& cpu, const ir::Function& function)
        : Translation(make_machine(cpu, function.plan)) {
        emit_function(module_, function, cpu);
    }

    [[nodiscard]] std::string text() const {
        std::string text;
        llvm::raw_string_ostream stream(text);
        module_.print(stream, nullptr);
        return text;
    }

    std::string generate(llvm::CodeGenFileType type) {
        llvm::SmallString<0> code;
        llvm::raw_svector_ostream stream(code);
        llvm::legacy::PassManager passes;
        if (machine_->addPassesToEmitFile(passes, stream, nullptr, type)) {
            throw Error(Error::Kind::internal, "LLVM cannot generate code for this CPU");
        }
        passes.run(module_);
        return std::string(code);
    }

private:
    explicit Translation(std::unique_ptr<llvm::TargetMachine> machine)
        : machine_(std::move(machine)), module_("kiln", context_) {
        module_.setDataLayout(machine_->createDataLayout());
        module_.setTargetTriple(machine_->getTargetTriple().str());
    }

    ir::FloatEnvironment ieee_;
    std::unique_ptr<llvm::TargetMachine> machine_;
    llvm::LLVMContext context_;
    llvm::Module module_;
};

} // namespace

Cpu Cpu::native() {
    const llvm::StringMap<bool> present = llvm::sys::getHostCPUFeatures();
    std::vector<std::string> features;
    for (const auto& feature : present)
        features.push_back(fmt::format("{}{}", feature.second ? "+" : "-", feature.first().str()));
    std::ranges::sort(features);
    const int wide = present.lookup("avx512f") ? 8 : 4;
    return {llvm::sys::getHostCPUName().str(), fmt::to_string(fmt::join(features, ",")),
            ir::cpu_has_fma() ? wide : 2};
}

int Cpu::cell_width(const ir::Kernel& kernel) const {
    const auto holds_floats = [](const ir::Access& access) {
        return access.in_memory() && access.type == ir::Type::f32;
    };
    return lanes * (std::ranges::any_of(kernel.inputs, holds_floats) ||
                            std::ranges::any_of(kernel.outputs, holds_floats)
                        ? 2
                        : 1);
}

std::string Compiler::recipe(const ir::Plan& plan) const {
    return fmt::format("host {} {} {} {} {} {}\n{}", embedded::generator_digest, LLVM_VERSION_STRING,
                       cpu_.name, cpu_.features, cpu_.lanes, plan.is_over_cells() ? plan.slot_count : 0,
                       ir::print_stages(plan));
}

std::optional<std::string> Compiler::identity() const { return "LLVM " LLVM_VERSION_STRING; }

Compiler::Output Compiler::compile(const ir::Plan& plan) const {
    const Stopwatch watch;
    std::string code = Translation(cpu_, rows_of(plan)).generate(llvm::CodeGenFileType::ObjectFile);
    return {std::move(code), watch.seconds()};
}

Compiler::Output Compiler::compile(const ir::Function& function) const {
    const Stopwatch watch;
    std::string code = Translation(cpu_, function).generate(llvm::CodeGenFileType::ObjectFile);
    return {std::move(code), watch.seconds()};
}

std::string Compiler::llvm_ir(const ir::Plan& plan) const { return Translation(cpu_, rows_of(plan)).text(); }

std::string Compiler::assembly(const ir::Plan& plan) const {
    return Translation(cpu_, rows_of(plan)).generate(llvm::CodeGenFileType::AssemblyFile);
}

} // namespace kiln::host
