// Elementwise ops over arrays of any strides. pointwise_ops.cpp lists the ops, each a function of vectors, and
// pointwise.cpp feeds them tiles with contiguous rows, so an op is compiled once however its operands are laid out.
#pragma once

#include <span>

#include "runtime/dispatch.h"
#include "runtime/loop.h"

namespace rushlight {

constexpr int kMaxPointwiseInputs = 4;
constexpr int kMaxPointwiseOperands = 1 + kMaxPointwiseInputs;

using PointwiseLoop = Loop<kMaxPointwiseOperands>;

// The output, then the inputs. A row of an operand is contiguous, or is one value if the operand `repeats`.
struct PointwiseTile {
  int64_t rows, columns;
  char* data[kMaxPointwiseOperands];
  int64_t row_stride[kMaxPointwiseOperands];  // In bytes.
  bool repeats[kMaxPointwiseOperands];
  bool streams = false;  // The output may go past the caches. The caller then calls `finish_streaming`.
};

struct PointwiseOp {
  const char* name;
  int inputs;
  int64_t grain;       // Elements that are worth another thread.
  bool has_condition;  // Its first input is an array of bool.
  void (*on_floats)(const PointwiseTile&);
  void (*on_doubles)(const PointwiseTile&);
  // For rows of an even length, in which a repeated operand is a float. Null for an op that is dear beside its casts.
  void (*on_bfloat16)(const PointwiseTile&);
};

// Which operands of an op on floats are stored in 16 bits: bit 0 for the output, and the next for the inputs.
struct NarrowOperands {
  unsigned which = 0;
  bool are_bfloat16 = false;  // Otherwise float16.

  bool has(int operand) const { return which >> operand & 1; }
};

// The same ops in the same order for every instruction set.
RUSHLIGHT_KERNEL(pointwise_ops, std::span<const PointwiseOp>());

// Runs op number `index` on floats or doubles at any address. The output is disjoint from each input, or is that input.
RUSHLIGHT_KERNEL(pointwise, void(int index, int64_t item_size, NarrowOperands narrow, PointwiseLoop& loop));

}  // namespace rushlight
