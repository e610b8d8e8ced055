// Stockham's method, which goes back and forth between two buffers and needs no reordering. A real signal is read as a
// complex one of half the length, whose spectrum is then untangled.
#include "kernels/signal/fourier.h"

#include <numbers>

#include "runtime/buffers.h"
#include "runtime/pool.h"
#include "simd/transpose.h"

namespace rushlight::RUSHLIGHT_ISA {
namespace {

template <class T>
struct Root {
  T real, imag;
};

template <class T>
struct Lanes {
  Vec<T> real, imag;

  RUSHLIGHT_INLINE Lanes operator+(Lanes other) const { return {real + other.real, imag + other.imag}; }
  RUSHLIGHT_INLINE Lanes operator-(Lanes other) const { return {real - other.real, imag - other.imag}; }
  RUSHLIGHT_INLINE Lanes operator*(T factor) const { return {real * factor, imag * factor}; }
  RUSHLIGHT_INLINE Lanes operator*(Root<T> w) const {
    return {fma(real, w.real, imag * -w.imag), fma(imag, w.real, real * w.imag)};
  }
  RUSHLIGHT_INLINE Lanes times_i() const { return {-imag, real}; }
  RUSHLIGHT_INLINE Lanes conj() const { return {real, -imag}; }
};

// exp(sign * 2 pi i k / n) for each k below n, as products of a coarse and a fine turn, which saves most sines.
template <class T>
void fill_roots(Root<T>* roots, int64_t n, double sign) {
  constexpr int64_t kFine = 16;
  const auto turn = [=](int64_t k) {
    return std::polar(1.0, sign * 2 * std::numbers::pi * (2 * k > n ? k - n : k) / n);
  };
  std::complex<double> fine[kFine], coarse;
  for (int64_t k = 0; k < std::min(n, kFine); ++k) fine[k] = turn(k);
  for (int64_t k = 0; k < n; ++k) {
    if (k % kFine == 0) coarse = turn(k);
    const std::complex<double> root = coarse * fine[k % kFine];
    const bool on_axis = 4 * k % n == 0;
    roots[k] = {T(on_axis ? std::round(root.real()) : root.real()), T(on_axis ? std::round(root.imag()) : root.imag())};
  }
}

// The transform of R values in place, where `unit` holds the R-th roots of unity.
template <int R, class T>
RUSHLIGHT_INLINE void butterfly(Lanes<T>* a, const Root<T>* unit) {
  Lanes<T> sums[R / 2 + 1], gaps[R / 2 + 1];
  if constexpr (R == 2) {
    sums[0] = a[0] + a[1], a[1] = a[0] - a[1], a[0] = sums[0];
  } else if constexpr (R == 4) {
    sums[0] = a[0] + a[2], sums[1] = a[1] + a[3];
    gaps[0] = a[0] - a[2], gaps[1] = (a[1] - a[3]).times_i() * unit[1].imag;
    a[0] = sums[0] + sums[1], a[1] = gaps[0] + gaps[1], a[2] = sums[0] - sums[1], a[3] = gaps[0] - gaps[1];
  } else {
    const Lanes<T> first = a[0];
    RUSHLIGHT_UNROLL
    for (int j = 1; j <= R / 2; ++j) sums[j] = a[j] + a[R - j], gaps[j] = a[j] - a[R - j], a[0] = a[0] + sums[j];
    RUSHLIGHT_UNROLL
    for (int k = 1; k <= R / 2; ++k) {
      Lanes<T> even = first + sums[1] * unit[k].real, odd = gaps[1] * unit[k].imag;
      RUSHLIGHT_UNROLL
      for (int j = 2; j <= R / 2; ++j) {
        even = even + sums[j] * unit[j * k % R].real, odd = odd + gaps[j] * unit[j * k % R].imag;
      }
      a[k] = {even.real - odd.imag, even.imag + odd.real}, a[R - k] = {even.real + odd.imag, even.imag - odd.real};
    }
  }
}

// Splits `count` interleaved signals of n / count values into R times as many. Root k of n is `roots[k * step]`.
template <int R, class T>
void split(const Lanes<T>* from, Lanes<T>* to, int64_t n, int64_t count, const Root<T>* roots, int64_t step) {
  const int64_t part = n / R;
  Root<T> unit[R];
  for (int k = 0; k < R; ++k) unit[k] = roots[k * part * step];
  for (int64_t start = 0; start < part; start += count) {
    for (int64_t signal = 0; signal < count; ++signal) {
      Lanes<T> a[R];
      RUSHLIGHT_UNROLL
      for (int k = 0; k < R; ++k) a[k] = from[start + signal + k * part];
      butterfly<R>(a, unit);
      RUSHLIGHT_UNROLL
      for (int k = 0; k < R; ++k)
        to[R * start + k * count + signal] = k && start ? a[k] * roots[k * start * step] : a[k];
    }
  }
}

// Both buffers are overwritten, and `values` ends at the one with the result.
template <class T>
void transform(Lanes<T>*& values, Lanes<T>*& spare, int64_t n, const Root<T>* roots, int64_t step) {
  int64_t count = 1;
  const auto take = [&]<int R>() {
    for (; n / count % R == 0; count *= R, std::swap(values, spare)) split<R>(values, spare, n, count, roots, step);
  };
  [&]<size_t... I>(std::index_sequence<I...>) {
    (take.template operator()<kRadices[I]>(), ...);
  }(std::make_index_sequence<std::size(kRadices)>());
}

// Between the spectrum of n complex values and twice that of the 2n reals in them. The roots' sign says which way.
template <class T>
void untangle(Lanes<T>* values, int64_t n, const Root<T>* roots, T sign) {
  for (int64_t k = 0; 2 * k <= n; ++k) {
    const Lanes<T> own = values[k], mirror = values[n - k].conj(), sum = own + mirror;
    const Lanes<T> turned = (own - mirror) * Root<T>{-sign * roots[k].imag, sign * roots[k].real};
    values[k] = sum + turned, values[n - k] = (sum - turned).conj();
  }
}

// The first `count` complex numbers at `from`, or at `to`, are the lanes.
template <class T>
RUSHLIGHT_INLINE Lanes<T> load_across(const T* from, int count) {
  using V = Vec<T>;
  const V low = V::load(from, std::min(2 * count, V::kLanes));
  const V high = 2 * count > V::kLanes ? V::load(from + V::kLanes, 2 * count - V::kLanes) : V(T(0));
  return {shuffle(low, high, [](int i) { return 2 * i; }), shuffle(low, high, [](int i) { return 2 * i + 1; })};
}

template <class T>
RUSHLIGHT_INLINE void store_across(Lanes<T> value, T* to, int count) {
  constexpr int kLanes = Vec<T>::kLanes;
  interleave<1, kLanes, false>(value.real, value.imag).store(to, std::min(2 * count, kLanes));
  if (2 * count > kLanes) interleave<1, kLanes, true>(value.real, value.imag).store(to + kLanes, 2 * count - kLanes);
}

template <class T>
void transform_lines(const Transform& t, const T* input, T* out) {
  constexpr int64_t kLanes = Vec<T>::kLanes;
  const bool from_real = t.sort == Transform::kFromReal, to_real = t.sort == Transform::kToReal, across = t.inner > 1;
  const int64_t step = from_real || to_real ? 2 : 1, n = t.length / step, read = n + to_real, written = n + from_real;
  const T sign = t.inverse ? 1 : -1, scale = from_real ? t.scale / 2 : t.scale;
  const Scratch<Root<T>> roots(t.length);
  fill_roots(roots.data(), t.length, sign);
  const int64_t neighbours = across ? t.inner : t.outer, groups = ceil_div(neighbours, kLanes);
  parallel_for(
      across ? t.outer * groups : groups, ceil_div(kStreamingGrain, 2 * n * kLanes), [&](int64_t begin, int64_t end) {
        const Scratch<Lanes<T>> buffers(2 * (n + 1));
        Lanes<T>*values = buffers.data(), *spare = values + n + 1;
        for (int64_t group = begin; group < end; ++group) {
          const int64_t first = group % groups * kLanes, count = std::min(kLanes, neighbours - first);
          const int64_t corner = 2 * (group / groups * n * t.inner + first);
          if (across) {
            for (int64_t k = 0; k < n; ++k) values[k] = load_across(input + corner + 2 * k * t.inner, count);
          } else {
            if (count < kLanes) std::fill_n(values, read, Lanes<T>{T(0), T(0)});
            transpose_copy(input + 2 * first * read, 2 * read, reinterpret_cast<T*>(values), kLanes, count, 2 * read);
          }
          // The two ends of a real signal's spectrum are real.
          if (to_real) values[0].imag = values[n].imag = T(0), untangle(values, n, roots.data(), sign);
          transform(values, spare, n, roots.data(), step);
          if (from_real)
            values[n] = values[0], untangle(values, n, roots.data(), sign), values[0].imag = values[n].imag = T(0);
          for (int64_t k = 0; scale != 1 && k < written; ++k) values[k] = values[k] * scale;
          if (across) {
            for (int64_t k = 0; k < n; ++k) store_across(values[k], out + corner + 2 * k * t.inner, count);
          } else {
            transpose_copy_by_columns(reinterpret_cast<const T*>(values), kLanes, out + 2 * first * written,
                                      2 * written, 2 * written, count);
          }
        }
      });
}

}  // namespace

void fourier(const Transform& transform, const void* input, void* out) {
  with_real_type(transform.part,
                 [&]<class T>(T) { transform_lines(transform, static_cast<const T*>(input), static_cast<T*>(out)); });
}

}  // namespace rushlight::RUSHLIGHT_ISA
