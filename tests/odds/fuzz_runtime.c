// Makes random, well-typed calls of the native runtime. Build it with the sanitizers, as
// test_native_runtime.py does, and run it as `fuzz_runtime SEED PLAYS`.
//
// The runtime keeps all its objects in one array, where AddressSanitizer sees no borders. So the
// fuzzer leaves a poisoned gap after each call's objects. It also checks that each result is well
// formed, and that a call changed no other value.

#include <assert.h>
#include <sanitizer/asan_interface.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime.c"

enum { KEPT = 24, CALLS_IN_A_PLAY = 150, GAP = 32, FUZZED_OP = 9, FUZZED_SLOTS = 4 };
#define ONE_OF(array) array[below(sizeof array / sizeof *array)]

_Alignas(8) u8 memory[END];
static jmp_buf trap;
static V kept[KEPT], fields[2], layout, types[4];
static u64 digests[KEPT], calls, traps;
static u32 constants_top;

_Noreturn void bail(void) { longjmp(trap, 1); }
static u32 below(u32 count) { return random() % count; }

// Constants, laid out as heap.py lays them out.

static u32 constant(const void *data, u32 bytes) {
  u32 at = constants_top;
  constants_top += bytes / 8 * 8 + 8;
  assert(constants_top < CACHE);
  memset(AT(at), 0, constants_top - at);
  memcpy(AT(at), data, bytes);
  return at;
}

static V constant_object(u32 tag, Object header, const void *body, u32 bytes) {
  u32 at = constants_top;
  *OBJECT(at) = header;
  constants_top += sizeof header;
  constant(body, bytes);
  return at + tag;
}

static u32 characters_in(const u8 *bytes, u32 n) {
  u32 count = 0;
  EACH(i, n) count += (bytes[i] & 0xC0) != 0x80;
  return count;
}

static V constant_text(const char *text) {
  u32 n = strlen(text);
  *(V *)AT(constants_top) = G->newest_text;
  constants_top += 8;
  G->newest_text = constant_object(STR, (Object){.size = characters_in((u8 *)text, n), .n = n, .hint = ~0u}, text, n);
  intern_constants();
  return G->newest_text;
}

static V constant_container(u32 tag, V *items, u32 n, V keys) {
  Object header = {.size = n, .depth = 1, .n = n, .items = constants_top + sizeof header, .room = n, .aux = keys};
  EACH(i, n) header.size += size_of(items[i]) + (keys ? size_of(ITEMS(keys)[i]) : 0);
  return constant_object(tag, header, items, 8 * n);
}

static V random_plan(void) {
  struct {
    V price, constant, terms;
    Dice dice;
  } plan = {8, 8, 8, {NUMBER(below(3)) - 8, NUMBER(below(30)), 8, NUMBER(2 + below(8)), below(2)}};
  Dice *dice = &plan.dice;
  dice->reroll = (Faces){8, NUMBER(below(2))};
  dice->explode = (Faces){dice->sides, NUMBER(below(12))};
  dice->clamp = dice->success = (Faces){NUMBER(below(3)), NUMBER(3 + below(9))};
  dice->rerolls_once = below(2), dice->adds_dice = below(2), dice->counts_successes = below(2);
  EACH(i, 2) dice->keeps[i].number = NUMBER(below(9)), dice->keeps[i].highest = below(2), dice->keeps[i].drops = below(2);
  return constant_object(LIST, (Object){.n = 1, .items = constants_top + sizeof(Object)}, &plan, sizeof plan);
}

