// Samplers that take words from the stream one at a time, because how many they need depends on what they get.
#pragma once

#include "kernels/random/random.h"

namespace rushlight {

// Normal numbers a pair at a time, as PyTorch makes them for small or strided tensors.
RUSHLIGHT_KERNEL(normal_pairs, void(RandomState& state, double* out, int64_t n, double mean, double deviation));

RUSHLIGHT_KERNEL(random_permutation, void(RandomState& state, int64_t* out, int64_t n));

// One draw for each parameter. A parameter that is out of range gives NaN.
RUSHLIGHT_KERNEL(gamma_draws, void(RandomState& state, const double* shape, double* out, int64_t n));
RUSHLIGHT_KERNEL(poisson_draws, void(RandomState& state, const double* rate, double* out, int64_t n));
RUSHLIGHT_KERNEL(binomial_draws,
                 void(RandomState& state, const double* count, const double* chance, double* out, int64_t n));

// `count` indices, with replacement, in proportion to `n` weights that are finite, non-negative and not all zero.
RUSHLIGHT_KERNEL(choose_by_floats,
                 void(RandomState& state, const float* weights, int64_t n, int64_t* out, int64_t count));
RUSHLIGHT_KERNEL(choose_by_doubles,
                 void(RandomState& state, const double* weights, int64_t n, int64_t* out, int64_t count));

}  // namespace rushlight
