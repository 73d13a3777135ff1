"""The tree of a roll, and what its operators and modifiers mean. Play and odds share it."""

import math
import operator
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

from gsruntime.values.convert import in_range
from gsruntime.values.errors import Fault
from gsruntime.values.kinds import MAX_INTEGER, MIN_INTEGER
from gsruntime.values.limits import Limits, breach
from gsruntime.values.operators import ON_INTEGERS

# An Integer; or, inside floor, ceil and round, perhaps a Fraction.
Number: TypeAlias = Any


class Faces(NamedTuple):
    """The numbers from `low` to `high`."""

    low: int
    high: int

    def has(self, number: Number) -> bool:
        return bool(self.low <= number <= self.high)

    def covers(self, other: "Faces") -> bool:
        return self.low <= other.low and other.high <= self.high

    def meets(self, other: "Faces") -> bool:
        return self.low <= other.high and other.low <= self.high


EVERY_FACE = Faces(MIN_INTEGER, MAX_INTEGER)
# Stands for a die's highest face until its sides are known.
TOP_FACE = Faces(0, -1)


class Keep(NamedTuple):
    """Keeps the `number` highest or lowest dice. If it `drops`, it keeps all but `number`."""

    number: int
    highest: bool
    drops: bool

    def of(self, count: int) -> int:
        return max(0, count - self.number) if self.drops else min(count, self.number)


class Modifiers(NamedTuple):
    """What is done to dice after they are rolled. The fields are in the order that they apply.

    If an explosion `adds_dice`, each extra roll is a die of its own. Otherwise it is added to the
    die that exploded.
    """

    reroll: Faces | None = None
    reroll_once: bool = False
    explode: Faces | None = None
    adds_dice: bool = False
    clamp: Faces = EVERY_FACE
    keeps: tuple[Keep, ...] = ()
    success: Faces | None = None
    failure: Faces | None = None
    sort: str = ""

    def clamped(self, value: Number) -> Number:
        return min(max(value, self.clamp.low), self.clamp.high)

    def window(self, count: int) -> slice:
        """Returns the slice of `count` values, sorted from the lowest, that is kept."""
        start, stop = 0, count
        for keep in self.keeps:
            kept = keep.of(stop - start)
            start, stop = (stop - kept, stop) if keep.highest else (start, start + kept)
        return slice(start, stop)

    def score(self, value: Number) -> Number:
        """What a kept value adds to the total."""
        if not self.success:
            return value
        return self.success.has(value) - bool(self.failure and self.failure.has(value))


class Written(NamedTuple):
    """A modifier as it was typed."""

    kind: str
    start: int
    end: int


class Dice(NamedTuple):
    number: int
    faces: Faces
    modifiers: Modifiers
    text: str
    start: int
    written: tuple[Written, ...]

    def sized(self, number: int, faces: Faces) -> "Dice":
        if number < 0:
            raise Fault(f"There is no way to roll {number} dice.")
        if faces.high < 1:
            raise Fault(f"A die cannot have {faces.high} sides.")
        rules = self.modifiers
        if rules.explode == TOP_FACE:
            rules = rules._replace(explode=Faces(faces.high, faces.high))
        for endless in (rules.explode, None if rules.reroll_once else rules.reroll):
            if endless and endless.covers(faces):
                raise Fault(f"The roll {self.text} could never stop.", "Every face matches.")
        return self._replace(number=number, faces=faces, modifiers=rules)


class RolledSize(NamedTuple):
    """Dice whose number or sides are rolled, as in `(1d4)d6`. A part that is None is fixed."""

    number: "Part | None"
    sides: "Part | None"
    dice: Dice

    def sized(self, number: int | None, sides: int | None, notation: "Notation") -> Dice:
        if number is not None and number > notation.most_rolled:
            raise breach(notation.limits, "dice")
        faces = self.dice.faces if sides is None else Faces(1, sides)
        return self.dice.sized(self.dice.number if number is None else number, faces)


