// Each point has a lane.
#include "kernels/layers/grid_sample.h"

#include "runtime/pool.h"
#include "simd/math.h"

namespace rushlight::RUSHLIGHT_ISA {
namespace {

using V = Floats;
using Mask = V::Mask;

RUSHLIGHT_INLINE V floor_of(V x) {
  const auto fractional = abs(x) < 0x1p23f;
  const V whole = convert<float>(convert<int32_t>(select(fractional, x, 0.0f)));
  return select(fractional, whole - select(whole > x, 1.0f, V(0.0f)), x);
}

// The two pixels around each point in one dimension.
struct Axis {
  V before, fraction;
  V slope;  // Of the position in pixels, by the coordinate
  Mask inside[2];

  RUSHLIGHT_INLINE Axis(V coordinate, float size, const GridSampling& s) {
    const float margin = s.align_corners ? 0 : 0.5f, span = s.align_corners ? size - 1 : size;
    V position = (coordinate + 1.0f) * (span / 2) - margin;
    slope = span / 2;
    if (s.outside == Outside::kReflection && span > 0) {
      const V shifted = position + margin, phase = abs(shifted) - floor_of(abs(shifted) / (2 * span)) * (2 * span);
      position = select(phase < span, phase, 2 * span - phase) - margin;
      slope = times_sign(select(phase < span, slope, -slope), shifted);
    }
    if (s.outside != Outside::kZeros) {
      slope = select((position > 0.0f) & (position < size - 1), slope, 0.0f);
      position = min(max(position, V(0.0f)), V(size - 1));
    }
    before = floor_of(position), fraction = position - before;
    inside[0] = (before >= 0.0f) & (before < size), inside[1] = (before >= -1.0f) & (before < size - 1);
  }
};

// Corner 2 * i + j is i pixels down and j across.
struct Corners {
  Axis x, y;
  Mask inside[4];
  V weights[4];
  int32_t offsets[4][V::kLanes];  // Zero where a corner is outside

  RUSHLIGHT_INLINE Corners(const GridSampling& s, V first, V second)
      : x(shuffle(first, second, [](int i) { return 2 * i; }), s.width, s),
        y(shuffle(first, second, [](int i) { return 2 * i + 1; }), s.height, s) {
    RUSHLIGHT_UNROLL
    for (int corner = 0; corner < 4; ++corner) {
      const int down = corner / 2, across = corner % 2;
      inside[corner] = y.inside[down] & x.inside[across];
      weights[corner] = (down ? y.fraction : 1.0f - y.fraction) * (across ? x.fraction : 1.0f - x.fraction);
      const V offset = (y.before + float(down)) * float(s.width) + (x.before + float(across));
      convert<int32_t>(select(inside[corner], offset, 0.0f)).store(offsets[corner]);
    }
  }

  RUSHLIGHT_INLINE static Corners at(const GridSampling& s, int64_t point, int lanes) {
    const float* pairs = s.grid + 2 * point;
    const int in_first = std::min(2 * lanes, V::kLanes);
    return {s, V::load(pairs, in_first), V::load(pairs + in_first, 2 * lanes - in_first)};
  }

  RUSHLIGHT_INLINE V pixels(const float* plane, int corner) const {
    V::Native gathered;
    RUSHLIGHT_UNROLL
    for (int lane = 0; lane < V::kLanes; ++lane) gathered[lane] = plane[offsets[corner][lane]];
    return select(inside[corner], V(gathered), 0.0f);
  }
};

}  // namespace

void grid_sample(const GridSampling& s, float* out) {
  const int64_t vectors = ceil_div(s.points, V::kLanes), grain = ceil_div(kStreamingGrain / 64, s.channels + 2);
  parallel_for(s.batch * vectors, grain, [=](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const int64_t image = i / vectors, point = i % vectors * V::kLanes;
      const int lanes = std::min<int64_t>(V::kLanes, s.points - point);
      const auto corners = Corners::at(s, image * s.points + point, lanes);
      for (int64_t plane = image * s.channels; plane < (image + 1) * s.channels; ++plane) {
        V sum = 0.0f;
        RUSHLIGHT_UNROLL
        for (int k = 0; k < 4; ++k)
          sum = fma(corners.weights[k], corners.pixels(s.images + plane * s.height * s.width, k), sum);
        sum.store(out + plane * s.points + point, lanes);
      }
    }
  });
}

void grid_sample_backward(const GridSampling& s, const float* grad, float* by_images, float* by_grid) {
  const int64_t area = s.height * s.width;
  // Any two points of an image may share a pixel, so only whole images go to other threads.
  parallel_for(s.batch, ceil_div(kStreamingGrain / 8, s.points * (s.channels + 2)), [=](int64_t begin, int64_t end) {
    Progress progress;
    for (int64_t image = begin; image < end; ++image) {
      if (by_images) std::fill_n(by_images + image * s.channels * area, s.channels * area, 0.0f);
      for (int64_t point = 0; point < s.points; point += V::kLanes) {
        progress.add(V::kLanes * (s.channels + 2));
        const int lanes = std::min<int64_t>(V::kLanes, s.points - point);
        const auto corners = Corners::at(s, image * s.points + point, lanes);
        V by_weights[4] = {0.0f, 0.0f, 0.0f, 0.0f};
        for (int64_t plane = image * s.channels; plane < (image + 1) * s.channels; ++plane) {
          const V seed = V::load(grad + plane * s.points + point, lanes);
          RUSHLIGHT_UNROLL
          for (int k = 0; k < 4; ++k) {
            by_weights[k] = fma(seed, corners.pixels(s.images + plane * area, k), by_weights[k]);
            if (!by_images) continue;
            const V shares = select(corners.inside[k], seed * corners.weights[k], 0.0f);
            for (int lane = 0; lane < lanes; ++lane) by_images[plane * area + corners.offsets[k][lane]] += shares[lane];
          }
        }
        const auto [x, y] = std::pair(corners.x, corners.y);
        const V by_x = x.slope * lerp(by_weights[1] - by_weights[0], by_weights[3] - by_weights[2], y.fraction);
        const V by_y = y.slope * lerp(by_weights[2] - by_weights[0], by_weights[3] - by_weights[1], x.fraction);
        float* pairs = by_grid + 2 * (image * s.points + point);
        for (int lane = 0; lane < lanes; ++lane) pairs[2 * lane] = by_x[lane], pairs[2 * lane + 1] = by_y[lane];
      }
    }
  });
}

}  // namespace rushlight::RUSHLIGHT_ISA
