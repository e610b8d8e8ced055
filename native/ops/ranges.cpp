// Evenly spaced numbers, rounded as `_ops/base/ranges.py` explains.
#include <cmath>

#include "ops/dtypes.h"
#include "ops/registry.h"

namespace rushlight::core {

static bool is_real(Object* value) {
  return host::sort_of(value) == Sort::kInt || host::sort_of(value) == Sort::kFloat;
}

// `(kind, count, start, step)`
RUSHLIGHT_OP(arange) {
  Kind& kind = kind_at(args, 0);
  const int64_t count = int_at(args, 1);
  if (count > kFewElements || !is_real(argument(args, 2)) || !is_real(argument(args, 3))) return false;
  const Number start = host::read_number(args[2]), step = host::read_number(args[3]);
  const bool is_whole = start.is_whole && step.is_whole;
  if (!is_whole && !kind.differentiable) return false;
  return with_type(kind.dtype, [&]<class T>(T) {
    results.give(new_array(kind, {&count, 1}));
    T* const out = reinterpret_cast<T*>(results.arrays[0]->data());
    for (int64_t i = 0; i < count; ++i) {
      out[i] = is_whole ? T(int64_t(start.whole + uint64_t(i) * step.whole)) : T(i * step.real + start.real);
    }
  });
}

// `(kind, count, start, end, base)`
RUSHLIGHT_OP(linspace) {
  Kind& kind = kind_at(args, 0);
  const int64_t count = int_at(args, 1), steps = std::max<int64_t>(count - 1, 1), half = count > 1 ? count / 2 : count;
  const bool has_base = argument(args, 4) != host::none;
  if (count > kFewElements || !kind.differentiable || !std::ranges::all_of(args.subspan(2, 2 + has_base), is_real))
    return false;
  double start = host::read_number(args[2]).real, end = host::read_number(args[3]).real, step = (end - start) / steps;
  const double base = has_base ? host::read_number(args[4]).real : 0;
  if (const float length = float(end) - float(start);
      kind.dtype == DType::kFloat32 && !has_base && std::isfinite(length)) {
    start = float(start), end = float(end), step = length / steps;
  }
  return with_type(kind.dtype, [&]<class T>(T) {
    results.give(new_array(kind, {&count, 1}));
    T* const out = reinterpret_cast<T*>(results.arrays[0]->data());
    for (int64_t i = 0; i < count; ++i) {
      const double value = i < half ? start + step * i : end - step * (count - 1 - i);
      out[i] = T(has_base ? std::pow(base, value) : value);
    }
  });
}

}  // namespace rushlight::core
