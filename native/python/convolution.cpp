#include "kernels/convolution/convolution.h"

#include <cstring>

#include "python/binding.h"

namespace rushlight {
namespace {

// The shape of an input, a weight or an output.
struct Sizes {
  int ndim;
  int64_t values[5];

  explicit Sizes(const Strided<const float>& array, bool channels_last = false) : ndim(array.ndim) {
    if (ndim < 3 || ndim > 5) fail("convolution: expected 3 to 5 dimensions, but got shape ", array.dims());
    std::copy_n(array.shape, ndim, values);
    if (channels_last) std::rotate(values + 1, values + ndim - 1, values + ndim);
  }
  Sizes(int64_t first, int64_t second, const nb::tuple& spatial) : ndim(2 + spatial.size()), values{first, second} {
    if (ndim < 3 || ndim > 5) fail("convolution: expected 1 to 3 spatial sizes, but got ", spatial.size());
    for (int d = 2; d < ndim; ++d) values[d] = nb::cast<int64_t>(spatial[d - 2]);
  }

  int64_t operator[](int d) const { return values[d]; }
  Shape dims() const { return {values, static_cast<size_t>(ndim)}; }
  Sizes stored(bool channels_last) const {
    Sizes moved = *this;
    if (channels_last) std::rotate(moved.values + 1, moved.values + 2, moved.values + ndim);
    return moved;
  }
  bool is_empty() const { return std::ranges::count(dims(), 0) > 0; }
};

int64_t option(const nb::tuple& values, int count, int d, int64_t least, const char* name) {
  if (static_cast<int>(values.size()) != count) fail("convolution: ", name, " must have ", count, " values");
  const int64_t value = nb::cast<int64_t>(values[d]);
  if (value < least || value > INT32_MAX) fail("convolution: ", name, " of ", value, " is out of range");
  return value;
}

struct Options {
  nb::tuple stride, padding, dilation;
  int64_t groups;
  bool channels_last;
};

int64_t checked_groups(int64_t groups) {
  if (groups < 1 || groups > INT32_MAX) fail("convolution: groups must be positive, but got ", groups);
  return groups;
}

// Checks the three shapes against each other, and has `kernel(convolution, data)` fill a new array of shape `result`.
template <class Kernel>
nb::object run(const Sizes& input, const Sizes& weight, const Sizes& output, const Sizes& result,
               const Options& options, const Kernel& kernel) {
  const int64_t groups = checked_groups(options.groups);
  if (weight.ndim != input.ndim || output.ndim != input.ndim || input[0] != output[0] || weight[0] != output[1] ||
      weight[0] % groups || input[1] % groups || input[1] / groups != weight[1]) {
    fail("convolution: input ", input.dims(), ", weight ", weight.dims(), " and output ", output.dims(),
         " do not fit together in ", groups, " groups");
  }
  if (options.channels_last && (input.ndim != 4 || input[1] != groups || output[1] != groups)) {
    fail("depthwise: expected images with a channel for each of ", groups, " groups, but got weight ", weight.dims());
  }
  const int spatial = input.ndim - 2;
  Convolution c{input[0], groups, weight[1], weight[0] / groups, {}};
  double padded = double(input[0]) * std::max(input[1], output[1]);
  for (int d = 0; d < spatial; ++d) {
    Axis& axis = c.axes[3 - spatial + d] = {input[d + 2],
                                            output[d + 2],
                                            weight[d + 2],
                                            option(options.stride, spatial, d, 1, "stride"),
                                            option(options.padding, spatial, d, 0, "padding"),
                                            option(options.dilation, spatial, d, 1, "dilation")};
    // Where they are never applied, they must not make the padded input larger.
    if (axis.kernel == 1) axis.dilation = 1;
    if (axis.output == 1) axis.stride = std::min(axis.stride, std::max<int64_t>(axis.input + axis.padding, 1));
    padded *= double(axis.output) * axis.stride + double(axis.kernel) * axis.dilation;
  }
  const auto array = new_array<float>(result.dims());
  if (input.is_empty() || weight.is_empty() || output.is_empty()) {
    std::memset(array.data, 0, array.size() * sizeof(float));
    return array.object;
  }
  if (padded > 1e17) fail("convolution: the padded input of ", input.dims(), " is too large. Use less padding.");
  run_kernel(std::min(c.products() / 8, 1e9), [&] { kernel(c, array.data); });
  return array.object;
}

template <bool ChannelsLast>
nb::object forward(nb::handle input_object, nb::handle weight_object, nb::handle bias_object, nb::tuple size,
                   nb::tuple stride, nb::tuple padding, nb::tuple dilation, int64_t groups) {
  const auto input = read_contiguous<float>(input_object, "convolution", "input");
  const auto weight = read_contiguous<float>(weight_object, "convolution", "weight");
  const Sizes input_sizes(input, ChannelsLast), weight_sizes(weight), output(input_sizes[0], weight_sizes[0], size);
  const auto with_bias = [&](const float* bias) {
    return run(input_sizes, weight_sizes, output, output.stored(ChannelsLast),
               {stride, padding, dilation, groups, ChannelsLast}, [&](const Convolution& c, float* out) {
                 ChannelsLast ? depthwise(c, input.data, weight.data, bias, out)
                              : convolve(c, input.data, weight.data, bias, out);
               });
  };
  if (bias_object.is_none()) return with_bias(nullptr);
  const auto bias = read_contiguous<float>(bias_object, "convolution", "bias");
  check_shape(bias.dims(), {weight_sizes[0]}, "convolution", "bias");
  const Array<float> result(with_bias(bias.data));
  if (input.size() == 0 || weight.size() == 0) {
    const int64_t plane = ChannelsLast ? 1 : result.size(2, result.ndim);
    for (int64_t i = 0; i < result.size(); ++i) result.data[i] = bias.data[i / plane % output[1]];
  }
  return result.object;
}

template <bool ChannelsLast>
nb::object input_gradient(nb::handle grad_object, nb::handle weight_object, nb::tuple size, nb::tuple stride,
                          nb::tuple padding, nb::tuple dilation, int64_t groups) {
  const auto grad = read_contiguous<float>(grad_object, "convolution", "grad");
  const auto weight = read_contiguous<float>(weight_object, "convolution", "weight");
  const Sizes output(grad, ChannelsLast), weight_sizes(weight);
  const Sizes input(output[0], uint64_t(weight_sizes[1]) * checked_groups(groups), size);
  return run(input, weight_sizes, output, input.stored(ChannelsLast), {stride, padding, dilation, groups, ChannelsLast},
             [&](const Convolution& c, float* out) {
               ChannelsLast ? depthwise_input_gradient(c, grad.data, weight.data, out)
                            : convolve_input_gradient(c, grad.data, weight.data, out);
             });
}

template <bool ChannelsLast>
nb::object weight_gradient(nb::handle grad_object, nb::handle input_object, nb::tuple size, nb::tuple stride,
                           nb::tuple padding, nb::tuple dilation, int64_t groups) {
  const auto grad = read_contiguous<float>(grad_object, "convolution", "grad");
  const auto input = read_contiguous<float>(input_object, "convolution", "input");
  const Sizes output(grad, ChannelsLast), input_sizes(input, ChannelsLast),
      weight(output[1], input_sizes[1] / checked_groups(groups), size);
  return run(input_sizes, weight, output, weight, {stride, padding, dilation, groups, ChannelsLast},
             [&](const Convolution& c, float* out) {
               ChannelsLast ? depthwise_weight_gradient(c, grad.data, input.data, out)
                            : convolve_weight_gradient(c, grad.data, input.data, out);
             });
}

}  // namespace

RUSHLIGHT_BINDINGS(module) {
  module.def("convolution", forward<false>, "input"_a, "weight"_a, "bias"_a.none(), "size"_a, "stride"_a, "padding"_a,
             "dilation"_a, "groups"_a);
  module.def("convolution_input_gradient", input_gradient<false>);
  module.def("convolution_weight_gradient", weight_gradient<false>);
  module.def("depthwise", forward<true>, "input"_a, "weight"_a, "bias"_a.none(), "size"_a, "stride"_a, "padding"_a,
             "dilation"_a, "groups"_a);
  module.def("depthwise_input_gradient", input_gradient<true>);
  module.def("depthwise_weight_gradient", weight_gradient<true>);
}

}  // namespace rushlight
