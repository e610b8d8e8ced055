// Each cdf is the density times a series or a continued fraction. Carrying a derivative through those gives the slope
// directly, and the density, which may underflow, cancels.
#include "kernels/random/implicit_gradients.h"

#include <cmath>

#include "runtime/pool.h"

namespace rushlight::RUSHLIGHT_ISA {
namespace {

constexpr double kPrecision = 1e-13;
constexpr int kMostTerms = 1 << 20;
constexpr int64_t kGrain = 256;

// A number and its derivative.
struct Dual {
  double value, slope;
  Dual(double value, double slope = 0) : value(value), slope(slope) {}
};

Dual operator+(Dual a, Dual b) { return {a.value + b.value, a.slope + b.slope}; }
Dual operator-(Dual a, Dual b) { return {a.value - b.value, a.slope - b.slope}; }
Dual operator*(Dual a, Dual b) { return {a.value * b.value, a.slope * b.value + a.value * b.slope}; }
Dual operator/(Dual a, Dual b) {
  const double inverse = 1 / b.value, ratio = a.value * inverse;
  return {ratio, (a.slope - ratio * b.slope) * inverse};
}

double digamma(double x) {
  double below = 0;
  for (; x < 12; ++x) below += 1 / x;
  const double r = 1 / (x * x);
  return std::log(x) - 0.5 / x - r * (1.0 / 12 - r * (1.0 / 120 - r * (1.0 / 252 - r * (1.0 / 240 - r / 132)))) - below;
}

// 1 / (d(0) + n(1) / (d(1) + n(2) / (d(2) + ...))), by Lentz's method.
template <class Numerator, class Denominator>
Dual continued_fraction(const Numerator& n, const Denominator& d) {
  Dual whole = d(0), above = whole, below = 0;
  for (int k = 1, settled = 0; k < kMostTerms && settled < 2; ++k) {
    const Dual numerator = n(k), denominator = d(k);
    above = denominator + numerator / above;
    below = 1 / (denominator + numerator * below);
    const Dual factor = above * below;
    whole = whole * factor;
    // Odd and even terms may differ greatly in size, so one quiet step proves nothing.
    settled = std::abs(factor.value - 1) + std::abs(factor.slope) > kPrecision ? 0 : settled + 1;
  }
  return 1 / whole;
}

double gamma_slope(double shape, double x) {
  if (!(shape >= 0 && x > 0)) return x == 0 ? 0 : NAN;
  if (shape > 1e4) {  // The expansions need about sqrt(shape) terms, while this limit is by now good to 1e-7.
    const double excess = x / shape - 1;
    return (excess == 0 ? 1 : x / shape * std::log(x / shape) / excess) + 1 / (6 * shape);
  }
  const Dual a(shape, 1);
  if (x < shape + 3) {
    Dual term = 1, sum = 1;
    for (int k = 1; term.value > kPrecision * sum.value; ++k) {
      term = term * x / (a + k);
      sum = sum + term;
    }
    return -x / shape * (sum.slope + sum.value * (std::log(x) - digamma(shape + 1)));
  }
  const Dual tail = continued_fraction([=](int k) { return k * (a - k); }, [=](int k) { return x + (2 * k + 1) - a; });
  return x * (tail.slope + tail.value * (std::log(x) - digamma(shape)));
}

// The cdf of Beta(a, b) divided by x^a (1 - x)^b / (a B(a, b)). It converges quickly below the mean.
Dual beta_fraction(Dual a, Dual b, double x) {
  const auto numerator = [=](int k) {
    const int half = k / 2;
    return (k % 2 ? (a + half) * (a + b + half) * -x : (b - half) * (half * x)) / ((a + k) * (a + (k - 1)));
  };
  return continued_fraction(numerator, [](int) { return Dual(1); });
}

double beta_slope(double a, double b, double x) {
  if (!(a > 0 && b >= 0 && x >= 0 && x <= 1)) return NAN;
  if (x == 0 || x == 1 || b == 0) return 0;
  const double log_density_slope = std::log(x) - digamma(a) + digamma(a + b);
  if (x * (a + b + 2) < a + 1) {
    const Dual head = beta_fraction({a, 1}, b, x);
    return -x * (1 - x) / a * (head.slope + head.value * (log_density_slope - 1 / a));
  }
  const Dual tail = beta_fraction(b, {a, 1}, 1 - x);
  return x * (1 - x) / b * (tail.slope + tail.value * log_density_slope);
}

}  // namespace

void gamma_slopes(const double* shape, const double* draw, double* out, int64_t n) {
  parallel_for(n, kGrain, [=](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) out[i] = gamma_slope(shape[i], draw[i]);
  });
}

void beta_slopes(const double* a, const double* b, const double* draw, double* out, int64_t n) {
  parallel_for(n, kGrain, [=](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) out[i] = beta_slope(a[i], b[i], draw[i]);
  });
}

}  // namespace rushlight::RUSHLIGHT_ISA
