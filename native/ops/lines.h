// Reductions of a few elements along adjacent dimensions. Their arguments are `(input, dims, keepdim)`.
#pragma once

#include "core/primitive.h"

namespace rushlight::core {

bool sum_integers(Args args, Results& results);

enum Wanted { kValues = 1, kIndices = 2, kValuesAndIndices = 3 };
bool find_extremes(Args args, Results& results, bool largest, Wanted wanted);

}  // namespace rushlight::core
