// NumPy's arrays as the operands of elementwise work.
#pragma once

#include "ops/broadcast.h"
#include "python/binding.h"

namespace rushlight {

inline Operand operand_of(PyArrayObject* array) {
  return {PyArray_BYTES(array), PyArray_ITEMSIZE(array), PyArray_NDIM(array),
          reinterpret_cast<const int64_t*>(PyArray_DIMS(array)),
          reinterpret_cast<const int64_t*>(PyArray_STRIDES(array))};
}

// An uninitialised array of the shape that the inputs broadcast to, laid out as PyTorch would lay out an elementwise
// result of theirs. Raises ValueError if they do not broadcast.
nb::object allocate_result(int type, Operands inputs, const char* op);

// A copy of an array, with its dimensions in the same order in memory.
nb::object copy_of(nb::handle array);

}  // namespace rushlight
