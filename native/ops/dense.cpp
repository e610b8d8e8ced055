#include "ops/dense.h"

#include "ops/copies.h"

namespace rushlight::core {
namespace {

template <class T>
void negate(const Array& array) {
  for (T& each : std::span(elements_of<T>(&array), array.size)) each = -each;
}

// A view whose dimensions after the first are rotated, so that the one at `second` comes second.
Ref<Array> rotated(const Array& array, int second) {
  Dims shape(array.shape()), strides(array.strides());
  for (Dims* each : {&shape, &strides}) std::rotate(each->begin() + 1, each->begin() + second, each->end());
  return view_of(array, 0, shape, strides.data());
}

Ref<Array> copy_as(const Array& array, DType dtype) {
  if (array.kind->dtype != dtype && !(dtype == DType::kFloat32 && is_computed_in_float(*array.kind))) {
    fail<WrongType>("An operand of shape ", array.shape(), " has the wrong dtype. Convert it with `.to`.");
  }
  Ref<Array> copy = new_array(kind_on_cpu(dtype), array.shape());
  elements_of<char>(&array);
  convert(*copy, array);
  if (!array.negated) return copy;
  if (dtype != DType::kFloat32 && dtype != DType::kFloat64 && dtype != DType::kInt64) {
    fail("An operand has a pending negation. Call `.resolve_neg()` first.");
  }
  (dtype == DType::kFloat32 ? negate<float> : dtype == DType::kFloat64 ? negate<double> : negate<uint64_t>)(*copy);
  return copy;
}

}  // namespace

Kind& kind_on_cpu(DType dtype) {
  static Kind* kinds[int(DType::kComplex128) + 1];
  Kind*& kind = kinds[int(dtype)];
  if (!kind) kind = host::as_kind(host::ask<"numbered_kind">(host::hooks, host::make_ints(sizes({int(dtype)}))));
  return *kind;
}

Ref<Array> readable(Ref<Array> array, DType dtype) {
  return array->kind->dtype == dtype && array->is_plain() && array->is_aligned() ? array : copy_as(*array, dtype);
}

Ref<Array> dense(Ref<Array> array, DType dtype) {
  return array->contiguous ? readable(std::move(array), dtype) : copy_as(*array, dtype);
}

Ref<Array> floats_at(Args args, size_t place, Shape shape, const char* op, const char* name) {
  Ref<Array> array = array_at(args, place);
  check_shape(*array, shape, op, name);
  return dense(std::move(array));
}

Ref<Array> optional_floats_at(Args args, size_t place, Shape shape, const char* op, const char* name) {
  return argument(args, place) == host::none ? nullptr : floats_at(args, place, shape, op, name);
}

double real_at(Args args, size_t place) {
  return host::sort_of(argument(args, place)) == Sort::kFloat ? host::read_number(args[place]).real
                                                              : int_at(args, place);
}

int64_t product_of(Shape shape) {
  uint64_t product = 1;
  for (int64_t length : shape) product *= length;
  return product;
}

void check_shape(const Array& array, Shape expected, const char* op, const char* name) {
  if (!same_shape(array.shape(), expected)) {
    fail(op, ": ", name, " has shape ", array.shape(), ", but must have ", expected);
  }
}

Ref<Array> narrowed(Ref<Array> result, Kind& kind) {
  if (result->kind == &kind) return result;
  Dims strides(result->strides());
  for (int64_t& stride : strides) stride = stride / result->kind->item_size * kind.item_size;
  Ref<Array> narrow = new_array(kind, result->shape(), strides.data());
  convert(*narrow, *result);
  return narrow;
}

bool is_channels_last(const Array& array) {
  if ((array.ndim != 4 && array.ndim != 5) || !array.size) return false;
  Dims strides;
  shown_strides(array, strides);
  int64_t extent = strides[1] * array.shape()[1];
  for (int d = array.ndim - 1; d > 1; --d) {
    if (extent <= 0 || extent > strides[d]) return false;
    extent = strides[d] * array.shape()[d];
  }
  // With one element in each image, the strides fit both formats.
  return strides[1] < extent && extent <= strides[0];
}

Ref<Array> with_channels_last(const Array& array) { return rotated(array, 2); }
Ref<Array> with_channels_second(const Array& array) { return rotated(array, array.ndim - 1); }

}  // namespace rushlight::core
