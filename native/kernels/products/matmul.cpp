// A product is cut into one piece of C per task, and a task packs for itself whatever it needs, so threads never wait
// for each other. A piece is then computed in one of three ways: by strips (strip.h), with vectors across the columns
// of C; row by row (shallow.h), where the sums are short; or, where C has too few rows to repay packing B or too few
// columns to fill a vector, as dot products.
#include "kernels/products/matmul.h"

#include <array>

#include "kernels/products/dots.h"
#include "kernels/products/pieces.h"
#include "kernels/products/shallow.h"
#include "kernels/products/weight_rows.h"
#include "runtime/buffers.h"
#include "runtime/pool.h"
#include "simd/transpose.h"

namespace rushlight::RUSHLIGHT_ISA {
namespace {

// What a result adds to the product at (row, column).
template <class T>
T addend(const Product<T>& p, int64_t row, int64_t column) {
  return p.accumulate ? load_one(p.c + row * p.c_stride + column) : p.bias ? load_one(p.bias + column) : T(0);
}

// Dot products

// `Rows` rows of A, from `row` on, with every column of B. Both are contiguous along k.
template <class T, int Rows>
void dot_rows(const Product<T>& p, int64_t row) {
  using V = Vec<T>;
  const T* a[Rows];
  RUSHLIGHT_UNROLL
  for (int i = 0; i < Rows; ++i) a[i] = p.a.from(row + i, 0).data;
  for (int64_t column = 0; column < p.n; column += kDotColumns) {
    const int columns = std::min<int64_t>(kDotColumns, p.n - column);
    const T* b[kDotColumns];
    V sums[Rows][kDotColumns];
    RUSHLIGHT_UNROLL
    for (int j = 0; j < kDotColumns; ++j) {
      b[j] = p.b.from(0, column + std::min(j, columns - 1)).data;
      RUSHLIGHT_UNROLL
      for (int i = 0; i < Rows; ++i) sums[i][j] = T(0);
    }
    const int64_t ahead = kDotColumns * p.b.column_stride;
    for_each_vector<V>(0, p.k, [&](int64_t k, auto lanes) __attribute__((always_inline)) {
      V left[Rows];
      RUSHLIGHT_UNROLL
      for (int i = 0; i < Rows; ++i) left[i] = V::load(a[i] + k, lanes);
      RUSHLIGHT_UNROLL
      for (int j = 0; j < kDotColumns; ++j) {
        __builtin_prefetch(b[j] + k + ahead);
        const V right = V::load(b[j] + k, lanes);
        RUSHLIGHT_UNROLL
        for (int i = 0; i < Rows; ++i) sums[i][j] = fma(left[i], right, sums[i][j]);
      }
    });
    RUSHLIGHT_UNROLL
    for (int i = 0; i < Rows; ++i) {
      T* c = p.c + (row + i) * p.c_stride + column;
      if constexpr (std::is_same_v<T, float>) {
        const float* added = p.accumulate ? c : p.bias ? p.bias + column : nullptr;
        const V totals = reduce_four(sums[i]);
        if (columns == kDotColumns) {
          (added ? totals + V::load(added, kDotColumns) : totals).store(c, kDotColumns);
        } else {
          (added ? totals + V::load(added, columns) : totals).store(c, columns);
        }
      } else {
        RUSHLIGHT_UNROLL
        for (int j = 0; j < kDotColumns; ++j) {
          if (j < columns) store_one(c + j, reduce_add(sums[i][j]) + addend(p, row + i, column + j));
        }
      }
    }
  }
}

template <class T>
constexpr auto kDotLoops = []<int... I>(std::integer_sequence<int, I...>) {
  return std::array{dot_rows<T, I + 1>...};
}(std::make_integer_sequence<int, kDotRows>());

template <class T>
void dot_piece(const Product<T>& p) {
  for (int64_t row = 0; row < p.m; row += kDotRows) kDotLoops<T>[std::min<int64_t>(kDotRows, p.m - row) - 1](p, row);
}

// The rows of `matrix`, each contiguous: where they lie if they are so already, or else in `copy`.
template <class T>
Matrix<T> with_contiguous_rows(Matrix<T> matrix, int64_t rows, int64_t columns, T* copy) {
  if (matrix.column_stride == 1) return matrix;
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t column = 0; column < columns; ++column)
      copy[row * columns + column] = load_one(matrix.from(row, column).data);
  }
  return {copy, columns, 1};
}

