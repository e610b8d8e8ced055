// Reading and writing what integer indices pick from adjacent dimensions.
#include <atomic>

#include "ops/copies.h"
#include "ops/dense.h"
#include "ops/dtypes.h"

namespace rushlight::core {
namespace {

bool is_index(const Array& array) {
  return array.is_plain() && array.is_aligned() && array.kind->dtype == DType::kInt64;
}

// Contiguous indices of one shape, into adjacent dimensions of a contiguous table. Each pick is a block of bytes.
struct Blocks {
  const int64_t* indices[kMaxDims];
  Shape lengths;
  int64_t bytes;

  // Copies picks [begin, end) to `to` and on. `kBytes` is `bytes`, or 0. False if an index is out of bounds.
  template <int kBytes>
  bool copy(char* to, const char* table, int64_t begin, int64_t end) const {
    constexpr int64_t kAtOnce = 256;
    const int64_t size = kBytes ? kBytes : bytes;
    for (; begin < end; begin += kAtOnce, to += kAtOnce * size) {
      const int64_t count = std::min(kAtOnce, end - begin);
      int64_t before[kAtOnce];
      for (size_t d = 0; d < lengths.size(); ++d) {
        const int64_t *const places = indices[d] + begin, length = lengths[d];
        const auto each = [&](const auto& use) {
          for (int64_t i = 0; i < count; ++i) {
            const int64_t given = places[i], place = given + (given >> 63 & length);
            if (uint64_t(place) >= uint64_t(length)) [[unlikely]]
              return false;
            use(i, d ? before[i] * length + place : place);
          }
          return true;
        };
        const bool fits =
            d + 1 < lengths.size()
                ? each([&](int64_t i, int64_t place) { before[i] = place; })
                : each([=](int64_t i, int64_t place) { std::memcpy(to + i * size, table + place * size, size); });
        if (!fits) return false;
      }
    }
    return true;
  }
};

// What `indices` pick, from dimension `dim` on. Null if they are no `Blocks`, or if one is out of bounds.
Ref<Array> copy_blocks(const Array& input, int dim, Args indices) {
  const Ref<Array> first = array_at(indices, 0);
  if (!input.is_plain() || !input.contiguous || !input.size || dim + std::ssize(indices) > input.ndim) return nullptr;
  const Shape after = input.shape().subspan(dim + indices.size());
  Dims shape(input.shape().first(dim));
  shape.append(first->shape()), shape.append(after);
  const Ref<Array> result = new_array(*input.kind, shape);
  Blocks blocks;
  blocks.lengths = input.shape().subspan(dim, indices.size()), blocks.bytes = input.kind->item_size * product_of(after);
  Small<Ref<Array>, 4> held;
  for (size_t d = 0; d < indices.size(); ++d) {
    const Ref<Array> index = array_at(indices, d);
    if (!is_index(*index) || !index->contiguous || !same_shape(index->shape(), first->shape())) return nullptr;
    held.push_back(index), blocks.indices[d] = elements_of<int64_t>(index);
  }
  const int64_t bytes = blocks.bytes, count = first->size, table_bytes = bytes * product_of(blocks.lengths);
  const auto copy = bytes == 1   ? &Blocks::copy<1>
                    : bytes == 2 ? &Blocks::copy<2>
                    : bytes == 4 ? &Blocks::copy<4>
                    : bytes == 8 ? &Blocks::copy<8>
                                 : &Blocks::copy<0>;
  char *const from = elements_of<char>(&input), *const to = result->data();
  const bool is_busy = table_bytes <= std::min<int64_t>(32 * count, 1 << 16);
  std::atomic<bool> in_range = true;
  run_kernel(result->size, [&] {
    parallel_for(result->reach / bytes, ceil_div(8 * kStreamingGrain, bytes + 16), [&](int64_t next, int64_t end) {
      for (int64_t outer = next / count, inner = next % count; next < end; next += count - inner, ++outer, inner = 0) {
        const int64_t stop = std::min(count, inner + end - next);
        // The processor cannot foresee picks, but many of them from a short table will touch most of it.
        for (int64_t at = 0; is_busy && at < table_bytes; at += 64)
          __builtin_prefetch(from + (outer + 1) * table_bytes + at);
        if (!(blocks.*copy)(to + next * bytes, from + outer * table_bytes, inner, stop)) return void(in_range = false);
      }
    });
  });
  return in_range ? result : nullptr;
}

// The few elements of a table that the arguments pick: a dimension at `place`, and then the indices.
class Picks {
 public:
  Dims shape;

