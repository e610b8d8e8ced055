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

// Memory that will be read soon, and that strips fetch while their arithmetic goes on: a few bytes with each row of a
// panel. It is `runs` runs of `length` elements, whose starts are `stride` apart.
class Lookahead {
 public:
  Lookahead() = default;

  // Paces itself to be done within `panels` panels of this depth, though no panel fetches from more than one run.
  template <class T>
  Lookahead(const T* data, int64_t runs, int64_t length, int64_t stride, int64_t panels, int64_t depth) {
    if (length == stride) length *= runs, runs = std::min<int64_t>(runs, 1);
    if (runs <= 0 || length <= 0) return;
    run_ = reinterpret_cast<const char*>(data), runs_ = runs, length_ = length * sizeof(T),
    stride_ = stride * sizeof(T);
    step_ = std::min<int64_t>((length_ - 1) / (std::max<int64_t>(panels / runs, 1) * depth) + 1, 64);
  }

  bool bypasses_cache = false;  // See runtime/residence.h.

  bool is_done() const { return runs_ == 0; }
  int64_t step() const { return step_; }

  // Where a panel starts fetching.
  RUSHLIGHT_INLINE const char* take(int64_t depth) {
    const char* const start = run_ + fetched_;
    if ((fetched_ += depth * step_) >= length_) fetched_ = 0, run_ += runs_ > 1 ? stride_ : 0, runs_ -= runs_ > 0;
    return start;
  }

 private:
  const char* run_ = nullptr;
  int64_t runs_ = 0, length_ = 0, stride_ = 0, step_ = 0, fetched_ = 0;
};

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

  Lookahead* ahead = nullptr;  // Only floats heed it.

  T* c[kStripRows];
  const T* bias = nullptr;
  bool accumulate = false;

  // Takes B as `pack_panels` leaves it.
  void use_packed(const T* panels) { b = panels, b_step = kPanelWidth<T>, b_panel_step = depth * kPanelWidth<T>; }
  // Takes a row-major B where it lies.
  void use_in_place(Matrix<T> matrix) { b = matrix.data, b_step = matrix.row_stride, b_panel_step = kPanelWidth<T>; }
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
