#include "kernels/reductions/reduce.h"

#include <cstring>

#include "python/broadcast.h"

namespace rushlight {
namespace {

nb::object reduce(Reduction reduction, const char* op, nb::handle object, const nb::tuple& dims, bool keepdim) {
  const int type = holds<double>(object) ? NPY_FLOAT64 : NPY_FLOAT32;
  const nb::object array = checked_array(object, type, 0, op, "input");
  const Operand input(as_numpy(array));

  uint64_t reduced = 0;
  for (nb::handle item : dims) {
    const int64_t dim = PyLong_AsLongLong(item.ptr());
    if (dim == -1 && PyErr_Occurred()) throw nb::python_error();
    if (dim < -input.ndim || dim >= input.ndim)
      fail<std::out_of_range>(op, ": no dim ", dim, " in shape ", input.dims());
    const uint64_t bit = uint64_t{1} << (dim < 0 ? dim + input.ndim : dim);
    if (reduced & bit) fail(op, ": dim ", dim, " is listed twice");
    reduced |= bit;
  }

  int64_t shape[kMaxDims];
  size_t ndim = 0;
  for (int d = 0; d < input.ndim; ++d) {
    const bool kept = !(reduced >> d & 1);
    if (kept || keepdim) shape[ndim++] = kept ? input.shape[d] : 1;
    if (!kept && input.shape[d] == 0 && reduction != Reduction::kSum) {
      fail<std::out_of_range>(op, ": dim ", d, " of shape ", input.dims(), " is empty, so it has no extreme");
    }
  }
  nb::object result = allocate_array(type, Shape(shape, ndim), nullptr);

  Loop<2> loop;
  loop.data[0] = PyArray_BYTES(as_numpy(result));
  loop.data[1] = input.data;
  int64_t bytes = input.item_size;
  for (int d = input.ndim - 1; d >= 0; --d) {
    const bool kept = !(reduced >> d & 1);
    loop.dims[loop.ndim++] = {input.shape[d], {kept ? bytes : 0, input.strides[d]}};
    if (kept) bytes *= input.shape[d];
  }
  if (const int64_t size = loop.size()) {
    run_kernel(size, [&] { reduce_strided(reduction, input.item_size, loop); });
  } else {
    std::memset(loop.data[0], 0, bytes);
  }
  return result;
}

}  // namespace

RUSHLIGHT_BINDINGS(module) {
  const auto define = [&](const char* op, Reduction reduction) {
    module.def(op, [=](nb::handle array, const nb::tuple& dims, bool keepdim) {
      return reduce(reduction, op, array, dims, keepdim);
    });
  };
  define("sum", Reduction::kSum);
  define("amax", Reduction::kMax);
  define("amin", Reduction::kMin);
}

}  // namespace rushlight
