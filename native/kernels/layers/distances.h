// The p-norm of the difference between each row of one matrix and each column of another. Every array is row-major.
#pragma once

#include <cstdint>

#include "runtime/dispatch.h"

namespace rushlight {

// No size is zero.
struct Pairs {
  int64_t batch, row_count, depth, column_count;
  const float *rows, *columns;
  float p;
};

RUSHLIGHT_KERNEL(distances, void(const Pairs& pairs, float* out));
// The gradient of the rows.
RUSHLIGHT_KERNEL(distances_backward, void(const Pairs& pairs, const float* grad, const float* result, float* out));

}  // namespace rushlight
