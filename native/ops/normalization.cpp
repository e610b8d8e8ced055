// A norm takes `(input, weight, bias, ...)`, and gives its result and two statistics. Its gradient takes
// `(grad, input, weight, first statistic, second statistic, wants_input, ...)`, and gives one for each operand.
#include "kernels/layers/normalization.h"

#include <array>

#include "ops/dense.h"

namespace rushlight::core {
namespace {

// The checked input and weight of a norm.
template <class T = float>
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
    input_ = as_stored(given_), weight_ = optional_at(place + 1, parameters, "weight");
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
    const Ref<Array> bias = optional_at(2, parameters, "bias"), out = fresh(input_->shape());
    launch(out->size, kernel, problem(), elements_of<T>(bias), elements_of<T>(out), elements_of<T>(first),
           elements_of<T>(second));
    return as_shown(out);
  }

  template <class Kernel>
  bool forward(Shape statistics, Results& results, const Kernel& kernel) const {
    const Ref<Array> first = fresh(statistics), second = fresh(statistics);
    return give_tuple(results, normalize(first, second, kernel), first, second);
  }

  // Runs `kernel(problem, first, second, gradients)`. The gradient of the input is empty unless it is wanted.
  template <class Kernel>
  bool backward(Shape statistics, Results& results, const Kernel& kernel) const {
    check_shape(*array_at(args_, 0), given_->shape(), op_, "grad");
    const Ref<Array> grad = as_stored(array_at(args_, 0));
    const Ref<Array> first = at(3, statistics, "mean");
    const Ref<Array> second = at(4, statistics, "spread");
    const Ref<Array> input = int_at(args_, 5) ? fresh(input_->shape()) : nullptr;
    const Ref<Array> weight = fresh(parameters), bias = fresh(parameters);
    launch(
        grad->size, kernel, problem(), elements_of<T>(first), elements_of<T>(second),
        NormGradientsOf<T>{elements_of<T>(grad), elements_of<T>(input), elements_of<T>(weight), elements_of<T>(bias)});
    return give_tuple(results, input ? as_shown(input) : fresh(sizes({0})), weight, bias);
  }

 private:
  static Ref<Array> fresh(Shape shape) { return new_array(kind_on_cpu(kDTypeOf<T>), shape); }
  Ref<Array> at(size_t place, Shape shape, const char* name) const {
    const Ref<Array> array = array_at(args_, place);
    return check_shape(*array, shape, op_, name), dense(array, kDTypeOf<T>);
  }
  Ref<Array> optional_at(size_t place, Shape shape, const char* name) const {
    return argument(args_, place) == host::none ? nullptr : at(place, shape, name);
  }
  NormOf<T> problem() const {
    return {batch_, product_of(parameters), spatial_, elements_of<T>(input_), elements_of<T>(weight_)};
  }
  Ref<Array> as_stored(Ref<Array> array) const {
    return dense(is_moved_ ? with_channels_last(*array) : array, kDTypeOf<T>);
  }
  Ref<Array> as_shown(Ref<Array> array) const { return is_moved_ ? with_channels_second(*array) : array; }

  const char* op_;
  Args args_;
  Ref<Array> given_, input_, weight_;
  int64_t batch_, spatial_;
  bool is_moved_;
};

// Layer norm works on the last `rank` dimensions.
template <class T>
NormCall<T> layer_call(Args args, size_t place, int64_t rank) {
  const int ndim = array_at(args, place)->ndim;
  return NormCall<T>("layer_norm", args, place, ndim - std::max<int64_t>(rank, -1), ndim);
}

// Calls `use` with the kernels for the first argument's dtype.
template <class Use>
bool with_norms(Args args, const Use& use) {
  return array_at(args, 0)->kind->dtype == DType::kFloat64 ? use(double_norms()) : use(float_norms());
}

}  // namespace

RUSHLIGHT_OP(native_layer_norm) {
  const int64_t rank = int_at(args, 3);
  const double eps = real_at(args, 4);
  const bool centered = int_at(args, 5);
  return with_norms(args, [&]<class T>(SampleNorms<T> norms) {
    const NormCall call = layer_call<T>(args, 0, rank);
    return call.forward(call.leading(rank), results,
                        [&](auto& p, auto bias, auto... out) { norms.layer(p, bias, eps, centered, out...); });
  });
}

RUSHLIGHT_OP(native_layer_norm_backward) {
  const int64_t rank = int_at(args, 6);
  const bool centered = int_at(args, 7);
  return with_norms(args, [&]<class T>(SampleNorms<T> norms) {
    const NormCall call = layer_call<T>(args, 1, rank);
    return call.backward(call.leading(rank), results,
                         [&](auto& p, const auto&... rest) { norms.layer_backward(p, centered, rest...); });
  });
}

RUSHLIGHT_OP(native_group_norm) {
  const int64_t groups = int_at(args, 3);
  const double eps = real_at(args, 4);
  return with_norms(args, [&]<class T>(SampleNorms<T> norms) {
    const NormCall<T> call("group_norm", args, 0, 1, 2);
    return call.forward(call.by_group(groups), results,
                        [&](auto& p, auto bias, auto... out) { norms.group(p, bias, eps, groups, out...); });
  });
}

RUSHLIGHT_OP(native_group_norm_backward) {
  const int64_t groups = int_at(args, 6);
  return with_norms(args, [&]<class T>(SampleNorms<T> norms) {
    const NormCall<T> call("group_norm", args, 1, 1, 2);
    return call.backward(call.by_group(groups), results,
                         [&](auto& p, const auto&... rest) { norms.group_backward(p, groups, rest...); });
  });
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
