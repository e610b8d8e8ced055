// Whether every element is in [low, high]. NaN is in no range.
#pragma once

#include <cstdint>

#include "runtime/dispatch.h"

namespace rushlight {

RUSHLIGHT_KERNEL(floats_within, bool(const float* data, int64_t n, float low, float high));
RUSHLIGHT_KERNEL(doubles_within, bool(const double* data, int64_t n, double low, double high));

inline bool all_within(const float* data, int64_t n, float low, float high) {
  return floats_within(data, n, low, high);
}
inline bool all_within(const double* data, int64_t n, double low, double high) {
  return doubles_within(data, n, low, high);
}

}  // namespace rushlight
