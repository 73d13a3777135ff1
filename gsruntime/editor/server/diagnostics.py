"""Tells the client each open file's problems, and offers their fixes."""

import asyncio
import logging
from collections.abc import Callable, Iterable
from pathlib import Path

from lsprotocol import types as lsp

from gsruntime.editor.results import Diagnostic
from gsruntime.editor.server.documents import Documents
from gsruntime.values.errors import InputError
from gsruntime.values.text import printable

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
    """Checks one file at a time, the one that was edited first, with requests in between."""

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
