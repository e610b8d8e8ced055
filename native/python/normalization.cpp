#include "kernels/layers/normalization.h"

#include <array>

#include "python/binding.h"

namespace rushlight {
namespace {

// The checked input and weight of a norm, and the shapes that its other arrays must have.
struct NormCall {
  const char* op;
  Array<const float> input;
  Shape parameter_shape;
  OptionalFloats weight;
  Norm problem;

  // The weight lies along dimensions [first, last) of the input.
  NormCall(const char* name, nb::handle values, nb::handle weights, int64_t first, int64_t last)
      : op(name),
        input(read_contiguous<float>(values, op, "input")),
        parameter_shape(dims_between(first, last)),
        weight(weights, parameter_shape, op, "weight"),
        problem{input.size(0, first), input.size(first, last), input.size(last, input.ndim), input.data, weight.data} {}

  Shape dims_between(int64_t first, int64_t last) const {
    if (first < 0 || first > last || last > input.ndim)
      fail(op, ": input of shape ", input.dims(), " has too few dimensions");
    return input.dims().subspan(first, last - first);
  }

  Array<const float> read(nb::handle object, Shape shape, const char* name) const {
    auto array = read_contiguous<float>(object, op, name);
    check_shape(array.dims(), shape, op, name);
    return array;
  }

  // Runs `kernel(bias, out, first, second)`, and returns the result and its two statistics.
  template <class Kernel>
  nb::tuple forward(nb::handle bias_object, Shape statistics, const Kernel& kernel) const {
    const OptionalFloats bias(bias_object, parameter_shape, op, "bias");
    const auto out = new_array<float>(input.dims()), first = new_array<float>(statistics),
               second = new_array<float>(statistics);
    run_kernel(out.size(), [&] { kernel(bias.data, out.data, first.data, second.data); });
    return nb::make_tuple(out.object, first.object, second.object);
  }

  // Runs `kernel(first, second, gradients)`, and returns the gradients. That of the input is empty unless wanted.
  template <class Kernel>
  nb::tuple backward(nb::handle grad_object, nb::handle first_object, nb::handle second_object, Shape statistics,
                     bool wants_input, const Kernel& kernel) const {
    const auto grad = read(grad_object, input.dims(), "grad");
    const auto first = read(first_object, statistics, "mean"), second = read(second_object, statistics, "spread");
    const auto grad_input = wants_input ? new_array<float>(input.dims()) : new_array<float>({0});
    const auto grad_weight = new_array<float>(parameter_shape), grad_bias = new_array<float>(parameter_shape);
    const NormGradients gradients{grad.data, wants_input ? grad_input.data : nullptr, grad_weight.data, grad_bias.data};
    run_kernel(grad.size(), [&] { kernel(first.data, second.data, gradients); });
    return nb::make_tuple(grad_input.object, grad_weight.object, grad_bias.object);
  }

  std::array<int64_t, 2> group_statistics(int64_t groups) const {
    if (groups < 1 || problem.channels % groups)
      fail(op, ": ", problem.channels, " channels do not make ", groups, " groups");
    return {problem.batch, groups};
  }
};

// Layer norm works on the last `rank` dimensions.
NormCall layer_call(nb::handle input, nb::handle weight, int rank) {
  const int64_t ndim = PyArray_Check(input.ptr()) ? PyArray_NDIM(as_numpy(input)) : 0;
  return NormCall("layer_norm", input, weight, ndim - rank, ndim);
}

}  // namespace

RUSHLIGHT_BINDINGS(module) {
  module.def(
      "layer_norm",
      [](nb::handle input, nb::handle weight, nb::handle bias, int rank, float eps, bool centered) {
        const NormCall call = layer_call(input, weight, rank);
        return call.forward(bias, call.dims_between(0, call.input.ndim - rank), [&](auto shift, auto... results) {
          layer_norm(call.problem, shift, eps, centered, results...);
        });
      },
      "input"_a, "weight"_a.none(), "bias"_a.none(), "rank"_a, "eps"_a, "centered"_a);

  module.def(
      "layer_norm_backward",
      [](nb::handle grad, nb::handle input, nb::handle weight, nb::handle mean, nb::handle rstd, bool wants_input,
         int rank, bool centered) {
        const NormCall call = layer_call(input, weight, rank);
        return call.backward(grad, mean, rstd, call.dims_between(0, call.input.ndim - rank), wants_input,
                             [&](const auto&... rest) { layer_norm_backward(call.problem, centered, rest...); });
      },
      "grad"_a, "input"_a, "weight"_a.none(), "mean"_a, "rstd"_a, "wants_input"_a, "rank"_a, "centered"_a);

  module.def(
      "group_norm",
      [](nb::handle input, nb::handle weight, nb::handle bias, int64_t groups, float eps) {
        const NormCall call("group_norm", input, weight, 1, 2);
        return call.forward(bias, call.group_statistics(groups), [&](auto shift, auto... results) {
          group_norm(call.problem, shift, eps, groups, results...);
        });
      },
      "input"_a, "weight"_a.none(), "bias"_a.none(), "groups"_a, "eps"_a);

  module.def(
      "group_norm_backward",
      [](nb::handle grad, nb::handle input, nb::handle weight, nb::handle mean, nb::handle rstd, bool wants_input,
         int64_t groups) {
        const NormCall call("group_norm", input, weight, 1, 2);
        return call.backward(grad, mean, rstd, call.group_statistics(groups), wants_input,
                             [&](const auto&... rest) { group_norm_backward(call.problem, groups, rest...); });
      },
      "grad"_a, "input"_a, "weight"_a.none(), "mean"_a, "rstd"_a, "wants_input"_a, "groups"_a);

  module.def(
      "batch_norm",
      [](nb::handle input, nb::handle weight, nb::handle bias, float eps) {
        const NormCall call("batch_norm", input, weight, 1, 2);
        return call.forward(bias, call.parameter_shape, [&](auto shift, auto... results) {
          batch_norm(call.problem, shift, eps, true, results...);
        });
      },
      "input"_a, "weight"_a.none(), "bias"_a.none(), "eps"_a);

  module.def(
      "frozen_batch_norm",
      [](nb::handle input, nb::handle weight, nb::handle bias_object, nb::handle mean_object,
         nb::handle variance_object, float eps) {
        const NormCall call("batch_norm", input, weight, 1, 2);
        const OptionalFloats bias(bias_object, call.parameter_shape, call.op, "bias");
        const auto mean = call.read(mean_object, call.parameter_shape, "running_mean");
        const auto variance = call.read(variance_object, call.parameter_shape, "running_var");
        const auto out = new_array<float>(call.input.dims());
        run_kernel(out.size(), [&] {
          batch_norm(call.problem, bias.data, eps, false, out.data, const_cast<float*>(mean.data),
                     const_cast<float*>(variance.data));
        });
        return out.object;
      },
      "input"_a, "weight"_a.none(), "bias"_a.none(), "mean"_a, "variance"_a, "eps"_a);

  module.def(
      "batch_norm_backward",
      [](nb::handle grad, nb::handle input, nb::handle weight, nb::handle mean, nb::handle variance, bool wants_input,
         float eps, bool training) {
        const NormCall call("batch_norm", input, weight, 1, 2);
        return call.backward(grad, mean, variance, call.parameter_shape, wants_input,
                             [&](const auto&... rest) { batch_norm_backward(call.problem, eps, training, rest...); });
      },
      "grad"_a, "input"_a, "weight"_a.none(), "mean"_a, "variance"_a, "wants_input"_a, "eps"_a, "training"_a);
}

}  // namespace rushlight
