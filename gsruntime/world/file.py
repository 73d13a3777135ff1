"""Reads and writes world files: characters, exits, templates, triggers and the catalogue, as TOML.

Spawned characters share their template's name, so a file calls each by a *label*: `Goblin#12`.

`SAMPLE` is the world that the command line uses when it is given none.
"""

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

from attrs import Factory, asdict, define

from gsruntime.values.errors import InputError
from gsruntime.values.files import decode, read_bytes
from gsruntime.values.kinds import WORLD, Character
from gsruntime.values.text import (
    FENCE_HINT,
    did_you_mean,
    has_fence,
    listed,
    loosely,
    printable,
    quoted,
    unquote_hint,
)
from gsruntime.world.catalogue import TABLES, Catalogue
from gsruntime.world.confinement import Confinement
from gsruntime.world.keys import Keys, check_name, check_place, check_reserved, flattened, key_text
from gsruntime.world.triggers import Trigger, check_script_name, checked_event, with_trigger

_TABLES = ("defaults", "characters", "world", "places", "exits", "templates", "triggers", *TABLES)
_TRIGGER_FIELDS = ("script", "on", "confined", "by")
_PASTED = {
    "“”": " Use straight quotes, not curly ones.",
    "\N{NO-BREAK SPACE}": " It has a no-break space, which TOML allows only inside quotes.",
}
_LARGEST_FILE = 64 * 1024 * 1024


@define
class WorldFile:
    defaults: dict[str, str] = Factory(dict)
    characters: dict[str, dict[str, str]] = Factory(dict)
    world: dict[str, str] = Factory(dict)
    places: dict[str, str] = Factory(dict)
    exits: dict[str, dict[str, str]] = Factory(dict)
    templates: dict[str, dict[str, str]] = Factory(dict)
    catalogue: Catalogue = Factory(lambda: Catalogue(Keys()))
    # By the owner's name. In a file, an owner and a `by` have names but no ids yet.
    triggers: dict[str, list[Trigger]] = Factory(dict)
    template_triggers: dict[str, list[Trigger]] = Factory(dict)


def template_of(label: str, templates: Iterable[str]) -> str | None:
    """The template that a label such as `Goblin#12` names, if it is one of these."""
    name, mark, _ = label.rpartition("#")
    return next((x for x in templates if loosely(x) == loosely(name)), None) if mark else None


def world_text(file: WorldFile) -> str:
    import tomli_w

    parts = asdict(file, recurse=False)
    triggers, of_templates = dict(file.triggers), parts.pop("template_triggers")
    characters = set(map(loosely, file.characters))
    for name in file.templates:
        if loosely(name) in characters:
            triggers[f"{name}#"] = of_templates.get(name, [])
        elif name in of_templates:
            triggers[name] = of_templates[name]
    parts["triggers"] = {name: list(map(_trigger_table, x)) for name, x in triggers.items()}
    parts |= parts.pop("catalogue")
    tables = {name: table for name, table in parts.items() if table}
    # TOML lets some control characters stand as they are, and a terminal would obey them.
    return "".join(c if printable(c) else f"\\u{ord(c):04x}" for c in tomli_w.dumps(tables))


def read_world(path: Path) -> WorldFile:
    data = read_bytes(path, _LARGEST_FILE + 1)
    if len(data) > _LARGEST_FILE:
        raise InputError(f"{path} is larger than {_LARGEST_FILE >> 20} MB.")
    return parse_world(decode(data, path), str(path))


