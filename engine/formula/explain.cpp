#include "formula/explain.hpp"

#include <cmath>
#include <map>

#include <fmt/format.h>

#include "formula/source.hpp"
#include "formula/translate.hpp"
#include "ir/evaluator.hpp"

namespace kiln::formula {
namespace {

using ir::NodeId;
using Event = Trace::Event;

constexpr std::size_t longest_quote = 60;

std::string_view state_of(double value) { return std::isnan(value) ? "NaN" : "infinite"; }

class Blame {
public:
    Blame(std::string_view text, std::span<const std::string> names, ir::Type type,
          std::span<const ir::Bits> inputs)
        : text_(text), names_(names), trace_(trace(text, names, type)), values_(trace_.program.nodes.size()) {
        const std::vector<NodeId>& outputs = trace_.program.outputs;
        std::vector<ir::Bits> bits(outputs.size());
        ir::Evaluator(trace_.program)(inputs.data(), bits.data());
        for (std::size_t n = 0; n < bits.size(); ++n)
            values_[outputs[n]] = ir::from_bits<double>(convert(bits[n], type, ir::Type::f64));
        for (const Event& event : trace_.events) makers_.try_emplace(event.result, &event);
    }

    /// Follows the value back. A NaN that an infinity caused gets two notes.
    [[nodiscard]] std::string of(std::size_t output) const {
        std::vector<std::string> notes;
        const Event* user = nullptr;
        for (std::optional<NodeId> id = trace_.program.outputs[output]; id && !std::isfinite(values_[*id]);) {
            const double value = values_[*id];
            if (const ir::Node& node = trace_.program.nodes[*id]; node.op == ir::Op::input) {
                notes.push_back(fmt::format("'{}' is {} as given", names_[node.immediate], state_of(value)));
                break;
            }
            const Event* const event = makers_.at(*id);
            if (user != nullptr && event >= user) break;
            user = event;
            id = culprit(*event);
            if (!id || std::isnan(value) != std::isnan(values_[*id]))
                notes.push_back(point_at(text_, event->term.token.offset, describe(*event)));
        }
        return fmt::format("{}", fmt::join(notes, "\n"));
    }

private:
    /// The operand that passed its state on, if any did.
    [[nodiscard]] std::optional<NodeId> culprit(const Event& event) const {
        const std::vector<NodeId>& operands = event.operands;
        if (event.term.token.text == "if") return operands[values_[operands[0]] != 0 ? 1 : 2];
        auto found = std::ranges::find_if(operands, [&](NodeId id) {
            return std::isnan(values_[id]) && std::isnan(values_[event.result]);
        });
        if (found == operands.end())
            found = std::ranges::find_if(operands, [&](NodeId id) { return std::isinf(values_[id]); });
        return found == operands.end() ? std::nullopt : std::optional(*found);
    }

    [[nodiscard]] std::string describe(const Event& event) const {
        const Term& term = event.term;
        const std::string_view state = state_of(values_[event.result]);
        std::string written;
        for (const char c : text_.substr(term.span.begin, term.span.end - term.span.begin)) {
            const bool is_blank = static_cast<unsigned char>(c) <= ' ';
            if (!is_blank || !written.ends_with(' ')) written += is_blank ? ' ' : c;
        }
        if (written.size() > longest_quote) written = fmt::format("{:.{}}...", written, longest_quote - 3);
        if (term.token.text == "diff")
            return fmt::format("{} is {}: a step of the derivative overflows or divides by zero", written,
                               state);
        if (term.kind == Term::Kind::number) return fmt::format("{} is {}", written, state);

        std::vector<std::string> operands;
        for (const NodeId id : event.operands) {
            const double value = std::isnan(values_[id]) ? std::fabs(values_[id]) : values_[id];
            operands.push_back(term.kind == Term::Kind::binary && value < 0 ? fmt::format("({})", value)
                                                                            : fmt::to_string(value));
        }
        const std::string computed = term.kind == Term::Kind::binary
                                         ? fmt::format("{}{}{}", operands[0], term.token.text, operands[1])
                                         : fmt::format("{}({})", term.token.text, fmt::join(operands, ", "));
        return computed == written ? fmt::format("{} is {}", written, state)
                                   : fmt::format("{} is {}, which is {}", written, computed, state);
    }

    std::string_view text_;
    std::span<const std::string> names_;
    Trace trace_;
    std::vector<double> values_;            ///< By node.
    std::map<NodeId, const Event*> makers_; ///< Equal subexpressions share a node; this is the first.
};

} // namespace

std::string explain(std::string_view text, std::span<const std::string> names, ir::Type type,
                    std::span<const ir::Bits> inputs, std::size_t output) {
    return Blame(text, names, type, inputs).of(output);
}

} // namespace kiln::formula
