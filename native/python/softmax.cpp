#include "kernels/layers/softmax.h"

#include <nanobind/stl/string_view.h>

#include "python/binding.h"
#include "runtime/buffers.h"

namespace rushlight {
namespace {

SoftmaxShape split_at(const Strided<const float>& array, int64_t dim, const char* op) {
  if (array.ndim == 0 && dim == 0) return {1, 1, 1};
  if (dim < 0 || dim >= array.ndim) fail<std::out_of_range>(op, ": no dim ", dim, " in shape ", array.dims());
  return {array.size(0, dim), array.shape[dim], array.size(dim + 1, array.ndim)};
}

// The checked arguments of `class_loss` and its gradient.
struct ClassLossCall {
  const char* op;
  Array<const float> input;
  Array<const int64_t> target;
  OptionalFloats weight;
  Scratch<int64_t> labels;  // A copy, so that no other thread can change one after it has been checked.
  ClassLoss problem;
  bool reduces;
  double divisor = 0;

  ClassLossCall(nb::handle scores, nb::handle classes, nb::handle weights, bool from_logits, int64_t ignore_index,
                float smoothing, std::string_view reduction)
      : op(from_logits ? "cross_entropy" : "nll_loss"),
        input(read_contiguous<float>(scores, op, "input")),
        target(read_contiguous<int64_t>(classes, op, "target")),
        weight(weights, input.dims().last(input.ndim > 0), op, "weight"),
        labels(target.size()),
        reduces(reduction != "none") {
    if (input.ndim != 2) fail(op, ": input has shape ", input.dims(), ", but must have two dimensions");
    check_shape(target.dims(), {input.shape[0]}, op, "target");
    if (reduces && reduction != "mean" && reduction != "sum") fail<std::invalid_argument>(op, ": unknown reduction");
    if (smoothing != 0 && !from_logits) fail(op, ": smoothing needs logits");
    problem = {input.shape[0], input.shape[1], input.data,   from_logits,
               labels.data(),  weight.data,    ignore_index, smoothing};
    for (int64_t row = 0; row < problem.rows; ++row) {
      const int64_t label = labels[row] = target.data[row];
      if (label == ignore_index) continue;
      if (label < 0 || label >= problem.classes) {
        fail<std::out_of_range>(op, ": target ", label, " is out of bounds for ", problem.classes,
                                " classes. Number the classes from 0, or give the input more of them.");
      }
      divisor += weight.data ? weight.data[label] : 1;
    }
    if (reduction != "mean") divisor = 1;
  }

  int64_t normalized_rows() const { return problem.from_logits ? problem.rows : 0; }
};

}  // namespace

RUSHLIGHT_BINDINGS(module) {
  module.def("softmax", [](nb::handle object, int64_t dim, bool logarithm) {
    const auto input = read_contiguous<float>(object, "softmax", "input");
    const SoftmaxShape shape = split_at(input, dim, "softmax");
    const auto out = new_array<float>(input.dims());
    if (input.size()) run_kernel(input.size(), [&] { softmax(shape, logarithm, input.data, out.data); });
    return out.object;
  });

  module.def("softmax_backward", [](nb::handle grad_object, nb::handle result_object, int64_t dim, bool logarithm) {
    const char* op = "softmax_backward";
    const auto grad = read_contiguous<float>(grad_object, op, "grad");
    const auto result = read_contiguous<float>(result_object, op, "result");
    check_shape(grad.dims(), result.dims(), op, "grad");
    const SoftmaxShape shape = split_at(result, dim, op);
    const auto out = new_array<float>(result.dims());
    if (out.size())
      run_kernel(out.size(), [&] { softmax_backward(shape, logarithm, grad.data, result.data, out.data); });
    return out.object;
  });

  module.def(
      "class_loss",
      [](nb::handle input, nb::handle target, nb::handle weight, bool from_logits, int64_t ignore_index,
         float smoothing, std::string_view reduction) {
        const ClassLossCall call(input, target, weight, from_logits, ignore_index, smoothing, reduction);
        const auto losses = new_array<float>({call.problem.rows});
        const auto normalizers = new_array<float>({call.normalized_rows(), 2});
        run_kernel(call.input.size(), [&] { class_loss(call.problem, losses.data, normalizers.data); });
        if (!call.reduces) return nb::make_tuple(losses.object, normalizers.object);
        double total = 0;
        for (int64_t row = 0; row < call.problem.rows; ++row) total += losses.data[row];
        const auto loss = new_array<float>({});
        *loss.data = total / call.divisor;
        return nb::make_tuple(loss.object, normalizers.object);
      },
      "input"_a, "target"_a, "weight"_a.none(), "from_logits"_a, "ignore_index"_a, "smoothing"_a, "reduction"_a);

  module.def(
      "class_loss_backward",
      [](nb::handle grad_object, nb::handle normalizers_object, nb::handle input, nb::handle target, nb::handle weight,
         bool from_logits, int64_t ignore_index, float smoothing, std::string_view reduction) {
        const ClassLossCall call(input, target, weight, from_logits, ignore_index, smoothing, reduction);
        const auto grad = read_array<float>(grad_object, call.op, "grad");
        check_shape(grad.dims(), Shape(&call.problem.rows, call.reduces ? 0 : 1), call.op, "grad");
        const auto normalizers = read_contiguous<float>(normalizers_object, call.op, "normalizers");
        check_shape(normalizers.dims(), {call.normalized_rows(), 2}, call.op, "normalizers");
        const auto out = new_array<float>(call.input.dims());
        const int64_t stride = call.reduces ? 0 : grad.strides[0];
        run_kernel(out.size(), [&] {
          class_loss_backward(call.problem, normalizers.data, grad.data, stride, 1 / call.divisor, out.data);
        });
        return out.object;
      },
      "grad"_a, "normalizers"_a, "input"_a, "target"_a, "weight"_a.none(), "from_logits"_a, "ignore_index"_a,
      "smoothing"_a, "reduction"_a);
}

}  // namespace rushlight
