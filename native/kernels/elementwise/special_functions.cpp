#include "kernels/elementwise/special_functions.h"

#include "simd/special.h"

namespace rushlight::RUSHLIGHT_ISA {
namespace {

using std::numbers::pi, std::numbers::sqrt2, std::numbers::inv_sqrtpi;

constexpr double kNan = std::numeric_limits<double>::quiet_NaN(), kInf = kInfinity<double>;
constexpr double kEpsilon = std::numeric_limits<double>::epsilon();
constexpr double kApery = 1.2020569031595942;  // zeta(3)

// r - log(1 + r), without cancellation.
double log1p_shortfall(double r) {
  if (std::abs(r) > 0.1) return r - std::log1p(r);
  double sum = 0;
  for (int k = 17; k >= 2; --k) sum = 1.0 / k - r * sum;
  return r * r * sum;
}

// x^a e^-x / gamma(a)
double gamma_weight(double a, double x) {
  if (a < kStirlingStart) return std::exp(a * std::log(x) - x - log_gamma(a));
  const double shortfall = x < a / 2 ? x / a - 1 - std::log(x / a) : log1p_shortfall((x - a) / a);
  return std::sqrt(a / (2 * pi)) * std::exp(-a * shortfall - stirling_correction(a)[0]);
}

// Temme's uniform expansion, a normal distribution with two corrections. It is for large a, and x close to it.
GammaShares nearly_normal_shares(double a, double x) {
  const double r = (x - a) / a, eta = std::copysign(std::sqrt(2 * log1p_shortfall(r)), r), z = eta * std::sqrt(a / 2);
  const double first = -1. / 3 + eta * (1. / 12 + eta * (-2. / 135 + eta * (1. / 864 + eta / 2835)));
  const double rest = std::exp(-z * z) / std::sqrt(2 * pi * a) * (first + (-1. / 540 - eta / 288) / a);
  return {std::erfc(-z) / 2 - rest, std::erfc(z) / 2 + rest};
}

double lower_share_by_series(double a, double x) {
  double term = 1, sum = 1;
  for (int k = 1; term > sum * kEpsilon; ++k) sum += term *= x / (a + k);
  return gamma_weight(a, x) / a * sum;
}

// Legendre's continued fraction, evaluated forwards as a sum of the changes from one convergent to the next.
double upper_share_by_fraction(double a, double x) {
  double ratio = 1 / (x - a + 1), change = ratio, sum = ratio;
  for (int k = 1; std::abs(change) > sum * kEpsilon; ++k) {
    const double carried = k * (k - a) * ratio;
    ratio = 1 / (x - a + 2 * k + 1 - carried);
    sum += change *= carried * ratio;
  }
  return gamma_weight(a, x) * sum;
}

// For small a the upper share is about -a log x, which one minus the lower share would lose.
double upper_share_of_small(double a, double x) {
  const double tiny = a * (-std::numbers::egamma + a * (pi * pi / 12 + a * (-kApery / 3 + a * std::pow(pi, 4) / 360)));
  const double log_factorial = a < 5e-4 ? tiny : log_gamma(a + 1);
  const double log_lead = a * std::log(x) - log_factorial;
  double power = 1, sum = 0;
  for (int k = 1; k < 30; ++k) sum += (power *= -x / k) / (a + k);
  return -std::expm1(log_lead) - std::exp(log_lead) * a * sum;
}

}  // namespace

double erfcx(double x) {
  if (!(x > 25)) return std::exp(x * x) * std::erfc(x);
  double sum = 1;
  for (int k = 7; k > 0; --k) sum = 1 - (k - 0.5) / (x * x) * sum;
  return inv_sqrtpi / x * sum;
}

double log_ndtr(double x) {
  const double z = x / sqrt2;
  return x < -1 ? std::log(erfcx(-z) / 2) - z * z : std::log1p(-std::erfc(z) / 2);
}

double ndtri(double p) {
  if (p > 0.5) return -ndtri(1 - p);
  if (!(p > 0)) return p == 0 ? -kInf : kNan;
  double x = p > 1e-15 ? sqrt2 * erfinv(Doubles(2 * p - 1))[0] : -std::sqrt(-2 * std::log(p));
  // In the tail 2p - 1 has lost digits of p. Newton's method on the logarithm, which is concave, brings them back.
  for (int steps = p > 0.1 ? 0 : p > 1e-7 ? 1 : 5; steps > 0; --steps) {
    x -= (log_ndtr(x) - std::log(p)) * erfcx(-x / sqrt2) / (sqrt2 * inv_sqrtpi);
  }
  return x;
}

double scaled_bessel_i(int order, double x) {
  const double size = std::abs(x);
  double term = 1, sum = 1;
  if (size < 20) {
    for (int k = 1; term > sum * kEpsilon; ++k) sum += term *= x * x / (4 * k * (k + order));
    return (order ? x / 2 : 1) * sum * std::exp(-size);
  }
  for (int k = 1; std::abs(term) > kEpsilon; ++k)
    sum += term *= ((2 * k - 1) * (2 * k - 1) - 4 * order) / (8 * k * size);
  return (order ? std::copysign(sum, x) : sum) / (std::sqrt(2 * pi) * std::sqrt(size));
}

double zeta(double s, double q) {
  if (s == 1) return kInf;
  if (s < 1) return kNan;
  if (q <= 0 && q == std::floor(q)) return kInf;
  if (q < 0) {
    if (s != std::floor(s)) return kNan;
    // The negative terms, read backwards, begin another such sum.
    const double first_positive = q - std::floor(q), negative = zeta(s, 1 - first_positive) - zeta(s, 1 - q);
    return zeta(s, first_positive) + (std::fmod(s, 2) ? -negative : negative);
  }
  // Terms are added one by one until they are negligible, or vary slowly enough for Euler and Maclaurin's formula.
  double sum = 0, term = std::pow(q, -s);
  for (; q < kStirlingStart + s; term = std::pow(++q, -s)) {
    sum += term;
    if (!(term > sum * kEpsilon)) return sum;
  }
  if (term == 0 && s > 2) return sum + std::pow(q, 1 - s) / (s - 1);
  sum += std::pow(q, 1 - s) / (s - 1) + term / 2;
  constexpr auto kWeights = weighted_bernoulli([](int n) {
    double factorial = 1;
    while (n > 1) factorial *= n--;
    return factorial;
  });
  term *= s / q;
  for (const double weight : kWeights) {
    sum += weight * term;
    term *= (s + 1) / q * ((s + 2) / q), s += 2;
  }
  return sum;
}

GammaShares incomplete_gamma(double a, double x) {
  if (a < 0 || x < 0 || (a == x && (a == 0 || a == kInf))) return {kNan, kNan};
  // These limits do not depend on the other operand, so as in PyTorch they hold even if that is NaN.
  if (x == 0 || a == kInf) return {0, 1};
  if (x == kInf || (a == 0 && x > 0)) return {1, 0};
  if (a != a || x != x) return {kNan, kNan};
  if (a > 1e4 && std::abs(x - a) < a / 20) return nearly_normal_shares(a, x);
  if (x >= a + 1 || (a < 0.1 && std::pow(x, a) > 0.5)) {
    const double upper = x >= a + 1 ? upper_share_by_fraction(a, x) : upper_share_of_small(a, x);
    return {1 - upper, upper};
  }
  const double lower = lower_share_by_series(a, x);
  return {lower, 1 - lower};
}

}  // namespace rushlight::RUSHLIGHT_ISA
