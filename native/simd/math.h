// Elementary functions of vectors, within a few ulp and right for infinities, NaN and denormals. A lane's result never
// depends on its neighbours, so it does not matter how threads split an array.
//
// The float polynomials are minimax fits. The double ones are Taylor series, long enough for every digit.
#pragma once

#include <array>
#include <bit>
#include <limits>
#include <numbers>

#include "simd/vec.h"

namespace rushlight::RUSHLIGHT_ISA {

template <class T>
constexpr T kInfinity = std::numeric_limits<T>::infinity();

template <class T>
constexpr bool kIsFloat = std::is_same_v<T, float>;

// Applies a function of scalars to each lane.
template <class Function, class V, class... Rest>
RUSHLIGHT_INLINE V each_lane(Function function, V first, Rest... rest) {
  typename V::Scalar lanes[V::kLanes];
  for (int i = 0; i < V::kLanes; ++i) lanes[i] = function(first[i], rest[i]...);
  return V::load(lanes);
}

// c[0] + c[1] x + c[2] x^2 + ... A long one is split into its even and odd terms, which need not wait for each other.
template <class T, size_t N>
RUSHLIGHT_INLINE Vec<T> polynomial(Vec<T> x, const std::array<T, N>& c) {
  constexpr int kChains = N > 8 ? 2 : 1;
  const Vec<T> power = kChains == 2 ? x * x : x;
  Vec<T> sums[kChains];
  RUSHLIGHT_UNROLL
  for (int i = N - 1; i >= 0; --i) {
    sums[i % kChains] = i + kChains >= int{N} ? Vec<T>(c[i]) : fma(sums[i % kChains], power, c[i]);
  }
  return kChains == 2 ? fma(sums[kChains - 1], x, sums[0]) : sums[0];
}

// `term(0)` to `term(N - 1)`.
template <class T, size_t N, class Term>
constexpr std::array<T, N> series(Term term) {
  std::array<T, N> terms{};
  for (size_t i = 0; i < N; ++i) terms[i] = term(int(i));
  return terms;
}

// (e^r - 1 - r) / r^2, in powers of r.
template <size_t N>
constexpr auto kExpSeries = series<double, N>([](int i) {
  double term = 1;
  for (int k = 2; k <= i + 2; ++k) term /= k;
  return term;
});

// (2 atanh(s) - 2s) / s^3, in powers of s^2, without its first `Skipped` terms.
template <class T, size_t N, int Skipped = 0>
constexpr auto kAtanhSeries = series<T, N>([](int i) { return T(2) / T(2 * (i + Skipped) + 3); });

// `x` with its sign flipped where `sign` has its sign bit set.
template <class T>
RUSHLIGHT_INLINE Vec<T> times_sign(Vec<T> x, Vec<T> sign) {
  using Bits = typename Vec<T>::Mask::Scalar;
  return bit_cast<T>(bit_cast<Bits>(x) ^ (bit_cast<Bits>(sign) & std::numeric_limits<Bits>::min()));
}

// `select`, which does not work out `no()` unless a lane needs it.
template <class Mask, class Yes, class No>
RUSHLIGHT_INLINE auto select_lazily(Mask mask, Yes yes, const No& no) -> decltype(no()) {
  if (!any(~mask)) return yes;
  return select(mask, yes, no());
}

// Unlike `max` and `min`, these give NaN if either operand is.
template <class T>
RUSHLIGHT_INLINE Vec<T> maximum(Vec<T> a, Vec<T> b) {
  return select(a != a, a, max(a, b));
}

template <class T>
RUSHLIGHT_INLINE Vec<T> minimum(Vec<T> a, Vec<T> b) {
  return select(a != a, a, min(a, b));
}

// Stepping from the nearer end makes both ends exact.
template <class T>
RUSHLIGHT_INLINE Vec<T> lerp(Vec<T> start, Vec<T> end, Vec<T> weight) {
  const auto early = abs(weight) < T(0.5);
  return fma(select(early, weight, weight - T(1)), end - start, select(early, start, end));
}

template <class T>
struct Format {
  using Ints = typename Vec<T>::Mask;
  using Int = typename Ints::Scalar;
  static constexpr int kFractionBits = std::numeric_limits<T>::digits - 1;
  static constexpr Int kBias = std::numeric_limits<T>::max_exponent - 1;
  // Adding this rounds a small number to an integer, and leaves that integer in the low bits of the sum.
  static constexpr T kRounder = T(Int{3} << (kFractionBits - 1));
  // The first part of ln 2 is short enough for its product with any exponent to be exact.
  static constexpr T kLn2High = 0x1.62e4p-1, kLn2Low = 0x1.7f7d1cf79abcap-20;

