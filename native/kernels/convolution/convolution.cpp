// Chooses a method for each convolution.
#include "kernels/convolution/convolution.h"

#include <numeric>
#include <vector>

#include "kernels/convolution/convolution_methods.h"
#include "kernels/convolution/epilogue.h"

namespace rushlight::RUSHLIGHT_ISA {
namespace {

constexpr int kLanes = Floats::kLanes;

// Whether the pixels of one image make good use of vectors. Otherwise those of a batch are better taken together.
bool fills_vectors(const Convolution& c) { return c.output_plane() >= 8 * kLanes || c.batch == 1; }

// A 1x1 convolution is one matrix product for each image and group.
bool is_matrix_product(const Convolution& c) {
  const auto is_plain = [](const Axis& a) {
    return a.kernel == 1 && a.stride == 1 && !a.padding && a.input == a.output;
  };
  return std::ranges::all_of(c.axes, is_plain) && fills_vectors(c);
}

// Whether it is a 1x1 convolution of only some of the pixels.
bool skips_pixels(const Convolution& c) {
  return c.taps() == 1 && std::ranges::all_of(c.axes, &Axis::is_unpadded) && c.output_plane() < c.input_plane();
}

void copy_read_pixels(const Convolution& c, const float* input, float* pixels) {
  const Axis &deep = c.axes[0], &down = c.axes[1], &across = c.axes[2];
  parallel_for(c.batch * c.groups * c.inputs, kStreamingGrain / c.input_plane() + 1, [&](int64_t begin, int64_t end) {
    float* to = pixels + begin * c.output_plane();
    for (int64_t plane = begin; plane < end; ++plane) {
      for (int64_t d = 0; d < deep.output; ++d) {
        const float* row = input + (plane * deep.input + d * deep.stride) * down.input * across.input;
        for (int64_t h = 0; h < down.output; ++h, row += down.stride * across.input) {
          for (int64_t w = 0; w < across.output; ++w) *to++ = row[w * across.stride];
        }
      }
    }
  });
}

// Compares the cycles that each method spends on an output beside its products. The constants were measured.
bool prefers_patches(const Convolution& c) {
  if (!fills_vectors(c) || c.output_plane() < 2 * kLanes) return false;
  const double terms = c.inputs * c.taps(), pixels = double(c.batch) * c.output_plane(), across = c.axes[2].output;
  const double packing_patches = 0.5 * terms / c.outputs * round_up(across, kLanes) / across;
  const double gathering = (c.axes[2].stride > 1 ? 0.012 : 0.005) * terms;
  return packing_patches < 0.8 + 0.7 * terms / pixels + gathering;
}

// `weight` is the first group's matrix, with a row for each of the `rows` channels of the result.
void multiply_images(const Convolution& c, Matrix<float> weight, int64_t rows, int64_t depth, const float* images,
                     float* result, Finish<float> finish) {
  const int64_t plane = c.input_plane(), count = c.batch * c.groups;
  share_out(count, 2 * c.products(), [&](int64_t index) {
    const int64_t group = index % c.groups;
    float* out = result + index * rows * plane;
    const Matrix<float> a{weight.data + group * rows * depth, weight.row_stride, weight.column_stride};
    gemm({rows, plane, depth, a, {images + index * depth * plane, plane, 1}, out, plane, nullptr, false, finish});
  });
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

void convolve(const Convolution& c, const float* input, const float* weight, const float* bias, float* output,
              const Epilogue* epilogue) {
  if (skips_pixels(c)) {
    const Scratch<float> pixels(c.batch * c.groups * c.inputs * c.output_plane());
    copy_read_pixels(c, input, pixels.data());
    Convolution dense = c;
    for (Axis& axis : dense.axes) axis.input = axis.output, axis.stride = 1;
    return convolve(dense, pixels.data(), weight, bias, output, epilogue);
  }
  const Finisher with_bias(c, output, bias, epilogue), after_bias(c, output, nullptr, epilogue);
  if (is_matrix_product(c)) {
    multiply_images(c, {weight, c.inputs, 1}, c.outputs, c.inputs, input, output, with_bias);
  } else if (c.outputs < kLanes) {
    Planes planes = row_major(output, c.axes[0].output, c.axes[1].output, c.axes[2].output);
    planes.finish = after_bias;
    planar::forward(c, input, weight, bias, planes);
  } else if (!winograd::forward(c, input, weight, bias, output, after_bias)) {
    prefers_patches(c) ? patches::forward(c, input, weight, output, with_bias)
                       : direct::forward(c, input, weight, bias, output, after_bias);
  }
}

void convolve_input_gradient(const Convolution& c, const float* grad, const float* weight, float* input) {
  if (is_matrix_product(c)) {
    multiply_images(c, {weight, 1, c.inputs}, c.inputs, c.outputs, grad, input, {});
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
