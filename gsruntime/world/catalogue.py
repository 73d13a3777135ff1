"""The catalogue: the items, inventories, coins, effects and groups that a game defines."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeAlias

from gsruntime.values.errors import InputError
from gsruntime.values.text import did_you_mean, listed, quoted, unquote_hint
from gsruntime.world.keys import Keys, check_name, flattened
from gsruntime.world.triggers import LEAST_SECONDS, MOST_SECONDS, is_script_name

Tables: TypeAlias = Mapping[str, Mapping[str, Mapping[str, Any]]]
# A check takes a value and its location for errors. It returns the value or raises InputError.
_Check: TypeAlias = Callable[[Any, str], Any]

_MOST = 10**12


def _rule(wanted: str, holds: Callable[[Any], object]) -> _Check:
    def check(value: Any, where: str) -> Any:
        if not holds(value):
            hint = unquote_hint(value) if holds(0) or holds(True) else ""
            raise InputError(f"{where} must be {wanted}.{hint}")
        return value

    return check


_whole = _rule(f"a whole number from 0 to {_MOST:,}", lambda x: type(x) is int and 0 <= x <= _MOST)
_bonus = _rule("a whole number", lambda x: type(x) is int and abs(x) <= _MOST)
_text = _rule("text, in quotes", lambda x: type(x) is str)
_flag = _rule("true or false", lambda x: type(x) is bool)
_table = _rule("a table", lambda x: isinstance(x, Mapping) and all(type(key) is str for key in x))
_names = _rule(
    'a list of names, such as ["Anvil"]',
    lambda x: isinstance(x, list | tuple) and all(type(name) is str for name in x),
)


def _fields(value: Any, where: str, checks: Mapping[str, _Check]) -> dict[str, Any]:
    for name in _table(value, where):
        if name not in checks:
            known = f"It may have {listed(checks, 'and')}." if checks else "It has only its name."
            raise InputError(
                f"{where} has no {quoted(name)}. {did_you_mean(name, checks) or known}"
            )
    return {name: checks[name](value[name], f"{where}.{name}") for name in value}


_seconds = _rule(
    f"a whole number of seconds from {LEAST_SECONDS} to {MOST_SECONDS:,}",
    lambda x: type(x) is int and LEAST_SECONDS <= x <= MOST_SECONDS,
)
_script = _rule("a script's name in quotes, with no .gs", is_script_name)


def _bonuses(value: Any, where: str) -> dict[str, Any]:
    return {key: _bonus(n, f"{where}.{key}") for key, n in flattened(_table(value, where))}


def _coins(value: Any, where: str) -> dict[str, Any]:
    coins = {
        name: _fields(coin, f"{where}.{name}", {"short": _text, "value": _whole})
        for name, coin in _table(value, where).items()
    }
    values = [coin.get("value", 0) for coin in coins.values()]
    if min(values, default=0) != 1 or len(set(values)) < len(values):
        raise InputError(f"Each of {where} needs a value of its own, and the least must be 1.")
    words = [word for name in coins for word in {name, coins[name].get("short", name)}]
    if len(set(map(str.casefold, words))) < len(words):
        raise InputError(f"Two of {where} have the same name or short name.")
    for word in words:
        check_name(word)
        if re.search("[0-9,]", word) or word != word.strip():
            raise InputError(f"{quoted(word)} in {where} may have no digit, comma or outer space.")
    return coins


TABLES: dict[str, dict[str, _Check]] = {
    "items": {"weight": _whole, "description": _text},
    "inventories": {
        **dict.fromkeys(("max_items", "max_quantity", "max_weight"), _whole),
        "barred": _names,
        "zone": _text,
    },
    "currencies": {"coins": _coins},
    "effects": {
        "adds": _bonuses,
        "metadata": _text,
        "tick": _script,
        "every": _seconds,
        "end": _script,
    },
    "groups": {"adds": _bonuses, "type": _text, "open": _flag},
    "sets": {},
    "pools": {},
    "landmarks": {},
}


class Catalogue(Tables):
    """A checked catalogue, indexed as `catalogue["items"]["Potion"]`.

    Each entry is held as JSON under a key such as `items.Potion`, so it is stored like any keys.
    """

    def __init__(self, entries: Keys) -> None:
        self.entries = entries

    @classmethod
    def checked(cls, tables: Tables) -> "Catalogue":
        if isinstance(tables, Catalogue):
            return tables
        entries: dict[str, tuple[str, str]] = {}
        for table, named in _fields(tables, "The catalogue", dict.fromkeys(TABLES, _table)).items():
            for name, fields in named.items():
                check_name(name)
                key = f"{table}.{name}"
                if key.casefold() in entries:
                    raise InputError(f"{key} is there twice; names ignore case.")
                entry = {"name": name, **_fields(fields, key, TABLES[table])}
                if table == "effects" and ("tick" in entry) != ("every" in entry):
                    raise InputError(
                        f'{key} needs both tick and every, as in tick = "_poison" and every = 3.'
                    )
                if table == "currencies" and "coins" not in entry:
                    _coins({name: {"value": 1}}, table)
                entries[key.casefold()] = key, json.dumps(entry, separators=(",", ":"))
        made = cls(Keys(dict(entries.values())))
        for name, inventory in made["inventories"].items():
            for item in inventory.get("barred", ()):
                made.check_listed("items", item, f"inventories.{name}.barred")
        return made

    def check_listed(self, table: str, name: str, where: str) -> None:
        """Raise InputError if the table lacks this name. An empty table accepts every name."""
        if f"{table}.{name}" not in self.entries and (known := self[table]):
            hint = did_you_mean(name, known) or ""
            raise InputError(f"{where} names {quoted(name)}, which [{table}] lacks. {hint}".strip())

    def texts(self, table: str) -> list[str]:
        return [text for key, text in self.entries.folded.values() if key.startswith(f"{table}.")]

    def __getitem__(self, table: str) -> dict[str, dict[str, Any]]:
        if table not in TABLES:
            raise KeyError(table)
        entries = [json.loads(text) for text in self.texts(table)]
        return {entry.pop("name"): entry for entry in entries}

    def __iter__(self) -> Iterator[str]:
        return iter(TABLES)

    def __len__(self) -> int:
        return len(TABLES)

    def __repr__(self) -> str:
        return repr(dict(self))
