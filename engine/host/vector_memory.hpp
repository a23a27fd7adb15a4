#pragma once

#include "host/vector_program.hpp"

namespace kiln::host {

/// Ends the builder's block with a branch to a usual and a seldom one.
std::pair<llvm::BasicBlock*, llvm::BasicBlock*> branch(llvm::IRBuilder<>& builder, llvm::Value* is_usual);

/// Spells the loads and stores of a vector of neighbouring points. They may leave the builder in another
/// block.
class VectorMemory {
public:
    VectorMemory(llvm::IRBuilder<>& builder, const VectorProgram& program, unsigned width)
        : builder_(builder), program_(program), width_(width) {}

    struct Place {
        llvm::Value* start;
        llvm::Value* point;  ///< Of the first lane, from `start` on. In tiles, its site.
        llvm::Value* stride; ///< Null for 1.
    };

    llvm::Value* load(const ir::Access& access, const Place& place, llvm::Value* active);
    void store(const ir::Access& access, const Place& place, llvm::Value* value, llvm::Value* active);

    [[nodiscard]] llvm::Type* stored_type(const ir::Access& access) const;
    llvm::Value* lane_numbers() { return builder_.CreateStepVector(program_.vector_type(ir::Type::i64)); }
    llvm::Value* all_lanes() {
        return llvm::Constant::getAllOnesValue(program_.vector_type(ir::Type::boolean));
    }

private:
    // These store `value`, or if that is null return what they load.
    llvm::Value* in_tiles(const ir::Access& access, const Place& place, llvm::Value* value,
                          llvm::Value* active);
    llvm::Value* evenly_spaced(const ir::Access& access, const Place& place, llvm::Value* value,
                               llvm::Value* active);
    llvm::Value* scattered(const ir::Access& access, llvm::Value* start, llvm::Value* offsets,
                           llvm::Value* value, llvm::Value* active);

    [[nodiscard]] llvm::Type* halves() const;
    llvm::Value* points_from(llvm::Value* first);

    llvm::IRBuilder<>& builder_;
    const VectorProgram& program_;
    unsigned width_;
};

} // namespace kiln::host
