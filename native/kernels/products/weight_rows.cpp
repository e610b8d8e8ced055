#include "kernels/products/weight_rows.h"

#include "kernels/products/pieces.h"
#include "runtime/buffers.h"
#include "runtime/pool.h"
#include "runtime/residence.h"
#include "simd/transpose.h"

namespace rushlight::RUSHLIGHT_ISA {
namespace {

constexpr int64_t kLanes = Floats::kLanes, kWidth = kPanelWidth<float>;
// Columns of C that are summed together: whole strips, and whole cache lines.
constexpr int64_t kColumns = 8 * kStripRows;

// `sums` has room for the transpose of this piece of C.
void multiply_columns(const Product<float>& p, const float* packed, float* sums, bool bypasses_cache) {
  const int64_t width = round_up(p.m, kLanes);
  const int64_t depth = even_block(p.k, kBlockDepth<float>, kLanes);
  if (p.accumulate) {
    for (int64_t column = 0; column < p.n; ++column) Floats(0.0f).store(&sums[(column + 1) * width - kLanes]);
    transpose_copy(p.c, p.c_stride, sums, width, p.m, p.n);
  }
  for (int64_t column = 0; p.bias && column < p.n; ++column) {
    const Floats bias = load_one(p.bias + column);
    for (int64_t i = 0; i < width; i += kLanes) bias.store(&sums[column * width + i]);
  }
  const int64_t panels = ceil_div(p.n, kStripRows) * ceil_div(width, kWidth);
  Lookahead ahead(p.b.from(0, kStripRows).data, p.n, p.k, p.k, panels, p.k);
  ahead.bypasses_cache = bypasses_cache;
  Strip<float> strip;
  strip.ahead = &ahead;
  strip.columns = width, strip.b_step = kWidth, strip.b_panel_step = p.k * kWidth;
  for (int64_t column = 0; column < p.n; column += strip.rows) {
    strip.rows = next_strip_rows(p.n - column);
    for (int64_t done = 0; done < p.k; done += depth) {
      for (int i = 0; i < strip.rows; ++i) {
        strip.a[i] = p.b.from(done, column + i).data, strip.c[i] = &sums[(column + i) * width];
      }
      strip.depth = std::min(depth, p.k - done), strip.b = &packed[done * kWidth];
      strip.accumulate = done > 0 || p.accumulate || p.bias;
      multiply_strip(strip);
    }
  }
  transpose_copy_by_columns(sums, width, p.c, p.c_stride, p.n, p.m);
  finish(p);
}

}  // namespace

bool prefers_weight_rows(const Product<float>& p, int64_t threads) {
  const bool is_weight = p.b.row_stride == 1 && p.b.column_stride == p.k && p.k >= 128 && p.n * p.k >= 1 << 15;
  // A large weight is seldom in cache, and then empty lanes cost less than the stalls of dot products.
  const bool fills_vectors = 4 * p.m >= 3 * round_up(p.m, kLanes) || (p.m > 8 && p.n * p.k >= 1 << 17);
  return is_weight && fills_vectors && p.m <= std::min<int64_t>(p.n, 128) && p.m * p.k <= 1 << 18 &&
         (threads == 1 || p.n >= kColumns * threads);
}

void multiply_by_weight_rows(const Product<float>& p, int64_t threads) {
  const Scratch<float> packed(round_up(p.m, kWidth) * p.k);
  parallel_pieces(ceil_div(p.k, 16), threads == 1 ? p.k : kStreamingGrain / 32 / p.m + 1,
                  [&](int64_t begin, int64_t end) {
                    const int64_t first = 16 * begin, depth = std::min(16 * end, p.k) - first;
                    pack_panels(p.a.transposed().from(first, 0), depth, p.m, &packed[first * kWidth], p.k * kWidth);
                  });
  // With more rows, the interpreter takes too little of the time for this to pay.
  const bool bypasses_cache = should_bypass_cache(p.b.data, p.n * p.k * sizeof(float)) && p.m <= 48;
  // Small tasks let one thread help another.
  const int64_t units = ceil_div(p.n, kColumns), tasks = threads > 1 && threads == num_threads() ? units : threads;
  parallel_tasks(tasks, [&](int64_t task) {
    const Scratch<float> sums(kColumns * round_up(p.m, kLanes));
    for (int64_t unit = units * task / tasks; unit < units * (task + 1) / tasks; ++unit) {
      multiply_columns(piece_of(p, 0, p.m, unit * kColumns, kColumns), packed.data(), sums.data(), bypasses_cache);
    }
  });
}

}  // namespace rushlight::RUSHLIGHT_ISA
