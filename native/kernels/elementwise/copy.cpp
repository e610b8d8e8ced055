#include "kernels/elementwise/copy.h"

#include "simd/transpose.h"

namespace rushlight::RUSHLIGHT_ISA {
namespace {

// `Size` is the item's size where it is known at compile time, which turns memcpy into one move.
template <int Size>
void copy_items(ByteMatrix to, ByteMatrix from, int64_t rows, int64_t columns, int64_t size = Size) {
  if (columns < 8 && rows > columns) {
    std::swap(rows, columns);
    std::swap(to.row_stride, to.column_stride);
    std::swap(from.row_stride, from.column_stride);
  }
  for (; rows > 0; --rows, to.data += to.row_stride, from.data += from.row_stride) {
    _Pragma("GCC unroll 4") for (int64_t i = 0; i < columns; ++i) {
      std::memcpy(to.data + i * to.column_stride, from.data + i * from.column_stride, Size ? Size : size);
    }
  }
}

// The rows of `to` are contiguous, and at least a vector long. Each repeats one item.
template <class Item>
void fill_rows(ByteMatrix to, ByteMatrix from, int64_t rows, int64_t columns) {
  typedef Item Pattern __attribute__((vector_size(kVectorBytes)));
  const int64_t last = columns * sizeof(Item) - kVectorBytes;
  for (; rows > 0; --rows, to.data += to.row_stride, from.data += from.row_stride) {
    Item item;
    std::memcpy(&item, from.data, sizeof item);
    const Pattern pattern = Pattern{} + item;
    for (int64_t at = 0; at < last; at += kVectorBytes) std::memcpy(to.data + at, &pattern, kVectorBytes);
    std::memcpy(to.data + last, &pattern, kVectorBytes);
  }
}

// The rows of both are contiguous, and at least a vector long.
void copy_rows(ByteMatrix to, ByteMatrix from, int64_t rows, int64_t bytes) {
  constexpr int64_t kWorthACall = 512;
  const int64_t last = bytes - kVectorBytes;
  for (; rows > 0; --rows, to.data += to.row_stride, from.data += from.row_stride) {
    if (bytes >= kWorthACall) {
      std::memcpy(to.data, from.data, bytes);
      continue;
    }
    for (int64_t at = 0; at < last; at += kVectorBytes) std::memcpy(to.data + at, from.data + at, kVectorBytes);
    std::memcpy(to.data + last, from.data + last, kVectorBytes);
  }
}

// The rows of `to` are contiguous and at least a vector long, and those of `from` run backwards. T carries the bits.
template <class T>
void reverse_rows(ByteMatrix to, ByteMatrix from, int64_t rows, int64_t columns) {
  using V = Vec<T>;
  for (; rows > 0; --rows, to.data += to.row_stride, from.data += from.row_stride) {
    for (int64_t i = 0; i < columns; i += V::kLanes) {
      const int64_t at = std::min(i, columns - V::kLanes);
      const V items = V::load(reinterpret_cast<const T*>(from.data) - at - (V::kLanes - 1));
      shuffle(items, items, [](int lane) { return V::kLanes - 1 - lane; }).store(reinterpret_cast<T*>(to.data) + at);
    }
  }
}

// Takes the tile if it is a transpose of aligned items. T only carries the bits.
template <class T>
bool try_transpose(const ByteMatrix& to, const ByteMatrix& from, int64_t rows, int64_t columns) {
  constexpr int64_t kSize = sizeof(T);
  const auto bits =
      reinterpret_cast<intptr_t>(to.data) | reinterpret_cast<intptr_t>(from.data) | to.row_stride | from.column_stride;
  if (to.column_stride != kSize || from.row_stride != kSize || bits % kSize || rows < 4 || columns < 4) return false;
  transpose_copy(reinterpret_cast<const T*>(from.data), from.column_stride / kSize, reinterpret_cast<T*>(to.data),
                 to.row_stride / kSize, columns, rows);
  return true;
}

}  // namespace

void copy_tile(const ByteMatrix& to, const ByteMatrix& from, int64_t rows, int64_t columns, int64_t item_size) {
  const bool long_rows = to.column_stride == item_size && columns * item_size >= kVectorBytes;
  if (long_rows && from.column_stride == item_size) return copy_rows(to, from, rows, columns * item_size);
  const bool fills = long_rows && from.column_stride == 0, reverses = long_rows && from.column_stride == -item_size;
  switch (item_size) {
    case 1:
      return fills ? fill_rows<uint8_t>(to, from, rows, columns) : copy_items<1>(to, from, rows, columns);
    case 2:
      return fills ? fill_rows<uint16_t>(to, from, rows, columns) : copy_items<2>(to, from, rows, columns);
    case 4:
      if (fills) return fill_rows<uint32_t>(to, from, rows, columns);
      if (reverses) return reverse_rows<float>(to, from, rows, columns);
      if (!try_transpose<float>(to, from, rows, columns)) copy_items<4>(to, from, rows, columns);
      return;
    case 8:
      if (fills) return fill_rows<uint64_t>(to, from, rows, columns);
      if (reverses) return reverse_rows<double>(to, from, rows, columns);
      if (!try_transpose<double>(to, from, rows, columns)) copy_items<8>(to, from, rows, columns);
      return;
    case 16:
      return copy_items<16>(to, from, rows, columns);
    default:
      return copy_items<0>(to, from, rows, columns, item_size);
  }
}

void copy_strided(Loop<2>& loop, int64_t item_size) {
  constexpr int64_t kTileArea = 4096;
  loop.simplify(0);
  const int64_t grain = ceil_div(2 * kStreamingGrain * sizeof(float), item_size);
  const auto& columns_dim = loop.dims[0];
  if (loop.size() == columns_dim.size && columns_dim.stride[0] == item_size && columns_dim.stride[1] == item_size) {
    // memcpy has a faster way for ranges that are larger than the cache.
    return parallel_pieces(columns_dim.size, grain, [&](int64_t begin, int64_t end) {
      std::memcpy(loop.data[0] + begin * item_size, loop.data[1] + begin * item_size, (end - begin) * item_size);
    });
  }
  for_each_tile(loop, kTileArea, grain, [&](char* const* data, int64_t rows, int64_t columns) {
    const auto operand = [&](int k) { return ByteMatrix{data[k], loop.dims[1].stride[k], loop.dims[0].stride[k]}; };
    copy_tile(operand(0), operand(1), rows, columns, item_size);
  });
}

}  // namespace rushlight::RUSHLIGHT_ISA
