#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <memory>
#include <new>
#include <span>

namespace rushlight::core {

// A vector whose first N items need no allocation. Items must bear being moved by `memcpy`.
template <class T, size_t N>
class Small {
 public:
  Small() {}
  explicit Small(size_t count) { grow_to(count); }
  explicit Small(std::span<const T> items) { append(items); }
  Small(const Small&) = delete;
  Small& operator=(const Small&) = delete;
  ~Small() {
    std::destroy_n(data_, size_);
    if (capacity_ > N) operator delete(data_);
  }

  void push_back(T item) {
    reserve(size_ + 1);
    new (data_ + size_++) T(std::move(item));
  }
  T pop_back() {
    T last = std::move(data_[--size_]);
    std::destroy_at(data_ + size_);
    return last;
  }
  void append(std::span<const T> items) {
    reserve(size_ + items.size());
    for (const T& item : items) new (data_ + size_++) T(item);
  }
  void grow_to(size_t count) {
    reserve(count);
    while (size_ < count) new (data_ + size_++) T();
  }
  void clear() {
    while (size_) pop_back();
  }

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* data() { return data_; }
  const T* data() const { return data_; }
  T* begin() { return data_; }
  const T* begin() const { return data_; }
  T* end() { return data_ + size_; }
  const T* end() const { return data_ + size_; }
  T& operator[](size_t index) { return data_[index]; }
  const T& operator[](size_t index) const { return data_[index]; }

 private:
  void reserve(size_t count) {
    if (count > capacity_) [[unlikely]]
      reallocate(std::max<size_t>(count, 2 * size_t{capacity_}));
  }

  __attribute__((noinline)) void reallocate(size_t capacity) {
    void* larger = operator new(capacity * sizeof(T));
    std::memcpy(larger, static_cast<void*>(data_), size_ * sizeof(T));
    if (capacity_ > N) operator delete(data_);
    data_ = static_cast<T*>(larger), capacity_ = capacity;
  }

  T* data_ = reinterpret_cast<T*>(local_);
  uint32_t size_ = 0, capacity_ = N;
  alignas(T) std::byte local_[N * sizeof(T)];
};

using Dims = Small<int64_t, 6>;

}  // namespace rushlight::core
