#include <bit>
#include <string_view>

#include "ops/selection.h"
#include "python/broadcast.h"

namespace rushlight {
namespace {

Operand items_of(nb::handle object, const char* op) {
  if (!PyArray_Check(object.ptr())) throw nb::type_error("gather and scatter take arrays");
  const Operand items = operand_of(as_numpy(object));
  const bool plain = !PyDataType_REFCHK(PyArray_DESCR(as_numpy(object))) && PyArray_ISNOTSWAPPED(as_numpy(object));
  if (!plain || items.item_size > 16 || !std::has_single_bit<uint64_t>(items.item_size)) {
    fail(op, ": expected an array of numbers");
  }
  return items;
}

Selection selection_of(nb::handle table, int dim, nb::handle index, const char* op) {
  const Selection selection(items_of(table, op), dim, items_of(index, op));
  if (!PyArray_EquivTypenums(PyArray_TYPE(as_numpy(index)), NPY_INT64)) fail(op, ": index must hold int64");
  if (!selection.suits) {
    fail(op, ": an index of shape ", selection.index.dims(), " does not suit dimension ", dim, " of ",
         selection.table.dims());
  }
  return selection;
}

Combine combine_named(std::string_view name) {
  if (name == "add") return Combine::kAdd;
  if (name == "multiply") return Combine::kMultiply;
  if (name != "maximum" && name != "minimum") fail("scatter: cannot combine items by ", std::string(name));
  return name == "maximum" ? Combine::kMax : Combine::kMin;
}

Summand summand_of(nb::handle table) {
  if (holds<float>(table)) return Summand::kFloat32;
  if (holds<double>(table)) return Summand::kFloat64;
  if (holds<int32_t>(table)) return Summand::kInt32;
  if (!PyArray_EquivTypenums(PyArray_TYPE(as_numpy(table)), NPY_INT64)) {
    fail("scatter: only float32, float64, int32 and int64 can be combined");
  }
  return Summand::kInt64;
}

}  // namespace

RUSHLIGHT_BINDINGS(module) {
  module.def("gather", [](nb::handle table, int dim, nb::handle index) -> nb::object {
    const Selection selection = selection_of(table, dim, index, "gather");
    PyArray_Descr* dtype = PyArray_DESCR(as_numpy(table));
    nb::object result;
    if (PyDataType_ISNUMBER(dtype)) {
      result = allocate_array(dtype->type_num, selection.dims(), nullptr);
    } else {
      Py_INCREF(dtype);
      const auto* shape = reinterpret_cast<const npy_intp*>(selection.dims().data());
      result = nb::steal(PyArray_Empty(selection.table.ndim, shape, dtype, 0));
      if (!result) throw nb::python_error();
    }
    const Operand moved = operand_of(as_numpy(result));
    return selection.gather(moved) ? result : nb::none();
  });

  module.def("scatter", [](nb::handle table, int dim, nb::handle index, nb::handle source, const char* how) {
    const Selection selection = selection_of(table, dim, index, "scatter");
    const Operand moved = items_of(source, "scatter");
    if (!PyArray_EquivArrTypes(as_numpy(table), as_numpy(source))) fail("scatter: the dtypes must be the same");
    if (!PyArray_ISWRITEABLE(as_numpy(table))) fail("scatter: cannot write to a read-only array");
    check_broadcasts_to(moved, selection.dims(), "scatter");
    if (std::string_view(how) == "replace") return selection.scatter(moved);
    const Combine combine = combine_named(how);
    return selection.scatter(moved, summand_of(table), combine);
  });
}

}  // namespace rushlight
