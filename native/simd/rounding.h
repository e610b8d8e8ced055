// Rounding vectors to whole numbers, and the division that does so.
#pragma once

#include "simd/math.h"

namespace rushlight::RUSHLIGHT_ISA {

// From here on every number is whole.
template <class T>
constexpr T kWhole = 1 / std::numeric_limits<T>::epsilon();

// In the order of x86's modes.
enum class Rounding { kToEven, kDown, kUp, kToZero };

template <Rounding kMode, class T>
RUSHLIGHT_INLINE Vec<T> to_whole(Vec<T> x) {
  using enum Rounding;
  using Native [[maybe_unused]] = typename Vec<T>::Native;
#if defined(RUSHLIGHT_ISA_AVX512)
  if constexpr (kIsFloat<T>)
    return (Native)_mm512_maskz_roundscale_ps(0xffff, x.native, int(kMode) | _MM_FROUND_NO_EXC);
  else
    return (Native)_mm512_maskz_roundscale_pd(0xff, x.native, int(kMode) | _MM_FROUND_NO_EXC);
#elif defined(RUSHLIGHT_ISA_AVX2)
  if constexpr (kIsFloat<T>)
    return (Native)_mm256_round_ps(x.native, int(kMode) | _MM_FROUND_NO_EXC);
  else
    return (Native)_mm256_round_pd(x.native, int(kMode) | _MM_FROUND_NO_EXC);
#elif defined(RUSHLIGHT_ISA_NEON)
  const Native v = x.native;
  if constexpr (kIsFloat<T>) {
    return (Native)(kMode == kToEven ? vrndnq_f32(v)
                    : kMode == kDown ? vrndmq_f32(v)
                    : kMode == kUp   ? vrndpq_f32(v)
                                     : vrndq_f32(v));
  } else {
    return (Native)(kMode == kToEven ? vrndnq_f64(v)
                    : kMode == kDown ? vrndmq_f64(v)
                    : kMode == kUp   ? vrndpq_f64(v)
                                     : vrndq_f64(v));
  }
#else
  if constexpr (kMode == kUp) return -to_whole<kDown>(-x);
  if constexpr (kMode == kToZero) return times_sign(to_whole<kDown>(abs(x)), x);
  const Vec<T> nearest = select(abs(x) < kWhole<T>, times_sign(abs(x) + kWhole<T> - kWhole<T>, x), x);
  return kMode == kDown ? select(nearest > x, nearest - T(1), nearest) : nearest;
#endif
}

template <class T>
RUSHLIGHT_INLINE Vec<T> round(Vec<T> x) {
  return to_whole<Rounding::kToEven>(x);
}

template <class T>
RUSHLIGHT_INLINE Vec<T> floor(Vec<T> x) {
  return to_whole<Rounding::kDown>(x);
}

template <class T>
RUSHLIGHT_INLINE Vec<T> trunc(Vec<T> x) {
  return to_whole<Rounding::kToZero>(x);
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
