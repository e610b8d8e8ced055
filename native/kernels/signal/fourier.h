// Discrete Fourier transforms of many lines, each in a lane of its own.
#pragma once

#include "kernels/elements.h"
#include "runtime/dispatch.h"

namespace rushlight {

// Row-major arrays seen as (outer, line, inner). A real signal has an even `length`, and `inner` is 1.
struct Transform {
  enum Sort { kComplex, kFromReal, kToReal } sort;
  Element part;  // Of a real number, or of half a complex one.
  int64_t outer, length, inner;
  bool inverse;
  double scale;
};

// A length must be a product of these. They are taken in this order.
constexpr int kRadices[] = {4, 2, 3, 5, 7};

RUSHLIGHT_KERNEL(fourier, void(const Transform& transform, const void* input, void* out));

}  // namespace rushlight
