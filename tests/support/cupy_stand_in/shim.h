// CUDA's built-in names, for compiling a kernel as ordinary C++. It includes nothing, so that it compiles quickly.

#define __global__
#define __launch_bounds__(threads)
#define __device__
#define __forceinline__ inline
#define __noinline__
#define __shared__ static

struct Index {
  unsigned x;
};

extern "C" {
extern Index threadIdx, blockIdx, blockDim, gridDim;
// Lets the other threads of the block come as far as this.
void __syncthreads();
double exchange(double value, unsigned lane_mask);
double shim_erfcx(double), shim_erfinv(double), shim_normcdfinv(double);
}

template <class T>
T __shfl_xor_sync(unsigned, T value, int lane_mask) {
  return (T)exchange(value, lane_mask);
}

// Threads take turns, so every operation is atomic.
template <class T>
T atomicAdd(T* place, T value) {
  return (*place += value) - value;
}
template <class T>
T atomicCAS(T* place, T expected, T value) {
  const T found = *place;
  if (found == expected) *place = value;
  return found;
}

inline float __int_as_float(int bits) { return __builtin_bit_cast(float, bits); }
inline int __float_as_int(float value) { return __builtin_bit_cast(int, value); }
inline float half_to_float(unsigned short bits) { return __builtin_bit_cast(_Float16, bits); }
inline unsigned short float_to_half(float value) { return __builtin_bit_cast(unsigned short, (_Float16)value); }

#define UNARY(name)                                             \
  inline float name(float x) { return __builtin_##name##f(x); } \
  inline double name(double x) { return __builtin_##name(x); }
#define BINARY(name)                                                        \
  inline float name(float x, float y) { return __builtin_##name##f(x, y); } \
  inline double name(double x, double y) { return __builtin_##name(x, y); }
#define OTHER(name, implementation) \
  template <class T>                \
  auto name(T x) {                  \
    return implementation;          \
  }

UNARY(acos)
UNARY(acosh)
UNARY(asin) UNARY(asinh) UNARY(atan) UNARY(atanh) UNARY(ceil) UNARY(cos) UNARY(cosh) UNARY(erf) UNARY(erfc) UNARY(exp)
    UNARY(exp2) UNARY(expm1) UNARY(fabs) UNARY(floor) UNARY(lgamma) UNARY(log) UNARY(log10) UNARY(log1p) UNARY(log2)
        UNARY(rint) UNARY(sin) UNARY(sinh) UNARY(sqrt) UNARY(tan) UNARY(tanh) UNARY(trunc) BINARY(atan2)
            BINARY(copysign) BINARY(fmax) BINARY(fmin) BINARY(fmod) BINARY(hypot) BINARY(pow)
                OTHER(isfinite, __builtin_isfinite(x)) OTHER(isinf, __builtin_isinf(x)) OTHER(isnan, __builtin_isnan(x))
                    OTHER(signbit, __builtin_signbit(x) != 0) OTHER(erfcx, (T)shim_erfcx(x))
                        OTHER(erfinv, (T)shim_erfinv(x)) OTHER(normcdfinv, (T)shim_normcdfinv(x))

    // A kernel's parameters, for the launcher to check: the size of each, negative for a floating point one.
    template <class T>
    constexpr long kSize = sizeof(T);
template <>
constexpr long kSize<double> = -8;
template <>
constexpr long kSize<float> = -4;

template <class... P>
int describe(void (*)(P...), long* sizes) {
  ((*sizes++ = kSize<P>), ...);
  return sizeof...(P);
}

template <class... P>
void call(void (*kernel)(P...), char** arguments) {
  [&]<int... I>() { kernel(*(P*)arguments[I]...); }.template operator()<__integer_pack(int(sizeof...(P)))...>();
}

#define EXPOSE(name)                                                            \
  extern "C" int describe_##name(long* sizes) { return describe(name, sizes); } \
  extern "C" void call_##name(char** arguments) { call(name, arguments); }
