// Rounding vectors to whole numbers, and the division that does so.
#pragma once

#include "simd/math.h"

namespace rushlight::RUSHLIGHT_ISA {

// From here on every number is whole.
template <class T>
constexpr T kWhole = 1 / std::numeric_limits<T>::epsilon();

// Halves go to the even neighbour.
template <class T>
RUSHLIGHT_INLINE Vec<T> round(Vec<T> x) {
  return select(abs(x) < kWhole<T>, times_sign(abs(x) + kWhole<T> - kWhole<T>, x), x);
}

template <class T>
RUSHLIGHT_INLINE Vec<T> floor(Vec<T> x) {
  const Vec<T> nearest = round(x);
  return select(nearest > x, nearest - T(1), nearest);
}

template <class T>
RUSHLIGHT_INLINE Vec<T> trunc(Vec<T> x) {
  return times_sign(floor(abs(x)), x);
}

// Exact, with the sign of `a`.
template <class T>
RUSHLIGHT_INLINE Vec<T> fmod(Vec<T> a, Vec<T> b) {
  const auto by_libm = [](T x, T y) { return std::fmod(x, y); };
#ifdef RUSHLIGHT_ISA_BASELINE
  return each_lane(by_libm, a, b);
#else
  // A fused multiply-add finds the rest exactly, and the rounded quotient is at most one too large.
  const Vec<T> quotient = floor(abs(a / b)), rest = fma(-quotient, abs(b), abs(a));
  if (any(~(quotient < kWhole<T>) | (abs(b) == kInfinity<T>))) return each_lane(by_libm, a, b);
  return times_sign(select(rest < T(0), rest + abs(b), rest), a);
#endif
}

// Python's `a // b` and `a % b`.
template <class T>
struct FlooredDivision {
  Vec<T> quotient, remainder;

  RUSHLIGHT_INLINE FlooredDivision(Vec<T> a, Vec<T> b) {
    const Vec<T> rest = fmod(a, b), whole = round((a - rest) / b);
    const auto opposed = (rest != T(0)) & ((rest < T(0)) ^ (b < T(0)));
    remainder = select(opposed, rest + b, rest);
    quotient = select(b == T(0), a / b, times_sign(abs(select(opposed, whole - T(1), whole)), a / b));
  }
};

}  // namespace rushlight::RUSHLIGHT_ISA
