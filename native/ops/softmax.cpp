#include "kernels/layers/softmax.h"

#include "ops/dense.h"

namespace rushlight::core {
namespace {

SoftmaxShape split_at(const Array& array, Args args, size_t place) {
  const int dim = dim_at(args, place, std::max(array.ndim, 1));
  if (array.ndim == 0) return {1, 1, 1};
  return {product_of(array.shape().first(dim)), array.shape()[dim], product_of(array.shape().subspan(dim + 1))};
}

bool normalize(Args args, bool logarithm, Results& results) {
  const Ref<Array> given = array_at(args, 0);
  const bool is_double = given->kind->dtype == DType::kFloat64;
  const Ref<Array> input = dense(given, is_double ? DType::kFloat64 : DType::kFloat32);
  const Ref<Array> out = new_array(*input->kind, input->shape());
  const SoftmaxShape shape = split_at(*input, args, 1);
  const Element element = is_double ? Element::kDouble : Element::kFloat;
  if (out->size)
    launch(out->size, softmax, shape, logarithm, element, elements_of<char>(input), elements_of<char>(out));
  return results.give(narrowed(out, *given->kind));
}

}  // namespace

RUSHLIGHT_OP(softmax) { return normalize(args, false, results); }
RUSHLIGHT_OP(log_softmax) { return normalize(args, true, results); }
RUSHLIGHT_OP(fused_softmax) { return normalize(args, false, results); }
RUSHLIGHT_OP(fused_log_softmax) { return normalize(args, true, results); }

RUSHLIGHT_OP(softmax_backward) {
  const Ref<Array> result = dense(array_at(args, 1)), out = new_floats(result->shape());
  const Ref<Array> grad = floats_at(args, 0, result->shape(), "softmax_backward", "grad");
  const SoftmaxShape shape = split_at(*result, args, 2);
  const bool logarithm = int_at(args, 3);
  if (out->size) {
    launch(out->size, softmax_backward, shape, logarithm, elements_of(grad), elements_of(result), elements_of(out));
  }
  return results.give(out);
}

}  // namespace rushlight::core
