// Sequences that are borrowed for the length of a call.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "rushlight/errors.h"

namespace c10 {

using std::make_optional, std::nullopt, std::nullopt_t, std::optional;

template <class T>
class ArrayRef {
 public:
  using value_type = T;
  using iterator = const T*;
  using const_iterator = const T*;

  constexpr ArrayRef() = default;
  constexpr ArrayRef(const T& only) : data_(&only), size_(1) {}
  template <class Size, class = std::enable_if_t<std::is_integral_v<Size>>>
  constexpr ArrayRef(const T* data, Size size) : data_(data), size_(size) {}
  template <class Pointer, class = std::enable_if_t<std::is_pointer_v<Pointer>>>
  constexpr ArrayRef(Pointer begin, Pointer end) : data_(begin), size_(end - begin) {}
  constexpr ArrayRef(const std::initializer_list<T>& items) : ArrayRef(items.begin(), items.size()) {}
  ArrayRef(const std::vector<T>& items) : ArrayRef(items.data(), items.size()) {}
  template <size_t N>
  constexpr ArrayRef(const std::array<T, N>& items) : ArrayRef(items.data(), N) {}
  template <size_t N>
  constexpr ArrayRef(const T (&items)[N]) : ArrayRef(items + 0, N) {}

  const T* data() const { return data_; }
  const T* begin() const { return data_; }
  const T* end() const { return data_ + size_; }
  size_t size() const { return size_; }
  bool empty() const { return !size_; }
  const T& operator[](size_t place) const { return data_[place]; }
  const T& at(size_t place) const { return *slice(place, 1).data_; }
  const T& front() const { return at(0); }
  const T& back() const { return at(size_ - 1); }
  ArrayRef slice(size_t first) const { return slice(first, size_ - first); }
  ArrayRef slice(size_t first, size_t count) const {
    TORCH_CHECK(first <= size_ && count <= size_ - first, "ArrayRef: there is no item ", first, " among ", size_, ".");
    return {data_ + first, count};
  }
  std::vector<T> vec() const { return std::vector<T>(begin(), end()); }
  bool equals(ArrayRef other) const { return std::equal(begin(), end(), other.begin(), other.end()); }

  friend bool operator==(ArrayRef a, ArrayRef b) { return a.equals(b); }
  friend std::ostream& operator<<(std::ostream& out, ArrayRef items) {
    for (const T& item : items) out << (&item == items.data_ ? "[" : ", ") << item;
    return out << (items.empty() ? "[]" : "]");
  }

 private:
  const T* data_ = nullptr;
  size_t size_ = 0;
};

using IntArrayRef = ArrayRef<int64_t>;

struct OptionalIntArrayRef : std::optional<IntArrayRef> {
  OptionalIntArrayRef() = default;
  OptionalIntArrayRef(std::nullopt_t) {}
  OptionalIntArrayRef(std::optional<IntArrayRef> items) : optional(items) {}
  OptionalIntArrayRef(IntArrayRef items) : optional(items) {}
  OptionalIntArrayRef(const int64_t& only) : optional(IntArrayRef(only)) {}
  OptionalIntArrayRef(const std::vector<int64_t>& items) : optional(items) {}
  OptionalIntArrayRef(const std::initializer_list<int64_t>& items) : optional(IntArrayRef(items)) {}
};

// For `for (auto i : irange(n))`.
template <class T>
struct Range {
  T first, last;

  T operator*() const { return first; }
  void operator++() { ++first; }
  bool operator!=(const Range& other) const { return first < other.first; }
  Range begin() const { return *this; }
  Range end() const { return {last, last}; }
};

template <class T>
Range<T> irange(T end) {
  return {0, end};
}

template <class Start, class T>
Range<T> irange(Start start, T end) {
  return {T(start), end};
}

}  // namespace c10
