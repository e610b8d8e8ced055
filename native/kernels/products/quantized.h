// Weights in the block formats of `quantize`, which formats/blocks.h lays out.
#pragma once

#include <span>

#include "kernels/products/stored.h"

namespace rushlight {

constexpr int kBlockRows = 16, kBlockColumns = 32;

constexpr int block_bytes(int bits) { return kBlockRows * (2 + kBlockColumns * bits / 8); }

// A matrix, filled up with zeros to whole blocks, which lie in row-major order.
struct Quantized {
  int bits;
  int64_t rows, columns;
  uint8_t* blocks;
  const uint16_t* column_scales;  // In bfloat16. A weight is what its block holds, times that of its column.

  int64_t blocks_down() const { return (rows + kBlockRows - 1) / kBlockRows; }
  int64_t blocks_across() const { return (columns + kBlockColumns - 1) / kBlockColumns; }
  uint8_t* band(int64_t index) const { return blocks + index * blocks_across() * block_bytes(bits); }
};

// Fills in the blocks. Returns false if an element is not finite.
RUSHLIGHT_KERNEL(quantize_blocks, bool(Stored source, Quantized weight));

// Row i of `out` becomes row `wanted[i]` of the weight. Returns false if there is no such row.
RUSHLIGHT_KERNEL(dequantize_rows, bool(Quantized weight, std::span<const int64_t> wanted, StoredResult out));

// c = a (m rows of floats) times the weight's transpose. Each 32 elements of `a` are first rounded to 8 bits and a
// scale.
RUSHLIGHT_KERNEL(multiply_quantized, void(int64_t m, Stored a, Quantized weight, StoredResult c));

}  // namespace rushlight
