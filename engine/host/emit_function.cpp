#include <llvm/IR/Module.h>

#include "host/native.hpp"
#include "host/vector_program.hpp"

namespace kiln::host {

void emit_function(llvm::Module& module, const ir::Function& function, const Cpu& cpu) {
    llvm::IRBuilder<> builder(module.getContext());
    llvm::Type* const word = builder.getInt64Ty();
    auto* const table = llvm::ArrayType::get(word, function.plan.slot_count + 1);
    auto* const data = new llvm::GlobalVariable(module, table, false, llvm::GlobalValue::ExternalLinkage,
                                                llvm::Constant::getNullValue(table), native_data);
    data->setDSOLocal(true);

    llvm::Type* const value = function.type == ir::Type::f64 ? builder.getDoubleTy() : word;
    std::vector<llvm::Type*> parameters(function.variables, value);
    if (!function.returns_value()) parameters.push_back(builder.getPtrTy());
    llvm::Function* const made = add_function(
        module,
        llvm::FunctionType::get(function.returns_value() ? value : builder.getInt8Ty(), parameters, false),
        native_entry, cpu);
    builder.SetInsertPoint(&made->getEntryBlock());

    const ir::Kernel& kernel = function.plan.main();
    VectorProgram program(builder, cpu, 1, kernel.cell, builder.CreateLoad(builder.getPtrTy(), data));
    for (ir::NodeId id = 0; id < kernel.cell.nodes.size(); ++id) {
        if (kernel.cell.nodes[id].op != ir::Op::input) continue;
        const ir::Access& access = kernel.inputs[kernel.cell.nodes[id].immediate];
        llvm::Value* input = nullptr;
        if (access.in_memory()) {
            input = made->getArg(access.slot);
        } else {
            input = builder.CreateLoad(program.scalar_type(access.type),
                                       builder.CreateConstGEP1_64(word, data, access.slot + 1));
        }
        program[id] = builder.CreateVectorSplat(1, input);
    }
    program.emit(llvm::Constant::getAllOnesValue(program.vector_type(ir::Type::boolean)));

    const auto output = [&](std::size_t n) {
        return builder.CreateExtractElement(program[kernel.cell.outputs[n]], std::uint64_t{0});
    };
    if (function.returns_value()) {
        builder.CreateRet(output(0));
        return;
    }
    for (std::size_t n = 0; n < kernel.value_count(); ++n)
        builder.CreateStore(output(n), builder.CreateConstGEP1_64(word, made->getArg(function.variables), n));
    builder.CreateRet(
        kernel.can_fail()
            ? builder.CreateZExt(builder.CreateIsNull(output(kernel.value_count())), builder.getInt8Ty())
            : builder.getInt8(1));
}

} // namespace kiln::host
