#include "kernels/random/samplers.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "runtime/buffers.h"
#include "runtime/pool.h"

namespace rushlight::RUSHLIGHT_ISA {
namespace {

uint32_t next_word(RandomState& state) {
  if (state.used == RandomState::kWords) {
    allow_interrupt(32 * RandomState::kWords);  // Every sampler's loop comes through here.
    twist(state);
  }
  return temper(state.words[state.used++]);
}

uint64_t next_two_words(RandomState& state) {
  const uint64_t high = next_word(state);
  return high << 32 | next_word(state);
}

double next_unit(RandomState& state) { return static_cast<int64_t>(next_two_words(state) << 11 >> 11) * 0x1p-53; }

double next_normal(RandomState& state) {
  if (std::exchange(state.has_spare, 0)) return state.spare;
  const double angle = 2 * std::numbers::pi * next_unit(state);
  const double radius = std::sqrt(-2 * std::log1p(-next_unit(state)));
  state.spare = radius * std::sin(angle);
  state.has_spare = 1;
  return radius * std::cos(angle);
}

// Marsaglia and Tsang, "A simple method for generating gamma variables" (2000).
double next_gamma(RandomState& state, double shape) {
  if (!(shape > 0)) return shape == 0 ? 0 : NAN;
  if (shape < 1) {
    const double shrink = std::pow(1 - next_unit(state), 1 / shape);
    return shrink * next_gamma(state, shape + 1);
  }
  // A third in single precision is what gives the last bits of PyTorch's draws.
  const double centre = shape - 1.0f / 3, spread = 1 / std::sqrt(9 * centre);
  while (true) {
    const double normal = next_normal(state), root = 1 + spread * normal;
    if (root <= 0) continue;
    const double cube = root * root * root, square = normal * normal, level = 1 - next_unit(state);
    if (level < 1 - 0.0331 * square * square || std::log(level) < square / 2 + centre * (1 - cube + std::log(cube))) {
      return centre * cube;
    }
  }
}

// log(k!) minus Stirling's formula for it, (k + 1/2) log(k + 1) - (k + 1) + log(2 pi) / 2.
double stirling_error(double k) {
  const double n = k + 1;
  if (k < 10) return std::log(std::tgamma(n) / std::sqrt(2 * std::numbers::pi)) - (k + 0.5) * std::log(n) + n;
  return (1.0 / 12 - (1.0 / 360 - 1.0 / 1260 / (n * n)) / (n * n)) / n;
}

// log(k!) - k log(mean) + mean, written so that it stays accurate where the three terms are huge and nearly cancel.
double poisson_surprise(double k, double mean) {
  const double excess = k + 1 - mean;
  return k * std::log1p(excess / mean) - excess + std::log(2 * std::numbers::pi * (k + 1)) / 2 + stirling_error(k);
}

// Hoermann's transformed rejection (1993), which serves Poisson and binomial counts with a mean of 10 or more.
struct Hat {
  double centre, tail, width, scale;
  double squeeze;  // Away from the edges, a level below this is always accepted.

