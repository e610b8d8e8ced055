#include "core/node.h"

#include "core/primitive.h"

namespace rushlight::core {
namespace {

Args items_of(Object* tuple) {
  Args items;
  host::read_items(tuple, items);
  return items;
}

Saved saved_argument(Object* value) {
  Tensor* tensor = as_tensor(value);
  return tensor ? Saved{Saved::kTensor, value, tensor->array} : Saved{Saved::kPlain, value};
}

Saved saved_tuple(Args items) {
  return {std::ranges::any_of(items, as_tensor) ? Saved::kTensors : Saved::kPlain, host::make_tuple(items)};
}

Ref<Object> shape_of(Object* value) {
  if (Tensor* tensor = as_tensor(value)) return shape_tuple(*Ref(tensor->array));
  return value == host::none ? Ref(value) : host::make_ints({});
}

template <class Function>
Ref<Object> tuple_of_each(Args values, const Function& function) {
  Small<Ref<Object>, 8> items;
  for (Object* value : values) items.push_back(function(value));
  return host::make_tuple(as_args(items));
}

// The result points to the node, so the node keeps an alias without history.
Ref<Object> without_history(Object* result) { return alias_of(*static_cast<Tensor*>(result)); }

void save(Node& node, const Recipe& recipe, Args args, Object* result) {
  const int last =
      std::max(recipe.kept.empty() ? -1 : recipe.kept.back(), recipe.measured.empty() ? -1 : recipe.measured.back());
  if (last >= int(args.size()) + (last == recipe.starred)) fail(recipe.primitive->name, ": an argument is missing.");
  for (int place : recipe.kept) {
    node.saved.push_back(place == recipe.starred ? saved_tuple(args.subspan(place)) : saved_argument(args[place]));
  }
  for (int place : recipe.measured) {
    const bool several = place == recipe.starred;
    node.saved.push_back(
        {Saved::kPlain, several ? tuple_of_each(args.subspan(place), shape_of) : shape_of(args[place])});
  }
  if (recipe.keeps == Recipe::kExtras) {
    node.saved.push_back(saved_tuple(items_of(result).subspan(1)));
  } else if (recipe.keeps == Recipe::kResult) {
    node.saved.push_back(as_tensor(result) ? saved_argument(without_history(result))
                                           : Saved{Saved::kTensors, tuple_of_each(items_of(result), without_history)});
  }
}

template <class Test>
bool any_tensor(const Saved& saved, const Test& test) {
  if (saved.sort == Saved::kTensor) return test(*static_cast<Tensor*>(saved.value.get()));
  if (saved.sort != Saved::kTensors) return false;
  return std::ranges::any_of(items_of(saved.value),
                             [&](Object* item) { return as_tensor(item) && test(*as_tensor(item)); });
}

bool saves_inference_tensor(const Node& node) {
  const auto is_inference = [](const Tensor& tensor) { return tensor.inference; };
  return std::ranges::any_of(node.saved, [&](const Saved& saved) { return any_tensor(saved, is_inference); });
}

}  // namespace

Object* anomaly_detector = nullptr;

Ref<Node> new_leaf_node(Tensor& leaf) {
  Ref<Node> node = host::create_node(host::leaf_type);
  if (!leaf.weak_self) (leaf.weak_self = host::create<WeakTensor>())->target = &leaf;
  node->role = Node::kLeaf, node->time = tick(), node->leaf = leaf.weak_self;
  node->stand_for(*leaf.array);
  return node;
}

Ref<Node> new_output_node(Node& producer, int index, const Array& result) {
  Ref<Node> node = host::create_node(host::output_type);
  node->role = Node::kOutput, node->time = tick(), node->index = index;
  node->edges.push_back(&producer);
  node->stand_for(result);
  return node;
}

void refresh_view(Tensor& view) {
  if (!view.base->node) {
    view.node_version = view.version->count;
  } else if (view.node_version != view.version->count) {
    host::ask<"refresh_view">(host::hooks, &view);
  } else if (view.kind().differentiable) {
    // A view that was not recorded still requires grad if its base does, but is a leaf.
    view.node = new_leaf_node(view);
  }
}

bool collect_edges(Args args, Edges& edges) {
  bool any = false;
  for (Object* arg : args) {
    Tensor* tensor = as_tensor(arg);
    Node* edge = tensor ? node_of(*tensor) : nullptr;
    edges.push_back(edge), any |= edge != nullptr;
  }
  return any;
}

Recipe& recipe_for(Primitive& primitive, const Edges& edges) {
  uint64_t needs = 0;
  for (size_t k = 0; !primitive.has_joint_rule && k < std::min<size_t>(edges.size(), 64); ++k) {
    needs |= uint64_t{edges[k] != nullptr} << k;
  }
  for (auto& [known, recipe] : primitive.recipes) {
    if (known == needs) return *recipe;
  }
  auto recipe = std::make_unique<Recipe>();
  recipe->primitive = &primitive;
  host::fill_recipe(primitive, needs, *recipe);
  return *primitive.recipes.emplace_back(needs, std::move(recipe)).second;
}

Ref<Node> link(Recipe& recipe, Args args, Edges& edges, Object* result, ThreadState& state) {
  Tensor* only = as_tensor(result);
  const Args results = only ? Args() : items_of(result);
  if (!only && (results.empty() || !std::ranges::all_of(results, as_tensor))) return nullptr;
  if (!only && recipe.primitive->auxiliary) only = as_tensor(results[0]);
  if (only && !only->kind().differentiable) return nullptr;

  Ref<Node> node = host::create_node(recipe.node_type);
  node->role = Node::kRules, node->recipe = &recipe, node->time = tick(), node->is_compiled = state.deferral;
  for (Ref<Node>& edge : edges) node->edges.push_back(std::move(edge));
  if (only) node->stand_for(*only->array);
  if (!only) node->result_count = results.size();
  save(*node, recipe, args, result);
  if (state.saved_tensor_hooks || anomaly_detector || saves_inference_tensor(*node)) {
    host::ask<"watch_recording">(host::hooks, node);
  }
  if (only) only->node = node;
  for (size_t index = 0; !only && index < results.size(); ++index) {
    Tensor& each = *as_tensor(results[index]);
    if (each.kind().differentiable) each.node = new_output_node(*node, index, *Ref(each.array));
  }
  return node;
}

Ref<Object> unpack(Node& node, size_t place) {
  if (node.freed || place >= node.saved.size()) host::ask<"refuse_freed">(host::hooks, &node);
  const Saved saved = node.saved[place];
  if (saved.sort == Saved::kPlain) return saved.value;
  const auto is_spoiled = [&](const Tensor& tensor) { return tensor.was_written_after(node.time); };
  if (saved.sort == Saved::kPacked || any_tensor(saved, is_spoiled)) {
    return host::ask<"restore">(host::hooks, &node, saved.value);
  }
  Tensor* tensor = saved.array ? static_cast<Tensor*>(saved.value.get()) : nullptr;
  if (!tensor) return saved.value;
  const std::vector<int>& kept = node.recipe->kept;
  Node* const edge =
      place < kept.size() && size_t(kept[place]) < node.edges.size() ? node.edges[kept[place]].get() : nullptr;
  // It may have been given other memory, or been detached in place.
  if (tensor->array == saved.array && (tensor->node || !edge)) return saved.value;
  Ref<Tensor> as_it_was = alias_of(*tensor, saved.array);
  as_it_was->node = edge;
  return as_it_was;
}

}  // namespace rushlight::core
