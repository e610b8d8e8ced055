// What products that are computed as dot products share: a tile of sums that fits the registers, and its totals.
#pragma once

#include "simd/transpose.h"

namespace rushlight::RUSHLIGHT_ISA {

constexpr int kDotRows = kVectorRegisters == 32 ? 6 : 3, kDotColumns = 4;

// The four totals, in the first four lanes.
template <class T>
RUSHLIGHT_INLINE Vec<T> reduce_four(const Vec<T>* sums) {
  const Vec<T> first = interleave<1, 4, false>(sums[0], sums[1]) + interleave<1, 4, true>(sums[0], sums[1]);
  const Vec<T> second = interleave<1, 4, false>(sums[2], sums[3]) + interleave<1, 4, true>(sums[2], sums[3]);
  Vec<T> totals = interleave<2, 4, false>(first, second) + interleave<2, 4, true>(first, second);
  if constexpr (Vec<T>::kLanes > 4) totals += shuffle(totals, totals, [](int i) { return i ^ 4; });
  if constexpr (Vec<T>::kLanes > 8) totals += shuffle(totals, totals, [](int i) { return i ^ 8; });
  return totals;
}

}  // namespace rushlight::RUSHLIGHT_ISA
