// Arithmetic on denormal numbers can be a hundred times slower on x86.
#pragma once

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace rushlight::RUSHLIGHT_ISA {

// While one lives, and if `wanted`, this thread treats denormals as zero on processors where they are slow.
class FlushDenormals {
 public:
#if defined(__x86_64__)
  explicit FlushDenormals(bool wanted) : saved_(_mm_getcsr()) {
    constexpr unsigned kResultsAndOperands = 0x8040;
    if (wanted) _mm_setcsr(saved_ | kResultsAndOperands);
  }
  ~FlushDenormals() { _mm_setcsr(saved_); }

 private:
  unsigned saved_;
#else
  explicit FlushDenormals(bool) {}
#endif
};

}  // namespace rushlight::RUSHLIGHT_ISA
