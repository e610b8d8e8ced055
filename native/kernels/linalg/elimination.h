// Gaussian elimination and substitution, in place, on batches of matrices. Large real ones are split into blocks by
// blocked.cpp, and large complex ones by `_backends/cpu/elimination.py`.
#pragma once

#include "kernels/elements.h"
#include "runtime/dispatch.h"

namespace rushlight {

// Strides are in bytes. Matrices that are written have contiguous rows.
struct Matrices {
  char* data;
  int64_t count, rows, columns;
  int64_t matrix_stride, row_stride, column_stride;

  template <class T>
  T* at(int64_t matrix, int64_t row, int64_t column = 0) const {
    return reinterpret_cast<T*>(data + matrix * matrix_stride + row * row_stride + column * column_stride);
  }
};

// Replaces `sides` by the solution of `triangles @ solution = sides`. With `unit` the diagonal is taken to be ones.
RUSHLIGHT_KERNEL(substitute,
                 void(Element element, const Matrices& triangles, const Matrices& sides, bool upper, bool unit));

// Factors the columns [start, stop) with partial pivoting. Whole rows are swapped, but no other column is updated.
// `pivots` has min(rows, columns) entries for each matrix, which count from 1 as LAPACK's do.
RUSHLIGHT_KERNEL(eliminate,
                 void(Element element, const Matrices& matrices, int32_t* pivots, int64_t start, int64_t stop));

// Swaps row i with row `pivots[i] - 1` for each of a matrix's `count` pivots, from the last with `reverse`.
RUSHLIGHT_KERNEL(swap_rows,
                 void(Element element, const Matrices& matrices, const int32_t* pivots, int64_t count, bool reverse));

}  // namespace rushlight
