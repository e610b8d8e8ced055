#include "kernels/layers/softmax.h"

#include "simd/math.h"
#include "simd/sums.h"

namespace rushlight::RUSHLIGHT_ISA {
namespace {

using V = Floats;

constexpr int64_t kFewClasses = 12;

template <class Body>
void for_each_row(int64_t rows, int64_t length, const Body& body) {
  constexpr int64_t kRowOverhead = 32;
  parallel_for(rows, ceil_div(kStreamingGrain / 4, length + kRowOverhead), [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) body(row);
  });
}

// Where classes are not innermost, each lane is a problem of its own, and a block of neighbours is taken at a time.
constexpr int64_t kBlock = 256;

// Calls `body(offset, width)` for each block.
template <class Body>
void for_each_block(SoftmaxShape shape, const Body& body) {
  const int64_t blocks = ceil_div(shape.inner, kBlock);
  for_each_row(shape.outer * blocks, shape.classes * std::min(kBlock, shape.inner), [&](int64_t block) {
    const int64_t first = block % blocks * kBlock;
    body(block / blocks * shape.classes * shape.inner + first, std::min(kBlock, shape.inner - first));
  });
}

// Calls `body(offset, column, lanes)` for each vector of a block.
template <class V, class Body>
__attribute__((flatten)) void down_block(SoftmaxShape shape, int64_t width, const Body& body) {
  for (int64_t c = 0; c < shape.classes; ++c) {
    for_each_vector<V>(0, width, [&](int64_t i, auto lanes) { body(c * shape.inner + i, i, lanes); });
  }
}

// Sums for a block's columns, compensated since there may be very many classes.
template <class T>
struct ColumnSums {
  using V = Vec<T>;
  T sums[kBlock] = {}, excess[kBlock] = {};

  RUSHLIGHT_INLINE void add(int64_t column, V term) {
    const V before = V::load(sums + column), wanted = term - V::load(excess + column), after = before + wanted;
    select(abs(after) < kInfinity<T>, after - before - wanted, 0).store(excess + column);
    after.store(sums + column);
  }
};

// For doubles, what `simd/` has for floats.
using RUSHLIGHT_ISA::exp_nonpositive;

RUSHLIGHT_INLINE Doubles exp_nonpositive(Doubles x) { return exp(x); }

template <class T>
T log_sum_exp_beyond(const T* x, int64_t n, T top) {
  const T sum =
      RunsOf<T>{n}.sum([=](int64_t i, auto lanes) { return exp_nonpositive(Vec<T>::load(x + i, lanes) - top); });
  return std::log(sum);
}

template <class T>
void softmax_row(const T* x, T* out, int64_t n, bool logarithm) {
  using V = Vec<T>;
  const T top = largest(x, n);
  if (logarithm) {
    const T rest = log_sum_exp_beyond(x, n, top);
    return for_each_vector<V>(
        0, n, [=](int64_t i, auto lanes) { (V::load(x + i, lanes) - top - rest).store(out + i, lanes); });
  }
  // The tail waits in a register, since a load cannot be served from the pieces of a partial store.
  V tail = 0;
  const T total = RunsOf<T>{n}.sum([=, &tail](int64_t i, auto lanes) {
    const V e = exp_nonpositive(V::load(x + i, lanes) - top);
    if constexpr (std::is_same_v<decltype(lanes), int>) {
      tail = e;
    } else {
      e.store(out + i);
    }
    return e;
  });
  const T scale = 1 / total;
  const int64_t whole = n / V::kLanes * V::kLanes;
  for (int64_t i = 0; i < whole; i += V::kLanes) (V::load(out + i) * scale).store(out + i);
  (tail * scale).store(out + whole, int(n - whole));
}

template <class T>
void softmax_block(SoftmaxShape shape, const T* x, T* out, int64_t width, bool logarithm) {
  using V = Vec<T>;
  T tops[kBlock];
  std::fill_n(tops, kBlock, -kInfinity<T>);
  down_block<V>(shape, width, [&](int64_t at, int64_t i, auto lanes) {
    max(V::load(x + at, lanes), V::load(tops + i)).store(tops + i);
  });
  ColumnSums<T> total;
  down_block<V>(shape, width, [&](int64_t at, int64_t i, auto lanes) {
    const V shifted = V::load(x + at, lanes) - V::load(tops + i), e = exp_nonpositive(shifted);
    total.add(i, e);
    (logarithm ? shifted : e).store(out + at, lanes);
  });
  for (int64_t i = 0; i < width; i += V::kLanes) {
    const V sum = V::load(total.sums + i);
    (logarithm ? log(sum) : 1 / sum).store(total.sums + i);
  }
  down_block<V>(shape, width, [&](int64_t at, int64_t i, auto lanes) {
    const V value = V::load(out + at, lanes), finish = V::load(total.sums + i);
    (logarithm ? value - finish : value * finish).store(out + at, lanes);
  });
}

template <bool Logarithm>
void softmax_gradient(SoftmaxShape shape, const float* grad, const float* result, float* out) {
  const auto term = [=](int64_t at, auto lanes) {
    return Logarithm ? V::load(grad + at, lanes) : V::load(grad + at, lanes) * V::load(result + at, lanes);
  };
  const auto finish = [=](int64_t at, auto lanes, V sum) {
    const V g = V::load(grad + at, lanes), y = V::load(result + at, lanes);
    (Logarithm ? fma(exp_nonpositive(y), -sum, g) : y * (g - sum)).store(out + at, lanes);
  };
  if (shape.inner == 1) {
    return for_each_row(shape.outer, shape.classes, [&](int64_t r) __attribute__((flatten)) {
      const Runs row{shape.classes};
      const int64_t first = r * shape.classes;
      const float sum = row.sum([=](int64_t i, auto lanes) { return term(first + i, lanes); });
      row.for_each([=](int64_t i, auto lanes) { finish(first + i, lanes, sum); });
    });
  }
  for_each_block(shape, [&](int64_t first, int64_t width) {
    ColumnSums<float> total;
    down_block<V>(shape, width, [&](int64_t at, int64_t i, auto lanes) { total.add(i, term(first + at, lanes)); });
    down_block<V>(shape, width,
                  [&](int64_t at, int64_t i, auto lanes) { finish(first + at, lanes, V::load(total.sums + i)); });
  });
}

template <class Lanes>
RUSHLIGHT_INLINE V class_weights(const ClassLoss& p, int64_t i, Lanes lanes) {
  return p.weight ? V::load(p.weight + i, lanes) : V(1);
}

// The weight that a row's loss puts on its own class, besides the share that smoothing gives to every class.
float target_weight(const ClassLoss& p, int64_t target) {
  return (1 - p.smoothing) * (p.weight ? p.weight[target] : 1);
}

}  // namespace

