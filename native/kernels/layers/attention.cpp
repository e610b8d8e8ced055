#include "kernels/layers/attention.h"

#include "kernels/layers/attention_blocks.h"
#include "simd/denormals.h"
#include "simd/math.h"
#include "simd/sums.h"

namespace rushlight::RUSHLIGHT_ISA {
namespace {

using V = Floats;
using namespace blocks;

// Tall blocks repay packing the keys. Short ones waste less above a causal diagonal.
int64_t block_height(const Attention& p) {
  return even_block(p.queries, p.causal && p.queries <= 256 ? 36 : 96, kStripRows);
}

// Tiles do not grow with the height of a block, so it is as tall as leaves every thread a few.
int64_t tiled_height(const Attention& p) {
  const int64_t shared = p.batch * p.heads * p.queries / (4 * num_threads());
  return even_block(p.queries, std::clamp<int64_t>(shared, 96, 384), kStripRows);
}

// Runs `count` tasks of about `work` multiply-adds each, on the pool if that pays.
template <class Body>
void run_blocks(int64_t count, int64_t work, const Body& body) {
  if (count * work >= kProductGrain / 4) return parallel_tasks(count, body);
  for (int64_t task = 0; task < count; ++task) body(task);
}

Stored cached(const Attention& p, Heads<const uint16_t> heads, const Block& b) {
  return {p.cache, heads.row(b.batch, b.key_head, 0), heads.row_stride, 1};
}

void multiply_queries_by_keys(const Attention& p, const Block& b, float* scores) {
  if (p.cache != Encoding::kFloat32) {
    const Stored queries{Encoding::kFloat32, p.query.row(b.batch, b.head, b.first), p.query.row_stride, 1};
    return multiply_stored({b.rows,
                            b.keys,
                            p.depth,
                            queries,
                            cached(p, p.narrow_key, b),
                            {Encoding::kFloat32, scores, score_stride(p.keys)}});
  }
  if (is_tiled(p)) return score_by_tiles(p, b, scores);
  gemm({b.rows, b.keys, p.depth, p.query.from(b.batch, b.head, b.first),
        p.key.from(b.batch, b.key_head, 0).transposed(), scores, score_stride(p.keys)});
}

// For few queries, or a narrow cache: the scores of all keys at once.
void attend(const Attention& p, const Block& b, Heads<float> out, float* normalizers) {
  const int64_t stride = score_stride(p.keys);
  const Scratch<float> scores(b.rows * stride);
  multiply_queries_by_keys(p, b, scores.data());
  // One stage at a time for all rows, so that the processor overlaps the long waits of neighbouring rows.
  const Scratch<int64_t> lengths(b.rows);
  for (int64_t row = 0; row < b.rows; ++row) {
    lengths[row] = finish_scores(p, b, row, &scores[row * stride]);
    const float top = largest(&scores[row * stride], lengths[row]);
    normalizers[b.normalizer(p, row)] = top == -kInfinity<float> ? 0 : top;
  }
  for (int64_t row = 0; row < b.rows; ++row) {
    float* normalizer = normalizers + b.normalizer(p, row);
    const float sum = Runs{lengths[row]}.sum([s = &scores[row * stride], top = V(normalizer[0])](int64_t i, auto) {
      const V weight = exp_nonpositive(V::load(s + i) - top);
      weight.store(s + i);
      return weight;
    });
    normalizer[1] = sum == 0 ? 0 : 1 / sum;
  }
  float* const sums = out.row(b.batch, b.head, b.first);
  if (p.cache == Encoding::kFloat32) {
    const Matrix<float> weights{scores.data(), stride, 1}, values = p.value.from(b.batch, b.key_head, 0);
    gemm({b.rows, p.value_depth, b.keys, weights, values, sums, out.row_stride});
  } else {
    multiply_stored({b.rows,
                     p.value_depth,
                     b.keys,
                     {Encoding::kFloat32, scores.data(), stride, 1},
                     cached(p, p.narrow_value, b).transposed(),
                     {Encoding::kFloat32, sums, out.row_stride}});
  }
  for (int64_t row = 0; row < b.rows; ++row) {
    float* y = out.row(b.batch, b.head, b.first + row);
    const V scale = normalizers[b.normalizer(p, row) + 1];
    Runs{p.value_depth}.for_each([=](int64_t i, auto lanes) { (V::load(y + i, lanes) * scale).store(y + i, lanes); });
  }
}

// Writes the gradients of a block's queries, and adds to those of the keys and values.
void pull_back(const Attention& p, const Block& b, Heads<const float> grad, const float* normalizers,
               const AttentionGradients& g) {
  const int64_t stride = score_stride(p.keys);
  const Scratch<float> weights(b.rows * stride), slopes(b.rows * stride);
  const Matrix<float> incoming = grad.from(b.batch, b.head, b.first);
  multiply_queries_by_keys(p, b, weights.data());
  gemm({b.rows, b.keys, p.value_depth, incoming, p.value.from(b.batch, b.key_head, 0).transposed(), slopes.data(),
        stride});
  for (int64_t row = 0; row < b.rows; ++row) {
    float *w = &weights[row * stride], *slope = &slopes[row * stride];
    const V top = normalizers[b.normalizer(p, row)], share = normalizers[b.normalizer(p, row) + 1], scale = p.scale;
    const int64_t length = finish_scores(p, b, row, w);
    std::fill(slope + std::min(b.keys, length), slope + length, 0.0f);
    const V average = Runs{length}.sum([=](int64_t i, auto) {
      const V weight = exp_nonpositive(V::load(w + i) - top) * share;
      weight.store(w + i);
      return weight * V::load(slope + i);
    });
    for (int64_t i = 0; i < length; i += V::kLanes)
      (V::load(w + i) * scale * (V::load(slope + i) - average)).store(slope + i);
    for (int64_t i = length; i < b.keys; i += V::kLanes) V(0).store(slope + i);
  }
  const Matrix<float> by_query{slopes.data(), stride, 1}, keys = p.key.from(b.batch, b.key_head, 0);
  gemm({b.rows, p.depth, b.keys, by_query, keys, g.query.row(b.batch, b.head, b.first), g.query.row_stride});
  const auto add_to_keys = [&](Heads<float> sums, int64_t depth, const float* factors, Matrix<float> rows) {
    const Matrix<float> by_key{factors, 1, stride};
    gemm({b.keys, depth, b.rows, by_key, rows, sums.row(b.batch, b.key_head, 0), sums.row_stride, nullptr, true});
  };
  add_to_keys(g.key, p.depth, slopes.data(), p.query.from(b.batch, b.head, b.first));
  add_to_keys(g.value, p.value_depth, weights.data(), incoming);
}

}  // namespace

// Sharp attention makes tiny weights, whose products are denormal and far below the rounding of any sum that they join.

void attention(const Attention& p, Heads<float> out, float* normalizers) {
  // The single queries of heads that share their keys are one block, for which the cache is read once.
  if (const int64_t sharing = p.heads / p.key_heads; sharing > 1 && p.queries == 1 && !p.causal) {
    Attention grouped = p;
    grouped.heads = p.key_heads, grouped.queries = sharing;
    const auto regroup = [=](auto& heads) { heads.row_stride = heads.head_stride, heads.head_stride *= sharing; };
    regroup(grouped.query), regroup(grouped.mask), regroup(out);
    return attention(grouped, out, normalizers);
  }
  const int64_t height = is_tiled(p) ? tiled_height(p) : block_height(p), blocks = ceil_div(p.queries, height);
  run_blocks(p.batch * p.heads * blocks, height * p.keys * p.depth, [&](int64_t task) {
    const FlushDenormals flushing(true);
    (is_tiled(p) ? attend_by_tiles : attend)(p, Block(p, task / blocks, task % blocks * height, height), out,
                                             normalizers);
  });
}

void attention_backward(const Attention& p, Heads<const float> grad, const float* normalizers,
                        const AttentionGradients& g) {
  const int64_t height = block_height(p), sharing = p.heads / p.key_heads;
  run_blocks(p.batch * p.key_heads, sharing * p.queries * p.keys * p.depth, [&](int64_t task) {
    const FlushDenormals flushing(true);
    for (int64_t key = 0; key < p.keys; ++key) {
      std::fill_n(g.key.row(task / p.key_heads, task % p.key_heads, key), p.depth, 0.0f);
      std::fill_n(g.value.row(task / p.key_heads, task % p.key_heads, key), p.value_depth, 0.0f);
    }
    for (int64_t head = task * sharing; head < (task + 1) * sharing; ++head) {
      for (int64_t first = 0; first < p.queries; first += height) {
        pull_back(p, Block(p, head, first, height), grad, normalizers, g);
      }
    }
  });
}

}  // namespace rushlight::RUSHLIGHT_ISA
