#include "host/vector_program.hpp"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>

namespace kiln::host {
namespace {

using ir::Op;
using ir::Type;
using llvm::Value;

// A branch on all lanes mispredicts on mixed data, so it has to save about one library call.
constexpr int branch_cost = 28;

/// The operations that are one instruction on a CPU with FMA. On an older one LLVM would call the C library.
llvm::Intrinsic::ID modern_intrinsic(Op op) {
    switch (op) {
    case Op::fma: return llvm::Intrinsic::fma;
    case Op::floor: return llvm::Intrinsic::floor;
    case Op::ceil: return llvm::Intrinsic::ceil;
    case Op::trunc: return llvm::Intrinsic::trunc;
    case Op::rint: return llvm::Intrinsic::rint;
    case Op::round: return llvm::Intrinsic::round;
    default: return llvm::Intrinsic::not_intrinsic;
    }
}

/// As wrapping_div. The instruction traps on the other divisors, even in a lane that holds no point.
Value* wrapping_quotient(llvm::IRBuilder<>& builder, Value* a, Value* b) {
    Value* const one = llvm::ConstantInt::get(b->getType(), 1);
    Value* const is_special = builder.CreateICmpULE(builder.CreateAdd(b, one), one);
    Value* const quotient = builder.CreateSDiv(a, builder.CreateSelect(is_special, one, b));
    return builder.CreateSelect(is_special, builder.CreateMul(a, b), quotient);
}

Value* rounded_by_chance(llvm::IRBuilder<>& builder, Value* chance, Value* x) {
    llvm::Type* const words = llvm::VectorType::getInteger(llvm::cast<llvm::VectorType>(x->getType()));
    Value* const bits = builder.CreateBitCast(x, words);
    Value* const sum = builder.CreateAdd(bits, builder.CreateTrunc(chance, words));
    return builder.CreateBitCast(
        builder.CreateAnd(builder.CreateBinaryIntrinsic(llvm::Intrinsic::smax, sum, bits),
                          llvm::ConstantInt::getSigned(words, -(1 << chance_bits))),
        x->getType());
}

} // namespace

llvm::Function* add_function(llvm::Module& module, llvm::FunctionType* type, const std::string& name,
                             const Cpu& cpu) {
    auto* const function = llvm::Function::Create(type, llvm::Function::ExternalLinkage, name, module);
    function->addFnAttr(llvm::Attribute::NoUnwind);
    function->addFnAttr("prefer-vector-width", std::to_string(64 * cpu.lanes));
    function->addFnAttr("min-legal-vector-width", std::to_string(64 * cpu.lanes));
    llvm::BasicBlock::Create(module.getContext(), "", function);
    return function;
}

VectorProgram::VectorProgram(llvm::IRBuilder<>& builder, const Cpu& cpu, unsigned width,
                             const ir::Program& program, Value* library)
    : builder_(builder), cpu_(cpu), width_(width), program_(program), library_(library),
      schedule_(ir::schedule(program, branch_cost)), values_(program.nodes.size()) {}

llvm::Type* VectorProgram::scalar_type(Type type) const {
    if (ir::is_real(type)) return type == Type::f64 ? builder_.getDoubleTy() : builder_.getFloatTy();
    return builder_.getIntNTy(type == Type::i64 ? 64 : 1);
}

llvm::FixedVectorType* VectorProgram::vector_type(Type type) const {
    return llvm::FixedVectorType::get(scalar_type(type), width_);
}

void VectorProgram::emit_node(ir::NodeId id, Value* active) {
    if (values_[id] != nullptr) return;
    const ir::Node& node = program_.nodes[id];
    const auto guarded = schedule_.guarded.find(id);
    values_[id] =
        guarded == schedule_.guarded.end() ? compute(node) : guarded_select(node, guarded->second, active);
}

void VectorProgram::region(ir::Schedule::RegionId id, Value* active) {
    for (const ir::NodeId node : schedule_.regions[id]) emit_node(node, active);
}

Value* VectorProgram::emit_for(ir::NodeId output, Value* active, llvm::function_ref<void(ir::NodeId)> load) {
    const std::vector<ir::NodeId>& root = schedule_.regions[ir::Schedule::root];
    for (const ir::NodeId id :
         ir::frugal_order(program_, output, [&](ir::NodeId node) { return values_[node] != nullptr; })) {
        if (program_.nodes[id].op == Op::input) load(id);
        if (std::ranges::binary_search(root, id)) emit_node(id, active);
    }
    return values_[output];
}

/// `body` if any of `lanes` is set, else `otherwise`.
Value* VectorProgram::if_any(Value* lanes, bool is_rare, Value* otherwise,
                             llvm::function_ref<Value*()> body) {
    llvm::LLVMContext& context = builder_.getContext();
    llvm::BasicBlock* const before = builder_.GetInsertBlock();
    auto* const inside = llvm::BasicBlock::Create(context, "", before->getParent());
    auto* const after = llvm::BasicBlock::Create(context, "", before->getParent());
    Value* const any = builder_.CreateIsNotNull(builder_.CreateBitCast(lanes, builder_.getIntNTy(width_)));
    builder_.CreateCondBr(any, inside, after,
                          llvm::MDBuilder(context).createBranchWeights(is_rare ? 1 : 4000, 1000));
    builder_.SetInsertPoint(inside);
    Value* const result = body();
    llvm::BasicBlock* const last = builder_.GetInsertBlock();
    builder_.CreateBr(after);
    builder_.SetInsertPoint(after);
    llvm::PHINode* const merged = builder_.CreatePHI(result->getType(), 2);
    merged->addIncoming(otherwise, before);
    merged->addIncoming(result, last);
    return merged;
}

Value* VectorProgram::guarded_select(const ir::Node& node, ir::Schedule::Sides sides, Value* active) {
    Value* const condition = values_[node.operands[0]];
    const auto chosen = [&](int side) {
        return builder_.CreateAnd(active, side == 0 ? condition : builder_.CreateNot(condition));
    };
    Value* first = values_[node.operands[1]];
    if (sides[0] != ir::Schedule::root) {
        Value* const lanes = chosen(0);
        first = if_any(lanes, false, llvm::Constant::getNullValue(vector_type(node.type)), [&] {
            region(sides[0], lanes);
            return values_[node.operands[1]];
        });
    }
    const auto blend = [&] { return builder_.CreateSelect(condition, first, values_[node.operands[2]]); };
    if (sides[1] == ir::Schedule::root) return blend();
    Value* const lanes = chosen(1);
    return if_any(lanes, node.rare, first, [&] {
        region(sides[1], lanes);
        return node.rare ? values_[node.operands[2]] : blend();
    });
}

Value* VectorProgram::compute(const ir::Node& node) {
    if (node.op == Op::constant) {
        llvm::Type* const scalar = scalar_type(node.type);
        Value* const bits = builder_.getIntN(scalar->getScalarSizeInBits(), node.immediate);
        return builder_.CreateVectorSplat(width_, builder_.CreateBitCast(bits, scalar));
    }
    llvm::SmallVector<Value*, 3> in;
    for (const ir::NodeId operand : node.used()) in.push_back(values_[operand]);
    const Type type = program_.operand_type(node);
    if (Value* const result = instruction(node.op, type, node.type, in)) return result;
    if (node.op < Op::fmod) return call_each_lane(node.op, type, node.type, in);
    for (Value*& operand : in) operand = conversion(operand, type, Type::f64);
    return conversion(library_call(node.op, node.rare, in), Type::f64, type);
}

Value* VectorProgram::conversion(Value* value, Type from, Type to) {
    llvm::Type* const type = vector_type(to);
    if (!ir::is_real(to)) return builder_.CreateZExt(value, type);
    if (from == Type::boolean)
        return builder_.CreateSelect(value, llvm::ConstantFP::get(type, 1), llvm::ConstantFP::get(type, 0));
    return from == Type::i64 ? builder_.CreateSIToFP(value, type) : builder_.CreateFPCast(value, type);
}

/// Null if `op` is no instruction.
Value* VectorProgram::instruction(Op op, Type type, Type result, llvm::ArrayRef<Value*> in) {
    using Cmp = llvm::CmpInst;
    using Binary = llvm::Instruction;
    const bool real = ir::is_real(type);
    const auto binary = [&](Binary::BinaryOps code) { return builder_.CreateBinOp(code, in[0], in[1]); };
    const auto compare = [&](Cmp::Predicate code) { return builder_.CreateCmp(code, in[0], in[1]); };
    const auto intrinsic = [&](llvm::Intrinsic::ID id) {
        return builder_.CreateIntrinsic(id, {in[0]->getType()}, in);
    };
    switch (op) {
    case Op::select: return builder_.CreateSelect(in[0], in[1], in[2]);
    case Op::to_i64:
    case Op::to_f32:
    case Op::to_f64: return conversion(in[0], type, result);
    case Op::reinterpret: return builder_.CreateBitCast(in[0], vector_type(result));
    case Op::neg: return builder_.CreateFNeg(in[0]);
    case Op::add: return binary(real ? Binary::FAdd : Binary::Add);
    case Op::sub: return binary(real ? Binary::FSub : Binary::Sub);
    case Op::mul: return binary(real ? Binary::FMul : Binary::Mul);
    case Op::div: return real ? binary(Binary::FDiv) : wrapping_quotient(builder_, in[0], in[1]);
    case Op::lt: return compare(real ? Cmp::FCMP_OLT : Cmp::ICMP_SLT);
    case Op::le: return compare(real ? Cmp::FCMP_OLE : Cmp::ICMP_SLE);
    case Op::eq: return compare(real ? Cmp::FCMP_OEQ : Cmp::ICMP_EQ);
    case Op::ne: return compare(real ? Cmp::FCMP_UNE : Cmp::ICMP_NE);
    case Op::bit_and: return binary(Binary::And);
    case Op::bit_or: return binary(Binary::Or);
    case Op::bit_xor: return binary(Binary::Xor);
    case Op::shift_left: return binary(Binary::Shl);
    case Op::shift_right: return binary(Binary::LShr);
    case Op::round_by_chance: return rounded_by_chance(builder_, in[0], in[1]);
    case Op::moderate_reciprocal:
        return builder_.CreateFDiv(llvm::ConstantFP::get(in[0]->getType(), 1), in[0]);
    case Op::copysign: return intrinsic(llvm::Intrinsic::copysign);
    case Op::abs: return intrinsic(llvm::Intrinsic::fabs);
    case Op::moderate_root:
    case Op::sqrt: return intrinsic(llvm::Intrinsic::sqrt);
    default: break;
    }
    const llvm::Intrinsic::ID id = modern_intrinsic(op);
    return id != llvm::Intrinsic::not_intrinsic && cpu_.has_fma() ? intrinsic(id) : nullptr;
}

Value* VectorProgram::library_call(Op op, bool is_rare, llvm::ArrayRef<Value*> in) {
    const auto each_lane = [&] { return call_each_lane(op, Type::f64, Type::f64, in); };
    if (is_rare || !cpu_.has_fma()) return each_lane();
    if (const auto expansion = ir::expansion_of(op, cpu_.target())) return call_expansion(op, *expansion, in);
    const ir::VectorFunction& sleef = info(op).vector;
    if (sleef.stem.empty() || width_ == 1) return each_lane();
    Value* const result = call_sleef(op, in);
    if (!sleef.overflows_early) return result;
    Value* const size = builder_.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, result);
    return if_any(builder_.CreateFCmpOEQ(size, llvm::ConstantFP::getInfinity(size->getType())), true, result,
                  each_lane);
}

