// What every kernel file may use. NVRTC gets this text, then `typedef ... Item;`, then the file: nothing is included.
//
// Launches pass Python's ints and floats, so a parameter is a Long, a double, a pointer, or a struct of those.

typedef long long Long;
typedef unsigned long long Word;

#define KERNEL extern "C" __global__ void
#define INLINE __device__ __forceinline__
#define CALLED __device__ __noinline__

// Shares out the numbers below `count` among all threads, among the blocks, or among the threads of one block.
#define FOR_EACH(i, count) \
  for (Long i = blockIdx.x * (Long)blockDim.x + threadIdx.x; i < (count); i += gridDim.x * (Long)blockDim.x)
#define FOR_EACH_BLOCK(i, count) for (Long i = blockIdx.x; i < (count); i += gridDim.x)
#define FOR_EACH_THREAD(i, count) for (Long i = threadIdx.x; i < (count); i += blockDim.x)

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
  const unsigned bits = (unsigned)__float_as_int((float)value);
  place->bits = value != value ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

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

// A walk over N arrays of one shape. Strides count bytes, and the fastest dimension comes first.
template <int N>
struct Walk {
  Long count, rank;
  struct {
    Long size, strides[N];
  } dims[16];

  INLINE void locate(Long element, Long (&offsets)[N]) const {
    for (int array = 0; array < N; ++array) offsets[array] = 0;
    for (int dim = 0; dim < rank; ++dim) {
      const Long rest = dim + 1 < rank ? element / dims[dim].size : 0, place = element - rest * dims[dim].size;
      for (int array = 0; array < N; ++array) offsets[array] += place * dims[dim].strides[array];
      element = rest;
    }
  }
};

// Combines the values of all threads of a block, whose size is a multiple of 32, and gives each thread the result.
template <class T, class Combine>
INLINE T across_block(T value, Combine combine) {
  __shared__ T of_warp[32];
  for (int distance = 16; distance; distance /= 2) value = combine(value, __shfl_xor_sync(~0u, value, distance));
  if (blockDim.x == 32) return value;
  __syncthreads();
  if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = value;
  __syncthreads();
  value = of_warp[0];
  for (unsigned warp = 1; warp < blockDim.x / 32; ++warp) value = combine(value, of_warp[warp]);
  return value;
}

template <class T>
INLINE T block_sum(T value) {
  return across_block(value, [](T a, T b) { return a + b; });
}

// NaN is passed over.
template <class T>
INLINE T block_max(T value) {
  return across_block(value, [](T a, T b) { return fmax(a, b); });
}
