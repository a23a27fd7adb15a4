#include <numeric>

#include <kiln/embed.hpp>

#include "api/definition.hpp"
#include "runtime/refuse.hpp"

namespace kiln {

struct detail::BytecodeState {
    std::shared_ptr<const Definition> formula;
    int slots;
    std::vector<bytecode::Instruction> on_host;
    runtime::Owned on_device;
};

Bytecode::Bytecode(const AnyFormula& formula) {
    const detail::Definition& definition = *formula.definition_;
    const ir::Encoding encoding = definition.encode(formula.constants_);
    std::vector<bytecode::Instruction> for_device;
    if (definition.backend().memory() == Memory::device)
        for_device = definition.linked(encoding, Memory::device);
    state_ = std::make_shared<detail::BytecodeState>(detail::BytecodeState{
        formula.definition_, encoding.slots, definition.linked(encoding, Memory::host),
        runtime::Owned(definition.backend(), std::span<const bytecode::Instruction>(for_device))});
}

std::size_t Bytecode::bytes() const { return std::span(state_->on_host).size_bytes(); }
int Bytecode::slots() const { return state_->slots; }

Bytecode::Code Bytecode::checked(int variables, bool is_integer, int slots) const {
    const detail::Definition& formula = *state_->formula;
    if (variables != std::ssize(formula.variables()))
        refuse("the formula has {} variables ({}), but the executor takes {}", formula.variables().size(),
               fmt::join(formula.variables(), ", "), variables);
    if (is_integer != (formula.type() == ir::Type::i64))
        refuse("the formula is {} one, so its executor's type is {}", is_integer ? "a real" : "an integer",
               is_integer ? "double" : "std::int64_t");
    if (slots < state_->slots)
        refuse("the formula keeps more values at once than {0} slots hold; ask for executor<{1}, {2}, {3}>()",
               slots, variables, is_integer ? "std::int64_t" : "double", state_->slots);
    return {state_->on_host.data(), state_->on_device.data<bytecode::Instruction>(),
            static_cast<int>(formula.output_count())};
}

} // namespace kiln
