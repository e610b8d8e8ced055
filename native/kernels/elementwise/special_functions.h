// Special functions whose series or iterations differ in length from one number to the next, so they take one double.
#pragma once

namespace rushlight::RUSHLIGHT_ISA {

// exp(x^2) erfc(x)
double erfcx(double x);

// The logarithm of the standard normal distribution function, and that function's inverse.
double log_ndtr(double x);
double ndtri(double p);

// exp(-|x|) times the modified Bessel function of the first kind, of order 0 or 1.
double scaled_bessel_i(int order, double x);

// The sum of (q + k)^-s over every k from 0.
double zeta(double s, double q);

// The shares of gamma(a) that the integral has below x and above it. The smaller is accurate, however small.
struct GammaShares {
  double lower, upper;
};
GammaShares incomplete_gamma(double a, double x);

}  // namespace rushlight::RUSHLIGHT_ISA
