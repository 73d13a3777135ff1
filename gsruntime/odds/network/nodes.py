"""The network's nodes. Each is a random draw, or a function of earlier nodes.

A node's *support* holds every value that it can have, and perhaps more. A function of a single node
is tabulated over that node's support when it is made. So a chain such as `(die + 1) * 2 > 7` is one
step from its *base*, the die, and functions with equal tables are the same node.

A *guard* is a node that is 1 on the paths that reach some code, and 0 on the others. Where its
guard is 0, the code's values mean nothing and may be `NOTHING`. A draw under a guard is `NOTHING`
exactly when the guard is 0.

A *check* is a node that is 1 on the paths where the trace is not valid, as when the script fails.
If a check can be 1, the network does not apply.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from fractions import Fraction
from itertools import product
from math import prod
from operator import eq, ge, gt, itemgetter, le, lt, ne
from typing import Any, TypeAlias

from gsruntime.odds import costs
from gsruntime.odds.budget import Budget
from gsruntime.odds.tables import box
from gsruntime.values.errors import Fault

NOTHING: Any = type("Nothing", (), {"__repr__": lambda _: "NOTHING"})()
# A weight for each value, and the total that the weights are divided by.
Chances: TypeAlias = tuple[dict[Any, int], int]
# A node, or a value that is the same on every path. Floats are boxed.
Term: TypeAlias = Any


class NotApplicable(Exception):
    """The network cannot solve this script exactly."""


class Symbolic:
    """The base class of the stand-ins for values that depend on a roll."""

    __slots__ = ()


class Node(Symbolic):
    """A random variable: either `function` of its `inputs`, or drawn from `draw` of its inputs."""

    __slots__ = (
        "base",
        "call",
        "draw",
        "function",
        "guard",
        "holds_at",
        "id",
        "inputs",
        "support",
        "within",
    )

    def __init__(self, id: int, inputs: Iterable["Node"], support: Sequence[Any] | None) -> None:
        self.id, self.inputs, self.support, self.base = id, tuple(inputs), support, self
        self.function: Callable[..., Any] | None = None
        self.draw: Callable[..., Chances] | None = None
        # The function as it was given, with the nodes and constants that it takes.
        self.call: tuple[Callable[..., Any], Sequence[Term]] | None = None
        # For a draw, `guard` says where it is made. For a guard, `within` lists the other guards
        # that hold whenever this one does.
        self.guard: Term = 1
        self.within: tuple[Node, ...] = ()
        self.holds_at: int | None = None


class Mapped(Node):
    """A function of `base` alone. `values` are its results, in the order of the base's support."""

    __slots__ = ("values",)
    values: tuple[Any, ...]


def unboxed(term: Term) -> Any:
    """Returns the Float inside a box. Any other term, even another tuple, is returned as it is."""
    return term[0] if type(term) is tuple and term and type(term[0]) is float else term


def _both(one: object, other: object) -> int:
    return int(one == 1 and other == 1)


def _selected(test: object, yes: object, no: object) -> object:
    return yes if test == 1 else no


def _comparison(holds: Callable[[int, int], bool]) -> Callable[[Any, Any], Any]:
    return lambda a, b: NOTHING if a is NOTHING or b is NOTHING else 1 if holds(a, b) else 0


_SYMBOLS = {"==": eq, "!=": ne, "<": lt, "<=": le, ">": gt, ">=": ge}
_COMPARISONS = {symbol: _comparison(holds) for symbol, holds in _SYMBOLS.items()}
_WHOLE_OR_NOTHING = {int, type(NOTHING)}


# Applying these to whole columns is quicker than memoizing their results.
ON_COLUMNS: dict[object, Callable[..., list[Any]]] = {
    _both: lambda xs, ys: [1 if x == 1 == y else 0 for x, y in zip(xs, ys, strict=True)],
    _selected: lambda ts, xs, ys: [x if t == 1 else y for t, x, y in zip(ts, xs, ys, strict=True)],
}


