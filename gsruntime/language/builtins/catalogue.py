"""Helpers that read the game's catalogue, and the reserved keys that hold a character's things."""

import json
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from gsruntime.language.builtins.context import Context
from gsruntime.values.containers import new_list
from gsruntime.values.convert import in_range
from gsruntime.values.errors import Fault
from gsruntime.values.kinds import Character, List
from gsruntime.values.text import did_you_mean, quoted
from gsruntime.world import keys
from gsruntime.world.keys import LONGEST_NAME, key_text

Entry: TypeAlias = dict[str, Any]

_STEPS_PER_PARSE = 6


def _entry_of(run: Context, text: str) -> Entry:
    run.pay(_STEPS_PER_PARSE + len(text) // 8)
    found: Entry = json.loads(text)
    return found


def entry(run: Context, table: str, name: str) -> Entry | None:
    key = f"{table}.{name[: LONGEST_NAME + 1]}".casefold()
    text = run.observe("entry", lambda key: run.catalogue.entries.value(key) or "", key)
    return _entry_of(run, text) if text else None


def entries(run: Context, table: str) -> list[Entry]:
    run.pay_items(run.observe("catalogue size", lambda: len(run.catalogue.entries)))
    texts = run.observe("entries", lambda table: run.catalogue.texts(table), table)
    return [_entry_of(run, text) for text in texts.items]


def known(run: Context, table: str, name: str) -> Entry:
    """The catalogue's entry of this name. Raises Fault if there is none."""
    if found := entry(run, table, name):
        return found
    advice = f"The host or the world file lists them, as in [{table}.Name]."
    raise Fault(
        f"The game's {table} have no {quoted(name)}.",
        lambda: did_you_mean(name, run.catalogue[table]) or advice,
    )


def held(run: Context, character: Character, key: str, shape: type) -> Any:
    """The parsed value of a reserved key, or an empty `shape` if the key is not set."""
    text = run.base_key(character, key)
    if text is None:
        return shape()
    run.pay(_STEPS_PER_PARSE + len(text) // 4)
    value = keys.parsed(text, shape)
    if value is None:
        wanted = keys.SHAPE_NAMES[shape]
        raise Fault(f"{key} of {character} must be {wanted}, and is {quoted(text)}.")
    return value


def keep(run: Context, character: Character, key: str, value: object) -> None:
    """Write a value to a reserved key."""
    text = key_text(value)
    run.pay(_STEPS_PER_PARSE + len(text) // 4)
    run.set_key(character, key, text)


def by_name(names: Iterable[str]) -> list[str]:
    return sorted(names, key=str.casefold)


def name_list(run: Context, names: Iterable[str]) -> List:
    return new_list(run, by_name(names))


class Counts:
    """Counts stored in one key, under names that ignore case. A count of 0 is not stored."""

    def __init__(self, run: Context, character: Character, key: str) -> None:
        self._run, self._character, self._key = run, character, key
        self._counts: dict[str, tuple[str, int]] = {}
        self.add_all(held(run, character, key, dict))

    def __getitem__(self, name: str) -> int:
        self._run.pay_characters(len(name))
        return self._counts.get(name.casefold(), (name, 0))[1]

    def __setitem__(self, name: str, count: int) -> None:
        self._run.pay(1 + len(name) // 16)
        spelled, _ = self._counts.pop(name.casefold(), (name, 0))
        if count:
            self._counts[name.casefold()] = spelled, in_range(count)

    def add_all(self, counts: Mapping[str, int]) -> None:
        for name, count in counts.items():
            self[name] += count

    def all(self) -> dict[str, int]:
        """The counts, sorted by name so that equal counts give equal text and odds can merge
        them.
        """
        return dict(self._counts[folded] for folded in sorted(self._counts))

    def total(self) -> int:
        return in_range(sum(count for _, count in self._counts.values()))

    def save(self) -> None:
        keep(self._run, self._character, self._key, self.all())
