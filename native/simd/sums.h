// Sums of vectors that a kernel computes on the way. They run at full width in float, and move to double often enough
// that their error does not grow with their length.
#pragma once

#include <algorithm>
#include <array>

#include "runtime/buffers.h"
#include "runtime/pool.h"
#include "simd/vec.h"

namespace rushlight::RUSHLIGHT_ISA {

// `count` contiguous runs of `length` elements, which start `stride` elements apart.
template <class T>
struct RunsOf {
  using V = Vec<T>;

  int64_t length, count = 1, stride = 0;

  int64_t size() const { return length * count; }

  template <class Body>
  RUSHLIGHT_INLINE void for_each(const Body& body) const {
    for (int64_t run = 0; run < count; ++run) for_each_vector<V>(run * stride, run * stride + length, body);
  }

  // The sum of each of the K vectors in `terms(i, lanes)`, over the lanes that exist.
  template <size_t K, class Terms>
  __attribute__((flatten)) std::array<double, K> sums(const Terms& terms) const {
    constexpr int64_t kLanes = V::kLanes, kBlock = 64 * kLanes;
    std::array<double, K> totals{};
    V even[K] = {}, odd[K] = {};
    const auto add = [&](V* sums, int64_t i, auto lanes) {
      const std::array<V, K> values{terms(i, lanes)};
      RUSHLIGHT_UNROLL
      for (size_t k = 0; k < K; ++k) sums[k] += existing(values[k], lanes);
    };
    const auto flush = [&] {
      RUSHLIGHT_UNROLL
      for (size_t k = 0; k < K; ++k) totals[k] += reduce_add(std::exchange(even[k], 0) + std::exchange(odd[k], 0));
    };
    int64_t pending = 0;
    for (int64_t run = 0; run < count; ++run) {
      for (int64_t i = run * stride, stop = i + length; i < stop;) {
        if (pending >= kBlock) flush(), pending = 0;
        const int64_t end = std::min(stop, i + kBlock);
        pending += end - i + kLanes;
        for (; i + 2 * kLanes <= end; i += 2 * kLanes) add(even, i, AllLanes{}), add(odd, i + kLanes, AllLanes{});
        for_each_vector<V>(i, end, [&](int64_t j, auto lanes) { add(even, j, lanes); });
        i = end;
      }
    }
    flush();
    return totals;
  }

  template <class Term>
  RUSHLIGHT_INLINE double sum(const Term& term) const {
    return sums<1>(term)[0];
  }

 private:
  RUSHLIGHT_INLINE static V existing(V a, AllLanes) { return a; }
  RUSHLIGHT_INLINE static V existing(V a, int lanes) { return select(V::first_lanes(lanes), a, 0); }
};

using Runs = RunsOf<float>;

// Adds `term` to a whole vector at `sum`.
template <class T>
RUSHLIGHT_INLINE void add_to(T* sum, Vec<T> term) {
  (Vec<T>::load(sum) + term).store(sum);
}

// Sums down columns, on the pool. `add_row(row, sums)` adds one row's terms to `width` numbers.
template <class T = float, class AddRow>
void sum_columns(int64_t rows, int64_t width, double* totals, const AddRow& add_row) {
  constexpr int64_t kBlockRows = 64;
  const int64_t pieces = piece_count(rows, ceil_div(kStreamingGrain, width + 1));
  const Scratch<double> partials(pieces * width);
  parallel_tasks(pieces, [&](int64_t piece) {
    const Scratch<T> sums(width);
    const Scratch<double> partial(width);
    std::fill_n(partial.data(), width, 0.0);
    for (int64_t row = rows * piece / pieces, end = rows * (piece + 1) / pieces; row < end;) {
      std::fill_n(sums.data(), width, T(0));
      for (const int64_t stop = std::min(end, row + kBlockRows); row < stop; ++row) add_row(row, sums.data());
      for (int64_t i = 0; i < width; ++i) partial[i] += sums[i];
    }
    std::copy_n(partial.data(), width, &partials[piece * width]);
  });
  std::copy_n(partials.data(), width, totals);
  for (int64_t piece = 1; piece < pieces; ++piece) {
    for (int64_t i = 0; i < width; ++i) totals[i] += partials[piece * width + i];
  }
}

// The largest of n numbers, or minus infinity. A NaN is passed over.
template <class T>
RUSHLIGHT_INLINE T largest(const T* x, int64_t n) {
  using V = Vec<T>;
  constexpr T kLowest = -__builtin_inff();
  V even = kLowest, odd = kLowest;
  int64_t i = 0;
  for (; i + 2 * V::kLanes <= n; i += 2 * V::kLanes) {
    even = max(V::load(x + i), even);
    odd = max(V::load(x + i + V::kLanes), odd);
  }
  for_each_vector<V>(i, n, [&](int64_t j, auto lanes) { even = max(V::load(x + j, lanes, kLowest), even); });
  return reduce_max(max(even, odd));
}

}  // namespace rushlight::RUSHLIGHT_ISA
