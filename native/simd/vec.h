// One vector type, as wide as the instruction set that is being compiled. Intrinsics appear only in this folder.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

#if defined(RUSHLIGHT_ISA_AVX512) || defined(RUSHLIGHT_ISA_AVX2)
#include <immintrin.h>
#elif defined(RUSHLIGHT_ISA_NEON)
#include <arm_neon.h>
#endif

#define RUSHLIGHT_INLINE inline __attribute__((always_inline))
#define RUSHLIGHT_UNROLL _Pragma("GCC unroll 32")

namespace rushlight::RUSHLIGHT_ISA {

#if defined(RUSHLIGHT_ISA_AVX512)
constexpr int kVectorBytes = 64, kVectorRegisters = 32;
#elif defined(RUSHLIGHT_ISA_AVX2)
constexpr int kVectorBytes = 32, kVectorRegisters = 16;
#elif defined(RUSHLIGHT_ISA_NEON)
constexpr int kVectorBytes = 16, kVectorRegisters = 32;
#else
constexpr int kVectorBytes = 16, kVectorRegisters = 16;
#endif

template <class T>
struct __attribute__((packed, may_alias)) Unaligned {
  T value;
};

// One element at any address. Mapped safetensors files put tensors at odd ones, where `*from` would be undefined.
template <class T>
RUSHLIGHT_INLINE T load_one(const T* from) {
  return reinterpret_cast<const Unaligned<T>*>(from)->value;
}

template <class T>
RUSHLIGHT_INLINE void store_one(T* to, T value) {
  reinterpret_cast<Unaligned<T>*>(to)->value = value;
}

// Stands for a lane count where it is known to be the whole vector.
struct AllLanes {};

template <class T>
struct Register {
  typedef T Type __attribute__((vector_size(kVectorBytes)));
};

// Integer lanes wrap around, as PyTorch's do and as lanes made of a NaN's bits may. C++ allows that only if unsigned.
template <class T>
using Wrapping = typename std::conditional_t<std::is_integral_v<T>, std::make_unsigned<T>, std::type_identity<T>>::type;

// T is float, double, or an integer of 32 or 64 bits. A scalar converts to a vector by filling every lane.
template <class T>
struct Vec {
  using Scalar = T;
  using Native = typename Register<T>::Type;
  using Wrapped = typename Register<Wrapping<T>>::Type;
  // Comparisons give all ones in a lane where they hold, and zero elsewhere.
  using Mask = Vec<std::conditional_t<sizeof(T) == 4, int32_t, int64_t>>;
  static constexpr int kLanes = kVectorBytes / sizeof(T);

  Native native;

  Vec() = default;
  RUSHLIGHT_INLINE Vec(Native value) : native(value) {}
  RUSHLIGHT_INLINE Vec(T value) : native(value - Native{}) {}  // Subtracting zero keeps the sign of -0.0.

  // 0, 1, 2, ...
  RUSHLIGHT_INLINE static Vec iota() {
    return []<int... I>(std::integer_sequence<int, I...>) {
      return Native{T(I)...};
    }(std::make_integer_sequence<int, kLanes>());
  }

  RUSHLIGHT_INLINE static Mask first_lanes(int count) { return Mask::iota() < Mask(count); }

  // No load or store needs alignment.
  RUSHLIGHT_INLINE static Vec load(const T* from, AllLanes = {}) {
    return Native(reinterpret_cast<const Unaligned<Native>*>(from)->value);
  }
  RUSHLIGHT_INLINE void store(T* to, AllLanes = {}) const { reinterpret_cast<Unaligned<Native>*>(to)->value = native; }

  // Reads only the first `count` elements, 0 <= count <= kLanes. The other lanes are zero.
  RUSHLIGHT_INLINE static Vec load(const T* from, int count) {
#if defined(RUSHLIGHT_ISA_AVX512)
    return (Native)_mm512_maskz_loadu_epi32(word_mask(count), from);
#elif defined(RUSHLIGHT_ISA_AVX2)
    return (Native)_mm256_maskload_ps(reinterpret_cast<const float*>(from), (__m256i)first_lanes(count).native);
#else
    if (count == kLanes) return load(from);
    Native result{};
    RUSHLIGHT_UNROLL
    for (int i = 0; i < kLanes - 1; ++i) {
      if (i < count) result[i] = load_one(from + i);
    }
    return result;
#endif
  }

  // The same, with `fill` in the other lanes.
  RUSHLIGHT_INLINE static Vec load(const T* from, int count, T fill) {
    return select(first_lanes(count), load(from, count), Vec(fill));
  }
  RUSHLIGHT_INLINE static Vec load(const T* from, AllLanes, T) { return load(from); }

