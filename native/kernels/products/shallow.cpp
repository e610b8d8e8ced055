#include "kernels/products/shallow.h"

#include <array>

#include "runtime/buffers.h"
#include "simd/transpose.h"

namespace rushlight::RUSHLIGHT_ISA {
namespace {

// The rows of B are contiguous.
template <class T, int Depth, bool Adds>
void multiply_rows(const Product<T>& product) {
  using V = Vec<T>;
  const Product<T> p = product;  // A copy cannot be changed by the stores, so it stays in registers.
  const int64_t last = p.n - V::kLanes;
  for (int64_t row = 0; row < p.m; ++row) {
    V a[Depth];
    RUSHLIGHT_UNROLL
    for (int k = 0; k < Depth; ++k) a[k] = load_one(p.a.from(row, k).data);
    T* const c = p.c + row * p.c_stride;
    const T* const addend = p.accumulate ? c : p.bias;
    const auto sum_at = [&](int64_t column) __attribute__((always_inline)) {
      V sum = T(0);
      RUSHLIGHT_UNROLL
      for (int k = 0; k < Depth; ++k) sum = fma(a[k], V::load(p.b.data + k * p.b.row_stride + column), sum);
      return Adds ? sum + V::load(addend + column) : sum;
    };
    // The last vector may overlap the one before, so it reads C before that is written.
    const V tail = sum_at(last);
    for (int64_t column = 0; column < last; column += V::kLanes) sum_at(column).store(c + column);
    tail.store(c + last);
  }
}

template <class T, bool Adds>
constexpr auto kRowLoops = []<int... I>(std::integer_sequence<int, I...>) {
  return std::array{multiply_rows<T, I + 1, Adds>...};
}(std::make_integer_sequence<int, kMostShallowTerms>());

}  // namespace

template <class T>
void multiply_shallow(const Product<T>& product) {
  Product<T> p = product;
  const Scratch<T> copy(p.b.column_stride == 1 ? 0 : p.k * p.n);
  if (p.b.column_stride != 1) {
    if (p.b.row_stride == 1 && 2 * p.k > Vec<T>::kLanes) {
      transpose_copy(p.b.data, p.b.column_stride, copy.data(), p.n, p.n, p.k);
    } else {
      for (int64_t k = 0; k < p.k; ++k) {
#pragma GCC unroll 4
        for (int64_t j = 0; j < product.n; ++j) copy[k * product.n + j] = load_one(product.b.from(k, j).data);
      }
    }
    p.b = {copy.data(), p.n, 1};
  }
  (p.accumulate || p.bias ? kRowLoops<T, true> : kRowLoops<T, false>)[p.k - 1](p);
}

template void multiply_shallow(const Product<float>&);
template void multiply_shallow(const Product<double>&);

}  // namespace rushlight::RUSHLIGHT_ISA
