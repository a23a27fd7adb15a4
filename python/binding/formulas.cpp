// kiln.Formula, kiln.evaluate and kiln.grid.
#include <unordered_map>

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "formula.hpp"

namespace kiln::python {
namespace {

using namespace nb::literals;

constexpr std::size_t max_remembered = 512;

std::vector<nb::handle> in_order(const PortableFormula& formula, const nb::args& positional,
                                 const nb::kwargs& keywords) {
    const std::vector<std::string>& names = formula.definition().variables;
    const auto fail = [&](const std::string& cause) {
        throw nb::type_error(
            fmt::format("the formula takes ({}), but {}", fmt::join(names, ", "), cause).c_str());
    };
    if (positional.size() > names.size()) fail(fmt::format("was given {} values", positional.size()));
    std::vector<nb::handle> values(names.size());
    for (std::size_t n = 0; n < positional.size(); ++n) values[n] = positional[n];
    for (const auto& [key, value] : keywords) {
        const auto name = nb::cast<std::string_view>(key);
        const auto found = std::ranges::find(names, name);
        if (found == names.end() || values[found - names.begin()].is_valid())
            fail(fmt::format("was given '{}'{}", name, found == names.end() ? "" : " twice"));
        values[found - names.begin()] = value;
    }
    const auto missing = std::ranges::find(values, false, &nb::handle::is_valid);
    if (missing != values.end()) fail(fmt::format("'{}' is missing", names[missing - values.begin()]));
    return values;
}

/// The formula of a text whose variables are the keywords, and their values. It keeps the recent ones.
struct OneOff {
    OneOff(std::string_view text, const nb::kwargs& keywords) {
        using Remembered = std::unordered_map<std::string, std::shared_ptr<PortableFormula>>;
        static auto& recent = *new Remembered;
        static auto& older = *new Remembered;
        std::string key = fmt::format("{}:{}", text.size(), text);
        values.reserve(keywords.size());
        for (const auto& [name, value] : keywords) {
            key.append(nb::cast<std::string_view>(name)).push_back('\0');
            values.push_back(value);
        }
        if (const auto found = recent.find(key); found != recent.end()) {
            formula = found->second;
            return;
        }
        const auto found = older.find(key);
        formula = found != older.end()
                      ? found->second
                      : std::make_shared<PortableFormula>(PortableFormula::Definition{
                            std::string(text), nb::cast<std::vector<std::string>>(keywords.keys())});
        if (recent.size() == max_remembered / 2) older = std::exchange(recent, {});
        recent[key] = formula;
    }

    std::shared_ptr<PortableFormula> formula;
    std::vector<nb::handle> values;
};

std::vector<Constant> constants_of(const nb::dict& values) {
    std::vector<Constant> constants;
    for (const auto& [key, value] : values) {
        const auto name = nb::cast<std::string>(key);
        constants.push_back({name, number_of(value, name)});
    }
    return constants;
}

} // namespace

void bind_formulas(nb::module_& module) {
    nb::class_<PortableFormula>(module, "Formula",
                                "A parsed formula. Its constants can change without a compile.")
        .def(
            "__init__",
            [](PortableFormula* self, const std::string& text, const std::vector<std::string>& variables,
               const std::optional<nb::typed<nb::dict, nb::str, nb::float_>>& constants, bool integer,
               bool float_arithmetic, bool fast_math, const std::optional<Engine>& engine) {
                new (self) PortableFormula({text,
                                            variables,
                                            constants ? constants_of(*constants) : std::vector<Constant>(),
                                            {.float_arithmetic = float_arithmetic, .fast_math = fast_math},
                                            integer,
                                            engine});
            },
            "text"_a, "variables"_a = nb::tuple(), "constants"_a = nb::none(), nb::kw_only(),
            "integer"_a = false, "float_arithmetic"_a = false, "fast_math"_a = false, "engine"_a = nb::none())
        .def_prop_ro("variables", [](const PortableFormula& self) { return self.definition().variables; })
        .def(
            "__call__",
            [](PortableFormula& self, const nb::args& positional, nb::handle out,
               const nb::kwargs& keywords) {
                return self.evaluate(in_order(self, positional, keywords), out);
            },
            "values"_a, "out"_a = nb::none(), "named"_a,
            nb::sig(
                "def __call__(self, /, *values: object, out: object = None, **named: object) -> typing.Any"),
            "As kiln.evaluate, with the values in the variables' order or by name.")
        .def(
            "grid",
            [](PortableFormula& self, const nb::args& positional, nb::handle out, nb::handle like,
               const nb::kwargs& keywords) {
                return self.grid(in_order(self, positional, keywords), out, like);
            },
            "values"_a, "out"_a = nb::none(), "like"_a = nb::none(), "named"_a,
            nb::sig("def grid(self, /, *values: float | tuple[float, float, int], out: object = None, like: "
                    "object = None, "
                    "**named: float | tuple[float, float, int]) -> typing.Any"),
            "As kiln.grid.")
        .def(
            "reduce",
            [](PortableFormula& self, std::string_view reduction, const nb::args& positional,
               const nb::kwargs& keywords) {
                return self.reduce(reduction_named(reduction), in_order(self, positional, keywords));
            },
            nb::sig("def reduce(self, reduction: typing.Literal['sum', 'min', 'max', 'mean'], /, *values: "
                    "object, **named: object) -> typing.Any"),
            "Reduces each output over the arrays, without storing it.")
        .def(
            "set",
            [](PortableFormula& self, const nb::kwargs& constants) { self.set(constants_of(constants)); },
            nb::sig("def set(self, /, **constants: float) -> None"), "Changes constants for later calls.")
        .def("__repr__", [](const PortableFormula& self) {
            return nb::str("kiln.Formula({!r}, {!r})")
                .format(self.definition().text, self.definition().variables);
        });

    module.def(
        "evaluate",
        [](std::string_view text, nb::handle out, const nb::kwargs& keywords) {
            const OneOff call(text, keywords);
            return call.formula->evaluate(call.values, out);
        },
        nb::arg(), nb::kw_only(), "out"_a = nb::none(), "values"_a,
        nb::sig("def evaluate(text: str, /, *, out: object = None, **values: object) -> typing.Any"),
        "The formula on numbers and arrays, which broadcast. The result is an array of their library, on "
        "their device.");
    module.def(
        "grid",
        [](std::string_view text, nb::handle out, nb::handle like, const nb::kwargs& keywords) {
            const OneOff call(text, keywords);
            return call.formula->grid(call.values, out, like);
        },
        nb::arg(), nb::kw_only(), "out"_a = nb::none(), "like"_a = nb::none(), "values"_a,
        nb::sig("def grid(text: str, /, *, out: object = None, like: object = None, **values: float | "
                "tuple[float, float, int]) -> typing.Any"),
        "The formula on axes (low, high, count). The first is the result's last. It has the library and the "
        "device of `like`.");
}

} // namespace kiln::python
