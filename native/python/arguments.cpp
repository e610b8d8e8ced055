// What may stand for an int in Python, and the bindings of `ops/arguments.h`.
#include "ops/arguments.h"

#include "ops/views.h"
#include "python/core.h"

namespace rushlight::core {
namespace host {

std::string text(Object* value) { return nb::str(nb::handle(py(value))).c_str(); }
std::string shown(Object* value) { return repr(value); }

const char* characters(Object* text) {
  const char* const found = PyUnicode_AsUTF8(py(text));
  return found ? found : throw nb::python_error();
}

Ref<Object> as_int(Object* op, Object* name, Object* value) {
  if (PyLong_CheckExact(py(value))) return value;
  if (!PyBool_Check(py(value))) {
    if (PyObject* index = unless_ended([=] { return PyNumber_Index(py(value)); })) return checked(index);
    if (!PyErr_ExceptionMatches(PyExc_TypeError)) throw nb::python_error();
    PyErr_Clear();
  }
  fail<WrongType>(text(op), ": ", text(name), " must be an int, but got ", repr(value), " of type ", type_name(value),
                  ".");
}

Ref<Object> as_ints(Object* op, Object* name, Object* values) {
  Args items(&values, 1);
  host::read_items(values, items);
  const auto is_int = [](Object* item) { return PyLong_CheckExact(py(item)); };
  if (PyTuple_CheckExact(py(values)) && std::ranges::all_of(items, is_int)) return values;
  Small<Ref<Object>, 8> ints;
  for (Object* item : items) ints.push_back(item);
  for (Ref<Object>& each : ints) each = as_int(op, name, each);
  return host::make_tuple(as_args(ints));
}

}  // namespace host

static const Array& array_of(Object* tensor) {
  if (thread_state().tracing) fail("A rule that is being traced cannot look at a shape.");
  return *tensor_of(tensor).array;
}

RUSHLIGHT_BINDINGS(module) {
  define<1>(module, "dense_strides", [](Args args) { return dense_strides(*Ref(tensor_of(args[0]).array)); });
  define<3>(module, "as_int", [](Args args) { return host::as_int(args[0], args[1], args[2]); });
  define<3>(module, "as_ints", [](Args args) { return host::as_ints(args[0], args[1], args[2]); });
  define<5>(module, "per_dim", [](Args args) { return per_dim(args); });
  define<3, 4>(module, "spread_ints", [](Args args) { return spread_ints(args); });
  define<2>(module, "check_sizes", [](Args args) { return check_sizes(args[0], args[1]); });
  define<3>(module, "normalize_dim",
            [](Args args) { return make_int(normalize_dim(args[0], args[1], read_int(args[2]))); });
  define<3>(module, "normalize_dims", [](Args args) {
    Dims dims;
    return normalize_dims(args[0], args[1], read_int(args[2]), dims), host::make_ints(dims);
  });
  define<3>(module, "reduced_dims", [](Args args) { return reduced_dims(args[0], args[1], read_int(args[2])); });
  define<1, SIZE_MAX>(module, "broadcast_shape", [](Args args) { return broadcast_shape(args); });
  define<2>(module, "broadcasts_to",
            [](Args args) { return host::make_bool(broadcasts_to(IntsOf(args[0]), IntsOf(args[1]))); });
  define<2>(module, "viewable_shape", [](Args args) {
    Args sizes = args.subspan(1);
    return host::read_items(args[1], sizes), viewable_shape(array_of(args[0]), sizes);
  });
  define<3>(module, "fits_linear", [](Args args) {
    const Array* const bias = args[2] == host::none ? nullptr : &array_of(args[2]);
    return host::make_bool(fits_linear(array_of(args[0]), array_of(args[1]), bias));
  });
  define<2>(module, "can_view",
            [](Args args) { return host::make_bool(reshaped(array_of(args[0]), IntsOf(args[1]))); });
}

}  // namespace rushlight::core
