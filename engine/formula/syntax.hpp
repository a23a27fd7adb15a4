#pragma once

#include "formula/lexer.hpp"

namespace kiln::formula {

constexpr std::size_t max_nesting = 10'000;
constexpr std::size_t max_outputs = 512;

struct Span {
    std::uint32_t begin = 0;
    std::uint32_t end = 0;
};

/// One step of an expression in postfix order, so that no walk over an expression recurses.
struct Term {
    enum class Kind : std::uint8_t { number, name, negate, binary, comparison, call };

    Kind kind = Kind::number;
    Token token;
    std::uint32_t arguments = 0; ///< Of a call.
    // In a < b < c, the first comparison leaves b for the second, which joins their results.
    bool leaves_operand = false;
    bool joins_previous = false;
    Span span = {}; ///< Of the subexpression that it ends.
};

/// How many values a term takes from those before it.
inline std::size_t operand_count(const Term& term) {
    switch (term.kind) {
    case Term::Kind::negate: return 1;
    case Term::Kind::binary: return 2;
    case Term::Kind::comparison: return term.joins_previous ? 3 : 2;
    default: return term.arguments;
    }
}

using Expression = std::vector<Term>;

/// `name = body` or `name(parameters) = body`.
struct Definition {
    Token name;
    bool is_function = false;
    std::vector<Token> parameters;
    Expression body;
};

struct Syntax {
    std::vector<Definition> definitions;
    std::vector<Expression> results;
};

/// Checks the grammar, but no names. The result points into `text`.
Syntax parse(std::string_view text, bool integer);

} // namespace kiln::formula
