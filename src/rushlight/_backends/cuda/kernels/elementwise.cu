// The functions that traced expressions call, where C has none that behaves as NumPy's. The kernel is appended.

template <class T>
INLINE T larger(T a, T b) { return a > b || a != a ? a : b; }

template <class T>
INLINE T smaller(T a, T b) { return a < b || a != a ? a : b; }

template <class T>
INLINE T raised(T base, T exponent) {
  Word result = 1, power = (Word)base;
  for (; exponent > 0; exponent >>= 1, power *= power) result *= exponent & 1 ? power : 1;
  return (T)result;
}
INLINE float raised(float base, float exponent) { return pow(base, exponent); }
INLINE double raised(double base, double exponent) { return pow(base, exponent); }

template <class T>
INLINE T floored_remainder(T a, T b) {
  const T left = fmod(a, b);
  return left == 0 ? copysign((T)0, b) : (left < 0) != (b < 0) ? left + b : left;
}

// Taking the remainder off first keeps a quotient just under a whole number from being rounded up to it.
template <class T>
INLINE T floored_quotient(T a, T b) {
  if (b == 0) return a / b;
  const T left = fmod(a, b), whole = rint((a - left) / b) - (left != 0 && (left < 0) != (b < 0));
  return whole == 0 ? copysign((T)0, a / b) : whole;
}

template <class T>
INLINE T log_of_sum(T a, T b) {
  return a == b ? a + (T)0.6931471805599453 : larger(a, b) + log1p(exp(-fabs(a - b)));
}

template <class T>
INLINE T shifted_left(T a, T places) { return (Word)places < 8 * sizeof(T) ? (T)((Word)a << places) : 0; }

template <class T>
INLINE T shifted_right(T a, T places) { return (Word)places < 8 * sizeof(T) ? a >> places : a < 0 ? -1 : 0; }
