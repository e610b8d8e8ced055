// Every function on tensors: the generated ones, operators, tensors from data, and the settings of the process.
#pragma once

#include "rushlight/tensor.h"

// After the types that it uses.
#include "rushlight/generated/functions.h"

namespace at {

namespace Reduction {
enum Reduction { None, Mean, Sum };
}

inline Tensor std(const Tensor& input, int dim) { return input.std(dim); }
inline Tensor var(const Tensor& input, int dim) { return input.var(dim); }
inline int64_t numel(const Tensor& input) { return input.numel(); }

// `number` as a 0-d tensor that takes the dtype of `like`, if that is as general.
inline Tensor operand_beside(const Tensor& like, const Scalar& number) {
  return scalar_tensor(number,
                       like.is_floating_point() || !number.isFloatingPoint() ? like.dtype() : get_default_dtype());
}

#define RUSHLIGHT_OPERATOR(symbol, name, reflected)                                          \
  inline Tensor operator symbol(const Tensor& a, const Tensor& b) { return at::name(a, b); } \
  inline Tensor operator symbol(const Tensor& a, const Scalar& b) { return at::name(a, b); } \
  inline Tensor operator symbol(const Scalar& a, const Tensor& b) { return reflected; }
#define RUSHLIGHT_ARITHMETIC(symbol, name, reflected)                                            \
  RUSHLIGHT_OPERATOR(symbol, name, reflected)                                                    \
  inline Tensor& operator symbol## = (const Tensor& a, const Tensor& b) { return a.name##_(b); } \
  inline Tensor& operator symbol## = (const Tensor& a, const Scalar& b) { return a.name##_(b); }
RUSHLIGHT_ARITHMETIC(+, add, b.add(a))
RUSHLIGHT_ARITHMETIC(-, sub, rsub(b, a))
RUSHLIGHT_ARITHMETIC(*, mul, b.mul(a))
RUSHLIGHT_ARITHMETIC(/, div, operand_beside(b, a).div(b))
RUSHLIGHT_ARITHMETIC(%, remainder, operand_beside(b, a).remainder(b))
RUSHLIGHT_ARITHMETIC(&, bitwise_and, b.bitwise_and(a))
RUSHLIGHT_ARITHMETIC(|, bitwise_or, b.bitwise_or(a))
RUSHLIGHT_OPERATOR(^, bitwise_xor, b.bitwise_xor(a))
RUSHLIGHT_OPERATOR(==, eq, b.eq(a))
RUSHLIGHT_OPERATOR(!=, ne, b.ne(a))
RUSHLIGHT_OPERATOR(<, lt, b.gt(a))
RUSHLIGHT_OPERATOR(<=, le, b.ge(a))
RUSHLIGHT_OPERATOR(>, gt, b.lt(a))
RUSHLIGHT_OPERATOR(>=, ge, b.le(a))
#undef RUSHLIGHT_ARITHMETIC
#undef RUSHLIGHT_OPERATOR

using Deleter = std::function<void(void*)>;

// A tensor over the caller's memory, which must last as long as it does. Then `deleter` is called, if there is one.
RUSHLIGHT_API Tensor from_blob(void* data, IntArrayRef sizes, IntArrayRef strides, const Deleter& deleter,
                               const TensorOptions& options = {});
inline Tensor from_blob(void* data, IntArrayRef sizes, const TensorOptions& options = {}) {
  return from_blob(data, sizes, {}, nullptr, options);
}
inline Tensor from_blob(void* data, IntArrayRef sizes, IntArrayRef strides, const TensorOptions& options = {}) {
  return from_blob(data, sizes, strides, nullptr, options);
}
template <class Function, class = std::enable_if_t<std::is_invocable_v<Function, void*>>>
Tensor from_blob(void* data, IntArrayRef sizes, Function deleter, const TensorOptions& options = {}) {
  return from_blob(data, sizes, {}, deleter, options);
}

// A number, or lists of them in braces, nested to any depth.
class RUSHLIGHT_API TensorData {
 public:
  TensorData() : sizes_{0} {}
  template <class T, class = std::enable_if_t<std::is_arithmetic_v<T>>>
  TensorData(T number) : numbers_{number}, type_(type_for<T>()) {}
  TensorData(std::initializer_list<TensorData> items);
  template <class T>
  TensorData(ArrayRef<T> items)
      : sizes_{int64_t(items.size())}, numbers_(items.begin(), items.end()), type_(type_for<T>()) {}
  template <class T>
  TensorData(const std::vector<T>& items) : TensorData(ArrayRef<T>(items)) {}

  Tensor to_tensor(const TensorOptions& options) const;

 private:
  template <class T>
  static std::optional<ScalarType> type_for() {
    if constexpr (std::is_integral_v<T> && sizeof(T) < sizeof(int)) return CppTypeToScalarType<T>::value;
    return std::is_integral_v<T> ? std::optional(kLong) : std::nullopt;
  }

  std::vector<int64_t> sizes_;
  std::vector<Scalar> numbers_;
  std::optional<ScalarType> type_;  // None for the default one.
};

inline Tensor tensor(const TensorData& data, const TensorOptions& options = {}) { return data.to_tensor(options); }

RUSHLIGHT_API void manual_seed(uint64_t seed);
RUSHLIGHT_API int get_num_threads();
RUSHLIGHT_API void set_num_threads(int count);

}  // namespace at

namespace torch {

using namespace at;

// clang-format off
constexpr auto kUInt8 = kByte, kInt8 = kChar, kInt16 = kShort, kInt32 = kInt, kInt64 = kLong, kFloat16 = kHalf,
               kFloat32 = kFloat, kFloat64 = kDouble, kU8 = kByte, kI8 = kChar, kI16 = kShort, kI32 = kInt, kI64 = kLong,
               kF16 = kHalf, kF32 = kFloat, kF64 = kDouble;
// clang-format on
using Dtype = ScalarType;

namespace cuda {
inline bool is_available() { return false; }
inline bool cudnn_is_available() { return false; }
inline size_t device_count() { return 0; }
// These concern every GPU that there is.
inline void manual_seed(uint64_t) {}
inline void manual_seed_all(uint64_t) {}
}  // namespace cuda

namespace mps {
inline bool is_available() { return false; }
}  // namespace mps

}  // namespace torch
