// Cross products and distances between points, in float32.
#include "kernels/layers/distances.h"
#include "ops/dense.h"
#include "runtime/buffers.h"

namespace rushlight::core {

// `(input, other, dim)`, with operands of one shape.
RUSHLIGHT_OP(linalg_cross) {
  const Ref<Array> input = dense(array_at(args, 0));
  const Ref<Array> other = floats_at(args, 1, input->shape(), "linalg.cross", "other");
  const int dim = dim_at(args, 2, input->ndim);
  if (input->shape()[dim] != 3) fail("linalg.cross: shape ", input->shape(), " has no length 3 in dimension ", dim);
  const Ref<Array> out = new_floats(input->shape());
  const auto multiply = [](int64_t size, int64_t step, const float* a, const float* b, float* product) {
    for (int64_t start = 0; start < size; start += 3 * step) {
      for (int64_t x = start, y = x + step, z = y + step; x < start + step; ++x, ++y, ++z) {
        product[x] = a[y] * b[z] - a[z] * b[y];
        product[y] = a[z] * b[x] - a[x] * b[z];
        product[z] = a[x] * b[y] - a[y] * b[x];
      }
    }
  };
  launch(out->size, multiply, out->size, product_of(out->shape().subspan(dim + 1)), elements_of(input),
         elements_of(other), elements_of(out));
  return results.give(out);
}

// `(points, p)`. The host takes many points in bands, which spares it the pairs below the diagonal.
RUSHLIGHT_OP(fused_pdist) {
  constexpr int64_t kMostPoints = 128;
  const Ref<Array> given = array_at(args, 0);
  if (given->ndim != 2 || !given->size || given->shape()[0] > kMostPoints) return false;
  const int64_t count = given->shape()[0], depth = given->shape()[1];
  const Ref<Array> rows = dense(given);
  const Ref<Array> columns = dense(view_of(*rows, 0, sizes({depth, count}), sizes({4, 4 * depth}).data()));
  const Ref<Array> out = new_floats(sizes({count * (count - 1) / 2}));
  const Scratch<float> all(count * count);
  launch(count * rows->size, float_distances().forward,
         Pairs<float>{1, count, depth, count, elements_of(rows), elements_of(columns), float(real_at(args, 1))},
         all.data());
  float* next = elements_of(out);
  for (int64_t row = 0; row < count; ++row)
    next = std::copy_n(all.data() + row * (count + 1) + 1, count - row - 1, next);
  return results.give(out);
}

}  // namespace rushlight::core
