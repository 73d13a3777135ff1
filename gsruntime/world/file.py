"""The world file: characters and keys, as TOML."""

import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from attrs import Factory, asdict, define

from gsruntime.errors import InputError
from gsruntime.files import decode, read_bytes
from gsruntime.text import did_you_mean, listed, loosely, printable, quoted
from gsruntime.world.keys import key_text

_TABLES = ("defaults", "characters", "world", "places")
_LARGEST_FILE = 64 * 1024 * 1024
_LONGEST_NAME = 100


@define
class WorldFile:
    defaults: dict[str, str] = Factory(dict)
    characters: dict[str, dict[str, str]] = Factory(dict)
    world: dict[str, str] = Factory(dict)
    places: dict[str, str] = Factory(dict)


def is_name(name: str) -> bool:
    is_line = len(name) <= _LONGEST_NAME and printable(name) == name and "\n" not in name
    return is_line and bool(loosely(name))


def check_name(name: str) -> None:
    if not is_name(name):
        rule = f"1 to {_LONGEST_NAME} printable characters on one line"
        raise InputError(f"{quoted(printable(name))} cannot be a name: it needs {rule}.")


def check_place(place: str) -> None:
    if place:
        check_name(place)


def world_text(file: WorldFile) -> str:
    import tomli_w

    tables = {name: table for name, table in asdict(file).items() if table}
    # TOML lets some control characters stand as they are, and a terminal would obey them.
    return "".join(c if printable(c) else f"\\u{ord(c):04x}" for c in tomli_w.dumps(tables))


def read_world(path: Path) -> WorldFile:
    data = read_bytes(path, _LARGEST_FILE + 1)
    if len(data) > _LARGEST_FILE:
        raise InputError(f"{path} is larger than {_LARGEST_FILE >> 20} MB.")
    return parse_world(decode(data, path), str(path))


def parse_world(text: str, name: str) -> WorldFile:
    try:
        return _checked(tomllib.loads(text))
    except RecursionError:
        raise InputError(f"{name} is nested too deeply.") from None
    except ValueError as error:
        curly = " Use straight quotes, not curly ones." if {"“", "”"} & set(text) else ""
        raise InputError(f"{name} is not valid TOML: {error}.{curly}") from None
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def _checked(document: dict[str, Any]) -> WorldFile:
    for table in document:
        if table not in _TABLES:
            hint = did_you_mean(table, _TABLES) or f"It may have {listed(_TABLES, 'and')}."
            raise InputError(f"A world has no table {quoted(table)}. {hint}")
    found = WorldFile(
        defaults=_keys(document.get("defaults", {}), "defaults"),
        world=_keys(document.get("world", {}), "world"),
    )
    spelled: dict[str, str] = {}
    for name, keys in _table(document.get("characters", {}), "characters").items():
        check_name(name)
        if spelled.setdefault(loosely(name), name) != name:
            raise InputError(f"{spelled[loosely(name)]} and {name} count as the same name.")
        found.characters[name] = _keys(keys, f"characters.{name}")
    for name, place in _keys(document.get("places", {}), "places").items():
        if loosely(name) not in spelled:
            raise InputError(f"[places] names {quoted(name)}, who is not under [characters].")
        check_place(place)
        found.places[spelled[loosely(name)]] = place
    return found


def _table(value: object, name: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError(f"{name} must be a table: write [{name}] on a line of its own.")
    return value


def _keys(table: object, name: str) -> dict[str, str]:
    keys: dict[str, tuple[str, str]] = {}
    for key, value in _flattened(_table(table, name), ""):
        if key.casefold() in keys:
            raise InputError(f"[{name}] sets {key} twice; keys ignore case.")
        keys[key.casefold()] = key, value
    return dict(keys.values())


def _flattened(table: dict[str, Any], prefix: str) -> Iterator[tuple[str, str]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, key_text(value)
