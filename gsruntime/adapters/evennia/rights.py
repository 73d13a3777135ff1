"""Reads the game's settings and accounts to decide who may do what with which scripts."""

from functools import cache
from pathlib import Path
from typing import Any

from attrs import evolve
from django.conf import settings
from django.db.models.signals import post_save
from django.dispatch import receiver
from evennia.accounts.models import AccountDB
from evennia.typeclasses.attributes import Attribute
from evennia.utils.dbserialize import pack_dbobj

from gsruntime import Confinement, InputError, Limits, Source
from gsruntime.adapters.evennia import store

# Where `account.characters` keeps its list. A character has no link back while nobody plays it.
_CHARACTERS = "_playable_characters"


@cache
def _account_ids() -> dict[object, int]:
    """Map each character's serialised form to its account's id, without loading either."""
    lists = Attribute.objects.filter(db_key=_CHARACTERS, accountdb__isnull=False)
    return {
        character: account_id
        for account_id, characters in lists.values_list("accountdb", "db_value")
        for character in characters or ()
    }


@receiver(post_save, sender=Attribute)
def _forget_accounts(instance: Any, **_: object) -> None:
    if instance.db_key == _CHARACTERS:
        _account_ids.cache_clear()


def account_of(thing: Any) -> Any:
    """The account that plays it, or else the one that lists it as a character, or None."""
    if thing.account:
        return thing.account
    account_id = _account_ids().get(pack_dbobj(thing))
    return AccountDB.objects.get_id(account_id) if account_id else None


def is_npc(thing: Any) -> bool:
    """Whether it is on the map and has no account. Logging out takes a character off the map."""
    return thing.location is not None and not account_of(thing)


def script_folder() -> Path:
    if not hasattr(settings, "GS_SCRIPTS"):
        raise InputError("Set GS_SCRIPTS in the game's settings to a folder of scripts.")
    folder: Path = Path(settings.GAME_DIR) / settings.GS_SCRIPTS
    return folder


def privileged_folders() -> list[Path]:
    return [Path(settings.GAME_DIR) / each for each in getattr(settings, "GS_PRIVILEGED", ())]


def without_paths(report: str) -> str:
    """Remove the server's directory names from an error's text."""
    own = [script_folder()] if hasattr(settings, "GS_SCRIPTS") else []
    folders = {form for each in (*own, *privileged_folders()) for form in (each, each.resolve())}
    # Longest first, since one folder may be inside another.
    for folder in sorted(folders, key=lambda each: -len(str(each))):
        for path in (folder.as_posix(), str(folder)):
            report = report.replace(f"{path}/", "").replace(path, folder.name)
    return report


BUILDER_LOCK = f"cmd:{getattr(settings, 'GS_BUILDER_LOCK', 'perm(Builder)')}"
_KEYS = ["*", "!Secret.*"]
_BUILDERS = Confinement(
    # Evennia's own find command tells any builder where anything is.
    read={"near": "*", "editable": "*", "world": "*", "anyone": "gs.place"},
    # Someone who is about to enter is not yet near the trigger that refuses them.
    write={"near": _KEYS, "editable": _KEYS, "anyone": "gs.actions.enter"},
    speak={"caller": "*", "editable": "*", "near": ["hud", "private"]},
    prompt="near",
    builtins=["*", "gsDo", "gsMove", "gsSpawn", "gsDestroy", "gsOnline"],
    limits=Limits(steps=200_000, messages=50),
)


def _passes(thing: Any, lock: str) -> bool:
    return bool(thing and thing.locks.check_lockstring(thing, lock))


def is_builder(thing: Any) -> bool:
    return _passes(thing, BUILDER_LOCK)


def is_admin(thing: Any) -> bool:
    return _passes(thing, f"cmd:{getattr(settings, 'GS_ADMIN_LOCK', 'perm(Admin)')}")


def belongs_to_admin(thing: Any) -> bool:
    """True for an admin's character even while the admin is quelled or logged out."""
    return is_admin(thing) or is_admin(account_of(thing))


def may_edit(builder: Any, thing: Any) -> bool:
    return bool(thing.access(builder, "control") or thing.access(builder, "edit"))


def check_may_edit(builder: Any, thing: Any) -> None:
    if not may_edit(builder, thing):
        raise InputError(f"You may not edit {thing.key}.")


def _confinement(setting: str, default: bool, ready_made: Confinement) -> Confinement | None:
    given = getattr(settings, setting, None)
    if given is None or isinstance(given, bool):
        return ready_made if (default if given is None else given) else None
    try:
        return Confinement.from_data(given)
    except InputError as error:
        raise InputError(f"The setting {setting} is wrong. {error}") from None


def for_builders() -> Confinement | None:
    return _confinement("GS_CONFINE_BUILDERS", True, _BUILDERS)


def for_players(ready_made: Confinement) -> Confinement | None:
    """None if players may have no scripts of their own."""
    return _confinement("GS_PLAYER_SCRIPTS", False, ready_made)


def _written_by(author_id: str | None) -> Confinement | None:
    if author_id and (confinement := for_builders()):
        return evolve(confinement, authors=[author_id])
    return None


def of_builder(builder: Any) -> Confinement | None:
    """Return the confinement of this builder's scripts, or None if they are not confined."""
    return None if is_admin(builder) else _written_by(str(builder.id))


def of_saved_prototype(script: str) -> Confinement | None:
    """Return the confinement of a trigger in a prototype that any builder may have saved."""
    return _written_by(store.authors().get(script, store.UNKNOWN_AUTHOR))


def is_unconfined(thing: Any) -> bool:
    """Whether they are staff whose scripts may read anything."""
    return is_builder(thing) and not of_builder(thing)


def of_source(source: Source) -> Confinement | None:
    """Return a script's confinement, which depends on its author and not on who starts it."""
    if not source.folder or source.folder.resolve() != script_folder().resolve():
        return None
    return _written_by(store.authors().get(Path(source.name).stem))


def scripts_of(builder: Any) -> set[str]:
    return {name for name, author in store.authors().items() if author == str(builder.id)}
