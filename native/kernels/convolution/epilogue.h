// Adding a bias and doing an `Epilogue`, on one part of a convolution's output at a time.
#pragma once

#include "kernels/convolution/convolution.h"
#include "kernels/elementwise/pointwise.h"
#include "kernels/products/matmul.h"
#include "simd/vec.h"

namespace rushlight::RUSHLIGHT_ISA {

class Finisher {
 public:
  // `bias` and `epilogue` may be null.
  Finisher(const Convolution& c, const float* output, const float* bias, const Epilogue* epilogue)
      : output_(output),
        bias_(bias),
        plane_(c.output_plane()),
        channels_(c.groups * c.outputs),
        is_needed_(bias || epilogue),
        epilogue_(epilogue ? *epilogue : Epilogue{}) {}

  // The rows of a part are neighbouring channels of one image.
  operator Finish<float>() const { return {is_needed_ ? run : nullptr, this}; }

 private:
  static void run(const void* context, float* part, int64_t rows, int64_t columns, int64_t stride) {
    const Finisher& self = *static_cast<const Finisher*>(context);
    self.epilogue_.addend ? self.transform<true>(part, rows, columns) : self.transform<false>(part, rows, columns);
    if (!self.epilogue_.activation) return;
    char* const data = reinterpret_cast<char*>(part);
    stride *= sizeof(float);
    self.epilogue_.activation({rows, columns, {data, data}, {stride, stride}, {}});
  }

  template <bool Adds>
  void transform(float* row, int64_t rows, int64_t columns) const {
    const Epilogue& e = epilogue_;
    const Floats low = e.low, high = e.high;
    const int64_t first = (row - output_) / plane_ % channels_, ahead = rows * plane_;
    for (int64_t channel = first; channel < first + rows; ++channel, row += plane_) {
      // Adding minus zero changes no number.
      const Floats bias = bias_ ? bias_[channel] : -0.0f, shift = e.shift ? e.shift[channel] : -0.0f;
      const Floats scale = e.scale ? e.scale[channel] : 1.0f;
      const float* const addend = Adds ? e.addend + (row - output_) : nullptr;
      const auto finished = [=](int64_t i, auto lanes) __attribute__((always_inline)) {
        Floats value = fma(Floats::load(row + i, lanes) + bias, scale, shift);
        if constexpr (Adds) __builtin_prefetch(addend + i + ahead, 0, 2), value += Floats::load(addend + i, lanes);
        return min(high, max(low, value));
      };
      const int64_t last = columns - Floats::kLanes;
      if (last < 0) {
        finished(0, int(columns)).store(row, int(columns));
        continue;
      }
      // The last vector may overlap the one before, so it is read before that is written.
      const Floats tail = finished(last, AllLanes{});
#pragma GCC unroll 2
      for (int64_t i = 0; i < last; i += Floats::kLanes) finished(i, AllLanes{}).store(row + i);
      tail.store(row + last);
    }
  }

  const float *output_, *bias_;
  int64_t plane_, channels_;
  bool is_needed_;
  Epilogue epilogue_;
};

}  // namespace rushlight::RUSHLIGHT_ISA