  // Writes only the first `count` elements, 0 <= count <= kLanes.
  RUSHLIGHT_INLINE void store(T* to, int count) const {
#if defined(RUSHLIGHT_ISA_AVX512)
    _mm512_mask_storeu_epi32(to, word_mask(count), (__m512i)native);
#else
    // AVX2's masked store is microcoded on AMD processors, and slower than these pieces.
    if (count == kLanes) return store(to);
    T lanes[kLanes];
    store(lanes);
    int done = 0;
    RUSHLIGHT_UNROLL
    for (int piece = kLanes / 2; piece > 0; piece /= 2) {
      if (count & piece) {
        std::memcpy(static_cast<void*>(to + done), lanes + done, piece * sizeof(T));
        done += piece;
      }
    }
#endif
  }

  RUSHLIGHT_INLINE T operator[](int lane) const { return native[lane]; }
  RUSHLIGHT_INLINE Vec operator-() const { return (Native)(-(Wrapped)native); }
  RUSHLIGHT_INLINE Vec operator~() const { return ~native; }
  RUSHLIGHT_INLINE Vec operator<<(int bits) const { return native << bits; }
  RUSHLIGHT_INLINE Vec operator>>(int bits) const { return native >> bits; }

#define RUSHLIGHT_ARITHMETIC(op, Lanes)                                                                          \
  RUSHLIGHT_INLINE friend Vec operator op(Vec a, Vec b) { return (Native)((Lanes)a.native op (Lanes)b.native); } \
  RUSHLIGHT_INLINE Vec& operator op##=(Vec other) { return *this = *this op other; }
#define RUSHLIGHT_COMPARISON(op) \
  RUSHLIGHT_INLINE friend Mask operator op(Vec a, Vec b) { return (typename Mask::Native)(a.native op b.native); }
  RUSHLIGHT_ARITHMETIC(+, Wrapped)
  RUSHLIGHT_ARITHMETIC(-, Wrapped)
  RUSHLIGHT_ARITHMETIC(*, Wrapped)
  RUSHLIGHT_ARITHMETIC(/, Native)
  RUSHLIGHT_ARITHMETIC(&, Native)
  RUSHLIGHT_ARITHMETIC(|, Native)
  RUSHLIGHT_ARITHMETIC(^, Native)
  RUSHLIGHT_COMPARISON(==)
  RUSHLIGHT_COMPARISON(!=)
  RUSHLIGHT_COMPARISON(<)
  RUSHLIGHT_COMPARISON(<=)
  RUSHLIGHT_COMPARISON(>)
  RUSHLIGHT_COMPARISON(>=)
#undef RUSHLIGHT_ARITHMETIC
#undef RUSHLIGHT_COMPARISON

  RUSHLIGHT_INLINE friend Vec select(Mask mask, Vec yes, Vec no) { return mask.native < 0 ? yes.native : no.native; }

  // These give `b` if either is NaN, so `max(limit, x)` keeps a NaN in x.
  RUSHLIGHT_INLINE friend Vec max(Vec a, Vec b) { return a.native > b.native ? a.native : b.native; }
  RUSHLIGHT_INLINE friend Vec min(Vec a, Vec b) { return a.native < b.native ? a.native : b.native; }

  // a * b + c, rounded once in every set but the baseline.
  RUSHLIGHT_INLINE friend Vec fma(Vec a, Vec b, Vec c) {
#if defined(RUSHLIGHT_ISA_AVX512)
    if constexpr (std::is_same_v<T, float>) return (Native)_mm512_fmadd_ps(a.native, b.native, c.native);
    if constexpr (std::is_same_v<T, double>) return (Native)_mm512_fmadd_pd(a.native, b.native, c.native);
#elif defined(RUSHLIGHT_ISA_AVX2)
    if constexpr (std::is_same_v<T, float>) return (Native)_mm256_fmadd_ps(a.native, b.native, c.native);
    if constexpr (std::is_same_v<T, double>) return (Native)_mm256_fmadd_pd(a.native, b.native, c.native);
#elif defined(RUSHLIGHT_ISA_NEON)
    if constexpr (std::is_same_v<T, float>) return (Native)vfmaq_f32(c.native, a.native, b.native);
    if constexpr (std::is_same_v<T, double>) return (Native)vfmaq_f64(c.native, a.native, b.native);
#endif
    return a * b + c;
  }

