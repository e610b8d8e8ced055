// `current.state`: the calling thread's switches.
#include "python/core.h"

namespace rushlight::core {

struct PythonThreadState : ThreadState {
  Ref<Object> quiet_context;
  bool is_quiet = false;
};

namespace {

template <bool ThreadState::* field>
PyGetSetDef flag(const char* name) {
  return property<ThreadState>(
      name, [](ThreadState& state) { return host::make_bool(state.*field); },
      [](ThreadState& state, Object* value) { state.*field = read_bool(value); });
}

template <Ref<Object> ThreadState::* field>
PyGetSetDef optional(const char* name) {
  return property<ThreadState>(
      name, [](ThreadState& state) { return or_none(state.*field); },
      [](ThreadState& state, Object* value) { state.*field = value == host::none ? nullptr : value; });
}

PyGetSetDef state_attributes[] = {
    flag<&ThreadState::grad_enabled>("grad_enabled"),
    flag<&ThreadState::inference>("inference"),
    flag<&ThreadState::subclasses_enabled>("subclasses_enabled"),
    flag<&ThreadState::tracing>("tracing"),
    optional<&ThreadState::level>("level"),
    optional<&ThreadState::autocast>("autocast"),
    optional<&ThreadState::saved_tensor_hooks>("saved_tensor_hooks"),
    property<ThreadState>(
        "function_modes",
        [](ThreadState& state) { return state.function_modes ? state.function_modes : host::make_tuple({}); },
        [](ThreadState& state, Object* modes) { state.function_modes = read_bool(modes) ? modes : nullptr; }),
    {},
};

PyTypeObject state_type = {
    .ob_base = PyVarObject_HEAD_INIT(nullptr, 0).tp_name = "rushlight._native.ThreadState",
    .tp_basicsize = sizeof(PythonThreadState),
    .tp_dealloc =
        [](PyObject* self) {
          if (py(this_thread_state) == self) this_thread_state = nullptr;
          destruct<PythonThreadState>(self);
          Py_TYPE(self)->tp_free(self);
        },
    .tp_flags = Py_TPFLAGS_BASETYPE,
    .tp_getset = state_attributes,
    .tp_new =
        [](PyTypeObject* type, PyObject*, PyObject*) {
          return for_python([=] { return construct<PythonThreadState>(type->tp_alloc(type, 0)); });
        },
};

PyGetSetDef current_attributes[] = {
    property<Object>("state", [](Object&) { return Ref<Object>(&thread_state()); }),
    {},
};

PyTypeObject current_type = {
    .ob_base = PyVarObject_HEAD_INIT(nullptr, 0).tp_name = "rushlight._native.Current",
    .tp_basicsize = sizeof(PyObject),
    .tp_getset = current_attributes,
    .tp_new = PyType_GenericNew,
};

}  // namespace

ThreadState* host::create_thread_state() {
  const Ref<Object> made = ask<"ThreadState">(hooks);
  if (this_thread_state) return this_thread_state;  // A destructor that ran meanwhile has needed one.
  PyObject* const thread_locals = PyThreadState_GetDict();
  if (!thread_locals) throw std::bad_alloc();
  check(PyDict_SetItem(thread_locals, py(&state_type), py(made)));
  return &as<ThreadState>(made, state_type);
}

Quiet::Quiet() : entered_(static_cast<PythonThreadState*>(&thread_state())) {
  if (entered_->is_quiet) {
    entered_ = nullptr;
    return;
  }
  if (!entered_->quiet_context) entered_->quiet_context = checked(PyContext_Copy(py(attribute(host::hooks, "quiet"))));
  check(PyContext_Enter(py(entered_->quiet_context)));
  entered_->is_quiet = true;
}

Quiet::~Quiet() {
  if (!entered_) return;
  entered_->is_quiet = false;
  if (PyContext_Exit(py(entered_->quiet_context)) < 0) PyErr_WriteUnraisable(nullptr);
}

RUSHLIGHT_BINDINGS(module) {
  add_type(module, state_type);
  add_type(module, current_type);
}

}  // namespace rushlight::core
