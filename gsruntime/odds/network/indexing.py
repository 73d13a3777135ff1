"""Traces reads and writes of one item, key or field, and conversions to a variable's type.

A random index is tried at each value that it can have, under a guard for that value. A Map that
gains keys at random, such as a tally of faces, becomes `Sparse`: it has a part for every key that
it might hold.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from gsruntime.language.builtins.builtin import Trait
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import alike, has_trait
from gsruntime.odds import costs
from gsruntime.odds.network.lists import Lists
from gsruntime.odds.network.nodes import (
    NOTHING,
    Node,
    NotApplicable,
    Symbolic,
    Term,
    is_equal,
    values_of,
)
from gsruntime.odds.network.shapes import (
    Branch,
    Entries,
    Items,
    Lazy,
    Sparse,
    Traced,
    Unordered,
    ignoring_order,
)
from gsruntime.odds.network.values import BIT, Values, constants_of, is_summable_value, traced
from gsruntime.values import containers, records
from gsruntime.values.kinds import ANY, List, Map
from gsruntime.values.types import Member, Type


def has_key(values: Values, entries: Entries | Sparse, key: str) -> Term:
    if key not in entries.parts or isinstance(entries, Entries):
        return int(key in entries.parts)
    has_it = values.network.truth(values.sums.so_far(entries.writes[key]))
    if entries.zeroed:
        values.zero_unless[has_it] = entries.parts[key]
    return has_it


def as_one_write(branch: t.If) -> t.Put | None:
    """Rewrites `if (gsContains(m, k)) m[k] = a; else m[k] = b;` as one write to `m[k]`.

    That shows that the key is present afterwards on both paths. Returns None for any other `if`.
    """
    test, there, absent = branch.operands[0], branch.then, branch.otherwise
    if isinstance(test, t.Logic) and test.symbol == "!":
        test, there, absent = test.operands[0], absent, there
    if not has_trait(test, Trait.SEARCHES):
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
    """Returns each text that the key may be, with a guard that holds where it is that text."""
    term = values.term(key)
    options = values_of(term)
    if options is None or len(options) > costs.MOST_COMBINATIONS:
        raise NotApplicable
    if not all(type(each) is str for each in options):
        raise NotApplicable
    values.budget.pay(costs.TRACED_OPERATION * len(options))
    return {each: values.network.apply(is_equal, term, each, support=(0, 1)) for each in options}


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
    """Returns the Map after some writes. `new` has a guard and a value for each key."""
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


class Indexing:
    """While a random index is tried at one of its values, `assumed` holds that value."""

    def __init__(self, lists: Lists) -> None:
        self.lists, self.values, self.network = lists, lists.values, lists.network
        self.assumed: dict[Node, Any] = {}

    def index(self, index: Traced) -> Traced:
        index = traced(self.values.term(index))
        return self.assumed.get(index, index) if isinstance(index, Node) else index

    def item(self, container: Traced, index: Traced) -> Traced:
        values, shuffles = self.values, self.lists.shuffles
        if type(container) is Items and (options := constants_of(index))[1:]:
            row = container.items[: container.sure]
            is_assumed = index.node in self.assumed
            if not is_assumed and all(
                0 <= at < len(row) and is_summable_value(row[at]) for at in options
            ):
                return values.for_each_choice(index, row.__getitem__)
        if taken := shuffles.at_random(container, index):
            return taken.item
        if type(container) is Unordered:
            raise NotApplicable
        index = self.index(index)
        if type(container) is Sparse:
            values.require(contains(values, container, index))
            return get(values, container, index, 0 if container.zeroed else NOTHING)
        if type(container) is Items:
            if (card := shuffles.next_card(container, values.term(index))) is not None:
                return card
            known = len(container.items) if container.packed else container.sure
            if type(index) is int and 0 <= index < known:
                values.require(container.present[index])
                return values.used(container.items[index])
        if type(container) not in (Items, Entries):
            return values.lift(
                partial(containers.item, values.budget), container, index, may_fail=True
            )
        if type(container) is Entries and container.layout:
            raise NotApplicable
        if type(container) is Items:
            parts = zip(container.items, self.lists.matches(container, index), strict=True)
        else:
            parts = zip(container.parts.values(), self._keys(container, index), strict=True)
        found = NOTHING
        for part, match in parts:
            found = values.select(Branch(match, match), part, found)
        return values.used(found)

    def get(self, container: Traced, index: Traced, fallback: Traced) -> Traced:
        values, index = self.values, self.index(index)
        if type(container) is Sparse or (type(container) is Entries and not container.layout):
            return get(values, container, index, fallback)
        if type(container) is not Items or not is_summable_value(index):
            return None
        length = values.length(container)
        inside = self.network.truth(
            values.lift(lambda at, n: int(0 <= at < n), index, length, support=BIT)
        )
        found = self._under(inside, {}, lambda: values.used(self.item(container, index)))
        return values.select(Branch(inside, inside), found, fallback)

    def _keys(self, entries: Entries, key: Traced) -> list[Term]:
        known = frozenset(entries.parts)
        has_it = self.values.lift(lambda x: int(type(x) is str and x in known), key, support=BIT)
        self.values.require(self.network.truth(has_it))
        return [self.lists.equal(key, each) for each in entries.parts]

    def field(self, record: Traced, name: str) -> Traced:
        if type(record) is not Entries:
            return self.values.lift(records.field, record, name, may_fail=True)
        if not record.layout or name not in record.parts:
            raise NotApplicable
        return self.values.used(record.parts[name])

    def put(self, container: Traced, path: list[Traced], value: Callable[[], Traced]) -> Traced:
        """Returns the container after a write. `value` is called for each index that is tried."""
        if not path:
            return value()
        values, step = self.values, path[0] if type(path[0]) is Member else self.index(path[0])
        container = values.opened(container)
        matches: dict[Any, Term]
        if self._adds_a_key(container, step):
            return self._put_sparsely(values.sparse(container), step, path[1:], value)
        if type(container) is Items:
            parts: Any = list(container.items)
            is_known = type(step) is int and 0 <= step < container.sure
            matches = (
                {step: 1} if is_known else dict(enumerate(self.lists.matches(container, step)))
            )
        elif type(container) is not Entries or (type(step) is Member) != bool(container.layout):
            raise NotApplicable
        elif type(step) is Member:
            if step.layout != container.layout:
                raise NotApplicable
            parts, matches = dict(container.parts), {step.name: 1}
        elif type(step) is str and (step in container.parts or not path[1:]):
            parts, matches = {**container.parts, step: container.parts.get(step)}, {step: 1}
        elif path[1:] or set(values_of(step) or [None]) <= container.parts.keys():
            parts, matches = (
                dict(container.parts),
                dict(zip(container.parts, self._keys(container, step), strict=True)),
            )
        else:
            raise NotApplicable
        is_exact = type(container) is Entries or container.packed
        for at, match in matches.items():
            if isinstance(match, Node) or match:
                tried = {step: at} if isinstance(step, Node) and is_exact else {}
                new = self._under(match, tried, partial(self.put, parts[at], path[1:], value))
                parts[at] = values.select(Branch(match, match), new, parts[at])
        values.budget.pay_items(len(parts))
        is_list = type(container) is Items
        return values.closed(
            Items(parts, container.present, packed=container.packed)
            if is_list
            else Entries(parts, container.layout)
        )

    def _adds_a_key(self, container: Traced, step: Traced) -> bool:
        """Whether the Map's keys will depend on rolls."""
        if type(container) is not Entries or container.layout or not isinstance(step, Node):
            return type(container) is Sparse
        return not set(values_of(step) or [None]) <= container.parts.keys()

    def _put_sparsely(
        self, entries: Sparse, key: Traced, path: list[Traced], value: Callable[[], Traced]
    ) -> Sparse:
        if path:
            self.values.require(contains(self.values, entries, key))
        new = {}
        for name, match in keys_in(self.values, key).items():
            if name in entries.parts or not path:
                tried = {key: name} if isinstance(key, Node) else {}
                work = partial(self.put, entries.parts.get(name), path, value)
                if (made := self._under(match, tried, work)) is not NOTHING:
                    new[name] = match, made
        return written(self.values, entries, new)

    def _under(self, test: Term, tried: dict[Node, Any], work: Callable[[], Traced]) -> Traced:
        values, outer = self.values, (self.values.guard, self.assumed)
        values.guard, self.assumed = self.network.both(values.guard, test), self.assumed | tried
        try:
            return work() if values.guard != 0 else NOTHING
        finally:
            values.guard, self.assumed = outer

    def conform(self, value: Traced, target: Type) -> Traced:
        """Converts part by part. Returns None if the value must be converted as a whole."""
        if self._has_type(value, target):
            return value
        if type(value) is Entries and not value.layout and target.layout:
            types = target.layout.types
            if value.parts.keys() == types.keys():
                parts = {
                    x: self._converted(value.parts[x], types[x], 1) for x in target.layout.places
                }
                return Entries(parts, target.layout)
        if type(value) is Items and target.kind is List and target.item:
            pairs = [(self._converted(x, target.item, p), p) for x, p in value.pairs()]
            return Items.of(pairs, packed=value.packed)
        return None

    def _converted(self, value: Traced, target: Type, present: Term) -> Traced:
        with self.values.under(present):
            if (made := self.conform(value, target)) is not None:
                return made
            convert = partial(records.conform, self.values.budget)
            return self.values.lift(convert, value, target, may_fail=True)

    def _has_type(self, value: Traced, wanted: Type) -> bool:
        value = ignoring_order(value)
        self.values.budget.pay(1)
        if type(value) is Entries and value.layout:
            return value.layout == wanted.layout
        if type(value) in (Items, Entries, Sparse):
            kind, parts = (
                (List, value.items) if type(value) is Items else (Map, value.parts.values())
            )
            self.values.budget.pay_items(len(parts))
            item = wanted.item
            return wanted.kind is kind and (not item or all(self._has_type(x, item) for x in parts))
        if is_summable_value(value):
            return wanted.kind is int
        if not isinstance(value, Symbolic) and wanted.item and type(value) in (List, Map):
            return self._has_type(self.values.opened(value), wanted)
        options = value.faces if isinstance(value, Lazy) else values_of(value)
        return (
            wanted.item is None
            and options is not None
            and all(
                type(each) is wanted.kind and getattr(each, "layout", None) == wanted.layout
                for each in options
            )
        )
