// The error and gamma functions of vectors. The polynomials interpolate at Chebyshev points.
#pragma once

#include "runtime/system.h"
#include "simd/rounding.h"

namespace rushlight::RUSHLIGHT_ISA {

// Applies a function of doubles. The extra digits pay for formulas that cancel, which are the simple ones.
template <class T, class Function>
RUSHLIGHT_INLINE Vec<T> in_doubles(Vec<T> x, Function function) {
  if constexpr (kIsFloat<T>) {
    typedef double Wide __attribute__((vector_size(2 * kVectorBytes)));
    const auto halves = std::bit_cast<std::array<Doubles, 2>>(__builtin_convertvector(x.native, Wide));
    return __builtin_convertvector(std::bit_cast<Wide>(std::array{function(halves[0]), function(halves[1])}),
                                   Floats::Native);
  } else {
    return function(x);
  }
}

template <class T>
RUSHLIGHT_INLINE Vec<T> erfc(Vec<T> input) {
  if constexpr (kIsFloat<T>) {
    return in_doubles(input, [](Doubles x) {
      constexpr std::array kTail{0.225688809,    0.2253686325,   0.2107592716,  0.1534115257,
                                 0.1863410452,   -0.07927012052, 0.2178230378,  -0.146868688,
                                 -0.04135445577, 0.06421888657,  -0.01611794492};
      const Doubles t = 1.0 / fma(abs(x), 0.4, 1.0), tail = exp(-x * x) * t * polynomial(t, kTail);
      return select(x < 0.0, 2.0 - tail, tail);
    });
  } else {
    return each_lane([](double x) { return std::erfc(x); }, input);
  }
}

template <class T>
RUSHLIGHT_INLINE Vec<T> erfinv(Vec<T> x) {
  using V = Vec<T>;
  // erfinv(x) / x is nearly linear in w near the middle, and in its root in the tails.
  constexpr std::array<T, 10> kMiddle{1.50140936,      0.2466402791,     -0.004177392875,  -0.001252726392,
                                      0.0002183493862, -4.972419687e-06, -3.463985269e-06, 4.681313475e-07,
                                      2.333596729e-08, -8.931925929e-09};
  constexpr std::array<T, 13> kTail{3.839783879,     1.009492753,      0.001257933562,  -0.0008648380279,
                                    0.0003282312297, -0.0001281925112, 4.565919875e-05, -2.093403382e-05,
                                    2.463523271e-05, -1.563412458e-05, 1.722682796e-06, 1.605147739e-06,
                                    -4.186470576e-07};
  const V size = abs(x), w = -log((T(1) - x) * (T(1) + x));
  V y = size * select(w < T(5), polynomial(w - T(2.5), kMiddle), polynomial(sqrt(w) - T(4), kTail));
  if constexpr (!kIsFloat<T>) {
    // One step of Halley's method triples the digits.
    const auto miss = [](double y, double x) { return x < 0.5 ? std::erf(y) - x : (1 - x) - std::erfc(y); };
    const V step = each_lane(miss, y, size) * exp(y * y) / (2 * std::numbers::inv_sqrtpi);
    y -= step / fma(y, step, 1.0);
  }
  return times_sign(select(size == T(1), kInfinity<T>, y), x);
}

// Stirling's series has every digit of a double from here on. Smaller arguments climb there by x! = x (x - 1)!.
constexpr int kStirlingStart = 10;

// The Bernoulli numbers B(2k), each divided by `weight(2k)`.
template <class Weight>
constexpr std::array<double, 8> weighted_bernoulli(Weight weight) {
  std::array terms{1. / 6, -1. / 30, 1. / 42, -1. / 30, 5. / 66, -691. / 2730, 7. / 6, -3617. / 510};
  for (int k = 0; k < 8; ++k) terms[k] /= weight(2 * k + 2);
  return terms;
}

// lgamma(x) - ((x - 1/2) log x - x + log(2 pi) / 2), for x from kStirlingStart.
RUSHLIGHT_INLINE Doubles stirling_correction(Doubles x) {
  constexpr auto kSeries = weighted_bernoulli([](int n) { return n * (n - 1); });
  const Doubles inverse = 1.0 / x;
  return inverse * polynomial(inverse * inverse, kSeries);
}

template <class T>
RUSHLIGHT_INLINE Vec<T> lgamma(Vec<T> input) {
  if constexpr (kIsFloat<T>) {
    const Floats result = in_doubles(input, [](Doubles x) {
      constexpr double kHalfLogTwoPi = 0.9189385332046727;
      const auto small = x < kStirlingStart;
      Doubles climbed = x;
      RUSHLIGHT_UNROLL
      for (int k = 1; k < kStirlingStart; ++k) climbed *= x + k;
      const Doubles far = select(small, x + kStirlingStart, x);
      return fma(far - 0.5, log(far), kHalfLogTwoPi - far) + stirling_correction(far) -
             log(select(small, climbed, 1.0));
    });
    const auto unusual = (input < 0.0f) | (input == kInfinity<float>);
    const Floats usual = select((input == 1.0f) | (input == 2.0f), 0.0f, result);
    return any(unusual) ? select(unusual, each_lane(log_gamma, input), usual) : usual;
  } else {
    return each_lane(log_gamma, input);
  }
}

// The sum of (x + k) ^ -Power for k below kStirlingStart, with one division.
template <int Power>
RUSHLIGHT_INLINE Doubles sum_of_reciprocals(Doubles x) {
  Doubles numerator = 0.0, denominator = 1.0;
  RUSHLIGHT_UNROLL
  for (int k = 0; k < kStirlingStart; ++k) {
    const Doubles factor = Power == 1 ? x + k : (x + k) * (x + k);
    numerator = fma(numerator, factor, denominator), denominator *= factor;
  }
  return numerator / denominator;
}

template <class T>
RUSHLIGHT_INLINE Vec<T> digamma(Vec<T> input) {
  return in_doubles(input, [](Doubles x) {
    constexpr auto kSeries = weighted_bernoulli([](int n) { return n; });
    const Doubles y = select(x < 0.0, 1.0 - x, x), far = select(y < kStirlingStart, y + kStirlingStart, y);
    const Doubles inverse = 1.0 / far, square = inverse * inverse;
    Doubles result = log(far) - fma(square, polynomial(square, kSeries), inverse * 0.5);
    result = select(x == 0.0, -1.0 / x, result - select(y < kStirlingStart, sum_of_reciprocals<1>(y), 0.0));
    if (!any(x < 0.0)) return result;
    const Doubles angle = (x - round(x)) * std::numbers::pi;
    const Doubles reflected = result - std::numbers::pi * cos(angle) / sin(angle);
    return select(x < 0.0, select(angle == 0.0, std::numeric_limits<double>::quiet_NaN(), reflected), result);
  });
}

template <class T>
RUSHLIGHT_INLINE Vec<T> trigamma(Vec<T> input) {
  return in_doubles(input, [](Doubles x) {
    constexpr auto kSeries = weighted_bernoulli([](int) { return 1; });
    const Doubles y = select(x < 0.0, 1.0 - x, x), inverse = 1.0 / select(y < kStirlingStart, y + kStirlingStart, y);
    const Doubles far = inverse * fma(inverse, fma(inverse, polynomial(inverse * inverse, kSeries), 0.5), 1.0);
    const Doubles result = far + select(y < kStirlingStart, sum_of_reciprocals<2>(y), 0.0);
    if (!any(x < 0.0)) return result;
    const Doubles wave = std::numbers::pi / sin((x - round(x)) * std::numbers::pi);
    return select(x < 0.0, wave * wave - result, result);
  });
}

}  // namespace rushlight::RUSHLIGHT_ISA
