// Winograd's minimal filtering, F(2x2, 3x3). A 4x4 patch of the input and a 3x3 filter are each taken to 16 points,
// where the 2x2 tile of outputs costs 16 products instead of 36. Over all channels that is 16 matrix products.
//
// Larger tiles would save more, but this one only adds and halves: it rounds about as little as the plain sum, and
// lets no output depend on an input outside its window.
#include <array>
#include <atomic>
#include <vector>

#include "kernels/convolution/channel_rows.h"
#include "kernels/convolution/convolution_methods.h"

namespace rushlight::RUSHLIGHT_ISA::winograd {
namespace {

constexpr int kLanes = Floats::kLanes, kPoints = 16, kTaps = 9;
constexpr int64_t kWidth = kPanelWidth<float>;

// The transforms along one axis. The weight's gradient uses the transposes of those for filters and for tiles.

template <size_t N>
using Line = std::array<Floats, N>;

constexpr auto kFromPatch = [](Line<4> x) __attribute__((always_inline)) {
  return Line<4>{x[0] - x[2], x[1] + x[2], x[2] - x[1], x[3] - x[1]};
};
constexpr auto kFromFilter = [](Line<3> w) __attribute__((always_inline)) {
  const Floats ends = (w[0] + w[2]) * 0.5f;
  return Line<4>{w[0], fma(w[1], Floats(0.5f), ends), fma(w[1], Floats(-0.5f), ends), w[2]};
};
constexpr auto kToFilter = [](Line<4> p) __attribute__((always_inline)) {
  const Floats middle = (p[1] + p[2]) * 0.5f;
  return Line<3>{p[0] + middle, (p[1] - p[2]) * 0.5f, middle + p[3]};
};
constexpr auto kFromTile = [](Line<2> y)
                               __attribute__((always_inline)) { return Line<4>{y[0], y[0] + y[1], y[0] - y[1], y[1]}; };
constexpr auto kToTile = [](Line<4> p)
                             __attribute__((always_inline)) { return Line<2>{p[0] + p[1] + p[2], p[1] - p[2] + p[3]}; };

// Applies `along` to both axes of a square: `load(index)` gives its elements, and `store(index, value)` takes results.
template <int From, int To, class Along, class Load, class Store>
RUSHLIGHT_INLINE void transform(Along along, const Load& load, const Store& store) {
  Line<To> rows[From];
  Line<From> line;
  RUSHLIGHT_UNROLL
  for (int i = 0; i < From; ++i) {
    RUSHLIGHT_UNROLL
    for (int j = 0; j < From; ++j) line[j] = load(i * From + j);
    rows[i] = along(line);
  }
  RUSHLIGHT_UNROLL
  for (int j = 0; j < To; ++j) {
    RUSHLIGHT_UNROLL
    for (int i = 0; i < From; ++i) line[i] = rows[i][j];
    const Line<To> column = along(line);
    RUSHLIGHT_UNROLL
    for (int i = 0; i < To; ++i) store(i * To + j, column[i]);
  }
}

// Gathers, from all threads, what shows that the plain sum must be used after all.
class Doubts {
 public:
  // Random weights have a faint tap once in millions. More mean that filters are meant to ignore some of their window.
  explicit Doubts(const Convolution& c) : faint_taps_allowed_(c.inputs * c.outputs >> 15) {}

  // For results that are not finite. Differences of infinities make NaNs where the plain sum would have none.
  RUSHLIGHT_INLINE static Floats watch(Floats seen, Floats value) { return fma(value, Floats(0.0f), seen); }
  void report(Floats seen) {
    if (any(seen != seen)) are_raised_ = true;
  }

  // For taps that vanish beside the largest of their filter. Each lane holds one filter.
  RUSHLIGHT_INLINE void inspect(const Floats* taps) {
    Floats least = abs(taps[0]), most = least;
    RUSHLIGHT_UNROLL
    for (int i = 1; i < kTaps; ++i) least = min(abs(taps[i]), least), most = max(abs(taps[i]), most);
    if (const Floats limit = most * 0x1p-24f; any(least < limit)) [[unlikely]]
      count_faint(taps, limit);
  }

  explicit operator bool() const { return are_raised_.load(std::memory_order_relaxed); }

 private:
  __attribute__((noinline)) void count_faint(const Floats* taps, Floats limit) {
    Vec<int32_t> count = 0;
    for (int i = 0; i < kTaps; ++i) count -= abs(taps[i]) < limit;
    if (!*this && (faint_taps_allowed_ -= reduce_add(count)) < 0) are_raised_ = true;
  }

