#include "flow/vtk_file.hpp"

#include <algorithm>
#include <numeric>

#include "runtime/refuse.hpp"

namespace kiln::flow {
namespace {

using hdf5::File;
using hdf5::Node;
using hdf5::Shape;
using Integers = std::vector<std::int64_t>;

constexpr hsize_t steps_a_chunk = 256;

std::vector<double> times_in(const File& file) {
    const Node steps = file.root().child("VTKHDF/Steps");
    std::vector<double> times(
        std::min<hsize_t>(steps.get<std::uint64_t>("NSteps").at(0), steps.child("Values").shape().at(0)));
    if (!times.empty()) steps.child("Values").read({0}, {times.size()}, times.data());
    times.erase(std::ranges::unique(times).begin(), times.end());
    return times;
}

hsize_t size_of(const Shape& shape) {
    return std::accumulate(shape.begin(), shape.end(), hsize_t{1}, std::multiplies());
}

} // namespace

VtkFile::VtkFile(std::string path, Grid grid, std::vector<Array> arrays, bool is_double,
                 std::int64_t part_layers)
    : path_(std::move(path)), grid_(std::move(grid)), arrays_(std::move(arrays)), is_double_(is_double),
      part_layers_(part_layers) {}

// VTK's vectors have three components.
Shape VtkFile::shape_of(const Array& array, hsize_t steps, hsize_t layers) const {
    Shape shape{steps};
    shape.insert(shape.end(), grid_.extents.rbegin(), grid_.extents.rend());
    shape[1] = layers;
    if (array.components > 1) shape.push_back(std::max<std::int64_t>(array.components, 3));
    return shape;
}

// VTK takes a file with one step for one without a time axis. So a lone step is listed twice.
void VtkFile::list_steps(const File& file, std::vector<double> times) const {
    const Node steps = file.root().child("VTKHDF/Steps");
    Integers offsets(times.size());
    std::iota(offsets.begin(), offsets.end(), 0);
    if (times.size() == 1) {
        times.push_back(times.front());
        offsets.push_back(0);
    }
    const auto put = [&](const std::string& name, const auto& values) {
        const Node list = steps.child(name);
        list.resize(std::max<hsize_t>(list.shape().at(0), values.size()));
        if (!values.empty()) list.write({0}, {values.size()}, values.data());
    };
    put("Values", times);
    for (const Array& array : arrays_) put("PointDataOffsets/" + array.name, offsets);
    file.flush();
    steps.set("NSteps", Integers{std::ssize(times)});
    steps.child("Values").resize(times.size());
    file.flush();
}

void VtkFile::create() const {
    const File file(path_, File::Mode::create);
    const Node top = file.root().add_group("VTKHDF");
    Integers whole(6);
    std::vector<double> direction(9);
    for (std::size_t n = 0; n < 3; ++n) {
        whole[2 * n + 1] = n < grid_.extents.size() ? grid_.extents[n] - 1 : 0;
        direction[3 * grid_.axes[n] + n] =
            n == 2 && grid_.axes[1] != (grid_.axes[0] + 1) % 3 ? -1 : 1; // It stays right-handed.
    }
    top.set("Version", Integers{2, 0});
    top.set_text("Type", "ImageData");
    top.set("WholeExtent", whole);
    top.set("Origin", std::vector(grid_.origin.begin(), grid_.origin.end()));
    top.set("Spacing", std::vector(3, grid_.spacing));
    top.set("Direction", direction);
    const Node points = top.add_group("PointData");
    const Node steps = top.add_group("Steps");
    const Node offsets = steps.add_group("PointDataOffsets");
    steps.set("NSteps", Integers{0});
    steps.add_dataset("Values", H5T_IEEE_F64LE, {0}, {steps_a_chunk});
    for (const Array& array : arrays_) {
        points.add_dataset(array.name, is_double_ ? H5T_IEEE_F64LE : H5T_IEEE_F32LE,
                           shape_of(array, 0, grid_.extents.back()), shape_of(array, 1, part_layers_));
        offsets.add_dataset(array.name, H5T_STD_I64LE, {0}, {steps_a_chunk});
    }
    file.flush();
}

void VtkFile::drop_from(double time) const {
    const File file(path_, File::Mode::append);
    const Node top = file.root().child("VTKHDF");
    const auto fits = [&](const Array& array) {
        if (!top.child("PointData").has(array.name)) return false;
        const Shape shape = top.child("PointData/" + array.name).shape();
        return shape == shape_of(array, shape.at(0), grid_.extents.back());
    };
    if (!std::ranges::all_of(arrays_, fits) || top.child("PointData").child_count() != arrays_.size())
        refuse("it holds other fields or another grid; give the output a new file");
    std::vector<double> times = times_in(file);
    times.erase(std::ranges::lower_bound(times, time), times.end());
    list_steps(file, times);
}

void VtkFile::begin_step() {
    const hsize_t layers = (grid_.extents.back() + part_layers_ - 1) / part_layers_ * part_layers_;
    std::int64_t bytes = 0;
    for (const Array& array : arrays_)
        bytes += static_cast<std::int64_t>(size_of(shape_of(array, 1, layers)) * (is_double_ ? 8 : 4));
    file_ = std::make_unique<File>(path_, File::Mode::append, bytes + bytes / 64);
    const Node top = file_->root().child("VTKHDF");
    step_ = times_in(*file_).size();
    for (const Array& array : arrays_) top.child("PointData/" + array.name).resize(step_ + 1);
}

template <class T>
void VtkFile::write_as(const Array& array, std::int64_t first_layer, std::span<const double> values) const {
    const std::size_t points = values.size() / array.components;
    const Shape count = shape_of(array, 1, points / size_of(shape_of({"", 1}, 1, 1)));
    const std::size_t width = size_of(count) / points;
    std::vector<T> interleaved(points * width);
    for (std::int64_t component = 0; component < array.components; ++component) {
        for (std::size_t point = 0; point < points; ++point)
            interleaved[point * width + component] = static_cast<T>(values[component * points + point]);
    }
    Shape start(count.size());
    start[0] = step_;
    start[1] = first_layer;
    file_->root().child("VTKHDF/PointData/" + array.name).write(start, count, interleaved.data());
}

void VtkFile::write(std::size_t array, std::int64_t first_layer, std::span<const double> values) const {
    is_double_ ? write_as<double>(arrays_[array], first_layer, values)
               : write_as<float>(arrays_[array], first_layer, values);
}

void VtkFile::end_step(double time) {
    std::vector<double> times = times_in(*file_);
    times.push_back(time);
    list_steps(*file_, times);
    file_.reset();
}

} // namespace kiln::flow
