// Attention for many queries. A stretch of keys and values is packed once, and stays in the second-level cache while
// the queries go past. A few queries by that stretch are a tile, whose scores never leave the first-level cache. Each
// query keeps its largest score so far, and what it has summed is scaled down whenever that grows.
#include "kernels/layers/attention_blocks.h"
#include "runtime/buffers.h"
#include "simd/sums.h"

namespace rushlight::RUSHLIGHT_ISA::blocks {
namespace {

using V = Floats;
constexpr int64_t kLanes = V::kLanes, kWidth = kPanelWidth<float>, kTallestTile = 8 * kStripRows;
constexpr float kHidden = -kInfinity<float>;

int64_t stretch_of(const Attention& p, int64_t keys) {
  const int64_t room = l2_cache_bytes() / 2 / sizeof(float) / (p.depth + p.value_depth);
  return even_block(keys, std::clamp<int64_t>(room, 64, 384), kWidth);
}

// e^(scale * x) for x <= 0 or NaN, with zero in place of denormals. Its short chain of steps matters more than their
// number, so it has the relative error of its exponent, and of 2e-7 besides.
class Exponential {
 public:
  explicit Exponential(float scale) : factor_(scale * std::numbers::log2e), lowest_(-127 / factor_[0]) {}

  RUSHLIGHT_INLINE V operator()(V x) const {
    constexpr float kRounder = Format<float>::kRounder + Format<float>::kBias;
    constexpr std::array kPowerOfTwo{1.0f, 0.693146978f, 0.240222421f, 0.0555073374f, 0.00967151281f, 0.00132647272f};
    x = max(lowest_, x);
    const V rounded = fma(x, factor_, kRounder), fraction = fma(x, factor_, kRounder - rounded);
    return polynomial(fraction, kPowerOfTwo) *
           bit_cast<float>(bit_cast<int32_t>(rounded) << Format<float>::kFractionBits);
  }

