// From an `Encoding` to its traits, and what else products over stored rows share.
#pragma once

#include "kernels/elementwise/casts.h"
#include "kernels/products/formats/grouped_int4.h"
#include "kernels/products/formats/int8.h"
#include "kernels/products/matmul.h"
#include "runtime/pool.h"

namespace rushlight::RUSHLIGHT_ISA {

// Calls `use` with a value of the traits that unpack `encoding` to floats.
template <class Use>
RUSHLIGHT_INLINE void with_format(Encoding encoding, const Use& use) {
  if (encoding == Encoding::kBFloat16) return use(BFloat16Row{});
  if (encoding == Encoding::kFloat16) return use(Float16Row{});
  if (encoding == Encoding::kInt8) return use(Int8Row{});
  if (encoding == Encoding::kGroupedInt4) return use(GroupedInt4Row{});
  use(Float32Row{});
}

// Runs `count` tasks, on the pool if they are worth more than one thread.
template <class Body>
void run_shared(int64_t threads, int64_t count, const Body& body) {
  if (threads > 1) return parallel_tasks(count, body);
  for (int64_t index = 0; index < count; ++index) body(index);
}

// Unpacks `rows` x `columns` elements from (row, column) on, into contiguous rows.
inline void unpack_rows(const Stored& matrix, int64_t row, int64_t column, int64_t rows, int64_t columns, float* to) {
  with_format(matrix.encoding, [&]<class Row>(Row) {
    const int64_t whole = matrix.column_stride == 1 ? columns / Row::kStep * Row::kStep : 0;
    for (int64_t r = 0; r < rows; ++r, to += columns) {
      const Row from(matrix, row + r);
      for (int64_t i = 0; i < whole; i += Row::kStep) from.load(column + i).store(to + i);
      for (int64_t i = whole; i < columns; ++i) to[i] = from.one((column + i) * matrix.column_stride);
    }
  });
}

// The same in whichever order the elements lie.
inline Matrix<float> unpacked(const Stored& matrix, int64_t row, int64_t column, int64_t rows, int64_t columns,
                              float* to) {
  if (matrix.column_stride == 1 || matrix.row_stride != 1) {
    return unpack_rows(matrix, row, column, rows, columns, to), Matrix<float>{to, columns, 1};
  }
  return unpack_rows(matrix.transposed(), column, row, columns, rows, to), Matrix<float>{to, 1, rows};
}

// Finishes `count` sums, which it may overwrite, and stores them from (row, column) on.
inline void store_sums(const StoredResult& c, int64_t row, int64_t column, float* sums, int64_t count) {
  if (c.scales || c.bias) {
    for_each_vector<Floats>(0, count, [&](int64_t i, auto lanes) {
      Floats sum = Floats::load(sums + i, lanes);
      if (c.scales) sum *= Floats::load(c.scales + column + i, lanes);
      if (c.bias) sum += Floats::load(c.bias + column + i, lanes);
      sum.store(sums + i, lanes);
    });
  }
  const int64_t first = row * c.row_stride + column;
  if (c.encoding == Encoding::kFloat32) return void(std::memcpy((float*)c.data + first, sums, count * sizeof(float)));
  const CastRow narrow =
      find_cast(c.encoding == Encoding::kBFloat16 ? Castable::kBFloat16 : Castable::kFloat16, Castable::kFloat32);
  narrow((char*)c.data + 2 * first, 2, (const char*)sums, sizeof(float), count);
}

}  // namespace rushlight::RUSHLIGHT_ISA
