// Depthwise convolution of row-major images, read where they lie. A tile is one vector wide and several rows high, so
// each vector that it loads serves as many rows as the filter has. Padding is a mask on the lanes, or a row of zeros.
#include <vector>

#include "kernels/convolution/convolution_methods.h"

namespace rushlight::RUSHLIGHT_ISA::depthwise_planes {
namespace {

using Mask = Floats::Mask;
// Image sizes are often multiples of seven.
constexpr int kLanes = Floats::kLanes, kRows = 7, kWidestFilter = 31;

// With a stride of 2, lanes are picked from two vectors within blocks of 16 bytes, where that is cheap. This is the
// output that each lane then holds.
constexpr int output_in_lane(int lane) { return lane % 4 / 2 * (kLanes / 2) + lane / 4 * 2 + lane % 2; }

template <int Stride>
RUSHLIGHT_INLINE Floats load_strided(const float* from) {
  if constexpr (Stride == 1) return Floats::load(from);
  return shuffle(Floats::load(from), Floats::load(from + kLanes), [](int i) { return 2 * output_in_lane(i); });
}

template <int Stride>
RUSHLIGHT_INLINE Floats in_order(Floats sums) {
  if constexpr (Stride == 1) return sums;
  return shuffle(sums, sums, [](int i) { return i % (kLanes / 2) / 2 * 4 + i / (kLanes / 2) * 2 + i % 2; });
}

class Layer {
 public:
  explicit Layer(const Convolution& c)
      : down_(c.axes[1]),
        across_(c.axes[2]),
        margin_(across_.padding + across_.reach() + 2 * kLanes),
        zeros_(2 * margin_ + across_.input) {
    for (int64_t first = 0; first < across_.output; first += kLanes) {
      // The last vector overlaps the one before.
      const int64_t column = std::max<int64_t>(std::min(first, across_.output - kLanes), 0);
      columns_.push_back(column);
      for (int64_t i = 0; i < across_.kernel * kLanes; ++i) {
        const int lane = across_.stride == 1 ? i % kLanes : output_in_lane(i % kLanes);
        const int64_t read = (column + lane) * across_.stride + i / kLanes - across_.padding;
        masks_.push_back(read >= 0 && read < across_.input ? -1 : 0);
      }
    }
  }

  // How far before and after a plane the loads may reach.
  int64_t margin() const { return margin_; }

  // Rows that are shorter than a vector are stored as whole ones, in order, as far as `limit`.
  template <int Height, int Stride>
  void correlate(const float* plane, const float* filter, float bias, float* out, const float* limit) const {
    constexpr int kLoads = (kRows - 1) * Stride + Height;
    const int64_t taps = across_.kernel, width = across_.output;
    for (int64_t top = 0; top < down_.output; top += kRows) {
      const float* rows[kLoads];
      RUSHLIGHT_UNROLL
      for (int i = 0; i < kLoads; ++i) {
        const uint64_t row = top * Stride + i - down_.padding;
        rows[i] = row < uint64_t(down_.input) ? plane + row * across_.input : zeros_.data() + margin_;
      }
      const int64_t height = std::min<int64_t>(kRows, down_.output - top);
      const int32_t* masks = masks_.data();
      const float *next_input = plane + (top * Stride + kLoads) * across_.input,
                  *next_out = out + (top + kRows) * width;
      for (const int64_t column : columns_) {
        // The processor does not foresee this order, so each tile fetches its share of the rows below.
        RUSHLIGHT_UNROLL
        for (int i = 0; i < kRows * kLanes * Stride * Stride; i += 16) __builtin_prefetch(next_input + i);
        RUSHLIGHT_UNROLL
        for (int i = 0; i < kRows * kLanes; i += 16) __builtin_prefetch(next_out + i, 1);
        next_input += kRows * kLanes * Stride * Stride, next_out += kRows * kLanes;
        Floats sums[kRows];
        RUSHLIGHT_UNROLL
        for (int r = 0; r < kRows; ++r) sums[r] = bias;
        for (int64_t tap = 0, at = column * Stride - across_.padding; tap < taps; ++tap, ++at, masks += kLanes) {
          const Mask inside = Mask::load(masks);
          Floats factors[Height];
          RUSHLIGHT_UNROLL
          for (int h = 0; h < Height; ++h) factors[h] = filter[h * taps + tap];
          RUSHLIGHT_UNROLL
          for (int i = 0; i < kLoads; ++i) {
            const Floats values = bit_cast<float>(bit_cast<int32_t>(load_strided<Stride>(rows[i] + at)) & inside);
            RUSHLIGHT_UNROLL
            for (int r = 0; r < kRows; ++r) {
              if (const int h = i - r * Stride; h >= 0 && h < Height) sums[r] = fma(values, factors[h], sums[r]);
            }
          }
        }
        float* to = out + top * width + column;
        const bool fits = (height - 1) * width + kLanes <= limit - to;
        RUSHLIGHT_UNROLL
        for (int r = 0; r < kRows; ++r, to += width) {
          if (r == height) break;
          fits ? in_order<Stride>(sums[r]).store(to) : store_short(in_order<Stride>(sums[r]), to, width);
        }
      }
    }
  }

