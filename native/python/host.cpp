// Python as the host of the core: its objects, its values and its functions.
#include <bit>

#include "ops/dense.h"
#include "python/core.h"

namespace rushlight::core {
namespace {

// The memory of small objects that no cycle can pass through, kept for the next of their type.
template <class T>
struct Spares {
#ifdef RUSHLIGHT_SANITIZED
  static constexpr int kMost = 0;
#else
  static constexpr int kMost = 512;
#endif
  static inline void* memory[kMost + 1];
  static inline int count = 0;

  static Ref<T> create(PyTypeObject& type) {
    void* taken = count ? memory[--count] : PyObject_Malloc(sizeof(T));
    if (!taken) throw std::bad_alloc();
    T* object = new (taken) T;
    object->references = 1, object->type = &type;
    return Ref<T>::adopt(object);
  }

  static void destroy(PyObject* object) {
    if constexpr (requires(T& each) { each.weak_references; }) {
      if (reinterpret_cast<T*>(object)->weak_references) PyObject_ClearWeakRefs(object);
    }
    reinterpret_cast<T*>(object)->~T();
    count < kMost ? void(memory[count++] = object) : PyObject_Free(object);
  }
};

template <class T>
void describe_plain(PyTypeObject& type) {
  type.tp_basicsize = sizeof(T), type.tp_dealloc = Spares<T>::destroy;
}

// Instances of the classes that add nothing to a tensor or a node, of which every op makes and ends some. Python's own
// allocator and deallocator for a class take as long as a small kernel.
template <class T>
struct Recycled {
  static inline void* memory[Spares<T>::kMost + 1];
  static inline int count = 0;
  static inline void (*end)(PyObject*) = nullptr;
  // A long chain must not make this recurse as deeply, so what lies too deep waits here.
  static constexpr int kDeepest = 32;
  static inline int depth = 0;
  static inline std::vector<PyObject*>& postponed = *new std::vector<PyObject*>;

  static Ref<T> create(void* type) {
    auto* const cls = static_cast<PyTypeObject*>(type);
    if (cls->tp_dealloc != destroy || !count) return construct<T>(unless_ended([=] { return cls->tp_alloc(cls, 0); }));
    Ref<T> made = construct<T>(PyObject_Init(static_cast<PyObject*>(memory[--count]), cls));
    return PyObject_GC_Track(made), made;
  }

  static void destroy(PyObject* object) {
    PyTypeObject* const cls = Py_TYPE(object);
    const bool is_own = cls->tp_dealloc == destroy;
    if (is_own && cls->tp_finalize && PyObject_CallFinalizerFromDealloc(object) < 0) return;
    PyObject_GC_UnTrack(object);
    if (is_own && depth >= kDeepest) return postponed.push_back(object);
    ++depth;
    finish(object);
    while (!postponed.empty()) {
      PyObject* const next = postponed.back();
      postponed.pop_back(), finish(next);
    }
    --depth;
  }

  static void finish(PyObject* object) {
    PyTypeObject* const cls = Py_TYPE(object);
    end(object);
    const bool is_kept = cls->tp_dealloc == destroy && !cls->tp_finalize && count < Spares<T>::kMost;
    is_kept ? void(memory[count++] = object) : cls->tp_free(object);
    Py_DECREF(cls);
  }

