#include "arrays.hpp"

#include <map>

#include <nanobind/stl/tuple.h>

namespace kiln::python {
namespace {

Element element_from(nb::dlpack::dtype type, std::string_view name) {
    if (type == nb::dtype<double>()) return Element::f64;
    if (type == nb::dtype<float>()) return Element::f32;
    if (type == nb::dtype<std::int64_t>()) return Element::i64;
    if (type == nb::dtype<std::int32_t>()) return Element::i32;
    if (type == nb::dtype<std::uint8_t>() || type == nb::dtype<bool>()) return Element::u8;
    throw nb::type_error(
        fmt::format("'{}' must hold float64, float32, int64, int32, uint8 or bool", name).c_str());
}

int device_from(const nb::ndarray<nb::ro>& array, std::string_view name) {
    const int type = array.device_type();
    if (type == nb::device::cpu::value || type == nb::device::cuda_host::value) return host;
    if (type == nb::device::cuda::value || type == nb::device::cuda_managed::value) return array.device_id();
    refuse("'{}' is neither on the host nor on an NVIDIA GPU", name);
}

std::string place_text(int device) { return device == host ? "the host" : fmt::format("GPU {}", device); }

const Library& library_for(nb::handle type) {
    // Never freed: Python may be gone by the time that statics are destroyed.
    static auto& known = *new std::map<PyObject*, const Library*>;
    static auto& libraries = *new std::map<PyObject*, Library>;
    if (const auto found = known.find(type.ptr()); found != known.end()) return *found->second;
    const nb::object made = nb::module_::import_("kiln._libraries").attr("library_of")(type);
    const Library library{made[0], made[1], made[2], nb::cast<bool>(made[3]), nb::cast<bool>(made[4])};
    return *(known[type.inc_ref().ptr()] = &libraries.try_emplace(made.ptr(), library).first->second);
}

const Library& numpy() {
    static const Library* library = nullptr; // A guarded initialiser could deadlock with the GIL.
    if (library == nullptr) library = &library_for(nb::module_::import_("numpy").attr("ndarray"));
    return *library;
}

} // namespace

const Library& library_of(nb::handle value) { return library_for(value.type()); }

View::View(nb::handle value, std::string_view name, bool is_written)
    : library(&library_of(value)), owner_(nb::borrow(value)) {
    const nb::object exported = library->exporter.is_none() ? owner_ : library->exporter(value);
    if (nb::isinstance<nb::tuple>(exported)) {
        read_description(exported, name);
        return;
    }
    nb::ndarray<> writable;
    if (is_written && nb::try_cast(exported, writable, false)) {
        import_ = nb::ndarray<nb::ro>(writable);
    } else if (is_written || value.is_none() || !nb::try_cast(exported, import_, false)) {
        throw nb::type_error(
            fmt::format("'{}' must be {}array of numbers in this machine's byte order, not {}", name,
                        is_written ? "a writable " : "a number or an ", nb::inst_name(value).c_str())
                .c_str());
    }
    element = element_from(import_.dtype(), name);
    device = device_from(import_, name);
    data_ = const_cast<void*>(import_.data());
    axes_.resize(2 * import_.ndim());
    std::copy_n(import_.stride_ptr(), import_.ndim(),
                std::copy_n(import_.shape_ptr(), import_.ndim(), axes_.begin()));
}

void View::read_description(nb::handle description, std::string_view name) {
    const auto [address, gpu, extents, steps, kind, size] =
        nb::cast<std::tuple<std::uintptr_t, int, nb::tuple, nb::tuple, char, int>>(description);
    using Code = nb::dlpack::dtype_code;
    static constexpr std::array codes{Code::Float, Code::Int, Code::UInt, Code::Bool, Code::Complex};
    const Code code = codes[std::min(std::string_view("fiub").find(kind), codes.size() - 1)];
    element = element_from({static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * size), 1}, name);
    device = gpu;
    data_ = reinterpret_cast<void*>(address);
    axes_.reserve(2 * extents.size());
    for (const nb::handle extent : extents) axes_.push_back(nb::cast<std::int64_t>(extent));
    for (const nb::handle step : steps) {
        const auto bytes = nb::cast<std::int64_t>(step);
        if (bytes % size != 0) refuse("'{}' is not aligned to its elements", name);
        axes_.push_back(bytes / size);
    }
}

