// What the host back end offers. None of LLVM's headers is needed to use it.
#pragma once

#include "ir/function.hpp"
#include "runtime/backend.hpp"

namespace kiln::host {

/// The processor that code is made for.
struct Cpu {
    std::string name;     ///< As LLVM spells it.
    std::string features; ///< "+avx2,-avx512f,..."
    int lanes;            ///< Doubles in a register: 8 or 4 with FMA, and otherwise 2.

    static Cpu native();

    [[nodiscard]] bool has_fma() const { return lanes >= 4; }
    [[nodiscard]] ir::Target target() const { return {.fma = has_fma()}; }
    /// The points in a vector of a row of cells: a register of the narrowest reals in memory.
    [[nodiscard]] int cell_width(const ir::Kernel& kernel) const;
};

class Compiler final : public runtime::Compiler {
public:
    explicit Compiler(Cpu cpu) : cpu_(std::move(cpu)) {}

    [[nodiscard]] ir::Target target() const override { return cpu_.target(); }
    [[nodiscard]] std::string recipe(const ir::Plan& plan) const override;
    [[nodiscard]] std::optional<std::string> identity() const override;
    [[nodiscard]] Output compile(const ir::Plan& plan) const override;

    [[nodiscard]] Output compile(const ir::Function& function) const;

    [[nodiscard]] std::string llvm_ir(const ir::Plan& plan) const;
    [[nodiscard]] std::string assembly(const ir::Plan& plan) const;

private:
    Cpu cpu_;
};

/// The entries of the Library that code for `cpu` calls.
std::vector<const void*> library_for(const Cpu& cpu);

/// `cpu` is this machine's, or one whose code this machine can run.
std::unique_ptr<runtime::Backend> make_backend(const Cpu& cpu);

/// Runs a plan through the reference evaluator, in the order and with the bits of its compiled code.
std::unique_ptr<runtime::Module> interpret(const ir::Plan& plan);

} // namespace kiln::host
