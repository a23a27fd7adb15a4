// kiln.Lattice, and flow cases.
#include <mutex>

#include <kiln/flow.hpp>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "arrays.hpp"

namespace kiln::python {
namespace {

using namespace nb::literals;
using Value = std::variant<double, std::string>;
using Vector = std::vector<Value>;

// Between two looks for Ctrl-C.
constexpr std::int64_t updates_a_batch = std::int64_t{1} << 27;

Expression expression_of(const Value& value) {
    return std::visit([](const auto& each) { return Expression(each); }, value);
}
std::optional<Expression> expression_of(const std::optional<Value>& value) {
    return value ? std::optional(expression_of(*value)) : std::nullopt;
}

std::vector<Expression> expressions_of(const Vector& values) {
    std::vector<Expression> all;
    all.reserve(values.size());
    for (const Value& value : values) all.push_back(expression_of(value));
    return all;
}

void check_signals() {
    const nb::gil_scoped_acquire acquire;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

/// Its library may still be writing it.
void wait_for(const Engine& engine, const View& array) {
    Place place;
    place.include(array, "fields");
    place.compute(engine, [&](Stream stream) { engine.synchronize(stream); });
}

/// A lattice that Python's threads take turns at.
class Simulation {
public:
    Simulation(Engine engine, Lattice lattice, std::vector<View> arrays = {})
        : engine_(std::move(engine)), arrays_(std::move(arrays)), lattice_(std::move(lattice)) {}

    /// It runs without the GIL.
    template <class Work> auto use(const Work& work) {
        const nb::gil_scoped_release release;
        const std::scoped_lock lock(mutex_);
        return work(lattice_);
    }

    void step(std::int64_t steps) {
        wait_for_arrays();
        const std::int64_t pass = lattice_.steps_a_pass();
        const std::int64_t batch =
            pass * std::clamp<std::int64_t>(updates_a_batch / lattice_.cell_count() / pass, 1, 1 << 14);
        for (std::int64_t left = steps; left != 0; left -= std::min(left, batch)) {
            use([&](Lattice& lattice) {
                lattice.step(std::min(left, batch));
                if (left > batch || !arrays_.empty()) engine_.synchronize();
            });
            check_signals();
        }
    }

    nb::object read(const std::string& formula, nb::handle out, nb::handle like) {
        const Functor functor = checked(formula);
        const std::vector<std::int64_t> extents = lattice_.extents();
        const auto components = static_cast<std::int64_t>(functor.output_count());
        Shape shape(extents.rbegin(), extents.rend());
        if (components > 1) shape.insert(shape.begin(), components);
        Place place;
        if (!like.is_none()) place.include(View(like, "like"), "like");
        const Place::Output target = out.is_none() ? place.empty(shape, Element::f64) : place.given(out);
        target.require_shape(shape);
        const Array all = target.view.flat("out");
        if (place.device() != engine_.device().value_or(host)) {
            if (place.device() != host || all.element != Element::f64)
                refuse("the array must be on the lattice's device, or be of float64 on the host");
            use([&](Lattice&) { std::ranges::copy(functor.values(), static_cast<double*>(all.data)); });
            return target.object;
        }
        const Stream theirs = place.begin(engine_);
        use([&](Lattice& lattice) {
            engine_.synchronize(theirs);
            Registry fields = lattice.fields();
            std::string name = "out";
            while (fields.contains(name)) name += '_';
            fields.add({name, {extents, components}, all.element, all.data, all.size, all.memory});
            const auto remove = [&](Registry* registry) { registry->remove(name); };
            const std::unique_ptr<Registry, decltype(remove)> added(&fields, remove);
            functor.evaluate({name});
            engine_.synchronize();
        });
        return target.object;
    }

    nb::object reduce(std::string_view reduction, const std::string& formula) {
        const Reduction kind = reduction_named(reduction);
        const Functor functor = checked(formula);
        return one_or_tuple(use([&](Lattice&) { return functor.reduce(kind); }),
                            [](const Reduced& each) { return to_python(each.value); });
    }

private:
    void wait_for_arrays() const {
        for (const View& array : arrays_) wait_for(engine_, array);
    }

    Functor checked(const std::string& formula) {
        wait_for_arrays();
        return use([&](Lattice& lattice) {
            Functor functor = lattice.make_functor(formula);
            lattice.check();
            return functor;
        });
    }

    Engine engine_;
    std::vector<View> arrays_;
    std::mutex mutex_;
    Lattice lattice_;
};

/// An array has the shape ([components,] [nz,] ny, nx).
void add_field(const Engine& engine, Registry& fields, const std::string& name, const View& view,
               const Shape& size) {
    const auto shape = view.shape();
    if (shape.size() < size.size() || shape.size() > size.size() + 1 ||
        !std::equal(size.begin(), size.end(), shape.rbegin()))
        refuse("fields.{}: it has the shape {}, but must end in {}", name, shape_text(shape),
               shape_text(Shape(size.rbegin(), size.rend())));
    const Array all = view.flat(name);
    const Field given(name, {size, shape.size() > size.size() ? shape.front() : 1}, all.element, all.data,
                      all.size, all.memory);
    if (view.device != engine.device().value_or(host))
        refuse("fields.{}: it is not on the lattice's device", name);
    wait_for(engine, view);
    fields.add(given);
}

std::unique_ptr<Simulation> from_case(const std::filesystem::path& file,
                                      const std::vector<std::string>& settings,
                                      const std::optional<Engine>& own,
                                      const std::optional<flow::RunOptions>& run) {
    const Engine engine = own ? *own : default_engine({});
    const nb::gil_scoped_release release;
    const flow::Case flow = flow::read_case(file, settings);
    Lattice lattice = flow::make_lattice(engine, flow);
    if (run) flow::run(engine, lattice, flow, [](const flow::Progress&) { check_signals(); }, *run);
    return std::make_unique<Simulation>(engine, lattice);
}

void construct(Simulation* self, std::string_view descriptor, const Shape& size, std::string_view periodic,
               std::string_view precision, std::string_view streaming, std::string_view collision,
               const std::optional<Value>& omega, const std::optional<Value>& viscosity,
               const std::optional<Value>& omega_odd, const std::optional<Value>& smagorinsky,
               const Vector& force, const Value& density, const Vector& velocity,
               const std::vector<Boundary>& boundaries, const std::map<std::string, double>& constants,
               const std::map<std::string, nb::object>& fields, const std::optional<Engine>& own) {
    LatticeOptions options{
        .descriptor = descriptor,
        .size = size,
        .precision = named<Precision>(precision, {"f64", "f32", "f16"}, "precision"),
        .streaming = named<Streaming>(streaming, {"auto", "aa", "ab", "multistep"}, "streaming"),
        .fluid = {collision_from(collision), expression_of(omega), expression_of(viscosity),
                  expression_of(omega_odd), expression_of(smagorinsky), expressions_of(force)},
        .initial = {expression_of(density), expressions_of(velocity)},
        .boundaries = boundaries};
    for (const char& axis : periodic)
        options.periodic[named<std::size_t>({&axis, 1}, {"x", "y", "z"}, "an axis in periodic")] = true;
    for (const auto& [name, value] : constants) options.constants.push_back({name, value});

    std::vector<View> arrays;
    Place place;
    for (const auto& [name, array] : fields) place.include(arrays.emplace_back(array, name), name);
    const Engine engine =
        own ? *own : default_engine(arrays.empty() ? std::nullopt : std::optional(place.device()));
    Registry& registry = options.fields.emplace(engine);
    for (auto array = arrays.begin(); const auto& entry : fields)
        add_field(engine, registry, entry.first, *array++, size);
    const Lattice lattice = [&] {
        const nb::gil_scoped_release release;
        return Lattice(engine, options);
    }();
    new (self) Simulation(engine, lattice, std::move(arrays));
}

} // namespace

void bind_lattices(nb::module_& module) {
    nb::class_<Boundary>(module, "Boundary",
                         "A wall, an inlet or an outlet, on a face such as 'x-' or around the cells `where` "
                         "a formula is not zero.")
        .def(
            "__init__",
            [](Boundary* self, std::string_view type, const std::optional<std::string>& face,
               const std::optional<Value>& where, const Vector& velocity,
               const std::optional<Value>& density) {
                new (self) Boundary{named<Boundary::Type>(type, {"wall", "inlet", "outlet"}, "type"),
                                    face ? std::optional(face_from(*face)) : std::nullopt,
                                    expression_of(where), expressions_of(velocity), expression_of(density)};
            },
            "type"_a, nb::kw_only(), "face"_a = nb::none(), "where"_a = nb::none(),
            "velocity"_a = nb::tuple(), "density"_a = nb::none());

    const auto reader = [](const char* formula) {
        return [formula](Simulation& self, nb::handle out, nb::handle like) {
            return self.read(formula, out, like);
        };
    };
    nb::class_<Simulation>(
        module, "Lattice",
        "A lattice Boltzmann flow. The arguments are a case file's keys; any value may be a formula.")
        .def("__init__", &construct, "descriptor"_a, "size"_a, nb::kw_only(), "periodic"_a = "",
             "precision"_a = "f64", "streaming"_a = "auto", "collision"_a = "bgk", "omega"_a = nb::none(),
             "viscosity"_a = nb::none(), "omega_odd"_a = nb::none(), "smagorinsky"_a = nb::none(),
             "force"_a = nb::tuple(), "density"_a = 1.0, "velocity"_a = nb::tuple(),
             "boundaries"_a = nb::tuple(), "constants"_a = nb::dict(), "fields"_a = nb::dict(),
             "engine"_a = nb::none())
        .def("step", &Simulation::step, "steps"_a = 1)
        .def(
            "set",
            [](Simulation& self, const nb::kwargs& constants) {
                for (const auto& entry : nb::cast<std::map<std::string, double>>(constants))
                    self.use([&](Lattice& lattice) { lattice.set(entry.first, entry.second); });
            },
            nb::sig("def set(self, /, **constants: float) -> None"), "Changes constants for later steps.")
        .def(
            "read", &Simulation::read, "formula"_a, nb::kw_only(), "out"_a = nb::none(),
            "like"_a = nb::none(),
            nb::sig("def read(self, formula: str, *, out: object = None, like: object = None) -> typing.Any"),
            "A formula of rho, ux, f and so on, with the shape ([outputs,] [nz,] ny, nx). It fails if the "
            "flow has diverged.")
        .def("density", reader("density"), nb::kw_only(), "out"_a = nb::none(), "like"_a = nb::none(),
             nb::sig("def density(self, *, out: object = None, like: object = None) -> typing.Any"))
        .def("velocity", reader("velocity"), nb::kw_only(), "out"_a = nb::none(), "like"_a = nb::none(),
             nb::sig("def velocity(self, *, out: object = None, like: object = None) -> typing.Any"))
        .def("reduce", &Simulation::reduce, "reduction"_a, "formula"_a,
             nb::sig("def reduce(self, reduction: typing.Literal['sum', 'min', 'max', 'mean'], formula: str) "
                     "-> typing.Any"),
             "Over the fluid cells.")
        .def_prop_ro("time", [](Simulation& self) {
            return self.use([](Lattice& lattice) { return lattice.time(); });
        });

    using Path = const std::filesystem::path&;
    using Settings = const std::vector<std::string>&;
    module.def(
        "load_case",
        [](Path file, Settings settings, const std::optional<Engine>& engine) {
            return from_case(file, settings, engine, {});
        },
        "file"_a, "settings"_a = nb::tuple(), nb::kw_only(), "engine"_a = nb::none(),
        "A case file's lattice at step 0. Each setting is 'key=value'.");
    module.def(
        "run",
        [](Path file, Settings settings, const std::optional<Engine>& engine, bool resume, bool overwrite) {
            return from_case(file, settings, engine, flow::RunOptions{resume, overwrite});
        },
        "file"_a, "settings"_a = nb::tuple(), nb::kw_only(), "engine"_a = nb::none(), "resume"_a = false,
        "overwrite"_a = false, "Runs a case file and writes its results. Each setting is 'key=value'.");
}

} // namespace kiln::python
