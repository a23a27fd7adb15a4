// Python's arrays as Kiln's. All of this needs the GIL.
#pragma once

#include <algorithm>

#include <kiln/kiln.hpp>
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include "runtime/refuse.hpp"

namespace kiln::python {

namespace nb = nanobind;

using Shape = std::vector<std::int64_t>;

/// In place of a GPU's number.
constexpr int host = -1;

/// A Library of kiln/_libraries.py.
struct Library {
    nb::object exporter;
    nb::object empty;
    nb::object stream;
    bool is_ordered;
    bool is_mutable;
};

const Library& library_of(nb::handle value);

/// An array that stays valid while this lives.
class View {
public:
    /// `name` is for errors.
    View(nb::handle value, std::string_view name, bool is_written = false);

    [[nodiscard]] std::span<const std::int64_t> shape() const { return {axes_.data(), axes_.size() / 2}; }
    [[nodiscard]] std::span<const std::int64_t> strides() const {
        return std::span(axes_).last(axes_.size() / 2);
    }
    [[nodiscard]] void* data() const { return data_; }
    [[nodiscard]] Memory memory() const { return device == host ? Memory::host : Memory::device; }
    /// Throws an Error unless it lies in C's order, with no gaps.
    [[nodiscard]] Array flat(std::string_view name) const;
    /// The value of a host array with no axes.
    [[nodiscard]] Number number() const;

    const Library* library;
    Element element = Element::f64;
    int device = host;

private:
    void read_description(nb::handle description, std::string_view name);

    nb::object owner_;
    nb::ndarray<nb::ro> import_;
    void* data_ = nullptr;
    Shape axes_; ///< The extents, and then the strides.
};

/// Where a call computes, and whose arrays it makes. Without any array that is NumPy on the host.
class Place {
public:
    /// Throws an Error if it lies elsewhere than those so far.
    void include(const View& view, std::string_view name);

    [[nodiscard]] int device() const { return device_; }
    [[nodiscard]] const Library& library() const;
    /// Waits for the work of other libraries, and gives the stream to compute in.
    [[nodiscard]] Stream begin(const Engine& engine) const;
    /// Calls `work` with that stream and without the GIL. It waits unless all the arrays' libraries follow
    /// the stream.
    template <class Work> void compute(const Engine& engine, const Work& work) const {
        const Stream stream = begin(engine);
        const bool waits = device_ != host && (!others_.empty() || !library().is_ordered);
        const nb::gil_scoped_release release;
        work(stream);
        if (waits) engine.synchronize(stream);
    }

    struct Output {
        nb::object object;
        View view;

        void require_shape(std::span<const std::int64_t> shape) const;
    };
    [[nodiscard]] Output empty(std::span<const std::int64_t> shape, Element element) const;
    /// Includes the caller's `out`.
    Output given(nb::handle out);

private:
    [[nodiscard]] Stream stream_of(const Library& owner) const;

    const Library* library_ = nullptr;
    std::vector<const Library*> others_;
    int device_ = host;
    std::string_view first_;
};

std::string shape_text(std::span<const std::int64_t> shape);
/// For a float or an int. Otherwise nothing.
std::optional<Number> plain_number(nb::handle value);
Number number_of(nb::handle value, std::string_view name);
nb::object to_python(Number number);

template <class Items, class Convert> nb::object one_or_tuple(const Items& items, const Convert& convert) {
    if (items.size() == 1) return std::invoke(convert, items.front());
    nb::list all;
    for (const auto& item : items) all.append(std::invoke(convert, item));
    return nb::tuple(all);
}

/// The process's engine for a device, or for none the best one.
const Engine& default_engine(std::optional<int> device);

/// The enumerator with this one of `names`.
template <class Enum>
Enum named(std::string_view name, std::initializer_list<std::string_view> names, std::string_view what) {
    const auto* const found = std::ranges::find(names, name);
    if (found == names.end()) refuse("{} is '{}', but must be one of {}", what, name, fmt::join(names, ", "));
    return static_cast<Enum>(found - names.begin());
}

inline Reduction reduction_named(std::string_view name) {
    return named<Reduction>(name, {"sum", "min", "max", "mean"}, "the reduction");
}

void bind_formulas(nb::module_& module);
void bind_conversion(nb::module_& module);
void bind_lattices(nb::module_& module);

} // namespace kiln::python
