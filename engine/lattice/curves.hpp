// Where a curved wall cuts a link, in a byte. Zero stands for none.
//
// Interpolated bounce-back blends what a link carries away with a second population. The byte holds that
// one's weight: positive for the population before the collision, if the wall is nearer than half-way, and
// negative for the opposite one. A scalar's link has its twin's weight, and its own byte holds the cosine of
// the angle to the wall's normal.
#pragma once

#include "ir/value.hpp"

namespace kiln::lattice {

constexpr int half_way_code = 86;
constexpr double codes_a_weight = 169;
constexpr double codes_a_cosine = 254;

inline double either(bool condition, double a, double b) { return condition ? a : b; }
inline ir::Value either(ir::Value condition, ir::Value a, ir::Value b) { return select(condition, a, b); }

/// These take a double or an ir::Value from 0 to 1, and give the code once it is truncated.
template <class T> T curve_code(T fraction) {
    const T nearer = fraction * -2 + 1;
    return either(fraction < 0.5, nearer, nearer / (fraction * 2)) * codes_a_weight + (half_way_code + 0.5);
}
template <class T> T cosine_code(T cosine) { return cosine * codes_a_cosine + 1.5; }

} // namespace kiln::lattice
