#include "kernels/reductions/ranking.h"

#include "python/binding.h"

namespace rushlight {
namespace {

template <class T, class Kernel>
nb::object rank_with(const Kernel& kernel, nb::handle object, int64_t first, int64_t last, bool descending) {
  const auto input = read_contiguous<T>(object, "rank", "input");
  const int inner = input.ndim - 1;
  if (inner < 0 || first < 0 || first > last || last > input.shape[inner]) {
    fail("rank: an array of shape ", input.dims(), " has no ranks from ", first, " to ", last);
  }
  int64_t shape[kMaxDims];
  std::copy_n(input.shape, inner, shape);
  shape[inner] = last - first;
  const auto positions = new_array<int64_t>(Shape(shape, input.ndim));
  const Ranking ranking{input.size(0, inner), input.shape[inner], first, last, descending, positions.data};
  if (positions.size()) run_kernel(8 * input.size(), [&] { kernel(input.data, ranking); });
  return positions.object;
}

template <class T, class Kernel>
nb::object search_with(const Kernel& kernel, nb::handle sorted_object, nb::handle values_object, bool after_equal) {
  const auto sorted = read_contiguous<T>(sorted_object, "search", "sorted");
  const auto values = read_contiguous<T>(values_object, "search", "values");
  const int inner = sorted.ndim - 1;
  if (inner < 0 || values.ndim < inner || !std::equal(sorted.shape, sorted.shape + inner, values.shape)) {
    fail("search: rows of shape ", sorted.dims(), " do not suit values of shape ", values.dims());
  }
  const auto positions = new_array<int64_t>(values.dims());
  const Search search{sorted.size(0, inner), sorted.shape[inner], values.size(inner, values.ndim), after_equal,
                      positions.data};
  run_kernel(8 * values.size(), [&] { kernel(sorted.data, values.data, search); });
  return positions.object;
}

}  // namespace

RUSHLIGHT_BINDINGS(module) {
  module.def("search", [](nb::handle sorted, nb::handle values, bool after_equal) {
    if (holds<float>(sorted)) return search_with<float>(search_float32, sorted, values, after_equal);
    if (holds<double>(sorted)) return search_with<double>(search_float64, sorted, values, after_equal);
    return search_with<int64_t>(search_int64, sorted, values, after_equal);
  });

  module.def("rank", [](nb::handle input, int64_t first, int64_t last, bool descending) {
    if (holds<float>(input)) return rank_with<float>(rank_float32, input, first, last, descending);
    if (holds<double>(input)) return rank_with<double>(rank_float64, input, first, last, descending);
    return rank_with<int64_t>(rank_int64, input, first, last, descending);
  });
}

}  // namespace rushlight
