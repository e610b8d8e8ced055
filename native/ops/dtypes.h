// From dtypes to C++ types and to kinds, for kernels that are plain loops.
#pragma once

#include "core/array.h"

namespace rushlight::core {

// A plain loop wins by its cheap call. Beyond this many elements, the host's vector loops repay theirs.
// The host defines it, since one that has no such loops sets no limit.
extern const int64_t kFewElements;

// Calls `use` with a value of the C++ type of `dtype`, or returns false if that is no real type of C++'s.
template <class Use>
bool with_type(DType dtype, const Use& use) {
  switch (dtype) {
      // clang-format off
    case DType::kBool: return use(bool{}), true;
    case DType::kUInt8: return use(uint8_t{}), true;
    case DType::kInt8: return use(int8_t{}), true;
    case DType::kInt16: return use(int16_t{}), true;
    case DType::kInt32: return use(int32_t{}), true;
    case DType::kInt64: return use(int64_t{}), true;
    case DType::kFloat32: return use(float{}), true;
    case DType::kFloat64: return use(double{}), true;
    default: return false;
      // clang-format on
  }
}

// The element at `place`. Any byte may stand for true.
template <class T>
T load(const char* place) {
  std::conditional_t<std::is_same_v<T, bool>, uint8_t, T> stored;
  std::memcpy(&stored, place, sizeof stored);
  return T(stored);
}

template <class T>
T wrapping_sum(T first, T second) {
  if constexpr (std::is_integral_v<T>) {
    return T(uint64_t(first) + uint64_t(second));
  } else {
    return first + second;
  }
}

}  // namespace rushlight::core
