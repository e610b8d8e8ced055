// Pools over floats. Each takes a tensor and a plan.
#include "ops/pooling.h"

#include "ops/dense.h"

namespace rushlight::core {
namespace {

// Cuts a dimension into equal parts, and widens those to whole elements.
void add_adaptive(std::vector<Window>& table, int64_t size, int64_t count) {
  table.reserve(count);
  for (int64_t i = 0; i < count; ++i) {
    const int64_t start = i * size / count, stop = ((i + 1) * size + count - 1) / count;
    table.push_back({start, stop, stop - start});
  }
}

struct Sliding {
  int64_t kernel, stride, padding, dilation;
  bool ceil_mode, count_padding;
};

bool add_sliding(std::vector<Window>& table, int64_t size, const Sliding& s) {
  const int64_t extent = (s.kernel - 1) * s.dilation + 1;
  const int64_t room = size + 2 * s.padding - extent + (s.stride - 1) * s.ceil_mode;
  if (2 * s.padding > s.kernel || room < 0) return false;
  table.reserve(room / s.stride + 1);
  // A window that sticks out must still begin before the end of the input.
  for (int64_t first = -s.padding; first + s.padding <= room && !(s.ceil_mode && first >= size); first += s.stride) {
    const int64_t start = first < 0 ? (first % s.dilation + s.dilation) % s.dilation : first;
    const int64_t stop = std::min(first + extent, size);
    if (start >= stop) return false;
    table.push_back({start, stop, s.count_padding ? std::min(first + extent, size + s.padding) - first : stop - start});
  }
  return !table.empty();
}

int64_t option(Args plan, size_t place, size_t d, int64_t least) {
  const IntsAt values(plan, place);
  if (d >= values.size() || values[d] < least || values[d] > INT32_MAX) fail("An option of a pool is out of range.");
  return values[d];
}

// The shapes on both sides of a pool, of which `array` has one.
struct PoolCall : Windows {
  Dims input, output;
  Pooling problem;

