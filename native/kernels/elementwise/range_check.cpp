#include "kernels/elementwise/range_check.h"

#include "simd/vec.h"

namespace rushlight::RUSHLIGHT_ISA {
namespace {

template <class T>
bool within(const T* data, int64_t n, T low, T high) {
  typename Vec<T>::Mask outside(0);
  for_each_vector<Vec<T>>(0, n, [&](int64_t i, auto lanes) {
    const auto value = Vec<T>::load(data + i, lanes, low);
    outside |= ~((value >= low) & (value <= high));
  });
  return !any(outside);
}

}  // namespace

bool floats_within(const float* data, int64_t n, float low, float high) { return within(data, n, low, high); }
bool doubles_within(const double* data, int64_t n, double low, double high) { return within(data, n, low, high); }

}  // namespace rushlight::RUSHLIGHT_ISA
