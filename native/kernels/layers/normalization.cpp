// Each norm finishes one set of elements before it starts the next, so that only its first pass reads main memory.
// The mean is always subtracted before anything is scaled, which keeps data far from zero accurate.
#include "kernels/layers/normalization.h"

#include "simd/sums.h"

namespace rushlight::RUSHLIGHT_ISA {
namespace {

using V = Floats;

template <class Body>
void for_each_set(int64_t sets, int64_t size, const Body& body) {
  parallel_for(sets, ceil_div(kStreamingGrain / 2, size + 16), [&](int64_t begin, int64_t end) {
    for (int64_t set = begin; set < end; ++set) body(set);
  });
}

template <class T>
T at_or(const T* values, int64_t i, int otherwise) {
  return values ? values[i] : otherwise;
}

template <class T, class Lanes>
RUSHLIGHT_INLINE Vec<T> load_or(const T* values, int64_t i, Lanes lanes, int otherwise) {
  return values ? Vec<T>::load(values + i, lanes) : Vec<T>(otherwise);
}

template <class T>
T inverse_deviation(T variance, T eps) {
  return 1 / std::sqrt(variance + eps);
}

// A mean and a biased variance, from the sums of the deviations from some `center` and of their squares.
template <class T>
struct Moments {
  T mean, variance;
  bool accurate;  // The center was close enough for little to cancel.

  Moments(T center, std::array<double, 2> sums, int64_t size) {
    const double shift = sums[0] / size, spread = sums[1] / size - shift * shift;
    mean = center + shift, variance = std::max(spread, 0.0);
    accurate = shift * shift <= 2 * spread && std::isfinite(spread);
  }
};

// A pass that measures from zero is enough for most data. Otherwise a second measures from the mean.
template <class T>
Moments<T> moments_of(const T* x, RunsOf<T> runs) {
  const auto measure = [&](T center) {
    const auto terms = [x, from = Vec<T>(center)](int64_t i, auto lanes) {
      const Vec<T> deviation = Vec<T>::load(x + i, lanes) - from;
      return std::array{deviation, deviation * deviation};
    };
    return Moments<T>(center, runs.template sums<2>(terms), runs.size());
  };
  const Moments<T> first = measure(0);
  return first.accurate ? first : measure(first.mean);
}

template <class T>
RUSHLIGHT_INLINE void scale_and_shift(const T* x, T* out, RunsOf<T> runs, Vec<T> mean, Vec<T> scale, Vec<T> shift) {
  runs.for_each(
      [=](int64_t i, auto lanes) { fma(Vec<T>::load(x + i, lanes) - mean, scale, shift).store(out + i, lanes); });
}

// The sums of grad and of grad * (x - mean).
template <class T>
std::array<double, 2> gradient_sums(const T* grad, const T* x, RunsOf<T> runs, Vec<T> mean) {
  return runs.template sums<2>([=](int64_t i, auto lanes) {
    const Vec<T> g = Vec<T>::load(grad + i, lanes);
    return std::array{g, g * (Vec<T>::load(x + i, lanes) - mean)};
  });
}

// What the statistics add to the input's gradient, slope * (x - mean) + offset, from the weighted `gradient_sums`.
template <class T>
struct Feedback {
  T slope = 0, offset = 0;

