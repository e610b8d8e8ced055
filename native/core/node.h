// The nodes of the backward graph.
//
// A node stands for one tensor as it was at one time, and receives that tensor's gradient. Its edges are the nodes of
// the op's arguments, null where no gradient is needed. Edges only point back in time and nothing points forward, so
// reference counts free the graph.
//
// An op with several results has one node without a kind, and an output node for each result:
//
//     output 0 --+
//                +--> split's node --> the operand's node
//     output 1 --+
#pragma once

#include <memory>
#include <vector>

#include "core/tensor.h"

namespace rushlight::core {

using Edges = Small<Ref<Node>, 3>;
using Grads = Small<Ref<Tensor>, 4>;

// A rule as a straight line of primitive calls. Its values are the gradient, the rule's other arguments, the constants,
// and then the result of each call.
struct Program {
  struct Call {
    Primitive* primitive;
    std::vector<int> args;
  };
  std::vector<Ref<Object>> constants;
  std::vector<Call> calls;
  int result;
};

// What to save and which rules to run, for one primitive and one choice of operands that need a gradient.
struct Recipe {
  struct Step {
    int operand;
    Ref<Object> rule;
    std::vector<int> takes;  // Places among the saved values.
    // By the sorts and kinds of the arguments. Null for a rule that is no straight line.
    std::vector<std::pair<uint64_t, std::unique_ptr<Program>>> programs;
  };
  enum Keeps { kNothing, kResult, kExtras };

  Primitive* primitive;
  // Saved in this order: arguments, the shapes of arguments, and then the result or all results but the first.
  std::vector<int> kept, measured;
  Keeps keeps;
  int starred;  // From where on the arguments are saved as one tuple, or -1.
  std::vector<Step> steps;
  void* node_type;
  Ref<Object> description;
};

struct Saved {
  enum Sort : uint8_t { kPlain, kTensor, kTensors, kPacked } sort;
  Ref<Object> value;
  // What a tensor held when it was saved. It may have been given other memory since.
  Ref<Array> array;
};

struct Node : Object {
  enum Role : uint8_t { kHosted, kRules, kLeaf, kOutput } role = kHosted;
  bool freed = false;
  bool is_compiled = false;  // It was made inside a compiled function.
  int64_t time = 0;
  Edges edges;
  // Each arriving gradient is summed and cast to these.
  Kind* kind = nullptr;
  Small<int64_t, 4> shape;
  int result_count = 1;
  int index = 0;  // Of an output, among its producer's results.
  Recipe* recipe = nullptr;
  Small<Saved, 2> saved;
  Ref<WeakTensor> leaf;
  // What few nodes have: hooks and notes, which the host keeps and runs.
  Ref<Object> hooks;
  // Scratch for a pass that is surveying the graph.
  int64_t surveyed_at = 0;
  int task = 0;
  void* weak_references = nullptr;

  void stand_for(const Array& array) { kind = array.kind, shape.append(array.shape()); }
};

// While set, the host notes where each node is made, and runs each itself.
extern Object* anomaly_detector;

Ref<Node> new_leaf_node(Tensor& leaf);
Ref<Node> new_output_node(Node& producer, int index, const Array& result);

void refresh_view(Tensor& view);

// Where the gradient of `tensor`, as it is now, goes.
inline Node* node_of(Tensor& tensor) {
  if (tensor.base && (tensor.node_version != tensor.own_version().count || (!tensor.node && tensor.base->node))) {
    refresh_view(tensor);
  }
  return tensor.node;
}

// Fills `edges` for `args`, and returns whether any needs a gradient.
bool collect_edges(Args args, Edges& edges);
Recipe& recipe_for(Primitive& primitive, const Edges& edges);

// Makes the node of a call, and the history of `result`: a tensor or a tuple of them. It takes the edges. Returns null
// if the result can have no gradient.
Ref<Node> link(Recipe& recipe, Args args, Edges& edges, Object* result, ThreadState& state);

// A saved value as a rule should see it.
Ref<Object> unpack(Node& node, size_t place);

void free_saved(Node& node);

// Runs a node's rules for the edges that are not null, and frees what it saved unless `keep`.
void run_rules(Node& node, const Grads& arriving, std::span<Node* const> edges, bool keep, Grads& leaving);

}  // namespace rushlight::core
