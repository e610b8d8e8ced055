// A product can only add to its result. So a solved part is kept negated for as long as it has to be subtracted.
#include "kernels/linalg/blocked.h"

#include <atomic>

#include "kernels/products/matmul.h"
#include "runtime/buffers.h"
#include "runtime/pool.h"
#include "simd/transpose.h"

namespace rushlight::RUSHLIGHT_ISA {
namespace {

constexpr int64_t kBlock = 32, kPanel = 16;

int64_t half_of(int64_t size) { return round_up(size / 2, 8); }

// A part of one matrix.
template <class T>
struct Part {
  T* data;
  int64_t rows, columns, row_stride, column_stride;

  static Part of(const Matrices& all, int64_t matrix) {
    constexpr int64_t kSize = sizeof(T);
    return {all.at<T>(matrix, 0), all.rows, all.columns, all.row_stride / kSize, all.column_stride / kSize};
  }

  T* row(int64_t index) const { return data + index * row_stride; }
  Part cut(int64_t top, int64_t height, int64_t left, int64_t width) const {
    return {row(top) + left * column_stride, height, width, row_stride, column_stride};
  }
  Part transposed() const { return {data, columns, rows, column_stride, row_stride}; }

  Matrices alone() const {
    constexpr int64_t kSize = sizeof(T);
    return {reinterpret_cast<char*>(data), 1, rows, columns, 0, row_stride * kSize, column_stride * kSize};
  }

  void negate_into(const Part& to) const {
    for (int64_t i = 0; i < rows; ++i) {
      for_each_vector<Vec<T>>(0, columns, [from = row(i), out = to.row(i)](int64_t j, auto lanes) {
        // Unlike a change of sign, this leaves a zero positive.
        (T(0) - Vec<T>::load(from + j, lanes)).store(out + j, lanes);
      });
    }
  }
  void negate() const { negate_into(*this); }

