// Losses together with their reduction, in float32.
#include "kernels/layers/softmax.h"
#include "ops/dense.h"
#include "ops/elementwise.h"
#include "ops/reductions.h"
#include "runtime/buffers.h"

namespace rushlight::core {
namespace {

enum class Total { kNone, kMean, kSum };

Total total_at(Args args, size_t place) {
  if (is_text_at<"mean">(args, place)) return Total::kMean;
  if (is_text_at<"none">(args, place)) return Total::kNone;
  if (is_text_at<"sum">(args, place)) return Total::kSum;
  fail<std::invalid_argument>("A loss's reduction must be 'mean', 'sum' or 'none'.");
}

// The checked `(input, target, weight, from_logits, ignore_index, smoothing, reduction)` of `nll_loss`.
struct ClassLossCall {
  const bool from_logits;
  const char* const op = from_logits ? "cross_entropy" : "nll_loss";
  const int64_t ignore_index;
  const float smoothing;
  const Total total;
  const Ref<Array> input, target, weight;
  const Scratch<int64_t> labels;  // A copy, so that no other thread can change one after it has been checked.
  double divisor = 0;

  explicit ClassLossCall(Args args)
      : from_logits(int_at(args, 3)),
        ignore_index(int_at(args, 4)),
        smoothing(real_at(args, 5)),
        total(total_at(args, 6)),
        input(dense(array_at(args, 0))),
        target(dense(array_at(args, 1), DType::kInt64)),
        weight(optional_floats_at(args, 2, input->shape().last(input->ndim > 0), op, "weight")),
        labels(target->size) {
    if (input->ndim != 2) fail(op, ": input has shape ", input->shape(), ", but must have two dimensions");
    check_shape(*target, input->shape().first(1), op, "target");
    if (smoothing != 0 && !from_logits) fail(op, ": smoothing needs logits");
    const int64_t *const given = elements_of<int64_t>(target), classes = input->shape()[1];
    const float* const weights = elements_of(weight);
    for (int64_t row = 0; row < target->size; ++row) {
      const int64_t label = labels[row] = given[row];
      if (label == ignore_index) continue;
      if (label < 0 || label >= classes) {
        fail<std::out_of_range>(op, ": target ", label, " is out of bounds for ", classes,
                                " classes. Number the classes from 0, or give the input more of them.");
      }
      divisor += weights ? weights[label] : 1;
    }
    if (total != Total::kMean) divisor = 1;
  }

  int64_t normalized_rows() const { return from_logits ? target->size : 0; }
  ClassLoss problem() const {
    return {target->size,  input->shape()[1],   elements_of(input), from_logits,
            labels.data(), elements_of(weight), ignore_index,       smoothing};
  }
};

// `(input, target, reduction, *options)`, for a loss that is an op of the vector table.
template <Name name>
bool element_loss(Args args, Results& results) {
  static Plan plan{name.text, &kind_on_cpu(DType::kFloat32), &kind_on_cpu(DType::kFloat32)};
  const Total total = total_at(args, 2);
  Small<Ref<Object>, kMaxOperands> operands;
  for (size_t place : {0, 1}) {
    const Ref<Array> array = array_at(args, place);
    operands.push_back(array->is_plain() ? Ref(args[place]) : Ref<Object>(new_tensor(dense(array), false)));
  }
  for (Object* option : args.subspan(3)) operands.push_back(option);
  Ref<Array> losses;
  if (!(plan.kernel || choose_vector_op(plan)) || !plan.kernel(plan, as_args(operands), losses)) {
    fail<WrongType>(name.text, ": expected two float32 tensors, and numbers as options.");
  }
  if (total == Total::kNone) return results.give(losses);

  Dims dims;
  for (int d = 0; d < losses->ndim; ++d) dims.push_back(d);
  const Ref<Array> sum = losses->ndim ? reduce(Reduction::kSum, name.text, *losses, dims, false) : losses;
  if (total == Total::kMean) *elements_of(sum) /= double(losses->size);
  return results.give(sum);
}

}  // namespace

RUSHLIGHT_OP(nll_loss) {
  const ClassLossCall call(args);
  const Ref<Array> losses = new_floats(call.target->shape());
  const Ref<Array> normalizers = new_floats(sizes({call.normalized_rows(), 2}));
  launch(call.input->size, class_loss, call.problem(), elements_of(losses), elements_of(normalizers));
  if (call.total == Total::kNone) return give_tuple(results, losses, normalizers);
  double sum = 0;
  for (float each : std::span(elements_of(losses), losses->size)) sum += each;
  const Ref<Array> loss = new_floats({});
  *elements_of(loss) = sum / call.divisor;
  return give_tuple(results, loss, normalizers);
}

RUSHLIGHT_OP(nll_loss_backward) {
  argument(args, 2);
  const ClassLossCall call(args.subspan(2));
  const Ref<Array> grad = floats_at(args, 0, call.target->shape().first(call.total == Total::kNone), call.op, "grad");
  const Ref<Array> normalizers = floats_at(args, 1, sizes({call.normalized_rows(), 2}), call.op, "normalizers");
  const Ref<Array> out = new_floats(call.input->shape());
  launch(out->size, class_loss_backward, call.problem(), elements_of(normalizers), elements_of(grad),
         int64_t{grad->ndim}, float(1 / call.divisor), elements_of(out));
  return results.give(out);
}

#define RUSHLIGHT_ELEMENT_LOSS(name) \
  RUSHLIGHT_OP(fused_##name) { return element_loss<#name>(args, results); }

RUSHLIGHT_ELEMENT_LOSS(mse_loss)
RUSHLIGHT_ELEMENT_LOSS(l1_loss)
RUSHLIGHT_ELEMENT_LOSS(huber_loss)
RUSHLIGHT_ELEMENT_LOSS(smooth_l1_loss)
RUSHLIGHT_ELEMENT_LOSS(soft_margin_loss)
RUSHLIGHT_ELEMENT_LOSS(binary_cross_entropy)
RUSHLIGHT_ELEMENT_LOSS(binary_cross_entropy_with_logits)
RUSHLIGHT_ELEMENT_LOSS(kl_div)

}  // namespace rushlight::core
