"""Packs jobs with all that a worker on another machine needs to play them.

A parcel has the texts of the script and its modules, the cells of its tables, and whatever plays
have read from the world so far. A worker has no files and no host. If a play needs more than the
parcel has, the worker gives the parcel up.
"""

import pickle
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from typing import Any, NamedTuple, NoReturn

from gsruntime.balance.families import Family, Settings
from gsruntime.balance.figures import Batches, Cell
from gsruntime.balance.playing import FamilyPlayer
from gsruntime.language.builtins import BUILTINS
from gsruntime.language.builtins.builtin import COMMANDS
from gsruntime.language.loading.pinning import Links, Tables
from gsruntime.language.loading.programs import LoadedProgram
from gsruntime.language.resolve.request import Environment, Request
from gsruntime.odds.answer_plans import Answers
from gsruntime.odds.context import Reader
from gsruntime.odds.program import Program
from gsruntime.odds.rewrites import with_script_result
from gsruntime.values.errors import GSError
from gsruntime.values.kinds import Character, Value
from gsruntime.world.layout import Layout


class _NotCarried(BaseException):
    """It is not an Exception, so that nothing takes it for the failure of a host's function."""


def _refuse(*_: object, **__: object) -> NoReturn:
    raise _NotCarried


class _AbsentHost:
    """Stands in for the host's adapter. It knows only which optional members the host lacks."""

    def __init__(self, lacking: Sequence[str]) -> None:
        vars(self).update(dict.fromkeys(lacking))

    def __getattr__(self, name: str) -> object:
        if name.startswith("__"):
            raise AttributeError(name)
        return self if name in ("write_guard", "host") else _refuse

    def for_run(self, *_: object) -> object:
        return _refuse


class RecordedWorld:
    """A `Reader` that asks the real world each thing once. A pickled copy has only the answers."""

    def __init__(self, world: Reader) -> None:
        self._world: Any = world
        self.limits, self.adapter = world.limits, world.adapter
        self.caller, self.script, self.has_unsteady_reads = world.caller, world.script, False
        self._seen: dict[tuple[object, ...], Any] = {}

    def __getstate__(self) -> dict[str, object]:
        absent = _AbsentHost([name for name, x in vars(self.adapter).items() if x is None])
        return vars(self) | {"_world": absent, "adapter": absent}

    def _read(self, method: str, *arguments: object) -> Any:
        if (key := (method, *arguments)) not in self._seen:
            self._seen[key] = getattr(self._world, method)(*arguments)
        return self._seen[key]

    def current(self, character: Character, folded: str) -> str | None:
        text: str | None = self._read("current", character, folded)
        return text

    def current_default(self, folded: str) -> str | None:
        text: str | None = self._read("current_default", folded)
        return text

    def has_any(self, character: Character, keys: tuple[str, ...]) -> bool:
        return bool(self._read("has_any", character, keys))

    def layout(self) -> Layout:
        return Layout(self.adapter)

    def look(
        self, name: str, read: Callable[..., object], arguments: Sequence[object], steady: bool
    ) -> object:
        if (key := ("look", name, *arguments)) not in self._seen:
            self._seen[key] = self._world.look(name, read, arguments, steady)
        return self._seen[key]


class _CarriedScript(NamedTuple):
    request: Request
    environment: Environment
    links: Links
    tables: Tables
    inputs: Sequence[Value]
    wants_result: bool

    def load(self, settings: Settings, varied: tuple[str, ...]) -> Program:
        commands = {command.name.casefold(): command for command in COMMANDS}
        loaded = LoadedProgram(
            self.request._replace(settings=settings, varied=varied),
            self.environment._replace(builtins=BUILTINS, commands=commands),
            lambda *key: _carried(self.links, key),
            lambda *key: _carried(self.tables, key),
            lambda _: None,
        )
        program = Program(loaded, loaded.program.main, self.inputs)
        return program.changed(with_script_result) if self.wants_result else program


def _carried(known: Mapping[Any, Any], key: object) -> Any:
    return known[key] if key in known else _refuse()


def can_be_sent(family: Family) -> bool:
    """A host's own builtins and commands, and its rules of confinement, exist only here."""
    loaded = family.program().loaded
    return not loaded.request.confinement and not loaded.uses_the_hosts_functions


def packed(family: Family, world: RecordedWorld, answers: Answers, work: object) -> bytes:
    """`work` is the jobs to play, or the game to solve. A parcel is bytes, so that even a thread
    gets a copy, which cannot reach the host.
    """
    program = family.program()
    loaded = program.loaded
    script = _CarriedScript(
        loaded.request,
        loaded.environment._replace(builtins={}, commands={}),
        loaded.links,
        loaded.tables,
        program.inputs,
        program.main is not loaded.program.main,
    )
    return pickle.dumps((family._replace(load=script.load), world, answers, work))


def play_parcel(parcel: bytes) -> list[Batches] | None:
    """The result of each job, or None if the sender must play them."""
    family, world, answers, jobs = pickle.loads(parcel)
    try:
        with closing(FamilyPlayer(family, world, answers)) as player:
            return [player.play(job) for job in jobs]
    except (_NotCarried, GSError):
        return None


def solve_parcel(parcel: bytes) -> Cell | None:
    """The value of best play for the family's one member, or None if the sender must solve it."""
    family, world, answers, game = pickle.loads(parcel)
    try:
        cell: Cell = game.cell(family.load(*family.members.values(), ()), world, answers)
    except (_NotCarried, GSError):
        return None
    return cell
