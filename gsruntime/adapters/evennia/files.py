"""The script folder as builders change it, with the last versions of each script."""

import json
import re
import time
from pathlib import Path
from typing import Any

from gsruntime import WORLD, Character, GSError, InputError, Source
from gsruntime.adapters.evennia import rights, store
from gsruntime.adapters.evennia.accounts import account_of
from gsruntime.adapters.evennia.base import is_command
from gsruntime.adapters.evennia.folders import privileged_folders, script_folder, without_paths
from gsruntime.adapters.evennia.game import get_runtime
from gsruntime.adapters.evennia.host import object_of
from gsruntime.adapters.masters_log import clock_time
from gsruntime.adapters.masters_saved import STAFF, Version


def file_of(name: str) -> Path:
    if not re.fullmatch(r"[a-z_][a-z0-9_]{0,39}", name):
        raise InputError("A script's name has up to 40 small letters, digits and underscores.")
    return script_folder() / f"{name}.gs"


def existing(name: str) -> str:
    if not file_of(name).is_file():
        raise InputError(f"There is no script {name} in the game's folder. gs list shows them.")
    return name


def _text_of(name: str) -> str | None:
    """None if there is no such script or module, or it cannot be read."""
    try:
        return get_runtime().source(name).text
    except GSError:
        return None


def _check_is_theirs(builder: Any, name: str) -> None:
    """A confined builder may change their own scripts, and take a name that was never used."""
    author = store.authors().get(name)
    if not rights.of_builder(builder) or author in (str(builder.id), store.UNKNOWN_AUTHOR):
        return
    if author:
        raise InputError(f"{name} is {_name_of(author)}'s, so only they or an admin can change it.")
    if not _is_unused(name):
        raise InputError(f"{name} runs unconfined, so only an admin can change it.")


def _is_unused(name: str) -> bool:
    return not (file_of(name).exists() or _text_of(name) is not None or _versions(name))


def _name_of(author_id: str) -> str:
    thing = object_of(Character(author_id, ""))
    return str(thing.key) if thing else "a builder"


def give(name: str, owner: Any) -> str:
    if not (owner and (rights.is_builder(owner) or rights.is_builder(account_of(owner)))):
        raise InputError("Only a builder or an admin can own a script.")
    store.set_author(existing(name), None if rights.belongs_to_admin(owner) else str(owner.id))
    # The runtime keeps a compiled script, with its rights, until the file changes.
    file_of(name).touch()
    return f"{name} is now {owner.key}'s."


def check_may_save(builder: Any, name: str) -> None:
    if not file_of(name).exists() and is_command(builder, name):
        raise InputError(f"{name} is already a command.")
    if any((folder / f"{name}.gs").exists() for folder in privileged_folders()):
        raise InputError(f"{name} is a privileged script, which cannot be changed from here.")
    _check_is_theirs(builder, name)


def _versions(name: str) -> list[Version]:
    """Oldest first. The last is the file, if that was changed outside the game."""
    versions = [Version(*each) for each in json.loads(store.saved(WORLD.id).get(name, "[]"))]
    file = file_of(name)
    text = _text_of(name) if file.is_file() else None
    if text is None or (versions and versions[-1].text == text):
        return versions
    return _with(versions, file.stat().st_mtime, "(the file)", text)


def _with(versions: list[Version], at: float, by: str, text: str) -> list[Version]:
    number = versions[-1].number + 1 if versions else 1
    return [*versions, Version(number, at, by, text)][-STAFF.versions :]


def history(name: str) -> list[str]:
    lines = [f"{each.number}  {clock_time(each.at)}  {each.by}" for each in _versions(name)]
    return lines or [f"There is no script {name} in the game's folder, and none was saved."]


def earlier(name: str, number: str) -> str:
    """With no number, the version before this one, or the last of a deleted script."""
    versions = _versions(name)
    before = versions[:-1] if file_of(name).exists() else versions
    found = [each for each in versions if str(each.number) == number] if number else before
    if not found:
        raise InputError(f"{name} has no such version. gs history {name} shows them.")
    return found[-1].text


def save(builder: Any, name: str, text: str) -> tuple[bool, str]:
    """A script with errors is not saved, since players may be running it."""
    check_may_save(builder, name)
    file = file_of(name)
    source = Source(text.rstrip("\n") + "\n", file.name, file.parent)
    confinement = rights.of_builder(builder)
    problems = get_runtime().check(Source(text, file.name, file.parent), confinement=confinement)
    report = [without_paths(str(problem)) for problem in problems]
    if any(problem.kind != "warning" for problem in problems):
        return False, "\n".join([*report, "Not saved."])
    versions = _with(_versions(name), time.time(), builder.key, source.text)
    # The author comes first, so that a crash never leaves a builder's code unconfined.
    if not rights.is_admin(builder):
        store.set_author(name, str(builder.id))
    elif (author := store.authors().get(name)) and rights.for_builders():
        report.append(f"It is still {_name_of(author)}'s, and confined. gs give changes that.")
    draft = file.with_suffix(".draft")
    try:
        draft.write_text(source.text, encoding="utf-8")
        draft.replace(file)
    except OSError as error:
        return False, f"Cannot write {file.name}: {error.strerror}."
    store.keep(WORLD.id, name, json.dumps(versions))
    return True, "\n".join([*report, f"Saved {name}."])


def delete(builder: Any, name: str) -> None:
    """Its versions stay, so that it can be brought back."""
    _check_is_theirs(builder, existing(name))
    store.keep(WORLD.id, name, json.dumps(_versions(name)))
    file_of(name).unlink()
