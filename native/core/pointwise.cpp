// The path of a call to an elementwise primitive.
#include <cmath>

#include "core/deferral.h"
#include "core/layouts.h"

namespace rushlight::core {
namespace {

// Null if the host must first make plain numbers of some operands.
const Plan* find_plan(Primitive& primitive, Args operands, bool fitted) {
  Primitive::Outline outline{};
  outline.back() = uint16_t(default_dtype);
  for (size_t k = 0; k < operands.size(); ++k) {
    const bool promoted = primitive.promoted >> k & 1;
    const Sort sort = operands[k]->type == host::tensor_type ? Sort::kTensor : host::sort_of(operands[k]);
    outline[k] = uint16_t(sort);
    if (sort == Sort::kTensor) {
      const Array& array = *static_cast<Tensor*>(operands[k])->array;
      outline[k] += 2 * array.kind->number + (array.ndim == 0);
    }
    if (!fitted && promoted && (sort == Sort::kOther || sort == Sort::kNone)) return nullptr;
  }
  for (const auto& [known, plan] : primitive.plans) {
    if (std::memcmp(&known, &outline, sizeof outline) == 0) return plan.get();
  }
  auto plan = std::make_unique<Plan>();
  plan->name = primitive.name.c_str(), plan->primitive = &primitive;
  host::fill_plan(primitive, operands, *plan);
  return primitive.plans.emplace_back(outline, std::move(plan)).second.get();
}

Ref<Object> converted(Primitive& primitive, Object* operand, Kind& kind) {
  if (Tensor* tensor = as_tensor(operand)) {
    if (tensor->array->contiguous) return call_named<"to_copy">(operand, &kind, host::none);
  } else if (kind.is_cpu) {
    // A number is a constant, which no level needs to hear of.
    const Ref<Object> no_dims = host::make_ints({});
    Object* const args[] = {host::none, &kind, no_dims, host::none, operand};
    Results results;
    if (primitive_named<"full">().kernel(Args(args), results)) return new_tensor(std::move(results.arrays[0]), false);
  }
  return host::ask<"convert">(&primitive, operand, &kind);
}

void run(const Plan& plan, Args operands, Ref<Array>& out, ThreadState& state) {
  if (!state.deferral && !Deferral::claiming_count) {
    if (plan.kernel && plan.kernel(plan, operands, out)) return;
  } else if (Results made; plan.kernel && run_or_defer({*plan.primitive, &plan, operands, out}, made, state)) {
    if (!out) out = std::move(made.arrays[0]);
    return;
  }
  Small<Shape, kMaxOperands> shapes;
  for (Object* operand : operands) {
    if (const Tensor* tensor = as_tensor(operand)) shapes.push_back(tensor->array->shape());
  }
  Dims shape;
  broadcast_shapes(plan.name, shapes, shape);
  host::run_elementwise(plan, operands, out);
}

// Whether the result can go straight into `target`: without a cast, a change of shape or a word to a level.
bool takes_result(const Tensor& target, const Plan& plan, Args operands, const ThreadState& state) {
  if (state.level || &target.kind() != plan.result_kind || !target.is_plainly_writable(state)) return false;
  Small<Shape, kMaxOperands> shapes;
  for (Object* operand : operands) {
    if (const Tensor* tensor = as_tensor(operand)) shapes.push_back(tensor->array->shape());
  }
  const auto fills = [&](Shape shape) { return same_shape(shape, target.array->shape()); };
  const auto fits = [&](Shape shape) { return broadcasts_to(shape, target.array->shape()); };
  return std::ranges::any_of(shapes, fills) && std::ranges::all_of(shapes, fits);
}

bool any_requires_grad(Args values) {
  return std::ranges::any_of(values, [](Object* each) { return as_tensor(each) && as_tensor(each)->requires_grad(); });
}

void write(Tensor& target, const Plan& plan, Args operands, ThreadState& state) {
  Ref<Array> array = target.array;
  run(plan, operands, array, state);
  target.mark_written();
}

void write_recorded(Primitive& primitive, Tensor& target, const Plan& plan, Args operands, ThreadState& state) {
  const auto is_ordinary = [&] {
    return !target.base && (!target.node || (target.node->role != Node::kLeaf && !target.node->hooks));
  };
  if (!is_ordinary()) host::ask<"check_history">(&primitive, &target);
  Edges edges;
  collect_edges(operands, edges);
  Recipe& recipe = recipe_for(primitive, edges);
  Small<Object*, kMaxOperands> kept(operands);
  Ref<Tensor> before;
  for (int place : recipe.kept) {
    if (kept[place] != &target) continue;
    if (!before) before = clone_like(target, *Ref(target.array));
    kept[place] = before;
  }
  write(target, plan, operands, state);
  const Ref<Node> node = link(recipe, kept, edges, alias_of(target), state);
  for (int place : recipe.kept) {
    // A saved operand that is a view of the same base may just have been overwritten.
    const Tensor* saved = as_tensor(kept[place]);
    if (saved && saved->version == target.version) target.version->written_at = tick();
  }
  if (node && is_ordinary()) {
    target.node = node;
  } else if (node) {
    host::ask<"rebase">(host::hooks, &target, node);
  }
}

}  // namespace

DType default_dtype = DType::kFloat32;
Object* in_place = nullptr;

Ref<Object> call_pointwise(Primitive& primitive, Args given, Object* out) {
  ThreadState& state = thread_state();
  if (state.tracing && !out) return host::ask<"intercept">(Ref(state.level), &primitive, host::make_tuple(given));
  Ref<Object> fitted;
  const Plan* plan = find_plan(primitive, given, false);
  if (!plan) {
    host::read_items(fitted = host::ask<"fitted">(&primitive, host::make_tuple(given)), given);
    plan = find_plan(primitive, given, true);
  }

  if (has_layout(*plan->kind) && !state.level) return call_with_layout(primitive, given, out);
  if (plan->converted >> primitive.arity) return host::ask<"widened">(&primitive, host::make_tuple(given), out);

  Tensor* target = nullptr;
  bool records = false;
  if (out) {
    const int first = __builtin_ctz(primitive.promoted);
    target = as_tensor(out == in_place ? given[first] : out);
    records = target && state.grad_enabled && (target->requires_grad() || any_requires_grad(given));
    const bool is_simple =
        out == in_place ? !(plan->converted >> first & 1) && (!records || primitive.differentiable) : !records;
    if (!target || !is_simple || !takes_result(*target, *plan, given, state) || state.tracing) {
      return host::ask<"write">(&primitive, host::make_tuple(given), out);
    }
  }

  Args operands = given;
  Small<Ref<Object>, kMaxOperands> promoted;
  if (plan->converted) {
    for (size_t k = 0; k < given.size(); ++k) {
      promoted.push_back(plan->converted >> k & 1 ? converted(primitive, given[k], *plan->kind) : Ref(given[k]));
    }
    operands = as_args(promoted);
  }

  if (target) {
    records ? write_recorded(primitive, *target, *plan, operands, state) : write(*target, *plan, operands, state);
    return target;
  }
  if (state.level) return host::ask<"intercept">(Ref(state.level), &primitive, host::make_tuple(operands));
  Ref<Array> array;
  run(*plan, operands, array, state);
  Ref<Tensor> result = new_tensor(std::move(array), state.inference);
  if (state.grad_enabled && primitive.differentiable) record(primitive, operands, result, state);
  return result;
}

}  // namespace rushlight::core
