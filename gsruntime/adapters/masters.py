"""The game masters' commands, for any server. Each takes a line of text and returns lines.

    server = WorldServer(world, ...)    # or the server's own `Server`
    runtime = ServerRuntime(host, loader=SavedScripts(server), do=queue.add, ...)
    Masters(runtime, server).obey(who, "log --failed")

The returned lines are plain text. The server must still escape them for its own markup.
"""

import logging
import re
from collections.abc import Callable, Collection, Sequence

from attrs import evolve

from gsruntime import (
    Character,
    Confinement,
    Distribution,
    InputError,
    Run,
    Runtime,
    SliceRecord,
    WaitingRun,
    printable,
)
from gsruntime.adapters import players, saved_scripts, words
from gsruntime.adapters.saved_scripts import SavedScripts, ScriptCommands, table
from gsruntime.adapters.serving import Server, ServerRuntime, clock_time
from gsruntime.values.text import one_line

_MOST_RECORDS = 15
_MOST_LINES = 200
_MOST_CHANGES = 10


def _options(text: str, flags: Sequence[str], valued: Sequence[str]) -> dict[str, str]:
    """Parse `--name value` options. A value may have spaces. Other words go under the name ""."""
    found: dict[str, list[str]] = {(name := ""): []}
    # Phones turn two hyphens into a dash.
    for word in words.split(re.sub(r"(?<!\S)[–—](?=\w)", "--", text)):
        if not word.startswith("--"):
            found[name if name in valued else ""].append(word)
        elif (name := word[2:].lower()) in (*flags, *valued):
            found[name] = []
        else:
            known = ", ".join(f"--{each}" for each in (*flags, *valued))
            raise InputError(f"There is no option {word[:30]}. It has {known}.")
    for name in valued:
        if found.get(name) == []:
            raise InputError(f"--{name} needs a value.")
    return {name: " ".join(value) for name, value in found.items()}


def _cut(lines: Sequence[str], most: int, indent: str = "") -> list[str]:
    more = [f"… and {len(lines) - most:,} more"] if len(lines) > most else []
    return [indent + line for line in (*lines[:most], *more)]


def _record(record: SliceRecord, most_changes: int) -> list[str]:
    head = f"{record.run}  {clock_time(record.at)}  {record.script} by {record.caller}"
    status = f"{record.status}: {record.error}" if record.error else record.status
    return [f"{head}, {status}", *_cut([*map(str, record.changes)], most_changes, "  ")]


class LogCommands:
    def __init__(
        self, runtime: Runtime, server: Server, only: Collection[str] | None = None
    ) -> None:
        """With `only`, the log shows the runs of just those scripts."""
        self._runtime, self._server, self._only = runtime, server, only

    def log(self, who: Character, text: str) -> list[str]:
        given = _options(text, ("failed", "top", "trace"), ("since", "who", "key", "script"))
        log, run, since = self._runtime.log, given[""] or None, given.get("since")
        if "trace" in given:
            if not run:
                raise InputError("Say which run: log RUN --trace.")
            if self._only is not None and not log.slices(run=run, scripts=self._only, most=1):
                raise InputError("The log has no such run of your scripts.")
            return _cut([*map(str, log.trace(run))], _MOST_LINES)
        if "top" in given:
            totals = [
                f"{row.script}: runs {row.runs:,}, failures {row.failures:,}, {row.seconds:.3f} s"
                for row in log.top(since=since)
            ]
            return _cut(totals, _MOST_RECORDS) or ["Nothing has run."]
        records = log.slices(
            run=run,
            failed="failed" in given,
            since=since,
            who=self._server.named(who, given["who"]) if "who" in given else None,
            key=given.get("key"),
            script=given.get("script"),
            scripts=self._only,
            most=_MOST_RECORDS,
        )
        most = _MOST_LINES if run else _MOST_CHANGES
        lines = [line for each in records for line in _record(each, most)]
        return lines or ["The log has nothing like that."]

    def undo(self, who: Character, run: str) -> list[str]:
        if not run:
            raise InputError("Say which run: undo RUN. log shows them.")
        undone, left = self._runtime.log.undo(run, by=who)
        lines = [f"Undid {run}.", *_cut([*map(str, undone)], _MOST_LINES, "  ")]
        if left:
            lines.append("Left as they are:")
        return lines + _cut([*map(str, left)], _MOST_LINES, "  ")

    def _waiting(self, who: Character, given: dict[str, str]) -> list[WaitingRun]:
        caller = self._server.named(who, given["who"]) if "who" in given else None
        return self._runtime.runs(script=given.get("script"), caller=caller)

    def runs(self, who: Character, text: str) -> list[str]:
        if (given := _options(text, (), ("who", "script")))[""]:
            raise InputError("Type runs, runs --who NAME or runs --script NAME.")
        lines = []
        for run in self._waiting(who, given):
            asked = ", ".join(str(each.to) for each in run.prompts if each.to)
            waits = f"waits for {asked}" if asked else "waits"
            until = clock_time(run.deadline)
            lines.append(f"{run.id}  {run.script} by {run.caller}, {waits} until {until}")
        return _cut(lines, _MOST_LINES) or ["No run is waiting."]

    def cancel(self, who: Character, text: str) -> list[str]:
        given = _options(text, (), ("who", "script"))
        if bool(run := given.pop("")) == bool(given):
            raise InputError("Type cancel RUN, cancel --who NAME or cancel --script NAME.")
        ids = [run] if run else [each.id for each in self._waiting(who, given)]
        count = sum(map(self._runtime.cancel, ids))
        if not count:
            raise InputError("No such run is waiting. runs shows them.")
        return [f"Cancelled {count:,} run{'s' * (count > 1)}."]


log = logging.getLogger("gsruntime.masters")

# The confinement of players' own scripts: a stranger's rights, but they may write only My.* keys.
# Only its author can run such a script, so gsDo gives it nobody else's rights.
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

_FOR_ALL = saved_scripts.USAGE | {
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
    """Checks a user's rights and runs their command.

    A refusal is raised as a GSError, which `players.refusal` turns into a line of text.
    """

    def __init__(
        self,
        runtime: ServerRuntime,
        server: Server,
        player_scripts: Confinement | None = OWN_SCRIPTS,
        for_trigger: Callable[[str], Confinement | None] = lambda script: None,
    ) -> None:
        """`player_scripts` confines players' own scripts. If it is None, they can have none."""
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
        """Run one command, which may span lines. `context` is given to any run that it starts."""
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

    def text_to_edit(self, who: Character, name: str) -> str:
        """Return the saved text for an editor, or "". Raises if they cannot save by this name."""
        source = SavedScripts(self._server).source(*self._scripts.claim(who, name))
        return source.text if source else ""

    def save(self, who: Character, name: str, text: str) -> list[str]:
        """Save a script. The last line returned starts with "Saved" or is "Not saved."."""
        return self._scripts.save(who, name, text)

    def play_own(
        self, who: Character, name: str, text: str, context: str = ""
    ) -> tuple[Run, str | None] | None:
        """Run a player's own script, confined. Return None if they have none of this name."""
        return self._scripts.play_own(who, name, text, context)

    def odds(self, who: Character, question: str) -> list[Distribution]:
        """Answer `odds` for this user, who may also ask about their own scripts."""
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