Array View::flat(std::string_view name) const {
    Array all;
    all.size = 1;
    for (std::size_t axis = shape().size(); axis-- > 0; all.size *= shape()[axis]) {
        if (shape()[axis] > 1 && strides()[axis] != all.size && std::ranges::count(shape(), 0) == 0)
            refuse("'{}' must be contiguous, in C's order", name);
    }
    all.data = data();
    all.element = element;
    all.memory = memory();
    return all;
}

Number View::number() const {
    const auto read = [&]<class T>(T value) {
        std::memcpy(&value, data(), sizeof value);
        return Number(value);
    };
    if (is_real(element)) return element == Element::f64 ? read(0.0) : read(0.0F);
    return element == Element::i64 ? read(std::int64_t{})
                                   : (element == Element::i32 ? read(0) : read(std::uint8_t{}));
}

void Place::include(const View& view, std::string_view name) {
    if (library_ == nullptr) {
        device_ = view.device;
        first_ = name;
    }
    if (view.device != device_)
        refuse("'{}' is on {}, but '{}' is on {}", first_, place_text(device_), name,
               place_text(view.device));
    // A list or a NumPy array gives way to another library's.
    if (library_ == nullptr || library_->empty.is(numpy().empty)) {
        library_ = view.library;
    } else if (view.library != library_ && device_ != host) {
        others_.push_back(view.library);
    }
}

const Library& Place::library() const { return library_ != nullptr ? *library_ : numpy(); }

Stream Place::stream_of(const Library& owner) const {
    return {device_ == host ? nullptr
                            : reinterpret_cast<void*>(nb::cast<std::uintptr_t>(owner.stream(device_)))};
}

Stream Place::begin(const Engine& engine) const {
    for (const Library* const other : others_) {
        const Stream stream = stream_of(*other);
        const nb::gil_scoped_release release;
        engine.synchronize(stream);
    }
    return stream_of(library());
}

Place::Output Place::empty(std::span<const std::int64_t> shape, Element element) const {
    static const auto& names = *new std::array{nb::str("float32"), nb::str("float64"), nb::str("int64"),
                                               nb::str("int32"), nb::str("uint8")};
    const auto extents = nb::steal(PyTuple_New(std::ssize(shape)));
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
        PyTuple_SetItem(extents.ptr(), static_cast<Py_ssize_t>(axis), nb::int_(shape[axis]).release().ptr());
    const nb::object made = library().empty(extents, names[static_cast<std::size_t>(element)], device_);
    return {made, View(made, "out")};
}

Place::Output Place::given(nb::handle out) {
    if (!library_of(out).is_mutable)
        throw nb::type_error(
            fmt::format("'out' must be an array that can be written, not {}", nb::inst_name(out).c_str())
                .c_str());
    Output output{nb::borrow(out), View(out, "out", true)};
    include(output.view, "out");
    return output;
}

void Place::Output::require_shape(std::span<const std::int64_t> shape) const {
    if (!std::ranges::equal(view.shape(), shape))
        refuse("'out' has the shape {}, but the result has {}", shape_text(view.shape()), shape_text(shape));
}

std::string shape_text(std::span<const std::int64_t> shape) {
    return fmt::format("({}{})", fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
}

std::optional<Number> plain_number(nb::handle value) {
    if (nb::isinstance<nb::float_>(value)) return nb::cast<double>(value);
    if (PyLong_Check(value.ptr()) == 0) return std::nullopt;
    int overflows = 0;
    const std::int64_t integer = PyLong_AsLongLongAndOverflow(value.ptr(), &overflows);
    return overflows == 0 ? Number(integer) : Number(nb::cast<double>(nb::float_(value)));
}

Number number_of(nb::handle value, std::string_view name) {
    if (const auto plain = plain_number(value)) return *plain;
    const View view(value, name);
    if (!view.shape().empty() || view.device != host)
        throw nb::type_error(fmt::format("'{}' must be a number", name).c_str());
    return view.number();
}

nb::object to_python(Number number) {
    return number.is_integer() ? nb::cast(number.integer()) : nb::cast(number.real());
}

const Engine& default_engine(std::optional<int> device) {
    static auto& engines = *new std::map<std::optional<int>, Engine>;
    if (const auto found = engines.find(device); found != engines.end()) return found->second;
    EngineOptions options;
    if (device) options.backend = *device == host ? Backend::host : Backend::cuda;
    if (device != host) options.device = device;
    const Engine made = [&] {
        const nb::gil_scoped_release release;
        return Engine(options);
    }();
    return engines.try_emplace(device, made).first->second;
}

} // namespace kiln::python
