#include "ir/encode.hpp"

#include <algorithm>
#include <map>

#include <kiln/error.hpp>

#include "ir/schedule.hpp"
#include "runtime/refuse.hpp"

namespace kiln::ir {
namespace {

using bytecode::Action;
using bytecode::Instruction;
using bytecode::Operation;

// Two instructions guard a side, and may mispredict.
constexpr int branch_cost = 8;
constexpr int max_depth = 500;
constexpr int longest_run = 256;
constexpr NodeId none = ~NodeId{0};

/// How an operation is done, and the action that takes its operands the other way round, if there is one.
struct Form {
    Action action = Action::seldom;
    std::optional<Action> reversed = {};
    Operation operation = {};
};

Form seldom(Operation operation) { return {.operation = operation}; }

Form form_of(Op op, Type operand) {
    const auto by_type = [&](Operation on_integers, Action action, Action reversed) {
        return operand == Type::i64 ? seldom(on_integers) : Form{action, reversed};
    };
    switch (op) {
    case Op::add: return by_type(Operation::integer_add, Action::add, Action::add);
    case Op::sub: return by_type(Operation::integer_sub, Action::sub, Action::sub_from);
    case Op::mul: return by_type(Operation::integer_mul, Action::mul, Action::mul);
    case Op::div: return by_type(Operation::integer_div, Action::div, Action::div_into);
    case Op::lt: return by_type(Operation::integer_lt, Action::lt, Action::gt);
    case Op::le: return by_type(Operation::integer_le, Action::le, Action::ge);
    case Op::eq: return by_type(Operation::integer_eq, Action::eq, Action::eq);
    case Op::ne: return by_type(Operation::integer_ne, Action::ne, Action::ne);
    case Op::bit_and: return by_type(Operation::integer_and, Action::mul, Action::mul);
    case Op::bit_or: return by_type(Operation::integer_or, Action::either, Action::either);
    case Op::bit_xor: return by_type(Operation::integer_xor, Action::ne, Action::ne);
    case Op::neg: return {Action::neg};
    case Op::abs: return {Action::abs};
    case Op::exp: return {Action::exp};
    case Op::sin: return {Action::sin};
    case Op::cos: return {Action::cos};
    case Op::to_i64: return seldom(Operation::truth_to_integer);
    case Op::to_f64: return seldom(Operation::integer_to_double);
    case Op::to_f32: return seldom(operand == Type::i64 ? Operation::integer_to_float : Operation::to_float);
    case Op::copysign: return seldom(Operation::with_sign);
    case Op::ipow: return seldom(Operation::integer_power);
    case Op::ipow_overflows: return seldom(Operation::power_overflows);
    default: break;
    }
    if (op < first_function)
        throw Error(Error::Kind::internal, fmt::format("no bytecode does {}", info(op).name));
    return seldom(static_cast<Operation>(static_cast<int>(Operation::fma) + static_cast<int>(op) -
                                         static_cast<int>(first_function)));
}

/// It first writes instructions that name values, and then gives slots to those that are read from the frame.
class Encoder {
public:
    Encoder(const Program& program, std::span<const int> places)
        : program_(program), places_(places), calls_app_(program.calls_app()),
          schedule_(schedule(program, branch_cost, max_depth)), values_(program.nodes.size()) {
        if (calls_app_ && schedule_.is_cut)
            refuse("the formula calls a function of the app, so its ifs may nest only {} deep", max_depth);
    }

    Encoding run() && {
        region(Schedule::root);
        for (std::size_t n = 0; n < program_.outputs.size(); ++n) {
            load(source(program_.outputs[n]));
            const bool is_last = n + 1 == program_.outputs.size();
            add({.code = is_last ? bytecode::stop : bytecode::put, .number = static_cast<Int>(n)});
        }
        return with_slots();
    }

private:
    /// An instruction, with values for its slots.
    struct Draft {
        int code;
        Operation operation = {};
        std::array<NodeId, 4> reads{none, none, none, none};
        NodeId immediate = none;
        NodeId result = none;
        Int number = 0; ///< Of an output, of a call's arguments, or of the instructions to skip.
    };

    [[nodiscard]] const Node& node(NodeId id) const { return program_.nodes[id]; }

    /// A truth or a float is its own double.
    [[nodiscard]] NodeId source(NodeId id) const {
        while ((node(id).op == Op::to_f64 && program_.operand_type(node(id)) != Type::i64) ||
               (node(id).op == Op::to_f32 && program_.operand_type(node(id)) == Type::boolean))
            id = node(id).operands[0];
        return id;
    }

