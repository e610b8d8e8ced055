#include "python/binding.h"

#include "kernels/elementwise/copy.h"
#include "python/broadcast.h"
#include "runtime/buffers.h"
#include "runtime/system.h"

namespace rushlight {
namespace {

PyDataMem_Handler cache_handler = {
    "rushlight_buffer_cache",
    1,
    {
        nullptr,
        [](void*, size_t bytes) { return allocate_buffer(bytes); },
        [](void*, size_t count, size_t size) {
          size_t bytes;
          return __builtin_mul_overflow(count, size, &bytes) ? nullptr : allocate_zeroed_buffer(bytes);
        },
        [](void*, void* buffer, size_t bytes) { return resize_buffer(buffer, bytes); },
        [](void*, void* buffer, size_t) { release_buffer(buffer); },
    },
};

PyObject* cache_capsule() {
  static PyObject* const capsule = PyCapsule_New(&cache_handler, "mem_handler", nullptr);
  return capsule;
}

nb::object steal_or_raise(PyObject* object) {
  if (!object) throw nb::python_error();
  return nb::steal(object);
}

[[noreturn]] void fail_on_type(nb::handle object, int type, const char* op, const char* name) {
  const nb::object expected = nb::steal(reinterpret_cast<PyObject*>(PyArray_DescrFromType(type)));
  const nb::object found = PyArray_Check(object.ptr()) ? object.attr("dtype") : object.type().attr("__name__");
  PyErr_Format(PyExc_TypeError, "%s: %s must be an array of %S, not %S", op, name, expected.ptr(), found.ptr());
  throw nb::python_error();
}

}  // namespace

static bool has_whole_strides(PyArrayObject* array) {
  const auto whole = [=](npy_intp stride) { return stride % PyArray_ITEMSIZE(array) == 0; };
  return std::all_of(PyArray_STRIDES(array), PyArray_STRIDES(array) + PyArray_NDIM(array), whole);
}

nb::object checked_array(nb::handle object, int type, int flags, const char* op, const char* name) {
  PyArrayObject* array = as_numpy(object);
  if (!PyArray_Check(object.ptr()) || !PyArray_ISNOTSWAPPED(array) ||
      (PyArray_TYPE(array) != type && !PyArray_EquivTypenums(PyArray_TYPE(array), type))) {
    fail_on_type(object, type, op, name);
  }
  const bool addressable = PyArray_ISALIGNED(array) || ((flags & kAnyAddress) && has_whole_strides(array));
  if (addressable && PyArray_CHKFLAGS(array, flags & ~kAnyAddress)) return nb::borrow(object);
  if (flags & NPY_ARRAY_WRITEABLE) {
    const char* fault = !PyArray_ISWRITEABLE(array) ? "read-only" : !addressable ? "misaligned" : "not contiguous";
    fail(op, ": cannot write to ", name, ", which is ", fault, ". Pass a copy of it.");
  }
  const Operand input = operand_of(array);
  nb::object copy = flags & NPY_ARRAY_C_CONTIGUOUS ? allocate_array(type, input.dims(), nullptr)
                                                   : allocate_result(type, {&input, 1}, op);
  const Operand out = operand_of(as_numpy(copy));
  Loop<2> loop;
  fill_loop(loop, out, {&input, 1});
  if (loop.size()) copy_strided(loop, out.item_size);
  return copy;
}

nb::object allocate_array(int type, Shape shape, const int64_t* strides) {
  static_assert(sizeof(npy_intp) == sizeof(int64_t), "rushlight needs a 64-bit platform");
  if (shape.size() > kMaxDims) fail("an array can have at most ", kMaxDims, " dimensions, not ", shape.size());
  if (std::ranges::any_of(shape, [](int64_t size) { return size < 0; })) fail("no array can have the shape ", shape);
  PyArray_Descr* dtype = PyArray_DescrFromType(type);
  const int64_t item_size = PyDataType_ELSIZE(dtype);
  int64_t bytes = item_size;
  npy_intp byte_strides[kMaxDims];
  bool valid = true;
  for (size_t d = 0; d < shape.size(); ++d) {
    valid = valid && !__builtin_mul_overflow(bytes, shape[d], &bytes);
    if (strides) byte_strides[d] = strides[d] * item_size;
  }
  void* buffer = valid ? allocate_buffer(bytes) : nullptr;
  if (!buffer) {
    Py_DECREF(dtype);
    // As from NumPy. The op's guard turns it into PyTorch's error, with the op's name.
    PyErr_Format(PyExc_MemoryError, "Unable to allocate an array with shape %s", describe(shape).c_str());
    throw nb::python_error();
  }
  PyObject* array =
      PyArray_NewFromDescr(&PyArray_Type, dtype, shape.size(), reinterpret_cast<const npy_intp*>(shape.data()),
                           strides ? byte_strides : nullptr, buffer, NPY_ARRAY_WRITEABLE, nullptr);
  if (!array) {
    release_buffer(buffer);
    throw nb::python_error();
  }
  give_buffer(as_numpy(array));
  return nb::steal(array);
}

// It is just as if our handler had been the current one when the array was made.
void give_buffer(PyArrayObject* array) {
  PyArray_ENABLEFLAGS(array, NPY_ARRAY_OWNDATA);
  reinterpret_cast<PyArrayObject_fields*>(array)->mem_handler = Py_NewRef(cache_capsule());
}

void use_buffer_cache() { steal_or_raise(PyDataMem_SetHandler(cache_capsule())); }

void ReleasedGil::reacquire() {
  try {
    PyEval_RestoreThread(state_);
  } catch (...) {
    // At exit, Python before 3.14 ends a daemon thread by unwinding it from here, which would abort the process.
    sleep_forever();
  }
}

}  // namespace rushlight
