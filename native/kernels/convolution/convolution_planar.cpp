// Convolution with vectors along the image. Outputs are laid out with the row length of the padded input, so that each
// tap is one shift of the whole flattened plane. The few positions between rows are computed too, and dropped.
#include <array>
#include <vector>

#include "kernels/convolution/convolution_methods.h"
#include "kernels/convolution/padded_plane.h"

namespace rushlight::RUSHLIGHT_ISA::planar {
namespace {

constexpr int kLanes = Floats::kLanes;
constexpr int kBlockVectors = 4, kBlockChannels = kVectorRegisters == 32 ? 6 : 3, kBlockTaps = 9;

// The output is cut along its outermost axis, into bands whose input stays in the cache.
struct Bands {
  int axis;
  int64_t length, count;

  explicit Bands(const Convolution& c) : axis(c.axes[0].output > 1 ? 0 : c.axes[1].output > 1 ? 1 : 2) {
    const Axis& cut = c.axes[axis];
    int64_t slice = c.inputs * cut.stride;
    for (int d = 0; d < 3; ++d) slice *= d == axis ? 1 : c.axes[d].reach();
    const int64_t overlap = (cut.kernel - 1) * cut.dilation / cut.stride, room = c.inputs == 1 ? 4096 : 32768;
    length = even_block(cut.output, std::max({room / slice, 4 * overlap, int64_t{axis == 2 ? 256 : 1}}));
    count = ceil_div(cut.output, length);
  }
};

Convolution band_of(Convolution c, const Bands& bands, int64_t index) {
  Axis& cut = c.axes[bands.axis];
  cut.padding -= index * bands.length * cut.stride;
  cut.output = std::min(bands.length, cut.output - index * bands.length);
  return c;
}

// The working memory and offsets of one band, which serve every image and group in turn.
struct Band {
  struct Row {
    int64_t flat, result;
  };

  Convolution c;
  PaddedPlane layout;
  int64_t span;  // The flattened output, in whole blocks of vectors.
  Scratch<float> padded;
  std::vector<int64_t> offsets;  // For each input channel and tap.
  std::vector<Row> rows;

  Band(const Convolution& whole, const Bands& bands, int64_t index, const int64_t* result_steps)
      : c(band_of(whole, bands, index)),
        layout(c.axes, true),
        span(round_up(
            (c.axes[0].output - 1) * layout.steps[0] + (c.axes[1].output - 1) * layout.steps[1] + c.axes[2].output,
            kBlockVectors * kLanes)),
        padded(padded_size()) {
    std::memset(padded.data(), 0, padded_size() * sizeof(float));
    offsets = layout.term_offsets(c.axes, c.inputs);
    const int64_t start = index * bands.length * result_steps[bands.axis];
    for (int64_t d = 0; d < c.axes[0].output; ++d) {
      for (int64_t h = 0; h < c.axes[1].output; ++h) {
        rows.push_back({d * layout.steps[0] + h * layout.steps[1], start + d * result_steps[0] + h * result_steps[1]});
      }
    }
  }

  int64_t padded_size() const { return c.inputs * layout.size + kBlockVectors * kLanes; }

