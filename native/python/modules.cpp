// Calling an `nn.Module`, and finding its members. Nothing is cached: other libraries write into a module's dicts.
#include "python/core.h"

namespace rushlight::core {
namespace {

template <Name name>
PyObject* interned() {
  static PyObject* const symbol = py(host::intern(name.text));
  return symbol;
}

// The entry of a dict, or null.
Ref<Object> entry(Object* dict, PyObject* key) {
  PyObject* const found = PyDict_GetItemWithError(py(dict), key);
  if (!found && PyErr_Occurred()) throw nb::python_error();
  return ours(found);
}

Ref<Object> find_member(PyObject* module, PyObject* name) {
  const Ref<Object> state = checked(PyObject_GenericGetDict(module, nullptr));
  for (PyObject* store : {interned<"_parameters">(), interned<"_buffers">(), interned<"_modules">()}) {
    const Ref<Object> members = entry(state, store);
    if (members && PyDict_CheckExact(py(members))) {
      if (Ref<Object> member = entry(members, name)) return member;
    } else if (members) {
      const int has = PySequence_Contains(py(members), name);
      if (check(has), has) return checked(PyObject_GetItem(py(members), name));
    }
  }
  // Null passes Python's error on. Unwinding would make a failed `hasattr` ten times as slow.
  PyErr_Format(PyExc_AttributeError, "'%s' object has no attribute '%U'", type_name(ours(module)), name);
  return nullptr;
}

// Python 3.11 reaches `__getattr__` only after building an AttributeError, which costs as much as a small op.
PyObject* get_attribute(PyObject* module, PyObject* name) {
  PyObject* const found = _PyObject_GenericGetAttrWithDict(module, name, nullptr, 1);
  return found || PyErr_Occurred() ? found : for_python([=] { return find_member(module, name); });
}

Object *own_getattr = nullptr, *own_call = nullptr, *own_call_impl = nullptr, *global_hooks = nullptr;

PyMethodDef getattr_method = method<Object, 1>(
    "__getattr__",
    [](Object& module, Args args) {
      // Python puts its own slot back whenever either of these is assigned on the class or a base.
      PyTypeObject* const type = Py_TYPE(py(&module));
      const auto usual = _PyType_Lookup(&PyBaseObject_Type, interned<"__getattribute__">());
      if (ours(_PyType_Lookup(type, interned<"__getattr__">())) == own_getattr &&
          _PyType_Lookup(type, interned<"__getattribute__">()) == usual) {
        type->tp_getattro = get_attribute;
      }
      return find_member(py(&module), py(&as<Object>(args[0], PyUnicode_Type)));
    },
    "__getattr__($self, name, /)\n--\n\nReturn the parameter, buffer or child module of this name.");

// Whether `_call_impl` would do more than call `forward`: for hooks, or since it has been replaced.
bool needs_call_impl(PyObject* module) {
  const auto is_filled = [](Object* table) {
    return PyDict_Check(py(table)) ? PyDict_GET_SIZE(py(table)) > 0 : read_bool(table);
  };
  const Ref<Object> state = checked(PyObject_GenericGetDict(module, nullptr));
  PyObject* const call_impl = interned<"_call_impl">();
  if (ours(_PyType_Lookup(Py_TYPE(module), call_impl)) != own_call_impl || entry(state, call_impl)) return true;
  PyObject* own[] = {interned<"_forward_hooks">(), interned<"_forward_pre_hooks">(), interned<"_backward_hooks">(),
                     interned<"_backward_pre_hooks">()};
  // Between two calls of a layer its tables leave the cache, so all four are asked for before any is read.
  for (PyObject*& each : own) {
    if (!(each = PyDict_GetItemWithError(py(state), each))) {
      checked(
          PyErr_Format(PyExc_AttributeError, "cannot call %s before Module.__init__() call", type_name(ours(module))));
    }
    __builtin_prefetch(each);
  }
  const Ref<Object> held[] = {ours(own[0]), ours(own[1]), ours(own[2]), ours(own[3])};
  if (std::ranges::any_of(held, is_filled)) return true;
  Args tables;
  host::read_items(global_hooks, tables);
  return std::ranges::any_of(tables, is_filled);
}

// `args` begins with the module, and ends with the values of `keywords`.
Ref<Object> run_module(PyObject* const* args, size_t count, PyObject* keywords) {
  PyObject* const name = needs_call_impl(args[0]) ? interned<"_call_impl">() : interned<"forward">();
  // A module that is its own `forward` would otherwise overflow the stack.
  if (Py_EnterRecursiveCall(" while calling a module")) throw nb::python_error();
  PyObject* const result = unless_ended([&] { return PyObject_VectorcallMethod(name, args, count, keywords); });
  Py_LeaveRecursiveCall();
  return Ref<Object>::adopt(ours(result));  // Null passes Python's error on.
}

// Python's own slot would look `__call__` up and bind it at every call.
PyObject* call_slot(PyObject* module, PyObject* tuple, PyObject* named) {
  return for_python([=] {
    if (named && PyDict_GET_SIZE(named)) {
      const Ref<Object> bound = checked(PyMethod_New(py(own_call), module));
      return Ref<Object>::adopt(ours(unless_ended([&] { return PyObject_Call(py(bound), tuple, named); })));
    }
    Small<PyObject*, 8> all;
    all.push_back(module), all.append({&PyTuple_GET_ITEM(tuple, 0), size_t(PyTuple_GET_SIZE(tuple))});
    return run_module(all.data(), all.size(), nullptr);
  });
}

PyObject* call_module(PyObject* module, PyObject* const* args, Py_ssize_t count, PyObject* keywords) {
  return for_python([=] {
    // Here too, Python puts its own slot back after an assignment.
    PyTypeObject* const type = Py_TYPE(module);
    if (ours(_PyType_Lookup(type, interned<"__call__">())) == own_call) type->tp_call = call_slot;
    Small<PyObject*, 8> all;
    all.push_back(module), all.append({args, size_t(count + (keywords ? PyTuple_GET_SIZE(keywords) : 0))});
    return run_module(all.data(), count + 1, keywords);
  });
}

PyMethodDef call_method = {"__call__", reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(call_module)),
                           METH_FASTCALL | METH_KEYWORDS,
                           "__call__($self, /, *args, **kwargs)\n--\n\nRun `forward`, with the hooks around it."};

}  // namespace

RUSHLIGHT_BINDINGS(module) {
  // `equip_module_class(cls, global_hooks)`, where the last is a tuple of the tables of hooks on all modules.
  define<2>(module, "equip_module_class", [](Args args) {
    auto* const type = reinterpret_cast<PyTypeObject*>(&as<Object>(args[0], PyType_Type));
    global_hooks = Ref(&as<Object>(args[1], PyTuple_Type)).release();
    own_getattr = checked(PyDescr_NewMethod(type, &getattr_method)).release();
    check(PyObject_SetAttrString(py(type), "__getattr__", py(own_getattr)));
    own_call_impl = attribute(args[0], "_call_impl").release();
    own_call = checked(PyDescr_NewMethod(type, &call_method)).release();
    check(PyObject_SetAttrString(py(type), "__call__", py(own_call)));
    return host::none;
  });
}

}  // namespace rushlight::core
