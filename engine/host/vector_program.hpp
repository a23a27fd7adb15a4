#pragma once

#include <llvm/IR/IRBuilder.h>

#include "host/host.hpp"
#include "ir/schedule.hpp"

namespace kiln::host {

/// Spells programs as LLVM IR in which every value is a vector of points.
class VectorProgram {
public:
    /// `builder` stands in a function that has the Library as `library`.
    VectorProgram(llvm::IRBuilder<>& builder, const Cpu& cpu, unsigned width, const ir::Program& program,
                  llvm::Value* library);

    [[nodiscard]] const Cpu& cpu() const { return cpu_; }
    [[nodiscard]] llvm::Type* scalar_type(ir::Type type) const;
    [[nodiscard]] llvm::FixedVectorType* vector_type(ir::Type type) const;

    /// A node's value. The caller sets those of the inputs.
    llvm::Value*& operator[](ir::NodeId id) { return values_[id]; }

    std::vector<llvm::Value*>& values() { return values_; }

    /// Emits one node outside its region, to hoist it. Its operands have their values.
    void emit_early(ir::NodeId id) { values_[id] = compute(program_.nodes[id]); }

    /// Emits all that has no value yet. Lanes outside `active` need no right result.
    void emit(llvm::Value* active) { region(ir::Schedule::root, active); }

    /// Emits only what one output still lacks, and returns its value. `load` sets an input that has no value.
    llvm::Value* emit_for(ir::NodeId output, llvm::Value* active, llvm::function_ref<void(ir::NodeId)> load);

private:
    void region(ir::Schedule::RegionId id, llvm::Value* active);
    void emit_node(ir::NodeId id, llvm::Value* active);
    llvm::Value* guarded_select(const ir::Node& node, ir::Schedule::Sides sides, llvm::Value* active);
    llvm::Value* if_any(llvm::Value* lanes, bool is_rare, llvm::Value* otherwise,
                        llvm::function_ref<llvm::Value*()> body);

    llvm::Value* compute(const ir::Node& node);
    llvm::Value* instruction(ir::Op op, ir::Type type, ir::Type result, llvm::ArrayRef<llvm::Value*> in);
    llvm::Value* conversion(llvm::Value* value, ir::Type from, ir::Type to);
    llvm::Value* library_call(ir::Op op, bool is_rare, llvm::ArrayRef<llvm::Value*> in);
    llvm::Value* call_expansion(ir::Op op, const ir::Program& expansion, llvm::ArrayRef<llvm::Value*> in);
    llvm::Value* call_sleef(ir::Op op, llvm::ArrayRef<llvm::Value*> in);
    llvm::Value* call_each_lane(ir::Op op, ir::Type type, ir::Type result, llvm::ArrayRef<llvm::Value*> in);
    llvm::Value* library_entry(ir::Op op);

    llvm::IRBuilder<>& builder_;
    const Cpu& cpu_;
    unsigned width_;
    const ir::Program& program_;
    llvm::Value* library_;
    ir::Schedule schedule_;
    std::vector<llvm::Value*> values_;
    llvm::Value* lane_buffer_ = nullptr;
};

llvm::Function* add_function(llvm::Module& module, llvm::FunctionType* type, const std::string& name,
                             const Cpu& cpu);

/// Adds native.hpp's symbols to `module`.
void emit_function(llvm::Module& module, const ir::Function& function, const Cpu& cpu);

/// Adds the kernel's RowFunction to `module`.
void emit_row(llvm::Module& module, const std::string& name, const ir::Kernel& kernel, const Cpu& cpu);

} // namespace kiln::host
