// Counting and finding the elements that are not zero, by their bits alone. Arrays are row-major and aligned.
#pragma once

#include <span>

#include "kernels/reductions/lines.h"

namespace rushlight {

struct Marks {
  const char* data;
  int item_size;  // 1, 2, 4 or 8.
  bool is_float;  // So the top bit does not count.
};

// One count for each line.
RUSHLIGHT_KERNEL(count_marks, void(Marks marks, Lines lines, int64_t* counts));

// Coordinate d of mark i is at `columns[d][i * step]`.
struct Coordinates {
  std::span<const int64_t> shape;
  int64_t* const* columns;
  int64_t step;
};

// Writes the coordinates of the marks among elements [begin, end), as those from `first` to `last`. It fills exactly
// these, even if another thread has changed the marks since they were counted.
RUSHLIGHT_KERNEL(locate_marks,
                 void(Marks marks, int64_t begin, int64_t end, Coordinates out, int64_t first, int64_t last));

}  // namespace rushlight
