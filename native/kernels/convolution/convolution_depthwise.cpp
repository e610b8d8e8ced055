// Depthwise convolution of images whose channels lie last. Vectors run across channels, and nothing is copied.
#include <vector>

#include "kernels/convolution/convolution_methods.h"
#include "simd/transpose.h"

namespace rushlight::RUSHLIGHT_ISA {
namespace {

constexpr int kLanes = Floats::kLanes, kBlockVectors = 4;

// Where a term finds its two factors.
struct Term {
  int64_t first, second;
};

// For each coordinate of the output, or else of the input, the terms (other coordinate, tap) that it takes part in.
std::vector<std::vector<Term>> terms_along(const Axis& axis, bool of_output) {
  std::vector<std::vector<Term>> terms(of_output ? axis.output : axis.input);
  for (int64_t output = 0; output < axis.output; ++output) {
    for (int64_t tap = 0; tap < axis.kernel; ++tap) {
      const int64_t input = output * axis.stride + tap * axis.dilation - axis.padding;
      if (input >= 0 && input < axis.input)
        terms[of_output ? output : input].push_back({of_output ? input : output, tap});
    }
  }
  return terms;
}

// result[i] = start[i] + the sum over the terms of a[term.first + i] * b[term.second + i]. `start` may be null.
RUSHLIGHT_INLINE void add_products(const std::vector<Term>& terms, const float* a, const float* b, const float* start,
                                   float* result, int64_t channels) {
  int64_t i = 0;
  for (; i + kBlockVectors * kLanes <= channels; i += kBlockVectors * kLanes) {
    Floats sums[kBlockVectors] = {};
    for (const Term& term : terms) {
      const float *left = a + term.first + i, *right = b + term.second + i;
      RUSHLIGHT_UNROLL
      for (int j = 0; j < kBlockVectors; ++j) {
        sums[j] = fma(Floats::load(left + j * kLanes), Floats::load(right + j * kLanes), sums[j]);
      }
    }
    RUSHLIGHT_UNROLL
    for (int j = 0; j < kBlockVectors; ++j) {
      (start ? sums[j] + Floats::load(start + i + j * kLanes) : sums[j]).store(result + i + j * kLanes);
    }
  }
  for_each_vector<Floats>(i, channels, [&](int64_t i, auto lanes) {
    Floats sum = 0.0f;
    for (const Term& term : terms) {
      sum = fma(Floats::load(a + term.first + i, lanes), Floats::load(b + term.second + i, lanes), sum);
    }
    (start ? sum + Floats::load(start + i, lanes) : sum).store(result + i, lanes);
  });
}

// The convolution if `forward`, and else its gradient for the input.
void gather(const Convolution& c, bool forward, const float* source, const float* weight, const float* bias,
            float* result) {
  const auto down = terms_along(c.axes[1], forward), across = terms_along(c.axes[2], forward);
  const int64_t channels = c.groups, height = down.size(), width = across.size(), rows = c.batch * height;
  const int64_t source_width = forward ? c.axes[2].input : c.axes[2].output;
  const int64_t source_plane = forward ? c.input_plane() : c.output_plane();
  Scratch<float> by_tap(c.taps() * channels);
  transpose_copy(weight, c.taps(), by_tap.data(), channels, channels, c.taps());
  parallel_for(rows, grain_of(rows, 4 * c.products()), [&](int64_t begin, int64_t end) {
    std::vector<Term> terms;
    for (int64_t row = begin; row < end; ++row) {
      allow_interrupt(width * channels * c.taps());
      const float* image = source + row / height * source_plane * channels;
      for (int64_t w = 0; w < width; ++w) {
        terms.resize(down[row % height].size() * across[w].size());
        Term* next = terms.data();
        for (const Term& y : down[row % height]) {
          for (const Term& x : across[w]) {
            *next++ = {(y.first * source_width + x.first) * channels,
                       (y.second * c.axes[2].kernel + x.second) * channels};
          }
        }
        add_products(terms, image, by_tap.data(), bias, result + (row * width + w) * channels, channels);
      }
    }
  });
}

}  // namespace

void depthwise(const Convolution& c, const float* input, const float* weight, const float* bias, float* output) {
  gather(c, true, input, weight, bias, output);
}

void depthwise_input_gradient(const Convolution& c, const float* grad, const float* weight, float* input) {
  gather(c, false, grad, weight, nullptr, input);
}

void depthwise_weight_gradient(const Convolution& c, const float* grad, const float* input, float* weight) {
  const Axis &down = c.axes[1], &across = c.axes[2];
  const int64_t channels = c.groups, rows = c.batch * down.output, size = c.taps() * channels;
  const auto row_terms = terms_along(down, true), column_terms = terms_along(across, true);
  std::vector<std::vector<Term>> by_column_tap(across.kernel);
  for (int64_t w = 0; w < across.output; ++w) {
    for (const Term& x : column_terms[w]) by_column_tap[x.second].push_back({x.first * channels, w * channels});
  }
  Scratch<float> by_tap(size);
  const int64_t layers = piece_count(rows, grain_of(rows, 4 * c.products()));
  add_layers(layers, size, by_tap.data(), [&](int64_t layer, float* sums) {
    std::fill_n(sums, size, 0.0f);
    for (int64_t row = rows * layer / layers; row < rows * (layer + 1) / layers; ++row) {
      allow_interrupt(across.output * size);
      for (const Term& y : row_terms[row % down.output]) {
        const float* input_row = input + (row / down.output * down.input + y.first) * across.input * channels;
        for (int64_t tap = 0; tap < across.kernel; ++tap) {
          float* sum = sums + (y.second * across.kernel + tap) * channels;
          add_products(by_column_tap[tap], input_row, grad + row * across.output * channels, sum, sum, channels);
        }
      }
    }
  });
  transpose_copy(by_tap.data(), channels, weight, c.taps(), c.taps(), channels);
}

}  // namespace rushlight::RUSHLIGHT_ISA
