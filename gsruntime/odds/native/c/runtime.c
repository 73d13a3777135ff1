// The runtime of translated scripts. It is freestanding C, shipped as ../runtime.wasm.
//
// Every function either gives exactly what Python gives, or traps, and Python then plays that play
// again. So there are no error messages here. A function also charges at least as many steps as its
// Python counterpart, so that only Python ever decides that a limit was passed.
//
// A function whose first parameter is `op` handles the common cases itself, and leaves the others
// to that Python operation through `ask` (traces.c).
//
// To run it under sanitizers, include this file in a native program that defines `bail`,
// `explain` and `memory` (see memory.h).

#include "memory.h"
#include "interning.c"
#include "traces.c"
#include "numbers.c"
#include "power.c"
#include "text.c"
#include "containers.c"
#include "operators.c"
#include "lists.c"
#include "chance.c"
#include "keys.c"

// Stands for a value that the runtime has no form for. A call shows in a trap's backtrace, where a
// plain trap might be merged into the statement before it.
EXPORT(bail)(void) { bail(); }

EXPORT(start_play)(void) {
  State *g = G;
  g->steps = g->most_steps;
  g->arena_top = ARENA;
  g->token = g->written = 0;
  g->start_index = g->index;
  g->start_twists = g->twists;
  g->stream = mixed(g->next_play++);
  if (g->texts_top > TEXTS + TEXT_BYTES_KEPT) drop_texts();
  EACH(i, g->slots) ((V *)AT(SLOTS))[i] = 0;
  return 0;
}

static V goes_on(void) {
  State *g = G;
  g->spent += g->most_steps - g->steps;
  return ++g->played < g->plays && g->spent <= g->budget;
}

// Writes the play's result as `score_of` in ../../estimate/scores.py gives it. `op` turns text into
// an Integer. Returns whether the batch goes on.
EXPORT(score_play)(V result, V unmet, V op) {
  double score = __builtin_nan("");
  if (TAG(result) != STR || !same_text(result, unmet)) {
    if (TAG(result) == STR) result = gs_to_integer(op, result);
    NEED(IS_NUMBER(result));
    score = as_double(result);
  }
  pay(0);
  ((double *)AT(G->scores))[G->played] = score;
  return goes_on();
}

// Counts the play's result. Returns whether the batch goes on.
EXPORT(finish_play)(V result) {
  State *g = G;
  begin_key(RESULT_KEY);
  add_to_key(result);
  pay(0);
  u32 at = find_entry();
  Entry *entry = (Entry *)AT(at);
  if (!entry->value++) {
    entry->next_result = g->results;
    g->results = at;
  }
  return goes_on();
}
