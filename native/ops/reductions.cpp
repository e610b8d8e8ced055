#include "ops/reductions.h"

#include "ops/copies.h"
#include "ops/dense.h"
#include "ops/lines.h"
#include "ops/registry.h"

namespace rushlight::core {
namespace {

template <class T>
void divide(const Array& array, T divisor) {
  for (T& each : std::span(reinterpret_cast<T*>(array.data()), array.size)) each /= divisor;
}

bool reduced(Reduction reduction, const char* op, Args args, Results& results, bool averages = false) {
  const Ref<Array> given = array_at(args, 0);
  const bool in_float = is_computed_in_float(*given->kind);
  if (!given->is_plain() || (!in_float && given->kind->dtype != DType::kFloat64)) return false;
  if (!given->is_aligned()) return false;
  const Ref<Array> result = reduce(reduction, op, *given, IntsAt(args, 1), int_at(args, 2));
  if (averages && result->size) {
    const int64_t count = given->size / result->size;
    in_float ? divide<float>(*result, count) : divide<double>(*result, count);
  }
  return results.give(narrowed(result, *given->kind));
}

}  // namespace

Ref<Array> reduce(Reduction reduction, const char* op, const Array& input, Shape dims, bool keepdim) {
  uint64_t reduced = 0;
  for (int64_t dim : dims) {
    if (dim < -input.ndim || dim >= input.ndim) {
      fail<std::out_of_range>(op, ": no dim ", dim, " in shape ", input.shape());
    }
    const uint64_t bit = uint64_t{1} << (dim < 0 ? dim + input.ndim : dim);
    if (reduced & bit) fail(op, ": dim ", dim, " is listed twice");
    reduced |= bit;
  }

  Dims shape;
  for (int d = 0; d < input.ndim; ++d) {
    const bool kept = !(reduced >> d & 1);
    if (kept || keepdim) shape.push_back(kept ? input.shape()[d] : 1);
    if (!kept && input.shape()[d] == 0 && reduction != Reduction::kSum) {
      fail<std::out_of_range>(op, ": dim ", d, " of shape ", input.shape(), " is empty, so it has no extreme");
    }
  }
  const CastRow widen = input.kind->is_narrow ? find_cast(Castable::kFloat32, *castable(*input.kind)) : nullptr;
  Ref<Array> result = widen ? new_floats(shape) : new_array(*input.kind, shape);
  const int64_t item_size = result->kind->item_size;

  Loop<2> loop;
  loop.data[0] = result->data(), loop.data[1] = elements_of<char>(&input);
  int64_t bytes = item_size;
  for (int d = input.ndim - 1; d >= 0; --d) {
    const bool kept = !(reduced >> d & 1);
    loop.dims[loop.ndim++] = {input.shape()[d], {kept ? bytes : 0, input.strides()[d]}};
    if (kept) bytes *= input.shape()[d];
  }
  if (input.size == 0) std::memset(result->data(), 0, bytes);
  if (input.size) run_kernel(input.size, [&] { reduce_widened(reduction, item_size, loop, widen); });
  return result;
}

RUSHLIGHT_OP(sum) { return reduced(Reduction::kSum, "sum", args, results) || sum_integers(args, results); }
RUSHLIGHT_OP(amax) {
  return reduced(Reduction::kMax, "amax", args, results) || find_extremes(args, results, true, kValues);
}
RUSHLIGHT_OP(amin) {
  return reduced(Reduction::kMin, "amin", args, results) || find_extremes(args, results, false, kValues);
}

RUSHLIGHT_OP(mean) { return reduced(Reduction::kSum, "mean", args, results, true); }

}  // namespace rushlight::core
