// Floats, and the builtins on numbers.

#define MOST_INTEGER 0x1p60

INLINE double as_double(V v) {
  if (TAG(v) == FLOAT) return *(double *)OBJECT(v);
  NEED(TAG(v) == INT);
  return (double)(v >> 3);
}

INLINE V new_float(double x) {
  NEED(x - x == 0);
  u32 at = allocate(8);
  *(double *)AT(at) = x;
  return at + FLOAT;
}

// Takes the bits of a double, since every parameter of the runtime is a word.
EXPORT(new_float)(V bits) {
  double x;
  __builtin_memcpy(&x, &bits, 8);
  return new_float(x);
}

static V whole(double x) {
  NEED(x > -MOST_INTEGER && x < MOST_INTEGER);
  return NUMBER((V)x);
}

// Returns -1, 0 or 1. Python compares an Integer with a Float exactly, even a very large one.
INLINE int order_of_numbers(V a, V b) {
  if (!TAG(a | b)) return (a > b) - (a < b);
  double x = as_double(a), y = as_double(b);
  NEED(x != y || TAG(a) == TAG(b) || __builtin_fabs(x) < 0x1p53);
  return (x > y) - (x < y);
}

// WebAssembly has no fmod. Each of these subtractions is exact.
static double remainder_of(double x, double y) {
  double left = __builtin_fabs(x), divisor = __builtin_fabs(y), part = divisor;
  NEED(divisor > 0 && left < divisor * 0x1p64 && left < 0x1p1000);
  while (part * 2 <= left) part *= 2;
  for (; part >= divisor; part /= 2)
    if (left >= part) left -= part;
  return __builtin_copysign(left, x);
}

static V calculate(V symbol, V a, V b) {
  if (!TAG(a | b)) {
    V sum;
    if (symbol == '+' || symbol == '-') {
      NEED(!(symbol == '+' ? __builtin_add_overflow(a, b, &sum) : __builtin_sub_overflow(a, b, &sum)));
      return sum;
    }
    if (symbol == '*') {
      NEED(__builtin_fabs((double)(a >> 3) * (double)(b >> 3)) < MOST_INTEGER * 0.99);
      return (a >> 3) * b;
    }
    NEED(b && a / b < 1ll << 60);
    return symbol == '/' ? NUMBER(a / b) : a % b;
  }
  double x = as_double(a), y = as_double(b);
  if (symbol == '+') return new_float(x + y);
  if (symbol == '-') return new_float(x - y);
  if (symbol == '*') return new_float(x * y);
  NEED(y != 0);
  return new_float(symbol == '/' ? x / y : remainder_of(x, y));
}

INLINE V as_float(V v) { return TAG(v) == FLOAT ? v : new_float(as_double(v)); }

EXPORT(negate)(V v) { return TAG(v) == INT ? calculate('-', 0, v) : new_float(-as_double(v)); }
EXPORT(absolute)(V v) { return TAG(v) != INT ? new_float(__builtin_fabs(as_double(v))) : v < 0 ? gs_negate(v) : v; }
EXPORT(square_root)(V v) { return new_float(__builtin_sqrt(as_double(v))); }
EXPORT(floor)(V v) { return TAG(v) == INT ? v : whole(__builtin_floor(as_double(v))); }
EXPORT(ceiling)(V v) { return TAG(v) == INT ? v : whole(__builtin_ceil(as_double(v))); }

EXPORT(float32)(V v) {
  NEED(__builtin_fabs(as_double(v)) < 3e38);
  return new_float((float)as_double(v));
}

EXPORT(nearest)(V v) {
  if (TAG(v) == INT) return v;
  double x = as_double(v), cut = __builtin_trunc(x);
  return whole(cut + (x - cut >= 0.5) - (x - cut <= -0.5));
}

// The least number if `sign` is -1, or the greatest if it is 1. Of equal ones it takes the first.
static V extreme(V a, V b, int sign) {
  if (b != NONE) {
    V best = order_of_numbers(b, a) == sign ? b : a;
    return TAG(a | b) ? as_float(best) : best;
  }
  NEED(TAG(a) == LIST && OBJECT(a)->n);
  pay(OBJECT(a)->n / 4);
  V *items = ITEMS(a), best = items[0], tags = 0;
  EACH(i, OBJECT(a)->n) {
    tags |= items[i];
    if (order_of_numbers(items[i], best) == sign) best = items[i];
  }
  return TAG(tags) ? as_float(best) : best;
}

EXPORT(least)(V a, V b) { return extreme(a, b, -1); }
EXPORT(greatest)(V a, V b) { return extreme(a, b, 1); }

EXPORT(clamp)(V x, V low, V high) {
  NEED(order_of_numbers(low, high) <= 0);
  V nearest = order_of_numbers(low, x) > 0 ? low : order_of_numbers(high, x) < 0 ? high : x;
  return TAG(x | low | high) ? as_float(nearest) : nearest;
}

EXPORT(total)(V list) {
  V *items = ITEMS(list), tags = 0, sum = 0;
  u32 n = OBJECT(list)->n;
  pay(n / 4);
  EACH(i, n) tags |= items[i];
  if (!TAG(tags)) {
    EACH(i, n) NEED(!__builtin_add_overflow(sum, items[i], &sum));
    return sum;
  }
  double total = 0;
  EACH(i, n) total += as_double(items[i]);
  return new_float(total);
}

EXPORT(to_integer)(V op, V v) {
  if (TAG(v) == INT) return v;
  if (TAG(v) == FLOAT) return whole(as_double(v));
  if (TAG(v) == LIST || TAG(v) == MAP) return NUMBER(OBJECT(v)->n);
  if (TAG(v) != STR || OBJECT(v)->n > 15) return ask(op, v, NONE, NONE);
  u8 *bytes = BYTES(v);
  u32 is_negative = bytes[0] == '-', at = is_negative || bytes[0] == '+';
  V number = 0;
  NEED(at < OBJECT(v)->n);
  for (; at < OBJECT(v)->n; at++) {
    NEED(bytes[at] >= '0' && bytes[at] <= '9');
    number = 10 * number + bytes[at] - '0';
  }
  return NUMBER(is_negative ? -number : number);
}

EXPORT(to_float)(V op, V v) { return IS_NUMBER(v) ? as_float(v) : ask(op, v, NONE, NONE); }
