#include "ops/copies.h"

#include <complex>

#include "kernels/elementwise/copy.h"
#include "ops/dense.h"
#include "ops/dtypes.h"
#include "ops/elementwise.h"
#include "ops/registry.h"
#include "runtime/buffers.h"

namespace rushlight::core {
namespace {

bool is_half(const Kind& kind) { return kind.dtype == DType::kFloat16 || kind.dtype == DType::kBFloat16; }

void copy_disjoint(const Operand& target, const Operand& source) {
  Loop<2> loop;
  fill_loop(loop, target, {&source, 1});
  if (const int64_t size = loop.size()) run_kernel(size, [&] { copy_strided(loop, target.item_size); });
}

// A fresh array's memory may have gaps, which stay as they are.
bool fill(const Array& array, Object* number) {
  alignas(16) char element[16];
  if (!store_number(*array.kind, number, false, element)) return false;
  if (array.size == 1) return std::memcpy(array.data(), element, array.kind->item_size);
  copy_disjoint(Operand(array), Operand(element, array.kind->item_size));
  return true;
}

bool copied(Args args, Results& results) {
  Ref<Array> input = array_at(args, 0);
  Kind& kind = kind_at(args, 1);
  if (!input->is_plain()) return false;
  const bool pairs = kind.is_complex && !kind.is_narrow && !input->kind->is_complex;
  Kind& part = pairs ? kind_on_cpu(kind.item_size == 8 ? DType::kFloat32 : DType::kFloat64) : kind;
  if (!can_convert(part, *input->kind) || (pairs && input->size > kFewElements)) return false;
  const Ref<Array> result = new_array(kind, input->shape(), StridesAt(args, 2, input->ndim, kind).in_bytes());
  if (pairs) std::memset(result->data(), 0, result->reach);
  convert(pairs ? *array_over(result->storage, part, 0, result->shape(), result->strides().data()) : *result, *input);
  return results.give(result);
}

// Joins the arguments from the second on, along an old dimension or a new one.
bool joined(Args args, Results& results, bool adds_dim) {
  Small<Ref<Array>, 8> parts;
  for (size_t place = 1; place < args.size(); ++place) parts.push_back(array_at(args, place));
  const Ref<Array> first = array_at(args, 1);
  const int dim = dim_at(args, 0, first->ndim + adds_dim);
  Dims shape(first->shape().first(dim));
  shape.push_back(0), shape.append(first->shape().subspan(dim + !adds_dim));
  for (const Array* part : parts) {
    if (!part->is_plain() || part->kind != first->kind || part->ndim != first->ndim) return false;
    for (int d = 0; d < part->ndim; ++d) {
      if (part->shape()[d] != first->shape()[d] && (adds_dim || d != dim)) return false;
    }
    if (__builtin_add_overflow(shape[dim], adds_dim ? 1 : part->shape()[dim], &shape[dim])) return false;
  }
  const Ref<Array> whole = new_array(*first->kind, shape);
  Dims strides(whole->strides().first(dim + !adds_dim));
  strides.append(whole->strides().subspan(dim + 1));
  char* place = whole->data();
  // A short part in a few runs, as a growing cache has one for each head, is not worth planning a loop for.
  constexpr int64_t kShortPart = 1 << 16;
  const int64_t runs = product_of(first->shape().first(dim));
  for (const Array* part : parts) {
    if (!part->fits()) fail("cat: another thread has resized the storage of a tensor that was being joined.");
    Operand target(*part);
    target.data = place, target.strides = strides.data();
    if (part->contiguous && part->size && part->size < kShortPart && runs <= 64) {
      const int64_t bytes = part->size / runs * part->kind->item_size, pitch = whole->reach / runs;
      for (int64_t run = 0; run < runs; ++run) std::memcpy(place + run * pitch, part->data() + run * bytes, bytes);
    } else if (part->size) {
      copy_disjoint(target, Operand(*part));
    }
    if (part->size) place += whole->strides()[dim] * (adds_dim ? 1 : part->shape()[dim]);
  }
  return results.give(whole);
}

}  // namespace

std::optional<Castable> castable(const Kind& kind) {
  using enum DType;
  constexpr DType kInOrder[] = {kBool, kUInt8, kInt8, kInt16, kInt32, kInt64, kFloat16, kBFloat16, kFloat32, kFloat64};
  const size_t place = std::ranges::find(kInOrder, kind.dtype) - kInOrder;
  return place < std::size(kInOrder) ? std::optional(Castable(place)) : std::nullopt;
}

void copy_items(const Operand& target, const Operand& source) {
  if (!clobbers(target, source)) {
    // Operands that start together are the same elements.
    if (target.data != source.data) copy_disjoint(target, source);
    return;
  }
  Dims strides(source.ndim);
  int64_t bytes = source.item_size;
  for (int d = source.ndim - 1; d >= 0; bytes *= source.shape[d--]) strides[d] = bytes;
  const Scratch<char> memory(bytes);
  Operand spare = source;
  spare.data = memory.data(), spare.strides = strides.data();
  // Both copies in one kernel, so that no other thread can move the operands in between.
  Loop<2> out, back;
  fill_loop(out, spare, {&source, 1}), fill_loop(back, target, {&spare, 1});
  if (back.size())
    run_kernel(back.size(), [&] { copy_strided(out, spare.item_size), copy_strided(back, spare.item_size); });
}

bool can_convert(const Kind& to, const Kind& from) {
  return to.is_cpu && from.is_cpu && (&to == &from || (castable(to) && castable(from)));
}

void convert(const Array& target, const Array& source) {
  const Operand out(target), input(source);
  if (target.kind == source.kind) {
    constexpr int64_t kFewBytes = 16384;
    const bool alike = target.contiguous && source.contiguous && target.size == source.size;
    const int64_t bytes = target.size * out.item_size;
    return alike && bytes <= kFewBytes ? void(std::memmove(out.data, input.data, bytes)) : copy_items(out, input);
  }
  constexpr int64_t kTileArea = 4096;
  const Castable to = *castable(*target.kind), from = *castable(*source.kind);
  const CastRow direct = find_cast(to, from);
  if (direct && (is_half(*target.kind) || is_half(*source.kind))) return convert_half(target, source);
  // As in PyTorch, half types reach the others by way of float32.
  const CastRow widen = find_cast(Castable::kFloat32, from), narrow = find_cast(to, Castable::kFloat32);
  Loop<2> loop;
  fill_loop(loop, out, {&input, 1});
  if (target.size == 0) return;
  loop.simplify(0);
  run_kernel(target.size, [&] {
    for_each_tile(loop, kTileArea, kStreamingGrain, [&](char* const* data, int64_t rows, int64_t columns) {
      const int64_t *along = loop.dims[0].stride, *down = loop.dims[1].stride;
      for (int64_t row = 0; row < rows; ++row) {
        char *const written = data[0] + row * down[0], *const read = data[1] + row * down[1];
        if (direct) {
          direct(written, along[0], read, along[1], columns);
        } else {
          alignas(64) char floats[kTileArea * sizeof(float)];
          widen(floats, sizeof(float), read, along[1], columns),
              narrow(written, along[0], floats, sizeof(float), columns);
        }
      }
    });
  });
}

Ref<Array> contiguous_copy(const Array& array) {
  Ref<Array> copy = new_array(*array.kind, array.shape());
  convert(*copy, array);
  return copy;
}

bool store_number(const Kind& kind, Object* object, bool wraps, void* element) {
  const Sort sort = host::sort_of(object);
  if (sort != Sort::kBool && sort != Sort::kInt && sort != Sort::kFloat) return false;
  const Number number = host::read_number(object);
  if (sort == Sort::kInt && !number.is_whole) return false;
  const auto store = [&](auto value) { return std::memcpy(element, &value, sizeof value), true; };
  if (kind.dtype == DType::kComplex64) return store(std::complex<float>(number.real));
  if (kind.dtype == DType::kComplex128) return store(std::complex<double>(number.real));
  if (is_half(kind)) {
    const float wide = number.real;
    const CastRow narrow = find_cast(*castable(kind), Castable::kFloat32);
    return narrow(static_cast<char*>(element), 2, reinterpret_cast<const char*>(&wide), 4, 1), true;
  }
  bool stored = false;
  with_type(kind.dtype, [&]<class T>(T) {
    if constexpr (std::is_floating_point_v<T>) {
      stored = store(T(number.real));
    } else if (number.is_whole && (wraps || int64_t(T(number.whole)) == number.whole)) {
      stored = store(T(number.whole));
    }
  });
  return stored;
}

RUSHLIGHT_OP(clone) { return copied(args, results); }
RUSHLIGHT_OP(to_copy) { return copied(args, results); }
RUSHLIGHT_OP(cat) { return joined(args, results, false); }
RUSHLIGHT_OP(stack) { return joined(args, results, true); }

RUSHLIGHT_OP(full) {
  Kind& kind = kind_at(args, 1);
  const IntsAt shape(args, 2);
  Ref<Array> array = new_array(kind, shape, StridesAt(args, 3, shape.size(), kind).in_bytes());
  return (argument(args, 4) == host::none || fill(*array, args[4])) && results.give(std::move(array));
}

RUSHLIGHT_OP(fill_) {
  const Ref<Array> target = array_at(args, 0);
  return target->is_plain() && fill(*target, argument(args, 1));
}

RUSHLIGHT_OP(copy_) {
  const Ref<Array> target = array_at(args, 0), source = array_at(args, 1);
  if (!target->is_plain() || !source->is_plain() || !can_convert(*target->kind, *source->kind)) return false;
  if (!broadcasts_to(source->shape(), target->shape())) return false;
  if (target->kind != source->kind && clobbers(Operand(*target), Operand(*source))) return false;
  convert(*target, *source);
  return true;
}

}  // namespace rushlight::core
