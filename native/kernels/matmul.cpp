#include "kernels/matmul.h"

#include "runtime/buffers.h"
#include "runtime/pool.h"
#include "simd/transpose.h"

namespace rushlight::RUSHLIGHT_ISA {
namespace {

template <class T, class V = Vec<T>>
void multiply(const Product<T>& p) {
  Scratch<T> b(p.k * p.n);
  if (p.b.row_stride == 1) {
    transpose_copy(p.b.data, p.b.column_stride, b.data(), p.n, p.n, p.k);
  } else {
    for (int64_t i = 0; i < p.k * p.n; ++i) b[i] = *p.b.from(i / p.n, i % p.n).data;
  }
  parallel_for(p.m, 64, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      T* c = p.c + row * p.c_stride;
      for_each_vector<V>(0, p.n, [&](int64_t column, auto lanes) {
        V sum = p.accumulate ? V::load(c + column, lanes) : p.bias ? V::load(p.bias + column, lanes) : V(T(0));
        for (int64_t i = 0; i < p.k; ++i)
          sum = fma(V(*p.a.from(row, i).data), V::load(&b[i * p.n + column], lanes), sum);
        sum.store(c + column, lanes);
      });
    }
  });
}

}  // namespace

void gemm(const Product<float>& product) { multiply(product); }
void gemm_double(const Product<double>& product) { multiply(product); }

}  // namespace rushlight::RUSHLIGHT_ISA
