#pragma once

#include <map>

#include "arrays.hpp"

namespace kiln::python {

/// A value for each of a formula's variables, in order.
using Values = std::span<const nb::handle>;

/// A formula for whichever device its arrays are on. It needs the GIL, and releases that while it computes.
class PortableFormula {
public:
    struct Definition {
        std::string text;
        std::vector<std::string> variables;
        std::vector<Constant> constants = {};
        FormulaOptions options = {};
        bool is_integer = false;
        std::optional<Engine> engine = {};
    };
    explicit PortableFormula(Definition definition);

    [[nodiscard]] const Definition& definition() const { return definition_; }

    void set(const std::vector<Constant>& constants);

    // `out` is None, an array, or one for each output. Several outputs come as a tuple.
    nb::object evaluate(Values values, nb::handle out);
    nb::object grid(Values values, nb::handle out, nb::handle like);
    nb::object reduce(Reduction reduction, Values values);

private:
    struct OnDevice {
        Engine engine;
        AnyFormula formula;
    };
    /// It is replaced and never changed, so a call may use it without the GIL.
    std::shared_ptr<const OnDevice> on(int device);

    Definition definition_;
    std::map<int, std::shared_ptr<const OnDevice>> devices_;
    std::size_t outputs_;
};

} // namespace kiln::python
