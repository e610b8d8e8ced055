// Conversions between floats and the two formats of 16 bits, which are only for storage. Ties round to even.
#pragma once

#include <bit>

#include "simd/vec.h"

namespace rushlight::RUSHLIGHT_ISA {

struct BrainFloat {
  static float widen(uint16_t bits) { return std::bit_cast<float>(uint32_t{bits} << 16); }
  static uint16_t narrow(float value) {
    const uint32_t bits = std::bit_cast<uint32_t>(value);
    return (value != value ? bits | 0x400000 : bits + 0x7fff + (bits >> 16 & 1)) >> 16;
  }
};

struct Half {
  static float widen(uint16_t bits) {
    const uint32_t sign = (bits & 0x8000u) << 16, size = bits & 0x7fff;
    const float normal = std::bit_cast<float>((size << 13) + ((size >= 0x7c00 ? 224u : 112u) << 23));
    return std::bit_cast<float>(sign | std::bit_cast<uint32_t>(size < 0x400 ? int32_t(size) * 0x1p-24f : normal));
  }
  static uint16_t narrow(float value) {
    const uint32_t bits = std::bit_cast<uint32_t>(value), size = bits & 0x7fffffff;
    const uint32_t normal = (size - (112u << 23) + 0xfff + (size >> 13 & 1)) >> 13;
    // Floats just above 1/2 are as far apart as denormal halves, so the sum rounds and the low bits count.
    const uint32_t denormal = std::bit_cast<uint32_t>(std::abs(value) + 0.5f) & 0x7ff;
    const uint32_t finite = size < (113u << 23) ? denormal : normal < 0x7c00 ? normal : 0x7c00;
    return (bits >> 16 & 0x8000) | (value != value ? 0x7e00 : finite);
  }
};

// A loop of this fixed length is one that the compiler vectorises.
constexpr int kConversionBlock = 32;

template <class Format>
void widen(float* __restrict to, const uint16_t* __restrict from, int64_t count) {
  int64_t i = 0;
#ifdef __F16C__
  for (; std::is_same_v<Format, Half> && i + 8 <= count; i += 8) {
    _mm256_storeu_ps(to + i, _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from + i))));
  }
#endif
  for (; i + kConversionBlock <= count; i += kConversionBlock) {
    for (int j = 0; j < kConversionBlock; ++j) to[i + j] = Format::widen(from[i + j]);
  }
  for (; i < count; ++i) to[i] = Format::widen(from[i]);
}

template <class Format>
void narrow(uint16_t* __restrict to, const float* __restrict from, int64_t count) {
  int64_t i = 0;
#ifdef __F16C__
  for (; std::is_same_v<Format, Half> && i + 8 <= count; i += 8) {
    const __m128i halves = _mm256_cvtps_ph(_mm256_loadu_ps(from + i), _MM_FROUND_TO_NEAREST_INT);
    _mm_storeu_si128(reinterpret_cast<__m128i*>(to + i), halves);
  }
#endif
  for (; i + kConversionBlock <= count; i += kConversionBlock) {
    for (int j = 0; j < kConversionBlock; ++j) to[i + j] = Format::narrow(from[i + j]);
  }
  for (; i < count; ++i) to[i] = Format::narrow(from[i]);
}

}  // namespace rushlight::RUSHLIGHT_ISA
