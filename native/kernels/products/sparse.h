// Products with a sparse matrix, whose entries may come in any order and may repeat.
#pragma once

#include <cstdint>

#include "runtime/dispatch.h"

namespace rushlight {

// Entry i joins row `rows[i]` of one dense matrix to row `columns[i]` of another. Both matrices are `width` wide.
struct Entries {
  const int64_t *rows, *columns;
  int64_t count, width;
};

// out[rows[i]] is the sum of values[i] * dense[columns[i]], in the order of the entries.
RUSHLIGHT_KERNEL(sparse_matmul,
                 void(Entries entries, const float* values, const float* dense, float* out, int64_t out_rows));
RUSHLIGHT_KERNEL(sparse_matmul_double,
                 void(Entries entries, const double* values, const double* dense, double* out, int64_t out_rows));

// out[i] is the dot product of left[rows[i]] and right[columns[i]].
RUSHLIGHT_KERNEL(sampled_dots, void(Entries entries, const float* left, const float* right, float* out));
RUSHLIGHT_KERNEL(sampled_dots_double, void(Entries entries, const double* left, const double* right, double* out));

}  // namespace rushlight
