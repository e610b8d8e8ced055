#include "ops/broadcast.h"

#include <array>

namespace rushlight {
namespace {

// An order lists dimensions from the innermost in memory to the outermost.
using Order = std::array<int, kMaxDims>;

bool is_dense(const Operand& operand, const Order& order) {
  int64_t expected = operand.item_size;
  for (int i = 0; i < operand.ndim; expected *= operand.shape[order[i++]]) {
    if (operand.shape[order[i]] != 1 && operand.strides[order[i]] != expected) return false;
  }
  return true;
}

// Positive if dimension `a` should lie outside `b`, negative if inside, and zero if no input has an opinion.
// The first input that moves along both decides.
int compare_dims(Operands inputs, Shape shape, int a, int b) {
  for (const Operand& input : inputs) {
    const int64_t along_a = std::abs(input.stride_in(shape, a)), along_b = std::abs(input.stride_in(shape, b));
    if (along_a == 0 || along_b == 0) continue;
    if (along_a != along_b) return along_a > along_b ? 1 : -1;
    if (shape[a] > shape[b]) return 1;
  }
  return 0;
}

// The addresses of the first byte of an operand and of the byte after its last.
std::pair<const char*, const char*> extent(const Operand& operand) {
  const char *low = operand.data, *high = low + operand.item_size;
  for (int d = 0; d < operand.ndim; ++d) {
    (operand.strides[d] < 0 ? low : high) += operand.strides[d] * (operand.shape[d] - 1);
  }
  return {low, high};
}

}  // namespace

void check_broadcasts_to(const Operand& operand, Shape shape, const char* op) {
  const int extra = static_cast<int>(shape.size()) - operand.ndim;
  bool fits = extra >= 0;
  for (int d = 0; fits && d < operand.ndim; ++d) fits = operand.shape[d] == 1 || operand.shape[d] == shape[extra + d];
  if (!fits) fail<std::invalid_argument>(op, ": shape ", operand.dims(), " does not broadcast to ", shape);
}

bool choose_strides(Operands inputs, Shape shape, int64_t* strides) {
  const int ndim = shape.size();
  Order order;
  for (int i = 0; i < ndim; ++i) order[i] = ndim - 1 - i;
  const auto all = [&](auto holds) { return std::ranges::all_of(inputs, holds); };
  const auto all_dense = [&](const Order& in) { return all([&](const Operand& x) { return is_dense(x, in); }); };
  const bool same_shape = all([&](const Operand& x) { return std::ranges::equal(x.dims(), shape); });
  if (ndim < 2 || (same_shape && all_dense(order))) return false;

  static constexpr Order kChannelsLast = {1, 3, 2, 0};
  if (same_shape && ndim == 4 && all_dense(kChannelsLast)) {
    order = kChannelsLast;
  } else {
    // The comparison is not transitive, so this insertion passes over dimensions about which there is no opinion.
    for (int next = 1; next < ndim; ++next) {
      for (int moving = next, other = next - 1; other >= 0; --other) {
        const int verdict = compare_dims(inputs, shape, order[other], order[moving]);
        if (verdict < 0) break;
        if (verdict > 0) std::swap(order[other], order[std::exchange(moving, other)]);
      }
    }
    // Inputs that share one dense layout pass it on whole, with the strides of their dimensions of size one.
    const auto like_first = [&](const Operand& x) {
      return std::ranges::equal(Shape(x.strides, ndim), Shape(inputs[0].strides, ndim), [&](int64_t a, int64_t b) {
        return a >= 0 && a * inputs[0].item_size == b * x.item_size;
      });
    };
    if (same_shape && all(like_first) && is_dense(inputs[0], order)) {
      for (int d = 0; d < ndim; ++d) strides[d] = inputs[0].strides[d] / inputs[0].item_size;
      return true;
    }
  }
  uint64_t stride = 1;  // It may wrap for a result that is too large to allocate anyway.
  for (int i = 0; i < ndim; stride *= std::max<int64_t>(shape[order[i++]], 1)) strides[order[i]] = stride;
  return true;
}

bool clobbers(const Operand& out, const Operand& input) {
  bool same = out.data == input.data && out.item_size == input.item_size;
  for (int d = 0; same && d < out.ndim; ++d)
    same = out.shape[d] == 1 || out.strides[d] == input.stride_in(out.dims(), d);
  if (same) return false;
  const auto [out_low, out_high] = extent(out);
  const auto [low, high] = extent(input);
  return low < out_high && out_low < high;
}

}  // namespace rushlight
