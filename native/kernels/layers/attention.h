// Scaled dot-product attention. Scores exist for only a block of queries at a time, and the backward pass computes them
// again, so memory grows with the length of a sequence and not with its square.
#pragma once

#include <optional>

#include "kernels/products/matmul.h"
#include "kernels/products/stored.h"

namespace rushlight {

// A matrix for each (batch, head).
template <class T>
struct Heads {
  T* data;
  int64_t batch_stride, head_stride, row_stride, column_stride;

  T* row(int64_t batch, int64_t head, int64_t index) const {
    return data + batch * batch_stride + head * head_stride + index * row_stride;
  }
  Matrix<float> from(int64_t batch, int64_t head, int64_t index) const {
    return {row(batch, head, index), row_stride, column_stride};
  }
};

// No size is zero. The rows of every array but the mask are contiguous.
struct Attention {
  int64_t batch, heads, key_heads;  // Neighbouring heads share a key head.
  int64_t queries, keys, depth, value_depth;
  Heads<const float> query, key, value;
  Heads<const float> mask;  // Added to the scores. Its data may be null.
  float scale;
  bool causal;  // Query i sees keys 0 to i.
  // In the forward pass, this may replace the scores where the mask is not zero, in place of adding the mask.
  std::optional<float> fill;
  // In the forward pass, these may stand in for `key` and `value`.
  Encoding cache = Encoding::kFloat32;
  Heads<const uint16_t> narrow_key, narrow_value;
};

struct AttentionGradients {
  Heads<float> query, key, value;
};

// `normalizers`, of shape (batch, heads, queries, 2), holds each query's largest score and the reciprocal of its sum of
// exponentials. A query that sees no key gives zeros.
RUSHLIGHT_KERNEL(attention, void(const Attention& p, Heads<float> out, float* normalizers));
RUSHLIGHT_KERNEL(attention_backward, void(const Attention& p, Heads<const float> grad, const float* normalizers,
                                          const AttentionGradients& gradients));

}  // namespace rushlight
