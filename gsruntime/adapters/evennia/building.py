"""The builders' `gs` command, which edits the script folder and keeps old versions.

Evennia stores the editor's callbacks by their dotted paths, so this module must keep its name.
"""

import json
import re
import time
from functools import partial
from pathlib import Path
from typing import Any

from evennia.utils.eveditor import EvEditor
from evennia.utils.utils import make_iter

from gsruntime import WORLD, Character, GSError, InputError, Source
from gsruntime.adapters.evennia import rights, store
from gsruntime.adapters.evennia.base import EvenniaServer, GSCommand, is_command
from gsruntime.adapters.evennia.game import get_runtime
from gsruntime.adapters.evennia.host import send
from gsruntime.adapters.evennia.ids import character_of, object_of
from gsruntime.adapters.evennia.rights import (
    account_of,
    privileged_folders,
    script_folder,
    without_paths,
)
from gsruntime.adapters.masters import LogCommands, Masters
from gsruntime.adapters.saved_scripts import STAFF, Version, with_version
from gsruntime.values.text import one_line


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
    return with_version(versions, file.stat().st_mtime, "(the file)", text)[-STAFF.versions :]


def history(name: str) -> list[str]:
    lines = [*map(str, _versions(name))]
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
    versions = with_version(_versions(name), time.time(), builder.key, source.text)[
        -STAFF.versions :
    ]
    # Record the author before the file, so a crash never leaves a builder's code unconfined.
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


_EDITING, _DRAFTS = "_gs_editing", "gs drafts"
_FOR_ADMINS = ("undo", "cancel", "give")
_EDITS = ("attach", "detach", "set", "npc")
_PLAYERS_SCRIPT = re.compile(r"[^./=]+/\w+")


def _display_buffer(builder: Any, buf: Any = None, **how: Any) -> None:
    """The editor's `::` would send a script's text to the AJAX client as HTML."""
    editor = builder.ndb._eveditor
    if how.get("options", {}).get("raw"):
        text = editor.get_buffer() if buf is None else buf
        send(builder, text if isinstance(text, str) else "\n".join(text))
    else:
        EvEditor.display_buffer(editor, buf, **how)


# Evennia stores these three by name, so that an editor stays open through a reload.
def _load_buffer(builder: Any) -> str:
    # Not a subclass, since a reload brings the editor back as a plain EvEditor.
    builder.ndb._eveditor.display_buffer = partial(_display_buffer, builder)
    file = file_of(name := builder.attributes.get(_EDITING))
    if draft := builder.attributes.get(name, category=_DRAFTS):
        send(builder, "This is your draft, which could not be saved.")
        return str(draft)
    return get_runtime().source(file).text.rstrip("\n") if file.exists() else ""


def _save_buffer(builder: Any, text: str) -> bool:
    try:
        saved, report = save(builder, name := builder.attributes.get(_EDITING), text)
    except InputError as error:
        saved, report = False, str(error)
    send(builder, report)
    # The editor's :wq closes it even if the save fails.
    if saved:
        builder.attributes.remove(name, category=_DRAFTS)
    else:
        builder.attributes.add(name, text, category=_DRAFTS)
    return saved


def _close(builder: Any) -> None:
    builder.attributes.remove(_EDITING)
    builder.msg("Closed the editor.")


class CmdGS(GSCommand):
    """
    write and attach GS scripts, and see what they did

    Usage:
      gs list
      gs show <script> [version]    or a module of the standard library
      gs edit <script>              in the line editor, where :w checks and saves
      gs save <script> = <code>
      gs check <script>
      gs delete <script>
      gs history <script>
      gs revert <script> [version]
      gs help <builtin or module>

      gs attach <script> to <object> on <event>
      gs detach [<script> from] <object> [on <event>]
      gs triggers <object>
      gs set <object> <key> = <value>
      gs npc add <name>, gs npc remove <name>

      gs log [<run>] [--failed] [--since 2h] [--who <name>] [--key <key>] [--script <name>]
      gs log --top, gs log <run> --trace
      gs runs
      gs undo <run>, gs cancel <run>            for admins
      gs give <script> = <builder or admin>     for admins

    The events are enter, leave, say, say <word>, give, touch, change <key>, every <seconds>,
    and any word that a script gives to gsFire. A script on before leave, before enter, before say
    or before give can stop the action with gsRefuse. The object is the script's CALLER, and whoever
    caused the event is its TARGET. A script whose name starts with _ is no player's command.
    """

    key = "gs"
    for_scripts = False
    locks = rights.BUILDER_LOCK

    def obey(self, text: str) -> str | None:
        action, _, rest = text.partition(" ")
        name, _, value = (part.strip() for part in rest.partition("="))
        script, _, version = name.partition(" ")
        if action in _FOR_ADMINS and not rights.is_admin(self.caller):
            raise InputError(f"Only an admin can use gs {action}.")
        match action:
            case "show" | "history" | "delete" if _PLAYERS_SCRIPT.match(name):
                return self._as_master("script", f"{action} {name}", edits=action == "delete")
            case "list" if name:
                return self._as_master("script", text)
            case "list":
                return ", ".join(sorted(f.stem for f in script_folder().glob("*.gs"))) or "None."
            case "show" if version:
                return earlier(script, version.strip()).rstrip()
            case "show" if name:
                return get_runtime().source(name).text.rstrip()
            case "check" if name:
                problems = get_runtime().check(name)
                return without_paths("\n".join(map(str, problems))) or "No errors."
            case "save" if value:
                return save(self.caller, name, value)[1]
            case "edit":
                check_may_save(self.caller, name)
                self.caller.attributes.add(_EDITING, name)
                EvEditor(self.caller, _load_buffer, _save_buffer, _close, name, persistent=True)
                return None
            case "delete":
                delete(self.caller, name)
                return f"Deleted {name}."
            case "history" if name:
                return "\n".join(history(name))
            case "revert" if name:
                return save(self.caller, script, earlier(script, version.strip()))[1]
            case "attach" if value:
                return self._as_master("attach", f"{name} to {value} on touch")
            case "give" if value:
                server = EvenniaServer(self.caller, is_master=True)
                return give(name, object_of(server.named(character_of(self.caller), value)))
            case "log" if rights.of_builder(self.caller):
                return self._own_log(rest)
            case "detach" if name:
                return self._detach(name)
            case "attach" | "triggers" | "set" | "npc" | "log" | "runs" | "undo" | "cancel":
                return self._as_master(action, rest)
            case "help" if name:
                return self._as_master(action, rest)
        return "Type help gs for how to use it."

    def _as_master(self, action: str, rest: str, edits: bool = False) -> str:
        server = EvenniaServer(self.caller, is_master=True, edits=edits or action in _EDITS)
        confinement = rights.of_builder(self.caller)
        masters = Masters(get_runtime(), server, for_trigger=lambda _: confinement)
        return without_paths("\n".join(masters.obey(character_of(self.caller), f"{action} {rest}")))

    def _own_log(self, text: str) -> str:
        """Show the log of the builder's own scripts. Other scripts' entries may reveal secrets."""
        server = EvenniaServer(self.caller, is_master=True)
        commands = LogCommands(get_runtime(), server, rights.scripts_of(self.caller))
        lines = commands.log(character_of(self.caller), text)
        return without_paths("\n".join(map(one_line, lines)))

    def _detach(self, text: str) -> str:
        found = make_iter(self.caller.search(text, quiet=True))
        if len(found) != 1:
            return self._as_master("detach", text)
        rights.check_may_edit(self.caller, thing := found[0])
        get_runtime().triggers.detach(character_of(thing))
        return f"{thing.key} has no script now."
