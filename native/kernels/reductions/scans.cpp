// Each step of a scan waits for the one before it, so the parallelism is between lines.
#include <cmath>

#include "kernels/reductions/lines.h"
#include "runtime/pool.h"

namespace rushlight::RUSHLIGHT_ISA {
namespace {

template <class T>
using Wide = std::conditional_t<std::is_floating_point_v<T>, double, std::complex<double>>;

// A line's total starts as its first term, and becomes `advance(total, term, at)`, where `at` is the term's offset.
template <class T, class Advance>
void run_scan(Lines lines, bool reverse, const T* terms, T* out, const Advance& advance) {
  constexpr int64_t kBlock = 256;  // Neighbouring lines that advance together.
  if (lines.size() == 0) return;
  const int64_t length = lines.length, inner = lines.inner, stride = reverse ? -inner : inner;
  const int64_t blocks = ceil_div(inner, kBlock), grain = ceil_div(kStreamingGrain, length * std::min(inner, kBlock));
  parallel_for(lines.outer * blocks, grain, [=](int64_t begin, int64_t end) {
    Wide<T> totals[kBlock];
    Progress progress;
    // Contiguous lines go a few abreast, so that none waits for its own last sum.
    constexpr int kAbreast = 4;
    for (; std::is_floating_point_v<T> && inner == 1 && begin + kAbreast <= end; begin += kAbreast) {
      Wide<T> running[kAbreast];
      int64_t at = begin * length + (reverse ? length - 1 : 0);
      _Pragma("GCC unroll 4") for (int k = 0; k < kAbreast; ++k) running[k] = out[at + k * length] =
          terms[at + k * length];
      for (int64_t step = 1; step < length; ++step, progress.add(kAbreast)) {
        at += stride;
        _Pragma("GCC unroll 4") for (int k = 0; k < kAbreast; ++k) {
          const int64_t own = at + k * length;
          out[own] = T(running[k] = advance(running[k], Wide<T>(terms[own]), own));
        }
      }
    }
    for (int64_t index = begin; index < end; ++index) {
      const int64_t column = index % blocks * kBlock, width = std::min(kBlock, inner - column);
      int64_t at = (index / blocks * length + (reverse ? length - 1 : 0)) * inner + column;
      for (int64_t i = 0; i < width; ++i) totals[i] = out[at + i] = terms[at + i];
      if (width == 1) {
        Wide<T> total = totals[0];  // In a register.
        for (int64_t step = 1; step < length; ++step, progress.add(1)) {
          at += stride;
          out[at] = T(total = advance(total, Wide<T>(terms[at]), at));
        }
        continue;
      }
      for (int64_t step = 1; step < length; ++step, progress.add(width)) {
        at += stride;
        for (int64_t i = 0; i < width; ++i)
          out[at + i] = T(totals[i] = advance(totals[i], Wide<T>(terms[at + i]), at + i));
      }
    }
  });
}

template <class W>
W log_add_exp(W a, W b) {
  if (std::real(a) < std::real(b)) std::swap(a, b);
  if (std::real(b) == -INFINITY || (std::real(a) == INFINITY && a == b)) return a;
  if constexpr (std::is_floating_point_v<W>) {
    return a + std::log1p(std::exp(b - a));
  } else {
    return a + std::log(1.0 + std::exp(b - a));
  }
}

}  // namespace

void scan_lines(Element element, Lines lines, Scan scan, bool reverse, const void* input, void* out) {
  with_type(element, [&]<class T>(T) {
    using W = Wide<T>;
    const auto run = [&](auto advance) {
      run_scan(lines, reverse, static_cast<const T*>(input), static_cast<T*>(out), advance);
    };
    switch (scan) {
      case Scan::kSum:
        return run([](W total, W term, int64_t) { return total + term; });
      case Scan::kProduct:
        return run([](W total, W term, int64_t) { return total * term; });
      case Scan::kLogSumExp:
        return run([](W total, W term, int64_t) { return log_add_exp(total, term); });
    }
  });
}

void running_extremes(Element element, Lines lines, bool largest, const void* input, void* values, int64_t* indices) {
  if (lines.size() == 0) return;
  with_real_type(element, [&]<class T>(T) {
    const int64_t inner = lines.inner, block = lines.length * inner;
    parallel_for(lines.outer, ceil_div(kStreamingGrain, block), [=](int64_t begin, int64_t end) {
      const T* x = static_cast<const T*>(input);
      T* best = static_cast<T*>(values);
      Progress progress;
      for (int64_t at = begin * block; at < end * block;) {
        for (const int64_t stop = at + inner; at < stop; ++at) best[at] = x[at], indices[at] = 0;
        for (int64_t step = 1; step < lines.length; ++step, progress.add(inner)) {
          for (const int64_t stop = at + inner; at < stop; ++at) {
            const T record = best[at - inner];
            const bool takes = (largest ? x[at] >= record : x[at] <= record) || x[at] != x[at];
            best[at] = takes ? x[at] : record;
            indices[at] = takes ? step : indices[at - inner];
          }
        }
      }
    });
  });
}

void linear_recurrence(Element element, Lines lines, bool reverse, const void* factors, const void* terms, void* out) {
  with_type(element, [&]<class T>(T) {
    using W = Wide<T>;
    const int64_t shift = reverse ? lines.inner : 0;
    run_scan(lines, reverse, static_cast<const T*>(terms), static_cast<T*>(out),
             [=](W total, W term, int64_t at) { return term + W(static_cast<const T*>(factors)[at + shift]) * total; });
  });
}

}  // namespace rushlight::RUSHLIGHT_ISA
