// Products of matrices that stay in the format in which they are stored. Each format's traits are in formats/.
#pragma once

#include <cstdint>

#include "runtime/dispatch.h"

namespace rushlight {

enum class Encoding { kFloat32, kFloat16, kBFloat16, kInt8, kUInt8, kGroupedInt4 };

// Strides count elements. Nothing needs alignment.
struct Stored {
  Encoding encoding;
  const void* data;
  int64_t row_stride, column_stride;
  // For kGroupedInt4: the scale and the zero of row r and group g are at groups[g * group_stride + 2 * r].
  const float* groups = nullptr;
  int64_t group_stride = 0;
  int group_bits = 0;  // A group has 1 << group_bits columns.

  Stored transposed() const { return {encoding, data, column_stride, row_stride}; }
};

// Rows of floats in any of their three formats, each contiguous.
struct StoredResult {
  Encoding encoding;
  void* data;
  int64_t row_stride;
  const float* bias = nullptr;    // One for each column.
  const float* scales = nullptr;  // The same. They come before the bias.
};

// c (m x n) = a (m x k) times the transpose of weight (n x k), summed in float32 and rounded once. `a` holds floats.
// A weight of integers has contiguous rows.
struct StoredProduct {
  int64_t m, n, k;
  Stored a, weight;
  StoredResult c;
};

RUSHLIGHT_KERNEL(multiply_stored, void(const StoredProduct& product));

// The first `count` elements of the first row.
RUSHLIGHT_KERNEL(unpack_floats, void(const Stored& matrix, int64_t count, float* out));

// A product of bytes with contiguous rows, exact, into a row-major c. Only `a` may be unsigned.
RUSHLIGHT_KERNEL(multiply_bytes, void(int64_t m, int64_t n, int64_t k, Stored a, Stored weight, int32_t* c));

}  // namespace rushlight
