// Convolution and its two gradients, computed in float32. Each ends with `(size, (stride, padding, dilation), groups)`,
// where `size` is the spatial size of its result.
#include "kernels/convolution/convolution.h"

#include "kernels/elementwise/pointwise.h"
#include "ops/dense.h"

namespace rushlight::core {
namespace {

constexpr const char* kOp = "convolution";

Ref<Array> images_at(Args args, size_t place) {
  Ref<Array> array = array_at(args, place);
  if (array->ndim < 3 || array->ndim > 5) fail(kOp, ": expected 3 to 5 dimensions, but got shape ", array->shape());
  return array;
}

Args options_at(Args args, size_t place) {
  Args options;
  if (!host::read_items(argument(args, place), options)) fail<WrongType>(kOp, ": expected a tuple of options");
  return options;
}

int64_t option(const Dims& values, size_t count, size_t d, int64_t least, const char* name) {
  if (values.size() != count) fail(kOp, ": ", name, " must have ", count, " values");
  if (values[d] < least || values[d] > INT32_MAX) fail(kOp, ": ", name, " of ", values[d], " is out of range");
  return values[d];
}

class ConvolutionCall {
 public:
  ConvolutionCall(Args args, size_t place)
      : groups(int_at(args, place + 2)),
        size_(args, place),
        stride_(options_at(args, place + 1), 0),
        padding_(options_at(args, place + 1), 1),
        dilation_(options_at(args, place + 1), 2) {
    if (groups < 1 || groups > INT32_MAX) fail(kOp, ": groups must be positive, but got ", groups);
  }

  const int64_t groups;
  Dims result;
  // Depthwise filters leave the channels last where they find them so.
  bool channels_last = false;

  void set_result(int64_t first, int64_t second) { result.append(sizes({first, second})), result.append(size_); }

  // Checks the three shapes against each other. False if the kernels should not take them.
  bool prepare(const Array& images, Shape input, Shape weight, Shape output) {
    if (!is_computed_in_float(*images.kind)) return false;
    if (weight.size() != input.size() || output.size() != input.size() || input[0] != output[0] ||
        weight[0] != output[1] || weight[0] % groups || input[1] % groups || input[1] / groups != weight[1]) {
      fail(kOp, ": input ", input, ", weight ", weight, " and output ", output, " do not fit together in ", groups,
           " groups");
    }
    channels_last =
        groups > 1 && input[1] == groups && output[1] == groups && input.size() == 4 && is_channels_last(images);
    has_products = product_of(input) && product_of(weight) && product_of(output);
    problem_ = {input[0], groups, weight[1], weight[0] / groups, {}};
    const size_t spatial = input.size() - 2;
    double padded = double(input[0]) * std::max(input[1], output[1]);
    bool is_narrowly_padded = true, is_mostly_input = true;
    for (size_t d = 0; d < spatial; ++d) {
      Axis& axis = problem_.axes[3 - spatial + d] = {input[d + 2],
                                                     output[d + 2],
                                                     weight[d + 2],
                                                     option(stride_, spatial, d, 1, "stride"),
                                                     option(padding_, spatial, d, 0, "padding"),
                                                     option(dilation_, spatial, d, 1, "dilation")};
      // Where they are never applied, they must not make the padded input larger.
      if (axis.kernel == 1) axis.dilation = 1;
      if (axis.output == 1) axis.stride = std::min(axis.stride, std::max<int64_t>(axis.input + axis.padding, 1));
      padded *= double(axis.output) * axis.stride + double(axis.kernel) * axis.dilation;
      is_narrowly_padded &= axis.padding <= 32, is_mostly_input &= axis.padding <= 8.0 * axis.input;
    }
    // The kernels copy the input with all of its padding, however little of that a long stride or dilation reads.
    if (!is_narrowly_padded && !is_mostly_input) return false;
    if (has_products && padded > 1e17) fail(kOp, ": the padded input of ", input, " is too large. Use less padding.");
    return true;
  }

  Ref<Array> as_stored(Ref<Array> images) const { return dense(channels_last ? with_channels_last(*images) : images); }

  Ref<Array> new_images() const {
    if (!channels_last) return new_floats(result);
    return with_channels_second(*new_floats(sizes({result[0], result[2], result[3], result[1]})));
  }

  // Has one of the two kernels fill `out`.
  template <class Planar, class Depthwise, class... Operands>
  void run(const Planar& planar, const Depthwise& depthwise, const Array& out, Operands... operands) const {
    float* const filled = elements_of(&out);
    if (!has_products) return void(std::fill_n(filled, out.size, 0.0f));
    run_kernel(std::min(problem_.products() / 8, 1e9), [&] {
      channels_last ? depthwise(problem_, operands..., filled) : planar(problem_, operands..., filled);
    });
  }