  std::atomic<int64_t> faint_taps_allowed_;
  std::atomic<bool> are_raised_ = false;
};

// The 2x2 tiles that cover the output, numbered through all images.
struct Tiling {
  Axis down, across;
  int64_t rows, columns, count;

  explicit Tiling(const Convolution& c)
      : down(c.axes[1]),
        across(c.axes[2]),
        rows(ceil_div(down.output, 2)),
        columns(ceil_div(across.output, 2)),
        count(c.batch * rows * columns) {}

  // Calls `body(index, pixels)` for `count` tiles, with the rows of `images` in each tile's square: its patch of the
  // input for a `Side` of 4, and its outputs for 2. Pixels beyond the edge are `outside`.
  template <int Side, class Body>
  RUSHLIGHT_INLINE void for_each(int64_t first, int64_t count, const PixelRows& images, float* outside,
                                 const Body& body) const {
    const uint64_t height = Side == 4 ? down.input : down.output, width = Side == 4 ? across.input : across.output;
    const int64_t top = Side == 4 ? -down.padding : 0, left = Side == 4 ? -across.padding : 0;
    int64_t image = first / columns / rows, row = first / columns % rows, column = first % columns;
    for (int64_t index = 0; index < count; ++index) {
      float* pixels[Side * Side];
      RUSHLIGHT_UNROLL
      for (int i = 0; i < Side * Side; ++i) {
        const uint64_t h = top + 2 * row + i / Side, w = left + 2 * column + i % Side;
        pixels[i] = h < height && w < width ? images[(image * height + h) * width + w] : outside;
      }
      body(index, pixels);
      if (++column < columns) continue;
      column = 0;
      if (++row == rows) row = 0, ++image;
    }
  }
};

// A matrix for each of the 16 points. Its columns may be cut into layers, each of which is then read in order.
struct Points {
  int64_t row_step, point_step;
  Scratch<float> data;

  Points(int64_t rows, int64_t row_step, int64_t layers = 1)
      : row_step(row_step), point_step(spread_step(rows * row_step)), data(layers * kPoints * point_step) {}

  float* at(int point, int64_t row = 0, int64_t layer = 0) const {
    return &data[(layer * kPoints + point) * point_step + row * row_step];
  }
};

// Fills `count` rows of `points` from `row` on, as [tile][channel], from the patches of the tiles from `first` on.
void transform_patches(const Tiling& tiling, const PixelRows& input, int64_t channels, int64_t first, int64_t count,
                       const Points& points, int64_t row) {
  std::vector<float> zeros(round_up(channels, kLanes));
  const int64_t step = points.point_step;
  tiling.for_each<4>(first, count, input, zeros.data(), [&](int64_t index, float* const* pixels) {
    for (int64_t layer = 0, i = 0; i < channels; ++layer) {
      float* to = points.at(0, row + index, layer);
      for (const int64_t end = std::min(i + points.row_step, channels); i < end; i += kLanes, to += kLanes) {
        transform<4, 4>(
            kFromPatch, [&](int at) { return Floats::load(pixels[at] + i); },
            [&](int point, Floats value) { value.store(to + point * step); });
      }
    }
  });
}

// Multiplies `rows` rows of A, which are `a_row_step` apart, by the B that `strip` holds.
void run_strips(Strip<float>& strip, int64_t rows, const float* a, int64_t a_row_step, float* c, int64_t c_row_step) {
  for (int64_t row = 0; row < rows; row += strip.rows) {
    strip.rows = next_strip_rows(rows - row);
    for (int i = 0; i < kStripRows; ++i)
      strip.a[i] = a + (row + i) * a_row_step, strip.c[i] = c + (row + i) * c_row_step;
    multiply_strip(strip);
  }
}

// The filters, cut into blocks of `depth` input channels by `width` output channels.
struct Filters {
  static constexpr int64_t kWidest = 64;

  const float* weight;
  int64_t inputs, outputs;
  bool transposed;  // The weight is [input][output][tap], with its taps in reverse.
  int64_t depth = even_block(inputs, l2_cache_bytes() >= 512 << 10 ? 128 : 64, 16);
  int64_t width = even_block(outputs, depth <= 64 ? kWidest : std::max<int64_t>(kWidth, 32), kWidth);
  int64_t layers = ceil_div(inputs, depth), blocks = ceil_div(outputs, width);
  int64_t point_step = spread_step(depth * width), block_size = kPoints * point_step;

