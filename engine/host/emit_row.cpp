
#include <llvm/IR/Module.h>

#include "host/memory.hpp"
#include "host/row.hpp"
#include "host/vector_memory.hpp"

namespace kiln::host {
namespace {

using ir::Access;
using ir::Type;
using llvm::Value;

/// Inputs, and where each starts in this row.
using Loads = std::vector<std::pair<ir::NodeId, Value*>>;

constexpr int prefetch_bytes = 1024;

/// Two registers a value overlap the long dependent chains of a polynomial. A short program has none, and
/// a long one has enough of its own and would compile slowly.
unsigned vector_width(const ir::Kernel& kernel, const Cpu& cpu) {
    if (kernel.traversal.is_row_of_cells) return cpu.cell_width(kernel);
    const bool is_table = kernel.outputs.front().kind == Access::Kind::table;
    const bool interleaves = !is_table && kernel.cell.cost() >= 30 && kernel.cell.nodes.size() <= 200;
    return cpu.lanes * (interleaves ? 2 : 1);
}

/// One loop over the row, whose last turn is masked. What does not vary along the row comes before it.
class RowEmitter {
public:
    RowEmitter(llvm::Function& function, const ir::Kernel& kernel, const Cpu& cpu)
        : function_(function), kernel_(kernel), along_(ir::fastest_axis(kernel.traversal.axes)),
          width_(vector_width(kernel, cpu)), builder_(&function.getEntryBlock()),
          program_(builder_, cpu, width_, kernel.cell, function.getArg(4)),
          memory_(builder_, program_, width_) {}

    void run() {
        const Loads loads = before_loop();
        std::vector<Value*> stores;
        for (std::size_t n = 0; n < kernel_.outputs.size(); ++n) {
            const Access& access = kernel_.outputs[n];
            stores.push_back(access.in_memory()
                                 ? row_start(access)
                                 : builder_.CreateConstGEP1_64(word(), scratch(), n * segment_points));
        }

        kernel_.traversal.is_row_of_cells ? loop_over_cells(loads, stores) : plain_loop(loads, stores);
        builder_.CreateRetVoid();
    }

private:
    void plain_loop(const Loads& loads, const std::vector<Value*>& stores) {
        llvm::BasicBlock* const before = builder_.GetInsertBlock();
        llvm::BasicBlock* const loop = block();
        builder_.CreateBr(loop);
        builder_.SetInsertPoint(loop);
        llvm::PHINode* const offset = builder_.CreatePHI(word(), 2);
        offset->addIncoming(builder_.getInt64(0), before);
        Value* const left = builder_.CreateSub(count(), offset);
        Value* const is_whole = builder_.CreateICmpSGT(left, builder_.getInt64(width_));
        Value* const active = load_all(loads, offset, is_whole, left);
        program_.emit(active);

        const auto [whole, last] = branch(builder_, is_whole);
        builder_.SetInsertPoint(whole);
        store_all(stores, offset, all_lanes());
        offset->addIncoming(builder_.CreateAdd(offset, builder_.getInt64(width_)), builder_.GetInsertBlock());
        builder_.CreateBr(loop);
        builder_.SetInsertPoint(last);
        store_all(stores, offset, active);
    }

    /// A cell has more values than there are registers, so only whole vectors share a loop. A masked turn
    /// follows.
    void loop_over_cells(const Loads& loads, const std::vector<Value*>& stores) {
        const std::vector<Value*> hoisted = program_.values();
        Value* const whole = builder_.CreateAnd(count(), -Int{width_});
        llvm::BasicBlock* const before = builder_.GetInsertBlock();
        const auto [loop, rest] = branch(builder_, builder_.CreateIsNotNull(whole));
        builder_.SetInsertPoint(loop);
        llvm::PHINode* const offset = builder_.CreatePHI(word(), 2);
        offset->addIncoming(builder_.getInt64(0), before);
        prefetch(loads, offset);
        store_each(loads, stores, offset, all_lanes());
        Value* const next = builder_.CreateAdd(offset, builder_.getInt64(width_));
        offset->addIncoming(next, builder_.GetInsertBlock());
        builder_.CreateCondBr(builder_.CreateICmpSLT(next, whole), loop, rest);

        builder_.SetInsertPoint(rest);
        program_.values() = hoisted;
        Value* const left = builder_.CreateSub(count(), whole);
        const auto [last, done] = branch(builder_, builder_.CreateIsNotNull(left));
        builder_.SetInsertPoint(last);
        store_each(loads, stores, whole, builder_.CreateICmpSLT(lane_numbers(), splat(left)));
        builder_.CreateBr(done);
        builder_.SetInsertPoint(done);
    }

