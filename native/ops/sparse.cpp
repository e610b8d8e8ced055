// The loops under sparse tensors. They take the dense parts, and trust no index.
#include "kernels/products/sparse.h"

#include <numeric>

#include "ops/dense.h"

namespace rushlight::core {
namespace {

Ref<Array> matrix_at(Args args, size_t place, DType dtype, const char* op) {
  Ref<Array> matrix = dense(array_at(args, place), dtype);
  if (matrix->ndim != 2) fail(op, ": expected a matrix, but got ", matrix->ndim, " dimensions.");
  return matrix;
}

const int64_t* checked_indices(const Ref<Array>& indices, int64_t count, int64_t size, const char* op) {
  check_shape(*indices, sizes({count}), op, "indices");
  const int64_t* const all = elements_of<int64_t>(indices);
  const int64_t* const wrong = std::find_if(all, all + count, [=](uint64_t index) { return index >= uint64_t(size); });
  if (wrong < all + count) {
    fail<std::runtime_error>(op, ": the sparse tensor has index ", *wrong, " in a dimension of size ", size,
                             ". Its indices were changed after it was made; make it anew.");
  }
  return all;
}

template <class T, class Kernel>
bool multiply(const Kernel& kernel, Args args, Results& results) {
  constexpr const char* kOp = "sparse.mm";
  const Ref<Array> values = dense(array_at(args, 0), kDTypeOf<T>), matrix = matrix_at(args, 1, kDTypeOf<T>, kOp);
  const Ref<Array> rows = dense(array_at(args, 2), DType::kInt64), columns = dense(array_at(args, 3), DType::kInt64);
  const int64_t height = int_at(args, 4), width = matrix->shape()[1], count = values->size;
  const Ref<Array> out = new_array(kind_on_cpu(kDTypeOf<T>), sizes({height, width}));
  const Entries entries{checked_indices(rows, count, height, kOp),
                        checked_indices(columns, count, matrix->shape()[0], kOp), count, width};
  if (out->size) {
    launch(out->size + count * width, kernel, entries, elements_of<T>(values), elements_of<T>(matrix),
           elements_of<T>(out), height);
  }
  return results.give(out);
}

template <class T, class Kernel>
bool take_dots(const Kernel& kernel, Args args, Results& results) {
  constexpr const char* kOp = "sparse.sampled_addmm";
  const Ref<Array> left = matrix_at(args, 0, kDTypeOf<T>, kOp), right = matrix_at(args, 1, kDTypeOf<T>, kOp);
  const Ref<Array> rows = dense(array_at(args, 2), DType::kInt64), columns = dense(array_at(args, 3), DType::kInt64);
  const int64_t width = left->shape()[1], count = rows->size;
  check_shape(*right, sizes({right->shape()[0], width}), kOp, "right");
  const Ref<Array> out = new_array(kind_on_cpu(kDTypeOf<T>), sizes({count}));
  const Entries entries{checked_indices(rows, count, left->shape()[0], kOp),
                        checked_indices(columns, count, right->shape()[0], kOp), count, width};
  launch(count * width, kernel, entries, elements_of<T>(left), elements_of<T>(right), elements_of<T>(out));
  return results.give(out);
}

bool is_double_at(Args args, size_t place) { return array_at(args, place)->kind->dtype == DType::kFloat64; }

}  // namespace

RUSHLIGHT_OP(sparse_matmul) {
  return is_double_at(args, 0) ? multiply<double>(sparse_matmul_double, args, results)
                               : multiply<float>(sparse_matmul, args, results);
}

RUSHLIGHT_OP(sampled_dots) {
  return is_double_at(args, 0) ? take_dots<double>(sampled_dots_double, args, results)
                               : take_dots<float>(sampled_dots, args, results);
}

// For each of `count` entries, how many of the offsets after the first it has reached: its row, in CSR.
RUSHLIGHT_OP(expand_offsets) {
  const Ref<Array> offsets = dense(array_at(args, 0), DType::kInt64);
  const int64_t count = int_at(args, 1);
  const Ref<Array> out = new_array(kind_on_cpu(DType::kInt64), sizes({count}));
  const int64_t* const starts = elements_of<int64_t>(offsets);
  int64_t* const rows = elements_of<int64_t>(out);
  std::fill_n(rows, count, 0);
  for (int64_t row = 1; row < offsets->size; ++row) {
    if (uint64_t(starts[row]) < uint64_t(count)) ++rows[starts[row]];
  }
  std::partial_sum(rows, rows + count, rows);
  return results.give(out);
}

}  // namespace rushlight::core
