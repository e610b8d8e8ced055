#include "python/broadcast.h"

#include <vector>

namespace rushlight {

nb::object allocate_result(int type, Operands inputs, const char* op) {
  int64_t sizes[kMaxDims], strides[kMaxDims];
  int64_t* const end = sizes + kMaxDims;
  int ndim = 0;
  for (const Operand& input : inputs) {
    for (int back = 1; back <= input.ndim; ++back) {
      const int64_t size = input.shape[input.ndim - back];
      if (back > ndim || end[-back] == 1) {
        end[-back] = size;
      } else if (size != 1 && size != end[-back]) {
        fail<std::invalid_argument>(op, ": shapes ", Shape(end - ndim, end), " and ", input.dims(),
                                    " do not broadcast");
      }
    }
    ndim = std::max(ndim, input.ndim);
  }
  const Shape shape(end - ndim, end);
  return allocate_array(type, shape, choose_strides(inputs, shape, strides) ? strides : nullptr);
}

nb::object copy_of(nb::handle array) {
  PyObject* copy = PyArray_NewCopy(as_numpy(array), NPY_KEEPORDER);
  if (!copy) throw nb::python_error();
  return nb::steal(copy);
}

RUSHLIGHT_BINDINGS(module) {
  module.def("empty_like_result", [](nb::handle dtype, nb::args arrays) {
    PyArray_Descr* descriptor;
    if (!PyArray_DescrConverter(dtype.ptr(), &descriptor)) throw nb::python_error();
    const nb::object owner = nb::steal(reinterpret_cast<PyObject*>(descriptor));
    if (!PyTypeNum_ISNUMBER(descriptor->type_num) && !PyTypeNum_ISUSERDEF(descriptor->type_num)) {
      throw nb::type_error("empty_like_result: dtype must be numeric");
    }
    std::vector<Operand> inputs;
    inputs.reserve(arrays.size());
    for (nb::handle array : arrays) {
      const bool is_array = PyArray_Check(array.ptr());
      if (is_array && PyArray_ITEMSIZE(as_numpy(array)) > 0) {
        inputs.push_back(operand_of(as_numpy(array)));
      } else if (!is_array && PyNumber_Check(array.ptr())) {
        inputs.emplace_back(nullptr, 1);
      } else {
        throw nb::type_error("empty_like_result: operands must be arrays or numbers");
      }
    }
    return allocate_result(descriptor->type_num, inputs, "empty_like_result");
  });
}

}  // namespace rushlight
