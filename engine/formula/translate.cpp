#include "formula/translate.hpp"

#include <algorithm>
#include <map>
#include <numbers>
#include <set>

#include <fmt/format.h>
#include <kiln/error.hpp>

#include "formula/derivative.hpp"
#include "formula/semantics.hpp"
#include "formula/source.hpp"
#include "ir/float_environment.hpp"
#include "runtime/refuse.hpp"
#include "runtime/suggest.hpp"

namespace kiln::formula {
namespace {

using ir::Type;
using ir::Value;

/// A value and the first failure on the way to it, or zero. Failures are data: `if` passes on only those
/// of the side that it chooses, so it is lazy however the nodes are later moved.
struct Outcome {
    Value value;
    Value failure;
};

/// A term whose name is resolved. At most one of the rest is set.
struct Step {
    const Term* term;
    std::optional<Value> value = std::nullopt;
    std::optional<std::size_t> parameter = std::nullopt;
    std::optional<std::size_t> function = std::nullopt;
    const Builtin* builtin = nullptr;
    bool is_foreign = false; ///< The vocabulary has it.
};

struct Function {
    std::size_t arity;
    std::set<std::size_t> varied; ///< The parameters that it differentiates by.
    std::vector<Step> body;
    std::map<std::vector<ir::NodeId>, Outcome> calls;
};

/// The name that a term differentiates by, if it is a call of `diff` with a name as its last argument.
const Term* varied_by(const Term& term) {
    const bool is_diff = term.kind == Term::Kind::call && term.token.text == "diff" && term.arguments == 2;
    return is_diff && (&term - 1)->kind == Term::Kind::name ? &term - 1 : nullptr;
}

using Numbering = std::map<std::string_view, std::size_t>;

class Translator {
public:
    Translator(std::string_view text, Type type, Vocabulary* vocabulary)
        : text_(text), type_(type), vocabulary_(vocabulary), none_(builder_.constant(Type::i64, 0)),
          failure_(none_) {}

    Translation run(std::span<const std::string> names) && {
        std::vector<Value> outputs = results(names);
        const std::size_t result_count = outputs.size();
        if (failure_.id != none_.id) outputs.push_back(failure_);
        return {finish(outputs), result_count, std::move(sites_)};
    }

    Trace trace(std::span<const std::string> names) && {
        is_tracing_ = true;
        std::vector<Value> outputs = results(names);
        const std::size_t result_count = outputs.size();
        for (const Trace::Event& event : events_) {
            for (const ir::NodeId id : event.operands) outputs.push_back({&builder_, id});
            outputs.push_back({&builder_, event.result});
        }
        ir::Program program = finish(outputs);
        auto renumbered = program.outputs.begin() + static_cast<std::ptrdiff_t>(result_count);
        for (Trace::Event& event : events_) {
            for (ir::NodeId& id : event.operands) id = *renumbered++;
            event.result = *renumbered++;
        }
        return {std::move(program), std::move(events_)};
    }

private:
    std::vector<Value> results(std::span<const std::string> names) {
        declare(names);
        const Syntax syntax = parse(text_, is_integer());
        for (const Definition& definition : syntax.definitions) note_varied(definition.body);
        for (const Expression& result : syntax.results) note_varied(result);
        const auto statement = [&](const Expression& expression) {
            const Outcome outcome = evaluate(resolve(expression, {}), {});
            failure_ = first_of(failure_, outcome.failure);
            return outcome.value;
        };
        for (const Definition& definition : syntax.definitions) {
            check_not_reserved(definition.name);
            if (definition.is_function) {
                define_function(definition);
            } else {
                const Value value = statement(definition.body);
                values_.insert_or_assign(definition.name.text, varied_.contains(definition.name.text)
                                                                   ? derivatives_.alias(value)
                                                                   : value);
            }
        }
        std::vector<Value> outputs;
        std::ranges::transform(syntax.results, std::back_inserter(outputs), statement);
        return outputs;
    }

    void note_varied(const Expression& expression) {
        for (const Term& term : expression) {
            if (const Term* const name = varied_by(term)) varied_.insert(name->token.text);
        }
    }

    [[nodiscard]] ir::Program finish(std::vector<Value> outputs) {
        for (Value& output : outputs) output = derivatives_.plain(output);
        return builder_.finish(outputs);
    }

