// What the call path leaves to its host: plans, recipes, writes, and the calls that a kernel declines.
#include "api/host/primitives.h"

#include <cstdlib>
#include <map>

#include "api/generated/definitions.h"
#include "api/host/tape.h"
#include "ops/arguments.h"
#include "ops/copies.h"
#include "ops/dtypes.h"
#include "ops/elementwise.h"
#include "runtime/dispatch.h"

namespace rushlight::api {

namespace {

struct Declared : Primitive {
  struct OwnRule {
    Entry entry;
    std::vector<int> takes;
  };

  Declaration declaration;
  std::map<int, OwnRule> rules;
  Kernel own_kernel;
  Class node_class;
};

Declared& declared(const Primitive& primitive) { return static_cast<Declared&>(const_cast<Primitive&>(primitive)); }

std::map<std::string_view, Declared*>& by_name() {
  static auto& known = *new std::map<std::string_view, Declared*>;
  return known;
}

Value cast(Value tensor, Kind& kind) {
  return &tensor.kind() == &kind ? tensor : Value(call_named<"to_copy">(tensor.get(), &kind, host::none));
}

void check_accepted(const Primitive& primitive, Kind& kind) {
  if (primitive.accepted >> int(kind.dtype) & 1) return;
  const Value accepted = py::pack({});
  for (int number = 0; number < kDTypes; ++number) {
    if (primitive.accepted >> number & 1) py::on_append(accepted, &kind_on_cpu(DType(number)));
  }
  translated::check_dtype({py::text(primitive.name), &kind, accepted});
}

[[noreturn]] void refuse(const Primitive& primitive, const Kind& kind) {
  fail(primitive.name, ": the C++ API cannot do this for ", facts_of(kind).name,
       ". Convert the input, as with `.to(torch::kFloat32)`.");
}

// `args`, with `change(tensor)` for each tensor.
template <class Change>
List with_tensors(Args args, const Change& change) {
  const Value made = py::pack({});
  for (Object* arg : args) py::on_append(made, as_tensor(arg) ? change(Value(arg)) : Value(arg));
  return py::each(made);
}

void give(Value made, Results& results) {
  results.is_tuple = made.sort() == kTuple;
  for (Value each : results.is_tuple ? py::each(made) : List(std::span(&made, 1))) results.give(each.tensor().array);
}

// Runs a forward that is written in ops.
Value run_in_ops(const Primitive& primitive, Kind& kind, List args) {
  // One that calls its own primitive, and is declined again, would go on for ever.
  constexpr int kDeepest = 8;
  static thread_local int depth = 0;
  const Entry forward = declared(primitive).declaration.forward;
  if (!forward || depth == kDeepest) refuse(primitive, kind);
  const Switched deeper(depth, depth + 1);
  const Switched unrecorded(thread_state().grad_enabled, false);
  return forward(args);
}

Value number_as_tensor(Value number, Kind& kind) {
  Kind& own = kind_on_cpu(number.sort() == kFloat ? DType::kFloat64 : DType::kInt64);
  return cast(call_named<"full">(host::none, &own, host::make_ints({}), host::none, number.get()), kind);
}

// `(primitive, operands, out)`, for a result that cannot go straight into its first operand.
Value write_pointwise(List a) {
  Primitive& primitive = as<Primitive>(a[0]);
  const Value target = py::at(a[1], __builtin_ctz(primitive.promoted)), name = py::text(primitive.name + "_");
  const auto is_tracked = [](Value each) { return each.sort() == kTensor && each.tensor().requires_grad(); };
  const bool records = thread_state().grad_enabled && std::ranges::any_of(a[1].items(), is_tracked);
  if (records && primitive.differentiable) translated::check_history_writable({name, target});
  translated::check_memory_writable({name, target});
  const List operands = with_tensors(py::each(a[1]).args(), [&](Value each) {
    return records && py::is(each, target) ? Value(clone_like(each.tensor(), *each.tensor().array)) : each;
  });
  return translated::write_in_place({name, target, py::call(a[0], operands)});
}

// `(primitive, arguments)`, for a write that must be recorded, or that its kernel has declined.
Value mutate(List a) {
  const std::string& name = as<Primitive>(a[0]).name;
  const List args = py::each(a[1]);
  Tensor& target = args[0].tensor();
  Value source = args[1];
  if (name == "fill_") {
    source = number_as_tensor(source, target.kind());
  } else if (name == "track_statistic") {
    source = args[0] * args[1] + args[2] * args[3];
  } else if (name != "copy_") {
    const Value old = clone_like(target, *target.array);
    source = py::call(py::own_primitive_named(py::text(name.substr(0, name.size() - 1))),
                      py::each(py::replaced(a[1], 0, old)));
  }
  return write(target, source.tensor()), py::None;
}

}  // namespace

Value declare(const Declaration& declaration) {
  Declared& made = *(by_name()[declaration.name] = new Declared());
  made.references = 1, made.type = &primitive_class, made.declaration = declaration;
  made.name = declaration.name, made.family = declaration.family, made.accepted = declaration.accepted;
  made.auxiliary = declaration.flags & kAuxiliary, made.holomorphic = declaration.flags & kHolomorphic;
  made.exact = declaration.flags & kExact, made.arity = declaration.parameters, made.promoted = declaration.promoted;
  for (const Rule& rule : declaration.rules) made.rules[rule.operand] = {rule.entry, rule.takes};
  made.differentiable = !made.rules.empty(), made.has_joint_rule = made.rules.contains(-1);
  made.kernel = find_kernel(made.name), made.own_kernel = find_own_kernel(made.name);
  made.node_class = class_for<Node>(kOther, declaration.node_name);
  return &made;
}

Value py::own_primitive_named(Value name) {
  const auto found = by_name().find(name.text());
  return found == by_name().end() ? py::absent(name.text().c_str()) : found->second;
}

Value py::get_in_place(Value update) { return own_primitive_named(text(as<Primitive>(update).name + "_")); }

void start_primitives() {
  const char* const forced = std::getenv("RUSHLIGHT_ISA");
  select_isa(forced ? forced : "");
  answer("numbered_kind", [](List a) -> Value {
    const DType dtype = DType(py::at(a[1], 0).whole());
    const Facts& facts = dtype_facts[int(dtype)];
    Kind& kind = *make<Kind>(kind_class).release();
    kind.dtype = dtype, kind.number = int(dtype), kind.item_size = facts.item_size, kind.is_cpu = true;
    kind.is_meta = false, kind.differentiable = dtype > DType::kInt64, kind.is_complex = dtype > DType::kFloat64;
    kind.is_narrow = facts.wide != int(dtype);
    return &kind;
  });
  answer("primitive_named", [](List a) { return py::own_primitive_named(a[1]); });
  answer("__eq__", [](List a) { return a[0] == a[1]; });
  answer("fitted", [](List a) -> Value {
    fail<WrongType>(as<Primitive>(a[0]).name, ": expected tensors or numbers, but got ", host::shown(a[1].get()),
                    ". A Tensor that is not defined shows as None.");
  });
  answer("convert", [](List a) {
    if (a[1].sort() != kTensor) return number_as_tensor(a[1], a[2].kind());
    return Value(call_named<"to_copy">(a[1].get(), a[2].get(), py::dense_strides(a[1]).get()));
  });
  answer("write", write_pointwise);
  answer("mutate", mutate);
  start_tape(), start_random(), declare_primitives();
}

}  // namespace rushlight::api

