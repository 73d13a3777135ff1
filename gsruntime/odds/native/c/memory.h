// How values and the state of a play are laid out. ../heap.py has the same numbers.

typedef unsigned char u8;
typedef unsigned u32;
typedef unsigned long long u64;

// A value is a 64-bit word whose low three bits are a tag. An Integer is stored times 8, so it has
// 61 bits. Any other value is an address plus its tag. An opaque value, such as a Character, has
// meaning only to Python. NONE is an unset variable, or an argument that was left out.
typedef long long V;
enum { INT, STR, LIST, MAP, RECORD, FLOAT, OPAQUE, NONE };

// The regions of memory. The C stack lies below them all.
enum {
  STATE = 0x40000,
  ARGUMENTS = 0x42000,  // for functions that take any number of values
  SLOTS = 0x44000,      // the keys that this play has written
  RECENT = 0x70000,     // the latest questions that `ask` has looked up
  BUCKETS = 0x80000,    // the hash table of traces.c
  POOL = 0x100000,      // the script's constants, one word each
  KEY = 0x180000,       // the key that is being looked up in that hash table
  CONSTANTS = 0x200000, // objects that Python has written; they are never changed by a script
  CACHE = 0x2200000,    // what the runtime keeps from play to play
  ARENA = 0x3200000,    // objects of the current play; nothing is freed until it ends
  TEXT_BUCKETS = 0x5200000, // the hash table of interning.c
  TEXTS = 0x5240000,        // the Strings that plays have made
  END = 0x7200000,
};

// The header of every object but a Float, which is a bare double. A String's UTF-8 and a record's
// fields follow it directly.
typedef struct {
  u32 size, depth; // as in Python: characters and items through nesting, and levels of nesting
  u32 n;           // items, or a String's bytes
  u32 items;       // the address of the items, or a String's hash
  u32 room;        // how many items fit at that address, or the next String in its bucket
  u32 owner;       // the token of the variable that may change it in place, or a String's identity
  u32 aux;         // a Map's List of keys, that List's index, a record's layout, or a dice plan
  u32 hint;        // the position at which a Map last had this String, or an index's mask
} Object;

typedef struct {
  V steps, most_steps, spent, budget;
  u32 newest_text, most_size, most_depth, most_dice;
  u32 plays, played, results, slots;
  u32 index, twists, start_index, start_twists; // the generator's position, now and at the start
  u32 cache_top, numerals, arena_top, token;
  u32 written, key_words, texts_top, newest_interned;
  u32 twister[624];
  u64 next_play, stream; // only if `scores` is set: see values/play_stream.py
  u32 scores;            // where each play's result is written as a double, or 0 to count results
} State;

#ifdef __wasm__
#define AT(address) ((u8 *)(u32)(address))
#define EXPORT(name) __attribute__((export_name(#name))) V gs_##name
#define bail __builtin_trap
__attribute__((import_module("host"), import_name("explain"))) u32 explain(void);
__attribute__((import_module("host"), import_name("power"))) void power_in_python(void);
#else
extern u8 memory[END];
_Noreturn void bail(void);
u32 explain(void);
#define AT(address) (memory + (u32)(address))
#define EXPORT(name) V gs_##name
#endif

#define INLINE static inline __attribute__((always_inline))
#define NEED(holds) (__builtin_expect(!(holds), 0) ? bail() : (void)0)
#define EACH(i, count) for (u32 i = 0, i##_end = (count); i < i##_end; i++)
#define G ((State *)AT(STATE))
#define TAG(v) ((u32)(v) & 7)
#define OBJECT(v) ((Object *)AT((u32)(v) & ~7u))
#define ITEMS(v) ((V *)AT(OBJECT(v)->items))
#define BYTES(v) ((u8 *)(OBJECT(v) + 1))
#define WORDS(v) ((V *)BYTES(v))
#define NUMBER(n) ((V)(n) * 8)
#define IS_NUMBER(v) (TAG(v) == INT || TAG(v) == FLOAT)
#define IS_CONTAINER(v) (TAG(v) - LIST <= RECORD - LIST)
#define HAS_HEADER(v) (!IS_NUMBER(v) && TAG(v) != NONE)

INLINE void pay(V steps) { NEED((G->steps -= steps) >= 0); }
INLINE u32 size_of(V v) { return HAS_HEADER(v) ? OBJECT(v)->size : 0; }
INLINE u32 depth_of(V v) { return HAS_HEADER(v) ? OBJECT(v)->depth : 0; }

INLINE u32 allocate(u64 bytes) {
  u32 at = G->arena_top;
  NEED(bytes <= TEXT_BUCKETS - at);
  G->arena_top = at + bytes;
  return at;
}

static u32 allocate_in_cache(u64 bytes) {
  u32 at = G->cache_top;
  G->cache_top = bytes <= ARENA - at ? at + bytes : ARENA;
  NEED(G->cache_top < ARENA);
  return at;
}

static V to_text(V v);
static V join(V left, V right);
