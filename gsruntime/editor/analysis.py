"""Runs the checker on an editor's files, and reuses the results that an edit has not changed.

The text of an open file takes the place of the file on disk. Each text is parsed once. Each module
is checked once, as a library, and the checker of a script that imports it adopts its functions,
records and constants. A module with an error is not adopted but checked again with its importer, so
the problems are the same as in `gsr check`. A result stays valid while every module name that it
looked up still finds the same text, and none of its tables has changed.
"""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

from gsruntime.editor.tables import KeptTables, Table
from gsruntime.language.check.linker import Notes
from gsruntime.language.check.program import Checker, too_deep
from gsruntime.language.compiler.program import evaluate_constants
from gsruntime.language.loading.finder import STDLIB, FileStamp, Overlay, ScriptFinder, Stamp
from gsruntime.language.resolve.report import MOST_PROBLEMS
from gsruntime.language.resolve.request import Environment, Finder, Request
from gsruntime.language.resolve.resolver import Resolver
from gsruntime.language.resolve.symbols import Module, Symbol
from gsruntime.language.syntax import nodes as n
from gsruntime.language.syntax.parser import Parsed, parse_leniently
from gsruntime.values.collector import collector_paused
from gsruntime.values.errors import GSError, InputError, Problem, ScriptError
from gsruntime.values.limits import Limits
from gsruntime.values.source import Source
from gsruntime.values.tables.cells import Cells
from gsruntime.values.types import Type


class CheckedText:
    """The result of checking one text. `links` maps each imported name to the source it found."""

    def __init__(self, request: Request, analyser: "Analyser") -> None:
        self.source, self._analyser = request.source, analyser
        self.links: dict[tuple[str, Source | None], Source | None] = {}
        self.tables: dict[tuple[str, str | None, Source], Table] = {}
        self.trees: dict[Source, Sequence[n.Statement]] = {}
        self.syntax_errors: list[Problem] = []
        self.problems: Sequence[Problem] = ()
        self._could_read = True
        resolver = Resolver(analyser.environment, self._find, self._find_table)
        resolver.modules.parse = self._parse
        self._checker = Checker(request, resolver)
        self.linker, self.meanings = self._checker.linker, resolver.index.meanings
        self.modules = resolver.modules.loaded
        self.notes = self.linker.notes = Notes()

    def _find(self, name: str, importer: Source | None) -> Source | None:
        if (name, importer) not in self.links:
            could_read, self._could_read = self._could_read, False
            self.links[name, importer] = self._analyser.find(name, importer)
            self._could_read = could_read
        return self.links[name, importer]

    def _find_table(self, name: str, sheet: str | None, script: Source) -> Cells:
        self.tables[name, sheet, script] = table = self._analyser.tables.get(name, sheet, script)
        return table.cells()

    def _parse(self, source: Source, limits: Limits) -> list[n.Statement]:
        parsed = self._analyser.parsed(source)
        if not self.syntax_errors:
            self.syntax_errors += parsed.problems
        self.trees[source] = parsed.statements
        return list(parsed.statements)

    def check(self, library: Source | None = None) -> "CheckedText":
        """With a `library`, check all of its definitions, and not its top level."""
        request, environment = self._checker.request, self._analyser.environment
        try:
            with collector_paused():
                for source in (*(request.earlier or ()), library or self.source):
                    self._adopt_imports(source)
                if library:
                    module = self.linker.resolver.modules.load(library)
                    for symbol in module.records.values():
                        self.linker.layout(symbol)
                    for symbol in module.functions.values():
                        self.linker.function(symbol)
                program = self._checker.check()
            if request.earlier is None and not self.syntax_errors:
                evaluate_constants(program, environment.limits)
            self.problems = program.warnings
        except ScriptError as error:
            self.problems = error.problems
        except InputError as error:
            self.problems = (Problem("type", str(error)),)
        except RecursionError:
            self.problems = too_deep(self.source, environment).problems
        # The gaps in a text that does not parse would give false errors.
        self.problems = self.syntax_errors or self.problems
        # An adopted symbol would otherwise keep every version of its importers.
        for module in self.modules.values():
            for group in (module.functions, module.constants, module.records, module.imports):
                for symbol in group.values():
                    symbol.uses.clear()
        return self

    def _adopt_imports(self, source: Source) -> None:
        for node in self._analyser.parsed(source).statements:
            found = self._find(node.name.text, source) if isinstance(node, n.Import) else None
            library = self._analyser.library(found) if found else None
            if library and not library.errors and source not in library.modules:
                self.linker.adopt(library.linker)
                self.links |= library.links
                self.tables |= library.tables

    def holds(self) -> bool:
        try:
            find = self._analyser.find
            return (
                self._could_read
                and all(find(*x) == found for x, found in self.links.items())
                and all(table.holds() for table in self.tables.values())
            )
        except GSError:
            return False

    @property
    def errors(self) -> list[Problem]:
        return [problem for problem in self.problems if problem.kind != "warning"]

    @property
    def is_whole(self) -> bool:
        """Whether the checker reached every function. A limit or many errors stop it early."""
        is_cut = any(problem.kind == "limit" for problem in self.problems)
        return self._could_read and not is_cut and self.linker.report.errors < MOST_PROBLEMS

    @property
    def module(self) -> Module:
        return self.modules.get(self.source) or Module(self.source)

    @property
    def statements(self) -> Sequence[n.Statement]:
        return self.trees.get(self.source) or self._analyser.parsed(self.source).statements

    @cached_property
    def variable_types(self) -> dict[Symbol, Type]:
        return {
            symbol: variables[name].type
            for scope, variables in self.notes.scopes
            for name, symbol in scope.variables.items()
            if name in variables
        }

    @cached_property
    def _records(self) -> dict[tuple[str, str], Symbol]:
        modules = self.modules.values()
        records = (symbol for module in modules for symbol in module.records.values())
        return {(x.span.source.name, x.name): x for x in records if x.span}

    def record_of(self, kind: Type | None) -> Symbol | None:
        layout = kind.layout if kind else None
        return self._records.get((layout.origin, layout.name)) if layout else None

    def type_of(self, node: n.Expression) -> Type | None:
        notes = self.notes.types
        return notes.get(node) or notes.get(n.ungrouped(node))


