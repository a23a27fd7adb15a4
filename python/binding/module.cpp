#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include "arrays.hpp"

namespace kiln::python {
namespace {

using namespace nb::literals;

void bind_error(nb::module_& module) {
    const nb::object type =
        nb::steal(PyErr_NewExceptionWithDoc("kiln._core.Error",
                                            "A mistake or a failure. Its `kind` is formula, argument, "
                                            "arithmetic, diverged, unavailable, memory or internal.",
                                            PyExc_RuntimeError, nullptr));
    type.attr("kind") = "internal";
    module.attr("Error") = type;
    nb::register_exception_translator(
        [](const std::exception_ptr& thrown, void* payload) {
            try {
                std::rethrow_exception(thrown);
            } catch (const Error& error) {
                constexpr std::array kinds{"formula",     "argument", "arithmetic", "diverged",
                                           "unavailable", "memory",   "internal"};
                const nb::handle error_type(static_cast<PyObject*>(payload));
                const nb::object made =
                    error_type(nb::bytes(error.what()).attr("decode")("utf-8", "replace"));
                made.attr("kind") = kinds[static_cast<std::size_t>(error.kind())];
                PyErr_SetObject(error_type.ptr(), made.ptr());
            }
        },
        type.inc_ref().ptr());
}

void bind_engine(nb::module_& module) {
    nb::class_<Engine>(
        module, "Engine",
        "A back end and its kernel cache. Without one, each call takes the engine of its arrays' device.")
        .def(
            "__init__",
            [](Engine* self, std::string_view backend, std::string_view mode, std::optional<int> device) {
                new (self) Engine({named<Backend>(backend, {"auto", "cuda", "host"}, "backend"),
                                   named<Mode>(mode, {"auto", "jit", "interpret"}, "mode"), device});
            },
            "backend"_a = "auto", nb::kw_only(), "mode"_a = "auto", "device"_a = nb::none(),
            nb::call_guard<nb::gil_scoped_release>())
        .def_prop_ro("device", &Engine::device, "The GPU's number, or None on the host.")
        .def_prop_ro(
            "compiled", [](const Engine& engine) { return engine.statistics().compiled; },
            "The kernels that it has compiled.")
        .def_prop_ro("cache_hits", [](const Engine& engine) { return engine.statistics().cache_hits; })
        .def("__repr__",
             [](const Engine& engine) { return fmt::format("<kiln.Engine on {}>", engine.description()); });
}

} // namespace
} // namespace kiln::python

NB_MODULE(_core, module) { // NOLINT(performance-unnecessary-value-param): the macro declares it.
    using namespace kiln::python;
    module.attr("__version__") = kiln::version();
    bind_error(module);
    bind_engine(module);
    bind_formulas(module);
    bind_conversion(module);
    bind_lattices(module);
}
