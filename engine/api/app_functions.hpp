#pragma once

#include <kiln/formula.hpp>

#include "formula/translate.hpp"

namespace kiln::detail {

/// Gives a formula the app's own functions. Each call has an input of its own for the function's address, so
/// none is folded or merged.
class AppFunctions final : public formula::Vocabulary {
public:
    /// Call n has input `first_input + n`. Throws an Error if a function is unsound.
    AppFunctions(std::span<const AppFunction> functions, std::size_t first_input, bool integer);

    [[nodiscard]] bool has(std::string_view name) const override;
    [[nodiscard]] std::vector<std::string_view> names() const override;
    [[nodiscard]] bool is_pure() const override { return functions_.empty(); }
    ir::Value meaning(std::string_view name, std::span<const ir::Value> arguments,
                      ir::Builder& builder) override;

    [[nodiscard]] const AppFunction& called_by(std::size_t input) const {
        return *calls_[input - first_input_];
    }

private:
    std::span<const AppFunction> functions_;
    std::size_t first_input_;
    std::vector<const AppFunction*> calls_;
};

} // namespace kiln::detail
