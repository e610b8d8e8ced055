// The classical orthogonal polynomials at `x`, of the degree `trunc(n)`. A negative degree gives 0.
#pragma once

#include <cmath>
#include <cstdint>
#include <stdexcept>
#include <string>

namespace rushlight::RUSHLIGHT_ISA {

// The family that begins with 1 and `linear`, in which `next(k, of degree k, of degree k - 1)` has the degree k + 1.
template <class T, class Next>
T by_recurrence(T n, T linear, Next next) {
  constexpr int kMaxDegree = 200'000;
  if (!(n >= 1)) return n > -1;
  T previous = 1, current = linear;
  for (int degree = 1; degree + 1 <= n && current == current; ++degree) {
    if (degree > kMaxDegree) {
      throw std::runtime_error("A polynomial of degree " + std::to_string(int64_t(std::fmin(n, 1e18))) +
                               " would take too long. Use at most " + std::to_string(kMaxDegree) + ".");
    }
    const T following = next(T(degree), current, previous);
    previous = current, current = following;
  }
  return current;
}

// Of the kind whose first degree is `kSlope * x + kIntercept`, and perhaps at `2 * x - 1`.
template <int kSlope, int kIntercept, bool kShifted>
constexpr auto chebyshev = []<class T>(T x, T n) -> T {
  if (kShifted) x = 2 * x - 1;
  if (!(std::abs(x) <= 1 && n > 8)) {
    return by_recurrence(n, kSlope * x + kIntercept, [=](T, T p, T q) { return 2 * x * p - q; });
  }
  const double angle = std::acos(std::abs(double(x))), whole = std::trunc(n);
  const auto second_kind = [=](double degree) {
    const double size = angle == 0 ? degree + 1 : std::sin((degree + 1) * angle) / std::sin(angle);
    return x < 0 && std::fmod(degree, 2) == 1 ? -size : size;
  };
  return (kSlope * double(x) + kIntercept) * second_kind(whole - 1) - second_kind(whole - 2);
};

// The physicists' for a scale of 2, and the probabilists' for 1.
template <int kScale>
constexpr auto hermite = []<class T>(T x, T n) {
  return by_recurrence(n, kScale * x, [=](T k, T p, T q) { return kScale * x * p - kScale * k * q; });
};

constexpr auto laguerre = []<class T>(T x, T n) {
  return by_recurrence(n, 1 - x, [=](T k, T p, T q) { return ((2 * k + (1 - x)) * p - k * q) / (k + 1); });
};

constexpr auto legendre = []<class T>(T x, T n) {
  return by_recurrence(n, x, [=](T k, T p, T q) { return ((2 * k + 1) * x * p - k * q) / (k + 1); });
};

}  // namespace rushlight::RUSHLIGHT_ISA
