// Gives equal Strings the same identity, so that comparing two takes one test.
//
// Every String is in one hash table. When a play makes a String that is there already, it gets that
// one instead. New Strings outlive their play, so what the runtime notes in them is still there in
// the next. Between plays, they are all dropped if they have grown too many.
//
// A String's identity is its own word. The exception is a constant that Python writes when a play
// has already made an equal String: it takes the identity of that one.

enum { TEXT_BUCKET_BITS = 16, MOST_PROBES = 200, TEXT_BYTES_KEPT = 1 << 20 };

INLINE int same_text(V a, V b) { return OBJECT(a)->owner == OBJECT(b)->owner; }
INLINE u32 hash_of(V text) { return OBJECT(text)->items; }
INLINE u32 *bucket_of(V text) { return (u32 *)AT(TEXT_BUCKETS) + hash_of(text) % (1 << TEXT_BUCKET_BITS); }

// Works out the String's hash, and returns an equal String from the table, or else 0.
INLINE u32 find_text(V text) {
  u32 n = OBJECT(text)->n, words = n / 8 + 1, probes = 0;
  u64 hash = n;
  EACH(i, words) hash = ((hash >> 29 | hash << 35) ^ WORDS(text)[i]) * 0x9E3779B97F4A7C15ull;
  OBJECT(text)->items = (hash ^ hash >> 32) * 0x9E3779B97F4A7C15ull >> 32;
  for (u32 other = *bucket_of(text); other; other = OBJECT(other)->room) {
    // Probes cost no steps, so Strings that were chosen to collide must not make them many.
    NEED(++probes < MOST_PROBES);
    if (hash_of(other) != hash_of(text) || OBJECT(other)->n != n) continue;
    V differences = 0;
    EACH(i, words) differences |= WORDS(other)[i] ^ WORDS(text)[i];
    if (!differences) return other;
  }
  return 0;
}

INLINE void add_text(V text, u32 identity) {
  OBJECT(text)->owner = identity;
  OBJECT(text)->room = *bucket_of(text);
  *bucket_of(text) = text;
}

// Adds the Strings that Python has written since the last call. The word before the header of each
// is the String that Python wrote before it.
static void intern_constants(void) {
  u32 top = G->texts_top;
  // If this traps, the next play starts with a new table.
  G->texts_top = END;
  for (u32 text = G->newest_text; text != G->newest_interned; text = ((V *)OBJECT(text))[-1]) {
    u32 equal = find_text(text);
    add_text(text, equal ? OBJECT(equal)->owner : text);
  }
  G->newest_interned = G->newest_text;
  G->texts_top = top;
}

static void drop_texts(void) {
  __builtin_memset(AT(TEXT_BUCKETS), 0, TEXTS - TEXT_BUCKETS);
  G->newest_interned = 0;
  G->texts_top = TEXTS;
  intern_constants();
}
