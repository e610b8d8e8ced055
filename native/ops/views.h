#pragma once

#include "core/array.h"

namespace rushlight::core {

// The same elements in another shape of the same size, or null if the strides do not allow that.
Ref<Array> reshaped(const Array& array, Shape shape);

}  // namespace rushlight::core
