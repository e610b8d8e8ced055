// Writes to chosen elements. The walk covers the source, the table and the indices, which have been checked.

enum How { kReplace, kAdd, kMultiply, kMaximum, kMinimum };

template <class T>
INLINE T combined(Long how, T old, T value) {
  if (how == kAdd) return old + value;
  if (how == kMultiply) return old * value;
  return old != old || (how == kMaximum ? old > value : old < value) ? old : value;
}

template <class Bits, class T>
INLINE void swap_in(Long how, T* place, T value) {
  union {
    T number;
    Bits bits;
  } old, updated;
  old.number = *place;
  for (;;) {
    updated.number = combined(how, old.number, value);
    const Bits found = atomicCAS((Bits*)place, old.bits, updated.bits);
    if (found == old.bits) return;
    old.bits = found;
  }
}

// Types with no overload are only ever replaced.
template <class T>
INLINE void combine(Long, T*, T) {}
INLINE void combine(Long how, float* place, float value) {
  how == kAdd ? (void)atomicAdd(place, value) : swap_in<unsigned>(how, place, value);
}
INLINE void combine(Long how, double* place, double value) {
  how == kAdd ? (void)atomicAdd(place, value) : swap_in<Word>(how, place, value);
}
INLINE void combine(Long how, Long* place, Long value) {
  how == kAdd ? (void)atomicAdd((Word*)place, (Word)value) : swap_in<Word>(how, place, value);
}

// Each thread makes `turns` writes in order. If the walk leaves out the indexed dimension, no two threads meet.
// Nothing is written if there is a `verdict` and it is not 0, since some index was out of range.
KERNEL scatter(Walk<3> walk, const char* source, char* table, const char* indices, Long step, Long how, Long turns,
               Long source_stride, Long index_stride, const Long* verdict) {
  if (verdict && *verdict) return;
  FOR_EACH(i, walk.count) {
    Long at[3];
    walk.locate(i, at);
    for (Long turn = 0; turn < turns; ++turn) {
      const Item value = *(const Item*)(source + at[0] + turn * source_stride);
      Item* place = (Item*)(table + at[1] + *(const Long*)(indices + at[2] + turn * index_stride) * step);
      how == kReplace ? (void)(*place = value) : combine(how, place, value);
    }
  }
}
