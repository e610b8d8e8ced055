// Numbers, dtypes, devices, and the options of a new tensor.
#pragma once

#include <limits>
#include <string_view>

#include "rushlight/array_ref.h"

namespace c10 {

// With the numbers that saved models give them.
enum class ScalarType : int8_t { Byte, Char, Short, Int, Long, Half, Float, Double, Bool = 11, BFloat16 = 15 };
enum class MemoryFormat : int8_t { Contiguous, Preserve, ChannelsLast, ChannelsLast3d };
enum class Layout : int8_t { Strided };
enum class DeviceType : int8_t { CPU, CUDA, MPS = 13 };

// clang-format off
constexpr auto kByte = ScalarType::Byte, kChar = ScalarType::Char, kShort = ScalarType::Short, kInt = ScalarType::Int,
               kLong = ScalarType::Long, kHalf = ScalarType::Half, kFloat = ScalarType::Float,
               kDouble = ScalarType::Double, kBool = ScalarType::Bool, kBFloat16 = ScalarType::BFloat16;
// clang-format on
constexpr auto kCPU = DeviceType::CPU, kCUDA = DeviceType::CUDA, kMPS = DeviceType::MPS;
constexpr auto kStrided = Layout::Strided;

RUSHLIGHT_API const char* toString(ScalarType type);
RUSHLIGHT_API size_t elementSize(ScalarType type);
inline bool isFloatingType(ScalarType type) { return type >= kHalf && type != kBool; }
inline std::ostream& operator<<(std::ostream& out, ScalarType type) { return out << toString(type); }

template <class T>
struct CppTypeToScalarType {
  static_assert(std::is_arithmetic_v<T> && (std::is_signed_v<T> || sizeof(T) == 1), "No dtype has this type.");
  static constexpr ScalarType value = std::is_same_v<T, bool>       ? kBool
                                      : std::is_same_v<T, uint8_t>  ? kByte
                                      : std::is_floating_point_v<T> ? (sizeof(T) == 4 ? kFloat : kDouble)
                                                                    : (sizeof(T) == 1   ? kChar
                                                                       : sizeof(T) == 2 ? kShort
                                                                       : sizeof(T) == 4 ? kInt
                                                                                        : kLong);
};

// What `Tensor::dtype` gives. It differs from `ScalarType` in how it is printed.
class TypeMeta {
 public:
  explicit TypeMeta(ScalarType type) : type_(type) {}
  operator ScalarType() const { return type_; }
  ScalarType toScalarType() const { return type_; }
  size_t itemsize() const { return elementSize(type_); }
  RUSHLIGHT_API std::string_view name() const;
  friend std::ostream& operator<<(std::ostream& out, TypeMeta type) { return out << type.name(); }

 private:
  ScalarType type_;
};

inline ScalarType typeMetaToScalarType(TypeMeta type) { return type; }
inline TypeMeta scalarTypeToTypeMeta(ScalarType type) { return TypeMeta(type); }

// Any device can be named, so that programs that choose one compile. Only the CPU can be used.
class RUSHLIGHT_API Device {
 public:
  using Type = DeviceType;

  Device(DeviceType type, int index = -1) : type_(type), index_(index) {}
  Device(const std::string& name);
  DeviceType type() const { return type_; }
  int index() const { return index_; }
  bool has_index() const { return index_ >= 0; }
  bool is_cpu() const { return type_ == kCPU; }
  bool is_cuda() const { return type_ == kCUDA; }
  bool is_mps() const { return type_ == kMPS; }
  std::string str() const;
  void check_usable() const;
  bool operator==(const Device&) const = default;
  friend std::ostream& operator<<(std::ostream& out, Device device) { return out << device.str(); }

 private:
  DeviceType type_;
  int index_;
};

inline std::ostream& operator<<(std::ostream& out, DeviceType type) { return out << Device(type); }

class Scalar {
 public:
  Scalar() : Scalar(0) {}
  template <class T, class = std::enable_if_t<std::is_arithmetic_v<T>>>
  Scalar(T number) : type_(std::is_same_v<T, bool> ? kBool
                           : std::is_integral_v<T> ? kLong
                                                   : kDouble),
                     real_(number) {
    if constexpr (std::is_integral_v<T>) whole_ = number;
  }

