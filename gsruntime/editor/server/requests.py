"""Answers the client's requests, and sends it each open file's problems."""

import asyncio
import logging
import os
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from lsprotocol import types as lsp

from gsruntime.editor.formatting import formatted
from gsruntime.editor.results import Diagnostic, Kind, Location, Outline
from gsruntime.editor.server.documents import BOM, Documents
from gsruntime.editor.server.hover import Block, HoverOdds, rendered
from gsruntime.values.errors import GSError, InputError, ScriptError
from gsruntime.values.text import printable

_Item, _Symbol = lsp.CompletionItemKind, lsp.SymbolKind
# What each kind of name is in a completion, in an outline, and as a semantic token.
_KINDS: dict[Kind, tuple[lsp.CompletionItemKind, lsp.SymbolKind, str]] = {
    "variable": (_Item.Variable, _Symbol.Variable, "variable"),
    "parameter": (_Item.Variable, _Symbol.Variable, "parameter"),
    "constant": (_Item.Constant, _Symbol.Constant, "variable"),
    "function": (_Item.Function, _Symbol.Function, "function"),
    "builtin": (_Item.Function, _Symbol.Function, "function"),
    "record": (_Item.Struct, _Symbol.Struct, "struct"),
    "field": (_Item.Field, _Symbol.Field, "property"),
    "module": (_Item.Module, _Symbol.Module, "namespace"),
    "type": (_Item.Class, _Symbol.Class, "type"),
    "keyword": (_Item.Keyword, _Symbol.Key, "keyword"),
    "key": (_Item.Value, _Symbol.Key, "string"),
}
LEGEND = lsp.SemanticTokensLegend(
    list(dict.fromkeys(token for _, _, token in _KINDS.values())),
    ["declaration", "readonly", "defaultLibrary"],
)
# Leaves time to send a hover within 200 ms.
_HOVER_SECONDS = 0.1


def _item_kind(kind: Kind, known: Collection[int]) -> lsp.CompletionItemKind:
    wanted = _KINDS[kind][0]
    return wanted if wanted in known else _Item.Class if kind == "record" else _Item.Variable


def _symbol_kind(kind: Kind, known: Collection[int]) -> lsp.SymbolKind:
    wanted = _KINDS[kind][1]
    return wanted if wanted in known else _Symbol.Class if kind == "record" else _Symbol.Variable


def completion(documents: Documents, params: lsp.CompletionParams) -> list[lsp.CompletionItem]:
    path, offset = documents.place(params.text_document, params.position)
    positions = documents.positions(path)
    return [
        lsp.CompletionItem(
            each.name,
            kind=_item_kind(each.kind, documents.client.completion_kinds),
            detail=printable(each.detail) or None,
            documentation=printable(each.comment) or None,
            text_edit=lsp.TextEdit(positions.range(each.start, offset), each.name),
        )
        for each in documents.workspace.completions(path, offset)
    ]


def signature(documents: Documents, params: lsp.SignatureHelpParams) -> lsp.SignatureHelp | None:
    found = documents.workspace.signature(*documents.place(params.text_document, params.position))
    if found is None:
        return None
    parameters = [lsp.ParameterInformation(each) for each in found.parameters]
    shown = lsp.SignatureInformation(found.label, printable(found.comment) or None, parameters)
    return lsp.SignatureHelp([shown], 0, found.active)


async def hover(documents: Documents, odds: HoverOdds, params: lsp.HoverParams) -> lsp.Hover | None:
    deadline = time.monotonic() + _HOVER_SECONDS
    path, offset = documents.place(params.text_document, params.position)
    found = documents.workspace.hover(path, offset)
    question = documents.workspace.odds_question(path, offset)
    if not (subject := found or question):
        return None
    place = documents.range(path, subject.span)
    blocks = [Block(found.code, "gs"), Block(found.comment)] if found else []
    if question:
        blocks += await odds.blocks(question, deadline - time.monotonic())
    as_markdown = documents.client.markdown
    kind = lsp.MarkupKind.Markdown if as_markdown else lsp.MarkupKind.PlainText
    text = rendered(blocks, as_markdown)
    return lsp.Hover(lsp.MarkupContent(kind, text), place) if text else None


