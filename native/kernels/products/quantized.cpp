#include "kernels/products/quantized.h"

#include <atomic>
#include <functional>

#include "kernels/products/formats/blocks.h"
#include "kernels/products/formats/formats.h"
#include "kernels/products/strip.h"
#include "runtime/buffers.h"
#include "runtime/pool.h"
#include "runtime/read_ahead.h"
#include "simd/transpose.h"

namespace rushlight::RUSHLIGHT_ISA {
namespace {

constexpr int kLanes = Floats::kLanes;
constexpr int32_t kSizeBits = 0x7fffffff, kInfinityBits = 0x7f800000;

// For numbers far below 2^22.
RUSHLIGHT_INLINE Floats nearest(Floats x) { return x + 0x1.8p23f - 0x1.8p23f; }

// Replaces each value of a row by `combine(value, scale of its column)`.
template <class Combine>
RUSHLIGHT_INLINE void scale_columns(const Quantized& weight, float* row, Combine combine) {
  int64_t i = 0;
  for (; i + kLanes <= weight.columns; i += kLanes) {
    combine(Floats::load(row + i), load_bfloat16(weight.column_scales + i)).store(row + i);
  }
  for (; i < weight.columns; ++i) row[i] = combine(row[i], BrainFloat::widen(weight.column_scales[i]));
}

// Products

struct Activations {
  int8_t codes[kBlockColumns];
  float scale;
  int32_t total;
};

// Rounds a vector's worth of blocks, or `count` fewer. Each gets a lane for its size and for its total.
void round_activations(const float* values, int count, Activations* blocks) {
  constexpr int kVectors = kBlockColumns / kLanes;
  const auto part = [=](int block, int i) { return Floats::load(values + block * kBlockColumns + i * kLanes); };
  const auto across = [](Ints* rows, auto combine) {
    transpose(rows);
    RUSHLIGHT_UNROLL
    for (int i = 1; i < kLanes; ++i) rows[0] = combine(rows[0], rows[i]);
    return rows[0];
  };
  // Compared as integers, so that a NaN is the largest, and spoils the scale as it would have spoilt the sum.
  Ints sizes[kLanes] = {}, totals[kLanes] = {};
  for (int block = 0; block < count; ++block) {
    RUSHLIGHT_UNROLL
    for (int i = 0; i < kVectors; ++i) sizes[block] = max(sizes[block], bit_cast<int32_t>(part(block, i)) & kSizeBits);
  }
  const Ints top = across(sizes, [](Ints a, Ints b) { return max(a, b); });
  const Floats size = bit_cast<float>(top), scales = size / 127.0f, factors = 127.0f / size;
  const Ints is_usable = (top < kInfinityBits) & (size >= 0x1p-120f);
  for (int block = 0; block < count; ++block) {
    int32_t codes[kBlockColumns];
    RUSHLIGHT_UNROLL
    for (int i = 0; i < kVectors; ++i) {
      const Ints rounded = is_usable[block] ? convert<int32_t>(nearest(part(block, i) * factors[block])) : Ints(0);
      rounded.store(codes + i * kLanes), totals[block] += rounded;
    }
    for (int i = 0; i < kBlockColumns; ++i) blocks[block].codes[i] = codes[i];
  }
  const Ints total = across(totals, [](Ints a, Ints b) { return a + b; });
  for (int block = 0; block < count; ++block) blocks[block].scale = scales[block], blocks[block].total = total[block];
}

// Adds the products of `count` bands of the weight and `rows` rows to rows of sums, 16 for each band. It takes a band
// from each quarter at a time: a core fetches four long streams half as fast again as it does one. With
// `Once`, it asks for them not to be kept.
template <class Blocks, bool Fused, bool OneRow, bool Once = false>
void multiply_bands(const uint8_t* bands, int64_t count, int64_t blocks, const Activations* a, int64_t rows,
                    float* sums) {
  constexpr int kBytes = block_bytes(Blocks::kBits), kAhead = 768;
  const int64_t quarter = ceil_div(count, 4);
  for (int64_t band = 0; band < count; band += quarter) {
    for (int line = 0; line < kAhead; line += 64)
      __builtin_prefetch(bands + band * blocks * kBytes + line, 0, Once ? 0 : 3);
  }
  for (int64_t first = 0; first < quarter; ++first) {
    for (int64_t b = 0; b < blocks; ++b) {
      for (int64_t band = first; band < count; band += quarter) {
        const uint8_t* const block = bands + (band * blocks + b) * kBytes;
        RUSHLIGHT_UNROLL
        for (int line = 0; line < kBytes; line += 64) __builtin_prefetch(block + kAhead + line, 0, Once ? 0 : 3);
        RUSHLIGHT_UNROLL
        for (int lane = 0; lane < kBlockRows; lane += kLanes) {
          Ints codes[8];
          Blocks::unpack(block + kScaleBytes + 4 * lane, codes);
          const Floats scales = load_bfloat16(block + 2 * lane);
          for (int64_t row = 0; row < (OneRow ? 1 : rows); ++row) {
            const Activations& x = a[row * blocks + b];
            const Ints products = sum_byte_products<Fused, Blocks::kBits == 4>(codes, x.codes, x.total);
            float* const sum = sums + (row * count + band) * kBlockRows + lane;
            fma(convert<float>(products - Ints(Blocks::kZero * x.total)), scales * x.scale, Floats::load(sum))
                .store(sum);
          }
        }
      }
    }
  }
}

template <class Blocks>
auto band_loop(bool one_row, bool once) {
  if (one_row && once)
    return has_integer_dots() ? multiply_bands<Blocks, true, true, true> : multiply_bands<Blocks, false, true, true>;
  if (has_integer_dots()) return one_row ? multiply_bands<Blocks, true, true> : multiply_bands<Blocks, true, false>;
  return one_row ? multiply_bands<Blocks, false, true> : multiply_bands<Blocks, false, false>;
}

// Choosing scales and codes. A lane is a row.

using Columns = Floats[kBlockColumns];

template <class Blocks>
RUSHLIGHT_INLINE Floats code_of(Floats x, Floats inverse) {
  return nearest(min(max(x * inverse, Floats(Blocks::kLowest)), Floats(Blocks::kHighest)));
}

// The scale, as a multiple of the element of largest size, `peak`. With 16 levels it pays to try several, which clip
// that element or leave room beyond it, and to fit each to its codes by least squares.
template <class Blocks>
Floats relative_scale(const Columns& x, Floats peak) {
  Floats best = 1.0f / Blocks::kLowest, best_fit = 0;
  if (Blocks::kBits == 8) return best;
  Columns relative;
  for (int i = 0; i < kBlockColumns; ++i) relative[i] = x[i] / peak;
  for (const float level : {-8.0f, -8.25f, -7.75f, -8.5f, -7.5f, -8.75f, -7.25f, -9.0f, -7.0f}) {
    Floats along = 0, squares = 0;
    for (const Floats value : relative) {
      // Large weights matter more to a model than their squared errors say.
      const Floats code = code_of<Blocks>(value, level), weighted = code * (abs(value) + 0.25f);
      along = fma(weighted, value, along), squares = fma(weighted, code, squares);
    }
    const Floats scale = along / squares, fit = scale * along;
    // By a margin, so that weights which the first level holds exactly stay exact.
    best = select(fit > best_fit * 1.00001f, scale, best), best_fit = max(fit, best_fit);
  }
  return best;
}

template <class Blocks>
bool quantize_lanes(const Columns& x, uint8_t* scales, uint8_t* codes) {
  Floats peak = 0;
  Ints sizes = 0;
  for (const Floats value : x) {
    peak = select(abs(value) > abs(peak), value, peak), sizes = max(sizes, bit_cast<int32_t>(value) & kSizeBits);
  }
  if (reduce_max(sizes) >= kInfinityBits) return false;
  const auto is_zero = abs(peak) < 0x1p-118f;
  peak = select(is_zero, 1, peak);
  // Eight bits round the scale away from zero, so that nothing is clipped.
  const Ints bits =
      (bit_cast<int32_t>(peak * relative_scale<Blocks>(x, peak)) + (Blocks::kBits == 8 ? 0xffff : 0x8000)) & ~0xffff;
  const Floats inverse = select(is_zero, 0, 1 / bit_cast<float>(bits));
  for (int i = 0; i < kLanes; ++i)
    store_one(reinterpret_cast<uint16_t*>(scales) + i, uint16_t(is_zero[i] ? 0 : bits[i] >> 16));
  Ints fours[8] = {};
  for (int i = 0; i < kBlockColumns; ++i) {
    fours[i / 4] |= ((convert<int32_t>(code_of<Blocks>(x[i], inverse)) + Blocks::kZero) & 255) << i % 4 * 8;
  }
  Blocks::pack(fours, codes);
  return true;
}

template <class Blocks>
void dequantize_row(const Quantized& weight, int64_t row, float* to) {
  const uint8_t* block = weight.band(row / kBlockRows);
  for (int64_t b = 0; b < weight.blocks_across(); ++b, block += block_bytes(Blocks::kBits), to += kBlockColumns) {
    const float scale = BrainFloat::widen(load_one(reinterpret_cast<const uint16_t*>(block) + row % kBlockRows));
    const uint8_t* const codes = block + kScaleBytes + row % kBlockRows * 4;
    RUSHLIGHT_UNROLL
    for (int i = 0; i < kBlockColumns; ++i) to[i] = scale * (Blocks::one(codes, i) - Blocks::kZero);
  }
}

}  // namespace

void multiply_quantized(int64_t m, Stored a, Quantized weight, StoredResult c) {
  if (m == 0 || weight.rows == 0) return;
  const int64_t blocks = weight.blocks_across(), depth = blocks * kBlockColumns, bands = weight.blocks_down();
  const int64_t threads = std::clamp<double>(double(m + 2) * weight.rows * depth / kProductGrain, 1, num_threads());
  WeightPass pass(weight.blocks, m <= 32 ? weight.band(bands) - weight.blocks : 0, threads);
  // These have long left the cache, and are asked for together.
  for (int64_t i = 0; i < std::min<int64_t>(weight.columns, 2048); i += 32)
    __builtin_prefetch(weight.column_scales + i);
  const Scratch<Activations> rounded(m * blocks);
  parallel_for(m, ceil_div(kStreamingGrain, depth + 1), [&](int64_t begin, int64_t end) {
    const Scratch<float> values(depth);
    std::fill(&values[weight.columns], &values[depth], 0.0f);
    for (int64_t row = begin; row < end; ++row) {
      unpack_rows(a, row, 0, 1, weight.columns, values.data());
      scale_columns(weight, values.data(), std::multiplies());
      for (int64_t b = 0; b < blocks; b += kLanes) {
        round_activations(&values[b * kBlockColumns], std::min<int64_t>(kLanes, blocks - b),
                          &rounded[row * blocks + b]);
      }
    }
  });

  const bool once = pass.spares_caches;
  const auto multiply = weight.bits == 8 ? band_loop<Blocks8>(m == 1, once) : band_loop<Blocks4>(m == 1, once);
  const auto run = [=, a = rounded.data()](int64_t row, int64_t rows, int64_t first, int64_t count) {
    const int64_t width = count * kBlockRows, column = first * kBlockRows;
    for (int64_t i = 0; i < std::min<int64_t>(blocks, 64); ++i) __builtin_prefetch(a + row * blocks + i);
    allow_interrupt(rows * width * depth);
    const Scratch<float> sums(rows * width);
    std::fill_n(sums.data(), rows * width, 0.0f);
    multiply(weight.band(first), count, blocks, a + row * blocks, rows, sums.data());
    for (int64_t i = 0; i < rows; ++i)
      store_sums(c, row + i, column, &sums[i * width], std::min(width, weight.rows - column));
  };
  if (pass.is_uneven) {
    return pass.share(bands, [=](int64_t begin, int64_t end) {
      for (const int64_t span = even_block(end - begin, 32); begin < end; begin += span)
        run(0, m, begin, std::min(span, end - begin));
    });
  }
  // Tasks are as wide as makes long streams, and yet lets a thread that falls behind be helped.
  const int64_t height = even_block(m, 32), widest = std::clamp<int64_t>(16384 / (depth + 1), 8, 32);
  const int64_t span = ceil_div(bands, round_up(ceil_div(bands, widest), threads)), across = ceil_div(bands, span);
  run_shared(threads, across * ceil_div(m, height), [=](int64_t index) {
    const int64_t row = index / across * height, first = index % across * span;
    run(row, std::min(height, m - row), first, std::min(span, bands - first));
  });
}

bool quantize_blocks(Stored source, Quantized weight) {
  std::atomic<bool> finite = true;
  const auto quantize = weight.bits == 8 ? quantize_lanes<Blocks8> : quantize_lanes<Blocks4>;
  parallel_for(weight.blocks_down(), ceil_div(kStreamingGrain / kBlockRows, weight.columns + 1),
               [&](int64_t begin, int64_t end) {
                 const Scratch<float> values(kLanes * weight.columns);
                 for (int64_t row = begin * kBlockRows; row < end * kBlockRows; row += kLanes) {
                   const int64_t rows = std::clamp<int64_t>(weight.rows - row, 0, kLanes), place = row % kBlockRows;
                   unpack_rows(source, row, 0, rows, weight.columns, values.data());
                   for (int64_t i = 0; i < rows; ++i)
                     scale_columns(weight, &values[i * weight.columns], std::divides());
                   uint8_t* block = weight.band(row / kBlockRows);
                   for (int64_t first = 0; first < weight.columns;
                        first += kBlockColumns, block += block_bytes(weight.bits)) {
                     Columns x = {};
                     transpose_copy(&values[first], weight.columns, reinterpret_cast<float*>(x), kLanes, rows,
                                    std::min<int64_t>(kBlockColumns, weight.columns - first));
                     if (!quantize(x, block + 2 * place, block + kScaleBytes + 4 * place)) finite = false;
                   }
                 }
               });
  return finite;
}

bool dequantize_rows(Quantized weight, std::span<const int64_t> wanted, StoredResult out) {
  std::atomic<bool> in_range = true;
  parallel_for(wanted.size(), ceil_div(kStreamingGrain, weight.columns + 1), [&](int64_t begin, int64_t end) {
    const Scratch<float> values(weight.blocks_across() * kBlockColumns);
    for (int64_t i = begin; i < end; ++i) {
      const int64_t row = wanted[i];
      if (row < 0 || row >= weight.rows) return void(in_range = false);
      (weight.bits == 8 ? dequantize_row<Blocks8> : dequantize_row<Blocks4>)(weight, row, values.data());
      scale_columns(weight, values.data(), std::multiplies());
      store_sums(out, i, 0, values.data(), weight.columns);
    }
  });
  return in_range;
}

}  // namespace rushlight::RUSHLIGHT_ISA
