// A tensor: an array with an identity, and a place in the backward graph.
#pragma once

#include "core/array.h"
#include "core/state.h"

namespace rushlight::core {

// Nodes and writes take their times from one clock. A tensor that a node saved is intact as long as its last write is
// older than the node, so the forward pass has no versions to note down.
extern int64_t last_tick;
inline int64_t tick() { return ++last_tick; }

// Counts the in-place writes to a tensor, its views and its detached aliases.
struct Version : Object {
  int64_t count = 0, written_at = 0;
};

// Lets a leaf's node find the leaf without keeping it alive.
struct WeakTensor : Object {
  Tensor* target = nullptr;

  Ref<Tensor> lock() const;
};

// Why a view's history cannot be rebuilt, as `_tape/history.py` words it.
enum class Restriction : uint8_t { kNone, kMadeWithoutGrad, kOneOfSeveral, kFromCustomFunction };

struct Tensor : Object {
  Ref<Array> array;
  // Most tensors are never viewed or written, and get one only when that changes.
  Ref<Version> version;
  // Where this tensor's gradient goes; null if it needs none. A view's may be out of date: read it with `node_of`.
  Ref<Node> node;
  // For a view: a base that is no view itself, and the count of writes at which `node` was right.
  Ref<Tensor> base;
  int64_t node_version = 0;
  Restriction restriction = Restriction::kNone;
  bool inference = false;
  Ref<Tensor> grad;
  // Inside `vmap`, `grad` or `jvp`, the host's note of the tensor that this one stands for.
  Ref<Object> wrap;
  Ref<WeakTensor> weak_self;
  Ref<Object> attributes;
  void* weak_references = nullptr;

  ~Tensor() {
    if (weak_self) weak_self->target = nullptr;
  }

  Kind& kind() const { return *array->kind; }
  bool requires_grad() const { return node || (base && base->node && kind().differentiable); }
  bool was_written_after(int64_t time) const { return version && version->written_at > time; }

  Version& own_version() {
    if (!version) version = host::create<Version>();
    return *version;
  }

  void mark_written() {
    ++own_version().count;
    version->written_at = array->storage->written_at = tick();
  }

  // Whether a kernel may write into the elements as they lie.
  bool is_plainly_writable(const ThreadState& state) const {
    return array->storage->writable && !array->is_lazy() && (!inference || state.inference) &&
           !array->may_overlap_itself();
  }
};

inline Ref<Tensor> new_tensor(Ref<Array> array, bool inference, void* type = host::tensor_type) {
  Ref<Tensor> tensor = host::create_tensor(type);
  tensor->array = std::move(array), tensor->inference = inference;
  return tensor;
}

// A tensor over `array` that shares the version of `tensor`, and has no history.
Ref<Tensor> alias_of(Tensor& tensor, Ref<Array> array, void* type = host::tensor_type);
inline Ref<Tensor> alias_of(Tensor& tensor) { return alias_of(tensor, tensor.array); }

}  // namespace rushlight::core
