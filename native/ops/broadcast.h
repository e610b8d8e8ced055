// Broadcasting, the layout of an elementwise result, and overlap between operands.
#pragma once

#include <span>

#include "core/array.h"
#include "runtime/loop.h"

namespace rushlight {

// A borrowed array of any dtype, or a number. Strides are in bytes.
struct Operand {
  char* data;
  int64_t item_size;
  int ndim;
  const int64_t *shape, *strides;

  Operand() = default;
  Operand(void* number, int64_t size)
      : data(static_cast<char*>(number)), item_size(size), ndim(0), shape(), strides() {}
  Operand(char* data, int64_t item_size, int ndim, const int64_t* shape, const int64_t* strides)
      : data(data), item_size(item_size), ndim(ndim), shape(shape), strides(strides) {}
  explicit Operand(const core::Array& array)
      : Operand(array.data(), array.kind->item_size, array.ndim, array.shape().data(), array.strides().data()) {}

  Shape dims() const { return {shape, static_cast<size_t>(ndim)}; }

  // Along dimension d of a shape that this operand broadcasts to.
  int64_t stride_in(Shape whole, int d) const {
    const int own = d - (static_cast<int>(whole.size()) - ndim);
    return own >= 0 && shape[own] == whole[d] ? strides[own] : 0;
  }
};

using Operands = std::span<const Operand>;

// Raises ValueError unless `operand` broadcasts to `shape`.
void check_broadcasts_to(const Operand& operand, Shape shape, const char* op);

// Gives the strides, in elements, with which PyTorch would lay out an elementwise result. False if it is row-major.
bool choose_strides(Operands inputs, Shape shape, int64_t* strides);

// Whether an elementwise write to `out` could change an element of `input` before it is read.
bool clobbers(const Operand& out, const Operand& input);

// The loop over `out` and inputs that broadcast to its shape.
template <int N>
void fill_loop(Loop<N>& loop, const Operand& out, Operands inputs) {
  std::fill_n(loop.data, N, out.data);
  for (size_t k = 0; k < inputs.size(); ++k) loop.data[1 + k] = inputs[k].data;
  for (int d = out.ndim - 1; d >= 0; --d) {
    if (out.shape[d] == 1) continue;
    auto& dim = loop.dims[loop.ndim++] = {out.shape[d], {out.strides[d]}};
    for (size_t k = 0; k < inputs.size(); ++k) dim.stride[1 + k] = inputs[k].stride_in(out.dims(), d);
  }
}

}  // namespace rushlight
