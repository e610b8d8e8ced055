// Stores that go past the caches, which then need not read the lines that are about to be overwritten. Arm's cores
// notice a run of whole lines by themselves.
#pragma once

#include "simd/vec.h"

namespace rushlight::RUSHLIGHT_ISA {

#if defined(RUSHLIGHT_ISA_AVX512) || defined(RUSHLIGHT_ISA_AVX2)
constexpr bool kCanStream = true;
#else
constexpr bool kCanStream = false;
#endif

// `to` is aligned to a vector.
template <class T>
RUSHLIGHT_INLINE void stream(Vec<T> value, T* to) {
#if defined(RUSHLIGHT_ISA_AVX512)
  _mm512_stream_si512(reinterpret_cast<__m512i*>(to), (__m512i)value.native);
#elif defined(RUSHLIGHT_ISA_AVX2)
  _mm256_stream_si256(reinterpret_cast<__m256i*>(to), (__m256i)value.native);
#else
  value.store(to);
#endif
}

// Only after this can other threads see what was streamed.
RUSHLIGHT_INLINE void finish_streaming() {
#if defined(RUSHLIGHT_ISA_AVX512) || defined(RUSHLIGHT_ISA_AVX2)
  _mm_sfence();
#endif
}

}  // namespace rushlight::RUSHLIGHT_ISA
