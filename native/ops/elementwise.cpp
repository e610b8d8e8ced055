#include "ops/elementwise.h"

#include "kernels/elementwise/pointwise.h"
#include "ops/copies.h"
#include "ops/dtypes.h"

namespace rushlight::core {
namespace {

// The operands of one call, and the array for its result.
class Call {
 public:
  void add(Ref<Array> array) {
    if (!largest_ || array->ndim > largest_->ndim) largest_ = array;
    inputs[count] = Operand(*array), arrays_[count++] = std::move(array);
  }

  void* add_number(int64_t item_size) {
    inputs[count] = Operand(numbers_[count], item_size);
    return numbers_[count++];
  }

  // Whether every operand is one value, or lies as a row-major array of the largest one's shape does.
  bool is_flat() const {
    return std::all_of(arrays_, arrays_ + count, [&](const Array* array) {
      return !array || array->ndim == 0 || (array->row_major && same_shape(array->shape(), largest_->shape()));
    });
  }

  // Makes `out`, or else copies the operands that writing to it would spoil. False if one has moved meanwhile.
  bool prepare(const Plan& plan, Ref<Array>& out, bool flat) {
    if (!out) {
      out = flat ? new_array(*plan.result_kind, largest_->shape()) : allocate(plan);
      return true;
    }
    bool copied = false;
    for (int k = 0; k < count; ++k) {
      if (!arrays_[k] || arrays_[k] == out || !clobbers(Operand(*out), inputs[k])) continue;
      if (!arrays_[k]->fits()) return false;
      arrays_[k] = contiguous_copy(*arrays_[k]), copied = true;
    }
    // A long copy lets other threads in.
    for (int k = 0; copied && k < count; ++k) {
      if (arrays_[k] && !arrays_[k]->fits()) return false;
      if (arrays_[k]) inputs[k] = Operand(*arrays_[k]);
    }
    return out->fits();
  }

  Ref<Array> allocate(const Plan& plan) const {
    Small<Shape, kMaxOperands> shapes;
    for (int k = 0; k < count; ++k) {
      if (arrays_[k]) shapes.push_back(inputs[k].dims());
    }
    Dims shape;
    broadcast_shapes(plan.name, shapes, shape);
    int64_t strides[kMaxDims];
    if (!choose_strides(operands(), shape, strides)) return new_array(*plan.result_kind, shape);
    for (size_t d = 0; d < shape.size(); ++d) strides[d] = uint64_t(strides[d]) * plan.result_kind->item_size;
    return new_array(*plan.result_kind, shape, strides);
  }

  Operands operands() const { return {inputs, size_t(count)}; }
  bool has_array() const { return largest_; }

  Operand inputs[kMaxOperands];
  int count = 0;

 private:
  Ref<Array> arrays_[kMaxOperands], largest_;
  alignas(16) char numbers_[kMaxOperands][16];
};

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
  Call call;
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

// For integers and bools: `(condition, first, second)` gives the operand at `kIfTrue` or else the other.
template <int kIfTrue>
bool run_choice(const Plan& plan, Args operands, Ref<Array>& out) {
  if (!with_type(plan.kind->dtype, [](auto) {})) return false;
  Call call;
  for (Object* operand : operands) {
    const Tensor* tensor = as_tensor(operand);
    const DType wanted = call.count ? plan.kind->dtype : DType::kBool;
    if (tensor && tensor->array->is_plain() && tensor->kind().dtype == wanted) {
      call.add(tensor->array);
    } else if (tensor || !call.count ||
               !store_number(*plan.kind, operand, false, call.add_number(plan.kind->item_size))) {
      return false;
    }
  }
  if (!call.prepare(plan, out, call.is_flat())) return false;
  if (out->size == 0) return true;
  Loop<4> loop;
  fill_loop(loop, Operand(*out), call.operands());
  loop.simplify(0);
  return with_type(plan.kind->dtype, [&]<class T>(T) {
    run_kernel(out->size, [&] {
      for_each_tile(loop, 8192, kStreamingGrain, [&](char* const* data, int64_t rows, int64_t columns) {
        const auto along = loop.dims[0], down = loop.dims[1];
        for (int64_t row = 0; row < rows; ++row) {
          for (int64_t column = 0; column < columns; ++column) {
            const auto at = [&](int k) { return data[k] + row * down.stride[k] + column * along.stride[k]; };
            const T choices[] = {load<T>(at(4 - kIfTrue)), load<T>(at(1 + kIfTrue))};
            std::memcpy(at(0), choices + load<bool>(at(1)), sizeof(T));
          }
        }
      });
    });
  });
}

// `(real, imag)`
bool run_pairing(const Plan& plan, Args operands, Ref<Array>& out) {
  Call call;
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
  if (name == "where" && dtype <= DType::kInt64) plan.kernel = run_choice<1>;
  if (name == "masked_fill" && dtype <= DType::kInt64) plan.kernel = run_choice<2>;
  if (plan.kernel) return true;
  if (dtype < DType::kFloat16 || dtype > DType::kFloat64 || plan.result_kind != plan.kind) return false;
  if ((plan.index = find_vector_op(plan.name)) < 0) return false;
  plan.kernel = dtype == DType::kFloat64 ? run_vector_op<double> : run_vector_op<float>;
  return true;
}

bool run_borrowed_loop(const Plan& plan, Args operands, Ref<Array>& out) {
  Call call;
  for (Object* operand : operands) {
    if (const Tensor* tensor = as_tensor(operand)) {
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
        plan.loop(starts, &length, steps, plan.loop_context);
      }
    });
  });
  return true;
}

bool describe_result(const Plan& plan, Args operands, Ref<Array>& out) {
  Call call;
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
