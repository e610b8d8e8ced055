// Python's syntax and built-in functions, on numbers, text, tuples and dicts.
#include "api/host/builtins.h"

#include <cmath>

#include "api/generated/definitions.h"
#include "ops/arguments.h"

namespace rushlight::api {
namespace {

using namespace translated;

bool are(unsigned types, Value a, Value b) { return a.sort() & types && b.sort() & types; }
bool are_whole(Value a, Value b) { return are(kBool | kInt, a, b); }
bool has_tensor(Value a, Value b) { return (a.sort() | b.sort()) & kTensor; }
Value on_tensors(Entry plain, Entry reflected, Value a, Value b) {
  return a.sort() == kTensor ? plain({a, b}) : reflected({b, a});
}

Value divisor(Value number) {
  if (!number) fail("A number was divided by zero.");
  return number;
}

// What does not fit in 64 bits becomes a float.
Value whole_if_it_fits(double number) {
  if (std::isnan(number)) fail("NaN cannot be converted to an int.");
  return number >= -0x1p63 && number < 0x1p63 ? Value(int64_t(number)) : Value(number);
}

bool are_equal(Value a, Value b) {
  if (are(kNumber, a, b)) return are_whole(a, b) ? a.whole() == b.whole() : a.real() == b.real();
  if (a.get() == b.get()) return true;
  if (a.sort() != b.sort()) return false;
  if (a.sort() == kText) return a.text() == b.text();
  return a.sort() & (kTuple | kSlice) && std::ranges::equal(a.items(), b.items(), are_equal);
}

bool is_less(Value a, Value b) {
  if (are(kTuple, a, b)) return std::ranges::lexicographical_compare(a.items(), b.items(), is_less);
  if (are(kText, a, b)) return a.text() < b.text();
  return are_whole(a, b) ? a.whole() < b.whole() : a.real() < b.real();
}

Tuple& changeable(Value collection) {
  if (as<Tuple>(collection).is_shared) py::absent("a constant that is changed");
  return as<Tuple>(collection);
}

size_t place_in(Value sequence, Value key) {
  const int64_t place = key.whole(), size = sequence.items().size();
  if (place < -size || place >= size) fail<std::out_of_range>("There is no item ", place, " among ", size, ".");
  return place < 0 ? place + size : place;
}

Value sliced(List items, List bounds) {
  const int64_t size = items.size(), step = bounds[2].sort() == kNone ? 1 : divisor(bounds[2]).whole();
  const int64_t low = step > 0 ? 0 : -1, high = low + size;
  const auto edge = [&](Value bound, int64_t absent) {
    return bound.sort() == kNone ? absent : std::clamp(bound.whole() + (bound.whole() < 0 ? size : 0), low, high);
  };
  const int64_t start = edge(bounds[0], step > 0 ? low : high), stop = edge(bounds[1], step > 0 ? high : low);
  const Value made = py::pack({});
  for (int64_t k = start; step > 0 ? k < stop : k > stop; k += std::clamp(step, -size - 1, size + 1)) {
    py::on_append(made, items[k]);
  }
  return made;
}

Value extreme(List values, bool largest) {
  if (values.size() == 1) values = py::each(values[0]);
  if (values.empty()) fail("There is no extreme of an empty sequence.");
  Value best = values[0];
  for (Value each : values.subspan(1)) best = (largest ? is_less(best, each) : is_less(each, best)) ? each : best;
  return best;
}

Value sorted_by(List items, List keys, bool reverse) {
  std::vector<size_t> order;
  for (size_t k = 0; k < items.size(); ++k) {
    const auto precedes = [&](size_t a, size_t b) {
      return reverse ? is_less(keys[b], keys[a]) : is_less(keys[a], keys[b]);
    };
    order.insert(std::upper_bound(order.begin(), order.end(), k, precedes), k);
  }
  const Value made = py::pack({});
  for (size_t k : order) py::on_append(made, items[k]);
  return made;
}

}  // namespace

Value operator+(Value a, Value b) {
  if (has_tensor(a, b)) return on_tensors(tensor_add, tensor_radd, a, b);
  if (are(kTuple, a, b)) return py::chain({a, b});
  if (are(kText, a, b)) return py::text(a.text() + b.text());
  int64_t sum;
  return are_whole(a, b) && !__builtin_add_overflow(a.whole(), b.whole(), &sum) ? Value(sum) : a.real() + b.real();
}

Value operator-(Value a, Value b) {
  if (has_tensor(a, b)) return on_tensors(tensor_sub, tensor_rsub, a, b);
  int64_t rest;
  return are_whole(a, b) && !__builtin_sub_overflow(a.whole(), b.whole(), &rest) ? Value(rest) : a.real() - b.real();
}

Value operator*(Value a, Value b) {
  if (has_tensor(a, b)) return on_tensors(tensor_mul, tensor_rmul, a, b);
  if (b.sort() == kTuple) std::swap(a, b);
  if (a.sort() == kTuple) {
    const Value made = py::pack({});
    for (int64_t k = 0; k < b.whole(); ++k) as<Tuple>(made).items.append(as<Tuple>(a).items);
    return made;
  }
  int64_t product;
  return are_whole(a, b) && !__builtin_mul_overflow(a.whole(), b.whole(), &product) ? Value(product)
                                                                                    : a.real() * b.real();
}

Value operator/(Value a, Value b) {
  return has_tensor(a, b) ? on_tensors(tensor_truediv, tensor_rtruediv, a, b) : a.real() / divisor(b).real();
}

Value operator%(Value a, Value b) {
  return has_tensor(a, b) ? on_tensors(tensor_mod, tensor_rmod, a, b) : a - py::floordiv(a, b) * b;
}

#define RUSHLIGHT_BITWISE(symbol, name)                                           \
  Value operator symbol(Value a, Value b) {                                       \
    if (has_tensor(a, b)) return on_tensors(tensor_##name, tensor_r##name, a, b); \
    const int64_t bits = a.whole() symbol b.whole();                              \
    return are(kBool, a, b) ? Value(bits != 0) : bits;                            \
  }
RUSHLIGHT_BITWISE(&, bit_and)
RUSHLIGHT_BITWISE(|, bit_or)
RUSHLIGHT_BITWISE(^, bit_xor)

Value operator<<(Value a, Value b) { return whole_if_it_fits(std::ldexp(a.real(), b.whole())); }
Value operator-(Value a) {
  return a.sort() == kTensor ? tensor_neg({a}) : a.sort() == kFloat ? -a.real() : Value(0) - a;
}
Value operator~(Value a) { return a.sort() == kTensor ? tensor_invert({a}) : ~a.whole(); }

// A tensor equals nothing but a tensor or a number.
Value operator==(Value a, Value b) {
  return has_tensor(a, b) && are(kTensor | kNumber, a, b) ? on_tensors(tensor_eq, tensor_eq, a, b) : are_equal(a, b);
}
Value operator!=(Value a, Value b) {
  return has_tensor(a, b) && are(kTensor | kNumber, a, b) ? on_tensors(tensor_ne, tensor_ne, a, b) : !are_equal(a, b);
}
Value operator<(Value a, Value b) { return has_tensor(a, b) ? on_tensors(tensor_lt, tensor_gt, a, b) : is_less(a, b); }
Value operator<=(Value a, Value b) {
  return has_tensor(a, b) ? on_tensors(tensor_le, tensor_ge, a, b) : is_less(a, b) || are_equal(a, b);
}
Value operator>(Value a, Value b) { return b < a; }
Value operator>=(Value a, Value b) { return b <= a; }

namespace py {

void raise(Value message) { fail(host::text(message.get())); }

Value absent(const char* where) {
  fail("This form of an op is not in the C++ API (it is defined in '", where, "'). docs/cpp.md lists what is.");
}

bool is(Value first, Value second) { return first.get() == second.get(); }
bool is_a(Value value, unsigned types) { return value.sort() & types; }

bool contains(Value collection, Value item) {
  if (collection.sort() == kText) return collection.text().find(item.text()) != std::string::npos;
  return std::ranges::any_of(collection.items(), [&](Value each) { return are_equal(each, item); });
}

List each(Value collection) {
  return (collection.sort() == kTensor ? tensor_unbind({collection}) : collection).items();
}
Value pack(List items) { return host::make_tuple(items.args()); }

Value chain(List sequences) {
  const Value made = pack({});
  for (Value sequence : sequences) {
    for (Value item : each(sequence)) on_append(made, item);
  }
  return made;
}

Value unpacked(Value sequence, Value count) {
  if (sequence.sort() != kTuple) sequence = tuple(sequence);
  if (count.sort() != kNone && len(sequence) != count) {
    fail("Expected ", count.whole(), " values, but got ", sequence.items().size(), ".");
  }
  return sequence;
}

Value at(Value whole, Value key) {
  if (whole.sort() == kTensor) return tensor_getitem({whole, key});
  if (whole.sort() & (kDict | kInstance)) {
    Object* const found = as<Dict>(whole).find(key);
    if (!found) fail<std::out_of_range>("There is nothing called ", host::shown(key.get()), ".");
    return found;
  }
  return key.sort() == kSlice ? sliced(whole.items(), key.items()) : whole.items()[place_in(whole, key)];
}

Value at_or(Value sequence, Value place, Value otherwise) {
  return place < len(sequence) ? at(sequence, place) : otherwise;
}

Value put(Value whole, Value key, Value item) {
  if (whole.sort() == kTensor) return tensor_setitem({whole, key, item});
  if (whole.sort() == kTuple && key.sort() == kSlice) {
    const List places = each(at(range({len(whole)}), key)), items = each(item);
    if (places.size() != items.size()) absent("changing the length of a list through a slice");
    for (size_t k = 0; k < items.size(); ++k) put(whole, places[k], items[k]);
    return None;
  }
  // Values may still refer to what is replaced, so the scope takes it over.
  if (whole.sort() == kTuple) return std::exchange(changeable(whole).items[place_in(whole, key)], item.get());
  if (!(whole.sort() & (kDict | kInstance))) fail<WrongType>("A ", class_of(whole.get()).name, " has no items to set.");
  Dict& dict = static_cast<Dict&>(changeable(whole));
  for (size_t k = 0; k < dict.values.size(); ++k) {
    if (are_equal(dict.items[k].get(), key)) return std::exchange(dict.values[k], item.get());
  }
  return dict.items.push_back(key.get()), dict.values.push_back(item.get()), None;
}

Value replaced(Value sequence, Value place, Value item) {
  const Value copy = tuple(sequence);
  return put(copy, place, item), copy;
}

Value floordiv(Value a, Value b) {
  if (has_tensor(a, b)) return on_tensors(tensor_floordiv, tensor_rfloordiv, a, b);
  if (!are_whole(a, b)) return std::floor((a / b).real());
  const int64_t top = a.whole(), bottom = divisor(b).whole();
  return bottom == -1 ? -a : top / bottom - (top % bottom && (top ^ bottom) < 0);
}

Value matmul(Value a, Value b) { return on_tensors(tensor_matmul, tensor_rmatmul, a, b); }

Value function(Entry entry, List captured) {
  const Ref<Function> made = make<Function>(function_class);
  made->entry = entry;
  for (Value each : captured) made->items.push_back(each.get());
  return made;
}

Value call(Value callee, List arguments) {
  if (callee.sort() == kPrimitive) {
    Primitive& primitive = as<Primitive>(callee);
    const Args args = arguments.args();
    if (primitive.family != Primitive::kPointwise) return core::call(primitive, args);
    const size_t arity = primitive.arity;
    return call_pointwise(primitive, args.first(arity),
                          args.size() > arity && args[arity] != host::none ? args[arity] : nullptr);
  }
  if (callee.sort() != kFunction) fail<WrongType>("A ", class_of(callee.get()).name, " cannot be called.");
  const Function& function = as<Function>(callee);
  return function.entry(function.items.empty() ? arguments
                                               : each(chain({pack(List(as_args(function.items))), pack(arguments)})));
}

Value apply(Value function, Value arguments) { return call(function, each(arguments)); }
Value lasting(Value value) { return ++value.get()->references, as<Tuple>(value).is_shared = true, value; }

Value len(Value value) {
  if (value.sort() == kTensor) return at(get_shape(value), 0);
  return int64_t(value.sort() == kText ? value.text().size() : value.items().size());
}

Value type_name(Value value) { return class_of(value.get()).name; }
Value bool_(Value value) { return bool(value); }

Value int_(Value value) {
  if (value.sort() == kTensor) value = on_item(value);
  return value.sort() == kFloat ? whole_if_it_fits(std::trunc(value.real())) : value.whole();
}

Value float_(Value value) {
  return value.sort() == kFloat ? value : (value.sort() == kTensor ? on_item(value) : value).real();
}
Value float32(Value value) { return double(float(value.real())); }
Value index(Value value) { return as_int("index", "an entry", value); }
Value str(Value value) { return text(host::text(value.get())); }
Value abs(Value value) { return value.sort() == kTensor ? tensor_abs({value}) : value.real() < 0 ? -value : value; }

Value pow(Value base, Value exponent) {
  if (has_tensor(base, exponent)) return on_tensors(tensor_pow, tensor_rpow, base, exponent);
  const double power = std::pow(base.real(), exponent.real());
  return are_whole(base, exponent) && exponent.whole() >= 0 ? whole_if_it_fits(power) : power;
}

Value divmod(Value first, Value second) { return pack({floordiv(first, second), first % second}); }
Value round(Value value) { return whole_if_it_fits(std::nearbyint(value.real())); }
Value floor(Value value) { return value.sort() == kFloat ? whole_if_it_fits(std::floor(value.real())) : value; }
Value ceil(Value value) { return -floor(-value); }
Value sqrt(Value value) { return std::sqrt(value.real()); }
Value isfinite(Value value) { return bool(std::isfinite(value.real())); }
Value isinf(Value value) { return bool(std::isinf(value.real())); }
Value tuple(Value collection) { return pack(each(collection)); }

// Numbers are in order, so that equal sets of them are equal tuples.
Value set(Value collection) {
  const Value made = pack({});
  for (Value item : each(collection)) {
    if (!contains(made, item)) on_append(made, item);
  }
  return made && at(made, 0).sort() & kNumber ? sorted(made) : made;
}

Value dict(Value pairs) {
  const Value made = make<Dict>(dict_class);
  for (Value pair : each(pairs)) put(made, at(pair, 0), at(pair, 1));
  return made;
}

Value slice(List bounds) {
  const Ref<Tuple> made = make<Tuple>(slice_class);
  if (bounds.size() == 1) made->items.push_back(host::none);
  for (Value bound : bounds) made->items.push_back(bound.get());
  while (made->items.size() < 3) made->items.push_back(host::none);
  return made;
}

Value range(List bounds) {
  const int64_t start = bounds.size() > 1 ? bounds[0].whole() : 0, stop = bounds[bounds.size() > 1].whole();
  const int64_t step = bounds.size() > 2 ? divisor(bounds[2]).whole() : 1;
  Dims numbers;
  for (int64_t k = start; step > 0 ? k < stop : k > stop; k += step) numbers.push_back(k);
  return host::make_ints(numbers);
}

Value zip(List collections) {
  Small<List, 8> columns;
  size_t count = collections.empty() ? 0 : SIZE_MAX;
  for (Value collection : collections) columns.push_back(each(collection));
  for (List column : columns) count = std::min(count, column.size());
  const Value made = pack({});
  for (size_t k = 0; k < count; ++k) {
    const Value row = pack({});
    for (List column : columns) on_append(row, column[k]);
    on_append(made, row);
  }
  return made;
}

Value map(List arguments) {
  const Value made = pack({});
  for (Value row : each(zip(arguments.subspan(1)))) on_append(made, apply(arguments[0], row));
  return made;
}

Value filter(Value function, Value collection) {
  const Value made = pack({});
  for (Value item : each(collection)) {
    if (function.sort() == kNone ? item : call(function, {item})) on_append(made, item);
  }
  return made;
}

Value enumerate(List arguments) {
  const Value start = arguments.size() > 1 ? arguments[1] : 0;
  return zip({range({start, start + len(arguments[0])}), arguments[0]});
}

Value reversed(Value collection) { return sliced(each(collection), {None, None, -1}); }
Value sorted(Value collection) { return sorted_with_reverse(collection, false); }
Value sorted_with_reverse(Value collection, Value reverse) {
  return sorted_by(each(collection), each(collection), bool(reverse));
}
Value sorted_with_key(Value collection, Value key) {
  return sorted_by(each(collection), each(map({key, collection})), false);
}
Value next(List arguments) { return arguments.size() > 1 ? at_or(arguments[0], 0, arguments[1]) : at(arguments[0], 0); }
Value any(Value collection) {
  return std::ranges::any_of(each(collection), [](Value item) { return bool(item); });
}
Value all(Value collection) {
  return std::ranges::all_of(each(collection), [](Value item) { return bool(item); });
}

Value sum(List arguments) {
  Value total = arguments.size() > 1 ? arguments[1] : 0;
  for (Value item : each(arguments[0])) total = total + item;
  return total;
}

Value prod(Value collection) {
  Value product = 1;
  for (Value item : each(collection)) product = product * item;
  return product;
}

Value reduce(Value function, Value collection) {
  Value total = at(collection, 0);
  for (Value item : each(collection).subspan(1)) total = call(function, {total, item});
  return total;
}

Value min(List values) { return extreme(values, false); }
Value max(List values) { return extreme(values, true); }

Value on_append(Value list, Value item) {
  if (list.sort() != kTuple) fail<WrongType>("Nothing can be appended to a ", class_of(list.get()).name, ".");
  return changeable(list).items.push_back(item.get()), None;
}

Value on_insert(Value list, Value place, Value item) {
  const size_t before = sliced(list.items(), {None, place, None}).items().size();
  on_append(list, item);
  auto& items = as<Tuple>(list).items;
  return std::rotate(items.begin() + before, items.end() - 1, items.end()), None;
}

Value on_index(Value sequence, Value item) {
  const List items = sequence.items();
  const auto found = std::ranges::find_if(items, [&](Value each) { return are_equal(each, item); });
  if (found == items.end()) fail(host::shown(item.get()), " is not in ", host::shown(sequence.get()), ".");
  return int64_t(found - items.begin());
}

Value on_count(Value sequence, Value item) {
  return int64_t(std::ranges::count_if(sequence.items(), [&](Value each) { return are_equal(each, item); }));
}

Value on_items(Value dict) {
  if (!(dict.sort() & (kDict | kInstance)))
    fail<WrongType>("Expected a dict, but got a ", class_of(dict.get()).name, ".");
  const auto& values = as<Dict>(dict).values;
  return zip({dict, pack(List(Args(reinterpret_cast<Object* const*>(values.data()), values.size())))});
}

Value on_get(List arguments) {
  return contains(arguments[0], arguments[1]) ? at(arguments[0], arguments[1])
         : arguments.size() > 2               ? arguments[2]
                                              : None;
}

// Each pair of braces takes the next value, whatever is between them.
Value on_format(List arguments) {
  std::string made;
  std::string_view rest = arguments[0].text();
  for (Value value : arguments.subspan(1)) {
    const size_t open = rest.find('{'), close = rest.find('}', open);
    if (close == rest.npos) break;
    made += rest.substr(0, open);
    made += rest.substr(open, close - open) == "{!r" ? host::shown(value.get()) : host::text(value.get());
    rest.remove_prefix(close + 1);
  }
  return text(made += rest);
}

Value on_join(Value separator, Value texts) {
  std::string made;
  for (Value part : each(texts)) made += (made.empty() ? "" : separator.text()) + part.text();
  return text(made);
}

Value on_startswith(Value text, Value start) { return text.text().starts_with(start.text()); }
Value get_getitem(Value sequence) {
  return function([](List a) { return at(a[0], a[1]); }, {sequence});
}
Value get_start(Value slice) { return at(slice, 0); }
Value get_stop(Value slice) { return at(slice, 1); }
Value get_step(Value slice) { return at(slice, 2); }

}  // namespace py
}  // namespace rushlight::api
