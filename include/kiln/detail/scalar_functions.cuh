// Operations with loops or special cases that neither C's nor CUDA's library spells as Kiln needs them.
// The host compiles this file and NVRTC receives it as text, so it includes nothing under NVRTC.
#ifndef KILN_SCALAR_FUNCTIONS_CUH
#define KILN_SCALAR_FUNCTIONS_CUH

#ifndef __CUDACC_RTC__
#include <cstring>
#include <math.h> // NOLINT(modernize-deprecated-headers): this one has the overloads outside std, as CUDA does.
#endif

#ifdef __CUDACC_RTC__
#define KILN_FUNCTION __device__ inline
#elif defined(__CUDACC__)
#define KILN_FUNCTION __host__ __device__ inline
#else
#define KILN_FUNCTION inline
#endif

namespace kiln {

using Int = long long;
using Unsigned = unsigned long long;

template <class To, class From> KILN_FUNCTION To reinterpret(From from) {
    To to;
    memcpy(static_cast<void*>(&to), static_cast<const void*>(&from), sizeof to);
    return to;
}

KILN_FUNCTION double infinity() { return reinterpret<double>(0x7ff0000000000000LL); }
KILN_FUNCTION double not_a_number() { return reinterpret<double>(0x7ff8000000000000LL); }

/// For a >= 0 and b > 0.
KILN_FUNCTION Int divide_up(Int a, Int b) { return (a + b - 1) / b; }

KILN_FUNCTION Int wrapping_add(Int a, Int b) { return Int(Unsigned(a) + Unsigned(b)); }
KILN_FUNCTION Int wrapping_sub(Int a, Int b) { return Int(Unsigned(a) - Unsigned(b)); }
KILN_FUNCTION Int wrapping_mul(Int a, Int b) { return Int(Unsigned(a) * Unsigned(b)); }

KILN_FUNCTION Int wrapping_div(Int a, Int b) { return b == 0 || b == -1 ? wrapping_mul(a, b) : a / b; }

KILN_FUNCTION Int shift_right(Int a, Int b) { return Int(Unsigned(a) >> b); }

/// A ScaledHalf holds its value times this.
constexpr float half_scale = 0x1p15F;
/// The bits of a float's fraction that a half lacks.
constexpr int chance_bits = 13;

/// Rounds to the digits of a half. If `chance` is uniform over chance_bits bits, the mean result is `x`.
KILN_FUNCTION float round_by_chance(Int chance, float x) {
    const int bits = reinterpret<int>(x);
    const int sum = int(unsigned(bits) + unsigned(chance)); // A GPU's NaN wraps around.
    return reinterpret<float>((sum > bits ? sum : bits) & -(1 << chance_bits));
}

template <class T> KILN_FUNCTION T moderate_reciprocal(T x) { return 1 / x; }
template <class T> KILN_FUNCTION T moderate_root(T x) { return T(sqrt(x)); }

#ifdef __CUDA_ARCH__
// One step of Newton's method rounds the hardware's estimate correctly.
template <> KILN_FUNCTION float moderate_reciprocal(float x) {
    float estimate;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(estimate) : "f"(x));
    return fmaf(estimate, fmaf(-x, estimate, 1), estimate);
}
template <> KILN_FUNCTION float moderate_root(float x) {
    float inverse;
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(x));
    const float estimate = x * inverse;
    return fmaf(fmaf(-estimate, estimate, x), 0.5F * inverse, estimate);
}
#endif

KILN_FUNCTION bool mul_overflows(Int a, Int b) {
#ifdef __CUDA_ARCH__
    return __mul64hi(a, b) != (wrapping_mul(a, b) >> 63);
#else
    Int product = 0;
    return __builtin_mul_overflow(a, b, &product);
#endif
}

struct Power {
    Int value;
    bool overflows;
};

/// A negative exponent truncates the quotient, so only 1 and -1 give anything but 0.
KILN_FUNCTION Power checked_power(Int base, Int exponent) {
    if (base == 1 || base == -1) return {(exponent & 1) != 0 ? base : 1, false};
    Power power{exponent < 0 ? 0 : 1, false};
    while (exponent > 0) {
        if ((exponent & 1) != 0) {
            power = {wrapping_mul(power.value, base), power.overflows || mul_overflows(power.value, base)};
        }
        exponent >>= 1;
        if (exponent > 0 && mul_overflows(base, base)) power.overflows = true;
        base = wrapping_mul(base, base);
    }
    return power;
}

