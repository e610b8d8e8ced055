// Layer, RMS, group and batch norm. Every array is row-major. `weight` and `bias` may be null, but not the gradients
// for them, which are always computed. `grad_input` may be null.
#pragma once

#include <cstdint>

#include "runtime/dispatch.h"

namespace rushlight {

// An input of shape (batch, channels, spatial) with a weight for each channel. Layer norm has no spatial dimension.
template <class T>
struct NormOf {
  int64_t batch, channels, spatial;
  const T *input, *weight;
};

template <class T>
struct NormGradientsOf {
  const T* grad;
  T *grad_input, *grad_weight, *grad_bias;
};

using Norm = NormOf<float>;
using NormGradients = NormGradientsOf<float>;

// The norms that take their statistics from each sample alone.
template <class T>
struct SampleNorms {
  // `mean` and `rstd` hold a value for each row. RMS norm is layer norm that is not `centered`: its mean is zero.
  void (*layer)(const NormOf<T>& p, const T* bias, T eps, bool centered, T* out, T* mean, T* rstd);
  void (*layer_backward)(const NormOf<T>& p, bool centered, const T* mean, const T* rstd, const NormGradientsOf<T>& g);
  // `mean` and `rstd` have shape (batch, groups).
  void (*group)(const NormOf<T>& p, const T* bias, T eps, int64_t groups, T* out, T* mean, T* rstd);
  void (*group_backward)(const NormOf<T>& p, int64_t groups, const T* mean, const T* rstd, const NormGradientsOf<T>& g);
};

RUSHLIGHT_KERNEL(float_norms, SampleNorms<float>());
RUSHLIGHT_KERNEL(double_norms, SampleNorms<double>());

// Each channel's `mean` and biased `variance` are written in `training`, and only read otherwise.
RUSHLIGHT_KERNEL(batch_norm, void(const Norm& p, const float* bias, float eps, bool training, float* out, float* mean,
                                  float* variance));
RUSHLIGHT_KERNEL(batch_norm_backward, void(const Norm& p, float eps, bool training, const float* mean,
                                           const float* variance, const NormGradients& g));

}  // namespace rushlight
