"""Scripts that are saved from inside the game, and the `script` and `help` commands.

Each saved script keeps its last few versions. The staff's scripts belong to WORLD, and the
runtime's loader finds them by name. A player's scripts are never given to the loader, so nobody
else can import, attach or run one by mistake.
"""

import json
import re
import time
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import NamedTuple

from gsruntime import (
    WORLD,
    Character,
    Confinement,
    Distribution,
    Doc,
    GSError,
    InputError,
    Run,
    Runtime,
    ScriptError,
    Source,
    World,
)
from gsruntime.adapters import players
from gsruntime.adapters.serving import Server, ServerRuntime, clock_time
from gsruntime.values.text import did_you_mean


class Allowance(NamedTuple):
    scripts: int
    characters: int
    versions: int
    # In stored form, with every version. A server may read all of an owner's at each command.
    total: int


_PLAYERS = "players/"

STAFF = Allowance(scripts=200, characters=32_000, versions=10, total=1_000_000)
PLAYER = Allowance(scripts=10, characters=4_000, versions=5, total=100_000)


class Version(NamedTuple):
    number: int
    at: float
    by: str
    text: str

    def __str__(self) -> str:
        return f"{self.number}  {clock_time(self.at)}  {self.by}"


def with_version(versions: list[Version], at: float, by: str, text: str) -> list[Version]:
    number = versions[-1].number + 1 if versions else 1
    return [*versions, Version(number, at, by, text)]


def allowance(owner: Character) -> Allowance:
    return STAFF if owner == WORLD else PLAYER


def check_fits(owner: Character, name: str, text: str = "") -> None:
    if not re.fullmatch(r"[a-z_][a-z0-9_]{0,39}", name) or name.endswith("_test"):
        raise InputError(
            "A script's name has up to 40 small letters, digits and underscores. "
            "It does not start with a digit, or end with _test."
        )
    if len(text) > (most := allowance(owner).characters):
        raise InputError(
            f"A saved script may have {most:,} characters, and this has {len(text):,}."
        )


def source_of(owner: Character, name: str, text: str) -> Source:
    """Name a saved script's source. A player's goes under players/, so it cannot pose as stdlib."""
    folder = "" if owner == WORLD else _PLAYERS + re.sub(r"[^\w-]", "_", owner.name) + "/"
    return Source(text, f"{folder}{name}.gs")


@cache
def _standard_modules() -> list[str]:
    return Runtime(World()).scripts()


def guard_imports(name: str) -> Source | None:
    """A loader that finds no module, and refuses a player's import of the game's modules."""
    # A player's script asks its own folder first. The game's modules may hold secrets.
    module = name.rpartition("/")[2]
    if (
        not name.startswith(_PLAYERS)
        or module in _standard_modules()
        or re.match("gs[A-Z]", module)
    ):
        return None
    raise InputError(
        f"A player's script can use only its own functions and the standard library, "
        f"and neither has {module[:40]}."
    )


# The runtime asks for a script and its imports at each start, to see whether they have changed.
@lru_cache(maxsize=64)
def _latest_text(record: str) -> str | None:
    versions = json.loads(record)
    return Version(*versions[-1]).text if versions else None


class SavedScripts:
    """Stores scripts and their versions on a `Server`. It is also a `loader` for `Runtime`."""

    def __init__(self, server: Server) -> None:
        self._server = server

    def __call__(self, name: str) -> Source | None:
        return guard_imports(name) if name.startswith(_PLAYERS) else self.source(WORLD, name)

    def names(self, owner: Character = WORLD) -> list[str]:
        return sorted(self._server.saved(owner))

    def versions(self, owner: Character, name: str) -> list[Version]:
        """Oldest first. Empty if there is no such script."""
        return [Version(*each) for each in json.loads(self._server.saved(owner).get(name, "[]"))]

    def source(self, owner: Character, name: str) -> Source | None:
        record = self._server.saved(owner).get(name)
        text = _latest_text(record) if record else None
        return None if text is None else source_of(owner, name, text)

    def add(self, owner: Character, name: str, text: str, by: Character) -> int:
        """Gives the new version's number."""
        most = allowance(owner)
        with self._server.transaction():
            versions = self.versions(owner, name)
            if not versions and len(self.names(owner)) >= most.scripts:
                raise InputError(f"There is room for {most.scripts} scripts. Delete one first.")
            versions = with_version(versions, time.time(), by.name, text)
            others = (x for key, x in self._server.saved(owner).items() if key != name)
            room, versions = most.total - sum(map(len, others)), versions[-most.versions :]
            while len(record := json.dumps(versions)) > room:
                if not (versions := versions[1:]):
                    raise InputError("There is no room for more text. Delete a script first.")
            self._server.keep(owner, name, record)
        return versions[-1].number

    def delete(self, owner: Character, name: str) -> None:
        with self._server.transaction():
            self._server.keep(owner, name, None)


