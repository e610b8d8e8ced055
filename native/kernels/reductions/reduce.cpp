// A sum is built in three levels: a few vectors in registers, a few such partial sums in the input's type, and the
// total in double. So its error does not grow with its length, and nearly all of the work runs at full width.
#include "kernels/reductions/reduce.h"

#include "runtime/buffers.h"
#include "simd/math.h"

namespace rushlight::RUSHLIGHT_ISA {
namespace {

constexpr int64_t kBlock = 512;  // Elements of the innermost dimension that are taken at a time.
constexpr int kPartials = 16;    // Partial sums that are added together before they join the total.

struct Reader {
  CastRow widen;  // Null unless the input is of a half type.
};

struct Sum : Reader {
  static constexpr double kIdentity = 0;
  template <class V>
  RUSHLIGHT_INLINE V operator()(V a, V b) const {
    return a + b;
  }
};

template <bool Largest>
struct Extreme : Reader {
  static constexpr double kIdentity = Largest ? -kInfinity<double> : kInfinity<double>;
  template <class T>
  RUSHLIGHT_INLINE Vec<T> operator()(Vec<T> a, Vec<T> b) const {
    return Largest ? maximum(a, b) : minimum(a, b);
  }
  RUSHLIGHT_INLINE double operator()(double a, double b) const { return a != a || (Largest ? a > b : a < b) ? a : b; }
};

// `count` items that are `stride` bytes apart, as a contiguous run: in `buffer`, unless they are one already.
template <class T>
RUSHLIGHT_INLINE const T* as_run(Reader reader, const char* first, int64_t stride, int64_t count, T* buffer) {
  if (reader.widen) return reader.widen(reinterpret_cast<char*>(buffer), sizeof(T), first, stride, count), buffer;
  if (stride == sizeof(T)) return reinterpret_cast<const T*>(first);
  for (int64_t i = 0; i < count; ++i) buffer[i] = *reinterpret_cast<const T*>(first + i * stride);
  return buffer;
}

// Every dimension of a loop but its innermost.
struct OuterDims {
  Loop<2> kept, reduced;

