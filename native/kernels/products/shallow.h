// Products whose sums have only a few terms, such as outer products. Storing C is most of their work, so each row of it
// is written in one pass.
#pragma once

#include "kernels/products/matmul.h"

namespace rushlight::RUSHLIGHT_ISA {

constexpr int kMostShallowTerms = 8;

// C has at least one vector of columns. This leaves `finish` to its caller.
template <class T>
void multiply_shallow(const Product<T>& product);

}  // namespace rushlight::RUSHLIGHT_ISA
