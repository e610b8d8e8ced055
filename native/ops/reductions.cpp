#include "ops/reductions.h"

#include "ops/lines.h"
#include "ops/registry.h"

namespace rushlight::core {
namespace {

bool reduced(Reduction reduction, const char* op, Args args, Results& results) {
  const Ref<Array> input = array_at(args, 0);
  const DType dtype = input->kind->dtype;
  if (!input->is_plain() || !input->is_aligned() || (dtype != DType::kFloat32 && dtype != DType::kFloat64))
    return false;
  return results.give(reduce(reduction, op, *input, IntsAt(args, 1), int_at(args, 2)));
}

template <class T>
void divide(const Array& array, T divisor) {
  for (T& each : std::span(reinterpret_cast<T*>(array.data()), array.size)) each /= divisor;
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
  Ref<Array> result = new_array(*input.kind, shape);

  Loop<2> loop;
  loop.data[0] = result->data(), loop.data[1] = input.data();
  int64_t bytes = input.kind->item_size;
  for (int d = input.ndim - 1; d >= 0; --d) {
    const bool kept = !(reduced >> d & 1);
    loop.dims[loop.ndim++] = {input.shape()[d], {kept ? bytes : 0, input.strides()[d]}};
    if (kept) bytes *= input.shape()[d];
  }
  if (input.size == 0) std::memset(result->data(), 0, bytes);
  if (input.size) run_kernel(input.size, [&] { reduce_strided(reduction, input.kind->item_size, loop); });
  return result;
}

RUSHLIGHT_OP(sum) { return reduced(Reduction::kSum, "sum", args, results) || sum_integers(args, results); }
RUSHLIGHT_OP(amax) {
  return reduced(Reduction::kMax, "amax", args, results) || find_extremes(args, results, true, kValues);
}
RUSHLIGHT_OP(amin) {
  return reduced(Reduction::kMin, "amin", args, results) || find_extremes(args, results, false, kValues);
}

RUSHLIGHT_OP(mean) {
  const int64_t size = array_at(args, 0)->size;
  if (!reduced(Reduction::kSum, "mean", args, results)) return false;
  const Array& totals = *results.arrays[0];
  const int64_t count = totals.size ? size / totals.size : 0;
  totals.kind->dtype == DType::kFloat32 ? divide<float>(totals, count) : divide<double>(totals, count);
  return true;
}

}  // namespace rushlight::core