// Stands in for Python with random traces. Each that ends gives text, or a plan if one was asked for.
u32 explain(void) {
  V op = -1 - *(V *)AT(KEY);
  Node node = {RESULT, op == DICE_PLAN ? random_plan() : constant_text("from Pythön"), 1, 1};
  if (op == KEY_PLAN) {
    V plan[] = {NUMBER(below(FUZZED_SLOTS)), 0, 8, !below(4), below(2) ? NONE : constant_text("12"), below(2) ? NONE : fields[0]};
    node.a = constant_object(LIST, (Object){.n = 6, .items = constants_top + sizeof(Object)}, plan, sizeof plan);
  }
  if (op == CONFORM_FIELD) node.kind = FAILS;
  if (op == FUZZED_OP || op < 0) {
    u32 next = constant(&node, sizeof node);
    Node choices[] = {node, node, {FAILS}, {ROLL, 3}, {READ, below(FUZZED_SLOTS)}, {WORLD}, {WRITE, below(FUZZED_SLOTS), fields[0], next}};
    node = ONE_OF(choices);
  }
  return constant(&node, sizeof node);
}

static void make_constants(void) {
  V numerals[NUMERALS + 128], places[] = {0, 8};
  char digits[9];
  memset(AT(BUCKETS), 0, POOL - BUCKETS);
  memset(AT(RECENT), 0, BUCKETS - RECENT);
  G->newest_text = 0;
  drop_texts();
  constants_top = CONSTANTS, G->cache_top = below(8) ? CACHE : ARENA - 8 * below(9000), G->results = 0;
  EACH(i, NUMERALS) sprintf(digits, "%u", i), numerals[i] = constant_text(digits);
  EACH(i, 128) numerals[NUMERALS + i] = constant_text((char[]){i ? i : 1, 0});
  G->numerals = constant(numerals, sizeof numerals);
  fields[0] = constant_text("n"), fields[1] = constant_text("näme");
  V names = constant_container(MAP, places, 2, constant_container(LIST, fields, 2, 0));
  layout = constant_object(OPAQUE, (Object){.size = 9, .aux = names}, "", 0);
  types[0] = constant_container(LIST, (V[]){NUMBER(INT), 0, 0, 0}, 4, 0);
  types[1] = constant_container(LIST, (V[]){NUMBER(RECORD), layout, 0, 0}, 4, 0);
  EACH(i, 2) types[2 + i] = constant_container(LIST, (V[]){NUMBER(LIST), 0, types[i], 0}, 4, 0);
  EACH(i, KEPT) kept[i] = 0;
  kept[0] = constant_container(MAP, numerals, 20, constant_container(LIST, numerals, 20, 0));
}

// Checks that a value is well formed, and returns a digest of its contents.
static u64 checked(V v) {
  assert(TAG(v) != NONE);
  if (IS_NUMBER(v)) return TAG(v) == INT ? v : *(V *)OBJECT(v);
  Object *o = OBJECT(v);
  u64 digest = TAG(v), size = TAG(v) == RECORD ? OBJECT(layout)->size : 0;
  u32 depth = 0;
  if (TAG(v) == STR) {
    assert(o->size == characters_in(BYTES(v), o->n));
    EACH(i, 8 - o->n % 8) assert(!BYTES(v)[o->n + i]);
    EACH(i, KEPT) if (TAG(kept[i]) == STR) assert(same_text(v, kept[i]) == !order_of_texts(v, kept[i]));
    EACH(i, o->n) digest = digest * 31 + BYTES(v)[i];
    return digest;
  }
  assert(o->n <= o->room);
  EACH(i, o->n) {
    V item = ITEMS(v)[i], key = TAG(v) == MAP ? ITEMS(o->aux)[i] : 0;
    digest = (digest * 31 + checked(item)) * 31 + checked(key);
    size += 1 + size_of(item) + size_of(key);
    if (depth_of(item) > depth) depth = depth_of(item);
  }
  assert(o->size == size && o->depth == depth + 1);
  return digest;
}

// Random arguments.

static V small(void) { return NUMBER(below(4) ? below(4) : below(40)); }

static V integer(void) {
  V edges[] = {-1, -2, 255, 256, 1ll << 29, 1ll << 31, 1ll << 32, 1ll << 53, (1ll << 60) - 1, -(1ll << 60)};
  return below(5) ? small() : NUMBER(ONE_OF(edges));
}

static V number(void) {
  double floats[] = {0, -0.0, 0.15, 0.5, 1, -2.5, 5e-324, 1e-300, 0x1p60, -0x1p60, 1e19, 1.7e308};
  return below(2) ? integer() : new_float(ONE_OF(floats));
}

