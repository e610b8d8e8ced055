// Errors whose text is built only on failure.
#pragma once

#include <new>
#include <stdexcept>
#include <string>
#include <type_traits>

#include "runtime/strided.h"

namespace rushlight {

std::string describe(Shape shape);
inline std::string describe(const std::string& text) { return text; }
template <class Number, class = std::enable_if_t<std::is_arithmetic_v<Number>>>
std::string describe(Number number) {
  return std::to_string(number);
}

class WrongType : public std::runtime_error {
  using runtime_error::runtime_error;
};

class OutOfMemory : public std::bad_alloc {
 public:
  explicit OutOfMemory(std::string message) : message_(std::move(message)) {}
  const char* what() const noexcept override { return message_.c_str(); }

 private:
  std::string message_;
};

// Throws with the parts (text, numbers and shapes) joined. Python sees RuntimeError, or IndexError for
// `std::out_of_range`, ValueError for `std::invalid_argument`, TypeError for `WrongType` and MemoryError for
// `OutOfMemory`.
template <class Error = std::runtime_error, class... Parts>
[[noreturn]] __attribute__((cold, noinline)) void fail(const Parts&... parts) {
  std::string message;
  ((message += describe(parts)), ...);
  throw Error(message);
}

}  // namespace rushlight
