// Compiled functions, and what the optimizer in `_graph` sees of a trace and makes of it.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "graph/instructions.h"
#include "graph/session.h"
#include "kernels/elementwise/pointwise.h"
#include "python/core.h"

namespace rushlight::graph {
namespace {

nb::object shown(const void* object) { return object ? nb::borrow(py(object)) : nb::none(); }

// `(primitive, plan, arguments, sorts, places, target, results, slot count)`, where `plan` counts among the
// primitive's.
nb::tuple describe_step(const Step& step) {
  const Operation& operation = *step.operation;
  const auto& plans = operation.primitive->plans;
  const auto plan = std::ranges::find(plans, operation.plan, [](const auto& entry) { return entry.second.get(); });
  nb::list arguments, sorts, places, results;
  for (const auto& [sort, value] : operation.arguments) arguments.append(shown(value)), sorts.append(int(sort));
  for (const Place& place : step.places) places.append(nb::make_tuple(place.slot, place.offset));
  for (const core::Array* model : operation.results) results.append(shown(model));
  return nb::make_tuple(shown(operation.primitive), operation.plan ? nb::cast(plan - plans.begin()) : nb::none(),
                        arguments, sorts, places, shown(operation.target), results, step.slot_count);
}

using PlaceIn = std::pair<int64_t, int64_t>;
using StridedIn = std::tuple<int64_t, int64_t, std::vector<int64_t>>;

Place place_of(PlaceIn given) { return {given.first, given.second}; }
Strided strided_of(const StridedIn& given) { return {{std::get<0>(given), std::get<1>(given)}, std::get<2>(given)}; }

// `(kind, shape, strides)`
Ref<core::Array> model_from(nb::handle given) {
  const auto shape = nb::cast<std::vector<int64_t>>(given[1]), strides = nb::cast<std::vector<int64_t>>(given[2]);
  return array_over(host::create<Storage>(), as<Kind>(ours(nb::object(given[0]).ptr()), kind_type), 0, shape,
                    strides.data());
}

// `(sort, value, buffer or scalar, offset)`
Invocation::Argument argument_from(nb::handle given) {
  const auto sort = Operation::Argument::Sort(nb::cast<int>(given[0]));
  const nb::object value = given[1];
  return {sort,
          sort == Operation::Argument::kOperand ? Ref<Object>(model_from(value)) : Ref(ours(value.ptr())),
          {nb::cast<int64_t>(given[2]), nb::cast<int64_t>(given[3])}};
}

void add_call(Program& program, nb::handle primitive, std::optional<size_t> plan, nb::list arguments, nb::handle target,
              nb::list results) {
  Invocation call{&as<Primitive>(ours(primitive.ptr()), primitive_type)};
  call.plan = plan ? call.primitive->plans.at(*plan).second.get() : nullptr;
  for (nb::handle each : arguments) call.arguments.push_back(argument_from(each));
  if (!target.is_none()) call.target = argument_from(target);
  for (nb::handle each : results) call.results.emplace_back(nb::cast<int>(each[0]), model_from(nb::object(each[1])));
  add_invocation(program, std::move(call));
}

void add_chain(Program& program, int64_t item_size, std::vector<int64_t> sizes, const std::vector<StridedIn>& streams,
               const std::vector<std::tuple<int, bool, std::vector<int>>>& links) {
  Chain described{item_size, std::move(sizes)};
  for (const StridedIn& stream : streams) described.streams.push_back(strided_of(stream));
  for (const auto& [op, is_per_row, sources] : links) described.links.push_back({op, is_per_row, sources});
  program.instructions.push_back(chain(std::move(described)));
}

void bind_program(nb::module_& module) {
  const auto over_loop = [](auto make) {
    return [make](Program& self, int64_t item_size, const std::vector<int64_t>& shape, StridedIn to, StridedIn from) {
      self.instructions.push_back(make(item_size, shape, strided_of(to), strided_of(from)));
    };
  };
  nb::class_<Program>(module, "Program")
      .def(nb::init<>())
      .def_rw("buffer_count", &Program::buffer_count)
      .def_rw("constants", &Program::constants)
      .def_rw("assumptions", &Program::assumptions)
      .def("call", add_call, nb::arg(), nb::arg().none(), nb::arg(), nb::arg().none(), nb::arg())
      .def("chain", add_chain)
      .def("sum", over_loop(summation))
      .def("copy", over_loop(copy))
      .def(
          "multiply",
          [](Program& self, int64_t item_size, int64_t m, int64_t n, int64_t k, StridedIn a, StridedIn b, PlaceIn c,
             std::optional<PlaceIn> bias, bool accumulate, int activation) {
            const std::optional<Place> added = bias ? std::optional(place_of(*bias)) : std::nullopt;
            self.instructions.push_back(multiplication(
                {item_size, m, n, k, strided_of(a), strided_of(b), place_of(c), added, accumulate, activation}));
          },
          nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg(),
          nb::arg())
      .def("allocate",
           [](Program& self, int buffer, int64_t bytes) {
             self.instructions.push_back([=](Frame& frame) { frame.allocate(buffer, bytes); });
           })
      .def("release", [](Program& self, int buffer) {
        self.instructions.push_back([=](Frame& frame) { frame.release(buffer); });
      });
  module.attr("CHAIN_REGISTERS") = Chain::kRegisters, module.attr("CHAIN_REGISTER_BYTES") = Chain::kRegisterBytes;
  module.def("vector_ops", [] {
    nb::dict numbers;
    for (int number = 0; const PointwiseOp& op : pointwise_ops()) {
      if (!op.has_condition) numbers[op.name] = number;
      ++number;
    }
    return numbers;
  });
}

// The base class of compiled functions.
struct Deferring : Object {
  Ref<Object> function;
  Account account;
  // Whether `_call` of the subclass takes every call. Otherwise it takes only those that `explain` samples.
  bool is_watched = false;
  void* entry = nullptr;
};

// Set by `torch.compiler.set_stance`.
bool has_stance = false;

Ref<Object> call_deferred(Deferring& self, PyObject* const* args, size_t count, PyObject* names) {
  Ref<Object> result;
  Session::defer(self.account, [&] {
    result = checked(unless_ended([&] { return PyObject_Vectorcall(py(self.function), args, count, names); }));
  });
  return result;
}

PyObject* call_compiled(PyObject* object, PyObject* const* args, size_t flagged_count, PyObject* names) {
  return for_python([=] {
    Deferring& self = *reinterpret_cast<Deferring*>(object);
    if (!self.function) fail("compile: this object has no function.");
    const uint64_t turn = self.account.calls + 1;
    if (!self.is_watched && !has_stance && turn > 8 && !std::has_single_bit(turn)) {
      return call_deferred(self, args, flagged_count, names);
    }
    const Ref<Object> slow = attribute(&self, "_call");
    return checked(unless_ended([&] { return PyObject_Vectorcall(py(slow), args, flagged_count, names); }));
  });
}

PyGetSetDef deferring_attributes[] = {
    property<Deferring>(
        "_function", [](Deferring& self) { return or_none(self.function); },
        [](Deferring& self, Object* function) { self.function = function; }),
    property<Deferring>(
        "_is_watched", [](Deferring& self) { return host::make_bool(self.is_watched); },
        [](Deferring& self, Object* value) { self.is_watched = read_bool(value); }),
    property<Deferring>("_calls", [](Deferring& self) { return make_int(self.account.calls); }),
    property<Deferring>("_rests", [](Deferring& self) { return make_int(self.account.calls_at_rest); }),
    {},
};

PyMethodDef deferring_methods[] = {
    // `_defer(observer, body)`
    method<Deferring, 2>("_defer",
                         [](Deferring& self, Args args) {
                           // Another thread's call may end after this one, so the observer is not put back.
                           const Ref<Object> observer = args[0];
                           struct Observing {
                             Account& account;
                             ~Observing() { account.observer = nullptr; }
                           } observing{self.account};
                           self.account.observer = observer == host::none ? nullptr : observer.get();
                           Ref<Object> result;
                           Session::defer(self.account, [&] { result = host::call(args[1], {}); });
                           return result;
                         }),
    {},
};

PyTypeObject deferring_type = {
    .ob_base = PyVarObject_HEAD_INIT(nullptr, 0).tp_name = "rushlight._native.Deferring",
    .tp_basicsize = sizeof(Deferring),
    .tp_dealloc =
        [](PyObject* self) {
          PyObject_GC_UnTrack(self);
          destruct<Deferring>(self), Py_TYPE(self)->tp_free(self);
        },
    .tp_vectorcall_offset = offsetof(Deferring, entry),
    .tp_call = PyVectorcall_Call,
    .tp_flags = Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_HAVE_GC,
    .tp_traverse =
        [](PyObject* self, visitproc visit, void* arg) {
          Py_VISIT(py(reinterpret_cast<Deferring*>(self)->function));
          return 0;
        },
    .tp_clear = [](PyObject* self) { return reinterpret_cast<Deferring*>(self)->function = nullptr, 0; },
    .tp_methods = deferring_methods,
    .tp_getset = deferring_attributes,
    .tp_new =
        [](PyTypeObject* type, PyObject*, PyObject*) {
          return for_python([=] {
            // Before 3.12, Python's classes do not inherit this.
            if (type->tp_call == PyVectorcall_Call) type->tp_flags |= Py_TPFLAGS_HAVE_VECTORCALL;
            Ref<Deferring> made = construct<Deferring>(type->tp_alloc(type, 0));
            return made->entry = reinterpret_cast<void*>(call_compiled), made;
          });
        },
};

void flush_own(const char* cause) {
  if (Deferral* const deferral = thread_state().deferral) deferral->flush(cause);
}

}  // namespace

void optimize(const Candidate& candidate) {
  nb::list steps, scalars;
  for (const Step* step : candidate.end->trace()) {
    if (step->operation->primitive) steps.append(describe_step(*step));
  }
  for (const Object* scalar : candidate.scalars) scalars.append(shown(scalar));
  const nb::bytes wanted(candidate.wanted.data(), candidate.wanted.size());
  const Ref<Object> made = host::ask<"optimize">(host::hooks, ours(steps.ptr()), ours(scalars.ptr()),
                                                 ours(wanted.ptr()), host::make_bool(candidate.may_assume));
  const nb::handle answer(py(made));
  auto program = std::make_shared<Program>(std::move(nb::cast<Program&>(answer[0])));
  program->wanted = candidate.wanted, program->description = ours(nb::object(answer[1]).ptr());
  candidate.traces->add(*candidate.end, std::move(program));
}

RUSHLIGHT_BINDINGS(module) {
  bind_program(module);
  add_type(module, deferring_type);
  // `flush(cause)`
  define<1>(module, "flush",
            [](Args args) { return flush_own(nb::cast<const char*>(nb::handle(py(args[0])))), host::none; });
  define<0>(module, "flush_all", [](Args) {
    while (Deferral::claiming_count) {
      Deferral::claiming.back()->flush("the process forked");
      if (Deferral::claiming_count) host::let_others_run();
    }
    return host::none;
  });
  // `run_eagerly(cause, body)`
  define<2>(module, "run_eagerly", [](Args args) {
    flush_own(nb::cast<const char*>(nb::handle(py(args[0]))));
    const Switched eager(thread_state().deferral, nullptr);
    return host::call(args[1], {});
  });
  define<1>(module, "set_has_stance", [](Args args) { return has_stance = read_bool(args[0]), host::none; });
  define<0>(module, "forget_traces",
            [](Args) { return Traces::forget_all(), account_of_backward_passes() = {}, host::none; });
  define<0>(module, "trace_entries", [](Args) { return make_int(Traces::current()->size()); });
}

}  // namespace rushlight::graph
