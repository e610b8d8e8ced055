// A norm takes `(input, weight, bias, ...)`, and gives its result and two statistics. Its gradient takes
// `(grad, input, weight, first statistic, second statistic, wants_input, ...)`, and gives one for each operand.
#include "kernels/layers/normalization.h"

#include <array>

#include "ops/dense.h"

namespace rushlight::core {
namespace {

// The checked input and weight of a norm.
class NormCall {
 public:
  // The input is at `place`, and the weight follows it. That lies along dimensions [first, last) of the input. If
  // `keeps_layout`, channels that lie last in memory stay there.
  NormCall(const char* op, Args args, size_t place, int64_t first, int64_t last, bool keeps_layout = false)
      : op_(op), args_(args), given_(array_at(args, place)) {
    const Shape shape = given_->shape();
    if (first < 0 || first > last || last > given_->ndim)
      fail(op, ": input of shape ", shape, " has too few dimensions");
    parameters = shape.subspan(first, last - first);
    batch_ = product_of(shape.first(first)), spatial_ = product_of(shape.subspan(last));
    is_moved_ = keeps_layout && !given_->contiguous && given_->ndim >= 4 && with_channels_last(*given_)->contiguous;
    if (is_moved_) batch_ *= std::exchange(spatial_, 1);
    input_ = as_stored(given_), weight_ = optional_floats_at(args, place + 1, parameters, op, "weight");
  }

  Shape parameters;

  Shape leading(int64_t rank) const { return given_->shape().first(given_->ndim - rank); }

  std::array<int64_t, 2> by_group(int64_t groups) const {
    if (groups < 1 || parameters[0] % groups)
      fail(op_, ": ", parameters[0], " channels do not make ", groups, " groups");
    return {batch_, groups};
  }

  // Runs `kernel(problem, bias, out, first, second)` on these statistics, and returns the result.
  template <class Kernel>
  Ref<Array> normalize(const Array* first, const Array* second, const Kernel& kernel) const {
    const Ref<Array> bias = optional_floats_at(args_, 2, parameters, op_, "bias"), out = new_floats(input_->shape());
    launch(out->size, kernel, problem(), elements_of(bias), elements_of(out), elements_of(first), elements_of(second));
    return as_shown(out);
  }

  template <class Kernel>
  bool forward(Shape statistics, Results& results, const Kernel& kernel) const {
    const Ref<Array> first = new_floats(statistics), second = new_floats(statistics);
    return give_tuple(results, normalize(first, second, kernel), first, second);
  }

  // Runs `kernel(problem, first, second, gradients)`. The gradient of the input is empty unless it is wanted.
  template <class Kernel>
  bool backward(Shape statistics, Results& results, const Kernel& kernel) const {
    check_shape(*array_at(args_, 0), given_->shape(), op_, "grad");
    const Ref<Array> grad = as_stored(array_at(args_, 0));
    const Ref<Array> first = floats_at(args_, 3, statistics, op_, "mean");
    const Ref<Array> second = floats_at(args_, 4, statistics, op_, "spread");
    const Ref<Array> input = int_at(args_, 5) ? new_floats(input_->shape()) : nullptr;
    const Ref<Array> weight = new_floats(parameters), bias = new_floats(parameters);
    launch(grad->size, kernel, problem(), elements_of(first), elements_of(second),
           NormGradients{elements_of(grad), elements_of(input), elements_of(weight), elements_of(bias)});
    return give_tuple(results, input ? as_shown(input) : new_floats(sizes({0})), weight, bias);
  }

 private:
  Norm problem() const { return {batch_, product_of(parameters), spatial_, elements_of(input_), elements_of(weight_)}; }
  Ref<Array> as_stored(Ref<Array> array) const { return dense(is_moved_ ? with_channels_last(*array) : array); }
  Ref<Array> as_shown(Ref<Array> array) const { return is_moved_ ? with_channels_second(*array) : array; }

