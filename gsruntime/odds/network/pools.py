"""Replaces dice that the script treats alike with a count of how many show each face.

Dice are alike if they have the same chances, only folds (sums and sorted bags) read them, and each
fold reads them all in the same way. Swapping two such dice changes nothing, so only the counts
matter. Faces that no fold can tell apart count as one. The counts are dealt one face at a time,
each from a binomial over the dice that are left (Liu, "Icepool: Efficient Computation of Dice Pool
Probabilities", AIIDE 2022). Two simpler cases are tried first. A single sum is a power of the die's
polynomial. A single sorted list is dealt one die at a time, from the end that the script reads.

A deal's weights are whole numbers over one total, so its draws need no common denominator.

`unsort` and `composite_dice` run first, and rewrite the network so that more dice are alike.
"""

from collections.abc import Callable, Iterable, Sequence
from math import comb
from operator import add, itemgetter
from typing import Any, NamedTuple

from gsruntime.odds import costs
from gsruntime.odds.dice.formulas import sum_of
from gsruntime.odds.network.elimination import users_of
from gsruntime.odds.network.nodes import (
    NOTHING,
    Chances,
    Mapped,
    Network,
    Node,
    NotApplicable,
    Term,
)
from gsruntime.odds.network.shapes import View
from gsruntime.odds.network.sums import Copies, Fold, Rank

Users = dict[Node, list[Node]]
# For each fold, what it takes from one die, for each face in turn.
Usage = tuple[tuple[Fold, tuple[tuple[Any, ...], ...]], ...]
_FIRST, _SECOND = itemgetter(0), itemgetter(1)


class Share(NamedTuple):
    """What a fold gets from one face: its `values`, repeated `times` times."""

    values: tuple[Any, ...]
    times: Term


def usage_of(draw: Node, users: Users) -> Usage | None:
    """Describes how folds read a draw.

    Returns None if anything but a fold reads it, or if a fold counts it where it is not drawn.
    """
    assert draw.support
    taken: dict[Fold, list[Sequence[Any]]] = {}
    for user in users[draw]:
        values = user.values if isinstance(user, Mapped) else draw.support
        for fold in users[user] if isinstance(user, Mapped) else [user]:
            if not isinstance(fold, Fold):
                return None
            neutral = (NOTHING,) if fold.is_bag else (NOTHING, 0)
            if isinstance(draw.guard, Node) and values[-1] not in neutral:
                return None
            faces = values[:-1] if isinstance(draw.guard, Node) else values
            taken.setdefault(fold, []).append(faces)
    return tuple((fold, _by_face(fold, taken[fold])) for fold in sorted(taken, key=lambda x: x.id))


def _by_face(fold: Fold, columns: list[Sequence[Any]]) -> tuple[tuple[Any, ...], ...]:
    if not columns[1:]:
        neutral = (NOTHING,) if fold.is_bag else (NOTHING, 0)
        return tuple([() if x in neutral else (x,) for x in columns[0]])
    rows = (tuple(sorted(x for x in row if x is not NOTHING)) for row in zip(*columns, strict=True))
    return tuple(rows if fold.is_bag else ((sum(row),) if sum(row) else () for row in rows))


def kinds_of_face(usage: Usage) -> list[list[int]]:
    """Groups the faces that the folds cannot tell apart, in the order that folds read them."""
    kinds: dict[tuple[Any, ...], list[int]] = {}
    for face, taken in enumerate(zip(*(faces for _, faces in usage), strict=True)):
        kinds.setdefault(taken, []).append(face)
    first = {taken: next((at for at, x in enumerate(taken) if x), len(taken)) for taken in kinds}
    return [kinds[taken] for taken in sorted(kinds, key=first.__getitem__)]


def is_ignored(usage: Usage, face: int) -> bool:
    return not any(faces[face] for _, faces in usage)