def parse_world(text: str, name: str) -> WorldFile:
    import tomllib

    try:
        return _checked(tomllib.loads(text))
    except RecursionError:
        raise InputError(f"{name} is nested too deeply.") from None
    except ValueError as error:
        hints = "".join(hint for marks, hint in _PASTED.items() if set(marks) & set(text))
        if any(map(has_fence, text.splitlines())):
            hints += f" It has a code fence. {FENCE_HINT}"
        raise InputError(f"{name} is not valid TOML: {error}.{hints}") from None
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
        catalogue=Catalogue.checked({x: _table(document[x], x) for x in TABLES if x in document}),
    )
    found.templates, found.exits = _sheets(document, "templates"), _exits(document)
    found.characters = _sheets(document, "characters", found.templates)
    _read_places(document, found)
    _read_triggers(document, found)
    templates = ((f"templates.{name}", keys) for name, keys in found.templates.items())
    for owner, keys in [("defaults", found.defaults), *found.characters.items(), *templates]:
        for where, table, name in check_reserved(keys, owner):
            found.catalogue.check_listed(table, name, where)
    return found


def _sheets(
    document: dict[str, Any], table: str, templates: Collection[str] = ()
) -> dict[str, dict[str, str]]:
    """The keys of each character, or of each template."""
    sheets, spelled = {}, dict[str, str]()
    for name, keys in _table(document.get(table, {}), table).items():
        _check_name(template_of(name, templates) or name, f"[{table}]")
        if table == "templates" and (name == WORLD.name or "#" in name):
            raise InputError(
                f"templates.{name}: a template cannot be WORLD, or have # in its name."
            )
        if spelled.setdefault(loosely(name), name) != name:
            raise InputError(f"{spelled[loosely(name)]} and {name} count as the same name.")
        sheets[name] = _keys(keys, f"{table}.{name}")
    return sheets


def _check_name(name: str, where: str) -> None:
    try:
        check_name(name)
    except InputError as error:
        raise InputError(f"In {where}, {error}") from None


def _exits(document: dict[str, Any]) -> dict[str, dict[str, str]]:
    places = _table(document.get("exits", {}), "exits")
    for place, exits in places.items():
        if place:
            _check_name(place, "[exits]")
        if not isinstance(exits, dict):
            raise InputError(f'exits.{place} must be a table, such as {{ north = "vault" }}.')
        for direction, to in exits.items():
            _check_name(direction, f"exits.{place}")
            if type(to) is not str:
                raise InputError(f"exits.{place}.{direction} must be a place's name, in quotes.")
            exits[direction] = _listed_place(to, places, f"exits.{place}.{direction} leads to")
        if len(set(map(loosely, exits))) < len(exits):
            raise InputError(f"exits.{place} has a direction twice; directions ignore case.")
    return places


def _listed_place(place: str, places: Collection[str], where: str) -> str:
    """The place as [exits] spells it. Case and spacing may differ, if only one place fits."""
    if not place or place in places:
        return place
    if len(alike := [each for each in places if loosely(each) == loosely(place)]) == 1:
        return alike[0]
    hint = did_you_mean(place, places) or f"If it has no exits, add {quoted(place)} = {{}}."
    raise InputError(f"{where} {quoted(place)}, which is not under [exits]. {hint}")


def _read_places(document: dict[str, Any], found: WorldFile) -> None:
    spelled = {loosely(name): name for name in found.characters}
    for name, place in _keys(document.get("places", {}), "places").items():
        if loosely(name) not in spelled:
            text = f"[places] names {quoted(name)}, who is not under [characters]."
            raise InputError(f"{text} {did_you_mean(name, found.characters) or ''}".rstrip())
        check_place(place)
        if found.exits:
            place = _listed_place(place, found.exits, f"places.{name} is")
        found.places[spelled[loosely(name)]] = place


