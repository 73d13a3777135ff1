"""Keeps the tables that an editor's scripts name, and reads one again only if it has changed."""

from pathlib import Path
from typing import NamedTuple

from gsruntime.language.loading.finder import ScriptFinder, Stamp
from gsruntime.language.loading.tables import TableReader
from gsruntime.values.errors import Fault, Problem
from gsruntime.values.source import Source
from gsruntime.values.tables.cells import Cells

# Each pause in typing a name looks up another, so old ones must go.
_MOST_KEPT = 64


class Table(NamedTuple):
    """What one lookup found: the file's content and its cells, or else the problem."""

    stamps: list[Stamp]
    data: bytes
    found: Cells | Problem

    def holds(self) -> bool:
        return all(stamp.holds() for stamp in self.stamps)

    def cells(self) -> Cells:
        if isinstance(self.found, Problem):
            raise Fault(self.found.message, self.found.hint, self.found.kind)
        return self.found


class KeptTables:
    def __init__(self, finder: ScriptFinder) -> None:
        self._finder = finder
        self._kept: dict[tuple[str, str | None, Path | None, str], Table] = {}

    def get(self, name: str, sheet: str | None, script: Source) -> Table:
        key = name, sheet, script.folder, script.name
        table = self._kept.pop(key, None)
        if table is None or not table.holds():
            table = self._read(name, sheet, script)
        self._kept[key] = table
        if len(self._kept) > _MOST_KEPT:
            del self._kept[next(iter(self._kept))]
        return table

    def _read(self, name: str, sheet: str | None, script: Source) -> Table:
        reader = TableReader(self._finder, self._finder.limits, stamps := list[Stamp]())
        try:
            cells = reader(name, sheet, script)
        except Fault as fault:
            return Table(stamps, b"", fault.at(None))
        return Table(stamps, reader.files[name, script], cells)
