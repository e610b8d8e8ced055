// Loads that widen narrow numbers on their way into a register, and products of narrow numbers with 32-bit sums.
//
// Some processors of an instruction set have one instruction for such a product. Those are written in assembly, so that
// they need no copy of every kernel: a loop takes `Fused` as a template argument, and asks `has_...` which to run.
#pragma once

#include "runtime/processor.h"
#include "simd/narrow.h"

namespace rushlight::RUSHLIGHT_ISA {

using Ints = Vec<int32_t>;

template <class T, int Count>
struct Lanes {
  typedef T Type __attribute__((vector_size(Count * sizeof(T))));

  // `Count` elements, each converted to `To`.
  template <class To>
  RUSHLIGHT_INLINE static auto load_as(const void* from) {
    Type lanes;
    std::memcpy(&lanes, from, sizeof lanes);
    return __builtin_convertvector(lanes, typename Lanes<To, Count>::Type);
  }
};

RUSHLIGHT_INLINE Floats load_bfloat16(const void* from) {
#if defined(RUSHLIGHT_ISA_AVX512)
  return (Floats::Native)_mm512_maskz_slli_epi32(
      0xffff, _mm512_maskz_cvtepu16_epi32(0xffff, _mm256_loadu_si256((const __m256i*)from)), 16);
#elif defined(RUSHLIGHT_ISA_AVX2)
  const __m256i upper_halves = _mm256_setr_epi16(-1, 0x100, -1, 0x302, -1, 0x504, -1, 0x706,  //
                                                 -1, 0x908, -1, 0xb0a, -1, 0xd0c, -1, 0xf0e);
  const __m256i twice = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i*)from));
  return (Floats::Native)_mm256_shuffle_epi8(twice, upper_halves);
#else
  return (Floats::Native)(Lanes<uint16_t, Floats::kLanes>::load_as<uint32_t>(from) << 16);
#endif
}

RUSHLIGHT_INLINE Floats load_float16(const void* from) {
#if defined(RUSHLIGHT_ISA_AVX512)
  return (Floats::Native)_mm512_maskz_cvtph_ps(0xffff, _mm256_loadu_si256((const __m256i*)from));
#elif defined(RUSHLIGHT_ISA_AVX2)
  return (Floats::Native)_mm256_cvtph_ps(_mm_loadu_si128((const __m128i*)from));
#elif defined(RUSHLIGHT_ISA_NEON)
  return (Floats::Native)vcvt_f32_f16(vreinterpret_f16_u8(vld1_u8((const uint8_t*)from)));
#else
  Floats result;
  for (int i = 0; i < Floats::kLanes; ++i) result.native[i] = Half::widen(load_one((const uint16_t*)from + i));
  return result;
#endif
}

// A signed byte for each lane.
RUSHLIGHT_INLINE Ints load_bytes(const void* from) {
#if defined(RUSHLIGHT_ISA_AVX512)
  return (Ints::Native)_mm512_maskz_cvtepi8_epi32(0xffff, _mm_loadu_si128((const __m128i*)from));
#elif defined(RUSHLIGHT_ISA_AVX2)
  return (Ints::Native)_mm256_cvtepi8_epi32(_mm_loadl_epi64((const __m128i*)from));
#else
  return Lanes<int8_t, Ints::kLanes>::load_as<int32_t>(from);
#endif
}

// Two signed bytes for each lane, as its 16-bit halves.
RUSHLIGHT_INLINE Ints load_byte_pairs(const void* from) {
#if defined(RUSHLIGHT_ISA_AVX512)
  return (Ints::Native)_mm512_cvtepi8_epi16(_mm256_loadu_si256((const __m256i*)from));
#elif defined(RUSHLIGHT_ISA_AVX2)
  return (Ints::Native)_mm256_cvtepi8_epi16(_mm_loadu_si128((const __m128i*)from));
#else
  return (Ints::Native)Lanes<int8_t, 2 * Ints::kLanes>::load_as<int16_t>(from);
#endif
}

// Whether there is VNNI, or Arm's dot product.
inline bool has_integer_dots() {
#if defined(RUSHLIGHT_ISA_AVX512)
  return this_processor().avx512_vnni;
#elif defined(RUSHLIGHT_ISA_AVX2)
  return this_processor().avx_vnni;
#elif defined(RUSHLIGHT_ISA_NEON)
  return this_processor().arm_dot_product;
#else
  return false;
#endif
}

#if defined(RUSHLIGHT_ISA_AVX512)
#define RUSHLIGHT_X86(name) _mm512_##name
#define RUSHLIGHT_FUSED(op, sums, a, b) asm(op " %2, %1, %0" : "+v"(sums.native) : "v"(a.native), "v"(b.native))
using Packed = __m512i;

inline bool has_bfloat16_dots() { return this_processor().avx512_bf16; }

