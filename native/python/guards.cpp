// Whether Python objects are as they were. A captured step asks before every replay, of hundreds of entries.
#include <bit>

#include "python/binding.h"

namespace rushlight {
namespace {

bool same(PyObject* now, PyObject* before) {
  if (now == before) return true;
  if (!now || Py_TYPE(now) != Py_TYPE(before)) return false;
  if (PyFloat_CheckExact(before)) {  // By bits, since 0.0 and -0.0 give different results.
    return std::bit_cast<int64_t>(PyFloat_AS_DOUBLE(now)) == std::bit_cast<int64_t>(PyFloat_AS_DOUBLE(before));
  }
  const bool plain = PyLong_CheckExact(before) || PyUnicode_CheckExact(before);
  return plain && PyObject_RichCompareBool(now, before, Py_EQ) == 1;
}

// `contents` is a tuple of a dict's keys and values in turn, or of any other container's items.
bool same_contents(PyObject* holder, PyObject* contents) {
  const Py_ssize_t count = PyTuple_GET_SIZE(contents);
  if (PyDict_Check(holder)) {
    if (2 * PyDict_GET_SIZE(holder) != count) return false;
    PyObject *key, *value;
    for (Py_ssize_t cursor = 0, at = 0; at < count && PyDict_Next(holder, &cursor, &key, &value); at += 2) {
      if (!same(key, PyTuple_GET_ITEM(contents, at)) || !same(value, PyTuple_GET_ITEM(contents, at + 1))) return false;
    }
    return true;
  }
  if (!PyList_Check(holder)) {
    const nb::object items = nb::steal(PySequence_List(holder));
    if (!items) throw nb::python_error();
    return same_contents(items.ptr(), contents);
  }
  if (PyList_GET_SIZE(holder) != count) return false;
  for (Py_ssize_t at = 0; at < count; ++at) {
    if (!same(PyList_GET_ITEM(holder, at), PyTuple_GET_ITEM(contents, at))) return false;
  }
  return true;
}

bool holds(PyObject* holder, PyObject* key, PyObject* value) {
  if (key == Py_Ellipsis) return PyTuple_Check(value) && same_contents(holder, value);
  const nb::object now =
      PyDict_Check(holder) ? nb::borrow(PyDict_GetItem(holder, key)) : nb::steal(PyObject_GetAttr(holder, key));
  if (!now) PyErr_Clear();
  return same(now.ptr(), value);
}

}  // namespace

RUSHLIGHT_BINDINGS(module) {
  module.def("first_change", [](nb::tuple guards) -> Py_ssize_t {
    for (Py_ssize_t at = 0; at < PyTuple_GET_SIZE(guards.ptr()); ++at) {
      PyObject* guard = PyTuple_GET_ITEM(guards.ptr(), at);
      if (!PyTuple_Check(guard) || PyTuple_GET_SIZE(guard) < 3) throw nb::type_error("a guard has three parts");
      if (!holds(PyTuple_GET_ITEM(guard, 0), PyTuple_GET_ITEM(guard, 1), PyTuple_GET_ITEM(guard, 2))) return at;
    }
    return -1;
  });
}

}  // namespace rushlight
