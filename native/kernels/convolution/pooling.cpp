// Each lane of a vector works on its own plane. Planes are transposed into that form a band at a time, and then every
// shape of window is a plain scalar loop that happens to run on many planes at once.
#include "kernels/convolution/pooling.h"

#include <atomic>
#include <limits>
#include <vector>

#include "runtime/buffers.h"
#include "runtime/pool.h"
#include "simd/transpose.h"

namespace rushlight::RUSHLIGHT_ISA {
namespace {

template <class T>
constexpr int kLanes = Vec<T>::kLanes;

// A range of outputs along the outermost axis, with the part of a plane that they read.
struct Band {
  int64_t begin[3], end[3];
  int64_t first_input, inputs, first_output, outputs;
};

struct Bands {
  std::vector<Band> list;
  int64_t most_inputs = 0, most_outputs = 0;

  explicit Bands(const Pooling& p) {
    const auto is_trivial = [&](int d) { return p.axes[d].input == 1 && p.axes[d].output == 1; };
    const int axis = !is_trivial(0) ? 0 : !is_trivial(1) ? 1 : 2;
    const PoolingAxis& cut = p.axes[axis];
    const int64_t input_slice = p.input_plane() / cut.input, output_slice = p.output_plane() / cut.output;
    // Small enough for the first-level cache, unless neighbouring bands would then overlap too much.
    const Window& middle = cut.windows[cut.output / 2];
    const int64_t room = std::max(20480 / kVectorBytes / input_slice, 4 * (middle.stop - middle.start));
    const int64_t length = ceil_div(cut.output, ceil_div(cut.input, std::max<int64_t>(room, 1)));
    for (int64_t begin = 0; begin < cut.output; begin += length) {
      Band band{{0, 0, 0}, {p.axes[0].output, p.axes[1].output, p.axes[2].output}};
      band.begin[axis] = begin, band.end[axis] = std::min(begin + length, cut.output);
      int64_t start = cut.input, stop = 0;
      for (int64_t i = begin; i < band.end[axis]; ++i) {
        start = std::min(start, cut.windows[i].start), stop = std::max(stop, cut.windows[i].stop);
      }
      band.first_input = start * input_slice, band.inputs = (stop - start) * input_slice;
      band.first_output = begin * output_slice, band.outputs = (band.end[axis] - begin) * output_slice;
      most_inputs = std::max(most_inputs, band.inputs), most_outputs = std::max(most_outputs, band.outputs);
      list.push_back(band);
    }
  }
};

// One output's window.
struct Box {
  Window d, h, w;
  int64_t d_step, h_step, w_step, height, width;

  double divisor() const { return double(d.count) * h.count * w.count; }
  int64_t volume() const { return (d.stop - d.start) * (h.stop - h.start) * (w.stop - w.start); }
  int64_t first() const { return (d.start * height + h.start) * width + w.start; }

