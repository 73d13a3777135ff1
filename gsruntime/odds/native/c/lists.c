// The builtins on Lists and Maps. Some of them take Strings too.

EXPORT(length)(V v) { return NUMBER(TAG(v) == STR ? OBJECT(v)->size : OBJECT(v)->n); }
EXPORT(keys)(V map) { return list_of(ITEMS(OBJECT(map)->aux), OBJECT(map)->n); }
EXPORT(values)(V map) { return list_of(ITEMS(map), OBJECT(map)->n); }

EXPORT(loop_items)(V v) {
  NEED(TAG(v) == LIST || TAG(v) == MAP);
  return TAG(v) == LIST ? v : gs_keys(v);
}

// Checks and pays for a gsRange, and returns its length.
EXPORT(range_length)(V start, V end) {
  V length = end > start ? calculate('-', end, start) >> 3 : 0;
  NEED(length <= G->most_size);
  pay(length);
  return length;
}

EXPORT(range)(V start, V end) {
  V list = gs_new_list(gs_range_length(start, end));
  EACH(i, OBJECT(list)->size = OBJECT(list)->n) ITEMS(list)[i] = start + NUMBER(i);
  return list;
}

EXPORT(loop_places)(V v) {
  if (TAG(v) != LIST) return gs_loop_items(v);
  pay(1 + OBJECT(v)->n / 4);
  return gs_range(0, NUMBER(OBJECT(v)->n));
}

EXPORT(repeat)(V item, V count) {
  NEED(count >> 3 <= G->most_size);
  V list = gs_new_list(count > 0 ? count >> 3 : 0);
  EACH(i, OBJECT(list)->n) ITEMS(list)[i] = item;
  return measured(list);
}

INLINE u32 clamped(V index, u32 most) { return index < 0 ? 0 : index >> 3 > most ? most : index >> 3; }

EXPORT(slice)(V v, V from, V to) {
  u32 length = gs_length(v) >> 3, start = clamped(from, length), end = clamped(to, length);
  if (end < start) end = start;
  if (TAG(v) == LIST) return list_of(ITEMS(v) + start, end - start);
  return substring(v, offset_of(v, start), offset_of(v, end));
}

EXPORT(reverse)(V op, V v) {
  if (TAG(v) == STR && !IS_ASCII(v)) return ask(op, v, NONE, NONE);
  u32 n = OBJECT(v)->n;
  V made = TAG(v) == STR ? begin_substring(v, 0, n) : copy(v);
  if (TAG(v) == STR) EACH(i, n) BYTES(made)[i] = BYTES(v)[n - 1 - i];
  else EACH(i, n) ITEMS(made)[i] = ITEMS(v)[n - 1 - i];
  return TAG(v) == STR ? end_text(made) : made;
}

EXPORT(insert)(V list, V index, V item) {
  u32 n = OBJECT(list)->n, at = index >> 3;
  NEED(index >= 0 && index >> 3 <= n);
  V made = copy(list);
  if (TAG(item) == STR) pay(OBJECT(item)->size / CHARACTERS_PER_STEP);
  append(made, item);
  for (u32 i = n; i > at; i--) ITEMS(made)[i] = ITEMS(made)[i - 1];
  ITEMS(made)[at] = item;
  return made;
}

INLINE void pay_to_search(V list, V item) { pay(OBJECT(list)->size / (IS_NUMBER(item) || TAG(item) == STR ? 4 : 2)); }

EXPORT(find_from)(V list, V start, V item) {
  NEED(start >= 0);
  pay_to_search(list, item);
  V *items = ITEMS(list);
  for (u32 n = OBJECT(list)->n, at = clamped(start, n); at < n; at++)
    if (same(items[at], item)) return NUMBER(at);
  return NUMBER(-1);
}

EXPORT(find)(V list, V item) { return gs_find_from(list, 0, item); }

EXPORT(count)(V list, V item) {
  u32 count = 0;
  pay_to_search(list, item);
  EACH(i, OBJECT(list)->n) count += same(ITEMS(list)[i], item);
  return NUMBER(count);
}

EXPORT(contains)(V v, V item) {
  if (TAG(v) == LIST) return NUMBER(gs_find_from(v, 0, item) >= 0);
  if (TAG(v) == MAP) return NUMBER(find_position(v, item) >= 0);
  NEED(TAG(item) == STR);
  return NUMBER(has_text(v, item));
}

static u32 count_true(V list) {
  u32 count = 0;
  pay(OBJECT(list)->n / 4);
  EACH(i, OBJECT(list)->n) {
    NEED(TAG(ITEMS(list)[i]) == INT);
    count += ITEMS(list)[i] != 0;
  }
  return count;
}

EXPORT(any)(V list) { return NUMBER(count_true(list) > 0); }
EXPORT(all)(V list) { return NUMBER(count_true(list) == OBJECT(list)->n); }

EXPORT(split)(V text, V separator) {
  V list = new_container(LIST, 8);
  u32 n = OBJECT(text)->n, gap = OBJECT(separator)->n, start = 0;
  pay_for_search(text, separator);
  for (u32 at = !gap; at <= n; at++) {
    if (gap ? at < n && !has_at(text, at, separator) : (BYTES(text)[at] & 0xC0) == 0x80) continue;
    append(list, substring(text, start, at));
    pay(1);
    start = at + gap;
    if (gap && at < n) at += gap - 1;
  }
  pay(1);
  return list;
}

typedef struct {
  V key, item;
} Pair;

// A stable merge sort. `spare` has room for half of the pairs.
static void sort_pairs(Pair *pairs, Pair *spare, u32 n, int sign) {
  if (n <= 12) {
    EACH(i, n) {
      Pair next = pairs[i];
      u32 at = i;
      for (; at && order_of(pairs[at - 1].key, next.key) == sign; at--) pairs[at] = pairs[at - 1];
      pairs[at] = next;
    }
    return;
  }
  u32 half = n / 2, right = half, out = 0;
  sort_pairs(pairs, spare, half, sign);
  sort_pairs(pairs + half, spare, n - half, sign);
  EACH(i, half) spare[i] = pairs[i];
  for (u32 left = 0; left < half;)
    pairs[out++] = right < n && order_of(spare[left].key, pairs[right].key) == sign ? pairs[right++] : spare[left++];
}

// Sorts a List in place, by a field of its items or else by the items themselves.
static V sorted(V list, V field, int sign) {
  u32 n = OBJECT(list)->n, top = G->arena_top;
  Pair *pairs = (Pair *)AT(allocate(sizeof(Pair) * (n + n / 2ull)));
  EACH(i, n) {
    V item = ITEMS(list)[i], key = item;
    if (field) key = *(V *)AT(TAG(item) == RECORD ? gs_field_address(item, field) : gs_item_address(item, field));
    NEED(IS_NUMBER(key) || TAG(key) == STR);
    pay(size_of(key) / 8 + (TAG(key) == STR));
    pairs[i] = (Pair){key, item};
  }
  sort_pairs(pairs, pairs + n, n, sign);
  EACH(i, n) ITEMS(list)[i] = pairs[i].item;
  // Looking up a field may have allocated an index, which must stay.
  if (!field) G->arena_top = top;
  return list;
}

EXPORT(sort)(V list) {
  pay(OBJECT(list)->n);
  return sorted(clone(list, 0), 0, 1);
}

EXPORT(sort_by)(V list, V field, V descending) {
  u32 n = OBJECT(list)->n;
  pay((V)n * (2 + (n < 128 ? 0 : 3) + OBJECT(field)->size / 64));
  return sorted(clone(list, 0), field, descending && descending != NONE ? -1 : 1);
}
