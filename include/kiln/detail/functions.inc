// The rows of the operation table that formulas call by name. Whoever includes this defines
//
//   KILN_EXACT(name, arity, cost, callee, slopes)                    correctly rounded, in float and in double
//   KILN_OWN(name, cost, ulps, slopes)                               from elementary.cuh
//   KILN_LIBRARY(name, arity, cost, ulps, callee, slopes)            from the C library, or scalar_functions.cuh
//   KILN_SLEEF(name, arity, cost, ulps, accuracy, overflow, slopes)  the same, but Kiln's host code calls SLEEF's
//
// A cost is roughly in additions. The ulps lie between the host and the GPU, or are -1 for a function with
// zeros, whose error is absolute. The slopes are a formula for the derivatives by the operands a, b and c, in
// which r is the result.
KILN_EXACT(fma, 3, 1, fma, "[b, a, 1]")
KILN_EXACT(abs, 1, 1, fabs, "sign(a)")
KILN_EXACT(sqrt, 1, 16, sqrt, "0.5/r")
KILN_EXACT(floor, 1, 2, floor, "0")
KILN_EXACT(ceil, 1, 2, ceil, "0")
KILN_EXACT(trunc, 1, 2, trunc, "0")
KILN_EXACT(rint, 1, 2, rint, "0")
KILN_EXACT(round, 1, 4, round, "0")
KILN_LIBRARY(fmod, 2, 60, 0, fmod, "[1, -rint((a - r)/b)]")
KILN_OWN(exp, 30, 0, "r")
KILN_OWN(sin, 40, 3, "cos(a)")
KILN_OWN(cos, 40, 3, "-sin(a)")
KILN_SLEEF(pow, 2, 100, 3, u10, overflows_early, "[if(b == 0, 0, b*a^(b - 1)), if(r == 0, 0, r*log(a))]")
KILN_LIBRARY(jn, 2, 500, -1, kiln::bessel_j, "n = trunc(a); [0, (jn(n - 1, b) - jn(n + 1, b))/2]")
KILN_LIBRARY(yn, 2, 500, -1, kiln::bessel_y, "n = trunc(a); [0, (yn(n - 1, b) - yn(n + 1, b))/2]")
KILN_LIBRARY(polygamma, 2, 400, -1, kiln::polygamma, "[0, polygamma(trunc(a) + 1, b)]")
KILN_SLEEF(hypot, 2, 100, 3, u05, sound, "[a/r, b/r]")
KILN_SLEEF(cbrt, 1, 60, 2, u10, sound, "1/(3*r^2)")
KILN_LIBRARY(comp_ellint_1, 1, 200, 0, kiln::comp_ellint_1,
             "m = a^2; if(m < 4e-4, pi*a*(1/4 + m*(9/32 + m*(75/256 + m*1225/4096))), "
             "(comp_ellint_2(a)/(1 - m) - r)/a)")
KILN_LIBRARY(comp_ellint_2, 1, 200, 0, kiln::comp_ellint_2,
             "m = a^2; if(m < 4e-4, -pi*a*(1/4 + m*(3/32 + m*(15/256 + m*175/4096))), "
             "(r - comp_ellint_1(a))/a)")
KILN_LIBRARY(remainder, 2, 200, 0, remainder, "[1, -rint((a - r)/b)]")
KILN_LIBRARY(tgamma, 1, 300, 16, tgamma, "r*digamma(a)")
KILN_LIBRARY(lgamma, 1, 300, -1, kiln::log_gamma, "digamma(a)")
KILN_SLEEF(erf, 1, 60, 3, u10, sound, "2/sqrt(pi)*exp(-a^2)")
KILN_SLEEF(erfc, 1, 60, 8, u15, sound, "-2/sqrt(pi)*exp(-a^2)")
KILN_SLEEF(atan2, 2, 100, 3, u10, sound, "h = hypot(a, b); [b/h/h, -a/h/h]")
KILN_SLEEF(tan, 1, 60, 3, u10, sound, "1 + r^2")
KILN_SLEEF(asin, 1, 60, 3, u10, sound, "1/sqrt((1 - a)*(1 + a))")
KILN_SLEEF(acos, 1, 60, 3, u10, sound, "-1/sqrt((1 - a)*(1 + a))")
KILN_SLEEF(atan, 1, 60, 3, u10, sound, "1/(1 + a^2)")
KILN_SLEEF(sinh, 1, 60, 3, u10, overflows_early, "cosh(a)")
KILN_SLEEF(cosh, 1, 60, 3, u10, overflows_early, "sinh(a)")
KILN_SLEEF(tanh, 1, 60, 3, u10, sound, "e = exp(if(a < 0, 2*a, -2*a)); 4*e/(1 + e)^2")
KILN_SLEEF(asinh, 1, 60, 4, u10, overflows_early, "1/hypot(a, 1)")
KILN_SLEEF(acosh, 1, 60, 4, u10, overflows_early, "1/(sqrt(a - 1)*sqrt(a + 1))")
KILN_SLEEF(atanh, 1, 60, 4, u10, sound, "1/((1 - a)*(1 + a))")
KILN_SLEEF(exp2, 1, 60, 2, u10, sound, "r*log(2)")
KILN_SLEEF(expm1, 1, 60, 2, u10, overflows_early, "exp(a)")
KILN_SLEEF(log, 1, 60, 2, u10, sound, "1/a")
KILN_SLEEF(log2, 1, 60, 2, u10, sound, "1/(a*log(2))")
KILN_SLEEF(log10, 1, 60, 2, u10, sound, "1/(a*log(10))")
KILN_SLEEF(log1p, 1, 60, 2, u10, overflows_early, "1/(1 + a)")

#undef KILN_EXACT
#undef KILN_OWN
#undef KILN_LIBRARY
#undef KILN_SLEEF
