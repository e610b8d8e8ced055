// Between the handles that programs hold and the host's values.
#pragma once

#include "api/host/builtins.h"
#include "rushlight/ivalue.h"

namespace rushlight {

struct Access {
  // None gives an empty handle.
  template <class T>
  static T handle(api::Value value) {
    T made;
    if (value.sort() != api::kNone) ++(made.object_ = value.get())->references;
    return made;
  }
};

namespace api {

inline Value bare(const Handle& handle) { return handle.object() ? handle.object() : host::none; }
inline c10::IValue held(Value value) { return Access::handle<c10::IValue>(value); }

Value value_of(const Argument& argument);
inline Value value_of(const at::Tensor& tensor) { return bare(tensor); }
inline Value value_of(at::TensorList tensors) { return value_of(Argument(tensors)); }

inline at::Tensor tensor_of(Value value) {
  return value.sort() == kNone ? at::Tensor() : Access::handle<at::Tensor>(&value.tensor());
}
std::vector<at::Tensor> tensors_of(Value sequence);
at::Scalar number_of(Value value);

// By the numbers of `ScalarType`.
Kind& kind_numbered(int64_t number);
at::ScalarType type_of(const Kind& kind);

// Refuses a tensor that is not defined.
Tensor& core_of(const at::Tensor& tensor);

}  // namespace api
}  // namespace rushlight
