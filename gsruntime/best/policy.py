"""The data of a policy, and its file format.

For each prompt and side, a policy has a table from states to *mixes*, which are weighted choices of
options. A state is a row of texts: the menu, each variable that matters there, and each key that
the game writes. A value's text has only the part that the solver read. With hidden facts, the row
is just the digest of what the side has seen.
"""

import json
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from attrs import define

from gsruntime.best.games.sides import SIDES
from gsruntime.best.sides import Sides
from gsruntime.language.loading.programs import LoadedProgram, digest
from gsruntime.odds.dice.unread import Unread
from gsruntime.values.errors import InputError
from gsruntime.values.files import decode, read_bytes
from gsruntime.values.kinds import Character, List, Map, Record, Value
from gsruntime.values.plain import as_literal
from gsruntime.values.text import listed, printable

# The indexes and keys that are read; "unordered" for a List's items in any order; None for all.
# A None among the keys says that their order is not read.
Wanted: TypeAlias = Sequence[int | str | None] | str | None
# Each option's place and its weight.
Weights: TypeAlias = Sequence[Sequence[int]]

# Format 1 makes its digests of hidden facts from other texts. Format 3 adds the last fields.
FORMAT = 3
_MOST_BYTES = 200_000_000


def fingerprint(loaded: LoadedProgram) -> str:
    texts = {each.text.rstrip() for each in loaded.sources} | loaded.table_digests
    return digest(json.dumps(sorted(texts)))


def state_text(value: Value, wanted: Wanted, fields: Collection[str], sides: Sides) -> str:
    """Writes the part of a value that is read.

    `fields` has names like `Fighter.hp`, and also `Player.hand unordered` if its order is not read.
    """

    piles: dict[Unread, str] = {}

    def pile_text(pile: Unread) -> str:
        # The solver turns a pile whose cards are all alike into plain cards.
        cards = sorted(map(text, pile.cards()))
        return cards[0] if cards[0] == cards[-1] else f"?{pile.tag}({','.join(cards)})"

    def text(each: Value, part: Wanted = None) -> str:
        if type(each) is Unread:
            return piles.get(each) or piles.setdefault(each, pile_text(each))
        if isinstance(each, Record):
            named = ((f"{each.layout.name}.{key}", x) for key, x in each.fields().items())
            items = [
                text(x, "unordered" if f"{name} unordered" in fields else None)
                for name, x in named
                if name in fields
            ]
        elif isinstance(each, Map):
            is_whole = part is None or isinstance(part, str)
            items = [
                sides.impersonal(f"{key!r}:") + (text(x) if is_whole or key in (part or ()) else "")
                for key, x in each.items.items()
            ]
            if part == "unordered" or None in (part or ()):
                items.sort()
        elif isinstance(each, List) and (part is None or isinstance(part, str)):
            items = (list if part is None else sorted)(map(text, each.items))
        elif isinstance(each, List):
            items = [text(x) if at in (part or ()) else "" for at, x in enumerate(each.items)]
        elif isinstance(each, Character):
            return sides.role(each)
        else:
            return "" if each is None else sides.impersonal(as_literal(each))
        return f"[{','.join(items)}]"

    return text(value, wanted)


@define(slots=False)
class MoveTable:
    """Maps the states at one prompt to the numbers of mixes, stored by column.

    For each column, `values` has its distinct texts, and `rows` has each state's index into those.
    A column with only one text has no `rows`. `moves` has each state's mix.
    """

    values: Sequence[Sequence[str]]
    rows: Sequence[Sequence[int]]
    moves: Sequence[int]

    @cached_property
    def _lookup(self) -> tuple[list[dict[str, int]], dict[tuple[int, ...], int]]:
        varying = [column for column in self.rows if column]
        keys = zip(*varying, strict=True) if varying else [()] * len(self.moves)
        places = [{text: at for at, text in enumerate(each)} for each in self.values]
        return places, dict(zip(keys, self.moves, strict=True))

    def move(self, texts: Sequence[str]) -> int | None:
        places, moves = self._lookup
        found = [column.get(text, -1) for column, text in zip(places, texts, strict=False)]
        if -1 in found or len(texts) != len(places):
            return None
        return moves.get(tuple(x for x, column in zip(found, self.rows, strict=True) if column))


