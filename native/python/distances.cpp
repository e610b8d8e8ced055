#include "kernels/layers/distances.h"

#include "python/binding.h"

namespace rushlight {
namespace {

constexpr const char* kOp = "cdist";

template <class T>
struct DistanceCall {
  Array<const T> rows, columns;
  Pairs<T> pairs;

  DistanceCall(nb::handle first, nb::handle second, T p)
      : rows(read_contiguous<T>(first, kOp, "rows")), columns(read_contiguous<T>(second, kOp, "columns")) {
    if (rows.ndim != 3 || columns.ndim != 3 || rows.size() == 0 || columns.size() == 0) {
      fail(kOp, ": got shapes ", rows.dims(), " and ", columns.dims(), ", but each must be three positive sizes");
    }
    pairs = {rows.shape[0], rows.shape[1], rows.shape[2], columns.shape[2], rows.data, columns.data, p};
    check_shape(columns.dims(), {pairs.batch, pairs.depth, pairs.column_count}, kOp, "columns");
  }

  int64_t work() const { return rows.size() * std::min<int64_t>(pairs.column_count, 1 << 16); }
};

template <class Use>
nb::object with_kernels(nb::handle array, const Use& use) {
  return holds<double>(array) ? use(double_distances()) : use(float_distances());
}

}  // namespace

RUSHLIGHT_BINDINGS(module) {
  module.def("distances", [](nb::handle rows, nb::handle columns, double p) {
    return with_kernels(rows, [&]<class T>(DistanceKernels<T> kernels) -> nb::object {
      const DistanceCall<T> call(rows, columns, p);
      const auto out = new_array<T>({call.pairs.batch, call.pairs.row_count, call.pairs.column_count});
      run_kernel(call.work(), [&] { kernels.forward(call.pairs, out.data); });
      return out.object;
    });
  });

  module.def("distances_backward", [](nb::handle grad_object, nb::handle result_object, nb::handle rows,
                                      nb::handle columns, double p) {
    return with_kernels(rows, [&]<class T>(DistanceKernels<T> kernels) -> nb::object {
      const DistanceCall<T> call(rows, columns, p);
      const auto grad = read_contiguous<T>(grad_object, kOp, "grad");
      const auto result = read_contiguous<T>(result_object, kOp, "result");
      check_shape(result.dims(), {call.pairs.batch, call.pairs.row_count, call.pairs.column_count}, kOp, "result");
      check_shape(grad.dims(), result.dims(), kOp, "grad");
      const auto out = new_array<T>(call.rows.dims());
      run_kernel(call.work(), [&] { kernels.backward(call.pairs, grad.data, result.data, out.data); });
      return out.object;
    });
  });
}

}  // namespace rushlight
