#include "ops/mixing.h"

#include "python/binding.h"
#include "python/core.h"
#include "runtime/buffers.h"

namespace rushlight {
namespace {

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
    if (!core::takes_part(source, table.shape[0], target, count)) continue;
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
        const auto read = [](nb::handle array, int type, const char* name) {
          return core::over_numpy(checked_array(array, type, kAnyAddress, "mix_rows", name));
        };
        const int type = holds<double>(input) ? NPY_FLOAT64 : NPY_FLOAT32;
        return core::to_numpy(core::mixed(read(input, type, "input"), dim, read(sources, NPY_INT64, "sources"),
                                          read(targets, NPY_INT64, "targets"),
                                          weights.is_none() ? nullptr : read(weights, type, "weights"), count));
      },
      "input"_a, "dim"_a, "sources"_a, "targets"_a, "weights"_a.none(), "count"_a);
  module.def("largest_rows", [](nb::handle table, nb::handle sources, nb::handle targets, int64_t count) {
    return (holds<double>(table) ? find_largest<double> : find_largest<float>)(table, sources, targets, count);
  });
}

}  // namespace rushlight
