// The error and gamma functions of vectors. The polynomials interpolate at Chebyshev points.
#pragma once

#include "runtime/system.h"
#include "simd/powers.h"

namespace rushlight::RUSHLIGHT_ISA {

// Applies a function of doubles. The extra digits pay for formulas that cancel, which are the simple ones.
template <class T, class Function>
RUSHLIGHT_INLINE Vec<T> in_doubles(Vec<T> x, Function function) {
  if constexpr (kIsFloat<T>) {
    return [&]<int... I>(std::integer_sequence<int, I...>) __attribute__((always_inline)) {
      const Doubles front = function(Doubles::Native{x[I]...}),
                    back = function(Doubles::Native{x[sizeof...(I) + I]...});
      return Floats::Native{float(front[I])..., float(back[I])...};
    }(std::make_integer_sequence<int, Doubles::kLanes>());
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
    constexpr std::array kTail{
        0.27399891525012277,    0.24413718227022052,    0.1933021755663094,      0.13521345782830527,
        0.08271289696949509,    0.04350273431010423,    0.019095378727514302,    0.006592513333161514,
        0.0015280139117887696,  7.023973339263365e-05,  -0.00011376315777900479, -4.420329648960674e-05,
        -9.088390604748416e-07, 4.715535872518233e-06,  1.1736924474005357e-06,  -3.567316426146716e-07,
        -2.116276019508663e-07, 1.979474284846362e-08,  3.103180995857141e-08,   -8.960485700842807e-10,
        -3.807637719412761e-09, 1.8065564302114134e-10, 2.2031707608271298e-10};
    const Doubles x = min(27.3, abs(input)), t = 4.0 / (x + 4.0);
    // The square of the upper half of the digits is exact. Rounding the whole square would cost x^2 ulp.
    const Doubles upper = bit_cast<double>(bit_cast<int64_t>(x) & -(int64_t{1} << 27));
    const Doubles scaled = t * polynomial(fma(x * t, -0.5, 1.0), kTail);
    const Doubles tail = exp_of_sum(-upper * upper, (upper - x) * (upper + x)) * scaled;
    return select(input < 0.0, 2.0 - tail, select(input == 0.0, 1.0, tail));
  }
}

// The standard normal distribution at x. The tail's relative error grows like x^2 ulp, as its condition number does.
template <class T>
struct Normal {
  Vec<T> cdf, density;

  RUSHLIGHT_INLINE explicit Normal(Vec<T> x) {
    constexpr T kPeak = std::numbers::inv_sqrtpi / std::numbers::sqrt2;
    if constexpr (kIsFloat<T>) {
      const Floats bell = exp_nonpositive(x * x * -0.5f), t = 1.0f / fma(abs(x), 0.3125f, 1.0f);
      constexpr std::array kTail{0.12474106f,   0.123735116f, 0.116641501f,  0.0835633898f,
                                 0.0345801344f, 0.100103404f, -0.113627394f, 0.0302628214f};
      const Floats tail = bell * t * polynomial(t, kTail);
      cdf = select(x > 0.0f, 1.0f - tail, tail);
      density = bell * kPeak;
    } else {
      cdf = erfc(-x / std::numbers::sqrt2) * 0.5;
      density = exp(x * x * -0.5) * kPeak;
    }
  }
};

template <class T>
RUSHLIGHT_INLINE Vec<T> erf(Vec<T> x) {
  if constexpr (kIsFloat<T>) {
    constexpr std::array kNear{1.12837917f,    -0.376126258f,    0.112835851f,  -0.0268538119f,
                               0.00518832756f, -0.000801019252f, 7.8538577e-05f};
    const Floats far = fma(Normal<float>(abs(x) * -std::numbers::sqrt2_v<float>).cdf, -2.0f, 1.0f);
    return select(abs(x) < 1.0f, x * polynomial(x * x, kNear), times_sign(far, x));
  } else {
    constexpr std::array kNear{0.12837916709551256,     -0.37612638903183543,   0.11283791670945006,
                               -0.02686617064323777,    0.0052239776071164225,  -0.0008548325975389692,
                               0.00012055294904839707,  -1.492473690741966e-05, 1.6447424703317362e-06,
                               -1.6208483801871705e-07, 1.3720064546777686e-08, -7.795898827002142e-10};
    // From 1 to 6, beyond which it is lost beside 1, erfc needs fewer terms and no care for the square.
    constexpr std::array kFar{0.19907263099386563,     0.14812992991458257,     0.055891085566080356,
                              0.018078437227039383,    0.004990286041088459,    0.0011615374402726968,
                              0.00022259643176590543,  3.346127846715057e-05,   3.4988176065227023e-06,
                              1.4320306535089278e-07,  -2.5772047714773956e-08, -4.951981002882607e-09,
                              -1.0621675684541687e-10, 6.618821998256766e-11,   6.030273307075175e-12};
    return select_lazily(abs(x) < 1.0, fma(x, polynomial(x * x, kNear), x), [&] {
      const Doubles size = min(6.0, abs(x)), scaled = polynomial(20.0 / (size + 4.0) - 3.0, kFar);
      const SplitExp<double> bell(-size * size);
      return times_sign(fma(fma(bell.fraction, scaled, scaled), -Format<double>::two_to_the(bell.exponent), 1.0), x);
    });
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
    const V miss = select(size < 0.5, erf(y) - size, (1.0 - size) - erfc(y));
    const V step = miss * exp(y * y) / (2 * std::numbers::inv_sqrtpi);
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
