#pragma once

#include <string>

#include "formula/syntax.hpp"
#include "ir/builder.hpp"

namespace kiln::formula {

constexpr std::size_t max_expanded_terms = 2'000'000;
constexpr std::size_t max_call_depth = 100;

/// Where and why an integer formula can fail.
struct FailureSite {
    std::uint32_t offset;
    std::string_view cause;
};

struct Translation {
    /// Input n is the nth name. If the formula can fail, one more output holds 0 or a site's number plus 1.
    ir::Program program;
    std::size_t result_count = 0;
    std::vector<FailureSite> sites;

    [[nodiscard]] bool can_fail() const { return program.outputs.size() > result_count; }
};

/// Further names, such as those of fields. The formula's own names and the language's functions come first.
class Vocabulary {
public:
    virtual ~Vocabulary() = default;

    [[nodiscard]] virtual bool has(std::string_view name) const = 0;
    /// What to suggest for a name that nobody has.
    [[nodiscard]] virtual std::vector<std::string_view> names() const = 0;
    /// Whether equal calls give equal values.
    [[nodiscard]] virtual bool is_pure() const { return true; }
    /// The value of the name, or of a call to it. It may add inputs after those of the formula's names. If it
    /// throws an Error, that is given the name's place in the text.
    virtual ir::Value meaning(std::string_view name, std::span<const ir::Value> arguments,
                              ir::Builder& builder) = 0;
    /// The name whose meaning is the derivative of one of its names by another. It is empty for zero, and
    /// there is none if that is not known.
    [[nodiscard]] virtual std::optional<std::string> derivative(std::string_view /*name*/,
                                                                std::string_view /*by*/) const {
        return "";
    }
};

/// Turns a formula over `names` into a program that computes in `type`. Throws Error.
Translation translate(std::string_view text, std::span<const std::string> names, ir::Type type,
                      Vocabulary* vocabulary = nullptr);

/// A program whose outputs are the formula's results, and then the values of its subexpressions.
struct Trace {
    struct Event {
        Term term;
        std::vector<ir::NodeId> operands;
        ir::NodeId result;
    };

    ir::Program program;
    std::vector<Event> events; ///< In the order of computing. Their nodes are among the outputs.
};

Trace trace(std::string_view text, std::span<const std::string> names, ir::Type type);

} // namespace kiln::formula
