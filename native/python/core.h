// Between Python's objects and the core's. Each of the core's objects *is* a Python object.
#pragma once

#include "core/deferral.h"
#include "python/broadcast.h"
#include "runtime/system.h"

#if PY_VERSION_HEX >= 0x030C0000 && !defined(RUSHLIGHT_IMMORTALS)
#error "This Python has immortal objects, so the core must be built with RUSHLIGHT_IMMORTALS."
#endif

#ifdef Py_GIL_DISABLED
#error "rushlight does not run on free-threaded Python: its core counts references under the global lock."
#endif

namespace rushlight::core {

static_assert(sizeof(Object) == sizeof(PyObject) && offsetof(PyObject, ob_type) == offsetof(Object, type));

inline PyObject* py(const void* object) { return static_cast<PyObject*>(const_cast<void*>(object)); }
inline Object* ours(PyObject* object) { return reinterpret_cast<Object*>(object); }
inline Args ours(PyObject* const* objects, size_t count) { return {reinterpret_cast<Object* const*>(objects), count}; }
inline PyArrayObject* numpy(const Object* object) { return reinterpret_cast<PyArrayObject*>(py(object)); }

// Takes a new reference from Python's C API, where null means that it raised.
inline Ref<Object> checked(PyObject* made) {
  if (!made) throw nb::python_error();
  return Ref<Object>::adopt(ours(made));
}

inline void check(int status) {
  if (status < 0) throw nb::python_error();
}

inline Ref<Object> or_none(Object* object) { return object ? object : host::none; }
inline Ref<Object> make_int(int64_t value) { return checked(PyLong_FromLongLong(value)); }
int64_t read_int(Object* value);
bool read_bool(Object* value);
Ref<Object> attribute(Object* owner, const char* name);
std::string repr(Object* value);
inline const char* type_name(Object* value) { return _PyType_Name(Py_TYPE(py(value))); }

// Runs what may run Python's code. At exit, Python before 3.14 ends a daemon thread by unwinding it from in there, and
// our destructors would then run without the lock.
template <class Function>
__attribute__((always_inline)) inline auto unless_ended(const Function& function) {
  try {
    return function();
  } catch (...) {
    sleep_forever();
  }
}

void raise_in_python(std::exception& error) noexcept;

// Runs `body` for one of Python's slots, which return a new reference or a status.
template <class Body>
__attribute__((always_inline)) inline auto for_python(const Body& body) {
  constexpr bool kGivesStatus = std::is_void_v<decltype(body())>;
  try {
    if constexpr (kGivesStatus) {
      return body(), 0;
    } else {
      return py(Ref<Object>(body()).release());
    }
  } catch (std::exception& error) {
    raise_in_python(error);
    if constexpr (kGivesStatus) {
      return -1;
    } else {
      return static_cast<PyObject*>(nullptr);
    }
  }
}

// Types.

extern PyTypeObject kind_type, storage_type, array_type, version_type, weak_tensor_type, tensor_base_type, node_type,
    primitive_type;

// Checks a subclass of `node_type`, and keeps it for good.
void* node_class(Object* value);

// Has a class keep the memory of its instances for the next. `end` finishes one, short of freeing it.
void recycle_tensors(void* type, void (*end)(PyObject*));
void recycle_nodes(void* type, void (*end)(PyObject*));

// Readies a type, and puts it in the module.
void add_type(nb::module_& module, PyTypeObject& type);

template <class T>
T& as(Object* value, PyTypeObject& type) {
  if (!value || !PyObject_TypeCheck(py(value), &type)) {
    fail<WrongType>("Expected a ", _PyType_Name(&type), ", but got ", value ? type_name(value) : "nothing", ".");
  }
  return *static_cast<T*>(value);
}
inline Tensor& tensor_of(Object* value) { return as<Tensor>(value, tensor_base_type); }

// Null for None.
template <class T>
T* as_optional(Object* value, PyTypeObject& type) {
  return !value || value == host::none ? nullptr : &as<T>(value, type);
}

// Runs the constructor of T over memory whose first words Python has filled in.
template <class T>
Ref<T> construct(PyObject* memory) {
  if (!memory) throw nb::python_error();
  const Object header = *ours(memory);
  T* object = new (memory) T;
  object->references = header.references, object->type = header.type;
  return Ref<T>::adopt(object);
}

// Runs the destructor of T, and leaves those words for Python's deallocator.
template <class T>
void destruct(PyObject* memory) {
  const Object header = *ours(memory);
  reinterpret_cast<T*>(memory)->~T();
  *ours(memory) = header;
}

// An attribute of T, from a lambda that reads it and maybe one that writes it. Deleting it writes None.
template <class T, class Get, class Set = std::nullptr_t>
PyGetSetDef property(const char* name, Get, Set = nullptr, const char* doc = nullptr) {
  PyGetSetDef defined{.name = name, .doc = doc};
  defined.get = [](PyObject* self, void*) { return for_python([=] { return Get{}(*reinterpret_cast<T*>(self)); }); };
  if constexpr (!std::is_null_pointer_v<Set>) {
    defined.set = [](PyObject* self, PyObject* value, void*) {
      return for_python([=] { Set{}(*reinterpret_cast<T*>(self), value ? ours(value) : host::none); });
    };
  }
  return defined;
}

[[noreturn]] void refuse_count(const char* name, size_t count);

// A method of T from a lambda `(T&, Args)`, which gets from `kLeast` to `kMost` positional arguments.
template <class T, size_t kLeast, size_t kMost = kLeast, class Body>
PyMethodDef method(const char* name, Body, const char* doc = nullptr) {
  static const char* const own_name = name;
  const auto call = +[](PyObject* self, PyObject* const* args, Py_ssize_t count) {
    return for_python([=] {
      if (size_t(count) < kLeast || size_t(count) > kMost) refuse_count(own_name, count);
      return Body{}(*reinterpret_cast<T*>(self), ours(args, count));
    });
  };
  return {name, reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(call)), METH_FASTCALL, doc};
}

