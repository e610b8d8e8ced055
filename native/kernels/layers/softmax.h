// Softmax, and the losses of a classifier. Every array is row-major.
#pragma once

#include <cstdint>

#include "kernels/elements.h"
#include "runtime/dispatch.h"

namespace rushlight {

// An array seen as (outer, classes, inner).
struct SoftmaxShape {
  int64_t outer, classes, inner;
};

RUSHLIGHT_KERNEL(softmax, void(SoftmaxShape shape, bool logarithm, Element element, const void* input, void* out));
RUSHLIGHT_KERNEL(softmax_backward,
                 void(SoftmaxShape shape, bool logarithm, const float* grad, const float* result, float* out));

struct ClassLoss {
  int64_t rows, classes;
  const float* input;
  bool from_logits;       // Otherwise the input holds log-probabilities.
  const int64_t* target;  // Each is a class or `ignore_index`.
  const float* weight;    // Per class, or null.
  int64_t ignore_index;
  float smoothing;
};

// Gives each row's loss. For logits, `normalizers` gets two floats a row: the largest, and the log-sum-exp beyond it.
RUSHLIGHT_KERNEL(class_loss, void(const ClassLoss& problem, float* losses, float* normalizers));

// The gradient of row r's loss is `scale * grad[r * grad_stride]`.
RUSHLIGHT_KERNEL(class_loss_backward, void(const ClassLoss& problem, const float* normalizers, const float* grad,
                                           int64_t grad_stride, float scale, float* out));

}  // namespace rushlight