def definition(documents: Documents, params: lsp.DefinitionParams) -> lsp.Location | None:
    found = documents.workspace.definition(*documents.place(params.text_document, params.position))
    return documents.location(found) if found else None


def references(documents: Documents, params: lsp.ReferenceParams) -> list[lsp.Location]:
    path, offset = documents.place(params.text_document, params.position)
    found = documents.workspace.references(path, offset, params.context.include_declaration)
    return [documents.location(each) for each in found]


def prepare_rename(documents: Documents, params: lsp.PrepareRenameParams) -> lsp.Range:
    path, offset = documents.place(params.text_document, params.position)
    return documents.range(path, documents.workspace.renamable(path, offset))


def rename(documents: Documents, params: lsp.RenameParams) -> lsp.WorkspaceEdit:
    path, offset = documents.place(params.text_document, params.position)
    changes = {
        documents.uri(file): [lsp.TextEdit(documents.range(file, x.span), x.text) for x in edits]
        for file, edits in documents.workspace.rename(path, offset, params.new_name).items()
    }
    return lsp.WorkspaceEdit(changes)


def document_symbols(
    documents: Documents, params: lsp.DocumentSymbolParams
) -> list[lsp.DocumentSymbol] | list[lsp.SymbolInformation]:
    path, kinds = documents.path(params.text_document.uri), documents.client.symbol_kinds

    def symbol(each: Outline) -> lsp.DocumentSymbol:
        return lsp.DocumentSymbol(
            each.name.text,
            _symbol_kind(each.kind, kinds),
            documents.range(path, each.span),
            documents.range(path, each.name),
            detail=printable(each.detail) or None,
            children=[symbol(child) for child in each.children],
        )

    def flat(outlines: Sequence[Outline], parent: str | None) -> Iterator[lsp.SymbolInformation]:
        for each in outlines:
            place, name = documents.location(Location(path, each.span)), each.name.text
            yield lsp.SymbolInformation(
                place, name, _symbol_kind(each.kind, kinds), container_name=parent
            )
            yield from flat(each.children, name)

    outlines = documents.workspace.symbols(path)
    if documents.client.nested_symbols:
        return [symbol(each) for each in outlines]
    return list(flat(outlines, None))


def _scripts(roots: Sequence[Path]) -> Iterator[list[Path]]:
    """The scripts of each folder that is not hidden."""
    for root in roots:
        for folder, folders, files in os.walk(root):
            folders[:] = sorted(x for x in folders if x[0] != "." and x != "node_modules")
            yield [Path(folder, name) for name in sorted(files) if name.endswith(".gs")]


def _has_in_order(name: str, query: str) -> bool:
    letters = iter(name.casefold())
    return all(letter in letters for letter in query.casefold())


async def workspace_symbols(
    documents: Documents, params: lsp.WorkspaceSymbolParams
) -> list[lsp.SymbolInformation]:
    """It pauses at each folder and file, so that a large project holds up no other request."""
    paths = dict.fromkeys(documents.open)
    for scripts in _scripts(documents.roots):
        paths |= dict.fromkeys(scripts)
        await asyncio.sleep(0)
    found = []
    for path in paths:
        # A file that cannot be read has no symbols.
        with suppress(GSError):
            found += [
                lsp.SymbolInformation(
                    location=documents.location(Location(path, each.name)),
                    name=each.name.text,
                    kind=_symbol_kind(each.kind, documents.client.workspace_symbol_kinds),
                    container_name=path.stem,
                )
                for each in documents.workspace.symbols(path)
                if each.kind != "module" and _has_in_order(each.name.text, params.query)
            ]
        await asyncio.sleep(0)
    return found


def semantic_tokens(documents: Documents, params: lsp.SemanticTokensParams) -> lsp.SemanticTokens:
    path = documents.path(params.text_document.uri)
    positions, last = documents.positions(path), lsp.Position(0, 0)
    data: list[int] = []
    for token in documents.workspace.tokens(path):
        start, end = positions.position(token.span.start), positions.position(token.span.end)
        data += (
            start.line - last.line,
            start.character - (last.character if start.line == last.line else 0),
            end.character - start.character,
            LEGEND.token_types.index(_KINDS[token.kind][2]),
            token.is_definition | (token.kind == "constant") << 1 | (token.kind == "builtin") << 2,
        )
        last = start
    return lsp.SemanticTokens(data)


