// Making, reading and writing Lists, Maps and records.
//
// A Map holds its values, and refers to a List of its keys. Copies of a Map share that List, and
// each sees only its own first `n` keys. A long List of keys gets a hash index when it is searched.
//
// The functions that write are given a container that the caller owns (see ../translate.py).

enum { LONGEST_UNINDEXED = 8 };

INLINE V new_container(u32 tag, u64 room) {
  u32 at = allocate(sizeof(Object) + 8 * room);
  *OBJECT(at) = (Object){.depth = 1, .items = at + sizeof(Object), .room = room};
  return at + tag;
}

INLINE void fit(Object *o) { NEED(o->size <= G->most_size && o->depth <= G->most_depth); }

// Copies two items at a time, which the compiler does with one instruction.
INLINE void copy_items(V *to, V *from, u32 n) {
  for (u32 i = 1; i < n; i += 2) __builtin_memcpy(to + i - 1, from + i - 1, 16);
  if (n) to[n - 1] = from[n - 1];
}

static void make_room(Object *o, u32 more) {
  u64 room = 2ull * o->n + more + 4;
  u32 items = allocate(8 * room);
  copy_items((V *)AT(items), (V *)AT(o->items), o->n);
  o->items = items;
  o->room = room;
}

// Adds an item without charging for it.
INLINE void append(V container, V item) {
  Object *o = OBJECT(container);
  if (o->n == o->room) make_room(o, 1);
  ITEMS(container)[o->n++] = item;
  o->size += 1 + size_of(item);
  if (depth_of(item) >= o->depth) o->depth = depth_of(item) + 1;
  fit(o);
}

// Works out the size and depth of a container whose `n` items have been filled in.
static V measured(V container) {
  Object *o = OBJECT(container);
  V *items = ITEMS(container), tags = 0;
  u64 size = (u64)o->size + o->n;
  u32 depth = 0;
  EACH(i, o->n) tags |= items[i];
  if (TAG(tags)) EACH(i, o->n) {
    size += size_of(items[i]);
    if (depth_of(items[i]) > depth) depth = depth_of(items[i]);
  }
  pay(1 + o->n / (TAG(tags) ? 2 : 4));
  NEED(size <= G->most_size);
  o->size = size;
  o->depth = depth + 1;
  fit(o);
  return container;
}

static V list_of(V *items, u32 n) {
  V list = new_container(LIST, n);
  EACH(i, n) ITEMS(list)[i] = items[i];
  OBJECT(list)->n = n;
  return measured(list);
}

INLINE V clone(V v, u32 more) {
  Object *o = OBJECT(v);
  V made = new_container(TAG(v), (u64)o->n + more);
  copy_items(ITEMS(made), ITEMS(v), o->n);
  OBJECT(made)->size = o->size;
  OBJECT(made)->depth = o->depth;
  OBJECT(made)->n = o->n;
  OBJECT(made)->aux = TAG(v) == LIST ? 0 : o->aux;
  return made;
}

INLINE V copy(V v) {
  NEED(IS_CONTAINER(v));
  pay(TAG(v) == MAP ? OBJECT(v)->n : OBJECT(v)->n / 4);
  return clone(v, TAG(v) == LIST ? 2 : 0);
}

static void add_to_index(Object *keys, u32 position) {
  u32 *index = (u32 *)AT(keys->aux), at = hash_of(((V *)AT(keys->items))[position]);
  while (index[at & keys->hint]) at++;
  index[at & keys->hint] = position + 1;
}

static void make_index(u32 address) {
  Object *keys = OBJECT(address);
  u32 places = 4u << (32 - __builtin_clz(keys->n));
  u32 index = address < ARENA ? allocate_in_cache(4 * places) : allocate(4 * places);
  EACH(i, places) ((u32 *)AT(index))[i] = 0;
  keys->aux = index;
  keys->hint = places - 1;
  EACH(i, keys->n) add_to_index(keys, i);
}

static __attribute__((noinline)) int search_keys(V map, V key) {
  Object *o = OBJECT(map), *keys = OBJECT(o->aux), *text = OBJECT(key);
  V *names = ITEMS(o->aux);
  u32 found = ~0u;
  if (o->n <= LONGEST_UNINDEXED) {
    for (found = o->n - 1; found != ~0u && !same_text(names[found], key);) found--;
  } else {
    if (!keys->aux) make_index(o->aux);
    u32 *index = (u32 *)AT(keys->aux), at = hash_of(key);
    while ((found = index[at & keys->hint] - 1) != ~0u && !same_text(names[found], key)) at++;
  }
  // A long key costs steps, so it gets no hint, which would skip this payment.
  if (text->size >= CHARACTERS_PER_STEP) pay(text->size / CHARACTERS_PER_STEP);
  else if (found != ~0u) text->hint = found;
  return found < o->n ? (int)found : -1;
}

