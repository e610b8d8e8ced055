// How fast a draw moves with a parameter while its quantile stays fixed: -(d cdf / d parameter) / density.
// This is the gradient of `rsample` for distributions whose quantile function has no closed form.
#pragma once

#include <cstdint>

#include "runtime/dispatch.h"

namespace rushlight {

RUSHLIGHT_KERNEL(gamma_slopes, void(const double* shape, const double* draw, double* out, int64_t n));

// With respect to `a`, for draws from Beta(a, b).
RUSHLIGHT_KERNEL(beta_slopes, void(const double* a, const double* b, const double* draw, double* out, int64_t n));

}  // namespace rushlight
