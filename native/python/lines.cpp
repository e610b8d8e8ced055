#include "kernels/reductions/lines.h"

#include <numeric>

#include "python/elements.h"

namespace rushlight {
namespace {

void check_dim(int64_t dim, const Untyped& array, const char* op) {
  if (dim < 0 || dim >= array.ndim) fail<std::out_of_range>(op, ": no dim ", dim, " in shape ", array.dims());
}

// A real array rearranged so that the elements to be reduced together form lines. That takes a copy unless the array
// is dense, with those dimensions next to each other in memory.
class ReducedLines {
 public:
  ElementType type;
  Lines lines{1, 1, 1};

  ReducedLines(const char* op, nb::handle object, const nb::tuple& dims, bool keepdim)
      : type(element_type(object, false)) {
    const Untyped input(checked_array(object, type.numpy, 0, op, "input"));
    for (nb::handle item : dims) {
      const auto dim = nb::cast<int64_t>(item);
      check_dim(dim, input, op);
      reduced_[dim] = true;
    }
    for (int d = 0; d < input.ndim; ++d) {
      if (!reduced_[d] || keepdim) shape_[ndim_++] = reduced_[d] ? 1 : input.shape[d];
    }

    npy_intp order[kMaxDims], *end = order + input.ndim;
    std::iota(order, end, 0);
    if (!PyArray_IS_C_CONTIGUOUS(as_numpy(input.object))) {
      std::stable_sort(order, end, [&](auto a, auto b) { return input.strides[a] > input.strides[b]; });
    }
    if (!forms_lines(order, end)) {
      std::sort(order, end, [&](auto a, auto b) { return std::pair(reduced_[a], a) < std::pair(reduced_[b], b); });
    }
    bool past_reduced = false;
    for (const npy_intp* d = order; d < end; ++d) {
      past_reduced |= reduced_[*d];
      (reduced_[*d] ? lines.length : past_reduced ? lines.inner : lines.outer) *= input.shape[*d];
    }

    array_ = input.object;
    if (!std::is_sorted(order, end)) {
      PyArray_Dims permutation{order, input.ndim};
      array_ = nb::steal(PyArray_Transpose(as_numpy(input.object), &permutation));
      if (!array_.is_valid()) throw nb::python_error();
    }
    array_ = checked_array(array_, type.numpy, NPY_ARRAY_C_CONTIGUOUS, op, "input");
  }

  const void* data() const { return PyArray_DATA(as_numpy(array_)); }
  Shape result_shape() const { return {shape_, ndim_}; }
  Untyped new_result() const { return Untyped(allocate_array(type.numpy, result_shape(), nullptr)); }

 private:
  // Whether the reduced dimensions are adjacent in this order, and the others keep theirs.
  bool forms_lines(const npy_intp* order, const npy_intp* end) const {
    int runs = 0;
    npy_intp last_kept = -1;
    for (const npy_intp* d = order; d < end; ++d) {
      if (reduced_[*d]) {
        runs += d == order || !reduced_[d[-1]];
      } else if (std::exchange(last_kept, *d) > *d) {
        return false;
      }
    }
    return runs <= 1;
  }

