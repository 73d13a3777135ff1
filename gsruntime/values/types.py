"""The type of a variable or an expression, and the layout of a record."""

import hashlib
from collections.abc import Callable, Iterable
from functools import cache, cached_property
from typing import NamedTuple

from gsruntime.values.kinds import TYPE_NAMES, Record, Value, a_type, with_article


class Type(NamedTuple):
    """A GS type. `kind` is the Python class of its values, and `item` is the T of `List<T>`."""

    kind: type
    item: "Type | None" = None
    layout: "Layout | None" = None

    def __str__(self) -> str:
        name = self.layout.name if self.layout else TYPE_NAMES[self.kind]
        return f"{name}<{self.item}>" if self.item else name

    @property
    def is_plain(self) -> bool:
        return not (self.item or self.layout)

    @property
    def in_words(self) -> str:
        return a_type(self.kind) if self.is_plain else with_article(str(self))

    @property
    def innermost(self) -> "Type":
        return self.item.innermost if self.item else self


class Layout:
    """A record's declaration: its name, and the names, types and defaults of its fields.

    Two layouts are equal if they were declared alike in files of the same name. So a stored record
    still fits its type when the script is compiled again.
    """

    def __init__(self, name: str, origin: str, fields: Iterable[str]) -> None:
        self.name, self.origin = name, origin
        self.places = {field: at for at, field in enumerate(fields)}
        # The names count toward a record's size, since its text and its JSON spell them out.
        self.size = len(name) + sum(1 + len(field) for field in self.places)
        # These are filled in later, since a field's type may be this record's.
        self.required: list[str] = []
        self.types: dict[str, Type] = {}
        self.defaults: dict[str, Callable[[], Value]] = {}

    @cached_property
    def _own(self) -> tuple[bytes, dict[int, "Layout"]]:
        """A digest of its declaration, and the records that its fields name."""
        fields = [f"{kind} {name}" for name, kind in self.types.items()]
        named = filter(None, (kind.innermost.layout for kind in self.types.values()))
        digest = hashlib.sha256(ascii((self.origin, self.name, fields)).encode()).digest()
        return digest, {id(each): each for each in named}

    def reached(self) -> list["Layout"]:
        """This layout, and those of all the records that can be nested in it."""
        found, seen = [self], {id(self)}
        for layout in found:
            inner = layout._own[1]
            found += [each for key, each in inner.items() if key not in seen]
            seen.update(inner)
        return found

    @cached_property
    def _signature(self) -> bytes:
        return hashlib.sha256(b"".join(each._own[0] for each in self.reached())).digest()

    def __eq__(self, other: object) -> bool:
        if self is other:
            return True
        return (
            type(other) is Layout
            and (self.name, self.origin) == (other.name, other.origin)
            and self._signature == other._signature
        )

    def __hash__(self) -> int:
        return hash(self.name)


class Member(NamedTuple):
    """A field name in a path such as `party[0].hp`. `layout` is None if it is not known yet."""

    name: str
    layout: Layout | None = None


_plain = cache(Type)


def as_type(given: Type | type) -> Type:
    return given if isinstance(given, Type) else _plain(given)


def type_of(value: Value) -> Type:
    return Type(Record, None, value.layout) if type(value) is Record else as_type(type(value))
