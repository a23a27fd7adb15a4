#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "ir/print.hpp"
#include "ir/schedule.hpp"

namespace kiln::ir {
namespace {

constexpr int branch_cost = 10;

std::string literal(const Node& node) {
    if (node.type == Type::boolean) return node.immediate != 0 ? "true" : "false";
    if (node.type == Type::i64) {
        const auto value = from_bits<Int>(node.immediate);
        return value == ~largest_int ? fmt::format("~{}LL", largest_int) : fmt::format("{}LL", value);
    }
    const Bits bits = convert(node.immediate, node.type, Type::f64);
    const auto value = from_bits<double>(bits);
    // Hexadecimal is exact, and free of any locale.
    return std::isfinite(value) ? fmt::format("{:a} /* {} */", value, value)
                                : fmt::format("kiln::reinterpret<double>({:#x}ULL)", bits);
}

class Printer {
public:
    Printer(const Program& program, const Spelling& spelling, unsigned lanes)
        : program_(program), schedule_(schedule(program, branch_cost)), spelling_(spelling), lanes_(lanes) {}

    std::string run(int indent) && {
        region(Schedule::root, indent);
        for (std::size_t n = 0; n < program_.outputs.size(); ++n) {
            line(indent, "{};", each("; ", [&](unsigned lane) {
                     return fmt::format("{} = {}", spelling_.output(n, lane),
                                        name(program_.outputs[n], lane));
                 }));
        }
        return std::move(text_);
    }

private:
    using PerLane = std::function<std::string(unsigned)>;

    template <class... Args> void line(int indent, fmt::format_string<Args...> format, Args&&... args) {
        text_.append(4 * static_cast<std::size_t>(indent), ' ');
        fmt::format_to(std::back_inserter(text_), format, std::forward<Args>(args)...);
        text_ += '\n';
    }

    [[nodiscard]] std::string each(std::string_view separator, const PerLane& part) const {
        std::string text = part(0);
        for (unsigned lane = 1; lane < lanes_; ++lane) text.append(separator).append(part(lane));
        return text;
    }

    [[nodiscard]] std::string name(NodeId id, unsigned lane) const {
        const bool is_shared = lanes_ == 1 || program_.nodes[id].op == Op::constant;
        return is_shared ? fmt::format("v{}", id) : fmt::format("v{}{}", id, static_cast<char>('a' + lane));
    }

    /// "v1a = ..., v1b = ..."
    [[nodiscard]] std::string assign(NodeId id, const PerLane& value) const {
        return each(", ", [&](unsigned lane) { return fmt::format("{} = {}", name(id, lane), value(lane)); });
    }

    [[nodiscard]] std::string expression(const Node& node, unsigned lane) const {
        if (node.op == Op::input) return spelling_.input(node.immediate, lane);
        std::array<std::string, 3> in;
        std::ranges::transform(node.used(), in.begin(), [&](NodeId operand) { return name(operand, lane); });
        const OpInfo& row = info(node.op);
        const bool on_integers = program_.operand_type(node) == Type::i64 && !row.c_integer.empty();
        const std::string_view pattern = on_integers ? row.c_integer : row.c_real;
        const std::string function = spelling_.function(node);
        if (pattern.find('{') == std::string_view::npos || !function.empty())
            return fmt::format("{}({})",
                               !function.empty() ? function : (pattern.empty() ? row.name : pattern),
                               fmt::join(std::span(in).first(row.arity), ", "));
        return fmt::format(fmt::runtime(pattern), in[0], in[1], in[2]);
    }

    // The first side is taken on trust, and the second corrects the lanes that did not choose it.
    void guarded_select(NodeId id, Schedule::Sides sides, int indent) {
        const Node& node = program_.nodes[id];
        const PerLane condition = [&](unsigned lane) { return name(node.operands[0], lane); };
        const PerLane first = [&](unsigned lane) { return name(node.operands[1], lane); };
        const bool guards_first = sides[0] != Schedule::root;
        line(indent, "{} {};", c_type(node.type),
             assign(id, guards_first ? [](unsigned) { return "0"; } : first));
        if (guards_first) {
            line(indent, "if ({}) {{", each(" | ", condition));
            region(sides[0], indent + 1);
            line(indent + 1, "{};", assign(id, first));
            line(indent, "}}");
        }
        const bool guards_second = sides[1] != Schedule::root;
        if (guards_second) {
            line(indent, fmt::runtime(node.rare ? "if (__builtin_expect(!({}), 0)) {{" : "if (!({})) {{"),
                 each(" & ", condition));
            region(sides[1], indent + 1);
        }
        line(indent + (guards_second ? 1 : 0), "{};", assign(id, [&](unsigned lane) {
                 const std::string second = name(node.operands[2], lane);
                 return node.rare ? second
                                  : fmt::format("{} ? {} : {}", condition(lane), name(id, lane), second);
             }));
        if (guards_second) line(indent, "}}");
    }

    void region(Schedule::RegionId region_id, int indent) {
        for (const NodeId id : schedule_.regions[region_id]) {
            const Node& node = program_.nodes[id];
            if (const auto guarded = schedule_.guarded.find(id); guarded != schedule_.guarded.end()) {
                guarded_select(id, guarded->second, indent);
            } else if (node.op == Op::constant) {
                line(indent, "const {} {} = {};", c_type(node.type), name(id, 0),
                     spelling_.constant(node, literal(node)));
            } else {
                line(indent, "const {} {};", c_type(node.type),
                     assign(id, [&](unsigned lane) { return expression(node, lane); }));
            }
        }
    }

    const Program& program_;
    Schedule schedule_;
    const Spelling& spelling_;
    unsigned lanes_;
    std::string text_;
};

} // namespace

std::string_view c_type(Type type) {
    constexpr std::array<std::string_view, 4> names{"bool", "kiln::Int", "float", "double"};
    return names[static_cast<std::size_t>(type)];
}

std::string print_c(const Program& program, const Spelling& spelling, unsigned lanes, int indent) {
    return Printer(program, spelling, lanes).run(indent);
}

} // namespace kiln::ir
