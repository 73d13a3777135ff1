"""What the server knows of its client: its capabilities, its open documents and their positions.

We count characters from the start of a text, and the protocol counts lines and code units. pygls
can convert between them, but it also ends a line at a form feed or U+2028, which the protocol does
not.
"""

import os
from bisect import bisect_right
from collections.abc import Collection, Sequence
from functools import lru_cache, reduce
from itertools import accumulate, count
from pathlib import Path
from typing import Any, NamedTuple

from lsprotocol import types as lsp
from pygls.uris import to_fs_path

from gsruntime.editor.results import Location
from gsruntime.editor.workspace import Workspace
from gsruntime.values.errors import InputError
from gsruntime.values.source import Source, Span

# A client that lists no kinds of completion or symbol knows those of the first protocol version.
_FIRST_KINDS = range(1, 19)


class Capabilities(NamedTuple):
    """What the client can handle. Whatever it did not declare gets the protocol's default."""

    markdown: bool = False
    nested_symbols: bool = False
    code_actions: bool = False
    related_information: bool = False
    watches_files: bool = False
    completion_kinds: Collection[int] = _FIRST_KINDS
    symbol_kinds: Collection[int] = _FIRST_KINDS
    workspace_symbol_kinds: Collection[int] = _FIRST_KINDS


def read_capabilities(given: lsp.ClientCapabilities) -> Capabilities:
    def declared(path: str) -> Any:
        return reduce(lambda part, name: part and getattr(part, name), path.split("."), given)

    return Capabilities(
        "markdown" in (declared("text_document.hover.content_format") or ()),
        bool(declared("text_document.document_symbol.hierarchical_document_symbol_support")),
        bool(declared("text_document.code_action.code_action_literal_support")),
        bool(declared("text_document.publish_diagnostics.related_information")),
        bool(declared("workspace.did_change_watched_files.dynamic_registration")),
        declared("text_document.completion.completion_item_kind.value_set") or _FIRST_KINDS,
        declared("text_document.document_symbol.symbol_kind.value_set") or _FIRST_KINDS,
        declared("workspace.symbol.symbol_kind.value_set") or _FIRST_KINDS,
    )


BOM = "\ufeff"
_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class Positions:
    """Converts offsets in one text to and from positions. Only the client's text has a BOM."""

    def __init__(self, text: str, encoding: str, has_bom: bool) -> None:
        self._lines = text.split("\n")
        self._starts = [0, *accumulate(len(line) + 1 for line in self._lines[:-1])]
        self._codec, self._unit_bytes = _CODECS[encoding]
        self._length, self._bom = len(text), self._units(BOM) if has_bom else 0
        self._columns: dict[int, list[int]] = {}

    def _units(self, character: str) -> int:
        return len(character.encode(self._codec, "surrogatepass")) // self._unit_bytes

    def _columns_of(self, line: int) -> Sequence[int]:
        """Where each character of the line starts, and where the line ends."""
        text, first = self._lines[line], 0 if line else self._bom
        if text.isascii():
            return range(first, first + len(text) + 1)
        if line not in self._columns:
            self._columns[line] = list(accumulate(map(self._units, text), initial=first))
        return self._columns[line]

    def offset(self, position: lsp.Position) -> int:
        """A position past the end of its line, or of the text, stands for that end."""
        if position.line >= len(self._lines):
            return self._length
        column = bisect_right(self._columns_of(position.line), position.character) - 1
        return self._starts[position.line] + max(0, column)

    def position(self, offset: int) -> lsp.Position:
        offset = min(max(offset, 0), self._length)
        line = bisect_right(self._starts, offset) - 1
        return lsp.Position(line, self._columns_of(line)[offset - self._starts[line]])

    def range(self, start: int, end: int) -> lsp.Range:
        return lsp.Range(self.position(start), self.position(end))


positions_in = lru_cache(maxsize=32)(Positions)


class Document(NamedTuple):
    """`text` is as the client has it."""

    uri: str
    version: int
    text: str


def _file(uri: str) -> Path | None:
    path = to_fs_path(uri)
    return Path(os.path.abspath(path)) if path else None


class Documents:
    def __init__(self, path: Sequence[Path], privileged: bool) -> None:
        self._module_path, self._privileged = path, privileged
        self.workspace = Workspace(path, (), privileged)
        self.roots: list[Path] = []
        self.open: dict[Path, Document] = {}
        self.encoding = "utf-16"
        self.client = Capabilities()
        self._paths: dict[str, Path] = {}
        self._unsaved = count(1)

    def set_roots(self, uris: Sequence[str]) -> None:
        self.roots = [root for root in map(_file, uris) if root]
        self.workspace = Workspace(self._module_path, self.roots, self._privileged)
        for path, document in self.open.items():
            self.workspace.update(path, document.text)

    def update(self, document: Document) -> Path:
        path = self._paths.get(document.uri) or _file(document.uri) or self._unsaved_path()
        self._paths[document.uri], self.open[path] = path, document
        self.workspace.update(path, document.text)
        return path

    def _unsaved_path(self) -> Path:
        """It imports from the first root, and has a name that nothing can import."""
        folder = self.roots[0] if self.roots else Path.cwd()
        return folder / f"unsaved buffer {next(self._unsaved)}.gs"

    def close(self, uri: str) -> None:
        path = self._paths.pop(uri, None)
        if path and path not in self._paths.values():
            del self.open[path]
            self.workspace.close(path)

    def path(self, uri: str) -> Path:
        if path := self._paths.get(uri) or _file(uri):
            return path
        raise InputError(f"{uri} is neither open nor a file.")

    def uri(self, path: Path) -> str:
        """The file as the client names it."""
        return self.open[path].uri if path in self.open else path.as_uri()

    def positions(self, path: Path, source: Source | None = None) -> Positions:
        # Editors drop the mark from a file that they open, so only an open text can count it.
        has_bom = path in self.open and self.open[path].text.startswith(BOM)
        return positions_in((source or self.workspace.source(path)).text, self.encoding, has_bom)

    def place(self, document: lsp.TextDocumentIdentifier, at: lsp.Position) -> tuple[Path, int]:
        path = self.path(document.uri)
        return path, self.positions(path).offset(at)

    def range(self, path: Path, span: Span) -> lsp.Range:
        return self.positions(path, span.source).range(span.start, span.end)

    def location(self, found: Location) -> lsp.Location:
        return lsp.Location(self.uri(found.path), self.range(found.path, found.span))
