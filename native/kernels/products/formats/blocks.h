// The two formats of `quantize`. docs/serving.md specifies them, and saved models depend on every byte.
//
// A block has 32 columns of 16 rows: a bfloat16 scale for each row, and then the codes. Those come in runs of 64 bytes,
// four for each row. So a lane of a vector is a row, whatever the vector's width, and no sum crosses lanes.
#pragma once

#include "kernels/products/quantized.h"
#include "simd/widening.h"

namespace rushlight::RUSHLIGHT_ISA {

constexpr int kScaleBytes = 2 * kBlockRows, kRunBytes = 4 * kBlockRows;

// In both, `codes` points at a row's four bytes of the first run. A weight is its scale times (code - kZero).

// Run i has columns 4i to 4i + 3, as signed bytes.
struct Blocks8 {
  static constexpr int kBits = 8, kZero = 0, kLowest = -127, kHighest = 127;

  RUSHLIGHT_INLINE static void unpack(const uint8_t* codes, Ints (&fours)[8]) {
    RUSHLIGHT_UNROLL
    for (int i = 0; i < 8; ++i) fours[i] = Ints::load((const int32_t*)(codes + i * kRunBytes));
  }
  RUSHLIGHT_INLINE static void pack(const Ints (&fours)[8], uint8_t* codes) {
    for (int i = 0; i < 8; ++i) fours[i].store((int32_t*)(codes + i * kRunBytes));
  }
  RUSHLIGHT_INLINE static int one(const uint8_t* codes, int column) {
    return int8_t(codes[column / 4 * kRunBytes + column % 4]);
  }
};

// Run i has columns 4i to 4i + 3 in the low halves of its bytes, and the columns 16 further in the high halves.
struct Blocks4 {
  static constexpr int kBits = 4, kZero = 8, kLowest = -8, kHighest = 7;

  RUSHLIGHT_INLINE static void unpack(const uint8_t* codes, Ints (&fours)[8]) {
    RUSHLIGHT_UNROLL
    for (int i = 0; i < 4; ++i) {
      const Ints both = Ints::load((const int32_t*)(codes + i * kRunBytes));
      fours[i] = both & 0x0f0f0f0f, fours[i + 4] = both >> 4 & 0x0f0f0f0f;
    }
  }
  RUSHLIGHT_INLINE static void pack(const Ints (&fours)[8], uint8_t* codes) {
    for (int i = 0; i < 4; ++i) (fours[i] | fours[i + 4] << 4).store((int32_t*)(codes + i * kRunBytes));
  }
  RUSHLIGHT_INLINE static int one(const uint8_t* codes, int column) {
    return codes[column % 16 / 4 * kRunBytes + column % 4] >> (column / 16 * 4) & 15;
  }
};

}  // namespace rushlight::RUSHLIGHT_ISA
