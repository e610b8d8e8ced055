#include "kernels/linalg/elimination.h"

#include "kernels/linalg/blocked.h"
#include "runtime/pool.h"
#include "simd/vec.h"

namespace rushlight::RUSHLIGHT_ISA {
namespace {

bool needs_blocks(Element element, const Matrices& matrices) {
  return (element == Element::kFloat || element == Element::kDouble) && matrices.rows > 32 && matrices.columns > 0;
}

// row -= factor * other
template <class T>
RUSHLIGHT_INLINE void subtract_multiple(T* row, T factor, const T* other, int64_t n) {
  int64_t i = 0;
  if constexpr (std::is_floating_point_v<T>) {
    using V = Vec<T>;
    for (; i + V::kLanes <= n; i += V::kLanes) (V::load(row + i) - V(factor) * V::load(other + i)).store(row + i);
  }
  for (; i < n; ++i) row[i] -= factor * other[i];
}

// LAPACK's measure, so that the pivots are the same.
template <class T>
RUSHLIGHT_INLINE auto pivot_size(T value) {
  return std::abs(std::real(value)) + std::abs(std::imag(value));
}

template <class T>
RUSHLIGHT_INLINE void swap_two_rows(const Matrices& matrices, int64_t matrix, int64_t first, int64_t second) {
  T* row = matrices.at<T>(matrix, first);
  if (first != second) std::swap_ranges(row, row + matrices.columns, matrices.at<T>(matrix, second));
}

template <class Body>
void for_each_matrix(const Matrices& matrices, int64_t work, const Body& body) {
  parallel_for(matrices.count, ceil_div(kStreamingGrain, work + 1), [&](int64_t begin, int64_t end) {
    for (int64_t matrix = begin; matrix < end; ++matrix) allow_interrupt(work), body(matrix);
  });
}

// Solves for `count` columns of the sides from `column` on, in registers. V is a vector or a single element.
template <class V, int Count, class T>
RUSHLIGHT_INLINE void substitute_columns(const Matrices& triangles, const Matrices& sides, int64_t matrix,
                                         int64_t column, bool upper, bool unit) {
  const auto read = [&](int64_t row, int part) __attribute__((always_inline)) {
    V value;
    std::memcpy(&value, sides.at<char>(matrix, row, column) + part * sizeof(V), sizeof(V));
    return value;
  };
  const int64_t n = sides.rows;
  for (int64_t step = 0; step < n; ++step) {
    const int64_t row = upper ? n - 1 - step : step;
    V rest[Count];
    RUSHLIGHT_UNROLL
    for (int part = 0; part < Count; ++part) rest[part] = read(row, part);
    for (int64_t done = 0; done < step; ++done) {
      const int64_t known = upper ? n - 1 - done : done;
      const V factor = *triangles.at<T>(matrix, row, known);
      RUSHLIGHT_UNROLL
      for (int part = 0; part < Count; ++part) rest[part] -= factor * read(known, part);
    }
    RUSHLIGHT_UNROLL
    for (int part = 0; part < Count; ++part) {
      const V solved = unit ? rest[part] : rest[part] / V(*triangles.at<T>(matrix, row, row));
      std::memcpy(sides.at<char>(matrix, row, column) + part * sizeof(V), &solved, sizeof(V));
    }
  }
}

}  // namespace

void substitute(Element element, const Matrices& triangles, const Matrices& sides, bool upper, bool unit) {
  if (needs_blocks(element, sides)) return substitute_in_blocks(element, triangles, sides, upper, unit);
  with_type(element, [&]<class T>(T) {
    for_each_matrix(sides, sides.rows * sides.rows * sides.columns, [&](int64_t matrix) {
      int64_t column = 0;
      Progress progress;
      const auto solve = [&]<class V, int Count>() {
        constexpr int64_t kWidth = Count * sizeof(V) / sizeof(T);
        for (; column + kWidth <= sides.columns; column += kWidth, progress.add(sides.rows * sides.rows)) {
          substitute_columns<V, Count, T>(triangles, sides, matrix, column, upper, unit);
        }
      };
      if constexpr (std::is_floating_point_v<T>) {
        solve.template operator()<Vec<T>, 4>();
        solve.template operator()<Vec<T>, 1>();
        solve.template operator()<T, 4>();
      }
      solve.template operator()<T, 1>();
    });
  });
}

void eliminate(Element element, const Matrices& matrices, int32_t* pivots, int64_t start, int64_t stop) {
  if (needs_blocks(element, matrices)) return eliminate_in_blocks(element, matrices, pivots, start, stop);
  with_type(element, [&]<class T>(T) {
    for_each_matrix(matrices, matrices.rows * (stop - start) * (stop - start), [&](int64_t matrix) {
      Progress progress;
      for (int64_t column = start; column < stop; ++column, progress.add(matrices.rows * (stop - start))) {
        int64_t best = column;
        auto largest = pivot_size(*matrices.at<T>(matrix, column, column));
        for (int64_t row = column + 1; row < matrices.rows; ++row) {
          const auto size = pivot_size(*matrices.at<T>(matrix, row, column));
          if (size > largest) best = row, largest = size;
        }
        pivots[matrix * std::min(matrices.rows, matrices.columns) + column] = best + 1;
        swap_two_rows<T>(matrices, matrix, column, best);
        const T* pivot = matrices.at<T>(matrix, column, column);
        for (int64_t row = column + 1; row < matrices.rows; ++row) {
          T* below = matrices.at<T>(matrix, row, column);
          if (largest != 0) *below /= *pivot;
          subtract_multiple(below + 1, *below, pivot + 1, stop - column - 1);
        }
      }
    });
  });
}

void swap_rows(Element element, const Matrices& matrices, const int32_t* pivots, int64_t count, bool reverse) {
  with_type(element, [&]<class T>(T) {
    for_each_matrix(matrices, count * matrices.columns, [&](int64_t matrix) {
      for (int64_t step = 0; step < count; ++step) {
        const int64_t row = reverse ? count - 1 - step : step;
        swap_two_rows<T>(matrices, matrix, row, pivots[matrix * count + row] - 1);
      }
    });
  });
}

}  // namespace rushlight::RUSHLIGHT_ISA
