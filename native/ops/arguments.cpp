#include "ops/arguments.h"

#include "ops/registry.h"
#include "ops/views.h"

namespace rushlight::core {
namespace {

using host::as_int, host::as_ints, host::text;

Args items_of(Object* sequence) {
  Args items;
  if (!host::read_items(sequence, items)) fail<WrongType>("Expected a tuple or a list, but got ", text(sequence), ".");
  return items;
}

Object* dim_name() {
  static Object* const name = host::intern("dim");
  return name;
}

}  // namespace

IntsOf::IntsOf(Object* sequence) {
  for (Object* item : items_of(sequence)) {
    const Sort sort = host::sort_of(item);
    if (sort != Sort::kInt && sort != Sort::kBool) fail<WrongType>("Expected ints, but got ", text(sequence), ".");
    push_back(host::read_number(item).whole);
  }
}

Ref<Object> per_dim(Args args) {
  const Ref<Object> given = as_ints(args[0], args[1], args[2]);
  const int64_t dims = std::min<int64_t>(int_at(args, 3), kMaxDims), least = int_at(args, 4);
  IntsOf values(given);
  if (int64_t(values.size()) != dims && values.size() != 1) {
    fail(text(args[0]), ": ", text(args[1]), " must be one int or ", dims, " of them, but got ", text(args[2]), ".");
  }
  if (std::ranges::any_of(values, [&](int64_t each) { return each < least || each > INT32_MAX; })) {
    fail(text(args[0]), ": ", text(args[1]), " must lie between ", least, " and ", INT32_MAX, ", but got ",
         text(args[2]), ".");
  }
  if (int64_t(values.size()) == dims) return given;
  while (int64_t(values.size()) < dims) values.push_back(values[0]);
  return host::make_ints(Shape(values).first(std::max<int64_t>(dims, 0)));
}

Ref<Object> spread_ints(Args args) {
  const Args spread = items_of(args[2]);
  const bool has_keyword = args.size() > 3 && args[3] != host::none;
  if (spread.empty() != has_keyword) {
    fail<WrongType>(text(args[0]), ": give ", text(args[1]), " once, as separate ints or as one tuple.");
  }
  return as_ints(args[0], args[1], has_keyword ? args[3] : spread.size() == 1 ? Ref(spread[0]).get() : args[2]);
}

Ref<Object> check_sizes(Object* op, Object* sizes) {
  const IntsOf shape(sizes);
  int64_t count = 1;
  bool overflows = shape.size() > kMaxDims;
  for (size_t d = 0; d < shape.size(); ++d) {
    if (shape[d] < 0) {
      fail(text(op), ": the shape ", host::shown(sizes), " has the negative dimension ", shape[d],
           ". Sizes start at 0.");
    }
    overflows |= __builtin_mul_overflow(count, std::max<int64_t>(shape[d], 1), &count);
  }
  if (overflows || count >= int64_t{1} << 59) {
    fail(text(op), ": a tensor of shape ", host::shown(sizes), " would overflow the storage size. Use a smaller one.");
  }
  return sizes;
}

int64_t normalize_dim(Object* op, Object* given, int64_t ndim) {
  const Ref<Object> value = as_int(op, dim_name(), given);
  const int64_t dim = host::read_number(value).whole, rank = std::max<int64_t>(ndim, 1);
  if (dim < -rank || dim >= rank) {
    fail<std::out_of_range>(text(op), ": dimension out of range: expected one in [", -rank, ", ", rank - 1,
                            "], but got ", host::shown(value), ".");
  }
  return dim < 0 ? dim + rank : dim;
}

void normalize_dims(Object* op, Object* given, int64_t ndim, Dims& dims) {
  const Ref<Object> named = as_ints(op, dim_name(), given);
  for (Object* each : items_of(named)) dims.push_back(normalize_dim(op, each, ndim));
  for (const int64_t& dim : dims) {
    if (std::count(&dim, std::as_const(dims).end(), dim) > 1) {
      fail(text(op), ": a dimension appears more than once in ", host::shown(given), ". Name each once.");
    }
  }
}

Ref<Object> reduced_dims(Object* op, Object* given, int64_t ndim) {
  Dims dims;
  if (given != host::none) normalize_dims(op, given, ndim, dims);
  if (ndim == 0) dims.clear();
  std::ranges::sort(dims);
  for (int64_t d = dims.empty() ? 0 : ndim; d < ndim; ++d) dims.push_back(d);
  return host::make_ints(dims);
}

Ref<Object> broadcast_shape(Args args) {
  Dims all, result;
  Small<Shape, 4> shapes;
  for (Object* each : args.subspan(1)) all.append(IntsOf(each));
  const int64_t* next = all.data();
  for (Object* each : args.subspan(1))
    shapes.push_back({std::exchange(next, next + items_of(each).size()), items_of(each).size()});
  broadcast_shapes(host::characters(args[0]), shapes, result);
  return host::make_ints(result);
}

Ref<Object> dense_strides(const Array& array) {
  const Shape shape = array.shape(), given = array.strides();
  Dims stepped, strides(array.ndim);
  for (int d = 0; d < array.ndim; ++d) {
    if (given[d]) stepped.push_back(d);
  }
  std::ranges::sort(stepped, {}, [&](int64_t d) { return std::tuple(-given[d], -shape[d], d); });
  uint64_t step = 1;
  for (int d = array.ndim - 1; d >= 0; --d) {
    const int64_t next = given[d] ? stepped.pop_back() : d;
    strides[next] = std::exchange(step, step * std::max<int64_t>(shape[next], 1));
  }
  return host::make_ints(strides);
}

Ref<Object> viewable_shape(const Array& array, Args sizes) {
  if (sizes.size() == 1) host::read_items(sizes[0], sizes);
  Dims shape;
  int64_t known = 1, *open = nullptr;
  for (Object* size : sizes) {
    if (host::sort_of(size) != Sort::kInt) return host::none;
    shape.push_back(host::read_number(size).whole);
  }
  for (int64_t& length : shape) {
    if (length == -1 && !std::exchange(open, &length)) continue;
    if (length <= 0 || __builtin_mul_overflow(known, length, &known)) return host::none;
  }
  if (open) *open = array.size / known;
  const bool fits =
      array.size && !shape.empty() && shape.size() <= kMaxDims && known * (open ? *open : 1) == array.size;
  return fits && (array.contiguous || reshaped(array, shape)) ? host::make_ints(shape) : Ref(host::none);
}

bool fits_linear(const Array& input, const Array& weight, const Array* bias) {
  if (weight.kind != input.kind || weight.ndim != 2 || !input.ndim || input.shape().back() != weight.shape()[1]) {
    return false;
  }
  return !bias || (bias->kind == input.kind && same_shape(bias->shape(), weight.shape().first(1)));
}

}  // namespace rushlight::core
