"""`Session`: what a REPL keeps from one entry to the next.

Each entry is checked as a new script whose inputs are the variables so far, so a name may change
its type. Entries that define something are read again before it. When one declares a record
again, the variables that hold the earlier kind are converted to it, by way of Maps.
"""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gsruntime.language.compiler.program import Variables, declared_type
from gsruntime.language.loading.programs import Entry
from gsruntime.language.syntax import nodes as n
from gsruntime.language.syntax.parser import is_unfinished, parse
from gsruntime.play.results import PlainValues, Run
from gsruntime.runtime import Runtime
from gsruntime.tools.reference import Doc, module_doc
from gsruntime.values.errors import ScriptError
from gsruntime.values.kinds import Character
from gsruntime.values.source import Source


class Session:
    """The variables, definitions and imports that a REPL keeps between entries.

    Imports are looked for in `folder` first. `caller` may be changed between entries.
    """

    runtime: Runtime
    caller: Character
    imports: list[str]

    def __init__(self, runtime: Runtime, caller: Character, *, folder: Path | None = None) -> None:
        self.runtime, self.caller, self.folder = runtime, caller, folder
        self._entries = 0
        self.reset()

    def reset(self) -> None:
        """Forget every variable, definition and import."""
        self.imports = []
        self._earlier: tuple[Source, ...] = ()
        self._definitions: dict[str, Doc] = {}
        self._declared_records: set[str] = set()
        self.forget_variables()

    @property
    def variables(self) -> Mapping[str, Any]:
        return self._variables

    @property
    def definitions(self) -> list[Doc]:
        """The functions, constants and records so far."""
        return list(self._definitions.values())

    def is_unfinished(self, text: str) -> bool:
        """Whether all that is wrong with the text's syntax is that it stops too soon."""
        return is_unfinished(Source(text, entry=True), self.runtime.limits)

    def script(self, text: str | Source) -> Entry:
        """The text as a script that sees the session, for `Runtime.odds` and the like."""
        if isinstance(text, str):
            self._entries += 1
            text = Source(text, f"<entry {self._entries}>", self.folder, entry=True)
        earlier = tuple(source for source in self._earlier if source != text)
        return Entry(text, earlier, self._variables.held)

    def enter(self, text: str | Source, **options: Any) -> Run:
        """Start an entry, with the options of `Runtime.start`. One that fails changes nothing."""
        entry, self._declared_records = self.script(text), set()
        run = self.runtime.start(entry, self.caller, **options)
        if not run.error:
            self._define(entry)
        self.keep(run)
        return run

    def keep(self, run: Run) -> None:
        """Keep the variables of an entry that went on after a prompt, unless it failed."""
        if not run.error:
            self._variables = run.variables
            for name in run.variables.keys() & self._definitions.keys():
                if self._definitions[name].signature.startswith("const "):
                    del self._definitions[name]
            if self._declared_records and not run.prompt:
                for name in list(self._variables):
                    self._convert(name)

    def _convert(self, name: str) -> None:
        """Convert a variable to its record's new declaration. One that does not fit is left."""
        kind, earlier = declared_type(self._variables.held, name), self._earlier
        layout = kind.innermost.layout
        if not layout or layout.origin not in {source.name for source in earlier}:
            return
        if self._declared_records.isdisjoint(each.name for each in layout.reached()):
            return
        as_maps = re.sub(r"[^<>]+(?=>*$)", "Map", str(kind))
        text = f"{as_maps} {name}$ = {name}; {kind} {name} = {name}$;"
        own = Variables({name: self._variables.held[name]})
        own.types = {name: kind}
        try:
            run = self.runtime.start(
                Entry(Source(text, folder=self.folder), earlier, own), self.caller
            )
        except ScriptError:
            return
        if not run.error:
            held, made = self._variables.held, run.variables.held
            assert isinstance(made, Variables) and isinstance(held, Variables)
            converted = Variables({**held, name: made[name]})
            converted.types = held.types | ({name: made.types[name]} if kind.item else {})
            self._variables = PlainValues(converted)

    def forget_variables(self) -> None:
        """As `reset`, but definitions and imports stay."""
        self._variables = PlainValues({})

    def _define(self, entry: Entry) -> None:
        nodes = parse(entry.source, self.runtime.limits)
        if any(isinstance(node, n.DEFINITIONS) for node in nodes):
            self._earlier = (*entry.earlier, entry.source)
            self._declared_records = {x.name.text for x in nodes if isinstance(x, n.Record)}
            imported = (node.name.text for node in nodes if isinstance(node, n.Import))
            self.imports = sorted({*self.imports, *imported})
            docs = module_doc("", entry.source, self.runtime.limits).members
            self._definitions |= {doc.name: doc for doc in docs}