    [[nodiscard]] bool is_integer() const { return type_ == Type::i64; }
    [[noreturn]] void fail(const Token& token, std::string_view cause) const {
        fail_at(text_, token.offset, cause);
    }

    Value literal(ir::Bits bits) {
        return cast(builder_.constant(is_integer() ? Type::i64 : Type::f64, bits), type_);
    }

    void declare(std::span<const std::string> names) {
        for (const std::string& name : names) {
            std::string_view fault;
            if (!is_name(name)) {
                fault = "is not a name: names start with a letter or '_', and go on with letters, digits, "
                        "'_' and '.'";
            } else if (is_reserved(name, is_integer())) {
                fault = "is built in, and cannot name a variable or a constant";
            } else if (!values_.try_emplace(name, builder_.input(values_.size(), type_)).second) {
                fault = "is given twice among the variables and constants";
            }
            if (!fault.empty()) throw Error(Error::Kind::argument, fmt::format("'{}' {}", name, fault));
        }
        if (!is_integer()) values_.try_emplace("pi", literal(ir::to_bits(std::numbers::pi)));
    }

    void check_not_reserved(const Token& name) const {
        if (is_reserved(name.text, is_integer()))
            fail(name, fmt::format("'{}' is built in, and cannot be redefined", name.text));
    }

    void define_function(const Definition& definition) {
        Numbering parameters;
        for (const Token& parameter : definition.parameters) {
            check_not_reserved(parameter);
            if (!parameters.try_emplace(parameter.text, parameters.size()).second) {
                fail(parameter, fmt::format("there are two parameters named '{}'", parameter.text));
            }
        }
        defining_ = definition.name.text;
        std::set<std::size_t> varied;
        for (const Term& term : definition.body) {
            const Term* const name = varied_by(term);
            if (name != nullptr && parameters.contains(name->token.text))
                varied.insert(parameters[name->token.text]);
        }
        functions_.push_back(
            {parameters.size(), std::move(varied), resolve(definition.body, parameters), {}});
        defining_ = {};
        function_numbers_[definition.name.text] = functions_.size() - 1;
    }

    static const Builtin* find_builtin(std::string_view name, bool integer) {
        const auto list = builtins(integer);
        const auto found = std::ranges::find(list, name, &Builtin::name);
        return found == list.end() ? nullptr : &*found;
    }

    /// Names are bound where they are written, so a function keeps the values that it saw when defined.
    std::vector<Step> resolve(const Expression& expression, const Numbering& parameters) {
        std::vector<Step> steps;
        steps.reserve(expression.size());
        for (const Term& term : expression) {
            Step& step = steps.emplace_back(Step{&term});
            if (term.kind == Term::Kind::number) step.value = literal(term.token.value);
            if (term.kind == Term::Kind::call) resolve_call(step, parameters);
            if (term.kind != Term::Kind::name) continue;
            if (const auto parameter = parameters.find(term.token.text); parameter != parameters.end()) {
                step.parameter = parameter->second;
            } else if (const auto value = values_.find(term.token.text); value != values_.end()) {
                step.value = value->second;
            } else if (is_foreign(term.token.text)) {
                step.is_foreign = true;
            } else {
                reject_name(term.token, parameters);
            }
        }
        return steps;
    }

    [[nodiscard]] bool is_foreign(std::string_view name) const {
        return vocabulary_ != nullptr && vocabulary_->has(name);
    }

    [[nodiscard]] std::vector<std::string_view> foreign_names() const {
        return vocabulary_ != nullptr ? vocabulary_->names() : std::vector<std::string_view>();
    }

    Value foreign(const Token& name, std::span<const Value> arguments) try {
        std::vector<Value> plain;
        for (const Value argument : arguments) plain.push_back(derivatives_.plain(argument));
        const Value value = vocabulary_->meaning(name.text, plain, builder_);
        foreign_inputs_.try_emplace(value.id, name.text);
        return varied_.empty() || arguments.empty() ? value
                                                    : derivatives_.opaque(value, name.text, arguments);
    } catch (const Error& error) {
        fail(name, error.what());
    }

