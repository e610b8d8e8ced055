// Convolution as matrix products whose left operand is never built: a strip reads it straight from the input, at the
// sum of a pixel's offset and a tap's. Vectors run across channels, so results are transposed on their way out.
#include <vector>

#include "kernels/convolution/channel_rows.h"
#include "kernels/convolution/convolution_methods.h"
#include "kernels/convolution/padded_plane.h"
#include "simd/transpose.h"

namespace rushlight::RUSHLIGHT_ISA::direct {
namespace {

constexpr int64_t kWidth = kPanelWidth<float>;
constexpr int64_t kBlockChannels = 64;

// Offsets that count through four dimensions: (image, d, h, w) for pixels, or (channel, d, h, w) for taps.
struct Lattice {
  int64_t sizes[4], steps[4];

  int64_t count() const { return sizes[0] * sizes[1] * sizes[2] * sizes[3]; }

  void list(int64_t first, int64_t count, int64_t* offsets) const {
    int64_t index[4];
    for (int d = 3; d >= 0; first /= sizes[d--]) index[d] = first % sizes[d];
    for (const int64_t* end = offsets + count; offsets < end; index[3] = 0) {
      const int64_t row = index[0] * steps[0] + index[1] * steps[1] + index[2] * steps[2], step = steps[3];
      const int64_t last = std::min(sizes[3], index[3] + (end - offsets));
      for (int64_t w = index[3]; w < last; ++w) *offsets++ = row + w * step;
      for (int d = 2; ++index[d] == sizes[d] && d > 0; --d) index[d] = 0;
    }
  }
};

// Work cut into units of (group, block of channels, chunk of rows). Neighbouring units share their packed panels.
struct Units {
  int64_t channels, rows, width, height, blocks, chunks, count;

  Units(int64_t groups, int64_t channels, int64_t rows, int64_t widest, int64_t tallest)
      : channels(channels), rows(rows), width(even_block(channels, widest, kWidth)), blocks(ceil_div(channels, width)) {
    const int64_t threads = in_parallel_region() ? 1 : num_threads();
    chunks = ceil_div(rows, tallest);
    while (groups * blocks * chunks % threads && groups * blocks * chunks < 8 * threads && rows > 48 * chunks) ++chunks;
    height = round_up(ceil_div(rows, chunks), rows > 48 * chunks ? 24 : kStripRows);
    chunks = ceil_div(rows, height);
    count = groups * blocks * chunks;
  }

  struct Unit {
    int64_t group, channel, width, row, height;
  };

  Unit operator[](int64_t index) const {
    const int64_t channel = index / chunks % blocks * width, row = index % chunks * height;
    return {index / chunks / blocks, channel, std::min(width, channels - channel), row, std::min(height, rows - row)};
  }
};

// The input, padded if need be, with the offsets at which pixels and taps find their elements.
class Source {
 public:
  Source(const Convolution& c, const float* input) : layout_(c.axes, false), copy_(copy_size(c)) {
    const bool copied = copy_size(c) > 0;
    const int64_t plane = copied ? padded_plane() : c.input_plane(), planes = c.batch * c.groups * c.inputs;
    const int64_t input_steps[3] = {c.axes[1].input * c.axes[2].input, c.axes[2].input, 1};
    data = copied ? copy_.data() : input;
    group_step = c.inputs * plane;
    pixels.sizes[0] = c.batch, pixels.steps[0] = c.groups * group_step;
    taps.sizes[0] = c.inputs, taps.steps[0] = plane;
    for (int d = 0; d < 3; ++d) {
      const int64_t step = copied ? layout_.steps[d] : input_steps[d];
      pixels.sizes[d + 1] = c.axes[d].output, pixels.steps[d + 1] = c.axes[d].stride * step;
      taps.sizes[d + 1] = c.axes[d].kernel, taps.steps[d + 1] = c.axes[d].dilation * step;
    }
    parallel_for(copied ? planes : 0, kStreamingGrain / plane + 1, [&](int64_t begin, int64_t end) {
      for (int64_t index = begin; index < end; ++index) {
        std::memset(&copy_[index * plane], 0, plane * sizeof(float));
        layout_.fill(input + index * c.input_plane(), &copy_[index * plane]);
      }
    });
  }

  const float* data;
  int64_t group_step;
  Lattice pixels, taps;

 private:
  // A strip reads the same place in many planes. Planes a large power of two apart would share a few cache sets.
  int64_t padded_plane() const { return layout_.size % 64 ? layout_.size : layout_.size + 16; }

  int64_t copy_size(const Convolution& c) const {
    const bool unpadded = c.axes[0].is_unpadded() && c.axes[1].is_unpadded() && c.axes[2].is_unpadded();
    const bool crowds_cache = c.input_plane() % 256 == 0 && c.inputs > 8;
    return unpadded && !crowds_cache ? 0 : c.batch * c.groups * c.inputs * padded_plane();
  }

