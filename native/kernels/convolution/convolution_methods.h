// The ways to compute a convolution, among which convolution.cpp chooses.
#pragma once

#include "kernels/convolution/convolution.h"
#include "kernels/products/strip.h"
#include "runtime/buffers.h"
#include "runtime/pool.h"

namespace rushlight::RUSHLIGHT_ISA {

// How many of `units` equal parts of a job of `products` multiply-adds are worth a thread.
inline int64_t grain_of(int64_t units, double products) {
  return std::clamp<double>(kProductGrain / products * units, 1, units);
}

// Calls `body(index)` for `count` equal parts of a job. Whole parts go to each thread as far as they divide evenly, and
// each of the rest is shared by all threads.
template <class Body>
void share_out(int64_t count, double products, const Body& body) {
  const int64_t whole = count < 16 * num_threads() ? count - count % num_threads() : count;
  parallel_for(whole, grain_of(count, products), [&](int64_t begin, int64_t end) {
    for (int64_t index = begin; index < end; ++index) body(index);
  });
  for (int64_t index = whole; index < count; ++index) body(index);
}

// Where a result goes: element (d, h, w) of plane c is at data[c * plane + d * steps[0] + h * steps[1] + w * steps[2]].
struct Planes {
  float* data;
  int64_t plane, steps[3];
  Finish<float> finish = {};  // Only for contiguous planes.
};

// Vectors run across channels, so images of any size fill them (convolution_direct.cpp).
namespace direct {
void forward(const Convolution& c, const float* input, const float* weight, const float* bias, float* output,
             Finish<float> finish);
void input_gradient(const Convolution& c, const float* grad, const float* weight, float* input);
void weight_gradient(const Convolution& c, const float* grad, const float* input, float* weight);
}  // namespace direct

// Vectors run along the image, and filters are read where they lie (convolution_patches.cpp). `finish` adds any bias.
namespace patches {
void forward(const Convolution& c, const float* input, const float* weight, float* output, Finish<float> finish);
}  // namespace patches

// Vectors run along the image, for groups with few channels, as in depthwise layers (convolution_planar.cpp).
namespace planar {
void forward(const Convolution& c, const float* input, const float* weight, const float* bias, const Planes& output);
void weight_gradient(const Convolution& c, const float* grad, const float* input, float* weight);
}  // namespace planar

// The common depthwise filters, with nothing copied (convolution_depthwise_planes.cpp). False for any other.
namespace depthwise_planes {
bool forward(const Convolution& c, const float* input, const float* weight, const float* bias, const Planes& output);
}  // namespace depthwise_planes

// Fewer multiplications for 3x3 filters with many channels (convolution_winograd.cpp). These return false, and leave
// the work to another method, if they do not apply, would be slower, meet a value that is not finite, or would
// blur a zero, a sign or a whole number that the plain sum keeps.
namespace winograd {
bool forward(const Convolution& c, const float* input, const float* weight, const float* bias, float* output,
             Finish<float> finish);
bool input_gradient(const Convolution& c, const float* grad, const float* weight, float* input);
bool weight_gradient(const Convolution& c, const float* grad, const float* input, float* weight);

// Checks for the last of those (convolution_winograd_checks.cpp). A `transposed` weight is [input][output][tap].
bool is_harmless(const Convolution& c, const float* input, const float* weight, bool transposed);
bool is_harmless_for_weight_gradient(const Convolution& c, const float* grad, const float* input);
// Sums again, plainly, the elements that may be all noise. Returns false if there are too many.
bool mend_weight_gradient(const Convolution& c, const float* grad, const float* input, float* weight);
}  // namespace winograd

// Calls `layer(index, sums)` on the pool, and leaves in `total` the sum of the `size` values that each call wrote.
template <class Layer>
void add_layers(int64_t count, int64_t size, float* total, const Layer& layer) {
  const int64_t step = round_up(size, 16);
  Scratch<float> partial((count - 1) * step);
  parallel_tasks(count, [&](int64_t index) { layer(index, index ? &partial[(index - 1) * step] : total); });
  if (count == 1) return;
  parallel_for(size, kStreamingGrain / count + 1, [&](int64_t begin, int64_t end) {
    for_each_vector<Floats>(begin, end, [&](int64_t i, auto lanes) {
      Floats sum = Floats::load(total + i, lanes);
      for (int64_t index = 0; index < count - 1; ++index) sum += Floats::load(&partial[index * step + i], lanes);
      sum.store(total + i, lanes);
    });
  });
}

}  // namespace rushlight::RUSHLIGHT_ISA