class Analyser:
    """Caches the parsed and checked form of the latest version of each file."""

    def __init__(self, environment: Environment, finder: ScriptFinder) -> None:
        self.environment, self.tables = environment, KeptTables(finder)
        self.find: Finder = lambda name, importer: finder.find(name, importer, [])
        self._parsed: dict[str, tuple[Source, Parsed]] = {}
        self._scripts: dict[str, CheckedText] = {}
        self._libraries: dict[str, tuple[Source, CheckedText]] = {}
        self._importing: set[Source] = set()

    def parsed(self, source: Source) -> Parsed:
        known = self._parsed.get(source.name)
        if not known or known[0] != source:
            with collector_paused():
                known = source, parse_leniently(source, self.environment.limits)
            self._parsed[source.name] = known
        return known[1]

    def script(self, source: Source) -> CheckedText:
        known = self._scripts.get(source.name)
        if not known or known.source != source or not known.holds():
            self._importing.add(source)
            try:
                known = self._scripts[source.name] = CheckedText(Request(source), self).check()
            finally:
                self._importing.discard(source)
        return known

    def library(self, source: Source) -> CheckedText | None:
        """Checks a module as a library. Returns None if it is part of an import cycle."""
        if source in self._importing:
            return None
        known = self._libraries.get(source.name)
        if not known or known[0] != source or not known[1].holds():
            self._importing.add(source)
            try:
                known = source, CheckedText(Request(Source("", "<library>")), self).check(source)
            finally:
                self._importing.discard(source)
            self._libraries[source.name] = known
        return known[1]

    def entry(self, request: Request) -> CheckedText:
        """Checks a text that follows earlier ones, as an entry in the REPL does."""
        return CheckedText(request, self).check()


_NOT_SEARCHED = ("node_modules", "site-packages", "__pycache__")


def absolute(path: Path) -> Path:
    """Links are not followed, so that the editor knows the paths that it gets back."""
    return Path(os.path.abspath(path))


def path_of(source: Source) -> Path:
    return (source.folder or Path()) / source.name.rpartition("/")[2]


def is_standard(source: Source) -> bool:
    return source.folder == STDLIB


def _shown(path: Path) -> Path:
    return Path("stdlib", path.name) if path.parent == STDLIB else path


class Files(ScriptFinder):
    """Finds scripts among the open texts and then on disk. Each file always gets the same name."""

    def __init__(
        self,
        path: Sequence[Path],
        limits: Limits,
        privileged: Sequence[Path] | bool,
        overlay: Overlay | None = None,
    ) -> None:
        super().__init__(map(absolute, path), limits, privileged, overlay=overlay)
        self.open: dict[Path, Source] = {}
        self._on_disk: dict[Path, tuple[FileStamp, Source]] = {}

    def update(self, path: Path, text: str) -> None:
        self.open[path] = self._source(text, _shown(path), path)

    def source(self, path: Path) -> Source:
        if source := self._file(path, path, []):
            return source
        raise InputError(f"There is no file {path}.")

    def _file(self, shown: Path, path: Path, stamps: list[Stamp]) -> Source | None:
        if path in self.open:
            return self.open[path]
        if path not in self._on_disk or not self._on_disk[path][0].holds():
            self._on_disk.pop(path, None)
            if not (stamp := FileStamp(path)).signature or not path.is_file():
                return None
            self._on_disk[path] = stamp, self._read(_shown(path), stamp)
        return self._on_disk[path][1]

    def beside(self, folder: Path) -> list[Path]:
        return sorted({*folder.glob("*.gs"), *(x for x in self.open if x.parent == folder)})

    def under(self, roots: Iterable[Path]) -> Iterator[Path]:
        for root in roots:
            for folder, inner, names in os.walk(root):
                inner[:] = sorted(x for x in inner if x[0] != "." and x not in _NOT_SEARCHED)
                yield from (Path(folder, name) for name in sorted(names) if name.endswith(".gs"))
