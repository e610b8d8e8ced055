// Sequences are independent, so where the weights fit in a core's cache each thread takes some sequences through all
// the steps, and never waits for another. Otherwise the threads share the product of each step.
#include "kernels/layers/recurrent.h"

#include "kernels/products/strip.h"
#include "runtime/buffers.h"
#include "runtime/pool.h"
#include "simd/denormals.h"
#include "simd/math.h"

namespace rushlight::RUSHLIGHT_ISA {
namespace {

using V = Floats;
constexpr int64_t kWidth = kPanelWidth<float>;

// A matrix by which every step multiplies, packed once if there are enough steps to repay that.
class Factor {
 public:
  Factor(Matrix<float> matrix, int64_t depth, int64_t columns, int64_t uses)
      : matrix_(matrix),
        depth_(depth),
        columns_(columns),
        packed_(uses > 2),
        panels_(packed_ ? depth * round_up(columns, kWidth) : 0) {
    if (!packed_) return;
    parallel_for(ceil_div(columns, kWidth), ceil_div(4 * kStreamingGrain, depth * kWidth),
                 [&](int64_t at, int64_t end) {
                   const int64_t first = at * kWidth, count = std::min(end * kWidth, columns) - first;
                   pack_panels(matrix.from(0, first), depth, count, &panels_[first * depth], depth * kWidth);
                 });
  }

  // c = a times this matrix, plus `bias`, or plus what c held if `accumulate`.
  void multiply(const float* a, int64_t rows, float* c, int64_t c_stride, const float* bias, bool accumulate) const {
    if (!packed_) return gemm({rows, columns_, depth_, {a, depth_, 1}, matrix_, c, c_stride, bias, accumulate});
    const int64_t panel = depth_ * kWidth, cached = std::max<int64_t>(l2_cache_bytes() / 2 / sizeof(float) / panel, 1);
    const auto run = [&](int64_t begin, int64_t end) {
      for (int64_t at = begin; at < end; at += cached) {
        const int64_t first = at * kWidth;
        Strip<float> strip;
        strip.depth = depth_, strip.columns = std::min(std::min(at + cached, end) * kWidth, columns_) - first;
        strip.use_packed(&panels_[at * panel]);
        strip.bias = bias ? bias + first : nullptr, strip.accumulate = accumulate;
        for (int64_t row = 0; row < rows; row += strip.rows) {
          strip.rows = next_strip_rows(rows - row);
          for (int i = 0; i < kStripRows; ++i) {
            strip.a[i] = a + (row + i) * depth_, strip.c[i] = c + (row + i) * c_stride + first;
          }
          multiply_strip(strip);
        }
      }
    };
    const int64_t panels = ceil_div(columns_, kWidth);
    in_parallel_region() ? run(0, panels) : parallel_for(panels, ceil_div(kProductGrain, (rows + 4) * panel), run);
  }

 private:
  Matrix<float> matrix_;
  int64_t depth_, columns_;
  bool packed_;
  Scratch<float> panels_;
};

// Calls `step(row, sequence, count)` for `count` neighbouring sequences at a time, and for each in the order of time.
template <class Step>
void for_each_step(const Recurrence& layer, bool backwards, const Step& step) {
  const auto run = [&](int64_t begin, int64_t end) {
    Progress progress;
    for (int64_t i = 0; i < layer.steps; ++i, progress.add((end - begin) * (layer.width + 16))) {
      const int64_t* start = layer.starts + (backwards ? layer.steps - 1 - i : i);
      const int64_t count = std::min(end, start[1] - start[0]) - begin;
      if (count > 0) step(start[0] + begin, begin, count);
    }
  };
  const int64_t weights = gate_count(layer.cell) * layer.width * layer.width;
  const bool fits = weights * int64_t{sizeof(float)} <= l2_cache_bytes();
  const int64_t least = fits ? 2 : 4 * kStripRows;
  parallel_for(layer.batch, std::max(least, ceil_div(kProductGrain, layer.steps * (weights + 256 * layer.width))), run);
}

// Some lanes of each of several vectors that lie `width` apart, such as the gates of one row.
template <class T, class Lanes>
struct Parts {
  T* data;
  int64_t width;
  Lanes lanes;

  RUSHLIGHT_INLINE V operator[](int part) const { return V::load(data + part * width, lanes); }

