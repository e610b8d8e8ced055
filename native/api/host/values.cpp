// The C++ API as the host of the core: its objects and values, and the lock that lets one thread in at a time.
#include "api/host/values.h"

#include <charconv>
#include <cmath>
#include <map>
#include <mutex>
#include <thread>

#include "api/host/builtins.h"
#include "api/host/primitives.h"
#include "ops/arguments.h"
#include "rushlight/errors.h"

namespace rushlight::api {

constinit Class tuple_class = class_for<Tuple>(kTuple, "tuple"), dict_class = class_for<Dict>(kDict, "dict"),
                instance_class = class_for<Instance>(kInstance, "object"),
                slice_class = class_for<Tuple>(kSlice, "slice"),
                function_class = class_for<Function>(kFunction, "function"),
                kind_class = class_for<Kind>(kKind, "dtype"), primitive_class = class_for<Object>(kPrimitive, "op");

namespace {

constinit Class none_class = class_for<Object>(kNone, "NoneType"), mark_class = class_for<Object>(kOther, "object"),
                ellipsis_class = class_for<Object>(kEllipsis, "ellipsis"), bool_class = class_for<Boxed>(kBool, "bool"),
                int_class = class_for<Boxed>(kInt, "int"), float_class = class_for<Boxed>(kFloat, "float"),
                text_class = class_for<Text>(kText, "str"), tensor_class = class_for<Tensor>(kTensor, "Tensor");

template <class T>
constinit Class plain_class = class_for<T>(kOther, "object");

constinit Object none_object{1, &none_class}, ellipsis_object{1, &ellipsis_class}, in_place_object{1, &mark_class};
constinit Boxed truths[] = {{{1, &bool_class}, {0, 0, true}}, {{1, &bool_class}, {1, 1, true}}};

constexpr int kLeastShared = -8, kSharedInts = 1040;
Boxed shared_ints[kSharedInts];

// Never destroyed, since a program's own globals may outlive ours.
std::mutex& the_lock() {
  static std::mutex& lock = *new std::mutex;
  return lock;
}

using Pool = std::vector<Object*>;

// It has no destructor, so it can be used by the destructors of other threads' variables and of globals.
constinit thread_local struct {
  int depth;
  Pool* pool;
} this_thread{};
// Of the thread that holds the lock.
Pool* pool = nullptr;

struct ThreadEnd {
  ~ThreadEnd() {
    delete std::exchange(this_thread.pool, nullptr);
    delete std::exchange(this_thread_state, nullptr);
  }
};

void start() {
  for (int k = 0; k < kSharedInts; ++k)
    shared_ints[k] = {{1, &int_class}, {double(k + kLeastShared), k + kLeastShared, true}};
  in_place = &in_place_object;
  py::None = host::none, py::Ellipsis = &ellipsis_object, py::InPlace = in_place;
  start_primitives();
}

void enter() {
  if (!this_thread.pool) [[unlikely]] {
    static thread_local ThreadEnd end;
    this_thread.pool = new Pool;
  }
  the_lock().lock();
  pool = this_thread.pool;
}

std::map<Object*, Entry>& answers() {
  static auto& known = *new std::map<Object*, Entry>;
  return known;
}

Ref<Object> boxed(Class& cls, Number number) {
  Ref<Boxed> made = make<Boxed>(cls);
  made->number = number;
  return made;
}

Ref<Object> make_int(int64_t number) {
  if (uint64_t(number) - kLeastShared < kSharedInts) return shared_ints + (number - kLeastShared);
  return boxed(int_class, {double(number), number, true});
}

[[noreturn]] void refuse(Value value, const char* wanted) {
  if (value.sort() == kNone) fail<WrongType>("Expected ", wanted, ", but got none, or a Tensor that is not defined.");
  fail<WrongType>("Expected ", wanted, ", but got a value of type ", class_of(value.get()).name, ".");
}

}  // namespace

Value py::None, py::Ellipsis, py::InPlace;

Lock::Lock() {
  if (this_thread.depth++) return;
  enter();
  if (static bool has_started = false; !has_started) [[unlikely]] {
    const Scope scope;
    has_started = true, start();
  }
}

Lock::~Lock() {
  if (--this_thread.depth == 0) the_lock().unlock();
}

Unlocked::Unlocked() : depth_(std::exchange(this_thread.depth, 0)) { the_lock().unlock(); }
Unlocked::~Unlocked() { enter(), this_thread.depth = depth_; }

Scope::Scope() : first_(pool->size()) {}

Scope::~Scope() {
  while (pool->size() > first_) {
    Object* const last = pool->back();
    pool->pop_back();
    Ref<Object>::adopt(last);
  }
}

void rethrow_for_user() {
  try {
    throw;
  } catch (const Foreign& foreign) {
    std::rethrow_exception(foreign.error);
  } catch (const c10::Error&) {
    throw;
  } catch (const std::exception& error) {
    throw c10::Error(error.what());
  }
}

void answer(const char* question, Entry entry) { answers()[host::intern(question)] = entry; }

Object* Value::keep(Object* owned) {
  if (!owned) return host::none;
  return pool->push_back(owned), owned;
}

Value::Value(bool flag) : object_(truths + flag) {}
Value::Value(int number) : Value(int64_t{number}) {}
Value::Value(int64_t number)
    : object_(uint64_t(number) - kLeastShared < kSharedInts ? shared_ints + (number - kLeastShared)
                                                            : keep(make_int(number).release())) {}
Value::Value(double number) : Value(boxed(float_class, {number, 0, false})) {}

Value::Value(const char* literal) {
  static std::pair<const char*, Object*> recent[2039];
  auto& [address, found] = recent[reinterpret_cast<uintptr_t>(literal) % std::size(recent)];
  if (address != literal) found = host::intern(literal), address = literal;
  object_ = found;
}

Value::operator bool() const {
  const Type type = sort();
  if (type & kNumber) return as<Boxed>(*this).number.real != 0;
  if (type & (kTuple | kDict)) return !as<Tuple>(*this).items.empty();
  return type == kText ? !text().empty() : type == kTensor ? bool(py::on_item(*this)) : type != kNone;
}

int64_t Value::whole() const {
  return sort() & (kBool | kInt) ? as<Boxed>(*this).number.whole : (refuse(*this, "an int"), 0);
}
double Value::real() const { return sort() & kNumber ? as<Boxed>(*this).number.real : (refuse(*this, "a number"), 0); }

const std::string& Value::text() const {
  if (sort() != kText) refuse(*this, "a string");
  return as<Text>(*this).characters;
}

Tensor& Value::tensor() const {
  if (sort() != kTensor) refuse(*this, "a Tensor");
  return as<Tensor>(*this);
}

Kind& Value::kind() const {
  if (sort() != kKind && sort() != kTensor) refuse(*this, "a Tensor or a dtype");
  return sort() == kKind ? as<Kind>(*this) : tensor().kind();
}

std::span<const Value> Value::items() const {
  if (!(sort() & (kTuple | kDict | kSlice | kInstance))) refuse(*this, "a tuple or a list");
  return List(as_args(as<Tuple>(*this).items));
}

Object* Dict::find(Value key) const {
  for (size_t k = 0; k < values.size(); ++k) {
    if (items[k] == key.get() || (key.sort() != kTensor && key == items[k].get())) return values[k];
  }
  return nullptr;
}

Value py::text(std::string_view characters) {
  const Ref<Text> made = make<Text>(text_class);
  made->characters = characters;
  return made;
}

}  // namespace rushlight::api

