// Weighted sums of chosen rows: a sparse matrix times each of a stack of dense ones.
#pragma once

#include <cstdint>

#include "runtime/dispatch.h"

namespace rushlight {

template <class T>
struct Term {
  int64_t source;
  T weight;
};

// Row r of each result is the sum of the terms from starts[r] up to starts[r + 1], in that order.
template <class T>
struct Mixture {
  int64_t stack, input_rows, out_rows, width;
  const T* input;  // (stack, input_rows, width)
  T* out;          // (stack, out_rows, width)
  const int64_t* starts;
  const Term<T>* terms;
};

RUSHLIGHT_KERNEL(mix_rows, void(const Mixture<float>& mixture));
RUSHLIGHT_KERNEL(mix_rows_double, void(const Mixture<double>& mixture));

}  // namespace rushlight
