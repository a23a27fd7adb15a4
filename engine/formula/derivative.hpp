#pragma once

#include <map>
#include <string>
#include <unordered_map>

#include "ir/builder.hpp"

namespace kiln::formula {

/// Differentiates the values of one Builder, in forward mode.
///
/// A builder merges equal nodes and folds constants, so a node does not tell which name it came from. A local
/// or a parameter that `diff` names is therefore an alias: a fresh input that stands for its value.
class Derivatives {
public:
    explicit Derivatives(ir::Builder& builder) : builder_(builder) {}

    ir::Value alias(ir::Value value);
    /// The same value without aliases.
    ir::Value plain(ir::Value value);

    /// An alias for the result of a call, of which nothing tells how it varies with the arguments.
    ir::Value opaque(ir::Value result, std::string_view name, std::span<const ir::Value> arguments);

    /// The derivative of another input, or nothing for zero. It may throw.
    using SlopeOfInput = std::function<std::optional<ir::Value>(ir::Value)>;

    /// `by` is an input or an alias. It throws at an opaque call, and past the limit of terms.
    ir::Value differentiate(ir::Value value, ir::Value by, const SlopeOfInput& slope_of_input);

private:
    /// A derivative that is not zero everywhere.
    struct Slope {
        ir::Value value;
        /// Elsewhere it is zero whatever `value` is, as beside the constant side of an `if`. An infinite
        /// factor then makes no NaN: sqrt(max(x, 0)) is flat below zero.
        std::optional<ir::Value> where = std::nullopt;

        [[nodiscard]] ir::Value masked() const;
    };
    using Slopes = std::unordered_map<ir::NodeId, std::optional<Slope>>;

    struct Opaque {
        std::string name;
        std::vector<ir::NodeId> sources; ///< The arguments, and the result if it is an input.
    };

    [[nodiscard]] std::vector<ir::NodeId> sources(ir::NodeId id) const;
    std::optional<Slope> slope_of(ir::Value value, const Slopes& known);
    std::optional<Slope> chain_rule(ir::Value value, const Slopes& known);
    static std::optional<Slope> of_select(ir::Value condition, const std::optional<Slope>& a,
                                          const std::optional<Slope>& b);

    ir::Builder& builder_;
    std::unordered_map<ir::NodeId, ir::NodeId> aliases_;
    std::unordered_map<ir::NodeId, Opaque> opaque_;
    std::vector<ir::Value> plain_;
    std::map<ir::NodeId, Slopes> slopes_; ///< By what they are taken by.
    std::map<ir::Op, ir::Program> rules_;
    std::size_t work_ = 0;
};

} // namespace kiln::formula