// Adds the products of the two bfloat16 numbers in each lane. Denormals count as zero.
RUSHLIGHT_INLINE Floats add_bfloat16_products(Floats sums, Ints a, Ints b) {
  RUSHLIGHT_FUSED("vdpbf16ps", sums, a, b);
  return sums;
}
#elif defined(RUSHLIGHT_ISA_AVX2)
#define RUSHLIGHT_X86(name) _mm256_##name
#define RUSHLIGHT_FUSED(op, sums, a, b) \
  asm("%{vex%} " op " %2, %1, %0" : "+x"(sums.native) : "x"(a.native), "x"(b.native))
using Packed = __m256i;
#endif

// Adds the products of signed 16-bit halves. Only the total over all lanes is defined.
template <bool Fused>
RUSHLIGHT_INLINE Ints add_pair_products(Ints sums, Ints a, Ints b) {
#if defined(RUSHLIGHT_X86)
  if constexpr (!Fused) return sums + (Ints::Native)RUSHLIGHT_X86(madd_epi16)((Packed)a.native, (Packed)b.native);
  RUSHLIGHT_FUSED("vpdpwssd", sums, a, b);
  return sums;
#elif defined(RUSHLIGHT_ISA_NEON)
  const int16x8_t x = (int16x8_t)a.native, y = (int16x8_t)b.native;
  return (Ints::Native)vmlal_high_s16(vmlal_s16(sums.native, vget_low_s16(x), vget_low_s16(y)), x, y);
#else
  return sums + (a >> 16) * (b >> 16) + (a << 16 >> 16) * (b << 16 >> 16);
#endif
}

// In each lane, the sum of 32 products: of the four signed bytes that it has in each of `codes`, and of `factors`.
// No factor is -128, and `total` is their sum. `Small` promises codes from 0 to 15.
template <bool Fused, bool Small>
RUSHLIGHT_INLINE Ints sum_byte_products(const Ints (&codes)[8], const int8_t* factors, [[maybe_unused]] int32_t total) {
  [[maybe_unused]] const auto four = [=](int i) { return Ints(load_one((const int32_t*)factors + i)); };
  Ints sums = 0;
#if defined(RUSHLIGHT_X86)
  // These instructions take one operand as unsigned.
  if constexpr (Fused) {
    RUSHLIGHT_UNROLL
    for (int i = 0; i < 8; ++i) {
      const Ints raised = Small ? codes[i] : codes[i] ^ int32_t(0x80808080), right = four(i);
      RUSHLIGHT_FUSED("vpdpbusd", sums, raised, right);
    }
    return Small ? sums : sums - 128 * total;
  }
  const Packed ones = RUSHLIGHT_X86(set1_epi16)(1);
  Packed pairs{};
  RUSHLIGHT_UNROLL
  for (int i = 0; i < 8; ++i) {
    const Packed left = (Packed)codes[i].native, right = (Packed)four(i).native;
    if constexpr (Small) {
      // Sixteen products of at most 15 * 127 fit in 16 bits.
      pairs = RUSHLIGHT_X86(add_epi16)(pairs, RUSHLIGHT_X86(maddubs_epi16)(left, right));
      asm("" : "+v"(pairs));  // Otherwise the compiler makes all products first, and runs out of registers.
    } else {
#if defined(RUSHLIGHT_ISA_AVX512)
      const Packed signed_right = _mm512_mask_sub_epi8(right, _mm512_movepi8_mask(left), Packed{}, right);
#else
      const Packed signed_right = _mm256_sign_epi8(right, left);
#endif
      pairs = RUSHLIGHT_X86(maddubs_epi16)(RUSHLIGHT_X86(abs_epi8)(left), signed_right);
      sums += (Ints::Native)RUSHLIGHT_X86(madd_epi16)(pairs, ones);
      asm("" : "+v"(sums.native));
    }
  }
  return Small ? (Ints::Native)RUSHLIGHT_X86(madd_epi16)(pairs, ones) : sums;
#elif defined(RUSHLIGHT_ISA_NEON)
  int32x4_t low{}, high{};
  RUSHLIGHT_UNROLL
  for (int i = 0; i < 8; ++i) {
    const int8x16_t left = (int8x16_t)codes[i].native, right = (int8x16_t)four(i).native;
    if constexpr (Fused) {
#ifdef __ARM_FEATURE_DOTPROD
      sums.native = vdotq_s32(sums.native, left, right);
#else
      asm(".arch armv8.2-a+dotprod\n sdot %0.4s, %1.16b, %2.16b" : "+w"(sums.native) : "w"(left), "w"(right));
#endif
    } else {
      low = vpadalq_s16(low, vmull_s8(vget_low_s8(left), vget_low_s8(right)));
      high = vpadalq_s16(high, vmull_high_s8(left, right));
    }
  }
  return Fused ? sums : Ints((Ints::Native)vpaddq_s32(low, high));
#else
  // Floats hold these sums exactly, and every processor multiplies vectors of them.
  Floats exact = 0;
  for (int i = 0; i < 32; ++i) exact += convert<float>(codes[i / 4] << (24 - i % 4 * 8) >> 24) * float(factors[i]);
  return sums + convert<int32_t>(exact);
#endif
}

#undef RUSHLIGHT_X86
#undef RUSHLIGHT_FUSED

}  // namespace rushlight::RUSHLIGHT_ISA
