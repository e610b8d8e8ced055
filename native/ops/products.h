// Matrix products of plain arrays that are all float32 or all float64. Results are row-major.
#pragma once

#include "core/array.h"

namespace rushlight::core {

// The leading dimensions broadcast.
Ref<Array> matmul(const Array& a, const Array& b);
// `input @ weight.T + bias`, where `bias` may be null.
Ref<Array> linear(Ref<Array> input, const Array& weight, Ref<Array> bias);

}  // namespace rushlight::core
