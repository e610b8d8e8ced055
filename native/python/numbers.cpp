// Tensors from Python's numbers, in evenly nested lists and tuples.
#include "ops/copies.h"
#include "python/core.h"

namespace rushlight::core {

extern const int64_t kFewElements = 2048;

namespace {

bool read_sequence(Object* data, Args& items) {
  return (PyList_CheckExact(py(data)) || PyTuple_CheckExact(py(data))) && host::read_items(data, items);
}

// Calls `visit` with the innermost items while it returns true. False too if the data lacks the shape.
template <class Visit>
bool all_items(Object* data, Shape shape, const Visit& visit) {
  if (shape.empty()) return visit(data);
  Args items;
  if (!read_sequence(data, items) || int64_t(items.size()) != shape[0]) return false;
  if (shape.size() == 1) return std::ranges::all_of(items, visit);
  return std::ranges::all_of(items, [&](Object* item) { return all_items(item, shape.subspan(1), visit); });
}

// `(data, kind for bools, kind for ints, kind for floats)`
Ref<Object> from_numbers(Args args) {
  Dims shape;
  Args items = args;
  while (read_sequence(items[0], items)) {
    if (items.empty() || shape.size() == kMaxDims) return host::none;
    shape.push_back(items.size());
  }
  Sort widest = Sort::kBool;
  const auto is_real = [&](Object* item) {
    const Sort sort = PyLong_CheckExact(py(item)) ? Sort::kInt : host::sort_of(item);
    return widest = std::max(widest, sort), sort >= Sort::kBool && sort <= Sort::kFloat;
  };
  if (!all_items(args[0], shape, is_real)) return host::none;
  Kind& kind = as<Kind>(args[1 + int(widest) - int(Sort::kBool)], kind_type);
  if (!kind.is_cpu) return host::none;
  Ref<Array> array = new_array(kind, shape);
  char* next = array->data();
  const auto store = [&](Object* item) {
    if (int overflow; kind.dtype == DType::kInt64 && PyLong_CheckExact(py(item))) {
      *reinterpret_cast<int64_t*>(std::exchange(next, next + 8)) = PyLong_AsLongLongAndOverflow(py(item), &overflow);
      return !overflow;
    }
    return store_number(kind, item, false, std::exchange(next, next + kind.item_size));
  };
  if (!all_items(args[0], shape, store)) return host::none;
  return new_tensor(std::move(array), thread_state().inference);
}

}  // namespace

RUSHLIGHT_BINDINGS(module) {
  define<4>(module, "from_numbers", [](Args args) { return from_numbers(args); });
}

}  // namespace rushlight::core