class Site(NamedTuple):
    """One prompt. `variables` is keyed by labels from `inlining`. A key is a role and a name."""

    variables: Mapping[str, Wanted]
    keys: Sequence[Sequence[str]]
    tables: Mapping[int, MoveTable]


class PolicyData(NamedTuple):
    """All that a policy file holds. `script` is a fingerprint, and `sides` is keyed by role."""

    script: str
    settings: Mapping[str, str]
    sides: Mapping[str, int]
    is_hidden: bool
    fields: Collection[str]
    mixes: Sequence[Weights]
    sites: Mapping[str, Site]
    format: int
    # The rolls that the solved game made only when they were read, and whether it drew cards so.
    late_rolls: Sequence[str]
    has_late_cards: bool
    # Whether its digests leave out the numbers that `noise` finds.
    skips_noise: bool

    def check_fits(self, loaded: LoadedProgram) -> None:
        if fingerprint(loaded) != self.script:
            raise InputError(
                "The policy is for another script, or this one was edited. Run gsr best again."
            )
        if (given := dict(loaded.request.settings)) != self.settings:
            names = sorted({name for name, _ in given.items() ^ self.settings.items()})
            wanted = [f"{x}={self.settings[x]}" if x in self.settings else f"no {x}" for x in names]
            raise InputError(printable(f"The policy was solved with {listed(wanted, 'and')} set."))

    def save(self, path: str | PathLike[str]) -> None:
        sites = {
            name: {
                "variables": x.variables,
                "keys": x.keys,
                "tables": {k: [t.values, t.rows, t.moves] for k, t in x.tables.items()},
            }
            for name, x in self.sites.items()
        }
        data = {**self._asdict(), "fields": sorted(self.fields), "sites": sites}
        try:
            Path(path).write_text(json.dumps(data, separators=(",", ":")) + "\n", encoding="ascii")
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}.") from None


def read_policy(path: str | PathLike[str]) -> PolicyData:
    if len(data := read_bytes(Path(path), _MOST_BYTES + 1)) > _MOST_BYTES:
        raise InputError(f"{path} is longer than {_MOST_BYTES:,} bytes, so it is not a policy.")
    try:
        found = json.loads(decode(data, path))
        if found["format"] > FORMAT:
            raise InputError(f"A later version saved {path}. Upgrade gsruntime.")
        return _contents(found)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise InputError(
            f"{path} is not a policy, or is damaged. gsr best --save makes one."
        ) from None


def _require(holds: object) -> None:
    if not holds:
        raise ValueError


def _list_of(kind: type, items: Any, test: Callable[[Any], object] | None = None) -> Any:
    _require(type(items) is list and {kind}.issuperset(map(type, items)))
    _require(test is None or all(map(test, items)))
    return items


def _places(items: Any, count: int) -> Any:
    _require(not _list_of(int, items) or 0 <= min(items) <= max(items) < count)
    return items


def _table(mixes: int, values: Any, rows: Any, moves: Any) -> MoveTable:
    for texts, column in zip(_list_of(list, values), _list_of(list, rows), strict=True):
        _require(len(_places(column, len(_list_of(str, texts)))) in (0, len(moves)))
    return MoveTable(values, rows, _places(moves, mixes))


def _contents(data: Any) -> PolicyData:
    def is_weighted(pair: Any) -> bool:
        return len(_list_of(int, pair)) == 2 and pair[0] >= 0 and pair[1] > 0

    mixes = _list_of(list, data["mixes"], lambda mix: _list_of(list, mix, is_weighted))
    sites = {}
    for name, site in data["sites"].items():
        for wanted in site["variables"].values():
            _require(wanted in (None, "unordered") or type(wanted) is list)
        tables = {int(side): _table(len(mixes), *x) for side, x in site["tables"].items()}
        keys = _list_of(list, site["keys"], lambda pair: len(_list_of(str, pair)) == 2)
        sites[name] = Site(site["variables"], keys, tables)
    _list_of(str, [data["script"], *data["settings"].values()])
    _list_of(int, [*data["sides"].values()], lambda side: side in SIDES)
    return PolicyData(
        data["script"],
        data["settings"],
        data["sides"],
        bool(data["is_hidden"]),
        frozenset(_list_of(str, data["fields"])),
        mixes,
        sites,
        data["format"],
        _list_of(str, data.get("late_rolls", [])),
        bool(data.get("has_late_cards")),
        bool(data.get("skips_noise")),
    )