  template <class Visit>
  RUSHLIGHT_INLINE void for_each_input(const Visit& visit) const {
    for (int64_t i = d.start; i < d.stop; i += d_step) {
      for (int64_t j = h.start; j < h.stop; j += h_step) {
        const int64_t row = (i * height + j) * width;
        for (int64_t position = row + w.start; position < row + w.stop; position += w_step) visit(position);
      }
    }
  }
};

// Calls `visit(output within the band, box)`.
template <class Visit>
RUSHLIGHT_INLINE void for_each_output(const Pooling& p, const Band& band, const Visit& visit) {
  Box box{{}, {}, {}, p.axes[0].step, p.axes[1].step, p.axes[2].step, p.axes[1].input, p.axes[2].input};
  int64_t output = 0;
  Progress progress;
  for (int64_t d = band.begin[0]; d < band.end[0]; ++d) {
    box.d = p.axes[0].windows[d];
    for (int64_t h = band.begin[1]; h < band.end[1]; ++h) {
      box.h = p.axes[1].windows[h];
      for (int64_t w = band.begin[2]; w < band.end[2]; ++w) {
        box.w = p.axes[2].windows[w];
        visit(output++, box);
        progress.add(box.volume());
      }
    }
  }
}

// Makes one vector of each position in up to kLanes<T> planes. Unused lanes are zero.
template <class T>
void interleave_planes(const T* planes, int64_t plane, int64_t count, int64_t positions, Vec<T>* vectors) {
  if (count < kLanes<T>) std::fill_n(vectors, positions, Vec<T>(T(0)));
  transpose_copy(planes, plane, reinterpret_cast<T*>(vectors), kLanes<T>, count, positions);
}

template <class T>
void separate_planes(const Vec<T>* vectors, int64_t positions, T* planes, int64_t plane, int64_t count) {
  transpose_copy(reinterpret_cast<const T*>(vectors), kLanes<T>, planes, plane, positions, count);
}

// The values are not negative, so a zero beside each makes it a little-endian 64-bit integer.
template <class Lanes>
RUSHLIGHT_INLINE void store_widened(Vec<int32_t> values, int64_t* to, Lanes lanes) {
  constexpr int kHalf = kLanes<int64_t>;
  static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);
  const auto low = bit_cast<int64_t>(interleave<1, 2 * kHalf, false>(values, Vec<int32_t>(0)));
  const auto high = bit_cast<int64_t>(interleave<1, 2 * kHalf, true>(values, Vec<int32_t>(0)));
  if constexpr (std::is_same_v<Lanes, AllLanes>) {
    low.store(to), high.store(to + kHalf);
  } else {
    low.store(to, std::min(lanes, kHalf)), high.store(to + kHalf, std::max(lanes - kHalf, 0));
  }
}

template <class Lanes>
RUSHLIGHT_INLINE void store_widened(Vec<int64_t> values, int64_t* to, Lanes lanes) {
  values.store(to, lanes);
}

// Calls `reduce(band, inputs, results, spare, first plane, planes)` for every band of every group of planes.
// `inputs` is indexed by position in the plane, and `spare` is as long as two bands of results.
template <class T, class Reduce>
void pool(const Pooling& p, const T* input, T* output, const Reduce& reduce) {
  const Bands bands(p);
  const int64_t count = bands.list.size(), grain = kStreamingGrain / kLanes<T> / (bands.most_inputs + 1) + 1;
  parallel_for(ceil_div(p.planes, kLanes<T>) * count, grain, [&](int64_t begin, int64_t end) {
    Scratch<Vec<T>> inputs(bands.most_inputs), results(3 * bands.most_outputs);
    for (int64_t unit = begin; unit < end; ++unit) {
      const Band& band = bands.list[unit % count];
      const int64_t first = unit / count * kLanes<T>, planes = std::min<int64_t>(kLanes<T>, p.planes - first);
      const T* source = input + first * p.input_plane() + band.first_input;
      interleave_planes(source, p.input_plane(), planes, band.inputs, inputs.data());
      reduce(band, inputs.data() - band.first_input, results.data(), results.data() + band.outputs, first, planes);
      T* target = output + first * p.output_plane() + band.first_output;
      separate_planes(results.data(), band.outputs, target, p.output_plane(), planes);
    }
  });
}

template <class T>
void max_pool(const Pooling& p, const T* input, T* output, int64_t* indices) {
  using Indices = typename Vec<T>::Mask;
  using Index = typename Indices::Scalar;
  const int64_t last_position = p.input_plane() - 1;
  const auto reduce = [&](const Band& band, const Vec<T>* inputs, Vec<T>* results, Vec<T>* spare, int64_t first,
                          int64_t planes) {
    for_each_output(p, band, [&](int64_t index, const Box& box) {
      Vec<T> best = -std::numeric_limits<T>::infinity();
      // A dilated window may miss the input altogether.
      Indices where = Index(std::min(box.first(), last_position));
      box.for_each_input([&](int64_t position) {
        const Vec<T> value = inputs[position];
        const Indices wins = (value > best) | (value != value);
        best = select(wins, value, best);
        where = select(wins, Indices(Index(position)), where);
      });
      results[index] = best, spare[index] = bit_cast<T>(where);
    });
    if (!indices) return;
    T* by_plane = reinterpret_cast<T*>(spare + band.outputs);
    separate_planes(spare, band.outputs, by_plane, band.outputs, planes);
    for (int64_t i = 0; i < planes; ++i, by_plane += band.outputs) {
      int64_t* target = indices + (first + i) * p.output_plane() + band.first_output;
      for_each_vector<Vec<T>>(0, band.outputs, [&](int64_t j, auto lanes) {
        store_widened(bit_cast<Index>(Vec<T>::load(by_plane + j, lanes)), target + j, lanes);
      });
    }
  };
  pool(p, input, output, reduce);
}

template <class T>
void mean_pool(const Pooling& p, const T* input, T* output) {
  pool(p, input, output, [&](const Band& band, const Vec<T>* inputs, Vec<T>* results, Vec<T>*, int64_t, int64_t) {
    for_each_output(p, band, [&](int64_t index, const Box& box) {
      Vec<T> sum = T(0);
      box.for_each_input([&](int64_t position) { sum += inputs[position]; });
      results[index] = sum / T(box.divisor());
    });
  });
}

template <class T>
void mean_pool_gradient(const Pooling& p, const T* grad, T* input) {
  const Bands bands(p);
  const int64_t plane = p.input_plane();
  parallel_for(ceil_div(p.planes, kLanes<T>), kStreamingGrain / kLanes<T> / plane + 1, [&](int64_t begin, int64_t end) {
    Scratch<Vec<T>> grads(bands.most_outputs), sums(bands.most_inputs);
    for (int64_t first = begin * kLanes<T>; first < std::min(end * kLanes<T>, p.planes); first += kLanes<T>) {
      const int64_t planes = std::min<int64_t>(kLanes<T>, p.planes - first);
      T* target = input + first * plane;
      const bool covers_plane = bands.list.size() == 1 && bands.most_inputs == plane;
      if (!covers_plane) std::memset(target, 0, planes * plane * sizeof(T));
      for (const Band& band : bands.list) {
        allow_interrupt(band.inputs * kLanes<T>);
        const T* source = grad + first * p.output_plane() + band.first_output;
        interleave_planes(source, p.output_plane(), planes, band.outputs, grads.data());
        // Bands may overlap, so each starts from what the others have left.
        if (covers_plane) {
          std::fill_n(sums.data(), plane, Vec<T>(T(0)));
        } else {
          interleave_planes(target + band.first_input, plane, planes, band.inputs, sums.data());
        }
        Vec<T>* by_position = sums.data() - band.first_input;
        for_each_output(p, band, [&](int64_t index, const Box& box) {
          const Vec<T> share = grads[index] / T(box.divisor());
          box.for_each_input([&](int64_t position) { by_position[position] += share; });
        });
        separate_planes(sums.data(), band.inputs, target + band.first_input, plane, planes);
      }
    }
  });
}

template <class T>
bool max_pool_gradient(int64_t planes, int64_t count, int64_t size, const T* grad, const int64_t* indices, T* input) {
  std::atomic<bool> valid = true;
  const int64_t batch = 4096 / (size + 1) + 1;  // Planes that are cleared together and still in the cache.
  parallel_for(planes, kStreamingGrain / (size + count + 1) + 1, [&, count, size](int64_t begin, int64_t end) {
    for (int64_t plane = begin, cleared = begin; plane < end; ++plane) {
      T* target = input + plane * size;
      if (plane == cleared) {
        cleared = std::min(end, plane + batch);
        std::memset(target, 0, (cleared - plane) * size * sizeof(T));
      }
      const T* values = grad + plane * count;
      const int64_t* places = indices + plane * count;
      for (int64_t i = 0; i < count; ++i) {
        const uint64_t place = places[i];
        if (place >= uint64_t(size)) return valid.store(false);
        target[place] += values[i];
      }
    }
  });
  return valid;
}

template <class T>
constexpr PoolingKernels<T> kKernels{max_pool<T>, max_pool_gradient<T>, mean_pool<T>, mean_pool_gradient<T>};

}  // namespace

PoolingKernels<float> float_pooling() { return kKernels<float>; }
PoolingKernels<double> double_pooling() { return kKernels<double>; }

}  // namespace rushlight::RUSHLIGHT_ISA
