// Runs the operations that only Python has, from a cache of what Python did (see ../traces.py).
//
// One hash table serves that cache and the count of results. A key is a row of words. A value is
// added to it as its own word if it is an Integer or a constant, and is spelled out otherwise.

enum { FAILS, RESULT, ROLL, READ, WRITE, WORLD };
// The Python operations that the runtime itself uses. The script's own are numbered after these.
enum { TO_TEXT, DICE_PLAN, CONFORM_FIELD, FIELD_TYPE, KEY_PLAN };
enum { BUCKET_BITS = 17, RECENT_BITS = 11, RESULT_KEY = 0 };
#define IS_LASTING(v) (TAG(v) == INT || (v) < ARENA)

typedef struct {
  V kind, a, b, next;
} Node;

typedef struct {
  u32 next, words, value, next_result;
  V key[];
} Entry;

static V draw(V count);

INLINE void add_word(V word) {
  NEED(G->key_words < (CONSTANTS - KEY) / 8);
  ((V *)AT(KEY))[G->key_words++] = word;
}

INLINE void begin_key(V word) {
  ((V *)AT(KEY))[0] = word;
  G->key_words = 1;
}

// A value that is spelled out starts with a negative word, which holds its tag and its length.
static void spell_out(V v);

INLINE void add_to_key(V v) {
  if (IS_LASTING(v)) add_word(v);
  else spell_out(v);
}

static void spell_out(V v) {
  Object *o = OBJECT(v);
  u32 n = TAG(v) == FLOAT ? 0 : o->n;
  add_word(-NUMBER(n + 1) + TAG(v));
  pay(1 + n / 16);
  if (TAG(v) == FLOAT) add_word(*(V *)o);
  else if (TAG(v) == STR) EACH(i, (n + 7) / 8) add_word(((V *)BYTES(v))[i]);
  else {
    if (TAG(v) == RECORD) add_word(o->aux);
    if (TAG(v) == MAP) EACH(i, n) add_to_key(ITEMS(o->aux)[i]);
    EACH(i, n) add_to_key(ITEMS(v)[i]);
  }
}

// Returns the address of the current key's entry. A new entry has the value 0.
INLINE u32 find_entry(void) {
  V *key = (V *)AT(KEY);
  u32 words = G->key_words;
  u64 hash = 0;
  EACH(i, words) hash = ((hash >> 29 | hash << 35) ^ key[i]) * 0x9E3779B97F4A7C15ull;
  u32 *bucket = (u32 *)AT(BUCKETS) + (hash >> (64 - BUCKET_BITS));
  for (u32 at = *bucket; at; at = ((Entry *)AT(at))->next) {
    Entry *entry = (Entry *)AT(at);
    u32 same = 0;
    while (entry->words == words && same < words && entry->key[same] == key[same]) same++;
    if (same == words) return at;
  }
  u32 at = allocate_in_cache(sizeof(Entry) + 8 * words);
  Entry *entry = (Entry *)AT(at);
  *entry = (Entry){.next = *bucket, .words = words};
  EACH(i, words) entry->key[i] = key[i];
  return *bucket = at;
}

static u32 next_node(void) {
  Entry *entry = (Entry *)AT(find_entry());
  if (!entry->value) {
    entry->value = explain();
    intern_constants();
    NEED(entry->value);
  }
  return entry->value;
}

// A slot holds the text that the play has written to a key, NONE if it removed the key, or else 0.
INLINE void write_slot(u32 slot, V text) {
  G->written += !((V *)AT(SLOTS))[slot] - !text;
  ((V *)AT(SLOTS))[slot] = text;
}

// Python's price for each use of a key grows with the number of keys written.
INLINE V result_of(Node *node) {
  pay(node->b + node->next * G->written / 4);
  return node->a;
}

// Follows the trace that starts at this node, and returns its result.
static V follow(u32 at) {
  V *slots = (V *)AT(SLOTS);
  for (;;) {
    Node *node = (Node *)AT(at);
    NEED(node->kind != FAILS);
    if (node->kind == RESULT) return result_of(node);
    if (node->kind == WRITE) {
      write_slot(node->a, node->b);
      at = node->next;
      continue;
    }
    // A READ remembers the constant that it last saw, and where that led.
    if (node->kind == READ && node->next && slots[node->a] == node->b) {
      at = node->next;
      continue;
    }
    begin_key(at);
    if (node->kind == ROLL) add_word(NUMBER(draw(node->a)));
    else if (node->kind == READ) add_to_key(slots[node->a]);
    else EACH(i, G->slots) add_to_key(slots[i]);
    at = next_node();
    if (node->kind == READ && slots[node->a] < ARENA) node->b = slots[node->a], node->next = at;
  }
}

// Integers and constants mean the same in every play, so a question that has only those can be
// recognised by its words, without building a key.
typedef struct {
  V a, b, c;
  u32 op, node;
} Question;

static __attribute__((noinline)) u32 first_node(Question *recent, V op, V a, V b, V c) {
  begin_key(-1 - op);
  add_to_key(a);
  add_to_key(b);
  add_to_key(c);
  u32 is_lasting = IS_LASTING(a) && IS_LASTING(b) && IS_LASTING(c), node = next_node();
  if (is_lasting) *recent = (Question){a, b, c, op, node};
  return node;
}

static V ask(V op, V a, V b, V c) {
  u64 hash = (op + a * 0x9E3779B1ull + b * 0x85EBCA77ull + c * 0xC2B2AE3Dull) * 0x9E3779B97F4A7C15ull;
  Question *recent = (Question *)AT(RECENT) + (hash >> (64 - RECENT_BITS));
  int is_known = recent->node && !((recent->a ^ a) | (recent->b ^ b) | (recent->c ^ c) | (recent->op ^ op));
  u32 at = is_known ? recent->node : first_node(recent, op, a, b, c);
  return ((Node *)AT(at))->kind == RESULT ? result_of((Node *)AT(at)) : follow(at);
}

EXPORT(ask)(V op, V count) {
  begin_key(-1 - op);
  EACH(i, count) add_to_key(((V *)AT(ARGUMENTS))[i]);
  return follow(next_node());
}
