// Copies between arrays of any strides.
#pragma once

#include "runtime/dispatch.h"
#include "runtime/loop.h"

namespace rushlight {

// A matrix of items, with strides in bytes.
struct ByteMatrix {
  char* data;
  int64_t row_stride, column_stride;
};

// Neither needs alignment, and neither allows its source and destination to overlap. `copy_tile` uses one thread.
RUSHLIGHT_KERNEL(copy_tile,
                 void(const ByteMatrix& to, const ByteMatrix& from, int64_t rows, int64_t columns, int64_t item_size));
RUSHLIGHT_KERNEL(copy_strided, void(Loop<2>& loop, int64_t item_size));

}  // namespace rushlight