  static void adopt(PyTypeObject* cls, void (*end_of_base)(PyObject*)) {
    const bool is_bare = cls->tp_basicsize == sizeof(T) && !(cls->tp_flags & Py_TPFLAGS_MANAGED_DICT);
    if (is_bare && cls->tp_flags & Py_TPFLAGS_HEAPTYPE) end = end_of_base, cls->tp_dealloc = destroy;
  }
};

int running_kernels = 0;
std::vector<Ref<Object>>& retired = *new std::vector<Ref<Object>>;

bool read_index(PyObject* value, int64_t absent, int64_t& index) {
  if (value == Py_None) return index = absent, true;
  if (!PyLong_CheckExact(value)) return false;
  int overflow;
  index = PyLong_AsLongLongAndOverflow(value, &overflow);
  if (overflow) index = overflow * INT64_MAX;
  return true;
}

}  // namespace

PyTypeObject weak_tensor_type = {.ob_base = PyVarObject_HEAD_INIT(nullptr, 0).tp_name = "rushlight._native.WeakTensor"};

namespace host {

Object *none = ours(Py_None), *hooks = nullptr;
void *tensor_type = nullptr, *leaf_type = nullptr, *output_type = nullptr;

// What lies too deep is put off by the deallocators of tensors and nodes, and from Python 3.14 on by `_Py_Dealloc`.
void destroy(Object* object) noexcept {
  unless_ended([=] { _Py_Dealloc(py(object)); });
}

// clang-format off
template <> Ref<Storage> create() { return Spares<Storage>::create(storage_type); }
template <> Ref<Array> create() { return Spares<Array>::create(array_type); }
template <> Ref<Version> create() { return Spares<Version>::create(version_type); }
template <> Ref<WeakTensor> create() { return Spares<WeakTensor>::create(weak_tensor_type); }
// clang-format on

Ref<Tensor> create_tensor(void* type) { return Recycled<Tensor>::create(type); }
Ref<Node> create_node(void* type) { return Recycled<Node>::create(type); }

Sort sort_of(Object* value) {
  PyTypeObject* const type = Py_TYPE(py(value));
  if (type == &PyFloat_Type) return Sort::kFloat;
  if (type == &PyLong_Type) return Sort::kInt;
  if (type->tp_flags & Py_TPFLAGS_HEAPTYPE) {
    const bool may_be = type->tp_weaklistoffset == tensor_base_type.tp_weaklistoffset;
    return may_be && (type->tp_base == tensor_type || PyType_IsSubtype(type, &tensor_base_type)) ? Sort::kTensor
                                                                                                 : Sort::kOther;
  }
  if (type == &PyBool_Type) return Sort::kBool;
  return value == none ? Sort::kNone : type == &PyComplex_Type ? Sort::kComplex : Sort::kOther;
}

Kind* as_kind(Object* value) { return Py_TYPE(py(value))->tp_base == &kind_type ? static_cast<Kind*>(value) : nullptr; }

Number read_number(Object* number) {
  if (PyFloat_CheckExact(py(number))) return {PyFloat_AS_DOUBLE(py(number)), 0, false};
  int overflow;
  const int64_t whole = PyLong_AsLongLongAndOverflow(py(number), &overflow);
  const double real = overflow ? PyLong_AsDouble(py(number)) : whole;
  if (real == -1 && PyErr_Occurred()) throw nb::python_error();
  return {real, overflow ? overflow * INT64_MAX : whole, !overflow};
}

bool read_items(Object* value, Args& items) {
  if (!PyTuple_Check(py(value)) && !PyList_Check(py(value))) return false;
  items = ours(PySequence_Fast_ITEMS(py(value)), PySequence_Fast_GET_SIZE(py(value)));
  return true;
}

bool read_ints(Object* value, Dims& ints) {
  Args items;
  if (!read_items(value, items)) return false;
  for (Object* item : items) {
    if (!PyLong_Check(py(item))) return false;
    ints.push_back(read_int(item));
  }
  return true;
}

bool read_subscripts(Object* value, Small<Subscript, 6>& subscripts) {
  Args items;
  if (!read_items(value, items)) return false;
  for (Object* item : items) {
    Subscript part{item == none ? Subscript::kNewAxis : Subscript::kEllipsis};
    if (PySlice_Check(py(item))) {
      const auto* slice = reinterpret_cast<PySliceObject*>(item);
      part.sort = Subscript::kSlice;
      const bool has_bounds = read_index(slice->start, 0, part.start) && read_index(slice->stop, INT64_MAX, part.stop);
      if (!has_bounds || !read_index(slice->step, 1, part.step)) return false;
    } else if (item != none && py(item) != Py_Ellipsis) {
      part.sort = Subscript::kIndex;
      if (!read_index(py(item), 0, part.start)) return false;
    }
    subscripts.push_back(part);
  }
  return true;
}

bool spell_constant(Object* value, Words& words) {
  enum Mark : int64_t { kLasting = 16, kInt, kFloat, kText, kTuple };
  const auto spell = [&](Mark mark, int64_t word) { return words.push_back(mark), words.push_back(word), true; };
  PyObject* const object = py(value);
  if (PyLong_CheckExact(object)) {
    int overflow;
    return spell(kInt, PyLong_AsLongLongAndOverflow(object, &overflow)) && !overflow;
  }
  if (PyTuple_Check(object)) {
    const Args items = ours(PySequence_Fast_ITEMS(object), PyTuple_GET_SIZE(object));
    return spell(kTuple, items.size()) &&
           std::ranges::all_of(items, [&](Object* item) { return spell_constant(item, words); });
  }
  if (PyFloat_CheckExact(object)) return spell(kFloat, std::bit_cast<int64_t>(PyFloat_AS_DOUBLE(object)));
  if (PyUnicode_CheckExact(object) && PyUnicode_IS_ASCII(object)) {
    const size_t length = PyUnicode_GET_LENGTH(object), start = words.size() + 2;
    spell(kText, length), words.grow_to(start + (length + 7) / 8);
    return std::memcpy(words.data() + start, PyUnicode_DATA(object), length);
  }
  if (PySlice_Check(object)) {
    const auto& [header, start, stop, step] = *reinterpret_cast<PySliceObject*>(object);
    return spell(kTuple, -1) && spell_constant(ours(start), words) && spell_constant(ours(stop), words) &&
           spell_constant(ours(step), words);
  }
  const bool lasts = value == none || PyBool_Check(object) || object == Py_Ellipsis || as_kind(value) ||
                     value->type == kind_on_cpu(DType::kBool).host_dtype->type;
  return lasts && spell(kLasting, reinterpret_cast<intptr_t>(value));
}

Ref<Object> make_text(const char* text) { return checked(PyUnicode_FromString(text)); }

Ref<Object> make_bool(bool value) { return ours(value ? Py_True : Py_False); }

Ref<Object> make_ints(Shape ints) {
  const Dims copy(ints);  // A collection may free what they belong to.
  Ref<Object> tuple = checked(unless_ended([&] { return PyTuple_New(copy.size()); }));
  for (size_t k = 0; k < copy.size(); ++k) PyTuple_SET_ITEM(py(tuple), k, py(make_int(copy[k]).release()));
  return tuple;
}

Ref<Object> make_tuple(Args items) {
  Ref<Object> tuple = checked(unless_ended([&] { return PyTuple_New(items.size()); }));
  for (size_t k = 0; k < items.size(); ++k) PyTuple_SET_ITEM(py(tuple), k, py(or_none(items[k]).release()));
  return tuple;
}

Ref<Object> call(Object* function, Args args) {
  const auto* given = reinterpret_cast<PyObject* const*>(args.data());
  return checked(unless_ended([&] { return PyObject_Vectorcall(py(function), given, args.size(), nullptr); }));
}

Ref<Object> call_method(Object* name, Args args) {
  const auto* given = reinterpret_cast<PyObject* const*>(args.data());
  return checked(unless_ended([&] { return PyObject_VectorcallMethod(py(name), given, args.size(), nullptr); }));
}

Object* intern(const char* name) { return checked(PyUnicode_InternFromString(name)).release(); }

void run_unlocked(int64_t work, void (*kernel)(const void*), const void* context) {
  struct Counted {
    Counted() { ++running_kernels; }
    ~Counted() {
      if (--running_kernels <= 0 && !retired.empty()) std::vector<Ref<Object>>().swap(retired);
    }
  } counted;
  ThreadState& state = thread_state();
  state.work_done += work;
  if (!state.runs_program) handle_signals();
  const ReleasedGil released(!state.exclusive);
  kernel(context);
}

void let_others_run() {
  const ReleasedGil released(true);
  nap();
}

}  // namespace host

void recycle_tensors(void* type, void (*end)(PyObject*)) {
  Recycled<Tensor>::adopt(static_cast<PyTypeObject*>(type), end);
}
void recycle_nodes(void* type, void (*end)(PyObject*)) { Recycled<Node>::adopt(static_cast<PyTypeObject*>(type), end); }

void retire(Ref<Object> owner) {
  if (running_kernels > 0) retired.push_back(std::move(owner));
}

int64_t read_int(Object* value) {
  const int64_t number = PyLong_AsLongLong(py(value));
  if (number == -1 && PyErr_Occurred()) throw nb::python_error();
  return number;
}

bool read_bool(Object* value) {
  const int truth = PyObject_IsTrue(py(value));
  return check(truth), truth;
}

Ref<Object> attribute(Object* owner, const char* name) { return checked(PyObject_GetAttrString(py(owner), name)); }

std::string repr(Object* value) { return nb::str(nb::repr(py(value))).c_str(); }

void refuse_count(const char* name, size_t count) { fail<WrongType>(name, "() cannot take ", count, " arguments."); }

void raise_in_python(std::exception& error) noexcept {
  if (auto* raised = dynamic_cast<nb::python_error*>(&error)) return raised->restore();
  PyObject* const type = dynamic_cast<WrongType*>(&error)               ? PyExc_TypeError
                         : dynamic_cast<std::bad_alloc*>(&error)        ? PyExc_MemoryError
                         : dynamic_cast<std::out_of_range*>(&error)     ? PyExc_IndexError
                         : dynamic_cast<std::invalid_argument*>(&error) ? PyExc_ValueError
                                                                        : PyExc_RuntimeError;
  PyErr_SetString(type, error.what());
}

void add_type(nb::module_& module, PyTypeObject& type) {
  if (&type == &storage_type) describe_plain<Storage>(type);
  if (&type == &array_type) describe_plain<Array>(type);
  if (&type == &version_type) describe_plain<Version>(type);
  if (&type == &weak_tensor_type) describe_plain<WeakTensor>(type);
  check(PyModule_AddType(module.ptr(), &type));
}

RUSHLIGHT_BINDINGS(module) {
  add_type(module, weak_tensor_type);
  nb::register_exception_translator([](const std::exception_ptr& error, void*) {
    try {
      std::rethrow_exception(error);
    } catch (WrongType& wrong) {
      raise_in_python(wrong);
    }
  });
  on_fork(nullptr, nullptr, [] { running_kernels = 0; });

  module.attr("hooks") = nb::module_::import_("types").attr("SimpleNamespace")();
  host::hooks = attribute(ours(module.ptr()), "hooks").release();
  in_place = checked(PyObject_CallNoArgs(py(&PyBaseObject_Type))).release();
  module.attr("IN_PLACE") = nb::handle(py(in_place));
  define<1>(module, "set_default_dtype",
            [](Args args) { return default_dtype = DType(read_int(args[0])), host::none; });
}

}  // namespace rushlight::core
