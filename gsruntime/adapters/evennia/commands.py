"""The players' commands. Each class's docstring is its help text in the game.

Evennia may store `GSCmdSet` by its dotted path, so this module must keep its name.
"""

import re

from evennia.commands.cmdset import CmdSet

from gsruntime import InputError, charts
from gsruntime.adapters import players
from gsruntime.adapters.evennia import game, rights
from gsruntime.adapters.evennia.base import EvenniaServer, GSCommand, is_command
from gsruntime.adapters.evennia.building import CmdGS
from gsruntime.adapters.evennia.game import get_runtime, tell_of_failure
from gsruntime.adapters.evennia.ids import character_of
from gsruntime.adapters.evennia.rights import without_paths
from gsruntime.adapters.masters import OWN_SCRIPTS, Masters


def _scripts() -> list[str]:
    return get_runtime().scripts(stdlib=False)


class CmdActions(GSCommand):
    """
    list the game's scripts, each of which is a command

    Usage:
      actions
      <script> [words, or answers to its questions]

    The start of an option is enough, and "quoted words" stay together.
    """

    key = "actions"

    def match(self, cmdname: str, include_prefixes: bool = True) -> tuple[str | None, str | None]:
        """Also matches a script's name, so that a new file is a command at once."""
        word = next(iter(cmdname.split()), "")
        try:
            is_script = include_prefixes and players.script_named(_scripts(), word)
        except InputError:
            # A wrong setting must not break the game's other commands. `actions` names it.
            is_script = False
        if is_script and not is_command(self.obj, cmdname):
            return word, word
        found: tuple[str | None, str | None] = super().match(cmdname, include_prefixes)
        return found

    def obey(self, text: str) -> str | None:
        if self.cmdstring != self.key:
            script = players.script_named(_scripts(), self.cmdstring) or self.cmdstring
            me, is_staff = character_of(self.caller), rights.is_builder(self.caller)
            return players.play(get_runtime(), me, script, text, master=is_staff)[1]
        lines = (f"{name:<16} {self._summary(name)}" for name in _scripts())
        return "\n".join(lines) or "There are no scripts yet."

    def _summary(self, script: str) -> str:
        if is_command(self.caller, script):
            return "(It needs another name: the game has this command.)"
        return players.summary(get_runtime(), script)


class CmdAnswer(GSCommand):
    """
    answer a script's question

    Usage:
      answer                  list the questions that wait for you
      answer <reply>          answer the oldest, with an option or its number
      answer #2 <reply>       answer another
    """

    key = "answer"
    # A prompt has a deadline, so an answer is never put off.
    is_paced = False
    for_scripts = False

    def obey(self, text: str) -> str | None:
        return players.answer(get_runtime(), character_of(self.caller), text)


class CmdRoll(GSCommand):
    """
    roll dice for the room to see

    Usage:
      roll 4d6kh3+2
    """

    key = "roll"

    def obey(self, text: str) -> None:
        players.roll_aloud(get_runtime(), character_of(self.caller), text)


class CmdOdds(GSCommand):
    """
    odds of dice or of a script

    Usage:
      odds 2d6+1
      odds <script> [words]                  one of your own, or a public one
      odds <script> [words] of <variable>    for the staff
    """

    key = "odds"

    def obey(self, text: str) -> str:
        runtime, me = get_runtime(), character_of(self.caller)
        is_staff = rights.is_builder(self.caller)
        is_script = players.script_named(_scripts(), text.partition(" ")[0])
        if is_staff and is_script and (confinement := rights.of_builder(self.caller)):
            series = players.odds(
                runtime, me, text, _scripts(), master=True, confinement=confinement
            )
        else:
            server = EvenniaServer(self.caller, is_master=is_staff)
            series = Masters(runtime, server, rights.for_players(OWN_SCRIPTS)).odds(me, text)
        return without_paths(charts.text_chart(series, width=self.client_width(), rows=24))


class CmdTouch(GSCommand):
    """
    set off the script of an object or an NPC

    Usage:
      touch <object>
    """

    key = "touch"
    # The runtime paces the confined triggers that this starts.
    is_paced = False

    def obey(self, text: str) -> str | None:
        if not text:
            return "Touch what?"
        if not (thing := self.caller.search(text)):
            return None
        runtime = get_runtime()
        owner, me = character_of(thing), character_of(self.caller)
        if all(each.on != "touch" for each in runtime.triggers.of(owner)):
            return "Nothing happens."
        # Otherwise one player could use up all the waiting runs that the object may have.
        if any(each.to == me for each in runtime.waiting(owner)):
            return f"{thing.key} still waits for your answer."
        for run in game.fire(thing, "touch", self.caller):
            tell_of_failure(run, thing, self.caller)
        return None


class CmdHandOver(GSCommand):
    """
    give someone an item that a script put in your bag

    Usage:
      handover [count] <item> to <name>
    """

    key = "handover"

    def obey(self, text: str) -> str | None:
        return players.give(get_runtime(), character_of(self.caller), text)


class CmdMyScript(GSCommand):
    """
    write scripts of your own

    Usage:
      myscript save <name> = <code>
      myscript run <name> [words]
      myscript list
      myscript show <name> [version]
      myscript history <name>
      myscript revert <name> [version]
      myscript delete <name>
      myscript help <builtin or module>

    They act only for you, and the game limits what they may change.
    """

    key = "myscript"
    for_scripts = False

    def obey(self, text: str) -> str:
        if not (confinement := rights.for_players(OWN_SCRIPTS)):
            return "This game does not let players write scripts."
        server = EvenniaServer(self.caller, is_master=False)
        masters = Masters(get_runtime(), server, confinement)
        line = text if re.match(r"help\s+\S", text) else f"script {text}"
        if not text:
            return "Type help myscript for how to use it."
        return without_paths("\n".join(masters.obey(character_of(self.caller), line)))


class GSCmdSet(CmdSet):
    key = "GS"

    def at_cmdset_creation(self) -> None:
        self.add([CmdActions, CmdAnswer, CmdRoll, CmdOdds, CmdTouch, CmdHandOver])
        self.add([CmdMyScript, CmdGS])
