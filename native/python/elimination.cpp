#include "kernels/linalg/elimination.h"

#include "python/elements.h"

namespace rushlight {
namespace {

Matrices as_matrices(const Untyped& array, const char* op, const char* name) {
  if (array.ndim != 3) fail(op, ": ", name, " must have 3 dimensions, but has shape ", array.dims());
  return {array.data,       array.shape[0],   array.shape[1],  array.shape[2],
          array.strides[0], array.strides[1], array.strides[2]};
}

// The caller's reference keeps the array alive: one that is written is never a copy.
Matrices written_matrices(nb::handle object, ElementType type, const char* op, const char* name) {
  const Untyped array(checked_array(object, type.numpy, NPY_ARRAY_WRITEABLE, op, name));
  const Matrices matrices = as_matrices(array, op, name);
  if (array.size() && matrices.columns > 1 && matrices.column_stride != PyArray_ITEMSIZE(as_numpy(object))) {
    fail(op, ": the rows of ", name, " must be contiguous");
  }
  return matrices;
}

int64_t size_of(const Matrices& matrices) { return matrices.count * matrices.rows * matrices.columns; }

}  // namespace

RUSHLIGHT_BINDINGS(module) {
  module.def("substitute", [](nb::handle triangles_object, nb::handle sides_object, bool upper, bool unit) {
    const char* op = "substitute";
    const ElementType type = element_type(sides_object, true);
    const Matrices sides = written_matrices(sides_object, type, op, "sides");
    const Untyped array(checked_array(triangles_object, type.numpy, 0, op, "triangles"));
    check_shape(array.dims(), {sides.count, sides.rows, sides.rows}, op, "triangles");
    const Matrices triangles = as_matrices(array, op, "triangles");
    run_kernel(size_of(sides) * sides.rows, [&] { substitute(type.element, triangles, sides, upper, unit); });
  });

  module.def("eliminate", [](nb::handle object, nb::handle pivots_object, int64_t start, int64_t stop) {
    const char* op = "eliminate";
    const ElementType type = element_type(object, true);
    const Matrices matrices = written_matrices(object, type, op, "matrices");
    const int64_t rank = std::min(matrices.rows, matrices.columns);
    const auto pivots = write_contiguous<int32_t>(pivots_object, op, "pivots");
    check_shape(pivots.dims(), {matrices.count, rank}, op, "pivots");
    if (start < 0 || stop < start || stop > rank) fail(op, ": no columns ", start, " to ", stop, " among ", rank);
    run_kernel(size_of(matrices) * (stop - start),
               [&] { eliminate(type.element, matrices, pivots.data, start, stop); });
  });

  module.def("swap_rows", [](nb::handle object, nb::handle pivots_object, bool reverse) {
    const char* op = "swap_rows";
    const ElementType type = element_type(object, true);
    const Matrices matrices = written_matrices(object, type, op, "matrices");
    const auto pivots = read_contiguous<int32_t>(pivots_object, op, "pivots");
    if (pivots.ndim != 2 || pivots.shape[0] != matrices.count || pivots.shape[1] > matrices.rows) {
      fail(op, ": pivots of shape ", pivots.dims(), " do not fit ", matrices.count, " matrices of ", matrices.rows,
           " rows");
    }
    for (const int32_t pivot : std::span(pivots.data, pivots.size())) {
      if (pivot < 1 || pivot > matrices.rows) {
        fail("LU pivots must lie between 1 and ", matrices.rows, ", but one is ", pivot,
             ". Pass the pivots that linalg.lu_factor returned.");
      }
    }
    run_kernel(size_of(matrices), [&] { swap_rows(type.element, matrices, pivots.data, pivots.shape[1], reverse); });
  });
}

}  // namespace rushlight
