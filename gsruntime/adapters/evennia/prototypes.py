"""Evennia's prototypes as the templates that gsSpawn takes."""

from collections.abc import Mapping
from typing import Any

from django.conf import settings
from evennia.objects.objects import DefaultExit, DefaultRoom
from evennia.prototypes.prototypes import search_prototype
from evennia.prototypes.spawner import flatten_prototype
from evennia.utils.dbserialize import deserialize
from evennia.utils.utils import class_from_module

from gsruntime import WORLD, InputError, Trigger
from gsruntime.adapters.evennia import rights, store
from gsruntime.protocols import trigger_keys

_TRIGGERS = "gs_triggers"


def named(name: str, *, in_code: bool = False) -> Any:
    """The prototype that has exactly this key, or None. Evennia's search also takes a part."""
    if not (name and name.isprintable()):
        return None
    found = (x for x in search_prototype(name, no_db=True) if _key(x) == name.lower())
    if (prototype := next(found, None)) or in_code:
        return prototype
    return next((deserialize(x) for x in search_prototype(name) if _key(x) == name.lower()), None)


def _key(prototype: Any) -> str:
    return str(prototype["prototype_key"]).lower()


def _is_room_or_exit(prototype: Any) -> bool:
    flat = flatten_prototype(prototype)
    kind = flat.get("typeclass") or settings.BASE_OBJECT_TYPECLASS
    if isinstance(kind, str):
        kind = class_from_module(kind, settings.TYPECLASS_PATHS)
    return bool(flat.get("destination")) or issubclass(kind, DefaultRoom | DefaultExit)


def _is_computed(value: object) -> bool:
    return callable(value) or (isinstance(value, str) and "$" in value and "(" in value)


def _attributes(prototype: Any) -> dict[tuple[str, str | None], Any]:
    attrs = flatten_prototype(prototype).get("attrs", ())
    return {(name, category): value for name, value, category, *_ in attrs}


def template(prototype: Any, mapped: Mapping[tuple[str, str | None], str]) -> tuple[str, Any]:
    """The name and keys of what it spawns. `mapped` has the key for each Attribute in GS_KEYS."""
    if _is_room_or_exit(prototype):
        raise InputError(f"The prototype {_key(prototype)} is a room or an exit.")
    keys, attributes = {}, _attributes(prototype)
    for (name, category), value in attributes.items():
        key = name if category == store.CATEGORY else mapped.get((name, category))
        if key and key.casefold() != store.TRIGGERS_KEY:
            if _is_computed(value):
                # A script reads the keys before Evennia spawns the object.
                raise InputError(
                    f"The prototype {_key(prototype)} computes {name}. Give it a plain value, "
                    "and let the script roll."
                )
            keys[key] = value
    if pairs := attributes.get((_TRIGGERS, None)):
        keys |= _triggers(_key(prototype), pairs)
    name = flatten_prototype(prototype).get("key")
    return (_key(prototype) if not name or _is_computed(name) else str(name)), keys


def _triggers(key: str, pairs: Any) -> dict[str, str]:
    """Any builder can save a prototype, so only triggers from the game's code keep full rights."""
    if not (isinstance(pairs, list | tuple) and all(map(_is_pair, pairs))):
        raise InputError(f'The prototype {key} needs {_TRIGGERS} such as [("_bite", "enter")].')
    confine = (lambda _: None) if _is_all_in_code(key) else rights.of_saved_prototype
    return trigger_keys([Trigger(WORLD, script, on, confine(script)) for script, on in pairs])


def _is_pair(each: object) -> bool:
    return isinstance(each, list | tuple) and [*map(type, each)] == [str, str]


def _is_all_in_code(key: object) -> bool:
    if not (prototype := key if isinstance(key, dict) else named(str(key), in_code=True)):
        return False
    parents = prototype.get("prototype_parent") or ()
    return all(map(_is_all_in_code, parents if isinstance(parents, list | tuple) else [parents]))
