// The windows of a pool.
#pragma once

#include <vector>

#include "core/array.h"
#include "kernels/convolution/pooling.h"

namespace rushlight::core {

// The windows of a `Plan` of `_memory/windows.py`, one dimension at a time.
struct Windows {
  explicit Windows(Object* plan);

  Dims size, steps;
  std::vector<Window> tables[3];
  // False if the padding is too wide, or the input too small.
  bool fit = true;
};

}  // namespace rushlight::core
