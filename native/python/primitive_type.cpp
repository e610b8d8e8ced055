// The base class of primitives, and what they leave to Python: forwards over NumPy's arrays, plans and recipes.
#include "ops/elementwise.h"
#include "ops/registry.h"
#include "python/gpu.h"

#define NO_IMPORT_UFUNC
#include <numpy/ufuncobject.h>

namespace rushlight::core {
namespace {

Object* numpy_module = nullptr;

using Values = Small<Ref<Object>, 8>;

void add_arrays(Args args, Values& values) {
  for (Object* arg : args) {
    const Tensor* tensor = as_tensor(arg);
    values.push_back(tensor ? values_of(*Ref(tensor->array)) : Ref(arg));
  }
}

// Whether an array is contiguous and writable, fills its memory, and shares that with no argument or earlier result.
bool stands_alone(PyArrayObject* array, Args args, const Results& earlier) {
  PyArrayObject* const root = root_of(array);
  const auto shares = [&](const Array* other) { return other->storage->owner == ours(py(root)); };
  return PyArray_CHKFLAGS(array, NPY_ARRAY_C_CONTIGUOUS | NPY_ARRAY_WRITEABLE) &&
         (root == array || PyArray_NBYTES(root) == PyArray_NBYTES(array)) &&
         std::ranges::none_of(earlier.arrays, shares) &&
         std::ranges::none_of(args, [&](Object* arg) { return as_tensor(arg) && shares(as_tensor(arg)->array); });
}

void take_results(const Primitive& primitive, Object* made, Kind& kind, Args args, Results& results) {
  Args parts(&made, 1);
  results.is_tuple = host::read_items(made, parts);
  for (Ref<Object> part : parts) {
    if (part == host::none) fail<WrongType>(primitive.name, ": its forward gave no array.");
    if (!primitive.finished && kind.is_cpu && PyArray_Check(py(part)) && !stands_alone(numpy(part), args, results)) {
      const Quiet quiet;
      part = checked(PyArray_NewCopy(numpy(part), NPY_CORDER));
    }
    results.give(adopt(std::move(part), kind));
  }
}

// NumPy's own inner loop for these dtypes, which serves the many that have no vector op.
void choose_borrowed_loop(Plan& plan, const PyUFuncObject& ufunc, int arity) {
  const auto number = [](const Kind* kind) {
    return reinterpret_cast<PyArray_Descr*>(kind->array_dtype.get())->type_num;
  };
  if (plan.kind->is_narrow || ufunc.nin != arity || arity > 2 || ufunc.nout != 1 || ufunc.core_enabled) return;
  for (int k = 0; k < ufunc.ntypes; ++k) {
    const char* const types = ufunc.types + k * ufunc.nargs;
    const bool takes = std::all_of(types, types + arity, [&](int type) { return type == number(plan.kind); });
    if (!takes || types[arity] != number(plan.result_kind) || !ufunc.functions[k]) continue;
    plan.kernel = run_borrowed_loop, plan.loop = ufunc.functions[k],
    plan.loop_context = ufunc.data ? ufunc.data[k] : nullptr;
    return;
  }
}

std::vector<int> read_places(Object* ints) {
  Dims places;
  if (!host::read_ints(ints, places) || std::ranges::any_of(places, [](int64_t place) { return place < 0; })) {
    fail<WrongType>("Expected a list of places.");
  }
  return {places.begin(), places.end()};
}

Args items_of(Object* sequence, size_t count) {
  Args items;
  if (!host::read_items(sequence, items) || items.size() != count) fail<WrongType>("Expected ", count, " items.");
  return items;
}

PyObject* call_primitive(PyObject* self, PyObject* const* given, size_t flagged_count, PyObject* names) {
  return for_python([=] {
    Primitive& primitive = *reinterpret_cast<Primitive*>(self);
    const size_t count = PyVectorcall_NARGS(flagged_count), named = names ? PyTuple_GET_SIZE(names) : 0;
    if (primitive.family != Primitive::kPointwise) {
      if (named) fail<WrongType>(primitive.name, ": a primitive takes its arguments by position.");
      return call(primitive, ours(given, count));
    }
    // `out` may follow the operands, by position or by name.
    const size_t arity = primitive.arity, total = count + named;
    static PyObject* const out_name = py(host::intern("out"));
    if (count < arity || total > arity + 1 || (named && PyTuple_GET_ITEM(names, 0) != out_name)) {
      refuse_count(primitive.name.c_str(), total);
    }
    Object* const out = total > arity && given[arity] != Py_None ? ours(given[arity]) : nullptr;
    return call_pointwise(primitive, ours(given, arity), out);
  });
}

// `_declare()`: reads what the call path needs from the attributes that `__init__` has set.
Ref<Object> declare(Primitive& self) {
  if (self.host_entry) fail("A primitive is declared once.");
  const auto flag = [&](const char* name) { return read_bool(attribute(&self, name)); };
  const auto number = [&](const char* name) { return read_int(attribute(&self, name)); };
  self.name = nb::str(nb::handle(py(attribute(&self, "name")))).c_str();
  self.family = Primitive::Family(number("family")), self.accepted = number("dtype_bits");
  self.differentiable = flag("differentiable"), self.has_joint_rule = flag("backward");
  self.auxiliary = flag("auxiliary"), self.holomorphic = flag("holomorphic");
  self.exact = flag("exact"), self.finished = flag("finished");
  self.forward = attribute(&self, "forward"), self.kernel = find_kernel(self.name);
  if (self.family == Primitive::kPointwise) {
    self.arity = number("arity"), self.promoted = number("promoted_bits");
    if (self.arity > kMaxOperands || !self.promoted || self.promoted >> self.arity)
      fail(self.name, ": too many operands.");
  }
  self.host_entry = reinterpret_cast<void*>(call_primitive);
  // Before 3.12, Python's classes do not inherit this.
  PyTypeObject* const type = Py_TYPE(py(&self));
  if (type->tp_call == PyVectorcall_Call) type->tp_flags |= Py_TPFLAGS_HAVE_VECTORCALL;
  return host::none;
}

// `record(args, result)`, for a result that was not made by a call.
Ref<Object> record_call(Primitive& self, Args args) {
  const Ref<Object> given = checked(PySequence_Tuple(py(args[0])));
  Args arguments, results(&args[1], 1);
  host::read_items(given, arguments), host::read_items(args[1], results);
  for (Object* result : results) tensor_of(result);
  if (self.family == Primitive::kView) tensor_of(arguments.empty() ? nullptr : arguments[0]);
  return or_none(record(self, arguments, args[1], thread_state()));
}

PyMethodDef primitive_methods[] = {
    method<Primitive, 0>("_declare", [](Primitive& self, Args) { return declare(self); }),
    method<Primitive, 2>("record", [](Primitive& self, Args args) { return record_call(self, args); }),
    {},
};

}  // namespace

void host::run_forward(Primitive& primitive, Kind& kind, Args args, Results& results) {
  Values values;
  values.push_back(numpy_module);
  add_arrays(args, values);
  const Quiet quiet;
  take_results(primitive, call(primitive.forward, as_args(values)), kind, args, results);
}

void host::run_on_backend(Primitive& primitive, Args args, Results& results) {
  gpu::replay_or_run(&primitive, args, nullptr, results, [&] {
    const Ref<Object> answer = ask<"compute">(&primitive, make_tuple(args));
    const Args parts = items_of(answer, 2);
    return take_results(primitive, parts[1], as<Kind>(parts[0], kind_type), args, results), true;
  });
}

void host::run_view(Primitive& primitive, Args args, Results& results) {
  const Ref<Array> whole = as_tensor(args[0])->array;
  Values values;
  values.push_back(numpy_module), values.push_back(mirror_of(*whole));
  for (Object* option : args.subspan(1)) values.push_back(option);
  const Ref<Object> made = call(primitive.forward, as_args(values));
  Object* const only = made;
  Args parts(&only, 1);
  results.is_tuple = read_items(made, parts);
  for (Object* part : parts) results.give(adopt_view(part, *whole));
}

void host::run_elementwise(const Plan& plan, Args operands, Ref<Array>& out) {
  Results made;
  const auto in_python = [&] {
    Values values;
    add_arrays(operands, values);
    values.push_back(out ? mirror_of(*out) : none);
    const Quiet quiet;
    Ref<Object> result = call(plan.host_kernel, as_args(values));
    return out || made.give(adopt(std::move(result), *plan.result_kind));
  };
  if (plan.kind->is_cpu) {
    in_python();
  } else {
    Values args;
    for (Object* operand : operands) args.push_back(operand);
    if (out) args.push_back(new_tensor(out, false));
    gpu::replay_or_run(plan.host_kernel, as_args(args), nullptr, made, std::ref(in_python));
  }
  if (!out) out = std::move(made.arrays[0]);
}

void host::fill_plan(Primitive& primitive, Args operands, Plan& plan) {
  const Ref<Object> answer = ask<"plan">(&primitive, make_tuple(operands));
  const Args parts = items_of(answer, 4);
  plan.kind = &as<Kind>(parts[0], kind_type), plan.result_kind = &as<Kind>(parts[1], kind_type);
  plan.converted = read_int(parts[2]), plan.host_kernel = parts[3];
  if (plan.kind->is_meta) plan.kernel = describe_result;
  if (!plan.kind->is_cpu || choose_vector_op(plan)) return;
  const Ref<Object> ufunc = attribute(&primitive, "ufunc");
  if (ufunc->type == attribute(numpy_module, "ufunc")) {
    choose_borrowed_loop(plan, *reinterpret_cast<PyUFuncObject*>(ufunc.get()), primitive.arity);
  }
}

void host::fill_recipe(Primitive& primitive, uint64_t needs, Recipe& recipe) {
  const Ref<Object> made = recipe.description = ask<"recipe">(&primitive, checked(PyLong_FromUnsignedLongLong(needs)));
  recipe.kept = read_places(attribute(made, "kept")), recipe.measured = read_places(attribute(made, "measured"));
  recipe.keeps = read_bool(attribute(made, "keeps_extras"))   ? Recipe::kExtras
                 : read_bool(attribute(made, "keeps_result")) ? Recipe::kResult
                                                              : Recipe::kNothing;
  recipe.starred = read_int(attribute(made, "starred")), recipe.node_type = node_class(attribute(made, "node_class"));
  const Ref<Object> listed = attribute(made, "steps");
  Args steps;
  read_items(listed, steps);
  for (Object* step : steps) {
    const Args parts = items_of(step, 3);
    recipe.steps.push_back({int(read_int(parts[0])), parts[1], read_places(parts[2])});
  }
}

PyTypeObject primitive_type = {
    .ob_base = PyVarObject_HEAD_INIT(nullptr, 0).tp_name = "rushlight._native.PrimitiveBase",
    .tp_basicsize = sizeof(Primitive),
    .tp_vectorcall_offset = offsetof(Primitive, host_entry),
    .tp_call = PyVectorcall_Call,
    .tp_flags = Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_VECTORCALL,
    .tp_methods = primitive_methods,
    .tp_new =
        [](PyTypeObject* type, PyObject*, PyObject*) {
          return for_python([=] {
            Ref<Primitive> primitive = construct<Primitive>(type->tp_alloc(type, 0));
            return ++primitive->references, primitive;
          });
        },
};

RUSHLIGHT_BINDINGS(module) {
  add_type(module, primitive_type);
  numpy_module = ours(nb::module_::import_("numpy").release().ptr());
}

}  // namespace rushlight::core
