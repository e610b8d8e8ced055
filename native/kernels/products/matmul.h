// Matrix products.
#pragma once

#include <cstdint>

#include "runtime/dispatch.h"

namespace rushlight {

// Element (row, column) is data[row * row_stride + column * column_stride].
template <class T>
struct Matrix {
  const T* data;
  int64_t row_stride, column_stride;

  Matrix transposed() const { return {data, column_stride, row_stride}; }
  Matrix from(int64_t row, int64_t column) const {
    return {data + row * row_stride + column * column_stride, row_stride, column_stride};
  }
};

// What is done to each part of a result as soon as it is complete, while it is still in cache.
template <class T>
struct Finish {
  void (*run)(const void* context, T* part, int64_t rows, int64_t columns, int64_t row_stride) = nullptr;
  const void* context = nullptr;

  explicit operator bool() const { return run; }
  void operator()(T* part, int64_t rows, int64_t columns, int64_t row_stride) const {
    if (run) run(context, part, rows, columns, row_stride);
  }
};

// c (m x n) = a (m x k) times b (k x n), plus bias in every row, or plus what c held if `accumulate`.
template <class T>
struct Product {
  int64_t m, n, k;
  Matrix<T> a, b;
  T* c;  // Its rows are contiguous and `c_stride` apart. It overlaps neither a nor b.
  int64_t c_stride;
  const T* bias = nullptr;  // n contiguous values. Not together with `accumulate`.
  bool accumulate = false;
  Finish<T> finish = {};
};

// These use the pool if the product is large, unless they are called from one of its tasks. No operand needs alignment.
RUSHLIGHT_KERNEL(gemm, void(const Product<float>& product));
RUSHLIGHT_KERNEL(gemm_double, void(const Product<double>& product));

}  // namespace rushlight
