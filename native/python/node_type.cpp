// The base class of nodes, and running a backward pass.
#include "core/engine.h"
#include "graph/session.h"
#include "python/core.h"

namespace rushlight::core {
namespace {

Node& node_from(Object* value) { return as<Node>(value, node_type); }

// Holds the items of a list or a tuple, each a T or None.
template <class T>
struct Items : Small<Ref<T>, 4> {
  Items(Object* sequence, PyTypeObject& type) {
    Args items;
    if (!host::read_items(sequence, items))
      fail<WrongType>("Expected a list or a tuple, but got ", type_name(sequence), ".");
    for (Object* item : items) this->push_back(as_optional<T>(item, type));
  }

  std::span<T* const> pointers() const { return {reinterpret_cast<T* const*>(this->data()), this->size()}; }
  bool has_none() const { return std::ranges::count(pointers(), nullptr); }
};

// `Node(edges, result)`, where `result` is a tensor, or else the number of results.
int init_node(PyObject* self, PyObject* arguments, PyObject*) {
  return for_python([=] {
    Node& node = *reinterpret_cast<Node*>(self);
    Args args;
    if (!host::read_items(ours(arguments), args) || args.size() != 2) refuse_count("Node", args.size());
    const Items<Node> edges(args[0], node_type);
    const Tensor* const result = as_tensor(args[1]);
    const int64_t count = result ? 1 : read_int(args[1]);
    const auto is_unmade = [](const Node* edge) { return edge && !edge->time; };
    if (node.time || node.surveyed_at || count < 0 || count > INT32_MAX || std::ranges::any_of(edges, is_unmade)) {
      fail("A node is made once, and after those that it points to.");
    }
    node.edges.append(edges), node.result_count = count, node.time = tick();
    if (result) node.stand_for(*result->array);
  });
}

// `propagate(grad, edges, keep)` for the node of a primitive.
Ref<Object> propagate(Node& node, Args args) {
  if (node.role != Node::kRules) fail<WrongType>(type_name(&node), " has no rules to run.");
  const Items<Tensor> arriving(node.kind ? host::make_tuple(args.first(1)).get() : args[0], tensor_base_type);
  const Items<Node> edges(args[1], node_type);
  if (int(arriving.size()) != node.result_count) refuse_count(type_name(&node), arriving.size());
  Grads leaving;
  run_rules(node, arriving, edges.pointers(), read_bool(args[2]), leaving);
  return host::make_tuple(as_args(leaving));
}

Ref<Object> saved_values(Node& node) {
  if (node.freed) return host::none;
  Small<Ref<Object>, 4> values;
  for (const Saved& saved : node.saved) values.push_back(saved.value);
  return host::make_tuple(as_args(values));
}

// `_pack(place, value)`: the hook `restore` will get `value` back.
Ref<Object> pack(Node& node, Args args) {
  const size_t place = read_int(args[0]);
  if (place >= node.saved.size()) fail<std::out_of_range>("The node has no saved value ", place, ".");
  const Saved old = std::exchange(node.saved[place], {Saved::kPacked, args[1]});
  return host::none;
}

// `_reroute(place, edge)`, for a node that nothing leads to yet.
Ref<Object> reroute(Node& node, Args args) {
  const size_t place = read_int(args[0]);
  Node& edge = node_from(args[1]);
  if (node.surveyed_at || place >= node.edges.size() || !edge.time) fail("Only a new node can be given another edge.");
  node.time = tick(), node.edges[place] = &edge;
  return host::none;
}

PyGetSetDef node_attributes[] = {
    property<Node>("edges", [](Node& self) { return host::make_tuple(as_args(self.edges)); }),
    property<Node>("shape", [](Node& self) { return self.kind ? host::make_ints(self.shape) : Ref(host::none); }),
    property<Node>("time", [](Node& self) { return make_int(self.time); }),
    property<Node>("index", [](Node& self) { return make_int(self.index); }),
    property<Node>("result_count", [](Node& self) { return make_int(self.result_count); }),
    property<Node>("recipe", [](Node& self) { return or_none(self.recipe ? self.recipe->description : nullptr); }),
    property<Node>("leaf", [](Node& self) { return or_none(leaf_of(self)); }),
    property<Node>("_saved", [](Node& self) { return saved_values(self); }),
    property<Node>(
        "kind", [](Node& self) { return or_none(self.kind); },
        [](Node& self, Object* kind) {
          if (self.role != Node::kLeaf) fail("Only the node of a leaf can be given another kind.");
          self.kind = &as<Kind>(kind, kind_type);
        }),
    property<Node>(
        "hooks", [](Node& self) { return or_none(self.hooks); },
        [](Node& self, Object* hooks) { self.hooks = hooks == host::none ? nullptr : hooks; }),
    {},
};

PyMethodDef node_methods[] = {
    method<Node, 3>(
        "propagate", [](Node& self, Args args) { return propagate(self, args); },
        "propagate($self, grad, edges, keep)\n--\n\nReturn a gradient for each of `edges`."),
    method<Node, 2>("_reroute", [](Node& self, Args args) { return reroute(self, args); }),
    method<Node, 1>("_unpack", [](Node& self, Args args) { return unpack(self, read_int(args[0])); }),
    method<Node, 2>("_pack", [](Node& self, Args args) { return pack(self, args); }),
    {},
};

int traverse_node(PyObject* object, visitproc visit, void* arg) {
  const Node& self = *reinterpret_cast<Node*>(object);
  for (const Node* edge : self.edges) Py_VISIT(py(edge));
  for (const Saved& saved : self.saved) Py_VISIT(py(saved.value));
  Py_VISIT(py(self.hooks));
  return 0;
}

// Edges alone form no cycle, so they stay, and a pass can rely on them.
int clear_node(PyObject* object) {
  Node& self = *reinterpret_cast<Node*>(object);
  self.freed = true, self.hooks = nullptr;
  self.saved.clear();
  return 0;
}

void end_node(PyObject* self) {
  if (reinterpret_cast<Node*>(self)->weak_references) PyObject_ClearWeakRefs(self);
  destruct<Node>(self);
}

// `run_backward(roots, seeds, targets, keep, create_graph, accumulates)` returns the gradients of the targets.
Ref<Object> run_backward(Args args) {
  const Items<Node> roots(args[0], node_type), targets(args[2], node_type);
  const Items<Tensor> seeds(args[1], tensor_base_type);
  if (roots.size() != seeds.size() || roots.has_none() || targets.has_none()) fail("backward: a node is missing.");
  Pass pass(roots.pointers(), targets.pointers(), {read_bool(args[3]), read_bool(args[4]), read_bool(args[5])});
  const auto run = [&] { pass.run(seeds.pointers()); };
  const bool is_compiled =
      std::ranges::any_of(pass.tasks(), [](const Pass::Task& task) { return task.node->is_compiled; });
  is_compiled ? graph::Session::defer(graph::account_of_backward_passes(), run) : run();
  return host::make_tuple(as_args(pass.captured));
}

Ref<Object> face_of(Pass* pass) {
  if (!pass) return host::none;
  if (!pass->face) {
    const Ref<Object> has_targets = host::make_bool(pass->has_targets),
                      accumulates = host::make_bool(pass->options.accumulates);
    pass->face = host::ask<"BackwardPass">(host::hooks, face_of(pass->outer), has_targets, accumulates,
                                           host::make_bool(pass->options.keep));
  }
  return pass->face;
}

Pass& running_pass() {
  if (!thread_state().pass) fail("No backward pass is running.");
  return *thread_state().pass;
}

}  // namespace

PyTypeObject node_type = {
    .ob_base = PyVarObject_HEAD_INIT(nullptr, 0).tp_name = "rushlight._native.NodeBase",
    .tp_basicsize = sizeof(Node),
    .tp_dealloc = [](PyObject* self) { PyObject_GC_UnTrack(self), end_node(self), Py_TYPE(self)->tp_free(self); },
    .tp_flags = Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC,
    .tp_traverse = traverse_node,
    .tp_clear = clear_node,
    .tp_weaklistoffset = offsetof(Node, weak_references),
    .tp_methods = node_methods,
    .tp_getset = node_attributes,
    .tp_init = init_node,
    .tp_new = [](PyTypeObject* type, PyObject*,
                 PyObject*) { return for_python([=] { return host::create_node(type); }); },
};

void* node_class(Object* value) {
  auto* const type = reinterpret_cast<PyTypeObject*>(&as<Object>(value, PyType_Type));
  if (!PyType_IsSubtype(type, &node_type)) fail<WrongType>("Expected a class of nodes.");
  recycle_nodes(type, end_node);
  return Py_NewRef(type);
}

RUSHLIGHT_BINDINGS(module) {
  add_type(module, node_type);
  define<2>(module, "bind_node_classes", [](Args args) {
    host::leaf_type = node_class(args[0]), host::output_type = node_class(args[1]);
    return host::none;
  });
  define<1>(module, "node_of", [](Args args) { return or_none(node_of(tensor_of(args[0]))); });
  define<1>(module, "new_leaf_node", [](Args args) { return new_leaf_node(tensor_of(args[0])); });
  define<3>(module, "new_output_node", [](Args args) {
    const int64_t index = read_int(args[1]);
    if (index < 0 || index >= node_from(args[0]).result_count)
      fail<std::out_of_range>("The node has no result ", index, ".");
    return new_output_node(node_from(args[0]), index, *Ref(tensor_of(args[2]).array));
  });
  define<6>(module, "run_backward", [](Args args) { return run_backward(args); });
  define<0>(module, "current_pass", [](Args) { return face_of(thread_state().pass); });
  define<0>(module, "running_node", [](Args) { return or_none(running_pass().running); });
  define<1>(module, "will_reach",
            [](Args args) { return host::make_bool(running_pass().will_reach(node_from(args[0]))); });
  define<0>(module, "anomaly_detector", [](Args) { return or_none(anomaly_detector); });
  define<1>(module, "set_anomaly_detector", [](Args args) {
    Ref<Object> detector = args[0] == host::none ? nullptr : args[0];
    return or_none(Ref<Object>::adopt(std::exchange(anomaly_detector, detector.release())));
  });
}

}  // namespace rushlight::core