 private:
  __attribute__((noinline)) static void store_short(Floats values, float* to, int count) { values.store(to, count); }

  const Axis down_, across_;
  const int64_t margin_;
  const std::vector<float> zeros_;
  std::vector<int64_t> columns_;
  std::vector<int32_t> masks_;  // For each of those and each tap.
};

using Correlation = decltype(&Layer::correlate<3, 1>);

Correlation correlation_for(const Convolution& c) {
  const Axis &deep = c.axes[0], &down = c.axes[1], &across = c.axes[2];
  const bool is_flat = deep.input == 1 && deep.output == 1 && deep.kernel == 1 && deep.padding == 0;
  if (c.inputs != 1 || c.outputs != 1 || !is_flat || down.output < 4 || across.kernel > kWidestFilter) return nullptr;
  if (down.dilation != 1 || across.dilation != 1 || down.stride != across.stride || across.padding < 0) return nullptr;
  if (down.stride == 1 && down.kernel == 3) return &Layer::correlate<3, 1>;
  if (down.stride == 1 && down.kernel == 5) return &Layer::correlate<5, 1>;
  if (down.stride == 1 && down.kernel == 7) return &Layer::correlate<7, 1>;
  if (down.stride == 2 && down.kernel == 3) return &Layer::correlate<3, 2>;
  if (down.stride == 2 && down.kernel == 5) return &Layer::correlate<5, 2>;
  return nullptr;
}

}  // namespace

bool forward(const Convolution& c, const float* input, const float* weight, const float* bias, const Planes& output) {
  const Correlation correlate = correlation_for(c);
  const int64_t planes = c.batch * c.groups, size = c.input_plane(), result_size = c.output_plane();
  const bool is_dense = output.plane == result_size && output.steps[1] == c.axes[2].output && output.steps[2] == 1;
  // A few large planes are better cut into bands.
  if (!correlate || !is_dense || planes < std::max(8, num_threads()) || size > 1 << 20) return false;
  const Layer layer(c);
  const int64_t margin = layer.margin(), most_unfinished = ceil_div(2048, result_size);
  parallel_for(planes, grain_of(planes, 3 * c.products()), [&](int64_t begin, int64_t end) {
    const float* const limit = output.data + end * result_size;
    for (int64_t index = begin, channel = begin % c.groups, finished = begin; index < end;) {
      const auto run = [&](const float* plane) {
        allow_interrupt(result_size * c.taps());
        (layer.*correlate)(plane, weight + channel * c.taps(), bias ? bias[channel] : 0,
                           output.data + index * result_size, limit);
      };
      if (index * size >= margin && (planes - 1 - index) * size >= margin) {
        run(input + index * size);
      } else {
        std::vector<float> framed(size + 2 * margin);
        std::copy_n(input + index * size, size, &framed[margin]);
        run(&framed[margin]);
      }
      ++index, channel = channel + 1 < c.groups ? channel + 1 : 0;
      if (index == end || channel == 0 || index - finished == most_unfinished) {
        output.finish(output.data + finished * result_size, index - finished, result_size, result_size);
        finished = index;
      }
    }
  });
  return true;
}

}  // namespace rushlight::RUSHLIGHT_ISA::depthwise_planes
