// Native kernels register under the name of their primitive.
#pragma once

#include <string_view>

#include "core/primitive.h"

namespace rushlight::core {

// `RUSHLIGHT_OP(name) { ... }` defines the `Kernel` of the primitive `name`, with `args` and `results` in scope.
#define RUSHLIGHT_OP(name)                                                                  \
  static bool name##_op(Args args, Results& results);                                       \
  [[maybe_unused]] static const bool name##_registered = register_kernel(#name, name##_op); \
  static bool name##_op(Args args, [[maybe_unused]] Results& results)

bool register_kernel(const char* name, Kernel kernel);
Kernel find_kernel(std::string_view name);

// Reading the argument at `place`, which must be there and of the sort asked for.

Object* argument(Args args, size_t place);
// Holding it keeps its memory, whatever another thread does to the tensor.
Ref<Array> array_at(Args args, size_t place);
int64_t int_at(Args args, size_t place);
int dim_at(Args args, size_t place, int ndim);
Kind& kind_at(Args args, size_t place);

struct IntsAt : Dims {
  IntsAt(Args args, size_t place);
};

// Strides in elements, or None for row-major ones.
class StridesAt {
 public:
  StridesAt(Args args, size_t place, size_t ndim, const Kind& kind);
  const int64_t* in_bytes() const { return strides_.empty() ? nullptr : strides_.data(); }

 private:
  Dims strides_;
};

}  // namespace rushlight::core
