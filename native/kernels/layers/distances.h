// The p-norm of the difference between each row of one matrix and each column of another. Every array is row-major.
#pragma once

#include <cstdint>

#include "runtime/dispatch.h"

namespace rushlight {

// No size is zero.
template <class T>
struct Pairs {
  int64_t batch, row_count, depth, column_count;
  const T *rows, *columns;
  T p;
};

template <class T>
struct DistanceKernels {
  void (*forward)(const Pairs<T>& pairs, T* out);
  // The gradient of the rows.
  void (*backward)(const Pairs<T>& pairs, const T* grad, const T* result, T* out);
};

RUSHLIGHT_KERNEL(float_distances, DistanceKernels<float>());
RUSHLIGHT_KERNEL(double_distances, DistanceKernels<double>());

}  // namespace rushlight
