// Arrays whose dtype is known only at run time.
#pragma once

#include "python/binding.h"
#include "kernels/elements.h"

namespace rushlight {

struct ElementType {
  Element element;
  int numpy;
};

// Any other dtype counts as float32, for `checked_array` to refuse.
inline ElementType element_type(nb::handle object, bool allow_complex) {
  const int type = PyArray_Check(object.ptr()) ? PyArray_TYPE(as_numpy(object)) : NPY_NOTYPE;
  if (type == NPY_FLOAT64) return {Element::kDouble, type};
  if (allow_complex && type == NPY_COMPLEX64) return {Element::kComplexFloat, type};
  if (allow_complex && type == NPY_COMPLEX128) return {Element::kComplexDouble, type};
  return {Element::kFloat, NPY_FLOAT32};
}

// Its strides are in bytes.
using Untyped = Array<char>;

}  // namespace rushlight