    Value differentiate(const Term& call, Value value, Value by) try {
        const Term* const name = varied_by(call);
        if (name == nullptr || by.node().op != ir::Op::input)
            refuse("the second argument of 'diff' is the name of a variable, a constant, a local or a "
                   "parameter");
        const auto slope_of_input = [&](Value input) -> std::optional<Value> {
            const auto other = foreign_inputs_.find(input.id);
            if (other == foreign_inputs_.end() || !foreign_inputs_.contains(by.id)) return std::nullopt;
            const std::optional<std::string> word = vocabulary_->derivative(other->second, name->token.text);
            if (!word) refuse("the derivative of '{}' by '{}' is not known", other->second, name->token.text);
            return word->empty() ? std::nullopt
                                 : std::optional(foreign({.text = *word, .offset = call.token.offset}, {}));
        };
        return derivatives_.differentiate(value, by, slope_of_input);
    } catch (const Error& error) {
        fail(call.token, error.what());
    }

    void resolve_call(Step& step, const Numbering& parameters) {
        const Token& name = step.term->token;
        std::size_t arity = 0;
        if (const auto function = function_numbers_.find(name.text); function != function_numbers_.end()) {
            step.function = function->second;
            arity = functions_[function->second].arity;
        } else {
            step.builtin = find_builtin(name.text, is_integer());
            step.is_foreign = step.builtin == nullptr && is_foreign(name.text) &&
                              !values_.contains(name.text) && !parameters.contains(name.text);
            if (step.is_foreign) return;
            if (step.builtin == nullptr) reject_function(name, parameters);
            arity = step.builtin->arity;
        }
        if (arity != step.term->arguments) {
            fail(name, fmt::format("'{}' takes {} argument{}, not {}", name.text, arity,
                                   arity == 1 ? "" : "s", step.term->arguments));
        }
    }

    [[noreturn]] void reject_name(const Token& name, const Numbering& parameters) const {
        if (function_numbers_.contains(name.text) || is_reserved(name.text, is_integer())) {
            fail(name, fmt::format("'{0}' is a function; write {0}(...)", name.text));
        }
        std::vector<std::string_view> known = foreign_names();
        for (const auto& entry : parameters) known.push_back(entry.first);
        for (const auto& entry : values_) known.push_back(entry.first);
        fail(name, fmt::format("unknown name '{:.64}'{}", name.text, suggest(name.text, known)));
    }

    [[noreturn]] void reject_function(const Token& name, const Numbering& parameters) const {
        if (name.text == defining_) fail(name, fmt::format("'{}' cannot call itself", name.text));
        if (values_.contains(name.text) || parameters.contains(name.text)) {
            fail(name, fmt::format("'{0}' is not a function; to multiply, write {0}*(...)", name.text));
        }
        if (find_builtin(name.text, !is_integer()) != nullptr) {
            fail(name, fmt::format("'{}' is not available in {} formulas", name.text,
                                   is_integer() ? "integer" : "real"));
        }
        std::vector<std::string_view> known = foreign_names();
        for (const auto& entry : function_numbers_) known.push_back(entry.first);
        for (const Builtin& builtin : builtins(is_integer())) known.push_back(builtin.name);
        const std::string_view meant = name.text == "ln" ? "log" : name.text;
        fail(name, fmt::format("unknown function '{:.64}'{}", name.text, suggest(meant, known)));
    }

    [[nodiscard]] Value first_of(Value a, Value b) const {
        if (a.id == none_.id || a.id == b.id) return b;
        return b.id == none_.id ? a : select(a != 0, a, b);
    }

    /// Adds an operation's own failures after those of its operands.
    Outcome checked(const Checked& result, Value failure, const Token& token) {
        const auto add = [&](const std::optional<Value>& condition, std::string_view cause) {
            if (!condition || condition->constant() == 0) return;
            sites_.push_back({token.offset, cause});
            failure = first_of(failure, select(*condition, like(none_, sites_.size()), none_));
        };
        add(result.divides_by_zero, "division by zero");
        add(result.overflows, "integer overflow");
        return {result.value, failure};
    }

    Outcome call_function(Function& function, std::vector<Value> arguments, const Token& name) {
        std::vector<ir::NodeId> key;
        std::ranges::transform(arguments, std::back_inserter(key), &Value::id);
        if (const auto known = function.calls.find(key); known != function.calls.end()) return known->second;
        expanded_ += function.body.size();
        if (expanded_ > max_expanded_terms) {
            fail(name,
                 fmt::format("the formula's functions expand to more than {} terms", max_expanded_terms));
        }
        if (++depth_ > max_call_depth)
            fail(name, fmt::format("functions call each other more than {} deep", max_call_depth));
        for (const std::size_t n : function.varied) arguments[n] = derivatives_.alias(arguments[n]);
        const Outcome outcome = evaluate(function.body, arguments);
        --depth_;
        if (vocabulary_ == nullptr || vocabulary_->is_pure()) function.calls[std::move(key)] = outcome;
        return outcome;
    }

