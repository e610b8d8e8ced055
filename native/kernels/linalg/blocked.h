// Solving with and factoring large real matrices. Each problem is halved until it is a small block, which leaves most
// of its work to matrix products.
#pragma once

#include "kernels/linalg/elimination.h"

namespace rushlight {

// `substitute` and `eliminate` pass their large problems on to these.
RUSHLIGHT_KERNEL(substitute_in_blocks,
                 void(Element element, const Matrices& triangles, const Matrices& sides, bool upper, bool unit));
RUSHLIGHT_KERNEL(eliminate_in_blocks,
                 void(Element element, const Matrices& matrices, int32_t* pivots, int64_t start, int64_t stop));

// Replaces the upper triangle of each symmetric matrix by U, where U^T U is the matrix, and clears the rest. Returns
// false if one is not positive definite.
RUSHLIGHT_KERNEL(factor_symmetric, bool(Element element, const Matrices& matrices));

}  // namespace rushlight