  PoolCall(const char* op, const Array& array, Object* plan) : Windows(plan) {
    if (!fit) return;
    const int pooled = size.size(), leading = array.ndim - pooled;
    if (leading < 0) fail(op, ": cannot pool ", pooled, " dimensions of shape ", array.shape());
    input.append(array.shape().first(leading)), output.append(input);
    static constexpr Window kWhole{0, 1, 1};
    problem = {product_of(input), {{1, 1, 1, &kWhole}, {1, 1, 1, &kWhole}, {1, 1, 1, &kWhole}}};
    double plane = 1;
    for (int d = 0; d < pooled; ++d) {
      input.push_back(size[d]), output.push_back(tables[d].size());
      problem.axes[3 - pooled + d] = {size[d], output[leading + d], steps[d], tables[d].data()};
      plane *= size[d];
    }
    if (plane > INT32_MAX) fail(op, ": shape ", Shape(input), " has too many elements in each channel");
  }
};

// Calls `op(kernels, values)` with the first argument as floats or doubles, unless it is neither.
template <class Op>
bool on_floats(Args args, Results& results, const Op& op) {
  const Ref<Array> given = array_at(args, 0);
  if (given->kind->dtype == DType::kFloat64) return op(double_pooling(), dense(given, DType::kFloat64));
  if (!is_computed_in_float(*given->kind) || !op(float_pooling(), dense(given))) return false;
  results.arrays[0] = narrowed(results.arrays[0], *given->kind);
  return true;
}

bool maximum(Args args, Results& results, bool with_indices) {
  return on_floats(args, results, [&]<class T>(PoolingKernels<T> kernels, Ref<Array> input) {
    const PoolCall call("max_pool", *input, argument(args, 1));
    if (!call.fit) return false;
    check_shape(*input, call.input, "max_pool", "input");
    const Ref<Array> out = new_array(*input->kind, call.output);
    const Ref<Array> indices = with_indices ? new_array(kind_on_cpu(DType::kInt64), call.output) : nullptr;
    if (out->size) {
      launch(input->size, kernels.max, call.problem, elements_of<T>(input), elements_of<T>(out),
             elements_of<int64_t>(indices));
    }
    return with_indices ? give_tuple(results, out, indices) : results.give(out);
  });
}

}  // namespace

Windows::Windows(Object* given) {
  Args plan;
  if (!host::read_items(given, plan)) fail<WrongType>("The plan of a pool must be a tuple.");
  size.append(IntsAt(plan, 0));
  if (size.empty() || size.size() > 3) fail("A pool has 1 to 3 dimensions, not ", size.size(), ".");
  const bool has_divisor = plan.size() > 8 && plan[8] != host::none;
  for (size_t d = 0; d < size.size() && fit; ++d) {
    if (size[d] < 1 || size[d] > UINT32_MAX) fail("Cannot pool a dimension of size ", size[d], ".");
    steps.push_back(plan.size() == 2 ? 1 : option(plan, 5, d, 1));
    if (plan.size() == 2) {
      add_adaptive(tables[d], size[d], option(plan, 1, d, 0));
      continue;
    }
    fit = add_sliding(tables[d], size[d],
                      {option(plan, 2, d, 1), option(plan, 3, d, 1), option(plan, 4, d, 0), steps[d],
                       int_at(plan, 6) != 0, plan.size() <= 7 || int_at(plan, 7)});
    if (!has_divisor) continue;
    for (Window& window : tables[d]) window.count = d ? 1 : int_at(plan, 8);
  }
}

RUSHLIGHT_OP(max_pool) { return maximum(args, results, true); }
RUSHLIGHT_OP(max_pool_values) { return maximum(args, results, false); }

// `(values, indices, size)`
RUSHLIGHT_OP(max_pool_gradient) {
  return on_floats(args, results, [&]<class T>(PoolingKernels<T> kernels, Ref<Array> grad) {
    const Ref<Array> indices = dense(array_at(args, 1), DType::kInt64);
    check_shape(*indices, grad->shape(), "max_pool", "indices");
    const IntsAt size(args, 2);
    if (size.size() > grad->shape().size()) fail("max_pool: shape ", grad->shape(), " has too few dimensions");
    Dims shape(grad->shape().first(grad->ndim - size.size()));
    const int64_t planes = product_of(shape), count = product_of(grad->shape().last(size.size()));
    shape.append(size);
    const Ref<Array> out = new_array(*grad->kind, shape);
    bool valid = true;
    const auto spread = [&](auto... arguments) { valid = kernels.max_gradient(arguments...); };
    if (grad->size || out->size) {
      launch(out->size, spread, planes, count, product_of(size), elements_of<T>(grad), elements_of<int64_t>(indices),
             elements_of<T>(out));
    }
    if (!valid) fail("max_pool: an index is outside the ", product_of(size), " elements of each channel");
    return results.give(out);
  });
}

RUSHLIGHT_OP(avg_pool) {
  return on_floats(args, results, [&]<class T>(PoolingKernels<T> kernels, Ref<Array> input) {
    const PoolCall call("avg_pool", *input, argument(args, 1));
    if (!call.fit) return false;
    check_shape(*input, call.input, "avg_pool", "input");
    const Ref<Array> out = new_array(*input->kind, call.output);
    if (out->size) launch(input->size, kernels.mean, call.problem, elements_of<T>(input), elements_of<T>(out));
    return results.give(out);
  });
}

RUSHLIGHT_OP(avg_pool_gradient) {
  return on_floats(args, results, [&]<class T>(PoolingKernels<T> kernels, Ref<Array> grad) {
    const PoolCall call("avg_pool", *grad, argument(args, 1));
    if (!call.fit) return false;
    check_shape(*grad, call.output, "avg_pool", "grad");
    const Ref<Array> out = new_array(*grad->kind, call.input);
    if (grad->size) launch(out->size, kernels.mean_gradient, call.problem, elements_of<T>(grad), elements_of<T>(out));
    if (!grad->size) std::fill_n(elements_of<T>(out), out->size, T(0));
    return results.give(out);
  });
}

}  // namespace rushlight::core
