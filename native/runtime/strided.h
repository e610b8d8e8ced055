// How a kernel sees an array of any layout.
#pragma once

#include <cstdint>
#include <span>

namespace rushlight {

constexpr int kMaxDims = 64;  // NumPy's own limit.

using Shape = std::span<const int64_t>;

template <class T>
struct Strided {
  T* data;
  int ndim;
  int64_t shape[kMaxDims];
  int64_t strides[kMaxDims];  // In elements. They may be zero or negative.

  Shape dims() const { return {shape, static_cast<size_t>(ndim)}; }

  // The product of the sizes of dimensions [first, last).
  int64_t size(int first, int last) const {
    int64_t product = 1;
    for (int d = first; d < last; ++d) product *= shape[d];
    return product;
  }
  int64_t size() const { return size(0, ndim); }

  bool is_contiguous() const {
    int64_t expected = 1;
    for (int d = ndim - 1; d >= 0; expected *= shape[d--]) {
      if (shape[d] != 1 && strides[d] != expected) return size() == 0;
    }
    return true;
  }
};

}  // namespace rushlight
