// `_tape/history.py` explains how a write through a view changes the history of its base.
#include "api/host/tape.h"

#include "api/generated/definitions.h"
#include "core/engine.h"
#include "ops/copies.h"

namespace rushlight::api {
namespace {

constinit Class leaf_class = class_for<Node>(kLeaf, "torch::autograd::AccumulateGrad"),
                output_class = class_for<Node>(kOther, "Output"), hosted_class = class_for<Hosted>(kOther, "Node"),
                hooks_class = class_for<Hooks>(kOther, "Hooks");

Node& producer_of(Node& node) { return node.role == Node::kOutput ? *node.edges[0] : node; }

Hooks& own_hooks(Node& node) {
  if (!node.hooks) node.hooks = make<Hooks>(hooks_class);
  return as<Hooks>(node.hooks.get());
}

Value filled(Kind& kind, Shape shape, int value) {
  return call_named<"full">(host::none, &kind, host::make_ints(shape), host::none, Value(value).get());
}

// Where `view` lies in its base: its shape, strides and offset, in elements.
Value route_to(Tensor& view) {
  const int64_t offset = (view.array->offset - view.base->array->offset) / view.kind().item_size;
  return py::pack({py::get_shape(&view), py::on_stride({&view}), offset});
}

Value retraced(Value base, Value route) { return translated::strided_from(py::each(py::pack({base}) + route)); }

// `retain_grad` follows the tensor; hooks stay with the value that they were registered on.
void replace_node(Tensor& tensor, Ref<Node> node) {
  const auto is_own = [&](const auto& entry) { return entry.second.get() == tensor.weak_self.get(); };
  const bool retains = tensor.node && producer_of(*tensor.node).hooks &&
                       std::erase_if(own_hooks(producer_of(*tensor.node)).retained, is_own);
  tensor.node = std::move(node);
  if (retains) retain_grad(tensor);
}

Value refresh(List a) {
  Tensor& view = a[1].tensor();
  if (view.restriction != Restriction::kNone) {
    fail(
        "This view was made without gradients, as one of several or by a custom Function, and its base has been "
        "modified inplace, so its gradient cannot be found. Clone the view, or make it again after the write.");
  }
  const Switched recording(thread_state().grad_enabled, true);
  replace_node(view, retraced(view.base.get(), route_to(view)).tensor().node);
  view.node_version = view.own_version().count;
  return py::None;
}

// `(hooks, node, gradients)`
Value on_arrival(List a) {
  const Hooks& hooks = as<Hooks>(a[0]);
  const Value grads = py::tuple(a[2]);
  // A hook may add or remove hooks.
  for (const auto& [result, run] : std::vector(hooks.hooks)) {
    const Value grad = py::at(grads, result), changed = run && grad.sort() == kTensor ? run(grad) : py::None;
    if (changed.sort() == kNone) continue;
    if (&changed.kind() != &grad.kind() || py::get_shape(changed) != py::get_shape(grad)) {
      fail("A hook has changed the dtype or the shape of a gradient of shape ", grad.tensor().array->shape(), ".");
    }
    py::put(grads, result, changed);
  }
  for (const auto& [result, weak] : std::vector(hooks.retained)) {
    const Ref<Tensor> tensor = weak->lock(), grad = as_tensor(py::at(grads, result).get());
    if (tensor && grad)
      tensor->grad = tensor->grad ? call_named<"add">(tensor->grad, grad) : clone_like(*grad, *tensor->array);
  }
  return grads;
}

Node* receiver(const char* op, const char* role, size_t index, Value tensor) {
  if (Node* const node = node_of(tensor.tensor())) return node;
  fail(op, ": element ", index, " of ", role, " does not require grad and does not have a grad_fn. Compute it from ",
       "tensors with `torch::requires_grad()`, outside a `NoGradGuard`.");
}

}  // namespace

Ref<Hosted> new_hosted(std::string name) {
  const Ref<Hosted> node = make<Hosted>(hosted_class);
  node->name = std::move(name), node->time = tick();
  return node;
}

std::string name_of(const Node& node) {
  const Node& producer = producer_of(const_cast<Node&>(node));
  return producer.type == &hosted_class ? static_cast<const Hosted&>(producer).name : class_of(&producer).name;
}

void refuse_freed(const Node& node) {
  fail("Trying to backward through the graph a second time, but ", name_of(node), " has freed what it saved. Pass ",
       "retain_graph to the first call, or detach what is carried from one step to the next.");
}

void refuse_overwritten(const Node& node) {
  fail("One of the variables needed for gradient computation has been modified by an inplace operation since ",
       name_of(node), " saved it. Write into a clone, or use the op without the underscore.");
}

std::pair<Hooks&, int> hooks_of(const char* op, Tensor& tensor) {
  Node* const node = node_of(tensor);
  if (!node) fail(op, ": the tensor does not require grad, so no gradient will reach it.");
  // The core leaves an in-place write to `rebase` only if the tensor's own node has hooks.
  own_hooks(*node);
  return {own_hooks(producer_of(*node)), node->index};
}

void retain_grad(Tensor& tensor) {
  if (node_of(tensor) && tensor.node->role == Node::kLeaf) return;
  auto [hooks, result] = hooks_of("retain_grad", tensor);
  if (!tensor.weak_self) (tensor.weak_self = host::create<WeakTensor>())->target = &tensor;
  std::erase_if(hooks.retained, [&](const auto& entry) { return entry.second->target == &tensor; });
  hooks.retained.push_back({result, tensor.weak_self});
}

void rebase(Tensor& target, Ref<Node> written) {
  if (!target.base) return replace_node(target, std::move(written));
  Tensor& base = *target.base;
  const Ref<Hosted> node = new_hosted("torch::autograd::CopySlices");
  node->edges.push_back(base.node), node->edges.push_back(std::move(written)), node->stand_for(*base.array);
  node->propagate = [route = Ref(route_to(target).get()), strides = Ref(py::on_stride({&base}).get())](
                        Hosted& self, Value grad, List edges, bool) {
    const Value rest = call_named<"clone">(grad.get(), self.kind, strides), region = retraced(rest, route.get());
    if (edges[0].sort() == kNone) return py::pack({py::None, region});
    const Value part = clone_like(region.tensor(), *region.tensor().array);
    return write(region.tensor(), filled(*self.kind, {}, 0).tensor()), py::pack({rest, part});
  };
  replace_node(base, node.get());
  target.node_version = -1;
}

void write(Tensor& target, Tensor& source) {
  Ref<Hosted> node;
  if (thread_state().grad_enabled && target.kind().differentiable &&
      (target.requires_grad() || source.requires_grad())) {
    const Ref<Node> old = node_of(target), fresh = node_of(source);
    translated::check_history_writable({"copy_", &target});
    node = new_hosted("torch::autograd::CopyBackwards");
    // Through a view, the way to the old values is the base's.
    node->edges.push_back(target.base ? nullptr : old), node->edges.push_back(fresh), node->stand_for(*target.array);
    node->propagate = [](Hosted& self, Value grad, List edges, bool) {
      return py::pack({edges[0].sort() == kNone ? py::None : filled(*self.kind, self.shape, 0), grad});
    };
  }
  translated::check_memory_writable({"copy_", &target});
  const bool shares = source.array->storage.get() == target.array->storage.get();
  convert(*Ref(target.array), *(shares ? contiguous_copy(*Ref(source.array)) : source.array));
  target.mark_written();
  if (node) rebase(target, node.get());
}

Value run_backward(const char* op, List outputs, List seeds, List inputs, Backward options) {
  if (seeds.size() != outputs.size())
    fail(op, ": got ", outputs.size(), " outputs but ", seeds.size(), " gradients. Pass one for each.");
  Small<Node*, 4> roots, targets;
  Small<Tensor*, 4> grads;
  for (size_t k = 0; k < outputs.size(); ++k) {
    Node& root = as<Node>(Ref(receiver(op, "tensors", k, outputs[k])));
    const bool is_given = seeds[k].sort() != kNone;
    if (!is_given && outputs[k].tensor().array->size != 1) {
      fail(op, ": grad can be implicitly created only for scalar outputs, but output ", k, " has shape ",
           Shape(root.shape), ". Reduce it, as with `.sum()`, or pass its gradient.");
    }
    if (is_given && !same_shape(seeds[k].tensor().array->shape(), root.shape)) {
      fail(op, ": mismatch in shape: gradient ", k, " has shape ", seeds[k].tensor().array->shape(),
           ", and its output ", Shape(root.shape), ".");
    }
    roots.push_back(&root), grads.push_back(&(is_given ? seeds[k] : filled(*root.kind, root.shape, 1)).tensor());
  }
  for (size_t k = 0; k < inputs.size(); ++k) {
    targets.push_back(&as<Node>(Ref(receiver(op, "inputs", k, inputs[k]))));
    if (options.accumulates) retain_grad(inputs[k].tensor());
  }
  Pass pass(roots, targets, {options.keep, options.create_graph, options.accumulates});
  pass.run(grads);
  return options.accumulates ? py::None : host::make_tuple(as_args(pass.captured));
}

// `pull_back` of `_dispatch/fused.py`.
Value py::own_pull_back(List a) {
  const List needs = each(a[2]);
  const bool create_graph = thread_state().grad_enabled;
  const Value operands = pack(a.subspan(3)), wanted = pack({}), grads = pack({});
  const Switched recording(thread_state().grad_enabled, true);
  for (int k = 0; k < int(std::min(needs.size(), a.size() - 3)); ++k) {
    if (!needs[k]) continue;
    // Operands must be distinct, with nodes of their own, or one's gradient would include another's.
    Tensor& given = a[3 + k].tensor();
    const bool continues = create_graph && node_of(given);
    const Value operand = continues ? call_named<"view">(&given, get_shape(&given).get()) : core::alias_of(given);
    if (!continues) operand.tensor().node = new_leaf_node(operand.tensor());
    put(operands, k, operand), on_append(wanted, operand);
  }
  const Value found =
      run_backward("grad", {apply(a[0], operands)}, {a[1]}, each(wanted), {create_graph, create_graph, false});
  int next = 0;
  for (Value need : needs) on_append(grads, need && len(found) > next ? at(found, next++) : None);
  return grads;
}

void start_tape() {
  host::leaf_type = &leaf_class, host::output_type = &output_class;
  answer("trace_rule", [](List) { return py::None; });
  answer("refresh_view", refresh);
  answer("rebase", [](List a) { return rebase(a[1].tensor(), &as<Node>(a[2])), py::None; });
  answer("check_history",
         [](List a) { return translated::check_history_writable({py::text(as<Primitive>(a[0]).name + "_"), a[1]}); });
  answer("refuse_freed", [](List a) -> Value { refuse_freed(as<Node>(a[1])); });
  answer("restore", [](List a) -> Value { refuse_overwritten(as<Node>(a[1])); });
  answer("watch_recording", [](List) -> Value {
    fail("Inference tensors cannot be saved for backward. Clone the tensor outside `InferenceMode`.");
  });
  answer("convert_gradient", [](List a) -> Value {
    const Node& node = as<Node>(a[2]);
    if (!same_shape(a[1].tensor().array->shape(), node.shape)) {
      fail("backward: an invalid gradient reached ", name_of(node), ": got shape ", a[1].tensor().array->shape(),
           ", but expected one compatible with ", Shape(node.shape), ".");
    }
    return call_named<"to_copy">(a[1].get(), node.kind, host::none);
  });
  answer("propagate",
         [](List a) { return as<Hosted>(a[1]).propagate(as<Hosted>(a[1]), a[2], py::each(a[3]), bool(a[4])); });
  answer("on_arrival", on_arrival);
  answer("before_running", [](List a) { return a[2]; });
  answer("after_running", [](List a) { return a[2]; });
}

}  // namespace rushlight::api

constinit void *rushlight::core::host::leaf_type = nullptr, *rushlight::core::host::output_type = nullptr;