  Feedback() = default;
  Feedback(double sum, double moment, double rstd, int64_t size)
      : slope(-moment * rstd * rstd * rstd / size), offset(-sum * rstd / size) {}
};

template <class T>
RUSHLIGHT_INLINE void input_gradient(const T* grad, const T* x, T* out, RunsOf<T> runs, Vec<T> mean, Vec<T> scale,
                                     Feedback<T> feedback) {
  runs.for_each([=](int64_t i, auto lanes) {
    const Vec<T> added = fma(Vec<T>::load(x + i, lanes) - mean, feedback.slope, feedback.offset);
    fma(Vec<T>::load(grad + i, lanes), scale, added).store(out + i, lanes);
  });
}

// Two sums down each column of a matrix. `terms(offset, column, lanes)` gives a pair of vectors.
class ColumnPairs {
 public:
  template <class Terms>
  ColumnPairs(const Norm& p, const Terms& terms) : width_(round_up(p.channels, V::kLanes)), totals_(2 * width_) {
    sum_columns(p.batch, 2 * width_, totals_.data(), [&](int64_t row, float* sums) __attribute__((flatten)) {
      for_each_vector<V>(0, p.channels, [=, width = width_, first = row * p.channels](int64_t i, auto lanes) {
        const auto [a, b] = terms(first + i, i, lanes);
        add_to(sums + i, a);
        add_to(sums + width + i, b);
      });
    });
  }

  std::array<double, 2> operator[](int64_t column) const { return {totals_[column], totals_[width_ + column]}; }

