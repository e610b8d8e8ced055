// A few rows times a layer's weight, as the transposed product. The rows are packed in place of the weight, which then
// streams from memory just once, while the arithmetic goes on.
#pragma once

#include "kernels/products/matmul.h"

namespace rushlight::RUSHLIGHT_ISA {

bool prefers_weight_rows(const Product<float>& product, int64_t threads);
void multiply_by_weight_rows(const Product<float>& product, int64_t threads);

}  // namespace rushlight::RUSHLIGHT_ISA