// Returns the position of a key in a Map, or -1.
INLINE int position_of(V map, V key) {
  u32 hint = OBJECT(key)->hint;
  if (hint < OBJECT(map)->n && same_text(ITEMS(OBJECT(map)->aux)[hint], key)) return hint;
  return search_keys(map, key);
}

// Returns the position of an index in a List or a key in a Map, or -1.
INLINE int find_position(V container, V index) {
  if (TAG(container) == LIST) {
    NEED(TAG(index) == INT);
    return (u64)index < (u64)NUMBER(OBJECT(container)->n) ? index >> 3 : -1;
  }
  NEED(TAG(container) == MAP);
  return position_of(container, TAG(index) == STR ? index : gs_map_key(index));
}

// The address of an item, which must be there.
EXPORT(item_address)(V container, V index) {
  int at = find_position(container, index);
  NEED(at >= 0);
  return OBJECT(container)->items + 8 * at;
}

// The same for a field whose record is not known until now. A layout has a Map of its fields.
EXPORT(field_address)(V record, V name) {
  NEED(TAG(record) == RECORD);
  int at = position_of(OBJECT(OBJECT(record)->aux)->aux, name);
  NEED(at >= 0);
  return OBJECT(record)->items + 8 * at;
}

EXPORT(get)(V container, V index, V fallback) {
  int at = find_position(container, index);
  return at < 0 ? fallback : ITEMS(container)[at];
}

// Returns the greatest depth of an item. The search stops at an item of depth `most`.
static u32 deepest(V container, u32 most) {
  u32 depth = 0, seen = 0;
  while (seen < OBJECT(container)->n && depth != most) {
    u32 next = depth_of(ITEMS(container)[seen++]);
    if (next > depth) depth = next;
  }
  pay(1 + 2 * seen);
  return depth;
}

// Corrects a container after one item has changed. An extent is a size and a depth in one word, as
// a header starts. This takes the item's old extent, and returns the container's old one.
EXPORT(resize)(V container, V item, V old_extent) {
  Object *o = OBJECT(container);
  V before = *(V *)o;
  u32 depth = depth_of(item), old_depth = old_extent >> 32;
  o->size += size_of(item) - (u32)old_extent;
  if (depth >= o->depth) o->depth = depth + 1;
  else if (depth < old_depth && old_depth == o->depth - 1) o->depth = 1 + deepest(container, ~0u);
  fit(o);
  return before;
}

EXPORT(store)(V container, V address, V item) {
  V *place = (V *)AT(address), old = *place;
  *place = item;
  if (TAG(item) == STR) pay(OBJECT(item)->size / CHARACTERS_PER_STEP);
  if (TAG(old | item)) gs_resize(container, item, HAS_HEADER(old) ? *(V *)OBJECT(old) : 0);
  return 0;
}

static void add_key(V map, V key, V item) {
  Object *o = OBJECT(map);
  if (o->aux < ARENA || OBJECT(o->aux)->n != o->n) {
    V own = new_container(LIST, o->n + 4);
    EACH(i, o->n) ITEMS(own)[i] = ITEMS(o->aux)[i];
    OBJECT(own)->n = o->n;
    o->aux = own;
  }
  Object *keys = OBJECT(o->aux);
  if (keys->n == keys->room) make_room(keys, 1);
  ITEMS(o->aux)[keys->n++] = key;
  if (2 * keys->n > keys->hint) keys->aux = 0;
  if (keys->aux) add_to_index(keys, o->n);
  o->size += OBJECT(key)->size;
  append(map, item);
}

EXPORT(set_item)(V container, V index, V item) {
  int at = find_position(container, index);
  if (at >= 0) return gs_store(container, OBJECT(container)->items + 8 * at, item);
  NEED(TAG(container) == MAP);
  pay(size_of(item) * (TAG(item) == STR) / CHARACTERS_PER_STEP);
  add_key(container, to_text(index), item);
  return 0;
}

