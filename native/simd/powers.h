// Powers of vectors. The exponent multiplies the error of the logarithm, so that needs more digits than the result has.
#pragma once

#include "simd/rounding.h"

namespace rushlight::RUSHLIGHT_ISA {

// A rounded result, and what the rounding has lost.
template <class T>
struct Exact {
  Vec<T> high, low;

  // `large` is zero, or has no lower exponent than `small`.
  RUSHLIGHT_INLINE static Exact sum(Vec<T> large, Vec<T> small) {
    const Vec<T> high = large + small;
    return {high, large - high + small};
  }
  // Only where `fma` is fused.
  RUSHLIGHT_INLINE static Exact product(Vec<T> a, Vec<T> b) { return {a * b, fma(a, b, -(a * b))}; }
};

// Beyond this size of its argument, `exp` is zero or infinite.
template <class T>
constexpr T kExpReach = kIsFloat<T> ? 110 : 800;

// e^(high + low), for `high` within `kExpReach` and a small `low`. A result that T can hold comes out exact.
template <class T>
RUSHLIGHT_INLINE Vec<T> exp_of_sum(Vec<T> high, Vec<T> low) {
  using F = Format<T>;
  const Vec<T> rounded = fma(high, std::numbers::log2e_v<T>, F::kRounder), n = rounded - F::kRounder;
  const Vec<T> major = fma(n, -F::kLn2High, high), minor = fma(n, -F::kLn2Low, low), r = major + minor;
  const auto linear = Exact<T>::sum(T(1), major);
  constexpr auto kSeries = series<T, kIsFloat<T> ? 7 : 13>([](int i) { return T(kExpSeries<13>[i]); });
  const Vec<T> mantissa = linear.high + fma(r * r, polynomial(r, kSeries), linear.low + minor);
  const auto exponent = F::low_bits(rounded), half = F::low_bits(fma(n, T(0.5), F::kRounder));
  return mantissa * F::two_to_the(half) * F::two_to_the(exponent - half);
}

// `x` is not negative. `pow` sees to 0^0, 1^inf, inf^0 and the like.
template <class T>
RUSHLIGHT_INLINE Vec<T> power_of_size(Vec<T> x, Vec<T> y) {
  using V = Vec<T>;
  using F = Format<T>;
  using E = Exact<T>;
  constexpr T kTwoThirds = T(2) / 3, kTwoThirdsLow = kIsFloat<T> ? -0x1.555556p-26 : 0x1.5555555555555p-55;
  // log x = n log 2 + 2s + 2s^3 / 3 + ..., in which the first three terms keep what their roundings lose.
  const SplitLog<T> l(x);
  const V s = l.s, s_low = fma(-s, l.f, fma(s, T(-2), l.f)) * fma(s, T(-0.5), T(0.5));
  const E square = E::product(s, s), cube = E::product(square.high, s), cubic = E::product(cube.high, kTwoThirds);
  const V rest = fma(square.high, polynomial(square.high, kAtanhSeries < T, kIsFloat<T> ? 4 : 11, 1 >), kTwoThirdsLow);
  const V lost = fma(fma(square.low, s, cube.low), kTwoThirds, cubic.low) + s_low * fma(square.high, T(2), T(2));
  const E first = E::sum(l.n * F::kLn2High, s + s), second = E::sum(first.high, cubic.high);
  const V small = fma(cube.high, rest, lost) + (first.low + second.low);
  const E logarithm = E::sum(second.high, fma(l.n, F::kLn2Low, small));
  const E exponent = E::product(l.finish(logarithm.high), y);
  const V low = select(abs(exponent.high) < kExpReach<T>, fma(logarithm.low, y, exponent.low), T(0));
  return exp_of_sum(min(kExpReach<T>, max(-kExpReach<T>, exponent.high)), low);
}

template <class T>
RUSHLIGHT_INLINE Vec<T> pow(Vec<T> x, Vec<T> y) {
#ifdef RUSHLIGHT_ISA_BASELINE
  return each_lane([](T base, T degree) { return std::pow(base, degree); }, x, y);
#else
  using V = Vec<T>;
  const V size = select((y == T(0)) | (abs(x) == T(1)), V(T(1)), power_of_size(abs(x), y));
  return select_lazily(x > T(0), size, [&] {
    const auto is_whole = round(y) == y, is_odd = is_whole & (round(y / T(2)) != y / T(2));
    const auto is_complex = ~is_whole & (x < T(0)) & (x > -kInfinity<T>);
    return select(is_complex, V(std::numeric_limits<T>::quiet_NaN()), select(is_odd, times_sign(size, x), size));
  });
#endif
}

}  // namespace rushlight::RUSHLIGHT_ISA
