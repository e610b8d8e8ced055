// Primitives, and the one path by which they are called: intercept, promote, run and record.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "core/node.h"

namespace rushlight::core {

// Computes a primitive natively. It returns false, having changed nothing, to leave a call to the host: for a dtype or
// a device that it lacks, or for arguments that deserve an explanation.
using Kernel = bool (*)(Args args, Results& results);

constexpr int kMaxOperands = 7;

// How a pointwise primitive treats operands of certain sorts and kinds. The host works that out once.
struct Plan {
  const char* name;
  Kind *kind, *result_kind;
  unsigned converted;  // A bit for each operand that must first become a tensor of `kind`.
  // Writes into `out`, or makes it if it is null. It may decline, as a `Kernel` may.
  bool (*kernel)(const Plan& plan, Args operands, Ref<Array>& out) = nullptr;
  // What the kernel runs: an op of the vector table, or a loop in the manner of NumPy's.
  int index;
  void (*loop)(char** data, const intptr_t* count, const intptr_t* strides, void* context);
  void* loop_context;
  Ref<Object> host_kernel;
  Primitive* primitive;
  bool is_vector_op;
};

// These live for good.
struct Primitive : Object {
  enum Family : uint8_t {
    kGeneral,
    kPointwise,
    kView,
    kMutation,  // Writes into some arguments, and returns nothing.
    kWrite,     // A mutation of its first argument alone.
  } family;
  std::string name;
  bool differentiable, has_joint_rule, auxiliary, holomorphic, exact, finished;
  uint32_t accepted;  // A bit for each dtype that the first operand may have.
  Kernel kernel = nullptr;
  Ref<Object> forward;
  std::optional<bool> is_patient;  // Whether its calls may be deferred, once `graph/operation.cpp` has been asked.
  std::vector<std::pair<uint64_t, std::unique_ptr<Recipe>>> recipes;

  // For the pointwise family.
  int arity;
  unsigned promoted;  // A bit for each operand that takes part in promotion.
  using Outline = std::array<uint16_t, kMaxOperands + 1>;
  std::vector<std::pair<Outline, std::unique_ptr<Plan>>> plans;

  void* host_entry = nullptr;
};

// Promotion depends on it.
extern DType default_dtype;
// As `out`, it asks a pointwise primitive to write into its first promoted operand.
extern Object* in_place;

Ref<Object> call(Primitive& primitive, Args args);
// `out` is null, `in_place` or what the user gave.
Ref<Object> call_pointwise(Primitive& primitive, Args operands, Object* out);

// Gives `result` its history, if an argument needs a gradient. A view also learns its base.
Ref<Node> record(Primitive& primitive, Args args, Object* result, ThreadState& state);

// A primitive that the core itself needs. The host defines it on first use.
template <Name name>
Primitive& primitive_named() {
  static Primitive* found = nullptr;
  if (!found) found = static_cast<Primitive*>(host::ask<"primitive_named">(host::hooks, host::intern(name.text)).get());
  return *found;
}

template <Name name, class... Arguments>
Ref<Tensor> call_named(const Arguments&... arguments) {
  Object* const args[] = {static_cast<Object*>(arguments)...};
  return downcast<Tensor>(call(primitive_named<name>(), args));
}

// A copy in the memory order of `model` if that is dense, and otherwise contiguous.
Ref<Tensor> clone_like(Tensor& tensor, const Array& model);

}  // namespace rushlight::core
