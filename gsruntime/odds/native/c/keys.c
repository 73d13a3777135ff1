// gsGetKV, gsSetKV and gsAddKV. A key may hold any number, so these cannot have a trace for each.
//
// Python is asked only about the character and the key's name (`key_plan` in ../traces.py). It checks and
// charges for the access, and gives a List of these. A character with bonuses is left to traces.
typedef struct {
  V slot, effects_slot, groups_slot, has_bonuses, own, fallback;
} KeyPlan;

#define SLOT(number) (((V *)AT(SLOTS))[(number) >> 3])

enum { GETS, ADDS, SETS };

INLINE KeyPlan *plan_of(V who, V key, int use) { return (KeyPlan *)ITEMS(ask(KEY_PLAN, who, key, NUMBER(use))); }
INLINE int is_plain(KeyPlan *plan) { return !(plan->has_bonuses | SLOT(plan->effects_slot) | SLOT(plan->groups_slot)); }

// The character's own text, or else the world's default, or else NONE.
INLINE V base_key(KeyPlan *plan) {
  V own = SLOT(plan->slot) ? SLOT(plan->slot) : plan->own;
  return own == NONE ? plan->fallback : own;
}

static void write_key(KeyPlan *plan, V text) {
  pay(OBJECT(text)->size / CHARACTERS_PER_STEP);
  write_slot(plan->slot >> 3, plan->own != NONE && same_text(text, plan->own) ? 0 : text);
}

EXPORT(get_key)(V op, V who, V key, V fallback) {
  KeyPlan *plan = plan_of(who, key, GETS);
  if (!is_plain(plan)) return ask(op, who, key, fallback);
  V text = base_key(plan);
  NEED(text != NONE || fallback != NONE);
  return text == NONE ? to_text(fallback) : text;
}

EXPORT(set_key)(V who, V key, V v) {
  write_key(plan_of(who, key, SETS), to_text(v));
  return 0;
}

EXPORT(add_to_key)(V op, V who, V key, V n) {
  KeyPlan *plan = plan_of(who, key, ADDS);
  V text = base_key(plan);
  if (!is_plain(plan) || text == NONE || OBJECT(text)->n > 15) return ask(op, who, key, n);
  V sum = calculate('+', gs_to_integer(op, text), n);
  write_key(plan, to_text(sum));
  return sum;
}