  RUSHLIGHT_INLINE static Ints low_bits(Vec<T> sum) { return bit_cast<Int>(sum) - bit_cast<Int>(Vec<T>(kRounder)); }
  RUSHLIGHT_INLINE static Vec<T> to_real(Ints n) { return bit_cast<T>(n + bit_cast<Int>(Vec<T>(kRounder))) - kRounder; }
  RUSHLIGHT_INLINE static Vec<T> two_to_the(Ints n) { return bit_cast<T>((n + kBias) << kFractionBits); }
};

// e^x = 2^exponent (1 + fraction)
template <class T>
struct SplitExp {
  typename Vec<T>::Mask exponent;
  Vec<T> fraction;

  RUSHLIGHT_INLINE explicit SplitExp(Vec<T> x) {
    using F = Format<T>;
    const Vec<T> rounded = fma(x, std::numbers::log2e_v<T>, F::kRounder), n = rounded - F::kRounder;
    const Vec<T> r = fma(n, -F::kLn2Low, fma(n, -F::kLn2High, x));
    exponent = F::low_bits(rounded);
    fraction = fma(r * r, polynomial(r, kSeries), r);
  }

  // Scaling in two steps lets the result overflow, or become denormal, with the right rounding.
  RUSHLIGHT_INLINE Vec<T> value() const {
    const auto half = exponent >> 1;
    const Vec<T> scale = Format<T>::two_to_the(half);
    return fma(fraction, scale, scale) * Format<T>::two_to_the(exponent - half);
  }

  static constexpr auto kSeries = [] {
    if constexpr (kIsFloat<T>) {
      return std::array{0.499999981f, 0.166665432f, 0.0416672018f, 0.00836658048f, 0.00138825076f};
    } else {
      return kExpSeries<12>;
    }
  }();
};

template <class T>
RUSHLIGHT_INLINE Vec<T> exp(Vec<T> x) {
  return SplitExp<T>(min(T(kIsFloat<T> ? 89 : 710), max(T(kIsFloat<T> ? -150 : -1100), x))).value();
}

// Exact for whole numbers.
template <class T>
RUSHLIGHT_INLINE Vec<T> exp2(Vec<T> x) {
  using F = Format<T>;
  x = min(T(kIsFloat<T> ? 129 : 1025), max(T(kIsFloat<T> ? -200 : -1100), x));
  const Vec<T> rounded = x + F::kRounder;
  SplitExp<T> e((x - (rounded - F::kRounder)) * std::numbers::ln2_v<T>);
  e.exponent += F::low_bits(rounded);
  return e.value();
}

// A quicker exp for x <= 0 or NaN, which gives zero in place of most denormal results.
RUSHLIGHT_INLINE Floats exp_nonpositive(Floats x) {
  const SplitExp<float> e(max(-88.0f, x));
  const Floats scale = Format<float>::two_to_the(e.exponent);
  return fma(e.fraction, scale, scale);
}

template <class T>
RUSHLIGHT_INLINE Vec<T> expm1(Vec<T> x) {
  const SplitExp<T> e(min(T(kIsFloat<T> ? 89 : 710), max(T(-50), x)));
  const Vec<T> half_scale = Format<T>::two_to_the(e.exponent - 1);
  const Vec<T> half = fma(e.fraction, half_scale, half_scale - T(0.5));
  return select(abs(x) < std::numeric_limits<T>::epsilon() / 2, x, half + half);
}

template <class T>
RUSHLIGHT_INLINE Vec<T> tanh(Vec<T> x) {
  const SplitExp<T> e(min(T(40), abs(x + x)));
  const Vec<T> scale = Format<T>::two_to_the(e.exponent), grown = fma(e.fraction, scale, scale - T(1));
  return times_sign(grown / (grown + T(2)), x);
}

template <class T>
RUSHLIGHT_INLINE Vec<T> sigmoid(Vec<T> x) {
  return T(1) / (T(1) + exp(-x));
}

// x = 2^n (1 + f) with 1 + f within a factor of sqrt 2 of one, and log(1 + f) = f + s * slope.
template <class T, size_t kTerms = kIsFloat<T> ? 4 : 10>
struct SplitLog {
  using V = Vec<T>;
  V x, n, f, s, slope;

  RUSHLIGHT_INLINE explicit SplitLog(V input) : x(input) {
    using F = Format<T>;
    using Int = typename F::Int;
    const auto denormal = x < std::numeric_limits<T>::min();
    const auto bits = bit_cast<Int>(abs(select(denormal, x * T(0x1p60), x)));
    const auto exponent = (bits - bit_cast<Int>(V(std::numbers::sqrt2_v<T> / 2))) >> F::kFractionBits;
    n = F::to_real(exponent - (denormal & 60));
    f = bit_cast<T>(bits - (exponent << F::kFractionBits)) - T(1);
    // log(1 + f) = 2 atanh(s) = 2s + 2s^3 / 3 + ..., and 2s = f - sf.
    s = f / (f + T(2));
    slope = fma(s * s, polynomial(s * s, kAtanhSeries<T, kTerms>), -f);
  }

