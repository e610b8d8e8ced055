#include "kernels/linalg/elimination.h"
#include "ops/copies.h"
#include "ops/registry.h"

namespace rushlight::core {
namespace {

// One matrix, or a batch with one dimension.
Matrices matrices_of(const Array& array) {
  const bool is_batch = array.ndim == 3;
  const Shape shape = array.shape().last(2), strides = array.strides().last(2);
  return {array.data(), is_batch ? array.shape()[0] : 1, shape[0], shape[1], array.strides()[0], strides[0],
          strides[1]};
}

}  // namespace

RUSHLIGHT_OP(linalg_solve_triangular) {
  const Ref<Array> triangles = array_at(args, 0), sides = array_at(args, 1);
  const bool upper = int_at(args, 2), unit = int_at(args, 3);
  const DType dtype = sides->kind->dtype;
  const int ndim = sides->ndim;
  if ((dtype != DType::kFloat32 && dtype != DType::kFloat64) || triangles->kind != sides->kind) return false;
  if (!triangles->is_plain() || !triangles->is_aligned() || !sides->is_plain()) return false;
  if ((ndim != 2 && ndim != 3) || triangles->ndim != ndim || sides->size == 0) return false;
  const int64_t size = triangles->shape().back();
  const bool fit = same_shape(triangles->shape().first(ndim - 1), sides->shape().first(ndim - 1));
  if (!fit || sides->shape()[ndim - 2] != size) return false;

  const Ref<Array> solution = contiguous_copy(*sides);
  if (!triangles->fits()) return false;  // A long copy lets other threads in.
  const Element element = dtype == DType::kFloat32 ? Element::kFloat : Element::kDouble;
  const Matrices left = matrices_of(*triangles), right = matrices_of(*solution);
  run_kernel(solution->size * size, [&] { substitute(element, left, right, upper, unit); });
  return results.give(solution);
}

}  // namespace rushlight::core
