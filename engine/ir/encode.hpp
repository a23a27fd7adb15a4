#pragma once

#include <functional>

#include "bytecode.cuh"
#include "ir/program.hpp"

namespace kiln::ir {

/// A program as bytecode.
struct Encoding {
    /// An instruction whose immediate is an input.
    struct Patch {
        std::size_t instruction;
        std::size_t input;
        Type type;
    };

    std::vector<bytecode::Instruction> code;
    std::vector<Patch> patches;
    int slots = 0; ///< Of its frame.

    /// The code, with the values of those inputs.
    [[nodiscard]] std::vector<bytecode::Instruction>
    with(const std::function<Bits(std::size_t)>& input) const;
};

/// Makes code faster on the host, and unfit for a GPU.
void join_pairs(std::span<bytecode::Instruction> code);

/// How the bytecode holds a value.
double to_word(Bits bits, Type type);

/// Input n lies in the frame as number `places[n]`, or is a patch where that is negative or missing. The
/// program must be free of the passes' expansions.
Encoding encode(const Program& program, std::span<const int> places);

} // namespace kiln::ir