class Network:
    """Makes the nodes of one trace, and reuses equal ones.

    `checks` are the nodes that are 1 on a path that fails. A roll with no largest outcome is cut
    off, and `shares` has the part of its chance that was kept. The `unknown` nodes stand for values
    that a shortcut has lost, so the result must not depend on them.
    """

    def __init__(self, budget: Budget) -> None:
        self.budget, self.count, self._cells = budget, 0, 0
        self.checks: list[Node] = []
        self.shares: list[Fraction] = []
        self.unknown: set[Node] = set()
        self._known: dict[object, Term] = {}
        self._exclusive: dict[tuple[Node, Node], bool] = {}

    def number(self) -> int:
        """Pays for a new node, and returns its id."""
        self.budget.pay(costs.NETWORK_NODE)
        self.hold(costs.CELLS_PER_NODE)
        self.count += 1
        return self.count

    def hold(self, cells: int) -> None:
        """Pays for memory that lasts as long as the network."""
        self._cells += cells
        self.budget.pay(cells // costs.CELLS_PER_STEP)
        self.budget.check_room(self._cells // costs.CELLS_PER_STATE)

    def draw(
        self, chances: Callable[..., Chances], given: Sequence[Term], support: Iterable[Any] | None
    ) -> Node:
        inputs, filled = _bound(chances, given)
        node = Node(self.number(), inputs, None if support is None else tuple(support))
        node.draw = filled
        return node

    def apply(
        self,
        function: Callable[..., Any],
        *given: Term,
        support: Sequence[Any] | None = None,
        price: int = 1,
    ) -> Term:
        """Returns the term for `function(*given)`. The function must also accept `NOTHING`.

        With no `support`, it is computed if that is cheap. An empty one means that it is not worth
        computing. `price` is the cost of one call.
        """
        nodes = [each for each in given if isinstance(each, Node)]
        if not nodes:
            return function(*given)
        self.budget.pay(costs.NETWORK_APPLY)
        if base := _common_base(nodes):
            columns = [_column(each, base) for each in given]
            self.budget.pay(price * len(columns[0]) // costs.TABULATED_PER_STEP)
            return self._mapped(base, tuple(map(function, *columns)))
        if (key := (function, *given)) in self._known:
            return self._known[key]
        inputs, filled = _bound(function, given)
        supports = [each.support or () for each in inputs]
        if support is None and 0 < (count := prod(map(len, supports))) <= costs.MOST_COMBINATIONS:
            self.budget.pay(price * count // costs.TABULATED_PER_STEP)
            support = tuple(dict.fromkeys([filled(*values) for values in product(*supports)]))
        if support is not None and len(support) == 1:
            return support[0]
        node = self._known[key] = Node(self.number(), inputs, support or None)
        node.function, node.call = filled, (function, given)
        self.hold(len(support) if isinstance(support, tuple | list) else 0)
        return node

    def _mapped(self, base: Node, values: tuple[Any, ...]) -> Term:
        support = tuple(dict.fromkeys(values))
        if len(support) == 1:
            return support[0]
        assert base.support
        if values == tuple(base.support):
            return base
        if (key := (base, values)) not in self._known:
            node = self._known[key] = Mapped(self.number(), [base], support)
            node.base, node.values = base, values
            self.hold(costs.CELLS_PER_ENTRY * len(values))
            node.function = dict(zip(base.support, values, strict=True)).__getitem__
        return self._known[key]

    def lift(
        self,
        function: Callable[..., Any],
        given: Sequence[Term],
        guard: Callable[[], Term] | None,
        support: Sequence[Any] | None = None,
    ) -> Term:
        """Applies a GS operation to terms, and adds a check for the values on which it fails.

        `guard` returns the current guard. It is None for an operation that cannot fail.
        """
        faults: set[tuple[Any, ...]] = set()
        is_checked = True

        def lifted(*values: Any) -> Any:
            if NOTHING in values:
                return NOTHING
            try:
                return box(function(*map(unboxed, values)))
            except Fault:
                if not is_checked:
                    raise NotApplicable from None
                faults.add(values)
                return NOTHING

        def fails(on: object, *values: Any) -> int:
            return int(on == 1 and lifted(*values) is NOTHING and values in faults)

        result = self.apply(
            lifted, *given, support=None if guard else support, price=costs.LIFTED_VALUE
        )
        is_tabulated = not isinstance(result, Node) or result.base is not result or result in given
        is_tabulated = is_tabulated or (
            result.support is not None and result.support is not support
        )
        if faults or (guard and not is_tabulated):
            if guard is None:
                raise NotApplicable
            self.check(self.apply(fails, guard(), *given, support=(0, 1), price=costs.LIFTED_VALUE))
        else:
            is_checked = False
        return _unless_certain(result)

    def compared(self, symbol: str, one: Term, other: Term) -> Term:
        """Compares two Integer terms, which cannot fail. Returns None for other types."""
        for support in map(support_of, (one, other)):
            if support is None or len(support) > costs.LARGEST_SUPPORT:
                return None
            if not _WHOLE_OR_NOTHING.issuperset(map(type, support)):
                return None
            self.budget.pay(len(support) // costs.CELLS_PER_STEP)
        made = self.apply(_COMPARISONS[symbol], one, other, support=(0, 1, NOTHING))
        return _unless_certain(made)

    def check(self, fails: Term) -> None:
        if isinstance(fails, Node):
            self.checks.append(fails)
        elif fails == 1:
            raise NotApplicable

    def truth(self, value: Term) -> Term:
        """Turns an Integer into a guard, which is 1 where the Integer is not 0."""
        if isinstance(value, Node) and value.support and {*value.support} <= {0, 1}:
            return value
        return self.apply(_is_true, value, support=(0, 1))

    def negation(self, guard: Term) -> Term:
        return self.apply(_is_false, guard, support=(0, 1))

    def both(self, one: Term, other: Term) -> Term:
        if implies(one, other):
            return one
        if implies(other, one):
            return other
        made = self.apply(_both, one, other, support=(0, 1))
        if isinstance(made, Node):
            made.within = (*{*made.within, one, other} - {made},)
        return made

    def either(self, one: Term, other: Term, *, within: Term = 1) -> Term:
        if implies(one, other):
            return other
        if implies(other, one):
            return one
        made = self.apply(_either, one, other, support=(0, 1))
        if isinstance(made, Node) and isinstance(within, Node) and made.id > within.id:
            made.within = (*{*made.within, within},)
        return made

    def exclude(self, one: Term, other: Term) -> bool:
        """Whether the two guards are known never to hold together."""
        if not isinstance(one, Node) or not isinstance(other, Node):
            return bool(one == 0 or other == 0)
        if (one, other) not in self._exclusive:
            ones, others = _implied(one), _implied(other)
            self.budget.pay(len(ones) + len(others))
            self._exclusive[one, other] = any(
                (1, 1) not in zip(_column(a, base), _column(b, base), strict=True)
                for base in ones.keys() & others.keys()
                if base.support
                for a, b in product(ones[base], others[base])
            )
        return self._exclusive[one, other]

    def select(self, test: Term, yes: Term, no: Term) -> Term:
        if not isinstance(test, Node):
            return yes if test == 1 else no
        if yes is no:
            return yes
        ones, others = support_of(yes), support_of(no)
        both = None if ones is None or others is None else tuple(dict.fromkeys([*ones, *others]))
        self.budget.pay(len(both or ()) // costs.ITEMS_PER_STATE)
        return self.apply(_selected, test, yes, no, support=both)


def _unless_certain(term: Term) -> Term:
    if isinstance(term, Node) and term.support is not None and len(term.support) == 2:
        # The value is never read where it is NOTHING, so the node is in effect a constant.
        values = [value for value in term.support if value is not NOTHING]
        return values[0] if len(values) == 1 else term
    return term


def is_equal(one: object, other: object) -> int:
    return int(one == other)


def _is_true(value: object) -> int:
    return int(value is not NOTHING and value != 0)


def _is_false(value: object) -> int:
    return int(value != 1)


def _either(one: object, other: object) -> int:
    return int(one == 1 or other == 1)


def support_of(term: Term) -> Collection[Any] | None:
    return term.support if isinstance(term, Node) else (term,)


def values_of(term: Term) -> list[Any] | None:
    """The support without `NOTHING`."""
    support = support_of(term)
    return None if support is None else [value for value in support if value is not NOTHING]


def implies(one: Term, other: Term) -> bool:
    """Whether the other guard is known to hold wherever this one does."""
    if not isinstance(one, Node) or not isinstance(other, Node):
        return bool(one == 0 or other == 1)
    if one.base is other.base and one.base.support and one is not other:
        return not _holds_at(one) & ~_holds_at(other)
    stack, seen = [one], {one}
    while stack:
        if (guard := stack.pop()) is other:
            return True
        stack += (outer := [x for x in guard.within if x not in seen and x.id >= other.id])
        seen.update(outer)
    return False


def _holds_at(guard: Node) -> int:
    """Returns a mask with a byte for each value of the guard's base: 1 where the guard holds."""
    if guard.holds_at is None:
        bits = bytes(value == 1 for value in _column(guard, guard.base))
        guard.holds_at = int.from_bytes(bits, "little")
    return guard.holds_at


def _implied(guard: Node) -> dict[Node, list[Node]]:
    """Returns the guards that are known to hold wherever this one does, grouped by base."""
    found: dict[Node, list[Node]] = {}
    stack, seen = [guard], {guard}
    while stack:
        found.setdefault(stack[-1].base, []).append(stack[-1])
        stack += (outer := [x for x in stack.pop().within if x not in seen])
        seen.update(outer)
    return found


def _common_base(nodes: Sequence[Node]) -> Node | None:
    for base in (node.base for node in reversed(nodes)):
        if base.support and len(base.support) <= costs.LARGEST_SUPPORT:
            if all(node.base is base or node is base.guard for node in nodes):
                return base
    return None


def _column(term: Term, base: Node) -> Sequence[Any]:
    """Returns the term's value for each value in the base's support."""
    assert base.support
    if term is base:
        return base.support
    if not isinstance(term, Node):
        return [term] * len(base.support)
    if isinstance(term, Mapped) and term.base is base:
        return term.values
    return [int(value is not NOTHING) for value in base.support]


def _bound(
    function: Callable[..., Any], given: Sequence[Term]
) -> tuple[list[Node], Callable[..., Any]]:
    """Returns the distinct nodes among the arguments, and `function` with the constants bound."""
    inputs = list(dict.fromkeys(each for each in given if isinstance(each, Node)))
    if len(inputs) == len(given):
        return inputs, function
    constants = tuple(each for each in given if not isinstance(each, Node))
    later = iter(range(len(inputs), len(inputs) + len(constants)))
    places = [inputs.index(each) if isinstance(each, Node) else next(later) for each in given]
    if places == sorted(set(places)):
        return inputs, lambda *values: function(*values, *constants)
    arranged = itemgetter(*places)
    return inputs, lambda *values: function(*arranged(values + constants))
