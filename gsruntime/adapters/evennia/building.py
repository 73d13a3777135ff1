"""The builders' command, which edits the script folder and passes the rest to `Masters`."""

import re
from functools import partial
from typing import Any

from evennia.utils.eveditor import EvEditor
from evennia.utils.utils import make_iter

from gsruntime import InputError
from gsruntime.adapters.evennia import files, rights
from gsruntime.adapters.evennia.base import GSCommand
from gsruntime.adapters.evennia.folders import script_folder, without_paths
from gsruntime.adapters.evennia.game import get_runtime
from gsruntime.adapters.evennia.host import character_of, object_of
from gsruntime.adapters.evennia.server import EvenniaServer
from gsruntime.adapters.evennia.text import send
from gsruntime.adapters.masters import Masters
from gsruntime.adapters.masters_log import LogCommands
from gsruntime.values.text import one_line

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
    file = files.file_of(name := builder.attributes.get(_EDITING))
    if draft := builder.attributes.get(name, category=_DRAFTS):
        send(builder, "This is your draft, which could not be saved.")
        return str(draft)
    return get_runtime().source(file).text.rstrip("\n") if file.exists() else ""


def _save_buffer(builder: Any, text: str) -> bool:
    try:
        saved, report = files.save(builder, name := builder.attributes.get(_EDITING), text)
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

    The events are enter, leave, say, touch, change <key>, every <seconds>, and any word that
    a script gives to gsFire. The object is the script's CALLER, and whoever caused the event
    is its TARGET. A script whose name starts with _ is no player's command.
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
                return files.earlier(script, version.strip()).rstrip()
            case "show" if name:
                return get_runtime().source(name).text.rstrip()
            case "check" if name:
                problems = get_runtime().check(name)
                return without_paths("\n".join(map(str, problems))) or "No errors."
            case "save" if value:
                return files.save(self.caller, name, value)[1]
            case "edit":
                files.check_may_save(self.caller, name)
                self.caller.attributes.add(_EDITING, name)
                EvEditor(self.caller, _load_buffer, _save_buffer, _close, name, persistent=True)
                return None
            case "delete":
                files.delete(self.caller, name)
                return f"Deleted {name}."
            case "history" if name:
                return "\n".join(files.history(name))
            case "revert" if name:
                return files.save(self.caller, script, files.earlier(script, version.strip()))[1]
            case "attach" if value:
                return self._as_master("attach", f"{name} to {value} on touch")
            case "give" if value:
                server = EvenniaServer(self.caller, is_master=True)
                return files.give(name, object_of(server.named(character_of(self.caller), value)))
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
        """The changes, errors and traces of other scripts may show what a builder may not read."""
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