USAGE = {
    "script list": "The saved scripts",
    "script save NAME = CODE": "Check a script, and keep it if it has no error",
    "script show NAME [VERSION]": "Its text",
    "script run NAME [WORDS]": "Play it",
    "script history NAME": "Its last versions",
    "script revert NAME [VERSION]": "Go back to the version before, or to that one",
    "script delete NAME": "Delete it, with its versions",
}
_MOST_PROBLEMS = 5


def table(usage: dict[str, str]) -> list[str]:
    width = max(map(len, usage), default=0)
    return [f"{form:<{width}}  {does}" for form, does in usage.items()]


class ScriptCommands:
    """The `script` and `help` commands.

    A master works on the staff's scripts, and reaches a player's script as PLAYER/NAME.
    """

    def __init__(
        self,
        runtime: ServerRuntime,
        server: Server,
        commands: Iterable[str],
        confinement: Confinement | None,
    ) -> None:
        self._runtime, self._server, self._commands = runtime, server, set(commands)
        self._saved, self._confinement = SavedScripts(server), confinement

    def obey(self, who: Character, text: str, context: str) -> list[str]:
        parts = re.fullmatch(r'(\S*)\s*(?:"([^"]*)"|([^\s=]*))\s*(.*)', text, re.DOTALL)
        assert parts
        action, typed, rest = parts[1].lower(), parts[2] or parts[3] or "", parts[4]
        if action == "list":
            owner = self._address(who, f"{typed} {rest}".strip() + "/" if typed else "")[0]
            return [", ".join(self._saved.names(owner)) or "No script is saved."]
        if action == "save" and typed and rest.removeprefix("=").strip():
            return self.save(who, typed, rest.removeprefix("=").strip())
        if action not in ("show", "run", "history", "revert", "delete") or not typed:
            return table(USAGE)
        owner, name = self._address(who, typed)
        if not (versions := self._saved.versions(owner, name)):
            raise InputError(f"No script is saved as {name[:40]}. script list shows them.")
        if action == "show":
            return _version(versions, rest, -1).text.split("\n")
        if action == "history":
            return [*map(str, versions)]
        if action == "revert":
            return self.save(who, typed, _version(versions, rest, -2).text)
        if action == "delete":
            self._saved.delete(owner, name)
            return [f"Deleted {name}."]
        if owner == WORLD:
            reply = players.play(self._runtime, who, name, rest, context, master=True)[1]
        elif owner == who and (played := self.play_own(who, name, rest, context)):
            reply = played[1]
        else:
            raise InputError(f"Only {owner} can run that script.")
        return reply.split("\n") if reply else []

    def _address(self, who: Character, typed: str) -> tuple[Character, str]:
        player, _, name = typed.rpartition("/")
        name = name.lower().removesuffix(".gs")
        if self._server.is_master(who):
            return self._server.named(who, player) if player else WORLD, name
        if player and player.casefold() != who.name.casefold():
            raise InputError("Only a game master can reach another's scripts.")
        return who, name

    def claim(self, who: Character, typed: str) -> tuple[Character, str]:
        """The owner and the name under which this would be saved. Refuses a name that is taken."""
        owner, name = self._address(who, typed)
        check_fits(owner, name)
        self._check_allowed(owner)
        if owner not in (WORLD, who):
            raise InputError(f"Only {owner} can change that script. You may delete it.")
        if name in self._saved.names(owner):
            return owner, name
        if name in self._commands or self._server.is_command(name):
            raise InputError(f"{name} is already a command. Choose another name.")
        if self._exists(name) or players.script_named(self._runtime.scripts(), name):
            raise InputError(f"{name} is one of the game's scripts. Choose another name.")
        return owner, name

    def _check_allowed(self, owner: Character) -> None:
        if owner != WORLD and self._confinement is None:
            raise InputError("In this game, only the staff write scripts.")

    def _exists(self, name: str) -> bool:
        try:
            self._runtime.source(name)
        except GSError as error:
            return isinstance(error, ScriptError)
        return True

    def save(self, who: Character, typed: str, text: str) -> list[str]:
        owner, name = self.claim(who, typed)
        check_fits(owner, name, text)
        source = source_of(owner, name, text)
        confinement = None if owner == WORLD else self._confinement
        try:
            problems = self._runtime.check(source, confinement=confinement)
        except InputError as error:
            return [players.refusal(error), "Not saved."]
        report = [
            ("Warning: " if each.kind == "warning" else "") + players.problem_line(each)
            for each in sorted(problems, key=lambda x: x.kind == "warning")[:_MOST_PROBLEMS]
        ]
        if any(each.kind != "warning" for each in problems):
            return [*report, "Not saved."]
        number = self._saved.add(owner, name, source.text, who)
        return [*report, f"Saved {name}, version {number}."]

    def play_own(
        self, who: Character, name: str, text: str, context: str
    ) -> tuple[Run, str | None] | None:
        if not (source := self._saved.source(who, name.lower())):
            return None
        self._check_allowed(who)
        return players.play(
            self._runtime, who, source, text, context, confinement=self._confinement
        )

    def odds(self, who: Character, question: str) -> list[Distribution]:
        scripts, word = self._runtime.scripts(stdlib=False), question.strip().partition(" ")[0]
        is_staffs = players.script_named(scripts, word)
        if not is_staffs and (own := self._saved.source(who, word.lower())):
            self._check_allowed(who)
            return players.odds(
                self._runtime, who, question, scripts, own=own, confinement=self._confinement
            )
        return players.odds(
            self._runtime, who, question, scripts, master=self._server.is_master(who)
        )

    def help(self, who: Character, topic: str) -> list[str]:
        builtins = self._runtime.describe().members
        scripts = self._runtime.scripts()
        if topic.lower() == "builtins":
            return [", ".join(sorted(each.name for each in builtins))]
        if topic.lower() == "scripts":
            return [", ".join(scripts)]
        module, _, member = topic.partition(".")
        if script := players.script_named(scripts, module):
            if self._server.is_master(who) or script not in self._runtime.scripts(stdlib=False):
                doc = self._runtime.describe(script)
            else:
                doc = Doc(script, "", players.description(self._runtime, script))
            if not member:
                text = doc.text or f"{script} has no opening comment."
                return [*text.split("\n"), *(f"  {each.signature}" for each in doc.members)]
            return _described(doc.members, member, [])
        return _described(builtins, topic, scripts)


def _described(docs: Iterable[Doc], name: str, others: list[str]) -> list[str]:
    by_name = {each.name.casefold(): each for each in docs}
    if doc := by_name.get(name.casefold()):
        return [doc.signature, *doc.text.splitlines()]
    hint = did_you_mean(name, [*(each.name for each in by_name.values()), *others])
    raise InputError(f"There is no help on {name[:40]}. {hint or 'Try help builtins.'}")


def _version(versions: list[Version], number: str, default: int) -> Version:
    if not number:
        if len(versions) < -default:
            raise InputError("It has no earlier version.")
        return versions[default]
    for each in versions:
        if str(each.number) == number:
            return each
    raise InputError(f"The versions that are kept are {versions[0][0]} to {versions[-1][0]}.")
