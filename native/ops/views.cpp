// Views only work out shapes and strides, so these kernels serve every device.
#include "ops/views.h"

#include "ops/registry.h"

namespace rushlight::core {
namespace {

// A view's dimensions as they are being put together.
struct Layout {
  Dims shape, strides;
  int64_t shift = 0;

  Layout() = default;
  explicit Layout(const Array& array) : shape(array.shape()), strides(array.strides()) {}

  void add(int64_t length, int64_t stride) { shape.push_back(length), strides.push_back(stride); }
  void add_from(const Array& array, int dim) { add(array.shape()[dim], array.strides()[dim]); }
  Ref<Array> over(const Array& whole) const { return view_of(whole, shift, shape, strides.data()); }
};

bool in_shape(Args args, Results& results) {
  Ref<Array> view = reshaped(*array_at(args, 0), IntsAt(args, 1));
  return view && results.give(std::move(view));
}

bool subscripted(Args args, Results& results) {
  const Ref<Array> input = array_at(args, 0);
  Small<Subscript, 6> key;
  if (!host::read_subscripts(argument(args, 1), key)) return false;
  int spare = input->ndim, dim = 0;
  for (const Subscript& part : key) spare -= part.sort == Subscript::kIndex || part.sort == Subscript::kSlice;
  if (spare < 0) return false;
  Layout view;
  for (const Subscript& part : key) {
    if (part.sort == Subscript::kEllipsis) {
      for (; spare > 0; --spare) view.add_from(*input, dim++);
    } else if (part.sort == Subscript::kNewAxis) {
      view.add(1, dim < input->ndim ? input->shape()[dim] * input->strides()[dim] : input->kind->item_size);
    } else {
      const int64_t length = input->shape()[dim], stride = input->strides()[dim++];
      const auto from_front = [=](int64_t at) { return at < 0 ? at + length : at; };
      if (part.sort == Subscript::kIndex) {
        if (part.start < -length || part.start >= length) return false;
        view.shift += from_front(part.start) * stride;
        continue;
      }
      if (part.step <= 0) return false;
      const int64_t start = std::clamp<int64_t>(from_front(part.start), 0, length);
      const int64_t stop = std::clamp(from_front(part.stop), start, length);
      int64_t step;
      if (__builtin_mul_overflow(stride, part.step, &step)) step = stride;  // It is never taken.
      view.shift += start * stride;
      view.add(stop > start ? (stop - start - 1) / part.step + 1 : 0, step);
    }
  }
  while (dim < input->ndim) view.add_from(*input, dim++);
  return results.give(view.over(*input));
}

Ref<Array> same_view(Args args) {
  const Ref<Array> input = array_at(args, 0);
  return view_of(*input, 0, input->shape(), input->strides().data());
}

}  // namespace

Ref<Array> reshaped(const Array& array, Shape shape) {
  int64_t size = 1;
  for (int64_t length : shape) {
    if (length < 0 || __builtin_mul_overflow(size, length, &size)) return nullptr;
  }
  if (size != array.size) return nullptr;
  if (same_shape(shape, array.shape())) return view_of(array, 0, shape, array.strides().data());
  if (array.contiguous) return view_of(array, 0, shape, nullptr);

  // From the innermost on, the old dimensions form runs of evenly spaced elements. No new one may span two runs.
  Dims strides(shape.size());
  int old = array.ndim - 1;
  int64_t left_in_run = 1, stride = array.strides()[old];
  for (int d = shape.size() - 1; d >= 0; stride *= shape[d], left_in_run /= shape[d--]) {
    if (left_in_run == 1 && shape[d] > 1) {
      while (array.shape()[old] == 1) --old;
      stride = array.strides()[old];
      while (old >= 0 && (array.shape()[old] == 1 || array.strides()[old] == left_in_run * stride)) {
        left_in_run *= array.shape()[old--];
      }
    }
    if (left_in_run % shape[d]) return nullptr;
    strides[d] = stride;
  }
  return view_of(array, 0, shape, strides.data());
}

RUSHLIGHT_OP(view) { return in_shape(args, results); }
RUSHLIGHT_OP(squeeze) { return in_shape(args, results); }
RUSHLIGHT_OP(unsqueeze) { return in_shape(args, results); }
RUSHLIGHT_OP(slice) { return subscripted(args, results); }
RUSHLIGHT_OP(select) { return subscripted(args, results); }
RUSHLIGHT_OP(alias) { return results.give(same_view(args)); }
RUSHLIGHT_OP(detach) { return results.give(same_view(args)); }

RUSHLIGHT_OP(conj) {
  results.give(same_view(args));
  results.arrays[0]->conjugated ^= true;
  return true;
}

RUSHLIGHT_OP(neg_view) {
  results.give(same_view(args));
  results.arrays[0]->negated ^= true;
  return true;
}

RUSHLIGHT_OP(transpose) {
  const Ref<Array> input = array_at(args, 0);
  const int first = dim_at(args, 1, input->ndim), second = dim_at(args, 2, input->ndim);
  Layout view(*input);
  std::swap(view.shape[first], view.shape[second]), std::swap(view.strides[first], view.strides[second]);
  return results.give(view.over(*input));
}

RUSHLIGHT_OP(permute) {
  const Ref<Array> input = array_at(args, 0);
  Layout view;
  uint64_t seen = 0;
  for (int64_t dim : IntsAt(args, 1)) {
    if (dim < 0 || dim >= input->ndim || seen >> dim & 1) return false;
    view.add_from(*input, dim), seen |= uint64_t{1} << dim;
  }
  return int(view.shape.size()) == input->ndim && results.give(view.over(*input));
}

RUSHLIGHT_OP(expand) {
  const Ref<Array> input = array_at(args, 0);
  const IntsAt shape(args, 1);
  if (!broadcasts_to(input->shape(), shape)) fail("expand: cannot expand ", input->shape(), " to ", Shape(shape), ".");
  Dims strides(shape.size());
  for (int own = 0, d = shape.size() - input->ndim; own < input->ndim; ++own, ++d) {
    if (input->shape()[own] == shape[d]) strides[d] = input->strides()[own];
  }
  return results.give(view_of(*input, 0, shape, strides.data()));
}

RUSHLIGHT_OP(diagonal) {
  const Ref<Array> input = array_at(args, 0);
  const int first = dim_at(args, 2, input->ndim), second = dim_at(args, 3, input->ndim);
  const int64_t rows = input->shape()[first], columns = input->shape()[second], offset = int_at(args, 1);
  if (first == second || offset <= -rows || offset >= columns) return false;
  const int64_t row = std::max<int64_t>(-offset, 0), column = std::max<int64_t>(offset, 0);
  Layout view;
  for (int d = 0; d < input->ndim; ++d) {
    if (d != first && d != second) view.add_from(*input, d);
  }
  view.add(std::min(rows - row, columns - column), input->strides()[first] + input->strides()[second]);
  view.shift = row * input->strides()[first] + column * input->strides()[second];
  return results.give(view.over(*input));
}

RUSHLIGHT_OP(unfold) {
  const Ref<Array> input = array_at(args, 0);
  const int dim = dim_at(args, 1, input->ndim);
  const int64_t length = input->shape()[dim], size = int_at(args, 2), step = int_at(args, 3);
  Layout view(*input);
  if (size < 0 || size > length || step <= 0) return false;
  if (__builtin_mul_overflow(view.strides[dim], step, &view.strides[dim])) return false;
  view.shape[dim] = (length - size) / step + 1;
  view.add(size, input->strides()[dim]);
  return results.give(view.over(*input));
}

RUSHLIGHT_OP(as_strided) {
  const Ref<Array> input = array_at(args, 0);
  const IntsAt shape(args, 1);
  const StridesAt strides(args, 2, shape.size(), *input->kind);
  Dims shown;
  shown_strides(*input, shown);
  int64_t shift;
  if (!same_shape(shown, IntsAt(args, 4)) || __builtin_mul_overflow(int_at(args, 3), input->kind->item_size, &shift) ||
      shift < -input->offset || shift > input->storage->size) {
    return false;
  }
  Ref<Array> view = view_of(*input, shift, shape, strides.in_bytes());
  return view->size && view->fits() && results.give(std::move(view));
}

RUSHLIGHT_OP(split) {
  const Ref<Array> input = array_at(args, 0);
  const int dim = dim_at(args, 1, input->ndim);
  Layout piece(*input);
  int64_t left = piece.shape[dim];
  for (int64_t length : IntsAt(args, 2)) {
    if (length < 0 || (left -= length) < 0) fail("split: the sizes do not fit the shape ", input->shape(), ".");
    piece.shape[dim] = length;
    results.give(piece.over(*input));
    piece.shift += length * piece.strides[dim];
  }
  return results.is_tuple = true;
}

RUSHLIGHT_OP(unbind) {
  const Ref<Array> input = array_at(args, 0);
  const int dim = dim_at(args, 1, input->ndim);
  Layout entry;
  for (int d = 0; d < input->ndim; ++d) {
    if (d != dim) entry.add_from(*input, d);
  }
  for (int64_t index = 0; index < input->shape()[dim]; ++index, entry.shift += input->strides()[dim]) {
    results.give(entry.over(*input));
  }
  return results.is_tuple = true;
}

}  // namespace rushlight::core