class Folds:
    """Collects the shares that each fold gets, and then turns each fold into a chain of steps."""

    def __init__(self, network: Network, users: Users, roots: set[Node], *, by_faces: bool) -> None:
        self.network, self.users, self.roots, self.by_faces = network, users, roots, by_faces
        self.shares: dict[Fold, dict[Node, list[Share | Node]]] = {}
        self.replaced: set[Node] = set()

    def usage(self, draw: Node) -> Usage | None:
        self.network.budget.pay(len(self.users[draw]) * len(draw.support or ()))
        seen = draw, *(user for user in self.users[draw] if isinstance(user, Mapped))
        return usage_of(draw, self.users) if self.by_faces and self.roots.isdisjoint(seen) else None

    def give(self, draws: Sequence[Node], fold: Fold, share: Share | Node) -> None:
        self.replaced.update(draws)
        self.shares.setdefault(fold, {}).setdefault(draws[0], []).append(share)

    def deal(self, draws: Sequence[Node], usage: Usage, face: int, times: Term) -> None:
        self.replaced.update(draws)
        for fold, faces in usage:
            if faces[face]:
                self.give(draws, fold, Share(faces[face], times))

    def number_drawn(self, draws: Iterable[Node]) -> Term:
        guards: dict[Term, int] = {}
        for draw in draws:
            guards[draw.guard] = guards.get(draw.guard, 0) + 1
        total: Term = 0
        for guard, copies in guards.items():
            total = self.network.apply(_plus_times, total, copies, guard)
        return total

    def chain(self, fold: Fold) -> None:
        apply, shares = self.network.apply, self.shares.get(fold, {})
        made: Term = () if fold.is_bag else 0
        kept = self._kept(fold)
        for term in fold.inputs:
            parts = shares.pop(term.base, []) if term.base in self.replaced else [term]
            for part in parts:
                given = part if isinstance(part, Share) else (part,)
                if fold.is_bag:
                    made = apply(
                        _merged if isinstance(part, Share) else _inserted,
                        made,
                        kept,
                        *given,
                        support=(),
                    )
                elif isinstance(part, Share):
                    made = apply(_plus_times, made, part.values[0], part.times, support=())
                else:
                    is_whole = part is not term or NOTHING not in (part.support or [NOTHING])
                    made = apply(add if is_whole else _plus, made, part, support=())
        become(fold, made)

    def _kept(self, bag: Fold) -> tuple[int, int]:
        """Returns how many lowest and highest items of the bag are needed. One of the two is 0."""
        places = [user.place for user in self.users[bag] if isinstance(user, Rank)]
        is_all_read = not places or any(isinstance(user, Copies) for user in self.users[bag])
        if is_all_read or any(NOTHING in (term.support or ()) for term in bag.inputs):
            return len(bag.inputs), 0
        low, high = max(places) + 1, len(bag.inputs) - min(places)
        if low <= high:
            return low, 0
        for user in self.users[bag]:
            assert isinstance(user, Rank)
            user.function = itemgetter(user.place - len(bag.inputs))
        return 0, high


def become(node: Node, other: Term, function: Any = None) -> None:
    """Redefines a node as equal to another term, or as a function of it."""
    function = function or (lambda value: value)
    node.draw = node.call = None
    node.inputs = (other,) if isinstance(other, Node) else ()
    node.function = function if isinstance(other, Node) else lambda: function(other)


def _plus(total: int, value: Any) -> int:
    return total if value is NOTHING else int(total + value)


def _plus_times(total: int, value: int, times: int) -> int:
    return total + value * times


def _merged(
    bag: tuple[Any, ...], kept: tuple[int, int], values: tuple[Any, ...], times: int
) -> Any:
    items = sorted(bag + values * times)
    return tuple(items[-kept[1] :] if kept[1] else items[: kept[0]])


def _inserted(bag: tuple[Any, ...], kept: tuple[int, int], value: Any) -> Any:
    return bag if value is NOTHING else _merged(bag, kept, (value,), 1)


