#include "kernels/layers/grid_sample.h"

#include <array>

#include "python/binding.h"

namespace rushlight {
namespace {

constexpr const char* kOp = "grid_sample";

template <class T>
struct GridCall {
  Array<const T> images, grid;
  GridSampling<T> sampling;
  int64_t out_shape[4];

  GridCall(nb::handle image_object, nb::handle grid_object, int outside, bool align_corners)
      : images(read_contiguous<T>(image_object, kOp, "images")), grid(read_contiguous<T>(grid_object, kOp, "grid")) {
    if (images.ndim != 4 || grid.ndim != 4 || images.size() == 0 || grid.size() == 0 || images.size(2, 4) > 1 << 24) {
      fail(kOp, ": cannot sample images of shape ", images.dims(), " on a grid of shape ", grid.dims());
    }
    if (outside < 0 || outside > 2) fail(kOp, ": the padding mode must be 0, 1 or 2, but is ", outside);
    const int64_t* shape = images.shape;
    check_shape(grid.dims(), {shape[0], grid.shape[1], grid.shape[2], 2}, kOp, "grid");
    sampling = {shape[0],    shape[1],  shape[2],         shape[3],     grid.size(1, 3),
                images.data, grid.data, Outside(outside), align_corners};
    std::ranges::copy(std::array{shape[0], shape[1], grid.shape[1], grid.shape[2]}, out_shape);
  }
};

template <class Use>
nb::object with_kernels(nb::handle array, const Use& use) {
  return holds<double>(array) ? use(double_sampling()) : use(float_sampling());
}

}  // namespace

RUSHLIGHT_BINDINGS(module) {
  module.def("grid_sample", [](nb::handle images, nb::handle grid, int outside, bool align_corners) {
    return with_kernels(images, [&]<class T>(SamplingKernels<T> kernels) -> nb::object {
      const GridCall<T> call(images, grid, outside, align_corners);
      const auto out = new_array<T>(call.out_shape);
      run_kernel(4 * out.size(), [&] { kernels.forward(call.sampling, out.data); });
      return out.object;
    });
  });

  module.def("grid_sample_backward", [](nb::handle grad_object, nb::handle images, nb::handle grid, int outside,
                                        bool align_corners, bool of_images) {
    return with_kernels(images, [&]<class T>(SamplingKernels<T> kernels) -> nb::object {
      const GridCall<T> call(images, grid, outside, align_corners);
      const auto grad = read_contiguous<T>(grad_object, kOp, "grad");
      check_shape(grad.dims(), call.out_shape, kOp, "grad");
      const auto by_images = of_images ? new_array<T>(call.images.dims()) : new_array<T>({0});
      const auto by_grid = new_array<T>(call.grid.dims());
      run_kernel(8 * grad.size(), [&] {
        kernels.backward(call.sampling, grad.data, of_images ? by_images.data : nullptr, by_grid.data);
      });
      return nb::make_tuple(by_images.object, by_grid.object);
    });
  });
}

}  // namespace rushlight