namespace rushlight::core::host {

using namespace api;

constinit Object *none = &none_object, *hooks = &none_object;
constinit void* tensor_type = &tensor_class;

void destroy(Object* object) noexcept {
  // A long chain must not make this recurse as deeply, so what lies too deep waits here.
  constexpr int kDeepest = 64;
  static auto& postponed = *new std::vector<Object*>;
  static int depth = 0;
  if (depth >= kDeepest) return postponed.push_back(object);
  ++depth;
  class_of(object).end(object);
  while (depth == 1 && !postponed.empty()) {
    Object* const next = postponed.back();
    postponed.pop_back(), class_of(next).end(next);
  }
  --depth;
}

// clang-format off
template <> Ref<Storage> create() { return make<Storage>(plain_class<Storage>); }
template <> Ref<Array> create() { return make<Array>(plain_class<Array>); }
template <> Ref<Version> create() { return make<Version>(plain_class<Version>); }
template <> Ref<WeakTensor> create() { return make<WeakTensor>(plain_class<WeakTensor>); }
// clang-format on

Ref<Tensor> create_tensor(void*) { return make<Tensor>(tensor_class); }
Ref<Node> create_node(void* type) { return make<Node>(*static_cast<Class*>(type)); }
ThreadState* create_thread_state() { return new ThreadState{{1, &mark_class}}; }

Sort sort_of(Object* value) {
  switch (class_of(value).sort) {
      // clang-format off
    case kNone: return Sort::kNone;
    case kBool: return Sort::kBool;
    case kInt: return Sort::kInt;
    case kFloat: return Sort::kFloat;
    case kTensor: return Sort::kTensor;
    default: return Sort::kOther;
      // clang-format on
  }
}

Kind* as_kind(Object* value) { return value->type == &kind_class ? static_cast<Kind*>(value) : nullptr; }
Number read_number(Object* number) { return Value(number).real(), static_cast<Boxed*>(number)->number; }

bool read_items(Object* value, Args& items) {
  if (value->type != &tuple_class) return false;
  return items = as_args(static_cast<Tuple*>(value)->items), true;
}

bool read_ints(Object* value, Dims& ints) {
  Args items;
  if (!read_items(value, items)) return false;
  for (Object* item : items) {
    if (!(class_of(item).sort & (kBool | kInt))) return false;
    ints.push_back(static_cast<Boxed*>(item)->number.whole);
  }
  return true;
}

bool read_subscripts(Object* value, Small<Subscript, 6>& subscripts) {
  if (value->type != &tuple_class) return false;
  for (Value item : Value(value).items()) {
    if (item.sort() == kSlice) {
      const auto bound = [&](int k, int64_t absent) {
        return item.items()[k].get() == none ? absent : item.items()[k].whole();
      };
      subscripts.push_back({Subscript::kSlice, bound(0, 0), bound(1, INT64_MAX), bound(2, 1)});
    } else if (item.sort() & (kNone | kEllipsis)) {
      subscripts.push_back({item.sort() == kNone ? Subscript::kNewAxis : Subscript::kEllipsis});
    } else {
      subscripts.push_back({Subscript::kIndex, item.whole()});
    }
  }
  return true;
}

// Nothing is compiled here.
bool spell_constant(Object*, Words&) { return false; }

Ref<Object> make_bool(bool value) { return truths + value; }
Ref<Object> make_text(const char* text) { return py::text(text).get(); }

Ref<Object> make_ints(Shape ints) {
  Ref<Tuple> tuple = make<Tuple>(tuple_class);
  for (int64_t each : ints) tuple->items.push_back(api::make_int(each));
  return tuple;
}

Ref<Object> make_tuple(Args items) {
  Ref<Tuple> tuple = make<Tuple>(tuple_class);
  for (Object* item : items) tuple->items.push_back(item ? item : none);
  return tuple;
}

Ref<Object> call(Object* function, Args args) {
  const Scope scope;
  return py::call(function, List(args)).get();
}

Ref<Object> call_method(Object* name, Args args) {
  const auto found = answers().find(name);
  if (found == answers().end()) fail("The C++ API cannot answer the core's question '", text(name), "'.");
  const Scope scope;
  return found->second(List(args)).get();
}

Object* intern(const char* name) {
  static auto& known = *new std::map<std::string, Ref<Text>, std::less<>>;
  if (const auto found = known.find(name); found != known.end()) return found->second;
  const Ref<Text> made = make<Text>(text_class);
  return known[made->characters = name] = made;
}

bool is_private(const Storage& storage) { return !storage.owner; }

void run_unlocked(int64_t, void (*kernel)(const void*), const void* context) {
  if (thread_state().exclusive) return kernel(context);
  const Unlocked unlocked;
  kernel(context);
}

void let_others_run() {
  const Unlocked unlocked;
  std::this_thread::yield();
}

std::string text(Object* object) {
  const Value value = object;
  switch (value.sort()) {
    case kNone:
      return "None";
    case kBool:
      return value ? "true" : "false";
    case kInt:
      return std::to_string(value.whole());
    case kFloat: {
      char digits[32];
      return {digits, size_t(std::snprintf(digits, sizeof digits, "%.9g", value.real()))};
    }
    case kText:
      return value.text();
    case kKind:
      return std::string("torch.") + facts_of(value.kind()).name;
    case kTuple:
    case kSlice: {
      std::string listed;
      for (Value item : value.items()) listed += (listed.empty() ? "" : ", ") + shown(item.get());
      return "(" + listed + (value.items().size() == 1 ? ",)" : ")");
    }
    default:
      return class_of(object).name;
  }
}

std::string shown(Object* value) { return value->type == &text_class ? "'" + text(value) + "'" : text(value); }
const char* characters(Object* text) { return Value(text).text().c_str(); }

Ref<Object> as_int(Object* op, Object* name, Object* value) {
  if (value->type == &int_class) return value;
  if (const Tensor* tensor = as_tensor(value); tensor && tensor->array->size == 1 && !tensor->kind().differentiable) {
    return api::make_int(py::on_item(value).whole());
  }
  fail<WrongType>(text(op), ": ", text(name), " must be an int, but got ", shown(value), ".");
}

Ref<Object> as_ints(Object* op, Object* name, Object* values) {
  Args items(&values, 1);
  const bool is_tuple = read_items(values, items);
  if (is_tuple && std::ranges::all_of(items, [](Object* item) { return item->type == &int_class; })) return values;
  Small<Ref<Object>, 8> ints;
  for (Object* item : items) ints.push_back(as_int(op, name, item));
  return make_tuple(as_args(ints));
}

}  // namespace rushlight::core::host
