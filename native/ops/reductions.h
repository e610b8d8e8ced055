#pragma once

#include "core/array.h"
#include "kernels/reductions/reduce.h"

namespace rushlight::core {

// For a plain and aligned array of float32 or float64. The result is row-major.
Ref<Array> reduce(Reduction reduction, const char* op, const Array& input, Shape dims, bool keepdim);

}  // namespace rushlight::core
