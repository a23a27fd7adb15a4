// The rows of the operation table that formulas call by name. Whoever includes this defines
//
//   KILN_EXACT(name, arity, cost, callee)                    correctly rounded, in float and in double
//   KILN_OWN(name, cost, ulps)                               from elementary.cuh
//   KILN_LIBRARY(name, arity, cost, ulps, callee)            from the C library, or scalar_functions.cuh
//   KILN_SLEEF(name, arity, cost, ulps, accuracy, overflow)  the same, but Kiln's host code calls SLEEF's
//
// A cost is roughly in additions. The ulps lie between the host and the GPU, or are -1 for a function with
// zeros, whose error is absolute.
KILN_EXACT(fma, 3, 1, fma)
KILN_EXACT(abs, 1, 1, fabs)
KILN_EXACT(sqrt, 1, 16, sqrt)
KILN_EXACT(floor, 1, 2, floor)
KILN_EXACT(ceil, 1, 2, ceil)
KILN_EXACT(trunc, 1, 2, trunc)
KILN_EXACT(rint, 1, 2, rint)
KILN_EXACT(round, 1, 4, round)
KILN_LIBRARY(fmod, 2, 60, 0, fmod)
KILN_OWN(exp, 30, 0)
KILN_OWN(sin, 40, 3)
KILN_OWN(cos, 40, 3)
KILN_SLEEF(pow, 2, 100, 3, u10, overflows_early)
KILN_LIBRARY(jn, 2, 500, -1, kiln::bessel_j)
KILN_LIBRARY(yn, 2, 500, -1, kiln::bessel_y)
KILN_LIBRARY(comp_ellint_1, 1, 200, 0, kiln::comp_ellint_1)
KILN_LIBRARY(comp_ellint_2, 1, 200, 0, kiln::comp_ellint_2)
KILN_LIBRARY(remainder, 2, 200, 0, remainder)
KILN_LIBRARY(tgamma, 1, 300, 16, tgamma)
KILN_LIBRARY(lgamma, 1, 300, -1, kiln::log_gamma)
KILN_SLEEF(erf, 1, 60, 3, u10, sound)
KILN_SLEEF(erfc, 1, 60, 8, u15, sound)
KILN_SLEEF(atan2, 2, 100, 3, u10, sound)
KILN_SLEEF(hypot, 2, 100, 3, u05, sound)
KILN_SLEEF(tan, 1, 60, 3, u10, sound)
KILN_SLEEF(asin, 1, 60, 3, u10, sound)
KILN_SLEEF(acos, 1, 60, 3, u10, sound)
KILN_SLEEF(atan, 1, 60, 3, u10, sound)
KILN_SLEEF(sinh, 1, 60, 3, u10, overflows_early)
KILN_SLEEF(cosh, 1, 60, 3, u10, overflows_early)
KILN_SLEEF(tanh, 1, 60, 3, u10, sound)
KILN_SLEEF(asinh, 1, 60, 4, u10, overflows_early)
KILN_SLEEF(acosh, 1, 60, 4, u10, overflows_early)
KILN_SLEEF(atanh, 1, 60, 4, u10, sound)
KILN_SLEEF(exp2, 1, 60, 2, u10, sound)
KILN_SLEEF(expm1, 1, 60, 2, u10, overflows_early)
KILN_SLEEF(log, 1, 60, 2, u10, sound)
KILN_SLEEF(log2, 1, 60, 2, u10, sound)
KILN_SLEEF(log10, 1, 60, 2, u10, sound)
KILN_SLEEF(log1p, 1, 60, 2, u10, overflows_early)
KILN_SLEEF(cbrt, 1, 60, 2, u10, sound)

#undef KILN_EXACT
#undef KILN_OWN
#undef KILN_LIBRARY
#undef KILN_SLEEF