def _read_triggers(document: dict[str, Any], found: WorldFile) -> None:
    """A name of both a character and a template means both, unless `Name#` lists the template's."""
    characters = {loosely(name): name for name in found.characters}
    templates = {loosely(name): name for name in found.templates}
    entries = _table(document.get("triggers", {}), "triggers")
    for name in entries:
        if name.endswith("#") and loosely(name[:-1]) in templates:
            templates[loosely(name)] = templates.pop(loosely(name[:-1]))
    for name, tables in entries.items():
        character = name if name == WORLD.name else characters.get(loosely(name))
        template = templates.get(loosely(name))
        if not character and not template:
            text = f"[triggers] names {quoted(name)}, who is not under [characters] or [templates]."
            hint = did_you_mean(name, [*found.characters, *found.templates, WORLD.name])
            raise InputError(f"{text} {hint or ''}".rstrip())
        for owner, lists in (character, found.triggers), (template, found.template_triggers):
            if owner:
                lists[owner] = _with_triggers(lists.get(owner, []), owner, tables)


def _with_triggers(triggers: list[Trigger], owner: str, tables: object) -> list[Trigger]:
    for table in tables if isinstance(tables, list) else [tables]:
        try:
            trigger = _trigger(WORLD if owner == WORLD.name else Character("", owner), table)
            triggers = with_trigger(triggers, trigger)
        except InputError as error:
            raise InputError(f"A trigger of {owner} is wrong. {error}") from None
    return triggers


def _trigger(owner: Character, table: object) -> Trigger:
    if not isinstance(table, dict) or not all(type(table.get(x)) is str for x in ("script", "on")):
        raise InputError('Write it as { script = "trap", on = "touch" }.')
    for field in table:
        if field not in _TRIGGER_FIELDS:
            raise InputError(f"It may have {listed(_TRIGGER_FIELDS, 'and')}, not {quoted(field)}.")
    check_script_name(table["script"])
    confined, by = table.get("confined", False), table.get("by")
    if not isinstance(confined, bool | dict) or not isinstance(by, str | None):
        hint = unquote_hint(confined)
        raise InputError(f"confined takes true, false or a table, and by takes a name.{hint}")
    if isinstance(confined, dict):
        confinement: Confinement | None = Confinement.from_data(confined)
    else:
        confinement = Confinement.stranger() if confined else None
    on = checked_event(table["on"])
    return Trigger(owner, table["script"], on, confinement, Character("", by) if by else None)


def _trigger_table(trigger: Trigger) -> dict[str, object]:
    table: dict[str, object] = {"script": trigger.script, "on": trigger.on}
    if confinement := trigger.confinement:
        table["confined"] = confinement == Confinement.stranger() or _toml(confinement.to_data())
    return table | ({"by": trigger.by.name} if trigger.by else {})


def _toml(table: dict[str, Any]) -> dict[str, Any]:
    """Leave out the values that are None, since TOML has no null."""
    return {name: value for name, value in table.items() if value is not None}


def _table(value: object, name: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError(f"{name} must be a table: write [{name}] on a line of its own.")
    return value


def _keys(table: object, name: str) -> dict[str, str]:
    keys: dict[str, tuple[str, str]] = {}
    for key, value in flattened(_table(table, name)):
        if key.casefold() in keys:
            raise InputError(f"[{name}] sets {key} twice; keys ignore case.")
        keys[key.casefold()] = key, key_text(value)
    return dict(keys.values())


_STATS = ("Characters.Attack", "Characters.Agility", "Characters.Block")
_COINS = {"silver": {"short": "s", "value": 10}, "copper": {"short": "c", "value": 1}}

SAMPLE = WorldFile(
    defaults={"Health.Health": "10", **dict.fromkeys(_STATS, "0")},
    characters={
        "Ada": dict(zip(_STATS, ("3", "2", "1"), strict=True)),
        "Bram": dict(zip(_STATS, ("2", "1", "2"), strict=True)),
    },
    catalogue=Catalogue.checked(
        {
            "items": {"Potion": {"weight": 1, "description": "Heals, and ends a poison."}},
            "inventories": {"Bag": {"max_weight": 10}},
            "currencies": {"Coin": {"coins": _COINS}},
            "effects": {
                "Blessing": {"adds": {"Characters.Attack": 2}},
                "Poison": {"adds": {"Characters.Agility": -4}},
            },
        }
    ),
)