  template <class LogMass>
  double draw(RandomState& state, double most, const LogMass& log_mass) const {
    while (true) {
      const double position = next_unit(state) - 0.5, level = next_unit(state), margin = 0.5 - std::abs(position);
      const double k = std::floor((2 * tail / margin + width) * position + centre);
      if (!(k >= 0 && k <= most)) continue;
      if (margin >= 0.07 && level <= squeeze) return k;
      if (std::log(level * scale / (tail / (margin * margin) + width)) <= log_mass(k)) return k;
    }
  }
};

double next_poisson(RandomState& state, double rate) {
  if (!(rate > 0) || std::isinf(rate)) return rate >= 0 ? rate : NAN;
  if (rate < 10) {
    const double limit = std::exp(-rate);
    double events = 0;
    for (double product = next_unit(state); product > limit; product *= next_unit(state)) ++events;
    return events;
  }
  const double width = 0.931 + 2.53 * std::sqrt(rate);
  const Hat hat{rate + 0.43, 0.02483 * width - 0.059, width, 1.1239 + 1.1328 / (width - 3.4),
                0.9277 - 3.6224 / (width - 2)};
  return hat.draw(state, INFINITY, [=](double k) { return -poisson_surprise(k, rate); });
}

double next_binomial(RandomState& state, double count, double chance) {
  if (count <= 0 || chance <= 0) return 0;
  if (chance >= 1) return count;
  if (!std::isfinite(count + chance)) return NAN;
  if (chance > 0.5) return count - next_binomial(state, count, 1 - chance);
  const double mean = count * chance;
  if (mean < 10) {  // Skips from one success to the next, until the trials run out.
    const double log_failure = std::log1p(-chance);
    const auto wait = [&] { return std::ceil(std::log(next_unit(state)) / log_failure); };
    double successes = 0;
    for (double trials = wait(); trials <= count; trials += wait()) ++successes;
    return successes;
  }
  const double deviation = std::sqrt(mean * (1 - chance)), width = 1.15 + 2.53 * deviation;
  const Hat hat{mean + 0.5, 0.0248 * width + 0.01 * chance - 0.0873, width, (2.83 + 5.1 / width) * deviation,
                0.92 - 4.2 / width};
  // Up to a constant, a binomial mass is the product of the Poisson masses of the successes and of the failures.
  const auto surprise = [=](double k) { return poisson_surprise(k, mean) + poisson_surprise(count - k, count - mean); };
  return hat.draw(state, count, [&](double k) { return surprise(std::floor(mean + chance)) - surprise(k); });
}

// Each weight runs a race at its own speed over an exponential distance, and the winner is the choice.
template <class T>
int64_t choose_by_race(RandomState& state, const T* weights, int64_t n) {
  const Scratch<T> distances(n);
  if constexpr (std::is_same_v<T, float>) {
    exponential_floats(state, distances.data(), n, 1);
  } else {
    exponential_doubles(state, distances.data(), n, 1);
  }
  int64_t winner = 0;
  T best = -1;
  for (int64_t i = 0; i < n; ++i) {
    const T pace = weights[i] / distances[i];
    if (pace > best && weights[i] > 0) best = pace, winner = i;
  }
  return winner;
}

// Returns false, having drawn nothing, if the weights' sum overflows.
template <class Sum, class T>
bool choose_by_search(RandomState& state, const T* weights, int64_t n, int64_t* out, int64_t count, Sum scale) {
  const Scratch<Sum> cumulative(n);
  Sum total = 0;
  for (int64_t i = 0; i < n; ++i) cumulative[i] = total += weights[i] * scale;
  if (std::isinf(total)) return false;
  for (int64_t i = 0; i < n; ++i) cumulative[i] /= total;
  for (int64_t i = 0; i < count; ++i) {
    out[i] = std::lower_bound(cumulative.data(), cumulative.data() + n - 1, next_unit(state)) - cumulative.data();
  }
  return true;
}

template <class T>
void choose(RandomState& state, const T* weights, int64_t n, int64_t* out, int64_t count) {
  // Summing in T gives PyTorch's choices, but a float sum of many more weights than this would round them unevenly.
  constexpr int64_t kFewWeights = 1 << 16;
  if (count == 1) {
    *out = choose_by_race(state, weights, n);
  } else if (n > kFewWeights || !choose_by_search<T>(state, weights, n, out, count, 1)) {
    if (!choose_by_search<double>(state, weights, n, out, count, 1)) {
      choose_by_search<double>(state, weights, n, out, count, 0x1p-64);
    }
  }
}

}  // namespace

void normal_pairs(RandomState& state, double* out, int64_t n, double mean, double deviation) {
  for (int64_t i = 0; i < n; ++i) out[i] = std::fma(next_normal(state), deviation, mean);
}

void random_permutation(RandomState& state, int64_t* out, int64_t n) {
  // The remainder of one word is noticeably uneven once the range nears 2^32.
  const bool wide = n >= UINT32_MAX / 20;
  std::iota(out, out + n, int64_t{0});
  for (int64_t i = 0; i + 1 < n; ++i) {
    const uint64_t offset = wide ? next_two_words(state) % (n - i) : next_word(state) % static_cast<uint32_t>(n - i);
    std::swap(out[i], out[i + offset]);
  }
}

void gamma_draws(RandomState& state, const double* shape, double* out, int64_t n) {
  for (int64_t i = 0; i < n; ++i) out[i] = next_gamma(state, shape[i]);
}

void poisson_draws(RandomState& state, const double* rate, double* out, int64_t n) {
  for (int64_t i = 0; i < n; ++i) out[i] = next_poisson(state, rate[i]);
}

void binomial_draws(RandomState& state, const double* count, const double* chance, double* out, int64_t n) {
  for (int64_t i = 0; i < n; ++i) out[i] = next_binomial(state, count[i], chance[i]);
}

void choose_by_floats(RandomState& state, const float* weights, int64_t n, int64_t* out, int64_t count) {
  choose(state, weights, n, out, count);
}

void choose_by_doubles(RandomState& state, const double* weights, int64_t n, int64_t* out, int64_t count) {
  choose(state, weights, n, out, count);
}

}  // namespace rushlight::RUSHLIGHT_ISA
