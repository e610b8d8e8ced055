// The backward pass.
//
// A pass first surveys the graph, and counts the edges into each node. Then it runs whichever ready node is newest, and
// a leaf before any other, so that a gradient is finished and its memory let go as early as can be. There is no
// recursion, and all state is the pass's own: passes may nest, and run in several threads at once.
#pragma once

#include "core/node.h"

namespace rushlight::core {

class Pass {
 public:
  struct Options {
    bool keep, create_graph;
    // Whether gradients go into the leaves' `grad`. Otherwise those of the targets are `captured`.
    bool accumulates;
  };

  struct Task {
    Node* node;
    int first_link, first_grad;
    int waiting = 0;
    bool is_target = false, is_useful = true, runs = true;
  };

  // With `targets`, only the nodes that lead to them run. The caller keeps the roots alive.
  Pass(std::span<Node* const> roots, std::span<Node* const> targets, Options options);
  void run(std::span<Tensor* const> seeds);

  // For a `Deferral`: what `run` does without one, and the graph as it was surveyed.
  void run_nodes(std::span<Tensor* const> seeds);
  std::span<const Task> tasks() const { return tasks_; }
  void spell_edges(Words& words) const;

  // Whether the pass brings a gradient to `node`.
  bool will_reach(const Node& node) const;

  const Options options;
  const bool has_targets;
  Grads captured;
  Pass* outer = nullptr;
  Node* running = nullptr;
  // The host's object for this pass, if it has asked for one. That is told when the pass has finished.
  Ref<Object> face;

 private:
  int task_of(Node& node);
  void keep_only_useful();
  void deposit(int task, int slot, Ref<Tensor> grad);
  void make_ready(int task);
  void execute(int task);
  void accumulate(Node& node, Ref<Tensor> grad);

  ThreadState& state_;
  const int64_t surveyed_at_ = tick();
  Small<Task, 32> tasks_;
  Small<int, 96> links_;  // For each edge of each task, the task that it leads to, or -1.
  Small<int, 4> roots_;
  Small<std::pair<int, int>, 4> targets_;  // A task or -1, and which of its results.
  Small<Ref<Tensor>, 32> grads_;
  Small<std::pair<int64_t, int>, 16> ready_;
};

// A leaf holds its node, so the node cannot hold the leaf. When a leaf ends before its graph, it leaves its contents to
// an heir, which the node does hold, and which `leaf_of` turns into the leaf again.
void bequeath(Tensor& leaf, void* heir_type);
Ref<Tensor> leaf_of(Node& node);

// Undoes the broadcasting and promotion that the forward pass did to the tensor of `node`.
Ref<Tensor> conform(Ref<Tensor> grad, Node& node);

}  // namespace rushlight::core
