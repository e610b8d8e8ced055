// One step of an optimizer over all of its parameters, in one pass over memory.
#pragma once

#include <cstdint>
#include <span>

#include "runtime/dispatch.h"

namespace rushlight {

// A parameter, its gradient and its state, each `size` contiguous floats. A state that is not in use is null.
struct Trained {
  int64_t size;
  float* param;
  const float* grad;
  float* state[3];
  double step;  // Counting this one.
};

using TrainedList = std::span<const Trained>;

struct SgdOptions {
  double lr, momentum, dampening, weight_decay;
  bool nesterov, maximize;
};

struct AdamOptions {
  double lr, beta1, beta2, eps, weight_decay;
  bool decoupled, maximize;
};

struct RmspropOptions {
  double lr, alpha, eps, weight_decay, momentum;
  bool maximize;
};

// State: the momentum buffer (optional).
RUSHLIGHT_KERNEL(sgd_step, void(TrainedList list, const SgdOptions& options));
// State: the averages of the gradient and of its square, and the largest of the latter (optional).
RUSHLIGHT_KERNEL(adam_step, void(TrainedList list, const AdamOptions& options));
// State: the average square, the average gradient (optional) and the momentum buffer (optional).
RUSHLIGHT_KERNEL(rmsprop_step, void(TrainedList list, const RmspropOptions& options));

}  // namespace rushlight
