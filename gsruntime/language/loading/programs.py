"""Compiles scripts and caches the results.

`load` is the entry point: it takes a script and a host's Python values, and gives a program with
its inputs. A cached program is used for as long as none of its files has changed. A waiting run's
program is instead compiled from the sources that were stored with it (see pinning.py).
"""

import hashlib
import json
import re
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import count
from math import inf
from typing import Any, NamedTuple

from attrs import evolve

from gsruntime.language.check.confining import Rights, confined
from gsruntime.language.check.program import check, too_deep
from gsruntime.language.compiler.program import Compiled, Variables, evaluate_constants
from gsruntime.language.compiler.unit import Room
from gsruntime.language.ir.walk import returns_a_value
from gsruntime.language.loading.finder import Script, ScriptFinder, Stamp, distinct
from gsruntime.language.loading.pinning import Links, Noting, Tables, hosted_by, pin, unpin
from gsruntime.language.loading.rights import FolderRights, Trust
from gsruntime.language.loading.tables import TableReader
from gsruntime.language.resolve.request import Environment, Finder, Request, TableFinder, no_table
from gsruntime.language.resolve.symbols import ALWAYS_THERE, WORDS
from gsruntime.values.collector import collector_paused
from gsruntime.values.errors import (
    Fault,
    InputError,
    NeedsOtherRuntime,
    Problem,
    ScriptError,
    UnreadableRun,
)
from gsruntime.values.kinds import Character, Value
from gsruntime.values.limits import Limits, Meter, most_nodes, replay_allowance
from gsruntime.values.plain import from_python
from gsruntime.values.source import Source, Span
from gsruntime.values.tables.cells import Cells
from gsruntime.values.text import quoted
from gsruntime.values.types import Type, type_of
from gsruntime.world.confinement import Confinement, limits_under
from gsruntime.world.keys import key_text

# It is only for counting, so it need not agree with the lexer in every case.
_TOKEN = re.compile(r'//.*|/\*[\s\S]*?(?:\*/|\Z)|"(?:[^"\\\n]|\\.)*+"?|\w+|[-+<>=!&|]{1,2}|\S')
_NODES_PER_TOKEN = 3


class TokenCount:
    """Refuses a script that with its modules has too many tokens, before they are parsed."""

    def __init__(self, limits: Limits) -> None:
        self._longest, self._counted = limits.source_bytes, set[Source]()
        self._most = self._left = most_nodes(limits) // _NODES_PER_TOKEN

    def add(self, source: Source | None) -> None:
        # The parser refuses a file that is too long, and names that limit.
        if source is None or source in self._counted or len(source.text) > self._longest:
            return
        self._counted.add(source)
        self._left -= len(_TOKEN.findall(source.text))
        if self._left < 0:
            message = (
                f"The script is too large: with its modules it has over {self._most:,} tokens."
            )
            hint = "Put code that repeats into a function or a loop, or split the script."
            raise ScriptError(Problem("limit", message, Span(source, 0, 0), hint))


_MOST_CACHED = 128


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:32]


def _check_confined_length(sources: set[Source], last: Source, limits: Limits) -> None:
    """Limit the total length of a confined script and the confined modules imported so far."""
    if sum(len(each.text) for each in sources) > (longest := limits.confined_length):
        message = f"A confined script may have {longest:,} characters, and this has more."
        hint = "Its own modules count too. The host can raise the confined_length limit."
        raise ScriptError(Problem("limit", message, Span(last, 0, 0), hint))


class Entry(NamedTuple):
    """An entry of a session, with the earlier entries that still apply and the variables."""

    source: Source
    earlier: tuple[Source, ...]
    variables: Mapping[str, Value]


