#include "ops/products.h"
#include "python/core.h"

namespace rushlight::core {
namespace {

// All operands have the dtype of the first, which is float32 unless it is a float of 64 or 16 bits.
Ref<Array> operand(nb::handle object, nb::handle first, const char* op, const char* name) {
  const bool is_half =
      PyArray_Check(first.ptr()) && PyArray_ITEMSIZE(as_numpy(first)) == 2 && over_numpy(first)->kind->is_narrow;
  const int type = is_half ? PyArray_TYPE(as_numpy(first)) : holds<double>(first) ? NPY_FLOAT64 : NPY_FLOAT32;
  return over_numpy(checked_array(object, type, kAnyAddress, op, name));
}

}  // namespace

RUSHLIGHT_BINDINGS(module) {
  module.def("matmul", [](nb::handle a, nb::handle b) {
    const Ref<Array> left = operand(a, a, "matmul", "a");
    return to_numpy(matmul(*left, *operand(b, a, "matmul", "b")));
  });
  module.def(
      "linear",
      [](nb::handle input, nb::handle weight, nb::handle bias) {
        const Ref<Array> rows = operand(input, input, "linear", "input"),
                         matrix = operand(weight, input, "linear", "weight");
        return to_numpy(linear(rows, *matrix, bias.is_none() ? nullptr : operand(bias, input, "linear", "bias")));
      },
      "input"_a, "weight"_a, "bias"_a.none());
}

}  // namespace rushlight::core
