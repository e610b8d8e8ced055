#include "kernels/convolution/pooling.h"

#include <vector>

#include "python/binding.h"

namespace rushlight {
namespace {

// Reads `windows`, a tuple with one int64 array of rows (start, stop, count) for each pooled dimension. They are
// copied, since another thread could change the arrays once they have been checked.
class Plan {
 public:
  Plan(const char* op, Shape input_shape, const nb::tuple& windows, const nb::tuple* steps)
      : ndim_(input_shape.size()) {
    const int pooled = windows.size(), leading = ndim_ - pooled;
    if (pooled < 1 || pooled > 3 || leading < 0 || (steps && steps->size() != windows.size())) {
      fail(op, ": cannot pool ", pooled, " dimensions of shape ", input_shape);
    }
    static constexpr Window kWhole{0, 1, 1};
    pooling = {1, {{1, 1, 1, &kWhole}, {1, 1, 1, &kWhole}, {1, 1, 1, &kWhole}}};
    for (int d = 0; d < leading; ++d) pooling.planes *= output_shape_[d] = input_shape[d];
    double plane = 1;
    for (int d = 0; d < pooled; ++d) {
      const auto table = read_contiguous<int64_t>(windows[d], op, "windows");
      if (table.ndim != 2 || table.shape[1] != 3) fail(op, ": windows of shape ", table.dims(), " need three columns");
      const int64_t size = input_shape[leading + d], step = steps ? nb::cast<int64_t>((*steps)[d]) : 1;
      if (size < 1 || step < 1 || step > INT32_MAX) fail(op, ": cannot pool a size of ", size, " in steps of ", step);
      for (const int64_t* row = table.data; row < table.data + table.size(); row += 3) {
        if (row[0] < 0 || row[0] > row[1] || row[1] > size) {
          fail(op, ": the window from ", row[0], " to ", row[1], " is outside a dimension of size ", size);
        }
        windows_[d].push_back({row[0], row[1], row[2]});
      }
      pooling.axes[3 - pooled + d] = {size, output_shape_[leading + d] = table.shape[0], step, windows_[d].data()};
      plane *= size;
    }
    if (plane > INT32_MAX) fail(op, ": shape ", input_shape, " has too many elements in each channel");
  }

  Shape output_shape() const { return {output_shape_, static_cast<size_t>(ndim_)}; }

  Pooling pooling;

 private:
  int ndim_;
  int64_t output_shape_[kMaxDims];
  std::vector<Window> windows_[3];
};

template <class T>
PoolingKernels<T> kernels() {
  if constexpr (std::is_same_v<T, float>) {
    return float_pooling();
  } else {
    return double_pooling();
  }
}

// Chooses between two instances of a binding by the dtype of its first argument.
template <class Result, class... Rest>
auto by_dtype(Result (*for_float)(nb::handle, Rest...), Result (*for_double)(nb::handle, Rest...)) {
  return
      [=](nb::handle first, Rest... rest) { return (holds<double>(first) ? for_double : for_float)(first, rest...); };
}

// The leading sizes of `array`, followed by `size`.
std::vector<int64_t> with_last_sizes(const char* op, Shape array, const nb::tuple& size) {
  if (size.size() > array.size()) fail(op, ": shape ", array, " has too few dimensions");
  std::vector<int64_t> shape(array.begin(), array.end() - size.size());
  for (nb::handle value : size) shape.push_back(nb::cast<int64_t>(value));
  return shape;
}

template <class T>
nb::tuple maximum(nb::handle object, nb::tuple windows, nb::tuple steps, bool with_indices) {
  const auto input = read_contiguous<T>(object, "max_pool", "input");
  const Plan plan("max_pool", input.dims(), windows, &steps);
  const auto output = new_array<T>(plan.output_shape());
  const auto indices = with_indices ? new_array<int64_t>(plan.output_shape()) : new_array<int64_t>({0});
  if (output.size()) {
    run_kernel(input.size(),
               [&] { kernels<T>().max(plan.pooling, input.data, output.data, with_indices ? indices.data : nullptr); });
  }
  return nb::make_tuple(output.object, with_indices ? indices.object : nb::none());
}

template <class T>
nb::object maximum_gradient(nb::handle grad_object, nb::handle indices_object, nb::tuple size) {
  const auto grad = read_contiguous<T>(grad_object, "max_pool", "grad");
  const auto indices = read_contiguous<int64_t>(indices_object, "max_pool", "indices");
  check_shape(indices.dims(), grad.dims(), "max_pool", "indices");
  const auto input = new_array<T>(with_last_sizes("max_pool", grad.dims(), size));
  const int leading = grad.ndim - size.size();
  const int64_t count = grad.size(leading, grad.ndim), plane = input.size(leading, grad.ndim);
  bool valid = true;
  if (grad.size() || input.size()) {
    run_kernel(input.size(), [&] {
      valid = kernels<T>().max_gradient(grad.size(0, leading), count, plane, grad.data, indices.data, input.data);
    });
  }
  if (!valid) fail("max_pool: an index is outside the ", plane, " elements of each channel");
  return input.object;
}

template <class T>
nb::object mean(nb::handle object, nb::tuple windows) {
  const auto input = read_contiguous<T>(object, "avg_pool", "input");
  const Plan plan("avg_pool", input.dims(), windows, nullptr);
  const auto output = new_array<T>(plan.output_shape());
  if (output.size()) run_kernel(input.size(), [&] { kernels<T>().mean(plan.pooling, input.data, output.data); });
  return output.object;
}

template <class T>
nb::object mean_gradient(nb::handle object, nb::tuple windows, nb::tuple size) {
  const auto grad = read_contiguous<T>(object, "avg_pool", "grad");
  const auto input = new_array<T>(with_last_sizes("avg_pool", grad.dims(), size));
  const Plan plan("avg_pool", input.dims(), windows, nullptr);
  check_shape(grad.dims(), plan.output_shape(), "avg_pool", "grad");
  if (grad.size()) {
    run_kernel(input.size(), [&] { kernels<T>().mean_gradient(plan.pooling, grad.data, input.data); });
  } else {
    std::fill_n(input.data, input.size(), T(0));
  }
  return input.object;
}

}  // namespace

RUSHLIGHT_BINDINGS(module) {
  module.def("max_pool", by_dtype(maximum<float>, maximum<double>));
  module.def("max_pool_gradient", by_dtype(maximum_gradient<float>, maximum_gradient<double>));
  module.def("mean_pool", by_dtype(mean<float>, mean<double>));
  module.def("mean_pool_gradient", by_dtype(mean_gradient<float>, mean_gradient<double>));
}

}  // namespace rushlight