class LoadedProgram:
    """A checked program, with every source that went into it."""

    def __init__(
        self,
        request: Request,
        environment: Environment,
        find: Finder,
        find_table: TableFinder,
        trust: Callable[[Links], Rights | None],
        *,
        restored: bool = False,
    ) -> None:
        self.request, self.environment = request, environment
        self.name, self.limits = request.source.name, environment.limits
        self.stamps: list[Stamp] = []
        # The cache drops the program with the lowest number first.
        self.last_used = 0
        self.odds_plans: dict[object, Any] = {}
        self._links: Links = {}
        self.tables: Tables = {}
        builtins, commands = Noting(environment.builtins), Noting(environment.commands)
        self._taken = {"builtins": builtins.taken, "commands": commands.taken}

        # A waiting run's script was accepted when the run started, whatever its size.
        add_tokens = (lambda _: None) if restored else TokenCount(environment.limits).add
        add_tokens(request.source)

        def remembering(name: str, importer: Source | None) -> Source | None:
            if (name, importer) not in self._links:
                self._links[name, importer] = find(name, importer)
                add_tokens(self._links[name, importer])
            return self._links[name, importer]

        def remembering_table(name: str, sheet: str | None, script: Source) -> Cells:
            self.tables[name, sheet, script] = cells = find_table(name, sheet, script)
            return cells

        with collector_paused():
            noting = environment._replace(builtins=builtins, commands=commands)
            self.program = check(request, noting, remembering, remembering_table)
            self._rights = trust(self._links) if request.confinement else None
            if request.confinement:
                assert self._rights
                self.program = confined(
                    self.program, request.confinement, self._rights, environment
                )
        limits = environment.limits
        if restored:
            limits = evolve(limits, steps=replay_allowance(limits))
        is_confined = request.confinement is not None
        self._most_nodes = inf if restored else most_nodes(limits, confined=is_confined)
        with collector_paused():
            self.constants = evaluate_constants(self.program, limits, Room(self._most_nodes))

    @cached_property
    def compiled(self) -> Compiled:
        try:
            with collector_paused():
                room = Room(self._most_nodes)
                return Compiled(self.program, self.constants, self.environment.limits, room)
        except (RecursionError, SyntaxError):
            # Only a host that raised the limits on nesting can reach CPython's own.
            raise too_deep(self.request.source, self.environment) from None

    @property
    def sources(self) -> list[Source]:
        """The script, and every module and entry that went into it."""
        found = (self.request.source, *(self.request.earlier or ()), *self._links.values())
        return list(dict.fromkeys(filter(None, found)))

    @property
    def links(self) -> Links:
        return self._links

    @property
    def uses_the_hosts_functions(self) -> bool:
        hosted = hosted_by(self.environment)
        return any(taken & hosted[kind].keys() for kind, taken in self._taken.items())

    @cached_property
    def returns_a_value(self) -> bool:
        return returns_a_value(self.program.main)

    @cached_property
    def table_digests(self) -> set[str]:
        return {digest(json.dumps(cells.to_data())) for cells in self.tables.values()}

    @cached_property
    def pinned(self) -> str:
        return pin(
            self.request, self.environment, self._links, self._taken, self._rights, self.tables
        )

    @cached_property
    def digest(self) -> str:
        return digest(self.pinned)


