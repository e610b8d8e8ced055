#include "kernels/elementwise/pointwise.h"

#include "kernels/elementwise/copy.h"
#include "simd/narrow.h"

namespace rushlight::RUSHLIGHT_ISA {
namespace {

// Small enough for every operand's buffer to stay in the first-level cache.
constexpr int64_t kTileBytes = 8192;

// Turns bools into contiguous words that are zero for false, and the bits of 2.0 for true.
template <class Word>
void widen_condition(Word* __restrict to, ByteMatrix from, int64_t rows, int64_t columns) {
  constexpr Word kTrue = Word{1} << (8 * sizeof(Word) - 2);
  for (; rows > 0; --rows, to += columns, from.data += from.row_stride) {
    const char* __restrict row = from.data;
    int64_t i = 0;
    if (from.column_stride == 1) {
      for (; i + kVectorBytes <= columns; i += kVectorBytes) {
        for (int j = 0; j < kVectorBytes; ++j) to[i + j] = (row[i + j] != 0) * kTrue;
      }
    }
    for (; i < columns; ++i) to[i] = (row[i * from.column_stride] != 0) * kTrue;
  }
}

// A tile of 16-bit numbers, which is converted to and from contiguous floats.
class NarrowTile {
 public:
  NarrowTile(ByteMatrix matrix, int64_t rows, int64_t columns, bool bfloat16)
      : matrix_(matrix), rows_(rows), columns_(columns), bfloat16_(bfloat16) {}

  void read(char* floats) {
    if (!dense()) copy_tile(staged(), matrix_, rows_, columns_, sizeof(uint16_t));
    (bfloat16_ ? widen<BrainFloat> : widen<Half>)(reinterpret_cast<float*>(floats), numbers(), rows_ * columns_);
  }

  void write(const char* floats) {
    const auto convert = bfloat16_ ? narrow<BrainFloat> : narrow<Half>;
    convert(numbers(), reinterpret_cast<const float*>(floats), rows_ * columns_);
    if (!dense()) copy_tile(matrix_, staged(), rows_, columns_, sizeof(uint16_t));
  }

 private:
  bool dense() const {
    const bool aligned = reinterpret_cast<uintptr_t>(matrix_.data) % 2 == 0;
    return aligned && matrix_.column_stride == 2 && (rows_ == 1 || matrix_.row_stride == 2 * columns_);
  }
  ByteMatrix staged() { return {reinterpret_cast<char*>(staging_), 2 * columns_, 2}; }
  uint16_t* numbers() { return dense() ? reinterpret_cast<uint16_t*>(matrix_.data) : staging_; }

  ByteMatrix matrix_;
  int64_t rows_, columns_;
  bool bfloat16_;
  uint16_t staging_[kTileBytes / sizeof(float)];
};

}  // namespace

void pointwise(int index, int64_t item_size, NarrowOperands narrow, PointwiseLoop& loop) {
  const PointwiseOp& op = pointwise_ops()[index];
  const bool floats = item_size == sizeof(float);
  const auto run = floats ? op.on_floats : op.on_doubles;
  loop.simplify(0);
  const int64_t area = floats ? kTileBytes / sizeof(float) : kTileBytes / sizeof(double);
  for_each_tile(loop, area, op.grain, [&](char* const* data, int64_t rows, int64_t columns) {
    alignas(64) char buffers[kMaxPointwiseOperands][kTileBytes];
    const auto operand = [&](int k) { return ByteMatrix{data[k], loop.dims[1].stride[k], loop.dims[0].stride[k]}; };
    const auto buffer = [&](int k) { return ByteMatrix{buffers[k], columns * item_size, item_size}; };

    PointwiseTile tile;
    tile.rows = rows;
    tile.columns = columns;
    for (int k = 0; k <= op.inputs; ++k) {
      ByteMatrix matrix = operand(k);
      if (k == 1 && op.has_condition) {
        if (floats) widen_condition(reinterpret_cast<uint32_t*>(buffers[k]), matrix, rows, columns);
        if (!floats) widen_condition(reinterpret_cast<uint64_t*>(buffers[k]), matrix, rows, columns);
        matrix = buffer(k);
      } else if (narrow.has(k)) {
        if (k > 0) NarrowTile(matrix, rows, columns, narrow.are_bfloat16).read(buffers[k]);
        matrix = buffer(k);
      } else if (columns > 1 && matrix.column_stride != item_size && (k == 0 || matrix.column_stride != 0)) {
        if (k > 0) copy_tile(buffer(k), matrix, rows, columns, item_size);
        matrix = buffer(k);
      }
      tile.data[k] = matrix.data;
      tile.row_stride[k] = matrix.row_stride;
      tile.repeats[k] = matrix.column_stride == 0;
    }
    run(tile);
    if (narrow.has(0)) return NarrowTile(operand(0), rows, columns, narrow.are_bfloat16).write(buffers[0]);
    if (tile.data[0] != data[0]) copy_tile(operand(0), buffer(0), rows, columns, item_size);
  });
}

}  // namespace rushlight::RUSHLIGHT_ISA
