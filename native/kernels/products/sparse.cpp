#include "kernels/products/sparse.h"

#include "runtime/pool.h"
#include "simd/vec.h"

namespace rushlight::RUSHLIGHT_ISA {
namespace {

// Rows are met in no order, so these loops wait on memory unless they ask for it this many entries early.
constexpr int64_t kAhead = 12;

template <class T>
RUSHLIGHT_INLINE void prefetch_row(const T* row, int64_t width) {
  // The processor follows a longer row by itself.
  const int64_t bytes = std::min<int64_t>(width * sizeof(T), 512);
  for (int64_t at = 0; at < bytes; at += 64) __builtin_prefetch(reinterpret_cast<const char*>(row) + at);
}

template <class T>
void multiply(const Entries e, const T* values, const T* dense, T* out, int64_t out_rows) {
  using V = Vec<T>;
  constexpr int64_t kBlock = 2048;
  // Each thread owns some rows of the result, and picks their entries out of all. That spares a sort.
  const int64_t row_cost = e.width * (1 + e.count / out_rows);
  const int64_t grain = e.width < 4 ? out_rows : ceil_div(4 * kStreamingGrain, row_cost);
  parallel_pieces(out_rows, grain, [=](int64_t begin, int64_t end) {
    std::fill(out + begin * e.width, out + end * e.width, T(0));
    int64_t own[kBlock];
    for (int64_t first = 0; first < e.count; first += kBlock) {
      int64_t found = 0;
      for (int64_t i = first; i < std::min(first + kBlock, e.count); ++i) {
        own[found] = i, found += uint64_t(e.rows[i] - begin) < uint64_t(end - begin);
      }
      allow_interrupt(found * e.width);
      if (e.width == 1) {
        for (int64_t k = 0; k < found; ++k) out[e.rows[own[k]]] += values[own[k]] * dense[e.columns[own[k]]];
        continue;
      }
      for (int64_t k = 0; k < found; ++k) {
        const int64_t i = own[k], next = own[std::min(k + kAhead, found - 1)];
        prefetch_row(dense + e.columns[next] * e.width, e.width);
        prefetch_row(out + e.rows[next] * e.width, e.width);
        const T* const from = dense + e.columns[i] * e.width;
        T* const to = out + e.rows[i] * e.width;
        const V value(values[i]);
        for_each_vector<V>(0, e.width, [=](int64_t at, auto lanes) __attribute__((always_inline)) {
          fma(value, V::load(from + at, lanes), V::load(to + at, lanes)).store(to + at, lanes);
        });
      }
    }
  });
}

template <class T>
void take_dots(const Entries e, const T* left, const T* right, T* out) {
  using V = Vec<T>;
  parallel_for(e.count, ceil_div(kStreamingGrain, e.width + 1), [=](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const int64_t next = std::min(i + kAhead, end - 1);
      prefetch_row(left + e.rows[next] * e.width, e.width);
      prefetch_row(right + e.columns[next] * e.width, e.width);
      const T *const a = left + e.rows[i] * e.width, *const b = right + e.columns[i] * e.width;
      V sum(T(0));
      for_each_vector<V>(0, e.width, [&](int64_t at, auto lanes) __attribute__((always_inline)) {
        sum = fma(V::load(a + at, lanes), V::load(b + at, lanes), sum);
      });
      out[i] = reduce_add(sum);
    }
  });
}

}  // namespace

void sparse_matmul(Entries e, const float* values, const float* dense, float* out, int64_t out_rows) {
  multiply(e, values, dense, out, out_rows);
}
void sparse_matmul_double(Entries e, const double* values, const double* dense, double* out, int64_t out_rows) {
  multiply(e, values, dense, out, out_rows);
}
void sampled_dots(Entries e, const float* left, const float* right, float* out) { take_dots(e, left, right, out); }
void sampled_dots_double(Entries e, const double* left, const double* right, double* out) {
  take_dots(e, left, right, out);
}

}  // namespace rushlight::RUSHLIGHT_ISA