  // `result` where x is positive and finite, and elsewhere what every logarithm gives.
  RUSHLIGHT_INLINE V finish(V result) const {
    const V outside = select(x == T(0), V(-kInfinity<T>), V(std::numeric_limits<T>::quiet_NaN()));
    return select(x > T(0), select(x < kInfinity<T>, result, x), outside);
  }
};

template <class T>
RUSHLIGHT_INLINE Vec<T> log(Vec<T> x) {
  const SplitLog<T> l(x);
  return l.finish(fma(l.n, Format<T>::kLn2High, l.f + fma(l.s, l.slope, l.n * Format<T>::kLn2Low)));
}

// These two are exact for powers of their base.
template <class T>
RUSHLIGHT_INLINE Vec<T> log2(Vec<T> x) {
  const SplitLog<T> l(x);
  return l.finish(fma(fma(l.s, l.slope, l.f), std::numbers::log2e_v<T>, l.n));
}

template <class T>
RUSHLIGHT_INLINE Vec<T> log10(Vec<T> x) {
  constexpr T kHigh = 0x1.344p-2, kLow = 0x1.3509f79fef312p-18;  // The parts of log10(2).
  const SplitLog<T> l(x);
  return l.finish(fma(l.n, kHigh, fma(fma(l.s, l.slope, l.f), std::numbers::log10e_v<T>, l.n * kLow)));
}

template <class T>
RUSHLIGHT_INLINE Vec<T> log1p(Vec<T> x) {
  const Vec<T> sum = x + T(1), lost = x - (sum - T(1));
  const Vec<T> correction = select((sum > T(0)) & (sum < kInfinity<T>), lost / sum, Vec<T>(T(0)));
  return select(sum == T(1), x, log(sum) + correction);
}

template <class T>
struct Sine {
  // All parts of pi but the last are short, so their products with a whole number up to kReach / pi are exact.
  static constexpr T kReach = kIsFloat<T> ? 8000 : 1e6;
  static constexpr auto kPi = kIsFloat<T> ? std::array<T, 4>{0x1.92p+1f, 0x1.fb4p-11f, 0x1.444p-23f, 0x1.68c234p-38f}
                                          : std::array<T, 4>{T(0x1.921fb544p+1), T(0x1.0b4611a6p-33),
                                                             T(0x1.3198a2ep-68), T(0x1.b839a252049c1p-103)};
  static constexpr auto kSeries = [] {
    if constexpr (kIsFloat<T>) {
      return std::array{-0.166666594f, 0.00833306297f, -0.000198093464f, 2.6051817e-06f};
    } else {
      std::array<double, 10> terms{-1. / 6};
      for (int i = 1; i < 10; ++i) terms[i] = terms[i - 1] / -((2 * i + 2) * (2 * i + 3));
      return terms;
    }
  }();
};

template <bool Cosine, class T>
RUSHLIGHT_INLINE Vec<T> sine_wave(Vec<T> x) {
  using F = Format<T>;
  using V = Vec<T>;
  // Subtracts the nearest zero of the wave, n pi.
  constexpr T kShift = Cosine ? 0.5 : 0;
  const V size = abs(x), rounded = fma(size, std::numbers::inv_pi_v<T>, kShift) + F::kRounder;
  const V n = rounded - F::kRounder - kShift;
  V r = size;
  RUSHLIGHT_UNROLL
  for (const T part : Sine<T>::kPi) r = fma(n, -part, r);
  const V z = r * r;
  r = fma(r * z, polynomial(z, Sine<T>::kSeries), r);
  r = times_sign(max(T(-1), min(T(1), r)), bit_cast<T>(F::low_bits(rounded) << (8 * sizeof(T) - 1)));
  if (!Cosine) r = times_sign(r, x);
  const auto far = size > Sine<T>::kReach;
  const auto by_libm = [](T lane) { return Cosine ? std::cos(lane) : std::sin(lane); };
  return any(far) ? select(far, each_lane(by_libm, x), r) : r;
}

template <class T>
RUSHLIGHT_INLINE Vec<T> sin(Vec<T> x) {
  return sine_wave<false>(x);
}

template <class T>
RUSHLIGHT_INLINE Vec<T> cos(Vec<T> x) {
  return sine_wave<true>(x);
}

}  // namespace rushlight::RUSHLIGHT_ISA