    [[nodiscard]] int place_of(const Node& input) const {
        return input.immediate < places_.size() ? places_[input.immediate] : -1;
    }

    [[nodiscard]] bool is_immediate(NodeId id) const {
        return id < program_.nodes.size() &&
               (node(id).op == Op::constant || (node(id).op == Op::input && place_of(node(id)) < 0));
    }

    void add(const Draft& draft) {
        drafts_.push_back(draft);
        if (draft.result != none) held_ = draft.result;
    }

    /// `a` is `none` for an action that needs none, and `b` too.
    void act(Form form, NodeId a, NodeId b, NodeId result) {
        const bool is_in_slot =
            a != none && (a != held_ || form.action == Action::take_if || form.action == Action::take_unless);
        const bool is_literal = b == none || is_immediate(b);
        add({code_of(form.action, (is_in_slot ? bytecode::first_in_slot : 0) +
                                      (is_literal ? 0 : bytecode::second_in_slot)),
             form.operation,
             {is_in_slot ? a : none, is_literal ? none : b, none, none},
             is_literal ? b : none,
             result});
    }

    /// Returns the value that the accumulator then holds: this one, or a copy that a slot can take.
    NodeId load(NodeId id) {
        if (id != held_) act({Action::move}, none, id, values_++);
        return held_;
    }

    NodeId in_frame(NodeId id) { return is_immediate(id) ? load(id) : id; }

    void region(Schedule::RegionId region_id) {
        for (const NodeId id : schedule_.regions[region_id]) {
            const Node& now = node(id);
            if (now.used().empty() || source(id) != id || now.op == Op::pass) continue;
            if (++operations_ % longest_run == 0) add({bytecode::pause});
            if (now.op == Op::select) {
                select(id);
                continue;
            }
            // Floats are computed as doubles, and then rounded.
            const bool narrows = now.type == Type::f32 && now.op != Op::to_f32;
            const NodeId result = narrows ? values_++ : id;
            now.op == Op::call_app ? call(now, result) : compute(now, result);
            if (narrows) act(seldom(Operation::to_float), result, none, id);
        }
    }

    void compute(const Node& now, NodeId result) {
        Form form = form_of(now.op, program_.operand_type(now));
        NodeId a = source(now.operands[0]);
        NodeId b = now.used().size() > 1 ? source(now.operands[1]) : none;
        if (now.used().size() == 3)
            return add({bytecode::of_three,
                        form.operation,
                        {in_frame(a), in_frame(b), in_frame(source(now.operands[2])), none},
                        none,
                        result});
        if (a == b && form.action == Action::mul) {
            form = {Action::square};
            b = none;
        }
        if (form.reversed && a != held_ && (b == held_ || is_immediate(a))) {
            form.action = *form.reversed;
            std::swap(a, b);
        }
        act(form, in_frame(a), b, result);
    }

    void call(const Node& now, NodeId result) {
        std::vector<NodeId> arguments;
        NodeId link = now.operands[0];
        for (; node(link).op == Op::pass; link = node(link).operands[0])
            arguments.push_back(in_frame(source(node(link).operands[1])));
        Draft draft{.code = bytecode::call, .result = result, .number = std::ssize(arguments)};
        std::ranges::reverse_copy(arguments, draft.reads.begin());
        add(draft);
        add({.code = bytecode::stop, .immediate = link});
    }

    // A side that was skipped leaves any value in the accumulator, but then the other side replaces it.
    void select(NodeId id) {
        const NodeId condition = in_frame(source(node(id).operands[0]));
        const auto guarded = schedule_.guarded.find(id);
        for (const int side : {0, 1}) {
            if (guarded == schedule_.guarded.end() || guarded->second[side] == Schedule::root) continue;
            const std::size_t skip = drafts_.size();
            add({side == 0 ? bytecode::skip_unless : bytecode::skip_if, {}, {condition, none, none, none}});
            region(guarded->second[side]);
            drafts_[skip].number = static_cast<Int>(drafts_.size() - skip - 1);
        }
        const NodeId first = source(node(id).operands[1]);
        const NodeId second = source(node(id).operands[2]);
        const bool holds_first = held_ == first;
        if (!holds_first) load(second);
        act({holds_first ? Action::take_unless : Action::take_if}, condition, holds_first ? second : first,
            id);
    }