  int64_t depth_of(int64_t layer) const { return std::min(depth, inputs - layer * depth); }
  int64_t width_of(int64_t block) const { return std::min(width, outputs - block * width); }

  // Fetches a block's weights during the products of another with `tiles` tiles.
  Lookahead lookahead(int64_t block, int64_t layer, int64_t tiles) const {
    const int64_t panels = kPoints * ceil_div(tiles, kStripRows) * (width / kWidth);
    const auto rows_of = [&](int64_t row, int64_t rows, int64_t column, int64_t columns, int64_t stride) {
      return Lookahead(weight + (row * stride + column) * kTaps, rows, columns * kTaps, stride * kTaps, panels, depth);
    };
    return transposed ? rows_of(layer * depth, depth_of(layer), block * width, width_of(block), outputs)
                      : rows_of(block * width, width_of(block), layer * depth, depth_of(layer), inputs);
  }

  // Writes packed panels for each point.
  void transform_block(int64_t block, int64_t layer, float* panels, Doubts& doubts) const {
    constexpr int64_t kBatch = 16;
    const int64_t rows = depth_of(layer), step = point_step;
    Floats taps[kBatch * kTaps];
    const auto transform_some = [&](int64_t row, int64_t column) {
      const int64_t count = std::min(kBatch, rows - row), lanes = std::min<int64_t>(kLanes, width_of(block) - column);
      const int64_t input = layer * depth + row, output = block * width + column;
      if (lanes < kLanes) std::fill_n(taps, count * kTaps, Floats(0.0f));
      float* gathered = reinterpret_cast<float*>(taps);
      if (transposed) {
        for (int64_t k = 0; k < count; ++k) {
          const float* from = weight + ((input + k) * outputs + output) * kTaps;
          for (int i = 0; i < kLanes * kTaps; i += 16) __builtin_prefetch(from + kBatch * outputs * kTaps + i);
          transpose_copy(from, kTaps, gathered + (k * kTaps + kTaps - 1) * kLanes, -kLanes, lanes, kTaps);
        }
      } else {
        transpose_copy(weight + (output * inputs + input) * kTaps, inputs * kTaps, gathered, kLanes, lanes,
                       count * kTaps);
      }
      float* to = panels + column / kWidth * rows * kWidth + row * kWidth + column % kWidth;
      for (int64_t k = 0; k < count; ++k, to += kWidth) {
        doubts.inspect(&taps[k * kTaps]);
        transform<3, 4>(
            kFromFilter, [&](int tap) { return taps[k * kTaps + tap]; },
            [&](int point, Floats value) { value.store(to + point * step); });
      }
    };
    for (int64_t row = 0; row < rows; row += kBatch) {
      for (int64_t column = 0; column < width_of(block); column += kLanes) transform_some(row, column);
    }
  }
};

// Of the transformed patches and filters, the smaller is made whole and shared, and the larger a block at a time.
class Correlation {
 public:
  Correlation(const Convolution& c, const float* input, const Filters& filters, const float* bias, Doubts& doubts)
      : tiling_(c),
        filters_(filters),
        bias_(bias),
        products_(c.products() / 2),
        input_(c.batch * c.input_plane(), {input, c.inputs, c.input_plane()}),
        output_(c.batch * c.output_plane(), c.outputs),
        doubts_(doubts) {}

  // `panels` holds all blocks of the filters, or is null.
  void run(const float* panels, ChannelRows<float> result) {
    panels ? share_filters(panels) : share_patches();
    output_.copy_to(result);
  }

 private:
  void share_filters(const float* panels) {
    const Filters& f = filters_;
    const int64_t units = ceil_div(tiling_.count, kStripRows);
    parallel_for(units, grain_of(units, products_), [&](int64_t begin, int64_t end) {
      const int64_t last = std::min(end * kStripRows, tiling_.count);
      const int64_t height = even_block(last - begin * kStripRows, f.inputs * f.outputs > 4096 ? 48 : 24, kStripRows);
      const Points patches(height, f.depth, f.layers), sums(height, f.width);
      for (int64_t first = begin * kStripRows; first < last; first += height) {
        const int64_t tiles = std::min(height, last - first);
        transform_patches(tiling_, input_, f.inputs, first, tiles, patches, 0);
        for (int64_t block = 0; block < f.blocks; ++block) {
          for (int64_t layer = 0; layer < f.layers; ++layer) {
            multiply(patches, tiles, &panels[(block * f.layers + layer) * f.block_size], block, layer, sums);
          }
          store_tiles(sums, first, tiles, block);
        }
      }
    });
  }

