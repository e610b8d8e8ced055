// For traced expressions that check their operands, and for the division of integers. The kernel is appended.

// `value` if `holds`. If not, 0, and the fault is noted for `faults.py`: in the host's record, unless that has an
// earlier one, and as a 1 at the address `verdict`, if there is one.
INLINE Long checked(bool holds, Long value, Long size, Long record, Long complaint, Long verdict = 0) {
  if (holds) return value;
  volatile Long* fault = (volatile Long*)record;
  if (!fault[0]) fault[1] = value, fault[2] = size, fault[0] = complaint;
  if (verdict) *(Long*)verdict = 1;
  return 0;
}

// The lowest integer divided by -1 wraps around.
template <class T>
INLINE T whole_trunc_divide(T a, T b) { return b == 0 ? 0 : b < 0 && b == (T)-1 ? (T)(0 - (Word)a) : a / b; }

template <class T>
INLINE T whole_fmod(T a, T b) { return (T)((Word)a - (Word)whole_trunc_divide(a, b) * (Word)b); }

template <class T>
INLINE bool is_rounded_up(T a, T b) { return whole_fmod(a, b) != 0 && (a < 0) != (b < 0); }

template <class T>
INLINE T whole_floor_divide(T a, T b) { return whole_trunc_divide(a, b) - is_rounded_up(a, b); }

template <class T>
INLINE T whole_remainder(T a, T b) { return whole_fmod(a, b) + (is_rounded_up(a, b) ? b : 0); }
