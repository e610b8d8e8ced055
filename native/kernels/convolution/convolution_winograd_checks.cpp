// Winograd's method mixes the taps of a filter, so each is rounded as if it were as large as the largest. That is
// harmless for dense weights of both signs. These checks find the operands for which the plain sum promises more.
// Masked filters are noticed while they are transformed, which saves a pass over the weight.
#include <atomic>
#include <limits>

#include "kernels/convolution/convolution_methods.h"

namespace rushlight::RUSHLIGHT_ISA::winograd {
namespace {

constexpr int kLanes = Floats::kLanes, kTaps = 9;

// Calls `visit(index)`, from the pool, for every tap that is below `ratio` times the largest of its filter.
template <class Visit>
void for_each_faint_tap(const float* weight, int64_t filters, float ratio, const Visit& visit) {
  const auto may_have_one = [=](const float* taps) {
    Floats least = std::numeric_limits<float>::infinity(), most = 0.0f;
    RUSHLIGHT_UNROLL
    for (int i = 0; i < kTaps; ++i) {
      const Floats size = abs(Floats::load(taps + i * kLanes));
      least = min(size, least), most = max(size, most);
    }
    return any(least < reduce_max(most) * ratio);
  };
  parallel_for(ceil_div(filters, kLanes), 2 * kStreamingGrain / kTaps / kLanes, [&](int64_t begin, int64_t end) {
    for (int64_t first = begin * kLanes; first < end * kLanes; first += kLanes) {
      if (first + kLanes <= filters && !may_have_one(weight + first * kTaps)) continue;
      for (int64_t at = first * kTaps; at < std::min(first + kLanes, filters) * kTaps; at += kTaps) {
        float largest = 0;
        for (int tap = 0; tap < kTaps; ++tap) largest = std::max(largest, std::abs(weight[at + tap]));
        for (int tap = 0; tap < kTaps; ++tap) {
          if (std::abs(weight[at + tap]) < largest * ratio) visit(at + tap);
        }
      }
    }
  });
}

// Whether `count` filters, `step` floats apart, have taps of one sign alone.
bool has_one_sign(const float* taps, int64_t count, int64_t step) {
  bool positive = false, negative = false;
  for (; count > 0 && !(positive && negative); --count, taps += step) {
    for (int tap = 0; tap < kTaps; ++tap) positive |= taps[tap] > 0, negative |= taps[tap] < 0;
  }
  return positive != negative;
}

// Sums of whole numbers are exact below 2^24. Winograd's are larger on the way, and hold quarters.
bool is_whole(const float* values, int64_t count) {
  for (int64_t i = 0; i < count; i += kLanes) {
    const Floats size = abs(Floats::load(values + i, int(std::min<int64_t>(kLanes, count - i))));
    if (any((size < 0x1p23f) & (size + 0x1p23f - 0x1p23f != size))) return false;
  }
  return true;
}

// The weight's gradient at `index`, by the plain sum.
float plain_weight_gradient(const Convolution& c, const float* grad, const float* input, int64_t index) {
  const Axis &down = c.axes[1], &across = c.axes[2];
  const int64_t filter = index / kTaps, dh = index % kTaps / 3 - down.padding, dw = index % 3 - across.padding;
  const int64_t left = std::max<int64_t>(0, -dw), right = std::min(across.output, across.input - dw);
  double total = 0;
  for (int64_t image = 0; image < c.batch; ++image) {
    allow_interrupt(c.output_plane());
    const float* grads = grad + (image * c.outputs + filter / c.inputs) * c.output_plane();
    const float* pixels = input + (image * c.inputs + filter % c.inputs) * c.input_plane();
    Floats sum = 0.0f;
    for (int64_t h = std::max<int64_t>(0, -dh); h < std::min(down.output, down.input - dh); ++h) {
      for_each_vector<Floats>(left, right, [&](int64_t w, auto lanes) {
        const Floats pixel = Floats::load(pixels + ((h + dh) * across.input + dw + w), lanes);
        sum = fma(Floats::load(grads + h * across.output + w, lanes), pixel, sum);
      });
    }
    total += reduce_add(sum);
  }
  return total;
}

}  // namespace

bool is_harmless(const Convolution& c, const float* input, const float* weight, bool transposed) {
  // Where all the terms of a result share a sign, so must the result.
  const int64_t output_step = transposed ? kTaps : c.inputs * kTaps,
                input_step = transposed ? c.outputs * kTaps : kTaps;
  for (int64_t output = 0; output < c.outputs; ++output) {
    if (has_one_sign(weight + output * output_step, c.inputs, input_step)) return false;
  }
  return !is_whole(weight, c.inputs * c.outputs * kTaps) || !is_whole(input, c.batch * c.inputs * c.input_plane());
}

bool is_harmless_for_weight_gradient(const Convolution& c, const float* grad, const float* input) {
  return !is_whole(input, c.batch * c.inputs * c.input_plane()) ||
         !is_whole(grad, c.batch * c.outputs * c.output_plane());
}

bool mend_weight_gradient(const Convolution& c, const float* grad, const float* input, float* weight) {
  // One sum alone costs about what this many do as part of a product.
  constexpr int64_t kCostAlone = 32;
  const int64_t filters = c.inputs * c.outputs, affordable = filters * kTaps / kCostAlone;
  const Scratch<int64_t> faint(affordable);
  std::atomic<int64_t> count = 0;
  for_each_faint_tap(weight, filters, 0x1p-16f, [&](int64_t index) {
    if (const int64_t place = count++; place < affordable) faint[place] = index;
  });
  if (count > affordable) return false;
  parallel_for(count, ceil_div(kStreamingGrain, c.batch * c.output_plane()), [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) weight[faint[i]] = plain_weight_gradient(c, grad, input, faint[i]);
  });
  return true;
}

}  // namespace rushlight::RUSHLIGHT_ISA::winograd
