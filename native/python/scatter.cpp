// An index has either the shape of the moved items, or one dimension, in which case it names whole slices.
#include "kernels/indexing/scatter.h"

#include <bit>
#include <string_view>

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

struct Selection {
  Operand table, index;
  int dim;
  int64_t shape[kMaxDims];  // Of the moved items.

  Selection(nb::handle table_object, int along, nb::handle index_object, const char* op)
      : table(items_of(table_object, op)), index(items_of(index_object, op)), dim(along) {
    if (!PyArray_EquivTypenums(PyArray_TYPE(as_numpy(index_object)), NPY_INT64)) fail(op, ": index must hold int64");
    bool suits = 0 <= dim && dim < table.ndim && (index.ndim == 1 || index.ndim == table.ndim);
    for (int d = 0; suits && d < table.ndim; ++d) {
      shape[d] = index.ndim > 1 ? index.shape[d] : d == dim ? index.shape[0] : table.shape[d];
      suits = d == dim || shape[d] <= table.shape[d];
    }
    if (!suits) fail(op, ": an index of shape ", index.dims(), " does not suit dimension ", dim, " of ", table.dims());
  }

  Shape dims() const { return {shape, static_cast<size_t>(table.ndim)}; }
  int64_t count() const { return PyArray_MultiplyList(reinterpret_cast<const npy_intp*>(shape), table.ndim); }

  bool fits() const {
    Indexed plan;
    plan.step = 0, plan.size = table.shape[dim];
    std::fill_n(plan.loop.data, 3, index.data);
    for (int d = index.ndim - 1; d >= 0; --d) {
      if (index.shape[d] == 0) return true;
      if (index.strides[d] != 0) plan.loop.dims[plan.loop.ndim++] = {index.shape[d], {0, index.strides[d], 0}};
    }
    plan.loop.simplify(Indexed::kIndex);
    return indices_fit(plan);
  }

  Indexed plan_for(const Operand& moved) const {
    Indexed plan;
    plan.step = table.strides[dim], plan.size = table.shape[dim];
    plan.loop.data[0] = table.data, plan.loop.data[1] = index.data, plan.loop.data[2] = moved.data;
    for (int d = table.ndim - 1; d >= 0; --d) {
      const int64_t index_stride = index.ndim > 1 ? index.strides[d] : d == dim ? index.strides[0] : 0;
      plan.loop.dims[plan.loop.ndim++] = {shape[d],
                                          {d == dim ? 0 : table.strides[d], index_stride, moved.stride_in(dims(), d)}};
    }
    plan.loop.simplify(Indexed::kMoved);
    return plan;
  }
};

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
    const Selection selection(table, dim, index, "gather");
    PyArray_Descr* dtype = PyArray_DESCR(as_numpy(table));
    nb::object result;
    if (PyDataType_ISNUMBER(dtype)) {
      result = allocate_array(dtype->type_num, selection.dims(), nullptr);
    } else {
      Py_INCREF(dtype);
      const auto* shape = reinterpret_cast<const npy_intp*>(selection.shape);
      result = nb::steal(PyArray_Empty(selection.table.ndim, shape, dtype, 0));
      if (!result) throw nb::python_error();
    }
    const Operand moved = operand_of(as_numpy(result));
    bool fits;
    run_kernel(selection.count(), [&] {
      fits = selection.count() ? gather_items(selection.plan_for(moved), moved.item_size) : selection.fits();
    });
    return fits ? result : nb::none();
  });

  module.def("scatter", [](nb::handle table, int dim, nb::handle index, nb::handle source, const char* how) {
    const Selection selection(table, dim, index, "scatter");
    const Operand moved = items_of(source, "scatter");
    if (!PyArray_EquivArrTypes(as_numpy(table), as_numpy(source))) fail("scatter: the dtypes must be the same");
    if (!PyArray_ISWRITEABLE(as_numpy(table))) fail("scatter: cannot write to a read-only array");
    check_broadcasts_to(moved, selection.dims(), "scatter");
    const bool replaces = std::string_view(how) == "replace";
    const Combine combine = replaces ? Combine{} : combine_named(how);
    const Summand type = replaces ? Summand{} : summand_of(table);
    bool fits;
    run_kernel(selection.count(), [&] {
      // Checked beforehand, so that a bad index leaves the table as it was.
      fits = selection.fits();
      if (!fits || selection.count() == 0) return;
      const Indexed plan = selection.plan_for(moved);
      fits = replaces ? scatter_items(plan, moved.item_size) : scatter_combined(plan, type, combine);
    });
    return fits;
  });
}

}  // namespace rushlight
