#include "graph/memory.h"

namespace rushlight::replay {
namespace {

bool same_elements(PyArrayObject* a, PyArrayObject* b) {
  return PyArray_SAMESHAPE(a, b) && (PyArray_DESCR(a) == PyArray_DESCR(b) || PyArray_EquivArrTypes(a, b));
}

bool same_strides(PyArrayObject* a, PyArrayObject* b) {
  for (int d = 0; d < PyArray_NDIM(a); ++d) {
    if (PyArray_DIM(a, d) == 0) return true;
    if (PyArray_DIM(a, d) > 1 && PyArray_STRIDE(a, d) != PyArray_STRIDE(b, d)) return PyArray_SIZE(a) == 0;
  }
  return true;
}

nb::object view_of(nb::handle owner, char* data, PyArrayObject* layout) {
  PyArray_Descr* dtype = PyArray_DESCR(layout);
  Py_INCREF(dtype);
  const int flags = PyArray_FLAGS(as_numpy(owner)) & NPY_ARRAY_WRITEABLE;
  nb::object view = nb::steal(PyArray_NewFromDescr(&PyArray_Type, dtype, PyArray_NDIM(layout), PyArray_DIMS(layout),
                                                   PyArray_STRIDES(layout), data, flags, nullptr));
  if (!view || PyArray_SetBaseObject(as_numpy(view), Py_NewRef(owner.ptr())) < 0) throw nb::python_error();
  return view;
}

// Whether the caller holds the only way to the array's memory, and the array fills it.
bool is_unshared(PyArrayObject* array) {
  if (Py_REFCNT(array) != 1 || !PyArray_ISWRITEABLE(array)) return false;
  PyObject* base = PyArray_BASE(array);
  if (!base) return PyArray_CHKFLAGS(array, NPY_ARRAY_OWNDATA);
  return PyArray_CheckExact(base) && PyArray_NBYTES(as_numpy(base)) == PyArray_NBYTES(array) &&
         is_unshared(as_numpy(base));
}

}  // namespace

int64_t extent_of(nb::handle model) {
  if (!PyArray_CheckExact(model.ptr()) || PyDataType_REFCHK(PyArray_DESCR(as_numpy(model)))) {
    throw nb::type_error("replay: expected an array of numbers");
  }
  const Operand array = operand_of(as_numpy(model));
  int64_t bytes = array.item_size;
  for (int d = 0; d < array.ndim; ++d) {
    if (array.shape[d] == 0) return 0;
    if (array.strides[d] < 0) fail("replay: strides must not be negative");
    bytes += (array.shape[d] - 1) * array.strides[d];
  }
  return bytes;
}

int Memory::add(nb::handle model, bool fixed) {
  const int64_t bytes = extent_of(model);
  storages_.push_back({nb::borrow(model), fixed ? nb::borrow(model) : nb::object(),
                       fixed ? PyArray_BYTES(as_numpy(model)) : nullptr, bytes, fixed, false});
  return storages_.size() - 1;
}

Place Memory::place(nb::handle description, bool written) const {
  Place place{nb::cast<int>(description[0]), nb::cast<int64_t>(description[1]), description[2]};
  const Storage& storage = storages_.at(place.storage);
  const int64_t bytes = extent_of(place.model), alignment = PyDataType_ALIGNMENT(PyArray_DESCR(place.layout()));
  if (bytes == 0) place.offset = 0;
  if (place.offset < 0 || place.offset > storage.bytes - bytes || place.offset % alignment != 0) {
    fail("replay: a view of shape ", place.operand().dims(), " reaches outside the tensor that it was made from");
  }
  if (written && storage.fixed && !PyArray_ISWRITEABLE(as_numpy(storage.owner))) fail("replay: an array is read-only");
  storage.written |= written;
  return place;
}

nb::object Memory::array(const Place& place) const {
  if (place.view) return place.view;
  const Storage& storage = storages_[place.storage];
  char* start = data(place);
  if (place.model.is(storage.model)) return storage.owner;
  nb::object view = view_of(storage.owner, start, place.layout());
  if (storage.fixed) place.view = view;
  return view;
}

void Memory::allocate(int index) {
  Storage& storage = storages_.at(index);
  PyArrayObject* layout = as_numpy(storage.model);
  if (PyArray_IS_C_CONTIGUOUS(layout) && PyArray_TYPE(layout) < NPY_OBJECT) {
    storage.owner = allocate_array(PyArray_TYPE(layout), operand_of(layout).dims(), nullptr);
  } else {
    const nb::object bytes = allocate_array(NPY_UINT8, Shape(&storage.bytes, 1), nullptr);
    storage.owner = view_of(bytes, PyArray_BYTES(as_numpy(bytes)), layout);
  }
  storage.data = PyArray_BYTES(as_numpy(storage.owner));
}

void Memory::adopt(int index, nb::handle object) {
  Storage& storage = storages_.at(index);
  PyArrayObject *array = as_numpy(object), *layout = as_numpy(storage.model);
  if (storage.fixed || !PyArray_CheckExact(object.ptr()) || !same_elements(array, layout)) {
    fail("capture: an op no longer gives a result of shape ", operand_of(layout).dims(),
         ", so its shape depends on the data. Run this step without capture.");
  }
  if (storage.written && !PyArray_ISWRITEABLE(array)) fail("capture: the step writes to a read-only tensor");
  if (same_strides(array, layout)) {
    storage.owner = nb::borrow(object);
    storage.data = PyArray_BYTES(array);
  } else {
    allocate(index);
    if (PyArray_CopyInto(as_numpy(storage.owner), array) < 0) throw nb::python_error();
  }
}

void Memory::adopt_or_copy(int index, nb::object made) {
  if (!PyArray_CheckExact(made.ptr()) || !is_unshared(as_numpy(made))) {
    const int flags = NPY_ARRAY_ENSURECOPY | NPY_ARRAY_ENSUREARRAY | NPY_ARRAY_CARRAY;
    made = nb::steal(PyArray_FromAny(made.ptr(), nullptr, 0, 0, flags, nullptr));
    if (!made) throw nb::python_error();
  }
  adopt(index, made);
}

void Memory::release(int index) {
  Storage& storage = storages_.at(index);
  if (storage.fixed) return;
  storage.data = nullptr;
  storage.owner.reset();
}

void Memory::release_all() {
  for (size_t index = 0; index < storages_.size(); ++index) release(index);
}

}  // namespace rushlight::replay
