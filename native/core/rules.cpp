// Running the reverse rules of a primitive's node. A rule is the host's function; where the host can trace it to a
// straight line of primitives, that program runs in its place.
#include "core/node.h"
#include "core/primitive.h"

namespace rushlight::core {
namespace {

using Values = Small<Ref<Object>, 12>;

// A saved result as one that leads back to its node, for derivatives of higher order.
Ref<Object> with_history(Node& node, Object* result) {
  Args results(&result, 1);
  const bool several = host::read_items(result, results);
  Values restored;
  for (size_t index = 0; index < results.size(); ++index) {
    if (!as_tensor(results[index])) fail<WrongType>(node.recipe->primitive->name, ": a saved result is no tensor.");
    const Ref<Tensor> each = alias_of(*as_tensor(results[index]));
    if (node.kind && index == 0) each->node = &node;
    if (!node.kind && each->kind().differentiable) each->node = new_output_node(node, index, *each->array);
    restored.push_back(each);
  }
  return several ? host::make_tuple(as_args(restored)) : restored[0];
}

Ref<Tensor> as_gradient(const Node& node, Ref<Object> returned) {
  if (returned == host::none) return nullptr;
  if (!as_tensor(returned)) fail<WrongType>(node.recipe->primitive->name, ": a rule must return a tensor or None.");
  return downcast<Tensor>(std::move(returned));
}

// What a rule can tell of its arguments without looking at shapes or values, or 0 if that does not fit in a word.
uint64_t outline_of(Args args, const ThreadState& state) {
  uint64_t outline = 2 + state.grad_enabled;
  for (Object* arg : args) {
    const Tensor* tensor = as_tensor(arg);
    const uint64_t code = tensor ? uint64_t(Sort::kTensor) + tensor->kind().number : uint64_t(host::sort_of(arg));
    if (code >= 256 || outline >> 56) return 0;
    outline = outline << 8 | code;
  }
  return outline;
}

std::unique_ptr<Program> traced(Object* rule, Args args) {
  const Ref<Object> answer = host::ask<"trace_rule">(host::hooks, rule, host::make_tuple(args));
  Args parts, constants, primitives, operands;
  if (!host::read_items(answer, parts)) return nullptr;
  host::read_items(parts[0], constants), host::read_items(parts[1], primitives), host::read_items(parts[2], operands);
  auto program = std::make_unique<Program>();
  program->constants.assign(constants.begin(), constants.end());
  for (size_t k = 0; k < primitives.size(); ++k) {
    Dims places;
    host::read_ints(operands[k], places);
    program->calls.push_back({static_cast<Primitive*>(primitives[k]), {places.begin(), places.end()}});
  }
  program->result = host::read_number(parts[3]).whole;
  return program;
}

const Program* program_for(Recipe::Step& step, Args args, const ThreadState& state) {
  const uint64_t outline = state.level ? 0 : outline_of(args, state);
  if (!outline) return nullptr;
  for (const auto& [known, program] : step.programs) {
    if (known == outline) return program.get();
  }
  auto program = traced(step.rule, args);
  return step.programs.emplace_back(outline, std::move(program)).second.get();
}

Ref<Object> run_rule(Recipe::Step& step, Values& values, const ThreadState& state) {
  const Program* program = program_for(step, as_args(values), state);
  if (!program) return host::call(step.rule, as_args(values));
  values.append(program->constants);
  for (const Program::Call& each : program->calls) {
    Small<Object*, 8> args;
    for (int place : each.args) args.push_back(values[place]);
    values.push_back(call(*each.primitive, args));
  }
  return std::move(values[program->result]);
}

Ref<Tensor> conjugated(Ref<Tensor> grad) {
  return grad && grad->kind().is_complex ? call_named<"conj_physical">(grad) : grad;
}

void run_each_rule(Node& node, Ref<Object> grad, std::span<Node* const> edges, Grads& leaving) {
  ThreadState& state = thread_state();
  Recipe& recipe = *node.recipe;
  if (node.freed) host::ask<"refuse_freed">(host::hooks, &node);
  Values saved;
  for (size_t place = 0; place < node.saved.size(); ++place) saved.push_back(unpack(node, place));
  if (saved.size() != recipe.kept.size() + recipe.measured.size() + (recipe.keeps != Recipe::kNothing)) {
    host::ask<"refuse_freed">(host::hooks, &node);  // By another thread, just now.
  }
  if (recipe.keeps == Recipe::kResult && state.grad_enabled) saved.push_back(with_history(node, saved.pop_back()));

  // Subclasses have had their turn in the forward pass.
  const Switched plain(state.subclasses_enabled, false);
  const bool conjugates = recipe.primitive->holomorphic && node.kind && node.kind->is_complex;
  if (conjugates) grad = conjugated(as_tensor(grad));
  for (Recipe::Step& step : recipe.steps) {
    Values values;
    values.push_back(grad);
    if (recipe.primitive->has_joint_rule) {
      values.push_back([&] {
        Values needs;
        for (Node* edge : edges) needs.push_back(host::make_bool(edge));
        return host::make_tuple(as_args(needs));
      }());
    } else if (size_t(step.operand) >= edges.size() || !edges[step.operand]) {
      continue;
    }
    for (int place : step.takes) values.push_back(saved[place]);
    if (!recipe.primitive->has_joint_rule) {
      leaving[step.operand] = as_gradient(node, run_rule(step, values, state));
      continue;
    }
    const Ref<Object> returned = host::call(step.rule, as_args(values));
    Args grads;
    if (!host::read_items(returned, grads)) fail<WrongType>(recipe.primitive->name, ": its rule must return a tuple.");
    for (size_t k = 0; k < std::min(grads.size(), edges.size()); ++k) {
      if (edges[k]) leaving[k] = as_gradient(node, grads[k]);
    }
  }
  for (size_t k = 0; conjugates && k < leaving.size(); ++k) leaving[k] = conjugated(leaving[k]);
}

}  // namespace

void run_rules(Node& node, const Grads& arriving, std::span<Node* const> edges, bool keep, Grads& leaving) {
  leaving.grow_to(edges.size());
  if (std::ranges::any_of(arriving, [](const Tensor* grad) { return grad != nullptr; })) {
    run_each_rule(node, node.kind ? Ref<Object>(arriving[0]) : host::make_tuple(as_args(arriving)), edges, leaving);
  }
  if (!keep) free_saved(node);
}

void free_saved(Node& node) {
  if (std::ranges::all_of(node.saved, [](const Saved& saved) { return saved.sort == Saved::kPlain; })) return;
  node.freed = true;
  node.saved.clear();
}

}  // namespace rushlight::core
