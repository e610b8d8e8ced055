// Inverse trigonometric functions of vectors, and the hyperbolic ones with their inverses. As accurate as math.h.
#pragma once

#include "simd/math.h"

namespace rushlight::RUSHLIGHT_ISA {

// The angle of the point (across, up) in the first quadrant. They are not both zero, nor both infinite.
template <class T>
RUSHLIGHT_INLINE Vec<T> acute_angle(Vec<T> up, Vec<T> across) {
  using V = Vec<T>;
  static constexpr auto kSeries = [] {
    std::array<T, kIsFloat<T> ? 8 : 19> terms{};
    for (size_t i = 0; i < terms.size(); ++i) terms[i] = T(i % 2 ? 1 : -1) / T(2 * i + 3);
    return terms;
  }();
  // Measures from the nearest of 0, pi / 4 and pi / 2, so the tangent that is left is at most tan(pi / 8).
  constexpr T kEighth = std::numbers::sqrt2 - 1, kPi = std::numbers::pi;
  const V slope = up / across;
  const auto low = slope <= kEighth, high = slope >= 1 / kEighth;
  const V t = select(low, slope, select(high, V(T(-1)), slope - T(1)) / select(high, slope, slope + T(1)));
  return select(low, V(T(0)), select(high, V(kPi / 2), V(kPi / 4))) + fma(t * t * t, polynomial(t * t, kSeries), t);
}

template <class T>
RUSHLIGHT_INLINE Vec<T> atan(Vec<T> x) {
  return times_sign(acute_angle(abs(x), Vec<T>(T(1))), x);
}

template <class T>
RUSHLIGHT_INLINE Vec<T> atan2(Vec<T> up, Vec<T> across) {
  using V = Vec<T>;
  const auto diagonal = abs(up) == abs(across);
  const V level = select(up == T(0), V(T(0)), V(std::numbers::pi_v<T> / 4));
  const V angle = select(diagonal, level, acute_angle(abs(up), abs(across)));
  return times_sign(select(times_sign(V(T(1)), across) < T(0), std::numbers::pi_v<T> - angle, angle), up);
}

template <class T>
RUSHLIGHT_INLINE Vec<T> asin(Vec<T> x) {
  return times_sign(acute_angle(abs(x), sqrt((T(1) - x) * (T(1) + x))), x);
}

template <class T>
RUSHLIGHT_INLINE Vec<T> acos(Vec<T> x) {
  const Vec<T> angle = acute_angle(sqrt((T(1) - x) * (T(1) + x)), abs(x));
  return select(x < T(0), std::numbers::pi_v<T> - angle, angle);
}

// e^x / 2, which is finite for a little longer than e^x. `x` is not negative.
template <class T>
RUSHLIGHT_INLINE Vec<T> half_exp(Vec<T> x) {
  SplitExp<T> e(min(T(kIsFloat<T> ? 90 : 711), x));
  e.exponent -= 1;
  return e.value();
}

template <class T>
RUSHLIGHT_INLINE Vec<T> cosh(Vec<T> x) {
  const Vec<T> half = half_exp(abs(x));
  return half + T(0.25) / half;
}

template <class T>
RUSHLIGHT_INLINE Vec<T> sinh(Vec<T> x) {
  static constexpr auto kSeries = [] {
    std::array<T, kIsFloat<T> ? 5 : 9> terms{T(1) / 6};
    for (size_t i = 1; i < terms.size(); ++i) terms[i] = terms[i - 1] / T((2 * i + 2) * (2 * i + 3));
    return terms;
  }();
  const Vec<T> size = abs(x), half = half_exp(size), near = fma(size * x * x, polynomial(x * x, kSeries), size);
  return times_sign(select(size < T(1), near, half - T(0.25) / half), x);
}

// Beyond this asinh(x) and acosh(x) are both log(2x), and x^2 is not needed.
template <class T>
constexpr T kHuge = 0x1p28;

template <class T>
RUSHLIGHT_INLINE Vec<T> asinh(Vec<T> x) {
  const Vec<T> size = abs(x), excess = size + x * x / (T(1) + sqrt(fma(x, x, T(1))));
  const auto huge = size > kHuge<T>;
  return times_sign(log1p(select(huge, size - T(1), excess)) + select(huge, Vec<T>(std::numbers::ln2_v<T>), T(0)), x);
}

template <class T>
RUSHLIGHT_INLINE Vec<T> acosh(Vec<T> x) {
  const Vec<T> over = x - T(1), excess = over + sqrt(over * abs(x + T(1)));
  const auto huge = x > kHuge<T>;
  const Vec<T> result = log1p(select(huge, over, excess)) + select(huge, Vec<T>(std::numbers::ln2_v<T>), T(0));
  return select(x < T(1), std::numeric_limits<T>::quiet_NaN(), result);
}

template <class T>
RUSHLIGHT_INLINE Vec<T> atanh(Vec<T> x) {
  const Vec<T> size = abs(x), result = times_sign(log1p((size + size) / (T(1) - size)) * T(0.5), x);
  return select(size > T(1), std::numeric_limits<T>::quiet_NaN(), result);
}

}  // namespace rushlight::RUSHLIGHT_ISA
