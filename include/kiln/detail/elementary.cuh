// exp, sin and cos as straight-line arithmetic. On doubles these templates are functions, on the host and on
// the GPU; on Values they build the same steps into a program. So all give the same bits.
// tools/fit_polynomials.py prints the constants.
#ifndef KILN_ELEMENTARY_CUH
#define KILN_ELEMENTARY_CUH

#include "scalar_functions.cuh"

namespace kiln {
namespace elementary {

// The plain spellings of what ir/value.hpp defines for Values.
KILN_FUNCTION double abs(double x) { return fabs(x); }
KILN_FUNCTION double select(bool condition, double a, double b) { return condition ? a : b; }
KILN_FUNCTION double usually(bool condition, double a, double b) { return condition ? a : b; }
KILN_FUNCTION double like(double /*model*/, double value) { return value; }
KILN_FUNCTION Int as_integer(double x) { return reinterpret<Int>(x); }
KILN_FUNCTION double as_real(Int x) { return reinterpret<double>(x); }
KILN_FUNCTION Int plus(Int a, Int b) { return wrapping_add(a, b); }

/// Adding this rounds to a whole number, which then stands in the low bits.
constexpr double round_shift = 0x1.8p52;

/// The coefficients start with that of the highest power.
template <class Real, class... Rest> KILN_FUNCTION Real horner(Real x, double first, Rest... rest) {
    Real sum = like(x, first);
    ((sum = fma(sum, x, like(x, rest))), ...);
    return sum;
}

/// Any x. The error is below 1 ulp.
template <class Real> KILN_FUNCTION Real exp(Real x) {
    const Real shifted = fma(x, like(x, 0x1.71547652b82fep+0), like(x, round_shift));
    const Real k = shifted - round_shift;
    const Real r = fma(k, like(x, -0x1.abc9e3b39803fp-56), fma(k, like(x, -0x1.62e42fefa39efp-1), x));
    const Real fraction =
        horner(r, 0x1.af38a9b0ec855p-26, 0x1.289185613a3d6p-22, 0x1.71de0dae63bb3p-19, 0x1.a019b90d2ae7ap-16,
               0x1.a01a01a7c41d5p-13, 0x1.6c16c1788bd90p-10, 0x1.11111111109b3p-7, 0x1.5555555553d63p-5,
               0x1.5555555555556p-3, 0x1.0000000000001p-1, 1.0, 1.0);
    const auto power = as_integer(shifted) << 52;
    const Real normal = as_real(plus(as_integer(fraction), power));

    // Two factors for 2^k reach the ends of the range too. A result that vanishes is not multiplied out:
    // CPUs are slow at underflow, and Gaussians are mostly tail.
    const auto vanishes = x < -746.0;
    const auto is_negative = x < 0.0;
    const Real up = like(x, 0x1p512);
    const Real down = like(x, 0x1p-512);
    const Real rest = as_real(plus(as_integer(select(is_negative, up, down)), power));
    const Real scaled = select(vanishes, like(x, 0), fraction * rest) * select(is_negative, down, up);
    return usually(abs(k) < 1021.0, normal, select(x > 710.0, like(x, infinity()), scaled));
}

template <class Real> KILN_FUNCTION Real shifted_quadrant(Real x) {
    return fma(x, like(x, 0x1.45f306dc9c883p-1), like(x, round_shift));
}

/// Whether sin and cos below hold for x: up to 1.3e7 in size, and for a NaN.
template <class Real> KILN_FUNCTION auto is_reducible(Real x) {
    return !(abs(shifted_quadrant(x) - round_shift) > 0x1p23);
}

/// sin(x + quarter_turns * pi/2), with an error below 1 ulp.
template <class Real> KILN_FUNCTION Real turned_sine(Real x, Int quarter_turns) {
    const Real shifted = shifted_quadrant(x);
    const Real k = shifted - round_shift;

    // x - k pi/2 = r + tail, with pi/2 in three parts. `head` is exact, and so is k times the 30-bit
    // `middle`.
    const Real head = fma(k, like(x, -0x1.921fb54442d18p+0), x);
    const Real middle = like(x, -0x1.1a62633p-54);
    const Real r = fma(k, middle, head);
    const Real lost = fma(k, middle, head - r);
    const Real tail = fma(k, like(x, -0x1.45c06e0e68948p-86), lost);

    const Real z = r * r;
    const Real odd =
        horner(z, -0x1.ab17a79237a19p-41, 0x1.61217ec01749dp-33, -0x1.ae64541266378p-26,
               0x1.71de3a54605eep-19, -0x1.a01a01a019936p-13, 0x1.1111111111110p-7, -0x1.5555555555555p-3);
    const Real even = horner(z, -0x1.907d7aebd5e3dp-37, 0x1.1eeb68b109173p-29, -0x1.27e4fa17a41b4p-22,
                             0x1.a01a019f4e867p-16, -0x1.6c16c16c16966p-10, 0x1.5555555555555p-5);
    const Real sine = r + fma(r * z, odd, tail);
    const Real lead = fma(z, like(x, -0.5), like(x, 1));
    const Real lead_error = fma(z, like(x, -0.5), like(x, 1) - lead);
    const Real small = fma(-r, tail, lead_error);
    const Real cosine = lead + fma(z * z, even, small);

    const auto quadrant = plus(as_integer(shifted), quarter_turns);
    const Real magnitude = select((quadrant & 1) != 0, cosine, sine);
    return as_real(as_integer(magnitude) ^ ((quadrant & 2) << 62));
}

template <class Real> KILN_FUNCTION Real sin(Real x) {
    const Real sine = turned_sine(x, 0);
    return select(x == 0.0, x, sine);
}

template <class Real> KILN_FUNCTION Real cos(Real x) { return turned_sine(x, 1); }

} // namespace elementary

// The operations, for any x.
KILN_FUNCTION double exp_of(double x) { return elementary::exp(x); }
KILN_FUNCTION double sin_of(double x) { return elementary::is_reducible(x) ? elementary::sin(x) : sin(x); }
KILN_FUNCTION double cos_of(double x) { return elementary::is_reducible(x) ? elementary::cos(x) : cos(x); }

} // namespace kiln

#endif
