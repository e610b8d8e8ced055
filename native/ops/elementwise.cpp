#include "ops/elementwise.h"

#include "kernels/elementwise/pointwise.h"
#include "kernels/elementwise/predicates.h"
#include "ops/copies.h"
#include "ops/dtypes.h"
#include "ops/elementwise_call.h"

namespace rushlight::core {
namespace {

int find_vector_op(std::string_view name) {
  const auto ops = pointwise_ops();
  const auto found = std::ranges::find(ops, name, &PointwiseOp::name);
  return found == ops.end() ? -1 : found - ops.begin();
}

void run_vector_loop(int index, int64_t item_size, NarrowOperands narrow, const Array& out, Operands inputs) {
  PointwiseLoop loop;
  fill_loop(loop, Operand(out), inputs);
  if (out.size) run_kernel(out.size, [&] { pointwise(index, item_size, narrow, loop); });
}

// Computes in T.
template <class T>
bool run_vector_op(const Plan& plan, Args operands, Ref<Array>& out) {
  const PointwiseOp& op = pointwise_ops()[plan.index];
  if (int(operands.size()) != op.inputs) return false;
  NarrowOperands narrow{plan.kind->is_narrow, plan.kind->dtype == DType::kBFloat16};
  ElementwiseCall call;
  for (int k = 0; k < op.inputs; ++k) {
    const bool is_condition = k == 0 && op.has_condition;
    if (const Tensor* tensor = as_tensor(operands[k])) {
      const Array& array = *tensor->array;
      if (!array.is_plain() || (is_condition ? array.kind->dtype != DType::kBool : array.kind != plan.kind))
        return false;
      narrow.which |= unsigned{array.kind->is_narrow} << (1 + k);
      call.add(tensor->array);
    } else {
      const Sort sort = host::sort_of(operands[k]);
      if (is_condition || (sort != Sort::kFloat && sort != Sort::kInt && sort != Sort::kBool)) return false;
      const T number = host::read_number(operands[k]).real;
      std::memcpy(call.add_number(sizeof(T)), &number, sizeof number);
    }
  }
  if (!call.has_array()) return false;
  const bool flat = call.is_flat();
  if (!call.prepare(plan, out, flat)) return false;

  if (flat && out->contiguous && out->size < op.grain && !narrow.which && !op.has_condition) {
    PointwiseTile row{1, out->size, {out->data()}};
    for (int k = 0; k < op.inputs; ++k)
      row.data[1 + k] = call.inputs[k].data, row.repeats[1 + k] = !call.inputs[k].ndim;
    if (out->size) (sizeof(T) == sizeof(float) ? op.on_floats : op.on_doubles)(row);
  } else {
    run_vector_loop(plan.index, sizeof(T), narrow, *out, call.operands());
  }
  return true;
}

// `(real, imag)`
bool run_pairing(const Plan& plan, Args operands, Ref<Array>& out) {
  ElementwiseCall call;
  for (Object* operand : operands) {
    const Tensor* tensor = as_tensor(operand);
    if (out || !tensor || !tensor->array->is_plain() || &tensor->kind() != plan.kind) return false;
    call.add(tensor->array);
  }
  Ref<Array> result = call.allocate(plan);
  if (result->size > kFewElements) return false;
  Operand part(*result);
  part.item_size /= 2;
  for (int k = 0; k < 2 && result->size; ++k, part.data += part.item_size) copy_items(part, call.inputs[k]);
  return out = std::move(result), true;
}

}  // namespace

bool choose_vector_op(Plan& plan) {
  const DType dtype = plan.kind->dtype;
  const std::string_view name = plan.name;
  if (name == "complex" && (dtype == DType::kFloat32 || dtype == DType::kFloat64)) plan.kernel = run_pairing;
  if (dtype <= DType::kInt64) choose_integer_op(plan);
  if (plan.kernel) return true;
  if (dtype < DType::kFloat16 || dtype > DType::kFloat64) return false;
  if (plan.result_kind != plan.kind) {
    plan.loop = find_predicate(plan.name, *castable(*plan.kind)), plan.loop_context = nullptr;
    return plan.loop && (plan.kernel = run_borrowed_loop);
  }
  if ((plan.index = find_vector_op(plan.name)) < 0) return false;
  plan.kernel = dtype == DType::kFloat64 ? run_vector_op<double> : run_vector_op<float>;
  return plan.is_vector_op = true;
}

bool run_borrowed_loop(const Plan& plan, Args operands, Ref<Array>& out) {
  ElementwiseCall call;
  std::array<double, 3> options{};
  for (size_t given = 0; Object* operand : operands) {
    if (call.count == 2) {
      options.at(given++) = host::read_number(operand).real;
    } else if (const Tensor* tensor = as_tensor(operand)) {
      if (!tensor->array->is_plain() || !tensor->array->is_aligned() || &tensor->kind() != plan.kind) return false;
      call.add(tensor->array);
    } else {
      // A comparison must see the true value of an int that arithmetic would wrap.
      const bool wraps = plan.result_kind == plan.kind && plan.kind->dtype != DType::kBool;
      if (!store_number(*plan.kind, operand, wraps, call.add_number(plan.kind->item_size))) return false;
    }
  }
  if (!call.has_array() || (out && !out->is_aligned()) || !call.prepare(plan, out, call.is_flat())) return false;
  if (out->size == 0) return true;

  Loop<3> loop;
  fill_loop(loop, Operand(*out), call.operands());
  loop.simplify(0);
  const int count = call.count;
  run_kernel(out->size, [&] {
    for_each_tile(loop, 8192, kStreamingGrain, [&](char* const* data, int64_t rows, int64_t columns) {
      // The loop takes the output last.
      char* starts[3];
      intptr_t steps[3];
      const intptr_t length = columns;
      for (int64_t row = 0; row < rows; ++row) {
        for (int k = 0; k <= count; ++k) {
          const int own = k == count ? 0 : k + 1;
          starts[k] = data[own] + row * loop.dims[1].stride[own], steps[k] = loop.dims[0].stride[own];
        }
        plan.loop(starts, &length, steps, plan.loop_context ? plan.loop_context : &options);
      }
    });
  });
  return true;
}

bool describe_result(const Plan& plan, Args operands, Ref<Array>& out) {
  ElementwiseCall call;
  for (Object* operand : operands) {
    if (const Tensor* tensor = as_tensor(operand)) call.add(tensor->array);
  }
  if (!out) out = call.allocate(plan);
  return true;
}

void convert_half(const Array& target, const Array& source) {
  static const int index = find_vector_op("convert");
  const Kind& half = *(target.kind->is_narrow ? target : source).kind;
  const Operand input(source);
  run_vector_loop(index, sizeof(float), {target.kind->is_narrow ? 1u : 2u, half.dtype == DType::kBFloat16}, target,
                  {&input, 1});
}

}  // namespace rushlight::core
