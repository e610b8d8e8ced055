#include "kernels/products/strip.h"

#include <array>

#include "runtime/pool.h"
#include "simd/transpose.h"

namespace rushlight::RUSHLIGHT_ISA {
namespace {

template <class T>
__attribute__((noinline)) void store_partial_sums(const Strip<T>& strip, const T* sums, int64_t column) {
  using V = Vec<T>;
  for (int i = 0; i < strip.rows; ++i, sums += kPanelWidth<T>) {
    T* c = strip.c[i] + column;
    const T* addend = strip.accumulate ? c : strip.bias ? strip.bias + column : nullptr;
    for_each_vector<V>(0, strip.columns - column, [&](int64_t j, auto lanes) {
      (addend ? V::load(sums + j) + V::load(addend + j, lanes) : V::load(sums + j)).store(c + j, lanes);
    });
  }
}

enum Source { kCached, kGathered, kStreamed, kStreamedPastCache };

// Computes panels [first, last) of the strip, each `Vectors` wide.
template <class T, int Rows, int Vectors, Source From>
void multiply_panels(const Strip<T>& strip, int64_t first, int64_t last) {
  using V = Vec<T>;
  constexpr int kLanes = V::kLanes;
  constexpr bool Gathered = From == kGathered, Streamed = From >= kStreamed;
  const T* a[Rows];
  RUSHLIGHT_UNROLL
  for (int i = 0; i < Rows; ++i) a[i] = strip.a[i];

  for (int64_t panel = first; panel < last; ++panel) {
    const int64_t column = panel * kPanelWidth<T>;
    V sums[Rows][Vectors];
    RUSHLIGHT_UNROLL
    for (int i = 0; i < Rows; ++i) {
      RUSHLIGHT_UNROLL
      for (int j = 0; j < Vectors; ++j) {
        sums[i][j] = T(0);
        if (j * kVectorBytes % 64 == 0) __builtin_prefetch(strip.c[i] + column + j * kLanes, 1);
      }
    }

    const T* b = strip.b + panel * strip.b_panel_step;
    const int64_t a_step = strip.a_step, b_step = strip.b_step;
    const int64_t* offsets = strip.a_offsets;
    int64_t offset = 0;
    const char* ahead = Streamed ? strip.ahead->take(strip.depth) : nullptr;
    const int64_t ahead_step = Streamed ? strip.ahead->step() : 0;
#pragma GCC unroll 4
    for (int64_t remaining = strip.depth; remaining > 0; --remaining) {
      if constexpr (Gathered) offset = *offsets++;
      if constexpr (Streamed) __builtin_prefetch(ahead, 0, From == kStreamed ? 2 : 0), ahead += ahead_step;
      V row[Vectors];
      RUSHLIGHT_UNROLL
      for (int j = 0; j < Vectors; ++j) row[j] = V::load(b + j * kLanes);
      RUSHLIGHT_UNROLL
      for (int i = 0; i < Rows; ++i) {
        const V element = load_one(a[i] + offset);
        RUSHLIGHT_UNROLL
        for (int j = 0; j < Vectors; ++j) sums[i][j] = fma(element, row[j], sums[i][j]);
      }
      b += b_step;
      if constexpr (!Gathered) offset += a_step;
    }

    // C is added last, not first: then rounding errors grow with a block's depth rather than with the whole sum's.
    const auto for_each_sum = [&](auto action) __attribute__((always_inline)) {
      RUSHLIGHT_UNROLL
      for (int i = 0; i < Rows; ++i) {
        T* c = strip.c[i] + column;
        RUSHLIGHT_UNROLL
        for (int j = 0; j < Vectors; ++j) action(sums[i][j], c + j * kLanes, i, j * kLanes);
      }
    };
    if (column + Vectors * kLanes > strip.columns) {
      T spilled[Rows][kPanelWidth<T>];
      for_each_sum([&](V sum, T*, int i, int j) { sum.store(spilled[i] + j); });
      store_partial_sums(strip, spilled[0], column);
    } else if (strip.accumulate) {
      for_each_sum([](V sum, T* c, int, int) { (sum + V::load(c)).store(c); });
    } else if (const T* bias = strip.bias) {
      for_each_sum([&](V sum, T* c, int, int j) { (sum + V::load(bias + column + j)).store(c); });
    } else {
      for_each_sum([](V sum, T* c, int, int) { sum.store(c); });
    }
  }
}

// Indexed by (rows - 1) * kPanelVectors + (vectors - 1).
template <class T, Source From>
constexpr auto kPanelLoops = []<int... I>(std::integer_sequence<int, I...>) {
  return std::array{multiply_panels<T, I / kPanelVectors + 1, I % kPanelVectors + 1, From>...};
}(std::make_integer_sequence<int, kStripRows * kPanelVectors>());

}  // namespace

template <class T>
void multiply_strip(const Strip<T>& strip) {
  allow_interrupt(strip.rows * strip.depth * strip.columns);
  const auto* loops = kPanelLoops<T, kCached>.data();
  if constexpr (std::is_same_v<T, float>) {
    if (strip.a_offsets) loops = kPanelLoops<T, kGathered>.data();
    if (strip.ahead && !strip.ahead->is_done()) {
      loops = (strip.ahead->bypasses_cache ? kPanelLoops<T, kStreamedPastCache> : kPanelLoops<T, kStreamed>).data();
    }
  }
  loops += (strip.rows - 1) * kPanelVectors;
  const uint64_t vectors = (strip.columns + Vec<T>::kLanes - 1) / Vec<T>::kLanes;
  const int64_t whole = vectors / kPanelVectors, rest = vectors % kPanelVectors;
  if (whole) loops[kPanelVectors - 1](strip, 0, whole);
  if (rest) loops[rest - 1](strip, whole, whole + 1);
}

template <class T>
void pack_panels(Matrix<T> b, int64_t depth, int64_t columns, T* panels, int64_t panel_step) {
  using V = Vec<T>;
  constexpr int kLanes = V::kLanes, kWidth = kPanelWidth<T>;
  const auto target = [&](int64_t k, int64_t j) { return panels + j / kWidth * panel_step + k * kWidth + j % kWidth; };
  const int64_t whole = columns / kLanes * kLanes;
  const int rest = columns - whole;

  if (b.column_stride == 1) {
    // A few rows at a time: enough streams to hide the latency of memory, and few enough to be prefetched.
    constexpr int kRows = 8;
    for (int64_t first = 0; first < depth; first += kRows) {
      const int64_t rows = std::min<int64_t>(kRows, depth - first);
      int64_t j = 0;
      for (; j + kWidth <= columns; j += kWidth) {
        const T* from = b.from(first, j).data;
        T* to = target(first, j);
        for (int64_t k = 0; k < rows; ++k, from += b.row_stride, to += kWidth) {
          RUSHLIGHT_UNROLL
          for (int i = 0; i < kWidth; i += kLanes) {
            if (i * sizeof(T) % 64 == 0) __builtin_prefetch(from + kRows * b.row_stride + i);
            V::load(from + i).store(to + i);
          }
        }
      }
      for (; j < whole; j += kLanes) {
        for (int64_t k = first; k < first + rows; ++k) V::load(b.from(k, j).data).store(target(k, j));
      }
    }
    for (int64_t k = 0; rest && k < depth; ++k) V::load(b.from(k, whole).data, rest).store(target(k, whole));
    return;
  }

  for (int64_t k = 0; rest && k < depth; ++k) V(T(0)).store(target(k, whole));
  for (int64_t j = 0; j < columns; j += kLanes) {
    const int64_t width = std::min<int64_t>(kLanes, columns - j);
    T* to = target(0, j);
    if (b.row_stride == 1 && 2 * width > kLanes) {
      transpose_copy(b.from(0, j).data, b.column_stride, to, kWidth, width, depth);
    } else {
      for (int64_t k = 0; k < depth; ++k) {
        for (int64_t i = 0; i < width; ++i) to[k * kWidth + i] = load_one(b.from(k, j + i).data);
      }
    }
  }
}

template void multiply_strip(const Strip<float>&);
template void multiply_strip(const Strip<double>&);
template void pack_panels(Matrix<float>, int64_t, int64_t, float*, int64_t);
template void pack_panels(Matrix<double>, int64_t, int64_t, double*, int64_t);

}  // namespace rushlight::RUSHLIGHT_ISA