KILN_FUNCTION Int ipow(Int base, Int exponent) { return checked_power(base, exponent).value; }
KILN_FUNCTION bool ipow_overflows(Int base, Int exponent) { return checked_power(base, exponent).overflows; }

/// The C library's lgamma writes a global.
KILN_FUNCTION double log_gamma(double x) {
#ifdef __CUDA_ARCH__
    return lgamma(x);
#else
    int sign = 0;
    return lgamma_r(x, &sign);
#endif
}

/// The nth derivative of digamma at x > 0: a recurrence up to where the asymptotic series converges.
KILN_FUNCTION double positive_polygamma(int n, double x) {
    const auto slope = [n](double at) { // Of 1/at, without its sign: n!/at^(n + 1).
        double term = 1 / at;
        for (int k = 1; k <= n; ++k) term *= k / at;
        return term;
    };
    double sum = 0;
    while (x < 20 + 3 * n) {
        sum += slope(x);
        x += 1;
    }
    // Horner's rule on the Bernoulli numbers B(2k)/(2k)!.
    double series = 0;
    const auto add = [&](int k, double bernoulli) {
        series = bernoulli + series * (n + 2 * k) * (n + 2 * k + 1) / (x * x);
    };
    add(6, -691 / 1307674368000.0);
    add(5, 1 / 47900160.0);
    add(4, -1 / 1209600.0);
    add(3, 1 / 30240.0);
    add(2, -1 / 720.0);
    add(1, 1 / 12.0);
    sum += slope(x) * (0.5 + series * (n + 1) / x);
    if (n == 0) return log(x) - sum;
    double leading = 1 / x;
    for (int k = 1; k < n; ++k) leading *= k / x;
    return n % 2 == 1 ? leading + sum : -(leading + sum);
}

/// Below zero it reflects: what that adds has a period of 1.
KILN_FUNCTION double polygamma(double order, double x) {
    if (order != order || order <= -1 || order >= 33 || x != x || (x <= 0 && x == floor(x)))
        return not_a_number();
    const int n = int(order);
    if (x > 0) return positive_polygamma(n, x);
    const double mirrored = positive_polygamma(n, 1 - x) - positive_polygamma(n, ceil(x) - x);
    return positive_polygamma(n, x - floor(x)) + (n % 2 == 1 ? -mirrored : mirrored);
}

/// CUDA's jn overflows at tiny x, where the series needs only its first term.
KILN_FUNCTION double bessel_first(int n, double x) {
    if (!(fabs(x) < 1e-8)) return jn(n, x);
    double term = 1;
    for (int k = 1; k <= n; ++k) term *= x / (2 * k);
    return term;
}

/// CUDA's yn has the wrong sign at -0, and overflows into a NaN.
KILN_FUNCTION double bessel_second(int n, double x) {
    const double value = yn(n, x);
    return x == 0 || (x > 0 && value != value) ? -infinity() : value;
}

/// The recurrence takes |order| steps, so the order is bounded. CUDA has no negative orders.
template <bool is_second> KILN_FUNCTION double bessel(double order, double x) {
    if (!(fabs(order) <= 1e5)) return not_a_number();
    const int n = int(fabs(order));
    const double value = is_second ? bessel_second(n, x) : bessel_first(n, x);
    return order < 0 && n % 2 == 1 ? -value : value;
}

KILN_FUNCTION double bessel_j(double order, double x) { return bessel<false>(order, x); }
KILN_FUNCTION double bessel_y(double order, double x) { return bessel<true>(order, x); }

/// Complete elliptic integrals of modulus k, from the arithmetic-geometric mean of 1 and sqrt(1 - k^2).
template <bool is_second> KILN_FUNCTION double elliptic(double k) {
    if (is_second && fabs(k) == 1) return 1;
    if (!(fabs(k) < 1)) return not_a_number();
    double a = 1;
    double b = sqrt((1 - k) * (1 + k));
    double ratio = 1 - 0.5 * k * k;
    double weight = 1;
    for (bool converged = false; !converged; weight *= 2) {
        const double half_gap = 0.5 * (a - b);
        const double mean = 0.5 * (a + b);
        b = sqrt(a * b);
        a = mean;
        ratio -= weight * half_gap * half_gap;
        converged = half_gap <= 1e-9 * a; // The next gap is this one squared.
    }
    const double first = 0x1.921fb54442d18p+0 / a;
    return is_second ? first * ratio : first;
}

KILN_FUNCTION double comp_ellint_1(double k) { return elliptic<false>(k); }
KILN_FUNCTION double comp_ellint_2(double k) { return elliptic<true>(k); }

} // namespace kiln

#endif
