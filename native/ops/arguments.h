// Checks of the arguments that most ops share: ints, sizes and dimensions. The first argument of each names the op.
#pragma once

#include <string>

#include "core/array.h"

namespace rushlight::core {
namespace host {

// A value as a message gives it: plainly, or as it is written in a program.
std::string text(Object* value);
std::string shown(Object* value);
const char* characters(Object* text);
// An int, and a tuple of them, from whatever may stand for one. `name` is the argument's.
Ref<Object> as_int(Object* op, Object* name, Object* value);
Ref<Object> as_ints(Object* op, Object* name, Object* values);

}  // namespace host

// Ints beyond 64 bits become the extremes.
struct IntsOf : Dims {
  explicit IntsOf(Object* sequence);
};

// `(op, name, value, dims, least)`: an option that is given once for all spatial dimensions, or once for each.
// Kernels multiply these by sizes, in 64 bits.
Ref<Object> per_dim(Args args);
// `(op, name, separate, keyword)`
Ref<Object> spread_ints(Args args);
// `(op, *shapes)`
Ref<Object> broadcast_shape(Args args);
Ref<Object> check_sizes(Object* op, Object* sizes);

// A 0-d tensor has the dimensions 0 and -1, both given back as 0.
int64_t normalize_dim(Object* op, Object* given, int64_t ndim);
void normalize_dims(Object* op, Object* given, int64_t ndim, Dims& dims);
Ref<Object> reduced_dims(Object* op, Object* given, int64_t ndim);

// `dense_strides_like` of `_memory/layout.py`.
Ref<Object> dense_strides(const Array& array);
// The shape that `view(*sizes)` asks for, if it plainly can be had. Otherwise None.
Ref<Object> viewable_shape(const Array& array, Args sizes);
bool fits_linear(const Array& input, const Array& weight, const Array* bias);

}  // namespace rushlight::core
