// Written by scripts/write_cpp.py from the definitions in src/rushlight. Do not edit.
// clang-format off
#pragma once

#include "api/host/builtins.h"
#include "api/host/primitives.h"

namespace rushlight::api::translated {
extern const Entry tensor_add, tensor_radd, tensor_sub, tensor_rsub, tensor_mul, tensor_rmul, tensor_truediv, tensor_rtruediv, tensor_floordiv, tensor_rfloordiv, tensor_mod, tensor_rmod, tensor_pow, tensor_rpow, tensor_matmul, tensor_rmatmul, tensor_bit_and, tensor_rbit_and, tensor_bit_or, tensor_rbit_or, tensor_bit_xor, tensor_rbit_xor, tensor_eq, tensor_ne, tensor_lt, tensor_le, tensor_gt, tensor_ge, tensor_getitem, tensor_neg, tensor_invert, tensor_abs, tensor_setitem, is_contiguous, tensor_unbind, common_dtype, check_dtype, check_history_writable, check_memory_writable, write_in_place, strided_from;
}
