// The kernels that a pointwise primitive's `Plan` can have.
#pragma once

#include "core/primitive.h"

namespace rushlight::core {

// Gives `plan` the op of the vector table that has its name, if there is one for its kind.
bool choose_vector_op(Plan& plan);
void choose_integer_op(Plan& plan);
// Runs `plan.loop`, on one or two operands. Any others are numbers, which a loop without a context gets in its place.
bool run_borrowed_loop(const Plan& plan, Args operands, Ref<Array>& out);
// For the meta device.
bool describe_result(const Plan& plan, Args operands, Ref<Array>& out);

// Copies between float32 and a half type.
void convert_half(const Array& target, const Array& source);

}  // namespace rushlight::core
