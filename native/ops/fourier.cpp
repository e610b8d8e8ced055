// Transforms of batches. The host takes single lines, long ones, and lengths with a large prime factor.
#include "kernels/signal/fourier.h"

#include <cmath>

#include "ops/dense.h"

namespace rushlight::core {
namespace {

// Fewer lines would leave lanes empty, and longer ones would take their buffers out of the cache.
constexpr int64_t kFewestLines = 8, kFewestNeighbours = 4, kLongest = 8192;

bool is_product_of_radices(int64_t length) {
  for (const int radix : kRadices) {
    while (length % radix == 0) length /= radix;
  }
  return length == 1;
}

// `(input, dim, ..., power)`
bool transformed(Transform::Sort sort, Args args, Results& results) {
  const Ref<Array> given = array_at(args, 0);
  const int dim = dim_at(args, 1, given->ndim);
  const bool from_real = sort == Transform::kFromReal, to_real = sort == Transform::kToReal;
  const DType dtype = given->kind->dtype;
  const bool is_double = dtype == DType::kFloat64 || dtype == DType::kComplex128;
  const DType real = is_double ? DType::kFloat64 : DType::kFloat32;
  const DType complex = is_double ? DType::kComplex128 : DType::kComplex64;
  if (dtype != (from_real ? real : complex) || !given->is_plain() || !given->size) return false;

  Dims shape(given->shape());
  const int64_t length = to_real ? int_at(args, 2) : shape[dim];
  const int64_t outer = product_of(given->shape().first(dim)), inner = product_of(given->shape().subspan(dim + 1));
  if (length < 2 || length > kLongest || !is_product_of_radices(length) || outer * inner < kFewestLines) return false;
  if (from_real || to_real ? length % 2 || inner > 1 : inner > 1 && inner < kFewestNeighbours) return false;
  if (to_real && shape[dim] != length / 2 + 1) return false;

  shape[dim] = from_real ? length / 2 + 1 : length;
  const Ref<Array> out = new_array(kind_on_cpu(to_real ? real : complex), shape), input = dense(given, dtype);
  const bool inverse = to_real || (!from_real && int_at(args, 2));
  const double scale = std::pow(length, -real_at(args, args.size() - 1));
  const Transform transform{sort, is_double ? Element::kDouble : Element::kFloat, outer, length, inner, inverse, scale};
  launch(4 * out->size, fourier, transform, elements_of<char>(input), elements_of<char>(out));
  return results.give(out);
}

}  // namespace

RUSHLIGHT_OP(fft_c2c) { return transformed(Transform::kComplex, args, results); }
RUSHLIGHT_OP(fft_r2c) { return transformed(Transform::kFromReal, args, results); }
RUSHLIGHT_OP(fft_c2r) { return transformed(Transform::kToReal, args, results); }

}  // namespace rushlight::core
