#include "kernels/elementwise/casts.h"

#include <limits>

#include "simd/bfloat16.h"
#include "simd/widening.h"

namespace rushlight::RUSHLIGHT_ISA {
namespace {

template <class T>
constexpr bool kIsHalf = std::is_class_v<T>;

// Any byte may stand for true.
template <class T>
using Bits = std::conditional_t<kIsHalf<T>, uint16_t, std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>>;

template <class To, class From>
RUSHLIGHT_INLINE Bits<To> cast(Bits<From> value) {
  if constexpr (kIsHalf<From>) {
    return From::widen(value);
  } else if constexpr (kIsHalf<To>) {
    return To::narrow(value);
  } else if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To> && !std::is_same_v<To, bool>) {
    // By way of the integer that PyTorch's cast passes through, which is the lowest for a value out of its range.
    using Through = std::conditional_t<sizeof(To) == 8 || std::is_unsigned_v<To>, int64_t, int32_t>;
    constexpr From kLowest = std::numeric_limits<Through>::min();
    return To(Through(std::abs(value) < -kLowest ? value : kLowest));
  } else {
    return To(From(value));
  }
}

// Whether a block of floats is within the range of int32, to which more processors convert vectors than to int64.
template <class From>
RUSHLIGHT_INLINE bool fits_int32(const From* from) {
  using V = Vec<From>;
  typename V::Mask outside = 0;
  for (int j = 0; j < kConversionBlock; j += V::kLanes) outside |= ~(abs(V::load(from + j)) < From(0x1p31));
  return !any(outside);
}

// Casts `count` contiguous elements, a multiple of the block.
template <class To, class From>
__attribute__((noinline)) void cast_blocks(Bits<To>* __restrict to, const Bits<From>* __restrict from, int64_t count) {
  if constexpr (std::is_same_v<From, BrainFloat>) {
    _Pragma("GCC unroll 4") for (int64_t i = 0; i < count; i += Floats::kLanes) load_bfloat16(from + i).store(to + i);
  } else if constexpr (kIsHalf<From>) {
    widen<From>(to, from, count);
  } else if constexpr (std::is_same_v<To, Half>) {
    narrow<To>(to, from, count);
  } else {
    for (const auto* const end = from + count; from < end; from += kConversionBlock, to += kConversionBlock) {
      if constexpr (std::is_same_v<To, BrainFloat>) {
        uint32_t words[kConversionBlock];
        RUSHLIGHT_UNROLL
        for (int j = 0; j < kConversionBlock; j += Floats::kLanes) {
          rounded_to_bfloat16(Floats::load(from + j)).store(words + j);
        }
        for (int j = 0; j < kConversionBlock; ++j) to[j] = words[j] >> 16;
      } else {
        if constexpr (std::is_floating_point_v<From> && std::is_same_v<To, int64_t>) {
          if (fits_int32(from)) {
            for (int j = 0; j < kConversionBlock; ++j) to[j] = int32_t(from[j]);
            continue;
          }
        }
        for (int j = 0; j < kConversionBlock; ++j) to[j] = cast<To, From>(from[j]);
      }
    }
  }
}

template <class To, class From>
void cast_row(char* to, int64_t to_step, const char* from, int64_t from_step, int64_t count) {
  using Out = Bits<To>;
  using In = Bits<From>;
  const bool aligned = uintptr_t(to) % sizeof(Out) == 0 && uintptr_t(from) % sizeof(In) == 0;
  int64_t i = 0;
  if (aligned && to_step == sizeof(Out) && from_step == sizeof(In)) {
    i = count / kConversionBlock * kConversionBlock;
    cast_blocks<To, From>(reinterpret_cast<Out*>(to), reinterpret_cast<const In*>(from), i);
  }
  for (; i < count; ++i) {
    const In value = load_one(reinterpret_cast<const In*>(from + i * from_step));
    store_one(reinterpret_cast<Out*>(to + i * to_step), cast<To, From>(value));
  }
}

template <class To, class From>
constexpr CastRow row_for() {
  if constexpr ((kIsHalf<To> || kIsHalf<From>) && !std::is_same_v<To, float> && !std::is_same_v<From, float>) {
    return nullptr;
  } else {
    return cast_row<To, From>;
  }
}

template <class... Types>
struct Table {
  template <class To>
  static constexpr CastRow kInto[] = {row_for<To, Types>()...};
  static constexpr const CastRow* kRows[] = {kInto<Types>...};
};

}  // namespace

CastRow find_cast(Castable to, Castable from) {
  using InOrder = Table<bool, uint8_t, int8_t, int16_t, int32_t, int64_t, Half, BrainFloat, float, double>;
  return InOrder::kRows[int(to)][int(from)];
}

}  // namespace rushlight::RUSHLIGHT_ISA
