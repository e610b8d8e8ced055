#include "kernels/layers/distances.h"

#include "python/binding.h"

namespace rushlight {
namespace {

constexpr const char* kOp = "cdist";

struct DistanceCall {
  Array<const float> rows, columns;
  Pairs pairs;

  DistanceCall(nb::handle first, nb::handle second, float p)
      : rows(read_contiguous<float>(first, kOp, "rows")), columns(read_contiguous<float>(second, kOp, "columns")) {
    if (rows.ndim != 3 || columns.ndim != 3 || rows.size() == 0 || columns.size() == 0) {
      fail(kOp, ": got shapes ", rows.dims(), " and ", columns.dims(), ", but each must be three positive sizes");
    }
    pairs = {rows.shape[0], rows.shape[1], rows.shape[2], columns.shape[2], rows.data, columns.data, p};
    check_shape(columns.dims(), {pairs.batch, pairs.depth, pairs.column_count}, kOp, "columns");
  }

  int64_t work() const { return rows.size() * std::min<int64_t>(pairs.column_count, 1 << 16); }
};

}  // namespace

RUSHLIGHT_BINDINGS(module) {
  module.def("distances", [](nb::handle rows, nb::handle columns, float p) {
    const DistanceCall call(rows, columns, p);
    const auto out = new_array<float>({call.pairs.batch, call.pairs.row_count, call.pairs.column_count});
    run_kernel(call.work(), [&] { distances(call.pairs, out.data); });
    return out.object;
  });

  module.def("distances_backward", [](nb::handle grad_object, nb::handle result_object, nb::handle rows,
                                      nb::handle columns, float p) {
    const DistanceCall call(rows, columns, p);
    const auto grad = read_contiguous<float>(grad_object, kOp, "grad");
    const auto result = read_contiguous<float>(result_object, kOp, "result");
    check_shape(result.dims(), {call.pairs.batch, call.pairs.row_count, call.pairs.column_count}, kOp, "result");
    check_shape(grad.dims(), result.dims(), kOp, "grad");
    const auto out = new_array<float>(call.rows.dims());
    run_kernel(call.work(), [&] { distances_backward(call.pairs, grad.data, result.data, out.data); });
    return out.object;
  });
}

}  // namespace rushlight
