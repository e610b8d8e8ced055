#include "core/engine.h"

#include <limits>

#include "core/deferral.h"
#include "core/layouts.h"

namespace rushlight::core {
namespace {

// Whether the caller's reference is the only way to a tensor's memory, so that it may be written or given away.
bool holds_alone(Tensor& grad) {
  if (grad.references > 1 || grad.node || grad.wrap || has_layout(grad.kind())) return false;
  if (grad.base && grad.base->references == 1 && !grad.base->node) grad.base = nullptr;
  const Array& array = *grad.array;
  const Storage& storage = *array.storage;
  return !grad.base && array.references == 1 && storage.references == 1 && storage.writable && !array.is_lazy() &&
         array.size * array.kind->item_size == storage.size && array.is_dense() && host::is_private(storage);
}

bool lies_like(const Array& array, const Array& model) {
  if (model.contiguous || !model.is_dense()) return array.contiguous;
  for (int d = 0; d < array.ndim; ++d) {
    const bool agree = array.strides()[d] * model.kind->item_size == model.strides()[d] * array.kind->item_size;
    if (array.shape()[d] > 1 && !agree) return false;
  }
  return true;
}

void add_into(Tensor& total, Tensor& term) {
  Object* const operands[] = {&total, &term};
  call_pointwise(primitive_named<"add">(), operands, in_place);
}

// Replaces `grads` with the host's answer, which may leave out the last ones.
void read_grads(Object* answer, Grads& grads) {
  Args items;
  if (!host::read_items(answer, items)) fail<WrongType>("backward: expected a tuple of gradients.");
  const Small<Ref<Object>, 4> held({reinterpret_cast<const Ref<Object>*>(items.data()), items.size()});
  for (size_t k = 0; k < grads.size(); ++k) {
    const bool is_given = k < held.size() && held[k] != host::none;
    if (is_given && !as_tensor(held[k])) fail<WrongType>("backward: a gradient must be a Tensor or None.");
    grads[k] = is_given ? as_tensor(held[k]) : nullptr;
  }
}

Ref<Object> tuple_of(const Grads& grads) { return host::make_tuple(as_args(grads)); }

void propagate(Node& node, const Grads& arriving, std::span<Node* const> edges, bool keep, Grads& leaving) {
  const bool is_idle = node.kind && !arriving[0];
  if (node.role == Node::kRules && (!anomaly_detector || is_idle))
    return run_rules(node, arriving, edges, keep, leaving);
  leaving.grow_to(edges.size());
  if (is_idle) return;
  const Ref<Object> grad = node.kind ? Ref<Object>(arriving[0]) : tuple_of(arriving), keeps = host::make_bool(keep);
  const Ref<Object> wanted = host::make_tuple({reinterpret_cast<Object* const*>(edges.data()), edges.size()});
  // The method is the class's, since users set what attributes they like on the node of a custom function.
  read_grads(anomaly_detector ? host::ask<"propagate">(Ref(anomaly_detector), &node, grad, wanted, keeps)
                              : host::ask<"propagate">(static_cast<Object*>(node.type), &node, grad, wanted, keeps),
             leaving);
}

// One result may have several output nodes, so its whole gradient is known only at the producer.
Node& producer_of(Node& node) { return node.role == Node::kOutput ? *node.edges[0] : node; }

}  // namespace

void bequeath(Tensor& leaf, void* heir_type) {
  const Ref<Tensor> heir = new_tensor(leaf.array, leaf.inference, heir_type);
  heir->version = leaf.version, heir->grad = leaf.grad, heir->attributes = leaf.attributes;
  (heir->weak_self = std::move(leaf.weak_self))->target = heir;
  leaf.node->saved.push_back({Saved::kPlain, heir});
}

Ref<Tensor> leaf_of(Node& node) {
  Ref<Tensor> leaf = node.leaf ? node.leaf->lock() : nullptr;
  if (leaf && !node.saved.empty()) leaf->node = &node, node.saved.clear();
  return leaf;
}

Ref<Tensor> conform(Ref<Tensor> grad, Node& node) {
  const Shape wanted = node.shape;
  if (!same_shape(grad->array->shape(), wanted) && broadcasts_to(wanted, grad->array->shape())) {
    const Shape shape = grad->array->shape();
    const size_t added = shape.size() - wanted.size();
    Dims dims;
    for (size_t d = 0; d < shape.size(); ++d) {
      if (d < added || shape[d] != wanted[d - added]) dims.push_back(d);
    }
    grad = call_named<"sum">(grad, host::make_ints(dims), host::make_bool(added == 0));
    if (!same_shape(grad->array->shape(), wanted)) grad = call_named<"view">(grad, host::make_ints(wanted));
  }
  if (&grad->kind() == node.kind && same_shape(grad->array->shape(), wanted)) return grad;
  return downcast<Tensor>(host::ask<"convert_gradient">(host::hooks, grad, &node));
}

Pass::Pass(std::span<Node* const> roots, std::span<Node* const> targets, Options options)
    : options(options), has_targets(!targets.empty()), captured(targets.size()), state_(thread_state()) {
  // Nothing older than every target can lead to one.
  int64_t oldest = has_targets ? std::numeric_limits<int64_t>::max() : 0;
  for (Node* target : targets) oldest = std::min(oldest, producer_of(*target).time);
  for (Node* root : roots) roots_.push_back(task_of(*root));
  for (size_t next = 0; next < tasks_.size(); ++next) {
    tasks_[next].first_link = links_.size();
    for (Node* edge : tasks_[next].node->edges) links_.push_back(edge && edge->time >= oldest ? task_of(*edge) : -1);
  }
  for (Node* target : targets) {
    const Node& producer = producer_of(*target);
    targets_.push_back({producer.surveyed_at == surveyed_at_ ? producer.task : -1, target->index});
    if (producer.surveyed_at == surveyed_at_) tasks_[producer.task].is_target = true;
  }
  if (has_targets) keep_only_useful();
  for (int link : links_) {
    if (link >= 0) ++tasks_[link].waiting;
  }
}

int Pass::task_of(Node& node) {
  if (node.surveyed_at != surveyed_at_) {
    node.surveyed_at = surveyed_at_, node.task = tasks_.size();
    tasks_.push_back({&node, 0, int(grads_.size())});
    grads_.grow_to(grads_.size() + node.result_count);
  }
  return node.task;
}

void Pass::keep_only_useful() {
  Small<Task*, 32> oldest_first;
  for (Task& task : tasks_) oldest_first.push_back(&task);
  std::ranges::sort(oldest_first, {}, [](const Task* task) { return task->node->time; });
  for (Task* task : oldest_first) {
    bool leads_on = false;
    for (int& link : std::span(links_.data() + task->first_link, task->node->edges.size())) {
      if (link >= 0 && !tasks_[link].is_useful) link = -1;
      leads_on |= link >= 0;
    }
    task->is_useful = leads_on || task->is_target;
    task->runs = options.accumulates ? task->is_useful : leads_on;
  }
}

bool Pass::will_reach(const Node& node) const {
  return std::ranges::any_of(tasks_, [&](const Task& task) { return task.node == &node && task.is_useful; });
}

void Pass::spell_edges(Words& words) const {
  words.push_back(links_.size() | roots_.size() << 24 | targets_.size() << 44);
  for (const Task& task : tasks_) words.push_back(task.first_link);
  for (int link : links_) words.push_back(link);
  for (int root : roots_) words.push_back(root);
  for (const auto& [task, result] : targets_) words.push_back(task), words.push_back(result);
}

void Pass::run(std::span<Tensor* const> seeds) {
  state_.deferral ? state_.deferral->run(*this, seeds) : run_nodes(seeds);
}

void Pass::run_nodes(std::span<Tensor* const> seeds) {
  outer = state_.pass;
  const Switched current(state_.pass, this);
  const Switched recording(state_.grad_enabled, options.create_graph);
  const Switched uncast(state_.autocast, nullptr);
  for (size_t k = 0; k < roots_.size(); ++k) {
    Task& root = tasks_[roots_[k]];
    if (root.is_useful) ++root.waiting, deposit(roots_[k], 0, seeds[k]);
  }
  for (int root : roots_) {
    if (tasks_[root].is_useful) make_ready(root);
  }
  while (!ready_.empty()) {
    std::ranges::pop_heap(ready_);
    execute(ready_.pop_back().second);
  }
  running = nullptr;
  if (face) host::ask<"finish">(face);
}

void Pass::make_ready(int index) {
  Task& task = tasks_[index];
  if (--task.waiting > 0) return;
  ready_.push_back({task.node->role == Node::kLeaf ? std::numeric_limits<int64_t>::max() : task.node->time, index});
  std::ranges::push_heap(ready_);
}

void Pass::deposit(int index, int slot, Ref<Tensor> grad) {
  const Task& task = tasks_[index];
  if (!grad || slot >= task.node->result_count) return;
  if (task.node->kind) grad = conform(std::move(grad), *task.node);
  Ref<Tensor>& total = grads_[task.first_grad + slot];
  const bool may_write = total && !state_.grad_enabled && !state_.level && &total->kind() == &grad->kind();
  if (!total) {
    total = std::move(grad);
  } else if (may_write && !total->inference && holds_alone(*total)) {
    add_into(*total, *grad);
  } else if (may_write && !grad->inference && holds_alone(*grad)) {
    add_into(*grad, *total), total = std::move(grad);
  } else {
    total = call_named<"add">(total, grad);
  }
}

void Pass::execute(int index) {
  const Task& task = tasks_[index];
  Node& node = *(running = task.node);
  Grads arriving, leaving;
  for (int k = 0; k < node.result_count; ++k) arriving.push_back(std::move(grads_[task.first_grad + k]));
  if (node.hooks) read_grads(host::ask<"on_arrival">(Ref(node.hooks), &node, tuple_of(arriving)), arriving);
  for (size_t k = 0; task.is_target && !options.accumulates && k < targets_.size(); ++k) {
    if (targets_[k].first == index) captured[k] = arriving[targets_[k].second];
  }
  if (!task.runs) return;

  const std::span<const int> links(links_.data() + task.first_link, node.edges.size());
  if (node.hooks) read_grads(host::ask<"before_running">(Ref(node.hooks), &node, tuple_of(arriving)), arriving);
  if (node.role == Node::kLeaf) {
    accumulate(node, std::move(arriving[0]));
  } else if (node.role == Node::kOutput) {
    leaving.push_back(std::move(arriving[0]));
  } else {
    Small<Node*, 4> edges;
    for (int link : links) edges.push_back(link < 0 ? nullptr : tasks_[link].node);
    propagate(node, arriving, edges, options.keep, leaving);
  }
  if (node.hooks && node.role != Node::kOutput) {
    for (size_t k = 0; k < leaving.size(); ++k) {
      if (links[k] < 0) leaving[k] = nullptr;
      if (leaving[k] && node.edges[k]->kind) leaving[k] = conform(std::move(leaving[k]), *node.edges[k]);
    }
    read_grads(host::ask<"after_running">(Ref(node.hooks), &node, tuple_of(leaving), tuple_of(arriving)), leaving);
  }
  arriving.clear();
  for (size_t k = 0; k < links.size(); ++k) {
    if (links[k] >= 0) deposit(links[k], node.index, std::move(leaving[k])), make_ready(links[k]);
  }
}

void Pass::accumulate(Node& node, Ref<Tensor> grad) {
  const Ref<Tensor> leaf = leaf_of(node);
  if (!grad || !leaf || !leaf->node) return;
  if (leaf->node != &node) grad = conform(std::move(grad), *Ref(leaf->node));
  // Passes in other threads may be adding to the same leaf. They cannot come in during a kernel, but they can during
  // the host's code, and then the sum is formed again.
  const Switched exclusive(state_.exclusive, true);
  for (Ref<Tensor> old, sum;;) {
    old = leaf->grad;
    // A sparse gradient cannot take in a dense one.
    const bool has_room = old && (!has_layout(old->kind()) || &old->kind() == &grad->kind());
    if (has_room && !state_.grad_enabled) return add_into(*old, *grad);
    if (old) {
      sum = has_room ? call_named<"add">(old, grad) : call_named<"add">(grad, old);
    } else if (!state_.grad_enabled && !state_.level && lies_like(*grad->array, *leaf->array) && holds_alone(*grad)) {
      sum = new_tensor(grad->array, false);
    } else {
      sum = clone_like(*grad, *Ref(leaf->array));
    }
    if (leaf->grad == old) return void(leaf->grad = std::move(sum));
  }
}

}  // namespace rushlight::core
