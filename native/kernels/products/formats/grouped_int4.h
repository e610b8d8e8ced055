// The weights of `_weight_int4pack_mm_for_cpu`: (code - 8) * scale + zero, with a scale and a zero for each group.
// Of 32 columns, the first 16 are the low halves of 16 bytes, and the others their high halves.
#pragma once

#include "kernels/products/formats/floats.h"

namespace rushlight::RUSHLIGHT_ISA {

struct GroupedInt4Row : RowOf<4>, FloatProducts {
  const Stored* matrix;
  const float* groups;

  GroupedInt4Row() = default;
  RUSHLIGHT_INLINE GroupedInt4Row(const Stored& stored, int64_t row)
      : RowOf(stored, row), matrix(&stored), groups(stored.groups + 2 * row) {}

  RUSHLIGHT_INLINE Floats load(int64_t i) const {
    return fma(convert<float>((load_bytes(byte(i)) >> shift(i) & 15) - 8), Floats(group(i)[0]), Floats(group(i)[1]));
  }
  RUSHLIGHT_INLINE float one(int64_t i) const { return ((*byte(i) >> shift(i) & 15) - 8) * group(i)[0] + group(i)[1]; }

 private:
  RUSHLIGHT_INLINE const char* byte(int64_t i) const { return at(i & ~31) + (i & 15); }
  RUSHLIGHT_INLINE static int shift(int64_t i) { return (i & 16) / 4; }
  RUSHLIGHT_INLINE const float* group(int64_t i) const {
    return groups + (i >> matrix->group_bits) * matrix->group_stride;
  }
};

}  // namespace rushlight::RUSHLIGHT_ISA