class Group(NamedTuple):
    """Totals in braces, as in `{2d6, 1d12}kh1`, which are kept and counted as dice are."""

    parts: "tuple[Part, ...]"
    modifiers: Modifiers
    text: str
    written: tuple[Written, ...]


class Call(NamedTuple):
    name: str
    parts: "tuple[Part, ...]"


class Term(NamedTuple):
    sign: str
    value: "Dice | RolledSize | Group | Call | Formula | int | Fraction"
    label: str
    start: int
    end: int


class Formula(NamedTuple):
    """Parts combined from left to right."""

    parts: "tuple[Part, ...]"
    symbols: tuple[str, ...] = ()
    exact: bool = False

    def operation(self, symbol: str) -> Callable[[Number, Number], Number]:
        return COMPARISONS.get(symbol) or (_ON_FRACTIONS if self.exact else ON_INTEGERS)[symbol]

    @property
    def start(self) -> int:
        return self.parts[0].start

    @property
    def end(self) -> int:
        return self.parts[-1].end


Part: TypeAlias = Term | Formula
Node: TypeAlias = Part | Dice | RolledSize | Group | Call | int | Fraction
# A roll that is a flat sum: its price in steps, its constant, and its terms of dice. A term is a
# sign, a number of dice, their lowest and highest faces, and the slice of them that is kept.
Plain: TypeAlias = tuple[int, int, tuple[tuple[int, int, int, int, slice | None], ...]]


class Notation(NamedTuple):
    """A parsed roll.

    `dice` counts the dice whose number is fixed. A number of dice that is itself rolled may be up
    to `most_rolled`. If the roll is unclear, `doubt` holds the reason and then some likely
    spellings. `words` is the text after a typed roll.
    """

    root: Part
    comment: str
    terms: int
    dice: int
    most_rolled: int
    may_fail: bool
    limits: Limits
    plain: Plain | None = None
    words: str = ""
    doubt: tuple[str, ...] = ()


def children(node: Node) -> tuple[Node, ...]:
    if isinstance(node, Term):
        return (node.value,)
    if isinstance(node, RolledSize):
        return tuple(part for part in (node.number, node.sides) if part)
    return node.parts if isinstance(node, Formula | Group | Call) else ()


def walk(root: Node) -> Iterator[Node]:
    """Each node before its children, from left to right."""
    waiting = [root]
    while waiting:
        yield (node := waiting.pop())
        waiting += reversed(children(node))


def short_fraction(value: Number) -> Number:
    in_range(value.numerator)
    in_range(value.denominator)
    return value


def _divide_exactly(left: Number, right: Number) -> Number:
    return short_fraction(Fraction(left, right)) if right else ON_INTEGERS["/"](0, 0)


_ON_FRACTIONS: dict[str, Callable[[Number, Number], Number]] = {
    "+": lambda left, right: short_fraction(left + right),
    "-": lambda left, right: short_fraction(left - right),
    "*": lambda left, right: short_fraction(left * right),
    "/": _divide_exactly,
}


def _flag(test: Callable[[Number, Number], bool]) -> Callable[[Number, Number], int]:
    return lambda left, right: int(test(left, right))


COMPARISONS = {
    **dict.fromkeys(("<=", "≤"), _flag(operator.le)),
    **dict.fromkeys((">=", "≥"), _flag(operator.ge)),
    **dict.fromkeys(("=", "=="), _flag(operator.eq)),
    "<": _flag(operator.lt),
    ">": _flag(operator.gt),
    "!=": _flag(operator.ne),
}
ROUNDINGS: dict[str, Callable[[Number], int]] = {
    "floor": math.floor,
    "ceil": math.ceil,
    "round": lambda value: (2 * value + 1) // 2,
}
OF_ONE: dict[str, Callable[[Number], Number]] = {
    **ROUNDINGS,
    "abs": lambda value: short_fraction(abs(value)),
}
OF_MANY: dict[str, Callable[..., Number]] = {"min": min, "max": max}