  ScalarType type() const { return type_; }
  bool isFloatingPoint() const { return type_ == kDouble; }
  bool isBoolean() const { return type_ == kBool; }
  bool isIntegral(bool with_bool) const { return type_ == kLong || (with_bool && isBoolean()); }

  template <class T>
  T to() const {
    if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
      using Limits = std::numeric_limits<T>;
      const bool fits = isFloatingPoint() ? real_ > Limits::min() - 1.0 && real_ < double(Limits::max()) + 1
                                          : int64_t(T(whole_)) == whole_;
      TORCH_CHECK(fits, "The value ", *this, " cannot be converted to this type of integer without overflow.");
    }
    return isFloatingPoint() ? T(real_) : T(whole_);
  }
  double toDouble() const { return real_; }
  float toFloat() const { return real_; }
  int64_t toLong() const { return to<int64_t>(); }
  int toInt() const { return to<int>(); }
  bool toBool() const { return real_ != 0; }

  friend std::ostream& operator<<(std::ostream& out, const Scalar& number) {
    if (number.isBoolean()) return out << (number.whole_ ? "true" : "false");
    return number.isFloatingPoint() ? out << number.real_ : out << number.whole_;
  }

 private:
  ScalarType type_;
  double real_;
  int64_t whole_ = 0;
};

RUSHLIGHT_API TypeMeta get_default_dtype();
RUSHLIGHT_API void set_default_dtype(ScalarType type);

class TensorOptions {
 public:
  TensorOptions() = default;
  TensorOptions(ScalarType type) : dtype_(type) {}
  TensorOptions(TypeMeta type) : dtype_(type.toScalarType()) {}
  TensorOptions(Device device) : device_(device) {}
  TensorOptions(DeviceType type) : device_(type) {}
  TensorOptions(const char* device) : device_(device) {}
  TensorOptions(const std::string& device) : device_(device) {}
  TensorOptions(Layout) {}
  TensorOptions(MemoryFormat format) : format_(format) {}

  [[nodiscard]] TensorOptions dtype(std::optional<ScalarType> type) const { return with(&TensorOptions::dtype_, type); }
  [[nodiscard]] TensorOptions device(Device device) const { return with(&TensorOptions::device_, device); }
  [[nodiscard]] TensorOptions device(DeviceType type, int index) const { return device(Device(type, index)); }
  [[nodiscard]] TensorOptions device(const char* name) const { return device(Device(name)); }
  [[nodiscard]] TensorOptions requires_grad(bool wanted) const { return with(&TensorOptions::requires_grad_, wanted); }
  [[nodiscard]] TensorOptions memory_format(std::optional<MemoryFormat> format) const {
    return with(&TensorOptions::format_, format);
  }
  [[nodiscard]] TensorOptions layout(Layout) const { return *this; }
  // Without a GPU there is no copy that pinning could speed up.
  [[nodiscard]] TensorOptions pinned_memory(bool) const { return *this; }
  template <class T>
  [[nodiscard]] TensorOptions dtype() const {
    return dtype(CppTypeToScalarType<T>::value);
  }

  TypeMeta dtype() const { return dtype_ ? TypeMeta(*dtype_) : get_default_dtype(); }
  bool has_dtype() const { return dtype_.has_value(); }
  std::optional<ScalarType> dtype_opt() const { return dtype_; }
  std::optional<MemoryFormat> memory_format_opt() const { return format_; }
  Device device() const { return device_; }
  Layout layout() const { return kStrided; }
  bool requires_grad() const { return requires_grad_; }

 private:
  template <class Field, class T>
  TensorOptions with(Field field, T value) const {
    TensorOptions changed = *this;
    return changed.*field = value, changed;
  }

  std::optional<ScalarType> dtype_;
  std::optional<MemoryFormat> format_;
  Device device_ = kCPU;
  bool requires_grad_ = false;
};

inline TensorOptions dtype(ScalarType type) { return type; }
inline TensorOptions device(Device device) { return device; }
inline TensorOptions layout(Layout layout) { return layout; }
inline TensorOptions requires_grad(bool wanted = true) { return TensorOptions().requires_grad(wanted); }

}  // namespace c10

namespace caffe2 {
using c10::TypeMeta;
}
