"""The kinds of GS value. Each is a Python class: an Integer is an `int`, and a String a `str`."""

from collections.abc import Hashable, Iterable
from fractions import Fraction
from types import NoneType
from typing import Any, Self, TypeAlias

from attrs import field, frozen

MIN_INTEGER = -(2**63)
MAX_INTEGER = 2**63 - 1

# Generated code has checked the types by the time it calls a helper; mypy cannot see that.
Value: TypeAlias = Any


@frozen(cache_hash=True)
class Handle:
    """Something that the host owns. The `id` is stable; the name may change."""

    id: str = field(converter=str)
    name: str = field(eq=False)

    def __str__(self) -> str:
        return self.name


class Character(Handle):
    """A player's character or an NPC."""

    __slots__ = ()


class Avatar(Handle):
    """The person who plays a character."""

    __slots__ = ()


class Group(Handle):
    """A faction, guild or party."""

    __slots__ = ()


WORLD = Character("@world", "WORLD")


@frozen
class Response:
    """The result of a host command."""

    message: str
    error: bool = False

    def __str__(self) -> str:
        return self.message


class Container:
    """A List, Map or record.

    GS copies values on assignment, but the runtime shares them until one is written. A container
    may be changed in place only while a single variable owns it. A container inside another is
    owned while its `owner` is that variable's token (see `writing.py`). Hashing a container clears
    its owner, because a hashed value must never change.

    `size` and `depth` include everything nested inside. Python's `==` is stricter here than GS's: 1
    differs from 1.0, and a Map's order counts. The odds solvers need that, since they merge equal
    states.
    """

    __slots__ = ("_hash", "_identity", "depth", "items", "owner", "size")
    items: Any
    owner: object
    _hash: int
    _identity: Hashable

    def __init__(self, items: Any, size: int, depth: int = 1) -> None:
        self.items = items
        self.size = size
        self.depth = depth
        self._identity = self.owner = None

    def copy(self) -> Self:
        return type(self)(self.items.copy(), self.size, self.depth)

    def _parts(self) -> Iterable[Value]:
        parts: list[Value] = self.items
        return parts

    def __hash__(self) -> int:
        if self._identity is None:
            self._identity = tuple(
                [
                    # Python gives -1 the hash of -2, and 2**61 - 1 that of 0. Lists of such
                    # numbers would all collide, so those numbers are hashed as text.
                    (x.hex(),)
                    if type(x) is float
                    else (hex(x), 0)
                    if type(x) is int and hash(x) != x
                    else x
                    for x in self._parts()
                ]
            )
            self._hash, self.owner = hash(self._identity), None
        return self._hash

    def __eq__(self, other: object) -> bool:
        if type(other) is not type(self):
            return False
        if self._identity is None or other._identity is None:
            hash((self, other))
        if self._identity is not other._identity:
            if self._hash != other._hash or self._identity != other._identity:
                return False
            # So that two large values are compared only once.
            other._identity = self._identity
        return True


class List(Container):
    __slots__ = ()
    items: list[Value]


class Map(Container):
    __slots__ = ()
    items: dict[str, Value]

    def _parts(self) -> Iterable[Value]:
        return (*self.items, *self.items.values())


class Record(Container):
    """A value of a record type. `items` holds its fields, in the order that its `layout` gives."""

    __slots__ = ("layout",)
    items: list[Value]

    def __init__(self, items: list[Value], size: int, depth: int, layout: Any) -> None:
        self.items = items
        self.size = size
        self.depth = depth
        self.layout = layout
        self._identity = self.owner = None

    def copy(self) -> "Record":
        return Record(self.items.copy(), self.size, self.depth, self.layout)

    def _parts(self) -> Iterable[Value]:
        return (*self.items, self.layout)

    def fields(self) -> dict[str, Value]:
        return dict(zip(self.layout.places, self.items, strict=True))


class Odds:
    """The value that `gsOdds` returns. Read it with `Distribution.of`.

    It holds outcomes with whole-number weights. The weights add up to less than `total` if very
    rare outcomes were left unresolved. `moments` then says what can still be trusted: 2 for the
    mean and the deviation, 1 for the mean alone, and 0 for neither.
    """

    __slots__ = ("_hash", "moments", "outcomes", "size", "total", "weights")

    def __init__(self, outcomes: List, weights: Iterable[int], total: int) -> None:
        self.outcomes, self.weights, self.total = outcomes, tuple(weights), total
        self.size = outcomes.size + len(self.weights) * (1 + total.bit_length() // 64)
        self._hash, self.moments = hash((outcomes, self.weights, total)), 2

    @property
    def unresolved(self) -> Fraction:
        return Fraction(self.total - sum(self.weights), self.total)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return (
            type(other) is Odds
            and (self.total, self.weights, self.moments)
            == (other.total, other.weights, other.moments)
            and self.outcomes == other.outcomes
        )


ANY: type = object
VOID: type = NoneType
NUMBERS = (int, float)

TYPES: dict[str, type] = {
    "Integer": int,
    "Float": float,
    "String": str,
    "List": List,
    "Map": Map,
    "Character": Character,
    "Avatar": Avatar,
    "Group": Group,
    "Response": Response,
    "Odds": Odds,
}
TYPE_NAMES = {kind: name for name, kind in TYPES.items()} | {
    ANY: "any",
    VOID: "void",
    Record: "record",
}


def a_type(kind: type) -> str:
    """The type's name as it stands in a sentence: `an Integer`."""
    if kind is ANY:
        return "a value"
    return with_article(TYPE_NAMES[kind])


def with_article(name: str) -> str:
    return f"{'an' if name[0] in 'AEIOaeio' else 'a'} {name}"


def size_of(value: Value) -> int:
    """The characters and items that a value holds, through nesting."""
    kind = type(value)
    if kind is int or kind is float:
        return 0
    if kind is str:
        return len(value)
    if kind is List or kind is Map or kind is Record or kind is Odds:
        size: int = value.size
        return size
    return len(str(value))


def depth_of(value: Value) -> int:
    if type(value) is Odds:
        return value.outcomes.depth
    return value.depth if isinstance(value, Container) else 0
