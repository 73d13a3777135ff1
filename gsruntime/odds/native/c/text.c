// Strings. Their UTF-8 is padded with zeros to whole words, and to at least one word.

enum { NUMERALS = 256, CHARACTERS_PER_STEP = 16 };
#define IS_ASCII(v) (OBJECT(v)->n == OBJECT(v)->size)

// UTF-8 sorts by bytes as text does by code points.
static int order_of_texts(V a, V b) {
  u32 m = OBJECT(a)->n, n = OBJECT(b)->n;
  EACH(i, m < n ? m : n) if (BYTES(a)[i] != BYTES(b)[i]) return BYTES(a)[i] < BYTES(b)[i] ? -1 : 1;
  return (m > n) - (m < n);
}

// A String is built just after the last one, so only one can be built at a time.
INLINE V begin_text(void) {
  NEED(G->texts_top + sizeof(Object) <= END);
  V text = G->texts_top + STR;
  *OBJECT(text) = (Object){.hint = ~0u};
  return text;
}

INLINE u8 *grow_text(V text, u32 bytes, u32 characters) {
  Object *o = OBJECT(text);
  NEED((u64)G->texts_top + sizeof(Object) + o->n + bytes + 16 <= END && (o->size += characters) <= G->most_size);
  o->n += bytes;
  return BYTES(text) + o->n - bytes;
}

static void add_part(V text, V part) {
  if (TAG(part) == INT) {
    u64 rest = part < 0 ? -(part >> 3) : part >> 3;
    u32 length = 1 + (part < 0);
    for (u64 more = rest; more > 9; more /= 10) length++;
    u8 *out = grow_text(text, length, length);
    out[0] = '-';
    do out[--length] = '0' + rest % 10;
    while (rest /= 10);
    return;
  }
  if (TAG(part) != STR) part = ask(TO_TEXT, part, NONE, NONE);
  u8 *out = grow_text(text, OBJECT(part)->n, OBJECT(part)->size);
  EACH(i, (OBJECT(part)->n + 7) / 8) __builtin_memcpy(out + 8 * i, WORDS(part) + i, 8);
}

static V end_text(V text) {
  u32 n = OBJECT(text)->n;
  __builtin_memset(grow_text(text, 0, 0), 0, 8);
  pay(1 + n / CHARACTERS_PER_STEP);
  u32 equal = find_text(text);
  if (equal) return equal;
  G->texts_top += sizeof(Object) + n / 8 * 8 + 8;
  add_text(text, text);
  return text;
}

static V joined(V *parts, u32 count, V separator) {
  V text = begin_text();
  pay(count / 2);
  EACH(i, count) {
    if (i && separator) add_part(text, separator);
    add_part(text, parts[i]);
  }
  return end_text(text);
}

static V to_text(V v) {
  if (TAG(v) == STR) return v;
  if (TAG(v) != INT) return ask(TO_TEXT, v, NONE, NONE);
  if ((u64)v < NUMBER(NUMERALS)) return ((V *)AT(G->numerals))[v >> 3];
  V text = begin_text();
  add_part(text, v);
  return end_text(text);
}

// The caller ends the String, and may first change its bytes.
static V begin_substring(V text, u32 start, u32 end) {
  u32 characters = 0;
  EACH(i, end - start) characters += (BYTES(text)[start + i] & 0xC0) != 0x80;
  V made = begin_text();
  u8 *out = grow_text(made, end - start, characters);
  EACH(i, end - start) out[i] = BYTES(text)[start + i];
  return made;
}

INLINE V substring(V text, u32 start, u32 end) {
  if (end - start != 1) return end_text(begin_substring(text, start, end));
  pay(1);
  return ((V *)AT(G->numerals))[NUMERALS + BYTES(text)[start]];
}

// The offset in bytes of the character at this index, which may be the text's length.
static u32 offset_of(V text, u32 index) {
  if (IS_ASCII(text)) return index;
  u32 at = 0;
  pay(index / CHARACTERS_PER_STEP);
  EACH(i, index) do at++;
  while ((BYTES(text)[at] & 0xC0) == 0x80);
  return at;
}

INLINE int has_at(V text, u32 at, V piece) {
  if (OBJECT(piece)->n > OBJECT(text)->n - at) return 0;
  EACH(i, OBJECT(piece)->n) if (BYTES(text)[at + i] != BYTES(piece)[i]) return 0;
  return 1;
}

static void pay_for_search(V text, V piece) {
  pay((V)OBJECT(text)->n * (1 + OBJECT(piece)->n / 16) / CHARACTERS_PER_STEP);
}

static int has_text(V text, V piece) {
  pay_for_search(text, piece);
  EACH(at, OBJECT(text)->n + 1) if (has_at(text, at, piece)) return 1;
  return 0;
}

static V recased(V op, V text, u8 first, int shift) {
  if (!IS_ASCII(text)) return ask(op, text, NONE, NONE);
  V made = begin_substring(text, 0, OBJECT(text)->n);
  EACH(i, OBJECT(made)->n) if ((u8)(BYTES(made)[i] - first) < 26) BYTES(made)[i] += shift;
  return end_text(made);
}

EXPORT(to_text)(V v) { return to_text(v); }
EXPORT(concat)(V count) { return joined((V *)AT(ARGUMENTS), count, 0); }
EXPORT(join_text)(V list, V separator) { return joined(ITEMS(list), OBJECT(list)->n, separator); }
EXPORT(hole_text)(V v, V comma) { return TAG(v) == LIST ? gs_join_text(v, comma) : to_text(v); }
EXPORT(upper)(V op, V text) { return recased(op, text, 'a', 'A' - 'a'); }
EXPORT(lower)(V op, V text) { return recased(op, text, 'A', 'a' - 'A'); }

EXPORT(starts_with)(V text, V start) {
  pay(OBJECT(start)->n / CHARACTERS_PER_STEP);
  return NUMBER(has_at(text, 0, start));
}

EXPORT(map_key)(V v) {
  NEED(TAG(v) <= STR);
  return to_text(v);
}

static V padded(V v, V width, int is_left) {
  V part = to_text(v), spaces = (width >> 3) - OBJECT(part)->size;
  NEED(width >> 3 <= G->most_size);
  V text = begin_text();
  if (!is_left) add_part(text, part);
  EACH(i, spaces > 0 ? spaces : 0) *grow_text(text, 1, 1) = ' ';
  if (is_left) add_part(text, part);
  return end_text(text);
}

EXPORT(pad_left)(V v, V width) { return padded(v, width, 1); }
EXPORT(pad_right)(V v, V width) { return padded(v, width, 0); }

// Python rounds the digits that a Float shows, which differs from this only very near a tie.
EXPORT(fixed)(V op, V v, V places) {
  V unit = 1;
  EACH(i, places >= 0 && places <= NUMBER(9) ? places >> 3 : 0) unit *= 10;
  double scaled = __builtin_fabs(as_double(v)) * unit, nearest = __builtin_rint(scaled);
  if ((places && unit == 1) || scaled > 1e11 || __builtin_fabs(scaled - nearest) > 0.4999)
    return ask(op, v, places, NONE);
  V text = begin_text(), digits = nearest;
  if (digits && as_double(v) < 0) *grow_text(text, 1, 1) = '-';
  add_part(text, NUMBER(digits / unit));
  if (places) *grow_text(text, 1, 1) = '.';
  while (unit /= 10) *grow_text(text, 1, 1) = '0' + digits / unit % 10;
  pay(12);
  return end_text(text);
}
