// Sorting and selection, which differ only in the ranks that they ask for; and searching in what is sorted.
#pragma once

#include <cstdint>

#include "runtime/dispatch.h"

namespace rushlight {

// For each of `rows` contiguous rows of n numbers, the positions of those with ranks in [first, last), which is not
// empty. Equal numbers rank in the order of their positions, the two zeros are equal, and NaN is the largest.
struct Ranking {
  int64_t rows, n, first, last;
  bool descending;
  int64_t* positions;
};

RUSHLIGHT_KERNEL(rank_float32, void(const float* input, const Ranking& ranking));
RUSHLIGHT_KERNEL(rank_float64, void(const double* input, const Ranking& ranking));
RUSHLIGHT_KERNEL(rank_int64, void(const int64_t* input, const Ranking& ranking));

// For each of `rows` sorted rows of n numbers, and each of the `count` values that go with the row, how many of the
// numbers come before the value: those that are smaller, and with `after_equal` those that are equal too.
struct Search {
  int64_t rows, n, count;
  bool after_equal;
  int64_t* positions;
};

RUSHLIGHT_KERNEL(search_float32, void(const float* sorted, const float* values, const Search& search));
RUSHLIGHT_KERNEL(search_float64, void(const double* sorted, const double* values, const Search& search));
RUSHLIGHT_KERNEL(search_int64, void(const int64_t* sorted, const int64_t* values, const Search& search));

}  // namespace rushlight
