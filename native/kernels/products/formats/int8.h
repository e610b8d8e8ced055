// Plain signed bytes.
#pragma once

#include "kernels/products/formats/floats.h"

namespace rushlight::RUSHLIGHT_ISA {

struct Int8Row : RowOf<8>, FloatProducts {
  using RowOf::RowOf;
  RUSHLIGHT_INLINE Floats load(int64_t i) const { return convert<float>(load_bytes(at(i))); }
  RUSHLIGHT_INLINE float one(int64_t i) const { return *at<int8_t>(i); }
};

// For exact products with other bytes. The instruction that multiplies bytes saturates, so both become 16 bits wide.
template <bool Fused>
struct ExactInt8Row : RowOf<8> {
  using RowOf::RowOf;
  using Activation = int16_t;
  using Sum = int32_t;
  static constexpr int kStep = 2 * Ints::kLanes;

  RUSHLIGHT_INLINE Ints load(int64_t i) const { return load_byte_pairs(at(i)); }
  RUSHLIGHT_INLINE int32_t one(int64_t i) const { return *at<int8_t>(i); }
  RUSHLIGHT_INLINE static Ints load_activations(const int16_t* from) { return Ints::load((const int32_t*)from); }
  RUSHLIGHT_INLINE static int32_t value_of(int16_t activation) { return activation; }
  RUSHLIGHT_INLINE static Ints add_products(Ints sums, Ints a, Ints b) { return add_pair_products<Fused>(sums, a, b); }
};

}  // namespace rushlight::RUSHLIGHT_ISA
