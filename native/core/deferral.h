// Where a compiled function steps into the call path. `graph/session.h` tells what it does there.
//
// A deferred call *claims* the storages of its operands until it has run. Whoever would write to a claimed storage,
// show it to the host, or read one that is still `awaited`, first settles it.
#pragma once

#include "core/primitive.h"

namespace rushlight::core {

// A call that a native kernel may take, with its operands promoted.
struct KernelCall {
  Primitive& primitive;
  const Plan* plan;  // Null unless the primitive is pointwise.
  Args args;
  Array* target = nullptr;  // What it writes into, if it makes no results.

  bool run(Results& results) const {
    if (!plan) return primitive.kernel(args, results);
    Ref<Array> out = target;
    return plan->kernel(*plan, args, out) && (target || results.give(std::move(out)));
  }
};

class Deferral {
 public:
  // Gives results that are filled now or later. False, as from a `Kernel`, leaves the call to the host.
  virtual bool run(const KernelCall& call, Results& results) = 0;
  virtual void run(Pass& pass, std::span<Tensor* const> seeds) = 0;
  // Runs the deferred calls, if no thread has begun to. `cause` finishes the sentence "They ran because ...".
  virtual void flush(const char* cause, const Primitive* culprit = nullptr) = 0;
  // Nothing will ever read the result in this slot.
  virtual void forget(int slot) noexcept = 0;

  // Those of all threads that hold claims.
  static inline std::vector<Deferral*>& claiming = *new std::vector<Deferral*>;
  static inline int claiming_count = 0;
  // While a thread waits for a storage, no new claims are made.
  static inline int settling_count = 0;

 protected:
  ~Deferral() = default;
};

constexpr const char* kCannotWait = "an op could not wait:";

void settle_claimed(Storage& storage, const char* cause, const Primitive* culprit = nullptr);
// Before the host reads or writes a storage. Other threads may come in.
inline void settle(Storage& storage) {
  if (storage.claims) [[unlikely]]
    settle_claimed(storage, "Python needed a tensor's values");
}
// Before a kernel reads `args`, and writes to them if `writes`.
void settle_arguments(const Primitive& primitive, Args args, bool writes, const char* cause = kCannotWait);

inline bool run_now(const KernelCall& call, Results& results) {
  if (Deferral::claiming_count) [[unlikely]] {
    if (call.target && call.target->storage->claims) {
      settle_claimed(*call.target->storage, kCannotWait, &call.primitive);
    }
    settle_arguments(call.primitive, call.args, false);
  }
  return call.run(results);
}

inline bool run_or_defer(const KernelCall& call, Results& results, ThreadState& state) {
  return state.deferral ? state.deferral->run(call, results) : run_now(call, results);
}

}  // namespace rushlight::core