  // False unless the indices are plain, few and in bounds.
  bool find(const Array& table, Args args, size_t place) {
    const int dim = dim_at(args, place, table.ndim), end = dim + (args.size() - place - 1);
    if (!table.is_plain() || table.size == 0 || end == dim || end > table.ndim) return false;
    Small<Ref<Array>, 4> indices;
    Small<Shape, 4> shapes;
    while (++place < args.size()) {
      const Ref<Array> index = array_at(args, place);
      if (!is_index(*index)) return false;
      indices.push_back(index), shapes.push_back(index->shape());
    }
    Dims common;
    broadcast_shapes("index", shapes, common);
    shape.append(table.shape().first(dim)), shape.append(common), shape.append(table.shape().subspan(end));
    int64_t size = 1;
    for (int64_t length : shape) {
      if (length == 0 || length > kFewElements || (size *= length) > kFewElements) return false;
    }
    if (shape.size() > kMaxDims) return false;

    Dims strides(table.strides().first(dim));
    strides.grow_to(dim + common.size()), strides.append(table.strides().subspan(end));
    offsets_.grow_to(size);
    walk(strides, [&](int64_t& offset, int64_t step) { offset = step; });
    bool fits = true;
    for (int d = dim; d < end; ++d) {
      const Operand index(*indices[d - dim]);
      std::ranges::fill(strides, 0);
      for (size_t k = 0; k < common.size(); ++k) strides[dim + k] = index.stride_in(common, k);
      const int64_t length = table.shape()[d], stride = table.strides()[d];
      walk(strides, [&](int64_t& offset, int64_t step) {
        const int64_t at = load<int64_t>(index.data + step);
        if (at < -length || at >= length) return void(fits = false);
        offset += (at < 0 ? at + length : at) * stride;
      });
    }
    return fits;
  }

  // Calls `visit(in_table, in_other)` in row-major order, with the addresses of a pick and of its counterpart.
  template <class Visit>
  void pair_up(const Array& table, const Array& other, const Visit& visit) {
    const Operand moved(other);
    Dims strides;
    for (size_t d = 0; d < shape.size(); ++d) strides.push_back(moved.stride_in(shape, d));
    char* const data = table.data();
    walk(strides, [&](int64_t offset, int64_t step) { visit(data + offset, moved.data + step); });
  }

 private:
  // Calls `visit` with each pick's offset, and with how far `strides` lead at its position.
  template <class Visit>
  void walk(Shape strides, const Visit& visit) {
    Loop<1> rows;
    for (int d = int(shape.size()) - 2; d >= 0; --d) rows.dims[rows.ndim++] = {shape[d], {strides[d]}};
    const int64_t width = shape.empty() ? 1 : Shape(shape).back(), step = shape.empty() ? 0 : strides.back();
    Cursor<1> row(rows);
    for (int64_t* offset = offsets_.begin(); offset != offsets_.end(); row.advance()) {
      for (int64_t column = 0; column < width; ++column) visit(*offset++, row.offset[0] + column * step);
    }
  }

  Small<int64_t, 256> offsets_;
};

void copy_item(char* to, const char* from, int64_t size) {
  size == 4 ? std::memcpy(to, from, 4) : size == 8 ? std::memcpy(to, from, 8) : std::memcpy(to, from, size);
}

// Whether what is picked from it, or by it, is laid out in row-major order.
bool is_in_order(Object* operand) {
  const Tensor* tensor = as_tensor(operand);
  if (!tensor || tensor->array->contiguous) return true;
  const Shape strides = tensor->array->strides();
  return strides.back() > 0 && std::ranges::is_sorted(strides, std::greater());
}

// `(input, values, accumulate, dim, *indices)`, with `table` in place of the input.
bool put(const Array& table, Args args) {
  const Ref<Array> values = array_at(args, 1);
  if (!values->is_plain() || values->kind != table.kind || values->storage == table.storage) return false;
  Picks picks;
  if (!picks.find(table, args, 3) || !broadcasts_to(values->shape(), picks.shape)) return false;
  const Sort accumulates = host::sort_of(args[2]);
  if (accumulates != Sort::kBool) return false;
  if (!int_at(args, 2)) {
    picks.pair_up(table, *values, [&](char* to, const char* from) { copy_item(to, from, table.kind->item_size); });
    return true;
  }
  return with_type(table.kind->dtype, [&]<class T>(T) {
    picks.pair_up(table, *values, [](char* to, const char* from) {
      const T total = wrapping_sum(load<T>(to), load<T>(from));
      std::memcpy(to, &total, sizeof total);
    });
  });
}

}  // namespace

RUSHLIGHT_OP(index) {
  const Ref<Array> input = array_at(args, 0);
  argument(args, 2);
  if (Ref<Array> result = copy_blocks(*input, dim_at(args, 1, input->ndim), args.subspan(2))) {
    return results.give(std::move(result));
  }
  Picks picks;
  if (!std::ranges::all_of(args, is_in_order) || !picks.find(*input, args, 1)) return false;
  const Ref<Array> result = new_array(*input->kind, picks.shape);
  picks.pair_up(*input, *result, [&](const char* from, char* to) { copy_item(to, from, input->kind->item_size); });
  return results.give(result);
}

RUSHLIGHT_OP(index_put_) { return put(*array_at(args, 0), args); }

RUSHLIGHT_OP(index_put) {
  const Ref<Array> input = array_at(args, 0);
  if (!input->is_plain() || !input->contiguous || input->size > kFewElements) return false;
  const Ref<Array> result = contiguous_copy(*input);
  return put(*result, args) && results.give(result);
}

}  // namespace rushlight::core
