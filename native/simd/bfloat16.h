// bfloat16 in vectors, where each number is the upper half of a word.
#pragma once

#include "simd/vec.h"

namespace rushlight::RUSHLIGHT_ISA {

using Words = Vec<uint32_t>;

constexpr uint32_t kUpperHalf = 0xffff0000;

// Rounds as `BrainFloat::narrow` does. The lower halves mean nothing.
RUSHLIGHT_INLINE Words rounded_to_bfloat16(Floats x) {
  const Words bits = bit_cast<uint32_t>(x);
  return select(x != x, bits | 0x400000u, bits + 0x7fffu + (bits >> 16 & 1u));
}

}  // namespace rushlight::RUSHLIGHT_ISA
