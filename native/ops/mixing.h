// Weighted sums of chosen rows, as `_ops/indexing/weighted_rows.py` describes them.
#pragma once

#include "core/array.h"

namespace rushlight::core {

// An entry with a negative number is left out, and one past the end is refused.
inline bool takes_part(int64_t source, int64_t rows, int64_t target, int64_t count) {
  if (source >= rows || target >= count) {
    fail<std::out_of_range>("mix_rows: cannot add row ", source, " of ", rows, " to row ", target, " of ", count);
  }
  return source >= 0 && target >= 0;
}

// The rows lie along `dim` of `input`, which is float32 or float64. `weights` may be null.
Ref<Array> mixed(Ref<Array> input, int dim, Ref<Array> sources, Ref<Array> targets, Ref<Array> weights, int64_t count);

}  // namespace rushlight::core