  void share_patches() {
    const Filters& f = filters_;
    const Points patches(tiling_.count, f.depth, f.layers);
    parallel_for(tiling_.count, kStreamingGrain / kPoints / f.inputs + 1, [&](int64_t begin, int64_t end) {
      transform_patches(tiling_, input_, f.inputs, begin, end - begin, patches, begin);
    });
    parallel_for(f.blocks, grain_of(f.blocks, products_), [&](int64_t begin, int64_t end) {
      Scratch<float> panels(f.block_size);
      const Points sums(tiling_.count, f.width);
      for (int64_t block = begin; block < end; ++block) {
        for (int64_t layer = 0; layer < f.layers; ++layer) {
          f.transform_block(block, layer, panels.data(), doubts_);
          if (doubts_) return;
          const bool is_last = layer + 1 == f.layers;
          multiply(patches, tiling_.count, panels.data(), block, layer, sums,
                   is_last && block + 1 == end ? Lookahead()
                                               : f.lookahead(block + is_last, is_last ? 0 : layer + 1, tiling_.count));
        }
        store_tiles(sums, 0, tiling_.count, block);
      }
    });
  }

  void multiply(const Points& patches, int64_t tiles, const float* panels, int64_t block, int64_t layer,
                const Points& sums, Lookahead ahead = {}) const {
    Strip<float> strip;
    strip.ahead = &ahead;
    strip.depth = filters_.depth_of(layer), strip.columns = round_up(filters_.width_of(block), kLanes);
    strip.accumulate = layer > 0;
    for (int point = 0; point < kPoints; ++point) {
      strip.use_packed(panels + point * filters_.point_step);
      run_strips(strip, tiles, patches.at(point, 0, layer), patches.row_step, sums.at(point), sums.row_step);
    }
  }

  void store_tiles(const Points& sums, int64_t first, int64_t tiles, int64_t block) {
    const int64_t channel = block * filters_.width, width = filters_.width_of(block), step = sums.point_step;
    Scratch<float> unused(channel + filters_.width);
    float bias[Filters::kWidest] = {};
    if (bias_) std::copy_n(bias_ + channel, width, bias);
    Floats seen = 0.0f;
    tiling_.for_each<2>(first, tiles, output_, unused.data(), [&](int64_t index, float* const* pixels) {
      const float* from = sums.at(0, index);
      for (int64_t i = 0; i < width; i += kLanes) {
        transform<4, 2>(
            kToTile, [&](int point) { return Floats::load(from + point * step + i); },
            [&](int at, Floats value) {
              seen = Doubts::watch(seen, value);
              (value + Floats::load(bias + i)).store(pixels[at] + channel + i);
            });
      }
    });
    doubts_.report(seen);
  }

  const Tiling tiling_;
  const Filters filters_;
  const float* bias_;
  const double products_;
  const PixelRows input_, output_;
  Doubts& doubts_;
};

// Calls `body(part, first image)` for parts of images [begin, end) with about `tiles` tiles, which stay in the cache.
template <class Body>
void for_each_part(Convolution c, int64_t begin, int64_t end, int64_t tiles, const Body& body) {
  const int64_t images = even_block(end - begin, ceil_div(tiles * c.batch, Tiling(c).count));
  for (int64_t first = begin; first < end; first += images) {
    c.batch = std::min(images, end - first);
    body(c, first);
  }
}

bool correlate(const Convolution& c, const float* input, const Filters& f, const float* bias, float* output,
               Finish<float> finish) {
  if (!is_harmless(c, input, f.weight, f.transposed)) return false;
  Doubts doubts(c);
  const auto run = [&](const Convolution& part, int64_t first, const float* panels) {
    Correlation(part, input + first * c.inputs * c.input_plane(), f, bias, doubts)
        .run(panels, {output + first * c.outputs * c.output_plane(), c.outputs, c.output_plane(), finish});
  };
  if (Tiling(c).count <= c.outputs) {
    run(c, 0, nullptr);
    return !doubts;
  }
  Scratch<float> panels(f.blocks * f.layers * f.block_size);
  parallel_for(f.blocks * f.layers, 2 * kStreamingGrain / f.block_size + 1, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end && !doubts; ++i) {
      f.transform_block(i / f.layers, i % f.layers, &panels[i * f.block_size], doubts);
    }
  });
  if (doubts) return false;
  const auto run_images = [&](int64_t begin, int64_t end) {
    for_each_part(c, begin, end, 128, [&](const Convolution& part, int64_t first) { run(part, first, panels.data()); });
  };
  // Whole images go to each thread as far as they divide evenly. The rest are shared by all threads.
  const int64_t whole = c.batch - c.batch % num_threads();
  parallel_for(whole, grain_of(c.batch, c.products()), run_images);
  run_images(whole, c.batch);
  return !doubts;
}