    /// The processor's own prefetcher does not keep up with so many arrays.
    void prefetch(Loads loads, Value* offset) {
        std::erase_if(loads, [&](const auto& entry) { return !is_real(input_of(entry.first).type); });
        if (loads.empty()) return;
        const Int size = input_of(loads.front().first).element_size();
        Value* const within_line = builder_.CreateAnd(offset, Int{cache_line} / size - 1);
        const auto [after, inside] =
            branch(builder_, builder_.CreateIsNotNull(builder_.CreateOr(within_line, index(1))));
        builder_.SetInsertPoint(inside);
        for (const auto& [id, start] : loads) {
            Value* const element = builder_.CreateGEP(memory_.stored_type(input_of(id)), start, offset);
            builder_.CreateIntrinsic(
                llvm::Intrinsic::prefetch, {builder_.getPtrTy()},
                {builder_.CreateConstGEP1_64(builder_.getInt8Ty(), element, prefetch_bytes),
                 builder_.getInt32(0), builder_.getInt32(2), builder_.getInt32(1)});
        }
        builder_.CreateBr(after);
        builder_.SetInsertPoint(after);
    }

    /// Stores each output as soon as it is ready, and loads inputs anew for it. That spares most spills.
    void store_each(Loads intact, const std::vector<Value*>& stores, Value* offset, Value* active) {
        const auto fetch = [&](ir::NodeId id) {
            program_[id] =
                load(input_of(id), std::ranges::find(intact, id, &Loads::value_type::first)->second, offset,
                     active);
        };
        for (std::size_t n = 0; n < stores.size(); ++n) {
            const Access& access = kernel_.outputs[n];
            Value* const result = program_.emit_for(kernel_.cell.outputs[n], active, fetch);
            const auto overwritten = std::ranges::find(
                intact, access.slot, [&](const auto& entry) { return input_of(entry.first).slot; });
            if (overwritten != intact.end()) {
                if (program_[overwritten->first] == nullptr) fetch(overwritten->first);
                intact.erase(overwritten);
            }
            memory_.store(access, place(access, stores[n], offset), result, active);
            for (const auto& entry : intact) program_[entry.first] = nullptr;
        }
    }

    Value* slots() { return function_.getArg(0); }
    Value* count() { return function_.getArg(2); }
    Value* scratch() { return function_.getArg(3); }
    llvm::Type* word() { return builder_.getInt64Ty(); }
    llvm::BasicBlock* block() { return llvm::BasicBlock::Create(builder_.getContext(), "", &function_); }
    Value* splat(Value* value) { return builder_.CreateVectorSplat(width_, value); }
    Value* lane_numbers() { return memory_.lane_numbers(); }
    Value* all_lanes() { return memory_.all_lanes(); }
    const Access& input_of(ir::NodeId id) { return kernel_.inputs[kernel_.cell.nodes[id].immediate]; }

    /// Loads from the slots or the index, which no store changes.
    Value* fixed(llvm::Type* type, Value* words, std::uint64_t number) {
        llvm::LoadInst* const value =
            builder_.CreateLoad(type, builder_.CreateConstGEP1_64(word(), words, number));
        value->setMetadata(llvm::LLVMContext::MD_invariant_load,
                           llvm::MDNode::get(builder_.getContext(), {}));
        return value;
    }
    Value* slot(ir::Slot number) { return fixed(word(), slots(), number); }
    Value* index(int axis) { return fixed(word(), function_.getArg(1), axis); }

    /// The address of the row's first element, or its first index or site.
    Value* row_start(const Access& access) {
        if (access.kind == Access::Kind::index)
            return builder_.CreateAdd(slot(access.slot), index(ir::fastest_axis(access.axes)));
        Value* address = fixed(access.is_tiled() ? word() : builder_.getPtrTy(), slots(), access.slot);
        if (access.column > 0) {
            address = builder_.CreatePtrAdd(
                address, builder_.CreateMul(slot(access.column_slot()), builder_.getInt64(access.column)));
        }
        for (int axis = 0; axis < ir::max_axes; ++axis) {
            if (!ir::has_axis(access.axes, axis)) continue;
            Value* const step = access.has_unit_stride(axis)
                                    ? index(axis)
                                    : builder_.CreateMul(index(axis), slot(access.stride_slot(axis)));
            address = access.is_tiled() ? builder_.CreateAdd(address, step)
                                        : builder_.CreateGEP(memory_.stored_type(access), address, step);
        }
        return address;
    }

