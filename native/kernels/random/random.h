// PyTorch's CPU random stream: MT19937, and the same ways of turning its words into numbers.
#pragma once

#include <cstdint>

#include "runtime/dispatch.h"

namespace rushlight {

// A generator's whole state. Python keeps it in an array of uint64, whose layout `_core/stream.py` repeats.
// Kernels do not lock it: the caller lets one thread draw at a time.
struct RandomState {
  static constexpr int kWords = 624;

  uint32_t words[kWords];
  uint64_t used;       // How many of `words` have been drawn; at most kWords.
  uint64_t has_spare;  // Normal numbers come in pairs, and the second of a pair waits in `spare`.
  double spare;
  uint64_t seed;
};

// Replaces all the words, and marks them unused.
RUSHLIGHT_KERNEL(twist, void(RandomState& state));

// Uniform in [low, high). A float takes one word, and a double two.
RUSHLIGHT_KERNEL(uniform_floats, void(RandomState& state, float* out, int64_t n, float low, float high));
RUSHLIGHT_KERNEL(uniform_doubles, void(RandomState& state, double* out, int64_t n, double low, double high));

// Normal numbers made in blocks of kNormalBlock, of which `n` holds at least one.
constexpr int kNormalBlock = 16;
RUSHLIGHT_KERNEL(normal_floats, void(RandomState& state, float* out, int64_t n, float mean, float deviation));
RUSHLIGHT_KERNEL(normal_doubles, void(RandomState& state, double* out, int64_t n, double mean, double deviation));

RUSHLIGHT_KERNEL(exponential_floats, void(RandomState& state, float* out, int64_t n, double rate));
RUSHLIGHT_KERNEL(exponential_doubles, void(RandomState& state, double* out, int64_t n, double rate));

// `value` with probability `chance`, which is in [0, 1], and else 0.
RUSHLIGHT_KERNEL(random_mask, void(RandomState& state, float* out, int64_t n, double chance, float value));

// `low` plus the remainder by `range` of one word, or of two if `wide`. A range of 0 stands for 2^64.
RUSHLIGHT_KERNEL(random_integers,
                 void(RandomState& state, int64_t* out, int64_t n, int64_t low, uint64_t range, bool wide));

// The output function of MT19937, for one word or a vector of them.
template <class Word>
inline __attribute__((always_inline)) Word temper(Word word) {
  word ^= word >> 11;
  word ^= (word << 7) & Word(0x9d2c5680u);
  word ^= (word << 15) & Word(0xefc60000u);
  return word ^ (word >> 18);
}

}  // namespace rushlight
