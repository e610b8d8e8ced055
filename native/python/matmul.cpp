#include "kernels/products/matmul.h"

#include "python/binding.h"
#include "runtime/pool.h"

namespace rushlight {
namespace {

// Multiply-adds that take about as long as one element of a memory-bound loop.
constexpr int64_t kProductsPerElement = 16;

void multiply(const Product<float>& product) { gemm(product); }
void multiply(const Product<double>& product) { gemm_double(product); }

// The leading dimensions of two operands, broadcast against each other.
struct Batch {
  int ndim = 0;
  int64_t count = 1;
  int64_t shape[kMaxDims], a_strides[kMaxDims], b_strides[kMaxDims];

  void append(int64_t size, int64_t a_stride, int64_t b_stride) {
    if (size == 1) return;
    shape[ndim] = size, a_strides[ndim] = a_stride, b_strides[ndim] = b_stride;
    ++ndim, count *= size;
  }

  // Where b is shared and a's matrices follow each other, they are one taller matrix.
  template <class T>
  void fold_into_rows(Product<T>& product) {
    for (; ndim > 0 && b_strides[ndim - 1] == 0; --ndim) {
      if (product.m == 1) product.a.row_stride = a_strides[ndim - 1];
      if (a_strides[ndim - 1] != product.m * product.a.row_stride) return;
      product.m *= shape[ndim - 1];
      count /= shape[ndim - 1];
    }
  }

  template <class T>
  Product<T> item(Product<T> product, int64_t index) const {
    product.c += index * product.m * product.n;
    for (int d = ndim - 1; d >= 0; index /= shape[d--]) {
      product.a.data += index % shape[d] * a_strides[d];
      product.b.data += index % shape[d] * b_strides[d];
    }
    return product;
  }
};

template <class T>
void multiply_batch(Product<T> first, Batch& batch) {
  if (batch.count == 0 || first.m == 0 || first.n == 0) return;
  batch.fold_into_rows(first);
  const double items_work = double(first.m) * first.n * (first.k + 8) / kProductsPerElement + double(first.k) * first.n;
  const int64_t work = std::min(items_work + 64, 1e9);
  run_kernel(std::min<int64_t>(batch.count, 1 << 20) * work, [&] {
    if (batch.count == 1) return multiply(first);
    // Whole products go to each thread as far as they divide evenly. Each of the rest is shared by all threads.
    const int64_t whole = work < 16 * kStreamingGrain ? batch.count : batch.count - batch.count % num_threads();
    parallel_for(whole, ceil_div(kStreamingGrain, work), [&](int64_t begin, int64_t end) {
      for (int64_t index = begin; index < end; ++index) multiply(batch.item(first, index));
    });
    for (int64_t index = whole; index < batch.count; ++index) multiply(batch.item(first, index));
  });
}

template <class T>
Matrix<T> last_two(const Strided<const T>& array) {
  return {array.data, array.strides[array.ndim - 2], array.strides[array.ndim - 1]};
}

template <class T>
nb::object matmul(nb::handle a_object, nb::handle b_object) {
  const auto a = read_array<T>(a_object, "matmul", "a", kAnyAddress);
  const auto b = read_array<T>(b_object, "matmul", "b", kAnyAddress);
  if (a.ndim < 2 || b.ndim < 2 || a.shape[a.ndim - 1] != b.shape[b.ndim - 2]) {
    fail("matmul: shapes ", a.dims(), " and ", b.dims(),
         " cannot be multiplied: the first must have as many columns as the second has rows");
  }
  const int ndim = std::max(a.ndim, b.ndim);
  int64_t shape[kMaxDims];
  Batch batch;
  for (int d = 0; d < ndim - 2; ++d) {
    const int in_a = d - (ndim - a.ndim), in_b = d - (ndim - b.ndim);
    const int64_t a_size = in_a < 0 ? 1 : a.shape[in_a], b_size = in_b < 0 ? 1 : b.shape[in_b];
    if (a_size != b_size && a_size != 1 && b_size != 1) {
      fail("matmul: the batch dimensions of shapes ", a.dims(), " and ", b.dims(), " must be equal or 1");
    }
    shape[d] = a_size == 1 ? b_size : a_size;
    batch.append(shape[d], a_size == 1 ? 0 : a.strides[in_a], b_size == 1 ? 0 : b.strides[in_b]);
  }
  const int64_t m = shape[ndim - 2] = a.shape[a.ndim - 2], n = shape[ndim - 1] = b.shape[b.ndim - 1];
  auto result = new_array<T>(Shape(shape, ndim));
  multiply_batch<T>({m, n, a.shape[a.ndim - 1], last_two(a), last_two(b), result.data, n}, batch);
  return std::move(result.object);
}

// An input whose rows are evenly spaced, by way of a copy if need be: one tall product is far quicker than many flat
// ones.
template <class T>
Array<const T> read_rows(nb::handle object) {
  auto input = read_array<T>(object, "linear", "input");
  if (input.size() == 0) return input;
  Batch batch;
  for (int d = 0; d < input.ndim - 1; ++d) batch.append(input.shape[d], input.strides[d], 0);
  Product<T> folded{.m = 1};
  batch.fold_into_rows(folded);
  return batch.count == 1 || folded.m >= 512 ? input : read_contiguous<T>(object, "linear", "input");
}

template <class T>
nb::object linear(nb::handle input_object, nb::handle weight_object, nb::handle bias_object) {
  const auto input = read_rows<T>(input_object);
  const auto weight = read_array<T>(weight_object, "linear", "weight", kAnyAddress);
  const int last = input.ndim - 1;
  if (last < 0 || weight.ndim != 2 || input.shape[last] != weight.shape[1]) {
    fail("linear: input of shape ", input.dims(), " and weight of shape ", weight.dims(),
         " cannot be multiplied: the weight must be a matrix with one column for each feature of the input");
  }
  const int64_t n = weight.shape[0];
  int64_t shape[kMaxDims];
  Batch batch;
  for (int d = 0; d < last; ++d) {
    shape[d] = input.shape[d];
    batch.append(shape[d], input.strides[d], 0);
  }
  shape[last] = n;
  auto result = new_array<T>(Shape(shape, input.ndim));
  const Matrix<T> row{input.data, 0, input.strides[last]};
  Product<T> product{1, n, weight.shape[1], row, last_two(weight).transposed(), result.data, n};
  if (bias_object.is_none()) {
    multiply_batch(product, batch);
  } else {
    const auto bias = read_contiguous<T>(bias_object, "linear", "bias");
    check_shape(bias.dims(), {n}, "linear", "bias");
    product.bias = bias.data;
    multiply_batch(product, batch);
  }
  return std::move(result.object);
}

}  // namespace

RUSHLIGHT_BINDINGS(module) {
  module.def("matmul",
             [](nb::handle a, nb::handle b) { return holds<double>(a) ? matmul<double>(a, b) : matmul<float>(a, b); });
  module.def(
      "linear",
      [](nb::handle input, nb::handle weight, nb::handle bias) {
        return holds<double>(input) ? linear<double>(input, weight, bias) : linear<float>(input, weight, bias);
      },
      "input"_a, "weight"_a, "bias"_a.none());
}

}  // namespace rushlight
