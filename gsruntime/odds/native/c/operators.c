// Operators and type checks on values whose types are not known until the script runs.

static int same_slowly(V a, V b);

INLINE int same(V a, V b) {
  if (a == b) return 1;
  if (!TAG(a | b)) return 0;
  return TAG(a) == STR && TAG(b) == STR ? same_text(a, b) : same_slowly(a, b);
}

static int same_slowly(V a, V b) {
  if (IS_NUMBER(a) && IS_NUMBER(b)) return !order_of_numbers(a, b);
  if (TAG(a) != TAG(b) || !IS_CONTAINER(a)) return 0;
  Object *x = OBJECT(a), *y = OBJECT(b);
  if (x->size != y->size || x->n != y->n || (TAG(a) == RECORD && x->aux != y->aux)) return 0;
  EACH(i, x->n) {
    int at = TAG(a) == MAP ? position_of(b, ITEMS(x->aux)[i]) : (int)i;
    if (at < 0 || !same(ITEMS(a)[i], ITEMS(b)[at])) return 0;
  }
  return 1;
}

INLINE int order_of(V a, V b) {
  return TAG(a) == STR && TAG(b) == STR ? order_of_texts(a, b) : order_of_numbers(a, b);
}

static void pay_to_compare(V a, V b) {
  u32 least = size_of(a) < size_of(b) ? size_of(a) : size_of(b);
  pay(least / (TAG(a) == STR && TAG(b) == STR ? CHARACTERS_PER_STEP : 4));
}

EXPORT(equal)(V a, V b) {
  pay_to_compare(a, b);
  return same(a, b);
}

EXPORT(order)(V a, V b) {
  pay_to_compare(a, b);
  return order_of(a, b);
}

EXPORT(arithmetic)(V symbol, V a, V b) {
  if (IS_NUMBER(a) && IS_NUMBER(b)) return calculate(symbol, a, b);
  NEED(symbol == '+');
  pay(3);
  if (TAG(a) == LIST || TAG(b) == LIST) return join(a, b);
  if (TAG(a) == MAP && TAG(b) == MAP) return merge(a, b);
  NEED(TAG(a) == STR || TAG(b) == STR);
  V text = begin_text();
  add_part(text, a);
  add_part(text, b);
  return end_text(text);
}

// A chain of + that starts with text. It gives text unless one of its parts is a List.
EXPORT(add_to_text)(V count) {
  V *parts = (V *)AT(ARGUMENTS), total = parts[0];
  int has_list = 0;
  EACH(i, count) has_list |= TAG(parts[i]) == LIST;
  if (!has_list) return joined(parts, count, 0);
  EACH(i, count - 1) total = gs_arithmetic('+', total, parts[i + 1]);
  return total;
}

// A type arrives as a List of its tag, its layout or class, its items' type, and its Python form.
static int has_type(V v, V type) {
  V *parts = ITEMS(type);
  if (NUMBER(TAG(v)) != parts[0] || (parts[1] && OBJECT(v)->aux != parts[1])) return 0;
  if (!parts[2]) return 1;
  V *item = ITEMS(parts[2]);
  pay(OBJECT(v)->n / 4 + (item[1] || item[2] ? OBJECT(v)->n : 0));
  EACH(i, OBJECT(v)->n) if (!has_type(ITEMS(v)[i], parts[2])) return 0;
  return 1;
}

// Gives a value its type, if that only takes making Floats of its Integers. Otherwise gives NONE.
static V widened(V v, V type) {
  V *parts = ITEMS(type);
  if (has_type(v, type)) return v;
  if (TAG(v) == INT && parts[0] == NUMBER(FLOAT)) return as_float(v);
  if (NUMBER(TAG(v)) != parts[0] || !parts[2]) return NONE;
  V made = clone(v, 0);
  pay(2 + 2 * OBJECT(v)->n + OBJECT(v)->size / 4);
  EACH(i, OBJECT(v)->n) if ((ITEMS(made)[i] = widened(ITEMS(v)[i], parts[2])) == NONE) return NONE;
  return made;
}

// `what` names an item that is passed by `ref`, which may not be converted.
EXPORT(conform)(V op, V v, V type, V what) {
  V made = what == NONE || has_type(v, type) ? widened(v, type) : NONE;
  return made == NONE ? ask(op, v, ITEMS(type)[3], what) : made;
}

EXPORT(conform_addition)(V op, V v, V type) {
  if (TAG(v) == LIST) return gs_conform(op, v, type, NONE);
  V item = widened(v, ITEMS(type)[2]);
  if (item == NONE) return ask(op, v, ITEMS(type)[3], NONE);
  V list = gs_new_list(1);
  ITEMS(list)[0] = item;
  return measured(list);
}

// `tags` has a bit for each tag that is allowed as it is.
EXPORT(expect)(V op, V tags, V v, V kinds, V what) {
  if (tags >> TAG(v) & 1) return v;
  return TAG(v) == INT && tags >> FLOAT & 1 ? as_float(v) : ask(op, v, kinds, what);
}
