// Counted objects, shared with a *host*: the program that embeds the core and defines what `host.h` declares.
//
// An object starts with a count and a word that belongs to the host. So the host can hand ours out as its own, with no
// wrapper whose identity would have to be kept, and we can hold its numbers, tuples and functions as they are. The host
// makes and destroys every object, which lets its collector see all cycles, and it lets one thread in at a time.
// Letting go of an object, or making a tensor or a node, may run any of the host's code.
#pragma once

#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>

namespace rushlight::core {

struct Object {
  intptr_t references;
  void* type;
};

using Args = std::span<Object* const>;

namespace host {
// The last reference has gone. A long chain of objects must not make this recurse as deeply.
void destroy(Object* object) noexcept;
}  // namespace host

// Holds one reference, or null. T may be incomplete.
template <class T>
class Ref {
 public:
  Ref() = default;
  Ref(T* borrowed) : pointer_(borrowed) {
    if (is_counted()) ++object()->references;
  }
  Ref(const Ref& other) : Ref(other.pointer_) {}
  Ref(Ref&& other) noexcept : pointer_(other.release()) {}
  template <class Derived, class = std::enable_if_t<std::is_same_v<T, Object>, Derived>>
  Ref(Ref<Derived> other) : pointer_(reinterpret_cast<Object*>(other.release())) {}
  ~Ref() {
    if (is_counted() && --object()->references == 0) host::destroy(object());
  }

  // Takes over a reference that has been counted already.
  static Ref adopt(T* owned) {
    Ref made;
    made.pointer_ = owned;
    return made;
  }

  // The old object goes last, so that whatever its end runs finds the new one in place.
  Ref& operator=(Ref other) noexcept {
    std::swap(pointer_, other.pointer_);
    return *this;
  }

  T* get() const { return pointer_; }
  T* operator->() const { return pointer_; }
  T& operator*() const { return *pointer_; }
  operator T*() const { return pointer_; }
  T* release() { return std::exchange(pointer_, nullptr); }

 private:
  Object* object() const { return reinterpret_cast<Object*>(pointer_); }

  // The host may mark a value of its own as immortal by setting bit 31 of its count, as Python does from 3.12 on.
  __attribute__((always_inline)) bool is_counted() const {
#ifdef RUSHLIGHT_IMMORTALS
    if constexpr (std::is_same_v<T, Object>) return pointer_ && static_cast<int32_t>(object()->references) >= 0;
#endif
    return pointer_;
  }

  T* pointer_ = nullptr;
};

// For an object that is known to be a T.
template <class T>
Ref<T> downcast(Ref<Object> object) {
  return Ref<T>::adopt(static_cast<T*>(object.release()));
}

}  // namespace rushlight::core