class ProgramCache:
    def __init__(self, finder: ScriptFinder, environment: Environment) -> None:
        self.finder, self.environment = finder, environment
        self.trust, self.folders = Trust((), finder), FolderRights({})
        # The lock is for changing the cache. Reading it needs none.
        self._cache: dict[object, LoadedProgram] = {}
        self._lock, self._uses = threading.Lock(), count()

    def clear(self) -> None:
        with self._lock:
            self._cache.clear()

    def keep(self, key: object, loaded: LoadedProgram) -> LoadedProgram:
        loaded.last_used = next(self._uses)
        if self._cache.get(key) is not loaded:
            with self._lock:
                self._cache[key] = loaded
                if len(self._cache) > _MOST_CACHED:
                    del self._cache[min(self._cache.items(), key=lambda x: x[1].last_used)[0]]
        return loaded

    def confinement_of(
        self, script: Script | Entry, given: Confinement | None = None
    ) -> Confinement | None:
        """The confinement of a run of the script: the one `given`, or else the script's own."""
        given = given if isinstance(given, Confinement) else None
        if isinstance(script, Entry):
            return self.folders.of_sources((script.source, *script.earlier), given)
        if isinstance(script, Source):
            return self.folders.of_sources([script], given)
        if self.folders.confine:
            # A script that cannot be read is refused when it is loaded.
            with suppress(InputError, ScriptError):
                return self.folders.of_sources([self.finder.script(script, [])], given)
        return given or (self.folders.of_name(script) if isinstance(script, str) else None)

    def load(self, script: Script, *details: Any) -> LoadedProgram:
        """`details` are the fields of a `Request` after its source."""
        if (loaded := self._cache.get((script, details))) is not None:
            for stamp in loaded.stamps:
                if not stamp.holds():
                    break
            else:
                loaded.last_used = next(self._uses)
                return loaded
        return self.keep((script, details), self._compile(script, details))

    def _compile(self, script: Script, details: Sequence[Any]) -> LoadedProgram:
        stamps: list[Stamp] = []
        request = Request(self.finder.script(script, stamps), *details)
        if request.earlier:
            request = request._replace(
                earlier=tuple(self.finder.script(x, []) for x in request.earlier)
            )
        whole = Entry(request.source, request.earlier or (), {})
        confinement = self.confinement_of(whole, request.confinement)
        request = request._replace(confinement=confinement)
        limits = limits_under(confinement, self.environment.limits)
        environment = self.environment._replace(limits=limits)
        own = {request.source}
        if confinement:
            _check_confined_length(own, request.source, limits)

        def find(name: str, importer: Source | None) -> Source | None:
            module = self.finder.find(name, importer, stamps)
            if module and name in environment.builtins:
                module = module if self.folders.may_replace_builtin(module, importer) else None
            if module:
                self.folders.check_import(module, importer or request.source, confinement)
            if module and self.folders.of_source(module):
                own.add(module)
                _check_confined_length(own, module, limits)
            return module

        def is_confined(source: Source) -> bool:
            if source in own or source in (*(request.earlier or ()), request.result):
                return True
            # A module that is not on the script path was found beside the confined script.
            hosts = (folder for _, folder in self.finder.folders)
            return source.folder is not None and source.folder not in hosts

        loaded = LoadedProgram(
            request,
            environment,
            find,
            TableReader(
                self.finder,
                limits,
                stamps,
                is_confined if confinement else None,
                self.folders.has_own_folder,
            ),
            lambda links: self.folders.limit_trust(
                self.trust.rights(request, environment, links, stamps)
            ),
        )
        loaded.stamps = distinct(stamps)
        return loaded

    def restore(self, program: str, read: Callable[[], str | None]) -> LoadedProgram:
        """The program with this digest. It has its own copy of its files, so none is checked."""
        return self.keep(program, self._cache.get(program) or self._restored(program, read()))

    def _restored(self, program: str, pinned: str | None) -> LoadedProgram:
        if pinned is None or digest(pinned) != program:
            raise UnreadableRun("The stored script of this run is missing or damaged.")
        request, environment, links, needs_known, rights, tables = unpin(pinned, self.environment)
        sources = {request.source, *(request.earlier or ()), *links.values()}

        def find(name: str, importer: Source | None) -> Source | None:
            if (name, importer) in links or importer in sources:
                return links.get((name, importer))
            # A command that is newer than the run.
            return self.finder.find(name, importer, [])

        def find_table(name: str, sheet: str | None, script: Source) -> Cells:
            if script in sources:
                key = name, sheet, script
                return tables[key] if key in tables else no_table(*key)
            return TableReader(self.finder, environment.limits, [])(name, sheet, script)

        try:
            return LoadedProgram(
                request, environment, find, find_table, lambda _: rights, restored=True
            )
        except ScriptError as error:
            reason = f"This runtime cannot compile the run's script: {error.problem.summary}"
            # Format 1 does not say whether a name that is unknown here was its host's.
            hopeless = needs_known or error.problem.kind == "syntax"
            raise (UnreadableRun if hopeless else NeedsOtherRuntime)(reason) from None


