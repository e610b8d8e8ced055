#include "core/array.h"

#include "core/deferral.h"
#include "runtime/buffers.h"

namespace rushlight::core {
namespace {

// Calls `visit(stride, length)` for the dimensions that are stepped along, from the innermost, while it returns true.
template <class Visit>
bool all_in_memory_order(const Array& array, const Visit& visit) {
  std::pair<int64_t, int64_t> dims[kMaxDims];
  int count = 0;
  for (int d = 0; d < array.ndim; ++d) {
    if (array.shape()[d] > 1) dims[count++] = {array.strides()[d], array.shape()[d]};
  }
  std::sort(dims, dims + count);
  return std::all_of(dims, dims + count, [&](auto dim) { return visit(dim.first, dim.second); });
}

}  // namespace

Storage::~Storage() {
  if (holder) holder->forget(slot);
  if (!owner && data) release_buffer(data);
}

Array::~Array() { take_mirror(); }

bool Array::is_dense() const {
  int64_t filled = kind->item_size;
  return contiguous || all_in_memory_order(*this, [&](int64_t stride, int64_t length) {
           return stride == std::exchange(filled, stride * length);
         });
}

bool Array::may_overlap_itself() const {
  int64_t last = 0;
  return !contiguous && !all_in_memory_order(*this, [&](int64_t stride, int64_t length) {
    return stride > std::exchange(last, last + stride * (length - 1));
  });
}

void Array::set_mirror(Ref<Object> view) {
  const Ref<Object> old = take_mirror();
  mirror = std::move(view);
  next_mirrored = std::exchange(storage->mirrored, this);
  if (next_mirrored) next_mirrored->previous_mirrored = this;
}

Ref<Object> Array::take_mirror() {
  if (!mirror) return nullptr;
  (previous_mirrored ? previous_mirrored->next_mirrored : storage->mirrored) = next_mirrored;
  if (next_mirrored) next_mirrored->previous_mirrored = previous_mirrored;
  previous_mirrored = next_mirrored = nullptr;
  return std::move(mirror);
}

Ref<Array> array_over(Ref<Storage> storage, Kind& kind, int64_t offset, Shape shape, const int64_t* strides) {
  const int ndim = shape.size();
  if (ndim > kMaxDims) fail("A tensor can have at most ", kMaxDims, " dimensions, not ", ndim, ".");
  Ref<Array> array = host::create<Array>();
  array->storage = std::move(storage);
  array->layout.grow_to(2 * ndim);
  int64_t* const layout = array->layout.data();
  int64_t size = 1, usual = kind.item_size, reach;
  bool contiguous = true, row_major = true;
  bool overflows = __builtin_add_overflow(offset, kind.item_size, &reach);
  for (int d = ndim - 1; d >= 0; --d) {
    const int64_t length = layout[d] = shape[d], stride = layout[ndim + d] = strides ? strides[d] : usual;
    if (length < 0) fail("No tensor can have the shape ", shape, ".");
    if (stride != usual) row_major = false, contiguous &= length == 1;
    int64_t step;
    overflows |= __builtin_mul_overflow(std::max<int64_t>(length - 1, 0), stride, &step);
    overflows |= __builtin_add_overflow(reach, step, &reach);
    overflows |= __builtin_mul_overflow(usual, std::max<int64_t>(length, 1), &usual);
    overflows |= __builtin_mul_overflow(size, length, &size);
  }
  if (overflows) fail("A tensor of shape ", shape, " would overflow the storage size. Use a smaller one.");
  array->kind = &kind, array->offset = offset, array->reach = size ? reach : 0, array->size = size, array->ndim = ndim;
  array->contiguous = contiguous || size == 0, array->row_major = row_major;
  return array;
}

Ref<Array> array_like(const Array& model, Ref<Storage> storage) {
  Ref<Array> array = host::create<Array>();
  array->storage = std::move(storage), array->layout.append(model.layout);
  array->kind = model.kind, array->offset = 0, array->reach = model.reach - model.offset, array->size = model.size;
  array->ndim = model.ndim, array->contiguous = model.contiguous, array->row_major = model.row_major;
  return array;
}

Ref<Array> new_array(Kind& kind, Shape shape, const int64_t* strides) {
  Ref<Array> array = array_over(host::create<Storage>(), kind, 0, shape, strides);
  Storage& storage = *array->storage;
  storage.size = array->reach;
  if (kind.is_cpu && !(storage.data = static_cast<char*>(allocate_buffer(storage.size)))) {
    fail<OutOfMemory>("Unable to allocate an array with shape ", shape);
  }
  return array;
}

Ref<Array> view_of(const Array& whole, int64_t shift, Shape shape, const int64_t* strides) {
  Ref<Array> view = array_over(whole.storage, *whole.kind, whole.offset + shift, shape, strides);
  view->conjugated = whole.conjugated, view->negated = whole.negated;
  return view;
}

void shown_strides(const Array& array, Dims& strides) {
  strides.grow_to(array.ndim);
  uint64_t next = 1;
  for (int d = array.ndim - 1; d >= 0; --d) {
    const int64_t length = array.shape()[d], stride = array.strides()[d] / array.kind->item_size;
    strides[d] = stride == 0 && (length == 1 || array.size == 0) ? next : stride;
    next = uint64_t(strides[d]) * std::max<int64_t>(length, 1);
  }
}

Object* shape_tuple(Array& array) {
  if (!array.shape_tuple) array.shape_tuple = host::make_ints(array.shape());
  return array.shape_tuple;
}

bool broadcasts_to(Shape shape, Shape target) {
  const auto fits = [](int64_t size, int64_t wanted) { return size == 1 || size == wanted; };
  return shape.size() <= target.size() && std::equal(shape.rbegin(), shape.rend(), target.rbegin(), fits);
}

void broadcast_shapes(const char* op, std::span<const Shape> shapes, Dims& result) {
  for (Shape shape : shapes) {
    while (result.size() < shape.size()) result.push_back(1);
  }
  for (Shape shape : shapes) {
    for (size_t own = 0, d = result.size() - shape.size(); d < result.size(); ++own, ++d) {
      if (result[d] == 1) result[d] = shape[own];
      if (shape[own] == 1 || shape[own] == result[d]) continue;
      std::string listed;
      for (Shape each : shapes) listed += (listed.empty() ? "" : " and ") + describe(each);
      fail(op, ": shapes ", listed, " do not broadcast: the size ", result[d], " must match the size ", shape[own],
           " at dimension ", d, ", or one of them must be 1.");
    }
  }
}

}  // namespace rushlight::core