  RUSHLIGHT_INLINE friend Vec sqrt(Vec a) {
#if defined(RUSHLIGHT_ISA_AVX512)
    if constexpr (std::is_same_v<T, float>) return (Native)_mm512_maskz_sqrt_ps(0xffff, a.native);
    if constexpr (std::is_same_v<T, double>) return (Native)_mm512_maskz_sqrt_pd(0xff, a.native);
#elif defined(RUSHLIGHT_ISA_AVX2)
    if constexpr (std::is_same_v<T, float>) return (Native)_mm256_sqrt_ps(a.native);
    if constexpr (std::is_same_v<T, double>) return (Native)_mm256_sqrt_pd(a.native);
#elif defined(RUSHLIGHT_ISA_NEON)
    if constexpr (std::is_same_v<T, float>) return (Native)vsqrtq_f32(a.native);
    if constexpr (std::is_same_v<T, double>) return (Native)vsqrtq_f64(a.native);
#endif
    RUSHLIGHT_UNROLL
    for (int i = 0; i < kLanes; ++i) a.native[i] = std::sqrt(a.native[i]);
    return a;
  }

 private:
  // One bit for each 32-bit word of the first `count` lanes.
  RUSHLIGHT_INLINE static uint16_t word_mask(int count) { return (1u << (count * (sizeof(T) / 4))) - 1; }
};

using Floats = Vec<float>;
using Doubles = Vec<double>;

// The same bits, read as lanes of another type.
template <class To, class From>
RUSHLIGHT_INLINE Vec<To> bit_cast(Vec<From> a) {
  return (typename Vec<To>::Native)a.native;
}

// The same values in a type of the same size. Floats are truncated towards zero.
template <class To, class From>
RUSHLIGHT_INLINE Vec<To> convert(Vec<From> a) {
  return __builtin_convertvector(a.native, typename Vec<To>::Native);
}

template <class T>
RUSHLIGHT_INLINE Vec<T> abs(Vec<T> a) {
  using Bits = typename Vec<T>::Mask::Scalar;
  static_assert(std::is_floating_point_v<T>);
  return bit_cast<T>(bit_cast<Bits>(a) & ~bit_cast<Bits>(Vec<T>(T(-0.0))));
}

// Lane i of the result is lane `Source(i)` of a followed by b. `Source` is a lambda without captures.
template <class T, class Source>
RUSHLIGHT_INLINE Vec<T> shuffle(Vec<T> a, Vec<T> b, Source) {
  return [&]<int... I>(std::integer_sequence<int, I...>) __attribute__((always_inline)) {
#ifdef __clang__
    return __builtin_shufflevector(a.native, b.native, Source{}(I)...);
#else
    return __builtin_shuffle(a.native, b.native, typename Vec<T>::Mask::Native{Source{}(I)...});
#endif
  }(std::make_integer_sequence<int, Vec<T>::kLanes>());
}

// Folds the lanes pairwise with `combine`, which takes and returns vectors.
template <class T, class Combine, int Distance = Vec<T>::kLanes / 2>
RUSHLIGHT_INLINE T reduce(Vec<T> a, Combine combine) {
  a = combine(a, shuffle(a, a, [](int i) { return i ^ Distance; }));
  if constexpr (Distance > 1) return reduce<T, Combine, Distance / 2>(a, combine);
  return a[0];
}

template <class T>
RUSHLIGHT_INLINE T reduce_add(Vec<T> a) {
  return reduce(a, [](Vec<T> x, Vec<T> y) { return x + y; });
}

// A NaN may or may not survive these two.
template <class T>
RUSHLIGHT_INLINE T reduce_max(Vec<T> a) {
  return reduce(a, [](Vec<T> x, Vec<T> y) { return max(x, y); });
}

template <class T>
RUSHLIGHT_INLINE T reduce_min(Vec<T> a) {
  return reduce(a, [](Vec<T> x, Vec<T> y) { return min(x, y); });
}

template <class T>
RUSHLIGHT_INLINE bool any(Vec<T> mask) {
#if defined(RUSHLIGHT_ISA_AVX512)
  return _mm512_test_epi32_mask((__m512i)mask.native, (__m512i)mask.native) != 0;
#elif defined(RUSHLIGHT_ISA_AVX2)
  return !_mm256_testz_si256((__m256i)mask.native, (__m256i)mask.native);
#else
  const Vec<int64_t> halves = bit_cast<int64_t>(mask);
  return (halves[0] | halves[1]) != 0;
#endif
}

// Calls `body(i, lanes)` for each vector of [begin, end): with AllLanes, and then with a count for the rest.
template <class V, class Body>
RUSHLIGHT_INLINE void for_each_vector(int64_t begin, int64_t end, const Body& body) {
  int64_t i = begin;
  for (; i + V::kLanes <= end; i += V::kLanes) body(i, AllLanes{});
  if (i < end) body(i, static_cast<int>(end - i));
}

}  // namespace rushlight::RUSHLIGHT_ISA
