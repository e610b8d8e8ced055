#include "kernels/random/random.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <numbers>

#include "runtime/pool.h"
#include "simd/vec.h"

namespace rushlight::RUSHLIGHT_ISA {
namespace {

using Words = Vec<uint32_t>;
using WordPairs = Vec<uint64_t>;
static_assert(std::endian::native == std::endian::little);

// Elements made at a time: few enough to stay in the first-level cache.
constexpr int kChunk = 512;
constexpr int64_t kTransformGrain = 4096;

template <class Body>
void for_each_chunk(int64_t n, const Body& body) {
  Progress progress;
  for (int64_t start = 0; start < n; start += kChunk, progress.add(kChunk))
    body(start, static_cast<int>(std::min<int64_t>(kChunk, n - start)));
}

void draw_words(RandomState& state, uint32_t* out, int n) {
  while (n > 0) {
    if (state.used == RandomState::kWords) twist(state);
    const uint32_t* from = state.words + state.used;
    const int count = std::min<int>(n, RandomState::kWords - state.used);
    for_each_vector<Words>(0, count,
                           [=](int64_t i, auto lanes) { temper(Words::load(from + i, lanes)).store(out + i, lanes); });
    state.used += count;
    out += count;
    n -= count;
  }
}

// Most instruction sets cannot convert 64-bit integers, but one below 2^52 can be written into a mantissa.
RUSHLIGHT_INLINE Doubles to_double(WordPairs small) {
  return bit_cast<double>(small | bit_cast<uint64_t>(Doubles(0x1p52))) - 0x1p52;
}

// Numbers in [0, 1): the low 24 bits of a word, or the low 53 bits of two of which the first is the high half.
template <class T, class Lanes>
RUSHLIGHT_INLINE Vec<T> load_unit(const uint32_t* words, int64_t i, Lanes lanes) {
  if constexpr (std::is_same_v<T, float>) {
    return convert<float>(bit_cast<int32_t>(Words::load(words + i, lanes) & 0xffffffu)) * 0x1p-24f;
  } else {
    WordPairs pairs;
    if constexpr (std::is_same_v<Lanes, AllLanes>) {
      pairs = bit_cast<uint64_t>(Words::load(words + 2 * i));
    } else {
      pairs = bit_cast<uint64_t>(Words::load(words + 2 * i, 2 * lanes));
    }
    return to_double(pairs & 0x1fffffu) * 0x1p-21 + to_double(pairs >> 32) * 0x1p-53;
  }
}

// A seed gives the same uniform numbers on every processor, so this rounds once even where `fma` does not.
template <class T>
RUSHLIGHT_INLINE Vec<T> stretch(Vec<T> unit, T width, T low) {
#ifdef RUSHLIGHT_ISA_BASELINE
  if (low != 0) {
    for (int i = 0; i < Vec<T>::kLanes; ++i) unit.native[i] = std::fma(unit[i], width, low);
    return unit;
  }
#endif
  return fma(unit, Vec<T>(width), Vec<T>(low));
}

template <class T>
void fill_uniform(RandomState& state, T* out, int64_t n, T low, T high) {
  for_each_chunk(n, [&](int64_t start, int count) {
    uint32_t words[kChunk * sizeof(T) / 4];
    draw_words(state, words, count * sizeof(T) / 4);
    for_each_vector<Vec<T>>(0, count, [&, to = out + start, low, high](int64_t i, auto lanes) {
      const Vec<T> value = stretch(load_unit<T>(words, i, lanes), high - low, low);
      select(value == high, Vec<T>(low), value).store(to + i, lanes);
    });
  });
}

// The sum of coefficient(k) * x^k for k below `Terms`.
template <int Terms, class T, class Coefficient, int K = 0>
RUSHLIGHT_INLINE Vec<T> power_series(Vec<T> x, Coefficient) {
  constexpr T coefficient = Coefficient{}(K);
  if constexpr (K + 1 == Terms) {
    return coefficient;
  } else {
    return fma(power_series<Terms, T, Coefficient, K + 1>(x, {}), x, Vec<T>(coefficient));
  }
}

constexpr double alternating_inverse_factorial(int n) {
  double value = n / 2 % 2 ? -1 : 1;
  for (int i = 2; i <= n; ++i) value /= i;
  return value;
}

// -log(x) for x in (0, 1], which needs none of a general logarithm's special cases.
template <class T>
RUSHLIGHT_INLINE Vec<T> minus_log(Vec<T> x) {
  using V = Vec<T>;
  using Bits = typename V::Mask::Scalar;
  constexpr int kMantissa = std::numeric_limits<T>::digits - 1;
  // x = m / 2^k with m between sqrt(1/2) and sqrt(2), and log(m) = 2 atanh(s).
  const auto k = (bit_cast<Bits>(V(std::numbers::sqrt2_v<T>)) - bit_cast<Bits>(x)) >> kMantissa;
  const V m = bit_cast<T>(bit_cast<Bits>(x) + (k << kMantissa));
  const V shift = T(Bits{1} << kMantissa), halvings = bit_cast<T>(k | bit_cast<Bits>(shift)) - shift;
  const V s = (T(1) - m) / (m + T(1));
  const V series = power_series<sizeof(T) == 4 ? 5 : 11>(s * s, [](int i) { return 2.0 / (2 * i + 1); });
  return fma(halvings, V(std::numbers::ln2_v<T>), s * series);
}

// The cosine and sine of an angle in [0, 2 pi].
template <class T>
RUSHLIGHT_INLINE std::pair<Vec<T>, Vec<T>> cosine_and_sine(Vec<T> angle) {
  using V = Vec<T>;
  using Bits = typename V::Mask::Scalar;
  constexpr int kTerms = sizeof(T) == 4 ? 5 : 9, kSign = 8 * sizeof(T) - 1;
  // A quarter turn in two parts, of which the first is short enough for its multiples to be exact.
  constexpr T kQuarter = 1.57079601287841796875, kQuarterRest = 3.139164786504813216916397514421e-7;
  const V shift = T(Bits{1} << (std::numeric_limits<T>::digits - 1));
  const V shifted = fma(angle, V(T(2 / std::numbers::pi)), shift), quarters = shifted - shift;
  const V x = fma(quarters, V(-kQuarterRest), fma(quarters, V(-kQuarter), angle));
  const V cosine = power_series<kTerms>(x * x, [](int i) { return alternating_inverse_factorial(2 * i); });
  const V sine = x * power_series<kTerms>(x * x, [](int i) { return alternating_inverse_factorial(2 * i + 1); });
  const auto quadrant = bit_cast<Bits>(shifted), odd = quadrant << kSign;
  const auto with_sign = [](V value, auto flip) { return bit_cast<T>(bit_cast<Bits>(value) ^ ((flip >> 1) << kSign)); };
  return {with_sign(select(odd, sine, cosine), quadrant + 1), with_sign(select(odd, cosine, sine), quadrant)};
}

// Box-Muller in place. In each block, the first half gives the radii and the second half the angles.
template <class T>
void to_normal(T* data, int64_t blocks, T mean, T deviation) {
  using V = Vec<T>;
  constexpr int kHalf = kNormalBlock / 2;
  for_each_chunk(blocks * kHalf, [=](int64_t start, int pairs) {
    T* const chunk = data + 2 * start;
    T first[kChunk], second[kChunk];
    for (int i = 0; i < pairs; i += kHalf) {
      std::memcpy(first + i, chunk + 2 * i, kHalf * sizeof(T));
      std::memcpy(second + i, chunk + 2 * i + kHalf, kHalf * sizeof(T));
    }
    for_each_vector<V>(0, pairs, [&](int64_t i, auto lanes) __attribute__((always_inline)) {
      const V radius = sqrt(minus_log(T(1) - V::load(first + i, lanes)) * T(2));
      const auto [cosine, sine] = cosine_and_sine(V::load(second + i, lanes) * T(2 * std::numbers::pi));
      fma(radius * cosine, V(deviation), V(mean)).store(first + i);
      fma(radius * sine, V(deviation), V(mean)).store(second + i);
    });
    for (int i = 0; i < pairs; i += kHalf) {
      std::memcpy(chunk + 2 * i, first + i, kHalf * sizeof(T));
      std::memcpy(chunk + 2 * i + kHalf, second + i, kHalf * sizeof(T));
    }
  });
}

template <class T>
void fill_normal(RandomState& state, T* out, int64_t n, T mean, T deviation) {
  fill_uniform<T>(state, out, n, 0, 1);
  parallel_for(n / kNormalBlock, kTransformGrain, [=](int64_t begin, int64_t end) {
    to_normal(out + begin * kNormalBlock, end - begin, mean, deviation);
  });
  if (n % kNormalBlock) {  // A fresh block covers the leftover elements, and overwrites some before them.
    fill_uniform<T>(state, out + n - kNormalBlock, kNormalBlock, 0, 1);
    to_normal(out + n - kNormalBlock, 1, mean, deviation);
  }
}

}  // namespace

void twist(RandomState& state) {
  constexpr int kWords = RandomState::kWords, kAhead = 397;
  // The recurrence runs on into a second copy, so that no index wraps. It reaches back at least 227 words, more than
  // a vector, and kWords is a multiple of every vector's length.
  uint32_t sequence[2 * kWords];
  std::memcpy(sequence, state.words, sizeof state.words);
  for (int i = 0; i < kWords; i += Words::kLanes) {
    const Words next = Words::load(sequence + i + 1);
    const Words joined = (Words::load(sequence + i) & 0x80000000u) | (next & 0x7fffffffu);
    const Words word = Words::load(sequence + i + kAhead) ^ (joined >> 1) ^ (-(next & 1u) & 0x9908b0dfu);
    word.store(sequence + kWords + i);
    word.store(state.words + i);
  }
  state.used = 0;
}

void uniform_floats(RandomState& state, float* out, int64_t n, float low, float high) {
  fill_uniform(state, out, n, low, high);
}

void uniform_doubles(RandomState& state, double* out, int64_t n, double low, double high) {
  fill_uniform(state, out, n, low, high);
}

void normal_floats(RandomState& state, float* out, int64_t n, float mean, float deviation) {
  fill_normal(state, out, n, mean, deviation);
}

void normal_doubles(RandomState& state, double* out, int64_t n, double mean, double deviation) {
  fill_normal(state, out, n, mean, deviation);
}

void exponential_floats(RandomState& state, float* out, int64_t n, double rate) {
  for_each_chunk(n, [&](int64_t start, int count) {
    uint32_t words[2 * kChunk];
    double waits[kChunk];
    draw_words(state, words, 2 * count);
    for_each_vector<Doubles>(0, count, [&](int64_t i, auto lanes) __attribute__((always_inline)) {
      (minus_log(1.0 - load_unit<double>(words, i, lanes)) * (1 / rate)).store(waits + i);
    });
    std::copy_n(waits, count, out + start);
  });
}

void exponential_doubles(RandomState& state, double* out, int64_t n, double rate) {
  fill_uniform(state, out, n, 0.0, 1.0);
  parallel_for(n, kTransformGrain, [=](int64_t begin, int64_t end) {
    // No rounding to float hides the last bit here, so this takes the C library's logarithm, as PyTorch does.
    for (int64_t i = begin; i < end; ++i) out[i] = -1 / rate * std::log1p(-out[i]);
  });
}

void random_mask(RandomState& state, float* out, int64_t n, double chance, float value) {
  // Compares a 53-bit number with chance * 2^53 word by word, which keeps every lane as narrow as the result.
  const uint64_t limit = std::ceil(chance * 0x1p53);
  const Words high_limit = static_cast<uint32_t>(limit >> 32), low_limit = static_cast<uint32_t>(limit);
  for_each_chunk(n, [&](int64_t start, int count) {
    uint32_t words[2 * (kChunk + Words::kLanes)];
    draw_words(state, words, 2 * count);
    std::fill_n(words + 2 * count, 2 * Words::kLanes, 0);
    for_each_vector<Floats>(0, count, [&, to = out + start](int64_t i, auto lanes) {
      const Words a = Words::load(words + 2 * i), b = Words::load(words + 2 * i + Words::kLanes);
      const Words high = shuffle(a, b, [](int lane) { return 2 * lane; }) & 0x1fffffu;
      const Words low = shuffle(a, b, [](int lane) { return 2 * lane + 1; });
      const auto below = (high < high_limit) | ((high == high_limit) & (low < low_limit));
      select(below, Floats(value), Floats(0.0f)).store(to + i, lanes);
    });
  });
}

void random_integers(RandomState& state, int64_t* out, int64_t n, int64_t low, uint64_t range, bool wide) {
  for_each_chunk(n, [&](int64_t start, int count) {
    uint32_t words[2 * kChunk];
    draw_words(state, words, wide ? 2 * count : count);
    for (int i = 0; i < count; ++i) {
      const uint64_t bits = wide ? uint64_t{words[2 * i]} << 32 | words[2 * i + 1] : words[i];
      out[start + i] = static_cast<uint64_t>(low) + (range ? bits % range : bits);
    }
  });
}

}  // namespace rushlight::RUSHLIGHT_ISA
