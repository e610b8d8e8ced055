// The one exception that the API throws, and the macros with which programs throw it too.
#pragma once

#include <exception>
#include <sstream>
#include <string>

#if !defined(_WIN32)
#define RUSHLIGHT_API __attribute__((visibility("default")))
#elif defined(RUSHLIGHT_EXPORTS)
#define RUSHLIGHT_API __declspec(dllexport)
#else
#define RUSHLIGHT_API __declspec(dllimport)
#endif

namespace c10 {

class RUSHLIGHT_API Error : public std::exception {
 public:
  explicit Error(std::string message) : message_(std::move(message)) {}
  const char* what() const noexcept override { return message_.c_str(); }
  const char* what_without_backtrace() const noexcept { return what(); }
  const std::string& msg() const { return message_; }

 private:
  std::string message_;
};

template <class... Parts>
std::string str(const Parts&... parts) {
  std::ostringstream text;
  ((text << parts), ...);
  return text.str();
}

}  // namespace c10

namespace rushlight {

template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  throw c10::Error(c10::str(parts...));
}

// `check` is the text of the condition, which is the message if there is no other.
template <class... Parts>
[[noreturn]] void refuse_check(const char* check, const Parts&... parts) {
  sizeof...(parts) ? refuse(parts...) : refuse("Expected ", check, " to be true, but got false.");
}

}  // namespace rushlight

#define TORCH_CHECK(condition, ...) \
  ((condition) ? void() : ::rushlight::refuse_check(#condition __VA_OPT__(, ) __VA_ARGS__))
#define TORCH_INTERNAL_ASSERT TORCH_CHECK
#define AT_ASSERT TORCH_CHECK
#define AT_ERROR(...) ::rushlight::refuse(__VA_ARGS__)