  nb::object array_;
  bool reduced_[kMaxDims] = {};
  int64_t shape_[kMaxDims];
  size_t ndim_ = 0;
};

Lines lines_along(const Untyped& array, int64_t dim, const char* op) {
  check_dim(dim, array, op);
  return {array.size(0, dim), array.shape[dim], array.size(dim + 1, array.ndim)};
}

}  // namespace

RUSHLIGHT_BINDINGS(module) {
  module.def("variance", [](nb::handle object, const nb::tuple& dims, bool keepdim, double divisor, bool root) {
    const ReducedLines input("variance", object, dims, keepdim);
    const Untyped out = input.new_result();
    run_kernel(input.lines.size(),
               [&] { line_variances(input.type.element, input.lines, divisor, root, input.data(), out.data); });
    return out.object;
  });

  const auto define_statistic = [&](const char* op, Statistic statistic) {
    module.def(op, [=](nb::handle object, const nb::tuple& dims, bool keepdim) {
      const ReducedLines input(op, object, dims, keepdim);
      const Untyped out = input.new_result();
      run_kernel(input.lines.size(),
                 [&] { line_statistics(input.type.element, input.lines, statistic, input.data(), out.data); });
      return out.object;
    });
  };
  define_statistic("norm1", Statistic::kNorm1);
  define_statistic("norm2", Statistic::kNorm2);
  define_statistic("nansum", Statistic::kNanSum);
  define_statistic("prod", Statistic::kProduct);
  define_statistic("logsumexp", Statistic::kLogSumExp);

  module.attr("LONGEST_INDEXED_LINE") = kLongestIndexedLine;
  module.def("extremes", [](nb::handle object, const nb::tuple& dims, bool keepdim, bool largest) {
    if (dims.size() != 1) fail("extremes: takes one dim, but got ", dims.size());
    const ReducedLines input("extremes", object, dims, keepdim);
    if (input.lines.length < 1 || input.lines.length > kLongestIndexedLine) {
      fail("extremes: cannot index a dimension of size ", input.lines.length);
    }
    const Untyped values = input.new_result();
    const auto indices = new_array<int64_t>(input.result_shape());
    run_kernel(input.lines.size(), [&] {
      line_extremes(input.type.element, input.lines, largest, input.data(), values.data, indices.data);
    });
    return nb::make_tuple(values.object, indices.object);
  });

  module.def("running_extremes", [](nb::handle object, int64_t dim, bool largest) {
    const char* op = "running_extremes";
    const ElementType type = element_type(object, false);
    const Untyped input(checked_array(object, type.numpy, NPY_ARRAY_C_CONTIGUOUS, op, "input"));
    const Lines lines = lines_along(input, dim, op);
    const Untyped values(allocate_array(type.numpy, input.dims(), nullptr));
    const auto indices = new_array<int64_t>(input.dims());
    run_kernel(lines.size(),
               [&] { running_extremes(type.element, lines, largest, input.data, values.data, indices.data); });
    return nb::make_tuple(values.object, indices.object);
  });

  const auto define_scan = [&](const char* op, Scan scan) {
    module.def(op, [=](nb::handle object, int64_t dim, bool reverse) {
      const ElementType type = element_type(object, true);
      const Untyped input(checked_array(object, type.numpy, NPY_ARRAY_C_CONTIGUOUS, op, "input"));
      const Lines lines = lines_along(input, dim, op);
      const Untyped out(allocate_array(type.numpy, input.dims(), nullptr));
      run_kernel(lines.size(), [&] { scan_lines(type.element, lines, scan, reverse, input.data, out.data); });
      return out.object;
    });
  };
  define_scan("cumsum", Scan::kSum);
  define_scan("cumprod", Scan::kProduct);
  define_scan("logcumsumexp", Scan::kLogSumExp);

  module.def("linear_recurrence", [](nb::handle factors_object, nb::handle terms_object, int64_t dim, bool reverse) {
    const char* op = "linear_recurrence";
    const ElementType type = element_type(terms_object, true);
    const Untyped factors(checked_array(factors_object, type.numpy, NPY_ARRAY_C_CONTIGUOUS, op, "factors"));
    const Untyped terms(checked_array(terms_object, type.numpy, NPY_ARRAY_C_CONTIGUOUS, op, "terms"));
    check_shape(factors.dims(), terms.dims(), op, "factors");
    const Lines lines = lines_along(terms, dim, op);
    const Untyped out(allocate_array(type.numpy, terms.dims(), nullptr));
    run_kernel(lines.size(),
               [&] { linear_recurrence(type.element, lines, reverse, factors.data, terms.data, out.data); });
    return out.object;
  });
}

}  // namespace rushlight
