// Bilinear samples of images at arbitrary points. Every array is row-major.
#pragma once

#include <cstdint>

#include "runtime/dispatch.h"

namespace rushlight {

enum class Outside { kZeros, kBorder, kReflection };

// No size is zero, and a float counts the pixels of one plane exactly.
struct GridSampling {
  int64_t batch, channels, height, width, points;
  const float* images;  // (batch, channels, height, width)
  const float* grid;    // (batch, points, 2): x and y, from -1 to 1 across the image
  Outside outside;
  bool align_corners;
};

// `out` and `grad` are (batch, channels, points).
RUSHLIGHT_KERNEL(grid_sample, void(const GridSampling& sampling, float* out));
// `by_images` may be null.
RUSHLIGHT_KERNEL(grid_sample_backward,
                 void(const GridSampling& sampling, const float* grad, float* by_images, float* by_grid));

}  // namespace rushlight
