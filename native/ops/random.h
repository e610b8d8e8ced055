// Draws from a generator's stream.
#pragma once

#include "core/array.h"
#include "kernels/random/samplers.h"
#include "runtime/buffers.h"

namespace rushlight::core {
namespace host {
RandomState& random_state(Object* generator);
}

void seed_stream(RandomState& state, uint64_t seed);

// `count` indices, with replacement, for a vector of float32 or float64 weights or for each row of a matrix of them.
Ref<Array> choose(RandomState& state, Ref<Array> weights, int64_t count);

template <class T>
void draw_normal(RandomState& state, T* out, int64_t n, double mean, double deviation, bool in_blocks) {
  if (!in_blocks || n < kNormalBlock) {
    const Scratch<double> draws(n);
    normal_pairs(state, draws.data(), n, mean, deviation);
    std::copy_n(draws.data(), n, out);
  } else if constexpr (std::is_same_v<T, float>) {
    normal_floats(state, out, n, mean, deviation);
  } else {
    normal_doubles(state, out, n, mean, deviation);
  }
}

}  // namespace rushlight::core
