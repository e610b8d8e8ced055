// Broadcasting, the layout of an elementwise result, and overlap between operands.
#pragma once

#include <span>

#include "python/binding.h"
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
  explicit Operand(PyArrayObject* array)
      : data(PyArray_BYTES(array)),
        item_size(PyArray_ITEMSIZE(array)),
        ndim(PyArray_NDIM(array)),
        shape(reinterpret_cast<const int64_t*>(PyArray_DIMS(array))),
        strides(reinterpret_cast<const int64_t*>(PyArray_STRIDES(array))) {}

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

// An uninitialised array of the shape that the inputs broadcast to, laid out as PyTorch would lay out an elementwise
// result of theirs. Raises ValueError if they do not broadcast.
nb::object allocate_result(int type, Operands inputs, const char* op);

// Whether an elementwise write to `out` could change an element of `input` before it is read.
bool clobbers(const Operand& out, const Operand& input);

// A copy of an array, with its dimensions in the same order in memory.
nb::object copy_of(nb::handle array);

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
