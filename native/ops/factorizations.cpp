// Factorizations of small real matrices, and solving with them. The host sees to larger ones, and explains a failure.
#include <cmath>

#include "kernels/linalg/blocked.h"
#include "kernels/linalg/tiny_matrices.h"
#include "ops/copies.h"
#include "ops/dense.h"

namespace rushlight::core {
namespace {

constexpr int64_t kLargest = 32;

bool are_real(const Array& matrices) {
  const DType dtype = matrices.kind->dtype;
  return (dtype == DType::kFloat32 || dtype == DType::kFloat64) && matrices.is_plain() && matrices.size &&
         matrices.ndim >= 2;
}

bool is_small(const Array& array) { return are_real(array) && std::ranges::max(array.shape().last(2)) <= kLargest; }

// A copy of some matrices to work on, which no other thread can reach.
struct Stack {
  const Ref<Array> array;
  const Element element = array->kind->dtype == DType::kFloat32 ? Element::kFloat : Element::kDouble;
  const Shape batch = array->shape().first(array->ndim - 2);
  const int64_t count = product_of(batch), rows = array->shape()[array->ndim - 2], columns = array->shape().back();
  const int64_t item = array->kind->item_size;
  const Matrices matrices{array->data(), count, rows, columns, rows * columns * item, columns * item, item};

  explicit Stack(const Array& given) : array((elements_of<char>(&given), contiguous_copy(given))) {}
  // Matrices of another size, not yet filled.
  Stack(const Stack& like, int64_t height, int64_t width) : array(like.resized(height, width)) {}

  Ref<Array> resized(int64_t height, int64_t width) const {
    Dims shape(batch);
    shape.append(sizes({height, width}));
    return new_array(*array->kind, shape);
  }

  Matrices transposed() const {
    return {array->data(), count, columns, rows, matrices.matrix_stride, item, columns * item};
  }

  double get(int64_t matrix, int64_t row, int64_t column) const {
    return element == Element::kFloat ? *matrices.at<float>(matrix, row, column)
                                      : *matrices.at<double>(matrix, row, column);
  }
  void set(int64_t matrix, int64_t row, int64_t column, double value) const {
    if (element == Element::kFloat) *matrices.at<float>(matrix, row, column) = value;
    if (element == Element::kDouble) *matrices.at<double>(matrix, row, column) = value;
  }

