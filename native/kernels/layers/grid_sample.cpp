// Each point has a lane.
#include "kernels/layers/grid_sample.h"

#include "runtime/pool.h"
#include "simd/rounding.h"

namespace rushlight::RUSHLIGHT_ISA {
namespace {

// The two pixels around each point in one dimension.
template <class T>
struct Axis {
  using V = Vec<T>;

  V before, fraction;
  V slope;  // Of the position in pixels, by the coordinate
  typename V::Mask inside[2];

  RUSHLIGHT_INLINE Axis(V coordinate, T size, const GridSampling<T>& s) {
    const T margin = s.align_corners ? 0 : T(0.5), span = s.align_corners ? size - 1 : size;
    V position = (coordinate + 1) * (span / 2) - margin;
    slope = span / 2;
    if (s.outside == Outside::kReflection && span > 0) {
      const V shifted = position + margin, phase = abs(shifted) - floor(abs(shifted) / (2 * span)) * (2 * span);
      position = select(phase < span, phase, 2 * span - phase) - margin;
      slope = times_sign(select(phase < span, slope, -slope), shifted);
    }
    if (s.outside != Outside::kZeros) {
      slope = select((position > 0) & (position < size - 1), slope, 0);
      position = min(max(position, V(0)), V(size - 1));
    }
    before = floor(position), fraction = position - before;
    inside[0] = (before >= 0) & (before < size), inside[1] = (before >= -1) & (before < size - 1);
  }
};

// Corner 2 * i + j is i pixels down and j across.
template <class T>
struct Corners {
  using V = Vec<T>;

  Axis<T> x, y;
  typename V::Mask inside[4];
  V weights[4];
  int32_t offsets[4][V::kLanes];  // Zero where a corner is outside

  RUSHLIGHT_INLINE Corners(const GridSampling<T>& s, V first, V second)
      : x(shuffle(first, second, [](int i) { return 2 * i; }), s.width, s),
        y(shuffle(first, second, [](int i) { return 2 * i + 1; }), s.height, s) {
    RUSHLIGHT_UNROLL
    for (int corner = 0; corner < 4; ++corner) {
      const int down = corner / 2, across = corner % 2;
      inside[corner] = y.inside[down] & x.inside[across];
      weights[corner] = (down ? y.fraction : 1 - y.fraction) * (across ? x.fraction : 1 - x.fraction);
      const V offset = (y.before + T(down)) * T(s.width) + (x.before + T(across));
      const V kept = select(inside[corner], offset, 0);
      for (int lane = 0; lane < V::kLanes; ++lane) offsets[corner][lane] = kept[lane];
    }
  }

  RUSHLIGHT_INLINE static Corners at(const GridSampling<T>& s, int64_t point, int lanes) {
    const T* pairs = s.grid + 2 * point;
    const int in_first = std::min(2 * lanes, V::kLanes);
    return {s, V::load(pairs, in_first), V::load(pairs + in_first, 2 * lanes - in_first)};
  }

  RUSHLIGHT_INLINE V pixels(const T* plane, int corner) const {
    typename V::Native gathered;
    RUSHLIGHT_UNROLL
    for (int lane = 0; lane < V::kLanes; ++lane) gathered[lane] = plane[offsets[corner][lane]];
    return select(inside[corner], V(gathered), 0);
  }
};

template <class T>
void grid_sample(const GridSampling<T>& s, T* out) {
  using V = Vec<T>;
  const int64_t vectors = ceil_div(s.points, V::kLanes), grain = ceil_div(kStreamingGrain / 64, s.channels + 2);
  parallel_for(s.batch * vectors, grain, [=](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const int64_t image = i / vectors, point = i % vectors * V::kLanes;
      const int lanes = std::min<int64_t>(V::kLanes, s.points - point);
      const auto corners = Corners<T>::at(s, image * s.points + point, lanes);
      for (int64_t plane = image * s.channels; plane < (image + 1) * s.channels; ++plane) {
        V sum = 0;
        RUSHLIGHT_UNROLL
        for (int k = 0; k < 4; ++k)
          sum = fma(corners.weights[k], corners.pixels(s.images + plane * s.height * s.width, k), sum);
        sum.store(out + plane * s.points + point, lanes);
      }
    }
  });
}

template <class T>
void grid_sample_backward(const GridSampling<T>& s, const T* grad, T* by_images, T* by_grid) {
  using V = Vec<T>;
  const int64_t area = s.height * s.width;
  // Any two points of an image may share a pixel, so only whole images go to other threads.
  parallel_for(s.batch, ceil_div(kStreamingGrain / 8, s.points * (s.channels + 2)), [=](int64_t begin, int64_t end) {
    Progress progress;
    for (int64_t image = begin; image < end; ++image) {
      if (by_images) std::fill_n(by_images + image * s.channels * area, s.channels * area, 0);
      for (int64_t point = 0; point < s.points; point += V::kLanes) {
        progress.add(V::kLanes * (s.channels + 2));
        const int lanes = std::min<int64_t>(V::kLanes, s.points - point);
        const auto corners = Corners<T>::at(s, image * s.points + point, lanes);
        V by_weights[4] = {0, 0, 0, 0};
        for (int64_t plane = image * s.channels; plane < (image + 1) * s.channels; ++plane) {
          const V seed = V::load(grad + plane * s.points + point, lanes);
          RUSHLIGHT_UNROLL
          for (int k = 0; k < 4; ++k) {
            by_weights[k] = fma(seed, corners.pixels(s.images + plane * area, k), by_weights[k]);
            if (!by_images) continue;
            const V shares = select(corners.inside[k], seed * corners.weights[k], 0);
            for (int lane = 0; lane < lanes; ++lane) by_images[plane * area + corners.offsets[k][lane]] += shares[lane];
          }
        }
        const auto [x, y] = std::pair(corners.x, corners.y);
        const V by_x = x.slope * lerp(by_weights[1] - by_weights[0], by_weights[3] - by_weights[2], y.fraction);
        const V by_y = y.slope * lerp(by_weights[2] - by_weights[0], by_weights[3] - by_weights[1], x.fraction);
        T* pairs = by_grid + 2 * (image * s.points + point);
        for (int lane = 0; lane < lanes; ++lane) pairs[2 * lane] = by_x[lane], pairs[2 * lane + 1] = by_y[lane];
      }
    }
  });
}

}  // namespace

SamplingKernels<float> float_sampling() { return {grid_sample, grid_sample_backward}; }
SamplingKernels<double> double_sampling() { return {grid_sample, grid_sample_backward}; }

}  // namespace rushlight::RUSHLIGHT_ISA