template <class T>
void multiply_by_dots(const Product<T>& p) {
  const int64_t depth = p.k <= 4096 ? p.k : even_block(p.k, 4096, 16);
  Scratch<T> a_copy(p.a.column_stride == 1 ? 0 : p.m * depth), b_copy(p.b.row_stride == 1 ? 0 : p.n * depth);
  // With several passes over B, each covers only as much as the first-level cache keeps.
  const int64_t width = p.m <= kDotRows ? p.n : round_up(ceil_div(8192 / sizeof(T), depth), kDotColumns);
  for (int64_t first = 0; first < p.k; first += depth) {
    Product<T> layer = layer_of(p, first, depth);
    layer.a = with_contiguous_rows(layer.a, p.m, layer.k, a_copy.data());
    layer.b = with_contiguous_rows(layer.b.transposed(), p.n, layer.k, b_copy.data()).transposed();
    const int64_t step = p.n < p.m ? p.n : width;
    for (int64_t column = 0; column < p.n; column += step) {
      const Product<T> piece = piece_of(layer, 0, p.m, column, step);
      allow_interrupt(piece.m * piece.n * piece.k);
      dot_piece(piece);
    }
  }
  finish(p);
}

// Compares rough counts of vector operations.
template <class T>
bool prefers_dots(const Product<T>& p) {
  constexpr int kLanes = Vec<T>::kLanes;
  if (p.k < kLanes / 2 || (p.m > 32 && p.n > 2 * kLanes)) return false;
  const double m = p.m, n = p.n, k = p.k, vectors = ceil_div(p.n, kLanes);
  const double copies = (p.a.column_stride == 1 ? 0 : 3 * m * k) + (p.b.row_stride == 1 ? 0 : 3 * n * k);
  const double dots = m * round_up(p.n, kDotColumns) * (1.15 * ceil_div(p.k, kLanes) + 5) + copies;
  const double packing = p.b.column_stride == 1 ? 0 : 8 * vectors * k;
  return dots < std::max(m, 3.0) * std::max(vectors, 1.5) * k + packing;
}

// Strips

// Runs `strip`, whose B is set, down the rows of the product. Any columns beyond its own are dot products with `rest`.
template <class T>
void run_strips(const Product<T>& p, Strip<T>& strip, const T* rest = nullptr) {
  strip.bias = p.bias, strip.accumulate = p.accumulate, strip.a_step = p.a.column_stride;
  for (int64_t row = 0; row < p.m; row += strip.rows) {
    strip.rows = next_strip_rows(p.m - row);
    for (int i = 0; i < kStripRows; ++i) {
      strip.a[i] = p.a.from(row + i, 0).data;
      strip.c[i] = p.c + (row + i) * p.c_stride;
    }
    multiply_strip(strip);
    if (rest) {
      Product<T> edge = piece_of(p, row, strip.rows, strip.columns, p.n);
      edge.b = {rest, 1, p.k};
      dot_piece(edge);
    }
    p.finish(strip.c[0], strip.rows, p.n, p.c_stride);
  }
}

// The same for a column-major A, whose strips would each take a sliver of many cache lines that evict each other.
template <class T>
void run_copied_strips(const Product<T>& p, Strip<T>& strip) {
  constexpr int64_t kStrips = 8, kRows = kStrips * kStripRows;
  const int64_t whole = p.m / kStripRows * kStripRows, strip_size = kStripRows * p.k + 16;
  Scratch<T> copy(kStrips * strip_size);
  for (int64_t row = 0; row < whole; row += kRows) {
    const int64_t strips = std::min(kRows, whole - row) / kStripRows;
    for (int64_t k = 0; k < p.k; ++k) {
      const T* from = p.a.from(row, k).data;
      RUSHLIGHT_UNROLL
      for (int64_t i = 0; i <= kRows; i += 64 / sizeof(T)) __builtin_prefetch(from + 12 * p.a.column_stride + i);
      for (int64_t i = 0; i < strips; ++i) {
        const void* strip_column = from + i * kStripRows;
        std::memcpy(&copy[i * strip_size + k * kStripRows], strip_column, kStripRows * sizeof(T));
      }
    }
    for (int64_t i = 0; i < strips; ++i) {
      Product<T> rows = piece_of(p, row + i * kStripRows, kStripRows, 0, p.n);
      rows.a = {&copy[i * strip_size], 1, kStripRows};
      run_strips(rows, strip);
    }
  }
  run_strips(piece_of(p, whole, kStripRows, 0, p.n), strip);
}