  void add_bias(const Array& images, const Array* bias) const {
    if (!bias || !images.size) return;
    const int64_t plane = channels_last ? 1 : product_of(images.shape().subspan(2));
    const std::span<const float> shifts(elements_of(bias), bias->size);
    for (float *at = elements_of(&images), *const end = at + images.size; at != end;) {
      for (const float shift : shifts) {
        for (int64_t i = 0; i < plane; ++i) *at++ += shift;
      }
    }
  }

  bool has_products;

 private:
  const IntsAt size_, stride_, padding_, dilation_;
  Convolution problem_;
};

// `(scale, shift, addend, low, high, activation)`, which only a compiled program passes. The first three may be None,
// and the last is a number in the vector table, or -1.
class EpilogueAt {
 public:
  EpilogueAt(Args args, size_t place, const Array& out)
      : scale_(optional_floats_at(args, place, out.shape().subspan(1, 1), kOp, "scale")),
        shift_(optional_floats_at(args, place + 1, out.shape().subspan(1, 1), kOp, "shift")),
        addend_(optional_floats_at(args, place + 2, out.shape(), kOp, "addend")),
        low_(real_at(args, place + 3)),
        high_(real_at(args, place + 4)) {
    const int64_t number = int_at(args, place + 5);
    if (number == -1) return;
    const std::span<const PointwiseOp> ops = pointwise_ops();
    if (uint64_t(number) >= ops.size() || ops[number].inputs != 1) fail(kOp, ": there is no activation ", number);
    activation_ = ops[number].on_floats;
  }

  Epilogue epilogue() const {
    return {elements_of(scale_), elements_of(shift_), elements_of(addend_), low_, high_, activation_};
  }

 private:
  Ref<Array> scale_, shift_, addend_;
  float low_, high_;
  void (*activation_)(const PointwiseTile&) = nullptr;
};

}  // namespace

RUSHLIGHT_OP(convolution) {
  const Ref<Array> images = images_at(args, 0), filters = images_at(args, 1);
  ConvolutionCall call(args, 3);
  call.set_result(images->shape()[0], filters->shape()[0]);
  if (!call.prepare(*images, images->shape(), filters->shape(), call.result)) return false;
  const bool has_epilogue = args.size() > 6;
  if (has_epilogue && !call.has_products) fail(kOp, ": an empty convolution takes no epilogue");
  call.channels_last &= !has_epilogue;
  const Ref<Array> out = call.new_images(), input = call.as_stored(images), weight = dense(filters);
  const Ref<Array> bias = optional_floats_at(args, 2, out->shape().subspan(1, 1), kOp, "bias");
  const std::optional<EpilogueAt> given = has_epilogue ? std::optional(EpilogueAt(args, 6, *out)) : std::nullopt;
  const Epilogue epilogue = given ? given->epilogue() : Epilogue{};
  const auto planar = [&](auto... operands) { convolve(operands..., given ? &epilogue : nullptr); };
  call.run(planar, depthwise, *out, elements_of(input), elements_of(weight), elements_of(bias));
  if (!call.has_products) call.add_bias(*out, bias);
  return results.give(narrowed(out, *images->kind));
}

RUSHLIGHT_OP(transposed_convolution) {
  const Ref<Array> images = images_at(args, 0), filters = images_at(args, 1);
  ConvolutionCall call(args, 3);
  call.set_result(images->shape()[0], uint64_t(filters->shape()[1]) * call.groups);
  if (!call.prepare(*images, call.result, filters->shape(), images->shape())) return false;
  const Ref<Array> out = call.new_images(), output = call.as_stored(images), weight = dense(filters);
  const Ref<Array> bias = optional_floats_at(args, 2, out->shape().subspan(1, 1), kOp, "bias");
  call.run(convolve_input_gradient, depthwise_input_gradient, *out, elements_of(output), elements_of(weight));
  call.add_bias(*out, bias);
  return results.give(narrowed(out, *images->kind));
}

RUSHLIGHT_OP(convolution_weight_gradient) {
  const Ref<Array> grad = images_at(args, 0), images = images_at(args, 1);
  ConvolutionCall call(args, 2);
  call.set_result(grad->shape()[1], images->shape()[1] / call.groups);
  if (!call.prepare(*images, images->shape(), call.result, grad->shape())) return false;
  const Ref<Array> out = new_floats(call.result), output = call.as_stored(grad), input = call.as_stored(images);
  call.run(convolve_weight_gradient, depthwise_weight_gradient, *out, elements_of(output), elements_of(input));
  return results.give(narrowed(out, *grad->kind));
}

}  // namespace rushlight::core
