"""Represents sums and sorted lists so that the order of their terms does not matter.

A sum is kept open, as a constant plus one term for each base node, until something other than
another sum needs it. So `gsCount`, a loop with `if (die >= 5) hits++`, and a tally with
`counts[die]++` all become a `Fold`, in which `pools` can see that the dice are treated alike. Only
values far from overflow are summed this way, since the order of additions could decide whether a
sum overflows.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from gsruntime.odds import costs
from gsruntime.odds.network.nodes import (
    NOTHING,
    Network,
    Node,
    NotApplicable,
    Symbolic,
    Term,
    values_of,
)

_FAR_FROM_OVERFLOW = 2**40


class Fold(Node):
    """The sum of its inputs or, if `is_bag`, their sorted tuple. `NOTHING` is left out."""

    __slots__ = ("is_bag", "ranks")
    is_bag: bool
    ranks: dict[int, "Rank"]


class Rank(Node):
    """The item of a bag at `place` in ascending order."""

    __slots__ = ("place",)
    place: int


class Copies(Node):
    """How many items of a bag equal the one at `place`."""

    __slots__ = ("place",)
    place: int


class OpenSum(Symbolic):
    """A `constant` plus `terms`, which are keyed by their base nodes.

    `node` is set once the sum is needed as a single node, and stands for it from then on. If the
    sum is one of several constants, picked by tests, `choice` holds those tests.
    """

    __slots__ = ("choice", "constant", "node", "terms")

    def __init__(self, constant: int, terms: dict[Node, Node]) -> None:
        self.constant, self.terms = constant, terms
        self.node: Term = None
        self.choice: Any = None


def _plus(one: Any, other: Any) -> Any:
    return (0 if one is NOTHING else one) + (0 if other is NOTHING else other)


def _minus(value: Any) -> Any:
    return 0 if value is NOTHING else -value


def _or_zero(value: Any) -> Any:
    return 0 if value is NOTHING else value


def _extent(term: Node) -> tuple[int, int]:
    assert term.support
    if type(term.support) is range:
        return term.support[0], term.support[-1]
    values = list(map(_or_zero, term.support))
    return min(values), max(values)


def is_summable(value: Any) -> bool:
    """Whether the value is known to be an Integer that is far from overflow."""
    if type(value) is OpenSum:
        return value.node is None or is_summable(value.node)
    if isinstance(value, Node) and type(value.support) is range:
        values: Iterable[Any] | None = (value.support[0], value.support[-1])
    else:
        values = values_of(value)
    if isinstance(value, Node) and len(value.support or ()) > costs.LARGEST_SUPPORT:
        return False
    if values is None or not {int}.issuperset(map(type, values)):
        return False
    return bool(max(map(abs, values), default=0) < _FAR_FROM_OVERFLOW)


class Sums:
    """Builds the sums and sorted bags of one network, and reuses equal ones."""

    def __init__(self, network: Network) -> None:
        self.network = network
        self._folds: dict[object, Fold] = {}
        self._copies: dict[Rank, Copies] = {}

    def _parts(self, value: Any) -> tuple[int, dict[Node, Node]]:
        if type(value) is OpenSum:
            if value.node is None:
                return value.constant, value.terms
            value = value.node
        return (0, {value.base: value}) if isinstance(value, Node) else (_or_zero(value), {})

    def _made(self, constant: int, terms: dict[Node, Node]) -> Any:
        self.network.budget.pay_items(len(terms))
        if abs(constant) >= _FAR_FROM_OVERFLOW:
            return self.node(OpenSum(constant, terms))
        return OpenSum(constant, terms) if terms else constant

    def total(self, values: Iterable[Any], *, minus: Any = 0) -> Any:
        """Adds the values and subtracts `minus`. All of them must be summable."""
        constant, terms, apply = 0, dict[Node, Node](), self.network.apply
        less, taken = self._parts(minus)
        negated = OpenSum(-less, {}), *(apply(_minus, term) for term in taken.values())
        parts = *values, *negated
        self.network.budget.pay_items(len(parts))
        for value in parts:
            if type(value) is int:
                constant += value
                continue
            more, others = self._parts(value)
            self.network.budget.pay(1 + len(others) // costs.ITEMS_PER_STATE)
            constant += more
            if terms.keys().isdisjoint(others):
                terms |= others
                continue
            for base, term in others.items():
                term = apply(_plus, terms[base], term) if base in terms else term
                if not is_summable(term):
                    raise NotApplicable
                if isinstance(term, Node) and term.base is base:
                    terms[base] = term
                else:
                    del terms[base]
                    constant, terms = self._parts(self.total([OpenSum(constant, terms), term]))
        return self._made(constant, terms)

    def select(self, test: Term, whole_test: Term, yes: Any, no: Any) -> Any:
        """Picks one of two sums by a test. The terms that they share stay an open sum.

        `whole_test` is the test combined with the guard that it was made under.
        """
        (more, ones), (constant, others) = self._parts(yes), self._parts(no)
        self.network.budget.pay(len(ones) // costs.CHEAP_ITEMS_PER_STEP)
        common = {base: term for base, term in ones.items() if others.get(base) is term}
        rests = [
            {x: term for x, term in each.items() if x not in common} for each in (ones, others)
        ]
        if not common and any(len(rest) > 1 for rest in rests):
            return self.network.select(test, self.node(yes), self.node(no))
        if [base.guard for base in rests[0]] == [whole_test]:
            test = whole_test
        arms = self.node(OpenSum(more - constant, rests[0])), self.node(OpenSum(0, rests[1]))
        chosen = self.network.select(test, *arms)
        if not is_summable(chosen):
            return self.network.select(test, self.node(yes), self.node(no))
        return self.total([OpenSum(constant, common), chosen])

    def node(self, value: Any) -> Term:
        """Closes an open sum into a single term. Any other value is returned as it is."""
        if type(value) is not OpenSum:
            return value
        if value.node is None:
            terms = list(value.terms.values())
            made = self._fold(terms, is_bag=False) if terms[1:] else terms[0] if terms else 0
            value.node = self.network.apply(_plus, made, value.constant) if value.constant else made
        return value.node

    def so_far(self, value: Any) -> Term:
        """Returns a term for the sum's present value, and leaves the sum open for more terms."""
        is_open = type(value) is OpenSum and value.node is None
        return self.node(OpenSum(value.constant, value.terms) if is_open else value)

    def _fold(self, terms: Sequence[Node], *, is_bag: bool) -> Fold:
        if (key := (is_bag, *terms)) not in self._folds:
            self.network.budget.pay(2 * len(terms))
            support = None
            if not is_bag:
                low, high = map(sum, zip(*map(_extent, terms), strict=True))
                support = range(low, high + 1) if high - low < costs.LARGEST_SUPPORT else None
            fold = self._folds[key] = Fold(self.network.number(), terms, support)
            fold.is_bag, fold.ranks = is_bag, {}
        return self._folds[key]

    def ranked(self, terms: Sequence[Term], values: Sequence[Any]) -> list[Term]:
        """Sorts the terms, with `NOTHING` last. `values` lists every value that they can have."""
        nodes = [term if isinstance(term, Node) else self._certain(term) for term in terms]
        bag = self._fold(nodes, is_bag=True)
        support = (*values, NOTHING) if any(NOTHING in (x.support or ()) for x in nodes) else values
        for place in range(len(bag.ranks), len(nodes)):
            self.network.hold(len(support))
            rank = bag.ranks[place] = Rank(self.network.number(), [bag], tuple(support))
            rank.place = place
            rank.function = lambda items, at=place: items[at] if at < len(items) else NOTHING
        return list(bag.ranks.values())

    def copies(self, rank: Rank) -> Copies:
        """Counts the items that equal this rank's. The bag must be full on every path."""
        if rank not in self._copies:
            most = len(rank.inputs[0].inputs)
            made = Copies(self.network.number(), rank.inputs, range(1, most + 1))
            made.place, made.function = rank.place, lambda items: items.count(items[rank.place])
            self._copies[rank] = made
        return self._copies[rank]

    def _certain(self, value: Any) -> Node:
        return self.network.draw(lambda: ({value: 1}, 1), (), [value])
