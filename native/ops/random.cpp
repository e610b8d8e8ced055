#include "ops/random.h"

#include <limits>

#include "kernels/elementwise/range_check.h"
#include "ops/dense.h"

namespace rushlight::core {

void seed_stream(RandomState& state, uint64_t seed) {
  state = {{static_cast<uint32_t>(seed)}, RandomState::kWords, 0, 0, seed};
  for (uint32_t i = 1; i < RandomState::kWords; ++i) {
    state.words[i] = 1812433253u * (state.words[i - 1] ^ state.words[i - 1] >> 30) + i;
  }
}

template <class T, class Kernel>
static Ref<Array> choose_by(const Kernel& kernel, RandomState& state, const Array& array, int64_t count) {
  const T* const weights = elements_of<T>(&array);
  if (!all_within(weights, array.size, T(0), std::numeric_limits<T>::max())) {
    fail("multinomial: the probability tensor holds inf, nan or a negative number. Weights must be finite and >= 0.");
  }
  const int64_t rows = array.ndim == 2 ? array.shape()[0] : 1, n = array.shape().back();
  for (int64_t row = 0; row < rows; ++row) {
    if (all_within(weights + row * n, n, T(0), T(0))) {
      fail("multinomial: row ", row, " has no positive weight, so nothing can be drawn from it.");
    }
  }
  const Ref<Array> out = new_array(kind_on_cpu(DType::kInt64), sizes({rows, count}).last(array.ndim));
  for (int64_t row = 0; row < rows && count > 0; ++row) {
    kernel(state, weights + row * n, n, elements_of<int64_t>(out) + row * count, count);
  }
  return out;
}

Ref<Array> choose(RandomState& state, Ref<Array> weights, int64_t count) {
  if (weights->ndim < 1 || weights->ndim > 2 || count < 0) {
    fail("multinomial: cannot draw ", count, " samples from weights of shape ", weights->shape());
  }
  return weights->kind->dtype == DType::kFloat64
             ? choose_by<double>(choose_by_doubles, state, *dense(weights, DType::kFloat64), count)
             : choose_by<float>(choose_by_floats, state, *dense(weights), count);
}

// A law's arguments are `(kind, shape, strides, generator, *parameters)`. Its kernel draws only T.
template <class T, class Kernel, class... Parameters>
static bool drawn(Args args, Results& results, const Kernel& kernel, Parameters... parameters) {
  Kind& kind = kind_at(args, 0);
  if (kind.dtype != kDTypeOf<T> || argument(args, 2) != host::none) return false;
  const Ref<Array> result = new_array(kind, IntsAt(args, 1));
  kernel(host::random_state(argument(args, 3)), elements_of<T>(result), result->size, parameters...);
  return results.give(result);
}

RUSHLIGHT_OP(uniform) {
  const double low = real_at(args, 4), high = real_at(args, 5);
  return drawn<float>(args, results, uniform_floats, low, high) ||
         drawn<double>(args, results, uniform_doubles, low, high);
}

RUSHLIGHT_OP(normal) {
  const double mean = real_at(args, 4), deviation = real_at(args, 5);
  const bool in_blocks = int_at(args, 6);
  return drawn<float>(args, results, draw_normal<float>, mean, deviation, in_blocks) ||
         drawn<double>(args, results, draw_normal<double>, mean, deviation, in_blocks);
}

RUSHLIGHT_OP(integers) {
  const Number count = host::read_number(argument(args, 5));
  return count.is_whole &&
         drawn<int64_t>(args, results, random_integers, int_at(args, 4), count.whole, int_at(args, 6));
}

RUSHLIGHT_OP(permutation) { return drawn<int64_t>(args, results, random_permutation); }

}  // namespace rushlight::core
