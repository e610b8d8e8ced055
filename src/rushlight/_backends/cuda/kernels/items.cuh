// For a file whose elements are `Item`s, which its kernels may take `kLanes` at a time.

typedef decltype(widened(Item())) Real;
typedef Pack<Real, kLanes> Lanes;

#define FOR_EACH_LANE(lane) UNROLL for (int lane = 0; lane < kLanes; ++lane)
// Shares out the packs of `length` elements among the threads of one block. `k` is a pack's first element.
#define FOR_EACH_PACK(k, length) for (Long k = threadIdx.x * kLanes; k < (length); k += blockDim.x * kLanes)

template <class T>
INLINE Lanes widened_pack(const T* first) {
  const Pack<T, kLanes> stored = *(const Pack<T, kLanes>*)first;
  Lanes values;
  FOR_EACH_LANE(lane) values[lane] = widened(stored[lane]);
  return values;
}

template <class T>
INLINE void store_pack(T* first, const Lanes& values) {
  Pack<T, kLanes> stored;
  FOR_EACH_LANE(lane) store(&stored[lane], values[lane]);
  *(Pack<T, kLanes>*)first = stored;
}
