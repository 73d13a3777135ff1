"""Maps whose keys are added by rolls, as in a tally of faces."""

from typing import Any

from gsruntime.language.builtins import collections
from gsruntime.language.ir import tree as t
from gsruntime.odds import costs
from gsruntime.odds.network.commuting import alike
from gsruntime.odds.network.nodes import NOTHING, Term, Unsuited, values_of
from gsruntime.odds.network.shapes import Branch, Entries, Items, Sparse, Traced, Unordered
from gsruntime.odds.network.values import Values, is_summable_value
from gsruntime.values.kinds import ANY, Map


def has_key(values: Values, entries: Entries | Sparse, key: str) -> Term:
    if key not in entries.parts or isinstance(entries, Entries):
        return int(key in entries.parts)
    has_it = values.network.truth(values.sums.so_far(entries.writes[key]))
    if entries.zeroed:
        values.zero_unless[has_it] = entries.parts[key]
    return has_it


def as_one_write(branch: t.If) -> t.Put | None:
    """`if (gsContains(m, k)) m[k] = a; else m[k] = b;` writes the key whichever way it goes."""
    test, there, absent = branch.operands[0], branch.then, branch.otherwise
    if isinstance(test, t.Logic) and test.symbol == "!":
        test, there, absent = test.operands[0], absent, there
    if not isinstance(test, t.Apply) or test.builtin.function is not collections.contains:
        return None
    if test.operands[0].kind is not Map or len(absent) != 1 or there[1:]:
        return None
    for write in (*there, *absent):
        if not isinstance(write, t.Put) or len(write.operands) != 3:
            return None
        if not all(map(alike, write.operands[:2], test.operands)):
            return None
    old = there[0].operands[2] if there else t.Index(ANY, test.span, test.operands)
    new = t.Choose(ANY, test.span, (test, old, absent[0].operands[2]))
    return t.Put(branch.span, absent[0].targets, (*test.operands, new))


def keys_in(values: Values, key: Traced) -> dict[str, Term]:
    """For each text that a key may be, a guard that says that it is."""
    term = values.term(key)
    options = values_of(term)
    if options is None or len(options) > costs.MOST_COMBINATIONS:
        raise Unsuited
    if not all(type(each) is str for each in options):
        raise Unsuited
    values.budget.pay(costs.TRACED_OPERATION * len(options))
    return {each: values.network.apply(_is_equal, term, each, support=(0, 1)) for each in options}


def _is_equal(one: Any, other: Any) -> int:
    return int(one == other)


def contains(values: Values, entries: Entries | Sparse, key: Traced) -> Term:
    network, found = values.network, 0
    for name, match in keys_in(values, key).items():
        found = network.either(found, network.both(match, has_key(values, entries, name)))
    return found


def get(values: Values, entries: Entries | Sparse, key: Traced, fallback: Traced) -> Traced:
    found = NOTHING
    is_zeroed = isinstance(entries, Sparse) and entries.zeroed
    for name, match in keys_in(values, key).items():
        part = entries.parts.get(name, fallback)
        if not (is_zeroed and type(fallback) is int and fallback == 0):
            has_it = has_key(values, entries, name)
            part = values.select(Branch(has_it, has_it), part, fallback)
        found = values.select(Branch(match, match), part, found)
    return values.used(found)


def written(values: Values, entries: Sparse, new: dict[str, tuple[Term, Traced]]) -> Sparse:
    """`new` has for each key where it is written, and with what."""
    parts, writes = dict(entries.parts), dict(entries.writes)
    values.budget.pay_items(len(parts))
    zeroed = entries.zeroed and all(is_summable_value(value) for _, value in new.values())
    for key, (match, value) in new.items():
        old = parts.get(key, 0 if zeroed else NOTHING)
        parts[key] = values.select(Branch(match, match), value, old)
        writes[key] = values.sums.total([writes.get(key, 0), match])
    return Sparse(parts, writes, zeroed)


def listed(values: Values, entries: Sparse, *, keys: bool) -> Unordered:
    pairs = (
        (key if keys else part, has_key(values, entries, key))
        for key, part in entries.parts.items()
    )
    return Unordered(Items.of(pairs))
