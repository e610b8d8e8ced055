// What options are made of.
#pragma once

#include "rushlight/functions.h"

// An option of a struct: `name()` reads it, and `name(value)` sets it and returns the struct. A default may follow.
#define TORCH_ARG(T, name)                                                              \
 public:                                                                                \
  auto name(const T& value) -> decltype(*this) { return this->name##_ = value, *this; } \
  const T& name() const noexcept { return this->name##_; }                              \
  T& name() noexcept { return this->name##_; }                                          \
                                                                                        \
 private:                                                                               \
  T name##_

namespace torch {

// One number for each of D dimensions. A single number stands for all of them.
template <size_t D, class T = int64_t>
class ExpandingArray {
 public:
  ExpandingArray(T each) { values_.fill(each); }
  ExpandingArray(const std::array<T, D>& values) : values_(values) {}
  ExpandingArray(std::initializer_list<T> values) : ExpandingArray(ArrayRef<T>(values)) {}
  ExpandingArray(const std::vector<T>& values) : ExpandingArray(ArrayRef<T>(values)) {}
  ExpandingArray(ArrayRef<T> values) {
    TORCH_CHECK(values.size() == D, "Expected ", D, " values, but got ", values.size(), ".");
    std::copy_n(values.begin(), D, values_.begin());
  }

  const std::array<T, D>& operator*() const { return values_; }
  std::array<T, D>& operator*() { return values_; }
  const std::array<T, D>* operator->() const { return &values_; }
  operator ArrayRef<T>() const { return values_; }
  size_t size() const { return D; }
  bool operator==(const ExpandingArray&) const = default;
  friend std::ostream& operator<<(std::ostream& out, const ExpandingArray& array) {
    return D == 1 ? out << array.values_[0] : out << ArrayRef<T>(array.values_);
  }

 private:
  std::array<T, D> values_;
};

// A choice among ways of doing something, by the name that Python gives it. Whatever takes one refuses those it lacks.
struct Choice {
  std::string_view name;

  bool operator==(const Choice&) const = default;
};

// clang-format off
constexpr Choice kNone{"none"}, kMean{"mean"}, kSum{"sum"}, kBatchMean{"batchmean"},
    kZeros{"zeros"}, kConstant{"constant"}, kReflect{"reflect"}, kReplicate{"replicate"}, kCircular{"circular"},
    kSame{"same"}, kValid{"valid"}, kFanIn{"fan_in"}, kFanOut{"fan_out"},
    kNearest{"nearest"}, kNearestExact{"nearest-exact"}, kLinear{"linear"}, kBilinear{"bilinear"}, kBicubic{"bicubic"},
    kTrilinear{"trilinear"}, kArea{"area"},
    kConv1D{"conv"}, kConv2D{"conv"}, kConv3D{"conv"}, kConvTranspose1D{"conv"}, kConvTranspose2D{"conv"},
    kConvTranspose3D{"conv"}, kSigmoid{"sigmoid"}, kTanh{"tanh"}, kReLU{"relu"}, kLeakyReLU{"leaky_relu"}, kGELU{"gelu"};
// clang-format on

}  // namespace torch
