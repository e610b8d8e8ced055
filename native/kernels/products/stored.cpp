// With few rows, a product is bound by reading the weight, which is unpacked inside the loads: for dot products if its
// rows are contiguous, and for sums of scaled columns if those are. With many rows, a block of the weight is unpacked
// as it is packed for the strips of strip.h.
#include "kernels/products/stored.h"

#include <array>

#include "kernels/products/dots.h"
#include "kernels/products/formats/formats.h"
#include "kernels/products/strip.h"
#include "runtime/buffers.h"
#include "runtime/read_ahead.h"

namespace rushlight::RUSHLIGHT_ISA {
namespace {

constexpr int64_t kFewRows = 48, kMostUnpacked = 1 << 20, kBytesAhead = 768;

// Columns [first, first + n) of a product of m rows, whose sums go to c[0] and on.
template <class Row>
struct Slab {
  int64_t m, n, k, first;
  const typename Row::Activation* a;
  int64_t a_stride;
  const Stored& weight;
  typename Row::Sum* c;
  int64_t c_stride;
  bool spares_caches = false;
};

// Dot products

// Computes `Rows` rows of columns [begin, end). A tile takes one column from each quarter of those, so the weight is
// read as four long streams, which a core fetches half as fast again as it does one.
template <class Row, int Rows>
void dot_tiles(const Slab<Row>& s, int64_t row, int64_t begin, int64_t end) {
  using Sum = typename Row::Sum;
  // One row alone has too few sums to hide the latency of adding to them.
  constexpr int kLine = Row::kBits < 8 ? 32 : 512 / Row::kBits, kChains = Rows == 1 ? 2 : 1;
  const auto* a = s.a + row * s.a_stride;
  Sum* const c = s.c + row * s.c_stride;
  const int64_t a_stride = s.a_stride, depth = s.k, quarter = ceil_div(end - begin, kDotColumns);
  const bool once = Rows == 1 && s.spares_caches;
  for (int64_t first = begin; first < begin + quarter; ++first) {
    const auto column = [=](int j) { return std::min(first + j * quarter, end - 1); };
    Row weights[kDotColumns];
    Vec<Sum> sums[Rows * kChains][kDotColumns];
    RUSHLIGHT_UNROLL
    for (int j = 0; j < kDotColumns; ++j) {
      weights[j] = Row(s.weight, s.first + column(j));
      RUSHLIGHT_UNROLL
      for (int i = 0; i < Rows * kChains; ++i) sums[i][j] = Sum(0);
    }
    const auto step = [&](int64_t k, int chain) __attribute__((always_inline)) {
      decltype(Row::load_activations(a)) left[Rows];
      RUSHLIGHT_UNROLL
      for (int i = 0; i < Rows; ++i) left[i] = Row::load_activations(a + i * a_stride + k);
      RUSHLIGHT_UNROLL
      for (int j = 0; j < kDotColumns; ++j) {
        const auto right = weights[j].load(k);
        RUSHLIGHT_UNROLL
        for (int i = 0; i < Rows; ++i) sums[i + chain][j] = Row::add_products(sums[i + chain][j], left[i], right);
      }
    };
    int64_t k = 0;
    for (; k + kLine <= depth; k += kLine) {
      RUSHLIGHT_UNROLL
      for (int j = 0; j < kDotColumns; ++j) {
        const char* const ahead = weights[j].at(k) + kBytesAhead;
        once ? __builtin_prefetch(ahead, 0, 0) : __builtin_prefetch(ahead);
      }
      RUSHLIGHT_UNROLL
      for (int i = 0; i < kLine / Row::kStep; ++i) step(k + i * Row::kStep, i % kChains);
    }
    for (; k + Row::kStep <= depth; k += Row::kStep) step(k, 0);
    RUSHLIGHT_UNROLL
    for (int j = 0; j < kDotColumns * (kChains - 1); ++j) sums[0][j] += sums[kChains - 1][j];
    RUSHLIGHT_UNROLL
    for (int i = 0; i < Rows; ++i) {
      const Vec<Sum> totals = reduce_four(sums[i]);
      RUSHLIGHT_UNROLL
      for (int j = 0; j < kDotColumns; ++j) c[i * s.c_stride + column(j)] = totals[j];
    }
  }
  const int64_t whole = depth / Row::kStep * Row::kStep;
  for (int64_t column = begin; whole < depth && column < end; ++column) {
    const Row weights(s.weight, s.first + column);
    for (int i = 0; i < Rows; ++i) {
      Wrapping<Sum> total = c[i * s.c_stride + column];
      for (int64_t k = whole; k < depth; ++k) total += Row::value_of(load_one(a + i * a_stride + k)) * weights.one(k);
      c[i * s.c_stride + column] = total;
    }
  }
}

template <class Row>
void multiply_by_dots(const Slab<Row>& s) {
  constexpr auto kLoops = []<int... I>(std::integer_sequence<int, I...>) {
    return std::array{dot_tiles<Row, I + 1>...};
  }(std::make_integer_sequence<int, kDotRows>());
  // With several passes over the weight, each covers only as much as the second-level cache easily keeps.
  const int64_t width = s.m <= kDotRows ? s.n : even_block(s.n, 65536 / (Row::bytes(s.k) + 1), kDotColumns);
  for (int64_t column = 0; column < s.n; column += width) {
    allow_interrupt(s.m * width * s.k);
    for (int64_t row = 0; row < s.m; row += kDotRows) {
      kLoops[std::min<int64_t>(kDotRows, s.m - row) - 1](s, row, column, std::min(s.n, column + width));
    }
  }
}

// Sums of scaled columns

// Adds terms [first, last) to `Rows` rows of the result. `lines` is the transpose of the weight.
template <class Row, int Rows>
void add_lines(const Slab<Row>& s, const Stored& lines, int64_t row, int64_t first, int64_t last) {
  constexpr int kLanes = Floats::kLanes, kVectors = 4;
  const float* const a = s.a + row * s.a_stride;
  float* const c = s.c + row * s.c_stride;
  const int64_t ahead = Row::bytes((last - first) * lines.row_stride);
  int64_t column = 0;
  const auto add = [&]<int Vectors>() __attribute__((always_inline)) {
    for (; column + Vectors * kLanes <= s.n; column += Vectors * kLanes) {
      Floats sums[Rows * Vectors];
      RUSHLIGHT_UNROLL
      for (int i = 0; i < Rows * Vectors; ++i) sums[i] = 0;
      for (int64_t k = first; k < last; ++k) {
        const Row line(lines, k);
        __builtin_prefetch(line.at(s.first + column) + ahead);
        RUSHLIGHT_UNROLL
        for (int j = 0; j < Vectors; ++j) {
          const Floats weights = line.load(s.first + column + j * kLanes);
          RUSHLIGHT_UNROLL
          for (int i = 0; i < Rows; ++i) {
            sums[i * Vectors + j] = fma(Floats(load_one(a + i * s.a_stride + k)), weights, sums[i * Vectors + j]);
          }
        }
      }
      RUSHLIGHT_UNROLL
      for (int i = 0; i < Rows * Vectors; ++i) {
        float* const to = c + i / Vectors * s.c_stride + column + i % Vectors * kLanes;
        (Floats::load(to) + sums[i]).store(to);
      }
    }
  };
  add.template operator()<kVectors>(), add.template operator()<1>();
  for (int64_t k = first; column < s.n && k < last; ++k) {
    for (int i = 0; i < Rows; ++i) {
      const float factor = load_one(a + i * s.a_stride + k);
      for (int64_t j = column; j < s.n; ++j) c[i * s.c_stride + j] += factor * Row(lines, k).one(s.first + j);
    }
  }
}

template <class Row>
void multiply_by_lines(const Slab<Row>& s) {
  constexpr std::array kLoops{add_lines<Row, 1>, add_lines<Row, 2>, add_lines<Row, 3>};
  const Stored lines = s.weight.transposed();
  // The processor follows only so many long rows at once.
  const int64_t depth = std::abs(lines.row_stride) <= 128 ? 64 : 8;
  for (int64_t row = 0; row < s.m; ++row) std::fill_n(s.c + row * s.c_stride, s.n, 0.0f);
  for (int64_t k = 0; k < s.k; k += depth) {
    allow_interrupt(s.m * s.n * depth);
    for (int64_t row = 0; row < s.m; row += 3) {
      kLoops[std::min<int64_t>(3, s.m - row) - 1](s, lines, row, k, std::min(s.k, k + depth));
    }
  }
}

// Sharing the work

// Reading a weight costs about as much as four rows of arithmetic.
int64_t useful_threads(int64_t m, int64_t n, int64_t k) {
  return in_parallel_region() ? 1 : std::clamp<double>(double(m + 4) * n * k / kProductGrain, 1, num_threads());
}

template <class Row>
void multiply_few_rows(const StoredProduct& p, const typename Row::Activation* a, int64_t a_stride,
                       void (*method)(const Slab<Row>&), int64_t widest) {
  const int64_t threads = useful_threads(p.m, p.n, p.k);
  // Only dot products sum each column in the same way wherever a slab begins.
  const bool is_streamed = p.weight.column_stride == 1 && p.weight.row_stride == p.k && p.n % 32 == 0;
  WeightPass pass(p.weight.data, is_streamed ? Row::bytes(p.n * p.k) : 0, threads);
  const auto run = [=, once = p.m == 1 && pass.spares_caches](int64_t first, int64_t n) {
    for (int64_t i = 0; i < std::min<int64_t>(p.k, 1024); i += 16) __builtin_prefetch(a + i);
    const Scratch<float> sums(p.m * n);
    method({p.m, n, p.k, first, a, a_stride, p.weight, sums.data(), n, once});
    for (int64_t row = 0; row < p.m; ++row) store_sums(p.c, row, first, &sums[row * n], n);
  };
  if (pass.is_uneven) {
    return pass.share(p.n / 32, [=](int64_t begin, int64_t end) {
      for (const int64_t span = even_block(end - begin, 16); begin < end; begin += span)
        run(32 * begin, 32 * std::min(span, end - begin));
    });
  }
  const int64_t width = round_up(ceil_div(p.n, round_up(ceil_div(p.n, widest), threads)), 32);
  run_shared(threads, ceil_div(p.n, width),
             [&](int64_t index) { run(index * width, std::min(width, p.n - index * width)); });
}

void multiply_by_strips(const StoredProduct& p, int64_t row, int64_t m, int64_t column, int64_t n, int64_t depth) {
  constexpr int64_t kWidth = kPanelWidth<float>, kHeight = 8 * kStripRows;
  const Scratch<float> sums(m * n), panels(depth * round_up(n, kWidth)), block(std::max(kWidth, kHeight) * depth);
  if (p.k == 0) std::fill_n(sums.data(), m * n, 0.0f);
  for (int64_t first = 0; first < p.k; first += depth) {
    Strip<float> strip;
    strip.depth = std::min(depth, p.k - first), strip.columns = n, strip.accumulate = first > 0;
    strip.use_packed(panels.data());
    for (int64_t j = 0; j < n; j += kWidth) {
      const int64_t columns = std::min(kWidth, n - j);
      const Matrix<float> part = unpacked(p.weight, column + j, first, columns, strip.depth, block.data());
      pack_panels(part.transposed(), strip.depth, columns, &panels[j * strip.depth], strip.b_panel_step);
    }
    for (int64_t top = 0; top < m; top += kHeight) {
      const int64_t rows = std::min(kHeight, m - top);
      const Matrix<float> a = unpacked(p.a, row + top, first, rows, strip.depth, block.data());
      strip.a_step = a.column_stride;
      for (int64_t done = 0; done < rows; done += strip.rows) {
        strip.rows = next_strip_rows(rows - done);
        for (int i = 0; i < strip.rows; ++i)
          strip.a[i] = a.from(done + i, 0).data, strip.c[i] = &sums[(top + done + i) * n];
        multiply_strip(strip);
      }
    }
  }
  for (int64_t i = 0; i < m; ++i) store_sums(p.c, row + i, column, &sums[i * n], n);
}

void multiply_many_rows(const StoredProduct& p) {
  const int64_t threads = useful_threads(p.m, p.n, p.k), depth = even_block(p.k, 384, 32);
  const int64_t widest = std::min<int64_t>(l2_cache_bytes() / 2 / sizeof(float) / depth, 512);
  const int64_t width = even_block(p.n, std::min(widest, ceil_div(p.n, threads)), kPanelWidth<float>);
  const int64_t across = ceil_div(p.n, width);
  const int64_t height = even_block(p.m, std::min<int64_t>(576, ceil_div(p.m, ceil_div(threads, across))), kStripRows);
  const int64_t count = across * ceil_div(p.m, height);
  const auto run = [&](int64_t index) {
    const int64_t row = index / across * height, column = index % across * width;
    multiply_by_strips(p, row, std::min(height, p.m - row), column, std::min(width, p.n - column), depth);
  };
  run_shared(threads, count, run);
}

}  // namespace

void multiply_stored(const StoredProduct& p) {
  if (p.m == 0 || p.n == 0) return;
  if (p.n == 1 && p.m > 1 && p.c.row_stride == 1 && !p.c.bias && !p.c.scales && p.a.encoding == p.weight.encoding) {
    return multiply_stored({1, p.m, p.k, p.weight, p.a, p.c});
  }
  const bool by_dots = p.weight.column_stride == 1,
             by_lines = p.weight.row_stride == 1 && p.weight.encoding != Encoding::kFloat32;
  // Pieces of this size make long streams, and yet let a thread that falls behind be helped.
  const int64_t dot_width = std::clamp<int64_t>((1 << 18) / (p.k + 1), 64, 512);
#ifdef RUSHLIGHT_ISA_AVX512
  if (p.a.encoding == Encoding::kBFloat16 && p.weight.encoding == Encoding::kBFloat16 && by_dots &&
      p.a.column_stride == 1 && p.m > 1 && p.m <= 64 && has_bfloat16_dots()) {
    return multiply_few_rows<BFloat16PairsRow>(p, static_cast<const uint16_t*>(p.a.data), p.a.row_stride,
                                               multiply_by_dots, dot_width);
  }
#endif
  if (p.m > kFewRows || p.m * p.k > kMostUnpacked || !(by_dots || by_lines)) return multiply_many_rows(p);
  const bool is_ready = p.a.encoding == Encoding::kFloat32 && p.a.column_stride == 1;
  const Scratch<float> widened(is_ready ? 0 : p.m * p.k);
  if (!is_ready) unpack_rows(p.a, 0, 0, p.m, p.k, widened.data());
  const float* const a = is_ready ? static_cast<const float*>(p.a.data) : widened.data();
  const int64_t a_stride = is_ready ? p.a.row_stride : p.k;
  with_format(p.weight.encoding, [&]<class Row>(Row) {
    if constexpr (Row::kBits == 16) {
      if (!by_dots)
        return multiply_few_rows<Row>(p, a, a_stride, multiply_by_lines, std::max<int64_t>(4096 / p.m, 256));
    }
    if constexpr (Row::kBits == 32)
      return multiply_many_rows(p);
    else
      multiply_few_rows<Row>(p, a, a_stride, multiply_by_dots, dot_width);
  });
}

void unpack_floats(const Stored& matrix, int64_t count, float* out) { unpack_rows(matrix, 0, 0, 1, count, out); }

void multiply_bytes(int64_t m, int64_t n, int64_t k, Stored a, Stored weight, int32_t* c) {
  if (m == 0 || n == 0) return;
  const int64_t threads = useful_threads(m, n, k);
  const int64_t height = even_block(m, l2_cache_bytes() / 4 / (k + 1), kDotRows), down = ceil_div(m, height);
  const int64_t width = round_up(ceil_div(n, down >= 4 * threads ? 1 : threads), 16), across = ceil_div(n, width);
  const auto run = [&](int64_t index) {
    const int64_t row = index / across * height, column = index % across * width;
    const int64_t rows = std::min(height, m - row), columns = std::min(width, n - column), stride = round_up(k, 32);
    const Scratch<int16_t> widened(rows * stride);
    const int16_t kept = a.encoding == Encoding::kUInt8 ? 0xff : -1;
    for (int64_t i = 0; i < rows; ++i) {
      const Int8Row from(a, row + i);
      int16_t* const to = &widened[i * stride];
      int64_t t = 0;
      for (; t + 2 * Ints::kLanes <= k; t += 2 * Ints::kLanes) {
        (load_byte_pairs(from.at(t)) & int32_t(uint16_t(kept) * 0x10001u)).store(reinterpret_cast<int32_t*>(to + t));
      }
      for (; t < k; ++t) to[t] = *from.at<int8_t>(t) & kept;
    }
    int32_t* const sums = c + row * n + column;
    has_integer_dots()
        ? multiply_by_dots<ExactInt8Row<true>>({rows, columns, k, column, widened.data(), stride, weight, sums, n})
        : multiply_by_dots<ExactInt8Row<false>>({rows, columns, k, column, widened.data(), stride, weight, sums, n});
  };
  run_shared(threads, down * across, run);
}

}  // namespace rushlight::RUSHLIGHT_ISA
