// What the core needs from its host. The core does the usual thing itself, and asks the host what anything else means.
#pragma once

#include <algorithm>

#include "core/object.h"
#include "core/small.h"
#include "runtime/strided.h"

namespace rushlight::core {

class Deferral;
struct Array;
struct Kind;
struct Node;
struct Plan;
struct Primitive;
struct Recipe;
struct Storage;
struct Tensor;
struct ThreadState;
struct Version;
struct WeakTensor;

enum class Sort : uint8_t { kNone, kBool, kInt, kFloat, kComplex, kOther, kTensor };

// A bool, an int or a float. `whole` holds only if `is_whole`, which an int beyond 64 bits is not.
struct Number {
  double real;
  int64_t whole;
  bool is_whole;
};

// One part of a subscript. A slice's bounds are as they were written, or the extremes where they were left out.
struct Subscript {
  enum { kIndex, kSlice, kNewAxis, kEllipsis } sort;
  int64_t start, stop, step;
};

using Words = Small<int64_t, 64>;

// The new arrays of one call.
struct Results {
  Small<Ref<Array>, 2> arrays;
  bool is_tuple = false;

  bool give(Ref<Array> array) { return arrays.push_back(std::move(array)), true; }
};

// A string as a template's argument.
template <size_t N>
struct Name {
  char text[N];
  constexpr Name(const char (&literal)[N]) { std::copy_n(literal, N, text); }
};

namespace host {

// Objects.

extern Object* none;
extern void *tensor_type, *leaf_type, *output_type;

template <class T>
Ref<T> create();
// clang-format off
template <> Ref<Storage> create();
template <> Ref<Array> create();
template <> Ref<Version> create();
template <> Ref<WeakTensor> create();
// clang-format on
Ref<Tensor> create_tensor(void* type);
Ref<Node> create_node(void* type);
// The host keeps it until this thread ends, and then resets `this_thread_state`.
ThreadState* create_thread_state();

// The host's values. A `read_` function returns false for a value of another sort.

Sort sort_of(Object* value);
Kind* as_kind(Object* value);
Number read_number(Object* number);
bool read_ints(Object* tuple, Dims& ints);
bool read_subscripts(Object* tuple, Small<Subscript, 6>& subscripts);
bool read_items(Object* tuple_or_list, Args& items);
// Appends words that no other value gives, unless the value is one that could change.
bool spell_constant(Object* value, Words& words);
Ref<Object> make_bool(bool value);
Ref<Object> make_text(const char* text);
Ref<Object> make_ints(Shape ints);
Ref<Object> make_tuple(Args items);  // Null becomes `none`.

// The host's code. What it raises comes out as a C++ exception.

Ref<Object> call(Object* function, Args args);
Ref<Object> call_method(Object* name, Args self_and_args);
Object* intern(const char* name);
// Its methods are the questions that belong to no other object. `Hooks` in `_native.pyi` lists them.
extern Object* hooks;

template <Name method, class... Arguments>
Ref<Object> ask(Object* self, const Arguments&... arguments) {
  static Object* const name = intern(method.text);
  Object* const args[] = {self, (arguments ? static_cast<Object*>(arguments) : none)...};
  return call_method(name, args);
}

// Primitives that have no native kernel for their arguments, and the host's description of a primitive.

// The primitive's own forward, on the CPU. The results are on the device of `kind`.
void run_forward(Primitive& primitive, Kind& kind, Args args, Results& results);
// Whatever else it takes: another device, widening or a refusal.
void run_on_backend(Primitive& primitive, Args args, Results& results);
void run_view(Primitive& primitive, Args args, Results& results);
void run_elementwise(const Plan& plan, Args operands, Ref<Array>& out);
void fill_plan(Primitive& primitive, Args operands, Plan& plan);
void fill_recipe(Primitive& primitive, uint64_t needs, Recipe& recipe);

// Memory.

// Whether nothing of the host's, apart from the storage and its arrays, can reach the storage's memory.
bool is_private(const Storage& storage);

// Runs a long kernel, which touches no object. Other threads may come in meanwhile, and Ctrl-C may end it.
void run_unlocked(int64_t work, void (*kernel)(const void* context), const void* context);
void let_others_run();

}  // namespace host

template <class T, size_t N>
Args as_args(const Small<Ref<T>, N>& objects) {
  return {reinterpret_cast<Object* const*>(objects.data()), objects.size()};
}

inline Tensor* as_tensor(Object* value) {
  const bool is_tensor = value->type == host::tensor_type || host::sort_of(value) == Sort::kTensor;
  return is_tensor ? reinterpret_cast<Tensor*>(value) : nullptr;
}

// Runs `kernel()`, which passes over about `work` elements.
template <class Kernel>
void run_kernel(int64_t work, const Kernel& kernel) {
  constexpr int64_t kLongKernel = 1 << 16;
  if (work < kLongKernel) return kernel();
  host::run_unlocked(work, [](const void* context) { (*static_cast<const Kernel*>(context))(); }, &kernel);
}

}  // namespace rushlight::core
