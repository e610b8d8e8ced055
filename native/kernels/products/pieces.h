// Cutting a product into smaller ones.
#pragma once

#include "kernels/products/strip.h"

namespace rushlight::RUSHLIGHT_ISA {

// A strip this deep takes a third of the first-level cache.
template <class T>
constexpr int64_t kBlockDepth = 2048 / sizeof(T);

// How many columns of a packed B take half of the second-level cache.
template <class T>
int64_t block_width(int64_t depth) {
  return l2_cache_bytes() / 2 / sizeof(T) / depth;
}

template <class T>
Product<T> piece_of(Product<T> p, int64_t row, int64_t rows, int64_t column, int64_t columns) {
  p.m = std::min(rows, p.m - row), p.n = std::min(columns, p.n - column);
  p.a = p.a.from(row, 0), p.b = p.b.from(0, column);
  p.c += row * p.c_stride + column;
  if (p.bias) p.bias += column;
  return p;
}

template <class T>
Product<T> layer_of(Product<T> p, int64_t first, int64_t depth) {
  if (first + depth < p.k) p.finish = {};
  p.k = std::min(depth, p.k - first);
  p.a = p.a.from(0, first), p.b = p.b.from(first, 0);
  if (first > 0) p.bias = nullptr, p.accumulate = true;
  return p;
}

template <class T>
void finish(const Product<T>& p) {
  p.finish(p.c, p.m, p.n, p.c_stride);
}

// For one block whose B is packed already, as `pack_panels` leaves it. It runs on the calling thread (matmul.cpp).
void multiply_by_panels(const Product<float>& product, const float* panels, int64_t panel_step);

}  // namespace rushlight::RUSHLIGHT_ISA