    // Skips only lead forward, so a value lives from its instruction to the last that reads it.
    Encoding with_slots() {
        std::vector<std::size_t> last_read(values_);
        for (std::size_t n = 0; n < drafts_.size(); ++n) {
            for (const NodeId value : drafts_[n].reads) {
                if (value != none) last_read[value] = n + 1;
            }
        }
        Encoding encoding;
        encoding.slots =
            bytecode::first_input +
            static_cast<int>(std::ranges::count_if(places_, [](int place) { return place >= 0; }));
        std::vector<int> slot_of(values_);
        for (NodeId id = 0; id < program_.nodes.size(); ++id) {
            if (node(id).op == Op::input && !is_immediate(id))
                slot_of[id] = bytecode::first_input + place_of(node(id));
        }
        std::vector<int> free;
        for (std::size_t n = 0; n < drafts_.size(); ++n) {
            const Draft& draft = drafts_[n];
            std::array<Unsigned, 4> slots{};
            for (std::size_t k = 0; k < slots.size(); ++k) {
                if (draft.reads[k] == none) continue;
                slots[k] = slot_of[draft.reads[k]];
                if (last_read[draft.reads[k]] == n + 1 &&
                    std::ranges::count(std::span(slots).first(k), slots[k]) == 0)
                    free.push_back(slot_of[draft.reads[k]]);
            }
            if (draft.result != none && last_read[draft.result] > 0) {
                if (free.empty()) free.push_back(encoding.slots++);
                slot_of[draft.result] = free.back();
                free.pop_back();
            }
            if (encoding.slots > bytecode::max_frame_slots)
                refuse("the formula keeps more than {} values at once, which is too many for bytecode",
                       bytecode::max_frame_slots);
            if (draft.immediate != none && node(draft.immediate).op == Op::input)
                encoding.patches.push_back({n, node(draft.immediate).immediate, node(draft.immediate).type});
            encoding.code.push_back(finished(draft, slots, draft.result == none ? 0 : slot_of[draft.result]));
        }
        return encoding;
    }

    [[nodiscard]] Instruction finished(const Draft& draft, const std::array<Unsigned, 4>& slots,
                                       int result) const {
        const auto narrow = [](auto number) { return static_cast<std::uint16_t>(number); };
        Instruction made{static_cast<std::uint8_t>(draft.code),
                         draft.operation,
                         narrow(slots[0]),
                         narrow(slots[1]),
                         narrow(result),
                         from_bits<double>(slots[2])};
        if (draft.immediate != none)
            made.immediate = to_word(node(draft.immediate).immediate, node(draft.immediate).type);
        if (draft.code == bytecode::put || draft.code == bytecode::call) made.first = narrow(draft.number);
        if (draft.code == bytecode::call)
            made.immediate = from_bits<double>(slots[0] | slots[1] << 16 | slots[2] << 32 | slots[3] << 48);
        if (draft.code == bytecode::skip_if || draft.code == bytecode::skip_unless) {
            made.second = calls_app_ ? 1 : 0;
            made.immediate = from_bits<double>(draft.number);
        }
        return made;
    }

    const Program& program_;
    std::span<const int> places_;
    bool calls_app_;
    Schedule schedule_;
    NodeId values_; ///< The nodes, and then the copies and the unrounded results.
    std::vector<Draft> drafts_;
    int operations_ = 0;
    NodeId held_ = none; ///< By the accumulator.
};

} // namespace

double to_word(Bits bits, Type type) {
    return from_bits<double>(type == Type::i64 ? bits : convert(bits, type, Type::f64));
}

std::vector<Instruction> Encoding::with(const std::function<Bits(std::size_t)>& input) const {
    std::vector<Instruction> patched = code;
    for (const Patch& patch : patches)
        patched[patch.instruction].immediate = to_word(input(patch.input), patch.type);
    return patched;
}

void join_pairs(std::span<Instruction> code) {
    for (std::size_t n = 0; n + 1 < code.size(); ++n) {
        const auto* const leader = std::ranges::find(bytecode::leaders, code[n].code);
        const auto* const follower = std::ranges::find(bytecode::followers, code[n + 1].code);
        if (leader == std::end(bytecode::leaders) || follower == std::end(bytecode::followers)) continue;
        code[n].code = static_cast<std::uint8_t>(bytecode::first_pair +
                                                 (leader - bytecode::leaders) * bytecode::follower_count +
                                                 (follower - bytecode::followers));
    }
}

Encoding encode(const Program& program, std::span<const int> places) {
    return Encoder(program, places).run();
}

} // namespace kiln::ir
