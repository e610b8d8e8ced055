// Bilinear samples of images at arbitrary points. Every array is row-major.
#pragma once

#include <cstdint>

#include "runtime/dispatch.h"

namespace rushlight {

enum class Outside { kZeros, kBorder, kReflection };

// No size is zero, and a float counts the pixels of one plane exactly.
template <class T>
struct GridSampling {
  int64_t batch, channels, height, width, points;
  const T* images;  // (batch, channels, height, width)
  const T* grid;    // (batch, points, 2): x and y, from -1 to 1 across the image
  Outside outside;
  bool align_corners;
};

// `out` and `grad` are (batch, channels, points). `by_images` may be null.
template <class T>
struct SamplingKernels {
  void (*forward)(const GridSampling<T>& sampling, T* out);
  void (*backward)(const GridSampling<T>& sampling, const T* grad, T* by_images, T* by_grid);
};

RUSHLIGHT_KERNEL(float_sampling, SamplingKernels<float>());
RUSHLIGHT_KERNEL(double_sampling, SamplingKernels<double>());

}  // namespace rushlight
