// The inner loop of matrix products and convolutions: a strip of up to six rows of A times a block of B.
//
// B is cut into panels a few vectors wide. For each panel the sums stay in registers while a row of the panel is loaded
// and one element of each row of A is broadcast. A is only ever read an element at a time, so it needs no packing, and
// its rows can lie anywhere. The strip stays in the first-level cache, and B streams past from the second.
#pragma once

#include "kernels/products/matmul.h"
#include "simd/vec.h"

namespace rushlight::RUSHLIGHT_ISA {

// Six rows of sums fill three quarters of the registers, and leave room for a row of B and an element of A.
constexpr int kStripRows = 6;
constexpr int kPanelVectors = kVectorRegisters / 8;
template <class T>
constexpr int kPanelWidth = kPanelVectors * Vec<T>::kLanes;

// Multiply-adds that are worth handing to another thread.
constexpr int64_t kProductGrain = 16384 * Floats::kLanes;

template <class T>
struct Strip {
  int rows;
  int64_t depth, columns;

  // Element k of row i is a[i][k * a_step], or a[i][a_offsets[k]] where there are offsets (for float only).
  const T* a[kStripRows];
  int64_t a_step = 1;
  const int64_t* a_offsets = nullptr;

  // Row k of panel j starts at b + j * b_panel_step + k * b_step. It is read in whole vectors.
  const T* b;
  int64_t b_step, b_panel_step;

  // Memory that will be read soon: `ahead_step` bytes of it are fetched with each row of a panel (for float only).
  const char* ahead = nullptr;
  int64_t ahead_step = 0;

  T* c[kStripRows];
  const T* bias = nullptr;
  bool accumulate = false;

  // Takes B as `pack_panels` leaves it.
  void use_packed(const T* panels) { b = panels, b_step = kPanelWidth<T>, b_panel_step = depth * kPanelWidth<T>; }

  // Spreads the fetching of `count` elements over this strip, whose depth and columns are set. Returns their end.
  const T* fetch_ahead(const T* from, int64_t count) {
    const uint32_t steps = (columns + kPanelWidth<T> - 1) / kPanelWidth<T> * depth;
    ahead = reinterpret_cast<const char*>(from), ahead_step = (uint32_t(count * sizeof(T)) + steps - 1) / steps;
    return from + ahead_step * steps / sizeof(T);
  }
};

template <class T>
void multiply_strip(const Strip<T>& strip);

// Copies a block of B to `panels`, as [panel][row][kPanelWidth], with zeros up to the end of the last vector.
// To fill only some rows of deeper panels, pass the address of the first of them, and the distance between panels.
template <class T>
void pack_panels(Matrix<T> b, int64_t depth, int64_t columns, T* panels, int64_t panel_step);

// A strip of few rows has too few sums to keep the processor busy, so the last strips share evenly what is left.
inline int next_strip_rows(int64_t left) {
  if (left <= kStripRows) return left;
  if (left <= 8) return 4;
  return left <= 25 && left <= 5 * ((left + kStripRows - 1) / kStripRows) ? 5 : kStripRows;
}

// The size of the fewest equal blocks that cover n and are no larger than about `limit`.
inline int64_t even_block(int64_t n, int64_t limit, int64_t multiple = 1) {
  const int64_t units = (n + multiple - 1) / multiple, most = limit > multiple ? limit / multiple : 1;
  const int64_t blocks = (units + most - 1) / most;
  return blocks ? (units + blocks - 1) / blocks * multiple : multiple;
}

}  // namespace rushlight::RUSHLIGHT_ISA
