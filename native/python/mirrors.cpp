// NumPy's views of the core's arrays, and the core's arrays over NumPy's memory.
//
// NumPy points every view's `base` at the array that holds the memory, its *root*. A storage that NumPy has seen is
// owned by such a root, so the memory lasts as long as either side uses it. A GPU's roots are of a subclass that
// refuses to be read, and stand in for the `gpu::Block` that owned the storage until then, and the meta device's lie
// over address space that is never written.
#include "python/gpu.h"

namespace rushlight::core {
namespace {

PyArray_Descr* descriptor(const Kind& kind) { return reinterpret_cast<PyArray_Descr*>(kind.array_dtype.get()); }
const npy_intp* as_numpy_ints(Shape ints) { return reinterpret_cast<const npy_intp*>(ints.data()); }
Shape shape_of(PyArrayObject* array) { return operand_of(array).dims(); }
const int64_t* strides_of(PyArrayObject* array) { return operand_of(array).strides; }

Ref<Object> new_view(PyTypeObject* type, const Array& array, char* data, int flags) {
  Py_INCREF(descriptor(*array.kind));
  return checked(PyArray_NewFromDescr(type, descriptor(*array.kind), array.ndim, as_numpy_ints(array.shape()),
                                      as_numpy_ints(array.strides()), data, flags, nullptr));
}

Kind& kind_of(PyArrayObject* array, Kind& like) {
  if (PyArray_DESCR(array) == descriptor(like)) return like;
  return as<Kind>(checked(PyObject_GetItem(py(like.siblings), py(PyArray_DESCR(array)))), kind_type);
}

// Whether each stride is a whole number of elements forwards, as a tensor's are.
bool has_tensor_strides(PyArrayObject* array) {
  const auto is_usual = [=](int64_t stride) { return stride >= 0 && stride % PyArray_ITEMSIZE(array) == 0; };
  return std::all_of(strides_of(array), strides_of(array) + PyArray_NDIM(array), is_usual);
}

}  // namespace

PyArrayObject* root_of(PyArrayObject* array) {
  PyObject* const base = PyArray_BASE(array);
  return base && Py_TYPE(base) == Py_TYPE(array) ? reinterpret_cast<PyArrayObject*>(base) : array;
}

Object* root_of(Storage& storage) {
  settle(storage);
  if (storage.owner && storage.owner->type == &gpu::block_type) {
    const Ref<Object> block = storage.owner, root = host::ask<"root_over">(gpu::driver, block, make_int(storage.size));
    if (storage.owner == block) storage.owner = root;
  }
  if (storage.owner) return storage.owner;
  if (storage.data) {
    const npy_intp size = storage.size;
    storage.owner = checked(PyArray_SimpleNewFromData(1, &size, NPY_UINT8, storage.data));
    give_buffer(numpy(storage.owner));
  } else {
    const Ref<Object> memory = host::ask<"meta_memory">(host::hooks, make_int(storage.size));
    if (!storage.owner) storage.owner = &as<Object>(memory, PyArray_Type);
  }
  return storage.owner;
}

void take_root(Storage& storage, PyArrayObject* root, const Kind& kind) {
  int64_t size = PyArray_ITEMSIZE(root);
  for (int d = 0; d < PyArray_NDIM(root); ++d) size += (PyArray_DIM(root, d) - 1) * PyArray_STRIDE(root, d);
  storage.data = kind.is_cpu    ? PyArray_BYTES(root)
                 : kind.is_meta ? nullptr
                                : reinterpret_cast<char*>(read_int(attribute(ours(py(root)), "pointer")));
  storage.size = PyArray_SIZE(root) ? size : 0;
  storage.writable = kind.is_meta || PyArray_ISWRITEABLE(root);
  storage.owner = ours(py(root));
}

Object* mirror_of(Array& array) {
  settle(*array.storage);
  if (array.mirror) return array.mirror;
  Storage& storage = *array.storage;
  const bool is_all = array.contiguous && array.offset == 0 && array.reach == storage.size;
  if (is_all && !storage.owner && storage.data) {
    storage.owner = new_view(&PyArray_Type, array, storage.data, NPY_ARRAY_WRITEABLE);
    give_buffer(numpy(storage.owner));
    array.set_mirror(storage.owner);
    return array.mirror;
  }
  const Ref<Object> root = root_of(storage);
  if (!array.fits()) {
    fail("This tensor of shape ", array.shape(), " needs ", array.reach, " bytes, but its storage has been resized to ",
         storage.size, ". Resize the storage again before using the tensor.");
  }
  char* const data = PyArray_BYTES(numpy(root)) + std::min(array.offset, storage.size);
  Ref<Object> view = new_view(Py_TYPE(py(root)), array, data, PyArray_FLAGS(numpy(root)) & NPY_ARRAY_WRITEABLE);
  check(PyArray_SetBaseObject(numpy(view), Py_NewRef(py(root))));
  array.set_mirror(std::move(view));
  return array.mirror;
}

Ref<Object> values_of(Array& array) {
  return array.is_lazy() ? host::ask<"resolved_values">(host::hooks, &array) : Ref(mirror_of(array));
}

Ref<Array> adopt(Ref<Object> made, Kind& like) {
  if (made->type == &array_type) return downcast<Array>(std::move(made));
  if (!PyArray_Check(py(made))) made = checked(PyArray_FROM_O(py(made)));
  Kind& kind = kind_of(numpy(made), like);
  const bool is_usual = has_tensor_strides(numpy(made)) && has_tensor_strides(root_of(numpy(made)));
  if (!is_usual || (kind.is_cpu && !PyArray_CheckExact(py(made)))) {
    if (!kind.is_cpu) fail("An array on a device must have the strides of a tensor.");
    made = checked(PyArray_FROM_OF(py(made), NPY_ARRAY_ENSUREARRAY | NPY_ARRAY_ENSURECOPY | NPY_ARRAY_C_CONTIGUOUS));
  }
  PyArrayObject *const view = numpy(made), *const root = root_of(view);
  Ref<Storage> storage = host::create<Storage>();
  take_root(*storage, root, kind);
  const int64_t offset = PyArray_BYTES(view) - PyArray_BYTES(root);
  // NumPy gives an empty array no strides worth keeping.
  const bool is_blank = PyArray_SIZE(view) == 0 && view == root;
  Ref<Array> array =
      array_over(std::move(storage), kind, offset, shape_of(view), is_blank ? nullptr : strides_of(view));
  if (offset < 0 || !array->fits()) fail("An array reaches outside the memory that holds it.");
  if (PyArray_DESCR(view) == descriptor(kind)) array->set_mirror(std::move(made));
  return array;
}

Ref<Array> adopt_view(Object* made, const Array& whole) {
  PyArrayObject* const view = numpy(&as<Object>(made, PyArray_Type));
  const bool is_inside = ours(py(root_of(view))) == whole.storage->owner;
  if (PyArray_SIZE(view) && !(is_inside && has_tensor_strides(view)))
    fail("A view must lie in the memory of its base.");
  const int64_t offset = is_inside ? PyArray_BYTES(view) - PyArray_BYTES(root_of(view)) : whole.offset;
  Ref<Array> array = array_over(whole.storage, kind_of(view, *whole.kind), offset, shape_of(view), strides_of(view));
  array->conjugated = whole.conjugated, array->negated = whole.negated;
  if (is_inside && array->fits() && view != root_of(view)) array->set_mirror(made);
  return array;
}

Ref<Array> over_numpy(nb::handle object) {
  static Kind* on_cpu = nullptr;
  if (!on_cpu) on_cpu = &as<Kind>(attribute(host::hooks, "cpu_kind"), kind_type);
  PyArrayObject* const array = as_numpy(object);
  Ref<Storage> storage = host::create<Storage>();
  storage->data = PyArray_BYTES(array), storage->size = INT64_MAX, storage->owner = ours(object.ptr());
  return array_over(std::move(storage), kind_of(array, *on_cpu), 0, shape_of(array), strides_of(array));
}

bool host::is_private(const Storage& storage) {
  Object* const root = storage.owner;
  if (!root) return true;
  if (root->type == &gpu::block_type) return !static_cast<gpu::Block*>(root)->shared;
  // Each mirror is the root, or has it as its base.
  intptr_t known = 1;
  for (const Array* array = storage.mirrored; array; array = array->next_mirrored, ++known) {
    if (array->mirror != root && array->mirror->references > 1) return false;
  }
  if (root->references != known) return false;
  if (Object* const base = ours(PyArray_BASE(numpy(root))); base && std::string_view(type_name(base)) == "MappedPart") {
    return base->type == attribute(hooks, "MappedPart") && read_bool(attribute(base, "is_alone"));
  }
  if (PyArray_CheckExact(py(root)) || !storage.data) return PyArray_CHKFLAGS(numpy(root), NPY_ARRAY_OWNDATA);
  return !read_bool(attribute(attribute(root, "block"), "shared"));
}

}  // namespace rushlight::core
