// Connectionist temporal classification (Graves and others, 2006).
#pragma once

#include <cstdint>

#include "runtime/dispatch.h"

namespace rushlight {

// One sample: how many time steps it has, and its target.
struct Transcript {
  int64_t frames, length;
  const int64_t* labels;
};

template <class T>
struct Ctc {
  int64_t steps, batch, classes;
  const T* log_probs;  // Row-major, of the three sizes above.
  const Transcript* transcripts;
  int64_t blank;
  bool zero_infinity;  // A target that cannot be aligned has a loss and a gradient of zero.
};

// Without `grad`, `out` gets each sample's loss. With a `grad` for each loss, it gets the gradient.
RUSHLIGHT_KERNEL(ctc, void(const Ctc<float>& problem, const float* grad, float* out));
RUSHLIGHT_KERNEL(ctc_double, void(const Ctc<double>& problem, const double* grad, double* out));

}  // namespace rushlight