void softmax(SoftmaxShape shape, bool logarithm, Element element, const void* input, void* result) {
  with_real_type(element, [=, n = shape.classes]<class T>(T) {
    const T* const x = static_cast<const T*>(input);
    T* const out = static_cast<T*>(result);
    if (shape.inner == 1) {
      for_each_row(shape.outer, n, [=](int64_t row) { softmax_row(x + row * n, out + row * n, n, logarithm); });
    } else {
      for_each_block(shape,
                     [=](int64_t at, int64_t width) { softmax_block(shape, x + at, out + at, width, logarithm); });
    }
  });
}

void softmax_backward(SoftmaxShape shape, bool logarithm, const float* grad, const float* result, float* out) {
  logarithm ? softmax_gradient<true>(shape, grad, result, out) : softmax_gradient<false>(shape, grad, result, out);
}

// With so few classes that a row would leave most of a vector empty, each lane takes a row.
static bool has_few_classes(const ClassLoss& p) {
  return p.from_logits && p.smoothing == 0 && p.classes <= kFewClasses && p.rows >= V::kLanes;
}

// Calls `body(first, count, columns)` for each run of rows, with a vector of their logits for each class.
template <class Body>
static void for_each_run_of_rows(const ClassLoss& p, const Body& body) {
  for_each_row(ceil_div(p.rows, V::kLanes), V::kLanes * p.classes, [&](int64_t run) {
    const int64_t first = run * V::kLanes, count = std::min<int64_t>(V::kLanes, p.rows - first);
    alignas(kVectorBytes) float columns[kFewClasses][V::kLanes];
    for (int64_t lane = 0; lane < V::kLanes; ++lane) {
      const float* const x = p.input + (first + std::min(lane, count - 1)) * p.classes;
      for (int64_t c = 0; c < p.classes; ++c) columns[c][lane] = x[c];
    }
    body(first, count, columns);
  });
}

