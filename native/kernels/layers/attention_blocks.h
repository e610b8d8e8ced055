// What the methods of attention share: blocks of scores, and how those are scaled and masked.
#pragma once

#include "kernels/layers/attention.h"
#include "kernels/products/strip.h"
#include "runtime/pool.h"
#include "simd/math.h"

namespace rushlight::RUSHLIGHT_ISA::blocks {

// A block of one head's queries, and of the keys that any of them sees.
struct Block {
  int64_t batch, head, key_head, first, rows, keys, first_key = 0;

  Block(const Attention& p, int64_t batch_and_head, int64_t first_query, int64_t height)
      : batch(batch_and_head / p.heads),
        head(batch_and_head % p.heads),
        key_head(head / (p.heads / p.key_heads)),
        first(first_query),
        rows(std::min(height, p.queries - first)),
        keys(p.causal ? std::min(p.keys, first + rows) : p.keys) {}

  // How many of its keys a row sees.
  int64_t visible(const Attention& p, int64_t row) const {
    return p.causal ? std::clamp<int64_t>(first + row + 1 - first_key, 0, keys) : keys;
  }

  int64_t normalizer(const Attention& p, int64_t row) const {
    return 2 * ((batch * p.heads + head) * p.queries + first + row);
  }
};

// Whole pairs of vectors and one to spare. It is no power of two, whose rows would compete for the same cache sets.
constexpr int64_t score_stride(int64_t keys) { return round_up(keys, 32) + 16; }

// Scales and masks one row of products. Returns the length of its visible part, which is padded with minus infinity to
// whole vectors; zeros follow.
inline int64_t finish_scores(const Attention& p, const Block& b, int64_t row, float* scores) {
  using V = Floats;
  const int64_t visible = b.visible(p, row), padded = round_up(visible, V::kLanes), step = p.mask.column_stride;
  const float* mask = p.mask.data ? p.mask.row(b.batch, b.head, b.first + row) + b.first_key * step : nullptr;
  const V scale = p.scale, fill = p.fill.value_or(0);
  const bool fills = p.fill.has_value();
  for_each_vector<V>(0, visible, [=](int64_t i, auto lanes) __attribute__((always_inline)) {
    V score = V::load(scores + i) * scale;
    if (mask) {
      V given = step == 1 ? V::load(mask + i, lanes) : V(0.0f);
      for (int lane = 0; step != 1 && lane < V::kLanes && i + lane < visible; ++lane) {
        given.native[lane] = mask[(i + lane) * step];
      }
      score = fills ? select(given == 0.0f, score, fill) : score + given;
    }
    if constexpr (std::is_same_v<decltype(lanes), int>) score = select(V::first_lanes(lanes), score, -kInfinity<float>);
    score.store(scores + i);
  });
  for (int64_t i = padded; i < b.keys; i += V::kLanes) V(0).store(scores + i);
  return padded;
}

// Whether there are enough queries to repay packing the keys and values, as the next two do (attention_tiles.cpp).
inline bool is_tiled(const Attention& p) {
  return p.cache == Encoding::kFloat32 && p.queries >= 2 * kStripRows && p.depth <= 512;
}

void attend_by_tiles(const Attention& p, const Block& b, Heads<float> out, float* normalizers);
// The block's products of queries and keys, rounded exactly as `attend_by_tiles` has them.
void score_by_tiles(const Attention& p, const Block& b, float* scores);

}  // namespace rushlight::RUSHLIGHT_ISA::blocks
