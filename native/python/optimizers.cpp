// An optimizer's loops over its parameters. On a small model, Python would spend longer on these than the step takes.
#include "python/core.h"

namespace rushlight::core {
namespace {

// A subclass may keep its gradient in a way of its own.
bool has_usual_grad(Object* param) {
  static PyObject* const name = py(host::intern("grad"));
  return as_tensor(param) && _PyType_Lookup(Py_TYPE(py(param)), name) == _PyType_Lookup(&tensor_base_type, name);
}

bool is_float_scalar(const Tensor* tensor) {
  if (!tensor || tensor->array->size != 1 || !tensor->array->is_plain() || !tensor->array->is_aligned()) return false;
  return tensor->kind().dtype == DType::kFloat32 || tensor->kind().dtype == DType::kFloat64;
}

// The items of a list or a tuple, held in case Python's code changes it.
struct Items : Small<Ref<Object>, 16> {
  bool read(Object* sequence) {
    Args items;
    if (!host::read_items(sequence, items)) return false;
    for (Object* item : items) push_back(item);
    return true;
  }
};

// `(params, states, names, scalar_names, settings)`
Ref<Object> step_arguments(Args args) {
  Items params, names, scalar_names, settings;
  if (!params.read(args[0]) || !PyDict_Check(py(args[1])) || !names.read(args[2]) || !scalar_names.read(args[3]) ||
      !settings.read(args[4])) {
    return host::none;
  }
  const ThreadState& thread = thread_state();
  if (thread.deferral) thread.deferral->flush("an optimizer stepped");
  const Kind* kind = nullptr;
  const auto is_alike = [&](const Tensor* tensor) {
    return tensor && &tensor->kind() == kind && !tensor->array->is_lazy() && tensor->array->fits();
  };
  Small<Ref<Object>, 96> found(2);
  Small<Object*, 16> stepped;
  for (Object* each : params) {
    if (!has_usual_grad(each)) return host::none;
    const Tensor& param = *static_cast<Tensor*>(each);
    if (!param.grad) continue;
    if (!kind) kind = &param.kind();
    if (!is_alike(param.grad) || !is_alike(&param) || !param.is_plainly_writable(thread)) return host::none;
    stepped.push_back(each), found.push_back(param.grad), found.push_back(each);
    const Ref<Object> state = ours(PyDict_GetItem(py(args[1]), py(each)));
    const auto take = [&](Object* name, const auto& fits) {
      Object* const value = state ? ours(PyDict_GetItem(py(state), py(name))) : nullptr;
      if (!value || !fits(as_tensor(value)) || !as_tensor(value)->is_plainly_writable(thread)) return false;
      return found.push_back(value), true;
    };
    for (Object* name : names) {
      if (name == host::none) found.push_back(host::none);
      if (name != host::none && !take(name, is_alike)) return host::none;
    }
    for (Object* name : scalar_names) {
      if (!take(name, is_float_scalar)) return host::none;
    }
  }
  // A parameter that is listed twice is stepped twice, which threads must not do at once.
  std::ranges::sort(stepped);
  if (!kind || std::ranges::adjacent_find(stepped) != stepped.end()) return host::none;
  found[0] = make_int(stepped.size()), found[1] = make_int(2 + names.size() + scalar_names.size());
  for (Object* setting : settings) {
    const bool is_ready = PyBool_Check(py(setting)) || is_float_scalar(as_tensor(setting));
    found.push_back(is_ready ? Ref(setting) : checked(PyNumber_Float(py(setting))));
  }
  return host::make_tuple(as_args(found));
}

void mark_stepped(Args arguments) {
  const int64_t count = read_int(arguments[0]), width = read_int(arguments[1]);
  for (int64_t row = 0; row < count; ++row) {
    for (Object* written : arguments.subspan(3 + row * width, width - 1)) {
      if (written != host::none) tensor_of(written).mark_written();
    }
  }
}

// `(arguments, counts)`, after another device has taken the step. The counts of steps are on the CPU.
Ref<Object> note_step(Args args) {
  Args arguments, counts;
  host::read_items(&as<Object>(args[0], PyTuple_Type), arguments), host::read_items(args[1], counts);
  for (Object* each : counts) {
    if (!is_float_scalar(as_tensor(each))) fail<WrongType>("A count of steps must be one float on the CPU.");
    const Ref<Array> count = as_tensor(each)->array;
    settle(*count->storage);
    const bool is_wide = count->kind->dtype == DType::kFloat64;
    is_wide ? void(++*reinterpret_cast<double*>(count->data())) : void(++*reinterpret_cast<float*>(count->data()));
  }
  return mark_stepped(arguments), host::none;
}

// `(primitive, arguments)`
Ref<Object> take_step(Args args) {
  const Primitive& primitive = as<Primitive>(args[0], primitive_type);
  Args arguments;
  host::read_items(&as<Object>(args[1], PyTuple_Type), arguments);
  if (Deferral::claiming_count) settle_arguments(primitive, arguments, true);
  Results nothing;
  if (!primitive.name.ends_with("_step") || !primitive.kernel || !primitive.kernel(arguments, nothing)) {
    fail<WrongType>(primitive.name, " is no optimizer's step.");
  }
  return mark_stepped(arguments), host::none;
}

Ref<Object> drop_grads(Args args) {
  Items params;
  if (!params.read(args[0])) params.read(checked(PySequence_List(py(args[0]))));
  for (Object* param : params) {
    if (has_usual_grad(param) && Py_TYPE(py(param))->tp_setattro == tensor_base_type.tp_setattro) {
      static_cast<Tensor*>(param)->grad = nullptr;
    } else {
      check(PyObject_SetAttrString(py(param), "grad", Py_None));
    }
  }
  return host::none;
}

}  // namespace

RUSHLIGHT_BINDINGS(module) {
  define<5>(module, "step_arguments", [](Args args) { return step_arguments(args); });
  define<2>(module, "take_step", [](Args args) { return take_step(args); });
  define<2>(module, "note_step", [](Args args) { return note_step(args); });
  define<1>(module, "drop_grads", [](Args args) { return drop_grads(args); });
}

}  // namespace rushlight::core