// Sums over tiles the products of each patch with its tile's gradient, and takes the sums back to filters.
class FilterSums {
 public:
  FilterSums(const Convolution& c, const float* grad, const float* input, Doubts& doubts)
      : c_(c),
        tiling_(c),
        input_(c.batch * c.input_plane(), {input, c.inputs, c.input_plane()}),
        grad_(c.batch * c.output_plane(), {grad, c.outputs, c.output_plane()}),
        doubts_(doubts) {}

  void run(float* weight, bool accumulate) {
    const int64_t depth = even_block(tiling_.count, c_.inputs * c_.outputs > 16384 ? 256 : 128);
    const Points patches(depth, spread_step(c_.inputs)), panels(depth, round_up(c_.outputs, kWidth));
    for (int64_t first = 0; first < tiling_.count; first += depth) {
      const int64_t tiles = std::min(depth, tiling_.count - first);
      parallel_for(tiles, kStreamingGrain / kPoints / (c_.inputs + c_.outputs) + 1, [&](int64_t begin, int64_t end) {
        transform_patches(tiling_, input_, c_.inputs, first + begin, end - begin, patches, begin);
        transform_tiles(first, begin, end, tiles, panels);
      });
      multiply(patches, panels, tiles, weight, accumulate || first > 0);
    }
  }

 private:
  void transform_tiles(int64_t first, int64_t begin, int64_t end, int64_t tiles, const Points& panels) const {
    std::vector<float> zeros(round_up(c_.outputs, kLanes));
    const int64_t step = panels.point_step;
    tiling_.for_each<2>(first + begin, end - begin, grad_, zeros.data(), [&](int64_t index, float* const* pixels) {
      for (uint64_t i = 0; i < zeros.size(); i += kLanes) {
        float* to = panels.at(0) + (i / kWidth * tiles + begin + index) * kWidth + i % kWidth;
        transform<2, 4>(
            kFromTile, [&](int at) { return Floats::load(pixels[at] + i); },
            [&](int point, Floats value) { value.store(to + point * step); });
      }
    });
  }

  void multiply(const Points& patches, const Points& panels, int64_t tiles, float* weight, bool accumulate) const {
    const int64_t height = even_block(c_.inputs, 96, kStripRows), width = std::max<int64_t>(kWidth, 32);
    const int64_t chunks = ceil_div(c_.inputs, height), units = chunks * ceil_div(c_.outputs, width);
    parallel_for(units, grain_of(units, 16.0 * tiles * c_.inputs * c_.outputs), [&](int64_t begin, int64_t end) {
      const Points sums(height, width);
      for (int64_t unit = begin; unit < end; ++unit) {
        const int64_t input = unit % chunks * height, rows = std::min(height, c_.inputs - input);
        const int64_t output = unit / chunks * width, columns = std::min(width, c_.outputs - output);
        Strip<float> strip;
        strip.depth = tiles, strip.columns = round_up(columns, kLanes), strip.a_step = patches.row_step;
        for (int point = 0; point < kPoints; ++point) {
          strip.use_packed(panels.at(point) + output * tiles);
          run_strips(strip, rows, patches.at(point) + input, 1, sums.at(point), width);
        }
        store_filters(sums, rows, columns, weight + (output * c_.inputs + input) * kTaps, accumulate);
      }
    });
  }

  void store_filters(const Points& sums, int64_t rows, int64_t columns, float* weight, bool accumulate) const {
    const int64_t step = sums.point_step, filter_step = c_.inputs * kTaps;
    Scratch<Floats> taps(rows * kTaps);
    float* by_tap = reinterpret_cast<float*>(taps.data());
    Floats seen = 0.0f;
    for (int64_t column = 0; column < columns; column += kLanes, weight += kLanes * filter_step) {
      const int64_t lanes = std::min<int64_t>(kLanes, columns - column);
      if (accumulate) transpose_copy(weight, filter_step, by_tap, kLanes, lanes, rows * kTaps);
      for (int64_t row = 0; row < rows; ++row) {
        const float* from = sums.at(0, row) + column;
        Floats* to = &taps[row * kTaps];
        Floats total = 0.0f;
        transform<4, 3>(
            kToFilter, [&](int point) { return Floats::load(from + point * step); },
            [&](int tap, Floats value) { total += value, to[tap] = accumulate ? to[tap] + value : value; });
        seen = Doubts::watch(seen, total);
      }
      transpose_copy_by_columns(by_tap, kLanes, weight, filter_step, rows * kTaps, lanes);
    }
    doubts_.report(seen);
  }