  const char* op_;
  Args args_;
  Ref<Array> given_, input_, weight_;
  int64_t batch_, spatial_;
  bool is_moved_;
};

// Layer norm works on the last `rank` dimensions.
NormCall layer_call(Args args, size_t place, int64_t rank) {
  const int ndim = array_at(args, place)->ndim;
  return NormCall("layer_norm", args, place, ndim - std::max<int64_t>(rank, -1), ndim);
}

}  // namespace

RUSHLIGHT_OP(native_layer_norm) {
  const int64_t rank = int_at(args, 3);
  const float eps = real_at(args, 4);
  const bool centered = int_at(args, 5);
  const NormCall call = layer_call(args, 0, rank);
  return call.forward(call.leading(rank), results,
                      [&](const Norm& p, auto bias, auto... out) { layer_norm(p, bias, eps, centered, out...); });
}

RUSHLIGHT_OP(native_layer_norm_backward) {
  const int64_t rank = int_at(args, 6);
  const bool centered = int_at(args, 7);
  const NormCall call = layer_call(args, 1, rank);
  return call.backward(call.leading(rank), results,
                       [&](const Norm& p, const auto&... rest) { layer_norm_backward(p, centered, rest...); });
}

RUSHLIGHT_OP(native_group_norm) {
  const int64_t groups = int_at(args, 3);
  const float eps = real_at(args, 4);
  const NormCall call("group_norm", args, 0, 1, 2);
  return call.forward(call.by_group(groups), results,
                      [&](const Norm& p, auto bias, auto... out) { group_norm(p, bias, eps, groups, out...); });
}

RUSHLIGHT_OP(native_group_norm_backward) {
  const int64_t groups = int_at(args, 6);
  const NormCall call("group_norm", args, 1, 1, 2);
  return call.backward(call.by_group(groups), results,
                       [&](const Norm& p, const auto&... rest) { group_norm_backward(p, groups, rest...); });
}

RUSHLIGHT_OP(native_batch_norm) {
  const float eps = real_at(args, 3);
  const NormCall call("batch_norm", args, 0, 1, 2, true);
  return call.forward(call.parameters, results,
                      [&](const Norm& p, auto bias, auto... out) { batch_norm(p, bias, eps, true, out...); });
}

RUSHLIGHT_OP(frozen_batch_norm) {
  const float eps = real_at(args, 5);
  const NormCall call("batch_norm", args, 0, 1, 2, true);
  const Ref<Array> mean = floats_at(args, 3, call.parameters, "batch_norm", "running_mean");
  const Ref<Array> variance = floats_at(args, 4, call.parameters, "batch_norm", "running_var");
  return results.give(call.normalize(
      mean, variance, [&](const Norm& p, auto bias, auto... out) { batch_norm(p, bias, eps, false, out...); }));
}

RUSHLIGHT_OP(native_batch_norm_backward) {
  const float eps = real_at(args, 6);
  const bool training = int_at(args, 7);
  const NormCall call("batch_norm", args, 1, 1, 2, true);
  return call.backward(call.parameters, results,
                       [&](const Norm& p, const auto&... rest) { batch_norm_backward(p, eps, training, rest...); });
}

// `(running, kept, new, taken)`: `running = running * kept + new * taken`, in place.
RUSHLIGHT_OP(track_statistic) {
  const Ref<Array> running = array_at(args, 0);
  const float kept = real_at(args, 1), taken = real_at(args, 3);
  if (running->kind != &kind_on_cpu(DType::kFloat32) || array_at(args, 2)->kind != running->kind) return false;
  if (!running->is_plain() || !running->contiguous || !running->is_aligned()) return false;
  const Ref<Array> fresh = floats_at(args, 2, running->shape(), "batch_norm", "the statistic");
  const float* next = elements_of(fresh);
  for (float& each : std::span(elements_of(running), running->size)) each = each * kept + *next++ * taken;
  return true;
}

}  // namespace rushlight::core
