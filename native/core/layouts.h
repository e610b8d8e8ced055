// Tensors that are not one strided block. The core only tells them apart, and leaves every call on them to the host.
#pragma once

#include "core/tensor.h"

namespace rushlight::core {

// Their kinds are numbered from here.
constexpr uint16_t kFirstLayoutKind = 1 << 14;

inline bool has_layout(const Kind& kind) { return kind.number >= kFirstLayoutKind; }

// For a tensor, or the kind that a factory is given.
inline bool has_layout(Object* value) {
  const Tensor* tensor = as_tensor(value);
  const Kind* kind = tensor ? &tensor->kind() : host::as_kind(value);
  return kind && has_layout(*kind);
}

inline bool any_has_layout(Args args) {
  return std::ranges::any_of(args, [](Object* arg) { return has_layout(arg); });
}

inline Ref<Object> call_with_layout(Object& primitive, Args args, Object* out = nullptr) {
  return host::ask<"call_with_layout">(host::hooks, &primitive, host::make_tuple(args), out);
}

}  // namespace rushlight::core
