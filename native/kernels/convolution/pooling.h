// Pooling over windows that are listed axis by axis, so that the same kernels serve strided and adaptive pools.
#pragma once

#include <cstdint>

#include "runtime/dispatch.h"

namespace rushlight {

// The inputs start, start + step, ... below stop. `count` is this axis's factor of the divisor of a mean.
struct Window {
  int64_t start, stop, count;
};

struct PoolingAxis {
  int64_t input, output, step;
  const Window* windows;  // One for each output, within the input. Neither starts nor stops need be in order.
};

// Arrays are row-major, of shape (planes, *axes). No size is zero, and a plane has fewer than 2^31 elements.
struct Pooling {
  int64_t planes;
  PoolingAxis axes[3];

  int64_t input_plane() const { return axes[0].input * axes[1].input * axes[2].input; }
  int64_t output_plane() const { return axes[0].output * axes[1].output * axes[2].output; }
};

template <class T>
struct PoolingKernels {
  // Indices count within a plane, and may be null. The first of equal maxima wins, but the last NaN.
  void (*max)(const Pooling&, const T* input, T* output, int64_t* indices);
  // Sums each plane's `count` gradients into a plane of `size` at their indices. Returns false if one is out of range.
  bool (*max_gradient)(int64_t planes, int64_t count, int64_t size, const T* grad, const int64_t* indices, T* input);
  void (*mean)(const Pooling&, const T* input, T* output);
  void (*mean_gradient)(const Pooling&, const T* grad, T* input);
};

RUSHLIGHT_KERNEL(float_pooling, PoolingKernels<float>());
RUSHLIGHT_KERNEL(double_pooling, PoolingKernels<double>());

}  // namespace rushlight