static V any(void) { return below(3) ? kept[below(KEPT)] : number(); }

static V of_tag(u32 tag) {
  const char *texts[] = {"", "a", "A", "-", "-12", "é", "😀a", "1234567", "12345678", "a, b, and a longer ©"};
  EACH(tries, 8) {
    V v = kept[below(KEPT)];
    if (TAG(v) == tag) return v;
  }
  if (tag == STR) return constant_text(ONE_OF(texts));
  if (tag != RECORD) return tag == LIST ? gs_range(0, small()) : gs_new_map(0);
  V record = gs_new_record(2, layout);
  ITEMS(record)[0] = small(), ITEMS(record)[1] = any();
  return gs_measured(record);
}

static V text(void) { return of_tag(STR); }
static V list(void) { return of_tag(LIST); }
static V map(void) { return of_tag(MAP); }
static V sequence(void) { return below(2) ? list() : text(); }
static V collection(void) { return below(2) ? list() : map(); }
static V key(void) { return below(4) ? integer() : any(); }
static V or_none(V v) { return below(2) ? v : NONE; }

static V arguments(void) {
  u32 count = 1 + below(4);
  EACH(i, count) ((V *)AT(ARGUMENTS))[i] = i ? any() : text();
  return count;
}

// Copies a container, and changes the copy several times.
static V written(void) {
  V owned = gs_adopt(collection(), 1);
  EACH(i, 1 + below(20)) switch (below(4)) {
    case 0: if (TAG(owned) == LIST) gs_extend(owned, below(4) ? number() : any()); break;
    case 1: if (TAG(owned) == MAP) gs_set_item(owned, below(2) ? integer() : text(), small()); break;
    default: {
      u32 n = OBJECT(owned)->n, at = below(n + 1);
      if (at == n) break;
      V index = TAG(owned) == MAP ? ITEMS(OBJECT(owned)->aux)[at] : NUMBER(at);
      assert(gs_item_address(owned, index) == OBJECT(owned)->items + 8 * at);
      below(3) ? gs_set_item(owned, index, below(4) ? number() : any()) : gs_remove_in_place(owned, index);
    }
  }
  return owned;
}

static V written_field(void) {
  V record = gs_copy(of_tag(RECORD));
  gs_set_field(record, below(8) ? ONE_OF(fields) : text(), any());
  return record;
}

