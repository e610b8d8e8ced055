#include "ops/products.h"

#include "kernels/linalg/tiny_matrices.h"
#include "kernels/products/matmul.h"
#include "ops/copies.h"
#include "ops/registry.h"
#include "ops/stored.h"
#include "ops/views.h"
#include "runtime/buffers.h"
#include "runtime/pool.h"

namespace rushlight::core {
namespace {

// Multiply-adds that take about as long as one element of a memory-bound loop.
constexpr int64_t kProductsPerElement = 16;

void multiply(const Product<float>& product) { gemm(product); }
void multiply(const Product<double>& product) { gemm_double(product); }

void multiply(const TinyProducts<float>& products) { multiply_tiny(products); }
void multiply(const TinyProducts<double>& products) { multiply_tiny_double(products); }

bool is_tiny(int64_t m, int64_t n, int64_t k) { return k > 0 && std::max({m, n, k}) <= kTinySide; }

// An element that is only stored.
template <Encoding>
struct Narrow {
  uint16_t bits;
};

template <Encoding encoding>
void multiply(const Product<Narrow<encoding>>& p) {
  const Scratch<float> bias(p.bias ? p.n : 0);
  if (p.bias) unpack_floats(Stored{encoding, p.bias, 0, 1}, p.n, bias.data());
  multiply_stored(StoredProduct{p.m,
                                p.n,
                                p.k,
                                {encoding, p.a.data, p.a.row_stride, p.a.column_stride},
                                {encoding, p.b.data, p.b.column_stride, p.b.row_stride},
                                {encoding, p.c, p.c_stride, p.bias ? bias.data() : nullptr}});
}

// Calls `use` with a value of the type of the elements.
template <class Use>
Ref<Array> with_element(const Array& array, const Use& use) {
  if (array.kind->dtype == DType::kBFloat16) return use(Narrow<Encoding::kBFloat16>{});
  if (array.kind->dtype == DType::kFloat16) return use(Narrow<Encoding::kFloat16>{});
  return array.kind->dtype == DType::kFloat32 ? use(float{}) : use(double{});
}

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
void multiply_tiny_batch(const Product<T>& first, const Batch& batch) {
  const int last = batch.ndim - 1;
  parallel_for(batch.count, kStreamingGrain / (first.m * first.k + 8), [&](int64_t index, int64_t end) {
    for (int64_t count; index < end; index += count) {
      count = std::min(end - index, batch.shape[last] - index % batch.shape[last]);
      multiply(TinyProducts<T>{batch.item(first, index), count, batch.a_strides[last], batch.b_strides[last]});
    }
  });
}

template <class T>
void multiply_batch(Product<T> first, Batch& batch) {
  if (batch.count == 0 || first.m == 0 || first.n == 0) return;
  batch.fold_into_rows(first);
  const double items_work = double(first.m) * first.n * (first.k + 8) / kProductsPerElement + double(first.k) * first.n;
  const int64_t work = std::min(items_work + 64, 1e9);
  run_kernel(std::min<int64_t>(batch.count, 1 << 20) * work, [&] {
    if (batch.count == 1) return multiply(first);
    if constexpr (std::is_floating_point_v<T>) {
      if (is_tiny(first.m, first.n, first.k) && !first.bias) return multiply_tiny_batch(first, batch);
    }
    // Whole products go to each thread as far as they divide evenly. Each of the rest is shared by all threads.
    const int64_t whole = work < 16 * kStreamingGrain ? batch.count : batch.count - batch.count % num_threads();
    parallel_for(whole, ceil_div(kStreamingGrain, work), [&](int64_t begin, int64_t end) {
      for (int64_t index = begin; index < end; ++index) multiply(batch.item(first, index));
    });
    for (int64_t index = whole; index < batch.count; ++index) multiply(batch.item(first, index));
  });
}

// In elements.
template <class T>
int64_t step(const Array& array, int dim) {
  return array.strides()[dim] / int64_t{sizeof(T)};
}

// Another thread may have moved the memory while an operand was being copied.
template <class T>
T* elements(const Array& array) {
  if (!array.fits()) fail("matmul: another thread has resized the storage of an operand.");
  return reinterpret_cast<T*>(array.data());
}

template <class T>
Matrix<T> last_two(const Array& array) {
  return {elements<T>(array), step<T>(array, array.ndim - 2), step<T>(array, array.ndim - 1)};
}

template <class T>
Ref<Array> multiply_stacks(const Array& a, const Array& b) {
  if (a.ndim < 2 || b.ndim < 2 || a.shape()[a.ndim - 1] != b.shape()[b.ndim - 2]) {
    fail("matmul: shapes ", a.shape(), " and ", b.shape(),
         " cannot be multiplied: the first must have as many columns as the second has rows");
  }
  const int ndim = std::max(a.ndim, b.ndim);
  Dims shape(ndim);
  Batch batch;
  for (int d = 0; d < ndim - 2; ++d) {
    const int in_a = d - (ndim - a.ndim), in_b = d - (ndim - b.ndim);
    const int64_t a_size = in_a < 0 ? 1 : a.shape()[in_a], b_size = in_b < 0 ? 1 : b.shape()[in_b];
    if (a_size != b_size && a_size != 1 && b_size != 1) {
      fail("matmul: the batch dimensions of shapes ", a.shape(), " and ", b.shape(), " must be equal or 1");
    }
    shape[d] = a_size == 1 ? b_size : a_size;
    batch.append(shape[d], a_size == 1 ? 0 : step<T>(a, in_a), b_size == 1 ? 0 : step<T>(b, in_b));
  }
  const int64_t m = shape[ndim - 2] = a.shape()[a.ndim - 2], n = shape[ndim - 1] = b.shape()[b.ndim - 1];
  Ref<Array> result = new_array(*a.kind, shape);
  multiply_batch<T>({m, n, a.shape().back(), last_two<T>(a), last_two<T>(b), elements<T>(*result), n}, batch);
  return result;
}

template <class T>
void add_rows(const Array& input, Batch& batch) {
  for (int d = 0; d < input.ndim - 1; ++d) batch.append(input.shape()[d], step<T>(input, d), 0);
}

// One tall product is far quicker than many flat ones, so uneven rows are worth a copy.
template <class T>
bool has_even_rows(const Array& input) {
  if (input.contiguous || input.ndim <= 2) return true;
  Batch batch;
  add_rows<T>(input, batch);
  Product<T> folded{.m = 1};
  batch.fold_into_rows(folded);
  return batch.count == 1 || folded.m >= 512;
}

// Each row of `input` times a matrix, or times a vector, which adds no dimension.
template <class T>
Ref<Array> multiply_rows(Ref<Array> input, const Array& other, bool transposed, Ref<Array> bias) {
  const bool is_matrix = other.ndim == 2;
  if (!input->ndim || (!is_matrix && (other.ndim != 1 || transposed)) ||
      input->shape().back() != other.shape()[transposed]) {
    fail("linear: input of shape ", input->shape(), " and weight of shape ", other.shape(),
         " cannot be multiplied: the weight must be a matrix with one column for each feature of the input");
  }
  const int64_t n = is_matrix ? other.shape()[!transposed] : 1;
  if (bias && !same_shape(bias->shape(), {&n, 1})) {
    fail("linear: bias has shape ", bias->shape(), ", but must have ", Shape(&n, 1));
  }
  if (bias && !(bias->contiguous && bias->is_aligned())) bias = contiguous_copy(*bias);
  if (input->fits() && !(input->is_aligned() && has_even_rows<T>(*input))) input = contiguous_copy(*input);

  const int last = input->ndim - 1;
  Dims shape(input->shape().first(last));
  if (is_matrix) shape.push_back(n);
  Ref<Array> result = new_array(*input->kind, shape);
  Batch batch;
  add_rows<T>(*input, batch);
  const Matrix<T> row{elements<T>(*input), 0, step<T>(*input, last)};
  const Matrix<T> matrix = is_matrix ? last_two<T>(other) : Matrix<T>{elements<T>(other), step<T>(other, 0), 0};
  multiply_batch<T>({1, n, input->shape()[last], row, transposed ? matrix.transposed() : matrix, elements<T>(*result),
                     n, bias ? elements<T>(*bias) : nullptr},
                    batch);
  return result;
}

Ref<Array> rows_times(Ref<Array> input, const Array& other, bool transposed, Ref<Array> bias = nullptr) {
  return with_element(
      other, [&]<class T>(T) { return multiply_rows<T>(std::move(input), other, transposed, std::move(bias)); });
}

Ref<Array> as_rows(Ref<Array> array) {
  if (array->ndim == 2) return array;
  int64_t shape[] = {1, array->shape().back()};
  for (int64_t length : array->shape().first(array->ndim - 1)) shape[0] *= length;
  Ref<Array> view = reshaped(*array, shape);
  return view || !array->fits() ? view : reshaped(*contiguous_copy(*array), shape);
}

bool are_floats(const Array& a, const Array& b) {
  return a.kind->dtype >= DType::kFloat16 && a.kind->dtype <= DType::kFloat64 && a.kind == b.kind && a.is_plain() &&
         b.is_plain();
}

bool plain_product(Args args, Results& results) {
  Ref<Array> rows = array_at(args, 0), other = array_at(args, 1);
  return are_floats(*rows, *other) && results.give(rows_times(std::move(rows), *other, false));
}

}  // namespace

Ref<Array> matmul(const Array& a, const Array& b) {
  return with_element(a, [&]<class T>(T) { return multiply_stacks<T>(a, b); });
}

Ref<Array> linear(Ref<Array> input, const Array& weight, Ref<Array> bias) {
  return rows_times(std::move(input), weight, true, std::move(bias));
}

RUSHLIGHT_OP(mm) { return plain_product(args, results); }
RUSHLIGHT_OP(mv) { return plain_product(args, results); }

RUSHLIGHT_OP(bmm) {
  const Ref<Array> a = array_at(args, 0), b = array_at(args, 1);
  if (!are_floats(*a, *b)) return false;
  // For tiny matrices of a half type, copies in float32 cost less than a call for each.
  const bool widens = a->kind->is_narrow && a->ndim > 2 && b->ndim > 2 &&
                      is_tiny(a->shape()[a->ndim - 2], b->shape().back(), a->shape().back());
  return results.give(widens ? narrowed(matmul(*dense(a), *dense(b)), *a->kind) : matmul(*a, *b));
}

RUSHLIGHT_OP(linear) {
  Ref<Array> input = array_at(args, 0), weight = array_at(args, 1);
  Ref<Array> bias = argument(args, 2) == host::none ? nullptr : array_at(args, 2);
  if (!are_floats(*input, *weight) || (bias && !are_floats(*input, *bias))) return false;
  return results.give(linear(std::move(input), *weight, std::move(bias)));
}

RUSHLIGHT_OP(outer_sum) {
  Ref<Array> left = array_at(args, 0), right = array_at(args, 1);
  if (!are_floats(*left, *right) || !left->ndim || !right->ndim) return false;
  if (!(left = as_rows(std::move(left))) || !(right = as_rows(std::move(right)))) return false;
  const int64_t shape[] = {left->shape()[1], left->shape()[0]}, strides[] = {left->strides()[1], left->strides()[0]};
  return results.give(matmul(*view_of(*left, 0, shape, strides), *right));
}

}  // namespace rushlight::core