namespace rushlight::core {

using namespace api;

extern const int64_t kFewElements = int64_t{1} << 56;

void host::run_forward(Primitive& primitive, Kind& kind, Args args, Results& results) {
  const Scope scope;
  bool copied = false;
  const Args plain = with_tensors(args, [&](Value tensor) {
                       const Array& array = *tensor.tensor().array;
                       if (array.row_major && array.is_aligned()) return tensor;
                       return copied = true, Value(new_tensor(contiguous_copy(array), false));
                     }).args();
  if (copied && primitive.kernel && primitive.kernel(plain, results)) return;
  if (const Kernel own = declared(primitive).own_kernel; own && own(plain, results)) return;
  give(run_in_ops(primitive, kind, List(plain)), results);
}

// All that is left for it here is to refuse a dtype, or to compute a half type in float32.
void host::run_on_backend(Primitive& primitive, Args args, Results& results) {
  const Scope scope;
  const auto first = std::ranges::find_if(args, as_tensor);
  if (first == args.end()) fail<WrongType>(primitive.name, ": expected a Tensor, but got one that is not defined.");
  Kind &kind = as_tensor(*first)->kind(), &wide = kind_on_cpu(DType::kFloat32);
  check_accepted(primitive, kind);
  const Switched unrecorded(thread_state().grad_enabled, false);
  give(py::call(&primitive,
                with_tensors(args, [&](Value each) { return each.kind().is_narrow ? cast(each, wide) : each; })),
       results);
  for (Ref<Array>& array : results.arrays)
    array = array->kind == &wide && kind.is_narrow ? narrowed(array, kind) : array;
}

void host::run_view(Primitive& primitive, Args args, Results&) {
  fail(primitive.name, ": a tensor of shape ", as_tensor(args[0])->array->shape(), " has no view for ",
       text(make_tuple(args.subspan(1))), ".");
}

void host::run_elementwise(const Plan& plan, Args operands, Ref<Array>& out) {
  if (run_plain_loop(plan, operands, out)) return;
  const Scope scope;
  const Value made = cast(run_in_ops(*plan.primitive, *plan.kind, List(operands)), *plan.result_kind);
  out ? convert(*out, *made.tensor().array) : void(out = made.tensor().array);
}

void host::fill_plan(Primitive& primitive, Args args, Plan& plan) {
  const Scope scope;
  const Declaration& declaration = declared(primitive).declaration;
  const List operands(args);
  if (declaration.check) declaration.check(operands);
  const Value promoted = py::pack({});
  for (size_t k = 0; k < operands.size(); ++k) {
    if (primitive.promoted >> k & 1) py::on_append(promoted, operands[k]);
  }
  plan.kind = &translated::common_dtype({promoted}).kind();
  if (declaration.flags & kToFloat && !plan.kind->differentiable) plan.kind = &kind_on_cpu(default_dtype);
  check_accepted(primitive, *plan.kind);
  plan.result_kind = declaration.returns ? &declaration.returns({plan.kind}).kind() : plan.kind;
  plan.converted =
      std::ranges::any_of(py::each(promoted).args(), as_tensor) ? 0 : primitive.promoted & -primitive.promoted;
  for (size_t k = 0; k < operands.size(); ++k) {
    const bool is_ready = as_tensor(args[k]) ? &operands[k].kind() == plan.kind : declaration.flags & kNumbers;
    if (!is_ready) plan.converted |= primitive.promoted & 1u << k;
  }
  choose_vector_op(plan);
}

void host::fill_recipe(Primitive& primitive, uint64_t needs, Recipe& recipe) {
  const Scope scope;
  Declared& own = declared(primitive);
  std::vector<int> operands, saved;
  for (int operand = -1; operand < own.declaration.parameters; ++operand) {
    if (operand < 0 ? !primitive.has_joint_rule : !(needs >> operand & 1)) continue;
    operands.push_back(operand);
    if (own.rules.contains(operand))
      saved.insert(saved.end(), own.rules[operand].takes.begin(), own.rules[operand].takes.end());
  }
  // Their numbers put them in the order in which the core saves them.
  std::ranges::sort(saved), saved.erase(std::unique(saved.begin(), saved.end()), saved.end());
  recipe.keeps = saved.empty() || saved.back() < kResult ? Recipe::kNothing
                 : saved.back() == kResult               ? Recipe::kResult
                                                         : Recipe::kExtras;
  for (int source : saved) {
    if (source < kResult) (source < kShapeOf ? recipe.kept : recipe.measured).push_back(source % kShapeOf);
  }
  recipe.starred = own.declaration.flags & kVariadic ? own.declaration.parameters - 1 : -1;
  recipe.node_type = &own.node_class;
  for (int operand : operands) {
    const auto refusing = [](List a) -> Value {
      fail(as<Primitive>(a[0]).name, ": the derivative for argument ", a[1].whole(), " is not implemented. Detach it.");
    };
    const auto rule = own.rules.find(operand);
    const bool is_known = rule != own.rules.end();
    const Value function =
        is_known ? py::function(rule->second.entry, {}) : py::function(refusing, {&primitive, operand});
    recipe.steps.push_back({std::max(operand, 0), function.get()});
    for (int source : is_known ? rule->second.takes : std::vector<int>()) {
      recipe.steps.back().takes.push_back(std::ranges::find(saved, source) - saved.begin());
    }
  }
}

}  // namespace rushlight::core
