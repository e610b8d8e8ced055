// A cache of freed buffers. Fresh pages from the system cost more than most kernels, and a training step asks for the
// same sizes again and again. Every buffer is aligned to 64 bytes. Any thread may call any of these.
#pragma once

#include <cstddef>
#include <cstdint>
#include <new>

namespace rushlight {

// These return null when memory has run out.
void* allocate_buffer(size_t bytes);
void* allocate_zeroed_buffer(size_t bytes);
void* resize_buffer(void* buffer, size_t bytes);

void release_buffer(void* buffer);
void empty_cache();
size_t cached_bytes();

// Uninitialised working memory for the length of a scope. A small one lives on the stack.
template <class T>
class Scratch {
 public:
  explicit Scratch(int64_t count) {
    size_t bytes;
    if (__builtin_mul_overflow(count, sizeof(T), &bytes)) throw std::bad_alloc();
    data_ = bytes <= sizeof local_ ? local_ : allocate_buffer(bytes);
    if (!data_) throw std::bad_alloc();
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    if (data_ != local_) release_buffer(data_);
  }

  T* data() const { return static_cast<T*>(data_); }
  T& operator[](int64_t index) const { return data()[index]; }

 private:
#ifdef RUSHLIGHT_SANITIZED
  alignas(64) std::byte local_[1];  // Room to spare would hide an overrun.
#else
  alignas(64) std::byte local_[2048];
#endif
  void* data_;
};

}  // namespace rushlight
