// Elementwise ops on integers and bools that are no single loop of the host's.
#include "ops/dtypes.h"
#include "ops/elementwise.h"
#include "ops/elementwise_call.h"

namespace rushlight::core {
namespace {

// An op has a function `of(a, b, c)` of up to three operands.
struct Op {
  static constexpr bool kHasCondition = false, kDivides = false;
};

struct Where : Op {
  static constexpr bool kHasCondition = true;
  static int64_t of(int64_t condition, int64_t input, int64_t other) { return condition ? input : other; }
};

struct MaskedFill : Where {
  static int64_t of(int64_t mask, int64_t input, int64_t value) { return mask ? value : input; }
};

struct Clamp : Op {
  static int64_t of(int64_t input, int64_t low, int64_t high) { return std::min(std::max(input, low), high); }
};

struct Sign : Op {
  static int64_t of(int64_t input, int64_t, int64_t) { return (input > 0) - (input < 0); }
};

struct Power : Op {
  static int64_t of(int64_t base, int64_t exponent, int64_t) {
    // A whole number to a negative power is 0, unless it is 1 or -1.
    if (exponent < 0) return base == 1 || base == -1 ? (exponent & 1 ? base : 1) : 0;
    uint64_t result = 1;
    for (uint64_t square = base; exponent; exponent >>= 1, square *= square) result *= exponent & 1 ? square : 1;
    return result;
  }
};

// The processor would trap on the lowest integer over -1.
struct Fmod : Op {
  static constexpr bool kDivides = true;
  static int64_t of(int64_t input, int64_t other, int64_t) { return other == -1 ? 0 : input % other; }
};

struct TruncDivide : Fmod {
  static int64_t of(int64_t input, int64_t other, int64_t) { return other == -1 ? -uint64_t(input) : input / other; }
};

struct Remainder : Fmod {
  static int64_t of(int64_t input, int64_t other, int64_t) {
    const int64_t left = Fmod::of(input, other, 0);
    return left && (left ^ other) < 0 ? left + other : left;
  }
};

struct FloorDivide : Fmod {
  static int64_t of(int64_t input, int64_t other, int64_t) {
    return TruncDivide::of(input, other, 0) - (Fmod::of(input, other, 0) && (input ^ other) < 0);
  }
};

// Calls `visit(at)` for each element, where `at(k)` is its address in the result and then in each operand.
template <class Visit>
void for_each_element(Loop<4>& loop, const Visit& visit) {
  for_each_tile(loop, 8192, kStreamingGrain, [&](char* const* data, int64_t rows, int64_t columns) {
    const auto along = loop.dims[0], down = loop.dims[1];
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t column = 0; column < columns; ++column) {
        visit([&](int k) { return data[k] + row * down.stride[k] + column * along.stride[k]; });
      }
    }
  });
}

template <class Function, class T>
bool run_integer_op(const Plan& plan, Args operands, Ref<Array>& out) {
  ElementwiseCall call;
  for (Object* operand : operands) {
    const bool is_condition = Function::kHasCondition && call.count == 0;
    if (const Tensor* tensor = as_tensor(operand)) {
      if (!tensor->array->is_plain() || tensor->kind().dtype != (is_condition ? DType::kBool : plan.kind->dtype))
        return false;
      if (!Function::kHasCondition && tensor->array->size > kFewElements) return false;
      call.add(tensor->array);
    } else if (is_condition || !store_number(*plan.kind, operand, false, call.add_number(sizeof(T)))) {
      return false;
    }
  }
  Ref<Array> result = out;
  if (!call.has_array() || !call.prepare(plan, result, call.is_flat()) || result->size == 0) return false;
  // Operands that the op lacks repeat its first.
  for (int k = call.count; k < 3; ++k) call.inputs[k] = call.inputs[0];
  Loop<4> loop;
  fill_loop(loop, Operand(*result), {call.inputs, 3});
  loop.simplify(0);
  if constexpr (Function::kDivides) {
    // Such a loop is run at once and on this thread, so that no zero can come in after the check.
    bool has_zero = false;
    if (result->size > kFewElements) return false;
    for_each_element(loop, [&](const auto& at) { has_zero |= load<T>(at(2)) == 0; });
    if (has_zero) return false;
  }
  run_kernel(result->size, [&] {
    for_each_element(loop, [](const auto& at) {
      using First = std::conditional_t<Function::kHasCondition, bool, T>;
      const T value = Function::of(load<First>(at(1)), load<T>(at(2)), load<T>(at(3)));
      std::memcpy(at(0), &value, sizeof value);
    });
  });
  return out = std::move(result), true;
}

}  // namespace

void choose_integer_op(Plan& plan) {
  with_type(plan.kind->dtype, [&]<class T>(T) {
    if constexpr (std::is_integral_v<T>) {
      const std::string_view name = plan.name;
      if (name == "where") plan.kernel = run_integer_op<Where, T>;
      if (name == "masked_fill") plan.kernel = run_integer_op<MaskedFill, T>;
      if constexpr (!std::is_same_v<T, bool>) {
        if (name == "clamp") plan.kernel = run_integer_op<Clamp, T>;
        if (name == "sign") plan.kernel = run_integer_op<Sign, T>;
        if (name == "pow") plan.kernel = run_integer_op<Power, T>;
        if (name == "fmod") plan.kernel = run_integer_op<Fmod, T>;
        if (name == "trunc_divide") plan.kernel = run_integer_op<TruncDivide, T>;
        if (name == "remainder") plan.kernel = run_integer_op<Remainder, T>;
        if (name == "floor_divide") plan.kernel = run_integer_op<FloorDivide, T>;
      }
    }
  });
}

}  // namespace rushlight::core
