#pragma once

#include <array>

#include "flow/hdf5.hpp"

namespace kiln::flow {

/// A VTKHDF file of image data over time. It is closed between time steps, and counts one only once that is
/// whole.
class VtkFile {
public:
    struct Grid {
        std::vector<std::int64_t> extents; ///< One to three, fastest first.
        std::array<double, 3> origin;
        double spacing;
        std::array<int, 3> axes; ///< Along which of x, y and z each extent lies.
    };
    struct Array {
        std::string name;
        std::int64_t components;
    };

    /// Values come in parts of `part_layers` along the slowest axis.
    VtkFile(std::string path, Grid grid, std::vector<Array> arrays, bool is_double, std::int64_t part_layers);

    void create() const;
    /// Refuses a file with another grid or other arrays.
    void drop_from(double time) const;

    void begin_step();
    /// One component after another.
    void write(std::size_t array, std::int64_t first_layer, std::span<const double> values) const;
    void end_step(double time);

    [[nodiscard]] const std::string& path() const { return path_; }

private:
    [[nodiscard]] hdf5::Shape shape_of(const Array& array, hsize_t steps, hsize_t layers) const;
    template <class T>
    void write_as(const Array& array, std::int64_t first_layer, std::span<const double> values) const;
    void list_steps(const hdf5::File& file, std::vector<double> times) const;

    std::string path_;
    Grid grid_;
    std::vector<Array> arrays_;
    bool is_double_;
    std::int64_t part_layers_;
    std::unique_ptr<hdf5::File> file_;
    hsize_t step_ = 0;
};

} // namespace kiln::flow
