// Transposes, in registers and in memory.
#pragma once

#include <algorithm>

#include "simd/vec.h"

namespace rushlight::RUSHLIGHT_ISA {

// Interleaves runs of `Run` lanes from the lower (or upper) half of each `Span` lanes of a and b.
template <int Run, int Span, bool Upper, class T>
RUSHLIGHT_INLINE Vec<T> interleave(Vec<T> a, Vec<T> b) {
  return shuffle(a, b, [](int i) {
    const int run = i % Span / Run;
    return run % 2 * Vec<T>::kLanes + i / Span * Span + Upper * Span / 2 + run / 2 * Run + i % Run;
  });
}

// Transposes the square of `Count` runs that each `Count * Run` lanes hold across rows[0], rows[Step], ...
template <int Count, int Run, int Step, class T>
RUSHLIGHT_INLINE void transpose_runs(Vec<T>* rows) {
  RUSHLIGHT_UNROLL
  for (int round = 1; round < Count; round *= 2) {
    Vec<T> next[Count];
    RUSHLIGHT_UNROLL
    for (int i = 0; i < Count / 2; ++i) {
      next[2 * i] = interleave<Run, Count * Run, false>(rows[i * Step], rows[(i + Count / 2) * Step]);
      next[2 * i + 1] = interleave<Run, Count * Run, true>(rows[i * Step], rows[(i + Count / 2) * Step]);
    }
    RUSHLIGHT_UNROLL
    for (int i = 0; i < Count; ++i) rows[i * Step] = next[i];
  }
}

// Transposes a square of kLanes vectors: first within 16-byte blocks, where shuffles are cheap, then the blocks.
template <class T>
RUSHLIGHT_INLINE void transpose(Vec<T>* rows) {
  constexpr int kBlock = 16 / sizeof(T), kBlocks = Vec<T>::kLanes / kBlock;
  RUSHLIGHT_UNROLL
  for (int i = 0; i < kBlocks; ++i) transpose_runs<kBlock, 1, 1>(rows + i * kBlock);
  RUSHLIGHT_UNROLL
  for (int i = 0; i < kBlock; ++i) transpose_runs<kBlocks, kBlock, kBlock>(rows + i);
}

// Transposes `count` whole squares at even distances. Kept out of line, where the compiler spills no registers.
template <class T>
__attribute__((noinline)) void transpose_squares(const T* from, int64_t from_stride, T* to, int64_t to_stride,
                                                 int64_t count, int64_t from_step, int64_t to_step) {
  constexpr int kLanes = Vec<T>::kLanes;
  for (; count > 0; --count, from += from_step, to += to_step) {
    Vec<T> square[kLanes];
    RUSHLIGHT_UNROLL
    for (int i = 0; i < kLanes; ++i) square[i] = Vec<T>::load(from + i * from_stride);
    transpose(square);
    RUSHLIGHT_UNROLL
    for (int i = 0; i < kLanes; ++i) square[i].store(to + i * to_stride);
  }
}

template <class T>
__attribute__((noinline)) void transpose_part_of_square(const T* from, int64_t from_stride, T* to, int64_t to_stride,
                                                        int height, int width) {
  using V = Vec<T>;
  constexpr int kLanes = V::kLanes;
  if (4 * height <= kLanes) {
    for (int i = 0; i < height; ++i) {
      for (int j = 0; j < width; ++j) to[j * to_stride + i] = load_one(from + i * from_stride + j);
    }
  } else if (4 * width <= kLanes) {
    for (int j = 0; j < width; ++j) {
      for (int i = 0; i < height; ++i) to[j * to_stride + i] = load_one(from + i * from_stride + j);
    }
  } else {
    V square[kLanes];
    RUSHLIGHT_UNROLL
    for (int i = 0; i < kLanes; ++i) square[i] = i < height ? V::load(from + i * from_stride, width) : V(T(0));
    transpose(square);
    RUSHLIGHT_UNROLL
    for (int i = 0; i < kLanes; ++i) {
      if (i < width) square[i].store(to + i * to_stride, height);
    }
  }
}

// to[column * to_stride + row] = from[row * from_stride + column]
template <class T>
void transpose_copy(const T* from, int64_t from_stride, T* to, int64_t to_stride, int64_t rows, int64_t columns) {
  constexpr int64_t kLanes = Vec<T>::kLanes;
  for (int64_t row = 0; row < rows; row += kLanes, from += kLanes * from_stride, to += kLanes) {
    const int64_t height = std::min(kLanes, rows - row), squares = height == kLanes ? columns / kLanes : 0;
    if (squares) transpose_squares(from, from_stride, to, to_stride, squares, kLanes, kLanes * to_stride);
    for (int64_t column = squares * kLanes; column < columns; column += kLanes) {
      const int width = std::min(kLanes, columns - column);
      transpose_part_of_square(from + column, from_stride, to + column * to_stride, to_stride, height, width);
    }
  }
}

// The same, a few columns at a time, so that the rows of `to` are written in order.
template <class T>
void transpose_copy_by_columns(const T* from, int64_t from_stride, T* to, int64_t to_stride, int64_t rows,
                               int64_t columns) {
  constexpr int64_t kLanes = Vec<T>::kLanes;
  for (int64_t column = 0; column < columns; column += kLanes, from += kLanes, to += kLanes * to_stride) {
    const int64_t width = std::min(kLanes, columns - column), squares = width == kLanes ? rows / kLanes : 0;
    if (squares) transpose_squares(from, from_stride, to, to_stride, squares, kLanes * from_stride, kLanes);
    for (int64_t row = squares * kLanes; row < rows; row += kLanes) {
      const int height = std::min(kLanes, rows - row);
      transpose_part_of_square(from + row * from_stride, from_stride, to + row, to_stride, height, width);
    }
  }
}

}  // namespace rushlight::RUSHLIGHT_ISA
