// Arrays as the operands of kernels/products/stored.h.
#pragma once

#include "kernels/products/stored.h"
#include "ops/dense.h"

namespace rushlight::core {

// For a float of 16 or 32 bits, or a byte.
inline Encoding encoding_of(const Kind& kind) {
  switch (kind.dtype) {
      // clang-format off
    case DType::kFloat16: return Encoding::kFloat16;
    case DType::kBFloat16: return Encoding::kBFloat16;
    case DType::kFloat32: return Encoding::kFloat32;
    case DType::kInt8: return Encoding::kInt8;
    case DType::kUInt8: return Encoding::kUInt8;
    default: fail<WrongType>("An operand of a narrow product has the wrong dtype. Convert it with `.to`.");
      // clang-format on
  }
}

}  // namespace rushlight::core
