#include "kernels/linalg/tiny_matrices.h"

#include <array>
#include <atomic>

#include "runtime/pool.h"
#include "simd/transpose.h"

namespace rushlight::RUSHLIGHT_ISA {
namespace {

// A matrix in each lane. `kSide` is the side where that is worth loops of its own, and otherwise 0.
template <class T, int kSide>
struct Bundle {
  using V = Vec<T>;
  static constexpr int kRoom = kSide ? kSide : kTinySide;

  const int given_side, lanes;
  V left[kRoom * kRoom], right[kRoom * kRoom];
  typename V::Mask is_odd = 0;

  int side() const { return kSide ? kSide : given_side; }

  Bundle(const T* matrices, int given_side, int lanes) : given_side(given_side), lanes(lanes) {
    const int area = side() * side();
    if (lanes < V::kLanes) std::fill_n(left, area, V(T(1)));
    transpose_copy(matrices, area, reinterpret_cast<T*>(left), V::kLanes, lanes, area);
  }

  // Makes `left` upper triangular, and does the same to the rows of `right` if `kHasRight`.
  template <bool kHasRight>
  RUSHLIGHT_INLINE void eliminate() {
    const int n = side();
    const auto along_rows = [&](int first, int second, int column, const auto& use) __attribute__((always_inline)) {
      _Pragma("GCC unroll 4") for (int j = column; j < n; ++j) use(left[first * n + j], left[second * n + j]);
      _Pragma("GCC unroll 4") for (int j = 0; kHasRight && j < n; ++j) use(right[first * n + j], right[second * n + j]);
    };
    for (int k = 0; k < n; ++k) {
      for (int row = k + 1; row < n; ++row) {
        const auto swaps = abs(left[row * n + k]) > abs(left[k * n + k]);
        is_odd ^= swaps;
        along_rows(k, row, k, [&](V& a, V& b) {
          const V old = a;
          a = select(swaps, b, old), b = select(swaps, old, b);
        });
      }
      const V pivot = left[k * n + k];
      for (int row = k + 1; row < n; ++row) {
        const V factor = select(pivot == T(0), left[row * n + k], left[row * n + k] / pivot);
        along_rows(k, row, k + 1, [&](V& a, V& b) { b -= factor * a; });
      }
    }
  }

  bool invert(T* out) {
    const int n = side();
    std::fill_n(right, n * n, V(T(0)));
    for (int i = 0; i < n; ++i) right[i * n + i] = T(1);
    eliminate<true>();
    typename V::Mask is_singular = 0;
    for (int row = n - 1; row >= 0; --row) {
      is_singular |= left[row * n + row] == T(0);
      _Pragma("GCC unroll 4") for (int j = 0; j < n; ++j) {
        V rest = right[row * n + j];
        for (int known = n - 1; known > row; --known) rest -= left[row * n + known] * right[known * n + j];
        right[row * n + j] = rest / left[row * n + row];
      }
    }
    transpose_copy(reinterpret_cast<const T*>(right), V::kLanes, out, n * n, n * n, lanes);
    return !any(is_singular & V::first_lanes(lanes));
  }

  // The product of the diagonal is in double precision, where it is slow to overflow.
  void determinants(T* out) {
    eliminate<false>();
    for (int lane = 0; lane < lanes; ++lane) {
      double product = is_odd[lane] | 1;
      for (int i = 0; i < side(); ++i) product *= left[i * side() + i][lane];
      out[lane] = product;
    }
  }
};

// Calls `body(bundle, first)` for each bundle, with the number of its first matrix.
template <class T, class Body>
void for_each_bundle(TinyMatrices matrices, const Body& body) {
  constexpr int kLanes = Vec<T>::kLanes;
  const int side = matrices.side;
  parallel_for(ceil_div(matrices.count, kLanes), 1 + 2048 / (side * side * side), [&](int64_t begin, int64_t end) {
    for (int64_t first = begin * kLanes; first < end * kLanes; first += kLanes) {
      const T* const data = static_cast<const T*>(matrices.data) + first * side * side;
      const int lanes = std::min<int64_t>(kLanes, matrices.count - first);
      side == 3   ? body(Bundle<T, 3>(data, side, lanes), first)
      : side == 4 ? body(Bundle<T, 4>(data, side, lanes), first)
                  : body(Bundle<T, 0>(data, side, lanes), first);
    }
  });
}

// A row of the result is a sum of rows of b, which wait in registers.
template <class T, int kDepth>
void multiply_rows(const TinyProducts<T>& products) {
  using V = Vec<T>;
  const Product<T> p = products.first;
  const int64_t count = products.count, a_step = products.a_step, b_step = products.b_step;
  const T* const end = p.c + count * p.m * p.n;
  for (int64_t index = 0; index < count; ++index) {
    const T *const a = p.a.data + index * a_step, *const b = p.b.data + index * b_step;
    // From the last columns to the first, since a store spills into the next row, which is yet to be written.
    for (int64_t column = (p.n - 1) / V::kLanes * V::kLanes; column >= 0; column -= V::kLanes) {
      const int lanes = std::min<int64_t>(V::kLanes, p.n - column);
      V rows[kDepth];
      RUSHLIGHT_UNROLL
      for (int k = 0; k < kDepth; ++k) {
        const T* const row = b + k * p.b.row_stride + column * p.b.column_stride;
        if (p.b.column_stride == 1) {
          rows[k] = V::load(row, lanes);
        } else {
          rows[k] = T(0);
          for (int j = 0; j < lanes; ++j)
            rows[k] = select(V::Mask::iota() == j, V(load_one(row + j * p.b.column_stride)), rows[k]);
        }
      }
      for (int64_t i = 0; i < p.m; ++i) {
        V sum = T(0);
        RUSHLIGHT_UNROLL
        for (int k = 0; k < kDepth; ++k)
          sum = fma(V(load_one(a + i * p.a.row_stride + k * p.a.column_stride)), rows[k], sum);
        T* const to = p.c + (index * p.m + i) * p.n + column;
        end - to >= V::kLanes ? sum.store(to) : sum.store(to, lanes);
      }
    }
  }
}

template <class T>
void multiply(const TinyProducts<T>& products) {
  constexpr auto kLoops = []<int... I>(std::integer_sequence<int, I...>) {
    return std::array{multiply_rows<T, I + 1>...};
  }(std::make_integer_sequence<int, kTinySide>());
  kLoops[products.first.k - 1](products);
}

}  // namespace

bool invert_tiny(TinyMatrices matrices, void* out) {
  std::atomic<bool> is_regular = true;
  with_real_type(matrices.element, [&]<class T>(T) {
    for_each_bundle<T>(matrices, [&](auto&& bundle, int64_t first) {
      if (!bundle.invert(static_cast<T*>(out) + first * matrices.side * matrices.side)) is_regular = false;
    });
  });
  return is_regular;
}

void tiny_determinants(TinyMatrices matrices, void* out) {
  with_real_type(matrices.element, [&]<class T>(T) {
    for_each_bundle<T>(matrices,
                       [&](auto&& bundle, int64_t first) { bundle.determinants(static_cast<T*>(out) + first); });
  });
}

void multiply_tiny(const TinyProducts<float>& products) { multiply(products); }
void multiply_tiny_double(const TinyProducts<double>& products) { multiply(products); }

}  // namespace rushlight::RUSHLIGHT_ISA