  void fill(const float* planes) {
    for (int64_t i = 0; i < c.inputs; ++i) layout.fill(planes + i * c.input_plane(), &padded[i * layout.size]);
  }
};

// Splits units [begin, end), numbered as (band, image, group), by band. Calls `body(band, first, last)`.
template <class Body>
void for_each_band(const Convolution& c, const Bands& bands, const int64_t* steps, int64_t begin, int64_t end,
                   const Body& body) {
  const int64_t stacks = c.batch * c.groups;
  for (int64_t index = begin / stacks; index * stacks < end; ++index) {
    Band band(c, bands, index, steps);
    body(band, std::max<int64_t>(begin - index * stacks, 0), std::min(end - index * stacks, stacks));
  }
}

// Copying in and out makes each element cost far more than its multiply-adds alone.
double cost_of(const Convolution& c) {
  return 2 * c.products() +
         16.0 * c.batch * c.groups * (c.inputs * c.input_plane() + c.outputs * c.output_plane() + 64);
}

template <int Channels>
void correlate(const Band& band, const float* weight, const float* bias, float* flat) {
  const int64_t depth = band.offsets.size(), span = band.span;
  const int64_t* offsets = band.offsets.data();
  const float* padded = band.padded.data();
  for (int64_t position = 0; position < span; position += kBlockVectors * kLanes) {
    if (depth > 1024) allow_interrupt(depth * kBlockVectors * kLanes);  // Such a filter's band is long too.
    Floats sums[Channels][kBlockVectors];
    RUSHLIGHT_UNROLL
    for (int i = 0; i < Channels; ++i) {
      RUSHLIGHT_UNROLL
      for (int j = 0; j < kBlockVectors; ++j) sums[i][j] = bias ? bias[i] : 0.0f;
    }
    for (int64_t k = 0; k < depth; ++k) {
      const float* shifted = padded + position + offsets[k];
      Floats factors[Channels];
      RUSHLIGHT_UNROLL
      for (int i = 0; i < Channels; ++i) factors[i] = weight[i * depth + k];
      RUSHLIGHT_UNROLL
      for (int j = 0; j < kBlockVectors; ++j) {
        const Floats values = Floats::load(shifted + j * kLanes);
        RUSHLIGHT_UNROLL
        for (int i = 0; i < Channels; ++i) sums[i][j] = fma(factors[i], values, sums[i][j]);
      }
    }
    RUSHLIGHT_UNROLL
    for (int i = 0; i < Channels; ++i) {
      RUSHLIGHT_UNROLL
      for (int j = 0; j < kBlockVectors; ++j) sums[i][j].store(flat + i * span + position + j * kLanes);
    }
  }
}

constexpr auto kCorrelations = []<int... I>(std::integer_sequence<int, I...>) {
  return std::array{correlate<I + 1>...};
}(std::make_integer_sequence<int, kBlockChannels>());

void store_rows(const Band& band, const float* flat, float* plane, int64_t step) {
  const int64_t width = band.c.axes[2].output;
  if (step == 1) {
    for (const Band::Row& row : band.rows) copy_row(flat + row.flat, plane + row.result, width);
    return;
  }
  for (const Band::Row& row : band.rows) {
    const float* from = flat + row.flat;
    float* to = plane + row.result;
    int64_t w = 0;
    // The elements in between are written back as they were. The last vector stops short of the next band's.
    for (; step == 2 && w + kLanes <= width; w += kLanes) {
      const Floats values = Floats::load(from + w);
      float *low = to + 2 * w, *high = low + kLanes - 1;
      const Floats old_low = Floats::load(low), old_high = Floats::load(high);
      shuffle(values, old_low, [](int i) { return i % 2 ? kLanes + i : i / 2; }).store(low);
      shuffle(values, old_high, [](int i) { return i % 2 ? (kLanes + i) / 2 : kLanes + i; }).store(high);
    }
    for (; w < width; ++w) to[w * step] = from[w];
  }
}

// Adds to each weight the dot product of `flat` with the input as that weight's tap sees it. `is_output` masks the
// positions between rows: their gradient is zero, but the input there may be infinite.
void add_tap_products(const Band& band, const float* flat, const int32_t* is_output, float* weight) {
  const int64_t depth = band.offsets.size();
  for (int64_t first = 0; first < depth; first += kBlockTaps) {
    allow_interrupt(kBlockTaps * band.span);
    const int taps = std::min<int64_t>(kBlockTaps, depth - first);
    const float* shifted[kBlockTaps];
    Floats sums[kBlockTaps];
    RUSHLIGHT_UNROLL
    for (int k = 0; k < kBlockTaps; ++k) {
      shifted[k] = &band.padded[band.offsets[first + std::min(k, taps - 1)]];
      sums[k] = 0.0f;
    }
    for (int64_t position = 0; position < band.span; position += kLanes) {
      const Floats grad = Floats::load(flat + position);
      const auto mask = Vec<int32_t>::load(is_output + position);
      RUSHLIGHT_UNROLL
      for (int k = 0; k < kBlockTaps; ++k) {
        sums[k] = fma(grad, bit_cast<float>(mask & bit_cast<int32_t>(Floats::load(shifted[k] + position))), sums[k]);
      }
    }
    RUSHLIGHT_UNROLL
    for (int k = 0; k < kBlockTaps; ++k) {
      if (k < taps) weight[first + k] += reduce_add(sums[k]);
    }
  }
}

}  // namespace

void forward(const Convolution& c, const float* input, const float* weight, const float* bias, const Planes& output) {
  if (depthwise_planes::forward(c, input, weight, bias, output)) return;
  const Bands bands(c);
  const int64_t units = bands.count * c.batch * c.groups, depth = c.inputs * c.taps();
  const int64_t block = even_block(c.outputs, kBlockChannels);
  parallel_for(units, grain_of(units, cost_of(c)), [&](int64_t begin, int64_t end) {
    for_each_band(c, bands, output.steps, begin, end, [&](Band& band, int64_t first, int64_t last) {
      Scratch<float> flat(block * band.span);
      for (int64_t stack = first, group = first % c.groups; stack < last; ++stack) {
        band.fill(input + stack * c.inputs * c.input_plane());
        for (int64_t done = 0; done < c.outputs; done += block) {
          const int64_t channel = group * c.outputs + done, channels = std::min(block, c.outputs - done);
          allow_interrupt(channels * depth * band.span);
          kCorrelations[channels - 1](band, weight + channel * depth, bias ? bias + channel : nullptr, flat.data());
          for (int64_t i = 0; i < channels; ++i) {
            float* plane = output.data + (stack * c.outputs + done + i) * output.plane;
            store_rows(band, &flat[i * band.span], plane, output.steps[2]);
            output.finish(plane + band.rows[0].result, 1, band.c.output_plane(), output.plane);
          }
        }
        if (++group == c.groups) group = 0;
      }
    });
  });
}

void weight_gradient(const Convolution& c, const float* grad, const float* input, float* weight) {
  const Bands bands(c);
  const int64_t units = bands.count * c.batch * c.groups, depth = c.inputs * c.taps();
  const int64_t layers = piece_count(units, grain_of(units, cost_of(c))), size = c.groups * c.outputs * depth;
  const int64_t steps[3] = {c.axes[1].output * c.axes[2].output, c.axes[2].output, 1};
  add_layers(layers, size, weight, [&](int64_t layer, float* sums) {
    std::fill_n(sums, size, 0.0f);
    const int64_t begin = units * layer / layers, end = units * (layer + 1) / layers;
    for_each_band(c, bands, steps, begin, end, [&](Band& band, int64_t first, int64_t last) {
      const int64_t width = band.c.axes[2].output;
      std::vector<float> flat(band.span);
      std::vector<int32_t> is_output(band.span);
      for (const Band::Row& row : band.rows) std::fill_n(&is_output[row.flat], width, -1);
      for (int64_t stack = first; stack < last; ++stack) {
        band.fill(input + stack * c.inputs * c.input_plane());
        for (int64_t i = 0; i < c.outputs; ++i) {
          const float* plane = grad + (stack * c.outputs + i) * c.output_plane();
          for (const Band::Row& row : band.rows) copy_row(plane + row.result, &flat[row.flat], width);
          add_tap_products(band, flat.data(), is_output.data(), sums + (stack % c.groups * c.outputs + i) * depth);
        }
      }
    });
  });
}

}  // namespace rushlight::RUSHLIGHT_ISA::planar
