// What every kernel file may use. NVRTC gets this text, then `items.cuh` if the file has an `Item`, then the file.
//
// Launches pass Python's ints and floats, so a parameter is a Long, a double, a pointer, or a struct of those.

typedef long long Long;
typedef unsigned long long Word;

// No block has more threads, so the compiler must leave registers for that many.
#define KERNEL extern "C" __global__ void __launch_bounds__(512)
#define INLINE __device__ __forceinline__
#define CALLED __device__ __noinline__

// Shares out the numbers below `count` among all threads, among the blocks, or among the threads of one block.
#define FOR_EACH(i, count) \
  for (Long i = blockIdx.x * (Long)blockDim.x + threadIdx.x; i < (count); i += gridDim.x * (Long)blockDim.x)
#define FOR_EACH_BLOCK(i, count) for (Long i = blockIdx.x; i < (count); i += gridDim.x)
#define FOR_EACH_THREAD(i, count) for (Long i = threadIdx.x; i < (count); i += blockDim.x)

#define PRAGMA(text) _Pragma(#text)
#define UNROLL PRAGMA(unroll)
#define UNROLL_BY(count) PRAGMA(unroll count)

#define INFINITE __int_as_float(0x7f800000)

// The 16-bit floats are only stored. `widened` reads any element, and `store` writes one.
struct Half {
  unsigned short bits;
};

struct BFloat16 {
  unsigned short bits;
};

#ifdef __CUDA_ARCH__
INLINE float half_to_float(unsigned short bits) {
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
  return value;
}

INLINE unsigned short float_to_half(float value) {
  unsigned short bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
}
#endif

template <class T>
INLINE T widened(T value) { return value; }
INLINE float widened(Half value) { return half_to_float(value.bits); }
INLINE float widened(BFloat16 value) { return __int_as_float((int)((unsigned)value.bits << 16)); }

template <class T, class From>
INLINE void store(T* place, From value) { *place = (T)value; }
// Negative floats wrap around only when they pass through a signed type.
template <class From>
INLINE void store(unsigned char* place, From value) { *place = (unsigned char)(Long)value; }
template <class From>
INLINE void store(Half* place, From value) { place->bits = float_to_half((float)value); }
template <class From>
INLINE void store(BFloat16* place, From value) {
#if __CUDA_ARCH__ >= 800
  asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(place->bits) : "f"((float)value));
#else
  const unsigned bits = (unsigned)__float_as_int((float)value);
  place->bits = value != value ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
#endif
}

// Neighbouring elements, which one instruction loads or stores.
template <class T, int N>
struct alignas(N == 1 ? alignof(T) : sizeof(T) * N < 16 ? sizeof(T) * N : 16) Pack {
  T lanes[N];

  INLINE T& operator[](int lane) { return lanes[lane]; }
  INLINE const T& operator[](int lane) const { return lanes[lane]; }
};

template <class T>
struct Complex {
  T real, imag;

  INLINE Complex(T real = 0, T imag = 0) : real(real), imag(imag) {}
  INLINE Complex operator+(Complex other) const { return {real + other.real, imag + other.imag}; }
  INLINE Complex operator-(Complex other) const { return {real - other.real, imag - other.imag}; }
  INLINE Complex operator*(Complex other) const {
    return {real * other.real - imag * other.imag, real * other.imag + imag * other.real};
  }
  INLINE Complex operator/(Complex other) const {
    const T size = fabs(other.real) + fabs(other.imag), c = other.real / size, d = other.imag / size;
    const T square = other.real * c + other.imag * d;
    return {(real * c + imag * d) / square, (imag * c - real * d) / square};
  }
};

// A walk over N arrays of one shape. Strides count bytes, and the fastest dimension comes first. There are
// exactly `kDims` if that is fewer than 16.
template <int N, int kDims = 16>
struct Walk {
  Long count, rank;
  struct {
    Long size, strides[N];
  } dims[kDims];

  INLINE void locate(Long element, Long (&offsets)[N]) const {
    for (int array = 0; array < N; ++array) offsets[array] = 0;
    const int used = kDims < 16 ? kDims : rank;
    for (int dim = 0; dim < used; ++dim) {
      const Long rest = dim + 1 < used ? element / dims[dim].size : 0, place = element - rest * dims[dim].size;
      for (int array = 0; array < N; ++array) offsets[array] += place * dims[dim].strides[array];
      element = rest;
    }
  }
};

// Combines the values of the threads of a block, whose size is a multiple of 32, and gives each thread the result.
// Threads are kept apart unless their numbers differ by a multiple of `abreast`, a power of 2 up to 8.
template <class T, class Combine>
INLINE T across_block(T value, Combine combine, int abreast = 1) {
  __shared__ T of_warp[32][8];
  UNROLL for (int distance = 16; distance; distance /= 2) {
    if (distance >= abreast) value = combine(value, __shfl_xor_sync(~0u, value, distance));
  }
  if (blockDim.x == 32) return value;
  const int column = threadIdx.x & (abreast - 1);
  __syncthreads();
  if (threadIdx.x % 32 == column) of_warp[threadIdx.x / 32][column] = value;
  __syncthreads();
  value = of_warp[0][column];
  for (unsigned warp = 1; warp < blockDim.x / 32; ++warp) value = combine(value, of_warp[warp][column]);
  return value;
}

template <class T>
INLINE T block_sum(T value, int abreast = 1) {
  return across_block(value, [](T a, T b) { return a + b; }, abreast);
}

// NaN is passed over.
template <class T>
INLINE T block_max(T value) {
  return across_block(value, [](T a, T b) { return fmax(a, b); });
}
