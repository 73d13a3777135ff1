"""The game masters' commands, on any server: text in, and lines out.

    server = WorldServer(world, ...)    # or the server's own `Server`
    runtime = ServerRuntime(host, loader=SavedScripts(server), do=queue.add, ...)
    Masters(runtime, server).obey(who, "log --failed")

The lines are plain text, which the server must still escape for its own markup.
"""

import logging
import re
from collections.abc import Callable

from attrs import evolve

from gsruntime import Character, Confinement, Distribution, InputError, Run, printable
from gsruntime.adapters import masters_scripts, players, words
from gsruntime.adapters.masters_log import LogCommands
from gsruntime.adapters.masters_scripts import ScriptCommands, table
from gsruntime.adapters.masters_server import Server
from gsruntime.adapters.runtime import ServerRuntime
from gsruntime.values.text import one_line

log = logging.getLogger("gsruntime.masters")

# A stranger's rights, less those over their own health and gold, which are the game's to change.
# Only its author can run such a script, so gsDo lends it nobody else's rights.
OWN_SCRIPTS = Confinement(
    write={"caller": "My.*"},
    builtins=["*", "gsDo"],
    limits=evolve(
        players.PLAYER_LIMITS,
        steps=200_000,
        messages=50,
        keys_written=50,
        prompts=20,
        sheet_size=100_000,
    ),
)

_FOR_ALL = masters_scripts.USAGE | {
    "help NAME": "A script, module or builtin; help scripts and help builtins list them"
}
_FOR_MASTERS = {
    "runs [--who NAME] [--script NAME]": "The waiting runs",
    "cancel RUN": "End one; or all of --who NAME or --script NAME",
    "log [RUN]": "The last runs; --failed, --since 2h, --who, --key and --script narrow it",
    "log --top": "Scripts by runs, time and failures",
    "log RUN --trace": "Replay a run line by line, changing nothing",
    "undo RUN": "Take back its changes",
    "attach SCRIPT to NAME on EVENT": "Run it on say, enter, change KEY, every SECONDS, ...",
    "detach [SCRIPT from] NAME [on EVENT]": "Take triggers off",
    "triggers NAME": "What is attached",
    "set NAME KEY = VALUE": "Set a key; with no value, remove it",
    "npc add NAME": "Add an NPC where you are",
    "npc remove NAME": "Remove one, with its triggers and waiting runs",
}
PLAYER_COMMANDS = frozenset(form.split()[0] for form in _FOR_ALL)
COMMANDS = PLAYER_COMMANDS | {form.split()[0] for form in _FOR_MASTERS}


def _misuse(word: str) -> InputError:
    return InputError(f"Type {' or '.join(x for x in _FOR_MASTERS if x.split()[0] == word)}.")


def _unquoted(name: str) -> str:
    return " ".join(words.split(name))


