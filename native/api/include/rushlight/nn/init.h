// Filling parameters, and clipping their gradients.
#pragma once

#include "rushlight/arg.h"

namespace torch::nn {
namespace init {

using NonlinearityType = Choice;
using FanModeType = Choice;

RUSHLIGHT_API double calculate_gain(Choice nonlinearity, double slope = 0.01);
RUSHLIGHT_API std::tuple<int64_t, int64_t> _calculate_fan_in_and_fan_out(const Tensor& tensor);

RUSHLIGHT_API Tensor constant_(Tensor tensor, Scalar value);
inline Tensor zeros_(Tensor tensor) { return constant_(tensor, 0); }
inline Tensor ones_(Tensor tensor) { return constant_(tensor, 1); }
RUSHLIGHT_API Tensor eye_(Tensor matrix);
RUSHLIGHT_API Tensor uniform_(Tensor tensor, double low = 0, double high = 1);
RUSHLIGHT_API Tensor normal_(Tensor tensor, double mean = 0, double std = 1);
RUSHLIGHT_API Tensor xavier_uniform_(Tensor tensor, double gain = 1);
RUSHLIGHT_API Tensor xavier_normal_(Tensor tensor, double gain = 1);
RUSHLIGHT_API Tensor kaiming_uniform_(Tensor tensor, double a = 0, Choice mode = kFanIn,
                                      Choice nonlinearity = kLeakyReLU);
RUSHLIGHT_API Tensor kaiming_normal_(Tensor tensor, double a = 0, Choice mode = kFanIn,
                                     Choice nonlinearity = kLeakyReLU);
RUSHLIGHT_API Tensor orthogonal_(Tensor tensor, double gain = 1);

// As linear and convolutional layers start. `bias` may be undefined.
RUSHLIGHT_API void by_fan_in(const Tensor& weight, const Tensor& bias);

}  // namespace init

namespace utils {

// Returns the norm that the gradients had.
RUSHLIGHT_API double clip_grad_norm_(TensorList parameters, double max_norm, double norm_type = 2,
                                     bool error_if_nonfinite = false);
RUSHLIGHT_API void clip_grad_value_(TensorList parameters, double clip_value);
RUSHLIGHT_API Tensor parameters_to_vector(TensorList parameters);
RUSHLIGHT_API void vector_to_parameters(const Tensor& vector, TensorList parameters);

}  // namespace utils
}  // namespace torch::nn
