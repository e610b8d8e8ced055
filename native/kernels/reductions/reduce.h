// Sums and extremes along any dimensions of an array with any strides.
#pragma once

#include "kernels/elementwise/casts.h"
#include "runtime/loop.h"

namespace rushlight {

enum class Reduction { kSum, kMax, kMin };

// The loop's operands are a row-major result, with stride zero along the dimensions to reduce, and a nonempty input.
// Both hold floats or both doubles. A NaN wins an extreme.
RUSHLIGHT_KERNEL(reduce_strided, void(Reduction reduction, int64_t item_size, Loop<2>& loop));
// The same, for an input that `widen`, unless it is null, turns into floats a block at a time.
RUSHLIGHT_KERNEL(reduce_widened, void(Reduction reduction, int64_t item_size, Loop<2>& loop, CastRow widen));

}  // namespace rushlight
