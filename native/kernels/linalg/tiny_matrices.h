// Batches of matrices so small that a call for each, or a branch on each pivot, would cost more than the arithmetic.
#pragma once

#include "kernels/elements.h"
#include "kernels/products/matmul.h"

namespace rushlight {

constexpr int kTinySide = 8;

// `count` row-major square matrices of real elements.
struct TinyMatrices {
  Element element;
  int64_t count;
  int side;
  const void* data;
};

// Both round as `eliminate` and `substitute` do. The first returns false if a matrix is singular.
RUSHLIGHT_KERNEL(invert_tiny, bool(TinyMatrices matrices, void* out));
RUSHLIGHT_KERNEL(tiny_determinants, void(TinyMatrices matrices, void* out));

// `count` products with no side above `kTinySide` and no bias, on this thread. Their results are contiguous.
template <class T>
struct TinyProducts {
  Product<T> first;
  int64_t count, a_step, b_step;
};

RUSHLIGHT_KERNEL(multiply_tiny, void(const TinyProducts<float>& products));
RUSHLIGHT_KERNEL(multiply_tiny_double, void(const TinyProducts<double>& products));

}  // namespace rushlight
