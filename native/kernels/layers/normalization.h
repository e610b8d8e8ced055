// Layer, RMS, group and batch norm. Every array is row-major. `weight` and `bias` may be null, but not the gradients
// for them, which are always computed. `grad_input` may be null.
#pragma once

#include <cstdint>

#include "runtime/dispatch.h"

namespace rushlight {

// An input of shape (batch, channels, spatial) with a weight for each channel. Layer norm has no spatial dimension.
struct Norm {
  int64_t batch, channels, spatial;
  const float *input, *weight;
};

struct NormGradients {
  const float* grad;
  float *grad_input, *grad_weight, *grad_bias;
};

// `mean` and `rstd` hold a value for each row. RMS norm is layer norm that is not `centered`: its mean is zero.
RUSHLIGHT_KERNEL(layer_norm, void(const Norm& p, const float* bias, float eps, bool centered, float* out, float* mean,
                                  float* rstd));
RUSHLIGHT_KERNEL(layer_norm_backward,
                 void(const Norm& p, bool centered, const float* mean, const float* rstd, const NormGradients& g));

// `mean` and `rstd` have shape (batch, groups).
RUSHLIGHT_KERNEL(group_norm, void(const Norm& p, const float* bias, float eps, int64_t groups, float* out, float* mean,
                                  float* rstd));
RUSHLIGHT_KERNEL(group_norm_backward,
                 void(const Norm& p, int64_t groups, const float* mean, const float* rstd, const NormGradients& g));

// Each channel's `mean` and biased `variance` are written in `training`, and only read otherwise.
RUSHLIGHT_KERNEL(batch_norm, void(const Norm& p, const float* bias, float eps, bool training, float* out, float* mean,
                                  float* variance));
RUSHLIGHT_KERNEL(batch_norm_backward, void(const Norm& p, float eps, bool training, const float* mean,
                                           const float* variance, const NormGradients& g));

}  // namespace rushlight