  void add_product(const Part& a, const Part& b) const {
    if (!rows || !columns) return;
    const Product<T> product{rows,
                             columns,
                             a.columns,
                             {a.data, a.row_stride, a.column_stride},
                             {b.data, b.row_stride, b.column_stride},
                             data,
                             row_stride,
                             nullptr,
                             true};
    if constexpr (std::is_same_v<T, float>) gemm(product);
    if constexpr (std::is_same_v<T, double>) gemm_double(product);
  }
};

template <class T>
void solve_negated(Part<T> triangle, Part<T> sides, bool upper, bool unit) {
  const int64_t n = sides.rows;
  if (n <= kBlock) {
    substitute(sizeof(T) == 4 ? Element::kFloat : Element::kDouble, triangle.alone(), sides.alone(), upper, unit);
    return sides.negate();
  }
  const int64_t early = half_of(n), late = n - early, first = upper ? late : 0, second = upper ? 0 : early;
  const Part<T> solved = sides.cut(first, early, 0, sides.columns), rest = sides.cut(second, late, 0, sides.columns);
  solve_negated(triangle.cut(first, early, first, early), solved, upper, unit);
  rest.add_product(triangle.cut(second, late, first, early), solved);
  solve_negated(triangle.cut(second, late, second, late), rest, upper, unit);
}

// Calls `body(stripe, first column)` on stripes that cover `sides`: one for each thread, if they are wide enough.
template <class T, class Body>
void for_each_stripe(Part<T> sides, const Body& body) {
  constexpr int64_t kWidth = 2 * Vec<T>::kLanes;
  const int64_t units = ceil_div(sides.columns, kWidth);
  const bool splits = !in_parallel_region() && units >= 2 * num_threads();
  parallel_pieces(
      units, splits ? ceil_div(8 * kStreamingGrain, sides.rows * sides.rows * kWidth) : units,
      [&](int64_t begin, int64_t end) {
        body(sides.cut(0, sides.rows, begin * kWidth, std::min(end * kWidth, sides.columns) - begin * kWidth),
             begin * kWidth);
      });
}

template <class T>
void swap_items(T* first, T* second, int64_t count) {
  for_each_vector<Vec<T>>(0, count, [=](int64_t i, auto lanes) {
    const Vec<T> kept = Vec<T>::load(first + i, lanes);
    Vec<T>::load(second + i, lanes).store(first + i, lanes), kept.store(second + i, lanes);
  });
}

// A few columns are factored in a transposed copy, in which vectors run down them.
template <class T>
void eliminate_panel(Part<T> whole, int32_t* pivots, int64_t start, int64_t width) {
  using V = Vec<T>;
  // Each column has a vector of zeros after it, so that no store is partial.
  const int64_t height = whole.rows - start, pitch = round_up(height, V::kLanes) + V::kLanes;
  const Scratch<T> panel(width * pitch);
  for (int64_t j = 0; j < width; ++j) std::fill(&panel[j * pitch + height], &panel[(j + 1) * pitch], T(0));
  transpose_copy(whole.row(start) + start, whole.row_stride, panel.data(), pitch, height, width);
  for (int64_t k = 0; k < width; ++k) {
    T* const column = &panel[k * pitch];
    V sizes = T(0);
    for (int64_t i = k + 1; i < height; i += V::kLanes) sizes = max(abs(V::load(column + i)), sizes);
    const T largest = reduce_max(sizes);
    int64_t best = k;
    if (largest > std::abs(column[k])) {
      while (std::abs(column[best]) != largest) ++best;
      for (int64_t j = 0; j < width; ++j) std::swap(panel[j * pitch + k], panel[j * pitch + best]);
      swap_items(whole.row(start + k), whole.row(start + best), whole.columns);
    }
    pivots[start + k] = start + best + 1;
    if (const T pivot = column[k]; pivot != 0) {
      for (int64_t i = k + 1; i < height; i += V::kLanes) (V::load(column + i) / pivot).store(column + i);
    }
    for (int64_t j = k + 1; j < width; ++j) {
      T* const later = &panel[j * pitch];
      const V factor = later[k];
      for (int64_t i = k + 1; i < height; i += V::kLanes)
        (V::load(later + i) - factor * V::load(column + i)).store(later + i);
    }
  }
  transpose_copy_by_columns(panel.data(), pitch, whole.row(start) + start, whole.row_stride, width, height);
}

template <class T>
void eliminate_columns(Part<T> whole, int32_t* pivots, int64_t start, int64_t width) {
  if (width <= kPanel) return eliminate_panel(whole, pivots, start, width);
  const int64_t done = half_of(width), middle = start + done, left = width - done, below = whole.rows - middle;
  eliminate_columns(whole, pivots, start, done);
  const Part<T> beside = whole.cut(start, done, middle, left);
  for_each_stripe(beside, [&](Part<T> stripe, int64_t) {
    solve_negated(whole.cut(start, done, start, done), stripe, false, true);
  });
  whole.cut(middle, below, middle, left).add_product(whole.cut(middle, below, start, done), beside);
  beside.negate();
  eliminate_columns(whole, pivots, middle, left);
}

// Adds a^T b to the upper triangle of `sums`, and to some of the rest.
template <class T>
void add_upper_product(Part<T> sums, Part<T> a, Part<T> b) {
  const int64_t n = sums.rows, depth = a.rows, half = n <= 3 * kBlock ? n : half_of(n), rest = n - half;
  if (!rest) return sums.add_product(a.transposed(), b);
  add_upper_product(sums.cut(0, half, 0, half), a.cut(0, depth, 0, half), b.cut(0, depth, 0, half));
  sums.cut(0, half, half, rest).add_product(a.cut(0, depth, 0, half).transposed(), b.cut(0, depth, half, rest));
  add_upper_product(sums.cut(half, rest, half, rest), a.cut(0, depth, half, rest), b.cut(0, depth, half, rest));
}

// In double precision.
template <class T>
bool factor_block(Part<T> block) {
  const int64_t n = block.rows;
  double upper[kBlock][kBlock];
  for (int64_t k = 0; k < n; ++k) {
    double* const row = upper[k];
    const int64_t first = k / Doubles::kLanes * Doubles::kLanes;
    for (int64_t j = first; j < round_up(n, Doubles::kLanes); ++j) row[j] = j >= k && j < n ? block.row(k)[j] : 0;
    for (int64_t j = first; j < n; j += Doubles::kLanes) {
      Doubles rest = Doubles::load(row + j);
      for (int64_t i = 0; i < k; ++i) rest -= upper[i][k] * Doubles::load(upper[i] + j);
      rest.store(row + j);
    }
    if (!(row[k] > 0)) return false;
    const double root = std::sqrt(row[k]);
    for (int64_t j = first; j < n; j += Doubles::kLanes) (Doubles::load(row + j) / root).store(row + j);
    row[k] = root;
    std::copy(row + k, row + n, block.row(k) + k);
  }
  return true;
}

template <class T>
bool factor_upper(Part<T> whole) {
  if (whole.rows <= kBlock) return factor_block(whole);
  const int64_t half = half_of(whole.rows), rest = whole.rows - half;
  const Part<T> corner = whole.cut(0, half, 0, half), beside = whole.cut(0, half, half, rest);
  if (!factor_upper(corner)) return false;
  {
    const Scratch<T> memory(half * rest);
    const Part<T> negated{memory.data(), half, rest, rest, 1};
    for_each_stripe(beside, [&](Part<T> stripe, int64_t first) {
      solve_negated(corner.transposed(), stripe, false, false);
      stripe.negate(), stripe.negate_into(negated.cut(0, half, first, stripe.columns));
    });
    add_upper_product(whole.cut(half, rest, half, rest), beside, negated);
  }
  return factor_upper(whole.cut(half, rest, half, rest));
}

// Whole matrices go to each thread if there are enough. Otherwise the threads share each.
template <class Body>
void for_each_matrix(Element element, const Matrices& all, const Body& body) {
  const int64_t grain =
      all.count < num_threads() ? all.count : ceil_div(kStreamingGrain, all.rows * all.rows * all.columns + 1);
  with_real_type(element, [&]<class T>(T) {
    parallel_for(all.count, grain, [&](int64_t begin, int64_t end) {
      for (int64_t matrix = begin; matrix < end; ++matrix) body(Part<T>::of(all, matrix), matrix);
    });
  });
}

}  // namespace

void substitute_in_blocks(Element element, const Matrices& triangles, const Matrices& sides, bool upper, bool unit) {
  for_each_matrix(element, sides, [&]<class T>(Part<T> own, int64_t matrix) {
    for_each_stripe(own, [&](Part<T> stripe, int64_t) {
      solve_negated(Part<T>::of(triangles, matrix), stripe, upper, unit), stripe.negate();
    });
  });
}

void eliminate_in_blocks(Element element, const Matrices& matrices, int32_t* pivots, int64_t start, int64_t stop) {
  for_each_matrix(element, matrices, [&](auto own, int64_t matrix) {
    eliminate_columns(own, pivots + matrix * std::min(own.rows, own.columns), start, stop - start);
  });
}

bool factor_symmetric(Element element, const Matrices& matrices) {
  std::atomic<bool> is_definite = true;
  for_each_matrix(element, matrices, [&](auto own, int64_t) {
    if (!factor_upper(own)) is_definite = false;
    for (int64_t row = 1; row < own.rows; ++row) std::fill_n(own.row(row), row, 0);
  });
  return is_definite;
}

}  // namespace rushlight::RUSHLIGHT_ISA
