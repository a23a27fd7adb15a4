#include <algorithm>
#include <utility>

#include <fmt/format.h>
#include <kiln/formula.hpp>

#include "formula/source.hpp"
#include "formula/syntax.hpp"

namespace kiln::formula {
namespace {

enum class Level : std::uint8_t { group, either, both, comparison, sum, product, sign, power };

constexpr std::array<std::pair<std::string_view, Level>, 15> binary_levels{{
    {"or", Level::either},
    {"and", Level::both},
    {"<", Level::comparison},
    {">", Level::comparison},
    {"<=", Level::comparison},
    {">=", Level::comparison},
    {"==", Level::comparison},
    {"!=", Level::comparison},
    {"+", Level::sum},
    {"-", Level::sum},
    {"*", Level::product},
    {"/", Level::product},
    {"//", Level::product},
    {"^", Level::power},
    {"**", Level::power},
}};

/// An operator that waits for its right operand or, at Level::group, a parenthesis or call for its end.
struct Pending {
    Level level;
    Term term;
};

std::string quoted(const Token& token) {
    return token.kind == Token::Kind::end ? "the end of the formula" : fmt::format("'{:.40}'", token.text);
}

class Parser {
public:
    Parser(std::string_view text, bool integer) : text_(text), tokens_(tokenize(text, integer)) {}

    Syntax run() {
        if (peek().kind == Token::Kind::end) fail(peek(), "the formula is empty");
        Syntax syntax;
        while (starts_definition()) {
            syntax.definitions.push_back(definition());
            if (!end_statement()) reject_after_expression();
            if (peek().kind == Token::Kind::end) {
                const Token& name = syntax.definitions.back().name;
                fail(name, fmt::format("the formula ends with a definition of {}, so it has no value; to "
                                       "compare, write '=='",
                                       quoted(name)));
            }
        }
        const Token first = peek();
        syntax.results = results();
        if (!end_statement()) reject_after_expression();
        if (peek().kind != Token::Kind::end) {
            fail(first,
                 "only the last statement may be a bare expression; for several outputs, write [a, b]");
        }
        return syntax;
    }

private:
    [[nodiscard]] const Token& peek(std::size_t ahead = 0) const {
        return tokens_[std::min(at_ + ahead, tokens_.size() - 1)];
    }
    const Token& take() { return tokens_[at_++]; }

    bool accept(std::string_view symbol) {
        const bool found = peek().is(symbol);
        if (found) ++at_;
        return found;
    }

    [[noreturn]] void fail(const Token& token, std::string_view cause) const {
        fail_at(text_, token.offset, cause);
    }

    [[noreturn]] void reject_after_expression() const {
        const Token& token = peek();
        if (token.is(")") || token.is("]")) fail(token, fmt::format("{} closes nothing", quoted(token)));
        if (token.is(","))
            fail(token, "',' outside a call: decimals take a '.', and several outputs are written [a, b]");
        if (token.is("="))
            fail(token, "'=' defines a name at the start of a statement; to compare, write '=='");
        const Token& previous = tokens_[at_ - 1];
        if (token.kind == Token::Kind::name && peek(1).is("="))
            fail(token, fmt::format("missing ';' before {}", quoted(token)));
        fail(token, fmt::format("missing operator between {} and {}", quoted(previous), quoted(token)));
    }

    bool end_statement() {
        const bool ends = peek().is(";") || peek().kind == Token::Kind::end;
        while (accept(";")) {}
        return ends;
    }

    [[nodiscard]] bool starts_definition() const {
        if (peek().kind != Token::Kind::name) return false;
        if (!peek(1).is("(")) return peek(1).is("=");
        std::size_t ahead = 2;
        while (peek(ahead).kind == Token::Kind::name || peek(ahead).is(",")) ++ahead;
        return peek(ahead).is(")") && peek(ahead + 1).is("=");
    }

    Definition definition() {
        Definition result;
        result.name = take();
        result.is_function = accept("(");
        while (result.is_function && !accept(")")) {
            if (!result.parameters.empty() && !accept(",")) fail(peek(), "missing ',' between parameters");
            if (peek().kind != Token::Kind::name) fail(peek(), "missing parameter name");
            result.parameters.push_back(take());
        }
        accept("=");
        result.body = expression();
        return result;
    }

    std::vector<Expression> results() {
        const Token open = peek();
        if (!accept("[")) return {expression()};
        std::vector<Expression> list{expression()};
        while (accept(",")) {
            if (list.size() == max_outputs)
                fail(peek(), fmt::format("a formula has at most {} outputs", max_outputs));
            list.push_back(expression());
        }
        if (peek().is(";") || peek().kind == Token::Kind::end) fail(open, "this '[' is never closed");
        if (!accept("]")) reject_after_expression();
        if (!peek().is(";") && peek().kind != Token::Kind::end)
            fail(peek(), "a list of outputs ends the formula");
        return list;
    }

