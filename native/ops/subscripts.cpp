// Reading and writing what integer indices pick from adjacent dimensions, and finding the indices of a mask.
#include <atomic>

#include "ops/copies.h"
#include "ops/dense.h"
#include "ops/dtypes.h"

namespace rushlight::core {
namespace {

bool is_index(const Array& array) {
  return array.is_plain() && array.is_aligned() && array.kind->dtype == DType::kInt64;
}

// What one index picks, where both are contiguous. Null if it is out of bounds.
Ref<Array> copy_blocks(const Array* input, int dim, const Array* index) {
  Dims shape(input->shape().first(dim));
  shape.append(index->shape()), shape.append(input->shape().subspan(dim + 1));
  int64_t block = input->kind->item_size;
  for (int64_t length : input->shape().subspan(dim + 1)) block *= length;
  const Ref<Array> result = new_array(*input->kind, shape);
  const int64_t length = input->shape()[dim], count = index->size, blocks = result->reach / block;
  const auto* const places = reinterpret_cast<const int64_t*>(index->data());
  char *const from = input->data(), *const to = result->data();
  std::atomic<bool> in_range = true;
  run_kernel(result->size, [&] {
    parallel_for(blocks, ceil_div(8 * kStreamingGrain, block + 16), [&](int64_t begin, int64_t end) {
      for (int64_t next = begin, outer = begin / count, inner = begin % count; next < end; ++next) {
        const int64_t place = places[inner];
        if (place < -length || place >= length) return void(in_range = false);
        const char* source = from + (outer * length + (place < 0 ? place + length : place)) * block;
        block == 4   ? std::memcpy(to + next * 4, source, 4)
        : block == 8 ? std::memcpy(to + next * 8, source, 8)
                     : std::memcpy(to + next * block, source, block);
        if (++inner == count) inner = 0, ++outer;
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

// The coordinates of the nonzero elements among few, one row after another.
bool find_nonzero(const Array& input, Small<int64_t, 256>& rows) {
  if (!input.is_plain() || input.ndim == 0 || input.size == 0 || input.size > kFewElements) return false;
  Loop<1> loop;
  for (int d = input.ndim - 1; d >= 0; --d) loop.dims[loop.ndim++] = {input.shape()[d], {input.strides()[d]}};
  const char* const data = input.data();
  return with_type(input.kind->dtype, [&]<class T>(T) {
    Cursor<1> cursor(loop);
    do {
      if (load<T>(data + cursor.offset[0]) == T(0)) continue;
      for (int d = input.ndim - 1; d >= 0; --d) rows.push_back(cursor.index[d]);
    } while (cursor.advance());
  });
}

}  // namespace

RUSHLIGHT_OP(index) {
  const Ref<Array> input = array_at(args, 0), first = array_at(args, 2);
  if (args.size() == 3 && input->is_plain() && input->contiguous && input->size && is_index(*first) &&
      first->contiguous) {
    Ref<Array> result = copy_blocks(input, dim_at(args, 1, input->ndim), first);
    return result && results.give(std::move(result));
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

RUSHLIGHT_OP(nonzero) {
  Kind& kind = kind_on_cpu(DType::kInt64);
  const Ref<Array> input = array_at(args, 0);
  Small<int64_t, 256> rows;
  if (!find_nonzero(*input, rows)) return false;
  const int64_t shape[] = {int64_t(rows.size()) / input->ndim, input->ndim};
  results.give(new_array(kind, shape));
  std::ranges::copy(rows, reinterpret_cast<int64_t*>(results.arrays[0]->data()));
  return true;
}

RUSHLIGHT_OP(nonzero_indices) {
  Kind& kind = kind_on_cpu(DType::kInt64);
  const Ref<Array> input = array_at(args, 0);
  Small<int64_t, 256> rows;
  if (!find_nonzero(*input, rows)) return false;
  const int64_t count = rows.size() / input->ndim;
  for (int d = 0; d < input->ndim; ++d) {
    results.give(new_array(kind, {&count, 1}));
    auto* const column = reinterpret_cast<int64_t*>(results.arrays[d]->data());
    for (int64_t row = 0; row < count; ++row) column[row] = rows[row * input->ndim + d];
  }
  return results.is_tuple = true;
}

}  // namespace rushlight::core
