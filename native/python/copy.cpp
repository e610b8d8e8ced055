#include "ops/copies.h"
#include "python/broadcast.h"

namespace rushlight {

RUSHLIGHT_BINDINGS(module) {
  module.def("copy", [](nb::handle destination, nb::handle source) {
    if (!PyArray_Check(destination.ptr()) || !PyArray_Check(source.ptr())) {
      throw nb::type_error("copy: the destination and the source must be arrays");
    }
    PyArray_Descr *dtype = PyArray_DESCR(as_numpy(destination)), *source_dtype = PyArray_DESCR(as_numpy(source));
    if ((dtype != source_dtype && !PyArray_EquivTypes(dtype, source_dtype)) || PyDataType_REFCHK(dtype)) {
      PyErr_Format(PyExc_TypeError, "copy: expected one numeric dtype, but got %S and %S", dtype, source_dtype);
      throw nb::python_error();
    }
    if (!PyArray_ISWRITEABLE(as_numpy(destination))) fail("copy: cannot write to a read-only array");
    const Operand out = operand_of(as_numpy(destination)), input = operand_of(as_numpy(source));
    check_broadcasts_to(input, out.dims(), "copy");
    if (out.item_size) core::copy_items(out, input);
  });
}

}  // namespace rushlight