  template <class... Values>
  RUSHLIGHT_INLINE void set(Values... values) const {
    int part = 0;
    (values.store(data + part++ * width, lanes), ...);
  }
};

template <class T, class Lanes>
RUSHLIGHT_INLINE Parts<T, Lanes> parts_at(T* data, int64_t width, Lanes lanes) {
  return {data, width, lanes};
}

// The new hidden state. `memo` comes with the state's share of the gates, and leaves with what `retreat` reads.
template <Cell kCell>
RUSHLIGHT_INLINE V advance(auto input, auto memo, V hidden, auto cell) {
  if constexpr (kCell == Cell::kLstm) {
    const V admit = sigmoid(input[0] + memo[0]), keep = sigmoid(input[1] + memo[1]);
    const V candidate = tanh(input[2] + memo[2]), emit = sigmoid(input[3] + memo[3]);
    const V old_cell = cell[0], new_cell = fma(keep, old_cell, admit * candidate), squashed = tanh(new_cell);
    memo.set(admit, keep, candidate, emit, old_cell, squashed, hidden);
    cell.set(new_cell);
    return emit * squashed;
  } else if constexpr (kCell == Cell::kGru) {
    const V reset = sigmoid(input[0] + memo[0]), keep = sigmoid(input[1] + memo[1]);
    const V recalled = memo[2], candidate = tanh(fma(reset, recalled, input[2]));
    memo.set(reset, keep, candidate, recalled, hidden);
    return fma(hidden - candidate, keep, candidate);
  } else {
    const V sum = input[0] + memo[0], result = kCell == Cell::kTanh ? tanh(sum) : max(V(0.0f), sum);
    memo.set(result, hidden);
    return result;
  }
}

RUSHLIGHT_INLINE V through_sigmoid(V grad, V result) { return grad * (result * (1.0f - result)); }
RUSHLIGHT_INLINE V through_tanh(V grad, V result) { return grad * fma(-result, result, V(1.0f)); }

// Sets the gradients of the gates and of the old cell. Returns what reaches the old hidden state past the gates.
template <Cell kCell>
RUSHLIGHT_INLINE V retreat(V grad, auto memo, auto cell, auto input_gates, auto hidden_gates) {
  if constexpr (kCell == Cell::kLstm) {
    const V admit = memo[0], keep = memo[1], candidate = memo[2], emit = memo[3], squashed = memo[5];
    const V by_cell = cell[0] + through_tanh(grad * emit, squashed);
    input_gates.set(through_sigmoid(by_cell * candidate, admit), through_sigmoid(by_cell * memo[4], keep),
                    through_tanh(by_cell * admit, candidate), through_sigmoid(grad * squashed, emit));
    cell.set(by_cell * keep);
  } else if constexpr (kCell == Cell::kGru) {
    const V reset = memo[0], keep = memo[1], candidate = memo[2];
    const V by_candidate = through_tanh(grad * (1.0f - keep), candidate);
    const V by_reset = through_sigmoid(by_candidate * memo[3], reset);
    const V by_keep = through_sigmoid(grad * (memo[4] - candidate), keep);
    input_gates.set(by_reset, by_keep, by_candidate);
    hidden_gates.set(by_reset, by_keep, by_candidate * reset);
    return grad * keep;
  } else {
    input_gates.set(kCell == Cell::kTanh ? through_tanh(grad, memo[0]) : select(memo[0] <= 0.0f, 0.0f, grad));
  }
  return 0.0f;
}

template <Cell kCell>
void forward(const Recurrence& layer, const RecurrenceForward& a) {
  const int64_t n = layer.width, gates = gate_count(kCell) * n, memos = memo_count(kCell) * n;
  const Factor weight({layer.weight, 1, n}, n, gates, layer.steps);
  const Scratch<float> passing(a.memo ? 0 : layer.batch * memos);
  for_each_step(layer, layer.reverse, [&](int64_t row, int64_t sequence, int64_t count) __attribute__((flatten)) {
    float* memo = a.memo ? a.memo + row * memos : &passing[sequence * memos];
    weight.multiply(a.hidden + sequence * n, count, memo, memos, a.bias, false);
    for (; count--; ++row, ++sequence, memo += memos) {
      float *hidden = a.hidden + sequence * n, *cell = a.cell + sequence * n, *out = a.out + row * n;
      for_each_vector<V>(0, n, [=, input = a.gates + row * gates](int64_t i, auto lanes) {
        const auto at = [=](auto* data) { return parts_at(data + i, n, lanes); };
        const V result = advance<kCell>(at(input), at(memo), at(hidden)[0], at(cell));
        at(hidden).set(result), at(out).set(result);
      });
    }
  });
}

template <Cell kCell>
void backward(const Recurrence& layer, const RecurrenceBackward& a) {
  const int64_t n = layer.width, gates = gate_count(kCell) * n, memos = memo_count(kCell) * n;
  const Factor weight({layer.weight, n, 1}, gates, n, layer.steps);
  for_each_step(layer, !layer.reverse, [&](int64_t first, int64_t sequence, int64_t count) __attribute__((flatten)) {
    {
      // A gradient that fades over many steps would otherwise spend dozens of them as denormals.
      const FlushDenormals flushing(true);
      for (int64_t k = 0, row = first; k < count; ++k, ++row) {
        float *hidden = a.hidden + (sequence + k) * n, *cell = a.cell + (sequence + k) * n;
        for_each_vector<V>(0, n, [=](int64_t i, auto lanes) {
          const auto at = [=](auto* data) { return parts_at(data + i, n, lanes); };
          const V grad = a.out ? at(hidden)[0] + at(a.out + row * n)[0] : at(hidden)[0];
          at(hidden).set(retreat<kCell>(grad, at(a.memo + row * memos), at(cell), at(a.input_gates + row * gates),
                                        at(a.hidden_gates + row * gates)));
        });
      }
    }
    weight.multiply(a.hidden_gates + first * gates, count, a.hidden + sequence * n, n, nullptr, true);
  });
}

}  // namespace

void recur(const Recurrence& layer, const RecurrenceForward& arrays) {
  constexpr std::array kLoops{forward<Cell::kTanh>, forward<Cell::kRelu>, forward<Cell::kGru>, forward<Cell::kLstm>};
  kLoops[int(layer.cell)](layer, arrays);
}

void recur_backward(const Recurrence& layer, const RecurrenceBackward& arrays) {
  constexpr std::array kLoops{backward<Cell::kTanh>, backward<Cell::kRelu>, backward<Cell::kGru>,
                              backward<Cell::kLstm>};
  kLoops[int(layer.cell)](layer, arrays);
}

}  // namespace rushlight::RUSHLIGHT_ISA