// `strip` has the block's B, and what to fetch meanwhile.
template <class T>
void multiply_block(const Product<T>& p, Strip<T>& strip) {
  strip.depth = p.k, strip.columns = p.n;
  if (p.a.row_stride == 1 && p.a.column_stride * p.k * sizeof(T) > 32768 && p.n > kPanelWidth<T>) {
    return run_copied_strips(p, strip);
  }
  // A last vector that is mostly empty takes as long as a full one, and longer if it is alone in its panel. Planes of
  // 7x7 or 14x14 pixels end so.
  const int64_t odd = p.n % Vec<T>::kLanes, whole = p.n - odd;
  const bool is_dotted = odd && whole && odd <= std::min(kDotColumns, Vec<T>::kLanes / 2) && p.a.column_stride == 1 &&
                         p.k >= 128 && p.m >= 4 * kStripRows;
  if (!is_dotted) return run_strips(p, strip);
  const Scratch<T> rest(odd * p.k);
  const T* const last = strip.b + whole / kPanelWidth<T> * strip.b_panel_step + whole % kPanelWidth<T>;
  with_contiguous_rows<T>({last, 1, strip.b_step}, odd, p.k, rest.data());
  strip.columns = whole;
  run_strips(p, strip, rest.data());
}

// How `multiply_in_blocks` cuts a product up, and what it fetches ahead.
template <class T>
struct Blocking {
  static constexpr int64_t kWidth = kPanelWidth<T>;
  int64_t depth, width;
  int64_t whole;  // The last block starts before this column, and also takes in what is left of a panel.
  bool fetches_a, fetches_b, is_shallow, stays_in_place;

  explicit Blocking(const Product<T>& p) : whole(std::max(p.n / kWidth * kWidth, kWidth)) {
    // With few rows, waiting for B to come from memory would take much of the time. So each block of it is fetched
    // during the one before, and a row-major B has shallow blocks with long rows.
    const bool by_rows = p.b.column_stride == 1, by_columns = p.b.row_stride == 1;
    fetches_b = std::is_same_v<T, float> && p.n * p.k >= 1 << 15 && p.m <= (by_columns ? 512 : by_rows ? 128 : 0);
    // Each block rounds the sums once more, so a very deep product keeps deep blocks.
    fetches_b &= by_columns || p.k <= 1 << 14;
    is_shallow = fetches_b && !by_columns;
    // Rows a large power of two apart would share a few cache sets.
    stays_in_place = is_shallow && p.m <= 8 * kStripRows && p.b.row_stride * sizeof(T) % 2048;
    depth = even_block(p.k, stays_in_place ? 64 : is_shallow ? 128 : kBlockDepth<T>, Vec<T>::kLanes);
    width = even_block(whole, block_width<T>(depth) / (is_shallow ? 2 : 1), kWidth);
    // The filters of a convolution are a large A, which is read once if the image is small.
    fetches_a =
        !fetches_b && by_rows && p.a.row_stride == depth && depth >= 128 && width >= whole && p.m * p.k >= 1 << 15;
  }

  int64_t end_of_block(const Product<T>& p, int64_t column) const {
    // Nothing hides the wait for the first block of a weight, so it is narrow.
    const int64_t end = column + (fetches_b && !is_shallow && column == 0 ? std::min(2 * kWidth, width) : width);
    return end >= whole ? p.n : end;
  }

  Lookahead lookahead(const Product<T>& block, const Product<T>& next) const {
    const int64_t panels = ceil_div(block.m, kStripRows) * std::max<int64_t>(block.n / kWidth, 1);
    if (fetches_a) return {block.a.from(kStripRows, 0).data, block.m - kStripRows, depth, depth, panels, depth};
    if (is_shallow) return {next.b.data, next.k, next.n, next.b.row_stride, panels, block.k};
    return {next.b.data, next.n, next.k, next.b.column_stride, panels, block.k};
  }
};

