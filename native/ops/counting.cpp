#include <vector>

#include "ops/dense.h"

namespace rushlight::core {

// `(input, weights, minlength)`, in one pass. The host takes weights and long results, and explains a negative number.
RUSHLIGHT_OP(bincount) {
  constexpr uint64_t kLongest = 1 << 20;
  const Ref<Array> given = array_at(args, 0);
  const uint64_t shortest = int_at(args, 2);
  if (given->kind->dtype != DType::kInt64 || argument(args, 1) != host::none || shortest > kLongest) return false;
  const Ref<Array> input = dense(given, DType::kInt64);
  const std::span<const uint64_t> classes(elements_of<uint64_t>(input), input->size);
  std::vector<int64_t> counts(shortest);
  bool fits = true;
  run_kernel(input->size, [&] {
    for (const uint64_t each : classes) {
      if (each >= counts.size()) [[unlikely]] {
        if (!(fits = each < kLongest)) return;
        counts.resize(each + 1);
      }
      ++counts[each];
    }
  });
  if (!fits) return false;
  const Ref<Array> out = new_array(*input->kind, sizes({std::ssize(counts)}));
  std::ranges::copy(counts, elements_of<int64_t>(out));
  return results.give(out);
}

}  // namespace rushlight::core