 private:
  V factor_, lowest_;
};

// Multiplies `rows` rows of A by the B that `strip` holds.
void run_strips(Strip<float>& strip, int64_t rows, const float* a, int64_t a_stride, float* c, int64_t c_stride) {
  for (int64_t row = 0; row < rows; row += strip.rows) {
    strip.rows = next_strip_rows(rows - row);
    for (int i = 0; i < strip.rows; ++i) strip.a[i] = a + (row + i) * a_stride, strip.c[i] = c + (row + i) * c_stride;
    multiply_strip(strip);
  }
}

void pack_keys(const Attention& p, const Block& b, float* panels) {
  pack_panels(p.key.from(b.batch, b.key_head, b.first_key).transposed(), p.depth, b.keys, panels, p.depth * kWidth);
}

void multiply_by_keys(const Attention& p, const Block& b, const float* panels, float* scores, int64_t stride) {
  Strip<float> strip;
  strip.depth = p.depth, strip.columns = round_up(b.keys, kLanes);
  strip.use_packed(panels);
  run_strips(strip, b.rows, p.query.row(b.batch, b.head, b.first), p.query.row_stride, scores, stride);
}

void scale_row(float* row, int64_t length, V factor) {
  for_each_vector<V>(0, length,
                     [=](int64_t i, auto lanes) { (V::load(row + i, lanes) * factor).store(row + i, lanes); });
}

// Without a mask, a plain scale is left to the exponential, which saves a pass over the scores.
bool defers_scale(const Attention& p) { return !p.mask.data && p.scale >= 0x1p-20f && p.scale <= 0x1p20f; }

// Turns a tile's products into weights. `running` has each query's largest score and its sum of weights so far.
// One stage is done for all rows at a time, so that the processor overlaps the long waits of neighbouring rows.
void weigh(const Attention& p, const Block& tile, float* scores, int64_t stride, float* running, Heads<float> out) {
  const int64_t padded = round_up(tile.keys, 2 * kLanes);
  const bool defers = defers_scale(p), is_first = tile.first_key == 0;
  for (int64_t row = 0; row < tile.rows; ++row) {
    float* const s = scores + row * stride;
    for (int64_t i = defers ? tile.visible(p, row) : finish_scores(p, tile, row, s); i < padded; i += kLanes) {
      V(kHidden).store(s + i);
    }
  }
  float tops[kTallestTile];
  for (int64_t row = 0; row < tile.rows; ++row) {
    const float top = largest(scores + row * stride, padded);
    tops[row] = is_first ? top : std::max(top, running[2 * row]);
  }
  const Exponential exponential(defers ? p.scale : 1);
  for (int64_t row = 0; row < tile.rows; ++row, running += 2) {
    float* const s = scores + row * stride;
    const V top = tops[row] == kHidden ? 0 : tops[row];
    V sums = 0.0f;
    for (int64_t i = 0; i < padded; i += 2 * kLanes) {
      const V low = exponential(V::load(s + i) - top), high = exponential(V::load(s + i + kLanes) - top);
      low.store(s + i), high.store(s + i + kLanes);
      sums += low + high;
    }
    float sum = reduce_add(sums);
    if (!is_first) {
      const V decay = exponential(running[0] - top);
      scale_row(out.row(tile.batch, tile.head, tile.first + row), p.value_depth, decay);
      sum += running[1] * decay[0];
    }
    running[0] = tops[row], running[1] = sum;
  }
}

// Leaves in `running` what the backward pass takes.
void normalize(const Attention& p, const Block& tile, float* running, Heads<float> out) {
  const float scale = defers_scale(p) ? p.scale : 1;
  for (int64_t row = 0; row < tile.rows; ++row, running += 2) {
    running[0] = running[0] == kHidden ? 0 : running[0] * scale, running[1] = running[1] == 0 ? 0 : 1 / running[1];
    scale_row(out.row(tile.batch, tile.head, tile.first + row), p.value_depth, running[1]);
  }
}

}  // namespace

void attend_by_tiles(const Attention& p, const Block& b, Heads<float> out, float* normalizers) {
  const int64_t length = stretch_of(p, p.keys), stride = score_stride(length);
  const int64_t height = std::clamp<int64_t>(4096 / stride / kStripRows * kStripRows, kStripRows, kTallestTile);
  const int64_t value_size = round_up(p.value_depth, kWidth) * length;
  const Scratch<float> memory(p.depth * length + value_size + height * stride);
  float *const keys = memory.data(), *const values = keys + p.depth * length, *const scores = values + value_size;
  for (Block stretch = b; stretch.first_key < b.keys; stretch.first_key += length) {
    stretch.keys = std::min(length, b.keys - stretch.first_key);
    pack_keys(p, stretch, keys);
    pack_panels(p.value.from(b.batch, b.key_head, stretch.first_key), stretch.keys, p.value_depth, values,
                length * kWidth);
    for (Block tile = stretch; tile.first < b.first + b.rows; tile.first += tile.rows) {
      const int64_t left = b.first + b.rows - tile.first;
      tile.rows = left <= height ? left : left < height + kStripRows ? left / 2 : height;
      tile.keys = stretch.visible(p, tile.first + tile.rows - 1 - b.first);
      if (!tile.keys) continue;
      float* const running = normalizers + tile.normalizer(p, 0);
      multiply_by_keys(p, tile, keys, scores, stride);
      weigh(p, tile, scores, stride, running, out);
      Strip<float> strip;
      strip.depth = tile.keys, strip.columns = p.value_depth, strip.accumulate = tile.first_key > 0;
      strip.b = values, strip.b_step = kWidth, strip.b_panel_step = length * kWidth;
      run_strips(strip, tile.rows, scores, stride, out.row(b.batch, b.head, tile.first), out.row_stride);
      const int64_t seen = p.causal ? std::min(p.keys, tile.first + tile.rows) : p.keys;
      if (tile.first_key + tile.keys == seen) normalize(p, tile, running, out);
    }
  }
}

void score_by_tiles(const Attention& p, const Block& b, float* scores) {
  const int64_t length = stretch_of(p, b.keys);
  const Scratch<float> keys(p.depth * length);
  for (Block stretch = b; stretch.first_key < b.keys; stretch.first_key += length) {
    stretch.keys = std::min(length, b.keys - stretch.first_key);
    pack_keys(p, stretch, keys.data());
    multiply_by_keys(p, stretch, keys.data(), scores + stretch.first_key, score_stride(p.keys));
  }
}

}  // namespace rushlight::RUSHLIGHT_ISA::blocks