class Masters:
    """It checks who may do what. A refusal is a GSError, which `players.refusal` words."""

    def __init__(
        self,
        runtime: ServerRuntime,
        server: Server,
        player_scripts: Confinement | None = OWN_SCRIPTS,
        for_trigger: Callable[[str], Confinement | None] = lambda script: None,
    ) -> None:
        """With no `player_scripts` to confine them by, players can neither save nor run any."""
        self._runtime, self._server, self._for_trigger = runtime, server, for_trigger
        self._scripts = ScriptCommands(runtime, server, COMMANDS, player_scripts)
        past = LogCommands(runtime, server)
        self._commands: dict[str, Callable[[Character, str], list[str]]] = {
            "runs": past.runs,
            "cancel": past.cancel,
            "log": past.log,
            "undo": past.undo,
            "attach": self._attach,
            "detach": self._detach,
            "triggers": self._triggers,
            "set": self._set,
            "npc": self._npc,
        }

    def obey(self, who: Character, line: str, context: str = "") -> list[str]:
        """`context` is for a run that the command starts. A script's code may have line breaks."""
        word, rest, *_ = *line.strip().split(None, 1), "", ""
        word = word.lower()
        if word == "script":
            lines = self._scripts.obey(who, rest, context)
        elif word in ("help", ""):
            lines = self._help(who, rest)
        elif word not in self._commands:
            raise InputError(f"There is no command {one_line(word[:30])}.")
        elif not self._server.is_master(who):
            raise InputError(f"Only a game master can use {word}.")
        else:
            log.info("%s: %s", who, one_line(line[:200]))
            lines = [*map(one_line, self._commands[word](who, rest))]
        return [printable(each) for each in lines]

    def usage(self, who: Character) -> dict[str, str]:
        """The forms of the commands that they may use, and what each does."""
        return _FOR_ALL | (_FOR_MASTERS if self._server.is_master(who) else {})

    def check_name(self, who: Character, name: str) -> None:
        """For an editor, before any text is typed: raises if they cannot save under this name."""
        self._scripts.claim(who, name)

    def save(self, who: Character, name: str, text: str) -> list[str]:
        """As `script save`. The last line starts with "Saved" or is "Not saved."."""
        return self._scripts.save(who, name, text)

    def play_own(
        self, who: Character, name: str, text: str, context: str = ""
    ) -> tuple[Run, str | None] | None:
        """As `players.play`, confined. None if they have no script of this name."""
        return self._scripts.play_own(who, name, text, context)

    def odds(self, who: Character, question: str) -> list[Distribution]:
        """As `players.odds`, with their own scripts too, and all that a master may ask."""
        return self._scripts.odds(who, question)

    def _help(self, who: Character, topic: str) -> list[str]:
        usage = self.usage(who)
        forms = {x: usage[x] for x in usage if not topic or x.split()[0] == topic.lower()}
        if forms and not players.script_named(self._runtime.scripts(), topic):
            return table(forms)
        return self._scripts.help(who, topic)

    def _attach(self, who: Character, text: str) -> list[str]:
        if not (parts := re.fullmatch(r"(?i)(\S+)\s+to\s+(.+)\s+on\s+(.+)", text)):
            raise _misuse("attach")
        owner = self._server.named(who, _unquoted(parts[2]))
        trigger = self._runtime.triggers.attach(
            owner, parts[1], on=parts[3], confinement=self._for_trigger(parts[1]), by=who
        )
        return [f"{owner} now runs {trigger.script} on {trigger.on}."]

    def _detach(self, who: Character, text: str) -> list[str]:
        parts = re.fullmatch(r'(?i)(?:(\w+)\s+from\s+)?(".+"|.+?)(?:\s+on\s+(.+))?', text)
        if not parts:
            raise _misuse("detach")
        owner = self._server.named(who, _unquoted(parts[2]))
        if not (count := self._runtime.triggers.detach(owner, parts[1], parts[3])):
            raise InputError(f"{owner} has no such trigger.")
        return [f"Took {count:,} trigger{'s' * (count > 1)} off {owner}."]

    def _triggers(self, who: Character, name: str) -> list[str]:
        if not name:
            raise _misuse("triggers")
        owner = self._server.named(who, _unquoted(name))
        lines = [f"{each.script} on {each.on}" for each in self._runtime.triggers.of(owner)]
        return lines or [f"{owner} has no triggers."]

    def _set(self, who: Character, text: str) -> list[str]:
        left, equals, value = (part.strip() for part in text.partition("="))
        if not equals or len(named := words.split(left)) < 2:
            raise _misuse("set")
        character, key = self._server.named(who, " ".join(named[:-1])), named[-1]
        if not 0 < len(key) <= (most := self._runtime.limits.key_length):
            raise InputError(f"A key's name has 1 to {most:,} characters.")
        self._server.set_key(who, character, key, value or None)
        return [f"{character} {key} = {value}" if value else f"Removed {key} from {character}."]

    def _npc(self, who: Character, text: str) -> list[str]:
        action, _, name = text.partition(" ")
        if action.lower() not in ("add", "remove") or not (name := _unquoted(name)):
            raise _misuse("npc")
        if action.lower() == "add":
            return [f"Added {self._server.add_npc(who, name)}."]
        npc = self._server.named(who, name)
        self._server.remove_npc(who, npc)
        return [f"Removed {npc}."]
