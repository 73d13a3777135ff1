"""The client's open documents, and how its URIs and positions stand for a workspace's."""

import os
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple

from lsprotocol import types as lsp
from pygls.uris import to_fs_path

from gsruntime.editor.results import Location
from gsruntime.editor.server.capabilities import Capabilities
from gsruntime.editor.server.positions import BOM, Positions, positions_in
from gsruntime.editor.workspace import Workspace
from gsruntime.values.errors import InputError
from gsruntime.values.source import Source, Span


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