def deal_pool(folds: Folds, dice: Sequence[Node], chances: Chances, usage: Usage) -> None:
    network, weights, count = folds.network, list(chances[0].values()), folds.number_drawn(dice)
    (fold, faces), *others = usage
    by_value: dict[Any, int] = {}
    for values, weight in zip(faces, weights, strict=True):
        by_value[values] = by_value.get(values, 0) + weight
    if not others and not fold.is_bag:
        die = {sum(values): weight for values, weight in by_value.items()}, chances[1]
        folds.give(
            dice, fold, network.draw(lambda n: sum_of(network.budget, die, n), [count], None)
        )
    elif not others and len(fold.inputs) == len(dice) and _is_full(fold, dice, faces):
        _deal_in_order(folds, fold, {value: w for (value,), w in by_value.items()}, dice[0].guard)
        folds.replaced.update([fold, *dice])
    else:
        _deal_by_face(folds, dice, weights, usage, count)


def _is_full(bag: Fold, dice: Sequence[Node], faces: Sequence[tuple[Any, ...]]) -> bool:
    return all(len(values) == 1 for values in faces) and all(x.guard is dice[0].guard for x in dice)


def _deal_by_face(
    folds: Folds, dice: Sequence[Node], weights: list[int], usage: Usage, count: Term
) -> None:
    network, most, whole = folds.network, len(dice), sum(weights)
    kinds = [kind for kind in kinds_of_face(usage) if not is_ignored(usage, kind[0])]
    left, rest = count, whole
    for number, kind in enumerate(kinds, 1):
        weight = sum(weights[face] for face in kind)
        rest -= weight
        others = rest if number == len(kinds) else 1

        def chances(
            n: int, weight: int = weight, others: int = others, first: bool = number == 1
        ) -> Chances:
            network.budget.pay(n * costs.of_weights(whole**most))
            scale = whole ** (most - n) if first else 1
            ways = {
                (k, n - k): comb(n, k) * weight**k * others ** (n - k) * scale for k in range(n + 1)
            }
            return {key: w for key, w in ways.items() if w}, whole**most if first else 1

        dealt = network.draw(chances, [left], None)
        folds.deal(dice, usage, kind[0], network.apply(_FIRST, dealt))
        left = network.apply(_SECOND, dealt)


def _deal_in_order(folds: Folds, bag: Fold, weights: dict[Any, int], guard: Term) -> None:
    """Deals a sorted pool one die at a time.

    A state has four parts: the current face, how many more dice show it, how many show a later
    face, and how many show it in all. The last is 0 unless the script reads it.
    """
    network, count = folds.network, len(bag.inputs)
    ranks = {user.place: user for user in folds.users[bag] if isinstance(user, Rank)}
    copies = {user.place: user for user in folds.users[bag] if isinstance(user, Copies)}
    read: dict[int, Node] = {**copies, **ranks}
    first_read = min(read, key=lambda place: _first_use(read[place], folds.users))
    from_low, from_high = max(read) + 1, count - min(read)
    descends = (
        first_read * 2 >= count - 1 if abs(from_low - from_high) < 2 else from_high < from_low
    )
    faces = sorted(weights, reverse=descends)
    later = [sum(weights[face] for face in faces[at + 1 :]) for at in range(len(faces))]
    whole, steps = sum(weights.values()), from_high if descends else from_low
    state: Term = network.apply(lambda on: (-1, 0, count, 0) if on == 1 else NOTHING, guard)
    for step in range(steps):

        def chances(given: Any, first: bool = step == 0, last: bool = step == steps - 1) -> Chances:
            total = whole**count if first else 1
            if given is NOTHING:
                return {NOTHING: total}, total
            at, more, left, alike = given
            if more:
                ways = {(at, more - 1, left, alike): 1}
            else:
                network.budget.pay((len(faces) - at) * left * costs.of_weights(whole**count))
                ways = {
                    (face, k - 1, left - k, k if copies else 0): comb(left, k)
                    * weights[faces[face]] ** k
                    for face in range(at + 1, len(faces))
                    for k in range(1 if later[face] else left, left + 1)
                }
            return ({x: w * later[x[0]] ** x[2] for x, w in ways.items()} if last else ways), total

        state = network.draw(chances, [state], None)
        if rank := ranks.get(place := count - 1 - step if descends else step):
            become(rank, state, lambda x: x if x is NOTHING else faces[x[0]])
        if place in copies:
            become(copies[place], state, itemgetter(3))