 private:
  int64_t width_;
  Scratch<double> totals_;
};

// Calls `body(offset, column, lanes)` for each vector of a matrix.
template <class Body>
void over_matrix(const Norm& p, const Body& body) {
  for_each_set(p.batch, p.channels, [&](int64_t row) __attribute__((flatten)) {
    for_each_vector<V>(0, p.channels,
                       [=, first = row * p.channels](int64_t i, auto lanes) { body(first + i, i, lanes); });
  });
}

// Batch norm with the channels innermost, so that each has a lane.
void batch_norm_columns(const Norm& p, const float* bias, float eps, bool training, float* out, float* mean,
                        float* variance) {
  const float* x = p.input;
  if (training) {
    const auto terms = [=](int64_t at, int64_t c, auto lanes) {
      const V deviation = V::load(x + at, lanes) - V::load(mean + c, lanes);
      return std::array{deviation, deviation * deviation};
    };
    std::fill_n(mean, p.channels, 0.0f);
    const auto measure = [&] {
      const ColumnPairs sums(p, terms);
      bool accurate = true;
      for (int64_t c = 0; c < p.channels; ++c) {
        const Moments<float> moments(mean[c], sums[c], p.batch);
        mean[c] = moments.mean, variance[c] = moments.variance, accurate &= moments.accurate;
      }
      return accurate;
    };
    if (!measure()) measure();
  }
  const Scratch<float> scales(p.channels);
  for (int64_t c = 0; c < p.channels; ++c) scales[c] = at_or(p.weight, c, 1) * inverse_deviation(variance[c], eps);
  over_matrix(p, [=, scale = scales.data()](int64_t at, int64_t c, auto lanes) {
    const V centered = V::load(x + at, lanes) - V::load(mean + c, lanes);
    fma(centered, V::load(scale + c, lanes), load_or(bias, c, lanes, 0)).store(out + at, lanes);
  });
}

void batch_norm_columns_backward(const Norm& p, float eps, bool training, const float* mean, const float* variance,
                                 NormGradients g) {
  const float* x = p.input;
  const ColumnPairs sums(p, [=](int64_t at, int64_t c, auto lanes) {
    const V grad = V::load(g.grad + at, lanes);
    return std::array{grad, grad * (V::load(x + at, lanes) - V::load(mean + c, lanes))};
  });
  const Scratch<float> factors(3 * p.channels);
  float *scale = factors.data(), *slope = scale + p.channels, *offset = slope + p.channels;
  for (int64_t c = 0; c < p.channels; ++c) {
    const auto [sum, moment] = sums[c];
    const float weight = at_or(p.weight, c, 1), rstd = inverse_deviation(variance[c], eps);
    const Feedback<float> feedback =
        training ? Feedback<float>(sum * weight, moment * weight, rstd, p.batch) : Feedback<float>();
    g.grad_bias[c] = sum, g.grad_weight[c] = moment * rstd;
    scale[c] = weight * rstd, slope[c] = feedback.slope, offset[c] = feedback.offset;
  }
  if (!g.grad_input) return;
  over_matrix(p, [=](int64_t at, int64_t c, auto lanes) {
    const V centered = training ? V::load(x + at, lanes) - V::load(mean + c, lanes) : V(0);
    const V added = fma(centered, V::load(slope + c, lanes), V::load(offset + c, lanes));
    fma(V::load(g.grad + at, lanes), V::load(scale + c, lanes), added).store(g.grad_input + at, lanes);
  });
}

template <class T>
void layer_norm(const NormOf<T>& p, const T* bias, T eps, bool centered, T* out, T* mean, T* rstd) {
  using V = Vec<T>;
  const RunsOf<T> row{p.channels};
  for_each_set(p.batch, p.channels, [=, weight = p.weight](int64_t r) __attribute__((flatten)) {
    const T* x = p.input + r * row.length;
    const auto square = [=](int64_t i, auto lanes) { return V::load(x + i, lanes) * V::load(x + i, lanes); };
    const Moments<T> moments = centered ? moments_of(x, row) : Moments<T>(0, {0, row.sum(square)}, row.length);
    const T center = moments.mean, scale = inverse_deviation(moments.variance, eps);
    mean[r] = center, rstd[r] = scale;
    row.for_each([=, y = out + r * row.length](int64_t i, auto lanes) {
      const V normalized = (V::load(x + i, lanes) - center) * scale;
      fma(normalized, load_or(weight, i, lanes, 1), load_or(bias, i, lanes, 0)).store(y + i, lanes);
    });
  });
}

template <class T>
void layer_norm_backward(const NormOf<T>& p, bool centered, const T* mean, const T* rstd, const NormGradientsOf<T>& g) {
  using V = Vec<T>;
  const RunsOf<T> row{p.channels};
  const int64_t width = round_up(p.channels, V::kLanes);
  const Scratch<double> totals(2 * width);
  sum_columns<T>(p.batch, 2 * width, totals.data(),
                 [=, weight = p.weight](int64_t r, T* sums) __attribute__((flatten)) {
                   const T *x = p.input + r * row.length, *grad = g.grad + r * row.length;
                   const V center = mean[r], scale = rstd[r];
                   const auto [sum, moment] = row.template sums<2>([=](int64_t i, auto lanes) {
                     const V incoming = V::load(grad + i, lanes), spread = incoming * (V::load(x + i, lanes) - center);
                     fma(spread, scale, V::load(sums + i)).store(sums + i);
                     add_to(sums + width + i, incoming);
                     const V w = load_or(weight, i, lanes, 1);
                     return std::array{incoming * w, spread * w};
                   });
                   if (!g.grad_input) return;
                   const Feedback<T> feedback(centered ? sum : 0, moment, rstd[r], row.length);
                   row.for_each([=, dx = g.grad_input + r * row.length](int64_t i, auto lanes) {
                     const V added = fma(V::load(x + i, lanes) - center, feedback.slope, feedback.offset);
                     fma(V::load(grad + i, lanes) * load_or(weight, i, lanes, 1), scale, added).store(dx + i, lanes);
                   });
                 });
  std::copy_n(&totals[0], p.channels, g.grad_weight);
  std::copy_n(&totals[width], p.channels, g.grad_bias);
}

template <class T>
void group_norm(const NormOf<T>& p, const T* bias, T eps, int64_t groups, T* out, T* mean, T* rstd) {
  const int64_t members = p.channels / groups;
  const RunsOf<T> group{members * p.spatial};
  for_each_set(p.batch * groups, group.length, [&](int64_t set) {
    const Moments<T> moments = moments_of(p.input + set * group.length, group);
    const T scale = inverse_deviation(moments.variance, eps);
    mean[set] = moments.mean, rstd[set] = scale;
    for (int64_t c = set % groups * members, end = c + members, at = set * group.length; c < end;
         ++c, at += p.spatial) {
      scale_and_shift<T>(p.input + at, out + at, {p.spatial}, moments.mean, scale * at_or(p.weight, c, 1),
                         at_or(bias, c, 0));
    }
  });
}

template <class T>
void group_norm_backward(const NormOf<T>& p, int64_t groups, const T* mean, const T* rstd,
                         const NormGradientsOf<T>& g) {
  const int64_t members = p.channels / groups;
  const Scratch<std::array<double, 2>> plane_sums(p.batch * p.channels);
  for_each_set(p.batch * groups, members * p.spatial, [&](int64_t set) {
    const int64_t first_plane = set / groups * p.channels;
    const auto weight = [&](int64_t plane) { return at_or(p.weight, plane - first_plane, 1); };
    double group_sum = 0, group_moment = 0;
    for (int64_t plane = set * members; plane < (set + 1) * members; ++plane) {
      const int64_t at = plane * p.spatial;
      const auto [sum, moment] = gradient_sums<T>(g.grad + at, p.input + at, {p.spatial}, mean[set]);
      plane_sums[plane] = {sum, moment * rstd[set]};
      group_sum += sum * weight(plane), group_moment += moment * weight(plane);
    }
    const Feedback<T> feedback(group_sum, group_moment, rstd[set], members * p.spatial);
    for (int64_t plane = set * members; g.grad_input && plane < (set + 1) * members; ++plane) {
      const int64_t at = plane * p.spatial;
      input_gradient<T>(g.grad + at, p.input + at, g.grad_input + at, {p.spatial}, mean[set], rstd[set] * weight(plane),
                        feedback);
    }
  });
  for (int64_t c = 0; c < p.channels; ++c) {
    double sum = 0, moment = 0;
    for (int64_t plane = c; plane < p.batch * p.channels; plane += p.channels) {
      sum += plane_sums[plane][0], moment += plane_sums[plane][1];
    }
    g.grad_bias[c] = sum, g.grad_weight[c] = moment;
  }
}

}  // namespace

SampleNorms<float> float_norms() { return {layer_norm, layer_norm_backward, group_norm, group_norm_backward}; }
SampleNorms<double> double_norms() { return {layer_norm, layer_norm_backward, group_norm, group_norm_backward}; }

void batch_norm(const Norm& p, const float* bias, float eps, bool training, float* out, float* mean, float* variance) {
  if (p.spatial == 1) return batch_norm_columns(p, bias, eps, training, out, mean, variance);
  const Runs channel{p.spatial, p.batch, p.channels * p.spatial};
  for_each_set(p.channels, channel.size(), [&](int64_t c) {
    const float* x = p.input + c * p.spatial;
    if (training) {
      const Moments<float> moments = moments_of(x, channel);
      mean[c] = moments.mean, variance[c] = moments.variance;
    }
    const float scale = at_or(p.weight, c, 1) * inverse_deviation(variance[c], eps);
    scale_and_shift<float>(x, out + c * p.spatial, channel, mean[c], scale, at_or(bias, c, 0));
  });
}

void batch_norm_backward(const Norm& p, float eps, bool training, const float* mean, const float* variance,
                         const NormGradients& g) {
  if (p.spatial == 1) return batch_norm_columns_backward(p, eps, training, mean, variance, g);
  const Runs channel{p.spatial, p.batch, p.channels * p.spatial};
  for_each_set(p.channels, channel.size(), [&](int64_t c) {
    const int64_t at = c * p.spatial;
    const float weight = at_or(p.weight, c, 1), rstd = inverse_deviation(variance[c], eps);
    const auto [sum, moment] = gradient_sums<float>(g.grad + at, p.input + at, channel, mean[c]);
    g.grad_bias[c] = sum, g.grad_weight[c] = moment * rstd;
    if (!g.grad_input) return;
    if (!training) return scale_and_shift<float>(g.grad + at, g.grad_input + at, channel, 0, weight * rstd, 0);
    const Feedback<float> feedback(sum * weight, moment * weight, rstd, channel.size());
    input_gradient<float>(g.grad + at, p.input + at, g.grad_input + at, channel, mean[c], weight * rstd, feedback);
  });
}

}  // namespace rushlight::RUSHLIGHT_ISA