  PaddedPlane layout_;
  Scratch<float> copy_;
};

// result[channel][row] = bias[channel] + sum of source[rows[row] + terms[k]] * factors[channel][k], for k in a range.
// With pixels for rows and taps for terms this is the convolution; the other way round it is the weight's gradient.
void multiply_gathered(const Convolution& c, const Source& source, const Lattice& rows, const Lattice& terms,
                       int64_t first_term, int64_t last_term, ChannelRows<const float> factors, const float* bias,
                       ChannelRows<float> result) {
  const int64_t total = last_term - first_term, depth = even_block(total, 384, 16);
  const int64_t widest = std::min(kBlockChannels, round_up(c.outputs, kWidth));
  // Panels that fit the cache are packed once for many short chunks. Others are packed anew for each, so it is long.
  const bool keeps_panels = total * widest * int64_t{sizeof(float)} <= l2_cache_bytes() * 5 / 8;
  const Units units(c.groups, c.outputs, rows.count(), widest, keeps_panels ? 96 : 600);

  parallel_for(units.count, grain_of(units.count, c.products()), [&](int64_t begin, int64_t end) {
    const int64_t kept = keeps_panels ? total : depth;
    Scratch<float> panels(kept * units.width), sums(units.height * units.width);
    Scratch<int64_t> row_offsets(units.height), term_offsets(kept);
    for (int64_t index = begin; index < end; ++index) {
      const Units::Unit unit = units[index];
      const int64_t channel = unit.group * c.outputs + unit.channel;
      const float* origin = source.data + unit.group * source.group_step;
      rows.list(unit.row, unit.height, row_offsets.data());

      for (int64_t done = 0; done < total; done += depth) {
        float* packed = &panels[keeps_panels ? done * units.width : 0];
        int64_t* offsets = &term_offsets[keeps_panels ? done : 0];
        Strip<float> strip;
        strip.depth = std::min(depth, total - done), strip.columns = unit.width, strip.a_offsets = offsets;
        strip.accumulate = done > 0, strip.bias = bias && done == 0 ? bias + channel : nullptr;
        strip.use_packed(packed);
        if (!keeps_panels || index == begin || unit.row == 0) {
          terms.list(first_term + done, strip.depth, offsets);
          factors.for_each_run(channel, first_term + done, strip.depth, [&](const float* run, int64_t k, int64_t n) {
            pack_panels<float>({run, 1, factors.plane}, n, unit.width, packed + k * kWidth, strip.b_panel_step);
          });
        }
        for (int64_t row = 0; row < unit.height; row += strip.rows) {
          strip.rows = next_strip_rows(unit.height - row);
          for (int i = 0; i < strip.rows; ++i) {
            strip.a[i] = origin + row_offsets[row + i];
            strip.c[i] = &sums[(row + i) * units.width];
          }
          multiply_strip(strip);
        }
      }
      result.store(sums.data(), units.width, channel, unit.width, unit.row, unit.height);
    }
  });
}

// Pairs each pixel in a chunk of the input with the output pixel that reads it through a given tap, if any does.
class Readers {
 public:
  explicit Readers(const Convolution& c) : axes_(c.axes) {
    for (int d = 0; d < 2; ++d) {
      const Axis& axis = axes_[d];
      readers_[d].assign(axis.kernel * axis.input, -1);
      for (int64_t tap = 0; tap < axis.kernel; ++tap) {
        for (int64_t output = 0; output < axis.output; ++output) {
          const int64_t input = output * axis.stride + tap * axis.dilation - axis.padding;
          if (input >= 0 && input < axis.input) readers_[d][tap * axis.input + input] = output;
        }
      }
    }
  }

  void select_chunk(int64_t first, int64_t count) {
    lines_.clear();
    for (int64_t done = 0; done < count;) {
      const int64_t line = (first + done) / axes_[2].input, w = (first + done) % axes_[2].input;
      const int64_t slice = line / axes_[1].input, length = std::min(axes_[2].input - w, count - done);
      lines_.push_back(
          {slice / axes_[0].input, slice % axes_[0].input, line % axes_[1].input, w, w + length, done - w});
      done += length;
    }
  }

  // Calls `visit(pixel of the chunk, pixel of the whole output)`.
  template <class Visit>
  void for_each_pair(int64_t tap, const Visit& visit) const {
    const Axis& across = axes_[2];
    const int64_t* depths = &readers_[0][tap / across.kernel / axes_[1].kernel * axes_[0].input];
    const int64_t* heights = &readers_[1][tap / across.kernel % axes_[1].kernel * axes_[1].input];
    const int64_t shift = tap % across.kernel * across.dilation - across.padding, stride = across.stride;
    const auto first_from = [=](int64_t w) {
      return w <= shift ? 0 : stride == 1 ? w - shift : ceil_div(w - shift, stride);
    };
    for (const Line& line : lines_) {
      if (depths[line.d] < 0 || heights[line.h] < 0) continue;
      const int64_t row = (line.image * axes_[0].output + depths[line.d]) * axes_[1].output + heights[line.h];
      for (int64_t o = first_from(line.begin); o < across.output && o * stride + shift < line.end; ++o) {
        visit(line.origin + o * stride + shift, row * across.output + o);
      }
    }
  }