def _first_use(node: Node, users: Users) -> int:
    later = (_first_use(x, users) if isinstance(x, Mapped) else x.id for x in users[node])
    return min(later, default=node.id)


def unsort(network: Network, roots: Sequence[Node]) -> None:
    """Rewrites each sum over a sorted list as a sum over the items before they were sorted.

    A sum of one function of every item is the same in any order. So a script that sorts its pool
    and then counts hits does not need the sorted list.
    """
    for fold in users_of(roots):
        if not isinstance(fold, Fold):
            continue
        alike: dict[tuple[Node, tuple[Any, ...]], list[Node]] = {}
        for term in fold.inputs:
            if isinstance(rank := term.base, Rank) and rank.support:
                values = term.values if isinstance(term, Mapped) else rank.support
                pairs = tuple(zip(rank.support, values, strict=True))
                alike.setdefault((rank.inputs[0], pairs), []).append(term)
        for (bag, pairs), terms in alike.items():
            if len(terms) == len({term.base for term in terms}) == len(bag.inputs):
                function = dict(pairs).__getitem__
                rolled = [network.apply(function, item) for item in bag.inputs]
                if all(isinstance(each, Node) for each in rolled):
                    fold.inputs = (*(x for x in fold.inputs if x not in terms), *rolled)


_MOST_NODES = 60


def composite_dice(
    network: Network, roots: Sequence[Node], solve: Callable[[Node], Chances]
) -> dict[Node, Chances]:
    """Makes a single die of several rolls that are seen only through one value.

    A die that is rolled again on a 1, or the better of two dice, is then a die like any other, and
    a list of them is a pool. This is done only for values that feed a sorted list or several sums.
    Returns the chances of each new die.
    """
    users, found = users_of(roots), dict[Node, Chances]()
    shared: dict[object, Chances] = {}
    for node in sorted(users, key=lambda x: -x.id):
        if node.draw or isinstance(node, Mapped | View) or not node.support or node not in users:
            continue
        mapped = [x for x in users[node] if isinstance(x, Mapped)]
        folds = {x for each in (node, *mapped) for x in users[each] if isinstance(x, Fold)}
        if len(folds) + sum(fold.is_bag for fold in folds) < 2:
            continue
        network.budget.pay(_MOST_NODES)
        if not (behind := _private_ancestors(node, users, roots)):
            continue
        weights, total = solve(node)
        ordered = {value: weights[value] for value in node.support if weights.get(value)}
        if sum(ordered.values()) != total:
            raise NotApplicable
        chances = found[node] = shared.setdefault(tuple(ordered.items()), (ordered, total))
        node.inputs, node.guard, node.draw = (), 1, lambda chances=chances: chances
        for ancestor in behind:
            del users[ancestor]
    return found


def _private_ancestors(node: Node, users: Users, roots: Sequence[Node]) -> set[Node] | None:
    """Returns the nodes behind this one, if they are few and nothing else depends on them.

    A card never qualifies, since the rest of its deck depends on it.
    """
    behind, stack = set[Node](), list(node.inputs)
    while stack:
        if (each := stack.pop()) not in behind:
            if len(behind) > _MOST_NODES or isinstance(each, View):
                return None
            behind.add(each)
            stack += each.inputs
    is_private = all(x is node or x in behind for each in behind for x in users[each])
    return behind if is_private and behind.isdisjoint(roots) else None
