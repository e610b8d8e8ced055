// A nest of loops over arrays of one shape and any strides: what elementwise ops, copies and reductions walk.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "runtime/pool.h"
#include "runtime/strided.h"

namespace rushlight {

// N operands, of which the first is written. Dimensions are innermost first, and strides are in bytes.
template <int N>
struct Loop {
  struct Dim {
    int64_t size;
    int64_t stride[N];
  };

  char* data[N];
  int ndim = 0;
  Dim dims[kMaxDims];

  int64_t size() const {
    int64_t product = 1;
    for (int d = 0; d < ndim; ++d) product *= dims[d].size;
    return product;
  }

  // Orders the dimensions by one operand's strides, with those that it repeats along outermost, and joins neighbours
  // that every operand crosses in even steps. At least two dimensions remain.
  void simplify(int leader) {
    const auto rank = [=](const Dim& dim) { return static_cast<uint64_t>(std::abs(dim.stride[leader])) - 1; };
    for (int d = 1; d < ndim; ++d) {
      for (int e = d; e > 0 && rank(dims[e]) < rank(dims[e - 1]); --e) std::swap(dims[e], dims[e - 1]);
    }
    int kept = 0;
    for (int d = 0; d < ndim; ++d) {
      if (dims[d].size == 1) continue;
      bool joins = kept > 0;
      for (int k = 0; joins && k < N; ++k) joins = dims[d].stride[k] == dims[kept - 1].stride[k] * dims[kept - 1].size;
      if (joins) {
        dims[kept - 1].size *= dims[d].size;
      } else {
        dims[kept++] = dims[d];
      }
    }
    for (ndim = kept; ndim < 2;) dims[ndim++] = {1, {}};
  }
};

// Steps through the positions of a loop in order, and back to the first after the last.
template <int N>
class Cursor {
 public:
  int64_t offset[N] = {};  // In bytes.
  int64_t index[kMaxDims];

  explicit Cursor(const Loop<N>& loop, int64_t start = 0) : dims_(loop.dims), ndim_(loop.ndim) {
    for (int d = 0; d < ndim_; ++d) {
      index[d] = start ? start % dims_[d].size : 0;
      if (start) start /= dims_[d].size;
      for (int k = 0; k < N; ++k) offset[k] += index[d] * dims_[d].stride[k];
    }
  }

  // Returns false on wrapping round.
  __attribute__((always_inline)) bool advance() {
    for (int d = 0; d < ndim_; ++d) {
      for (int k = 0; k < N; ++k) offset[k] += dims_[d].stride[k];
      if (++index[d] < dims_[d].size) return true;
      for (int k = 0; k < N; ++k) offset[k] -= dims_[d].stride[k] * dims_[d].size;
      index[d] = 0;
    }
    return false;
  }

 private:
  const typename Loop<N>::Dim* dims_;
  int ndim_;
};

// Calls `body(data, rows, columns)` from the pool on tiles of at most `area` elements, which together cover a
// simplified loop. Columns run along `dims[0]` and rows along `dims[1]`.
template <int N, class Body>
void for_each_tile(Loop<N>& loop, int64_t area, int64_t grain, const Body& body) {
  if (loop.ndim == 2 && loop.size() <= area) return body(loop.data, loop.dims[1].size, loop.dims[0].size);

  // An input that is laid out across the columns gets its own innermost dimension as the rows of a squarish tile, so
  // that both it and the output use whole cache lines.
  constexpr int64_t kTransposedWidth = 64;
  int64_t width = area;
  for (int k = 1; k < N && width == area; ++k) {
    int closest = 0;
    for (int d = 1; d < loop.ndim; ++d) {
      const int64_t stride = std::abs(loop.dims[d].stride[k]);
      if (stride != 0 && stride < std::abs(loop.dims[closest].stride[k])) closest = d;
    }
    if (closest == 0) continue;
    std::rotate(loop.dims + 1, loop.dims + closest, loop.dims + closest + 1);
    width = std::max(kTransposedWidth, area / loop.dims[1].size / kTransposedWidth * kTransposedWidth);
  }
  width = std::min(width, loop.dims[0].size);
  const int64_t extent[2] = {width, std::min(area / width, loop.dims[1].size)};

  Loop<N> tiles;
  tiles.ndim = loop.ndim;
  std::copy_n(loop.dims, loop.ndim, tiles.dims);
  for (int d = 0; d < 2; ++d) {
    tiles.dims[d].size = ceil_div(loop.dims[d].size, extent[d]);
    for (int k = 0; k < N; ++k) tiles.dims[d].stride[k] *= extent[d];
  }
  parallel_for(tiles.size(), ceil_div(grain, extent[0] * extent[1]), [&](int64_t begin, int64_t end) {
    Cursor<N> cursor(tiles, begin);
    for (int64_t tile = begin; tile < end; ++tile, cursor.advance()) {
      char* data[N];
      for (int k = 0; k < N; ++k) data[k] = loop.data[k] + cursor.offset[k];
      const auto count = [&](int d) { return std::min(extent[d], loop.dims[d].size - cursor.index[d] * extent[d]); };
      body(data, count(1), count(0));
    }
  });
}

}  // namespace rushlight