    Outcome call(const Step& step, std::span<const Outcome> operands) {
        const Token& name = step.term->token;
        std::vector<Value> arguments;
        Value failure = none_;
        for (const Outcome& operand : operands) {
            arguments.push_back(operand.value);
            failure = first_of(failure, operand.failure);
        }
        if (step.is_foreign) return {foreign(name, arguments), failure};
        if (step.function) {
            const Outcome outcome = call_function(functions_[*step.function], std::move(arguments), name);
            return {outcome.value, first_of(failure, outcome.failure)};
        }
        if (name.text == "diff") return {differentiate(*step.term, arguments[0], arguments[1]), failure};
        if (name.text == "if") {
            const Value chosen =
                select(cast(arguments[0], Type::boolean), operands[1].failure, operands[2].failure);
            failure = first_of(operands[0].failure, chosen);
        }
        return checked(step.builtin->build(arguments), failure, name);
    }

    Outcome evaluate(std::span<const Step> steps, std::span<const Value> arguments) {
        std::vector<Outcome> stack;
        const auto pop = [&] {
            const Outcome top = stack.back();
            stack.pop_back();
            return top;
        };
        for (const Step& step : steps) {
            const Term& term = *step.term;
            std::vector<ir::NodeId> operands;
            if (is_tracing_) {
                for (const Outcome& operand : std::span(stack).last(operand_count(term)))
                    operands.push_back(operand.value.id);
            }
            if (step.value) {
                stack.push_back({*step.value, none_});
            } else if (step.parameter) {
                stack.push_back({arguments[*step.parameter], none_});
            } else if (term.kind == Term::Kind::call || step.is_foreign) {
                const Outcome outcome = call(step, std::span(stack).last(term.arguments));
                stack.resize(stack.size() - term.arguments);
                stack.push_back(outcome);
            } else if (term.kind == Term::Kind::negate) {
                stack.back() = checked(negate(stack.back().value), stack.back().failure, term.token);
            } else if (term.kind == Term::Kind::binary) {
                const Outcome b = pop();
                const Outcome a = pop();
                stack.push_back(checked(binary(term.token.text, a.value, b.value),
                                        first_of(a.failure, b.failure), term.token));
            } else {
                const Outcome b = pop();
                const Outcome a = pop();
                Outcome link{compare(term.token.text, a.value, b.value), first_of(a.failure, b.failure)};
                if (term.joins_previous) {
                    const Outcome previous = pop();
                    link = {previous.value & link.value, first_of(previous.failure, link.failure)};
                }
                stack.push_back({term.leaves_operand ? link.value : cast(link.value, type_), link.failure});
                if (term.leaves_operand) stack.push_back({b.value, none_});
            }
            if (is_tracing_ && term.kind != Term::Kind::comparison && term.kind != Term::Kind::name &&
                !step.function)
                events_.push_back({term, std::move(operands), stack.back().value.id});
        }
        return stack.back();
    }

    std::string_view text_;
    Type type_;
    Vocabulary* vocabulary_;
    ir::Builder builder_;
    Derivatives derivatives_{builder_};
    Value none_;
    Value failure_;
    std::set<std::string_view> varied_; ///< The names that anything is differentiated by.
    std::map<ir::NodeId, std::string> foreign_inputs_;
    bool is_tracing_ = false;
    std::vector<Trace::Event> events_;
    std::map<std::string_view, Value> values_;
    Numbering function_numbers_;
    std::vector<Function> functions_;
    std::string_view defining_;
    std::vector<FailureSite> sites_;
    std::size_t expanded_ = 0;
    std::size_t depth_ = 0;
};

} // namespace

Translation translate(std::string_view text, std::span<const std::string> names, Type type,
                      Vocabulary* vocabulary) {
    const ir::FloatEnvironment ieee;
    return Translator(text, type, vocabulary).run(names);
}

Trace trace(std::string_view text, std::span<const std::string> names, Type type) {
    const ir::FloatEnvironment ieee;
    return Translator(text, type, nullptr).trace(names);
}

} // namespace kiln::formula