    // Operator precedence with an explicit stack: nesting costs no call depth.
    Expression expression() {
        do {
            operand();
            while (depth_ > 0 && accept(")")) close_group();
        } while (infix());
        if (depth_ > 0) reject_open_group();
        release(Level::either);
        spans_.clear();
        return std::exchange(output_, {});
    }

    /// Reads signs and opening parentheses, up to and including one number or name.
    void operand() {
        for (;; ++at_) {
            const Token token = peek();
            if (token.is("-")) {
                pending_.push_back({Level::sign, {.kind = Term::Kind::negate, .token = token}});
            } else if (token.is("(")) {
                open_group({.token = token});
            } else if (token.kind == Token::Kind::name && peek(1).is("(") && peek(2).is(")")) {
                at_ += 3;
                return output({.kind = Term::Kind::call, .token = token});
            } else if (token.kind == Token::Kind::name && peek(1).is("(")) {
                ++at_;
                open_group({.kind = Term::Kind::call, .token = token, .arguments = 1});
            } else if (token.kind == Token::Kind::name || token.kind == Token::Kind::number) {
                const auto kind = token.kind == Token::Kind::name ? Term::Kind::name : Term::Kind::number;
                return output({.kind = kind, .token = take()});
            } else if (token.is("[")) {
                fail(token, "'[' lists the outputs, as the last statement; group with ( and )");
            } else if (!token.is("+")) {
                fail(token, fmt::format("expected a number, a name or '(' before {}", quoted(token)));
            }
        }
    }

    /// Reads an operator or a call's comma, if one follows.
    bool infix() {
        if (depth_ > 0 && peek().is(",")) {
            release(Level::either);
            if (pending_.back().term.kind != Term::Kind::call) reject_after_expression();
            ++pending_.back().term.arguments;
            return accept(",");
        }
        const auto* const entry =
            std::ranges::find_if(binary_levels, [&](const auto& row) { return peek().is(row.first); });
        if (entry == binary_levels.end()) return false;
        const Level level = entry->second;
        Term term{.kind = level == Level::comparison ? Term::Kind::comparison : Term::Kind::binary,
                  .token = take()};
        if (level == Level::comparison) {
            release(Level::sum);
            term.joins_previous = !pending_.empty() && pending_.back().level == Level::comparison;
            if (term.joins_previous) pending_.back().term.leaves_operand = true;
        }
        if (level != Level::power) release(level);
        pending_.push_back({level, term});
        return true;
    }

    [[nodiscard]] std::uint32_t end_of_taken() const {
        return tokens_[at_ - 1].offset + static_cast<std::uint32_t>(tokens_[at_ - 1].text.size());
    }

    void output(Term term) {
        const auto operands = std::span(spans_).last(operand_count(term));
        const bool ends_here = operands.empty() || term.kind == Term::Kind::call;
        const Span last = operands.empty() ? Span() : operands.back();
        term.span = {operands.empty() ? term.token.offset
                                      : std::min(term.token.offset, operands.front().begin),
                     ends_here ? end_of_taken() : last.end};
        spans_.resize(spans_.size() - operands.size());
        spans_.push_back(term.span);
        if (term.leaves_operand) spans_.push_back(last);
        output_.push_back(term);
    }

    /// Outputs the waiting operators that bind at least as tightly as `level`.
    void release(Level level) {
        for (; !pending_.empty() && pending_.back().level >= level; pending_.pop_back())
            output(pending_.back().term);
    }

    void open_group(const Term& term) {
        if (++depth_ > max_nesting)
            fail(term.token, fmt::format("parentheses are nested more than {} deep", max_nesting));
        pending_.push_back({Level::group, term});
    }

    void close_group() {
        release(Level::either);
        const Term& open = pending_.back().term;
        if (open.kind == Term::Kind::call) output(open);
        spans_.back() = {open.token.offset, end_of_taken()};
        pending_.pop_back();
        --depth_;
    }

    [[noreturn]] void reject_open_group() {
        if (peek().kind != Token::Kind::end && !peek().is(";") && !peek().is("]")) reject_after_expression();
        release(Level::either);
        const Token& open = pending_.back().term.token;
        fail_at(text_, text_.find('(', open.offset), "this '(' is never closed");
    }

    std::string_view text_;
    std::vector<Token> tokens_;
    std::size_t at_ = 0;
    std::size_t depth_ = 0;
    std::vector<Pending> pending_;
    Expression output_;
    std::vector<Span> spans_; ///< Of the values that wait for an operator.
};

} // namespace

Syntax parse(std::string_view text, bool integer) {
    if (text.size() > max_formula_bytes) {
        fail_at(text, max_formula_bytes,
                fmt::format("the formula is longer than {} bytes", max_formula_bytes));
    }
    return Parser(text, integer).run();
}

} // namespace kiln::formula
