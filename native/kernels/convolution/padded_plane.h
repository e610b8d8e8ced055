// One channel of a convolution's input, copied into a frame of zeros so that inner loops need no tests of bounds.
#pragma once

#include <algorithm>
#include <vector>

#include "kernels/convolution/convolution.h"
#include "runtime/pool.h"
#include "simd/vec.h"

namespace rushlight::RUSHLIGHT_ISA {

RUSHLIGHT_INLINE void copy_row(const float* from, float* to, int64_t count) {
  constexpr int kLanes = Floats::kLanes;
  if (count < kLanes) return Floats::load(from, int(count)).store(to, int(count));
  for (int64_t i = 0; i < count - kLanes; i += kLanes) Floats::load(from + i).store(to + i);
  Floats::load(from + count - kLanes).store(to + count - kLanes);
}

class PaddedPlane {
 public:
  // With `by_phase`, elements a stride apart become neighbours: the plane is stored as one smaller plane for each
  // remainder of the coordinates. Then, whatever the stride, each tap reads consecutive elements for a row of outputs.
  PaddedPlane(const Axis (&axes)[3], bool by_phase) {
    for (int d = 2; d >= 0; --d) {
      phases_[d] = by_phase ? std::min(axes[d].stride, axes[d].reach()) : 1;
      steps[d] = size;
      size *= ceil_div(axes[d].reach(), phases_[d]);
    }
    for (int d = 2; d >= 0; --d) phase_steps_[d] = size, size *= phases_[d];

    int64_t first[3], last[3];
    for (int d = 0; d < 3; ++d) {
      first[d] = std::max<int64_t>(0, -axes[d].padding);
      last[d] = std::min(axes[d].input, axes[d].reach() - axes[d].padding);
    }
    column_ = first[2] + axes[2].padding, columns_ = last[2] - first[2];
    for (int64_t d = first[0]; d < last[0] && columns_ > 0; ++d) {
      for (int64_t h = first[1]; h < last[1]; ++h) {
        rows_.push_back({(d * axes[1].input + h) * axes[2].input + first[2],
                         offset(0, d + axes[0].padding) + offset(1, h + axes[1].padding)});
      }
    }
  }

  // An element's place is the sum of these over the axes, for its coordinates in the padded input.
  int64_t offset(int axis, int64_t coordinate) const {
    return coordinate % phases_[axis] * phase_steps_[axis] + coordinate / phases_[axis] * steps[axis];
  }

  // For each channel and tap, where the first output finds its element among planes that follow each other.
  std::vector<int64_t> term_offsets(const Axis (&axes)[3], int64_t channels) const {
    const int64_t taps = axes[0].kernel * axes[1].kernel * axes[2].kernel;
    std::vector<int64_t> offsets(channels * taps);
    for (int64_t tap = 0; tap < taps; ++tap) {
      for (int64_t d = 2, rest = tap; d >= 0; rest /= axes[d--].kernel) {
        offsets[tap] += offset(d, rest % axes[d].kernel * axes[d].dilation);
      }
    }
    for (int64_t k = taps; k < channels * taps; ++k) offsets[k] = offsets[k - taps] + size;
    return offsets;
  }

  // Writes only the elements of the input: the frame must hold zeros already.
  void fill(const float* plane, float* padded) const {
    const int64_t count = columns_;
    if (phases_[2] == 1) {
      for (const Row& row : rows_) copy_row(plane + row.from, padded + row.to + column_, count);
    } else if (phases_[2] == 2) {
      float *even = padded + offset(2, column_), *odd = padded + offset(2, column_ + 1);
      for (const Row& row : rows_) split_row(plane + row.from, even + row.to, odd + row.to, count);
    } else {
      for (int64_t phase = 0; phase < std::min(phases_[2], count); ++phase) {
        float* start = padded + offset(2, column_ + phase);
        for (const Row& row : rows_) {
          float* to = start + row.to;
          for (int64_t w = phase; w < count; w += phases_[2]) *to++ = plane[row.from + w];
        }
      }
    }
  }

  int64_t size = 1, steps[3];

 private:
  struct Row {
    int64_t from, to;
  };

  RUSHLIGHT_INLINE static void split_row(const float* from, float* even, float* odd, int64_t count) {
    constexpr int kLanes = Floats::kLanes;
    const auto evens = [](Floats a, Floats b) { return shuffle(a, b, [](int i) { return 2 * i; }); };
    const auto odds = [](Floats a, Floats b) { return shuffle(a, b, [](int i) { return 2 * i + 1; }); };
    for (; count >= 2 * kLanes; count -= 2 * kLanes, from += 2 * kLanes, even += kLanes, odd += kLanes) {
      const Floats low = Floats::load(from), high = Floats::load(from + kLanes);
      evens(low, high).store(even);
      odds(low, high).store(odd);
    }
    if (const int rest = count) {
      const Floats low = Floats::load(from, std::min(rest, kLanes));
      const Floats high = Floats::load(from + kLanes, std::max(rest - kLanes, 0));
      evens(low, high).store(even, (rest + 1) / 2);
      odds(low, high).store(odd, rest / 2);
    }
  }

  int64_t phases_[3], phase_steps_[3], column_, columns_;
  std::vector<Row> rows_;
};

}  // namespace rushlight::RUSHLIGHT_ISA
