#pragma once

#include <kiln/lattice_options.hpp>

#include "lattice/script.hpp"

namespace kiln::lattice {

/// value*scale + offset.
struct Conversion {
    double scale = 1;
    double offset = 0;
};

/// Converts scripts between the user's units and the lattice's. The factors are parameters, so other units
/// compile nothing.
class Converter {
public:
    /// It appends to `parameters`, here and in convert_results.
    Converter(const Units& units, std::vector<double>& parameters);

    /// The script then sees the place, the time and the moments in the user's units. The arguments of the
    /// lattice's functions stay in its own.
    void convert_words(Script& script) const;
    void convert_results(Script& script, Conversion conversion) const;

private:
    [[nodiscard]] Int add(double value) const;

    std::vector<double>& parameters_;
    bool is_identity_;
    Int length_ = 0;
    Int per_length_ = 0;
    Int time_ = 0;
    std::array<Int, 3> origin_{};
    std::array<Int, 6> moments_{}; ///< By Moment.
};

} // namespace kiln::lattice