 private:
  struct Line {
    int64_t image, d, h, begin, end, origin;
  };

  const Axis* axes_;
  std::vector<int64_t> readers_[2];
  std::vector<Line> lines_;
};

// Rearranges weight[output][input][tap] as panels [tap][output][input].
void pack_taps(const Convolution& c, const float* weight, int64_t depth, int64_t width, float* panels,
               int64_t tap_step) {
  const int64_t taps = c.taps();
  if (taps == 1) return pack_panels<float>({weight, c.inputs, 1}, depth, width, panels, depth * kWidth);
  for (int64_t k = 0; k < depth; ++k) {
    for (int64_t column = 0; column < width; column += kWidth) {
      const int64_t columns = std::min(kWidth, width - column);
      const float* from = weight + (k * c.inputs + column) * taps;
      float* to = panels + column * depth + k * kWidth;
      for (int64_t i = 0; i < columns * taps; i += 16) __builtin_prefetch(from + 2 * c.inputs * taps + i);
      if (const int64_t rest = columns % Floats::kLanes) {
        for (int64_t tap = 0; tap < taps; ++tap) Floats(0.0f).store(to + tap * tap_step + columns - rest);
      }
      transpose_copy(from, taps, to, tap_step, columns, taps);
    }
  }
}

}  // namespace

void forward(const Convolution& c, const float* input, const float* weight, const float* bias, float* output,
             Finish<float> finish) {
  const Source source(c, input);
  const int64_t channels = c.groups * c.outputs, terms = source.taps.count();
  multiply_gathered(c, source, source.pixels, source.taps, 0, terms, {weight, channels, terms}, bias,
                    {output, channels, c.output_plane(), finish});
}

void weight_gradient(const Convolution& c, const float* grad, const float* input, float* weight) {
  const Source source(c, input);
  const int64_t channels = c.groups * c.outputs, rows = source.taps.count(), pixels = source.pixels.count();
  // Threads share out the pixels if a copy of the result for each is small, and else the result.
  const int64_t threads = piece_count(pixels, std::max<int64_t>(grain_of(pixels, c.products()), 192));
  const int64_t layers = channels * rows * threads <= 1 << 17 ? threads : 1;
  add_layers(layers, channels * rows, weight, [&](int64_t layer, float* sums) {
    multiply_gathered(c, source, source.taps, source.pixels, pixels * layer / layers, pixels * (layer + 1) / layers,
                      {grad, channels, c.output_plane()}, nullptr, {sums, channels, rows});
  });
}

// One product for each tap, over just those pixels that it joins: nothing is spent on padding or between strides.
void input_gradient(const Convolution& c, const float* grad, const float* weight, float* input) {
  const int64_t channels = c.groups * c.outputs, plane = c.output_plane(), taps = c.taps();
  const PixelRows by_pixel(c.batch * plane, {grad, channels, plane});

  const int64_t room = l2_cache_bytes() * 5 / 8 / sizeof(float) / taps, depth = even_block(c.outputs, 256);
  const int64_t widest = std::clamp(room / depth, kWidth, kBlockChannels);
  const bool keeps_panels = depth == c.outputs;
  const Units units(c.groups, c.inputs, c.batch * c.input_plane(), widest, keeps_panels ? 384 : 768);
  const ChannelRows<float> result{input, c.groups * c.inputs, c.input_plane()};

  parallel_for(units.count, grain_of(units.count, c.products()), [&](int64_t begin, int64_t end) {
    const int64_t tap_step = depth * units.width + 16;
    Scratch<float> panels(taps * tap_step), sums(units.height * units.width);
    Readers readers(c);
    for (int64_t index = begin; index < end; ++index) {
      const Units::Unit unit = units[index];
      readers.select_chunk(unit.row, unit.height);
      std::memset(sums.data(), 0, unit.height * units.width * sizeof(float));

      for (int64_t done = 0; done < c.outputs; done += depth) {
        const int64_t channel = unit.group * c.outputs + done;
        Strip<float> strip;
        strip.depth = std::min(depth, c.outputs - done), strip.accumulate = true;
        strip.columns = round_up(unit.width, Floats::kLanes);
        if (!keeps_panels || index == begin || unit.row == 0) {
          const float* block = weight + (channel * c.inputs + unit.channel) * taps;
          pack_taps(c, block, strip.depth, unit.width, panels.data(), tap_step);
        }
        for (int64_t tap = 0; tap < taps; ++tap) {
          strip.use_packed(&panels[tap * tap_step]);
          strip.rows = 0;
          readers.for_each_pair(tap, [&](int64_t pixel, int64_t reader) {
            strip.a[strip.rows] = by_pixel[reader] + channel;
            strip.c[strip.rows] = &sums[pixel * units.width];
            if (++strip.rows == kStripRows) multiply_strip(strip), strip.rows = 0;
          });
          if (strip.rows) multiply_strip(strip);
        }
      }
      result.store(sums.data(), units.width, unit.group * c.inputs + unit.channel, unit.width, unit.row, unit.height);
    }
  });
}

}  // namespace rushlight::RUSHLIGHT_ISA::direct