  explicit OuterDims(const Loop<2>& loop) {
    for (int d = 1; d < loop.ndim; ++d) {
      Loop<2>& group = loop.dims[d].stride[0] ? kept : reduced;
      if (loop.dims[d].size > 1) group.dims[group.ndim++] = loop.dims[d];
    }
  }
};

// The innermost dimension is reduced: one result at a time.
template <class T, class Op>
void reduce_along_rows(const Loop<2>& loop, Op op) {
  using V = Vec<T>;
  constexpr int kLanes = V::kLanes;
  const OuterDims outer(loop);
  const int64_t length = loop.dims[0].size, stride = loop.dims[0].stride[1];
  const V identity = T(Op::kIdentity);
  T buffer[kBlock];
  Progress progress;
  Cursor<2> result(outer.kept), row(outer.reduced);
  do {
    double total = Op::kIdentity;
    V partial = identity;
    int pending = 0;
    do {
      for (int64_t start = 0; start < length; start += kBlock) {
        const int64_t count = std::min(kBlock, length - start);
        progress.add(count);
        const T* run =
            as_run(op, loop.data[1] + result.offset[1] + row.offset[1] + start * stride, stride, count, buffer);
        V a = identity, b = identity, c = identity, d = identity;
        int64_t i = 0;
        for (; i + 4 * kLanes <= count; i += 4 * kLanes) {
          a = op(a, V::load(run + i));
          b = op(b, V::load(run + i + kLanes));
          c = op(c, V::load(run + i + 2 * kLanes));
          d = op(d, V::load(run + i + 3 * kLanes));
        }
        for_each_vector<V>(i, count, [&](int64_t j, auto lanes) { a = op(a, V::load(run + j, lanes, Op::kIdentity)); });
        if (pending++ == kPartials) {
          total = op(total, double{reduce(partial, op)});
          partial = identity;
          pending = 1;
        }
        partial = op(partial, op(op(a, b), op(c, d)));
      }
    } while (row.advance());
    *reinterpret_cast<T*>(loop.data[0] + result.offset[0]) = op(total, double{reduce(partial, op)});
  } while (result.advance());
}

// The innermost dimension is kept: a block of neighbouring results at a time.
template <class T, class Op>
void reduce_across_rows(const Loop<2>& loop, Op op) {
  using V = Vec<T>;
  constexpr int kRows = 8;
  const OuterDims outer(loop);
  const int64_t length = loop.dims[0].size, out_stride = loop.dims[0].stride[0], stride = loop.dims[0].stride[1];
  const int64_t height = outer.reduced.size();
  const V identity = T(Op::kIdentity);
  T buffers[kRows][kBlock], partial[kBlock];
  double total[kBlock];
  Progress progress;
  Cursor<2> result(outer.kept), row(outer.reduced);
  do {
    for (int64_t start = 0; start < length; start += kBlock) {
      const int64_t count = std::min(kBlock, length - start);
      const char* top = loop.data[1] + result.offset[1] + start * stride;
      for (int64_t done = 0; done < height; done += kRows, progress.add(kRows * count)) {
        const int rows = std::min<int64_t>(kRows, height - done);
        const bool fresh = done % (kRows * kPartials) == 0;
        if (fresh && done > 0) {
          const bool first = done == kRows * kPartials;
          for (int64_t i = 0; i < count; ++i) total[i] = first ? partial[i] : op(total[i], double{partial[i]});
        }
        const T* runs[kRows] = {};
        for (int r = 0; r < rows; ++r, row.advance())
          runs[r] = as_run(op, top + row.offset[1], stride, count, buffers[r]);
        for_each_vector<V>(0, count, [&](int64_t i, auto lanes) {
          V value = V::load(runs[0] + i, lanes);
          RUSHLIGHT_UNROLL
          for (int r = 1; r < kRows; ++r) {
            if (r < rows) value = op(value, V::load(runs[r] + i, lanes));
          }
          op(fresh ? identity : V::load(partial + i), value).store(partial + i);
        });
      }
      char* out = loop.data[0] + result.offset[0] + start * out_stride;
      if (height > kRows * kPartials) {
        for (int64_t i = 0; i < count; ++i) partial[i] = op(total[i], double{partial[i]});
      }
      if (out_stride == sizeof(T)) {
        std::memcpy(out, partial, count * sizeof(T));
      } else {
        for (int64_t i = 0; i < count; ++i) *reinterpret_cast<T*>(out + i * out_stride) = partial[i];
      }
    }
  } while (result.advance());
}

template <class T, class Op>
void reduce_serially(const Loop<2>& loop, Op op) {
  loop.dims[0].stride[0] == 0 ? reduce_along_rows<T>(loop, op) : reduce_across_rows<T>(loop, op);
}

// The outermost dimension that shares out evenly, or else the longest. A reduced one needs a result for each piece.
int dim_to_split(const Loop<2>& loop, int64_t pieces, int64_t results) {
  int longest = 0;
  for (int d = loop.ndim - 1; d >= 0; --d) {
    const int64_t size = loop.dims[d].size;
    const bool affordable = loop.dims[d].stride[0] != 0 || 16 * pieces * results <= loop.size();
    if (affordable && (size % pieces == 0 || size >= 8 * pieces)) return d;
    if (size > loop.dims[longest].size) longest = d;
  }
  return longest;
}

template <class T, class Op>
void reduce_in_parallel(const Loop<2>& loop, Op op) {
  int64_t pieces = piece_count(loop.size(), 2 * kStreamingGrain), results = 1;
  if (pieces == 1) return reduce_serially<T>(loop, op);
  for (int d = 0; d < loop.ndim; ++d) results *= loop.dims[d].stride[0] ? loop.dims[d].size : 1;
  const int split = dim_to_split(loop, pieces, results);
  const auto dim = loop.dims[split];
  pieces = std::min(pieces, dim.size);
  const bool shared = dim.stride[0] == 0;
  const Scratch<T> partials(shared ? pieces * results : 0);
  parallel_tasks(pieces, [&](int64_t piece) {
    const int64_t begin = dim.size * piece / pieces, end = dim.size * (piece + 1) / pieces;
    Loop<2> part = loop;
    part.dims[split].size = end - begin;
    part.data[0] = shared ? reinterpret_cast<char*>(&partials[piece * results]) : loop.data[0] + begin * dim.stride[0];
    part.data[1] += begin * dim.stride[1];
    reduce_serially<T>(part, op);
  });
  for (int64_t i = 0; shared && i < results; ++i) {
    double total = partials[i];
    for (int64_t piece = 1; piece < pieces; ++piece) total = op(total, double{partials[piece * results + i]});
    reinterpret_cast<T*>(loop.data[0])[i] = total;
  }
}

}  // namespace

void reduce_widened(Reduction reduction, int64_t item_size, Loop<2>& loop, CastRow widen) {
  loop.simplify(1);
  const auto run = [&](auto op) {
    item_size == sizeof(float) ? reduce_in_parallel<float>(loop, op) : reduce_in_parallel<double>(loop, op);
  };
  switch (reduction) {
    case Reduction::kSum:
      return run(Sum{widen});
    case Reduction::kMax:
      return run(Extreme<true>{widen});
    case Reduction::kMin:
      return run(Extreme<false>{widen});
  }
}

void reduce_strided(Reduction reduction, int64_t item_size, Loop<2>& loop) {
  reduce_widened(reduction, item_size, loop, nullptr);
}

}  // namespace rushlight::RUSHLIGHT_ISA
