// kiln.Layout and kiln.convert.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include "arrays.hpp"

namespace kiln::python {
namespace {

using namespace nb::literals;

Field wrapped(const View& view, const char* name, const FieldShape& shape) {
    const Array all = view.flat(name);
    return {name, shape, all.element, all.data, all.size, all.memory};
}

nb::object convert(nb::handle source, Layout from, Layout to, std::int64_t components,
                   std::optional<std::int64_t> sites, nb::handle out) {
    const View view(source, "source");
    Place place;
    place.include(view, "source");
    const std::int64_t size = view.flat("source").size;
    if (!sites && (components < 1 || size % components != 0 || from.stride != 0))
        refuse("the {} elements of 'source' are not {} components of whole sites; give sites=", size,
               components);
    const std::vector extents{sites ? *sites : size / components};
    const Field read = wrapped(view, "source", {extents, components, from});

    const FieldShape shape{extents, components, to};
    const std::int64_t needed = Field::size_for(shape);
    const Place::Output target =
        out.is_none() ? place.empty(std::span(&needed, 1), view.element) : place.given(out);
    const Field written = wrapped(target.view, "out", shape);
    const Engine& engine = default_engine(place.device());
    place.compute(engine, [&](Stream stream) { engine.convert(read, written, {}, stream); });
    return target.object;
}

} // namespace

void bind_conversion(nb::module_& module) {
    nb::class_<Layout>(
        module, "Layout",
        "Sites come in tiles, and a tile holds its sites' first `group` components, then their next.")
        .def(nb::init<std::int64_t, std::int64_t, std::int64_t>(), "tile"_a = 0, "group"_a = 1,
             "stride"_a = 0)
        .def_static("aos", &Layout::aos)
        .def_static("soa", &Layout::soa, "stride"_a = 0)
        .def_static("tiled", &Layout::tiled, "sites"_a = 32)
        .def_static("float_n", &Layout::float_n, "n"_a, "stride"_a = 0)
        .def("__repr__", [](const Layout& layout) {
            return fmt::format("kiln.Layout({}, {}, {})", layout.tile, layout.group, layout.stride);
        });
    module.def("convert", &convert, "source"_a, "source_layout"_a, "target_layout"_a, nb::kw_only(),
               "components"_a, "sites"_a = nb::none(), "out"_a = nb::none(),
               nb::sig("def convert(source: object, source_layout: Layout, target_layout: Layout, *, "
                       "components: int, sites: int | None = None, "
                       "out: object = None) -> typing.Any"),
               "A contiguous array in another layout, as a flat array or in `out`. Padding is not written.");
}

} // namespace kiln::python
