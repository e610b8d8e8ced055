// New arrays whose elements are another's, moved about or set among zeros.
#include "ops/copies.h"
#include "ops/dense.h"
#include "ops/dtypes.h"
#include "ops/views.h"

namespace rushlight::core {
namespace {

// These kernels take several steps, between which no other thread may move the input: short ones let none in.
bool is_short(const Array& array) { return array.is_plain() && array.size > 0 && array.size <= 8 * kFewElements; }

}  // namespace

RUSHLIGHT_OP(flip) {
  const Ref<Array> input = array_at(args, 0);
  if (!input->is_plain() || !input->contiguous || input->size == 0) return false;
  Dims strides(input->strides());
  Operand reversed(*input);
  for (int64_t dim : IntsAt(args, 1)) {
    if (dim < 0 || dim >= input->ndim) return false;
    reversed.data += (input->shape()[dim] - 1) * strides[dim], strides[dim] *= -1;
  }
  reversed.strides = strides.data();
  results.give(new_array(*input->kind, input->shape()));
  copy_items(Operand(*results.arrays[0]), reversed);
  return true;
}

RUSHLIGHT_OP(roll) {
  const Ref<Array> input = array_at(args, 0);
  const int dim = dim_at(args, 1, input->ndim);
  const Number shift = host::read_number(argument(args, 2));
  if (!is_short(*input) || !shift.is_whole) return false;
  const Ref<Array> result = new_array(*input->kind, input->shape());
  Dims shape(input->shape());
  const auto move = [&](int64_t from, int64_t to, int64_t count) {
    Operand source(*input), target(*result);
    shape[dim] = count, source.shape = target.shape = shape.data();
    source.data += from * source.strides[dim], target.data += to * target.strides[dim];
    if (count) copy_items(target, source);
  };
  const int64_t length = shape[dim], wrapped = (shift.whole % length + length) % length;
  move(0, wrapped, length - wrapped), move(length - wrapped, 0, wrapped);
  return results.give(result);
}

RUSHLIGHT_OP(repeat) {
  const Ref<Array> input = array_at(args, 0);
  const Ref<Array> single = input->is_plain() && input->size ? reshaped(*input, IntsAt(args, 1)) : nullptr;
  if (!single) return false;
  const Ref<Array> result = new_array(*input->kind, IntsAt(args, 3)), repeated = reshaped(*result, IntsAt(args, 2));
  if (!repeated || !broadcasts_to(single->shape(), repeated->shape())) return false;
  if (result->size) copy_items(Operand(*repeated), Operand(*single));
  return results.give(result);
}

RUSHLIGHT_OP(triangle) {
  const Ref<Array> given = array_at(args, 0);
  if (!given->is_plain() || given->size == 0 || given->ndim < 2) return false;
  const int64_t rows = given->shape()[given->ndim - 2], columns = given->shape().back(), item = given->kind->item_size;
  const bool upper = int_at(args, 2);
  const int64_t first_edge = std::clamp(int_at(args, 1), -rows, columns) + !upper, pitch = columns * item;
  const Ref<Array> result = given->contiguous ? new_array(*given->kind, given->shape()) : contiguous_copy(*given);
  const char* const from = given->contiguous ? elements_of<char>(given) : nullptr;
  char* const to = result->data();
  run_kernel(result->size, [=, count = result->size / columns] {
    parallel_for(count, ceil_div(2 * kStreamingGrain, columns), [=](int64_t begin, int64_t end) {
      for (int64_t row = begin, place = begin % rows; row < end; ++row, place = place + 1 < rows ? place + 1 : 0) {
        const int64_t start = row * pitch, edge = std::clamp<int64_t>(first_edge + place, 0, columns) * item;
        const int64_t kept = start + (upper ? edge : 0), cleared = start + (upper ? 0 : edge);
        if (from) std::memcpy(to + kept, from + kept, upper ? pitch - edge : edge);
        std::memset(to + cleared, 0, upper ? edge : pitch - edge);
      }
    });
  });
  return results.give(result);
}

RUSHLIGHT_OP(placed) {
  static Object *const slice = host::intern("slice"), *const diagonal = host::intern("diagonal");
  static const Kernel take_slice = find_kernel("slice"), take_diagonal = find_kernel("diagonal");
  const Ref<Array> part = array_at(args, 0);
  const Kernel view = argument(args, 2) == slice ? take_slice : args[2] == diagonal ? take_diagonal : nullptr;
  if (!view || !is_short(*part)) return false;
  const Ref<Tensor> whole = new_tensor(new_array(*part->kind, IntsAt(args, 1)), false);
  Args options;
  if (!is_short(*whole->array) || !part->fits() || !host::read_items(argument(args, 3), options)) return false;
  Small<Object*, 4> viewed;
  viewed.push_back(whole), viewed.append(options);
  Results shown;
  if (!view(viewed, shown) || !broadcasts_to(part->shape(), shown.arrays[0]->shape())) return false;
  std::memset(whole->array->data(), 0, whole->array->reach);
  copy_items(Operand(*shown.arrays[0]), Operand(*part));
  return results.give(whole->array);
}

}  // namespace rushlight::core
