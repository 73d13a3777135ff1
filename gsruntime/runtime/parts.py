"""Builds what a `Runtime` is made of, from its arguments."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from os import PathLike
from typing import cast

from gsruntime.language.builtins import BUILTINS
from gsruntime.language.builtins.commands import COMMANDS
from gsruntime.language.builtins.hosted import HostFunction, gs_types
from gsruntime.language.ir import tree as t
from gsruntime.language.loading.finder import Loader, ScriptFinder
from gsruntime.language.loading.programs import DECLARED, LoadedProgram, ProgramCache
from gsruntime.language.loading.rights import Confiner, FolderRights, Folders, Trust, Trusted
from gsruntime.language.resolve.request import Environment
from gsruntime.play.deadlines import Deadlines
from gsruntime.play.engine import Engine
from gsruntime.play.firings import Firings
from gsruntime.play.log.reader import Log
from gsruntime.play.outbox import Outbox
from gsruntime.play.results import Answerer
from gsruntime.play.slice import Slice
from gsruntime.play.triggers import Triggers
from gsruntime.values.errors import InputError
from gsruntime.values.kinds import Character, Value
from gsruntime.values.limits import Limits
from gsruntime.world.catalogue import Catalogue, Tables
from gsruntime.world.host import AsyncHost, Host, HostAdapter
from gsruntime.world.messages import Message


class Parts:
    host: Host
    limits: Limits
    log: Log
    triggers: Triggers

    def __init__(
        self,
        host: Host | AsyncHost,
        *,
        path: Iterable[str | PathLike[str]] = (),
        loader: Loader | None = None,
        folders: Folders | None = None,
        confine: Confiner | None = None,
        limits: Limits | None = None,
        defaults: Mapping[str, object] | None = None,
        catalogue: Tables | None = None,
        declare: Mapping[str, type] | None = None,
        privileged: Iterable[str | PathLike[str]] | bool = False,
        trusted: Iterable[Trusted] = (),
        deliver: Callable[[Message], object] | None = None,
        do: Callable[[Character, str], object] | None = None,
        npc: Answerer | None = None,
        clock: Callable[[], float] | None = None,
    ) -> None:
        self.host, self.limits = cast(Host, host), limits or Limits()
        self._defaults, self._catalogue = defaults or {}, Catalogue.checked(catalogue or {})
        self._adapter = HostAdapter(self.host, self._defaults, self._catalogue, clock)
        self._builtins = dict(BUILTINS)
        self._commands = {command.name.casefold(): command for command in COMMANDS}
        self._acts: dict[str, HostFunction] = {}
        declared = {name: gs_types(kind, name)[0] for name, kind in (declare or {}).items()}
        environment = Environment(self.limits, self._builtins, self._commands, DECLARED | declared)
        path = [path] if isinstance(path, str | PathLike) else path
        privileged = [privileged] if isinstance(privileged, str | PathLike) else privileged
        self._adapter.plain("The loader", loader)
        finder = ScriptFinder(path, self.limits, privileged, loader)
        self._programs = ProgramCache(finder, environment)
        self._programs.trust = Trust(trusted, self._programs.finder)
        self._programs.folders = FolderRights({} if folders is None else folders, confine)
        deliver = self._adapter.plain("deliver", deliver or self._adapter.deliver)
        self._adapter.do = self._adapter.plain("do", do or self._adapter.do)
        outbox = Outbox(self._adapter, deliver, self._acts)
        npc = self._adapter.plain("npc", npc)
        self._engine = Engine(self._adapter, self._programs, outbox, npc, odds_in_a_run)
        firings = Firings(self._engine)
        self._deadlines, self.log = Deadlines(self._engine, firings), Log(self._engine)
        self.triggers = Triggers(self._engine, firings)


def as_answers(words: Sequence[str], loaded: LoadedProgram | None = None) -> Sequence[str]:
    if isinstance(words, str):
        raise InputError(f"words takes a list of texts, such as {words.split()!r}.")
    return () if loaded and loaded.program.reads_words else [str(word) for word in words]


def odds_in_a_run(
    run: Slice, function: t.Function, arguments: Sequence[Value], spent: int
) -> tuple[Value, int]:
    from gsruntime.odds import analysis

    return analysis.odds_in_a_run(
        run.view, run.loaded.constants, run.loaded.odds_plans, function, arguments, spent
    )
