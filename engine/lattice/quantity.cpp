#include "lattice/quantity.hpp"

#include <algorithm>
#include <cmath>

#include "ir/value.hpp"

namespace kiln::lattice {
namespace {

using ir::Value;
using Signed = Quantity::Signed;

// A longer sum becomes one term, which bounds the work for each operation.
constexpr std::size_t max_terms = 8;

/// What is left of numbers that cancel is their rounding, as when weights add up to 1.
double add_numbers(double a, double b) {
    return std::isfinite(a) && std::fabs(a + b) <= 1e-12 * std::fabs(a) ? 0 : a + b;
}

Value constant(ir::Builder& builder, double number) {
    return builder.constant(ir::Type::f64, ir::to_bits(number));
}

Signed part_of(ir::Builder& builder, double number) {
    return number == 0 ? Signed() : Signed{constant(builder, std::fabs(number)), number < 0};
}

Value value_of(ir::Builder& builder, const Signed& part) {
    return !part ? constant(builder, 0) : (part.is_negative ? -part.size : part.size);
}

Signed times(const Signed& a, const Signed& b) {
    return a && b ? Signed{a.size * b.size, a.is_negative != b.is_negative} : Signed();
}

Signed plus(const Signed& first, const Signed& second) {
    if (!first || !second) return first ? first : second;
    Signed a = first;
    Signed b = second;
    if (a.size.id == b.size.id && a.is_negative != b.is_negative) return {};
    const auto is_product = [](const Signed& term) { return term.size.node().op == ir::Op::mul; };
    if (!is_product(b) && (is_product(a) || b.size.id < a.size.id)) std::swap(a, b);
    const bool subtracts = a.is_negative != b.is_negative;
    if (!is_product(b)) return Signed{subtracts ? a.size - b.size : a.size + b.size, a.is_negative};
    const ir::Node product = b.size.node();
    const Value factor{b.size.builder, product.operands[0]};
    return Signed{fma(subtracts ? -factor : factor, {b.size.builder, product.operands[1]}, a.size),
                  a.is_negative};
}

} // namespace

Quantity Quantity::whole(Value value) {
    if (const auto bits = value.constant(); bits && value.type() == ir::Type::f64)
        return ir::from_bits<double>(*bits);
    Quantity result;
    result.terms_.push_back({value, 1});
    return result.written_as(value);
}

Quantity Quantity::change(Value value) {
    if (value.constant()) return whole(value);
    Quantity result;
    result.change_ = Signed{value};
    return result;
}

Quantity Quantity::opaque(ir::Builder& builder) const {
    Quantity result = whole(value(builder));
    result.is_moderate_ = is_moderate_;
    return result;
}

Quantity Quantity::moderate() const {
    Quantity result = *this;
    result.is_moderate_ = true;
    return result;
}

Quantity Quantity::written_as(Value written) const {
    Quantity result = *this;
    result.written_ = written;
    return result;
}

ir::Builder* Quantity::builder() const {
    return change_ ? change_.size.builder : (terms_.empty() ? nullptr : terms_.front().atom.builder);
}

Quantity Quantity::at_rest() const {
    Quantity rest = *this;
    rest.change_ = {};
    return rest;
}

Signed Quantity::sum_of_terms() const {
    Signed sum;
    for (const auto& [atom, factor] : terms_)
        sum = plus(sum, times(Signed{atom}, part_of(*atom.builder, factor)));
    return sum;
}

Signed Quantity::total(ir::Builder& builder) const {
    if (written_.builder != nullptr) return {written_};
    return plus(plus(part_of(builder, number_), sum_of_terms()), change_);
}

Value Quantity::value(ir::Builder& builder) const {
    return is_number() && written_.builder == nullptr ? constant(builder, number_)
                                                      : value_of(builder, total(builder));
}

void Quantity::add_term(Value atom, double factor) {
    const auto known = std::ranges::find(terms_, atom.id, [](const Term& term) { return term.atom.id; });
    if (known == terms_.end()) {
        terms_.push_back({atom, factor});
    } else {
        known->factor = add_numbers(known->factor, factor);
    }
    std::erase_if(terms_, [](const Term& term) { return term.factor == 0; });
    if (terms_.size() > max_terms) terms_ = {{value_of(*atom.builder, sum_of_terms()), 1}};
}

Quantity operator-(Quantity a) {
    a.number_ = -a.number_;
    for (Quantity::Term& term : a.terms_) term.factor = -term.factor;
    if (a.change_) a.change_.is_negative = !a.change_.is_negative;
    a.written_ = {};
    return a;
}

Quantity operator+(const Quantity& a, const Quantity& b) {
    Quantity result(add_numbers(a.number_, b.number_));
    result.terms_ = a.terms_;
    for (const auto& [atom, factor] : b.terms_) result.add_term(atom, factor);
    result.change_ = plus(a.change_, b.change_);
    return result;
}

Quantity operator*(const Quantity& a, const Quantity& b) {
    Quantity result(a.number_ * b.number_);
    ir::Builder* const builder = a.is_number() ? b.builder() : a.builder();
    if (builder == nullptr) return result;

    for (const auto& [atom, factor] : a.terms_) result.add_term(atom, factor * b.number_);
    for (const auto& [atom, factor] : b.terms_) result.add_term(atom, factor * a.number_);
    if (const Signed both = times(a.sum_of_terms(), b.sum_of_terms()))
        result.add_term(both.size, both.is_negative ? -1 : 1);

    // (A + a)(B + b) - AB is a(B + b) + Ab. The factor with less at rest plays the first part.
    const bool b_is_small = b.change_ && b.number_ == 0 && b.terms_.empty();
    const auto& [first, second] = b_is_small ? std::tie(b, a) : std::tie(a, b);
    result.change_ = plus(times(first.at_rest().total(*builder), second.change_),
                          times(first.change_, second.total(*builder)));
    return result;
}

Quantity operator/(const Quantity& a, const Quantity& b) {
    ir::Builder* const builder = b.builder();
    if (a.is_number() && a.number_ == 0) return 0;
    if (builder == nullptr) return a * Quantity(1 / b.number_);
    const Value divisor = b.value(*builder);
    const Value reciprocal =
        b.is_moderate_ ? call(ir::Op::moderate_reciprocal, divisor) : like(divisor, 1) / divisor;
    const bool has_rest = a.number_ != 0 || !a.terms_.empty();
    if (!has_rest || b.number_ == 0 || !b.terms_.empty()) return a * Quantity::whole(reciprocal);
    const Quantity rest = a.at_rest() / b.number_;
    return rest + (a - rest * b) * Quantity::whole(reciprocal);
}

Quantity choose(Value condition, const Quantity& a, const Quantity& b) {
    if (const auto known = condition.constant()) return *known != 0 ? a : b;
    ir::Builder& builder = *condition.builder;
    if (add_numbers(a.number_, -b.number_) != 0 || (!a.change_ && !b.change_))
        return Quantity::whole(select(condition, a.value(builder), b.value(builder)));
    return a.number_ + Quantity::change(
                           select(condition, (a - a.number_).value(builder), (b - a.number_).value(builder)));
}

Quantity sum(std::vector<Quantity> terms) {
    std::erase_if(terms, [](const Quantity& term) { return term.is_number() && term.number() == 0; });
    for (std::size_t step = 1; step < terms.size(); step *= 2) {
        for (std::size_t n = 0; n + step < terms.size(); n += 2 * step) terms[n] = terms[n] + terms[n + step];
    }
    return terms.empty() ? 0 : terms.front();
}

} // namespace kiln::lattice