static V random_call(void) {
  enum { FIRST = __COUNTER__ + 1 };
#define CALL(call) case __COUNTER__ - FIRST: return call;
  switch (below(81)) {
    CALL(text()) CALL(of_tag(RECORD)) CALL(written_field()) CALL(gs_ask(FUZZED_OP, arguments()))
    CALL(gs_dice(below(50), 1 + below(99))) CALL(gs_rand(integer(), integer())) CALL(gs_chance(number(), or_none(integer())))
    CALL(gs_pick(list())) CALL(gs_shuffle(list())) CALL(gs_pool(integer(), integer())) CALL(gs_pick_weighted(map()))
    CALL(gs_roll(FUZZED_OP, text())) CALL(gs_get(collection(), key(), any())) CALL(gs_remove(any(), key()))
    CALL(gs_join(list(), any())) CALL(gs_join(any(), list())) CALL(gs_merge(map(), map())) CALL(gs_keys(map()))
    CALL(gs_values(map())) CALL(gs_length(sequence())) CALL(gs_loop_items(any())) CALL(gs_loop_places(any()))
    CALL(gs_range(integer(), integer())) CALL(gs_repeat(any(), integer())) CALL(gs_slice(sequence(), integer(), or_none(integer())))
    CALL(gs_reverse(FUZZED_OP, sequence())) CALL(gs_insert(list(), integer(), any())) CALL(gs_find_from(list(), integer(), any()))
    CALL(gs_find(list(), any())) CALL(gs_count(list(), any())) CALL(gs_contains(below(2) ? map() : sequence(), any()))
    CALL(gs_any(list())) CALL(gs_all(list())) CALL(gs_split(text(), text())) CALL(gs_sort(list()))
    CALL(gs_sort_by(list(), ONE_OF(fields), or_none(small()))) CALL(gs_negate(any())) CALL(gs_absolute(number()))
    CALL(gs_square_root(gs_to_float(FUZZED_OP, number()))) CALL(gs_floor(number())) CALL(gs_ceiling(number()))
    CALL(gs_float32(gs_to_float(FUZZED_OP, number()))) CALL(gs_nearest(number())) CALL(gs_least(list(), NONE))
    CALL(gs_greatest(number(), number())) CALL(gs_clamp(number(), number(), number())) CALL(gs_total(list()))
    CALL(gs_to_integer(FUZZED_OP, any())) CALL(NUMBER(gs_equal(any(), any()))) CALL(NUMBER(gs_order(any(), any())))
    CALL(gs_arithmetic('+', any(), any())) CALL(gs_arithmetic("+-*/%"[below(5)], number(), number()))
    CALL(gs_add_to_text(arguments())) CALL(gs_concat(arguments())) CALL(gs_conform(FUZZED_OP, any(), ONE_OF(types), NONE))
    CALL(gs_conform_addition(FUZZED_OP, any(), types[2 + below(2)])) CALL(gs_expect(FUZZED_OP, below(64), any(), 0, 0))
    CALL(gs_to_text(any())) CALL(gs_join_text(list(), text())) CALL(gs_hole_text(any(), text())) CALL(gs_upper(FUZZED_OP, text()))
    CALL(gs_lower(FUZZED_OP, text())) CALL(gs_starts_with(text(), text())) CALL(gs_map_key(any())) CALL(NUMBER(gs_finish_play(any())))
    CALL(gs_power(FUZZED_OP, number(), number())) CALL(gs_fixed(FUZZED_OP, number(), integer())) CALL(gs_pad_left(any(), integer()))
    CALL(gs_pad_right(any(), integer())) CALL(gs_choice(below(2), list(), or_none(text())))
    CALL(gs_get_key(FUZZED_OP, 0, text(), or_none(any()))) CALL(gs_set_key(0, text(), any())) CALL(gs_add_to_key(FUZZED_OP, 0, text(), integer()))
  }
  return written();
}

static void call_and_check(void) {
  calls++;
  G->steps = below(50) ? G->most_steps : below(20);
  if (setjmp(trap)) traps++;
  else {
    V result = random_call();
    u32 at = below(KEPT);
    if (!IS_NUMBER(result) || !below(4)) digests[at] = checked(kept[at] = result);
    else checked(result);
  }
  u32 other = below(KEPT);
  assert(checked(kept[other]) == digests[other]);
  if (G->arena_top + GAP > TEXT_BUCKETS) return;
  ASAN_POISON_MEMORY_REGION(AT(G->arena_top), GAP);
  G->arena_top += GAP;
}

int main(int count, char **words) {
  assert(count == 3);
  srandom(atoi(words[1]));
  EACH(i, 624) G->twister[i] = random();
  G->most_steps = 100000, G->most_depth = 6, G->most_dice = 100, G->slots = FUZZED_SLOTS;
  EACH(play, atoi(words[2])) {
    G->most_size = below(4) ? 2000 : 40;
    make_constants();
    gs_start_play();
    // Some plays start with little room for objects, or for Strings.
    if (!below(4)) G->arena_top = TEXT_BUCKETS - 8 * below(3000);
    if (!below(4)) G->texts_top = END - 8 * below(300);
    u32 start = G->arena_top;
    EACH(i, KEPT) digests[i] = checked(kept[i]);
    EACH(i, CALLS_IN_A_PLAY) call_and_check();
    EACH(i, KEPT) assert(checked(kept[i]) == digests[i]);
    ASAN_UNPOISON_MEMORY_REGION(AT(start), G->arena_top - start);
  }
  printf("%llu calls, %llu traps\n", calls, traps);
}
