// Convolution and its two gradients are the three derivatives of one sum,
//
//     output[n, o, p] * weight[o, i, t] * input[n, i, p * stride + t * dilation - padding]
//
// in which the input is zero outside its bounds. No relation between the sizes is assumed, so uneven padding and the
// output padding of a transposed convolution need nothing of their own. All arrays are row-major float32.
#pragma once

#include <cstdint>
#include <limits>

#include "runtime/dispatch.h"

namespace rushlight {

struct PointwiseTile;

struct Axis {
  int64_t input = 1, output = 1, kernel = 1, stride = 1, padding = 0, dilation = 1;

  // How many elements of the padded input lie between the first that is read and the last.
  int64_t reach() const { return (output - 1) * stride + (kernel - 1) * dilation + 1; }
  bool is_unpadded() const { return padding == 0 && reach() <= input; }
};

// No size is zero. With fewer than three spatial dimensions, the first axes keep their defaults.
struct Convolution {
  int64_t batch, groups;
  int64_t inputs, outputs;  // Channels in each group.
  Axis axes[3];

  int64_t input_plane() const { return axes[0].input * axes[1].input * axes[2].input; }
  int64_t output_plane() const { return axes[0].output * axes[1].output * axes[2].output; }
  int64_t taps() const { return axes[0].kernel * axes[1].kernel * axes[2].kernel; }
  double products() const { return double(batch) * groups * inputs * outputs * output_plane() * taps(); }
};

// What often follows a convolution, in this order. Each part is optional, and is done while the output is in cache.
struct Epilogue {
  const float *scale = nullptr, *shift = nullptr;  // For each channel.
  const float* addend = nullptr;                   // Of the output's shape.
  float low = -std::numeric_limits<float>::infinity(), high = std::numeric_limits<float>::infinity();
  void (*activation)(const PointwiseTile&) = nullptr;  // An elementwise op of one operand.
};

// `bias` and the epilogue may be null.
RUSHLIGHT_KERNEL(convolve, void(const Convolution&, const float* input, const float* weight, const float* bias,
                                float* output, const Epilogue*));
RUSHLIGHT_KERNEL(convolve_input_gradient,
                 void(const Convolution&, const float* grad, const float* weight, float* input));
RUSHLIGHT_KERNEL(convolve_weight_gradient,
                 void(const Convolution&, const float* grad, const float* input, float* weight));

// The same for two spatial dimensions and one channel in each group, with images of shape (batch, h, w, channels).
RUSHLIGHT_KERNEL(depthwise,
                 void(const Convolution&, const float* input, const float* weight, const float* bias, float* output));
RUSHLIGHT_KERNEL(depthwise_input_gradient,
                 void(const Convolution&, const float* grad, const float* weight, float* input));
RUSHLIGHT_KERNEL(depthwise_weight_gradient,
                 void(const Convolution&, const float* grad, const float* input, float* weight));

}  // namespace rushlight