  template <class Kernel>
  void run(const Kernel& kernel) const {
    run_kernel(array->size * rows, kernel);
  }
};

Ref<Array> zeroed_ints(Shape shape) {
  Ref<Array> array = new_array(kind_on_cpu(DType::kInt32), shape);
  std::memset(array->data(), 0, array->size * sizeof(int32_t));
  return array;
}

// Factors in place, and gives the pivots. They are null if a matrix is singular.
Ref<Array> factor(const Stack& stack) {
  const int64_t rank = std::min(stack.rows, stack.columns);
  Dims shape(stack.batch);
  shape.push_back(rank);
  const Ref<Array> pivots = zeroed_ints(shape);
  Matrices square = stack.matrices, beside = stack.matrices;
  square.columns = rank, beside.columns -= rank, beside.data += rank * stack.item;
  stack.run([&] {
    eliminate(stack.element, stack.matrices, elements_of<int32_t>(pivots), 0, rank);
    if (beside.columns) substitute(stack.element, square, beside, false, true);
  });
  for (int64_t matrix = 0; matrix < stack.count; ++matrix) {
    for (int64_t i = 0; i < rank; ++i) {
      if (stack.get(matrix, i, i) == 0) return nullptr;
    }
  }
  return pivots;
}

void solve(const Stack& factors, const Array& pivots, const Stack& sides, bool adjoint) {
  const Matrices triangles = adjoint ? factors.transposed() : factors.matrices;
  sides.run([&] {
    if (!adjoint) swap_rows(sides.element, sides.matrices, elements_of<int32_t>(&pivots), sides.rows, false);
    substitute(sides.element, triangles, sides.matrices, false, !adjoint);
    substitute(sides.element, triangles, sides.matrices, true, adjoint);
    if (adjoint) swap_rows(sides.element, sides.matrices, elements_of<int32_t>(&pivots), sides.rows, true);
  });
}

// A checked copy of pivots for the rows of `matrices`, or null.
Ref<Array> pivots_for(const Array& matrices, const Array& given) {
  if (given.kind->dtype != DType::kInt32 || !given.is_plain() || given.ndim != matrices.ndim - 1) return nullptr;
  const int64_t rows = matrices.shape()[given.ndim - 1];
  const bool has_batch = same_shape(given.shape().first(given.ndim - 1), matrices.shape().first(given.ndim - 1));
  if (!has_batch || given.shape().back() > rows) return nullptr;
  const Ref<Array> pivots = contiguous_copy(given);
  const auto is_row = [&](int32_t pivot) { return pivot >= 1 && pivot <= rows; };
  return std::ranges::all_of(std::span(elements_of<int32_t>(pivots), pivots->size), is_row) ? pivots : nullptr;
}

bool is_square(const Array& array) { return is_small(array) && array.shape().back() == array.shape()[array.ndim - 2]; }

bool is_tiny(const Array& array) { return is_square(array) && array.shape().back() <= kTinySide; }

// Runs `kernel(matrices, out)`, for a result of `shape`.
template <class Kernel>
Ref<Array> from_tiny(Ref<Array> given, Shape shape, const Kernel& kernel) {
  const Ref<Array> input = dense(given, given->kind->dtype), out = new_array(*input->kind, shape);
  const int side = input->shape().back();
  const Element element = input->kind->dtype == DType::kFloat32 ? Element::kFloat : Element::kDouble;
  launch(input->size, kernel, TinyMatrices{element, input->size / (side * side), side, elements_of<char>(input)},
         out->data());
  return out;
}

using Block = double[kLargest][kLargest];

// Turns `r` into its upper triangle by Householder's reflections, with LAPACK's signs, and multiplies `q` by them.
// False where squares leave the range of doubles.
bool reflect(Block& q, Block& r, int64_t rows, int64_t columns) {
  for (int64_t k = 0; k < std::min(rows, columns); ++k) {
    double normal[kLargest], below = 0;
    bool is_done = true;
    for (int64_t i = k + 1; i < rows; ++i) {
      normal[i] = std::exchange(r[i][k], 0), below += normal[i] * normal[i], is_done &= normal[i] == 0;
    }
    if (is_done) continue;
    const double corner = -std::copysign(std::sqrt(r[k][k] * r[k][k] + below), r[k][k]);
    if (!std::isfinite(corner) || below < 1e-280) return false;
    const double gap = std::exchange(r[k][k], corner) - corner, scale = -gap / corner;
    normal[k] = 1;
    for (int64_t i = k + 1; i < rows; ++i) normal[i] /= gap;
    const auto mirror = [&](double* line, int64_t step) {
      double along = 0;
      for (int64_t i = k; i < rows; ++i) along += normal[i] * line[i * step];
      for (int64_t i = k; i < rows; ++i) line[i * step] -= scale * along * normal[i];
    };
    for (int64_t column = k + 1; column < columns; ++column) mirror(&r[0][0] + column, kLargest);
    for (int64_t row = 0; row < rows; ++row) mirror(q[row], 1);
  }
  return true;
}

}  // namespace

// Computed in double precision.
RUSHLIGHT_OP(linalg_qr) {
  const Ref<Array> matrices = array_at(args, 0);
  if (!is_small(*matrices)) return false;
  const Stack given(*matrices);
  const int64_t rows = given.rows, columns = given.columns;
  const int64_t rank = is_text_at<"complete">(args, 1) ? rows : std::min(rows, columns);
  const Stack orthogonal(given, rows, rank), upper(given, rank, columns);
  bool is_in_range = true;
  given.run([&] {
    Block q, r;
    for (int64_t matrix = 0; matrix < given.count && is_in_range; ++matrix) {
      for (int64_t i = 0; i < rows; ++i) {
        for (int64_t j = 0; j < rows; ++j) q[i][j] = i == j;
        for (int64_t j = 0; j < columns; ++j) r[i][j] = given.get(matrix, i, j);
      }
      is_in_range = reflect(q, r, rows, columns);
      for (int64_t k = 0; k < rank; ++k) {
        for (int64_t i = 0; i < rows; ++i) orthogonal.set(matrix, i, k, q[i][k]);
        for (int64_t j = 0; j < columns; ++j) upper.set(matrix, k, j, r[k][j]);
      }
    }
  });
  return is_in_range && give_tuple(results, orthogonal.array, upper.array);
}

RUSHLIGHT_OP(linalg_lu_factor_ex) {
  const Ref<Array> matrices = array_at(args, 0);
  if (!is_small(*matrices)) return false;
  const Stack factors(*matrices);
  const Ref<Array> pivots = factor(factors);
  return pivots && give_tuple(results, factors.array, pivots, zeroed_ints(factors.batch));
}

RUSHLIGHT_OP(linalg_inv_ex) {
  const Ref<Array> matrices = array_at(args, 0);
  if (!is_square(*matrices)) return false;
  if (is_tiny(*matrices)) {
    bool is_regular;
    const Ref<Array> inverse =
        from_tiny(matrices, matrices->shape(), [&](auto... all) { is_regular = invert_tiny(all...); });
    return is_regular && give_tuple(results, inverse, zeroed_ints(matrices->shape().first(matrices->ndim - 2)));
  }
  const Stack factors(*matrices), inverse(factors, factors.rows, factors.rows);
  const Ref<Array> pivots = factor(factors);
  if (!pivots) return false;
  std::memset(inverse.array->data(), 0, inverse.array->size * inverse.item);
  for (int64_t matrix = 0; matrix < inverse.count; ++matrix) {
    for (int64_t i = 0; i < inverse.rows; ++i) inverse.set(matrix, i, i, 1);
  }
  solve(factors, *pivots, inverse, false);
  return give_tuple(results, inverse.array, zeroed_ints(factors.batch));
}

RUSHLIGHT_OP(linalg_det) {
  const Ref<Array> matrices = array_at(args, 0);
  return is_tiny(*matrices) &&
         results.give(from_tiny(matrices, matrices->shape().first(matrices->ndim - 2), tiny_determinants));
}

// `(matrices, sides, factors, pivots, adjoint)`
RUSHLIGHT_OP(linalg_solve_ex) {
  const Ref<Array> sides = array_at(args, 1), factors = array_at(args, 2);
  if (!is_small(*sides) || !is_square(*factors) || sides->kind != factors->kind) return false;
  const Shape rows = sides->shape().first(sides->ndim - 1);
  const Ref<Array> pivots = pivots_for(*sides, *array_at(args, 3));
  if (!pivots || !same_shape(pivots->shape(), rows) || !same_shape(factors->shape().first(factors->ndim - 1), rows)) {
    return false;
  }
  const Stack solution(*sides);
  solve(Stack(*factors), *pivots, solution, int_at(args, 4));
  return results.give(solution.array);
}

RUSHLIGHT_OP(swap_rows) {
  const Ref<Array> matrices = array_at(args, 0);
  const Ref<Array> pivots = is_small(*matrices) ? pivots_for(*matrices, *array_at(args, 1)) : nullptr;
  if (!pivots) return false;
  const Stack swapped(*matrices);
  launch(matrices->size, swap_rows, swapped.element, swapped.matrices, elements_of<int32_t>(pivots),
         pivots->shape().back(), int_at(args, 2) != 0);
  return results.give(swapped.array);
}

// Of any size. The kernel works on rows, so on the transpose.
RUSHLIGHT_OP(linalg_cholesky_ex) {
  const Ref<Array> matrices = array_at(args, 0);
  if (!are_real(*matrices) || matrices->shape().back() != matrices->shape()[matrices->ndim - 2]) return false;
  const auto transposed = [](const Array& array) {
    Dims strides(array.strides());
    std::swap(strides[array.ndim - 2], strides[array.ndim - 1]);
    return view_of(array, 0, array.shape(), strides.data());
  };
  const Stack stack(*transposed(*matrices));
  bool is_definite;
  stack.run([&] { is_definite = factor_symmetric(stack.element, stack.matrices); });
  return is_definite && give_tuple(results, contiguous_copy(*transposed(*stack.array)), zeroed_ints(stack.batch));
}

}  // namespace rushlight::core
