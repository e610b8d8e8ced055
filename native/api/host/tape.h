// What the engine leaves to its host: hooks, nodes with code of their own, and the history of views.
#pragma once

#include <functional>

#include "api/host/values.h"

namespace rushlight::api {

// A node that is not a primitive's.
struct Hosted : Node {
  std::string name;
  // From a gradient, or a tuple of them if the node has no kind, to a tuple with a gradient or None for each edge.
  std::function<Value(Hosted& node, Value grad, List edges, bool keep)> propagate;
};

Ref<Hosted> new_hosted(std::string name);

struct Hooks : Object {
  struct Hook {
    int result;
    std::function<Value(Value grad)> run;  // Null once it has been removed. It may give None.
  };
  std::vector<Hook> hooks;
  std::vector<std::pair<int, Ref<WeakTensor>>> retained;
};

// Those of the node that makes `tensor`, and which of its results that is.
std::pair<Hooks&, int> hooks_of(const char* op, Tensor& tensor);
void retain_grad(Tensor& tensor);
// Notes that `target` now holds the value that `node` stands for.
void rebase(Tensor& target, Ref<Node> node);
// `copy_`
void write(Tensor& target, Tensor& source);

[[noreturn]] void refuse_freed(const Node& node);
[[noreturn]] void refuse_overwritten(const Node& node);
std::string name_of(const Node& node);

struct Backward {
  bool keep, create_graph;
  bool accumulates;  // Otherwise the gradients of the inputs are returned, with None for those that get none.
};

// A seed may be None.
Value run_backward(const char* op, List outputs, List seeds, List inputs, Backward options);

}  // namespace rushlight::api
