// A public function: the guard around an op's definition. One pass over the arguments finds whether anything overrides
// the call, and whether they suit the definition as they are. Any other call goes to `_dispatch/guards.py`.
#include "core/layouts.h"
#include "python/shortcuts.h"

namespace rushlight::core {
namespace {

struct Function : Object {
  enum Form { kSwapsOperands = 1, kInPlace = 2, kOperator = 4 };

  vectorcallfunc entry;
  Ref<Object> run, attributes;
  int form;
  void* weak_references = nullptr;

  // The schema, which is read at the first call.
  Ref<Object> names;
  // None if autocast leaves its arguments alone.
  Ref<Object> form_for_casts;
  Shortcut shortcut = nullptr;
  size_t positional;
  bool takes_more, takes_any_keyword;
  uint64_t tensors, optional_tensors, tensor_lists;  // A bit for each name.
};

// A layout may always take a call over, and a class only while `subclasses` are enabled.
bool may_override(Object* value, bool subclasses, int depth = 0) {
  PyTypeObject* const type = Py_TYPE(py(value));
  if (type == host::tensor_type) return has_layout(static_cast<Tensor*>(value)->kind());
  if (type == &PyLong_Type || type == &PyFloat_Type || value == host::none) return false;
  static PyObject* const name = py(host::intern("__torch_function__"));
  static Object* const disabled = attribute(host::hooks, "disabled_torch_function").release();
  const bool is_builtin = type == &PyTuple_Type || type == &PyList_Type || type == &PyBool_Type;
  if (PyObject* found = is_builtin ? nullptr : _PyType_Lookup(type, name)) {
    return (subclasses && ours(found) != disabled) || has_layout(value);
  }
  Args items;
  if (!host::read_items(value, items) || items.empty()) return false;
  // Data for `tensor` can be long, and its first item tells.
  const void* const first = items[0]->type;
  if (PyList_Check(py(value)) && (first == &PyLong_Type || first == &PyFloat_Type || first == &PyList_Type))
    return false;
  return depth > 3 ||
         std::ranges::any_of(items, [=](Object* item) { return may_override(item, subclasses, depth + 1); });
}

void read_schema(Function& self) {
  const Ref<Object> schema = host::ask<"schema_of">(host::hooks, &self);
  Args parts;
  if (!host::read_items(schema, parts) || parts.size() != 7) fail<WrongType>("A schema has seven parts.");
  self.positional = read_int(parts[1]), self.takes_more = read_bool(parts[2]),
  self.takes_any_keyword = read_bool(parts[3]);
  self.tensors = read_int(parts[4]), self.optional_tensors = read_int(parts[5]), self.tensor_lists = read_int(parts[6]);
  self.names = &as<Object>(parts[0], PyTuple_Type);
  self.shortcut = find_shortcut(nb::str(nb::handle(py(attribute(&self, "__qualname__")))).c_str());
}

bool suits(const Function& self, size_t place, Object* value) {
  const uint64_t bit = place < 63 ? uint64_t{1} << place : 0;
  if (self.tensors & bit) return as_tensor(value);
  if (self.optional_tensors & bit) return value == host::none || as_tensor(value);
  Args items;
  return !(self.tensor_lists & bit) || (host::read_items(value, items) && std::ranges::all_of(items, as_tensor));
}

bool is_usual(Function& self, Args args, size_t count, PyObject* keywords) {
  if (self.form & Function::kOperator) {
    const Sort other = args.size() == 2 && count == 2 ? host::sort_of(args[1]) : Sort::kNone;
    return other != Sort::kNone && other != Sort::kOther && as_tensor(args[0]);
  }
  if (!self.names) read_schema(self);
  if (count > self.positional && !self.takes_more) return false;
  for (size_t place = 0; place < std::min(count, self.positional); ++place) {
    if (!suits(self, place, args[place])) return false;
  }
  Args names;
  host::read_items(self.names, names);
  for (size_t k = count; k < args.size(); ++k) {
    PyObject* const keyword = PyTuple_GET_ITEM(keywords, k - count);
    auto found = std::ranges::find(names, ours(keyword));
    if (found == names.end()) {
      found = std::ranges::find_if(names, [=](Object* name) { return PyUnicode_Compare(py(name), keyword) == 0; });
    }
    if (found == names.end() ? !self.takes_any_keyword : !suits(self, found - names.begin(), args[k])) return false;
  }
  return true;
}

template <Name hook>
Ref<Object> hand_over(Function& self, Args args, size_t count, PyObject* keywords) {
  const Ref<Object> named = checked(PyDict_New());
  for (size_t k = count; k < args.size(); ++k) {
    check(PyDict_SetItem(py(named), PyTuple_GET_ITEM(keywords, k - count), py(args[k])));
  }
  return host::ask<hook>(host::hooks, &self, host::make_tuple(args.first(count)), named);
}

Ref<Object> try_shortcut(Function& self, Args args, size_t count, PyObject* keywords) try {
  if (thread_state().level || thread_state().tracing || (keywords && self.takes_more)) return nullptr;
  if (!keywords) return self.shortcut(args);
  Args names;
  host::read_items(self.names, names);
  Small<Object*, 8> placed(args.first(count));
  for (size_t k = count; k < args.size(); ++k) {
    const size_t place = std::ranges::find(names, ours(PyTuple_GET_ITEM(keywords, k - count))) - names.begin();
    if (place < count || place == names.size()) return nullptr;
    while (placed.size() <= place) placed.push_back(nullptr);
    placed[place] = args[k];
  }
  return self.shortcut(placed);
} catch (const std::bad_alloc&) {
  return nullptr;  // The definition fails in turn, and says why.
}

Ref<Object> run(Function& self, Args args, size_t count, PyObject* keywords) {
  if (self.shortcut) {
    if (Ref<Object> result = try_shortcut(self, args, count, keywords)) return result;
  }
  Small<Object*, 8> rearranged;
  Ref<Object> more_keywords;
  if (self.form & (Function::kSwapsOperands | Function::kInPlace)) {
    rearranged.append(args);
    if (self.form & Function::kSwapsOperands) std::swap(rearranged[0], rearranged[1]);
    if (self.form & Function::kInPlace) {
      static PyObject* const out = PyTuple_Pack(1, py(host::intern("out")));
      rearranged.push_back(in_place);
      keywords = keywords ? py(more_keywords = checked(PySequence_Concat(keywords, out))) : out;
    }
    args = rearranged;
  }
  const auto* const given = reinterpret_cast<PyObject* const*>(args.data());
  PyObject* const result = unless_ended([&] { return PyObject_Vectorcall(py(self.run), given, count, keywords); });
  if (!result && PyErr_ExceptionMatches(PyExc_MemoryError)) {
    const nb::python_error error;
    return host::ask<"refuse_for_memory">(host::hooks, &self, ours(error.value().ptr()));
  }
  return Ref<Object>::adopt(ours(result));  // Null passes Python's error on.
}

Ref<Object> call_checked(Function& self, Args args, size_t count, PyObject* keywords) {
  return is_usual(self, args, count, keywords) ? run(self, args, count, keywords)
                                               : hand_over<"call_unusual">(self, args, count, keywords);
}

Ref<Object> call_under_autocast(Function& self, Args args, size_t count, PyObject* keywords, ThreadState& state) {
  if (!self.form_for_casts) {
    const Ref<Object> form = attribute(&self, "form");
    self.form_for_casts = attribute(form, "autocast") == host::none ? Ref(host::none) : form;
  }
  if (self.form_for_casts != host::none && keywords) return hand_over<"call_overridable">(self, args, count, keywords);
  const Ref<Object> autocast = state.autocast;
  // The ops inside a composite run in the dtypes that it chose.
  const Switched inside(state.autocast, nullptr);
  Ref<Object> cast;
  if (self.form_for_casts != host::none) {
    host::read_items(cast = host::ask<"cast_values">(autocast, self.form_for_casts, host::make_tuple(args)), args);
  }
  return call_checked(self, args, count, keywords);
}

template <bool kMayBeOverridden>
PyObject* call_function(PyObject* object, PyObject* const* given, size_t flagged_count, PyObject* keywords) {
  return for_python([=] {
    Function& self = *reinterpret_cast<Function*>(object);
    const size_t count = PyVectorcall_NARGS(flagged_count);
    const Args args = ours(given, count + (keywords ? PyTuple_GET_SIZE(keywords) : 0));
    if constexpr (kMayBeOverridden) {
      ThreadState& state = thread_state();
      const auto overrides = [&](Object* arg) { return may_override(arg, state.subclasses_enabled); };
      if (state.function_modes || std::ranges::any_of(args, overrides)) {
        return hand_over<"call_overridable">(self, args, count, keywords);
      }
      if (state.autocast) return call_under_autocast(self, args, count, keywords, state);
    }
    return call_checked(self, args, count, keywords);
  });
}

PyMethodDef function_methods[] = {
    {"without_overrides", reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(call_function<false>)),
     METH_FASTCALL | METH_KEYWORDS},
    // Pickles and copies name a function.
    method<Function, 0>("__reduce__", [](Function& self, Args) { return attribute(&self, "__qualname__"); }),
    {},
};

PyGetSetDef function_attributes[] = {{"__dict__", PyObject_GenericGetDict, PyObject_GenericSetDict}, {}};

PyTypeObject function_type = {
    .ob_base = PyVarObject_HEAD_INIT(nullptr, 0).tp_name = "rushlight._native.Function",
    .tp_basicsize = sizeof(Function),
    .tp_vectorcall_offset = offsetof(Function, entry),
    .tp_repr =
        [](PyObject* self) {
          return for_python([=] {
            return checked(PyUnicode_FromFormat("<function %S>", py(attribute(ours(self), "__qualname__"))));
          });
        },
    .tp_call = PyVectorcall_Call,
    .tp_flags = Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_METHOD_DESCRIPTOR,
    .tp_weaklistoffset = offsetof(Function, weak_references),
    .tp_methods = function_methods,
    .tp_getset = function_attributes,
    .tp_descr_get = [](PyObject* self, PyObject* owner,
                       PyObject*) { return owner && owner != Py_None ? PyMethod_New(self, owner) : Py_NewRef(self); },
    .tp_dictoffset = offsetof(Function, attributes),
    // `Function(run, form)`. It lives for good.
    .tp_new =
        [](PyTypeObject* type, PyObject* arguments, PyObject*) {
          return for_python([=] {
            Args args;
            if (!host::read_items(ours(arguments), args) || args.size() != 2) refuse_count("Function", args.size());
            Ref<Function> self = construct<Function>(type->tp_alloc(type, 0));
            ++self->references;
            self->entry = call_function<true>, self->run = args[0], self->form = read_int(args[1]);
            if (self->form & Function::kSwapsOperands) self->form |= Function::kOperator;
            return self;
          });
        },
};

}  // namespace

RUSHLIGHT_BINDINGS(module) { add_type(module, function_type); }

}  // namespace rushlight::core