// Writes a field of a record whose type is not known until now, converting the item to fit it.
EXPORT(set_field)(V record, V name, V item) {
  V address = gs_field_address(record, name), old = *(V *)AT(address);
  if (TAG(old) != TAG(item) || !(IS_NUMBER(item) || TAG(item) == STR))
    item = ask(CONFORM_FIELD, item, OBJECT(record)->aux, name);
  return gs_store(record, address, item);
}

// Adds one item to a List, or all the items of another List.
EXPORT(extend)(V list, V added) {
  if (TAG(added) != LIST) {
    if (TAG(added) == STR) pay(OBJECT(added)->size / CHARACTERS_PER_STEP);
    append(list, added);
    return 0;
  }
  Object *o = OBJECT(list), *more = OBJECT(added);
  u32 count = more->n;
  pay(count / 4);
  o->size += more->size;
  if (more->depth > o->depth) o->depth = more->depth;
  fit(o);
  if (o->n + count > o->room) make_room(o, count);
  copy_items(ITEMS(list) + o->n, ITEMS(added), count);
  o->n += count;
  return 0;
}

static V join(V left, V right) {
  V made = TAG(left) == LIST ? clone(left, TAG(right) == LIST ? OBJECT(right)->n : 1) : new_container(LIST, 4);
  if (TAG(left) != LIST) append(made, left);
  pay(1 + OBJECT(made)->n / 4);
  gs_extend(made, right);
  return made;
}

// An item that has left its variable may be kept by another, so it loses its tokens.
static void disown(V v) {
  if (!IS_CONTAINER(v) || !OBJECT(v)->owner) return;
  OBJECT(v)->owner = 0;
  if (OBJECT(v)->depth == 1) return;
  pay(OBJECT(v)->n);
  EACH(i, OBJECT(v)->n) disown(ITEMS(v)[i]);
}

static V take_out(V container, V index) {
  Object *o = OBJECT(container);
  int at = find_position(container, index);
  NEED(at >= 0);
  V *items = ITEMS(container), old = items[at];
  o->n--;
  o->size -= 1 + size_of(old);
  if (TAG(container) == MAP) {
    V keys = new_container(LIST, o->n + 2), *names = ITEMS(o->aux);
    EACH(i, o->n) ITEMS(keys)[i] = names[i + (i >= (u32)at)];
    OBJECT(keys)->n = o->n;
    o->size -= OBJECT(names[at])->size;
    o->aux = keys;
  }
  pay(2 + o->n / (TAG(container) == MAP ? 16 : at ? 128 : 1024));
  if (at) EACH(i, o->n - at) items[at + i] = items[at + i + 1];
  else o->items += 8, o->room--;
  if (depth_of(old) && depth_of(old) + 1 == o->depth) o->depth = 1 + deepest(container, depth_of(old));
  return old;
}

EXPORT(remove_in_place)(V container, V index) {
  disown(take_out(container, index));
  return 0;
}

EXPORT(remove)(V container, V index) {
  NEED(TAG(container) == LIST || TAG(container) == MAP);
  V made = clone(container, 0);
  pay(OBJECT(made)->n / 2);
  take_out(made, index);
  return made;
}

EXPORT(copy)(V v) { return copy(v); }
EXPORT(join)(V left, V right) { return join(left, right); }
EXPORT(measured)(V container) { return measured(container); }

EXPORT(adopt)(V v, V token) {
  V made = copy(v);
  OBJECT(made)->owner = token;
  return made;
}

// A List or a record whose items the caller fills in, before it calls `measured`.
EXPORT(new_list)(V count) {
  V list = new_container(LIST, count);
  OBJECT(list)->n = count;
  return list;
}

EXPORT(new_record)(V count, V layout) {
  V record = new_container(RECORD, count);
  OBJECT(record)->n = count;
  OBJECT(record)->aux = layout;
  OBJECT(record)->size = OBJECT(layout)->size;
  return record;
}

EXPORT(new_map)(V room) {
  V map = new_container(MAP, room);
  OBJECT(map)->aux = new_container(LIST, room);
  pay(1 + room / 2);
  return map;
}

static V merge(V left, V right) {
  V made = clone(left, OBJECT(right)->n);
  pay(2 * (OBJECT(left)->n + OBJECT(right)->n) + 1 + OBJECT(right)->size / CHARACTERS_PER_STEP);
  EACH(i, OBJECT(right)->n) gs_set_item(made, ITEMS(OBJECT(right)->aux)[i], ITEMS(right)[i]);
  return made;
}

EXPORT(merge)(V left, V right) { return merge(left, right); }
