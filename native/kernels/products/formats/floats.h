// The formats of floats, and what every format's traits have.
//
// An object of the traits is one row of a stored matrix. `load(i)` unpacks `kStep` elements from column i on into a
// register, and `one(i)` gives a single one. `add_products` multiplies such a register by as many `Activation`s.
#pragma once

#include "kernels/products/stored.h"
#include "simd/widening.h"

namespace rushlight::RUSHLIGHT_ISA {

template <int Bits>
struct RowOf {
  static constexpr int kBits = Bits;

  const char* start;

  RowOf() = default;
  RUSHLIGHT_INLINE RowOf(const Stored& matrix, int64_t row)
      : start(static_cast<const char*>(matrix.data) + bytes(row * matrix.row_stride)) {}

  static constexpr int64_t bytes(int64_t count) { return Bits < 8 ? count >> 1 : count * (Bits / 8); }
  template <class T = char>
  RUSHLIGHT_INLINE const T* at(int64_t i) const {
    return reinterpret_cast<const T*>(start + bytes(i));
  }
};

// For formats that unpack to floats.
struct FloatProducts {
  using Activation = float;
  using Sum = float;
  static constexpr int kStep = Floats::kLanes;

  RUSHLIGHT_INLINE static Floats load_activations(const float* from) { return Floats::load(from); }
  RUSHLIGHT_INLINE static float value_of(float activation) { return activation; }
  RUSHLIGHT_INLINE static Floats add_products(Floats sums, Floats a, Floats weights) { return fma(a, weights, sums); }
};

struct Float32Row : RowOf<32>, FloatProducts {
  using RowOf::RowOf;
  RUSHLIGHT_INLINE Floats load(int64_t i) const { return Floats::load(at<float>(i)); }
  RUSHLIGHT_INLINE float one(int64_t i) const { return load_one(at<float>(i)); }
};

struct Float16Row : RowOf<16>, FloatProducts {
  using RowOf::RowOf;
  RUSHLIGHT_INLINE Floats load(int64_t i) const { return load_float16(at(i)); }
  RUSHLIGHT_INLINE float one(int64_t i) const { return Half::widen(load_one(at<uint16_t>(i))); }
};

struct BFloat16Row : RowOf<16>, FloatProducts {
  using RowOf::RowOf;
  RUSHLIGHT_INLINE Floats load(int64_t i) const { return load_bfloat16(at(i)); }
  RUSHLIGHT_INLINE float one(int64_t i) const { return BrainFloat::widen(load_one(at<uint16_t>(i))); }
};

#ifdef RUSHLIGHT_ISA_AVX512
// With AVX512-BF16, neither operand is widened.
struct BFloat16PairsRow : BFloat16Row {
  using BFloat16Row::BFloat16Row;
  using Activation = uint16_t;
  static constexpr int kStep = 2 * Floats::kLanes;

  RUSHLIGHT_INLINE Ints load(int64_t i) const { return Ints::load(at<int32_t>(i)); }
  RUSHLIGHT_INLINE static Ints load_activations(const uint16_t* from) { return Ints::load((const int32_t*)from); }
  RUSHLIGHT_INLINE static float value_of(uint16_t activation) { return BrainFloat::widen(activation); }
  RUSHLIGHT_INLINE static Floats add_products(Floats sums, Ints a, Ints b) { return add_bfloat16_products(sums, a, b); }
};
#endif

}  // namespace rushlight::RUSHLIGHT_ISA
