// gsPow, which must give the very bits that the C library gives Python.
//
// The power is worked out as exp(y * log(x)), in pairs of doubles that hold about 100 bits. In the
// range that is handled here, glibc and musl are within 0.514 of a unit in the last place. So they
// give the nearest double, unless the power lies almost halfway between two. Only then, about one
// time in 30, is the library called, which is slow since the call goes through Python.

typedef struct {
  double high, low;
} Wide;

INLINE Wide wide(double x) { return (Wide){x, 0}; }

INLINE Wide exact_sum(double a, double b) {
  double sum = a + b, from_b = sum - a;
  return (Wide){sum, (a - (sum - from_b)) + (b - from_b)};
}

// Dekker's method: each factor is split into halves, whose products need no rounding.
INLINE Wide exact_product(double a, double b) {
  double product = a * b, p = a * (0x1p27 + 1), q = b * (0x1p27 + 1);
  double a1 = p - (p - a), a2 = a - a1, b1 = q - (q - b), b2 = b - b1;
  return (Wide){product, a1 * b1 - product + a1 * b2 + a2 * b1 + a2 * b2};
}

INLINE Wide plus(Wide a, Wide b) {
  Wide sum = exact_sum(a.high, b.high);
  return (Wide){sum.high, sum.low + a.low + b.low};
}

INLINE Wide normal(Wide a) { return exact_sum(a.high, a.low); }

INLINE Wide times(Wide a, Wide b) {
  Wide product = exact_product(a.high, b.high);
  return (Wide){product.high, product.low + a.high * b.low + a.low * b.high};
}

INLINE Wide over(Wide a, Wide b) {
  double first = a.high / b.high;
  Wide rest = plus(a, times(b, wide(-first)));
  return (Wide){first, (rest.high + rest.low) / b.high};
}

#define LOG_OF_TWO ((Wide){0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56})

// With x near 1 and s = (x - 1) / (x + 1), the logarithm is 2s(1 + s^2/3 + s^4/5 + ...).
static Wide logarithm(double x) {
  int twos = 0;
  for (; x > 1.42; twos++) x /= 2;
  for (; x < 0.71; twos--) x *= 2;
  Wide s = over(wide(x - 1), exact_sum(x, 1)), square = times(s, s), sum = wide(0);
#pragma unroll
  for (int odd = 29; odd > 7; odd -= 2) sum.high = 1.0 / odd + square.high * sum.high;
#pragma unroll
  for (int odd = 7; odd > 0; odd -= 2) sum = plus(over(wide(1), wide(odd)), times(square, sum));
  return plus(times(times(s, wide(2)), sum), times(LOG_OF_TWO, wide(twos)));
}

// With z near 0, this is 1 + z + z^2/2! + z^3/3! + ...
static Wide exponential(Wide z) {
  Wide sum = wide(0);
  double factorial = 20922789888000; // of 16
#pragma unroll
  for (int n = 16; n > 4; factorial /= n--) sum.high = 1 / factorial + z.high * sum.high;
#pragma unroll
  for (int n = 4; n >= 0; factorial /= n--) sum = plus(over(wide(1), wide(factorial)), times(z, sum));
  return sum;
}

// The numbers are passed in memory, which takes Python a third of the time that arguments do.
static double library_power(double x, double y) {
  double *numbers = (double *)AT(KEY);
#ifdef __wasm__
  numbers[0] = x, numbers[1] = y;
  power_in_python();
#else
  numbers[0] = __builtin_pow(x, y);
#endif
  return numbers[0];
}

EXPORT(power)(V op, V base, V exponent) {
  double x = as_double(base), y = as_double(exponent), size = __builtin_fabs(x);
  int has_sign = x > 0 || y == __builtin_trunc(y);
  if (has_sign && size > 0x1p-60 && size < 0x1p60 && __builtin_fabs(y) < 0x1p30) {
    Wide z = times(normal(logarithm(size)), wide(y));
    if (__builtin_fabs(z.high) < 40) {
      int twos = __builtin_rint(z.high / LOG_OF_TWO.high);
      Wide power = normal(exponential(normal(plus(z, times(LOG_OF_TWO, wide(-twos))))));
      double scale = twos < 0 ? 1.0 / (1ll << -twos) : 1ll << twos;
      if (power.high + power.low * (0.5 / 0.485) != power.high) return new_float(library_power(x, y));
      return new_float(power.high * (x < 0 && (V)y % 2 ? -scale : scale));
    }
  }
  return ask(op, base, exponent, NONE);
}