/// The passes leave a call in place where expanding it would bloat the code, so it is expanded once, here.
Value* VectorProgram::call_expansion(Op op, const ir::Program& expansion, llvm::ArrayRef<Value*> in) {
    llvm::Module& module = *builder_.GetInsertBlock()->getModule();
    const std::string name = "vector_" + std::string(info(op).name) + std::to_string(width_);
    llvm::Function* function = module.getFunction(name);
    if (function == nullptr) {
        llvm::Type* const vector = vector_type(Type::f64);
        function = add_function(module,
                                llvm::FunctionType::get(vector, {vector, vector, builder_.getPtrTy()}, false),
                                name, cpu_);
        function->setLinkage(llvm::Function::InternalLinkage);
        llvm::IRBuilder<> inner(&function->getEntryBlock());
        VectorProgram body(inner, cpu_, width_, expansion, function->getArg(2));
        for (ir::NodeId id = 0; id < expansion.nodes.size(); ++id) {
            if (expansion.nodes[id].op == Op::input)
                body[id] = function->getArg(expansion.nodes[id].immediate);
        }
        body.emit(llvm::Constant::getAllOnesValue(vector_type(Type::boolean)));
        inner.CreateRet(body[expansion.outputs.front()]);
    }
    return builder_.CreateCall(function, {in.front(), in.back(), library_});
}