// B has `beyond` more columns, which this thread is likely to multiply next.
template <class T>
void multiply_in_blocks(const Product<T>& p, int64_t beyond = 0) {
  const Blocking<T> cut(p);
  Product<T> onward = p;
  onward.n += beyond;
  const Scratch<T> panels(cut.depth * (cut.width + (p.n > cut.whole ? cut.kWidth : 0)));
  for (int64_t column = 0, end; column < p.n; column = end) {
    end = cut.end_of_block(p, column);
    const Product<T> piece = piece_of(p, 0, p.m, column, end - column);
    for (int64_t first = 0; first < p.k; first += cut.depth) {
      const Product<T> block = layer_of(piece, first, cut.depth);
      Strip<T> strip;
      Lookahead ahead;
      if (cut.fetches_a || cut.fetches_b) {
        const bool goes_deeper = first + cut.depth < p.k;
        const Product<T> next = goes_deeper ? piece : piece_of(onward, 0, p.m, end, cut.width);
        ahead = cut.lookahead(block, layer_of(next, goes_deeper ? first + cut.depth : 0, cut.depth));
        strip.ahead = &ahead;
      }
      if (cut.stays_in_place && block.n % Vec<T>::kLanes == 0) {
        strip.use_in_place(block.b);
      } else {
        strip.depth = block.k, strip.use_packed(panels.data());
        pack_panels(block.b, block.k, block.n, panels.data(), strip.b_panel_step);
      }
      multiply_block(block, strip);
    }
  }
}

template <class T>
void multiply_by_strips(const Product<T>& p, int64_t beyond) {
  // A row-major B is used where it lies if it stays in the first-level cache, or is read too few times to repay a copy.
  const bool small = p.k * std::abs(p.b.row_stride) * sizeof(T) <= 24576;
  const int64_t whole = p.n / Vec<T>::kLanes * Vec<T>::kLanes;
  if (p.b.column_stride != 1 || !(small || p.m <= 2 * kStripRows) || whole == 0 || (small && whole < p.n)) {
    return multiply_in_blocks(p, beyond);
  }
  // The processor prefetches only so many long rows at once.
  const int64_t depth = small || std::abs(p.b.row_stride) <= 64 ? kBlockDepth<T> : 16;
  for (int64_t first = 0; first < p.k; first += depth) {
    const Product<T> block = layer_of(piece_of(p, 0, p.m, 0, whole), first, depth);
    Strip<T> strip;
    strip.depth = block.k, strip.columns = whole;
    strip.use_in_place(block.b);
    run_strips(block, strip);
  }
  if (whole < p.n) multiply_in_blocks(piece_of(p, 0, p.m, whole, p.n));
}

// Choosing a method, and sharing the work

// Strips load less for each term, and keep several rows of C on their way to memory, which tells once C is large.
template <class T>
bool prefers_rows(const Product<T>& p) {
  const int64_t most_bytes = p.k <= kMostShallowTerms / 2 ? 4 << 20 : 256 << 10;
  return p.k <= kMostShallowTerms && p.n >= Vec<T>::kLanes && p.m * p.n <= most_bytes / int64_t{sizeof(T)};
}

// In blocks for which B, and the part of C that is finished, stay in the first-level cache.
template <class T>
void multiply_by_rows(const Product<T>& p) {
  constexpr int64_t kWidth = 2048 / sizeof(T), kArea = 8 * kWidth;
  for (int64_t column = 0, width; column < p.n; column += width) {
    width = p.n - column < 2 * kWidth ? p.n - column : kWidth;
    const int64_t height = p.finish && p.m * width > kArea ? std::max<int64_t>(kArea / width, 16) : 1024;
    for (int64_t row = 0; row < p.m; row += height) {
      const Product<T> block = piece_of(p, row, height, column, width);
      allow_interrupt(block.m * block.n * block.k);
      multiply_shallow(block);
      finish(block);
    }
  }
}

template <class T>
void multiply_piece(const Product<T>& p, int64_t beyond = 0) {
  if (prefers_rows(p)) return multiply_by_rows(p);
  prefers_dots(p) ? multiply_by_dots(p) : multiply_by_strips(p, beyond);
}

// A long sum with a small result: each thread takes a range of k.
template <class T>
void multiply_in_layers(const Product<T>& p, int64_t threads) {
  const int64_t depth = round_up(ceil_div(p.k, threads), 16), layers = ceil_div(p.k, depth), size = p.m * p.n;
  Scratch<T> partial((layers - 1) * size);
  parallel_tasks(layers, [&](int64_t index) {
    Product<T> layer = layer_of(p, index * depth, depth);
    layer.finish = {};
    if (index > 0) layer.c = &partial[(index - 1) * size], layer.c_stride = p.n, layer.accumulate = false;
    multiply_piece(layer);
  });
  using V = Vec<T>;
  for (int64_t row = 0; row < (layers - 1) * p.m; ++row) {
    T* c = p.c + row % p.m * p.c_stride;
    for_each_vector<V>(0, p.n, [&](int64_t j, auto lanes) {
      (V::load(c + j, lanes) + V::load(&partial[row * p.n + j], lanes)).store(c + j, lanes);
    });
  }
  finish(p);
}

