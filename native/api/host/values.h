// The values of the C++ API's host: numbers, text, tuples and the rest, as counted objects that the core can hold.
//
// Work with them happens inside a `Session`, which lets one thread in at a time. A `Value` holds no reference of its
// own. Whatever makes one leaves a reference with the innermost `Scope`, which lets go when it ends. So translated code
// has no destructors to run, and compiles several times faster for it.
#pragma once

#include <exception>
#include <string_view>
#include <vector>

#include "core/primitive.h"
#include "ops/dense.h"

namespace rushlight::api {

using namespace core;

// clang-format off
enum Type : unsigned {
  kOther = 0, kNone = 1, kBool = 2, kInt = 4, kFloat = 8, kText = 16, kTuple = 32, kDict = 64, kSlice = 128,
  kEllipsis = 256, kTensor = 512, kKind = 1024, kLeaf = 2048, kPrimitive = 4096, kFunction = 8192, kInstance = 16384,
};
// clang-format on
constexpr unsigned kNumber = kBool | kInt | kFloat;

// What an object's `type` points to.
struct Class : Object {
  Type sort;
  const char* name;
  void (*end)(Object* object);
};

inline const Class& class_of(const Object* object) { return *static_cast<const Class*>(object->type); }

class Value {
 public:
  Value() = default;
  // Whoever holds the object must outlive the value.
  Value(Object* object) : object_(object) {}
  template <class T, class = std::enable_if_t<std::is_base_of_v<Object, T>>>
  Value(T* object) : object_(object) {}
  template <class T>
  Value(Ref<T> owned) : object_(keep(owned.release())) {}
  Value(const void*) = delete;
  Value(bool flag);
  Value(int number);
  Value(int64_t number);
  Value(double number);
  // Literals with the same characters give the same object. Other text goes through `py::text`.
  Value(const char* literal);

  // Its truth, as in Python.
  explicit operator bool() const;
  Object* get() const { return object_; }
  Type sort() const { return class_of(object_).sort; }

  // These refuse a value of another type.
  int64_t whole() const;
  double real() const;
  const std::string& text() const;
  Tensor& tensor() const;
  Kind& kind() const;
  std::span<const Value> items() const;

 private:
  static Object* keep(Object* owned);

  Object* object_;
};

struct List : std::span<const Value> {
  List() = default;
  template <std::convertible_to<std::span<const Value>> Values>
  List(const Values& values) : span(values) {}
  List(std::initializer_list<Value> values) : span(values.begin(), values.size()) {}
  explicit List(Args args) : span(reinterpret_cast<const Value*>(args.data()), args.size()) {}

  Args args() const { return {reinterpret_cast<Object* const*>(data()), size()}; }
};

using Entry = Value (*)(List arguments);

struct Boxed : Object {
  Number number;
};

struct Text : Object {
  std::string characters;
};

// A list too, and the bounds of a slice.
struct Tuple : Object {
  Small<Ref<Object>, 6> items;
  bool is_list = false;    // Only files and saved models tell the two apart.
  bool is_shared = false;  // A constant of translated code.
};

// Its items are the keys.
struct Dict : Tuple {
  std::vector<Ref<Object>> values;

  Object* find(Value key) const;
};

// An object of a saved model's class, such as a module.
struct Instance : Dict {
  std::string class_name;
  std::vector<std::string> buffers;  // In an archive that is being written, its other tensors are parameters.
};

struct Function : Tuple {
  Entry entry;  // It gets the items before its arguments.
};

extern Class tuple_class, dict_class, instance_class, slice_class, function_class, kind_class, primitive_class;

// Ended objects are kept for the next of their type.
template <class T>
struct Spares {
#ifdef RUSHLIGHT_SANITIZED
  static constexpr int kMost = 0;
#else
  static constexpr int kMost = 512;
#endif
  static inline void* memory[kMost + 1];
  static inline int count = 0;

  static void end(Object* object) {
    static_cast<T*>(object)->~T();
    count < kMost ? void(memory[count++] = object) : operator delete(object);
  }
};

template <class T>
constexpr Class class_for(Type sort, const char* name) {
  return {{1, nullptr}, sort, name, Spares<T>::end};
}

template <class T>
Ref<T> make(Class& cls) {
  T* const made = new (Spares<T>::count ? Spares<T>::memory[--Spares<T>::count] : operator new(sizeof(T))) T;
  made->references = 1, made->type = &cls;
  return Ref<T>::adopt(made);
}

template <class T>
T& as(Value value) {
  return *static_cast<T*>(value.get());
}

class Scope {
 public:
  Scope();
  Scope(const Scope&) = delete;
  ~Scope();

 private:
  size_t first_;
};

// They nest.
class Lock {
 public:
  Lock();
  Lock(const Lock&) = delete;
  ~Lock();
};

class Unlocked {
 public:
  Unlocked();
  Unlocked(const Unlocked&) = delete;
  ~Unlocked();

 private:
  int depth_;
};

struct Session : Lock, Scope {};

// What the user's own code has thrown, on its way out through ours.
struct Foreign {
  std::exception_ptr error;
};

// Throws the exception in flight as users should see it.
[[noreturn]] void rethrow_for_user();

// Every function of the API runs its body in this.
template <class Body>
auto guarded(const Body& body) {
  try {
    const Session session;
    return body();
  } catch (...) {
    rethrow_for_user();
  }
}

// Runs the user's code, which may wait for other threads.
template <class Body>
auto outside(const Body& body) {
  try {
    const Unlocked unlocked;
    return body();
  } catch (...) {
    throw Foreign{std::current_exception()};
  }
}

// A question of the core's, by the name that `host::ask` gives it. The first argument is the object that is asked.
void answer(const char* question, Entry entry);

}  // namespace rushlight::api