static void few_class_loss(const ClassLoss& p, float* losses, float* normalizers) {
  for_each_run_of_rows(p, [&](int64_t first, int64_t count, auto& columns) {
    V top = V::load(columns[0]), sum = 0;
    for (int64_t c = 1; c < p.classes; ++c) top = maximum(top, V::load(columns[c]));
    for (int64_t c = 0; c < p.classes; ++c) sum = sum + exp_nonpositive(V::load(columns[c]) - top);
    float tops[V::kLanes], rests[V::kLanes];
    top.store(tops), log(sum).store(rests);
    for (int64_t lane = 0, row = first; lane < count; ++lane, ++row) {
      const int64_t target = p.target[row];
      const bool counts = target != p.ignore_index;
      losses[row] = counts ? target_weight(p, target) * (rests[lane] - (columns[target][lane] - tops[lane])) : 0;
      normalizers[2 * row] = counts ? tops[lane] : 0, normalizers[2 * row + 1] = counts ? rests[lane] : 0;
    }
  });
}

static void few_class_loss_backward(const ClassLoss& p, const float* normalizers, const float* grad,
                                    int64_t grad_stride, float scale, float* out) {
  for_each_run_of_rows(p, [&](int64_t first, int64_t count, auto& columns) {
    float tops[V::kLanes] = {}, rests[V::kLanes] = {};
    for (int64_t lane = 0; lane < count; ++lane) {
      tops[lane] = normalizers[2 * (first + lane)], rests[lane] = normalizers[2 * (first + lane) + 1];
    }
    const V top = V::load(tops), rest = V::load(rests);
    for (int64_t c = 0; c < p.classes; ++c) exp_nonpositive(V::load(columns[c]) - top - rest).store(columns[c]);
    for (int64_t lane = 0, row = first; lane < count; ++lane, ++row) {
      float* const dx = out + row * p.classes;
      const int64_t target = p.target[row];
      const bool counts = target != p.ignore_index;
      const float whole = counts ? scale * grad[row * grad_stride] * target_weight(p, target) : 0;
      for (int64_t c = 0; c < p.classes; ++c) dx[c] = counts ? columns[c][lane] * whole : 0;
      if (counts) dx[target] -= whole;
    }
  });
}

void class_loss(const ClassLoss& p, float* losses, float* normalizers) {
  if (has_few_classes(p)) return few_class_loss(p, losses, normalizers);
  for_each_row(p.rows, p.from_logits ? p.classes : 0, [&](int64_t row) {
    const float* x = p.input + row * p.classes;
    const int64_t target = p.target[row];
    float top = 0, rest = 0, loss = 0;
    if (target != p.ignore_index) {
      if (p.from_logits) top = largest(x, p.classes), rest = log_sum_exp_beyond(x, p.classes, top);
      loss = target_weight(p, target) * (rest - (x[target] - top));
      if (p.smoothing > 0) {
        loss += p.smoothing / p.classes * Runs{p.classes}.sum([&](int64_t i, auto lanes) {
          return class_weights(p, i, lanes) * (rest - (V::load(x + i, lanes) - top));
        });
      }
    }
    losses[row] = loss;
    if (p.from_logits) normalizers[2 * row] = top, normalizers[2 * row + 1] = rest;
  });
}

void class_loss_backward(const ClassLoss& p, const float* normalizers, const float* grad, int64_t grad_stride,
                         float scale, float* out) {
  if (has_few_classes(p)) return few_class_loss_backward(p, normalizers, grad, grad_stride, scale, out);
  const Runs classes{p.classes};
  const float share = p.smoothing / p.classes;
  const float spread =
      p.smoothing > 0 ? share * classes.sum([&](int64_t i, auto lanes) { return class_weights(p, i, lanes); }) : 0;
  for_each_row(p.rows, p.classes, [&](int64_t row) __attribute__((flatten)) {
    const float* x = p.input + row * p.classes;
    float* dx = out + row * p.classes;
    const int64_t target = p.target[row];
    if (target == p.ignore_index || !p.from_logits) std::fill_n(dx, p.classes, 0.0f);
    if (target == p.ignore_index) return;
    const float g = scale * grad[row * grad_stride], own = target_weight(p, target);
    if (p.from_logits) {
      const V top = normalizers[2 * row], rest = normalizers[2 * row + 1], whole = g * (own + spread), each = g * share;
      classes.for_each([&](int64_t i, auto lanes) {
        const V probability = exp_nonpositive(V::load(x + i, lanes) - top - rest);
        fma(probability, whole, -each * class_weights(p, i, lanes)).store(dx + i, lanes);
      });
    }
    dx[target] -= g * own;
  });
}

}  // namespace rushlight::RUSHLIGHT_ISA
