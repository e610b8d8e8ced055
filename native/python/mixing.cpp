#include "kernels/indexing/mixing.h"

#include <numeric>

#include "python/binding.h"
#include "runtime/buffers.h"

namespace rushlight {
namespace {

constexpr const char* kOp = "mix_rows";

// An entry with a negative number is left out, and one past the end is refused.
bool takes_part(int64_t source, int64_t rows, int64_t target, int64_t count) {
  if (source >= rows || target >= count) {
    fail<std::out_of_range>(kOp, ": cannot add row ", source, " of ", rows, " to row ", target, " of ", count);
  }
  return source >= 0 && target >= 0;
}

template <class T, class Kernel>
nb::object mix(Kernel kernel, nb::handle input_object, int dim, nb::handle source_object, nb::handle target_object,
               nb::handle weight_object, int64_t count) {
  const auto input = read_contiguous<T>(input_object, kOp, "input");
  const auto sources = read_contiguous<int64_t>(source_object, kOp, "sources");
  const auto targets = read_contiguous<int64_t>(target_object, kOp, "targets");
  const bool weighted = !weight_object.is_none();
  const auto weights = weighted ? read_contiguous<T>(weight_object, kOp, "weights") : input;
  if (dim < 0 || dim >= input.ndim || count < 0) fail(kOp, ": cannot make ", count, " rows along dimension ", dim);
  check_shape(targets.dims(), sources.dims(), kOp, "targets");
  if (weighted) check_shape(weights.dims(), sources.dims(), kOp, "weights");

  Strided<const T> result = input;
  result.shape[dim] = count;
  const auto out = new_array<T>(result.dims());
  if (out.size() == 0) return out.object;

  // A counting sort by target. Each row's count starts two places on, and has become its start once all are placed.
  const int64_t entries = sources.size(), rows = input.shape[dim];
  const Scratch<int64_t> starts(count + 2);
  const Scratch<Term<T>> terms(entries);
  std::fill_n(starts.data(), count + 2, 0);
  for (int64_t i = 0; i < entries; ++i) {
    if (takes_part(sources.data[i], rows, targets.data[i], count)) ++starts[targets.data[i] + 2];
  }
  std::partial_sum(starts.data(), starts.data() + count + 2, starts.data());
  for (int64_t i = 0; i < entries; ++i) {
    const int64_t source = sources.data[i], target = targets.data[i];
    if (source >= 0 && target >= 0) terms[starts[target + 1]++] = {source, weighted ? weights.data[i] : T(1)};
  }

  const int64_t stack = input.size(0, dim), width = input.size(dim + 1, input.ndim);
  const Mixture<T> mixture{stack, rows, count, width, input.data, out.data, starts.data(), terms.data()};
  run_kernel(stack * width * (entries + count), [&] { kernel(mixture); });
  return out.object;
}

// For each target and column, the first source that holds the largest value or a NaN; -1 for a target with none.
template <class T>
nb::object find_largest(nb::handle table_object, nb::handle source_object, nb::handle target_object, int64_t count) {
  constexpr const char* kOp = "largest_rows";
  const auto table = read_contiguous<T>(table_object, kOp, "table");
  const auto sources = read_contiguous<int64_t>(source_object, kOp, "sources");
  const auto targets = read_contiguous<int64_t>(target_object, kOp, "targets");
  if (table.ndim != 2 || count < 0) fail(kOp, ": cannot make ", count, " rows from shape ", table.dims());
  check_shape(targets.dims(), sources.dims(), kOp, "targets");
  const int64_t width = table.shape[1];
  const auto winners = new_array<int64_t>({count, width});
  const Scratch<T> largest(winners.size());
  std::fill_n(winners.data, winners.size(), -1);
  std::fill_n(largest.data(), winners.size(), T(0));
  for (int64_t i = 0; i < sources.size(); ++i) {
    const int64_t source = sources.data[i], target = targets.data[i];
    if (!takes_part(source, table.shape[0], target, count)) continue;
    const T* row = table.data + source * width;
    for (int64_t column = 0, at = target * width; column < width; ++column, ++at) {
      // Arithmetic in place of a branch, which would be unpredictable.
      const bool wins = (winners.data[at] < 0) | (!(row[column] <= largest[at]) & (largest[at] == largest[at]));
      const T choices[] = {largest[at], row[column]};
      winners.data[at] += wins * (source - winners.data[at]), largest[at] = choices[wins];
    }
  }
  return winners.object;
}

}  // namespace

RUSHLIGHT_BINDINGS(module) {
  module.def(
      "mix_rows",
      [](nb::handle input, int dim, nb::handle sources, nb::handle targets, nb::handle weights, int64_t count) {
        return holds<double>(input) ? mix<double>(mix_rows_double, input, dim, sources, targets, weights, count)
                                    : mix<float>(mix_rows, input, dim, sources, targets, weights, count);
      },
      "input"_a, "dim"_a, "sources"_a, "targets"_a, "weights"_a.none(), "count"_a);
  module.def("largest_rows", [](nb::handle table, nb::handle sources, nb::handle targets, int64_t count) {
    return (holds<double>(table) ? find_largest<double> : find_largest<float>)(table, sources, targets, count);
  });
}

}  // namespace rushlight
