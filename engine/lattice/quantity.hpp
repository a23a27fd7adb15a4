#pragma once

#include "ir/builder.hpp"

namespace kiln::lattice {

/// A real value in a cell, kept as its value at rest plus the change from that.
///
/// A population is its weight plus a small stored difference, and rounding the sum to a float would lose most
/// of the difference. In this arithmetic the parts at rest cancel before any code is made. So physics is
/// written for whole populations, and computed on the differences alone. Products are fused into sums as they
/// are added.
class Quantity {
public:
    Quantity(double number = 0) : number_(number) {}

    /// A value that is kept whole, and cancels only against itself.
    static Quantity whole(ir::Value value);
    /// A value that is zero at rest.
    static Quantity change(ir::Value value);

    [[nodiscard]] ir::Value value(ir::Builder& builder) const;
    [[nodiscard]] bool is_number() const { return terms_.empty() && !change_; }
    [[nodiscard]] bool has_change() const { return static_cast<bool>(change_); }
    [[nodiscard]] double number() const { return number_; }

    /// The same value, kept whole.
    [[nodiscard]] Quantity opaque(ir::Builder& builder) const;

    /// The same, and known to lie far from zero and from overflow, so that dividing by it is quicker.
    [[nodiscard]] Quantity moderate() const;

    /// The same, but value() gives `written`, which differs by rounding at most. It has no change.
    [[nodiscard]] Quantity written_as(ir::Value written) const;

    friend Quantity operator-(Quantity a);
    friend Quantity operator+(const Quantity& a, const Quantity& b);
    friend Quantity operator-(const Quantity& a, const Quantity& b) { return a + -b; }
    friend Quantity operator*(const Quantity& a, const Quantity& b);
    friend Quantity operator/(const Quantity& a, const Quantity& b);
    friend Quantity choose(ir::Value condition, const Quantity& a, const Quantity& b);

    /// A sign is carried along, so that opposite directions share their nodes. By default it is zero.
    struct Signed {
        ir::Value size = {};
        bool is_negative = false;

        explicit operator bool() const { return size.builder != nullptr; }
    };

private:
    struct Term {
        ir::Value atom;
        double factor;
    };

    [[nodiscard]] ir::Builder* builder() const;
    [[nodiscard]] Quantity at_rest() const;
    [[nodiscard]] Signed sum_of_terms() const;
    [[nodiscard]] Signed total(ir::Builder& builder) const;
    void add_term(ir::Value atom, double factor);

    double number_;
    std::vector<Term> terms_; ///< With the number, the value at rest.
    Signed change_;
    bool is_moderate_ = false;
    ir::Value written_; ///< It has no builder if there is none.
};

/// Adds in pairs, which keeps the chain of dependent additions short.
Quantity sum(std::vector<Quantity> terms);

} // namespace kiln::lattice
