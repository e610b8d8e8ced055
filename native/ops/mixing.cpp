#include "ops/mixing.h"

#include <numeric>

#include "kernels/indexing/mixing.h"
#include "ops/dense.h"
#include "runtime/buffers.h"

namespace rushlight::core {
namespace {

template <class T, class Kernel>
Ref<Array> mix(Kernel kernel, const Array& input, int dim, const Array& from, const Array& to, const Array* scales,
               int64_t count) {
  Dims shape(input.shape());
  shape[dim] = count;
  const Ref<Array> out = new_array(*input.kind, shape);
  if (out->size == 0) return out;

  // A counting sort by target. Each row's count starts two places on, and has become its start once all are placed.
  const int64_t entries = from.size, rows = input.shape()[dim];
  const int64_t *const sources = elements_of<int64_t>(&from), *const targets = elements_of<int64_t>(&to);
  const T* const weights = elements_of<T>(scales);
  const Scratch<int64_t> starts(count + 2);
  const Scratch<Term<T>> terms(entries);
  std::fill_n(starts.data(), count + 2, 0);
  for (int64_t i = 0; i < entries; ++i) {
    if (takes_part(sources[i], rows, targets[i], count)) ++starts[targets[i] + 2];
  }
  std::partial_sum(starts.data(), starts.data() + count + 2, starts.data());
  for (int64_t i = 0; i < entries; ++i) {
    if (sources[i] >= 0 && targets[i] >= 0) terms[starts[targets[i] + 1]++] = {sources[i], weights ? weights[i] : T(1)};
  }

  const int64_t stack = product_of(input.shape().first(dim)), width = product_of(input.shape().subspan(dim + 1));
  launch(
      stack * width * (entries + count), kernel,
      Mixture<T>{stack, rows, count, width, elements_of<T>(&input), elements_of<T>(out), starts.data(), terms.data()});
  return out;
}

}  // namespace

Ref<Array> mixed(Ref<Array> input, int dim, Ref<Array> sources, Ref<Array> targets, Ref<Array> weights, int64_t count) {
  if (dim < 0 || dim >= input->ndim || count < 0) fail("mix_rows: cannot make ", count, " rows along dimension ", dim);
  check_shape(*targets, sources->shape(), "mix_rows", "targets");
  if (weights) check_shape(*weights, sources->shape(), "mix_rows", "weights");
  const DType dtype = input->kind->dtype;
  input = dense(input, dtype), sources = dense(sources, DType::kInt64), targets = dense(targets, DType::kInt64);
  if (weights) weights = dense(weights, dtype);
  return dtype == DType::kFloat64 ? mix<double>(mix_rows_double, *input, dim, *sources, *targets, weights, count)
                                  : mix<float>(mix_rows, *input, dim, *sources, *targets, weights, count);
}

// `(rows, weights, sources, targets, count)`
RUSHLIGHT_OP(mix_rows) {
  const Ref<Array> rows = array_at(args, 0), weights = argument(args, 1) == host::none ? nullptr : array_at(args, 1);
  if (rows->kind->dtype != DType::kFloat32 && rows->kind->dtype != DType::kFloat64) return false;
  if (weights && weights->kind != rows->kind) return false;
  return results.give(mixed(rows, 0, array_at(args, 2), array_at(args, 3), weights, int_at(args, 4)));
}

}  // namespace rushlight::core