_NAME = r"(?:[^\W\d]|\$)[\w$]*"
_is_name = re.compile(_NAME).fullmatch
# What GPHUD's objects, NPCs and items give their scripts.
DECLARED: dict[str, type] = {
    "TARGET": Character,
    **dict.fromkeys(("CALLERDISTANCE", "TARGETDISTANCE"), float),
    **dict.fromkeys(("CALLERUUID", "TARGETUUID", "OBJECTNAME", "OBJECTTYPE", "OBJECTKEY"), str),
    **dict.fromkeys(("ITEMNAME", "ITEMVERB", "INVENTORY"), str),
}


def load(
    programs: ProgramCache,
    script: Script | Entry,
    variables: Mapping[str, object] | None = None,
    settings: Mapping[str, object] | None = None,
    ending: Source | None = None,
    words: Sequence[str] = (),
    confinement: Confinement | None = None,
) -> tuple[LoadedProgram, list[Value]]:
    """Return the program and its inputs. `words` are an input only if the script reads ARGS."""
    if confinement is not None and not isinstance(confinement, Confinement):
        raise InputError(f"confinement takes a Confinement, not {confinement!r}.")
    if variables or settings or isinstance(script, Entry):
        loaded, values = _load_with_values(
            programs, script, variables, settings, ending, confinement
        )
    else:
        loaded, values = programs.load(script, (), (), None, ending, confinement), []
    if loaded.program.reads_words:
        values.append(_input(WORDS, [*map(str, words)], programs.environment.limits))
    return loaded, values


def _load_with_values(
    programs: ProgramCache,
    script: Script | Entry,
    variables: Mapping[str, object] | None,
    settings: Mapping[str, object] | None,
    ending: Source | None,
    confinement: Confinement | None,
) -> tuple[LoadedProgram, list[Value]]:
    inputs: dict[str, Value] = {}
    declared: dict[str, Type] = {}
    earlier, limits = None, programs.environment.limits
    if isinstance(script, Entry):
        earlier, inputs = script.earlier, dict(script.variables)
        declared = script.variables.types if isinstance(script.variables, Variables) else {}
        script = script.source
    types = {name: declared.get(name) or type_of(value) for name, value in inputs.items()}
    for name, value in (variables or {}).items():
        inputs[name] = given = _input(name, value, limits)
        types[name] = type_of(given)
    texts = setting_texts(settings) if settings else ()
    loaded = programs.load(script, tuple(types.items()), texts, earlier, ending, confinement)
    return loaded, [*inputs.values()]


def setting_texts(settings: Mapping[str, object]) -> tuple[tuple[str, str], ...]:
    """`{"hp+=": 1}` is the same setting as `--set hp+=1`, whose name is `hp+` and text is `1`."""
    return tuple(
        (name[:-1] if name.endswith(("+=", "-=")) else name, key_text(value))
        for name, value in settings.items()
    )


def _input(name: str, value: object, limits: Limits) -> Value:
    if not _is_name(name) or name in ALWAYS_THERE:
        raise InputError(f"{quoted(name)} cannot be the name of a variable.")
    try:
        return from_python(Meter(limits), value)
    except Fault as fault:
        raise InputError(f"Cannot pass {name}. {fault.message}") from None


def calling(function: str, arguments: Iterable[str]) -> Source:
    """A script that calls `module.function`."""
    if not re.fullmatch(rf"{_NAME}\.{_NAME}", function):
        raise InputError(f"{quoted(function)} is not of the form module.function.")
    text = f"import {function.partition('.')[0]}; {function}({', '.join(arguments)})"
    return Source(text, "<call>", entry=True)


def checked_character(given: object) -> Character:
    if not isinstance(given, Character):
        raise InputError(f"A Character is needed, not {given!r}. world.character(name) finds one.")
    return given