def formatting(
    documents: Documents, params: lsp.DocumentFormattingParams
) -> list[lsp.TextEdit] | None:
    """A file that does not parse is left alone in silence, as editors format at each save."""
    path = documents.path(params.text_document.uri)
    clean = documents.workspace.source(path).text
    old = documents.open[path].text.removeprefix(BOM) if path in documents.open else clean
    try:
        new = formatted(old)
    except ScriptError:
        return None
    return [] if new == old else [lsp.TextEdit(documents.positions(path).range(0, len(clean)), new)]


# Long enough to read the edits that arrived during the last check, so that they share one.
_PAUSE_SECONDS = 0.002


def _described(documents: Documents, path: Path, found: Diagnostic) -> lsp.Diagnostic:
    problem, related = found.problem, None
    if found.elsewhere and documents.client.related_information:
        place = documents.location(found.elsewhere)
        related = [lsp.DiagnosticRelatedInformation(place, printable(problem.message))]
    severities = lsp.DiagnosticSeverity
    where = f"In {found.elsewhere.path.name}: " if found.elsewhere else ""
    return lsp.Diagnostic(
        documents.range(path, found.span),
        printable(where + " ".join(filter(None, (problem.message, problem.hint)))),
        severities.Warning if problem.kind == "warning" else severities.Error,
        code=problem.kind,
        source="gsr",
        related_information=related,
    )


def quick_fixes(documents: Documents, params: lsp.CodeActionParams) -> list[lsp.CodeAction]:
    is_wanted = not params.context.only or lsp.CodeActionKind.QuickFix in params.context.only
    if not (is_wanted and documents.client.code_actions):
        return []
    path, start = documents.place(params.text_document, params.range.start)
    end = documents.positions(path).offset(params.range.end)
    actions = []
    for found in documents.workspace.problems(path):
        for fix in found.fixes if found.span.start <= end and start <= found.span.end else ():
            edit = lsp.TextEdit(documents.range(path, fix.edit.span), fix.edit.text)
            actions.append(
                lsp.CodeAction(
                    printable(fix.title),
                    lsp.CodeActionKind.QuickFix,
                    [_described(documents, path, found)],
                    is_preferred=len(found.fixes) == 1,
                    edit=lsp.WorkspaceEdit({params.text_document.uri: [edit]}),
                )
            )
    return actions


class Publisher:
    """Sends diagnostics. It checks one file at a time, starting with the one just edited."""

    def __init__(
        self, documents: Documents, send: Callable[[lsp.PublishDiagnosticsParams], None]
    ) -> None:
        self._documents, self._send = documents, send
        self._due: dict[Path, None] = {}
        self._sent: dict[str, lsp.PublishDiagnosticsParams] = {}
        self._timer: asyncio.TimerHandle | None = None

    def edited(self, path: Path) -> None:
        self._due = {path: None} | self._due
        self.refresh(self._documents.open)

    def refresh(self, paths: Iterable[Path]) -> None:
        """Only what differs from before is sent."""
        self._due |= dict.fromkeys(paths)
        if self._timer:
            self._timer.cancel()
        if self._due:
            self._timer = asyncio.get_running_loop().call_later(_PAUSE_SECONDS, self._publish_next)

    def closed(self, uri: str) -> None:
        self._sent.pop(uri, None)
        self._send(lsp.PublishDiagnosticsParams(uri, []))
        self.refresh(self._documents.open)

    def _publish_next(self) -> None:
        del self._due[path := next(iter(self._due))]
        if document := self._documents.open.get(path):
            news = lsp.PublishDiagnosticsParams(document.uri, self._checked(path), document.version)
            if news != self._sent.get(document.uri):
                self._sent[document.uri] = news
                self._send(news)
        self.refresh(())

    def _checked(self, path: Path) -> list[lsp.Diagnostic]:
        try:
            problems = self._documents.workspace.problems(path)
            return [_described(self._documents, path, found) for found in problems]
        except InputError as error:
            message = str(error)
        except Exception as error:
            logging.getLogger("gsruntime").exception("%s could not be checked", path)
            message = f"gsr failed while checking this file: {error!r}"
        start = lsp.Position(0, 0)
        severity = lsp.DiagnosticSeverity.Error
        return [lsp.Diagnostic(lsp.Range(start, start), printable(message), severity, source="gsr")]