// A function of the module from a lambda `(Args)`. A call costs a third of what one through nanobind does.
template <size_t kLeast, size_t kMost = kLeast, class Body>
void define(nb::module_& module, const char* name, Body) {
  static PyMethodDef defined = method<Object, kLeast, kMost>(name, [](Object&, Args args) { return Body{}(args); });
  module.attr(name) = nb::handle(py(checked(PyCFunction_New(&defined, module.ptr()))));
}

// NumPy's arrays.

PyArrayObject* root_of(PyArrayObject* array);
Object* root_of(Storage& storage);
// Gives `storage` the memory of `root`, which is on the device of `kind`.
void take_root(Storage& storage, PyArrayObject* root, const Kind& kind);
// An array over the stored elements, made once. It pays no heed to conjugation or negation.
Object* mirror_of(Array& array);
// An array of the values: the mirror, or else a read-only copy.
Ref<Object> values_of(Array& array);
// The core's array for one that nothing else uses. It is on the device of `like`.
Ref<Array> adopt(Ref<Object> made, Kind& like);
// The core's array for a view that NumPy has made of the mirror of `whole`.
Ref<Array> adopt_view(Object* made, const Array& whole);
// For the length of one kernel, the core's array over one of NumPy's that has a tensor's dtype.
Ref<Array> over_numpy(nb::handle array);
inline nb::object to_numpy(Ref<Array> array) { return nb::borrow(py(mirror_of(*array))); }

// Keeps memory that a storage has given up until no kernel can be using it.
void retire(Ref<Object> owner);

// Enters the context of `_base/quiet.py` for the length of a scope.
class Quiet {
 public:
  Quiet();
  Quiet(const Quiet&) = delete;
  ~Quiet();

 private:
  struct PythonThreadState* entered_;
};

}  // namespace rushlight::core
