// One step of an optimizer over all of its parameters, in one pass over memory. Each rule's twin is in `optim`.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "runtime/dispatch.h"

namespace rushlight {

// A parameter, its gradient and its state, each `size` contiguous elements. A state that is not in use is null.
struct Trained {
  int64_t size;
  void* param;
  const void* grad;
  void* state[3];
  double step;      // Counting this one.
  double notes[2];  // The rule's other scalar state.
};

using TrainedList = std::span<const Trained>;

enum class StepRule { kSgd, kAdam, kNadam, kRadam, kAdamax, kRmsprop, kAdagrad, kAdadelta, kAsgd, kRprop };

struct StepOptions {
  double lr, weight_decay;
  bool decoupled, maximize;
  std::array<double, 4> own;  // Each rule names its own.
};

RUSHLIGHT_KERNEL(optimizer_step, void(StepRule rule, int64_t item_size, TrainedList list, const StepOptions& options));

}  // namespace rushlight
