// Casts between real dtypes, a row at a time.
#pragma once

#include "runtime/dispatch.h"

namespace rushlight {

enum class Castable { kBool, kUInt8, kInt8, kInt16, kInt32, kInt64, kFloat16, kBFloat16, kFloat32, kFloat64 };

// Steps are in bytes. The rows are disjoint, and need no alignment.
using CastRow = void (*)(char* to, int64_t to_step, const char* from, int64_t from_step, int64_t count);

// One of the two is float32 if the other has 16 bits: otherwise this gives null.
RUSHLIGHT_KERNEL(find_cast, CastRow(Castable to, Castable from));

}  // namespace rushlight
