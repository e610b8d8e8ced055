#pragma once

#include "core/primitive.h"
#include "ops/copies.h"

namespace rushlight::core {

// The operands of one elementwise call, and the array for its result.
class ElementwiseCall {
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

}  // namespace rushlight::core