  const Convolution c_;
  const Tiling tiling_;
  const PixelRows input_, grad_;
  Doubts& doubts_;
};

// Whether it applies, and is cheaper than `plain` products for each pair of channels. The constants were measured.
bool pays(const Convolution& c, double plain) {
  const auto fits = [](const Axis& axis) { return axis.kernel == 3 && axis.stride == 1 && axis.dilation == 1; };
  const Axis& depth = c.axes[0];
  if (c.groups > 1 || !fits(c.axes[1]) || !fits(c.axes[2])) return false;
  if (depth.kernel > 1 || depth.input > 1 || depth.output > 1 || depth.padding != 0) return false;
  const double transforms = 0.75 * kLanes / c.inputs + 0.75 * kLanes / c.outputs;
  return kPoints * (Tiling(c).count * (1 + transforms) + 1.25 * kLanes) < plain;
}

}  // namespace

bool forward(const Convolution& c, const float* input, const float* weight, const float* bias, float* output,
             Finish<float> finish) {
  if (c.groups == 1) {
    return pays(c, 1.0 * kTaps * c.batch * c.output_plane()) &&
           correlate(c, input, {weight, c.inputs, c.outputs, false}, bias, output, finish);
  }
  // Each group of each image is a convolution of its own.
  Convolution single = c;
  single.batch = single.groups = 1;
  if (!pays(single, 1.0 * kTaps * c.output_plane())) return false;
  std::atomic<bool> holds = true;
  share_out(c.batch * c.groups, c.products(), [&](int64_t index) {
    const int64_t channel = index % c.groups * c.outputs;
    const Filters filters{weight + channel * c.inputs * kTaps, c.inputs, c.outputs, false};
    if (holds && !correlate(single, input + index * c.inputs * c.input_plane(), filters,
                            bias ? bias + channel : nullptr, output + index * c.outputs * c.output_plane(), finish)) {
      holds = false;
    }
  });
  return holds;
}

bool input_gradient(const Convolution& c, const float* grad, const float* weight, float* input) {
  Convolution reversed = c;
  std::swap(reversed.inputs, reversed.outputs);
  // The direct method skips the taps that fall on padding.
  double plain = c.batch;
  for (Axis* axis : {&reversed.axes[1], &reversed.axes[2]}) {
    plain *= 3 * axis->output - 2 * axis->padding;
    std::swap(axis->input, axis->output);
    axis->padding = 2 - axis->padding;
  }
  return pays(reversed, plain) && correlate(reversed, grad, {weight, c.outputs, c.inputs, true}, nullptr, input, {});
}

bool weight_gradient(const Convolution& c, const float* grad, const float* input, float* weight) {
  if (!pays(c, 1.0 * kTaps * c.batch * c.output_plane()) || !is_harmless_for_weight_gradient(c, grad, input))
    return false;
  // Threads share out the images if they divide evenly enough and a copy of the result for each is small.
  const int64_t size = c.outputs * c.inputs * kTaps, threads = piece_count(c.batch, grain_of(c.batch, c.products()));
  const bool by_image =
      size <= 1 << 18 && threads == num_threads() && (c.batch % threads == 0 || c.batch > 4 * threads);
  const int64_t layers = by_image ? threads : 1;
  Doubts doubts(c);
  add_layers(layers, size, weight, [&](int64_t layer, float* sums) {
    const int64_t begin = c.batch * layer / layers, end = c.batch * (layer + 1) / layers;
    for_each_part(c, begin, end, 256, [&](const Convolution& part, int64_t first) {
      FilterSums(part, grad + first * c.outputs * c.output_plane(), input + first * c.inputs * c.input_plane(), doubts)
          .run(sums, first > begin);
    });
  });
  return !doubts && mend_weight_gradient(c, grad, input, weight);
}

}  // namespace rushlight::RUSHLIGHT_ISA::winograd
