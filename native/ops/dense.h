// What the kernels of layers share: operands as row-major arrays of the type in which they are computed.
#pragma once

#include <initializer_list>

#include "ops/registry.h"

namespace rushlight::core {

Kind& kind_on_cpu(DType dtype);

template <class T>
constexpr DType kDTypeOf = std::is_same_v<T, float>    ? DType::kFloat32
                           : std::is_same_v<T, double> ? DType::kFloat64
                                                       : DType::kInt64;

inline bool is_computed_in_float(const Kind& kind) {
  return kind.dtype >= DType::kFloat16 && kind.dtype <= DType::kFloat32;
}

// The array itself if it is plain, aligned and of `dtype`, and otherwise a row-major copy that is. Half types are
// widened, and any other dtype is refused.
Ref<Array> readable(Ref<Array> array, DType dtype);
// The same, and contiguous.
Ref<Array> dense(Ref<Array> array, DType dtype = DType::kFloat32);
// The argument at `place`, dense and of `shape`.
Ref<Array> floats_at(Args args, size_t place, Shape shape, const char* op, const char* name);
// None gives null.
Ref<Array> optional_floats_at(Args args, size_t place, Shape shape, const char* op, const char* name);
double real_at(Args args, size_t place);

template <Name text>
bool is_text_at(Args args, size_t place) {
  static Object* const wanted = host::intern(text.text);
  Object* const given = argument(args, place);
  return given == wanted || host::ask<"__eq__">(wanted, given).get() == host::make_bool(true).get();
}

// For writing a shape in braces. It lasts until the end of the statement.
inline Shape sizes(std::initializer_list<int64_t> list) { return {list.begin(), list.size()}; }
int64_t product_of(Shape shape);
void check_shape(const Array& array, Shape expected, const char* op, const char* name);

inline Ref<Array> new_floats(Shape shape) { return new_array(kind_on_cpu(DType::kFloat32), shape); }
// `result` in the dtype of `kind`, with the same order in memory.
Ref<Array> narrowed(Ref<Array> result, Kind& kind);

// Whether the dimensions of images or volumes nest with the channels last, perhaps with gaps.
bool is_channels_last(const Array& array);
// Views in which the second dimension has become the last, and the last the second.
Ref<Array> with_channels_last(const Array& array);
Ref<Array> with_channels_second(const Array& array);

// Null for null. A long copy lets other threads in, which may move memory: so take these after the last such copy.
template <class T = float>
T* elements_of(const Array* array) {
  if (array && !array->fits()) fail("The storage of an operand has been freed or made smaller.");
  return array ? reinterpret_cast<T*>(array->data()) : nullptr;
}

// `run_kernel`, with arguments that are worked out before other threads may come in.
template <class Kernel, class... Arguments>
void launch(int64_t work, const Kernel& kernel, const Arguments&... arguments) {
  run_kernel(work, [&] { kernel(arguments...); });
}

template <class... Arrays>
bool give_tuple(Results& results, Arrays... arrays) {
  return results.is_tuple = (results.give(std::move(arrays)) && ...);
}

}  // namespace rushlight::core