template <class T>
void multiply_in_pieces(const Product<T>& p, int64_t threads) {
  // Of all grids with a piece per thread, take the one whose pieces cost least. Packing a column of B costs about
  // as much as eight rows of arithmetic, and fetching a row of A about as much as a few columns.
  constexpr int64_t kColumnUnit = std::max<int64_t>(Vec<T>::kLanes, 64 / sizeof(T));
  int64_t rows = p.m, columns = p.n;
  for (int64_t across = 1; across <= threads; ++across) {
    const int64_t height = std::min(p.m, round_up(ceil_div(p.m, threads / across), 2));
    const int64_t width = std::min(p.n, round_up(ceil_div(p.n, across), kColumnUnit));
    if (double(height + 8) * (width + 6) < double(rows + 8) * (columns + 6)) rows = height, columns = width;
  }
  // Large pieces are cut further, so that a thread that falls behind can be helped.
  const bool is_cut_further = double(rows) * columns * p.k > 256.0 * kProductGrain;
  if (is_cut_further) {
    columns = even_block(columns, block_width<T>(std::min(p.k, kBlockDepth<T>)), kPanelWidth<T>);
    rows = even_block(rows, 1536, kStripRows);
  }
  const int64_t across = ceil_div(p.n, columns);
  parallel_tasks(across * ceil_div(p.m, rows), [&](int64_t index) {
    const int64_t column = index % across * columns, beyond = is_cut_further ? p.n - column - columns : 0;
    multiply_piece(piece_of(p, index / across * rows, rows, column, columns), std::max<int64_t>(beyond, 0));
  });
}

template <class T>
void multiply(const Product<T>& p);

template <class T>
void multiply_transposed(const Product<T>& p) {
  if (p.n == 1 && p.c_stride == 1) {
    for (int64_t row = 0; p.bias && row < p.m; ++row) store_one(p.c + row, load_one(p.bias));
    return multiply<T>({1, p.m, p.k, p.b.transposed(), p.a.transposed(), p.c, p.m, nullptr, p.accumulate || p.bias});
  }
  Scratch<T> result(p.n * p.m);
  multiply<T>({p.n, p.m, p.k, p.b.transposed(), p.a.transposed(), result.data(), p.m});
  for (int64_t row = 0; row < p.m; ++row) {
    for (int64_t column = 0; column < p.n; ++column) {
      store_one(p.c + row * p.c_stride + column, result[column * p.m + row] + addend(p, row, column));
    }
  }
}

template <class T>
void multiply(const Product<T>& p) {
  if (p.m == 0 || p.n == 0) return;
  if (p.k == 0) {
    for (int64_t i = 0; i < p.m * p.n; ++i)
      store_one(p.c + i / p.n * p.c_stride + i % p.n, addend(p, i / p.n, i % p.n));
    return finish(p);
  }
  // Too few columns to fill a vector, where the rows of C can do so instead.
  if (p.m > p.n && ((p.n == 1 && p.c_stride == 1) || (2 * p.n <= Vec<T>::kLanes && p.a.row_stride == 1 && p.k > 8))) {
    multiply_transposed(p);
    return finish(p);
  }
  // Reading an operand costs about as much as four rows or columns of arithmetic.
  // Below a few grains, moving the operands to another core takes longer than the arithmetic.
  const double grains = double(p.m + 4) * (p.n + 4) * (p.k + 4) * (sizeof(T) / 4) / kProductGrain;
  const int64_t threads = grains < 6 || in_parallel_region() ? 1 : std::min<double>(grains, num_threads());
  if constexpr (std::is_same_v<T, float>) {
    if (prefers_weight_rows(p, threads)) return multiply_by_weight_rows(p, threads);
  }
  if (threads == 1) return multiply_piece(p);
  if (p.k >= 8 * std::max(p.m, p.n) && p.k >= 64 * threads && p.m * p.n * threads <= 65536) {
    return multiply_in_layers(p, threads);
  }
  multiply_in_pieces(p, threads);
}

}  // namespace

void multiply_by_panels(const Product<float>& product, const float* panels, int64_t panel_step) {
  Strip<float> strip;
  strip.b = panels, strip.b_step = kPanelWidth<float>, strip.b_panel_step = panel_step;
  multiply_block(product, strip);
}

void gemm(const Product<float>& product) { multiply(product); }
void gemm_double(const Product<double>& product) { multiply(product); }

}  // namespace rushlight::RUSHLIGHT_ISA
