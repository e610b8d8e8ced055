// Chooses a method for each convolution.
#include "kernels/convolution/convolution.h"

#include <numeric>
#include <vector>

#include "kernels/convolution/convolution_methods.h"

namespace rushlight::RUSHLIGHT_ISA {
namespace {

constexpr int kLanes = Floats::kLanes;

// A 1x1 convolution is one matrix product for each image and group, as long as an image is wide enough for vectors.
bool is_matrix_product(const Convolution& c) {
  for (const Axis& axis : c.axes) {
    if (axis.kernel != 1 || axis.stride != 1 || axis.padding != 0 || axis.input != axis.output) return false;
  }
  return c.input_plane() >= 8 * kLanes || c.batch == 1;
}

// `weight` is the first group's matrix, with a row for each of the `rows` channels of the result.
void multiply_images(const Convolution& c, Matrix<float> weight, int64_t rows, int64_t depth, const float* images,
                     const float* bias, float* result) {
  const int64_t plane = c.input_plane(), count = c.batch * c.groups;
  const auto multiply_one = [&](int64_t index) {
    const int64_t group = index % c.groups;
    float* out = result + index * rows * plane;
    for (int64_t row = 0; bias && row < rows; ++row) {
      const Floats value = bias[group * rows + row];
      for_each_vector<Floats>(0, plane, [&](int64_t i, auto lanes) { value.store(out + row * plane + i, lanes); });
    }
    const Matrix<float> a{weight.data + group * rows * depth, weight.row_stride, weight.column_stride};
    gemm({rows, plane, depth, a, {images + index * depth * plane, plane, 1}, out, plane, nullptr, bias != nullptr});
  };
  // Whole images go to each thread as far as they divide evenly. Each of the rest is shared by all threads.
  const int64_t whole = count - count % num_threads();
  parallel_for(whole, grain_of(count, 2 * c.products()), [&](int64_t begin, int64_t end) {
    for (int64_t index = begin; index < end; ++index) multiply_one(index);
  });
  for (int64_t index = whole; index < count; ++index) multiply_one(index);
}

Planes row_major(float* data, int64_t depth, int64_t height, int64_t width) {
  return {data, depth * height * width, {height * width, width, 1}};
}

// The inputs at `phase`, phase + stride, ... are all reached by the same taps, so their gradient is a convolution of
// stride 1 over the output's gradient, with those taps in reverse. Returns its axis, and lists the taps.
Axis reversed_axis(const Axis& axis, int64_t phase, std::vector<int64_t>& taps) {
  taps.clear();
  for (int64_t tap = axis.kernel - 1; tap >= 0; --tap) {
    if ((phase + axis.padding - tap * axis.dilation) % axis.stride == 0) taps.push_back(tap);
  }
  const int64_t padding = taps.empty() ? 0 : (taps[0] * axis.dilation - axis.padding - phase) / axis.stride;
  const int64_t dilation = axis.dilation / std::gcd(axis.dilation, axis.stride);
  return {axis.output, ceil_div(axis.input - phase, axis.stride), int64_t(taps.size()), 1, padding, dilation};
}

void input_gradient_by_phase(const Convolution& c, const float* grad, const float* weight, float* input) {
  const Planes whole = row_major(input, c.axes[0].input, c.axes[1].input, c.axes[2].input);
  int64_t phases[3];
  for (int d = 0; d < 3; ++d) phases[d] = std::min(c.axes[d].stride, c.axes[d].input);
  // Then some inputs may be reached by no tap.
  if (std::ranges::any_of(c.axes,
                          [](const Axis& a) { return a.stride > 1 && (a.kernel < a.stride || a.dilation > 1); })) {
    std::memset(input, 0, c.batch * c.groups * c.inputs * whole.plane * sizeof(float));
  }
  Scratch<float> reversed_weight(c.groups * c.outputs * c.inputs * c.taps());
  std::vector<int64_t> taps[3];
  for (int64_t index = 0; index < phases[0] * phases[1] * phases[2]; ++index) {
    Convolution reversed{c.batch, c.groups, c.outputs, c.inputs, {}};
    Planes result = whole;
    for (int64_t d = 2, rest = index; d >= 0; rest /= phases[d--]) {
      reversed.axes[d] = reversed_axis(c.axes[d], rest % phases[d], taps[d]);
      result.data += rest % phases[d] * whole.steps[d];
      result.steps[d] *= c.axes[d].stride;
    }
    if (reversed.taps() == 0) continue;
    float* next = reversed_weight.data();
    for (int64_t channel = 0; channel < c.groups * c.inputs; ++channel) {
      for (int64_t o = 0; o < c.outputs; ++o) {
        const float* kernel =
            weight + ((channel / c.inputs * c.outputs + o) * c.inputs + channel % c.inputs) * c.taps();
        for (int64_t d : taps[0]) {
          for (int64_t h : taps[1]) {
            for (int64_t w : taps[2]) *next++ = kernel[(d * c.axes[1].kernel + h) * c.axes[2].kernel + w];
          }
        }
      }
    }
    planar::forward(reversed, grad, reversed_weight.data(), nullptr, result);
  }
}

}  // namespace

void convolve(const Convolution& c, const float* input, const float* weight, const float* bias, float* output) {
  if (is_matrix_product(c)) {
    multiply_images(c, {weight, c.inputs, 1}, c.outputs, c.inputs, input, bias, output);
  } else if (c.outputs < kLanes) {
    planar::forward(c, input, weight, bias, row_major(output, c.axes[0].output, c.axes[1].output, c.axes[2].output));
  } else if (!winograd::forward(c, input, weight, bias, output)) {
    direct::forward(c, input, weight, bias, output);
  }
}

void convolve_input_gradient(const Convolution& c, const float* grad, const float* weight, float* input) {
  if (is_matrix_product(c)) {
    multiply_images(c, {weight, 1, c.inputs}, c.inputs, c.outputs, grad, nullptr, input);
  } else if (c.inputs < kLanes) {
    input_gradient_by_phase(c, grad, weight, input);
  } else if (!winograd::input_gradient(c, grad, weight, input)) {
    direct::input_gradient(c, grad, weight, input);
  }
}

void convolve_weight_gradient(const Convolution& c, const float* grad, const float* input, float* weight) {
  if (2 * c.outputs < kLanes) {
    planar::weight_gradient(c, grad, input, weight);
  } else if (!winograd::weight_gradient(c, grad, input, weight)) {
    direct::weight_gradient(c, grad, input, weight);
  }
}

}  // namespace rushlight::RUSHLIGHT_ISA
