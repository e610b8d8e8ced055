#include <atomic>

#include "ops/dense.h"
#include "runtime/pool.h"

namespace rushlight::core {

// Rows of any dtype whose elements lie side by side.
RUSHLIGHT_OP(embedding) {
  const Ref<Array> table = array_at(args, 0);
  if (table->ndim != 2 || !table->is_plain() || table->strides()[1] != table->kind->item_size) return false;
  const Ref<Array> indices = dense(array_at(args, 1), DType::kInt64);
  Dims shape(indices->shape());
  shape.push_back(table->shape()[1]);
  const Ref<Array> out = new_array(*table->kind, shape);
  if (!table->size || !out->size) return false;

  const uint64_t rows = table->shape()[0], stride = table->strides()[0],
                 bytes = table->shape()[1] * table->strides()[1];
  std::atomic<bool> in_range = true;
  const auto copy_rows = [&](std::span<const int64_t> wanted, const char* from, char* to) {
    // Each row is a miss of the cache, so several are asked for at once.
    constexpr int64_t kAhead = 8;
    parallel_for(wanted.size(), ceil_div(4 * kStreamingGrain, bytes + 64), [&](int64_t begin, int64_t end) {
      for (int64_t k = begin; k < end; ++k) {
        const uint64_t row = wanted[k], later = wanted[std::min(k + kAhead, end - 1)];
        if (row >= rows) return void(in_range = false);
        for (uint64_t line = 0; later < rows && line < std::min<uint64_t>(bytes, 256); line += 64) {
          __builtin_prefetch(from + later * stride + line);
        }
        std::memcpy(to + k * bytes, from + row * stride, bytes);
      }
    });
  };
  launch(out->size, copy_rows, std::span(elements_of<int64_t>(indices), indices->size), elements_of<char>(table),
         out->data());
  return in_range && results.give(out);
}

}  // namespace rushlight::core
