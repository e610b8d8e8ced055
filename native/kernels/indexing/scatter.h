// Moving items between a table and another array, at places along one dimension of the table that an index gives.
#pragma once

#include "runtime/dispatch.h"
#include "runtime/loop.h"

namespace rushlight {

struct Indexed {
  enum Role { kTable, kIndex, kMoved };

  Loop<3> loop;  // Simplified and not empty. The table's stride is 0 along the indexed dimension.
  int64_t step;  // The table's true stride there, in bytes.
  int64_t size;  // And its size there.
};

enum class Combine { kAdd, kMultiply, kMax, kMin };
enum class Summand { kFloat32, kFloat64, kInt32, kInt64 };

// All of these skip an index outside [0, size), and return whether there was none. Items that go to one place arrive
// in the order of the index, on any number of threads.
RUSHLIGHT_KERNEL(indices_fit, bool(const Indexed& plan));
RUSHLIGHT_KERNEL(gather_items, bool(const Indexed& plan, int64_t item_size));
RUSHLIGHT_KERNEL(scatter_items, bool(const Indexed& plan, int64_t item_size));
RUSHLIGHT_KERNEL(scatter_combined, bool(const Indexed& plan, Summand type, Combine how));

}  // namespace rushlight
