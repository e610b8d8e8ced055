// Takes the index in `tensor[index]` apart, as `_ops/indexing/subscripts.py` describes.
#include "python/shortcuts.h"

namespace rushlight::core {
namespace {

bool is_mask(const Tensor* tensor) { return tensor && tensor->kind().dtype == DType::kBool; }

// Whether an entry needs neither converting nor checking.
bool is_ready(Object* entry) {
  if (entry == host::none || py(entry) == Py_Ellipsis || PyLong_CheckExact(py(entry))) return true;
  if (const Tensor* tensor = as_tensor(entry)) {
    return tensor->array->ndim && (is_mask(tensor) || tensor->kind().dtype == DType::kInt64);
  }
  if (!PySlice_Check(py(entry))) return false;
  const auto& slice = *reinterpret_cast<PySliceObject*>(entry);
  const auto is_bound = [](PyObject* bound) { return bound == Py_None || PyLong_CheckExact(bound); };
  return is_bound(slice.start) && is_bound(slice.stop) && is_bound(slice.step) &&
         (slice.step == Py_None || host::read_number(ours(slice.step)).whole > 0);
}

// How many dimensions of the tensor an entry stands for, unless it is an Ellipsis.
int dims_used(Object* entry) {
  if (entry == host::none || py(entry) == Py_Ellipsis || PyBool_Check(py(entry))) return 0;
  return is_mask(as_tensor(entry)) ? as_tensor(entry)->array->ndim : 1;
}

}  // namespace

Ref<Object> split_index(Ref<Array> input, Object* index, bool is_converted) {
  if (thread_state().tracing) fail("A rule that is being traced cannot look at a shape.");
  static Object* const all = checked(PySlice_New(nullptr, nullptr, nullptr)).release();
  Args entries(&index, 1);
  if (PyTuple_Check(py(index))) host::read_items(index, entries);
  if (!is_converted && !std::ranges::all_of(entries, is_ready)) return host::none;
  const Ref<Object> pickers = checked(unless_ended([] { return PyDict_New(); }));
  const Shape shape = input->shape();
  int64_t used = 0;
  for (Object* entry : entries) used += dims_used(entry);
  if (used > input->ndim) {
    fail<std::out_of_range>("Too many indices for a tensor of dimension ", input->ndim, ": got ", used, ".");
  }

  Small<Object*, 8> key;
  int dim = 0, made = 0;  // The dimensions of the input that have been used up, and those of the view so far.
  for (Object* entry : entries) {
    const Tensor* const tensor = as_tensor(entry);
    if (tensor || PyBool_Check(py(entry))) check(PyDict_SetItem(py(pickers), py(make_int(made)), py(entry)));
    const int count = py(entry) == Py_Ellipsis ? input->ndim - std::exchange(used, input->ndim) : dims_used(entry);
    if (dim + count > input->ndim) fail("An index changed its shape while it was being read.");
    if (is_mask(tensor) && !same_shape(tensor->array->shape(), shape.subspan(dim, count))) {
      fail<std::out_of_range>("The shape of the mask ", tensor->array->shape(), " does not match the shape ", shape,
                              " of the indexed tensor at dimension ", dim, ".");
    }
    if (PyLong_CheckExact(py(entry))) {
      int overflow;
      const int64_t at = PyLong_AsLongLongAndOverflow(py(entry), &overflow);
      if (overflow || at < -shape[dim] || at >= shape[dim]) {
        fail<std::out_of_range>("index ", repr(entry), " is out of bounds for dimension ", dim, " with size ",
                                shape[dim], ".");
      }
      key.push_back(entry);
    } else if (tensor || py(entry) == Py_Ellipsis) {
      for (int k = 0; k < count; ++k, ++made) key.push_back(all);
    } else {
      key.push_back(PySlice_Check(py(entry)) ? entry : host::none), ++made;
    }
    dim += count;
  }
  const auto is_all = [](Object* part) {
    const auto* slice = PySlice_Check(py(part)) ? reinterpret_cast<PySliceObject*>(part) : nullptr;
    return slice && slice->start == Py_None && slice->stop == Py_None && slice->step == Py_None;
  };
  const bool needs_view = !PyDict_GET_SIZE(py(pickers)) || !std::ranges::all_of(key, is_all);
  const bool selects = !key.empty() && PyLong_CheckExact(py(key[key.size() - 1]));
  key.push_back(ours(Py_Ellipsis));
  const Ref<Object> view_key = needs_view ? host::make_tuple(key) : nullptr, flag = host::make_bool(selects);
  Object* const parts[] = {view_key, flag, pickers};
  return host::make_tuple(parts);
}

RUSHLIGHT_BINDINGS(module) {
  define<3>(module, "split_index",
            [](Args args) { return split_index(tensor_of(args[0]).array, args[1], read_bool(args[2])); });
}

}  // namespace rushlight::core
