// Checks of the arguments that most ops share: ints, sizes and dimensions. The first argument of each names the op.
#include "ops/views.h"
#include "python/shortcuts.h"

namespace rushlight::core {
namespace {

std::string text(Object* value) { return nb::str(nb::handle(py(value))).c_str(); }

Ref<Object> as_int(Object* op, Object* name, Object* value) {
  if (PyLong_CheckExact(py(value))) return value;
  if (!PyBool_Check(py(value))) {
    if (PyObject* index = unless_ended([=] { return PyNumber_Index(py(value)); })) return checked(index);
    if (!PyErr_ExceptionMatches(PyExc_TypeError)) throw nb::python_error();
    PyErr_Clear();
  }
  fail<WrongType>(text(op), ": ", text(name), " must be an int, but got ", repr(value), " of type ", type_name(value),
                  ".");
}

Ref<Object> as_ints(Object* op, Object* name, Object* values) {
  Args items(&values, 1);
  host::read_items(values, items);
  const auto is_int = [](Object* item) { return PyLong_CheckExact(py(item)); };
  if (PyTuple_CheckExact(py(values)) && std::ranges::all_of(items, is_int)) return values;
  Small<Ref<Object>, 8> ints;
  for (Object* item : items) ints.push_back(item);
  for (Ref<Object>& each : ints) each = as_int(op, name, each);
  return host::make_tuple(as_args(ints));
}

Args items_of(Object* sequence) {
  Args items;
  if (!host::read_items(sequence, items))
    fail<WrongType>("Expected a tuple or a list, but got ", type_name(sequence), ".");
  return items;
}

// Ints beyond 64 bits become the extremes.
struct Ints : Dims {
  explicit Ints(Object* sequence) {
    for (Object* item : items_of(sequence)) {
      if (!PyLong_Check(py(item))) fail<WrongType>("Expected ints, but got ", type_name(item), ".");
      int overflow;
      const int64_t value = PyLong_AsLongLongAndOverflow(py(item), &overflow);
      push_back(overflow ? overflow * INT64_MAX : value);
    }
  }
};

// `per_dim(op, name, value, dims, least)`: an option that is given once for all spatial dimensions, or once for each.
// Kernels multiply these by sizes, in 64 bits.
Ref<Object> per_dim(Args args) {
  const Ref<Object> given = as_ints(args[0], args[1], args[2]);
  const int64_t dims = std::min<int64_t>(read_int(args[3]), kMaxDims), least = read_int(args[4]);
  Ints values(given);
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
  const Ints shape(sizes);
  int64_t count = 1;
  bool overflows = shape.size() > kMaxDims;
  for (size_t d = 0; d < shape.size(); ++d) {
    if (shape[d] < 0) {
      fail(text(op), ": the shape ", repr(sizes), " has the negative dimension ", shape[d], ". Sizes start at 0.");
    }
    overflows |= __builtin_mul_overflow(count, std::max<int64_t>(shape[d], 1), &count);
  }
  if (overflows || count >= int64_t{1} << 59) {
    fail(text(op), ": a tensor of shape ", repr(sizes), " would overflow the storage size. Use a smaller one.");
  }
  return sizes;
}

Object* dim_name() {
  static Object* const name = host::intern("dim");
  return name;
}

// A 0-d tensor has the dimensions 0 and -1, both given back as 0.
int64_t normalize_dim(Object* op, Object* given, int64_t ndim) {
  const Ref<Object> value = as_int(op, dim_name(), given);
  int overflow;
  const int64_t dim = PyLong_AsLongLongAndOverflow(py(value), &overflow), rank = std::max<int64_t>(ndim, 1);
  if (overflow || dim < -rank || dim >= rank) {
    fail<std::out_of_range>(text(op), ": dimension out of range: expected one in [", -rank, ", ", rank - 1,
                            "], but got ", repr(value), ".");
  }
  return dim < 0 ? dim + rank : dim;
}

void normalize_dims(Object* op, Object* given, int64_t ndim, Dims& dims) {
  const Ref<Object> named = as_ints(op, dim_name(), given);
  for (Object* each : items_of(named)) dims.push_back(normalize_dim(op, each, ndim));
  for (const int64_t& dim : dims) {
    if (std::count(&dim, std::as_const(dims).end(), dim) > 1) {
      fail(text(op), ": a dimension appears more than once in ", repr(given), ". Name each once.");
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
  for (Object* each : args.subspan(1)) all.append(Ints(each));
  const int64_t* next = all.data();
  for (Object* each : args.subspan(1))
    shapes.push_back({std::exchange(next, next + items_of(each).size()), items_of(each).size()});
  const char* const op = PyUnicode_AsUTF8(py(args[0]));
  if (!op) throw nb::python_error();
  broadcast_shapes(op, shapes, result);
  return host::make_ints(result);
}

const Array& array_of(Object* tensor) {
  if (thread_state().tracing) fail("A rule that is being traced cannot look at a shape.");
  return *tensor_of(tensor).array;
}

// `dense_strides_like` of `_memory/layout.py`, for a tensor.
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

}  // namespace

// `viewable_shape(tensor, sizes)`: the shape that `view(*sizes)` asks for, if it plainly can be had. Otherwise None.
Ref<Object> viewable_shape(const Array& array, Args sizes) {
  if (sizes.size() == 1) host::read_items(sizes[0], sizes);
  Dims shape;
  int64_t known = 1, *open = nullptr;
  for (Object* size : sizes) {
    int overflow = 1;
    if (PyLong_CheckExact(py(size))) shape.push_back(PyLong_AsLongLongAndOverflow(py(size), &overflow));
    if (overflow) return host::none;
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

RUSHLIGHT_BINDINGS(module) {
  define<1>(module, "dense_strides", [](Args args) { return dense_strides(*Ref(tensor_of(args[0]).array)); });
  define<3>(module, "as_int", [](Args args) { return as_int(args[0], args[1], args[2]); });
  define<3>(module, "as_ints", [](Args args) { return as_ints(args[0], args[1], args[2]); });
  define<5>(module, "per_dim", [](Args args) { return per_dim(args); });
  define<3, 4>(module, "spread_ints", [](Args args) { return spread_ints(args); });
  define<2>(module, "check_sizes", [](Args args) { return check_sizes(args[0], args[1]); });
  define<3>(module, "normalize_dim",
            [](Args args) { return make_int(normalize_dim(args[0], args[1], read_int(args[2]))); });
  define<3>(module, "normalize_dims", [](Args args) {
    Dims dims;
    return normalize_dims(args[0], args[1], read_int(args[2]), dims), host::make_ints(dims);
  });
  define<3>(module, "reduced_dims", [](Args args) { return reduced_dims(args[0], args[1], read_int(args[2])); });
  define<1, SIZE_MAX>(module, "broadcast_shape", [](Args args) { return broadcast_shape(args); });
  define<2>(module, "broadcasts_to",
            [](Args args) { return host::make_bool(broadcasts_to(Ints(args[0]), Ints(args[1]))); });
  define<2>(module, "viewable_shape", [](Args args) { return viewable_shape(array_of(args[0]), items_of(args[1])); });
  define<2>(module, "can_view", [](Args args) { return host::make_bool(reshaped(array_of(args[0]), Ints(args[1]))); });
}

}  // namespace rushlight::core
