// Rolls. The generator is the Mersenne Twister of Python's `random`, drawn as Sampler.roll draws it.
// Plays that are scored use a stream each instead, exactly as values/play_stream.py does.

INLINE u32 twisted(u32 word, u32 next, u32 far) {
  u32 mixed = (word & 1u << 31) | (next & ~0u >> 1);
  return far ^ mixed >> 1 ^ (-(mixed & 1) & 0x9908b0df);
}

static __attribute__((noinline)) void twist(void) {
  u32 *words = G->twister;
  for (u32 i = 0; i < 227; i++) words[i] = twisted(words[i], words[i + 1], words[i + 397]);
  for (u32 i = 227; i < 623; i++) words[i] = twisted(words[i], words[i + 1], words[i - 227]);
  words[623] = twisted(words[623], words[0], words[396]);
  G->index = 0;
  G->twists++;
}

INLINE u32 next_bits(void) {
  if (G->index >= 624) twist();
  u32 bits = G->twister[G->index++];
  bits ^= bits >> 11;
  bits ^= bits << 7 & 0x9d2c5680;
  bits ^= bits << 15 & 0xefc60000;
  return bits ^ bits >> 18;
}

INLINE u64 mixed(u64 x) {
  x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9ull;
  x = (x ^ x >> 27) * 0x94D049BB133111EBull;
  return x ^ x >> 31;
}

INLINE u64 next_in_stream(void) { return mixed(G->stream += 0x9E3779B97F4A7C15ull); }

// Returns a number from 0 to `count - 1`, for a count from 1 to 2**32 - 1.
INLINE u32 draw_small(u32 count) {
  if (G->scores) {
    u64 scaled;
    do scaled = (next_in_stream() >> 32) * count;
    while (__builtin_expect((u32)scaled < count, 0) && (u32)scaled < -count % count);
    return scaled >> 32;
  }
  u32 drawn, shift = __builtin_clz(count);
  do drawn = next_bits() >> shift;
  while (drawn >= count);
  return drawn;
}

static V draw(V count) {
  NEED(count > 0 && count < 1ll << 60);
  if (count >> 32 == 0) return draw_small(count);
  while (G->scores) {
    u64 drawn = next_in_stream() >> __builtin_clzll(count);
    if (drawn < (u64)count) return drawn;
  }
  for (;;) {
    u64 low = next_bits(), drawn = low | (u64)(next_bits() >> __builtin_clz(count >> 32)) << 32;
    if (drawn < (u64)count) return drawn;
  }
}

// A literal such as 2d6. The translator has checked that the numbers are small, and charges for it.
EXPORT(dice)(V count, V sides) {
  V total = count;
  EACH(i, count) total += draw_small(sides);
  return NUMBER(total);
}

EXPORT(rand)(V low, V high) {
  pay(1);
  return low + NUMBER(draw((high >> 3) - (low >> 3) + 1));
}

EXPORT(chance)(V times, V out_of) {
  V n = times >> 3, d = out_of >> 3;
  pay(1);
  if (out_of == NONE) {
    double rate = as_double(times);
    NEED(rate >= 0 && rate <= 1);
    pay(4);
    // As chance_as_fraction does, round to 15 decimal places and reduce to lowest terms.
    n = __builtin_rint(rate * 1e15), d = 1000000000000000;
    while (d % 10000 == 0 && n % 10000 == 0) n /= 10000, d /= 10000;
    while (d % 5 == 0 && n % 5 == 0) n /= 5, d /= 5;
    u32 twos = __builtin_ctzll(n | d);
    n >>= twos, d >>= twos;
  } else NEED(TAG(times) == INT && n >= 0 && n <= d);
  return NUMBER(draw(d) < n);
}

EXPORT(pick)(V list) {
  pay(1);
  return ITEMS(list)[draw(OBJECT(list)->n)];
}

EXPORT(shuffle)(V list) {
  V made = clone(list, 0), *items = ITEMS(made);
  pay(2 * OBJECT(list)->n);
  for (u32 count = OBJECT(list)->n; count > 1; count--) {
    u32 other = draw_small(count);
    V item = items[count - 1];
    items[count - 1] = items[other];
    items[other] = item;
  }
  return made;
}

EXPORT(pool)(V count, V sides) {
  NEED(count >= 0 && count >> 3 <= G->most_dice && sides > 0);
  V list = gs_new_list(count >> 3);
  pay(count >> 3);
  EACH(i, count >> 3) ITEMS(list)[i] = NUMBER(1 + draw(sides >> 3));
  return sorted(measured(list), 0, -1);
}

