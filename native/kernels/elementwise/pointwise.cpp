#include "kernels/elementwise/pointwise.h"

#include <string_view>

#include "kernels/elementwise/casts.h"
#include "kernels/elementwise/copy.h"
#include "runtime/caches.h"
#include "simd/streaming.h"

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
      : matrix_(matrix), rows_(rows), columns_(columns), type_(bfloat16 ? Castable::kBFloat16 : Castable::kFloat16) {}

  void read(char* floats) {
    if (!dense()) copy_tile(staged(), matrix_, rows_, columns_, sizeof(uint16_t));
    find_cast(Castable::kFloat32, type_)(floats, sizeof(float), numbers(), 2, rows_ * columns_);
  }

  void write(const char* floats) {
    find_cast(type_, Castable::kFloat32)(numbers(), 2, floats, sizeof(float), rows_ * columns_);
    if (!dense()) copy_tile(matrix_, staged(), rows_, columns_, sizeof(uint16_t));
  }

 private:
  bool dense() const {
    const bool aligned = reinterpret_cast<uintptr_t>(matrix_.data) % 2 == 0;
    return aligned && matrix_.column_stride == 2 && (rows_ == 1 || matrix_.row_stride == 2 * columns_);
  }
  ByteMatrix staged() { return {reinterpret_cast<char*>(staging_), 2 * columns_, 2}; }
  char* numbers() { return dense() ? matrix_.data : staged().data; }

  ByteMatrix matrix_;
  int64_t rows_, columns_;
  Castable type_;
  uint16_t staging_[kTileBytes / sizeof(float)];
};

// For a copy of contiguous numbers to or from a half type, which needs no buffer. Otherwise null.
CastRow plain_cast(const PointwiseOp& op, NarrowOperands narrow, const int64_t* steps) {
  const Castable half = narrow.are_bfloat16 ? Castable::kBFloat16 : Castable::kFloat16;
  if (op.name != std::string_view("convert")) return nullptr;
  if (narrow.which == 1 && steps[0] == 2 && steps[1] == 4) return find_cast(half, Castable::kFloat32);
  if (narrow.which == 2 && steps[0] == 4 && steps[1] == 2) return find_cast(Castable::kFloat32, half);
  return nullptr;
}

// Whether every operand can be read or written where it lies.
bool needs_no_buffer(const PointwiseOp& op, int64_t item_size, const int64_t* steps) {
  const auto is_plain = [=](int64_t step) { return step == item_size || step == 0; };
  return !op.has_condition && steps[0] == item_size && std::all_of(steps + 1, steps + 1 + op.inputs, is_plain);
}

// Whether the operands would push each other out of the last cache anyway.
bool should_stream(const PointwiseOp& op, int64_t item_size, const PointwiseLoop& loop) {
  const int64_t bytes = loop.size() * item_size;
  if (!kCanStream || bytes < 1 << 20 || op.grain < kStreamingGrain) return false;
  int arrays = 0;
  for (int k = 0; k <= op.inputs; ++k) {
    if (k > 0 && loop.data[k] == loop.data[0]) return false;
    arrays += std::all_of(loop.dims, loop.dims + loop.ndim, [=](auto& dim) { return dim.size == 1 || dim.stride[k]; });
  }
  // With a margin, since threads may have a cache each.
  return arrays * bytes >= last_cache_bytes() / 4 * 5;
}

}  // namespace

void pointwise(int index, int64_t item_size, NarrowOperands narrow, PointwiseLoop& loop) {
  const PointwiseOp& op = pointwise_ops()[index];
  const bool floats = item_size == sizeof(float);
  const auto run = floats ? op.on_floats : op.on_doubles;
  loop.simplify(0);
  const int64_t* const steps = loop.dims[0].stride;
  const CastRow cast = floats && loop.dims[1].size == 1 ? plain_cast(op, narrow, steps) : nullptr;
  bool in_pairs = op.on_bfloat16 && narrow.are_bfloat16 && narrow.has(0);
  for (int k = 0; k <= op.inputs; ++k) in_pairs &= (k > 0 && steps[k] == 0) || (narrow.has(k) && steps[k] == 2);
  const bool is_direct = !narrow.which && needs_no_buffer(op, item_size, steps);
  const bool streams = is_direct && should_stream(op, item_size, loop);
  // A tile that fills no buffer may be larger. That of a repeated half holds a float for each row.
  const bool is_large = is_direct || (in_pairs && loop.dims[0].size % 2 == 0 && loop.dims[0].size >= 8);
  const int64_t area = std::max(kTileBytes / item_size, is_large ? op.grain / 2 : 0);
  for_each_tile(loop, area, op.grain, [&](char* const* data, int64_t rows, int64_t columns) {
    if (cast) return cast(data[0], steps[0], data[1], steps[1], columns);
    const bool is_paired = in_pairs && columns % 2 == 0;
    alignas(64) char buffers[kMaxPointwiseOperands][kTileBytes];
    const auto operand = [&](int k) { return ByteMatrix{data[k], loop.dims[1].stride[k], loop.dims[0].stride[k]}; };
    const auto buffer = [&](int k) { return ByteMatrix{buffers[k], columns * item_size, item_size}; };

    PointwiseTile tile;
    tile.rows = rows;
    tile.columns = columns;
    tile.streams = streams;
    for (int k = 0; k <= op.inputs; ++k) {
      ByteMatrix matrix = operand(k);
      if (k == 1 && op.has_condition) {
        if (floats) widen_condition(reinterpret_cast<uint32_t*>(buffers[k]), matrix, rows, columns);
        if (!floats) widen_condition(reinterpret_cast<uint64_t*>(buffers[k]), matrix, rows, columns);
        matrix = buffer(k);
      } else if (k > 0 && narrow.has(k) && matrix.column_stride == 0) {
        NarrowTile(matrix, rows, 1, narrow.are_bfloat16).read(buffers[k]);
        matrix = {buffers[k], sizeof(float), 0};
      } else if (is_paired) {
        // Read and written where it is.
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
    if (is_paired) return op.on_bfloat16(tile);
    run(tile);
    if (streams) finish_streaming();
    if (narrow.has(0)) return NarrowTile(operand(0), rows, columns, narrow.are_bfloat16).write(buffers[0]);
    if (tile.data[0] != data[0]) copy_tile(operand(0), buffer(0), rows, columns, item_size);
  });
}

}  // namespace rushlight::RUSHLIGHT_ISA
