// What a family's bindings need: checked views of NumPy arrays, new arrays, errors, the GIL and registration.
// Arrays arrive as `nb::handle` and are read through NumPy's C API, which is twenty times quicker than `nb::ndarray`.
#pragma once

#include <nanobind/nanobind.h>

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#define NPY_TARGET_VERSION NPY_2_0_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL rushlight_numpy_api
#ifndef RUSHLIGHT_IMPORTS_NUMPY
#define NO_IMPORT_ARRAY
#endif
#include <numpy/ndarrayobject.h>

#include <algorithm>
#include <initializer_list>
#include <stdexcept>
#include <string>
#include <type_traits>

#include "core/host.h"
#include "runtime/errors.h"

namespace rushlight {

namespace nb = nanobind;
using namespace nb::literals;

// `RUSHLIGHT_BINDINGS(module) { module.def(...); }` adds a file's functions to rushlight._native.
int register_bindings(void (*define)(nb::module_&));
#define RUSHLIGHT_BINDINGS(module)                                                                \
  static void define_bindings(nanobind::module_&);                                                \
  [[maybe_unused]] static const int registered = ::rushlight::register_bindings(define_bindings); \
  static void define_bindings(nanobind::module_& module)

template <class T>
constexpr int numpy_type() {
  using U = std::remove_const_t<T>;
  if constexpr (std::is_same_v<U, float>)
    return NPY_FLOAT32;
  else if constexpr (std::is_same_v<U, double>)
    return NPY_FLOAT64;
  else if constexpr (std::is_same_v<U, bool>)
    return NPY_BOOL;
  else if constexpr (std::is_same_v<U, int64_t>)
    return NPY_INT64;
  else if constexpr (std::is_same_v<U, int32_t>)
    return NPY_INT32;
  else if constexpr (std::is_same_v<U, uint64_t>)
    return NPY_UINT64;
  else if constexpr (std::is_same_v<U, uint32_t>)
    return NPY_UINT32;
  else if constexpr (std::is_same_v<U, uint8_t>)
    return NPY_UINT8;
  else
    static_assert(sizeof(U) == 0, "no NumPy dtype is listed for this type");
}

inline PyArrayObject* as_numpy(nb::handle object) { return reinterpret_cast<PyArrayObject*>(object.ptr()); }

// A view that keeps its array alive. Return `.object` to Python.
template <class T>
struct Array : Strided<T> {
  nb::object object;

  // `checked` is an array of T: use the functions below.
  explicit Array(nb::object checked) : object(std::move(checked)) {
    PyArrayObject* array = as_numpy(object);
    this->data = static_cast<T*>(PyArray_DATA(array));
    this->ndim = PyArray_NDIM(array);
    for (int d = 0; d < this->ndim; ++d) {
      this->shape[d] = PyArray_DIM(array, d);
      this->strides[d] = PyArray_STRIDE(array, d) / static_cast<int64_t>(sizeof(T));
    }
  }
};

// Whether this is a NumPy array of T.
template <class T>
bool holds(nb::handle object) {
  return PyArray_Check(object.ptr()) && PyArray_TYPE(as_numpy(object)) == numpy_type<T>();
}

// A flag for `checked_array`, beside NumPy's: the kernel takes a misaligned array as it is, so that needs no copy.
constexpr int kAnyAddress = 1 << 30;

nb::object checked_array(nb::handle object, int type, int flags, const char* op, const char* name);
nb::object allocate_array(int type, Shape shape, const int64_t* strides);

// Makes an array the owner of its memory, which is from the buffer cache.
void give_buffer(PyArrayObject* array);

// Each of these raises TypeError, naming the op and the argument, for anything but an array of T.

// Row-major, by way of a copy if need be.
template <class T>
Array<const T> read_contiguous(nb::handle object, const char* op, const char* name) {
  return Array<const T>(checked_array(object, numpy_type<T>(), NPY_ARRAY_C_CONTIGUOUS, op, name));
}

// Never a copy: an array that is read-only, misaligned or not row-major is refused.
template <class T>
Array<T> write_contiguous(nb::handle object, const char* op, const char* name) {
  return Array<T>(checked_array(object, numpy_type<T>(), NPY_ARRAY_WRITEABLE | NPY_ARRAY_C_CONTIGUOUS, op, name));
}

// An uninitialised array from the buffer cache: row-major, unless dense `strides` (in elements) are given.
template <class T>
Array<T> new_array(Shape shape, const int64_t* strides = nullptr) {
  return Array<T>(allocate_array(numpy_type<T>(), shape, strides));
}

template <class T>
Array<T> new_array(std::initializer_list<int64_t> shape) {
  return new_array<T>(Shape(shape.begin(), shape.size()));
}

inline void check_shape(Shape shape, Shape expected, const char* op, const char* name) {
  if (!std::ranges::equal(shape, expected)) fail(op, ": ", name, " has shape ", shape, ", but must have ", expected);
}

inline void check_shape(Shape shape, std::initializer_list<int64_t> expected, const char* op, const char* name) {
  check_shape(shape, Shape(expected.begin(), expected.size()), op, name);
}

// A row-major float array of a known shape, or None, for which `data` is null.
struct OptionalFloats {
  nb::object object;
  const float* data = nullptr;

  OptionalFloats(nb::handle given, Shape shape, const char* op, const char* name) {
    if (given.is_none()) return;
    const auto array = read_contiguous<float>(given, op, name);
    check_shape(array.dims(), shape, op, name);
    object = array.object, data = array.data;
  }
};

// Makes NumPy allocate from the buffer cache in the current `contextvars` context.
void use_buffer_cache();

// Runs Python's handlers for any signals that have arrived, and throws what they raise. It needs the GIL.
inline void handle_signals() {
  if (PyErr_CheckSignals() < 0) throw nb::python_error();
}

class ReleasedGil {
 public:
  explicit ReleasedGil(bool release) : state_(release ? PyEval_SaveThread() : nullptr) {}
  ReleasedGil(const ReleasedGil&) = delete;
  ~ReleasedGil() {
    if (state_) reacquire();
  }

 private:
  void reacquire();
  PyThreadState* state_;
};

using core::run_kernel;

}  // namespace rushlight