Value* VectorProgram::library_entry(Op op) {
    llvm::Type* const pointer = builder_.getPtrTy();
    return builder_.CreateLoad(
        pointer, builder_.CreateConstGEP1_64(pointer, library_, static_cast<std::uint64_t>(op)));
}

Value* VectorProgram::call_sleef(Op op, llvm::ArrayRef<Value*> in) {
    const auto lanes = static_cast<unsigned>(cpu_.lanes);
    llvm::Type* const native = llvm::FixedVectorType::get(builder_.getDoubleTy(), lanes);
    auto* const type =
        llvm::FunctionType::get(native, llvm::SmallVector<llvm::Type*>(in.size(), native), false);
    llvm::SmallVector<Value*> parts;
    for (unsigned first = 0; first < width_; first += lanes) {
        llvm::SmallVector<Value*> arguments;
        for (Value* const operand : in)
            arguments.push_back(
                builder_.CreateShuffleVector(operand, llvm::createSequentialMask(first, lanes, 0)));
        parts.push_back(builder_.CreateCall(type, library_entry(op), arguments));
    }
    return parts.size() == 1 ? parts.front() : llvm::concatenateVectors(builder_, parts);
}

Value* VectorProgram::call_each_lane(Op op, Type type, Type result, llvm::ArrayRef<Value*> in) {
    llvm::Type* const words = vector_type(Type::i64);
    const auto bits_of = [&](Type of) { return llvm::VectorType::getInteger(vector_type(of)); };
    if (lane_buffer_ == nullptr) {
        llvm::BasicBlock& entry = builder_.GetInsertBlock()->getParent()->getEntryBlock();
        lane_buffer_ = llvm::IRBuilder<>(&entry, entry.begin()).CreateAlloca(llvm::ArrayType::get(words, 3));
    }
    for (std::size_t i = 0; i < in.size(); ++i) {
        Value* const bits = builder_.CreateZExt(builder_.CreateBitCast(in[i], bits_of(type)), words);
        builder_.CreateStore(bits, builder_.CreateConstGEP1_64(words, lane_buffer_, i));
    }
    llvm::Type* const word = builder_.getInt64Ty();
    auto* const apply =
        llvm::FunctionType::get(builder_.getVoidTy(), {word, word, word, builder_.getPtrTy()}, false);
    builder_.CreateCall(apply, library_entry(Op::input),
                        {builder_.getInt64(static_cast<std::uint64_t>(op)),
                         builder_.getInt64(static_cast<std::uint64_t>(type)), builder_.getInt64(width_),
                         lane_buffer_});
    return builder_.CreateBitCast(
        builder_.CreateTrunc(builder_.CreateLoad(words, lane_buffer_), bits_of(result)), vector_type(result));
}

} // namespace kiln::host
