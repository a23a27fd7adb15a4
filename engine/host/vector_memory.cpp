#include "host/vector_memory.hpp"

#include <kiln/error.hpp>
#include <llvm/IR/MDBuilder.h>

namespace kiln::host {

using ir::Access;
using llvm::Value;

std::pair<llvm::BasicBlock*, llvm::BasicBlock*> branch(llvm::IRBuilder<>& builder, Value* is_usual) {
    llvm::Function* const function = builder.GetInsertBlock()->getParent();
    auto* const usual = llvm::BasicBlock::Create(builder.getContext(), "", function);
    auto* const seldom = llvm::BasicBlock::Create(builder.getContext(), "", function);
    builder.CreateCondBr(is_usual, usual, seldom,
                         llvm::MDBuilder(builder.getContext()).createBranchWeights(100, 1));
    return {usual, seldom};
}

llvm::Type* VectorMemory::stored_type(const Access& access) const {
    return access.width == Access::Width::full ? program_.scalar_type(access.type)
                                               : builder_.getIntNTy(8 * access.element_size());
}

// Without F16C, which every CPU with FMA has, LLVM would call a library to convert them.
llvm::Type* VectorMemory::halves() const {
    if (!program_.cpu().has_fma())
        throw Error(Error::Kind::unavailable, "16-bit storage needs a GPU, or a CPU with AVX2 and FMA");
    return llvm::FixedVectorType::get(builder_.getHalfTy(), width_);
}

Value* VectorMemory::points_from(Value* first) {
    return builder_.CreateAdd(builder_.CreateVectorSplat(width_, first), lane_numbers());
}

Value* VectorMemory::load(const Access& access, const Place& place, Value* active) {
    Value* const value = access.is_tiled() ? in_tiles(access, place, nullptr, active)
                                           : evenly_spaced(access, place, nullptr, active);
    if (access.width == Access::Width::full) return value;
    if (access.width == Access::Width::scaled_half) {
        llvm::Type* const floats = program_.vector_type(access.type);
        return builder_.CreateFMul(builder_.CreateFPExt(builder_.CreateBitCast(value, halves()), floats),
                                   llvm::ConstantFP::get(floats, 1 / half_scale));
    }
    return builder_.CreateIntCast(value, program_.vector_type(access.type),
                                  access.width == Access::Width::i32);
}

void VectorMemory::store(const Access& access, const Place& place, Value* value, Value* active) {
    if (access.width == Access::Width::scaled_half)
        value = builder_.CreateFPTrunc(
            builder_.CreateFMul(value, llvm::ConstantFP::get(value->getType(), half_scale)), halves());
    value = builder_.CreateTruncOrBitCast(value, llvm::FixedVectorType::get(stored_type(access), width_));
    access.is_tiled() ? in_tiles(access, place, value, active) : evenly_spaced(access, place, value, active);
}

Value* VectorMemory::scattered(const Access& access, Value* start, Value* offsets, Value* value,
                               Value* active) {
    const llvm::Align alignment(access.element_size());
    Value* const addresses = builder_.CreateGEP(stored_type(access), start, offsets);
    if (value != nullptr) return builder_.CreateMaskedScatter(value, addresses, alignment, active);
    auto* const type = llvm::FixedVectorType::get(stored_type(access), width_);
    return builder_.CreateMaskedGather(type, addresses, alignment, active,
                                       llvm::Constant::getNullValue(type));
}

Value* VectorMemory::evenly_spaced(const Access& access, const Place& place, Value* value, Value* active) {
    llvm::Type* const scalar = stored_type(access);
    auto* const type = llvm::FixedVectorType::get(scalar, width_);
    Value* loaded = llvm::Constant::getNullValue(type);
    if (place.stride == nullptr) {
        const llvm::Align alignment(access.element_size());
        Value* const address = builder_.CreateGEP(scalar, place.start, place.point);
        if (active != all_lanes()) {
            return value != nullptr ? builder_.CreateMaskedStore(value, address, alignment, active)
                                    : builder_.CreateMaskedLoad(type, address, alignment, active, loaded);
        }
        if (value != nullptr) return builder_.CreateAlignedStore(value, address, alignment);
        return builder_.CreateAlignedLoad(type, address, alignment);
    }
    if (active != all_lanes()) {
        return scattered(
            access, place.start,
            builder_.CreateMul(points_from(place.point), builder_.CreateVectorSplat(width_, place.stride)),
            value, active);
    }
    // Single loads and stores, which on many CPUs are faster than a gather or a scatter.
    Value* element = builder_.CreateGEP(scalar, place.start, builder_.CreateMul(place.point, place.stride));
    for (unsigned lane = 0; lane < width_;
         ++lane, element = builder_.CreateGEP(scalar, element, place.stride)) {
        if (value != nullptr) {
            builder_.CreateStore(builder_.CreateExtractElement(value, lane), element);
        } else {
            loaded = builder_.CreateInsertElement(loaded, builder_.CreateLoad(scalar, element), lane);
        }
    }
    return loaded;
}

/// Within one tile, sites are evenly spaced.
Value* VectorMemory::in_tiles(const Access& access, const Place& place, Value* value, Value* active) {
    const SiteMap& map = access.tiles;
    const auto number = [](Value* model, Int n) { return llvm::ConstantInt::get(model->getType(), n); };
    const auto skipped = [&](Value* site) {
        return builder_.CreateMul(builder_.CreateUDiv(site, number(site, map.tile)), number(site, map.jump));
    };
    const auto anywhere = [&] {
        Value* const sites = points_from(place.point);
        return scattered(
            access, place.start,
            builder_.CreateAdd(builder_.CreateMul(sites, number(sites, map.step)), skipped(sites)), value,
            active);
    };
    if (active != all_lanes() || map.tile < width_) return anywhere();

    Value* const within = builder_.CreateURem(place.point, builder_.getInt64(map.tile));
    const auto [inside, across] =
        branch(builder_, builder_.CreateICmpULE(within, builder_.getInt64(map.tile - width_)));
    auto* const joined = llvm::BasicBlock::Create(builder_.getContext(), "", inside->getParent());
    builder_.SetInsertPoint(inside);
    Value* const tile = builder_.CreateGEP(stored_type(access), place.start, skipped(place.point));
    Value* const near = evenly_spaced(
        access, {tile, place.point, map.step == 1 ? nullptr : builder_.getInt64(map.step)}, value, active);
    builder_.CreateBr(joined);
    builder_.SetInsertPoint(across);
    Value* const far = anywhere();
    builder_.CreateBr(joined);
    builder_.SetInsertPoint(joined);
    if (value != nullptr) return nullptr;
    llvm::PHINode* const loaded = builder_.CreatePHI(near->getType(), 2);
    loaded->addIncoming(near, inside);
    loaded->addIncoming(far, across);
    return loaded;
}

} // namespace kiln::host
