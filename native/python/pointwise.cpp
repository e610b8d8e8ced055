// Elementwise kernels are plain C functions, since on small arrays the call is the whole cost.
#include "kernels/elementwise/pointwise.h"

#include <cstring>
#include <vector>

#include "python/broadcast.h"

namespace rushlight {
namespace {

// Computes in T, on arrays of the NumPy type `stored`. Where that is narrower, any of them may be of T instead.
template <class T>
nb::object apply(int index, int stored, PyObject* const* args, Py_ssize_t count) {
  const PointwiseOp& op = pointwise_ops()[index];
  NarrowOperands narrow{.are_bfloat16 = stored != NPY_HALF};
  const auto type_of = [&](PyObject* array, int operand) {
    const int wide = numpy_type<T>();
    if (stored == wide || (PyArray_Check(array) && PyArray_TYPE(as_numpy(array)) == wide)) return wide;
    narrow.which |= 1u << operand;
    return stored;
  };
  if (count != op.inputs + 1) {
    PyErr_Format(PyExc_TypeError, "%s: expected %d operands and out, but got %zd arguments", op.name, op.inputs, count);
    throw nb::python_error();
  }
  Operand storage[kMaxPointwiseInputs];
  nb::object arrays[kMaxPointwiseInputs];
  T numbers[kMaxPointwiseInputs];
  for (int k = 0; k < op.inputs; ++k) {
    const bool condition = k == 0 && op.has_condition;
    if (!condition && (PyFloat_CheckExact(args[k]) || PyLong_Check(args[k]) ||
                       (!PyArray_CheckExact(args[k]) && PyFloat_Check(args[k])))) {
      const double number = PyFloat_AsDouble(args[k]);
      if (number == -1 && PyErr_Occurred()) throw nb::python_error();
      numbers[k] = number;
      storage[k] = Operand(numbers + k, sizeof(T));
    } else {
      arrays[k] =
          checked_array(args[k], condition ? NPY_BOOL : type_of(args[k], 1 + k), kAnyAddress, op.name, "an operand");
      storage[k] = operand_of(as_numpy(arrays[k]));
    }
  }
  const Operands inputs(storage, op.inputs);

  const bool fresh = args[op.inputs] == Py_None;
  const int out_type = type_of(args[op.inputs], 0);
  nb::object result = fresh
                          ? allocate_result(out_type, inputs, op.name)
                          : checked_array(args[op.inputs], out_type, NPY_ARRAY_WRITEABLE | kAnyAddress, op.name, "out");
  const Operand out = operand_of(as_numpy(result));
  for (int k = 0; !fresh && k < op.inputs; ++k) {
    if (!arrays[k]) continue;
    check_broadcasts_to(inputs[k], out.dims(), op.name);
    if (clobbers(out, inputs[k])) storage[k] = operand_of(as_numpy(arrays[k] = copy_of(arrays[k])));
  }

  PointwiseLoop loop;
  fill_loop(loop, out, inputs);
  if (const int64_t size = loop.size()) run_kernel(size, [&] { pointwise(index, sizeof(T), narrow, loop); });
  return result;
}

// `self` holds the op's position in the table in its low 16 bits, and the NumPy type above them.
template <class T>
PyObject* call(PyObject* self, PyObject* const* args, Py_ssize_t count) {
  try {
    const long choice = PyLong_AsLong(self);
    return apply<T>(choice & 0xffff, choice >> 16, args, count).release().ptr();
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const std::invalid_argument& error) {
    PyErr_SetString(PyExc_ValueError, error.what());
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
  return nullptr;
}

template <class T>
nb::object make_kernel(int index, int stored = numpy_type<T>()) {
  static std::vector<PyMethodDef> definitions(pointwise_ops().size());
  const auto function = reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(call<T>));
  definitions[index] = {pointwise_ops()[index].name, function, METH_FASTCALL, nullptr};
  PyObject* kernel = PyCFunction_New(&definitions[index], nb::int_(stored << 16 | index).ptr());
  if (!kernel) throw nb::python_error();
  return nb::steal(kernel);
}

// bfloat16 has its number only once ml_dtypes has registered it.
int narrow_type(const char* name) {
  const nb::object type = nb::module_::import_(name[0] == 'b' ? "ml_dtypes" : "numpy").attr(name);
  return nb::cast<int>(nb::module_::import_("numpy").attr("dtype")(type).attr("num"));
}

}  // namespace

RUSHLIGHT_BINDINGS(module) {
  module.def("pointwise_kernel", [](const char* name, const char* dtype) {
    const auto ops = pointwise_ops();
    for (size_t index = 0; index < ops.size(); ++index) {
      if (std::strcmp(ops[index].name, name) != 0) continue;
      if (std::strcmp(dtype, "float32") == 0) return make_kernel<float>(index);
      if (std::strcmp(dtype, "float64") == 0) return make_kernel<double>(index);
      if (std::strcmp(dtype, "float16") == 0 || std::strcmp(dtype, "bfloat16") == 0) {
        return make_kernel<float>(index, narrow_type(dtype));
      }
    }
    return nb::object(nb::none());
  });
  module.def("pointwise_names", [] {
    nb::list names;
    for (const PointwiseOp& op : pointwise_ops()) names.append(op.name);
    return names;
  });
}

}  // namespace rushlight