EXPORT(pick_weighted)(V map) {
  V *weights = ITEMS(map), total = 0;
  pay(2 + OBJECT(map)->n);
  EACH(i, OBJECT(map)->n) NEED(TAG(weights[i]) == INT && weights[i] >= 0 && !__builtin_add_overflow(total, weights[i], &total));
  u32 at = 0;
  for (V left = NUMBER(draw(total >> 3)); left >= weights[at]; at++) left -= weights[at];
  return ITEMS(OBJECT(map)->aux)[at];
}

// What normalising an option could cost at most.
INLINE void pay_to_match(V text) { pay(IS_ASCII(text) ? 0 : 18ll * OBJECT(text)->size); }

// A gsGetChoice among a List, when every prompt takes a random option or else its default. It has no
// trace, since there may be as many Lists of options as there are hands of cards.
EXPORT(choice)(V is_random, V options, V fallback) {
  u32 n = OBJECT(options)->n;
  NEED(n);
  pay(5 + 2 * n + OBJECT(options)->size / 4);
  EACH(i, n) pay_to_match(to_text(ITEMS(options)[i]));
  if (fallback != NONE) pay_to_match(fallback);
  return is_random || fallback == NONE ? to_text(ITEMS(options)[is_random ? draw_small(n) : 0]) : fallback;
}

// Python parses dice notation into a plan, which is a List of Integers (see ../dice_plans.py).
typedef struct {
  V low, high;
} Faces;

typedef struct {
  V sign, count, low, sides, is_plain;
  Faces reroll, explode, clamp, success, failure;
  V rerolls_once, adds_dice, counts_successes;
  struct {
    V number, highest, drops;
  } keeps[2];
} Dice;

typedef struct {
  V price, constant, terms;
  Dice dice[];
} Plan;

INLINE int has_face(Faces faces, V face) { return faces.low <= face && face <= faces.high; }

static V roll_die(Dice *dice) {
  pay(3);
  return dice->low + NUMBER(draw_small(dice->sides >> 3));
}

// The steps and their order are those of Roller._dice in values/dice/rolling.py.
static V roll_with_modifiers(Dice *dice) {
  V list = new_container(LIST, (dice->count >> 3) + 4), total = 0;
  EACH(i, dice->count >> 3) append(list, roll_die(dice));
  EACH(i, OBJECT(list)->n) while (has_face(dice->reroll, ITEMS(list)[i])) {
    ITEMS(list)[i] = roll_die(dice);
    if (dice->rerolls_once) break;
  }
  for (u32 i = 0; i < OBJECT(list)->n; i++) {
    V last = ITEMS(list)[i];
    if (!dice->adds_dice) while (has_face(dice->explode, last)) ITEMS(list)[i] += last = roll_die(dice);
    else if (has_face(dice->explode, last)) append(list, roll_die(dice));
  }
  V start = 0, stop = OBJECT(list)->n;
  EACH(i, 2) {
    V number = dice->keeps[i].number >> 3, count = stop - start;
    V kept = number >= count ? count : number;
    if (dice->keeps[i].drops) kept = count - kept;
    if (dice->keeps[i].highest) start = stop - kept;
    else stop = start + kept;
  }
  if (stop - start < OBJECT(list)->n) sorted(list, 0, 1);
  for (; start < stop; start++) {
    V face = ITEMS(list)[start];
    face = face < dice->clamp.low ? dice->clamp.low : face;
    face = face > dice->clamp.high ? dice->clamp.high : face;
    total += dice->counts_successes ? NUMBER(has_face(dice->success, face) - has_face(dice->failure, face)) : face;
  }
  return total;
}

EXPORT(roll)(V op, V text) {
  if (!OBJECT(text)->aux) OBJECT(text)->aux = ask(DICE_PLAN, text, NONE, NONE);
  if (!OBJECT(OBJECT(text)->aux)->n) return ask(op, text, NONE, NONE);
  Plan *plan = (Plan *)ITEMS(OBJECT(text)->aux);
  V total = plan->constant;
  pay(plan->price >> 3);
  EACH(term, plan->terms >> 3) {
    Dice *dice = plan->dice + term;
    V sum = 0;
    if (dice->is_plain) EACH(i, dice->count >> 3) sum += dice->low + NUMBER(draw_small(dice->sides >> 3));
    else sum = roll_with_modifiers(dice);
    total += dice->sign > 0 ? sum : -sum;
  }
  return total;
}