    Value* row_constant(const Access& access) {
        llvm::Type* const type = program_.scalar_type(access.type);
        if (access.kind == Access::Kind::parameter) return fixed(type, slots(), access.slot);
        if (!access.in_memory()) return row_start(access);
        llvm::Value* const stored = builder_.CreateLoad(memory_.stored_type(access), row_start(access));
        return is_real(access.type)
                   ? stored
                   : builder_.CreateIntCast(stored, type, access.width == Access::Width::i32);
    }

    /// Returns the inputs that the loop has to load, with their row_start.
    Loads before_loop() {
        Loads loads;
        const std::vector<ir::Axes> axes = kernel_.node_axes();
        for (ir::NodeId id = 0; id < axes.size(); ++id) {
            const bool is_input = kernel_.cell.nodes[id].op == ir::Op::input;
            if (ir::has_axis(axes[id], along_)) {
                if (is_input) loads.emplace_back(id, row_start(input_of(id)));
            } else if (is_input) {
                program_[id] = splat(row_constant(input_of(id)));
            } else {
                program_.emit_early(id);
            }
        }
        return loads;
    }

    VectorMemory::Place place(const Access& access, Value* start, Value* offset) {
        if (access.is_tiled())
            return {fixed(builder_.getPtrTy(), slots(), access.column_slot()),
                    builder_.CreateAdd(start, offset), nullptr};
        return {start, offset, access.contiguous ? nullptr : slot(access.stride_slot(along_))};
    }

    Value* load(const Access& access, Value* start, Value* offset, Value* active) {
        if (access.kind == Access::Kind::index)
            return builder_.CreateAdd(splat(builder_.CreateAdd(start, offset)), lane_numbers());
        return memory_.load(access, place(access, start, offset), active);
    }

    /// Returns the lanes that hold points. Only the last turn masks its loads: on AMD's CPUs masked loads
    /// from memory ran at half the speed.
    Value* load_all(const Loads& loads, Value* offset, Value* is_whole, Value* left) {
        const auto [whole, last] = branch(builder_, is_whole);
        builder_.SetInsertPoint(block());
        llvm::BasicBlock* const joined = builder_.GetInsertBlock();
        llvm::PHINode* const active = builder_.CreatePHI(program_.vector_type(Type::boolean), 2);
        for (const auto& entry : loads)
            program_[entry.first] = builder_.CreatePHI(program_.vector_type(input_of(entry.first).type), 2);
        for (llvm::BasicBlock* const path : {whole, last}) {
            builder_.SetInsertPoint(path);
            Value* const lanes =
                path == whole ? all_lanes() : builder_.CreateICmpSLT(lane_numbers(), splat(left));
            std::vector<Value*> values;
            for (const auto& [id, start] : loads) values.push_back(load(input_of(id), start, offset, lanes));
            active->addIncoming(lanes, builder_.GetInsertBlock());
            for (std::size_t n = 0; n < loads.size(); ++n)
                llvm::cast<llvm::PHINode>(program_[loads[n].first])
                    ->addIncoming(values[n], builder_.GetInsertBlock());
            builder_.CreateBr(joined);
        }
        builder_.SetInsertPoint(joined);
        return active;
    }

    void store_all(const std::vector<Value*>& starts, Value* offset, Value* active) {
        for (std::size_t n = 0; n < starts.size(); ++n) {
            const Access& access = kernel_.outputs[n];
            memory_.store(access, place(access, starts[n], offset), program_[kernel_.cell.outputs[n]],
                          active);
        }
    }

    llvm::Function& function_;
    const ir::Kernel& kernel_;
    int along_;
    unsigned width_;
    llvm::IRBuilder<> builder_;
    VectorProgram program_;
    VectorMemory memory_;
};

} // namespace

void emit_row(llvm::Module& module, const std::string& name, const ir::Kernel& kernel, const Cpu& cpu) {
    llvm::LLVMContext& context = module.getContext();
    llvm::Type* const pointer = llvm::PointerType::getUnqual(context);
    auto* const type =
        llvm::FunctionType::get(llvm::Type::getVoidTy(context),
                                {pointer, pointer, llvm::Type::getInt64Ty(context), pointer, pointer}, false);
    RowEmitter(*add_function(module, type, name, cpu), kernel, cpu).run();
}

} // namespace kiln::host
