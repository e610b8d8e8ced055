// The path of a call, for every family but the pointwise one.
#include "core/deferral.h"
#include "core/layouts.h"

namespace rushlight::core {
namespace {

template <class Wrap>
Ref<Object> wrapped(Results& results, const Wrap& wrap) {
  if (!results.is_tuple) return wrap(std::move(results.arrays[0]));
  Small<Ref<Tensor>, 8> tensors;
  for (Ref<Array>& array : results.arrays) tensors.push_back(wrap(std::move(array)));
  return host::make_tuple(as_args(tensors));
}

// What one pass over the arguments tells.
struct Survey {
  Kind* kind = nullptr;  // The first operand's, or else the one that a factory is given.
  bool has_operands = false, on_cpu = true, any_narrow = false, tracked = false;

  explicit Survey(Args args) {
    for (Object* arg : args) {
      if (const Tensor* tensor = as_tensor(arg)) {
        if (!std::exchange(has_operands, true)) kind = &tensor->kind();
        on_cpu &= tensor->kind().is_cpu, any_narrow |= tensor->kind().is_narrow;
        tracked |= tensor->node || (tensor->base && tensor->base->node);
      } else if (Kind* given = host::as_kind(arg)) {
        if (!kind) kind = given;
        on_cpu &= given->is_cpu;
      }
    }
  }
};

Ref<Object> call_general(Primitive& primitive, Args args, ThreadState& state) {
  const Survey survey(args);
  Results results;
  const bool accepted = survey.kind && (!survey.has_operands || primitive.accepted >> int(survey.kind->dtype) & 1);
  if (!accepted || !survey.on_cpu) {
    if (any_has_layout(args)) return call_with_layout(primitive, args);
    host::run_on_backend(primitive, args, results);
  } else if (!primitive.kernel || !run_or_defer({primitive, nullptr, args}, results, state)) {
    if (Deferral::claiming_count) settle_arguments(primitive, args, true);
    if (survey.any_narrow && !primitive.exact) host::run_on_backend(primitive, args, results);
    if (!survey.any_narrow || primitive.exact) host::run_forward(primitive, *survey.kind, args, results);
  }
  Ref<Object> result =
      wrapped(results, [&](Ref<Array> array) { return new_tensor(std::move(array), state.inference); });
  if (survey.tracked && primitive.differentiable && state.grad_enabled) record(primitive, args, result, state);
  return result;
}

Ref<Object> call_view(Primitive& primitive, Args args, ThreadState& state) {
  Tensor* input = args.empty() ? nullptr : as_tensor(args[0]);
  if (!input) fail<WrongType>(primitive.name, ": the input must be a Tensor. Convert it with `torch.as_tensor`.");
  if (has_layout(input->kind())) return call_with_layout(primitive, args);
  Results results;
  if (!primitive.kernel || !primitive.kernel(args, results)) host::run_view(primitive, args, results);
  Ref<Object> result = wrapped(results, [&](Ref<Array> array) {
    Ref<Tensor> view = new_tensor(std::move(array), input->inference);
    view->version = &input->own_version();
    return view;
  });
  if (primitive.differentiable && !input->inference) record(primitive, args, result, state);
  return result;
}

bool write_unrecorded(Primitive& primitive, Args args, ThreadState& state) {
  Tensor* target = args.empty() ? nullptr : as_tensor(args[0]);
  if (!target || !primitive.kernel || !target->is_plainly_writable(state)) return false;
  if (state.grad_enabled && target->kind().differentiable && Survey(args).tracked) return false;
  Results nothing;
  if (!run_or_defer({primitive, nullptr, args, Ref(target->array)}, nothing, state)) return false;
  target->mark_written();
  return true;
}

void relate(Tensor& view, Tensor& input, Restriction restriction) {
  view.base = input.base ? input.base.get() : &input;
  view.restriction = restriction != Restriction::kNone ? restriction : input.restriction;
  view.node_version = input.own_version().count;
}

}  // namespace

Ref<Object> call(Primitive& primitive, Args args) {
  if (primitive.family == Primitive::kPointwise) return call_pointwise(primitive, args, nullptr);
  ThreadState& state = thread_state();
  if (state.level) return host::ask<"intercept">(Ref(state.level), &primitive, host::make_tuple(args));
  if (primitive.family == Primitive::kGeneral) return call_general(primitive, args, state);
  if (primitive.family == Primitive::kView) return call_view(primitive, args, state);
  if (any_has_layout(args)) return call_with_layout(primitive, args);
  if (primitive.family != Primitive::kWrite || !write_unrecorded(primitive, args, state)) {
    if (Deferral::claiming_count) settle_arguments(primitive, args, true);
    host::ask<"mutate">(&primitive, host::make_tuple(args));
  }
  return host::none;
}

Ref<Node> record(Primitive& primitive, Args args, Object* result, ThreadState& state) {
  const bool makes_views = primitive.family == Primitive::kView;
  if (makes_views) {
    Args views(&result, 1);
    const bool several = !as_tensor(result) && host::read_items(result, views);
    const Restriction restriction = !state.grad_enabled ? Restriction::kMadeWithoutGrad
                                    : several           ? Restriction::kOneOfSeveral
                                                        : Restriction::kNone;
    for (Object* view : views) relate(*as_tensor(view), *as_tensor(args[0]), restriction);
    if (!state.grad_enabled) return nullptr;
  }
  Edges edges;
  if (!collect_edges(makes_views ? args.first(1) : args, edges)) return nullptr;
  return link(recipe_for(primitive, edges), args, edges, result, state);
}

Ref<Tensor> clone_like(Tensor& tensor, const Array& model) {
  if (model.contiguous || !model.is_dense()) return call_named<"clone">(&tensor, &tensor.kind(), host::none);
  Dims strides;
  shown_strides(model, strides);
  return call_named<"clone">(&tensor, &tensor.kind(), host::make_ints(strides));
}

}  // namespace rushlight::core
