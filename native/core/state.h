// What a thread can switch on or off.
#pragma once

#include "core/host.h"

namespace rushlight::core {

class Pass;

struct ThreadState : Object {
  bool grad_enabled = true, inference = false;
  bool subclasses_enabled = true;
  // Set while a kernel must not let other threads in.
  bool exclusive = false;
  // Set while a rule runs on symbols, whose calls go to `level` unexamined.
  bool tracing = false;
  // Each is null when off. The core only tests them.
  Ref<Object> level, autocast, function_modes, saved_tensor_hooks;
  // Inside a compiled function, what takes its calls.
  Deferral* deferral = nullptr;
  bool runs_program = false;
  // Of long kernels, in elements passed over.
  int64_t work_done = 0;
  // The innermost running backward pass.
  Pass* pass = nullptr;
};

extern constinit thread_local ThreadState* this_thread_state;

inline ThreadState& thread_state() {
  if (!this_thread_state) [[unlikely]]
    this_thread_state = host::create_thread_state();
  return *this_thread_state;
}

// Gives a variable another value until the end of the scope.
template <class T>
class Switched {
 public:
  Switched(T& variable, std::type_identity_t<T> value)
      : variable_(variable), outer_(std::exchange(variable, std::move(value))) {}
  Switched(const Switched&) = delete;
  ~Switched() { variable_ = std::move(outer_); }

 private:
  T& variable_;
  T outer_;
};

}  // namespace rushlight::core
